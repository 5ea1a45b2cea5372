//! `memset`, `memcpy` and `memmove`.

use super::flow::Flow;
use super::offset::{Offset, gcd};
use super::place::{Location, Place};
use super::pointer::{Pointer, Target};
use super::value::Cell;
use super::{Cause, Machine};
use crate::types::{Kind, Slot, slots_in};
use cagen_ir::{Binary, Op, Term, Word};
use cagen_source::Span;

/// How far [`Machine::divisor`] looks into a term.
const DEPTH: u32 = 6;

impl Machine<'_> {
    pub(super) fn fill(&mut self, to: &Pointer, byte: Term, bytes: Term, span: Span) -> Flow<()> {
        let (targets, byte) = (self.region(to, bytes, span)?, Cell::from(self.terms.wrap(Word::unsigned(8), byte)));
        let size = self.chunk_size(bytes);
        let chunks = self.chunks(&targets, bytes, size)?;
        self.spend(size as usize)?;
        let slots: Vec<Slot> = (0..size).map(|index| Slot::new(8 * index, 8, Kind::Unsigned)).collect();
        let cells = vec![byte; slots.len()];
        chunks
            .into_iter()
            .flatten()
            .try_for_each(|location| self.write(location, false, &slots, &cells, Term::ZERO, span))
    }

    pub(super) fn copy(
        &mut self,
        to: &Pointer,
        from: &Pointer,
        bytes: Term,
        may_overlap: bool,
        span: Span,
    ) -> Flow<()> {
        let (to, from, size) = (self.region(to, bytes, span)?, self.region(from, bytes, span)?, self.chunk_size(bytes));
        let length = Offset::of(self.terms, bytes);
        let sources: Vec<_> = from.iter().map(|&target| (target, length)).collect();
        for &target in to.iter().filter(|_| !may_overlap) {
            let separate = self.separate((target, length), &sources);
            self.require(separate, Cause::Index, span, |_| "`memcpy` copies onto its own source".to_owned())?;
        }
        let (mut values, to) = (Vec::new(), self.chunks(&to, bytes, size)?);
        for locations in self.chunks(&from, bytes, size)?.into_iter().take(to.len()) {
            let slots = self.cut(locations[0], size);
            values.push((self.fetch(&Place::from(locations), &slots, span)?, slots));
        }
        for (locations, (cells, slots)) in to.into_iter().zip(values) {
            locations
                .into_iter()
                .try_for_each(|location| self.write(location, false, &slots, &cells, Term::ZERO, span))?;
        }
        Ok(())
    }

    /// The targets of a pointer to so many bytes.
    pub(super) fn region(&mut self, pointer: &Pointer, bytes: Term, span: Span) -> Flow<Vec<Target>> {
        let (pointer, bytes) = (self.view(pointer, &self.tree.types.char()), Offset::of(self.terms, bytes));
        let targets = self.valid_targets(&pointer, span)?;
        for &target in &targets {
            let fits = self.has_room(target, bytes);
            self.require(fits, Cause::Index, span, |_| "this goes past the end of the object or array".to_owned())?;
            if self.fixed_address(target).is_some() {
                self.exclude(target.guard, span, |_| {
                    "a fixed address is supported only for a `volatile` access".to_owned()
                })?;
            }
        }
        Ok(targets.into_iter().filter(|&target| self.fixed_address(target).is_none()).collect())
    }

    /// The bytes that are moved as one: so whole elements, where the size is a multiple of theirs.
    fn chunk_size(&self, bytes: Term) -> u64 {
        self.divisor(bytes, DEPTH).max(1) as u64
    }

    /// A number that divides every value of the term.
    fn divisor(&self, term: Term, depth: u32) -> i128 {
        let inner = |term| self.divisor(term, depth - 1);
        match self.terms.op(term) {
            Op::Const(value) => value.abs(),
            _ if depth == 0 => 1,
            Op::Binary(Binary::Mul, a, b) => inner(a).checked_mul(inner(b)).unwrap_or(1),
            Op::Binary(Binary::Add | Binary::Sub | Binary::Min | Binary::Max, a, b) | Op::Ite(_, a, b) => {
                gcd(inner(a), inner(b))
            }
            Op::Wrap(word, a) | Op::Fit(word, a) => gcd(inner(a), 1 << word.bits),
            _ => 1,
        }
    }

    /// For each chunk, where it lies in the runs whose size includes it.
    fn chunks(&mut self, targets: &[Target], bytes: Term, size: u64) -> Flow<Vec<Vec<Location>>> {
        let mut chunks = Vec::new();
        for position in (0..self.range_here(bytes).hi).step_by(size as usize) {
            let constant = self.terms.constant(position);
            let is_included = self.terms.lt(constant, bytes);
            let moved = |it: &Target| Target {
                guard: self.terms.and(it.guard, is_included),
                offset: it.offset.shifted(position),
                ..*it
            };
            let mut targets: Vec<Target> = targets.iter().map(moved).collect();
            // The region starts within its array.
            targets.iter_mut().for_each(|target| target.extent.start += position);
            let locations = self.locate(&targets, size)?;
            if locations.is_empty() {
                break;
            }
            chunks.push(locations);
        }
        Ok(chunks)
    }

    /// Slots for `size` bytes that follow those of the object at `location`.
    fn cut(&mut self, location: Location, size: u64) -> Vec<Slot> {
        let bits = location.offset..location.offset + 8 * size;
        let Ok((_, slots)) = self.cells(location.object) else { return Vec::new() };
        let clipped = |slot: &Slot| {
            let (from, to) = (slot.offset.max(bits.start), slot.end().min(bits.end));
            let is_kept = to - from == u64::from(slot.bits) && !matches!(slot.kind, Kind::Bool | Kind::Padding);
            Slot::new(from - bits.start, to - from, if is_kept { slot.kind } else { Kind::Unsigned })
        };
        slots[slots_in(&slots, bits.clone())].iter().map(clipped).collect()
    }
}
