//! Word-level rewriting: terms in normal form, under a growing set of facts.
//!
//! Every query to a solver is built here first. Sums are flattened and comparisons scaled, so that two spellings of a
//! formula become one node. A fact narrows ranges (interval constraint propagation) and replaces variables in all that
//! is built after it, which decides most queries before a solver starts. Whatever a graph says holds only where its
//! facts do.

mod arithmetic;
mod excerpt;
mod facts;
mod import;
mod interpolation;
mod linear;
mod logic;
mod parts;
mod step;
mod support;

pub use excerpt::Excerpt;
pub use import::Rewriter;
pub use linear::{Linear, collect, divide_range};
pub use parts::Claim;
pub use step::Step;
pub use support::{MAX_LOCAL, Supports};

use cagen_ir::{Binary, Float, Range, Terms, Var, Word};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

/// A node's operands are older than it. A truth value is any node whose range lies in `0..=1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u32);

impl Id {
    pub const FALSE: Id = Id(0);
    pub const TRUE: Id = Id(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(i128),
    Var,
    Sum(Rc<Linear>),
    Not(Id),
    And(Id, Id),
    Xor(Id, Id),
    Ite(Id, Id, Id),
    AtMost(Id, i128),
    Equals(Id, i128),
    Wrap(Word, Id),
    /// What is not linear, or is too large to be flattened. Never `Min` or `Max`.
    Binary(Binary, Id, Id),
    Float(Float, [Id; 3]),
}

impl Node {
    /// For the `values` of all older nodes. A variable has none of its own.
    #[inline(always)]
    pub fn value(&self, values: &[i128]) -> Option<i128> {
        let of = |id: Id| values[id.index()];
        Some(match *self {
            Node::Const(value) => value,
            Node::Var => return None,
            Node::Sum(ref sum) => sum.terms.iter().fold(sum.offset, |total, &(a, factor)| total + factor * of(a)),
            Node::Not(a) => 1 - of(a),
            Node::And(a, b) => of(a) & of(b),
            Node::Xor(a, b) => of(a) ^ of(b),
            Node::Ite(c, a, b) => of(if of(c) != 0 { a } else { b }),
            Node::AtMost(a, bound) => (of(a) <= bound).into(),
            Node::Equals(a, value) => (of(a) == value).into(),
            Node::Wrap(word, a) => word.wrap(of(a)),
            Node::Binary(op, a, b) => op.apply(of(a), of(b)),
            Node::Float(float, operands) => float.apply(operands.map(of)),
        })
    }

    pub fn operands(&self) -> impl Iterator<Item = Id> {
        let (fixed, summed): ([Option<Id>; 3], &[(Id, i128)]) = match *self {
            Node::Const(_) | Node::Var => ([None; 3], &[]),
            Node::Sum(ref sum) => ([None; 3], &sum.terms),
            Node::Not(a) | Node::AtMost(a, _) | Node::Equals(a, _) | Node::Wrap(_, a) => ([Some(a), None, None], &[]),
            Node::And(a, b) | Node::Xor(a, b) | Node::Binary(_, a, b) => ([Some(a), Some(b), None], &[]),
            Node::Ite(c, a, b) => ([Some(c), Some(a), Some(b)], &[]),
            Node::Float(_, operands) => (operands.map(Some), &[]),
        };
        fixed.into_iter().flatten().chain(summed.iter().map(|&(id, _)| id))
    }
}

#[derive(Clone)]
struct Slot {
    node: Node,
    /// Follows from the operands' ranges.
    natural: Range,
    /// Follows from the facts.
    range: Range,
    /// For a variable, what a fact says it equals.
    alias: Option<Id>,
}

#[derive(Clone)]
pub struct Graph {
    slots: Vec<Slot>,
    interned: FxHashMap<Node, Id>,
    variables: Vec<(Id, Var)>,
    facts: Vec<(Id, Range)>,
    contradictory: bool,
    has_floats: bool,
    /// A comparison moves past one division only, so that building never recurses deeply.
    is_undoing_division: bool,
    /// How many interpolations are being resolved, one within the other.
    dimensions: u8,
    /// Ticks that have not been charged yet.
    work: u64,
}

impl Default for Graph {
    fn default() -> Graph {
        let mut graph = Graph {
            slots: Vec::with_capacity(128),
            interned: FxHashMap::with_capacity_and_hasher(100, Default::default()),
            variables: Vec::new(),
            facts: Vec::new(),
            contradictory: false,
            has_floats: false,
            is_undoing_division: false,
            dimensions: 0,
            work: 2000,
        };
        for value in [0, 1] {
            graph.insert(Node::Const(value), Range::point(value));
        }
        graph
    }
}

impl Graph {
    pub fn constant(&mut self, value: i128) -> Id {
        match value {
            0 => Id::FALSE,
            1 => Id::TRUE,
            _ => self.insert(Node::Const(value), Range::point(value)),
        }
    }

    /// A value of `var`. Each step of a run has its own.
    pub fn variable(&mut self, terms: &Terms, var: Var) -> Id {
        self.variable_in(var, terms.word(var).range())
    }

    fn variable_in(&mut self, var: Var, range: Range) -> Id {
        let id = Id(self.slots.len() as u32);
        self.slots.push(Slot { node: Node::Var, natural: range, range, alias: None });
        self.variables.push((id, var));
        id
    }

    /// Lets a node take any value of its range, whatever its operands are. It is not listed among the variables.
    pub fn forget(&mut self, id: Id) {
        let slot = &mut self.slots[id.index()];
        (slot.node, slot.natural) = (Node::Var, slot.range);
    }

    pub fn variables(&self) -> &[(Id, Var)] {
        &self.variables
    }

    /// What a variable is a value of.
    pub fn var(&self, variable: Id) -> Var {
        self.variables[self.variables.partition_point(|it| it.0 < variable)].1
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// Every node, operands first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.slots.len() as u32).map(Id)
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.slots[id.index()].node
    }

    pub fn range(&self, id: Id) -> Range {
        self.slots[id.index()].range
    }

    /// The range that the node has without the facts that are about itself.
    pub fn natural_range(&self, id: Id) -> Range {
        self.slots[id.index()].natural
    }

    pub fn value(&self, id: Id) -> Option<i128> {
        self.range(id).value()
    }

    /// What a fact says that a variable equals. Following these never leads back.
    pub fn alias(&self, id: Id) -> Option<Id> {
        self.slots[id.index()].alias
    }

    pub fn is_bool(&self, id: Id) -> bool {
        self.range(id).within(Range::BOOL)
    }

    /// All that was assumed, as ranges that a solver must impose on nodes. The list only grows.
    pub fn facts(&self) -> &[(Id, Range)] {
        &self.facts
    }

    /// Whether the facts are already known to exclude each other.
    pub fn is_contradictory(&self) -> bool {
        self.contradictory
    }

    pub fn has_floats(&self) -> bool {
        self.has_floats
    }

    /// The ticks spent since the last call.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    /// The values of all nodes for given values of the variables, or `None` if these break a fact.
    pub fn evaluate(&self, variable: impl Fn(Id) -> i128) -> Option<Vec<i128>> {
        let mut values: Vec<i128> = Vec::with_capacity(self.count());
        for id in self.all() {
            let value = self.node(id).value(&values).unwrap_or_else(|| variable(id));
            if !self.range(id).contains(value) {
                return None;
            }
            values.push(value);
        }
        (!self.contradictory).then_some(values)
    }

    /// The node, or its value if it can have only one. `range` follows from the operands' ranges.
    fn intern(&mut self, node: Node, range: Range) -> Id {
        if let Some(value) = range.value() {
            return self.constant(value);
        }
        let id = self.insert(node, range);
        self.tighten(id, range);
        self.value(id).map_or(id, |value| self.constant(value))
    }

    fn insert(&mut self, node: Node, range: Range) -> Id {
        self.work += 120;
        match self.interned.entry(node) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.slots.push(Slot { node: new.key().clone(), natural: range, range, alias: None });
                *new.insert(Id(self.slots.len() as u32 - 1))
            }
        }
    }

    /// Notes a range that follows from what is known, and tells whether that narrowed the node.
    fn tighten(&mut self, id: Id, range: Range) -> bool {
        let known = &mut self.slots[id.index()].range;
        match known.intersect(range) {
            Some(both) => std::mem::replace(known, both) != both,
            None => {
                self.contradictory = true;
                false
            }
        }
    }
}

/// The value of the range that is nearest to `value`.
pub fn nearest(range: Range, value: i128) -> i128 {
    value.clamp(range.lo, range.hi)
}
