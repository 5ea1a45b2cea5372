//! Carries terms of the intermediate form into a graph.

use super::{Graph, Id};
use cagen_ir::{Binary, Op, Range, Term, Terms, Var};

const MAX_ADDENDS: usize = 600;

/// A variable that is not bound becomes a new variable of the graph.
pub struct Rewriter<'a> {
    terms: &'a Terms,
    copies: Vec<Option<Id>>,
    /// Whether [`Op::Fit`] may be read as its operand.
    trusts_fit: bool,
    pending: Vec<Term>,
}

impl<'a> Rewriter<'a> {
    /// Every term keeps its value.
    pub fn exact(terms: &'a Terms) -> Rewriter<'a> {
        Rewriter { terms, copies: vec![None; terms.count()], trusts_fit: false, pending: Vec::new() }
    }

    /// For the gates and next values of a system. After an overflow, which a gate reports, terms may differ.
    pub fn of_step(terms: &'a Terms) -> Rewriter<'a> {
        Rewriter { trusts_fit: true, ..Rewriter::exact(terms) }
    }

    pub fn bind(&mut self, var: Var, value: Id) {
        self.copies[self.terms.var(var).index()] = Some(value);
    }

    /// What stands for the variable, if anything has read it.
    pub fn variable(&self, var: Var) -> Option<Id> {
        self.copies[self.terms.var(var).index()]
    }

    /// Assumes a truth value conjunct by conjunct, so that each simplifies the next.
    pub fn assume(&mut self, graph: &mut Graph, fact: Term) {
        if !matches!(self.terms.op(fact), Op::Not(_) | Op::Binary(Binary::And, ..)) {
            let copy = self.truth(graph, fact);
            return graph.narrow(copy, Range::point(1));
        }
        for (term, holds) in self.terms.conjuncts(fact, true) {
            let copy = self.truth(graph, term);
            graph.narrow(copy, Range::point(holds.into()));
        }
    }

    pub fn truth(&mut self, graph: &mut Graph, term: Term) -> Id {
        let copy = self.term(graph, term);
        graph.confine(copy, Range::BOOL)
    }

    pub fn term(&mut self, graph: &mut Graph, root: Term) -> Id {
        self.pending.push(root);
        while let Some(&term) = self.pending.last() {
            graph.work += 8;
            if self.copies[term.index()].is_none()
                && let Some(addends) = self.addends(term)
            {
                let waiting = self.pending.len();
                self.pending.extend(addends.iter().rev().filter(|addend| self.copies[addend.index()].is_none()));
                if self.pending.len() > waiting {
                    continue;
                }
                let parts: Vec<_> = addends.iter().rev().filter_map(|it| Some((self.copies[it.index()]?, 1))).collect();
                self.copies[term.index()] = graph.weighted(&parts, 0);
            }
            if self.copies[term.index()].is_none() {
                match self.copy(graph, term) {
                    Ok(copy) => self.copies[term.index()] = Some(copy),
                    Err(operand) => {
                        self.pending.push(operand);
                        continue;
                    }
                }
            }
            self.pending.pop();
        }
        self.operand(graph, root).expect("the root is copied last")
    }

    /// The terms of a long chain of additions. Adding them at once saves building every partial sum.
    fn addends(&self, root: Term) -> Option<Vec<Term>> {
        let is_sum = |term: Term| matches!(self.terms.op(term), Op::Binary(Binary::Add, ..));
        let (mut pending, mut addends) = (is_sum(root).then(|| vec![root])?, Vec::new());
        while let Some(term) = pending.pop() {
            if is_sum(term) && self.copies[term.index()].is_none() && pending.len() + addends.len() < MAX_ADDENDS {
                pending.extend(self.terms.op(term).operands());
            } else {
                addends.push(term);
            }
        }
        addends.sort_unstable();
        (addends.len() > 4).then_some(addends)
    }

    fn operand(&self, graph: &mut Graph, term: Term) -> Result<Id, Term> {
        self.copies[term.index()].map(|copy| graph.resolve(copy)).ok_or(term)
    }

    /// An operand within the range that it has in the source, which it leaves only after an overflow.
    fn confined(&self, graph: &mut Graph, term: Term) -> Result<Id, Term> {
        let copy = self.operand(graph, term)?;
        Ok(graph.confine(copy, self.terms.range(term)))
    }

    /// Fails with an operand that must be copied first. Operands that cannot matter are never copied.
    fn copy(&self, graph: &mut Graph, term: Term) -> Result<Id, Term> {
        Ok(match self.terms.op(term) {
            Op::Const(value) => graph.constant(value),
            Op::Var(var) => graph.variable(self.terms, var),
            Op::Not(a) => {
                let a = self.confined(graph, a)?;
                graph.not(a)
            }
            Op::Ite(condition, a, b) => match self.confined(graph, condition)? {
                Id::TRUE => self.operand(graph, a)?,
                Id::FALSE => self.operand(graph, b)?,
                condition => {
                    let (a, b) = (self.operand(graph, a)?, self.operand(graph, b)?);
                    graph.ite(condition, a, b)
                }
            },
            Op::Float(float, [a, b, c]) => {
                let operands = [self.operand(graph, a)?, self.operand(graph, b)?, self.operand(graph, c)?];
                graph.float(float, operands)
            }
            Op::Fit(_, a) if self.trusts_fit => self.operand(graph, a)?,
            Op::Wrap(word, a) | Op::Fit(word, a) => {
                let a = self.operand(graph, a)?;
                graph.wrap(word, a)
            }
            Op::Binary(op, a, b) => {
                let mut left = self.operand(graph, a)?;
                match (op, left) {
                    (Binary::And | Binary::Mul, Id::FALSE) => return Ok(left),
                    (Binary::Or, Id::TRUE) if self.terms.is_bool(b) => return Ok(left),
                    _ => {}
                }
                let is_shift = matches!(op, Binary::Shl | Binary::Shr);
                let mut right = if is_shift { self.confined(graph, b)? } else { self.operand(graph, b)? };
                match op {
                    Binary::And if graph.is_bool(left) && graph.is_bool(right) => return Ok(graph.and(left, right)),
                    Binary::Or if graph.is_bool(left) && graph.is_bool(right) => return Ok(graph.or(left, right)),
                    _ => {}
                }
                if op.range(graph.range(left), graph.range(right)).is_none() {
                    (left, right) = (self.confined(graph, a)?, self.confined(graph, b)?);
                }
                graph.binary(op, left, right)
            }
        })
    }
}
