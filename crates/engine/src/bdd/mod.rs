//! Binary decision diagrams (BDDs): Bryant, "Graph-Based Algorithms for Boolean Function Manipulation" (1986), with the
//! complement edges, unique table and computed table of Brace, Rudell and Bryant, "Efficient Implementation of a BDD
//! Package" (1990).
//!
//! A Boolean function is a graph that tests its variables in a fixed order and shares equal subgraphs, so equal
//! functions have equal edges. Each operation runs on a budget of steps and can be resumed, which lets BDDs share a
//! thread with other methods and still give the same answer every time. A user that needs more than [`MAX_NODES`] at
//! once gives up.

mod image;
mod order;
mod reach;
mod widths;
mod wires;

pub use order::Order;
pub use reach::search_symbolically;
pub use wires::{MAX_VARIABLES, Solution, Wires};

use super::work::Meter;
use std::ops::Not;

const MAX_NODES: usize = 4_000_000;
const TICKS_PER_STEP: u64 = 25;
/// Past the first number of nodes a step takes twice as long, and past the second, where it misses all of the
/// processor's caches, three times.
const NEAR_NODES: usize = 80_000;
const CACHED_NODES: usize = 300_000;
const MAX_CACHE_ENTRIES: usize = 1 << 20;
const FIRST_SLOTS: usize = 1 << 10;

/// A node or its negation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge(u32);

impl Edge {
    pub const FALSE: Edge = Edge(0);
    pub const TRUE: Edge = Edge(1);

    fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    fn negated_if(self, negate: bool) -> Edge {
        Edge(self.0 ^ u32::from(negate))
    }
}

impl Not for Edge {
    type Output = Edge;

    fn not(self) -> Edge {
        self.negated_if(true)
    }
}

/// A variable, by its place in the order. The lowest is tested first.
pub type Level = u32;

/// Its `low` edge is never negated, and its successors are older than it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Node {
    level: Level,
    low: Edge,
    high: Edge,
}

/// The budget of steps or the room for nodes ran out.
pub struct Spent;

type Built = Result<Edge, Spent>;

/// An operation with its operands, as a key.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct CacheKey([u32; 3]);

pub struct Bdds {
    nodes: Vec<Node>,
    /// The unique table: the nodes by their hash, with linear probing; 0 is a free slot.
    slots: Vec<u32>,
    /// The computed table: results of recent operations. A collision replaces the older one.
    cache: Vec<(CacheKey, Edge)>,
    steps_left: u64,
}

impl Default for Bdds {
    fn default() -> Bdds {
        Bdds {
            nodes: vec![Node { level: Level::MAX, low: Edge::FALSE, high: Edge::FALSE }],
            slots: vec![0; FIRST_SLOTS],
            cache: vec![Default::default(); FIRST_SLOTS],
            steps_left: 0,
        }
    }
}

impl Bdds {
    /// Runs `work` for about `ticks`. Running it again resumes from the results that are still cached.
    pub fn within<T>(
        &mut self,
        ticks: u64,
        meter: &Meter,
        work: impl FnOnce(&mut Self) -> Result<T, Spent>,
    ) -> Option<T> {
        let cost = TICKS_PER_STEP * (1 + u64::from(self.count() > NEAR_NODES) + u64::from(self.count() > CACHED_NODES));
        self.steps_left = ticks / cost;
        let result = work(self);
        meter.charge((ticks / cost - self.steps_left + 1) * cost);
        result.ok()
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_full(&self) -> bool {
        self.count() >= MAX_NODES
    }

    pub fn variable(&mut self, level: Level) -> Edge {
        self.node(level, Edge::FALSE, Edge::TRUE)
    }

    pub fn and(&mut self, a: Edge, b: Edge) -> Built {
        let (a, b) = (a.min(b), a.max(b));
        if a == Edge::FALSE || a == !b {
            return Ok(Edge::FALSE);
        }
        if a == Edge::TRUE || a == b {
            return Ok(b);
        }
        self.cached(CacheKey([a.0, b.0, Edge::FALSE.0]), |this| {
            let level = this.level(a).min(this.level(b));
            let ([a0, a1], [b0, b1]) = (this.branches(a, level), this.branches(b, level));
            let (low, high) = (this.and(a0, b0)?, this.and(a1, b1)?);
            Ok(this.node(level, low, high))
        })
    }

    pub fn or(&mut self, a: Edge, b: Edge) -> Built {
        Ok(!self.and(!a, !b)?)
    }

    pub fn xor(&mut self, a: Edge, b: Edge) -> Built {
        self.ite(a.min(b), !a.max(b), a.max(b))
    }

    pub fn ite(&mut self, condition: Edge, then: Edge, otherwise: Edge) -> Built {
        match condition {
            _ if condition.is_negated() => self.ite(!condition, otherwise, then),
            _ if condition == Edge::FALSE || then == otherwise => Ok(otherwise),
            _ if then == Edge::TRUE || then == condition => self.or(condition, otherwise),
            _ if then == Edge::FALSE || then == !condition => self.and(!condition, otherwise),
            _ if otherwise == Edge::FALSE || otherwise == condition => self.and(condition, then),
            _ if otherwise == Edge::TRUE || otherwise == !condition => self.or(!condition, then),
            _ if then.is_negated() => Ok(!self.ite(condition, !then, !otherwise)?),
            _ => self.cached(CacheKey([condition.0, then.0, otherwise.0]), |this| {
                let operands = [condition, then, otherwise];
                let level = this.level(condition).min(this.level(then)).min(this.level(otherwise));
                let [[c0, c1], [t0, t1], [o0, o1]] = operands.map(|edge| this.branches(edge, level));
                let (low, high) = (this.ite(c0, t0, o0)?, this.ite(c1, t1, o1)?);
                Ok(this.node(level, low, high))
            }),
        }
    }

    /// The variables, in order, that are true in one solution of a function other than `FALSE`.
    pub fn solution(&self, mut edge: Edge) -> Vec<Level> {
        let mut set = Vec::new();
        while edge != Edge::TRUE {
            let level = self.level(edge);
            let [low, high] = self.branches(edge, level);
            set.extend((low == Edge::FALSE).then_some(level));
            edge = if low == Edge::FALSE { high } else { low };
        }
        set
    }

    fn level(&self, edge: Edge) -> Level {
        self.nodes[edge.node()].level
    }

    /// The two cofactors by the variable at `level`. The function must not test an earlier variable.
    fn branches(&self, edge: Edge, level: Level) -> [Edge; 2] {
        let node = self.nodes[edge.node()];
        if node.level == level { [node.low, node.high].map(|it| it.negated_if(edge.is_negated())) } else { [edge; 2] }
    }

    #[inline(always)]
    fn cached(&mut self, key: CacheKey, work: impl FnOnce(&mut Self) -> Built) -> Built {
        let (known, answer) = self.cache[place(key.0, self.cache.len())];
        if known == key {
            return Ok(answer);
        }
        self.spend(1)?;
        let answer = work(self)?;
        let slot = place(key.0, self.cache.len());
        self.cache[slot] = (key, answer);
        Ok(answer)
    }

    fn spend(&mut self, steps: u64) -> Result<(), Spent> {
        let is_allowed = self.steps_left > 0 && !self.is_full();
        self.steps_left = self.steps_left.saturating_sub(steps);
        if is_allowed { Ok(()) } else { Err(Spent) }
    }

    fn node(&mut self, level: Level, low: Edge, high: Edge) -> Edge {
        if low == high {
            return low;
        }
        let negate = low.is_negated();
        let node = Node { level, low: low.negated_if(negate), high: high.negated_if(negate) };
        let slot = self.slot(node);
        if self.slots[slot] == 0 {
            self.slots[slot] = self.nodes.len() as u32;
            self.nodes.push(node);
        }
        let edge = Edge(2 * self.slots[slot]).negated_if(negate);
        if 2 * self.nodes.len() > self.slots.len() {
            self.grow();
        }
        edge
    }

    /// The node's slot in the unique table, or the free slot that it would take.
    fn slot(&self, node: Node) -> usize {
        let mut slot = place([node.level, node.low.0, node.high.0], self.slots.len());
        while self.slots[slot] != 0 && self.nodes[self.slots[slot] as usize] != node {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }

    fn list_nodes(&mut self, slots: usize) {
        self.slots = vec![0; slots];
        for index in 1..self.nodes.len() {
            let slot = self.slot(self.nodes[index]);
            self.slots[slot] = index as u32;
        }
    }

    #[cold]
    fn grow(&mut self) {
        let size = self.slots.len() * if self.count() < CACHED_NODES { 4 } else { 2 };
        self.list_nodes(size);
        if size / 2 <= MAX_CACHE_ENTRIES {
            for entry in std::mem::replace(&mut self.cache, vec![Default::default(); size / 2]) {
                self.cache[place(entry.0.0, size / 2)] = entry;
            }
        }
    }
}

/// A hash below `size`, which is a power of two.
fn place([a, b, c]: [u32; 3], size: usize) -> usize {
    let mixed = (u64::from(a) << 32 | u64::from(b)).wrapping_add(u64::from(c).wrapping_mul(0xff51_afd7_ed55_8ccd));
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - size.trailing_zeros())) as usize
}
