//! Simulation that seeks what is new: it holds inputs while they make progress, steers them when they do not, and
//! starts again from the states in which it last made progress.
//!
//! A state is new if its control registers have a new combination of values, called a cell, or if a register goes
//! further than it has in that cell. That misleads where a counter runs free or a timer runs again, so a plain random
//! walk that seldom starts again, the marathon, gets some of the steps.

use super::archive::{Archive, Checkpoint};
use super::paths::{Path, Paths};
use super::{Machine, States, Tape};
use crate::engine::rewrite::Id;
use crate::ir::{Range, StepEnd, Trace};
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
    tape: &'a Tape<'a>,
    machine: Machine<'a>,
    rng: Rng,
    /// States that the root reaches: the first ones, and then the remarkable ones.
    samples: States,
    archive: Archive,
    paths: Paths,
    rollout: Rollout,
    /// The marathon, or the rollout that it has interrupted.
    paused: Rollout,
    /// The value of `steps` at which the two change places.
    turn_end: usize,
    next: Vec<i128>,
    /// The last decision whose reversal led to something new, and the value that it was given.
    habit: Option<(Id, i128)>,
    steps: usize,
    spent: u64,
    /// The values of `steps` when a control register last took a new value, and when a state was last new.
    last_case: usize,
    last_news: usize,
}

impl<'a> Walker<'a> {
    pub fn new(tape: &'a Tape<'a>, root: &[i128], seed: u64) -> Walker<'a> {
        let mut archive = Archive::default();
        archive.note(tape, root, Path::default);
        Walker {
            tape,
            machine: Machine::new(tape),
            rng: Rng::with_seed(seed),
            samples: States::new(tape),
            archive,
            paths: Paths::new(tape.inputs.len()),
            rollout: Rollout::default(),
            paused: Rollout { is_marathon: true, ..Rollout::default() },
            turn_end: TURN,
            next: Vec::new(),
            habit: None,
            steps: 0,
            spent: 0,
            last_case: 0,
            last_news: 0,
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
        self.steps <= self.last_news + self.last_news / 8 + 8
    }

    /// Whether it has taken `steps` steps, more for each quantity and case, and news has become rare or has taken `ticks`.
    pub fn has_settled(&self, steps: usize, ticks: u64) -> bool {
        let wanted = steps + self.tape.quantities * 5 / 4 + self.last_case * 5 / 4;
        let enough = self.steps >= wanted.min(2 * steps + 12 * self.tape.registers.len());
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
            self.change_places();
        }
        if self.rollout.steps_left == 0 {
            self.begin_outing();
        }
        self.rollout.steps_left -= 1;
        self.steps += 1;
        self.machine.set_state(&self.rollout.state);
        if self.steps.is_power_of_two() && self.steps < self.tape.quantities {
            // A long run of progress would fill every buffer with one value.
            self.shuffle();
        }
        for attempt in 1..=TRIES {
            let decision = match self.habit {
                Some((id, value)) if attempt == 2 && self.machine.decide(id, value, &mut self.rng) => self.habit,
                _ if attempt > 1 || self.rng.u32(..256) < self.rollout.restlessness => self.change_inputs(),
                _ => None,
            };
            if attempt == 1 && (self.steps <= self.last_case + 2 || self.steps.is_multiple_of(8)) {
                self.seek_new_mode();
            }
            self.machine.repair(&mut self.rng);
            match self.try_step(attempt == TRIES) {
                Ok(false) => continue,
                Ok(true) if self.last_news == self.steps => self.habit = decision.or(self.habit),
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
            self.change_places();
        }
        self.set_out(checkpoint);
        self.steps += 1;
        self.machine.set_state(&self.rollout.state);
        self.machine.set_inputs(inputs);
        self.try_step(true)?;
        Ok((self.last_news == self.steps)
            .then(|| Checkpoint { state: self.rollout.state[..].into(), path: self.rollout.path }))
    }

    fn change_places(&mut self) {
        self.paths.keep();
        std::mem::swap(&mut self.rollout, &mut self.paused);
        self.machine.set_inputs(self.paths.last_inputs(self.rollout.path));
        // The marathon's steps do not count as a lack of news.
        self.last_news += if self.rollout.is_marathon { TURN } else { 0 };
        self.turn_end = self.steps + if self.rollout.is_marathon { TURN } else { TURN + self.steps / 16 };
    }

    fn begin_outing(&mut self) {
        // A long history shows its variety when a restless stretch is followed by a steady one.
        let settles = self.tape.delayed_flags > 8 && self.rollout.restlessness == 256;
        if self.rollout.is_marathon {
            let checkpoint = self.choose_checkpoint();
            self.set_out(&checkpoint);
            let rollout = &mut self.rollout;
            (rollout.is_marathon, rollout.greedy, rollout.restlessness, rollout.steps_left) =
                (true, false, 64, MARATHON);
        } else if self.rollout.can_go_on && (settles || self.rng.u8(..3) == 0) {
            self.choose_manner();
            if settles {
                (self.rollout.restlessness, self.rollout.greedy) = (0, false);
                self.rollout.steps_left += self.tape.delayed_flags;
            }
        } else {
            let checkpoint = self.choose_checkpoint();
            self.set_out(&checkpoint);
        }
        self.shuffle();
    }

    fn set_out(&mut self, checkpoint: &Checkpoint) {
        self.paths.forget();
        self.machine.set_inputs(self.paths.last_inputs(checkpoint.path));
        self.rollout =
            Rollout { state: checkpoint.state.to_vec(), path: checkpoint.path, can_go_on: true, ..Rollout::default() };
        self.choose_manner();
    }

    fn choose_manner(&mut self) {
        // The steps without news after which an rollout ends. Now and then it is a good part of all steps so far.
        let doublings = self.rng.u32(..).trailing_zeros().min((self.steps / 32 + 1).ilog2());
        self.rollout.steps_left = (8 + self.rng.usize(..=self.tape.delayed_flags)) << doublings;
        self.rollout.restlessness = [0, 0, 16, 64, 256, 256][self.rng.usize(..6)];
        self.rollout.greedy = self.rng.bool();
    }

    fn seek_new_mode(&mut self) {
        let is_unseen =
            |&slot: &usize| self.archive.extent[slot].hi == 0 && self.tape.registers[slot].is_control_flag();
        let mut unseen = (0..self.tape.registers.len()).filter(is_unseen).peekable();
        if unseen.peek().is_some() {
            self.machine.raise(unseen, &mut self.rng);
        }
    }

    fn shuffle(&mut self) {
        for index in 0..self.tape.inputs.len() {
            if self.rng.u8(..4) > 0 {
                self.machine.set_input(index, self.machine.draw(index, &mut self.rng));
            }
        }
        self.machine.work += 30 * self.tape.inputs.len() as u64;
    }

    /// Returns the decision that it has tried to reverse, if that is what it did.
    fn change_inputs(&mut self) -> Option<(Id, i128)> {
        match self.rng.u8(..4) {
            _ if self.tape.inputs.is_empty() => {}
            0 => self.shuffle(),
            1 => {
                let index = self.rng.usize(..self.tape.inputs.len());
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
                return Err(self.tape.trace(self.paths.steps(path)));
            }
        }
        self.machine.work += 60 + 6 * self.next.len() as u64;
        let coverage = self.archive.coverage();
        let news = (self.paths.length(from) < MAX_PATH)
            .then(|| self.archive.note(self.tape, &self.next, || self.paths.extend(from, &self.machine)))
            .flatten();
        self.rollout.path = match news {
            Some(path) => {
                self.paths.keep();
                self.rollout.steps_left = self.rollout.steps_left.max(8);
                self.last_news = self.steps;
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
            < 40 + self.steps.isqrt() * 8 + 2 * self.tape.registers.len() + 30 * self.tape.delayed_flags
        {
            self.samples.insert(&self.rollout.state);
        }
        Ok(true)
    }
}
