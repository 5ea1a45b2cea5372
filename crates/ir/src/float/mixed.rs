//! Where floats meet integers and floats of another format.

use super::{Float, Format, Operation};
use crate::{Range, Term, Terms, Word};

/// A float of this format, or else an integer within [`Float::INTEGERS`].
pub type Number = (Term, Option<Format>);

impl Format {
    /// The floats whose integer parts are values of `word`.
    fn fitting(self, word: Word) -> Range {
        let whole = |ordinal| Float { operation: Operation::ToInteger, format: self }.apply([ordinal, 0, 0]);
        let inward = |outside: i128, step: i128| {
            let nearest = self.encode(outside as f64);
            if word.range().contains(whole(nearest)) { nearest } else { nearest + step }
        };
        Range { lo: inward(word.range().lo - 1, 1), hi: inward(word.range().hi + 1, -1) }
    }
}

impl Terms {
    /// Whether the integer part of `a` is a value of `word`, and that value if it is.
    pub fn integer_part(&mut self, format: Format, word: Word, a: Term) -> (Term, Term) {
        let fitting = format.fitting(word);
        let inside = self.clamp(a, fitting.lo, fitting.hi);
        (self.in_range(a, fitting), self.float(format, Operation::ToInteger, &[inside]))
    }

    pub fn rounded(&mut self, (a, from): Number, to: Format) -> Term {
        match from {
            Some(from) => self.float_convert(from, to, a),
            None => self.float(to, Operation::FromInteger, &[a]),
        }
    }

    /// `a < b` and `a <= b` of the exact values. One of them is a float.
    pub fn exact_order(&mut self, a: Number, b: Number) -> [Term; 2] {
        let suits_single = |(term, format): Number| match format {
            _ if self.value(term).is_some() => true,
            Some(format) => format == Format::SINGLE,
            None => self.range(term).within(Word::signed(25).range()),
        };
        let is_single = suits_single(a) && suits_single(b) && [a.1, b.1].contains(&Some(Format::SINGLE));
        let format = if is_single { Format::SINGLE } else { Format::DOUBLE };
        let (x, y) = (self.rounded(a, format), self.rounded(b, format));
        // At most one has been rounded. If that has made them equal, its direction decides.
        let ([a_rose, a_fell], [b_rose, b_fell]) = (self.drift(a, format, x), self.drift(b, format, y));
        let (is_less, is_greater) = (self.or(a_rose, b_fell), self.or(a_fell, b_rose));
        let (below, at_most) = (self.float_lt(format, x, y), self.float_le(format, x, y));
        [self.ite(is_less, at_most, below), self.ite(is_greater, below, at_most)]
    }

    /// Whether `rounded` is above the number that it was made from, and whether it is below.
    fn drift(&mut self, (exact, from): Number, format: Format, rounded: Term) -> [Term; 2] {
        let back = match from {
            Some(from) if from > format => self.float_convert(format, from, rounded),
            None if !self.range(exact).within(Word::signed(format.fraction_bits + 2).range()) => {
                self.float(format, Operation::ToInteger, &[rounded])
            }
            _ => exact,
        };
        let (rose, at_least) = (self.lt(exact, back), self.le(exact, back));
        [rose, self.not(at_least)]
    }
}
