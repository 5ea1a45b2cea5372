//! An object as a row of slots that cover all its bits: one for each scalar, and some for padding.
//!
//! A union is cut wherever a scalar of any member starts or ends, so each of its scalars is some whole slots. Only
//! pointers are never cut.

use super::{Qualified, RecordId, Type, Types};
use crate::limits::MAX_OBJECT_CELLS;
use cagen_ir::{Format, Word};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

const WIDEST: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// In bits, in the order of memory.
    pub offset: u64,
    pub bits: u8,
    pub kind: Kind,
    pub volatile: bool,
    pub in_union: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Bool,
    /// Its value is its ordinal, and not its pattern of bits.
    Float,
    Pointer {
        to_const: bool,
    },
    /// Also the bits of a floating-point format that is wider than 64 bits.
    Padding,
}

impl Slot {
    pub fn new(offset: u64, bits: u64, kind: Kind) -> Slot {
        Slot { offset, bits: bits as u8, kind, volatile: false, in_union: false }
    }

    /// Of the values that it can have.
    pub fn word(self) -> Word {
        if self.kind == Kind::Bool { Word::BOOL } else { self.storage() }
    }

    /// Of the patterns that its bits can have.
    pub fn storage(self) -> Word {
        Word { bits: self.bits, signed: matches!(self.kind, Kind::Signed | Kind::Float) }
    }

    pub fn format(self) -> Option<Format> {
        Format::of_bits(self.bits).filter(|_| self.kind == Kind::Float)
    }

    pub fn end(self) -> u64 {
        self.offset + u64::from(self.bits)
    }

    pub fn moved(self, bits: u64) -> Slot {
        Slot { offset: self.offset + bits, ..self }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind, Kind::Pointer { .. })
    }
}

/// The positions of the slots that have some of these bits.
pub fn slots_in(slots: &[Slot], bits: Range<u64>) -> Range<usize> {
    let first = slots.partition_point(|slot| slot.end() <= bits.start);
    first..if bits.is_empty() { first } else { slots.partition_point(|slot| slot.offset < bits.end) }
}

fn pad(slots: &mut Vec<Slot>, from: u64, to: u64) {
    slots.extend((from..to).step_by(WIDEST as usize).map(|at| Slot::new(at, WIDEST.min(to - at), Kind::Padding)));
}

impl Types {
    /// The slot of a scalar; `width` is that of a bit-field.
    pub fn slot(&self, ty: &Type, width: Option<u8>) -> Option<Slot> {
        let kind = match ty {
            Type::Bool => Kind::Bool,
            Type::Int(integer) if integer.word.signed => Kind::Signed,
            Type::Int(_) => Kind::Unsigned,
            Type::Float(_) => Kind::Float,
            Type::Pointer(pointee) => Kind::Pointer { to_const: pointee.qualifiers.constant },
            _ => return None,
        };
        let bits = width.map_or(8 * self.size(ty)?, u64::from);
        (bits <= WIDEST).then(|| Slot::new(0, bits, kind))
    }

    /// Absent for a type that is too large, incomplete or not supported.
    pub fn shape(&self, ty: &Qualified) -> Option<Vec<Slot>> {
        let limit = MAX_OBJECT_CELLS as u64;
        if self.size(&ty.ty)? > limit * WIDEST || self.scalars(&ty.ty) > limit {
            return None;
        }
        let mut slots = Vec::new();
        self.add_slots(&ty.ty, None, 0, ty.qualifiers.volatile, &mut slots);
        Some(slots)
    }

    fn add_slots(&self, ty: &Type, width: Option<u8>, offset: u64, volatile: bool, slots: &mut Vec<Slot>) {
        let (first, end) = (slots.len(), offset + 8 * self.size(ty).unwrap_or(0));
        match ty {
            _ if end == offset => {}
            Type::Array(element, length) => {
                self.add_slots(element, None, offset, volatile, slots);
                let (count, length) = (slots.len() - first, length.unwrap_or(0));
                for index in 0..count * (length as usize - 1) {
                    slots.push(slots[first + index].moved((end - offset) / length));
                }
            }
            Type::Record(id) if self.record(*id).is_union => self.add_union(*id, offset, end, volatile, slots),
            Type::Record(id) => {
                let mut done = offset;
                for field in self.fields(*id) {
                    let (start, volatile) = (offset + field.offset, volatile || field.ty.qualifiers.volatile);
                    pad(slots, done, start);
                    self.add_slots(&field.ty.ty, field.width, start, volatile, slots);
                    done = start + self.bits(field);
                }
                pad(slots, done, end);
            }
            _ => match self.slot(ty, width) {
                Some(slot) => slots.push(Slot { offset, volatile, ..slot }),
                None => pad(slots, offset, end),
            },
        }
    }

    fn add_union(&self, id: RecordId, offset: u64, end: u64, volatile: bool, slots: &mut Vec<Slot>) {
        let mut scalars = Vec::new();
        for field in self.fields(id) {
            self.add_slots(&field.ty.ty, field.width, offset, volatile || field.ty.qualifiers.volatile, &mut scalars);
        }
        scalars.retain(|slot| slot.kind != Kind::Padding);
        let volatile = scalars.iter().any(|slot| slot.volatile);
        // For each cut, by how many the scalars that cover a bit grow there.
        let mut cuts = BTreeMap::from([(offset, 0), (end, 0)]);
        let (mut exact, mut pointers) = (FxHashMap::default(), FxHashMap::default());
        for &slot in &scalars {
            *cuts.entry(slot.offset).or_default() += 1;
            *cuts.entry(slot.end()).or_default() -= 1;
            exact.entry((slot.offset, slot.end())).or_insert(slot.kind);
            if slot.is_pointer() && pointers.get(&slot.offset).is_none_or(|it: &Slot| it.kind == TO_CONST) {
                pointers.insert(slot.offset, slot);
            }
        }
        let (mut covering, mut done) = (0_i64, offset);
        for ((&from, &more), &to) in cuts.iter().zip(cuts.keys().skip(1)) {
            covering += more;
            let slot = match (pointers.get(&from), exact.get(&(from, to))) {
                _ if from < done => continue,
                (Some(&pointer), _) => pointer,
                _ if covering == 0 => {
                    pad(slots, from, to);
                    continue;
                }
                (None, Some(&kind)) if kind != Kind::Bool => Slot::new(from, to - from, kind),
                (None, _) => Slot::new(from, to - from, Kind::Unsigned),
            };
            slots.push(Slot { volatile, in_union: true, ..slot });
            done = slot.end();
        }
    }

    /// The way to a slot of an object, such as `.line[2]`, and the type of the scalar if the slot is just that.
    pub fn describe<'a>(&'a self, ty: &'a Type, offset: u64, bits: u64) -> (String, Option<&'a Type>) {
        self.describe_member(ty, None, offset, bits)
    }

    fn describe_member<'a>(
        &'a self,
        ty: &'a Type,
        width: Option<u8>,
        offset: u64,
        bits: u64,
    ) -> (String, Option<&'a Type>) {
        let part = || (format!("(bits {offset} to {})", offset + bits - 1), None);
        match ty {
            Type::Array(element, _) => {
                let Some(stride) = self.size(element).map(|size| 8 * size).filter(|&it| it > 0) else { return part() };
                let (rest, scalar) = self.describe(element, offset % stride, bits);
                (format!("[{}]{rest}", offset / stride), scalar)
            }
            Type::Record(id) => {
                let ways = self.fields_at(*id, offset).filter(|field| self.bits(field) > 0).map(|field| {
                    let (rest, scalar) = self.describe_member(&field.ty.ty, field.width, offset - field.offset, bits);
                    (if field.name.is_empty() { rest } else { format!(".{}{rest}", field.name) }, scalar)
                });
                ways.min_by_key(|(_, scalar)| scalar.is_none()).unwrap_or_else(part)
            }
            _ if offset == 0 && self.slot(ty, width).is_some_and(|slot| u64::from(slot.bits) == bits) => {
                (String::new(), Some(ty))
            }
            _ => part(),
        }
    }
}

const TO_CONST: Kind = Kind::Pointer { to_const: true };
