//! Carrying values between slots that do not line up, as unions, byte views and `memcpy` need.

use super::Machine;
use super::flow::Flow;
use super::value::{Cell, Scalar};
use crate::types::{Kind, Slot, slots_in};
use cagen_ir::{Binary, Op, Term, Word};
use cagen_source::Span;

/// Some slots in a row, and the bit at which their own offsets start.
pub type Row<'a> = (&'a [Slot], u64);

/// `width` bits that belong `shift` bits above the lowest of a value.
#[derive(Clone, Copy)]
pub struct Piece {
    pub bits: Term,
    pub shift: u64,
    pub width: u64,
}

impl Machine<'_> {
    /// The cells of the slots `to`, once `cells` are in the slots `from`. Bits that those lack come from `old`.
    pub(super) fn transcribe(
        &mut self,
        from: Row,
        cells: &[Cell],
        to: Row,
        old: &[Cell],
        guard: Term,
        span: Span,
    ) -> Flow<Vec<Cell>> {
        let mut new = Vec::with_capacity(to.0.len());
        for (index, slot) in to.0.iter().map(|slot| slot.moved(to.1)).enumerate() {
            let range = slots_in(from.0, slot.offset.saturating_sub(from.1)..slot.end().saturating_sub(from.1));
            let parts: Vec<_> = range.map(|part| (from.0[part].moved(from.1), &cells[part])).collect();
            let mut cell = match parts[..] {
                [(part, cell)] if (part.offset, part.bits) == (slot.offset, slot.bits) => {
                    if part.kind == slot.kind || slot.is_pointer() && part.is_pointer() {
                        new.push(cell.clone());
                        continue;
                    }
                    Cell { value: Scalar::Int(self.pattern(part, cell, span)), ..cell.clone() }
                }
                _ => self.compose(slot, &parts, old.get(index).unwrap_or(&Cell::UNDEFINED), span),
            };
            let bits = self.terms.wrap(slot.storage(), cell.value.term());
            if slot.kind == Kind::Bool {
                let is_large = self.terms.lt(Term::ONE, bits);
                let is_invalid = self.terms.conjunction([guard, cell.defined, is_large]);
                self.exclude(is_invalid, span, |_| {
                    "a `bool` with another byte than 0 or 1 is not supported".to_owned()
                })?;
            }
            let number = match slot.format() {
                Some(format) => self.float_with(format, bits),
                None => self.terms.wrap(slot.word(), bits),
            };
            cell.value = self.with_pointers(slot, &parts, number, guard, span)?;
            new.push(cell);
        }
        Ok(new)
    }

    /// The bits of the cell in this slot.
    fn pattern(&mut self, slot: Slot, cell: &Cell, span: Span) -> Term {
        let value = self.address_of(&cell.value).0;
        slot.format().map_or(value, |format| self.float_pattern(format, value, span))
    }

    fn compose(&mut self, slot: Slot, parts: &[(Slot, &Cell)], old: &Cell, span: Span) -> Cell {
        // For each source: its slot, the bits that are taken of it, its value, and what is defined of it.
        let mut sources = Vec::new();
        for &(part, cell) in parts {
            let taken = part.offset.max(slot.offset)..part.end().min(slot.end());
            sources.push((part, taken, self.pattern(part, cell, span), cell.defined, cell.partly));
        }
        let (from, to) =
            parts.first().zip(parts.last()).map_or((slot.end(), slot.end()), |(a, b)| (a.0.offset, b.0.end()));
        for taken in [slot.offset..from, to..slot.end()].into_iter().filter(|taken| !taken.is_empty()) {
            let (bits, is_hidden) = (self.pattern(slot, old, span), self.address_of(&old.value).1);
            let defined = self.terms.ite(is_hidden, Term::FALSE, old.defined);
            sources.push((slot, taken, bits, defined, old.partly));
        }
        let (mut pieces, mut masks, mut defined) = (Vec::new(), Vec::new(), Term::TRUE);
        let big_endian = self.tree.types.model.big_endian;
        for (source, taken, bits, whole, partly) in sources {
            let shift = |slot: Slot| if big_endian { slot.end() - taken.end } else { taken.start - slot.offset };
            let width = taken.end - taken.start;
            let (ones, partly) = (self.terms.constant((1 << width) - 1), self.extract(partly, shift(source), width));
            let has_all = self.terms.eq(partly, ones);
            let is_defined = self.terms.or(whole, has_all);
            defined = self.terms.and(defined, is_defined);
            masks.push(Piece { bits: self.terms.ite(whole, ones, partly), shift: shift(slot), width });
            pieces.push(Piece { bits: self.extract(bits, shift(source), width), shift: shift(slot), width });
        }
        let partly = if defined == Term::TRUE { Term::ZERO } else { self.assemble(&masks) };
        Cell { value: Scalar::Int(self.assemble(&pieces)), defined, partly, stored_as: Term::ZERO }
    }

    /// `value` without the wrappings that keep its low `bits`.
    fn unwrapped(&self, mut value: Term, bits: u64) -> Term {
        while let Op::Wrap(word, inner) = self.terms.op(value)
            && u64::from(word.bits) >= bits
        {
            value = inner;
        }
        value
    }

    /// `width` bits of `value`, from `shift` on, as an unsigned number.
    pub(super) fn extract(&mut self, value: Term, shift: u64, width: u64) -> Term {
        let (value, distance) = (self.unwrapped(value, shift + width), self.terms.constant(shift.into()));
        let shifted = self.terms.binary(Binary::Shr, value, distance);
        self.terms.wrap(Word::unsigned(width as u8), shifted)
    }

    /// The number that pieces without gaps make. If they were cut from one value, it is that value again.
    pub(super) fn assemble(&mut self, pieces: &[Piece]) -> Term {
        let origin = |piece: &Piece| {
            let bits = self.unwrapped(piece.bits, piece.width);
            let (whole, shift) = match self.terms.op(bits) {
                Op::Binary(Binary::Shr, whole, distance) => (whole, self.terms.value(distance)? as u64),
                _ => (bits, 0),
            };
            Some((whole, shift.checked_sub(piece.shift)?))
        };
        let first = pieces.first().and_then(origin);
        if let Some((whole, shift)) = first.filter(|_| pieces.iter().all(|piece| origin(piece) == first)) {
            return self.extract(whole, shift, pieces.iter().map(|piece| piece.width).sum());
        }
        pieces.iter().fold(Term::ZERO, |sum, piece| {
            let weight = self.terms.constant(1 << piece.shift);
            let part = self.terms.binary(Binary::Mul, piece.bits, weight);
            self.terms.binary(Binary::Add, sum, part)
        })
    }
}
