//! Decides a query with few bits of freedom by trying all values, which no product or quotient can slow down.

use crate::rewrite::{Graph, Id, Node};
use crate::work::Meter;

const TICKS_PER_NODE: u64 = 4;

pub struct Exhaustive {
    free: Vec<Id>,
    /// The nodes that the goal and the facts need, operands first.
    order: Vec<Id>,
    goal: Id,
    /// For the nodes in `order` and the free variables.
    pub values: Vec<i128>,
    /// Of trying all values.
    pub cost: u64,
}

impl Exhaustive {
    pub fn new(graph: &Graph, goal: Id) -> Exhaustive {
        let mut pending: Vec<(Id, bool)> = vec![(goal, false)];
        pending.extend(graph.facts().iter().rev().map(|fact| (fact.0, false)));
        let (mut free, mut order, mut seen) = (Vec::new(), Vec::new(), vec![false; graph.count()]);
        while let Some((id, is_ready)) = pending.pop() {
            if is_ready {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id.index()], true) {
                if *graph.node(id) == Node::Var && copied(graph, id).is_none() {
                    free.push(id);
                } else {
                    pending.push((id, true));
                    pending.extend(graph.node(id).operands().chain(copied(graph, id)).map(|operand| (operand, false)));
                }
            }
        }
        let size = |&id: &Id| u64::try_from(graph.range(id).hi.abs_diff(graph.range(id).lo) + 1).unwrap_or(u64::MAX);
        let cost = free.iter().map(size).fold(TICKS_PER_NODE * (order.len() as u64 + 1), u64::saturating_mul);
        Exhaustive { free, order, goal, values: graph.all().map(|id| graph.range(id).lo).collect(), cost }
    }

    /// Whether the goal can hold with the facts. If so, the values are left at a model.
    pub async fn solve(&mut self, graph: &Graph, meter: &Meter) -> bool {
        loop {
            let broken = self.order.iter().position(|&id| {
                let own = graph.node(id).value(&self.values);
                let value = own.or_else(|| Some(self.values[copied(graph, id)?.index()])).unwrap_or_default();
                self.values[id.index()] = value;
                !graph.range(id).contains(value)
            });
            if broken.is_none() && self.values[self.goal.index()] == 1 {
                return true;
            }
            let Some(place) = self.free.iter().position(|&id| self.values[id.index()] < graph.range(id).hi) else {
                return false;
            };
            self.values[self.free[place].index()] += 1;
            self.free[..place].iter().for_each(|&id| self.values[id.index()] = graph.range(id).lo);
            meter.spend(TICKS_PER_NODE * (broken.unwrap_or(self.order.len()) as u64 + 3)).await;
        }
    }
}

/// The variable that a variable equals.
fn copied(graph: &Graph, id: Id) -> Option<Id> {
    graph.alias(id).filter(|&alias| *graph.node(alias) == Node::Var)
}
