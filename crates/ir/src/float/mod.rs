//! IEEE 754 binary floating point, with rounding to nearest and ties to even.
//!
//! A float is the integer that is its place in the standard's total order, its *ordinal*: +0 is 0, -0 is -1, the
//! next float above has the next ordinal, and the NaNs lie beyond the infinities. So comparisons, bounds and ranges
//! of floats are those of integers, and negation is the bitwise complement. Only the operators that round are new.

mod build;
mod circuit;
mod mixed;
mod text;
mod uses;

pub use build::Rounding;
pub use mixed::Number;

use super::{Range, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Format {
    pub exponent_bits: u8,
    /// Without the hidden bit.
    pub fraction_bits: u8,
}

impl Format {
    pub const SINGLE: Format = Format { exponent_bits: 8, fraction_bits: 23 };
    pub const DOUBLE: Format = Format { exponent_bits: 11, fraction_bits: 52 };

    pub fn of_bits(bits: u8) -> Option<Format> {
        [Format::SINGLE, Format::DOUBLE].into_iter().find(|format| format.word().bits == bits)
    }

    /// Its values are the ordinals.
    pub const fn word(self) -> Word {
        Word::signed(1 + self.exponent_bits + self.fraction_bits)
    }

    pub fn infinity(self) -> i128 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    /// The one NaN that operators yield. Processors differ in its sign and payload, so nothing may depend on these.
    pub fn nan(self) -> i128 {
        self.infinity() | 1 << (self.fraction_bits - 1)
    }

    /// All but the NaNs.
    pub fn numbers(self) -> Range {
        Range { lo: !self.infinity(), hi: self.infinity() }
    }

    pub fn finite(self) -> Range {
        Range { lo: -self.infinity(), hi: self.infinity() - 1 }
    }

    /// Turns a bit pattern, read as a signed integer, into its ordinal, and back.
    pub fn reorder(self, value: i128) -> i128 {
        if value < 0 { value ^ self.word().range().hi } else { value }
    }

    /// Exact. The processor does the work, so the format is one of its two.
    pub fn decode(self, ordinal: i128) -> f64 {
        let bits = self.reorder(ordinal);
        if self == Format::SINGLE { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
    }

    /// Rounds to this format.
    pub fn encode(self, value: f64) -> i128 {
        match self {
            _ if value.is_nan() => self.nan(),
            Format::SINGLE => self.reorder(((value as f32).to_bits() as i32).into()),
            _ => self.reorder((value.to_bits() as i64).into()),
        }
    }

    /// The ends of the stretches of a range in which sign and class stay the same.
    fn turning_points(self, range: Range) -> Vec<i128> {
        let inner = [0, 1, self.infinity() - 1, self.infinity()].into_iter().flat_map(|it| [it, !it]);
        inner.filter(|&it| range.lo < it && it < range.hi).chain([range.lo, range.hi]).collect()
    }
}

/// An operator on the ordinals of a format. The operands that it does not take are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    pub operation: Operation,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Add,
    Mul,
    Div,
    /// `a * b + c`, rounded once.
    Fma,
    Sqrt,
    /// From another format.
    Convert(Format),
    /// The operand lies in [`Float::INTEGERS`].
    FromInteger,
    /// Truncates toward zero and saturates at the ends of [`Float::INTEGERS`]. NaN gives the upper end.
    ToInteger,
}

impl Float {
    /// Wider than any integer type, so that a saturated value fits none.
    pub const INTEGERS: Range = Range { lo: -(1 << 65), hi: 1 << 65 };

    /// Those of the processor's formats, in a fixed order.
    pub fn all() -> impl Iterator<Item = Float> {
        use Operation::*;
        [(Format::SINGLE, Format::DOUBLE), (Format::DOUBLE, Format::SINGLE)].into_iter().flat_map(|(format, other)| {
            [Add, Mul, Div, Fma, Sqrt, Convert(other), FromInteger, ToInteger]
                .map(|operation| Float { operation, format })
        })
    }

    pub fn arity(self) -> usize {
        match self.operation {
            Operation::Fma => 3,
            Operation::Add | Operation::Mul | Operation::Div => 2,
            Operation::Sqrt | Operation::Convert(_) | Operation::FromInteger | Operation::ToInteger => 1,
        }
    }

    /// The values that an operand may have.
    pub fn domain(self) -> Range {
        self.operand_format().map_or(Float::INTEGERS, |format| format.word().range())
    }

    pub fn operand_format(self) -> Option<Format> {
        match self.operation {
            Operation::FromInteger => None,
            Operation::Convert(from) => Some(from),
            _ => Some(self.format),
        }
    }

    pub fn apply(self, operands: [i128; 3]) -> i128 {
        let is_single = self.format == Format::SINGLE;
        let [a, b, c] = operands.map(|it| self.operand_format().map_or(0.0, |format| format.decode(it)));
        // Rounding to double and then to single is harmless for the first four: see Figueroa, "When is double
        // rounding innocuous?", 1995.
        self.format.encode(match self.operation {
            Operation::Add => a + b,
            Operation::Mul => a * b,
            Operation::Div => a / b,
            Operation::Sqrt => a.sqrt(),
            Operation::Convert(_) => a,
            Operation::Fma if is_single => (a as f32).mul_add(b as f32, c as f32).into(),
            Operation::Fma => a.mul_add(b, c),
            Operation::FromInteger if is_single => (operands[0] as f32).into(),
            Operation::FromInteger => operands[0] as f64,
            Operation::ToInteger if a.is_nan() => return Float::INTEGERS.hi,
            Operation::ToInteger => return (a as i128).clamp(Float::INTEGERS.lo, Float::INTEGERS.hi),
        })
    }

    /// The least range of the result. Rounding is monotone, and so is each operation in each operand between
    /// turning points, so the extremes are among the results there.
    pub fn range(self, operands: [Range; 3]) -> Range {
        let ranges = operands.map(|range| range.intersect(self.domain()).unwrap_or(Range::point(0)));
        match self.operand_format().filter(|format| !self.is_defined_on(*format, ranges)) {
            Some(format) => self.hull(ranges.map(|range| format.turning_points(range)).each_ref().map(|it| &it[..])),
            None => {
                let ends = ranges.map(|range| [range.lo, range.hi]);
                self.hull(ends.each_ref().map(|it| &it[usize::from(it[0] == it[1])..]))
            }
        }
    }

    /// Whether the ranges hold no infinity, no NaN, no divisor of 0 and no negative radicand, and so no turning point.
    fn is_defined_on(self, format: Format, ranges @ [a, b, _]: [Range; 3]) -> bool {
        let is_regular = match self.operation {
            Operation::Div => b.lo > 0 || b.hi < -1,
            Operation::Sqrt => a.lo >= -1,
            _ => true,
        };
        is_regular && ranges.iter().all(|range| range.within(format.finite()))
    }

    /// Of the results for all combinations of these operands.
    fn hull(self, [a, b, c]: [&[i128]; 3]) -> Range {
        let mut hull = Range { lo: i128::MAX, hi: i128::MIN };
        for &a in a {
            for &b in b {
                hull = c.iter().fold(hull, |hull, &c| hull.hull(Range::point(self.apply([a, b, c]))));
            }
        }
        hull
    }
}
