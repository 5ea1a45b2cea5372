//! Which types may stand for each other: in declarations, in calls, and in accesses through a pointer.

use super::{Field, Flavour, Layout, Qualified, RecordId, SignatureId, Type, Types};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

/// Callbacks of callbacks are compared to this depth.
const SIGNATURE_DEPTH: usize = 3;

impl Types {
    /// C11 6.2.7, also between translation units.
    pub fn compatible(&self, a: &Type, b: &Type) -> bool {
        self.compatible_within(a, b, SIGNATURE_DEPTH)
    }

    pub fn compatible_qualified(&self, a: &Qualified, b: &Qualified) -> bool {
        same_qualifiers(a, b) && self.compatible(&a.ty, &b.ty)
    }

    fn compatible_within(&self, a: &Type, b: &Type, depth: usize) -> bool {
        match (a, b) {
            (Type::Int(a), Type::Int(b)) => {
                let one_is_enum = matches!(
                    (a.flavour, b.flavour),
                    (Flavour::Enum(_), Flavour::Standard) | (Flavour::Standard, Flavour::Enum(_))
                );
                let same_enum = matches!((a.flavour, b.flavour), (Flavour::Enum(a), Flavour::Enum(b))
                    if a == b || self.enumerators(a) == self.enumerators(b));
                (a.rank, a.word) == (b.rank, b.word) && (a.flavour == b.flavour || one_is_enum || same_enum)
            }
            (Type::Pointer(a), Type::Pointer(b)) => {
                same_qualifiers(a, b) && self.compatible_within(&a.ty, &b.ty, depth)
            }
            (Type::Array(a, m), Type::Array(b, n)) => {
                (m == n || m.is_none() || n.is_none()) && self.compatible_within(a, b, depth)
            }
            (&Type::Record(a), &Type::Record(b)) => self.same_record(a, b),
            (&Type::Function(a), &Type::Function(b)) => {
                a == b || depth == 0 || self.signatures_agree(a, b, |a, b| self.compatible_within(a, b, depth - 1))
            }
            (Type::Other(_), _) | (_, Type::Other(_)) => true,
            _ => a == b,
        }
    }

    fn same_record(&self, a: RecordId, b: RecordId) -> bool {
        let (first, second) = (self.record(a), self.record(b));
        a == b
            || first.unit != second.unit
                && (first.is_union, &first.tag) == (second.is_union, &second.tag)
                && self.members(a).zip(self.members(b)).is_none_or(|(a, b)| a.fingerprint == b.fingerprint)
    }

    fn signatures_agree(&self, a: SignatureId, b: SignatureId, agree: impl Fn(&Type, &Type) -> bool) -> bool {
        let (a, b) = (self.signature(a), self.signature(b));
        agree(&a.result, &b.result)
            && a.parameters.as_ref().zip(b.parameters.as_ref()).is_none_or(|(first, second)| {
                (first.len(), a.variadic) == (second.len(), b.variadic)
                    && first.iter().zip(second).all(|(a, b)| agree(a, b))
            })
    }

    /// Whether a value of one type arrives unchanged where the other is expected, as an argument or a result.
    pub fn passes_as(&self, a: &Type, b: &Type) -> bool {
        match (a, b) {
            (Type::Pointer(_), Type::Pointer(_)) => true,
            (Type::Int(a), Type::Int(b)) => a.word == b.word,
            _ => self.compatible(a, b),
        }
    }

    pub(super) fn fingerprint(&self, fields: &[Field], layout: Layout) -> u64 {
        let mut hasher = DefaultHasher::new();
        layout.size.hash(&mut hasher);
        for Field { name, ty, offset, width } in fields {
            (name, offset, width, self.size(&ty.ty)).hash(&mut hasher);
            match ty.ty.innermost() {
                Type::Int(integer) => (integer.rank, integer.word).hash(&mut hasher),
                Type::Record(id) => self.members(*id).map(|it| it.fingerprint).hash(&mut hasher),
                other => std::mem::discriminant(other).hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    /// Whether an `object` has a part at the bit `offset` that an lvalue of the type `access` may reach (C11 6.5p7).
    pub fn has_at(&self, object: &Type, offset: u64, access: &Type) -> bool {
        let is_it = match (object, access) {
            (Type::Int(a), Type::Int(b)) => (a.rank, a.word.bits) == (b.rank, b.word.bits),
            (Type::Pointer(a), Type::Pointer(b)) => {
                let is_void = |it: &Qualified| it.ty == Type::Void;
                is_void(a) || is_void(b) || self.has_at(&a.ty, 0, &b.ty) && self.size(&a.ty) == self.size(&b.ty)
            }
            (_, Type::Array(element, _)) => return self.has_at(object, offset, element),
            _ => self.compatible(object, access),
        };
        match object {
            _ if is_it && offset == 0 => true,
            Type::Array(element, _) => {
                self.size(element).is_some_and(|size| size > 0 && self.has_at(element, offset % (8 * size), access))
            }
            Type::Record(id) => self
                .fields_at(*id, offset)
                .any(|field| field.width.is_none() && self.has_at(&field.ty.ty, offset - field.offset, access)),
            _ => false,
        }
    }

    /// The fields that may have the bit `offset`. A flexible array has all that follow it.
    pub(super) fn fields_at(&self, id: RecordId, offset: u64) -> impl Iterator<Item = &Field> {
        let fields = self.fields(id);
        let before = &fields[..fields.partition_point(|field| field.offset <= offset)];
        let first = if self.record(id).is_union { 0 } else { before.len().saturating_sub(1) };
        before[first..].iter().filter(move |field| self.bits(field) == 0 || offset - field.offset < self.bits(field))
    }

    /// If these bytes of an `object` are an array or one of its rows, the bytes of the whole array.
    pub fn array_around(&self, object: &Type, bytes: Range<u64>) -> Option<Range<u64>> {
        let inside = |part: &Type, start: u64| {
            let found = self.array_around(part, bytes.start - start..bytes.end - start)?;
            Some(start + found.start..start + found.end)
        };
        match object {
            Type::Array(..) => {
                let mut row = object;
                while let Type::Array(element, _) = row {
                    if self.size(row) == Some(bytes.end - bytes.start) {
                        return Some(0..self.size(object)?);
                    }
                    row = element;
                }
                let size = self.size(row).filter(|&size| size > 0)?;
                inside(row, bytes.start / size * size)
            }
            Type::Record(id) => self.fields_at(*id, 8 * bytes.start).find_map(|it| inside(&it.ty.ty, it.offset / 8)),
            _ => None,
        }
    }
}

fn same_qualifiers(a: &Qualified, b: &Qualified) -> bool {
    (a.qualifiers.constant, a.qualifiers.volatile) == (b.qualifiers.constant, b.qualifiers.volatile)
}
