//! An `ltl` property as a safety check.
//!
//! The step carries a tableau of the negated property. Each subformula that looks into the future is *demanded* by
//! its parents; it passes the demand on to its operands, now or through a register for the next step, and guesses
//! where it has a choice. Subformulas without a future have exact values. A run refutes the property once all
//! demands are met and none is pending, or when it closes a loop in which no "until" is put off for ever (the
//! liveness-to-safety translation of Biere, Artho and Schuppan, "Liveness Checking as Safety Checking", 2002).
//!
//! A bounded operator costs one timer, however large its bound. Of several open deadlines only the oldest matters,
//! and of several spans in which something must hold only the newest.

mod observer;

use super::builder::Builder;
use super::reading::Reading;
use super::timer::Timer;
use super::{Action, Expansion, Failure, FailureKind};
use cagen_cfront::LoopBounds;
use cagen_declaration::Scalar;
use cagen_engine::{Limits, Stop};
use cagen_ir::{GateKind, Register, Term, Word};
use cagen_model::{Formula, Property, counted_delays};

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
    /// By formula: a timer measures its delay.
    counted: Vec<bool>,
    /// By formula: when its negation, and when itself, must hold.
    demanded: Vec<[Term; 2]>,
    /// No demand of this step is contradicted.
    met: Term,
    /// The demands that are handed to the next step.
    pending: Vec<Term>,
    /// Those of them that must not stay for ever.
    eventualities: Vec<Term>,
    /// The timers of demands, each with when it runs on.
    timers: Vec<(Timer, Term)>,
    /// Some demand may rightly stay for ever.
    needs_loop: bool,
}

impl<'b, 'm> Tableau<'b, 'm> {
    pub fn new(builder: &'b mut Builder<'m>, formulas: &'b [Formula], mut reading: Reading) -> Self {
        let (exact, pending, eventualities, timers) = Default::default();
        let (demanded, counted) = (vec![[Term::FALSE; 2]; formulas.len()], counted_delays(formulas));
        let mut tableau = Tableau {
            builder,
            formulas,
            exact,
            counted,
            demanded,
            met: Term::TRUE,
            pending,
            eventualities,
            timers,
            needs_loop: false,
        };
        for (formula, &shape) in formulas.iter().enumerate() {
            let exact = |operand: usize| tableau.exact[operand];
            let value = match shape {
                Formula::Atom(term) => Some(reading.value(tableau.builder, term)),
                Formula::Not(a) => exact(a).map(|a| tableau.builder.terms().not(a)),
                Formula::And(a, b) => exact(a).zip(exact(b)).map(|(a, b)| tableau.builder.terms().and(a, b)),
                Formula::Yesterday(..) if tableau.counted[formula] => None,
                Formula::Yesterday(a, steps) => exact(a).map(|a| tableau.delayed(formula, a, steps).1),
                Formula::Since(a, b, bound) => exact(a).zip(exact(b)).map(|(a, b)| tableau.since(formula, a, b, bound)),
                Formula::Next(..) | Formula::Until(..) => None,
            };
            tableau.exact.push(value);
        }
        tableau
    }

    /// The value of a formula, unless it depends on the future or on a guess.
    pub fn exact(&self, formula: usize) -> Option<Term> {
        self.exact[formula]
    }

    /// A shift register: whether `value` is on its way to a later step, and what it was `steps` ago.
    fn delayed(&mut self, formula: usize, value: Term, steps: u64) -> (Term, Term) {
        (1..=steps).fold((Term::FALSE, value), |(on_its_way, newer), step| {
            let before = self.builder.flag(format!("ltl.f{formula}.before{step}"), false);
            self.builder.store(before, newer);
            (self.builder.terms().or(on_its_way, newer), before.value)
        })
    }

    fn timer(&mut self, formula: usize, bound: u64, restarts: Term) -> Timer {
        Timer::new(self.builder, format!("ltl.f{formula}.steps"), bound, restarts)
    }

    /// A delay for one signal at a time: whether an earlier one is still on its way, and whether it arrives now.
    fn counted_delay(&mut self, formula: usize, starts: Term, steps: u64) -> (Term, Term) {
        let timer = self.timer(formula, steps, Term::FALSE);
        let terms = self.builder.terms();
        let (is_busy, is_over) = (terms.and(timer.is_running, timer.has_time), terms.not(timer.has_time));
        let is_accepted = terms.and(starts, timer.has_time);
        self.timers.push((timer, terms.or(is_accepted, is_busy)));
        (is_busy, is_over)
    }

    fn since(&mut self, formula: usize, stays: Term, began: Term, bound: Option<u64>) -> Term {
        let holds = |builder: &mut Builder, before| {
            let lasts = builder.terms().and(stays, before);
            builder.terms().or(began, lasts)
        };
        let Some(bound) = bound else {
            let before = self.builder.flag(format!("ltl.f{formula}.before"), false);
            let now = holds(self.builder, before.value);
            self.builder.store(before, now);
            return now;
        };
        let timer = self.timer(formula, bound, began);
        let now = holds(self.builder, timer.is_running);
        let goes_on = self.builder.terms().and(now, timer.has_time);
        timer.tick(self.builder, goes_on);
        now
    }

    /// Adds the check that fails once a run has refuted the property.
    pub fn refute(mut self, property: &Property, limits: &Limits) -> Result<(), Stop> {
        let refuted = self.observe().map_or_else(|| self.guess_refutation(property, limits), Ok)?;
        let holds = self.builder.terms().not(refuted);
        let message = format!("the temporal property `{}` is violated", property.name);
        self.builder
            .check(holds, Failure { kind: FailureKind::Property, message, span: property.span, suspects: Vec::new() });
        Ok(())
    }

    fn guess_refutation(&mut self, property: &Property, limits: &Limits) -> Result<Term, Stop> {
        let first = self.builder.is_first_step();
        self.demand(Literal { formula: self.formulas.len() - 1, positive: false }, first);
        for formula in (0..self.formulas.len()).rev() {
            [false, true].into_iter().for_each(|positive| self.pass_on(Literal { formula, positive }));
        }
        // A wrong guess must not end the run, which may still come to a run-time error.
        let plausible = self.builder.flag("ltl.plausible".to_owned(), true);
        let still = self.builder.terms().and(plausible.value, self.met);
        let still = self.builder.define("ltl.still_plausible".to_owned(), Word::BOOL, still, Some(property.span));
        self.builder.store(plausible, still);
        // Stopping the timers then lets their bounds be stated without a condition.
        for (timer, goes_on) in std::mem::take(&mut self.timers) {
            let goes_on = self.builder.terms().and(still, goes_on);
            timer.tick(self.builder, goes_on);
        }

        let any_pending = self.builder.terms().disjunction(self.pending.iter().copied());
        let settled = self.builder.terms().not(any_pending);
        let complete = if self.needs_loop { self.closed_loop(still, settled, limits)? } else { settled };
        Ok(self.builder.terms().and(still, complete))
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

    pub fn signed(&mut self, value: Term, positive: bool) -> Term {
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
            (None, Formula::Next(a, steps)) => return self.next(formula, operand(a), steps, when),
            (None, Formula::Until(a, b, None)) => return self.until(literal, operand(a), operand(b), when),
            (None, Formula::Until(a, b, Some(bound))) => {
                return self.bounded_until(literal, operand(a), operand(b), bound, when);
            }
            (None, Formula::Yesterday(a, steps)) if self.counted[formula] => {
                return self.guessed_past(formula, operand(a), steps, when);
            }
            (None, Formula::Yesterday(a, steps)) => {
                let a = self.estimate(a, literal);
                self.delayed(formula, a, steps).1
            }
            (None, Formula::Since(a, b, bound)) => {
                let (a, b) = (self.estimate(a, literal), self.estimate(b, literal));
                self.since(formula, a, b, bound)
            }
        };
        let value = self.signed(value, positive);
        self.require(value, when);
    }

    fn next(&mut self, formula: usize, a: Literal, steps: u64, when: Term) {
        let (on_its_way, due) = if self.counted[formula] {
            let (is_busy, due) = self.counted_delay(formula, when, steps);
            // No refutation needs a second demand, and none may be lost.
            let is_taken = self.builder.terms().or(is_busy, due);
            let is_free = self.builder.terms().not(is_taken);
            self.require(is_free, when);
            (self.builder.terms().or(when, is_busy), due)
        } else {
            self.delayed(formula, when, steps)
        };
        self.pending.push(on_its_way);
        self.demand(a, due);
    }

    /// That `a` held `steps` ago is needed only once, so the step in which it has to hold is guessed.
    fn guessed_past(&mut self, formula: usize, a: Literal, steps: u64, when: Term) {
        let starts = self.builder.choose(format!("ltl.f{formula}.starts"), &Scalar::Bool);
        self.demand(a, starts);
        let (_, mut is_met) = self.counted_delay(formula, starts, steps);
        if !a.positive {
            let age = Timer::new(self.builder, format!("ltl.f{formula}.age"), steps, Term::FALSE);
            age.tick(self.builder, Term::TRUE);
            is_met = self.builder.terms().or(is_met, age.has_time);
        }
        self.require(is_met, when);
    }

    /// As [`Tableau::until`], but the formula fails, and its negation is met, when the time is up.
    fn bounded_until(&mut self, literal: Literal, a: Literal, b: Literal, bound: u64, when: Term) {
        let timer = self.timer(literal.formula, bound, if literal.positive { Term::FALSE } else { when });
        let when = self.builder.terms().or(when, timer.is_running);
        let goes_on = if literal.positive {
            let (_, goes_on) = self.attempt(b, when);
            self.require(timer.has_time, goes_on);
            self.demand(a, goes_on);
            goes_on
        } else {
            self.demand(b, when);
            let in_time = self.builder.terms().and(when, timer.has_time);
            self.attempt(a, in_time).1
        };
        self.timers.push((timer, goes_on));
        self.pending.push(goes_on);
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
        Ok(cagen_engine::simplify(&system).1.into_iter().map(|index| step.registers[index]).collect())
    }
}
