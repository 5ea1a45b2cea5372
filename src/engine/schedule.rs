//! How the stages divide the work. A stage's share follows its chance to finish soon, judging by how far it has come
//! and by what it has spent. The figures were tuned on the benchmark; none affects a verdict.

use super::houdini::Level;
use std::cell::Cell;

/// In steps from all states of one depth.
const SMALL_LAYER: usize = 1000;
/// In a long race each share grows by up to this, so that no stage starves.
const MAX_LEVELLING: u64 = 32;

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Most stages would ask the solver the same query as the stateless one, so they wait a while for its answer.
    Opening,
    Race,
    /// There is a trace, and only the search for a shorter one goes on.
    Shortening,
}

/// How far a breadth-first search has come.
#[derive(Clone, Copy)]
pub enum Milestone {
    /// No trace of so many steps violates a check. An explicit search also knows how many steps it tries next.
    Safe { steps: usize, next_layer: usize },
    /// All reachable states are known, and the proof is being rechecked.
    Complete,
}

/// What the stages tell of their progress.
pub struct Schedule {
    pub phase: Cell<Phase>,
    pub level: Cell<Level>,
    /// Whether the system has an array or a long history, which guessing for each index suits.
    pub has_buffer: Cell<bool>,
    pub is_simulation_progressing: Cell<bool>,
    pub bounded_steps: Cell<usize>,
    pub explicit: Cell<Option<Milestone>>,
    pub symbolic: Cell<Option<Milestone>>,
    pub induction_depth: Cell<usize>,
    /// In ticks. It grows with the system, as does the work before any stage can decide it.
    unit: u64,
    opening: u64,
}

impl Schedule {
    pub fn new(terms: usize, registers: usize, phase: Phase) -> Schedule {
        let unit = (50_000 + 50 * (terms + registers.pow(2) / 16) as u64) / 64;
        Schedule {
            phase: Cell::new(phase),
            level: Cell::new(Level::Global),
            has_buffer: Cell::default(),
            is_simulation_progressing: Cell::default(),
            bounded_steps: Cell::default(),
            explicit: Cell::default(),
            symbolic: Cell::default(),
            induction_depth: Cell::default(),
            unit,
            opening: if registers == 0 { u64::MAX } else { 10_000 * unit },
        }
    }

    /// The ticks for each share of the others before the stage gets its first turn.
    pub fn delay(&self, stage: Stage) -> u64 {
        self.unit
            * match stage {
                Stage::OneStepInduction | Stage::Houdini => 0,
                Stage::Simulation | Stage::Bmc | Stage::ExplicitReach | Stage::BddReach => 8,
                Stage::KInduction | Stage::Probing => 48,
                Stage::Ic3 => 64,
            }
    }

    /// For a stage that has `spent` so many of the `total` ticks.
    pub fn of(&self, stage: Stage, spent: u64, total: u64) -> u64 {
        match (self.phase.get(), stage) {
            (Phase::Opening, Stage::OneStepInduction | Stage::Simulation) => self.merit(stage, spent),
            (Phase::Opening, _) if total <= self.opening => 0,
            (Phase::Shortening, Stage::Bmc) => 64,
            (Phase::Shortening, Stage::BddReach) if spent > 2_500_000 => 8,
            (Phase::Shortening, Stage::ExplicitReach | Stage::BddReach) => self.merit(stage, spent).min(64),
            (Phase::Shortening, _) => 0,
            _ => self.merit(stage, spent) + MAX_LEVELLING.min(total / (1000 * self.unit)),
        }
    }

    fn merit(&self, stage: Stage, spent: u64) -> u64 {
        let is_early = spent < 2_000_000;
        match stage {
            Stage::OneStepInduction => 64,
            Stage::Simulation if !self.is_simulation_progressing.get() => 16,
            Stage::Simulation if self.level.get() < Level::Relational => 64,
            Stage::Simulation => 128,
            Stage::Probing => 4,
            Stage::Houdini => match self.level.get() {
                Level::Global | Level::PerMode => 300,
                Level::PerValue if self.has_buffer.get() => 200,
                Level::PerValue => 20,
                Level::Relational | Level::PerCell => 128,
            },
            Stage::Bmc if self.bounded_steps.get() < 20 => 14,
            Stage::Bmc => 3,
            Stage::ExplicitReach => match self.explicit.get() {
                Some(Milestone::Complete) => 48,
                Some(Milestone::Safe { next_layer: SMALL_LAYER.., .. }) => 2,
                _ if is_early => 32,
                _ => 16,
            },
            Stage::BddReach => match self.symbolic.get() {
                Some(Milestone::Complete) => 2000,
                Some(Milestone::Safe { steps: ..300, .. }) if spent < 4_000_000 => 300,
                None if spent < 1_000_000 => 32,
                None => 14,
                Some(Milestone::Safe { steps: ..1000, .. }) if spent > 8_000_000 => 96,
                Some(_) => 28,
            },
            Stage::KInduction if self.induction_depth.get() <= 5 => 20,
            Stage::KInduction => 8,
            Stage::Ic3 if self.level.get() < Level::Relational => 16,
            Stage::Ic3 => 128,
        }
    }
}
