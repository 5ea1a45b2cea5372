//! The stages of the checker, and what they report.

use super::Proof;
use super::recheck::{Flaw, Rechecked, recheck};
use super::work::Meter;
use cagen_ir::{FoldedTrace, System, Trace};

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
    /// Long runs with some inputs held and the others noisy.
    Swarm,
    /// Simulation that leaps over the steps in which only counters move.
    Acceleration,
    /// Runs the other stages on a system with a few registers in place of each long buffer.
    Buffers,
}

impl Stage {
    pub const ALL: [Stage; 16] = {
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
            Acceleration,
            Buffers,
            Swarm,
        ]
    };

    /// Whether its result is of use only for the system that it ran on, and not for one that this was made from.
    pub(super) fn is_for_original(self) -> bool {
        matches!(self, Stage::Acceleration | Stage::Buffers | Stage::Swarm)
    }

    /// As the manual calls it.
    pub fn name(self) -> &'static str {
        match self {
            Stage::OneStepInduction => "one-step induction",
            Stage::Intervals => "interval analysis",
            Stage::Latches => "latches",
            Stage::Decomposition => "decomposition",
            Stage::Simulation => "simulation",
            Stage::Houdini => "guessed invariants",
            Stage::Bmc => "bounded model checking",
            Stage::ExplicitReach => "explicit search",
            Stage::BddReach => "symbolic search",
            Stage::KInduction => "k-induction",
            Stage::Ic3 => "IC3",
            Stage::LinearIc3 => "IC3 on linear inequalities",
            Stage::Probing => "simulation with a solver",
            Stage::Acceleration => "acceleration",
            Stage::Swarm => "long noisy runs",
            Stage::Buffers => "buffers",
        }
    }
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
