//! The operators, with their meaning on values and on ranges.

use super::{Float, Range, Term, Var, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(i128),
    Var(Var),
    /// Of a truth value.
    Not(Term),
    Binary(Binary, Term, Term),
    /// The first operand is a truth value.
    Ite(Term, Term, Term),
    /// The value of the word that is congruent to the operand.
    Wrap(Word, Term),
    /// Evaluates like `Wrap`, and promises that wrapping never matters: reading it as its bare operand changes
    /// neither which gate fails first nor, if none does, the next state. It marks checked signed C arithmetic, so
    /// that a checker may match it with the exact arithmetic of a contract.
    Fit(Word, Term),
    /// The operands' ranges lie in the operator's domain.
    Float(Float, [Term; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Truncates toward zero; `x / 0 = 0`.
    Div,
    /// Has the sign of the dividend; `x % 0 = x`.
    Rem,
    /// The distance's range lies in `0..=63`.
    Shl,
    /// Rounds down. The distance's range lies in `0..=63`.
    Shr,
    /// Bitwise on two's complement of unlimited width, and so also the connective on truth values.
    And,
    Or,
    Xor,
    Min,
    Max,
    Eq,
    Le,
}

impl Op {
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Term> {
        let operands = match self {
            Op::Const(_) | Op::Var(_) => [None, None, None],
            Op::Not(a) | Op::Wrap(_, a) | Op::Fit(_, a) => [Some(a), None, None],
            Op::Binary(_, a, b) => [Some(a), Some(b), None],
            Op::Ite(c, a, b) => [Some(c), Some(a), Some(b)],
            Op::Float(_, operands) => operands.map(Some),
        };
        operands.into_iter().flatten()
    }

    pub fn map(self, mut f: impl FnMut(Term) -> Term) -> Op {
        match self {
            Op::Const(_) | Op::Var(_) => self,
            Op::Not(a) => Op::Not(f(a)),
            Op::Binary(op, a, b) => Op::Binary(op, f(a), f(b)),
            Op::Ite(c, a, b) => Op::Ite(f(c), f(a), f(b)),
            Op::Wrap(word, a) => Op::Wrap(word, f(a)),
            Op::Fit(word, a) => Op::Fit(word, f(a)),
            Op::Float(float, operands) => Op::Float(float, operands.map(f)),
        }
    }
}

impl Binary {
    pub fn is_commutative(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | And | Or | Xor | Min | Max | Eq)
    }

    /// Exact for operands in ranges for which [`Binary::range`] has an answer.
    pub fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div if b == 0 => 0,
            Binary::Div => a / b,
            Binary::Rem if b == 0 => a,
            Binary::Rem => a.wrapping_rem(b),
            Binary::Shl => a << b,
            Binary::Shr => a >> b,
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::Min => a.min(b),
            Binary::Max => a.max(b),
            Binary::Eq => (a == b).into(),
            Binary::Le => (a <= b).into(),
        }
    }

    /// A range of the result, or `None` if it does not fit 128 bits.
    pub fn range(self, a: Range, b: Range) -> Option<Range> {
        let range = |lo, hi| Some(Range { lo, hi });
        match self {
            Binary::Add => range(a.lo.checked_add(b.lo)?, a.hi.checked_add(b.hi)?),
            Binary::Sub => range(a.lo.checked_sub(b.hi)?, a.hi.checked_sub(b.lo)?),
            Binary::Mul => corners(a, b, i128::checked_mul),
            Binary::Shl => corners(a, b, |value, distance| value.checked_mul(1 << distance)),
            Binary::Shr => corners(a, b, |value, distance| Some(value >> distance)),
            Binary::Div => quotient(a, b),
            _ if a.lo == a.hi && b.lo == b.hi => Some(Range::point(self.apply(a.lo, b.lo))),
            Binary::Rem => {
                let below_divisor = (b.lo.unsigned_abs().max(b.hi.unsigned_abs()).max(1) - 1) as i128;
                let bound = if b.contains(0) { i128::MAX } else { below_divisor };
                range(a.lo.min(0).max(if b.contains(0) { i128::MIN } else { -bound }), a.hi.max(0).min(bound))
            }
            Binary::And if a.lo >= 0 && b.lo >= 0 => range(0, a.hi.min(b.hi)),
            Binary::And if a.lo >= 0 => range(0, a.hi),
            Binary::And if b.lo >= 0 => range(0, b.hi),
            Binary::And | Binary::Or | Binary::Xor => {
                let ones = i128::MAX >> (128 - a.hull(b).signed_bits());
                match (a.lo >= 0 && b.lo >= 0, self) {
                    (true, Binary::Or) => range(a.lo.max(b.lo), ones),
                    (true, _) => range(0, ones),
                    (false, _) => range(!ones, ones),
                }
            }
            Binary::Min => range(a.lo.min(b.lo), a.hi.min(b.hi)),
            Binary::Max => range(a.lo.max(b.lo), a.hi.max(b.hi)),
            Binary::Eq => range(0, a.intersect(b).is_some().into()),
            Binary::Le => range((a.hi <= b.lo).into(), (a.lo <= b.hi).into()),
        }
    }
}

/// The range of an operator that is monotone in each operand.
fn corners(a: Range, b: Range, f: impl Fn(i128, i128) -> Option<i128>) -> Option<Range> {
    let values = [f(a.lo, b.lo)?, f(a.lo, b.hi)?, f(a.hi, b.lo)?, f(a.hi, b.hi)?];
    values.map(Range::point).into_iter().reduce(Range::hull)
}

fn quotient(a: Range, b: Range) -> Option<Range> {
    let mut result = b.contains(0).then_some(Range::point(0));
    for side in [Range { lo: i128::MIN, hi: -1 }, Range { lo: 1, hi: i128::MAX }] {
        if let Some(divisors) = b.intersect(side) {
            let part = corners(a, divisors, i128::checked_div)?;
            result = Some(result.map_or(part, |known| known.hull(part)));
        }
    }
    result
}
