//! Loops: unrolled, or summed up by their invariants.

use super::clause::Assignable;
use super::flow::{Flow, Label, Stopped};
use super::memory::{Cell, Scalar};
use super::{Cause, Machine};
use crate::cfront::limits::{MAX_ITERATIONS, MAX_SEARCH};
use crate::cfront::tree::*;
use crate::cfront::{Event, Fault, FaultKind};
use crate::ir::Term;
use std::collections::BTreeMap;

/// What the test of one iteration saw.
#[derive(Default, PartialEq)]
struct Test {
    folded: bool,
    operands: Vec<Scalar>,
}

impl Machine<'_> {
    pub(super) fn repeat(&mut self, code: &Loop) -> Flow<()> {
        self.latest = code.span;
        let Some(contract) = &code.contract else {
            return self.unroll(code, |this, end| this.iterate(code, end, |_| Ok(())));
        };
        self.annotation(false, |this| this.execute_all(&contract.snapshots))?;
        self.check_invariants(contract, "does not hold on entry")?;
        let assignable = contract.assigns.as_ref().map(|targets| self.targets(targets)).transpose()?;
        let assignable = assignable.map(|locations| self.cells_of(&locations));
        let checked = |this: &mut Self, end| {
            this.assigning(assignable.clone(), "the loop", |this| this.checked_iteration(code, contract, end))
        };
        if !self.uses_annotations() || contract.invariants.is_empty() {
            return self.unroll(code, checked);
        }
        let start = self.now();
        let after =
            self.breakable(|this, end| this.summarise(code, contract, assignable.as_ref(), |this| checked(this, end)));
        // The runs that leave the loop have skipped the iterations, but an expression around it must know of them.
        self.accesses.generalise(start);
        after
    }

    /// Runs one `iteration` from any state that the invariants allow. Only the runs that leave the loop go on.
    fn summarise(
        &mut self,
        code: &Loop,
        contract: &LoopContract,
        assignable: Option<&Assignable>,
        iteration: impl Fn(&mut Self) -> Flow<Test>,
    ) -> Flow<()> {
        let mut arbitrary = BTreeMap::new();
        assignable.into_iter().flatten().for_each(|(&cell, &guard)| self.add_arbitrary(cell, guard, &mut arbitrary));
        let any_iteration = |this: &mut Self, arbitrary: &BTreeMap<usize, Cell>| {
            arbitrary.iter().for_each(|(&cell, value)| this.memory.set(cell, value.clone()));
            this.annotation(true, |this| this.assume_all(&contract.invariants))?;
            iteration(this).map(drop)
        };
        while assignable.is_none() {
            let known = arbitrary.len();
            for cell in self.rehearse(|this| any_iteration(this, &arbitrary)) {
                self.add_arbitrary(cell, Term::TRUE, &mut arbitrary);
            }
            if arbitrary.len() == known {
                break;
            }
        }
        any_iteration(self, &arbitrary)?;
        for (&cell, before) in &arbitrary {
            let undefined = self.terms.not(self.memory.get(cell).defined);
            let lost = self.terms.and(before.defined, undefined);
            self.exclude(lost, code.span, |this| format!("this loop makes `{}` uninitialised", this.cell_name(cell)))?;
        }
        if contract.decreases.is_empty() {
            return self.give_up(code.span, "this loop is not shown to end: add `__CPROVER_decreases`");
        }
        // The state is now one of those that the arbitrary iteration starts from.
        self.assume(Term::FALSE)
    }

    fn add_arbitrary(&mut self, cell: usize, guard: Term, arbitrary: &mut BTreeMap<usize, Cell>) {
        arbitrary.entry(cell).or_insert_with(|| {
            let any = self.havoc(cell, "loop");
            Cell::select(self.terms, guard, &any, self.memory.get(cell))
        });
    }

    fn check_invariants(&mut self, contract: &LoopContract, trouble: &str) -> Flow<()> {
        self.annotation(false, |this| {
            this.conditions(&contract.invariants, |this, holds, span| {
                this.require(holds, Cause::Annotation, span, |_| format!("the loop invariant {trouble}"))
            })
        })
    }

    fn measure(&mut self, contract: &LoopContract) -> Flow<Vec<Term>> {
        self.annotation(false, |this| contract.decreases.iter().map(|&measure| this.integer(measure)).collect())
    }

    fn checked_iteration(&mut self, code: &Loop, contract: &LoopContract, end: Label) -> Flow<Test> {
        // Where it can, the measure waits for the test, since it may make no sense for a loop that is not entered.
        let mut before = contract.test_has_effects.then(|| self.measure(contract)).transpose()?;
        let test = self.iterate(code, end, |this| {
            if before.is_none() {
                before = Some(this.measure(contract)?);
            }
            Ok(())
        })?;
        self.check_invariants(contract, "is not kept by an iteration")?;
        if let Some(&first) = contract.decreases.first() {
            // A measure has a finite type, so it cannot fall for ever.
            let after = self.measure(contract)?;
            let falls = before.unwrap_or_default().into_iter().zip(after).rev().fold(
                Term::FALSE,
                |rest_falls, (before, after)| {
                    let (less, at_most) = (self.terms.lt(after, before), self.terms.le(after, before));
                    self.terms.ite(rest_falls, at_most, less)
                },
            );
            self.require(falls, Cause::Annotation, self.unit[first].span, |_| {
                "this does not decrease in an iteration".into()
            })?;
        }
        Ok(test)
    }

    /// An iteration counts toward the bound once some run may have left the loop, unless a constant counter drives it.
    fn unroll(&mut self, code: &Loop, iteration: impl Fn(&mut Self, Label) -> Flow<Test>) -> Flow<()> {
        let bound = self.at_run_time(code.span)?.loop_bounds.bound(code.span);
        let (events, reached) = (self.events.len(), self.path.guard());
        let mut endless = false;
        let after = self.breakable(|this, end| {
            let (mut counted, mut previous) = (0, Test::default());
            let (start, mut compacted) = (this.memory.mark(), 0);
            for done in 1..=MAX_ITERATIONS + 1 {
                this.iterations = this.iterations.max(done);
                let test = iteration(this, end)?;
                let is_counter_driven = test != previous && done <= MAX_SEARCH;
                counted += u32::from(!test.folded || this.path.guard() != reached && !is_counter_driven);
                this.memory.compact(start, &mut compacted);
                previous = test;
                if counted > bound {
                    let limit = if done > MAX_SEARCH { MAX_SEARCH } else { bound };
                    let message = format!("this loop is not shown to end within {limit} iterations");
                    let fault = Fault { kind: FaultKind::LoopBound, cause: Cause::Other, span: code.span, message };
                    return this.check(Term::FALSE, |_| fault);
                }
            }
            endless = true;
            Err(Stopped)
        });
        if endless {
            self.forget_events(events);
            let message = format!("this loop goes on past the limit of {MAX_ITERATIONS} iterations");
            self.events
                .push(Event::Check { holds: self.terms.not(reached), fault: Fault::unsupported(code.span, message) });
            return Err(Stopped);
        }
        after
    }

    fn iterate(&mut self, code: &Loop, end: Label, before_body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<Test> {
        let early = code.tests_first.then(|| self.test(code, end)).transpose()?;
        before_body(self)?;
        self.join(|this, next| {
            this.continues.push(next);
            let reaches_end = this.execute(code.body);
            this.continues.pop();
            reaches_end
        })?;
        code.step.map_or(Ok(()), |step| self.discard(step))?;
        early.map_or_else(|| self.test(code, end), Ok)
    }

    fn test(&mut self, code: &Loop, end: Label) -> Flow<Test> {
        let start = self.now();
        let goes_on = code.condition.map_or(Ok(Term::TRUE), |condition| self.integer(condition))?;
        let operands = self.accesses.cells_read_since(start).map(|cell| self.memory.get(cell).value.clone()).collect();
        let stops = self.terms.not(goes_on);
        self.fork(stops, end, |_| Ok(()))?;
        Ok(Test { folded: goes_on == Term::TRUE, operands })
    }
}
