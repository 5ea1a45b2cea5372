//! The constants of a system. Faults gather near them, and invariants have them as bounds.

use crate::cone::Cone;
use crate::rewrite::{Id, Node};
use cagen_ir::{Op, System};

/// The constants of the cone and their neighbours, in order.
pub fn of_system(system: &System, cone: &Cone, code: &[(Id, Node)]) -> Vec<i128> {
    let written = system.terms.all().filter_map(|term| match system.terms.op(term) {
        Op::Const(value) if cone.terms[term.index()] => Some(value),
        _ => None,
    });
    let all = written.chain(comparisons(code).map(|it| it.1)).chain(system.registers.iter().map(|it| it.initial));
    sorted(all.filter(|value| value.unsigned_abs() < 1 << 100).flat_map(|it| [it - 1, it, it + 1, -it]).collect())
}

/// Whether a comparison with the value is likely to be a check for signed overflow.
pub fn is_near_overflow(value: i128) -> bool {
    [31, 63].into_iter().any(|bits| value.unsigned_abs().abs_diff(1 << bits) < 1 << (bits - 5))
}

pub fn sorted(mut values: Vec<i128>) -> Vec<i128> {
    values.sort_unstable();
    values.dedup();
    values
}

/// Each comparison with a constant: its operand, the constant, and whether it tests for equality.
pub fn comparisons(code: &[(Id, Node)]) -> impl Iterator<Item = (Id, i128, bool)> {
    code.iter().filter_map(|(_, node)| match *node {
        Node::AtMost(operand, value) => Some((operand, value, false)),
        Node::Equals(operand, value) => Some((operand, value, true)),
        _ => None,
    })
}
