//! The common safety properties, as a synchronous observer that guesses nothing (Halbwachs, Lagnier and Raymond,
//! "Synchronous Observers and the Verification of Reactive Systems", 1993).
//!
//! The negation of `G (p => F[0,n] q)` never needs two things of the future at once. So its demands are alternatives,
//! any one of which refutes the property when it is met, and all can be followed together. The observer fails in the
//! same step as the tableau would, and its invariants are much simpler.

use super::{Literal, Tableau};
use cagen_ir::Term;
use cagen_model::Formula;

impl Tableau<'_, '_> {
    /// True in a step that refutes the property. None, with nothing added to the step, if that needs the tableau.
    pub(super) fn observe(&mut self) -> Option<Term> {
        let mut root = Literal { formula: self.formulas.len() - 1, positive: false };
        if !self.observable()[root.formula][0] {
            return None;
        }
        while let Formula::Not(a) = self.formulas[root.formula] {
            root = Literal { formula: a, positive: !root.positive };
        }
        match self.formulas[root.formula] {
            Formula::Until(a, b, None) if self.exact[a] == Some(Term::TRUE) => {
                self.demand(Literal { formula: b, ..root }, Term::TRUE)
            }
            _ => {
                let first = self.builder.is_first_step();
                self.demand(root, first);
            }
        }
        let literals =
            (0..=root.formula).rev().flat_map(|formula| [false, true].map(|positive| Literal { formula, positive }));
        let met: Vec<Term> = literals.filter_map(|literal| self.follow(literal)).collect();
        Some(self.builder.terms().disjunction(met))
    }

    /// By formula: whether its negation, and whether itself, can be followed without a guess.
    fn observable(&self) -> Vec<[bool; 2]> {
        let mut can: Vec<[bool; 2]> = Vec::new();
        let is_exact = |formula: usize| self.exact[formula].is_some();
        for (index, &formula) in self.formulas.iter().enumerate() {
            can.push(match formula {
                _ if is_exact(index) => [true; 2],
                Formula::Not(a) => [can[a][1], can[a][0]],
                Formula::And(a, b) => {
                    [can[a][0] && can[b][0], (is_exact(a) && can[b][1]) || (is_exact(b) && can[a][1])]
                }
                // A longer delay would be a shift register here, which is harder to reason about than a timer.
                Formula::Next(a, 1) => can[a],
                Formula::Until(a, b, bound) if is_exact(a) => [bound.is_some() && is_exact(b), can[b][1]],
                _ => [false; 2],
            });
        }
        can
    }

    /// Passes the literal's demands on, or says when one of them is met.
    fn follow(&mut self, literal: Literal) -> Option<Term> {
        let Literal { formula, positive } = literal;
        let when = Some(self.demanded[formula][usize::from(positive)]).filter(|&when| when != Term::FALSE)?;
        if let Some(value) = self.exact[formula] {
            let value = self.signed(value, positive);
            return Some(self.builder.terms().and(when, value));
        }
        let operand = |formula| Literal { formula, positive };
        match self.formulas[formula] {
            Formula::Not(a) => self.demand(Literal { formula: a, positive: !positive }, when),
            Formula::And(a, b) if positive => {
                let (now, later) = self.exact[a].map(|now| (now, b)).or(self.exact[b].map(|now| (now, a)))?;
                let when = self.builder.terms().and(when, now);
                self.demand(operand(later), when);
            }
            Formula::And(a, b) => [a, b].into_iter().for_each(|either| self.demand(operand(either), when)),
            Formula::Next(a, steps) => {
                let due = self.delayed(formula, when, steps).1;
                self.demand(operand(a), due);
            }
            // It is met by any `b` that comes while `a` lasts, in time after the latest demand.
            Formula::Until(a, b, bound) if positive => {
                let is_open = self.waiting(formula, when, self.exact[a]?, bound);
                self.demand(operand(b), is_open);
            }
            Formula::Until(a, b, bound) => {
                return Some(self.overdue(formula, when, self.exact[a]?, self.exact[b]?, bound?));
            }
            Formula::Atom(_) | Formula::Yesterday(..) | Formula::Since(..) => unreachable!("the past is exact here"),
        }
        None
    }

    /// Whether something `began` at most `bound` steps ago, and `stays` has held from then until the step before.
    fn waiting(&mut self, formula: usize, began: Term, stays: Term, bound: Option<u64>) -> Term {
        let stayed = if stays == Term::TRUE { stays } else { self.delayed(formula, stays, 1).1 };
        self.since(formula, stayed, began, bound)
    }

    /// Whether `stays U[0,bound] ends` fails now for the oldest open demand, which is the first to do so.
    fn overdue(&mut self, formula: usize, began: Term, stays: Term, ends: Term, bound: u64) -> Term {
        let timer = self.timer(formula, bound, Term::FALSE);
        let terms = self.builder.terms();
        let is_open = terms.or(began, timer.is_running);
        let is_unmet = terms.ite(ends, Term::FALSE, is_open);
        let can_wait = terms.and(stays, timer.has_time);
        let (goes_on, fails) = (terms.and(is_unmet, can_wait), terms.ite(can_wait, Term::FALSE, is_unmet));
        timer.tick(self.builder, goes_on);
        fails
    }
}
