//! How the stages divide the work. A stage's share follows its chance to finish soon, judging by how far it has come
//! and by what it has spent. The figures were tuned on the benchmark; none affects a verdict.

use super::houdini::Level;
use super::search::Notes;
use super::stage::{Milestone, Stage};
use std::cell::Cell;

/// A violation within this many steps is reported with a shortest trace.
pub const SHORTEST_STEPS: usize = 20;

/// The shares. Only their ratios matter.
mod share {
    /// The stage that is expected to finish.
    pub const FINISHING: u64 = 4000;
    /// A stage that needs little more work, in a system on which the others are slow.
    pub const DOMINANT: u64 = 2000;
    /// The cheap shapes of Houdini and the first layers of BDDs decide most small models.
    pub const LEADING: u64 = 300;
    /// Houdini for each index, where there is a buffer that needs it.
    pub const SUITED: u64 = 200;
    /// The methods for hard models, once the cheap ones have failed.
    pub const MAIN: u64 = 128;
    /// A BDD search that has kept going for long without its diagrams blowing up.
    pub const PROVEN: u64 = 96;
    /// A stage that makes progress but is not the likeliest winner.
    pub const STEADY: u64 = 64;
    /// A search that has only just started, and may end at once.
    pub const TRIAL: u64 = 32;
    /// A stage without a sign that it will win.
    pub const BACKGROUND: u64 = 16;
    /// A stage past the depth at which it usually wins.
    pub const LATE: u64 = 8;
    /// A stage whose steps have become so costly that it seldom wins.
    pub const TRICKLE: u64 = 3;
    /// In a long race each share grows by up to this, so that no stage starves.
    pub const MAX_LEVELLING: u64 = 32;
}

/// Waiting times, in units that grow with the system, as does the work before any stage can decide it.
mod wait {
    /// Analyses and searches start a little after Houdini, which decides the smallest models before they are set up.
    pub const ANALYSIS: u64 = 2;
    pub const SEARCH: u64 = 8;
    /// Stages with a costly setup, which also gain from Houdini's lemmas.
    pub const INDUCTION: u64 = 48;
    pub const IC3: u64 = 64;
    /// One long run takes as long as most models do in all.
    pub const SWARM: u64 = 128;
    /// How long one-step induction runs alone.
    pub const OPENING: u64 = 10_000;
    /// Each share grows by 1 in this time.
    pub const LEVELLING: u64 = 1000;
}

/// A search is on trial for this many ticks, and the BDD search leads for twice as many.
const TRIAL_TICKS: u64 = 2_000_000;
/// A BDD search with more layers than this is following a counter, one value at a time.
const SHALLOW_LAYERS: usize = 300;
const DEEP_LAYERS: usize = 1000;
/// An explicit search with this many steps in one layer is likely to explode.
const LARGE_LAYER: usize = 1000;
/// An explicit search with fewer steps than this is worth finishing, whatever each costs.
const FEW_STEPS: usize = 100_000;
/// From this many terms for each register on, the code counts as heavy.
const HEAVY_TERMS: usize = 200;
/// An interval analysis or a search for latches usually ends within this many ticks for each term.
const ANALYSIS_TICKS: u64 = 2500;
/// With more registers, IC3 has too many lemmas to learn to be the first choice.
const FEW_REGISTERS: usize = 64;
/// Most proofs by IC3 on inequalities need no more work.
const USUAL_IC3_TICKS: u64 = 100_000_000;
/// The kernel cannot certify a proof without the cells of a buffer, so the other stages get a while to find one with them.
const BUFFER_DELAY: u64 = 60_000;
/// With more cells they seldom do. A proof without the cells usually takes far fewer ticks than these.
const MANY_CELLS: usize = 400;
const USUAL_BUFFER_TICKS: u64 = 1_200_000_000;
/// In a step with more terms, the solvers seldom get deep enough for a slow drift. Long runs usually show one in this time.
const SWARM_TERMS: usize = 1500;
const USUAL_SWARM_TICKS: u64 = 1_000_000_000;
/// Lemmas for each index of a buffer take this many ticks, and a third as many bytes, for each pair of cells.
const TICKS_PER_PAIR: u64 = 3000;
/// Most proofs by k-induction need no more steps.
const USUAL_DEPTH: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Most stages would ask the solver the same query as one-step induction, so they wait a while for its answer.
    Opening,
    Race,
    /// There is a trace, and only the search for a shorter one goes on.
    Shortening,
}

/// What the stages tell of their progress.
pub struct Schedule {
    pub phase: Cell<Phase>,
    /// The stage that has a proof to recheck, or a simpler system to work on.
    pub finishing: Cell<Option<Stage>>,
    pub level: Cell<Level>,
    /// Whether the system has an array or a long history, which guessing for each index suits.
    pub has_buffer: Cell<bool>,
    pub is_simulation_progressing: Cell<bool>,
    /// Whether long leaps still lead to something new.
    pub is_acceleration_promising: Cell<bool>,
    /// In cells, once it is known.
    pub longest_buffer: Cell<usize>,
    pub is_decomposition_promising: Cell<bool>,
    /// Whether IC3 on inequalities is held up by one hard query.
    is_ic3_stalled: Cell<bool>,
    pub bounded_steps: Cell<usize>,
    explicit: Cell<Option<Milestone>>,
    symbolic: Cell<Option<Milestone>>,
    induction_depth: Cell<usize>,
    terms: usize,
    registers: usize,
}

impl Schedule {
    pub fn new(terms: usize, registers: usize, phase: Phase) -> Schedule {
        Schedule {
            phase: Cell::new(phase),
            finishing: Cell::default(),
            level: Cell::new(Level::Global),
            has_buffer: Cell::default(),
            is_simulation_progressing: Cell::default(),
            is_acceleration_promising: Cell::default(),
            longest_buffer: Cell::default(),
            is_decomposition_promising: Cell::default(),
            is_ic3_stalled: Cell::default(),
            bounded_steps: Cell::default(),
            explicit: Cell::default(),
            symbolic: Cell::default(),
            induction_depth: Cell::default(),
            terms,
            registers,
        }
    }

    pub fn note(&self, stage: Stage, notes: &Notes) {
        match stage {
            Stage::ExplicitReach => self.explicit.set(notes.milestone.get()),
            Stage::BddReach => self.symbolic.set(notes.milestone.get()),
            Stage::KInduction => self.induction_depth.set(notes.induction_depth.get()),
            Stage::LinearIc3 => self.is_ic3_stalled.set(notes.is_stalled.get()),
            _ => {}
        }
    }

    /// The terms, and some more for the cost of setting anything up.
    fn size(&self) -> u64 {
        1000 + self.terms as u64
    }

    /// Much code on few registers slows the solvers down far more than it does an explicit search.
    fn has_heavy_code(&self) -> bool {
        self.registers > 0 && self.terms > HEAVY_TERMS * (self.registers + 4)
    }

    /// Guessing for each index of a long buffer cannot pause, so it waits until the other stages have had as much.
    fn cost_per_index(&self) -> u64 {
        let is_long = self.has_buffer.get() && self.registers >= MANY_CELLS;
        if is_long { TICKS_PER_PAIR * self.registers.pow(2) as u64 } else { 0 }
    }

    /// The unit of waiting times, in ticks. Houdini's equations take time quadratic in the registers.
    fn unit(&self) -> u64 {
        (self.size() + self.registers.pow(2) as u64 / 16) * 50 / 64
    }

    /// The ticks for each share of the others before the stage gets its first turn.
    pub fn delay(&self, stage: Stage) -> u64 {
        match stage {
            Stage::OneStepInduction | Stage::Houdini => 0,
            Stage::ExplicitReach if self.has_heavy_code() => 0,
            // Their cost is linear in the terms, however many registers there are.
            Stage::Intervals | Stage::Latches => wait::ANALYSIS * self.size(),
            Stage::Decomposition => wait::SEARCH * self.size(),
            Stage::Simulation | Stage::Bmc | Stage::ExplicitReach | Stage::BddReach | Stage::LinearIc3 => {
                wait::SEARCH * self.unit()
            }
            Stage::KInduction | Stage::Probing | Stage::Acceleration => wait::INDUCTION * self.unit(),
            Stage::Swarm => wait::SWARM * self.unit(),
            Stage::Buffers => BUFFER_DELAY,
            Stage::Ic3 => wait::IC3 * self.unit(),
        }
    }

    /// The share of a stage that has `spent` so many of the `total` ticks.
    pub fn of(&self, stage: Stage, spent: u64, total: u64) -> u64 {
        match (self.phase.get(), stage) {
            (Phase::Opening, Stage::OneStepInduction | Stage::Simulation | Stage::Intervals) => {
                self.merit(stage, spent)
            }
            (Phase::Opening | Phase::Race, Stage::Buffers) => self.merit(stage, spent),
            (Phase::Opening, Stage::ExplicitReach) if self.has_heavy_code() => self.merit(stage, spent),
            // Without registers, one step is all there is.
            (Phase::Opening, _) if self.registers == 0 || total <= wait::OPENING * self.unit() => 0,
            (Phase::Shortening, Stage::Bmc) => share::STEADY,
            (Phase::Shortening, Stage::BddReach) if spent > TRIAL_TICKS => share::LATE,
            (Phase::Shortening, Stage::ExplicitReach | Stage::BddReach) => self.merit(stage, spent).min(share::STEADY),
            (Phase::Shortening, Stage::Decomposition) => self.merit(stage, spent),
            (Phase::Shortening, _) => 0,
            (_, Stage::Houdini) if self.level.get() >= Level::PerValue && total < self.cost_per_index() => 0,
            _ if self.finishing.get() == Some(stage) => share::FINISHING,
            // It does not run on the cut system, so it keeps up with all the stages that do.
            (_, Stage::Acceleration) if self.finishing.get() == Some(Stage::Latches) => 8 * self.merit(stage, spent),
            _ if self.finishing.get().is_some() => self.merit(stage, spent).min(share::TRIAL),
            _ => self.merit(stage, spent) + share::MAX_LEVELLING.min(total / (wait::LEVELLING * self.unit())),
        }
    }

    fn merit(&self, stage: Stage, spent: u64) -> u64 {
        use share::*;
        let is_hard = self.level.get() >= Level::Relational;
        match stage {
            // Until it has an answer, the other stages that prove are likely to be at much the same query.
            Stage::OneStepInduction => LEADING,
            Stage::Intervals | Stage::Latches if spent < ANALYSIS_TICKS * self.size() => LEADING,
            Stage::Intervals => MAIN,
            Stage::Latches => BACKGROUND,
            Stage::Decomposition if self.is_decomposition_promising.get() => FINISHING,
            Stage::Decomposition => MAIN,
            Stage::LinearIc3 if self.is_ic3_stalled.get() => TRIAL,
            Stage::LinearIc3 if spent > USUAL_IC3_TICKS => MAIN,
            Stage::LinearIc3 if self.registers <= FEW_REGISTERS && !self.has_buffer.get() => LEADING,
            Stage::LinearIc3 if is_hard => MAIN,
            Stage::LinearIc3 => TRIAL,
            Stage::Simulation if !self.is_simulation_progressing.get() => BACKGROUND,
            Stage::Simulation if is_hard => MAIN,
            Stage::Simulation => STEADY,
            Stage::Probing => TRICKLE,
            Stage::Swarm if self.terms > SWARM_TERMS && spent < USUAL_SWARM_TICKS => LEADING,
            Stage::Swarm => TRICKLE,
            Stage::Acceleration if self.is_acceleration_promising.get() => MAIN,
            Stage::Acceleration => BACKGROUND,
            Stage::Buffers if self.longest_buffer.get() < MANY_CELLS => BACKGROUND,
            Stage::Buffers if spent < USUAL_BUFFER_TICKS => FINISHING,
            Stage::Buffers => MAIN,
            Stage::Houdini => match self.level.get() {
                Level::Global | Level::PerMode => LEADING,
                Level::PerValue if self.has_buffer.get() => SUITED,
                Level::PerValue => BACKGROUND,
                Level::Relational | Level::PerCell => MAIN,
            },
            Stage::Bmc if self.bounded_steps.get() < SHORTEST_STEPS => BACKGROUND,
            Stage::Bmc => TRICKLE,
            Stage::ExplicitReach => match self.explicit.get() {
                Some(Milestone { known: ..FEW_STEPS, .. }) | None if self.has_heavy_code() => DOMINANT,
                Some(Milestone { next_layer: LARGE_LAYER.., .. }) => TRICKLE,
                _ if spent < TRIAL_TICKS => TRIAL,
                _ => BACKGROUND,
            },
            Stage::BddReach => match self.symbolic.get() {
                Some(Milestone { steps: ..SHALLOW_LAYERS, .. }) if spent < 2 * TRIAL_TICKS => LEADING,
                Some(Milestone { steps: ..DEEP_LAYERS, .. }) if spent > 4 * TRIAL_TICKS => PROVEN,
                Some(Milestone { .. }) => TRIAL,
                None if spent < TRIAL_TICKS / 2 => TRIAL,
                None => BACKGROUND,
            },
            Stage::KInduction if self.induction_depth.get() <= USUAL_DEPTH => BACKGROUND,
            Stage::KInduction => LATE,
            Stage::Ic3 if is_hard => MAIN,
            Stage::Ic3 => BACKGROUND,
        }
    }
}
