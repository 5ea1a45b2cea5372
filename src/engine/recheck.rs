//! The judge of every verdict. A trace is replayed on the plain evaluator, and a proof is checked by fresh solvers
//! that know nothing of how it was found.

use super::Proof;
use super::cone::Cone;
use super::unroll::{Checks, Start, Unrolling, Witness};
use super::work::Meter;
use crate::ir::{Op, Run, StepEnd, System, Trace};

/// A proof that has passed [`certify`], which alone can make one.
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
    Consecution(Vec<Witness>),
}

impl Flaw {
    pub fn describe(&self) -> &'static str {
        match self {
            Flaw::Malformed => "the lemmas are not about this system",
            Flaw::Initiation => "the lemmas do not hold at the start",
            Flaw::Safety => "the lemmas do not exclude a violation",
            Flaw::Consecution(_) => "the lemmas are not inductive",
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

pub async fn certify(system: &System, proof: Proof, meter: &Meter) -> Result<Certified, Flaw> {
    let words = proof.terms.vars().map(|var| proof.terms.word(var));
    let well_formed = words.eq(system.registers.iter().map(|register| system.terms.word(register.var)))
        && proof.lemmas.iter().all(|&lemma| proof.terms.is_bool(lemma))
        && proof.depth > 0;
    if !well_formed {
        return Err(Flaw::Malformed);
    }
    let register = |term| if let Op::Var(var) = proof.terms.op(term) { Some(var.index()) } else { None };
    let cone = Cone::of(system, proof.terms.cone(proof.lemmas.iter().copied()).into_iter().filter_map(register));

    let mut base = Unrolling::new(system, &cone, Start::Initial, meter);
    for state in 0..proof.depth {
        let violated = state > 0 && base.step(Checks::Tested).await.is_some();
        if violated || !broken_lemmas(&mut base, &proof).await.is_empty() {
            return Err(Flaw::Initiation);
        }
        base.assume_lemmas(&proof);
    }

    let mut induction = Unrolling::new(system, &cone, Start::Anywhere, meter);
    for state in 1..=proof.depth {
        induction.assume_lemmas(&proof);
        if induction.step(if state == proof.depth { Checks::Tested } else { Checks::Assumed }).await.is_some() {
            return Err(Flaw::Safety);
        }
    }
    let witnesses = broken_lemmas(&mut induction, &proof).await;
    if witnesses.is_empty() { Ok(Certified(proof)) } else { Err(Flaw::Consecution(witnesses)) }
}

/// For some lemmas that can be false in the present state, a run that shows it; none if all hold.
async fn broken_lemmas(unrolling: &mut Unrolling<'_>, proof: &Proof) -> Vec<Witness> {
    let mut reader = unrolling.reader(proof);
    let mut witnesses = Vec::new();
    for &lemma in &proof.lemmas {
        witnesses.extend(unrolling.refute(&mut reader, lemma).await);
        if !witnesses.is_empty() {
            break;
        }
    }
    witnesses
}
