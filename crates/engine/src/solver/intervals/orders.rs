//! Refutes a box by the order of its floats alone, as a cycle with a strict inequality in it. Rounding is monotone, so
//! a sum with a positive number is no less than the other operand, at any magnitude and however little is added.

use super::{Causes, Intervals};
use crate::rewrite::{Graph, Id, Node};
use cagen_ir::{Float, Operation, Range};
use rustc_hash::FxHashMap;
use std::ops::Not;

/// A node, or its bitwise complement, which for a float is its negation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signed {
    pub id: Id,
    pub is_negated: bool,
}

impl Not for Signed {
    type Output = Signed;

    fn not(self) -> Signed {
        Signed { is_negated: !self.is_negated, ..self }
    }
}

impl From<Id> for Signed {
    fn from(id: Id) -> Signed {
        Signed { id, is_negated: false }
    }
}

/// The first is at most the second, as integers.
pub struct Order {
    pub pair: [Signed; 2],
    pub is_strict: bool,
    pub causes: Causes,
}

/// The node whose complement this one is, if it is one.
pub fn complemented(node: &Node) -> Option<Id> {
    let Node::Sum(sum) = node else { return None };
    if let ([(inner, -1)], -1) = (&sum.terms[..], sum.offset) { Some(*inner) } else { None }
}

impl Intervals {
    /// The value behind negations and decided conditions, and what those rest on.
    pub(super) fn root(&self, graph: &Graph, mut value: Signed) -> (Signed, Causes) {
        let mut causes = 0;
        loop {
            match (graph.node(value.id), complemented(graph.node(value.id))) {
                (_, Some(id)) => value = !Signed { id, ..value },
                (&Node::Ite(condition, a, b), _) if self.range(condition).value().is_some() => {
                    value.id = if self.range(condition).lo != 0 { a } else { b };
                    causes |= self.causes([condition]);
                }
                _ => return (value, causes),
            }
        }
    }

    /// What the range of a difference says about its two sides.
    pub(super) fn compared(&self, id: Id, node: &Node) -> impl Iterator<Item = Order> {
        let sides = if let Node::Sum(sum) = node
            && let [(a, first @ (1 | -1)), (b, second @ (1 | -1))] = sum.terms[..]
        {
            let pair = [Signed { id: a, is_negated: first < 0 }, Signed { id: b, is_negated: second > 0 }];
            Some((pair, sum.offset + i128::from(first < 0) - i128::from(second > 0)))
        } else {
            None
        };
        let (Range { lo, hi }, causes) = (self.range(id), self.causes([id]));
        sides.into_iter().flat_map(move |([a, b], if_equal)| {
            let at_most = (hi <= if_equal).then_some(Order { pair: [a, b], is_strict: hi < if_equal, causes });
            at_most.into_iter().chain((lo >= if_equal).then_some(Order {
                pair: [b, a],
                is_strict: lo > if_equal,
                causes,
            }))
        })
    }

    /// A sum that has to be positive has an operand that is above the other's negation, and likewise below.
    fn outweighed(&self, id: Id, node: &Node) -> Option<Order> {
        let &Node::Float(Float { operation: Operation::Add, format }, [a, b, _]) = node else { return None };
        let (range, [a, b]) = (self.range(id), [a, b].map(Signed::from));
        let pair = if range.lo >= 0 { [!b, a] } else { (range.hi < 0).then_some([a, !b])? };
        let applies = self.bounds[id.index()].is_open && range.within(format.numbers());
        applies.then(|| Order { pair, is_strict: range.lo != 0, causes: self.causes([id]) })
    }

    /// How a result that is no NaN compares with `own`, one of its operands.
    fn monotone(&self, id: Id, float: Float, [own, b, c]: [Id; 3]) -> Option<Order> {
        let (format, causes) = (float.format, self.causes([id, own, b, c]));
        let is_positive = |it: Id| self.range(it).lo >= 0;
        let sign = |it: Id| (is_positive(it) || self.range(it).hi < 0).then(|| is_positive(it));
        let (Range { lo, hi }, one) = (self.range(b), format.encode(1.0));
        let grows = (lo >= one || lo >= 0 && hi <= one).then_some(lo >= one);
        let rises = match float.operation {
            // Adding -0 changes nothing. Adding +0 changes only -0.
            Operation::Add if lo >= -1 => true,
            Operation::Add if hi < 0 || hi == 0 && !self.range(own).contains(-1) => false,
            Operation::Fma if lo >= -1 && self.range(c).lo >= -1 => true,
            Operation::Fma => sign(b)? == sign(c)?,
            Operation::Mul => grows? == sign(own)?,
            Operation::Div => grows? != sign(own)?,
            _ => return None,
        };
        let pair = if rises { [own, id] } else { [id, own] }.map(Signed::from);
        self.range(id).within(format.numbers()).then_some(Order { pair, is_strict: false, causes })
    }

    /// Bellman and Ford's search for a negative cycle, among the `live` nodes.
    pub(super) fn check_orders(&self, graph: &Graph, live: &[Id], work: &mut u64) -> Result<(), Causes> {
        let mut orders: Vec<Order> = live.iter().flat_map(|&id| self.compared(id, graph.node(id))).collect();
        orders.extend(live.iter().filter_map(|&id| self.outweighed(id, graph.node(id))));
        if !orders.iter().any(|order| order.is_strict) {
            return Ok(());
        }
        for &id in live {
            let &Node::Float(float, [a, b, c]) = graph.node(id) else { continue };
            let views = match float.operation {
                Operation::Add | Operation::Mul => &[[a, b, c], [b, a, c]][..],
                Operation::Fma => &[[c, a, b]],
                _ => &[[a, b, c]],
            };
            orders.extend(views.iter().filter_map(|&operands| self.monotone(id, float, operands)));
        }
        let mut edges = Vec::new();
        for Order { pair, is_strict, causes } in orders {
            let [(a, first), (b, second)] = pair.map(|side| self.root(graph, side));
            edges
                .extend([(a, b), (!b, !a)].map(|(from, to)| (from, to, u32::from(is_strict), causes | first | second)));
        }
        // For each value, the most strict steps on a way up to it.
        let (mut heights, mut latest) = (FxHashMap::<Signed, (u32, Causes)>::default(), None);
        for _ in 0..=edges.len() {
            (latest, *work) = (None, *work + 10 * edges.len() as u64);
            for &(from, to, step, causes) in &edges {
                let (height, earlier) = heights.get(&from).copied().unwrap_or_default();
                let known = heights.entry(to).or_default();
                if height + step > known.0 {
                    (*known, latest) = ((height + step, earlier | causes), Some(earlier | causes));
                }
            }
            if latest.is_none() {
                break;
            }
        }
        latest.map_or(Ok(()), Err)
    }
}
