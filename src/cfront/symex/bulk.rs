//! `memset`, `memcpy` and `memmove`, on whole elements of one array.

use super::flow::Flow;
use super::memory::{Cell, Place, Scalar};
use super::pointer::{Pointer, Stretch, Target};
use super::{Cause, Machine};
use crate::cfront::tree::{Bulk, Size, Source};
use crate::cfront::types::Type;
use crate::ir::{Binary, Term};
use crate::source::Span;

/// The elements that one pointer of a call stands for.
struct Region {
    /// One for each array that the pointer may point into.
    stretches: Vec<Stretch>,
    /// For each position, where its element is if the call gets so far.
    places: Vec<Place>,
}

impl Machine<'_> {
    pub(super) fn bulk(&mut self, &Bulk { routine, to, source, size }: &Bulk, span: Span) -> Flow<()> {
        self.at_run_time(span)?;
        let (name, ty) = (&self.unit[routine].name, &self.unit[to].ty);
        if self.unit[routine].definition.is_some() {
            return self.give_up(span, format!("a definition of `{name}` beside `<string.h>` is not supported"));
        }
        let (start, to) = (self.now(), self.pointer(to)?);
        let (Source::Byte(from) | Source::Copy { pointer: from, .. }) = source;
        let from = self.unordered(start, span, |this| this.scalar(from))?;
        let stride = self.stride(ty, span)?;
        let count = self.unordered(start, span, |this| this.count(ty, size, span))?;
        let to = self.region(&to, count, stride, span)?;
        let values = match (source, ty.pointee()) {
            (Source::Copy { may_overlap, .. }, _) => {
                let from = self.region(&from.pointer(), count, stride, span)?;
                for stretch in to.stretches.iter().filter(|_| !may_overlap) {
                    let separate = self.separate(stretch, &from.stretches);
                    self.require(separate, Cause::Index, span, |_| "`memcpy` copies onto its own source".to_owned())?;
                }
                from.places.iter().map(|place| self.fetch(place, stride, span)).collect::<Flow<_>>()?
            }
            (Source::Byte(_), element) => {
                let element = &element.expect("what has a stride is a pointer").ty;
                let cells = self.filled(element, from.term(), span)?;
                self.spend(to.places.len() * stride)?;
                vec![cells; to.places.len()]
            }
        };
        for (place, cells) in to.places.iter().zip(&values) {
            place.iter().try_for_each(|&location| self.store_if(location, cells, span))?;
        }
        self.sequence_point(start);
        Ok(())
    }

    fn count(&mut self, pointer: &Type, size: Size, span: Span) -> Flow<Term> {
        match size {
            Size::Elements(count) => Ok(self.terms.constant(count as i128)),
            Size::Bytes(bytes) => {
                let (count, has_rest) = self.elements_and_rest(pointer, bytes, span)?;
                self.exclude(has_rest, span, |_| "a size that ends inside an element is not supported".to_owned())?;
                Ok(count)
            }
        }
    }

    fn region(&mut self, pointer: &Pointer, count: Term, stride: usize, span: Span) -> Flow<Region> {
        let targets = self.moved(pointer, Term::ZERO, false, span)?;
        let (mut stretches, mut room) = (Vec::new(), 0);
        for &target in &targets {
            let (stretch, fits) = self.stretch(target, count, stride);
            let length = self.terms.range(target.length).hi;
            if length as usize * stride >= self.unit.structs.cells(self.type_of(target.object)) {
                self.require(fits, Cause::Index, span, |_| "this goes past the end of the object".to_owned())?;
            } else {
                // Compilers let this run on into the next row or member.
                let overruns = self.terms.not(fits);
                self.exclude(overruns, span, |_| "going past the end of a row or member is not supported".to_owned())?;
            }
            room = room.max(length - self.terms.range(target.index).lo.max(0));
            stretches.push(stretch);
        }
        let mut places = Vec::new();
        for position in 0..room.min(self.terms.range(count).hi) {
            let position = self.terms.constant(position);
            let is_included = self.terms.lt(position, count);
            let moved = |target: &Target| Target {
                guard: self.terms.and(target.guard, is_included),
                index: self.terms.binary(Binary::Add, target.index, position),
                ..*target
            };
            let targets: Vec<Target> = targets.iter().map(moved).collect();
            let mut place = self.locate(&targets, stride)?;
            place.retain(|location| location.guard != Term::FALSE);
            if place.is_empty() {
                break;
            }
            places.push(place);
        }
        Ok(Region { stretches, places })
    }

    /// The cells of a `ty` all of whose bytes are `byte`.
    fn filled(&mut self, ty: &Type, byte: Term, span: Span) -> Flow<Vec<Cell>> {
        let structs = &self.unit.structs;
        let count = structs.cells(ty);
        self.spend(count)?;
        if byte == Term::ZERO {
            return Ok(vec![Cell::defined(Scalar::ZERO); count]);
        }
        // With a layout, there are no bit-fields.
        let (has_layout, mut largest, mut cells) = (structs.layout(ty).is_some(), u8::MAX, Vec::new());
        for offset in 0..count {
            let (value, allowed) = match *structs.cell(ty, offset).0 {
                Type::Int(word) if has_layout => {
                    let ones = self.terms.constant(((1 << word.bits) - 1) / 0xff);
                    let repeated = self.terms.binary(Binary::Mul, byte, ones);
                    (self.terms.wrap(word, repeated), u8::MAX)
                }
                Type::Bool if has_layout => (self.terms.nonzero(byte), 1),
                _ => (Term::FALSE, 0),
            };
            largest = largest.min(allowed);
            cells.push(Cell::defined(Scalar::Int(value)));
        }
        let largest = self.terms.constant(largest.into());
        let is_too_large = self.terms.lt(largest, byte);
        self.exclude(is_too_large, span, |_| {
            format!("filling `{}` with this byte is not supported", structs.name(ty))
        })?;
        Ok(cells)
    }
}
