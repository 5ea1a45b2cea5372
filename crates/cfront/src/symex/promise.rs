//! What code promises the compiler: `restrict`, the attributes of functions, and the types of accesses to unions.
//!
//! An optimiser may make anything of a broken promise, so a run that breaks one never passes.

use super::flow::{Flow, Stopped};
use super::memory::ObjectId;
use super::order::{Access, Moment, clashes};
use super::place::Place;
use super::pointer::Pointer;
use super::value::{Scalar, Value};
use super::{Cause, Machine};
use crate::tree::{LocalId, RoutineId};
use crate::types::Type;
use cagen_ir::Term;
use cagen_source::Span;
use rustc_hash::FxHashMap;

/// The `restrict` pointers that a pointer is based on: a list in [`Restricted`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Via(u32);

impl Via {
    pub const NONE: Via = Via(0);
}

#[derive(Default)]
pub struct Restricted {
    /// From 1: the latest pointer of each list, and the rest of the list.
    links: Vec<(ObjectId, Via)>,
    known: FxHashMap<(ObjectId, Via), Via>,
}

impl Restricted {
    fn link(&self, via: Via) -> Option<(ObjectId, Via)> {
        Some(self.links[(via.0 as usize).checked_sub(1)?])
    }

    fn includes(&self, via: Via, pointer: ObjectId) -> bool {
        std::iter::successors(self.link(via), |&(_, rest)| self.link(rest)).any(|(own, _)| own == pointer)
    }

    fn with(&mut self, via: Via, pointer: ObjectId) -> Via {
        if self.includes(via, pointer) {
            return via;
        }
        *self.known.entry((pointer, via)).or_insert_with(|| {
            self.links.push((pointer, via));
            Via(self.links.len() as u32)
        })
    }
}

impl Machine<'_> {
    /// The value of a local, marked as based on it if it is `restrict`.
    pub(super) fn based_on(&mut self, local: LocalId, value: Scalar) -> Scalar {
        let (Scalar::Pointer(pointer), true) = (&value, self.tree[local].ty.qualifiers.restrict) else { return value };
        let mut targets = pointer.targets.clone();
        targets.iter_mut().for_each(|it| it.extent.via = self.restricted.with(it.extent.via, self.bindings[&local]));
        Pointer { targets }.into()
    }

    /// `via` without the pointers that have gone out of scope.
    pub(super) fn still_restricted(&self, via: Via) -> Via {
        match self.restricted.link(via) {
            Some((pointer, rest)) if !self.memory.allocation(pointer).is_live => self.still_restricted(rest),
            _ => via,
        }
    }

    /// Runs the scope of `locals`. What it changes, it may reach through a `restrict` one or otherwise, but not both.
    pub(super) fn restricting<T>(&mut self, locals: &[LocalId], inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let tree = self.tree;
        let mut restricted = locals.iter().filter(|&&local| tree[local].ty.qualifiers.restrict).peekable();
        if restricted.peek().is_none() {
            return inside(self);
        }
        let (start, span) = (self.now(), self.latest);
        self.accesses.readers += 1;
        let result = inside(self);
        self.accesses.readers -= 1;
        self.forget_freed(start);
        for local in restricted {
            let is_based = |access: &Access| self.restricted.includes(access.via, self.bindings[local]);
            let [(own_reads, reads), (own_writes, writes)]: [(Vec<Access>, Vec<Access>); 2] =
                self.accesses.since(start).map(|log| log.iter().partition(|access| is_based(access)));
            let pairs = [(&own_writes, &writes), (&own_writes, &reads), (&own_reads, &writes)];
            let found = pairs.into_iter().flat_map(|(own, other)| clashes(own, other)).collect();
            let message = format!(
                "a `restrict` promise is broken: `{{}}` is changed, and reached not only through `{}`",
                tree[*local].name
            );
            self.refuse(found, start, span, &message);
        }
        result
    }

    pub(super) fn check_arguments(&mut self, routine: RoutineId, arguments: &[(&Type, Value)], span: Span) -> Flow<()> {
        let function = &self.tree[routine];
        for &position in &function.promises.nonnull {
            let Some((Type::Pointer(_), Value::Scalar(value))) = arguments.get(position) else { continue };
            let holds = self.is_not_null(&value.pointer(self.terms), span)?;
            self.require(holds, Cause::Other, span, |_| {
                format!("argument {} of `{}` is null, but is declared `nonnull`", position + 1, function.name)
            })?;
        }
        Ok(())
    }

    /// Of a call that began at `entry`.
    pub(super) fn check_effects(&mut self, routine: RoutineId, entry: Moment, span: Span) {
        let function = &self.tree[routine];
        let promised = [(function.promises.reads_nothing, "reads"), (function.promises.writes_nothing, "writes")];
        for (side, (_, verb)) in promised.into_iter().enumerate().filter(|(_, (is_promised, _))| *is_promised) {
            let accesses = self.accesses.since(entry)[side];
            let message = format!("`{}` is declared `pure` or `const`, but {verb} `{{}}`", function.name);
            self.refuse(clashes(accesses, accesses), entry, span, &message);
        }
    }

    pub(super) fn check_return(&mut self, routine: RoutineId, result: (&Type, &Value), span: Span) -> Flow<()> {
        let function = &self.tree[routine];
        if function.promises.never_returns {
            if function.is_stub || function.definition.is_none() {
                return self.assume(Term::FALSE).and(Err(Stopped));
            }
            return self.require(Term::FALSE, Cause::Other, span, |_| {
                format!("`{}` returns, but is declared `noreturn`", function.name)
            });
        }
        if let (true, (Type::Pointer(_), Value::Scalar(value))) = (function.promises.returns_nonnull, result) {
            let holds = self.is_not_null(&value.pointer(self.terms), span)?;
            self.require(holds, Cause::Other, span, |_| {
                format!("`{}` returns null, but promises not to", function.name)
            })?;
        }
        Ok(())
    }

    /// The mark that a store leaves in a union, for [`Cell::stored_as`](super::value::Cell::stored_as).
    pub(super) fn stored_type(&mut self, place: &Place, ty: &Type) -> Term {
        if !place.is_typed || ty.is_aggregate() || ty.is_character() || place.width.is_some() {
            return Term::ZERO;
        }
        let is_same = |known: &Type| self.tree.types.has_at(known, 0, ty);
        let position = self.stored_types.iter().position(is_same).unwrap_or_else(|| {
            self.stored_types.push(ty.clone());
            self.stored_types.len() - 1
        });
        self.terms.constant(position as i128 + 1)
    }

    /// A union may be read as another type than it was written, but not if pointers do both.
    pub(super) fn check_stored_type(&mut self, place: &Place, ty: &Type, span: Span) -> Flow<()> {
        let own = self.stored_type(place, ty);
        for (cell, guard) in if own == Term::ZERO { Vec::new() } else { self.cells_of(place, ty) } {
            let stored_as = self.memory.get(cell).stored_as;
            let parts = [guard, self.terms.nonzero(stored_as), self.terms.ne(stored_as, own)];
            let differs = self.terms.conjunction(parts);
            self.exclude(differs, span, |_| {
                "this breaks strict aliasing: a pointer has stored another type here".to_owned()
            })?;
        }
        Ok(())
    }
}
