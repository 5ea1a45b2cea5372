//! The stages of the checker, and what they report.

use super::Proof;
use super::recheck::{Flaw, Rechecked, recheck};
use super::work::Meter;
use crate::ir::{FoldedTrace, System, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Asks whether a check can fail in any state at all.
    OneStepInduction,
    Intervals,
    /// Runs the other stages on a system whose runs end where they can no longer fail.
    Latches,
    /// Runs the other stages on the independent parts of a wide system.
    Decomposition,
    Simulation,
    Houdini,
    Bmc,
    ExplicitReach,
    BddReach,
    KInduction,
    Ic3,
    LinearIc3,
    Probing,
}

impl Stage {
    pub const ALL: [Stage; 13] = {
        use Stage::*;
        [
            OneStepInduction,
            Simulation,
            Houdini,
            Intervals,
            Latches,
            Decomposition,
            Bmc,
            ExplicitReach,
            BddReach,
            KInduction,
            Ic3,
            LinearIc3,
            Probing,
        ]
    };
}

/// How far a breadth-first search has come.
#[derive(Clone, Copy, Default)]
pub struct Milestone {
    /// No trace of so many steps violates a check.
    pub steps: usize,
    /// For an explicit search, how many steps start in its next layer, and how many in all states that it knows.
    pub next_layer: usize,
    pub known: usize,
}

pub enum StageResult {
    Proof(Rechecked),
    /// A proof that the stage is sure of, which has yet to be rechecked.
    Unchecked(Proof),
    Trace(Trace),
    Folded(FoldedTrace),
    Fault(String),
}

impl StageResult {
    pub async fn checked(system: &System, proof: &Proof, meter: &Meter) -> StageResult {
        recheck(system, proof, meter).await.map_or_else(|flaw| StageResult::flawed(proof, flaw), StageResult::Proof)
    }

    pub fn flawed(proof: &Proof, flaw: Flaw) -> StageResult {
        StageResult::Fault(format!("{}: {}", proof.method, flaw.describe()))
    }
}
