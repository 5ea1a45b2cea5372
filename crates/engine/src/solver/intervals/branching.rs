//! Chooses what to halve in a box that is not refuted, and where.

use super::Intervals;
use crate::rewrite::{Graph, Id, Node};
use cagen_ir::{Operation, Range};

impl Intervals {
    /// Where the range of a float passes between finite numbers, an infinity and NaNs, if it does.
    pub(super) fn end_of_class(&self, id: Id) -> Option<i128> {
        let (infinity, Range { lo, hi }) = (self.formats[id.index()]?.infinity(), self.range(id));
        [infinity - 1, !infinity, infinity, !infinity - 1].into_iter().find(|end| (lo..hi).contains(end))
    }

    /// What to halve: an undecided condition below an open node if there is one, else a variable there that may
    /// or may not be finite, else the widest value.
    pub(super) fn choose(&self, graph: &Graph) -> Option<Id> {
        let open = self.cone.iter().filter(|id| self.bounds[id.index()].is_open);
        let (mut pending, mut uses) = (open.copied().collect::<Vec<_>>(), vec![0u8; self.bounds.len()]);
        // An order between two values is only seen once it is decided which sums they are.
        let orders = pending.iter().flat_map(|&id| self.compared(id, graph.node(id))).filter(|order| order.is_strict);
        let ordered: Vec<Id> = orders.flat_map(|order| order.pair).map(|side| self.root(graph, side).0.id).collect();
        let mut is_visited = vec![false; self.bounds.len()];
        let mut best: Option<((bool, bool, bool, u128), Id)> = None;
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut is_visited[id.index()], true) {
                continue;
            }
            let node = graph.node(id);
            let mut operands = self.live_operands(node);
            // The fused arm reads what the plain one does, which would make all of that look shared.
            let fused = fused_arm(graph, node).filter(|_| operands.len() == 3 && !ordered.contains(&id));
            operands.retain(|&it| self.range(it).value().is_none() && Some(it) != fused);
            for operand in operands {
                if graph.is_bool(operand) && fused.is_none() {
                    return Some(operand);
                }
                let is_computed_with = !matches!(node, Node::AtMost(..) | Node::Equals(..)) && !graph.is_bool(operand);
                uses[operand.index()] = uses[operand.index()].saturating_add(is_computed_with.into());
                let (is_shared, range) = (uses[operand.index()] > 1, self.range(operand));
                let is_variable = *graph.node(operand) == Node::Var;
                let is_mixed = is_variable && self.end_of_class(operand).is_some();
                let rank = (is_mixed, is_shared, is_shared || is_variable, range.hi.abs_diff(range.lo));
                best = best.max(Some((rank, operand)));
                pending.push(operand);
            }
        }
        best.map(|(_, id)| id)
    }
}

/// Of a choice between a fused and a plain sum. They differ so little that the choice is made last.
fn fused_arm(graph: &Graph, node: &Node) -> Option<Id> {
    let Node::Ite(condition, a, b) = *node else { return None };
    let is_fused = |&arm: &Id| matches!(graph.node(arm), Node::Float(float, _) if float.operation == Operation::Fma);
    [a, b].into_iter().find(is_fused).filter(|_| *graph.node(condition) == Node::Var)
}
