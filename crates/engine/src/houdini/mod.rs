//! Houdini: Flanagan and Leino, "Houdini, an Annotation Assistant for ESC/Java" (2001). The candidates come from
//! simulated states, as in Ernst, Cockrell, Griswold and Notkin, "Dynamically Discovering Likely Program Invariants to
//! Support Program Evolution" (2001).
//!
//! It starts from the strongest lemmas of a given shape that the known states satisfy. A solver looks for a step that
//! breaks one. The state after that step joins the known ones, along with those that simulation reaches from it, and
//! the lemmas are weakened to include them. This ends with inductive lemmas. If a check can still fail within them, the
//! next [`Level`] tries a richer shape.

mod affine;
mod candidate;
mod flags;
mod floats;
mod lemmas;
mod region;
mod vocabulary;

pub use vocabulary::{Level, Vocabulary, evaluate};

use super::Proof;
use super::concrete::{Machine, Roles, Walker};
use super::recheck::{Flaw, Rechecked, examine};
use super::unroll::{Checks, Witness};
use super::work::Meter;
use cagen_ir::StepEnd;
use candidate::Candidate;
use std::cell::RefCell;

const MAX_BYTES: usize = 256 << 20;

pub struct Guesser<'a> {
    roles: &'a Roles<'a>,
    meter: &'a Meter,
    candidate: Candidate<'a>,
    /// How many of the main walker's samples the candidate has taken in.
    read: usize,
}

impl<'a> Guesser<'a> {
    pub fn new(roles: &'a Roles<'a>, level: Level, meter: &'a Meter) -> Guesser<'a> {
        Guesser { roles, meter, candidate: Candidate::new(roles, level), read: 0 }
    }

    /// A proof, if the level has one.
    pub async fn prove(&mut self, walker: &RefCell<Walker<'_>>) -> Option<Rechecked> {
        self.converge(walker, Checks::Tested).await?.ok()
    }

    /// Inductive lemmas, which need not exclude a violation.
    pub async fn invariant(&mut self, walker: &RefCell<Walker<'_>>) -> Option<Proof> {
        self.converge(walker, Checks::Assumed).await?.err()
    }

    async fn converge(&mut self, walker: &RefCell<Walker<'_>>, checks: Checks) -> Option<Result<Rechecked, Proof>> {
        loop {
            self.read_samples(walker).await;
            if self.candidate.adds_nothing() {
                return None;
            }
            let (started, mut first_break) = (self.meter.spent(), None);
            self.candidate.summarise();
            let (proof, known) = (lemmas::write(&self.candidate), self.candidate.points.len());
            self.meter.charge(100 * proof.terms.count() as u64);
            self.meter.spend(std::mem::take(&mut self.candidate.work)).await;
            let (tape, meter, mut is_hopeless) = (self.roles.tape, self.meter, false);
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
                Ok(rechecked) => return Some(rechecked.ok_or(proof)),
                Err(Flaw::Consecution) if !is_hopeless && self.candidate.points.len() > known => {}
                Err(_) => return None,
            }
        }
    }

    /// The walker goes on while this stage runs, and may never stop finding samples.
    async fn read_samples(&mut self, walker: &RefCell<Walker<'_>>) {
        let available = walker.borrow_mut().samples().count().min(self.read + 1000 + 40 * self.roles.registers.len());
        for index in self.read..available {
            self.candidate.include(&walker.borrow_mut().samples().get(index));
            self.meter.spend(std::mem::take(&mut self.candidate.work)).await;
        }
        self.read = available;
    }

    /// Takes in the state that the witness leads to and some that follow it, and returns a few of them. `None` if
    /// checks are tested and one of these states violates one.
    async fn learn(&mut self, witness: &Witness, checks: Checks) -> Option<Vec<Vec<i128>>> {
        let tape = self.roles.tape;
        let mut state: Vec<i128> = tape.cone.registers.iter().map(|&index| witness.start[index]).collect();
        let mut machine = Machine::new(tape);
        machine.set_state(&state);
        machine.set_inputs(&tape.own_inputs(&witness.trace.steps[0]));
        (machine.step() == StepEnd::Continues).then(|| machine.next_state(&mut state))?;
        let mut walker = Walker::new(self.roles, &state, self.candidate.points.len() as u64);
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
