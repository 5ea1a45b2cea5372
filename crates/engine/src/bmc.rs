//! The two stages that unroll a system step by step.

use super::Proof;
use super::cone::Cone;
use super::recheck::{Flaw, recheck};
use super::stage::StageResult;
use super::unroll::{Checks, Start, Unrolling};
use super::work::Meter;
use cagen_ir::{System, Trace};
use std::cell::Cell;

const MAX_INDUCTION_DEPTH: usize = 64;
/// More steps would only take the memory that other stages need.
const MAX_UNROLLED_SIZE: usize = 2_000_000;

/// Bounded model checking (BMC): Biere, Cimatti, Clarke and Zhu, "Symbolic Model Checking without BDDs" (1999).
///
/// It asks a solver for a violation in step 1, then in step 2, and so on, so the first trace is a shortest one. It skips
/// the queries for the `safe_steps` that other stages have covered.
pub async fn bmc(
    system: &System,
    cone: &Cone,
    safe_steps: &Cell<usize>,
    reached: impl Fn(usize),
    meter: &Meter,
) -> Option<Trace> {
    let mut runs = Unrolling::new(system, cone, Start::Initial, meter);
    for steps in 1.. {
        let size_before = runs.size();
        let checks = if steps <= safe_steps.get() { Checks::Assumed } else { Checks::Tested };
        if let Some(witness) = runs.step(checks).await {
            return Some(witness.trace);
        }
        reached(steps);
        // Fresh memory is a good part of what a long unrolling costs.
        meter.spend(((runs.size() - size_before) * steps.min(100)) as u64).await;
        if runs.size() > MAX_UNROLLED_SIZE {
            break;
        }
    }
    None
}

/// k-induction: Sheeran, Singh and Stålmarck, "Checking Safety Properties Using Induction and a SAT-Solver" (2000).
///
/// For a growing k, it asks whether a check can fail after k - 1 steps without a failure, through any states that
/// satisfy the inductive lemmas of `proof`.
pub async fn k_induction(
    system: &System,
    cone: &Cone,
    mut proof: Proof,
    depth: &Cell<usize>,
    meter: &Meter,
) -> Option<StageResult> {
    let mut runs = Unrolling::new(system, cone, Start::Within(&[]), meter);
    for steps in 1..=MAX_INDUCTION_DEPTH {
        depth.set(steps);
        runs.assume_lemmas(&proof);
        if runs.step(Checks::Tested).await.is_none() {
            (proof.depth, proof.method) = (steps, format!("induction over {steps} steps"));
            return match recheck(system, &proof, meter).await {
                Ok(rechecked) => Some(StageResult::Proof(rechecked)),
                // This stage has not looked at the base case. If that fails, other stages find the trace.
                Err(Flaw::Initiation) => None,
                Err(flaw) => Some(StageResult::flawed(&proof, flaw)),
            };
        }
    }
    None
}
