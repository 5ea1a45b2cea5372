//! Declarations and definitions of functions, and the functions that wrap a reactor's C.

use super::declaration::Item;
use super::link::{Linked, Strength};
use super::specifier::{Parameter, VARIABLE_LENGTH};
use super::{Checker, Context, Entity, Reactor};
use crate::tree::*;
use crate::types::{Qualified, Signature, SignatureId, Type, port_type};
use crate::{Body, TypedState};
use cagen_declaration::{Role, Variable};
use cagen_source::Span;
use rucc_ast::{self as ast, Decl, StorageClass};
use std::sync::Arc;

impl Checker<'_> {
    pub(super) fn new_routine(
        &mut self,
        name: &str,
        span: Span,
        signature: SignatureId,
        linkage: Linkage,
    ) -> RoutineId {
        self.tree.routines.push(Routine {
            name: name.to_owned(),
            span,
            signature,
            definition: None,
            contract: None,
            library: Library::named(name).filter(|_| linkage == Linkage::External).map(|(library, _)| library),
            promises: Promises::default(),
            obstacle: None,
            linkage,
            is_stub: false,
            is_replaceable: false,
            facts: Facts::default(),
        });
        RoutineId(self.tree.routines.len() - 1)
    }

    pub(super) fn prototype(&mut self, item: &Item, signature: SignatureId) {
        let routine = self.declare_function(item, signature);
        if let Some(target) = &item.attributes.alias
            && self.prevails(item.name, item.span, Linked::Function(routine), Strength::Strong)
        {
            self.linker.aliases.push((routine, target.clone(), item.span));
        }
    }

    fn declare_function(&mut self, item: &Item, mut signature: SignatureId) -> RoutineId {
        let (&Item { name, span, ref attributes, .. }, text) = (item, self.text(item.name));
        let linkage = if item.storage == Some(StorageClass::Static) { Linkage::Internal } else { Linkage::External };
        let symbol = (linkage == Linkage::External).then(|| item.symbol.as_deref().unwrap_or(text));
        let (linked, earlier) =
            self.link(name, symbol, |this| Linked::Function(this.new_routine(text, span, signature, linkage)));
        let earlier = earlier.map(|earlier| (earlier.entity.clone(), earlier.span));
        let types = &self.tree.types;
        let routine = match (linked, earlier) {
            (Linked::Function(routine), None) => routine,
            (Linked::Function(routine), Some((Entity::Function(_, known), _)))
                if types.compatible(&Type::Function(known), &Type::Function(signature)) =>
            {
                if types.signature(signature).parameters.is_none() {
                    signature = known;
                }
                routine
            }
            (_, earlier) => {
                self.clash(name, span, earlier.map_or(span, |it| it.1), "is declared with two different types");
                return self.new_routine(text, span, signature, Linkage::Internal);
            }
        };
        self.declare_linked(name, span, Entity::Function(routine, signature));
        let parameters = self.tree.types.signature(signature).parameters.iter().flatten();
        let pointers = parameters.enumerate().filter(|(_, ty)| attributes.all_nonnull && ty.pointee().is_some());
        let nonnull: Vec<usize> = pointers.map(|(position, _)| position).collect();
        let (known, new) = (&mut self.tree[routine], &attributes.promises);
        if known.definition.is_none() && known.contract.is_none() {
            known.signature = signature;
        }
        known.obstacle = known.obstacle.take().or_else(|| attributes.obstacle.clone());
        known.promises.writes_nothing |= new.writes_nothing;
        known.promises.reads_nothing |= new.reads_nothing;
        known.promises.never_returns |= new.never_returns;
        known.promises.returns_nonnull |= new.returns_nonnull;
        known.promises.nonnull.extend(new.nonnull.iter().copied().chain(nonnull));
        if attributes.weak || self.syntax.weak.contains(&name) {
            known.linkage = Linkage::Weak;
            self.linker.weak.push(linked);
        }
        routine
    }

    pub(super) fn declare_parameters(&mut self, parameters: &[Parameter]) -> Vec<LocalId> {
        let declare = |Parameter { name, span, ty }: &Parameter| {
            let mut ty = ty.clone();
            if !self.tree.types.is_complete(&ty.ty) {
                ty.ty = self.invalid_type(*span, "the size of this parameter is not known");
            }
            let local = self.new_local(name.map_or("", |name| self.text(name)), ty);
            name.iter().for_each(|&name| self.declare(name, *span, Entity::Local(local)));
            local
        };
        parameters.iter().map(declare).collect()
    }

    pub(super) fn function(&mut self, specs: ast::DeclSpecsId, declarator: ast::DeclaratorId, body: ast::StmtId) {
        let base = self.specifiers(specs);
        self.context.lost_effects = None;
        let (ty, parameters) = self.declarator(base, declarator);
        let (Some(item), Type::Function(signature), ast::Stmt::Compound(list)) =
            (self.item(specs, declarator, ast::AttrList::EMPTY), ty.ty, self.ast[body])
        else {
            return self.error(self.span(self.ast[declarator].name_span), "only a function can have a body");
        };
        let (name, span, result) = (item.name, item.span, self.tree.types.signature(signature).result.clone());
        if result != Type::Void && !self.tree.types.is_complete(&result) {
            return self.error(span, "the size of this function's result is not known");
        }
        let mut statements = &self.ast[list];
        let clauses = statements.first().and_then(|&first| self.clauses(first));
        let has_body = !clauses.is_some_and(|(_, marker)| matches!(self.ast[marker], ast::Stmt::Break));
        self.note_declaration(name, span, has_body);
        let routine = self.declare_function(&item, signature);
        let is_inline = self.ast[specs].func.has(ast::FuncSpecs::INLINE) && item.storage != Some(StorageClass::Static);
        let strength = if is_inline { Strength::Weak } else { Strength::Strong };
        if has_body && !self.prevails(name, span, Linked::Function(routine), strength) {
            return;
        }
        if has_body && self.tree[routine].definition.take().is_some() {
            self.tree[routine].facts = Facts::default();
        }
        let facts = std::mem::take(&mut self.tree[routine].facts);
        let (result, lost_effects) = (Some(result), self.context.lost_effects);
        self.context = Context { routine: Some(routine), facts, result, lost_effects, ..Context::default() };
        if let Some((clauses, _)) = clauses {
            self.contract(routine, &parameters, clauses);
            statements = &statements[1..];
        }
        if has_body {
            let mut defined = self.tree.types.signature(signature).clone();
            defined.parameters.get_or_insert_default();
            (self.tree[routine].signature, self.tree[routine].span) = (self.tree.types.add_signature(defined), span);
            self.define(routine, statements, self.span(self.ast.stmt_span(body)), |this| {
                this.declare_parameters(&parameters)
            });
        }
        self.tree[routine].facts = std::mem::take(&mut self.context).facts;
    }

    fn define(
        &mut self,
        routine: RoutineId,
        body: &[ast::StmtId],
        braces: Span,
        declare: impl FnOnce(&mut Self) -> Vec<LocalId>,
    ) {
        let mut list = super::jump::List::default();
        if let Some(span) = self.context.lost_effects.take() {
            list.push(self.give_up(span, VARIABLE_LENGTH));
        }
        let (parameters, mut locals) = self.scoped(|this| {
            let parameters = declare(this);
            this.statements(body, &mut list);
            parameters
        });
        let body = self.finish_block(list, locals.split_off(parameters.len()));
        self.resolve_gotos();
        let (unit, wrapping) = (self.unit, self.syntax.dialect.wrapping);
        let builtins = unit.is_some() && self.syntax.dialect.builtins;
        self.tree[routine].definition = Some(Definition { parameters, body, braces, unit, wrapping, builtins });
    }

    /// `wrappers` has a declaration for each variable with a struct and for each typed state variable, then a function for `init`, and one for the body.
    pub(super) fn reactor(&mut self, body: &Body, wrappers: &mut impl Iterator<Item = ast::DeclId>) -> Option<Reactor> {
        let mut own = Vec::new();
        for variable in &body.variables {
            let record = match variable.ty.innermost().as_scalar() {
                Some(_) => Type::Void,
                None => self.wrapped_type(wrappers.next()?)?.ty,
            };
            let mut ty: Qualified = self.tree.types.declared(&variable.ty, record).into();
            if variable.ty.innermost().as_scalar().is_none()
                && port_type(&self.tree.types, &ty).as_ref() != Ok(&variable.ty)
            {
                ty.ty = self.invalid_type(variable.span, format!("`{}` has other fields on this target", variable.ty));
            }
            own.push(self.new_global(&variable.name, variable.span, ty, Storage::Variable(variable.role)));
        }
        let initial = |it: &Variable| it.initial.iter().map(|&value| (!it.starts_unknown).then_some(value)).collect();
        let variables = own.iter().copied().zip(body.variables.iter().map(initial)).collect();
        for state in &body.c_state {
            let ty = self.state_type(state, wrappers.next()?)?;
            own.push(self.new_global(&state.name, state.span, ty, Storage::TypedState));
        }
        own.iter().for_each(|&global| self.tree[global].value = GlobalValue::Given(Initialiser::default()));
        let kept = own.iter().copied().filter(|&global| self.tree[global].storage != Storage::Variable(Role::Input));
        let kept: Vec<GlobalId> = kept.collect();
        let init = body.init.and_then(|text| self.wrapper(&body.reactor, text, &kept, wrappers.next()?));
        let step = self.wrapper(&body.reactor, body.text, &own, wrappers.next()?)?;
        Some(Reactor { step, init, variables, typed_state: own.split_off(body.variables.len()) })
    }

    fn wrapped_type(&mut self, wrapper: ast::DeclId) -> Option<Qualified> {
        let Decl::Var { specs, declarators } = self.ast[wrapper] else { return None };
        let base = self.specifiers(specs);
        Some(self.declarator(base, self.ast[declarators].first()?.declarator).0)
    }

    fn state_type(&mut self, state: &TypedState, wrapper: ast::DeclId) -> Option<Qualified> {
        let mut ty = self.wrapped_type(wrapper)?;
        if !self.tree.types.is_complete(&ty.ty) {
            ty.ty = self.invalid_type(state.type_span, format!("the size of `{}` is not known", state.type_name));
        } else if let Some(length) = state.length {
            ty.ty = Type::Array(Arc::new(ty.ty), Some(length as u64));
        }
        Some(ty)
    }

    fn wrapper(&mut self, name: &str, text: Span, variables: &[GlobalId], wrapper: ast::DeclId) -> Option<RoutineId> {
        let Decl::Function { body: block, .. } = self.ast[wrapper] else { return None };
        let ast::Stmt::Compound(list) = self.ast[block] else { return None };
        let signature = Signature { result: Type::Void, parameters: Some(Vec::new()), variadic: false };
        let signature = self.tree.types.add_signature(signature);
        let routine = self.new_routine(name, text, signature, Linkage::None);
        self.context = Context { routine: Some(routine), ..Context::default() };
        self.define(routine, &self.ast[list], self.tree[routine].span, |this| {
            for &global in variables {
                let Global { name, span, ty, .. } = &this.tree[global];
                if let Some(name) = this.syntax.interner.find(name) {
                    this.declare(name, *span, Entity::Global(global, ty.clone()));
                }
            }
            Vec::new()
        });
        self.tree[routine].facts = std::mem::take(&mut self.context).facts;
        Some(routine)
    }
}
