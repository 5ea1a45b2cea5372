//! Loops: unrolled, or summed up by their invariants.

use super::clause::Assignable;
use super::flow::{Flow, Label, Stopped};
use super::summary::Summary;
use super::value::{Cell, Scalar};
use super::{Cause, Machine};
use crate::limits::{MAX_ITERATIONS, MAX_SEARCH};
use crate::tree::*;
use crate::{Event, Fault, FaultKind, Origin};
use cagen_ir::Term;
use std::collections::BTreeMap;

/// The iterations that a survey runs one by one.
const SURVEYED_ITERATIONS: u32 = 2;

/// What the test of one iteration saw.
#[derive(Default, PartialEq)]
pub struct Test {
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
        let assignable = contract.assigns.as_ref().map(|targets| self.targets(targets, false)).transpose()?;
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
        let any_iteration = |this: &mut Self| {
            this.annotation(true, |this| this.assume_all(&contract.invariants))?;
            iteration(this).map(drop)
        };
        let arbitrary = self.forget_changing(assignable, any_iteration);
        any_iteration(self)?;
        for (&cell, (_, before)) in &arbitrary {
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

    /// Stands for all further iterations in a survey.
    fn cover(&mut self, iteration: impl Fn(&mut Self) -> Flow<()>) -> Flow<()> {
        self.forget_changing(None, &iteration);
        iteration(self).and(Err(Stopped))
    }

    /// Gives arbitrary values to the `assignable` cells, or else to all that any number of iterations may change. A
    /// pointer may then point anywhere in the arrays that they make it point into.
    fn forget_changing(
        &mut self,
        assignable: Option<&Assignable>,
        iteration: impl Fn(&mut Self) -> Flow<()>,
    ) -> BTreeMap<usize, (Summary, Cell)> {
        let mut arbitrary: BTreeMap<usize, (Summary, Cell)> = BTreeMap::new();
        let listed = assignable.into_iter().flat_map(Assignable::keys).filter(|&&cell| self.is_writable(cell));
        let mut changes: Vec<_> = listed.map(|&cell| (cell, self.memory.get(cell).clone())).collect();
        let must_rehearse = assignable.is_none() || changes.iter().any(|(cell, _)| self.slot_of(*cell).is_pointer());
        let forget = |this: &mut Self, all: &BTreeMap<usize, (Summary, Cell)>| {
            all.iter().for_each(|(&cell, (_, value))| this.memory.set(cell, value.clone()));
        };
        for round in 0.. {
            let mut grew = round == 0;
            for (cell, value) in changes {
                let (slot, before) = (self.slot_of(cell), self.memory.get(cell).clone());
                let known = arbitrary.get(&cell).map(|(summary, _)| summary.clone());
                let mut summary = known.clone().unwrap_or_else(|| self.summary(slot, &before, false));
                summary.join(&self.summary(slot, &value, false));
                summary.widen(self.footprint.is_none());
                if known.as_ref() != Some(&summary) {
                    let name = format!("loop.{}", self.cell_name(cell));
                    let mut any = self.any_of(&summary, &name, Origin::Annotation);
                    if self.footprint.is_none() {
                        any = Cell { value: any.value, ..before.clone() };
                    }
                    let guard = assignable.map_or(Term::TRUE, |it| it.get(&cell).copied().unwrap_or(Term::FALSE));
                    arbitrary.insert(cell, (summary, Cell::select(self.terms, guard, &any, &before)));
                    grew = true;
                }
            }
            if !grew || !must_rehearse {
                break;
            }
            changes = self.rehearse(|this| {
                forget(this, &arbitrary);
                iteration(this)
            });
        }
        forget(self, &arbitrary);
        arbitrary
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
            self.require(falls, Cause::Annotation, self.tree[first].span, |_| {
                "this does not decrease in an iteration".into()
            })?;
        }
        Ok(test)
    }

    /// An iteration counts toward the bound once some run may have left the loop, unless a constant counter drives it.
    fn unroll(&mut self, code: &Loop, iteration: impl Fn(&mut Self, Label) -> Flow<Test>) -> Flow<()> {
        let bound = self.at_run_time(code.span)?.loop_bounds.bound(code.span);
        let bound = if self.footprint.is_some() { SURVEYED_ITERATIONS } else { bound };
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
                    if this.footprint.is_some() {
                        return this.cover(|this| iteration(this, end).map(drop));
                    }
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
        self.body_and_step(code, |this| this.execute(code.body))?;
        early.map_or_else(|| self.test(code, end), Ok)
    }

    pub(super) fn body_and_step(&mut self, code: &Loop, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.join(|this, next| {
            this.continues.push(next);
            let reaches_end = body(this);
            this.continues.pop();
            reaches_end
        })?;
        code.step.map_or(Ok(()), |step| self.discard(step))
    }

    pub(super) fn test(&mut self, code: &Loop, end: Label) -> Flow<Test> {
        let start = self.now();
        let goes_on = code.condition.map_or(Ok(Term::TRUE), |condition| self.integer(condition))?;
        let operands = self
            .accesses
            .cells_read_since(start)
            .filter(|&cell| cell < self.memory.len())
            .map(|cell| self.memory.get(cell).value.clone())
            .collect();
        let stops = self.terms.not(goes_on);
        self.fork(stops, end, |_| Ok(()))?;
        Ok(Test { folded: goes_on == Term::TRUE, operands })
    }
}
