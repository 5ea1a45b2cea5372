//! The stages of the checker, and what they report.

use super::Proof;
use super::recheck::{Flaw, Rechecked, recheck};
use super::work::Meter;
use crate::ir::{System, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Asks whether a check can fail in any state at all.
    OneStepInduction,
    Simulation,
    Houdini,
    Bmc,
    ExplicitReach,
    BddReach,
    KInduction,
    Ic3,
    Probing,
}

impl Stage {
    pub const ALL: [Stage; 9] = {
        use Stage::*;
        [OneStepInduction, Simulation, Houdini, Bmc, ExplicitReach, BddReach, KInduction, Ic3, Probing]
    };
}

/// How far a breadth-first search has come.
#[derive(Clone, Copy)]
pub enum Milestone {
    /// No trace of so many steps violates a check. An explicit search also knows how many steps it tries next.
    Safe { steps: usize, next_layer: usize },
    /// All reachable states are known, and the proof is being rechecked.
    Complete,
}

pub enum StageResult {
    Proof(Rechecked),
    Trace(Trace),
    Fault(String),
}

impl StageResult {
    /// For a proof that a stage is sure of.
    pub async fn checked(system: &System, proof: &Proof, meter: &Meter) -> StageResult {
        recheck(system, proof, meter).await.map_or_else(|flaw| StageResult::flawed(proof, flaw), StageResult::Proof)
    }

    pub fn flawed(proof: &Proof, flaw: Flaw) -> StageResult {
        StageResult::Fault(format!("{}: {}", proof.method, flaw.describe()))
    }
}
