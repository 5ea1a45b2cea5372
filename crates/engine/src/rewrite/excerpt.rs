//! Copies a part of a graph into a new one, and simplifies it again on the way.
//!
//! Each copy gets the range of its original, and nothing else is assumed unless the caller says so. So every solution
//! of the source's facts is one of the excerpt's, and what is refuted there is refuted in the source.

use super::{Graph, Id, Node};
use cagen_ir::Range;
use rustc_hash::FxHashMap;

/// A method returns `None` if a sum grows too large. Once `graph` is contradictory, copies mean nothing.
pub struct Excerpt<'a> {
    source: &'a Graph,
    pub graph: Graph,
    copies: FxHashMap<Id, Id>,
}

impl<'a> Excerpt<'a> {
    pub fn of(source: &'a Graph) -> Excerpt<'a> {
        Excerpt { source, graph: Graph::default(), copies: FxHashMap::default() }
    }

    /// Assumes that the node lies in the range. It simplifies only what is copied afterwards.
    pub fn assume(&mut self, id: Id, range: Range) -> Option<()> {
        // A fact can fix the value of a node, whose plain copy then is a constant that says nothing.
        for operand in self.source.node(id).operands() {
            self.copy(operand)?;
        }
        let copy = if *self.source.node(id) == Node::Var { self.copy(id)? } else { self.build(id)? };
        self.graph.narrow(copy, range);
        Some(())
    }

    /// The copy of a variable is a variable or a constant. Operands that cannot matter are never copied.
    pub fn copy(&mut self, root: Id) -> Option<Id> {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            self.graph.work += 30;
            if !self.copies.contains_key(&id) {
                let copy = match (self.source.value(id), self.missing_operand(id)) {
                    (Some(value), _) => self.graph.constant(value),
                    (None, Some(operand)) => {
                        pending.push(operand);
                        continue;
                    }
                    (None, None) => self.build(id)?,
                };
                self.graph.narrow(copy, self.source.range(id));
                self.copies.insert(id, copy);
            }
            pending.pop();
        }
        Some(self.copies[&root])
    }

    /// The value of a node that is copied and has only one.
    fn value(&self, id: Id) -> Option<i128> {
        self.graph.value(*self.copies.get(&id)?)
    }

    /// The operand that a choice or a conjunction comes down to.
    fn decisive_operand(&self, id: Id) -> Option<Id> {
        match *self.source.node(id) {
            Node::Ite(condition, a, b) => Some(if self.value(condition)? != 0 { a } else { b }),
            Node::And(a, b) => [a, b].into_iter().find(|&it| self.value(it) == Some(0)),
            _ => None,
        }
    }

    fn missing_operand(&self, id: Id) -> Option<Id> {
        let is_missing = |operand: &Id| !self.copies.contains_key(operand);
        match self.decisive_operand(id) {
            _ if self.graph.contradictory => None,
            Some(operand) => Some(operand).filter(is_missing),
            None => self.source.node(id).operands().find(is_missing),
        }
    }

    fn build(&mut self, id: Id) -> Option<Id> {
        if self.graph.contradictory {
            return Some(Id::FALSE);
        }
        let (decisive, graph) = (self.decisive_operand(id), &mut self.graph);
        let mut of = |operand: Id| graph.resolve(self.copies[&operand]);
        if let Some(operand) = decisive {
            return Some(of(operand));
        }
        let operands: Vec<Id> = self.source.node(id).operands().map(of).collect();
        Some(match (self.source.node(id), &operands[..]) {
            (&Node::Const(value), _) => graph.constant(value),
            (Node::Var, _) => graph.variable_in(self.source.var(id), self.source.range(id)),
            (Node::Sum(sum), _) => {
                let parts: Vec<_> = operands.iter().zip(&sum.terms).map(|(&copy, term)| (copy, term.1)).collect();
                graph.weighted(&parts, sum.offset)?
            }
            (Node::Not(_), &[a]) => graph.not(a),
            (Node::And(..), &[a, b]) => graph.and(a, b),
            (Node::Xor(..), &[a, b]) => graph.xor(a, b),
            (Node::Ite(..), &[condition, a, b]) => graph.ite(condition, a, b),
            (&Node::AtMost(_, bound), &[a]) => {
                let excess = graph.flatten(&[(a, 1)], bound.checked_neg()?)?;
                graph.not_positive(&excess)
            }
            (&Node::Equals(_, value), &[a]) => {
                let excess = graph.flatten(&[(a, 1)], value.checked_neg()?)?;
                graph.is_zero(&excess)
            }
            (&Node::Wrap(word, _), &[a]) => graph.wrap(word, a),
            (&Node::Binary(op, ..), &[a, b]) => {
                op.range(graph.range(a), graph.range(b)).map(|_| graph.binary(op, a, b))?
            }
            (&Node::Float(float, _), &[a, b, c]) => graph.float(float, [a, b, c]),
            _ => unreachable!("each operator has its operands"),
        })
    }
}
