//! Pointers. Each knows the array that it moves in, so an index past its own row is caught like any other.

use super::flow::Flow;
use super::memory::{Location, Object, Owner, Place, Scalar};
use super::{Cause, Machine};
use crate::cfront::tree::BinaryOp;
use crate::cfront::types::Type;
use crate::ir::{Binary, Term, Terms};
use crate::source::Span;
use std::rc::Rc;

/// Exactly one of `null` and the targets' guards holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub null: Term,
    pub targets: Vec<Target>,
}

/// Element `index` of the `length` that start at the cell `base`. A lone object is an array of one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub guard: Term,
    pub object: Object,
    pub base: usize,
    pub length: Term,
    pub index: Term,
}

/// Some elements of an array in a row.
pub struct Stretch {
    target: Target,
    /// In cells, from the start of the object.
    start: Term,
    end: Term,
}

impl Target {
    fn same_array(&self, other: &Target) -> bool {
        (self.object, self.base, self.length) == (other.object, other.base, other.length)
    }
}

impl Pointer {
    pub fn to(target: Target) -> Pointer {
        Pointer { null: Term::FALSE, targets: vec![target] }
    }

    pub fn unknown() -> Pointer {
        Pointer::to(Target {
            guard: Term::TRUE,
            object: Object::Unknown,
            base: 0,
            length: Term::ZERO,
            index: Term::ZERO,
        })
    }

    /// To the first of `length` elements at `place`.
    pub fn at(place: &Place, length: Term) -> Pointer {
        let guard = |location: &Location| if place.len() == 1 { Term::TRUE } else { location.guard };
        let target =
            |it: &Location| Target { guard: guard(it), object: it.object, base: it.offset, length, index: Term::ZERO };
        Pointer { null: Term::FALSE, targets: place.iter().map(target).collect() }
    }

    pub fn select(terms: &mut Terms, condition: Term, then: &Pointer, otherwise: &Pointer) -> Pointer {
        let mut rest = otherwise.targets.clone();
        let mut targets = Vec::new();
        for &target in &then.targets {
            let twin = rest.iter().position(|other| other.same_array(&target)).map(|at| rest.remove(at));
            let twin = twin.unwrap_or(Target { guard: Term::FALSE, ..target });
            let (guard, index) =
                (terms.ite(condition, target.guard, twin.guard), terms.ite(condition, target.index, twin.index));
            targets.push(Target { guard, index, ..target });
        }
        targets.extend(rest.into_iter().map(|it| Target { guard: terms.ite(condition, Term::FALSE, it.guard), ..it }));
        targets.retain(|target| target.guard != Term::FALSE);
        Pointer { null: terms.ite(condition, then.null, otherwise.null), targets }
    }
}

impl From<Pointer> for Scalar {
    fn from(pointer: Pointer) -> Scalar {
        Scalar::Pointer(Rc::new(pointer))
    }
}

impl Machine<'_> {
    /// The targets of `pointer`, after giving up on the runs in which its value means nothing.
    pub(super) fn live_targets(&mut self, pointer: &Pointer, span: Span) -> Flow<Vec<Target>> {
        self.spend(pointer.targets.len().pow(2) / 16)?;
        let mut live = Vec::new();
        for &target in &pointer.targets {
            match target.object {
                Object::Stack(id) if !self.memory.allocation(id).is_live => self.exclude(target.guard, span, |this| {
                    let name = this.owner_name(&this.memory.allocation(id).owner);
                    format!("this pointer outlives `{name}`, which it points to")
                })?,
                Object::Unknown => self.exclude(target.guard, span, |_| {
                    "it is not known what this points to: a parameter needs `__CPROVER_is_fresh`, and a pointer that an \
                     annotated call or loop changes is lost"
                        .to_owned()
                })?,
                _ => live.push(target),
            }
        }
        Ok(live)
    }

    /// The targets of `pointer`, moved by `distance`. They may lie just past their arrays unless they are `accessed`.
    pub(super) fn moved(&mut self, pointer: &Pointer, distance: Term, accessed: bool, span: Span) -> Flow<Vec<Target>> {
        let mut targets = self.live_targets(pointer, span)?;
        let valid = self.terms.not(pointer.null);
        self.require(valid, Cause::Index, span, |_| "this pointer is null".to_owned())?;
        for target in &mut targets {
            target.index = self.terms.binary(Binary::Add, target.index, distance);
            let below = if accessed { Terms::lt } else { Terms::le };
            let (low, high) = (self.terms.le(Term::ZERO, target.index), below(self.terms, target.index, target.length));
            let inside = self.terms.and(low, high);
            let holds = self.terms.implies(target.guard, inside);
            self.require(holds, Cause::Index, span, |this| {
                let what = if accessed { "the index is out of bounds" } else { "this pointer moves out of bounds" };
                match this.terms.value(target.length) {
                    Some(1) => format!("{what}: there is only one element"),
                    Some(length) => format!("{what}: the array has {length} elements"),
                    None => what.to_owned(),
                }
            })?;
        }
        Ok(targets)
    }

    pub(super) fn stride(&mut self, pointer: &Type, span: Span) -> Flow<usize> {
        match pointer.pointee().filter(|pointee| self.unit.structs.is_complete(&pointee.ty)) {
            Some(pointee) => Ok(self.unit.structs.cells(&pointee.ty)),
            None => self.give_up(span, "the size of what this points to is not known"),
        }
    }

    pub(super) fn advance(&mut self, pointer: &Pointer, op: BinaryOp, distance: Term, span: Span) -> Flow<Scalar> {
        let distance =
            if op == BinaryOp::Sub { self.terms.binary(Binary::Sub, Term::ZERO, distance) } else { distance };
        Ok(Pointer { null: Term::FALSE, targets: self.moved(pointer, distance, false, span)? }.into())
    }

    /// The place of the element that a pointer with these targets points to. It has `stride` cells.
    pub(super) fn locate(&mut self, targets: &[Target], stride: usize) -> Flow<Place> {
        let mut place = Place::new();
        for target in targets {
            let (indices, length) = (self.terms.range(target.index), self.terms.range(target.length));
            for candidate in indices.lo.max(0)..=indices.hi.min(length.hi - 1) {
                self.spend(1)?;
                let constant = self.terms.constant(candidate);
                let selected = self.terms.eq(target.index, constant);
                let (guard, offset) =
                    (self.terms.and(target.guard, selected), target.base + candidate as usize * stride);
                place.push(Location { guard, object: target.object, offset });
            }
        }
        Ok(place)
    }

    pub(super) fn is_not_null(&mut self, pointer: &Pointer, span: Span) -> Flow<Term> {
        self.live_targets(pointer, span)?;
        Ok(self.terms.not(pointer.null))
    }

    /// The first cell that `target` points to, within its object.
    fn offset(&mut self, target: Target, stride: usize) -> Term {
        let (base, stride) = (self.terms.constant(target.base as i128), self.terms.constant(stride as i128));
        let skipped = self.terms.binary(Binary::Mul, target.index, stride);
        self.terms.binary(Binary::Add, base, skipped)
    }

    /// The `count` elements from `target` on, and the condition that its array has them if its guard holds.
    pub(super) fn stretch(&mut self, target: Target, count: Term, stride: usize) -> (Stretch, Term) {
        let last = Target { index: self.terms.binary(Binary::Add, target.index, count), ..target };
        let fits = self.terms.le(last.index, target.length);
        let stretch = Stretch { target, start: self.offset(target, stride), end: self.offset(last, stride) };
        (stretch, self.terms.implies(target.guard, fits))
    }

    pub(super) fn separate(&mut self, stretch: &Stretch, others: &[Stretch]) -> Term {
        let mut all = Term::TRUE;
        for other in others.iter().filter(|other| other.target.object == stretch.target.object) {
            let (before, after) = (self.terms.le(stretch.end, other.start), self.terms.le(other.end, stretch.start));
            let (both, apart) =
                (self.terms.and(stretch.target.guard, other.target.guard), self.terms.or(before, after));
            let holds = self.terms.implies(both, apart);
            all = self.terms.and(all, holds);
        }
        all
    }

    /// Compares or subtracts two pointers.
    pub(super) fn relate(
        &mut self,
        op: BinaryOp,
        left: &Pointer,
        right: &Pointer,
        stride: usize,
        span: Span,
    ) -> Flow<Term> {
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        let (firsts, seconds) = (self.live_targets(left, span)?, self.live_targets(right, span)?);
        let mut open = if is_equality { Term::FALSE } else { self.terms.or(left.null, right.null) };
        let mut result = self.terms.and(left.null, right.null);
        for (first, second) in firsts.iter().flat_map(|&first| seconds.iter().map(move |&second| (first, second))) {
            let both = self.terms.and(first.guard, second.guard);
            let (value, unspecified) = match op {
                _ if is_equality => self.equal(first, second, stride),
                _ if !first.same_array(&second) => (Term::FALSE, Term::TRUE),
                BinaryOp::Sub => (self.terms.binary(Binary::Sub, first.index, second.index), Term::FALSE),
                _ => (self.compare(op, first.index, second.index), Term::FALSE),
            };
            let unspecified = self.terms.and(both, unspecified);
            open = self.terms.or(open, unspecified);
            result = self.terms.ite(both, value, result);
        }
        self.exclude(open, span, |_| {
            format!("C leaves `{}` open for these pointers to different arrays", op.spelling())
        })?;
        // The indices are in bounds in every run that gets here, whatever their ranges say.
        let result = self.terms.fit(crate::cfront::types::LONG, result);
        Ok(if op == BinaryOp::Ne { self.terms.not(result) } else { result })
    }

    /// Whether two pointers are equal, and whether that depends on where objects lie.
    fn equal(&mut self, first: Target, second: Target, stride: usize) -> (Term, Term) {
        if first.same_array(&second) {
            return (self.terms.eq(first.index, second.index), Term::FALSE);
        }
        // Equal strings may share their storage, and a caller may pass a global for a fresh object.
        let may_alias = |a: Object, b: Object| match (a, b) {
            (Object::Global(a), Object::Global(b)) => self.unit[a].is_string() && self.unit[b].is_string(),
            (Object::Stack(id), Object::Global(_)) => matches!(self.memory.allocation(id).owner, Owner::Fresh(_)),
            _ => false,
        };
        if may_alias(first.object, second.object) || may_alias(second.object, first.object) {
            return (Term::FALSE, Term::TRUE);
        }
        let ends = [first, second].map(|target| self.terms.eq(target.index, target.length));
        let offsets = [first, second].map(|target| self.offset(target, stride));
        let same = if first.object == second.object { self.terms.eq(offsets[0], offsets[1]) } else { Term::FALSE };
        (same, self.terms.or(ends[0], ends[1]))
    }
}
