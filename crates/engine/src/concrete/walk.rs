//! Novelty-guided simulation, in the manner of Go-Explore: Ecoffet, Huizinga, Lehman, Stanley and Clune, "First Return,
//! Then Explore" (2021).
//!
//! A state is new if its control registers have a new combination of values, called a cell, or if a register goes
//! further than it has in that cell. New states are archived, and each rollout starts from one of them. A rollout holds
//! its inputs while they lead to new states, and steers them when they do not.
//!
//! Novelty misleads where a counter runs free or a timer restarts, so one long plain random walk, the marathon, gets
//! some of the steps.

use super::archive::{Archive, Checkpoint};
use super::paths::{Path, Paths};
use super::{Machine, Roles, States};
use crate::rewrite::Id;
use cagen_ir::{Range, StepEnd, Trace};
use fastrand::Rng;

/// A path that is longer is not followed, since its trace would be too large to show.
const MAX_PATH: u32 = 4_000_000;
/// The steps that the marathon takes at a time, and in all.
const TURN: usize = 400;
const MARATHON: usize = 100_000;
/// The inputs that are tried in one state.
const TRIES: usize = 4;

/// One walk from a checkpoint.
#[derive(Default)]
struct Rollout {
    state: Vec<i128>,
    path: Path,
    /// The chance, in 256, of changing the inputs without need.
    restlessness: u32,
    /// Whether it tries other inputs when a step brings nothing new.
    greedy: bool,
    steps_left: usize,
    can_go_on: bool,
    is_marathon: bool,
}

pub struct Walker<'a> {
    roles: &'a Roles<'a>,
    machine: Machine<'a>,
    rng: Rng,
    /// States that the root reaches: the first ones, and then the remarkable ones.
    samples: States,
    archive: Archive,
    paths: Paths,
    rollout: Rollout,
    /// The marathon, or the rollout that it has interrupted.
    paused: Rollout,
    /// The value of `steps` at which `rollout` and `paused` are swapped.
    turn_end: usize,
    next: Vec<i128>,
    /// The last decision whose reversal led to something new, and the value that it was given.
    last_success: Option<(Id, i128)>,
    steps: usize,
    spent: u64,
    /// The values of `steps` when a control register last took a new value, and when a state was last new.
    last_case: usize,
    last_novelty: usize,
}

impl<'a> Walker<'a> {
    pub fn new(roles: &'a Roles<'a>, root: &[i128], seed: u64) -> Walker<'a> {
        let (tape, mut archive) = (roles.tape, Archive::default());
        archive.note(roles, root, Path::default);
        Walker {
            roles,
            machine: Machine::new(tape),
            rng: Rng::with_seed(seed),
            samples: States::new(tape),
            archive,
            paths: Paths::new(tape.inputs.len()),
            rollout: Rollout::default(),
            paused: Rollout { is_marathon: true, ..Rollout::default() },
            turn_end: TURN,
            next: Vec::new(),
            last_success: None,
            steps: 0,
            spent: 0,
            last_case: 0,
            last_novelty: 0,
        }
    }

    pub fn take_work(&mut self) -> u64 {
        let work = self.machine.take_work();
        self.spent += work;
        work
    }

    pub fn bytes(&self) -> usize {
        self.samples.bytes() + self.paths.bytes()
    }

    pub fn is_progressing(&self) -> bool {
        self.steps <= self.last_novelty + self.last_novelty / 8 + 8
    }

    /// Whether there are enough samples: it has taken `steps` steps and some more for each register, and it either
    /// seldom finds new states or has spent `ticks`.
    pub fn has_settled(&self, steps: usize, ticks: u64) -> bool {
        let wanted = steps + self.roles.quantities * 5 / 4 + self.last_case * 5 / 4;
        let enough = self.steps >= wanted.min(2 * steps + 12 * self.roles.registers.len());
        enough && (self.spent >= ticks || !self.is_progressing())
    }

    /// The samples so far, which include the extremes of each cell.
    pub fn samples(&mut self) -> &States {
        let mut changed: Vec<Checkpoint> = self.archive.take_changed().collect();
        changed.dedup_by(|a, b| std::rc::Rc::ptr_eq(&a.state, &b.state));
        for checkpoint in changed {
            self.samples.insert(&checkpoint.state);
        }
        &self.samples
    }

    /// The range of a register in all states so far.
    pub fn extent(&self, register: usize) -> Range {
        self.archive.extent[register]
    }

    pub fn choose_checkpoint(&mut self) -> Checkpoint {
        self.archive.choose(&mut self.rng)
    }

    /// Takes one step, and returns a trace from the root if it violates a check.
    pub fn advance(&mut self) -> Option<Trace> {
        if self.steps >= self.turn_end {
            self.swap_rollouts();
        }
        if self.rollout.steps_left == 0 {
            self.begin_rollout();
        }
        self.rollout.steps_left -= 1;
        self.steps += 1;
        self.machine.set_state(&self.rollout.state);
        if self.steps.is_power_of_two() && self.steps < self.roles.quantities {
            // A long run of progress would fill every buffer with one value.
            self.shuffle();
        }
        for attempt in 1..=TRIES {
            let decision = match self.last_success {
                Some((id, value)) if attempt == 2 && self.machine.decide(id, value, &mut self.rng) => self.last_success,
                _ if attempt > 1 || self.rng.u32(..256) < self.rollout.restlessness => self.change_inputs(),
                _ => None,
            };
            if attempt == 1 && (self.steps <= self.last_case + 2 || self.steps.is_multiple_of(8)) {
                self.seek_new_mode();
            }
            self.machine.repair(&mut self.rng);
            match self.try_step(attempt == TRIES) {
                Ok(false) => continue,
                Ok(true) if self.last_novelty == self.steps => self.last_success = decision.or(self.last_success),
                Ok(true) => {}
                Err(trace) => return Some(trace),
            }
            return None;
        }
        (self.rollout.steps_left, self.rollout.can_go_on) = (0, false);
        None
    }

    /// Takes a step that was found in another way. Gives the checkpoint that it leads to if that is new, or its trace.
    pub fn follow(&mut self, checkpoint: &Checkpoint, inputs: &[i128]) -> Result<Option<Checkpoint>, Trace> {
        if self.rollout.is_marathon {
            self.swap_rollouts();
        }
        self.start_from(checkpoint);
        self.steps += 1;
        self.machine.set_state(&self.rollout.state);
        self.machine.set_inputs(inputs);
        self.try_step(true)?;
        Ok((self.last_novelty == self.steps)
            .then(|| Checkpoint { state: self.rollout.state[..].into(), path: self.rollout.path }))
    }

    fn swap_rollouts(&mut self) {
        self.paths.keep();
        std::mem::swap(&mut self.rollout, &mut self.paused);
        self.machine.set_inputs(self.paths.last_inputs(self.rollout.path));
        // The marathon's steps do not count as a lack of progress.
        self.last_novelty += if self.rollout.is_marathon { TURN } else { 0 };
        self.turn_end = self.steps + if self.rollout.is_marathon { TURN } else { TURN + self.steps / 16 };
    }

    fn begin_rollout(&mut self) {
        // A long history shows its variety when a restless stretch is followed by a steady one.
        let settles = self.roles.delayed_flags > 8 && self.rollout.restlessness == 256;
        if self.rollout.is_marathon {
            let checkpoint = self.choose_checkpoint();
            self.start_from(&checkpoint);
            let rollout = &mut self.rollout;
            (rollout.is_marathon, rollout.greedy, rollout.restlessness, rollout.steps_left) =
                (true, false, 64, MARATHON);
        } else if self.rollout.can_go_on && (settles || self.rng.u8(..3) == 0) {
            self.choose_strategy();
            if settles {
                (self.rollout.restlessness, self.rollout.greedy) = (0, false);
                self.rollout.steps_left += self.roles.delayed_flags;
            }
        } else {
            let checkpoint = self.choose_checkpoint();
            self.start_from(&checkpoint);
        }
        self.shuffle();
    }

    fn start_from(&mut self, checkpoint: &Checkpoint) {
        self.paths.forget();
        self.machine.set_inputs(self.paths.last_inputs(checkpoint.path));
        self.rollout =
            Rollout { state: checkpoint.state.to_vec(), path: checkpoint.path, can_go_on: true, ..Rollout::default() };
        self.choose_strategy();
    }

    fn choose_strategy(&mut self) {
        // The steps without a new state after which a rollout ends. Now and then it is a good part of all steps so far.
        let doublings = self.rng.u32(..).trailing_zeros().min((self.steps / 32 + 1).ilog2());
        self.rollout.steps_left = (8 + self.rng.usize(..=self.roles.delayed_flags)) << doublings;
        self.rollout.restlessness = [0, 0, 16, 64, 256, 256][self.rng.usize(..6)];
        self.rollout.greedy = self.rng.bool();
    }

    fn seek_new_mode(&mut self) {
        let is_unseen =
            |&slot: &usize| self.archive.extent[slot].hi == 0 && self.roles.registers[slot].is_control_flag();
        let mut unseen = (0..self.roles.registers.len()).filter(is_unseen).peekable();
        if unseen.peek().is_some() {
            self.machine.raise(unseen, &mut self.rng);
        }
    }

    fn shuffle(&mut self) {
        for index in 0..self.roles.tape.inputs.len() {
            if self.rng.u8(..4) > 0 {
                self.machine.set_input(index, self.machine.draw(index, &mut self.rng));
            }
        }
        self.machine.work += 30 * self.roles.tape.inputs.len() as u64;
    }

    /// Returns the decision that it has tried to reverse, if that is what it did.
    fn change_inputs(&mut self) -> Option<(Id, i128)> {
        match self.rng.u8(..4) {
            _ if self.roles.tape.inputs.is_empty() => {}
            0 => self.shuffle(),
            1 => {
                let index = self.rng.usize(..self.roles.tape.inputs.len());
                self.machine.set_input(index, self.machine.draw(index, &mut self.rng));
            }
            _ => return self.machine.divert(&mut self.rng),
        }
        None
    }

    /// Moves on with the machine's inputs if that seems worth it or is the `last` chance, and tells whether it did.
    fn try_step(&mut self, last: bool) -> Result<bool, Trace> {
        let (end, from) = (self.machine.step(), self.rollout.path);
        match end {
            StepEnd::Stopped(_) => return Ok(false),
            StepEnd::Continues => self.machine.next_state(&mut self.next),
            StepEnd::Violated(_) => {
                let path = self.paths.extend(from, &self.machine);
                return Err(self.roles.tape.trace(self.paths.steps(path)));
            }
        }
        self.machine.work += 60 + 6 * self.next.len() as u64;
        let coverage = self.archive.coverage();
        let novelty = (self.paths.length(from) < MAX_PATH)
            .then(|| self.archive.note(self.roles, &self.next, || self.paths.extend(from, &self.machine)))
            .flatten();
        self.rollout.path = match novelty {
            Some(path) => {
                self.paths.keep();
                self.rollout.steps_left = self.rollout.steps_left.max(8);
                self.last_novelty = self.steps;
                self.last_case = if self.archive.coverage() > coverage { self.steps } else { self.last_case };
                path
            }
            None if last || !self.rollout.greedy && self.next != self.rollout.state => {
                self.paths.extend(from, &self.machine)
            }
            None => return Ok(false),
        };
        std::mem::swap(&mut self.rollout.state, &mut self.next);
        if self.samples.count()
            < 40 + self.steps.isqrt() * 8 + 2 * self.roles.registers.len() + 30 * self.roles.delayed_flags
        {
            self.samples.insert(&self.rollout.state);
        }
        Ok(true)
    }
}
