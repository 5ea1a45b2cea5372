//! Interval arithmetic on single operators.

use cagen_ir::{Binary, Op, Range, Term};

pub const ALL: Range = Range { lo: i128::MIN, hi: i128::MAX };

/// A range of the operator's value where its operands lie in the ranges that `of` gives. These lie within the
/// operands' own ranges. If they are single values, so is the result.
pub fn range_of(op: Op, of: impl Fn(Term) -> Range) -> Range {
    match op {
        Op::Const(value) => Range::point(value),
        Op::Var(_) => ALL,
        Op::Not(a) => Range { lo: 1 - of(a).hi, hi: 1 - of(a).lo },
        Op::Binary(op, a, b) => match (of(a).value(), of(b).value()) {
            (Some(a), Some(b)) => Range::point(op.apply(a, b)),
            _ => op.range(of(a), of(b)).unwrap_or(ALL),
        },
        Op::Float(float, operands) => float.range(operands.map(&of)),
        Op::Ite(condition, a, b) => match of(condition).value() {
            Some(0) => of(b),
            Some(_) => of(a),
            None => of(a).hull(of(b)),
        },
        Op::Wrap(word, a) | Op::Fit(word, a) => match of(a).value() {
            Some(value) => Range::point(word.wrap(value)),
            None if of(a).within(word.range()) => of(a),
            None => word.range(),
        },
    }
}

/// The operand that has the operator's value where all operands lie in the ranges that `of` gives.
pub fn passed_on(op: Op, of: impl Fn(Term) -> Range) -> Option<Term> {
    let is_neutral = |a: Term, value, other: Term| of(a).value() == Some(value) && of(other).within(Range::BOOL);
    match op {
        Op::Ite(condition, a, b) => of(condition).value().map(|holds| if holds != 0 { a } else { b }),
        Op::Wrap(word, a) | Op::Fit(word, a) if of(a).within(word.range()) => Some(a),
        Op::Binary(Binary::And, a, b) if is_neutral(a, 1, b) => Some(b),
        Op::Binary(Binary::And, a, b) if is_neutral(b, 1, a) => Some(a),
        Op::Binary(Binary::Or, a, b) if is_neutral(a, 0, b) => Some(b),
        Op::Binary(Binary::Or, a, b) if is_neutral(b, 0, a) => Some(a),
        Op::Binary(Binary::Min, a, b) if of(a).hi <= of(b).lo => Some(a),
        Op::Binary(Binary::Min, a, b) if of(b).hi <= of(a).lo => Some(b),
        Op::Binary(Binary::Max, a, b) if of(a).hi <= of(b).lo => Some(b),
        Op::Binary(Binary::Max, a, b) if of(b).hi <= of(a).lo => Some(a),
        Op::Binary(Binary::Rem, a, b) if of(a).lo >= 0 && of(a).hi < of(b).lo => Some(a),
        _ => None,
    }
}
