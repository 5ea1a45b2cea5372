//! Image computation with early quantification: Burch, Clarke and Long, "Symbolic Model Checking with Partitioned
//! Transition Relations" (1991). Also garbage collection. No verdict rests on this file.
//!
//! The transition relation is kept as a list of conjuncts, since their conjunction would be too large. The successors
//! of a set of states are found by conjoining one part after the other, and each variable is quantified away as soon as
//! no later part reads it. A bit of the state has an even level, and its next value the odd one after it.

use super::{Bdds, Built, CacheKey, Edge, Level, Node, Spent};
use rustc_hash::{FxHashMap, FxHashSet};

/// Set in the cache keys of this file's operations, so that they differ from those of the connectives.
const MARK: u32 = 1 << 31;
/// A part of the relation takes in further conjuncts up to this many nodes.
const MAX_PART_NODES: usize = 2500;

/// A relation between a state, inputs and the next state, as a conjunction of parts.
#[derive(Default)]
pub struct Relation {
    parts: Vec<Edge>,
    /// For each part, the conjunction of the variables that no later part reads.
    finished: Vec<Edge>,
    /// Neighbouring conjuncts are joined pairwise, like the digits of a binary counter; each has its number of joins.
    open: Vec<(Edge, u32)>,
}

impl Relation {
    /// If the budget runs out, call it again with the same conjunct.
    pub fn add(&mut self, bdds: &mut Bdds, conjunct: Edge) -> Result<(), Spent> {
        while let [.., (a, older), (b, younger)] = self.open[..]
            && older <= younger
        {
            self.join(bdds, a, b)?;
        }
        self.open.push((conjunct, 0));
        Ok(())
    }

    fn join(&mut self, bdds: &mut Bdds, a: Edge, b: Edge) -> Result<(), Spent> {
        let both = bdds.and(a, b)?;
        let is_large = bdds.members(both)?.len() > MAX_PART_NODES;
        self.open.pop();
        let last = self.open.last_mut().expect("two conjuncts are open");
        *last = (if is_large { b } else { both }, last.1 + 1);
        self.parts.extend(is_large.then_some(a));
        Ok(())
    }

    /// Call it after the last conjunct is added. `present` has the levels of the state and the inputs.
    pub fn finish(&mut self, bdds: &mut Bdds, present: &[Level]) -> Result<(), Spent> {
        while let [.., (a, _), (b, _)] = self.open[..] {
            self.join(bdds, a, b)?;
        }
        self.parts.extend(self.open.pop().map(|(last, _)| last));
        let mut last_readers = FxHashMap::default();
        for (index, &part) in self.parts.iter().enumerate().skip(1) {
            last_readers.extend(bdds.members(part)?.into_iter().map(|node| (bdds.level(node), index)));
        }
        self.finished = vec![Edge::TRUE; self.parts.len()];
        for level in present.iter().rev() {
            let variables = &mut self.finished[last_readers.get(level).copied().unwrap_or(0)];
            *variables = bdds.node(*level, Edge::FALSE, *variables);
        }
        Ok(())
    }

    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        self.parts.iter_mut().chain(&mut self.finished)
    }

    pub fn image(&self, bdds: &mut Bdds, mut states: Edge) -> Built {
        for (&part, &finished) in self.parts.iter().zip(&self.finished) {
            states = bdds.and_exists(states, part, finished)?;
        }
        bdds.as_present(states)
    }

    /// The `states`, each with the inputs that take it to the one state in which each of the bits has its value.
    pub fn steps_into(&self, bdds: &mut Bdds, states: Edge, bits: &[(Level, bool)]) -> Built {
        let target = bdds.cube(bits.iter().map(|&(level, value)| (level + 1, value)));
        self.parts.iter().try_fold(bdds.and(states, target)?, |steps, &part| bdds.and(steps, part))
    }
}

impl Bdds {
    /// The function that holds where the variables, which are in order, have these values.
    pub(super) fn cube(&mut self, values: impl DoubleEndedIterator<Item = (Level, bool)>) -> Edge {
        values.rfold(Edge::TRUE, |rest, (level, value)| match value {
            true => self.node(level, Edge::FALSE, rest),
            false => self.node(level, rest, Edge::FALSE),
        })
    }

    /// Drops all nodes that the `roots` do not need, and renumbers these. Every other edge loses its meaning.
    pub(super) fn keep_only(&mut self, roots: Vec<&mut Edge>) {
        let mut is_live = vec![false; self.nodes.len()];
        roots.iter().for_each(|root| is_live[root.node()] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if is_live[index] {
                (is_live[node.low.node()], is_live[node.high.node()]) = (true, true);
            }
        }
        let (mut copies, mut kept) = (vec![Edge::FALSE; self.nodes.len()], 1);
        let copy = |copies: &[Edge], edge: Edge| copies[edge.node()].negated_if(edge.is_negated());
        for index in (1..self.nodes.len()).filter(|&index| is_live[index]) {
            let Node { level, low, high } = self.nodes[index];
            self.nodes[kept] = Node { level, low: copy(&copies, low), high: copy(&copies, high) };
            (copies[index], kept) = (Edge(2 * kept as u32), kept + 1);
        }
        roots.into_iter().for_each(|root| *root = copy(&copies, *root));
        self.nodes.truncate(kept);
        self.list_nodes(self.slots.len());
        self.cache.fill(Default::default());
    }

    /// The nodes that the function is made of, successors first.
    pub(super) fn members(&mut self, root: Edge) -> Result<Vec<Edge>, Spent> {
        let (mut seen, mut pending, mut members) = (FxHashSet::default(), vec![root], Vec::new());
        while let Some(edge) = pending.pop() {
            if edge.node() != 0 && seen.insert(edge.node() as u32) {
                members.push(edge.negated_if(edge.is_negated()));
                pending.extend(self.branches(edge, self.level(edge)));
            }
        }
        self.spend(members.len() as u64)?;
        members.sort_unstable();
        Ok(members)
    }

    /// Whether some values of the `variables`, which are given as their conjunction, make both functions true.
    fn and_exists(&mut self, a: Edge, b: Edge, mut variables: Edge) -> Built {
        let (a, b) = (a.min(b), a.max(b));
        if a == Edge::FALSE || a == !b || b == Edge::TRUE {
            return self.and(a, b);
        }
        let level = self.level(a).min(self.level(b));
        while self.level(variables) < level {
            variables = self.nodes[variables.node()].high;
        }
        if variables == Edge::TRUE {
            return self.and(a, b);
        }
        self.cached(CacheKey([a.0, b.0, variables.0 | MARK]), |this| {
            let ([a0, a1], [b0, b1]) = (this.branches(a, level), this.branches(b, level));
            let (low, is_bound) = (this.and_exists(a0, b0, variables)?, this.level(variables) == level);
            if is_bound && low == Edge::TRUE {
                return Ok(low);
            }
            let high = this.and_exists(a1, b1, variables)?;
            if is_bound { this.or(low, high) } else { Ok(this.node(level, low, high)) }
        })
    }

    /// A function of the next state, as one of the present state.
    fn as_present(&mut self, edge: Edge) -> Built {
        if edge.node() == 0 {
            return Ok(edge);
        }
        self.cached(CacheKey([edge.0, MARK, MARK]), |this| {
            let level = this.level(edge);
            let [low, high] = this.branches(edge, level);
            let (low, high) = (this.as_present(low)?, this.as_present(high)?);
            Ok(this.node(level - 1, low, high))
        })
    }
}
