//! The judge of every verdict. A trace is replayed on the plain evaluator, and a proof is checked by fresh solvers
//! that know nothing of how it was found.

use super::Proof;
use super::cone::Cone;
use super::graph::Import;
use super::unroll::{Checks, Start, Unrolling, Witness};
use super::work::Meter;
use crate::ir::{Op, Run, StepEnd, System, Trace};

/// A proof that has passed an [`Induction`], which alone can make one.
pub struct Certified(Proof);

impl Certified {
    pub fn into_proof(self) -> Proof {
        self.0
    }
}

/// Why lemmas are no proof.
pub enum Flaw {
    /// They are not truth values over the system's registers.
    Malformed,
    /// A lemma or a check fails in the first states.
    Initiation,
    /// A check fails after states that satisfy the lemmas.
    Safety,
    /// A lemma fails after states that satisfy them all.
    Consecution,
}

impl Flaw {
    pub fn describe(&self) -> &'static str {
        match self {
            Flaw::Malformed => "the lemmas are not about this system",
            Flaw::Initiation => "the lemmas do not hold at the start",
            Flaw::Safety => "the lemmas do not exclude a violation",
            Flaw::Consecution => "the lemmas are not inductive",
        }
    }
}

/// The check that the trace violates in its last step, if it passes all gates before.
pub fn replay(system: &System, trace: &Trace) -> Option<usize> {
    let fits = |step: &Vec<i128>| {
        step.len() == system.inputs.len()
            && step.iter().zip(&system.inputs).all(|(&value, &input)| system.terms.word(input).range().contains(value))
    };
    let (last, earlier) = trace.steps.split_last().filter(|_| trace.steps.iter().all(fits))?;
    let mut run = Run::new(system);
    if !earlier.iter().all(|step| run.step(step) == StepEnd::Continues) {
        return None;
    }
    match run.step(last) {
        StepEnd::Violated(gate) => Some(gate),
        StepEnd::Continues | StepEnd::Stopped(_) => None,
    }
}

pub async fn certify(system: &System, proof: &Proof, meter: &Meter) -> Result<Certified, Flaw> {
    let register = |term| if let Op::Var(var) = proof.terms.op(term) { Some(var.index()) } else { None };
    let read = proof.terms.cone(proof.lemmas.iter().copied()).into_iter().filter_map(register);
    let cone = Cone::of(system, read.filter(|&index| index < system.registers.len()));
    let mut induction = Induction::start(system, &cone, proof, Checks::Tested, meter).await?;
    for lemma in 0..proof.lemmas.len() {
        if induction.refute(lemma).await.is_some() {
            break;
        }
    }
    induction.finish().ok_or(Flaw::Consecution)
}

/// A check of a proof that has come as far as the lemmas after the step.
pub struct Induction<'a> {
    proof: &'a Proof,
    runs: Unrolling<'a>,
    reader: Import<'a>,
    checks: Checks,
    preserved: Vec<bool>,
}

impl<'a> Induction<'a> {
    /// Checks initiation and, unless `checks` are assumed, safety. A register outside the cone may have any value.
    pub async fn start(
        system: &'a System,
        cone: &'a Cone,
        proof: &'a Proof,
        checks: Checks,
        meter: &'a Meter,
    ) -> Result<Induction<'a>, Flaw> {
        let words = proof.terms.vars().map(|var| proof.terms.word(var));
        let well_formed = words.eq(system.registers.iter().map(|register| system.terms.word(register.var)))
            && proof.lemmas.iter().all(|&lemma| proof.terms.is_bool(lemma))
            && proof.depth > 0;
        if !well_formed {
            return Err(Flaw::Malformed);
        }

        let mut base = Unrolling::new(system, cone, Start::Initial, meter);
        for state in 0..proof.depth {
            if state > 0 && base.step(Checks::Tested).await.is_some() {
                return Err(Flaw::Initiation);
            }
            let mut reader = base.reader(proof);
            for &lemma in &proof.lemmas {
                if base.refute(&mut reader, lemma).await.is_some() {
                    return Err(Flaw::Initiation);
                }
            }
        }

        let mut runs = Unrolling::new(system, cone, Start::Anywhere, meter);
        for state in 1..=proof.depth {
            runs.assume_lemmas(proof);
            if runs.step(if state == proof.depth { checks } else { Checks::Assumed }).await.is_some() {
                return Err(Flaw::Safety);
            }
        }
        Ok(Induction { proof, reader: runs.reader(proof), runs, checks, preserved: vec![false; proof.lemmas.len()] })
    }

    /// A run from states that satisfy all lemmas to one that breaks the lemma with this index.
    pub async fn refute(&mut self, lemma: usize) -> Option<Witness> {
        let witness = self.runs.refute(&mut self.reader, self.proof.lemmas[lemma]).await;
        self.preserved[lemma] = witness.is_none();
        witness
    }

    pub fn finish(self) -> Option<Certified> {
        (self.checks == Checks::Tested && !self.preserved.contains(&false)).then(|| Certified(self.proof.clone()))
    }
}
