//! The operators on values that are affine in the rounds of nested loops.
//!
//! The inner loops have known lengths. The outermost is open, and each value says for how many of its rounds it is
//! right. So one evaluation both checks a leap and finds how far it can go.

use crate::{Binary, Range, Word};

/// Milliseconds, seconds, minutes, hours and days take five.
pub const MAX_DEPTH: usize = 8;

/// A number for each loop, the outermost first.
pub type ByLoop = [i128; MAX_DEPTH];

/// `base`, plus for each loop its slope times its round, counted from 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Affine {
    pub base: i128,
    pub slopes: ByLoop,
}

/// What a term equals in the first `rounds` of the outermost loop, in all rounds of the inner ones.
#[derive(Clone, Copy)]
pub struct Value {
    pub form: Affine,
    pub rounds: usize,
}

impl Affine {
    pub const fn constant(base: i128) -> Affine {
        Affine { base, slopes: [0; MAX_DEPTH] }
    }

    fn is_constant(&self) -> bool {
        self.slopes == [0; MAX_DEPTH]
    }

    /// `self + factor * other`.
    fn plus(mut self, factor: i128, other: &Affine) -> Option<Affine> {
        self.base = self.base.checked_add(other.base.checked_mul(factor)?)?;
        for (slope, other) in self.slopes.iter_mut().zip(other.slopes).filter(|it| it.1 != 0) {
            *slope = slope.checked_add(other.checked_mul(factor)?)?;
        }
        Some(self)
    }

    pub fn at(&self, rounds: &ByLoop) -> Option<i128> {
        self.slopes
            .iter()
            .zip(rounds)
            .try_fold(self.base, |sum, (slope, &round)| sum.checked_add(slope.checked_mul(round)?))
    }
}

impl Value {
    pub const UNKNOWN: Value = Value { form: Affine::constant(0), rounds: 0 };

    pub const fn constant(value: i128) -> Value {
        Value { form: Affine::constant(value), rounds: usize::MAX }
    }

    pub fn for_at_most(self, rounds: usize) -> Value {
        Value { rounds: self.rounds.min(rounds), ..self }
    }

    /// `self + factor * other`.
    pub fn plus(self, factor: i128, other: Value) -> Value {
        let rounds = self.rounds.min(other.rounds);
        self.form.plus(factor, &other.form).map_or(Value::UNKNOWN, |form| Value { form, rounds })
    }

    fn times(self, factor: i128) -> Value {
        Value::constant(0).plus(factor, self)
    }

    fn offset(self, offset: i128) -> Value {
        self.plus(1, Value::constant(offset))
    }
}

/// The loops around a step.
#[derive(Clone, Copy, Default)]
pub struct Nest {
    /// The last round of each inner loop. It is 0 for the outermost and for those that are not entered.
    pub last: ByLoop,
}

impl Nest {
    /// The value for as long as it stays in the range.
    pub fn within(&self, value: Value, range: Range) -> Value {
        let (mut lo, mut hi) = (value.form.base, value.form.base);
        for (slope, last) in value.form.slopes.into_iter().zip(self.last).filter(|it| it.0 != 0) {
            let end = if slope < 0 { &mut lo } else { &mut hi };
            let Some(further) = slope.checked_mul(last).and_then(|it| it.checked_add(*end)) else {
                return Value::UNKNOWN;
            };
            *end = further;
        }
        let room = match value.form.slopes[0] {
            _ if !(Range { lo, hi }).within(range) => return Value::UNKNOWN,
            0 => return value,
            slope @ 1.. => range.hi.abs_diff(hi) / slope.unsigned_abs(),
            slope => range.lo.abs_diff(lo) / slope.unsigned_abs(),
        };
        value.for_at_most(usize::try_from(room).unwrap_or(usize::MAX).saturating_add(1))
    }

    /// The value for as long as it is constant.
    pub fn steady(&self, value: Value) -> Value {
        let base = value.form.base;
        Value::constant(base).for_at_most(self.within(value, Range::point(base)).rounds)
    }

    pub fn choose(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        if condition.form.base != 0 { then } else { otherwise }.for_at_most(self.steady(condition).rounds)
    }

    pub fn wrap(&self, word: Word, value: Value) -> Value {
        let Range { lo, hi } = word.range();
        if value.form.is_constant() {
            return Value::constant(word.wrap(value.form.base)).for_at_most(value.rounds);
        }
        let modulus = hi.checked_sub(lo).and_then(|span| span.checked_add(1));
        modulus.map_or(Value::UNKNOWN, |modulus| self.divide(value.offset(-lo), modulus)[1].offset(lo))
    }

    /// The operands lie in their terms' ranges, which are those of truth values if it `is_logical`.
    pub fn binary(&self, op: Binary, a: Value, b: Value, is_logical: bool) -> Value {
        use Binary::*;
        // One operand can settle the result, whatever the other does.
        let settling = match op {
            And | Mul => Some(0),
            Or if is_logical => Some(1),
            _ => None,
        };
        let settles = |it: Value| Some(self.steady(it)).filter(|it| Some(it.form.base) == settling);
        let settled = [a, b].into_iter().filter_map(settles);
        settled.chain([self.strict(op, a, b)]).max_by_key(|value| value.rounds).unwrap_or(Value::UNKNOWN)
    }

    fn strict(&self, op: Binary, a: Value, b: Value) -> Value {
        use Binary::*;
        let rounds = a.rounds.min(b.rounds);
        if rounds == 0 {
            return Value::UNKNOWN;
        } else if a.form.is_constant() && b.form.is_constant() {
            return Value::constant(op.apply(a.form.base, b.form.base)).for_at_most(rounds);
        }
        match op {
            Add => a.plus(1, b),
            Sub => a.plus(-1, b),
            Le | Eq => {
                let difference = a.plus(-1, b);
                let (lo, hi) = match (difference.form.base, op) {
                    (1.., _) => (1, i128::MAX),
                    (_, Le) => (i128::MIN, 0),
                    (0, _) => (0, 0),
                    _ => (i128::MIN, -1),
                };
                let holds = op.apply(a.form.base, b.form.base);
                Value::constant(holds).for_at_most(self.within(difference, Range { lo, hi }).rounds)
            }
            Min => self.choose(self.strict(Le, a, b), a, b),
            Max => self.choose(self.strict(Le, b, a), a, b),
            _ => {
                let (a, b) = if op.is_commutative() && a.form.is_constant() { (b, a) } else { (a, b) };
                self.with_constant(op, a, b.form.base).for_at_most(self.steady(b).rounds)
            }
        }
    }

    fn with_constant(&self, op: Binary, a: Value, b: i128) -> Value {
        use Binary::*;
        match op {
            Mul => a.times(b),
            Shl => a.times(1 << b),
            Shr => self.divide(a, 1 << b)[0],
            Div if b == 0 => Value::constant(0),
            Rem if b == 0 => a,
            Div | Rem => {
                let Some(divisor) = b.checked_abs() else { return Value::UNKNOWN };
                let sign = if a.form.base < 0 { -1 } else { 1 };
                let [quotient, rest] = self.divide(self.within(a.times(sign), Range { lo: 0, hi: i128::MAX }), divisor);
                if op == Div { quotient.times(sign * b.signum()) } else { rest.times(sign) }
            }
            And => self.masked(a, b),
            Or => a.offset(b).plus(-1, self.masked(a, b)),
            Xor => a.offset(b).plus(-2, self.masked(a, b)),
            Add | Sub | Min | Max | Eq | Le => unreachable!("neither operand has to be constant"),
        }
    }

    fn masked(&self, a: Value, mask: i128) -> Value {
        let (high, low) = (128 - mask.leading_zeros(), mask.trailing_zeros());
        match mask {
            ..0 => a.plus(-1, self.masked(a, !mask)),
            0 => Value::constant(0),
            _ if high > 126 => Value::UNKNOWN,
            _ => {
                let field = self.divide(self.divide(a, 1 << high)[1], 1 << low)[0];
                if mask.count_ones() == high - low {
                    return field.times(1 << low);
                }
                Value::constant(a.form.base & mask).for_at_most(self.steady(field).rounds)
            }
        }
    }

    /// The quotient, rounded down, and the remainder. The divisor is positive.
    fn divide(&self, a: Value, divisor: i128) -> [Value; 2] {
        let nearest = |slope: i128| slope.saturating_add(divisor / 2).div_euclid(divisor);
        let form = Affine { base: a.form.base.div_euclid(divisor), slopes: a.form.slopes.map(nearest) };
        let quotient = Value { form, rounds: a.rounds };
        // Any quotient is the right one while its remainder is in range.
        let rest = self.within(a.plus(-divisor, quotient), Range { lo: 0, hi: divisor - 1 });
        [quotient.for_at_most(rest.rounds), rest]
    }
}
