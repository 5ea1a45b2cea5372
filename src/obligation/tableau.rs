//! An `ltl` property as a safety check.
//!
//! The step carries a tableau of the negated property. Each subformula that looks into the future is *demanded* by
//! its parents; it passes the demand on to its operands, now or through a register for the next step, and guesses
//! where it has a choice. Subformulas without a future have exact values. A run refutes the property once all
//! demands are met and none is pending, or when it closes a loop in which no "until" is put off for ever (the
//! liveness-to-safety translation of Biere, Artho and Schuppan).

use super::builder::Builder;
use super::{Action, Expansion, Failure, FailureKind};
use crate::cfront::LoopBounds;
use crate::declaration::Scalar;
use crate::engine::{self, Limits, Stop};
use crate::ir::{GateKind, Import, Register, Term, Word};
use crate::model::{Formula, TemporalProperty};

/// A formula, or else its negation.
#[derive(Clone, Copy)]
struct Literal {
    formula: usize,
    positive: bool,
}

pub struct Tableau<'b, 'm> {
    builder: &'b mut Builder<'m>,
    formulas: &'b [Formula],
    /// By formula, for those without a future.
    exact: Vec<Option<Term>>,
    /// By formula: when its negation, and when itself, must hold.
    demanded: Vec<[Term; 2]>,
    /// No demand of this step is contradicted.
    met: Term,
    /// The demands that are handed to the next step.
    pending: Vec<Term>,
    /// Those of them that must not stay for ever.
    eventualities: Vec<Term>,
    /// Some demand may rightly stay for ever.
    needs_loop: bool,
}

impl<'b, 'm> Tableau<'b, 'm> {
    pub fn new(builder: &'b mut Builder<'m>, formulas: &'b [Formula], mut import: Import) -> Self {
        let (exact, pending, eventualities) = Default::default();
        let demanded = vec![[Term::FALSE; 2]; formulas.len()];
        let mut tableau =
            Tableau { builder, formulas, exact, demanded, met: Term::TRUE, pending, eventualities, needs_loop: false };
        for (formula, &shape) in formulas.iter().enumerate() {
            let exact = |operand: usize| tableau.exact[operand];
            let value = match shape {
                Formula::Atom(term) => Some(import.term(tableau.builder.terms(), term)),
                Formula::Not(a) => exact(a).map(|a| tableau.builder.terms().not(a)),
                Formula::And(a, b) => exact(a).zip(exact(b)).map(|(a, b)| tableau.builder.terms().and(a, b)),
                Formula::Yesterday(a) => exact(a).map(|a| tableau.yesterday(formula, a)),
                Formula::Since(a, b) => exact(a).zip(exact(b)).map(|(a, b)| tableau.since(formula, a, b)),
                Formula::Next(_) | Formula::Until(..) => None,
            };
            tableau.exact.push(value);
        }
        tableau
    }

    fn yesterday(&mut self, formula: usize, value: Term) -> Term {
        let before = self.builder.flag(format!("ltl.f{formula}.before"), false);
        self.builder.store(before, value);
        before.value
    }

    fn since(&mut self, formula: usize, stays: Term, began: Term) -> Term {
        let before = self.builder.flag(format!("ltl.f{formula}.before"), false);
        let lasts = self.builder.terms().and(stays, before.value);
        let now = self.builder.terms().or(began, lasts);
        self.builder.store(before, now);
        now
    }

    /// Adds the check that fails once a run has refuted the property.
    pub fn refute(mut self, property: &TemporalProperty, limits: &Limits) -> Result<(), Stop> {
        let first = self.builder.flag("ltl.first".to_owned(), true);
        self.builder.store(first, Term::FALSE);
        self.demand(Literal { formula: self.formulas.len() - 1, positive: false }, first.value);
        for formula in (0..self.formulas.len()).rev() {
            [false, true].into_iter().for_each(|positive| self.pass_on(Literal { formula, positive }));
        }
        // A wrong guess must not end the run, which may still come to a run-time error.
        let plausible = self.builder.flag("ltl.plausible".to_owned(), true);
        let still = self.builder.terms().and(plausible.value, self.met);
        let still = self.builder.define("ltl.still_plausible".to_owned(), Word::BOOL, still, Some(property.span));
        self.builder.store(plausible, still);

        let any_pending = self.builder.terms().disjunction(self.pending.iter().copied());
        let settled = self.builder.terms().not(any_pending);
        let complete = if self.needs_loop { self.closed_loop(still, settled, limits)? } else { settled };
        let refuted = self.builder.terms().and(still, complete);
        let holds = self.builder.terms().not(refuted);
        let message = format!("the temporal property `{}` is violated", property.name);
        self.builder
            .check(holds, Failure { kind: FailureKind::Property, message, span: property.span, suspects: Vec::new() });
        Ok(())
    }

    /// Guesses where a loop starts. Inside it the result says that it closes fairly; before it, that all is `settled`.
    fn closed_loop(&mut self, plausible: Term, settled: Term, limits: &Limits) -> Result<Term, Stop> {
        let builder = &mut *self.builder;
        let registers = builder.influences(self.pending.iter().copied().chain([plausible]), limits)?;
        let (entered, starts) =
            (builder.flag("loop.entered".to_owned(), false), builder.choose("loop.starts".to_owned(), &Scalar::Bool));
        let inside = builder.terms().or(entered.value, starts);
        builder.store(entered, inside);
        builder.step.in_loop = Some(inside);
        let mut closed = Term::TRUE;
        for register in registers {
            let (word, now) = (builder.step.terms.word(register.var), builder.step.terms.var(register.var));
            let copy = builder.memory(format!("loop.{}", builder.step.name(register.var)), word, register.initial);
            let at_start = builder.terms().ite(entered.value, copy.value, now);
            builder.store(copy, at_start);
            let returns = builder.terms().eq(register.next, at_start);
            closed = builder.terms().and(closed, returns);
        }
        for (index, &put_off) in self.eventualities.iter().enumerate() {
            let seen = builder.flag(format!("loop.fair{index}"), false);
            let fair = builder.terms().implies(put_off, seen.value);
            let fair = builder.terms().and(inside, fair);
            builder.store(seen, fair);
            closed = builder.terms().and(closed, fair);
        }
        Ok(builder.terms().ite(inside, closed, settled))
    }

    fn demand(&mut self, literal: Literal, when: Term) {
        let demanded = &mut self.demanded[literal.formula][usize::from(literal.positive)];
        *demanded = self.builder.terms().or(*demanded, when);
    }

    fn require(&mut self, value: Term, when: Term) {
        let met = self.builder.terms().implies(when, value);
        self.met = self.builder.terms().and(self.met, met);
    }

    fn signed(&mut self, value: Term, positive: bool) -> Term {
        if positive { value } else { self.builder.terms().not(value) }
    }

    /// True only where the literal holds, and able to be true wherever it does: a guess unless the value is exact.
    /// A guess counts only `when` asked for. Also yields where it was asked for in vain.
    fn attempt(&mut self, literal: Literal, when: Term) -> (Term, Term) {
        let value = match self.exact[literal.formula] {
            Some(value) => self.signed(value, literal.positive),
            None => self.builder.choose(format!("ltl.f{}.guess", literal.formula), &Scalar::Bool),
        };
        let terms = self.builder.terms();
        let (succeeds, otherwise) = (terms.and(when, value), terms.not(value));
        let fails = terms.and(when, otherwise);
        if self.exact[literal.formula].is_none() {
            self.demand(literal, succeeds);
        }
        (succeeds, fails)
    }

    /// An estimate of a formula's value that errs only against the `literal` that it is part of.
    fn estimate(&mut self, formula: usize, literal: Literal) -> Term {
        let (holds, _) = self.attempt(Literal { formula, ..literal }, Term::TRUE);
        self.signed(holds, literal.positive)
    }

    fn pass_on(&mut self, literal: Literal) {
        let Literal { formula, positive } = literal;
        let when = self.demanded[formula][usize::from(positive)];
        // What is never demanded gets no registers and no guesses.
        if when == Term::FALSE {
            return;
        }
        let operand = |formula| Literal { formula, positive };
        let value = match (self.exact[formula], self.formulas[formula]) {
            (Some(value), _) => value,
            (None, Formula::Atom(_)) => unreachable!("an atom is exact"),
            (None, Formula::Not(a)) => return self.demand(Literal { formula: a, positive: !positive }, when),
            (None, Formula::And(a, b)) if positive => {
                return [a, b].into_iter().for_each(|x| self.demand(operand(x), when));
            }
            (None, Formula::And(a, b)) => {
                let (tried, fallback) = if self.exact[b].is_some() { (b, a) } else { (a, b) };
                let (_, fails) = self.attempt(operand(tried), when);
                return self.demand(operand(fallback), fails);
            }
            (None, Formula::Next(a)) => {
                let due = self.builder.flag(format!("ltl.f{formula}.due"), false);
                self.builder.store(due, when);
                self.pending.push(when);
                return self.demand(operand(a), due.value);
            }
            (None, Formula::Until(a, b)) => return self.until(literal, operand(a), operand(b), when),
            (None, Formula::Yesterday(a)) => {
                let a = self.estimate(a, literal);
                self.yesterday(formula, a)
            }
            (None, Formula::Since(a, b)) => {
                let (a, b) = (self.estimate(a, literal), self.estimate(b, literal));
                self.since(formula, a, b)
            }
        };
        let value = self.signed(value, positive);
        self.require(value, when);
    }

    /// `a U b` ends when `b` holds and needs `a` till then. Its negation needs `!b` throughout and ends with `!a`.
    fn until(&mut self, literal: Literal, a: Literal, b: Literal, when: Term) {
        let due = self.builder.flag(format!("ltl.f{}.due", literal.formula), false);
        let when = self.builder.terms().or(when, due.value);
        let (_, goes_on) = self.attempt(if literal.positive { b } else { a }, when);
        self.builder.store(due, goes_on);
        self.pending.push(goes_on);
        if literal.positive {
            self.demand(a, goes_on);
            self.eventualities.push(goes_on);
        } else {
            self.demand(b, when);
            self.needs_loop = true;
        }
    }
}

impl Builder<'_> {
    /// The registers that the assumptions so far or the `roots` depend on, in any number of steps. Only these need to
    /// repeat in a loop, so an idle counter does not make it endlessly long.
    fn influences(&mut self, roots: impl Iterator<Item = Term>, limits: &Limits) -> Result<Vec<Register>, Stop> {
        let (own_actions, step) = (self.step.actions.len(), &mut self.step);
        step.actions.extend(roots.map(|holds| Action::Assume { holds, meaning: String::new() }));
        let Expansion { step: expanded, mut system, .. } =
            step.expand_within(&self.model.program, &LoopBounds::default().exact(), limits)?;
        // Code that is not fully unrolled may hide a dependence.
        let is_partial = expanded.failures().any(Failure::is_obstacle);
        step.actions.truncate(own_actions);
        if is_partial {
            return Ok(step.registers.clone());
        }
        system.gates.retain(|gate| gate.kind == GateKind::Assume);
        Ok(engine::simplify(&system).1.into_iter().map(|index| step.registers[index]).collect())
    }
}
