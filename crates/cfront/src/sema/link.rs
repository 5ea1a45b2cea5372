//! Linkage: which declarations, in one unit or in several, name the same function or global.

use super::{Checker, Declared, Entity, Findings};
use crate::tree::*;
use crate::types::Qualified;
use cagen_source::{Diagnostic, Span};
use rucc_base::Symbol;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Linked {
    Global(GlobalId),
    Function(RoutineId),
}

/// Of several definitions of a name, the strongest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    WeakTentative,
    /// Also `inline` without `extern`, which each unit may have.
    Weak,
    /// A global without an initialiser.
    Tentative,
    Strong,
}

#[derive(Default)]
pub struct Linker {
    external: FxHashMap<String, Linked>,
    definitions: FxHashMap<Linked, (Strength, Span, Option<usize>)>,
    /// The type that a unit gives to a global.
    views: Vec<(GlobalId, Qualified, Span)>,
    /// Each function of the open unit with the attribute `alias`, and its target.
    pub aliases: Vec<(RoutineId, String, Span)>,
    /// The variables of the open unit that have an alias.
    pub aliased: Vec<String>,
    /// The globals whose values are not known whatever their definitions say, and why.
    pub unreadable: Vec<(GlobalId, String)>,
    /// Where the contract of each function stands, and in which unit.
    pub contracts: FxHashMap<RoutineId, (Span, Option<usize>)>,
    /// The names that the open unit has declared weak.
    pub weak: Vec<Linked>,
    pub labels: LabelId,
}

impl Linker {
    pub fn finish(mut self, tree: &mut Tree, stubs: &[(String, Span)], findings: &mut Findings) {
        for (global, ty, span) in self.views {
            let Global { name, ty: defined, span: definition, value, .. } = &tree[global];
            let is_defined = !matches!(value, GlobalValue::Undefined);
            if is_defined && ty.qualifiers.constant && !defined.qualifiers.constant {
                // The compiler may go on using a value that has changed.
                self.unreadable.push((global, "it is declared `const` and defined without".to_owned()));
            }
            if is_defined && !tree.types.compatible(&ty.ty, &defined.ty) {
                let error = Diagnostic::error(span, format!("`{name}` is declared with two different types"));
                findings.errors.push(error.with_related(*definition, "it is defined here"));
            }
            tree[global].ty.qualifiers.volatile |= ty.qualifiers.volatile;
        }
        self.unreadable.into_iter().for_each(|(global, reason)| tree[global].value = GlobalValue::Unsupported(reason));
        for (name, span) in stubs {
            let is_function = |routine: &Routine| routine.linkage != Linkage::None;
            let named = tree.routines.iter_mut().filter(|routine| is_function(routine) && routine.name == *name);
            if named.map(|routine| routine.is_stub = true).count() == 0 {
                let known = tree.routines.iter().filter(|it| is_function(it)).map(|routine| routine.name.as_str());
                let error = Diagnostic::error(*span, format!("the C code declares no function `{name}`"));
                findings.errors.push(error.suggesting(name, known));
            }
        }
    }
}

impl Checker<'_> {
    /// What an earlier declaration of `name` in this unit, or else of `symbol` in any, has made; or else `make` does.
    pub(super) fn link(
        &mut self,
        name: Symbol,
        symbol: Option<&str>,
        make: impl FnOnce(&mut Self) -> Linked,
    ) -> (Linked, Option<&Declared>) {
        let earlier = self.linked.get(&name).copied();
        let linked = match (earlier.map(|index| &self.declared[index].entity), symbol) {
            (Some(Entity::Global(global, _)), _) => Linked::Global(*global),
            (Some(Entity::Function(routine, _)), _) => Linked::Function(*routine),
            (_, Some(symbol)) => self.linker.external.get(symbol).copied().unwrap_or_else(|| {
                let made = make(self);
                self.linker.external.insert(symbol.to_owned(), made);
                made
            }),
            (_, None) => make(self),
        };
        (linked, earlier.map(|index| &self.declared[index]))
    }

    /// Declares a function or a global, perhaps again.
    pub(super) fn declare_linked(&mut self, name: Symbol, span: Span, entity: Entity) {
        if let Entity::Global(global, ty) = &entity {
            self.linker.views.push((*global, ty.clone(), span));
        }
        let is_linked = |index: &usize| match self.declared[*index].entity {
            Entity::Global(global, _) => self.tree[global].storage == Storage::FileScope,
            ref other => matches!(other, Entity::Function(..)),
        };
        let index = self.names.get_here(name).filter(is_linked).unwrap_or_else(|| {
            self.declare(name, span, entity.clone());
            self.declared.len() - 1
        });
        self.declared[index].entity = entity;
        self.linked.insert(name, index);
    }

    /// Whether this definition replaces the ones so far.
    pub(super) fn prevails(&mut self, name: Symbol, span: Span, linked: Linked, strength: Strength) -> bool {
        let is_weak = self.linker.weak.contains(&linked) || self.syntax.weak.contains(&name);
        let strength = match strength {
            Strength::Tentative if is_weak => Strength::WeakTentative,
            _ if is_weak => Strength::Weak,
            _ => strength,
        };
        if let Some(&(earlier, first, unit)) = self.linker.definitions.get(&linked) {
            let is_complete = |strength| matches!(strength, Strength::Weak | Strength::Strong);
            let in_one_unit = unit == self.unit && is_complete(earlier) && is_complete(strength);
            if in_one_unit || (earlier, strength) == (Strength::Strong, Strength::Strong) {
                self.clash(name, span, first, "is defined twice");
            }
            if strength <= earlier {
                return false;
            }
        }
        self.linker.definitions.insert(linked, (strength, span, self.unit));
        match linked {
            Linked::Global(global) => self.tree[global].is_replaceable = is_weak,
            Linked::Function(routine) => self.tree[routine].is_replaceable = is_weak,
        }
        true
    }

    /// Gives each alias of the unit, unless a stronger definition has replaced it, the body of its target.
    pub(super) fn resolve_aliases(&mut self) {
        self.linker.weak.clear();
        for target in std::mem::take(&mut self.linker.aliased) {
            if let Some(&Entity::Global(global, _)) = self.syntax.interner.find(&target).and_then(|it| self.lookup(it))
            {
                self.linker.unreadable.push((global, "it may change under another name".to_owned()));
            }
        }
        for (alias, target, span) in std::mem::take(&mut self.linker.aliases) {
            let entity = self.syntax.interner.find(&target).and_then(|target| self.lookup(target));
            let target = if let Some(Entity::Function(target, _)) = entity { Some(*target) } else { None };
            match target.and_then(|target| Some((&self.tree[target], self.tree[target].definition.clone()?))) {
                Some((target, definition)) => {
                    let (signature, facts) = (target.signature, target.facts.clone());
                    let alias = &mut self.tree[alias];
                    (alias.definition, alias.signature, alias.facts) = (Some(definition), signature, facts);
                }
                None => self.error(span, "this is an alias of a function that is not defined here"),
            }
        }
    }
}
