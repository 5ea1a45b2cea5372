//! Declarations of variables, typedefs and functions, and the functions that wrap bodies.

use super::specifier::{FLOATING_POINT, Parameter, VARIABLE_LENGTH};
use super::{Checker, Context, Entity};
use crate::cfront::limits::MAX_DATA_CELLS;
use crate::cfront::tree::*;
use crate::cfront::types::{Qualified, Signature, Type};
use crate::cfront::{Body, symex};
use crate::declaration::Role;
use crate::source::Span;
use rucc_ast::{self as ast, Decl, StorageClass};
use rucc_base::Symbol;
use std::sync::Arc;

impl Checker<'_> {
    /// Adds what the declaration does at run time to `statements`.
    pub(super) fn declaration(&mut self, id: ast::DeclId, statements: &mut Vec<StmtId>) {
        let span = self.span(self.ast.decl_span(id));
        match self.ast[id] {
            Decl::Var { specs, declarators } if declarators.is_empty() => {
                if !matches!(self.ast[specs].ty, ast::TypeSpec::None) {
                    self.specifiers(specs);
                }
            }
            Decl::Var { specs, declarators } => {
                let base = self.specifiers(specs);
                for item in &self.ast[declarators] {
                    statements.extend(self.declare_one(base.clone(), self.ast[specs].storage, item));
                }
            }
            Decl::Function { .. } if !self.names.at_file_scope() => {
                let error = crate::diagnostic::Diagnostic::error(span, "a function cannot be defined inside a block");
                self.report(error.with_help("move it to shared code: a `{= … =}` block outside the reactor"));
            }
            Decl::Function { specs, declarator, body, .. } => self.function(specs, declarator, body),
            Decl::StaticAssert { cond, .. } => self.static_assertion(cond),
            Decl::Asm(_) => statements.push(self.give_up(span, "assembly code is not supported")),
            Decl::Attributes(_) | Decl::Error => {}
        }
    }

    pub(super) fn static_assertion(&mut self, condition: ast::ExprId) {
        if self.constant(condition, "the condition of a static assertion") == Some(0) {
            self.error(self.span(self.ast.expr_span(condition)), "this static assertion fails");
        }
    }

    fn declare_one(
        &mut self,
        base: Qualified,
        storage: Option<StorageClass>,
        item: &ast::InitDeclarator,
    ) -> Option<StmtId> {
        let declarator = self.ast[item.declarator];
        let (name, span) = (declarator.name?, self.span(declarator.name_span));
        self.note_declaration(name, span);
        let (ty, _) = self.declarator(base, item.declarator);
        match (storage, &ty.ty) {
            (Some(StorageClass::Typedef), _) | (_, Type::Function(_)) if item.init.is_some() => {
                self.error(span, "only a variable can have an initial value");
            }
            (Some(StorageClass::Typedef), _) => {
                if let Type::Struct(id) = ty.ty {
                    self.unit.structs.0[id.0].name.get_or_insert(self.syntax.interner.resolve(name).to_owned());
                }
                let here = self.names.get_here(name).map(|index| &self.declared[index].entity);
                if !matches!(here, Some(Entity::Typedef(same)) if *same == ty) {
                    self.declare(name, span, Entity::Typedef(ty));
                }
            }
            (_, Type::Function(signature)) => {
                let routine = self.declare_function(name, span, signature.clone());
                self.unit.routines[routine.0].is_library |= self.syntax.positions.is_generated(declarator.name_span);
            }
            (Some(StorageClass::Extern), _) if !self.names.at_file_scope() => {
                let entity = self.at_file_scope(name).filter(|entity| matches!(entity, Entity::Global(_)));
                let unknown = Entity::Unsupported("an `extern` variable that is not defined above is not supported");
                self.declare(name, span, entity.unwrap_or(unknown));
            }
            (Some(StorageClass::Static), _) => self.global(name, span, ty, false, item.init),
            _ if self.names.at_file_scope() => self.global(name, span, ty, storage.is_some(), item.init),
            _ => return Some(self.local(name, span, ty, item.init)),
        }
        None
    }

    /// What `name` means at file scope, even where a local hides it.
    fn at_file_scope(&self, name: Symbol) -> Option<Entity> {
        let is_linked = |index: usize| match self.declared[index].entity {
            Entity::Global(global) => !self.unit[global].is_static_local,
            Entity::Function(_) => true,
            _ => false,
        };
        self.names.get_where(name, is_linked).map(|index| self.declared[index].entity.clone())
    }

    fn complete(&mut self, name: Symbol, span: Span, ty: Type) -> Type {
        if self.unit.structs.is_complete(&ty) {
            return ty;
        }
        self.invalid_type(span, format!("the size of `{}` is not known", self.text(name)))
    }

    fn local(&mut self, name: Symbol, span: Span, ty: Qualified, init: Option<ast::InitId>) -> StmtId {
        let local = self.new_local(self.text(name), ty.clone());
        self.declare(name, span, Entity::Local(local));
        let (ty, values) = match init.map(|init| self.initialiser(&ty.ty, init, span)) {
            Some((ty, values)) => (ty, Some(values)),
            None => (ty.ty, None),
        };
        self.unit.locals[local.0].ty.ty = self.complete(name, span, ty);
        if let (Type::Other(reason), None) = (&self.unit[local].ty.ty, &values)
            && *reason != FLOATING_POINT
        {
            return self.give_up(span, reason);
        }
        self.add(Stmt::Declare(local, values))
    }

    /// Accounts for the initial value of a global, and reports the first that passes the limit.
    pub(super) fn has_room_for(&mut self, cells: usize, span: Span) -> bool {
        let had_room = self.data_cells <= MAX_DATA_CELLS;
        self.data_cells += cells;
        if had_room && self.data_cells > MAX_DATA_CELLS {
            self.error(span, format!("globals and strings are over the limit of {MAX_DATA_CELLS} initialised scalars"));
        }
        self.data_cells <= MAX_DATA_CELLS
    }

    pub(super) fn new_global(&mut self, name: &str, span: Span, ty: Qualified, value: GlobalValue) -> GlobalId {
        let is_static_local = !self.names.at_file_scope();
        self.unit.globals.push(Global { name: name.to_owned(), ty, span, is_static_local, value });
        GlobalId(self.unit.globals.len() - 1)
    }

    fn global(&mut self, name: Symbol, span: Span, ty: Qualified, is_extern: bool, init: Option<ast::InitId>) {
        let global = match self.lookup(name).filter(|_| self.names.at_file_scope()) {
            Some(&Entity::Global(global)) => global,
            _ => {
                let global = self.new_global(self.text(name), span, ty.clone(), GlobalValue::Undefined);
                self.declare(name, span, Entity::Global(global));
                global
            }
        };
        let earlier = &self.unit[global];
        let is_defined = !matches!(earlier.value, GlobalValue::Undefined | GlobalValue::Zero);
        let ty = match (&earlier.ty.ty, ty.ty) {
            _ if is_defined && init.is_some() => return self.clash(name, span, earlier.span, "is defined twice"),
            (Type::Array(first, 0), Type::Array(second, length)) if *first == second => Type::Array(second, length),
            (known @ Type::Array(first, _), Type::Array(second, 0)) if *first == second => known.clone(),
            (known, ty) if *known == ty || matches!((known, &ty), (Type::Other(_), _) | (_, Type::Other(_))) => ty,
            _ => return self.clash(name, span, earlier.span, "is declared with two different types"),
        };
        let (ty, value) = match init {
            None if is_defined => return,
            None if is_extern => (ty, earlier.value.clone()),
            None => (self.complete(name, span, ty), GlobalValue::Zero),
            Some(init) => {
                let (ty, values) = self.initialiser(&ty, init, span);
                let ty = self.complete(name, span, ty);
                self.unit.globals[global.0].ty.ty = ty.clone();
                if !self.has_room_for(self.unit.structs.cells(&ty), span) {
                    return;
                }
                let role = "the initial value of a global or `static` variable";
                let data = symex::data(&self.unit, &ty, &values);
                (ty, data.map_or_else(|why| self.not_constant(why, role), GlobalValue::Cells))
            }
        };
        let global = &mut self.unit.globals[global.0];
        (global.ty.ty, global.value) = (ty, value);
    }

    fn new_routine(&mut self, name: &str, span: Span, signature: Arc<Signature>) -> RoutineId {
        let (name, facts) = (name.to_owned(), Facts::default());
        let routine = Routine {
            name,
            span,
            signature,
            definition: None,
            contract: None,
            is_library: false,
            is_body: false,
            facts,
        };
        self.unit.routines.push(routine);
        RoutineId(self.unit.routines.len() - 1)
    }

    fn declare_function(&mut self, name: Symbol, span: Span, signature: Arc<Signature>) -> RoutineId {
        let routine = match self.at_file_scope(name) {
            Some(Entity::Function(routine)) => routine,
            _ => self.new_routine(self.text(name), span, signature.clone()),
        };
        let here = self.names.get_here(name).map(|index| &self.declared[index].entity);
        if !matches!(here, Some(Entity::Function(_))) {
            self.declare(name, span, Entity::Function(routine));
        }
        let known = &mut self.unit.routines[routine.0];
        let same_parameters = match (&known.signature.parameters, &signature.parameters) {
            (Some(first), Some(second)) => first == second,
            _ => true,
        };
        if known.signature.result != signature.result || !same_parameters {
            let earlier = known.span;
            self.clash(name, span, earlier, "is declared with two different types");
            return self.new_routine(self.text(name), span, signature);
        }
        if signature.parameters.is_some() {
            known.signature = signature;
        }
        routine
    }

    pub(super) fn declare_parameters(&mut self, parameters: &[Parameter]) -> Vec<LocalId> {
        let declare = |Parameter { name, span, ty, is_restrict }: &Parameter| {
            let mut ty = ty.clone();
            if !self.unit.structs.is_complete(&ty.ty) {
                ty.ty = self.invalid_type(*span, "the size of this parameter is not known");
            }
            let local = self.new_local(name.map_or("", |name| self.text(name)), ty);
            self.unit.locals[local.0].is_restrict = *is_restrict;
            name.iter().for_each(|&name| self.declare(name, *span, Entity::Local(local)));
            local
        };
        parameters.iter().map(declare).collect()
    }

    fn function(&mut self, specs: ast::DeclSpecsId, declarator: ast::DeclaratorId, body: ast::StmtId) {
        let span = self.span(self.ast[declarator].name_span);
        let base = self.specifiers(specs);
        self.context.lost_effects = None;
        let (ty, parameters) = self.declarator(base, declarator);
        let (Some(name), Type::Function(signature), ast::Stmt::Compound(list)) =
            (self.ast[declarator].name, ty.ty, self.ast[body])
        else {
            return self.error(span, "only a function can have a body");
        };
        if signature.result != Type::Void && !self.unit.structs.is_complete(&signature.result) {
            return self.error(span, "the size of this function's result is not known");
        }
        self.note_declaration(name, span);
        let routine = self.declare_function(name, span, signature.clone());
        let facts = std::mem::take(&mut self.unit.routines[routine.0].facts);
        let (result, lost_effects) = (Some(signature.result.clone()), self.context.lost_effects);
        self.context = Context { facts, result, lost_effects, ..Context::default() };
        let mut statements = &self.ast[list];
        let mut has_body = true;
        if let Some((clauses, marker)) = statements.first().and_then(|&first| self.clauses(first)) {
            self.contract(routine, &parameters, clauses);
            has_body = !matches!(self.ast[marker], ast::Stmt::Break);
            statements = &statements[1..];
        }
        if has_body {
            if self.unit[routine].definition.is_some() {
                self.clash(name, span, self.unit[routine].span, "is defined twice");
            }
            self.unit.routines[routine.0].span = span;
            self.define(routine, statements, |this| this.declare_parameters(&parameters));
        }
        self.unit.routines[routine.0].facts = std::mem::take(&mut self.context).facts;
    }

    fn define(&mut self, routine: RoutineId, body: &[ast::StmtId], declare: impl FnOnce(&mut Self) -> Vec<LocalId>) {
        let in_parameters = self.context.lost_effects.take().map(|span| self.give_up(span, VARIABLE_LENGTH));
        let ((parameters, statements), mut locals) = self.scoped(|this| (declare(this), this.statements(body)));
        let statements = in_parameters.into_iter().chain(statements).collect();
        let body = self.add(Stmt::Block { locals: locals.split_off(parameters.len()), statements });
        self.unit.routines[routine.0].definition = Some(Definition { parameters, body });
    }

    pub(super) fn body(&mut self, body: &Body, wrapper: ast::DeclId) -> Option<RoutineId> {
        let Decl::Function { body: block, .. } = self.ast[wrapper] else { return None };
        let ast::Stmt::Compound(list) = self.ast[block] else { return None };
        let routine = self.new_routine(&body.reactor, body.text, Arc::new(Signature::UNSTATED));
        self.unit.routines[routine.0].is_body = true;
        self.context = Context::default();
        self.define(routine, &self.ast[list], |this| {
            let declare = |variable: &crate::declaration::Variable| {
                let local = this.new_local(&variable.name, Type::from(&variable.ty).into());
                this.unit.locals[local.0].is_input = variable.role == Role::Input;
                let name = this.syntax.interner.find(&variable.name);
                name.into_iter().for_each(|name| this.declare(name, variable.span, Entity::Local(local)));
                local
            };
            body.variables.iter().map(declare).collect()
        });
        self.unit.routines[routine.0].facts = std::mem::take(&mut self.context).facts;
        Some(routine)
    }
}
