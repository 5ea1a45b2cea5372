//! Constructors for connectives, choices and comparisons with a constant.

use super::linear::{Scaled, span};
use super::{Graph, Id, Node};
use cagen_ir::{Binary, Range};

/// A test for equality moves into a choice among constants that is at most this deep.
const MAX_LIFTED_DEPTH: u32 = 5;
/// How deep a condition is followed into the branches that it guards.
const MAX_CONDITIONAL_DEPTH: u32 = 3;

/// The nodes of a condition that are searched for bounds.
const MAX_CONDITION_SIZE: u32 = 10;

impl Graph {
    pub fn not(&mut self, a: Id) -> Id {
        match (self.value(a), self.node(a)) {
            (Some(value), _) => truth(value == 0),
            (_, &Node::Not(inner)) => inner,
            _ => self.intern(Node::Not(a), Range::BOOL),
        }
    }

    /// The node under a negation, and whether there was one.
    pub fn unsigned(&self, a: Id) -> (Id, bool) {
        match *self.node(a) {
            Node::Not(inner) => (inner, true),
            _ => (a, false),
        }
    }

    pub fn and(&mut self, a: Id, b: Id) -> Id {
        match (self.value(a), self.value(b)) {
            (Some(0), _) | (_, Some(0)) => Id::FALSE,
            (Some(_), _) => b,
            (_, Some(_)) => a,
            _ if a == b => a,
            _ if self.unsigned(a).0 == self.unsigned(b).0 => Id::FALSE,
            _ => self.intern(Node::And(a.min(b), a.max(b)), Range::BOOL),
        }
    }

    pub fn or(&mut self, a: Id, b: Id) -> Id {
        match (self.value(a), self.value(b)) {
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => {
                let (not_a, not_b) = (self.not(a), self.not(b));
                let neither = self.and(not_a, not_b);
                self.not(neither)
            }
        }
    }

    pub fn xor(&mut self, a: Id, b: Id) -> Id {
        let ((a, a_negated), (b, b_negated)) = (self.unsigned(a), self.unsigned(b));
        let (plain, flipped) = match (self.value(a), self.value(b)) {
            (Some(value), _) => (b, value != 0),
            (_, Some(value)) => (a, value != 0),
            _ if a == b => (Id::FALSE, false),
            _ => (self.intern(Node::Xor(a.min(b), a.max(b)), Range::BOOL), false),
        };
        if flipped ^ a_negated ^ b_negated { self.not(plain) } else { plain }
    }

    pub fn ite(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        if let Some(value) = self.value(condition) {
            return if value != 0 { then } else { otherwise };
        }
        if let Node::Not(inner) = *self.node(condition) {
            return self.ite(inner, otherwise, then);
        }
        let (then, otherwise) = (self.branch(then, condition, true), self.branch(otherwise, condition, false));
        if then == otherwise {
            return then;
        }
        let logical = self.is_bool(then) && self.is_bool(otherwise);
        match (self.value(then), self.value(otherwise)) {
            (Some(a), Some(b)) => {
                if let Some(sum) = a.checked_sub(b).and_then(|step| self.weighted(&[(condition, step)], b)) {
                    return sum;
                }
            }
            (Some(1), _) if logical => return self.or(condition, otherwise),
            (_, Some(0)) if logical => return self.and(condition, then),
            (Some(_), _) if logical => {
                let unless = self.not(condition);
                return self.and(unless, otherwise);
            }
            (_, Some(_)) if logical => {
                let unless = self.not(condition);
                return self.or(unless, then);
            }
            _ => {}
        }
        let (then, then_range) = self.guarded(then, condition, true);
        let (otherwise, otherwise_range) = self.guarded(otherwise, condition, false);
        self.intern(Node::Ite(condition, then, otherwise), then_range.hull(otherwise_range))
    }

    pub fn lies_in(&mut self, id: Id, range: Range) -> Id {
        let (lo, hi) = (self.constant(range.lo), self.constant(range.hi));
        let (above, below) = (self.le(lo, id), self.le(id, hi));
        self.and(above, below)
    }

    /// What `id` is where the condition has the value `holds`.
    fn branch(&self, id: Id, condition: Id, holds: bool) -> Id {
        match *self.node(id) {
            _ if id == condition => truth(holds),
            Node::Ite(inner, then, _) if inner == condition && holds => then,
            Node::Ite(inner, _, otherwise) if inner == condition => otherwise,
            _ => id,
        }
    }

    /// A branch without a conversion that does nothing where the condition has the value `holds`, and its range there.
    fn guarded(&mut self, id: Id, condition: Id, holds: bool) -> (Id, Range) {
        if self.value(id).is_some() || self.is_bool(id) {
            return (id, self.range(id));
        }
        self.work += 100;
        let bounds = self.implied(condition, holds, &mut { MAX_CONDITION_SIZE });
        let range = |id| {
            let within = bounds.iter().map(|&(base, given)| self.range_given(id, base, given, MAX_CONDITIONAL_DEPTH));
            within.fold(self.range(id), |range, within| range.intersect(within).unwrap_or(range))
        };
        match *self.node(id) {
            Node::Wrap(word, a) if range(a).within(word.range()) => (a, range(a)),
            _ => (id, range(id)),
        }
    }

    /// The range to which a comparison confines its operand, if that is all it says.
    pub(super) fn bound(&self, comparison: Id, holds: bool) -> Option<(Id, Range)> {
        let (base, lo, hi) = match (self.node(comparison), holds) {
            (&Node::AtMost(base, bound), true) => (base, i128::MIN, bound),
            (&Node::AtMost(base, bound), false) => (base, bound + 1, i128::MAX),
            (&Node::Equals(base, value), true) => (base, value, value),
            (&Node::Equals(base, value), false) if value == self.range(base).lo => (base, value + 1, i128::MAX),
            (&Node::Equals(base, value), false) if value == self.range(base).hi => (base, i128::MIN, value - 1),
            _ => return None,
        };
        Some((base, self.range(base).intersect(Range { lo, hi })?))
    }

    fn range_given(&self, id: Id, base: Id, given: Range, depth: u32) -> Range {
        let within = |operand| self.range_given(operand, base, given, depth - 1);
        let range = match (self.node(id), self.node(base)) {
            _ if id == base => Some(given),
            _ if depth == 0 => None,
            // A condition can be a sum with an offset, such as `x - 1` where `x` is 1 or 2.
            (Node::Sum(sum), Node::Sum(other)) if sum.terms.len() == other.terms.len() && other.offset == 0 => {
                let scale = sum.content();
                let same = sum.terms.iter().zip(&other.terms).all(|(a, b)| a.0 == b.0 && a.1 / scale == b.1);
                same.then(|| Scaled { base, scale, offset: sum.offset }.image(given))
            }
            (Node::Sum(sum), _) if sum.terms.len() <= 3 => Some(span(sum, within)),
            (&Node::Ite(_, then, otherwise), _) => Some(within(then).hull(within(otherwise))),
            (&Node::Wrap(word, a), _) => Some(within(a)).filter(|range| range.within(word.range())),
            (&Node::Binary(op, a, b), _) => op.range(within(a), within(b)),
            _ => None,
        };
        range.and_then(|range| range.intersect(self.range(id))).unwrap_or(self.range(id))
    }

    pub(super) fn at_most(&mut self, base: Id, bound: i128) -> Id {
        let range = self.range(base);
        match *self.node(base) {
            _ if range.hi <= bound || bound < range.lo => truth(range.hi <= bound),
            _ if self.is_bool(base) => self.not(base),
            Node::Binary(op, a, b) if !self.is_undoing_division => {
                let Some(largest) = self.value(b).and_then(|b| largest_dividend(op, b, bound)) else {
                    return self.intern(Node::AtMost(base, bound), Range::BOOL);
                };
                self.is_undoing_division = true;
                let largest = self.constant(largest);
                let comparison = self.le(a, largest);
                self.is_undoing_division = false;
                comparison
            }
            _ => self.intern(Node::AtMost(base, bound), Range::BOOL),
        }
    }

    pub(super) fn equals(&mut self, base: Id, value: i128) -> Id {
        let range = self.range(base);
        match *self.node(base) {
            _ if !range.contains(value) || range.lo == range.hi => truth(range.contains(value)),
            _ if self.is_bool(base) => self.xor(base, truth(value == 0)),
            // A test for an end of the range stays, since it bounds the node in what it guards.
            Node::Ite(condition, a, b)
                if range.lo < value && value < range.hi && self.is_table(base, MAX_LIFTED_DEPTH) =>
            {
                let value = self.constant(value);
                let (then, otherwise) = (self.eq(a, value), self.eq(b, value));
                self.ite(condition, then, otherwise)
            }
            _ => self.intern(Node::Equals(base, value), Range::BOOL),
        }
    }

    /// Whether the node is a short chain of choices among constants.
    fn is_table(&self, id: Id, depth: u32) -> bool {
        match *self.node(id) {
            _ if self.value(id).is_some() || self.is_bool(id) => true,
            Node::Sum(ref sum) => matches!(sum.terms[..], [(only, _)] if self.is_bool(only)),
            Node::Ite(_, a, b) if depth > 0 => {
                self.is_table(a, 0) && self.is_table(b, depth - 1) || self.is_table(b, 0) && self.is_table(a, depth - 1)
            }
            _ => false,
        }
    }
}

/// The largest `a` for which `a op b <= bound`, if the operator divides by a positive number.
pub(super) fn largest_dividend(op: Binary, b: i128, bound: i128) -> Option<i128> {
    match op {
        Binary::Shr => (bound + 1).checked_mul(1 << b)?.checked_sub(1),
        Binary::Div if b > 0 && bound >= 0 => (bound + 1).checked_mul(b)?.checked_sub(1),
        Binary::Div if b > 0 => bound.checked_mul(b),
        _ => None,
    }
}

fn truth(holds: bool) -> Id {
    if holds { Id::TRUE } else { Id::FALSE }
}
