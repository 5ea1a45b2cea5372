//! Declarations of variables and typedefs.

use super::attribute::Attributes;
use super::link::{Linked, Strength};
use super::{Checker, Entity};
use crate::symex::{self, NotConstant};
use crate::tree::*;
use crate::types::{Qualified, Type};
use cagen_source::{Diagnostic, Span};
use rucc_ast::{self as ast, Decl, StorageClass};
use rucc_base::Symbol;

/// One declarator, with all that its declaration says about it.
pub struct Item {
    pub name: Symbol,
    pub span: Span,
    pub storage: Option<StorageClass>,
    pub attributes: Attributes,
    /// For the linker, if an `asm` label changes it.
    pub symbol: Option<String>,
    /// A built-in header has it.
    pub is_generated: bool,
}

impl Checker<'_> {
    /// Adds what the declaration does at run time to `statements`.
    pub(super) fn declaration(&mut self, id: ast::DeclId, statements: &mut Vec<StmtId>) {
        let span = self.span(self.ast.decl_span(id));
        match self.ast[id] {
            Decl::Var { specs, declarators } if declarators.is_empty() => match self.ast[specs].ty {
                ast::TypeSpec::None => {}
                ast::TypeSpec::Record { kind, tag: Some(tag), fields: None, .. } => self.announce(kind, tag, span),
                _ => drop(self.specifiers(specs)),
            },
            Decl::Var { specs, declarators } => {
                let base = self.ast[specs].deduces().is_none().then(|| self.specifiers(specs));
                for item in &self.ast[declarators] {
                    let base = base.clone().unwrap_or_else(|| self.deduced(specs, item.init, span));
                    statements.extend(self.declare_one(base, specs, item));
                }
            }
            Decl::Function { .. } if !self.names.at_file_scope() => {
                let error = Diagnostic::error(span, "a function cannot be defined inside a block");
                self.report(error.with_help("move it to shared code: a `{= … =}` block outside the reactor"));
            }
            Decl::Function { specs, declarator, body, .. } => self.function(specs, declarator, body),
            Decl::StaticAssert { cond, .. } => self.static_assertion(cond),
            Decl::Asm(code) => statements.push(self.assembly(code, span)),
            Decl::Attributes(list) => {
                let obstacle = self.attributes(None, None, list).obstacle;
                statements.extend(obstacle.map(|reason| self.give_up(span, &reason)));
            }
            Decl::Error => {}
        }
    }

    pub(super) fn item(
        &mut self,
        specs: ast::DeclSpecsId,
        declarator: ast::DeclaratorId,
        trailing: ast::AttrList,
    ) -> Option<Item> {
        let ast::Declarator { name, name_span, .. } = self.ast[declarator];
        Some(Item {
            name: name?,
            span: self.span(name_span),
            storage: self.ast[specs].storage,
            attributes: self.attributes(Some(specs), Some(declarator), trailing),
            symbol: None,
            is_generated: self.syntax.positions.is_generated(name_span),
        })
    }

    fn declare_one(&mut self, base: Qualified, specs: ast::DeclSpecsId, text: &ast::InitDeclarator) -> Option<StmtId> {
        if let Some(array) = self.variable_length_array(&base, specs, text) {
            return Some(array);
        }
        let (ty, _) = self.declarator(base, text.declarator);
        let item = self.item(specs, text.declarator, text.attrs)?;
        let mut item = Item { symbol: text.asm_label.map(|label| self.string_text(label)), ..item };
        let (name, span, is_typedef) = (item.name, item.span, item.storage == Some(StorageClass::Typedef));
        let is_function = matches!(ty.ty, Type::Function(_)) && !is_typedef;
        self.note_declaration(name, span, !is_function && item.storage != Some(StorageClass::Extern));
        match ty.ty {
            _ if (is_typedef || is_function) && text.init.is_some() => {
                self.error(span, "only a variable can have an initial value");
            }
            _ if is_typedef => self.typedef(&item, ty),
            Type::Function(signature) => self.prototype(&item, signature),
            _ => {
                self.linker.aliased.extend(item.attributes.alias.clone());
                if item.attributes.alias.is_some()
                    || item.storage == Some(StorageClass::Register) && item.symbol.is_some()
                {
                    item.attributes.obstacle = Some("a variable that stands for other storage is not supported".into());
                }
                return self.variable(item, ty, text.init);
            }
        }
        None
    }

    /// Declares a local whose first dimension is not constant, if this is one.
    fn variable_length_array(
        &mut self,
        base: &Qualified,
        specs: ast::DeclSpecsId,
        text: &ast::InitDeclarator,
    ) -> Option<StmtId> {
        let declarator = self.ast[text.declarator];
        let is_local = self.context.routine.is_some() && self.ast[specs].storage.is_none() && text.init.is_none();
        let (true, [ast::Derived::Array { size: ast::ArraySize::Expr(length), .. }, rest @ ..]) =
            (is_local, &self.ast[declarator.derived])
        else {
            return None;
        };
        let trial = self.unevaluated(|this| this.value(*length));
        self.tree[trial].ty.word()?;
        matches!(symex::constant(self.tree, trial), Err(NotConstant::Varies(_))).then_some(())?;
        let (item, length) = (self.item(specs, text.declarator, text.attrs)?, self.value(*length));
        let element = self.derive(base.clone(), rest, item.span).0;
        let element = self.attributed(element, &item.attributes);
        let ty = Type::Array(self.complete(item.name, item.span, element.ty).into(), None);
        let local = self.new_local(self.text(item.name), Qualified { ty, ..element });
        self.declare(item.name, item.span, Entity::Local(local));
        Some(self.add(Stmt::Allocate(local, length)))
    }

    fn typedef(&mut self, item: &Item, ty: Qualified) {
        let mut ty = self.attributed(ty, &item.attributes);
        ty.qualifiers.alignment = item.attributes.aligned.or(ty.qualifiers.alignment);
        let name = self.text(item.name).to_owned();
        match ty.ty {
            Type::Record(id) => _ = self.tree.types.record_mut(id).name.get_or_insert(name),
            _ => self.tree.types.name_enum(&ty.ty, name),
        }
        let here = self.names.get_here(item.name).map(|index| &self.declared[index].entity);
        if !matches!(here, Some(Entity::Typedef(same)) if self.tree.types.compatible_qualified(same, &ty)) {
            self.declare(item.name, item.span, Entity::Typedef(ty));
        }
    }

    fn variable(&mut self, mut item: Item, ty: Qualified, init: Option<ast::InitId>) -> Option<StmtId> {
        let has_linkage = self.names.at_file_scope() || item.storage == Some(StorageClass::Extern);
        let is_static = has_linkage || item.storage == Some(StorageClass::Static);
        // The address of such a global is still of use, as that of a table in flash memory is.
        let obstacle = item.attributes.obstacle.take_if(|_| is_static);
        let mut ty = self.attributed(ty, &item.attributes);
        ty.qualifiers.alignment = item.attributes.aligned.or(ty.qualifiers.alignment);
        match self.context.routine {
            _ if has_linkage => self.linked_global(&item, ty, init),
            Some(routine) if is_static => {
                let global =
                    self.new_global(self.text(item.name), item.span, ty.clone(), Storage::StaticLocal(routine));
                self.declare(item.name, item.span, Entity::Global(global, ty.clone()));
                self.define_global(&item, global, ty, init);
            }
            _ => return Some(self.local(item.name, item.span, ty, init)),
        }
        // The attributes of any of its declarations count.
        let &Entity::Global(global, _) = self.lookup(item.name)? else { return None };
        self.linker.unreadable.extend(obstacle.map(|reason| (global, reason)));
        item.attributes.section.into_iter().for_each(|name| self.put_in_section(global, name));
        None
    }

    /// The linker script and the start-up code are not known, so only the usual sections are taken to be set up.
    fn put_in_section(&mut self, global: GlobalId, name: String) {
        let is_kept = ["noinit", "no_init"].iter().any(|part| name.to_lowercase().contains(part));
        match name.split('.').nth(1) {
            Some("data" | "bss" | "rodata" | "sdata" | "sbss") if !is_kept => {}
            _ if self.syntax.dialect.is_harvard && !is_kept => {
                self.linker.unreadable.push((global, format!("the section `{name}` may lie outside the RAM")));
            }
            _ if self.tree[global].is_constant() && !is_kept => {}
            _ => self.tree[global].unloaded_section = Some(name),
        }
    }

    fn complete(&mut self, name: Symbol, span: Span, ty: Type) -> Type {
        if self.tree.types.is_complete(&ty) {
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
        self.tree[local].ty.ty = self.complete(name, span, ty);
        match self.tree[local].ty.ty.clone() {
            Type::Other(reason) if values.is_none() => self.give_up(span, &reason),
            _ => self.add(Stmt::Declare(local, values)),
        }
    }

    pub(super) fn new_global(&mut self, name: &str, span: Span, ty: Qualified, storage: Storage) -> GlobalId {
        let (name, value, facts) = (name.to_owned(), GlobalValue::Undefined, Facts::default());
        self.tree.globals.push(Global {
            name,
            ty,
            span,
            storage,
            is_external: false,
            unit: self.unit,
            value,
            facts,
            unloaded_section: None,
            is_weak: false,
            is_replaceable: false,
        });
        GlobalId(self.tree.globals.len() - 1)
    }

    fn linked_global(&mut self, item: &Item, mut ty: Qualified, init: Option<ast::InitId>) {
        let (&Item { name, span, storage, .. }, text) = (item, self.text(item.name));
        let symbol = (storage != Some(StorageClass::Static)).then(|| item.symbol.as_deref().unwrap_or(text));
        let make = |this: &mut Self| Linked::Global(this.new_global(text, span, ty.clone(), Storage::FileScope));
        let (linked, earlier) = self.link(name, symbol, make);
        let earlier = earlier.map(|earlier| (earlier.entity.clone(), earlier.span));
        let is_redeclared = earlier.is_some();
        let global = match (linked, earlier) {
            (Linked::Global(global), None) => global,
            (Linked::Global(global), Some((Entity::Global(_, known), _)))
                if self.tree.types.compatible(&known.ty, &ty.ty) =>
            {
                if matches!(ty.ty, Type::Array(_, None)) {
                    ty.ty = known.ty;
                }
                global
            }
            (_, earlier) => {
                return self.clash(name, span, earlier.map_or(span, |it| it.1), "is declared with two different types");
            }
        };
        self.tree[global].is_external |= symbol.is_some() && !is_redeclared;
        self.declare_linked(name, span, Entity::Global(global, ty.clone()));
        self.linker.weak.extend(item.attributes.weak.then_some(linked));
        self.tree[global].is_weak |= item.attributes.weak || self.syntax.weak.contains(&name);
        if init.is_none() && storage == Some(StorageClass::Extern) {
            if item.is_generated {
                self.tree[global].value = GlobalValue::Opaque;
            }
            return;
        }
        let strength = if init.is_some() { Strength::Strong } else { Strength::Tentative };
        let prevails = self.prevails(name, span, linked, strength);
        let defined = if prevails { global } else { self.new_global(text, span, ty.clone(), Storage::Literal) };
        // A tentative array may get its length, and a tentative struct its members, from a later declaration.
        if init.is_none() && matches!(ty.ty, Type::Array(_, None) | Type::Record(_)) {
            let tentative = &mut self.tree[defined];
            (tentative.ty, tentative.span, tentative.unit) = (ty, span, self.unit);
            tentative.value = GlobalValue::Given(Initialiser::default());
        } else {
            self.define_global(item, defined, ty, init);
        }
    }

    fn define_global(&mut self, item: &Item, global: GlobalId, ty: Qualified, init: Option<ast::InitId>) {
        let outer = std::mem::take(&mut self.context.facts);
        let (own, values) = match init {
            Some(init) => self.initialiser(&ty.ty, init, item.span),
            None => (ty.ty.clone(), Initialiser::default()),
        };
        let ty = Qualified { ty: self.complete(item.name, item.span, own), ..ty };
        if let Some(Entity::Global(_, known)) = self.names.get(item.name).map(|index| &mut self.declared[index].entity)
        {
            *known = ty.clone();
        }
        let facts = std::mem::replace(&mut self.context.facts, outer);
        let defined = &mut self.tree[global];
        (defined.ty, defined.span, defined.unit, defined.facts) = (ty, item.span, self.unit, facts);
        self.tree[global].value = self.static_value(values);
    }

    pub(super) fn static_value(&mut self, values: Initialiser) -> GlobalValue {
        match symex::check_constant(self.tree, &values) {
            Ok(()) => GlobalValue::Given(values),
            Err(why) => {
                GlobalValue::Unsupported(self.not_constant(why, "the initial value of a global or `static` variable"))
            }
        }
    }
}
