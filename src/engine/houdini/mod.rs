//! Guesses an invariant from simulated states and weakens it until it is inductive.
//!
//! A state that a solver finds to break a lemma joins the known ones, along with those that simulation reaches from it.
//! This is Houdini (Flanagan and Leino) on a lattice with widening. When a check can fail within the candidate, the
//! next level tries a richer shape.

mod affine;
mod candidate;
mod flags;
mod lemmas;
mod region;
mod vocabulary;

pub use vocabulary::Vocabulary;

use super::Proof;
use super::concrete::{Machine, Tape, Walker};
use super::recheck::{Certified, Flaw, examine};
use super::unroll::{Checks, Witness};
use super::work::Meter;
use crate::ir::{Evaluator, StepEnd, Terms};
use candidate::Candidate;
use std::cell::RefCell;

const MAX_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Bounds and linear equations, and that some mode is active.
    Global,
    /// The same for each value of each control register, and registers that are functions of others.
    PerMode,
    /// Also for each value of an index or a short count.
    PerValue,
    /// Also the system's own comparisons, sums and differences of registers, strides, and tighter bounds.
    Relational,
    /// Also for each combination of values of the control registers.
    PerCell,
}

pub struct Guesser<'a> {
    tape: &'a Tape<'a>,
    meter: &'a Meter,
    candidate: Candidate<'a>,
    /// The samples of the walker from the initial state that the candidate has.
    read: usize,
}

impl<'a> Guesser<'a> {
    pub fn new(tape: &'a Tape<'a>, level: Level, meter: &'a Meter) -> Guesser<'a> {
        Guesser { tape, meter, candidate: Candidate::new(tape, level), read: 0 }
    }

    /// A proof, if the level has one.
    pub async fn prove(&mut self, walker: &RefCell<Walker<'_>>) -> Option<Certified> {
        self.converge(walker, Checks::Tested).await?.ok()
    }

    /// Inductive lemmas, which need not exclude a violation.
    pub async fn invariant(&mut self, walker: &RefCell<Walker<'_>>) -> Option<Proof> {
        self.converge(walker, Checks::Assumed).await?.err()
    }

    async fn converge(&mut self, walker: &RefCell<Walker<'_>>, checks: Checks) -> Option<Result<Certified, Proof>> {
        loop {
            self.read_samples(walker).await;
            if self.candidate.adds_nothing() {
                return None;
            }
            let (started, mut first_break) = (self.meter.spent(), None);
            let (proof, known) = (self.candidate.proof(), self.candidate.points.len());
            self.meter.spend(std::mem::take(&mut self.candidate.work)).await;
            let (tape, meter, mut is_hopeless) = (self.tape, self.meter, false);
            let learn = async |witness: Witness, broken: &mut [bool]| {
                let first_break = *first_break.get_or_insert(meter.spent());
                let states = self.learn(&witness, checks).await;
                for state in states.iter().flatten() {
                    let values = evaluate(&proof.terms, tape, state);
                    broken.iter_mut().zip(&proof.lemmas).for_each(|(broken, &it)| *broken |= !values.holds(it));
                    meter.charge(6 * proof.terms.count() as u64);
                }
                is_hopeless = states.is_none() || self.candidate.bytes() > MAX_BYTES;
                // Going on with stale lemmas pays only until it has cost as much as starting again.
                !is_hopeless && meter.spent() - first_break < 2 * (first_break - started)
            };
            match examine(tape.system, tape.cone, &proof, checks, meter, learn).await {
                Ok(certified) => return Some(certified.ok_or(proof)),
                Err(Flaw::Consecution) if !is_hopeless && self.candidate.points.len() > known => {}
                Err(_) => return None,
            }
        }
    }

    /// The walker goes on while this stage runs, and may never stop finding samples.
    async fn read_samples(&mut self, walker: &RefCell<Walker<'_>>) {
        let available = walker.borrow_mut().samples().count().min(self.read + 1000 + 40 * self.tape.registers.len());
        for index in self.read..available {
            self.candidate.include(&walker.borrow_mut().samples().get(index));
            self.meter.spend(std::mem::take(&mut self.candidate.work)).await;
        }
        self.read = available;
    }

    /// Takes in the state that the witness leads to and some that follow it, and returns a few of them. `None` if
    /// checks are tested and one of these states violates one.
    async fn learn(&mut self, witness: &Witness, checks: Checks) -> Option<Vec<Vec<i128>>> {
        let tape = self.tape;
        let mut state: Vec<i128> = tape.cone.registers.iter().map(|&index| witness.start[index]).collect();
        let mut machine = Machine::new(tape);
        machine.set_state(&state);
        machine.set_inputs(&tape.own_inputs(&witness.trace.steps[0]));
        (machine.step() == StepEnd::Continues).then(|| machine.next_state(&mut state))?;
        let mut walker = Walker::new(tape, &state, self.candidate.points.len() as u64);
        while !walker.has_settled(24, 50_000 + self.meter.spent() / 50) {
            if walker.advance().is_some() {
                (checks == Checks::Assumed).then_some(())?;
                break;
            }
            self.meter.spend(walker.take_work()).await;
        }
        let samples = walker.samples();
        let count = samples.count();
        (0..count).for_each(|index| self.candidate.include(&samples.get(index)));
        self.meter.spend(machine.take_work() + std::mem::take(&mut self.candidate.work)).await;
        Some((0..count).step_by(count.div_ceil(16)).map(|index| samples.get(index)).collect())
    }
}

/// The values of terms over the registers in a state of the cone.
pub fn evaluate<'t>(terms: &'t Terms, tape: &Tape, state: &[i128]) -> Evaluator<'t> {
    let mut evaluator = Evaluator::new(terms);
    let mut values = tape.cone.registers.iter().zip(state).peekable();
    for var in terms.vars() {
        if let Some((_, &value)) = values.next_if(|(index, _)| **index == var.index()) {
            evaluator.set(var, value);
        }
    }
    evaluator.update();
    evaluator
}
