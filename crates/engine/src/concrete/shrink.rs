//! Trace minimisation, in the manner of delta debugging: Zeller and Hildebrandt, "Simplifying and Isolating
//! Failure-Inducing Input" (2002).
//!
//! It cuts out loops and stretches of steps, and makes values small and steady, keeping each change after which the
//! same check still fails. The trace never gets longer.

use super::{Machine, States, Tape};
use crate::Limits;
use cagen_ir::{StepEnd, Trace};
use fastrand::Rng;

/// Enough for any short trace. A long one gets a few runs on top.
const TICKS: u64 = 1_000_000;
const RUNS: u64 = 4;

struct Shrinker<'a> {
    machine: Machine<'a>,
    rng: Rng,
    width: usize,
    length: usize,
    /// The inputs of all steps, one step after the other.
    values: Vec<i128>,
    gate: usize,
    ticks_left: u64,
    limits: &'a Limits,
}

/// A limit ends the work with the trace as it is by then.
pub fn shrink(tape: &Tape, trace: Trace, is_shortest: bool, limits: &Limits) -> Trace {
    let shortened = limits.reached().is_none().then(|| without_loops(tape, &trace)).flatten();
    let Some((values, length, gate, ticks)) = shortened else { return trace };
    // A long trace takes much memory.
    drop(trace);
    let (machine, rng, width) = (Machine::new(tape), Rng::with_seed(0), tape.inputs.len());
    let mut shrinker = Shrinker { machine, rng, width, length, values, gate, ticks_left: TICKS + RUNS * ticks, limits };
    shrinker.simplify(is_shortest);
    tape.trace((0..shrinker.length).map(|step| &shrinker.values[step * width..][..width]))
}

/// Cuts out each return to an earlier state. Gives the inputs of the remaining steps and their number, the violated
/// gate, and the ticks of a run.
fn without_loops(tape: &Tape, trace: &Trace) -> Option<(Vec<i128>, usize, usize, u64)> {
    let (mut machine, mut states) = (Machine::new(tape), States::new(tape));
    let mut state = tape.initial.clone();
    // For each state, the last step that starts in it.
    let (mut visited, mut last_visits) = (Vec::new(), Vec::new());
    for (step, inputs) in trace.steps.iter().enumerate() {
        let index = states.insert(&state).0;
        last_visits.resize(states.count(), 0);
        last_visits[index] = step;
        visited.push(index);
        machine.set_state(&state);
        machine.set_inputs(&tape.own_inputs(inputs));
        if step + 1 < trace.steps.len() {
            (machine.step() == StepEnd::Continues).then(|| machine.next_state(&mut state))?;
        }
    }
    let StepEnd::Violated(gate) = machine.step() else { return None };
    let after = |step: &usize| visited.get(step + 1).map(|&index| last_visits[index]);
    let kept = std::iter::successors(Some(last_visits[0]), after);
    let values = kept.clone().flat_map(|step| tape.own_inputs(&trace.steps[step])).collect();
    Some((values, kept.count(), gate, machine.take_work()))
}

impl Shrinker<'_> {
    fn simplify(&mut self, is_shortest: bool) {
        for input in 0..self.width {
            self.lower(input, 0..self.length);
        }
        if !is_shortest {
            self.drop_steps();
        }
        for _ in 0..2 {
            let before = self.clutter(&self.values);
            for input in 0..self.width {
                let mut step = 0;
                while step < self.length && self.ticks_left > 0 {
                    let value = |step: usize| self.values[step * self.width + input];
                    let end = (step..self.length).find(|&later| value(later) != value(step)).unwrap_or(self.length);
                    self.lower(input, step..end);
                    if end > step + 1 && self.length <= 32 {
                        self.lower(input, step..end - 1);
                    }
                    step = end;
                }
            }
            if self.clutter(&self.values) == before {
                break;
            }
        }
    }

    /// Tries to leave out ever shorter stretches, for half of the ticks if that works and else for an eighth.
    fn drop_steps(&mut self) {
        let (ticks, length) = (self.ticks_left, self.length);
        let reserve = |now: usize| if now < length { ticks / 2 } else { ticks - ticks / 8 };
        let mut stretch = self.length / 2;
        while stretch > 0 {
            let mut start = 0;
            while start + stretch < self.length && self.ticks_left > reserve(self.length) {
                let values = [&self.values[..start * self.width], &self.values[(start + stretch) * self.width..]];
                if !self.adopt(values.concat(), self.length - stretch) {
                    start += stretch;
                }
            }
            stretch /= 2;
        }
    }

    /// Gives an input one value throughout the steps: 0, that of a neighbour, or else the smallest that works.
    fn lower(&mut self, input: usize, steps: std::ops::Range<usize>) {
        let at = |shrinker: &Self, step: usize| shrinker.values.get(step * shrinker.width + input).copied();
        let neighbours = [steps.start.checked_sub(1), Some(steps.end), Some(steps.end - 1)];
        let neighbours = neighbours.map(|step| at(self, step?));
        let set = |shrinker: &mut Self, value: i128| {
            let word = shrinker.machine.tape.graph.range(shrinker.machine.tape.inputs[input].id);
            let steps = steps.start..steps.end.min(shrinker.length);
            if steps.clone().all(|step| at(shrinker, step) == Some(value)) {
                return true;
            }
            word.contains(value) && shrinker.ticks_left > 0 && {
                let mut values = shrinker.values.clone();
                steps.for_each(|step| values[step * shrinker.width + input] = value);
                shrinker.adopt(values, shrinker.length)
            }
        };
        let Some(value) = [Some(0)].into_iter().chain(neighbours).flatten().find(|&value| set(self, value)) else {
            return;
        };
        if value == 0 || set(self, 1) {
            return;
        }
        let (mut too_small, mut enough) = (0, if value < 0 && set(self, -value) { -value } else { value });
        // Most values either hardly matter or are needed exactly.
        if !set(self, enough - enough.signum()) {
            return;
        }
        while (enough - too_small).abs() > 1 {
            let middle = if (enough / 16).abs() > too_small.abs() { enough / 8 } else { too_small.midpoint(enough) };
            *if set(self, middle) { &mut enough } else { &mut too_small } = middle;
        }
    }

    /// Takes the values, with those that assumptions tie to them, if they violate the gate and are simpler.
    fn adopt(&mut self, mut values: Vec<i128>, length: usize) -> bool {
        if self.limits.interruption().is_some() {
            self.ticks_left = 0;
            return false;
        }
        let violated_after = self.run(&mut values, length);
        self.ticks_left = self.ticks_left.saturating_sub(self.machine.take_work() + 100 + 8 * values.len() as u64);
        let Some(length) = violated_after else { return false };
        values.truncate(length * self.width);
        let simpler = (length, self.clutter(&values)) < (self.length, self.clutter(&self.values));
        if simpler {
            (self.length, self.values) = (length, values);
        }
        simpler
    }

    fn run(&mut self, values: &mut [i128], length: usize) -> Option<usize> {
        let (mut state, mut earlier) = (self.machine.tape.initial.clone(), Vec::new());
        for step in 0..length {
            let inputs = &mut values[step * self.width..][..self.width];
            if step > 0 && state == earlier && self.machine.inputs().eq(inputs.iter().copied()) {
                continue;
            }
            self.machine.set_state(&state);
            self.machine.set_inputs(inputs);
            if matches!(self.machine.step(), StepEnd::Stopped(_)) {
                self.machine.repair(&mut self.rng);
                inputs.iter_mut().zip(self.machine.inputs()).for_each(|(input, value)| *input = value);
            }
            match self.machine.step() {
                StepEnd::Continues => {
                    std::mem::swap(&mut state, &mut earlier);
                    self.machine.next_state(&mut state);
                }
                end => return (end == StepEnd::Violated(self.gate)).then_some(step + 1),
            }
        }
        None
    }

    /// What shrinking minimises: first the bits of all values and their changes between steps, then their magnitude.
    fn clutter(&self, values: &[i128]) -> (usize, u128) {
        let changes = values.iter().zip(&values[self.width..]).filter(|(before, after)| before != after).count();
        let bits = values.iter().map(|value| (128 - value.unsigned_abs().leading_zeros()) as usize);
        let size = values.iter().map(|value| value.unsigned_abs().saturating_mul(2) | u128::from(*value < 0));
        (bits.sum::<usize>() + 8 * changes, size.fold(0, u128::saturating_add))
    }
}
