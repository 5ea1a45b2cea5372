//! The idioms that treat a pointer as an integer and yet do not depend on where its object lies.

use super::Machine;
use super::flow::{Flow, Stopped};
use super::offset::Offset;
use super::pointer::{Pointer, Target};
use super::value::Scalar;
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::Type;
use cagen_ir::{Binary, Term, Word};
use cagen_source::Span;

pub const NO_NUMBER: &str = "the address of an object is not known as a number";

impl Machine<'_> {
    /// The pointer of which the integer is a cast that keeps at least so many `bits`.
    fn cast_pointer(&self, mut integer: ExprId, bits: u8) -> Option<ExprId> {
        while self.tree[integer].ty.pointee().is_none() {
            let ExprKind::Convert(inner, _) = self.tree[integer].kind else { return None };
            matches!(self.tree[integer].ty, Type::Int(it) if it.word.bits >= bits).then_some(())?;
            integer = inner;
        }
        Some(integer)
    }

    /// `(T *)(uintptr_t)p`, perhaps with a distance added or subtracted on the way.
    pub(super) fn round_trip(&mut self, integer: ExprId, to: &Type, span: Span) -> Flow<Option<Scalar>> {
        let address = self.tree.types.address();
        let (base, step) = match self.tree[integer].kind {
            ExprKind::Binary(BinaryOp::Add, base, distance) => (base, Some((Binary::Add, distance))),
            ExprKind::Binary(BinaryOp::Sub, base, distance) => (base, Some((Binary::Sub, distance))),
            _ => (integer, None),
        };
        let Some(pointer) = self.cast_pointer(base, address.bits) else { return Ok(None) };
        let (start, mut pointer) = (self.now(), self.pointer(pointer)?);
        if let Some((op, distance)) = step {
            let distance = self.unordered(start, span, |this| this.integer(distance))?;
            let distance = self.terms.binary(op, Term::ZERO, distance);
            let distance = self.terms.wrap(Word::signed(address.bits), distance);
            pointer = self.moved_as_integer(&pointer, distance, span)?.into();
        }
        Ok(Some(self.view(&pointer, to).into()))
    }

    /// An integer may go anywhere without an error, but only within its object do we know where that is.
    fn moved_as_integer(&mut self, pointer: &Pointer, distance: Term, span: Span) -> Flow<Pointer> {
        let mut targets = self.live_targets(pointer, span)?;
        for target in &mut targets {
            let distance = Offset::of(self.terms, distance);
            *target = self.whole(*target);
            target.offset = target.offset.combine(self.terms, Binary::Add, distance);
            if let Some(address) = self.fixed_address(*target) {
                *target = Target { guard: target.guard, ..Pointer::number(self.terms, address).targets[0] };
            }
            let is_inside = self.has_room(*target, Offset::ZERO);
            let is_outside = self.terms.not(is_inside);
            self.exclude(is_outside, span, |_| NO_NUMBER.to_owned())?;
        }
        Ok(Pointer { targets })
    }

    /// `(uintptr_t)p & 3` or `(uintptr_t)p % 4`, which the alignment of the object may decide.
    pub(super) fn misalignment(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Flow<Option<Term>> {
        let is_unsigned = self.tree[left].ty.word().is_some_and(|word| !word.signed);
        let extra = match op {
            BinaryOp::BitAnd => 1,
            BinaryOp::Rem if is_unsigned => 0,
            _ => return Ok(None),
        };
        let Some(pointer) = self.cast_pointer(left, 8) else { return Ok(None) };
        let modulus = super::constant(self.tree, right).ok().and_then(|it| u8::try_from(it + extra).ok());
        let Some(modulus) = modulus.filter(|it| it.is_power_of_two()) else { return Ok(None) };
        let (pointer, mask, mut result) = (self.pointer(pointer)?, self.terms.constant(i128::from(modulus) - 1), None);
        for target in self.live_targets(&pointer, span)? {
            let object = target.extent.object;
            let alignment = self.type_of(object).and_then(|ty| self.tree.types.alignment(&ty));
            let is_aligned = !self.is_claimed(object) && alignment >= Some(modulus.into());
            match self.fixed_address(target).or_else(|| is_aligned.then(|| target.offset.term(self.terms))) {
                Some(address) => {
                    let own = self.terms.and(address, mask);
                    result = Some(result.map_or(own, |rest| self.terms.ite(target.guard, own, rest)));
                }
                None => self.exclude(target.guard, span, |_| NO_NUMBER.to_owned())?,
            }
        }
        result.map(Some).ok_or(Stopped)
    }
}
