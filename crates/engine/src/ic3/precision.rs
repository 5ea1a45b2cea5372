//! Abstraction for IC3 on inequalities: an operator that is not linear is taken to yield any value of its range.
//!
//! Most lemmas about lengths, indices and timers hold whatever a checksum or a control law computes, while these would
//! leave the solver stuck. A proof for the abstraction is one for the system.

use crate::rewrite::{Graph, Id, Node};
use cagen_ir::Binary;

/// A conversion that drops more bits than this is taken for a part of a hash.
const MAX_DROPPED_BITS: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// Sums, choices, constant masks and constant divisors.
    Linear,
    /// Also products, quotients, and all operators with one constant operand.
    Arithmetic,
    Exact,
}

impl Precision {
    pub const ALL: [Precision; 3] = [Precision::Linear, Precision::Arithmetic, Precision::Exact];

    /// Turns the nodes that are beyond it into variables, and returns them. `None` if the next precision would do the same.
    pub fn impose(self, graph: &mut Graph) -> Option<Vec<Id>> {
        let beyond: Vec<Id> = graph.all().filter(|&id| Precision::needed(graph, id) > self).collect();
        let next = Precision::ALL.get(self as usize + 1);
        next.is_none_or(|&next| beyond.iter().any(|&id| Precision::needed(graph, id) == next)).then_some(())?;
        beyond.iter().for_each(|&id| graph.forget(id));
        Some(beyond)
    }

    fn needed(graph: &Graph, id: Id) -> Precision {
        match *graph.node(id) {
            Node::Binary(Binary::Xor, _, b) if graph.value(b).is_some() => Precision::Arithmetic,
            Node::Binary(_, _, b) if graph.value(b).is_some() => Precision::Linear,
            Node::Binary(Binary::Mul | Binary::Div | Binary::Rem, ..) => Precision::Arithmetic,
            Node::Binary(..) | Node::Float(..) => Precision::Exact,
            Node::Wrap(word, a) if graph.range(a).bits() > u32::from(word.bits) + MAX_DROPPED_BITS => {
                Precision::Arithmetic
            }
            _ => Precision::Linear,
        }
    }
}
