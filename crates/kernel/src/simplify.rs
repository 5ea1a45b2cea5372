//! Rebuilds terms under the facts. A copy has the value of its original wherever the facts hold.

use super::facts::Facts;
use super::interval::range_of;
use super::linear::Linear;
use super::{Budget, Objection};
use cagen_ir::{Binary, Op, Term, Terms, Var, Word};

const TICKS_PER_VISIT: u64 = 20;

pub struct Simplifier<'a> {
    originals: &'a Terms,
    copies: Vec<Option<Term>>,
    pub facts: Facts,
    budget: Budget<'a>,
}

impl<'a> Simplifier<'a> {
    pub fn new(originals: &'a Terms, budget: Budget<'a>) -> Simplifier<'a> {
        let mut facts = Facts::default();
        facts.work += originals.count() as u64;
        Simplifier { originals, copies: vec![None; originals.count()], facts, budget }
    }

    /// The copy of a variable, if anything has read it.
    pub fn variable(&self, var: Var) -> Option<Term> {
        self.copies[self.originals.var(var).index()]
    }

    pub fn simplify(&mut self, root: Term) -> Result<Term, Objection> {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            self.budget.spend(TICKS_PER_VISIT + std::mem::take(&mut self.facts.work))?;
            match self.copies[term.index()].map_or_else(|| self.copy(term), Ok) {
                Ok(copy) => (self.copies[term.index()], _) = (Some(copy), pending.pop()),
                Err(operand) => pending.push(operand),
            }
        }
        Ok(self.operand(root).expect("the root is copied last"))
    }

    /// Fails with the term if it is not copied yet. The copy of a truth value is one by its range in the arena.
    fn operand(&mut self, term: Term) -> Result<Term, Term> {
        let copy = self.facts.resolve(self.copies[term.index()].ok_or(term)?);
        Ok(if self.originals.is_bool(term) { self.facts.confine(copy, self.originals.range(term)) } else { copy })
    }

    /// Fails with an operand that must be copied first. Operands that cannot matter are never copied.
    fn copy(&mut self, term: Term) -> Result<Term, Term> {
        let op = match self.originals.op(term) {
            Op::Const(value) => return Ok(self.facts.constant(value)),
            Op::Var(var) => return Ok(self.facts.new_variable(self.originals.word(var))),
            Op::Not(a) => Op::Not(self.operand(a)?),
            Op::Wrap(word, a) | Op::Fit(word, a) => Op::Wrap(word, self.operand(a)?),
            Op::Float(float, [a, b, c]) => Op::Float(float, [self.operand(a)?, self.operand(b)?, self.operand(c)?]),
            Op::Ite(condition, a, b) => match self.operand(condition)? {
                Term::TRUE => return self.operand(a),
                Term::FALSE => return self.operand(b),
                condition => Op::Ite(condition, self.operand(a)?, self.operand(b)?),
            },
            Op::Binary(op, a, b) => match (op, self.operand(a)?) {
                (Binary::And, Term::FALSE) => return Ok(Term::FALSE),
                (Binary::Or, Term::TRUE) if self.originals.is_bool(b) => return Ok(Term::TRUE),
                (_, left) => {
                    let right = self.operand(b)?;
                    if let Some(copy) = self.binary(op, left, right) {
                        return Ok(copy);
                    }
                    let left = self.facts.confine(left, self.originals.range(a));
                    Op::Binary(op, left, self.facts.confine(right, self.originals.range(b)))
                }
            },
        };
        Ok(self.facts.build(op).expect("the operands are no wider than their originals"))
    }

    /// `None` if a number would not fit 128 bits.
    fn binary(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        let facts = &mut self.facts;
        let addends: &[_] = match (op, facts.range(a).value(), facts.range(b).value()) {
            (Binary::Eq, _, Some(value)) if !facts.may_be(a, value) => return Some(Term::FALSE),
            (Binary::Add, ..) => &[(a, 1), (b, 1)],
            (Binary::Sub | Binary::Eq | Binary::Le, ..) => &[(a, 1), (b, -1)],
            (Binary::Mul, _, Some(factor)) => &[(a, factor)],
            (Binary::Mul, Some(factor), _) => &[(b, factor)],
            (Binary::And, _, Some(mask @ 3..)) if mask.count_ones() == mask.trailing_ones() => {
                return facts.build(Op::Wrap(Word::unsigned(mask.count_ones() as u8), a));
            }
            _ => return facts.build(Op::Binary(op, a, b)),
        };
        // The normal form loses what is known of the sums that it takes apart.
        let range = range_of(Op::Binary(op, a, b), |operand| facts.range(operand));
        if let Some(value) = range.value() {
            return Some(facts.constant(value));
        }
        let sum = Linear::of(facts, addends)?;
        let copy = match op {
            Binary::Eq => sum.is_zero(facts)?,
            Binary::Le => sum.is_at_most_zero(facts)?,
            _ => sum.term(facts)?,
        };
        facts.narrow(copy, range);
        Some(copy)
    }
}
