//! Numbers of bytes in the form `base + step * index`.
//!
//! With this form, an index into an array of any type stays the term that the code computed, and `p++` makes no term.

use cagen_ir::{Binary, Op, Range, Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offset {
    pub base: i128,
    /// Positive, or 0 for a constant.
    pub step: i128,
    pub index: Term,
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Offset {
    pub const ZERO: Offset = Offset::constant(0);

    pub const fn constant(base: i128) -> Offset {
        Offset { base, step: 0, index: Term::ZERO }
    }

    pub fn new(terms: &Terms, base: i128, step: i128, index: Term) -> Offset {
        match terms.value(index).or((step == 0).then_some(0)) {
            Some(index) => Offset::constant(base + step * index),
            None => Offset { base, step, index },
        }
    }

    /// `count` times `size` bytes. A constant factor of the count joins the step, which rules out most offsets.
    pub fn scaled(terms: &Terms, size: i128, count: Term) -> Offset {
        if let Op::Binary(Binary::Mul, count, factor) = terms.op(count)
            && let Some(factor @ 1..=0xffff_ffff) = terms.value(factor)
        {
            return Offset::new(terms, 0, size * factor, count);
        }
        Offset::new(terms, 0, size, count)
    }

    pub fn of(terms: &Terms, bytes: Term) -> Offset {
        Offset::new(terms, 0, 1, bytes)
    }

    pub fn value(self) -> Option<i128> {
        (self.step == 0).then_some(self.base)
    }

    pub fn range(self, terms: &Terms) -> Range {
        let Range { lo, hi } = terms.range(self.index);
        let at = |index: i128| self.base.saturating_add(self.step.saturating_mul(index));
        Range { lo: at(lo), hi: at(hi) }
    }

    pub fn shifted(self, bytes: i128) -> Offset {
        Offset { base: self.base + bytes, ..self }
    }

    /// The index that gives it with another base and step. The step divides its own, and the distance of the bases.
    pub fn index_from(self, terms: &mut Terms, base: i128, step: i128) -> Term {
        let [factor, rest] = [self.step, self.base - base].map(|it| terms.constant(it.checked_div(step).unwrap_or(0)));
        let scaled = terms.binary(Binary::Mul, self.index, factor);
        terms.binary(Binary::Add, scaled, rest)
    }

    pub fn term(self, terms: &mut Terms) -> Term {
        self.index_from(terms, 0, 1)
    }

    /// A base and a step for both, with their indices.
    fn aligned(self, terms: &mut Terms, other: Offset) -> (i128, i128, [Term; 2]) {
        let (base, step) = (self.base.min(other.base), gcd(gcd(self.step, other.step), self.base - other.base));
        (base, step, [self, other].map(|offset| offset.index_from(terms, base, step)))
    }

    pub fn select(terms: &mut Terms, condition: Term, then: Offset, otherwise: Offset) -> Offset {
        let (base, step, [then, otherwise]) = then.aligned(terms, otherwise);
        let index = terms.ite(condition, then, otherwise);
        Offset::new(terms, base, step, index)
    }

    /// `op` is `Add` or `Sub`.
    pub fn combine(self, terms: &mut Terms, op: Binary, other: Offset) -> Offset {
        let step = gcd(self.step, other.step);
        let [a, b] = [self, other].map(|offset| offset.index_from(terms, offset.base, step));
        let index = terms.binary(op, a, b);
        Offset::new(terms, op.apply(self.base, other.base), step, index)
    }

    pub fn le(self, terms: &mut Terms, other: Offset) -> Term {
        let [a, b] = match (self.step, other.step) {
            (1.., 0) => [self.index, terms.constant((other.base - self.base).div_euclid(self.step))],
            (0, 1..) => [terms.constant(-(other.base - self.base).div_euclid(other.step)), other.index],
            _ => self.aligned(terms, other).2,
        };
        terms.le(a, b)
    }

    pub fn eq(self, terms: &mut Terms, other: Offset) -> Term {
        let [a, b] = match (self.step, other.step) {
            (0, 1..) => return other.eq(terms, self),
            (1.., 0) if (other.base - self.base) % self.step != 0 => return Term::FALSE,
            (1.., 0) => [self.index, terms.constant((other.base - self.base) / self.step)],
            _ => self.aligned(terms, other).2,
        };
        terms.eq(a, b)
    }

    /// The indices in `range` with which it lies from `lo` to `hi`.
    pub fn indices(self, range: Range, lo: i128, hi: i128) -> std::ops::RangeInclusive<i128> {
        let step = self.step.max(1);
        range.lo.max(-(self.base - lo).div_euclid(step))..=range.hi.min((hi - self.base).div_euclid(step))
    }
}
