//! Constructors for terms on floats. What does not round is plain integer arithmetic on ordinals.

use super::{Float, Format, Operation};
use crate::{Binary, Op, Range, Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    TowardZero,
    Down,
    Up,
    /// To the nearest integer, with ties away from zero, as C's `round`.
    Nearest,
}

impl Terms {
    /// The operands are as many as the operation takes.
    pub fn float(&mut self, format: Format, operation: Operation, given: &[Term]) -> Term {
        let (float, mut operands) = (Float { operation, format }, [Term::ZERO; 3]);
        operands[..float.arity()].copy_from_slice(given);
        self.build(Op::Float(float, operands))
    }

    pub(crate) fn float_op(&mut self, float: Float, operands: [Term; 3]) -> Term {
        let mut operands = operands.map(|it| self.clamp(it, float.domain().lo, float.domain().hi));
        if matches!(float.operation, Operation::Add | Operation::Mul | Operation::Fma) {
            operands[..2].sort_by_key(|&it| (self.value(it).is_some(), it));
        }
        let range = float.range(operands.map(|it| self.range(it)));
        match range.value() {
            Some(value) => self.constant(value),
            None => self.intern(Op::Float(float, operands), range),
        }
    }

    /// The float operators that the arena uses.
    pub fn floats(&self) -> impl Iterator<Item = Float> {
        self.all().filter_map(|term| if let Op::Float(float, _) = self.op(term) { Some(float) } else { None })
    }

    pub fn float_constant(&mut self, format: Format, value: f64) -> Term {
        self.constant(format.encode(value))
    }

    pub fn float_convert(&mut self, from: Format, to: Format, a: Term) -> Term {
        if from == to { a } else { self.float(to, Operation::Convert(from), &[a]) }
    }

    pub fn float_negate(&mut self, a: Term) -> Term {
        let minus_one = self.constant(-1);
        self.binary(Binary::Sub, minus_one, a)
    }

    pub fn float_subtract(&mut self, format: Format, a: Term, b: Term) -> Term {
        let negated = self.float_negate(b);
        self.float(format, Operation::Add, &[a, negated])
    }

    pub fn float_abs(&mut self, a: Term) -> Term {
        let negated = self.float_negate(a);
        let magnitude = self.binary(Binary::Max, a, negated);
        self.binary(Binary::Max, magnitude, Term::ZERO)
    }

    pub fn sign_bit(&mut self, a: Term) -> Term {
        self.lt(a, Term::ZERO)
    }

    /// `magnitude` is not negative.
    pub fn with_sign(&mut self, negative: Term, magnitude: Term) -> Term {
        let negated = self.float_negate(magnitude);
        self.ite(negative, negated, magnitude)
    }

    pub fn copy_sign(&mut self, a: Term, sign: Term) -> Term {
        let (negative, magnitude) = (self.sign_bit(sign), self.float_abs(a));
        self.with_sign(negative, magnitude)
    }

    /// [`Format::reorder`]: between an ordinal and its bit pattern as a signed integer.
    pub fn reorder(&mut self, format: Format, a: Term) -> Term {
        let (negative, ones) = (self.sign_bit(a), self.constant(format.word().range().hi));
        let flipped = self.binary(Binary::Xor, a, ones);
        self.ite(negative, flipped, a)
    }

    pub fn is_number(&mut self, format: Format, a: Term) -> Term {
        self.in_range(a, format.numbers())
    }

    pub fn is_finite(&mut self, format: Format, a: Term) -> Term {
        self.in_range(a, format.finite())
    }

    pub fn is_float_zero(&mut self, a: Term) -> Term {
        self.in_range(a, Range { lo: -1, hi: 0 })
    }

    /// False if either is NaN, as are the other comparisons. The two zeros are equal.
    pub fn float_le(&mut self, format: Format, a: Term, b: Term) -> Term {
        let (lowest, highest) = (self.constant(format.numbers().lo), self.constant(format.numbers().hi));
        let chain = [self.le(lowest, a), self.ordered(a, b), self.le(b, highest)];
        self.conjunction(chain)
    }

    pub fn float_lt(&mut self, format: Format, a: Term, b: Term) -> Term {
        let (lowest, highest) = (self.constant(format.numbers().lo), self.constant(format.numbers().hi));
        let at_least = self.ordered(b, a);
        let chain = [self.le(lowest, a), self.not(at_least), self.le(b, highest)];
        self.conjunction(chain)
    }

    pub fn float_eq(&mut self, format: Format, a: Term, b: Term) -> Term {
        let both = [self.float_le(format, a, b), self.float_le(format, b, a)];
        self.conjunction(both)
    }

    /// `a <= b` for numbers. Against a constant it is one comparison of ordinals.
    fn ordered(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = match (self.value(a), self.value(b)) {
            (Some(0), _) => (self.constant(-1), b),
            (_, Some(-1)) => (a, Term::ZERO),
            (None, None) => {
                let minus_zero = self.constant(-1);
                let zeros = [self.le(a, Term::ZERO), self.le(minus_zero, b)];
                let (below, across_zero) = (self.le(a, b), self.conjunction(zeros));
                return self.or(below, across_zero);
            }
            _ => (a, b),
        };
        self.le(a, b)
    }

    /// `which` is `Min` or `Max`. A NaN yields to the other operand, and -0 counts as below +0.
    pub fn float_extreme(&mut self, format: Format, which: Binary, a: Term, b: Term) -> Term {
        let (has_a, has_b, extreme) = (self.is_number(format, a), self.is_number(format, b), self.binary(which, a, b));
        let with_a = self.ite(has_b, extreme, a);
        self.ite(has_a, with_a, b)
    }

    pub fn round_to_integral(&mut self, format: Format, rounding: Rounding, a: Term) -> Term {
        // From here on every float is an integer.
        let limit = self.float_constant(format, (1u64 << format.fraction_bits) as f64);
        let (magnitude, negative) = (self.float_abs(a), self.sign_bit(a));
        let small = self.binary(Binary::Min, magnitude, limit);
        let whole = self.float(format, Operation::ToInteger, &[small]);
        let truncated = self.float(format, Operation::FromInteger, &[whole]);
        let has_fraction = self.lt(truncated, small);
        let goes_outward = match rounding {
            Rounding::TowardZero => Term::FALSE,
            Rounding::Down => self.and(negative, has_fraction),
            Rounding::Up => self.ite(negative, Term::FALSE, has_fraction),
            Rounding::Nearest => {
                let (half, fraction) =
                    (self.float_constant(format, 0.5), self.float_subtract(format, small, truncated));
                self.le(half, fraction)
            }
        };
        let rounded = self.binary(Binary::Add, whole, goes_outward);
        let rounded = self.float(format, Operation::FromInteger, &[rounded]);
        let (is_small, signed) = (self.lt(magnitude, limit), self.with_sign(negative, rounded));
        self.ite(is_small, signed, a)
    }
}
