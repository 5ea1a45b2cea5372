//! Pointers that are copied into bytes and back, as in a queue of events.
//!
//! Where an object lies is not known, so such a byte has no value. It only says which part of which pointer it is
//! (Leroy, Appel, Blazy and Stewart, "The CompCert memory model, version 2", 2012).

use super::Machine;
use super::flow::Flow;
use super::pointer::{Extent, Object, Pointer, Target};
use super::value::{Cell, Scalar};
use crate::types::{Kind, Slot};
use cagen_ir::Term;
use cagen_source::Span;

/// Some bits of a pointer, counted in the order of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment {
    offset: u8,
    bits: u8,
}

const HIDDEN: &str = "the bytes of a pointer to an object are not known";

/// The targets that are no number.
fn hidden(cell: &Cell) -> impl Iterator<Item = Target> {
    let targets = if let Scalar::Pointer(pointer) = &cell.value { &pointer.targets[..] } else { &[] };
    targets.iter().copied().filter(|target| !matches!(target.extent.object, Object::Number | Object::Device(_)))
}

fn with_fragment(target: Target, fragment: Option<Fragment>) -> Target {
    Target { extent: Extent { fragment, ..target.extent }, ..target }
}

impl Machine<'_> {
    /// The number in a cell, after giving up on the runs with `guard` in which it holds a pointer or a part of one.
    pub(super) fn number_in(&mut self, cell: &Cell, guard: Term, span: Span) -> Flow<Term> {
        let (bits, is_hidden) = self.address_of(&cell.value);
        let is_needed = self.terms.conjunction([guard, cell.defined, is_hidden]);
        self.exclude(is_needed, span, |_| HIDDEN.to_owned())?;
        Ok(bits)
    }

    /// What `parts` put into `slot`. That is `number` in the runs in which they hold no pointer.
    pub(super) fn with_pointers(
        &mut self,
        slot: Slot,
        parts: &[(Slot, &Cell)],
        number: Term,
        guard: Term,
        span: Span,
    ) -> Flow<Scalar> {
        let covers = |first: Slot, last: Slot| first.offset <= slot.offset && slot.end() <= last.end();
        let mut targets = match *parts {
            _ if parts.iter().all(|(_, cell)| hidden(cell).next().is_none()) => return Ok(Scalar::Int(number)),
            [(first, _), .., (last, _)] | [(first @ last, _)] if slot.is_pointer() && covers(first, last) => {
                self.joined(slot, parts)
            }
            [(part, cell)] if matches!(slot.kind, Kind::Signed | Kind::Unsigned) && covers(part, part) => {
                let skipped = (slot.offset - part.offset) as u8;
                let cut = |target: Target| {
                    let offset = target.extent.fragment.map_or(0, |it| it.offset) + skipped;
                    with_fragment(target, Some(Fragment { offset, bits: slot.bits }))
                };
                hidden(cell).map(cut).collect()
            }
            _ => Vec::new(),
        };
        let is_kept = self.terms.disjunction(targets.iter().map(|target| target.guard));
        let is_number = self.terms.not(is_kept);
        for (_, cell) in parts {
            let is_lost = self.terms.and(guard, is_number);
            self.number_in(cell, is_lost, span)?;
        }
        if targets.is_empty() {
            return Ok(Scalar::Int(number));
        }
        targets.push(Target { guard: is_number, ..Pointer::number(self.terms, number).targets[0] });
        targets.retain(|target| target.guard != Term::FALSE);
        Ok(Pointer { targets }.into())
    }

    /// The pointers of which `parts` hold all the fragments, in order.
    fn joined(&mut self, slot: Slot, parts: &[(Slot, &Cell)]) -> Vec<Target> {
        let whole = |first: Target| {
            let mut guard = first.guard;
            for &(part, cell) in parts {
                let offset = part.offset.checked_sub(slot.offset)? as u8;
                let expected = with_fragment(first, Some(Fragment { offset, bits: part.bits })).extent;
                let own = hidden(cell).find(|target| target.extent == expected)?;
                let is_same = own.offset.eq(self.terms, first.offset);
                guard = self.terms.conjunction([guard, own.guard, is_same]);
            }
            Some(Target { guard, ..with_fragment(first, None) })
        };
        hidden(parts[0].1)
            .filter(|first| first.extent.fragment.is_some_and(|it| it.offset == 0))
            .filter_map(whole)
            .collect()
    }
}
