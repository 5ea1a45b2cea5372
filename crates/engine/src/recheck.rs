//! The judge of every verdict. A trace is replayed on the plain evaluator, and a proof is checked by fresh solvers
//! that know nothing of how it was found. A list of states is evaluated by the kernel instead.

use super::cases::{cases, is_bdd};
use super::certify::{Allowance, Uncertified};
use super::cone::Cone;
use super::solver::Method;
use super::unroll::{Checks, Start, Unrolling, Witness};
use super::work::Meter;
use super::{Limits, Proof};
use cagen_ir::{FoldedTrace, Row, Run, StepEnd, System};
pub use cagen_kernel::Flaw;

/// A list of states is evaluated with at most this many times the effort that the kernel gets by default.
const EVALUATION_SHARE: u64 = 8;

/// A proof that has passed its recheck. Only this file can make one.
pub struct Rechecked(Proof);

impl Rechecked {
    pub fn into_proof(self) -> Proof {
        self.0
    }
}

/// The check that the trace violates in its last step, if it passes all gates before.
pub fn replay(system: &System, trace: &FoldedTrace) -> Option<usize> {
    let fits = |row: &Row| {
        let is_in_word = |(&value, &input)| system.terms.word(input).range().contains(value);
        row.inputs.len() == system.inputs.len() && row.inputs.iter().zip(&system.inputs).all(is_in_word)
    };
    let (mut run, mut player) = (Run::new(system), trace.player());
    for _ in 0..patience(trace) {
        let row = player.next_row(&mut run).filter(fits)?;
        match run.step(&row.inputs) {
            StepEnd::Continues => {}
            StepEnd::Violated(gate) if row.step == trace.length() => return Some(gate),
            StepEnd::Violated(_) | StepEnd::Stopped(_) => break,
        }
    }
    None
}

/// How many steps a replay takes one by one. A trace that was folded for another system may need far more.
pub fn patience(trace: &FoldedTrace) -> usize {
    8 * trace.count_rows() + 2000
}

pub async fn recheck(system: &System, proof: &Proof, meter: &Meter) -> Result<Rechecked, Flaw> {
    if let Some((view, inner)) = proof.abstraction.as_deref() {
        let smaller = view.of(system).ok_or(Flaw::Malformed)?;
        return Box::pin(recheck(&smaller, inner, meter)).await.map(|_| Rechecked(proof.clone()));
    }
    if let Some(states) = &proof.states {
        // A lemma that is shorter than the list, such as a counter's range, is likely to be easy for solvers.
        let is_regular = proof.terms.count() < states.rows.len();
        let effort =
            Some(if is_regular { proof.effort } else { proof.kernel_effort(system).saturating_mul(EVALUATION_SHARE) });
        let allowance = Allowance::new(&Limits { effort, ..meter.limits.clone() });
        let answer = allowance.certify(system, proof);
        meter.charge(allowance.spent());
        match answer {
            Ok(()) => return Ok(Rechecked(proof.clone())),
            Err(Uncertified::Refuted(flaw)) => return Err(flaw),
            // Intervals can be too coarse to show that a wide input makes no difference. Solvers then check the lemma.
            Err(_) => meter.pause().await,
        }
    }
    let read = proof.terms.vars_in(proof.lemmas.iter().copied()).into_iter().map(|var| var.index());
    let cone = Cone::of(system, read.filter(|&index| index < system.registers.len()));
    examine(system, &cone, proof, Checks::Tested, meter, async |_, _| false).await?.ok_or(Flaw::Safety)
}

/// Checks that the lemmas are inductive and, unless `checks` are assumed, that they make a proof. A register outside
/// the cone may have any value.
///
/// `learn` gets each run that breaks a lemma. It may mark more lemmas as broken, and tells whether to look for others.
pub async fn examine(
    system: &System,
    cone: &Cone,
    proof: &Proof,
    checks: Checks,
    meter: &Meter,
    mut learn: impl AsyncFnMut(Witness, &mut [bool]) -> bool,
) -> Result<Option<Rechecked>, Flaw> {
    let words = proof.terms.vars().map(|var| proof.terms.word(var));
    let well_formed = words.eq(system.registers.iter().map(|register| system.terms.word(register.var)))
        && proof.lemmas.iter().all(|&lemma| proof.terms.is_bool(lemma))
        && proof.depth > 0;
    if !well_formed {
        return Err(Flaw::Malformed);
    }
    if !holds_at_first(system, cone, proof, meter).await {
        return Err(Flaw::Initiation);
    }
    let (mut broken, mut is_inductive) = (vec![false; proof.lemmas.len()], true);
    let is_bdd = is_bdd(proof);
    for case in cases(system, cone, proof, is_bdd) {
        let mut runs = Unrolling::new(system, cone, Start::Within(&case), meter);
        if is_bdd {
            runs.favour(Method::Bdds);
        }
        for state in 1..=proof.depth {
            runs.assume_lemmas(proof);
            if runs.step(if state == proof.depth { checks } else { Checks::Assumed }).await.is_some() {
                return Err(Flaw::Safety);
            }
        }
        let mut reader = runs.reader(proof);
        for (index, &lemma) in proof.lemmas.iter().enumerate() {
            if !broken[index]
                && let Some(witness) = runs.refute(&mut reader, lemma).await
            {
                (broken[index], is_inductive) = (true, false);
                if !learn(witness, &mut broken).await {
                    return Err(Flaw::Consecution);
                }
            }
        }
    }
    if is_inductive {
        Ok((checks == Checks::Tested).then(|| Rechecked(Proof { states: None, abstraction: None, ..proof.clone() })))
    } else {
        Err(Flaw::Consecution)
    }
}

async fn holds_at_first(system: &System, cone: &Cone, proof: &Proof, meter: &Meter) -> bool {
    let mut runs = Unrolling::new(system, cone, Start::Initial, meter);
    for state in 0..proof.depth {
        if state > 0 && runs.step(Checks::Tested).await.is_some() {
            return false;
        }
        let mut reader = runs.reader(proof);
        for &lemma in &proof.lemmas {
            if runs.refute(&mut reader, lemma).await.is_some() {
                return false;
            }
        }
    }
    true
}
