//! Machine words and intervals of integers.

/// A two's-complement or unsigned word of 1 to 127 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word {
    pub bits: u8,
    pub signed: bool,
}

impl Word {
    pub const BOOL: Word = Word::unsigned(1);

    pub const fn signed(bits: u8) -> Word {
        Word { bits, signed: true }
    }

    pub const fn unsigned(bits: u8) -> Word {
        Word { bits, signed: false }
    }

    /// The narrowest of C's unsigned words that holds `value`.
    pub fn counting_to(value: u64) -> Word {
        Word::unsigned((u64::BITS - value.leading_zeros()).next_power_of_two().max(8) as u8)
    }

    pub fn range(self) -> Range {
        let hi = i128::MAX >> (127 - self.bits + self.signed as u8);
        Range { lo: if self.signed { !hi } else { 0 }, hi }
    }

    /// The value of this word that is congruent to `value`.
    pub fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.bits;
        if self.signed { (value << spare) >> spare } else { (((value as u128) << spare) >> spare) as i128 }
    }
}

/// The integers from `lo` to `hi`, both included; never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub lo: i128,
    pub hi: i128,
}

impl Range {
    pub const BOOL: Range = Range { lo: 0, hi: 1 };

    pub fn point(value: i128) -> Range {
        Range { lo: value, hi: value }
    }

    pub fn value(self) -> Option<i128> {
        (self.lo == self.hi).then_some(self.lo)
    }

    pub fn contains(self, value: i128) -> bool {
        self.lo <= value && value <= self.hi
    }

    pub fn within(self, other: Range) -> bool {
        other.lo <= self.lo && self.hi <= other.hi
    }

    pub fn hull(self, other: Range) -> Range {
        Range { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }

    pub fn intersect(self, other: Range) -> Option<Range> {
        let (lo, hi) = (self.lo.max(other.lo), self.hi.min(other.hi));
        (lo <= hi).then_some(Range { lo, hi })
    }

    /// The lower and the upper one of a range with several values. They part at the sign if they can.
    pub fn halves(self) -> [Range; 2] {
        let Range { lo, hi } = self;
        let middle = if lo < 0 && hi >= 0 { -1 } else { lo + (hi - lo) / 2 };
        [Range { lo, hi: middle }, Range { lo: middle + 1, hi }]
    }

    /// The bits that hold every value in two's complement, sign included: 1 to 128.
    pub fn signed_bits(self) -> u32 {
        let magnitude = |value: i128| 128 - (value ^ (value >> 127)).leading_zeros();
        1 + magnitude(self.lo).max(magnitude(self.hi))
    }

    /// The bits that hold every value, with a sign bit only if one is negative: 1 to 128.
    pub fn bits(self) -> u32 {
        (self.signed_bits() - u32::from(self.lo >= 0)).max(1)
    }
}
