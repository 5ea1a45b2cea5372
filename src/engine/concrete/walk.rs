//! Simulation that seeks what is new: it holds inputs while they make progress, steers them when they do not, and
//! starts again from the states in which it last made progress.
//!
//! A state is new if its control registers have a new combination of values, called a cell, or if a register goes
//! further than it has in that cell.

use super::{Machine, States, Tape};
use crate::ir::{Range, StepEnd, Trace};
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::Hasher;

/// The values that cells may hold in all. Further cells share those that there are.
const MAX_CELL_VALUES: usize = 1 << 20;
/// A path that is longer is not followed, since its trace would be too large to show.
const MAX_PATH: u32 = 4_000_000;
/// The inputs that are tried in one state.
const TRIES: usize = 4;

/// A step on a path from the root.
#[derive(Clone, Copy)]
struct Edge {
    previous: Option<u32>,
    /// Where its inputs start in the list of all.
    inputs: usize,
    depth: u32,
}

/// A state to start again from.
#[derive(Clone, Copy)]
pub struct Camp {
    sample: usize,
    path: Option<u32>,
}

/// One walk from a camp.
struct Outing {
    state: Vec<i128>,
    path: Option<u32>,
    /// The chance, in 256, of changing the inputs without need.
    restlessness: u32,
    /// Whether it tries other inputs when a step brings nothing new.
    greedy: bool,
    steps_left: usize,
    /// The last new state, if it is not a camp yet.
    best: Option<(Vec<i128>, Option<u32>)>,
}

pub struct Walker<'a> {
    tape: &'a Tape<'a>,
    machine: Machine<'a>,
    rng: Rng,
    /// States that the root reaches: the first ones, and then the remarkable ones.
    pub samples: States,
    camps: Vec<Camp>,
    edges: Vec<Edge>,
    inputs: Vec<i128>,
    /// The edges and inputs that camps need.
    kept: (usize, usize),
    cells: FxHashMap<u64, usize>,
    /// For each cell, the range of each register that is not a control register.
    reaches: Vec<Vec<Range>>,
    /// The range of each register in all states so far.
    pub extent: Vec<Range>,
    outing: Outing,
    next: Vec<i128>,
    steps: usize,
    /// The value of `steps` when the last cell was found.
    last_discovery: usize,
}

impl<'a> Walker<'a> {
    pub fn new(tape: &'a Tape<'a>, root: &[i128], seed: u64) -> Walker<'a> {
        let outing =
            Outing { state: root.to_vec(), path: None, restlessness: 0, greedy: false, steps_left: 0, best: None };
        let mut walker = Walker {
            tape,
            machine: Machine::new(tape),
            rng: Rng::with_seed(seed),
            samples: States::new(tape),
            camps: Vec::new(),
            edges: Vec::new(),
            inputs: Vec::new(),
            kept: (0, 0),
            cells: FxHashMap::default(),
            reaches: Vec::new(),
            extent: root.iter().map(|&value| Range::point(value)).collect(),
            outing,
            next: root.to_vec(),
            steps: 0,
            last_discovery: 0,
        };
        walker.note();
        walker.camp(root, None);
        walker
    }

    pub fn take_work(&mut self) -> u64 {
        self.machine.take_work()
    }

    /// Whether it has taken `steps` steps, and two for each quantity, and new cells have become rare.
    pub fn has_settled(&self, steps: usize) -> bool {
        let registers = self.tape.registers.len();
        let quantities = self.reaches[0].len();
        self.steps >= (steps + 2 * quantities + self.last_discovery * 5 / 4).min(2 * steps + 12 * registers)
    }

    /// Takes one step, and returns a trace from the root if it violates a check.
    pub fn advance(&mut self) -> Option<Trace> {
        if self.outing.steps_left == 0 {
            let camp = self.choose_camp();
            self.set_out(camp);
            self.shuffle();
        }
        self.outing.steps_left -= 1;
        self.steps += 1;
        self.machine.set_state(&self.outing.state);
        for attempt in 1..=TRIES {
            if attempt > 1 || self.rng.u32(..256) < self.outing.restlessness {
                self.change_inputs();
            }
            self.machine.repair(&mut self.rng);
            match self.try_step(attempt == TRIES) {
                Ok(false) => {}
                Ok(true) => return None,
                Err(trace) => return Some(trace),
            }
        }
        self.outing.steps_left = 0;
        None
    }

    /// Mostly one of the latest camps, which are at the frontier.
    pub fn choose_camp(&mut self) -> Camp {
        self.rest();
        let among = if self.rng.u8(..3) == 0 { self.camps.len() } else { 1 << self.rng.u8(..4) };
        self.camps[self.camps.len() - 1 - self.rng.usize(..among.min(self.camps.len()))]
    }

    pub fn state_at(&self, camp: Camp) -> Vec<i128> {
        self.samples.get(camp.sample)
    }

    /// Takes a step that was found in another way. Tells the camp that it leads to if it is new, or gives its trace.
    pub fn follow(&mut self, camp: Camp, inputs: &[i128]) -> Result<Option<Camp>, Trace> {
        self.rest();
        let camps = self.camps.len();
        self.set_out(camp);
        self.machine.set_state(&self.outing.state);
        self.machine.set_inputs(inputs);
        self.try_step(true)?;
        self.rest();
        Ok(self.camps[camps..].last().copied())
    }

    /// Makes a camp of the best state of the outing so far.
    pub fn rest(&mut self) {
        if let Some((state, path)) = self.outing.best.take() {
            self.camp(&state, path);
        }
    }

    fn set_out(&mut self, camp: Camp) {
        self.edges.truncate(self.kept.0);
        self.inputs.truncate(self.kept.1);
        if let Some(edge) = camp.path {
            self.machine.set_inputs(&self.inputs[self.edges[edge as usize].inputs..][..self.tape.inputs.len()]);
        }
        self.outing = Outing {
            state: self.state_at(camp),
            path: camp.path,
            restlessness: [0, 0, 16, 64, 256, 256][self.rng.usize(..6)],
            greedy: self.rng.bool(),
            steps_left: self.patience(),
            best: None,
        };
    }

    /// The steps without news after which an outing ends. Now and then it is a good part of all steps so far.
    fn patience(&mut self) -> usize {
        let doublings = self.rng.u32(..).trailing_zeros().min((self.steps / 32 + 1).ilog2());
        (8 + self.tape.registers.len().min(300) / 4) << doublings
    }

    fn shuffle(&mut self) {
        for index in 0..self.tape.inputs.len() {
            if self.rng.u8(..4) > 0 {
                self.machine.set_input(index, self.machine.draw(index, &mut self.rng));
            }
        }
        self.machine.work += 30 * self.tape.inputs.len() as u64;
    }

    fn change_inputs(&mut self) {
        match self.rng.u8(..4) {
            _ if self.tape.inputs.is_empty() => {}
            0 => self.shuffle(),
            1 => {
                let index = self.rng.usize(..self.tape.inputs.len());
                self.machine.set_input(index, self.machine.draw(index, &mut self.rng));
            }
            _ => self.machine.divert(&mut self.rng),
        }
    }

    /// Moves on with the machine's inputs if that seems worth it or is the `last` chance, and tells whether it did.
    fn try_step(&mut self, last: bool) -> Result<bool, Trace> {
        match self.machine.step() {
            StepEnd::Stopped(_) => return Ok(false),
            StepEnd::Violated(_) => return Err(self.trace()),
            StepEnd::Continues => self.machine.next_state(&mut self.next),
        }
        let (new_cell, further) = self.note();
        if !(new_cell || further || last || !self.outing.greedy && self.next != self.outing.state) {
            return Ok(false);
        }
        let depth = self.extend_path();
        std::mem::swap(&mut self.outing.state, &mut self.next);
        if self.samples.count() < 100 + 4 * self.tape.registers.len() {
            self.samples.insert(&self.outing.state);
        }
        if depth >= MAX_PATH {
            self.outing.steps_left = 0;
        } else if new_cell || further {
            self.outing.steps_left = self.outing.steps_left.max(8);
            let (state, path) = self.outing.best.get_or_insert_default();
            state.clone_from(&self.outing.state);
            *path = self.outing.path;
            if new_cell {
                self.last_discovery = self.steps;
                self.rest();
            }
        }
        Ok(true)
    }

    /// Records the next state, and tells whether its cell is new and whether a register goes further than before.
    fn note(&mut self) -> (bool, bool) {
        let values = || self.tape.registers.iter().zip(&self.next);
        let quantities = || values().filter(|it| !it.0.is_control).map(|it| *it.1);
        let mut hasher = FxHasher::default();
        values().filter(|it| it.0.is_control).for_each(|it| hasher.write_u64(*it.1 as u64));
        self.machine.work += 60 + 8 * self.next.len() as u64;
        let mut further = stretch(&mut self.extent, self.next.iter().copied());
        let (key, count) = (hasher.finish(), self.reaches.len());
        match self.cells.get(&key) {
            Some(&cell) => further |= stretch(&mut self.reaches[cell], quantities()),
            None if count > 0 && count * (self.reaches[0].len() + 16) > MAX_CELL_VALUES => {
                further |= stretch(&mut self.reaches[key as usize % count], quantities());
            }
            None => {
                self.cells.insert(key, count);
                self.reaches.push(quantities().map(Range::point).collect());
            }
        }
        (self.reaches.len() > count, further)
    }

    /// Appends a step with the machine's inputs, and returns the length of the path.
    fn extend_path(&mut self) -> u32 {
        let last = self.outing.path.map(|edge| self.edges[edge as usize]);
        let held = last.filter(|edge| self.machine.inputs().zip(&self.inputs[edge.inputs..]).all(|(a, &b)| a == b));
        let inputs = held.map_or(self.inputs.len(), |edge| edge.inputs);
        if held.is_none() {
            self.inputs.extend(self.machine.inputs());
        }
        let depth = last.map_or(1, |edge| edge.depth + 1);
        self.edges.push(Edge { previous: self.outing.path, inputs, depth });
        self.outing.path = Some(self.edges.len() as u32 - 1);
        depth
    }

    fn camp(&mut self, state: &[i128], path: Option<u32>) {
        self.camps.push(Camp { sample: self.samples.insert(state).0, path });
        self.kept = (self.edges.len(), self.inputs.len());
    }

    fn trace(&mut self) -> Trace {
        self.extend_path();
        let edges = std::iter::successors(self.outing.path, |&edge| self.edges[edge as usize].previous);
        let starts: Vec<usize> = edges.map(|edge| self.edges[edge as usize].inputs).collect();
        self.tape.trace(starts.into_iter().rev().map(|start| &self.inputs[start..][..self.tape.inputs.len()]))
    }

    pub fn bytes(&self) -> usize {
        self.samples.bytes() + size_of_val(&self.edges[..]) + size_of_val(&self.inputs[..])
    }
}

/// Widens each range to its value, and tells whether one had to.
fn stretch(ranges: &mut [Range], values: impl Iterator<Item = i128>) -> bool {
    let mut stretched = false;
    for (range, value) in ranges.iter_mut().zip(values) {
        if !range.contains(value) {
            (*range, stretched) = (range.hull(Range::point(value)), true);
        }
    }
    stretched
}
