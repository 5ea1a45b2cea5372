//! How a target represents C's types. A byte has 8 bits, and `_Bool` is one byte.

use cagen_ir::{Format, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DataModel {
    pub short: Layout,
    pub int: Layout,
    pub long: Layout,
    pub long_long: Layout,
    pub pointer: Layout,
    pub float: Float,
    pub double: Float,
    pub long_double: Float,
    /// Floating-point operations may keep the range and precision of `long double`.
    pub excess_precision: bool,
    pub char_is_signed: bool,
    /// Of a bit-field whose type is written without `signed` or `unsigned`.
    pub bit_fields_are_signed: bool,
    /// An enum is the narrowest type that holds its values, and not at least an `int`.
    pub short_enums: bool,
    /// Bit-fields then also fill a byte from its highest bit.
    pub big_endian: bool,
    pub bit_fields: BitFields,
    pub packing: Packing,
    /// What `__attribute__((aligned))` without a number asks for.
    pub biggest_alignment: u8,
    pub typedefs: Typedefs,
}

/// In bytes. The alignment is that of a struct's member, and of `_Alignof`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: u8,
    pub align: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    pub format: FloatFormat,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatFormat {
    Binary32,
    Binary64,
    X87Extended,
    Binary128,
    /// IBM's sum of two `Binary64` values.
    DoubleDouble,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitFields {
    /// A field spans no more alignment units of its type than the type does. A named one aligns the struct as its type
    /// would. One of width 0 pads to its type's alignment.
    SystemV,
    /// As `SystemV`, but unnamed fields align the struct too.
    Aapcs,
    /// Each field starts at the next bit, whatever its type. One of width 0 pads to a byte.
    Contiguous,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    Natural,
    /// `-fpack-struct`: as if each struct and union had the attribute `packed`.
    Packed,
    /// `-fpack-struct=N`: as if the file began with `#pragma pack(N)`.
    AtMost(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Char,
    Short,
    Int,
    Long,
    LongLong,
}

/// A standard integer type other than `_Bool` and plain `char`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntType {
    pub rank: Rank,
    pub signed: bool,
}

/// Which type each of the library's typedefs is. A signed typedef and its unsigned partner have one rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Typedefs {
    /// `int8_t` to `int64_t`, and the same for `int_least8_t` to `int_least64_t`.
    pub exact: [Rank; 4],
    pub fast: [Rank; 4],
    /// `size_t`, `ptrdiff_t`, `intptr_t` and `uintptr_t`.
    pub pointer: Rank,
    pub wchar: IntType,
    pub wint: IntType,
    pub sig_atomic: Rank,
}

impl Float {
    /// Absent for the formats that are wider than 64 bits.
    pub fn supported(self) -> Option<Format> {
        match self.format {
            FloatFormat::Binary32 => Some(Format::SINGLE),
            FloatFormat::Binary64 => Some(Format::DOUBLE),
            _ => None,
        }
    }
}

impl Rank {
    pub const ALL: [Rank; 5] = [Rank::Char, Rank::Short, Rank::Int, Rank::Long, Rank::LongLong];

    pub const fn signed(self) -> IntType {
        IntType { rank: self, signed: true }
    }

    pub const fn unsigned(self) -> IntType {
        IntType { rank: self, signed: false }
    }
}

impl IntType {
    /// As gcc's macros spell it.
    pub fn spelling(self) -> &'static str {
        let (signed, unsigned) = match self.rank {
            Rank::Char => ("signed char", "unsigned char"),
            Rank::Short => ("short int", "short unsigned int"),
            Rank::Int => ("int", "unsigned int"),
            Rank::Long => ("long int", "long unsigned int"),
            Rank::LongLong => ("long long int", "long long unsigned int"),
        };
        if self.signed { signed } else { unsigned }
    }
}

impl DataModel {
    pub fn layout(&self, rank: Rank) -> Layout {
        match rank {
            Rank::Char => Layout { size: 1, align: 1 },
            Rank::Short => self.short,
            Rank::Int => self.int,
            Rank::Long => self.long,
            Rank::LongLong => self.long_long,
        }
    }

    pub fn word(&self, ty: IntType) -> Word {
        Word { bits: 8 * self.layout(ty.rank).size, signed: ty.signed }
    }

    /// The type that `<stdint.h>` has for a word of 8, 16, 32 or 64 bits.
    pub fn exact(&self, word: Word) -> Option<IntType> {
        let index = [8, 16, 32, 64].iter().position(|&bits| bits == word.bits)?;
        Some(IntType { rank: self.typedefs.exact[index], signed: word.signed })
    }

    pub fn size_t(&self) -> IntType {
        self.typedefs.pointer.unsigned()
    }

    pub fn ptrdiff_t(&self) -> IntType {
        self.typedefs.pointer.signed()
    }

    /// The suffix of a literal that has the type which `ty` promotes to.
    pub fn suffix(&self, ty: IntType) -> &'static str {
        match (ty.rank, ty.signed) {
            (Rank::LongLong, true) => "LL",
            (Rank::LongLong, false) => "ULL",
            (Rank::Long, true) => "L",
            (Rank::Long, false) => "UL",
            (rank, false) if self.layout(rank).size == self.int.size => "U",
            _ => "",
        }
    }
}
