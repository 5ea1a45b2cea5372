//! The memory that preconditions claim: made for a function's proof, and checked at its calls.

use super::call::Call;
use super::flow::Flow;
use super::memory::Owner;
use super::offset::Offset;
use super::pointer::{Extent, Object, Pointer, Target};

use super::value::Cell;
use super::{Cause, Machine};
use crate::Origin;
use crate::limits::MAX_OBJECT_CELLS;
use crate::tree::*;
use crate::types::{Kind, Type};
use cagen_ir::{Binary, Op, Range, Term, Word};
use std::sync::Arc;

/// An object that was made for a claim.
pub struct Claimed {
    extent: Extent,
    kind: ClaimKind,
    element: Type,
    /// The bytes on each side of it that the claims which may overlap it can lie in.
    margin: i128,
}

impl<'a> Machine<'a> {
    fn claimed(&self, object: Object) -> Option<&Claimed> {
        self.annotations.claimed.iter().find(|claimed| claimed.extent.object == object)
    }

    pub(super) fn is_claimed(&self, object: Object) -> bool {
        self.claimed(object).is_some()
    }

    /// Whether a caller may pass one object for this and another.
    pub(super) fn may_share(&self, object: Object) -> bool {
        self.claimed(object).is_some_and(|claimed| claimed.kind != ClaimKind::Fresh)
    }

    pub(super) fn is_untyped(&self, object: Object) -> bool {
        matches!(object, Object::Stack(id) if matches!(self.memory.allocation(id).owner, Owner::Claimed { is_untyped: true, .. }))
    }

    /// The target, free to move in all that was claimed for it, if that is known.
    pub(super) fn claimed_extent(&self, target: Target) -> Target {
        match self.claimed(target.extent.object).filter(|claimed| claimed.margin == 0) {
            Some(claimed) => Target { extent: Extent { via: target.extent.via, ..claimed.extent }, ..target },
            None => target,
        }
    }

    /// How many elements of `size` bytes fit in `bytes`.
    fn elements(&mut self, bytes: Term, size: u64) -> Term {
        let size = self.terms.constant(size.max(1).into());
        match self.terms.op(bytes) {
            Op::Binary(Binary::Mul, count, factor) if factor == size => count,
            _ => self.terms.binary(Binary::Div, bytes, size),
        }
    }

    /// Points the claim's pointer to arbitrary data. `sharing` is how many claims of the contract may overlap and
    /// be written.
    pub(super) fn allocate_claim(&mut self, Claim { pointer, bytes, kind, span }: Claim, sharing: usize) -> Flow<()> {
        let ty = &self.tree[pointer].ty;
        let (place, bytes) = self.annotation(false, |this| Ok((this.place(pointer)?, this.integer(bytes)?)))?;
        let (&[(holder, _)], Some(pointee)) = (&self.cells_of(&place, ty)[..], ty.pointee()) else {
            return self.give_up(span, "this is supported only on one known pointer");
        };
        if self.memory.get(holder).value != Pointer::to(Object::Unknown).into() {
            let pointer = self.memory.get(holder).value.pointer(self.terms);
            let is_valid = self.is_valid(&pointer, bytes, false, span)?;
            let is_new = if kind == ClaimKind::Fresh { Term::TRUE } else { self.terms.not(is_valid) };
            return self.exclude(is_new, span, |_| "this pointer already points to something else".to_owned());
        }
        let (size, is_untyped) = (self.stride(ty, span)?, pointee.ty == Type::Void);
        let element =
            if is_untyped { self.tree.types.integer(crate::target::Rank::Char.unsigned()) } else { pointee.ty.clone() };
        let count = self.elements(bytes, size);
        let capacity = self.cap(count, 0, span, "the length of this object")?.clamp(0, MAX_OBJECT_CELLS as i128 + 1);
        let (count, name) = (self.terms.clamp(count, 0, capacity), self.cell_name(holder));
        let (size, may_overlap) = (i128::from(size), kind != ClaimKind::Fresh && sharing > 1);
        let earlier = self.annotations.claimed.iter().find(|it| may_overlap && it.kind != ClaimKind::Fresh);
        let pointer = match earlier {
            Some(first) if first.element != element || capacity * size * (sharing as i128 - 1) > first.margin => {
                return self.give_up(
                    span,
                    "claims that may overlap need one type, and the largest first; or use `__CPROVER_is_fresh`",
                );
            }
            Some(first) => {
                let last = (first.extent.end.range(self.terms).hi + first.margin) / size.max(1) - capacity;
                self.anywhere(first.extent.object, last, size, count, name)
            }
            None => {
                let margin = if may_overlap { capacity * (sharing as i128 - 1) } else { 0 };
                let array = Type::Array(Arc::new(element.clone()), Some((capacity + 2 * margin).max(1) as u64));
                let (slots, cells) =
                    (self.slots(&array, None, span)?, self.arbitrary(&array, &name, |_| Origin::Argument, span)?);
                let id =
                    self.memory.allocate(Owner::Claimed { name: name.into(), is_untyped }, array.into(), Some(slots));
                self.memory.fill(self.memory.allocation(id).start, cells);
                let (start, end) = (margin * size, Offset::new(self.terms, margin * size, size, count));
                let extent = Extent { start, end, ..Object::Stack(id).into() };
                self.annotations.claimed.push(Claimed { extent, kind, element, margin: start });
                Pointer::to(extent)
            }
        };
        self.memory.set(holder, Cell::defined(pointer.into()));
        Ok(())
    }

    /// Gives a variable-length array its cells, until its scope ends. Like a claimed object, it has a size that varies.
    pub(super) fn allocate_array(&mut self, local: LocalId, length: ExprId) -> Flow<()> {
        let (span, length, mut ty) = (self.tree[length].span, self.integer(length)?, self.tree[local].ty.clone());
        let is_positive = self.terms.lt(Term::ZERO, length);
        self.require(is_positive, Cause::Index, span, |_| "the length of this array is not positive".to_owned())?;
        let capacity = self.cap(length, 1, span, "the length of this array")?.clamp(1, MAX_OBJECT_CELLS as i128 + 1);
        let Type::Array(element, known) = &mut ty.ty else { unreachable!("the local is an array") };
        *known = Some(capacity as u64);
        let element = Type::clone(element);
        let (size, slots) = (self.stride(&Type::pointer_to(element.clone()), span)?, self.slots(&ty.ty, None, span)?);
        let (id, length) =
            (self.memory.allocate(Owner::Local(local), ty, Some(slots)), self.terms.clamp(length, 1, capacity));
        let extent = Extent { end: Offset::new(self.terms, 0, size.into(), length), ..Object::Stack(id).into() };
        self.annotations
            .claimed
            .retain(|it| matches!(it.extent.object, Object::Stack(id) if self.memory.allocation(id).is_live));
        self.annotations.claimed.push(Claimed { extent, kind: ClaimKind::Fresh, element, margin: 0 });
        self.bindings.insert(local, id);
        Ok(())
    }

    /// A pointer to `count` elements that start at any one up to the `last`.
    fn anywhere(&mut self, object: Object, last: i128, size: i128, count: Term, name: String) -> Pointer {
        let word = Word::unsigned(Range { lo: 0, hi: last }.bits() as u8);
        let position = self.choose(word, format!("{name}.position"), Origin::Argument, Term::TRUE);
        let position = self.terms.clamp(position, 0, last);
        let target = |index: i128| {
            let (constant, start) = (self.terms.constant(index), index * size);
            let extent = Extent { start, end: Offset::new(self.terms, start, size, count), ..object.into() };
            Target { guard: self.terms.eq(position, constant), extent, offset: Offset::constant(start) }
        };
        Pointer { targets: (0..=last).map(target).collect() }
    }

    /// Returns whether the objects that the function gets are certainly initialised.
    pub(super) fn check_requirements(&mut self, call: &Call, contract: &Contract) -> Flow<bool> {
        let (name, at) = (&self.tree[call.routine].name, call.span);
        let (mut fresh, mut shared, mut initialised) = (Vec::new(), Vec::new(), true);
        for (index, &requirement) in contract.requires.iter().enumerate() {
            let fails = |trouble: &str| match contract.requires.len() {
                1 => format!("this call breaks the precondition of `{name}`{trouble}"),
                _ => format!("this call breaks precondition {} of `{name}`{trouble}", index + 1),
            };
            let Claim { pointer, bytes, kind, .. } = match requirement {
                Requirement::Memory(claim) => claim,
                Requirement::Holds(condition) => {
                    let holds = self.integer(condition)?;
                    self.require(holds, Cause::Annotation, at, |_| fails(""))?;
                    continue;
                }
            };
            let (ty, place, bytes) = (&self.tree[pointer].ty, self.place(pointer)?, self.integer(bytes)?);
            let pointer = self.load(&place, ty, at)?.into_scalar().pointer(self.terms);
            let not_null = self.is_not_null(&pointer, at)?;
            self.require(not_null, Cause::Annotation, at, |_| fails(": the pointer is null"))?;
            let fits = self.is_valid(&pointer, bytes, kind == ClaimKind::Writable, at)?;
            self.require(fits, Cause::Annotation, at, |_| fails(": the object is too small, or constant"))?;
            for target in self.valid_targets(&pointer, at)? {
                let claim = (target, Offset::of(self.terms, bytes));
                let from_fresh = self.separate(claim, &fresh);
                let separate = if kind == ClaimKind::Fresh { from_fresh } else { Term::TRUE };
                self.require(separate, Cause::Annotation, at, |_| {
                    fails(": the object overlaps another that must be separate")
                })?;
                let from_shared = if kind == ClaimKind::Fresh { self.separate(claim, &shared) } else { Term::TRUE };
                let (apart, is_named) =
                    (self.terms.and(from_fresh, from_shared), self.is_named_by(call.routine, target));
                let is_aliased = self.terms.ite(apart, is_named, Term::TRUE);
                self.exclude(is_aliased, at, |_| {
                    format!("the contract of `{name}` is not proved for a call that reaches this object in two ways")
                })?;
                for (cell, _) in self.slice(target, Some(bytes), true)? {
                    self.note_read(cell, target.guard, target.extent.via);
                    initialised &=
                        self.memory.get(cell).defined == Term::TRUE || self.slot_of(cell).kind == Kind::Padding;
                }
                if kind == ClaimKind::Fresh { &mut fresh } else { &mut shared }.push(claim);
            }
        }
        Ok(initialised)
    }

    /// Whether the target is a global that may change and that the function also uses by its name.
    fn is_named_by(&self, routine: RoutineId, target: Target) -> Term {
        match target.extent.object {
            Object::Global(it)
                if !self.tree[it].is_constant() && self.tree.closure([routine]).globals.contains(&it) =>
            {
                target.guard
            }
            _ => Term::FALSE,
        }
    }
}
