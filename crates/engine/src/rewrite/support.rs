//! The variables that each node of a graph depends on, and the facts about each variable. They tell what is local in a
//! wide or long system.

use super::{Graph, Id, Node};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A node that reads more variables is not local.
pub const MAX_LOCAL: usize = 24;
/// A neighbourhood grows to at most this many variables.
const MAX_NEAR: usize = 2 * MAX_LOCAL;
/// A variable in more facts, such as a reset signal, is shared. It does not make its readers neighbours.
const MAX_FOLLOWED: usize = 64;
const TICKS_PER_NODE: u64 = 60;

#[derive(Default)]
pub struct Supports {
    /// By node, sorted. A node that is not local has none.
    variables: Vec<Option<Rc<[Id]>>>,
    /// By variable: the local nodes that facts are about.
    facts: FxHashMap<Id, Vec<Id>>,
    known_facts: usize,
}

impl Supports {
    /// Takes in the graph's new nodes and facts, and returns the ticks.
    pub fn update(&mut self, graph: &Graph) -> u64 {
        let (known, mut union) = (self.variables.len(), Vec::new());
        for id in graph.all().skip(known) {
            let support = self.union(graph, id, &mut union);
            self.variables.push(support);
        }
        for &(fact, _) in &graph.facts()[std::mem::replace(&mut self.known_facts, graph.facts().len())..] {
            for &variable in self.variables[fact.index()].iter().flat_map(|support| support.iter()) {
                self.facts.entry(variable).or_default().push(fact);
            }
        }
        TICKS_PER_NODE * (graph.count() - known) as u64
    }

    fn union(&self, graph: &Graph, id: Id, union: &mut Vec<Id>) -> Option<Rc<[Id]>> {
        union.clear();
        union.extend((*graph.node(id) == Node::Var).then_some(id));
        for operand in graph.node(id).operands() {
            union.extend(self.of(operand)?);
        }
        union.sort_unstable();
        union.dedup();
        let mut supports = graph.node(id).operands().filter_map(|operand| self.variables[operand.index()].as_ref());
        let same = supports.find(|support| support.len() == union.len());
        same.cloned().or_else(|| (union.len() <= MAX_LOCAL).then(|| union[..].into()))
    }

    /// The variables of a local node.
    pub fn of(&self, id: Id) -> Option<&[Id]> {
        self.variables[id.index()].as_deref()
    }

    /// The nodes of the facts that bear on the `variables`, oldest first. The variables of these facts join the list.
    pub fn facts_near(&self, variables: &mut Vec<Id>) -> Vec<Id> {
        let (mut near, mut next) = (Vec::new(), 0);
        while let Some(variable) = variables.get(next) {
            let facts = self.facts.get(variable).map_or(&[][..], Vec::as_slice);
            let limit = if facts.len() > MAX_FOLLOWED { 0 } else { MAX_NEAR };
            for &fact in facts.iter().take(MAX_FOLLOWED) {
                let new: Vec<Id> =
                    self.of(fact).into_iter().flatten().copied().filter(|it| !variables.contains(it)).collect();
                if new.is_empty() || variables.len() + new.len() <= limit {
                    variables.extend(new);
                    near.push(fact);
                }
            }
            next += 1;
        }
        near.sort_unstable();
        near.dedup();
        near
    }
}
