//! Sizes, alignments and the offsets of members, as gcc chooses them.

use super::{Contents, Field, Layout, Members, Precision, Qualified, RecordId, Type, Types};
use crate::target::{self, BitFields};
use cagen_ir::Format;
use rustc_hash::FxHashMap;

/// What attributes and pragmas ask of one member.
#[derive(Clone, Copy)]
pub struct Packing {
    pub packed: bool,
    /// `aligned` or `_Alignas`; 1 without them.
    pub at_least: u64,
    /// `#pragma pack`.
    pub at_most: Option<u64>,
}

/// Lays out the members of one record, in order.
pub struct Placer {
    is_union: bool,
    bit_fields: BitFields,
    /// `-fpack-struct=N` limits what a field of width 0 pads to, as `#pragma pack` does not.
    most_padding: u64,
    /// In bits.
    end: u64,
    alignment: u64,
}

impl Placer {
    pub fn new(types: &Types, is_union: bool) -> Placer {
        let most_padding =
            if let target::Packing::AtMost(bytes) = types.model.packing { bytes.into() } else { u64::MAX };
        Placer { is_union, bit_fields: types.model.bit_fields, most_padding, end: 0, alignment: 1 }
    }

    /// Returns the member's offset in bits.
    pub fn member(&mut self, own: Layout, packing: Packing) -> u64 {
        let alignment = if packing.packed { 1 } else { own.alignment }.max(packing.at_least);
        let alignment = alignment.min(packing.at_most.unwrap_or(alignment));
        self.alignment = self.alignment.max(alignment);
        self.take(alignment * 8, own.size.saturating_mul(8))
    }

    pub fn bit_field(&mut self, own: Layout, width: u64, is_named: bool, packing: Packing) -> u64 {
        let own = if self.bit_fields == BitFields::Contiguous { None } else { Some(own) };
        let unit = own.map_or(1, |own| own.alignment).min(if width == 0 { self.most_padding } else { u64::MAX });
        let mut boundary = if packing.at_least > 1 { 8 * packing.at_least } else { 1 };
        let (alignment, may_straddle) = match packing.at_most {
            _ if width == 0 => (unit, false),
            Some(most) => (unit.min(most), true),
            None if packing.packed => (1, true),
            None => (unit, false),
        };
        let straddles = |own: Layout| (self.end % (8 * unit) + width).div_ceil(8 * unit) > own.size / unit;
        if width == 0 || !may_straddle && own.is_some_and(straddles) {
            boundary = boundary.max(8 * unit);
        }
        if is_named || self.bit_fields == BitFields::Aapcs {
            self.alignment = self.alignment.max(alignment).max(packing.at_least);
        }
        self.take(boundary, width)
    }

    fn take(&mut self, boundary: u64, bits: u64) -> u64 {
        let offset = if self.is_union { 0 } else { self.end.checked_next_multiple_of(boundary).unwrap_or(u64::MAX) };
        self.end = self.end.max(offset.saturating_add(bits));
        offset
    }

    pub fn finish(self, at_least: u64) -> Layout {
        let alignment = self.alignment.max(at_least);
        Layout { size: self.end.div_ceil(8).next_multiple_of(alignment), alignment }
    }
}

impl Types {
    pub fn float(&self, precision: Precision) -> target::Float {
        match precision {
            Precision::Float => self.model.float,
            Precision::Double => self.model.double,
            Precision::LongDouble => self.model.long_double,
        }
    }

    /// Absent unless it is a floating-point type of at most 64 bits.
    pub fn format(&self, ty: &Type) -> Option<Format> {
        if let Type::Float(precision) = ty { self.float(*precision).supported() } else { None }
    }

    /// Absent for a type that is incomplete or not supported.
    pub fn layout(&self, ty: &Type) -> Option<Layout> {
        let scalar = |it: target::Layout| Some(Layout { size: it.size.into(), alignment: it.align.into() });
        match ty {
            Type::Bool => Some(Layout { size: 1, alignment: 1 }),
            Type::Int(integer) => scalar(self.model.layout(integer.rank)),
            Type::Float(precision) => scalar(self.float(*precision).layout),
            Type::Pointer(_) => scalar(self.model.pointer),
            Type::Array(element, length) => {
                let (element, length) = (self.layout(element)?, (*length)?);
                Some(Layout { size: element.size.saturating_mul(length), ..element })
            }
            Type::Record(id) => Some(self.members(*id)?.layout),
            Type::Void | Type::Function(_) | Type::Other(_) => None,
        }
    }

    pub fn size(&self, ty: &Type) -> Option<u64> {
        Some(self.layout(ty)?.size)
    }

    pub fn alignment(&self, ty: &Qualified) -> Option<u64> {
        ty.qualifiers.alignment.map(u64::from).or_else(|| Some(self.layout(ty.ty.innermost())?.alignment))
    }

    /// An object larger than this has no size in `ptrdiff_t`. The cap keeps offsets in bits within 64 bits.
    pub fn largest_size(&self) -> u64 {
        (self.address().range().hi as u64 / 2).min(1 << 56)
    }

    /// The bits that a member takes. A flexible array has none.
    pub(super) fn bits(&self, field: &Field) -> u64 {
        field.width.map_or_else(|| 8 * self.size(&field.ty.ty).unwrap_or(0), u64::from)
    }

    pub fn scalars(&self, ty: &Type) -> u64 {
        match ty {
            Type::Array(element, length) => self.scalars(element).saturating_mul(length.unwrap_or(0)),
            Type::Record(id) => self.members(*id).map_or(0, |members| members.scalars),
            _ => 1,
        }
    }

    pub fn define(
        &mut self,
        id: RecordId,
        fields: Vec<Field>,
        positions: FxHashMap<String, usize>,
        layout: Layout,
        may_alias: bool,
    ) {
        let scalars = fields.iter().map(|field| self.scalars(&field.ty.ty)).fold(0, u64::saturating_add);
        let fingerprint = self.fingerprint(&fields, layout);
        let members = Members { fields, positions, layout, may_alias, scalars, fingerprint };
        self.record_mut(id).contents = Contents::Members(members);
    }
}
