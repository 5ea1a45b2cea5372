//! Simulation that leaps over the steps in which only counters move, to find what fails after hours or days.
//!
//! Each rollout starts from a checkpoint and goes round a few phases, each of which holds some inputs. When its steps
//! begin to repeat, it leaps to the first that differs. The states around a new kind of step become checkpoints.

use super::{Machine, Tape};
use crate::cone::simplify;
use crate::recheck::{patience, replay};
use crate::work::Meter;
use cagen_ir::{Binary, FoldedTrace, History, Leaper, MAX_STEPS, Op, Round, Row, Run, StepEnd, System, Term};
use fastrand::Rng;
use rustc_hash::FxHashSet;
use std::cell::Cell;
use std::rc::Rc;

/// For evaluating a term in one step, and in all rounds of a loop.
const STEP_TICKS: u64 = 12;
const LEAP_TICKS: u64 = 60;
/// A shorter leap is no sign that the system has a timer.
const LONG_LEAP: usize = 1000;
/// The first rollouts hold one set of inputs from the start, which gives the plainest traces.
const PLAIN_ROLLOUTS: usize = 6;
/// The steps that a phase takes, beside its leaps.
const DURATIONS: [usize; 8] = [1, 1, 1, 2, 2, 3, 4, 7];
const MIN_ROLLOUT: usize = 24;
/// The next level of a cascade of counters shows after at most this many times the steps so far.
const PATIENCE: usize = 5;
/// In values, for all checkpoints and for one rollout.
const MAX_SIZE: usize = 2_000_000;
/// After the first trace, the search for a shorter one and each way to simplify it get this many ticks more.
const POLISH_TICKS: u64 = 3_000_000;
/// For how long a success keeps the search promising, at least.
const PROMISE_TICKS: u64 = 100_000_000;

struct Checkpoint {
    trace: FoldedTrace,
    state: Vec<i128>,
    inputs: Vec<i128>,
    visits: Cell<usize>,
}

struct Search<'a> {
    tape: &'a Tape<'a>,
    /// The cone of the tape's system.
    system: &'a System,
    meter: &'a Meter,
    machine: Machine<'a>,
    leaper: Leaper,
    rng: Rng,
    comparisons: Vec<Term>,
    /// By term: whether it was false and true, or for a conversion whether it kept and changed its operand.
    covered: Vec<[bool; 2]>,
    kinds: FxHashSet<(u64, u64, u32)>,
    /// Those that covered something new, and the others.
    checkpoints: [Vec<Rc<Checkpoint>>; 2],
    size: usize,
    rollouts: usize,
    /// Only shorter traces are of use.
    bound: usize,
    spent: u64,
    /// The ticks spent when something new last came of a long leap.
    last_success: Option<u64>,
}

/// `is_promising` tells whether long leaps still lead to something new.
pub async fn accelerate(tape: &Tape<'_>, is_promising: &Cell<bool>, meter: &Meter) -> Option<FoldedTrace> {
    tape.registers.iter().find(|register| register.word.bits > 1)?;
    let (system, _) = &simplify(tape.system);
    let (terms, machine) = (&system.terms, Machine::new(tape));
    let (state, inputs) = (tape.initial.clone(), machine.inputs().collect());
    let root = Checkpoint { trace: FoldedTrace::default(), state, inputs, visits: Cell::new(0) };
    let mut search = Search {
        tape,
        system,
        meter,
        machine,
        leaper: Leaper::new(system, Vec::new()),
        rng: Rng::with_seed(0),
        comparisons: terms
            .all()
            .filter(|&it| matches!(terms.op(it), Op::Binary(Binary::Le | Binary::Eq, ..)))
            .collect(),
        covered: vec![[false; 2]; terms.count()],
        kinds: FxHashSet::default(),
        checkpoints: [vec![Rc::new(root)], Vec::new()],
        size: 0,
        rollouts: 0,
        bound: MAX_STEPS,
        spent: 0,
        last_success: None,
    };
    search.spend(100 * tape.system.terms.count() as u64).await;
    let (mut best, mut end) = (None, u64::MAX);
    while search.spent < end {
        if let Some(trace) = search.rollout(is_promising).await.filter(|it| replay(tape.system, it).is_some()) {
            end = end.min(search.spent + POLISH_TICKS);
            search.bound = trace.length() - 1;
            best = Some(trace);
        }
        is_promising
            .set(best.is_some() || search.last_success.is_some_and(|spent| search.spent < PROMISE_TICKS + 4 * spent));
    }
    let best = best?;
    Some(Some(search.simplified(best.clone()).await).filter(|it| replay(tape.system, it).is_some()).unwrap_or(best))
}

impl Search<'_> {
    async fn spend(&mut self, ticks: u64) {
        let ticks = ticks + self.machine.take_work() + LEAP_TICKS * std::mem::take(&mut self.leaper.work);
        self.spent += ticks;
        self.meter.spend(ticks).await;
    }

    fn step_ticks(&self) -> u64 {
        600 + STEP_TICKS * (self.system.terms.count() + 2 * self.system.registers.len()) as u64
    }

    fn choose_checkpoint(&mut self) -> Rc<Checkpoint> {
        if self.rollouts <= PLAIN_ROLLOUTS || self.rng.u8(..16) == 0 {
            return self.checkpoints[0][0].clone();
        }
        let pool = &self.checkpoints[usize::from(self.rng.u8(..3) == 0 && !self.checkpoints[1].is_empty())];
        // The latest ones are the likeliest to lead further.
        let first = if self.rng.bool() { pool.len().saturating_sub(4) } else { 0 };
        let drawn = (0..4).map(|_| &pool[self.rng.usize(first..pool.len())]);
        let chosen = drawn.min_by_key(|it| (it.trace.length() >= self.bound, it.visits.get())).unwrap_or(&pool[0]);
        chosen.visits.set(chosen.visits.get() + 1);
        chosen.clone()
    }

    fn change_inputs(&mut self) {
        let inputs = &self.tape.inputs;
        match (self.rollouts, self.rng.u8(..4)) {
            _ if inputs.is_empty() => {}
            (1, _) => {}
            (2, _) => (inputs.iter().zip(0..))
                .for_each(|(it, at)| self.machine.set_input(at, 1.clamp(it.range.lo, it.range.hi))),
            (_, 0) => (0..inputs.len()).for_each(|at| self.machine.set_input(at, self.machine.draw(at, &mut self.rng))),
            (_, 1) => {
                let at = self.rng.usize(..inputs.len());
                self.machine.set_input(at, self.machine.draw(at, &mut self.rng));
            }
            _ => (0..self.rng.usize(1..=3)).for_each(|_| _ = self.machine.divert(&mut self.rng)),
        }
    }

    /// The inputs of a phase in this state. They change only to keep an assumption.
    fn inputs(&mut self, state: &[i128], held: &mut Option<Vec<i128>>) -> Vec<i128> {
        self.machine.set_state(state);
        match held {
            Some(inputs) => self.machine.set_inputs(inputs),
            None => self.change_inputs(),
        }
        self.machine.repair(&mut self.rng);
        self.tape.cone.all_inputs(self.tape.system, held.insert(self.machine.inputs().collect()).iter().copied())
    }

    async fn rollout(&mut self, is_promising: &Cell<bool>) -> Option<FoldedTrace> {
        self.rollouts += 1;
        let from = self.choose_checkpoint();
        let count = if self.rollouts <= PLAIN_ROLLOUTS { 1 } else { [1, 1, 1, 2, 2, 2, 3, 4][self.rng.usize(..8)] };
        let durations: Vec<usize> = (0..count).map(|_| DURATIONS[self.rng.usize(..DURATIONS.len())]).collect();
        let phases = (0..count).flat_map(|phase| std::iter::repeat_n(phase, durations[phase])).cycle();
        // A comparison that makes no difference with these inputs may make one with others.
        let is_curious = self.rollouts > 2 && self.rng.bool();
        self.leaper.watched = if is_curious { self.comparisons.clone() } else { Vec::new() };
        self.machine.set_inputs(&from.inputs);
        let (mut run, mut history) = (Run::from_state(self.system, from.state.clone()), History::default());
        let (mut held, mut length) = (vec![None; count], from.trace.length());
        let mut limit = (MIN_ROLLOUT * count) << (self.rollouts.trailing_zeros() + self.rollouts.ilog2() / 4);
        let (mut previous, mut last_leap, mut longest_leap) = (0, 1usize, 0);
        self.spend(1000).await;
        for (phase, taken) in phases.zip(1..) {
            let is_stuck = history.endless.is_some_and(|period| period >= count);
            if is_stuck || taken > limit || length >= self.bound || history.size() > MAX_SIZE {
                break;
            }
            let (mut round, before) = (Round::starting(&run), run.state().to_vec());
            let inputs = self.inputs(&before, &mut held[phase]);
            let end = run.step(&inputs);
            let signature = self.leaper.signature(&run);
            let is_new = self.kinds.len() < MAX_SIZE && self.kinds.insert((previous, signature, last_leap.ilog2()));
            let covers = self.cover(&run);
            if is_new || covers {
                self.keep(history.after(&from.trace), before, covers);
            }
            round.add_step(inputs, signature.wrapping_add(phase as u64));
            history.push(round);
            match end {
                StepEnd::Continues => length += 1,
                StepEnd::Stopped(_) => break,
                StepEnd::Violated(_) => return Some(history.after(&from.trace)),
            }
            if is_new || covers {
                self.keep(history.after(&from.trace), run.state().to_vec(), covers);
            }
            if covers && length > LONG_LEAP {
                self.last_success = Some(self.spent);
                is_promising.set(true);
            }
            (previous, last_leap) = (signature, 1);
            if let Some(leap) = history.leap(&mut self.leaper, &mut run, None, self.bound - length) {
                let Row { step: steps, inputs, .. } = leap.row;
                run.step(&inputs);
                // An input that drifts goes on from where it is now.
                held[phase] = Some(self.tape.own_inputs(&inputs));
                (length, last_leap) = (length + steps, steps);
                if steps / 2 > longest_leap {
                    (longest_leap, limit) = (steps, limit.max(MIN_ROLLOUT + PATIENCE * taken));
                }
            }
            self.spend(self.step_ticks()).await;
        }
        None
    }

    /// Whether a term has done something new in the last step.
    fn cover(&mut self, run: &Run) -> bool {
        let (terms, values, mut is_new) = (&self.system.terms, run.values(), false);
        for (term, covered) in terms.all().zip(&mut self.covered) {
            let outcome = match terms.op(term) {
                Op::Wrap(_, operand) => values.value(term) != values.value(operand),
                _ => values.holds(term),
            };
            is_new |= !std::mem::replace(&mut covered[usize::from(outcome)], true);
        }
        is_new
    }

    fn keep(&mut self, trace: FoldedTrace, state: Vec<i128>, covers: bool) {
        let size = state.len() + trace.count_parts() * (4 + self.system.inputs.len());
        self.machine.work += 200 + 10 * size as u64;
        if self.size + size < if covers { MAX_SIZE } else { MAX_SIZE / 2 } {
            self.size += size;
            let checkpoint = Checkpoint { trace, state, inputs: self.machine.inputs().collect(), visits: Cell::new(0) };
            self.checkpoints[usize::from(!covers)].push(Rc::new(checkpoint));
        }
    }

    /// Leaves out what it can, and makes inputs 0 where it can.
    async fn simplified(&mut self, mut trace: FoldedTrace) -> FoldedTrace {
        let (mut stretch, end) = (trace.count_parts() / 2, self.spent + POLISH_TICKS);
        while stretch > 0 {
            let mut first = 0;
            while first + stretch < trace.count_parts() && self.spent < end {
                match self.up_to_violation(&trace.without(first..first + stretch)).await {
                    Some(shorter) => trace = shorter,
                    None => first += stretch,
                }
            }
            stretch /= 2;
        }
        let end = self.spent + POLISH_TICKS;
        for &input in &self.tape.cone.inputs {
            let mut rows: Vec<Row> = trace.rows().collect();
            if self.spent < end && rows.iter().any(|row| row.inputs[input] != 0) {
                rows.iter_mut().for_each(|row| row.inputs[input] = 0);
                let Ok(plainer) = FoldedTrace::from_rows(rows) else { continue };
                trace = self.up_to_violation(&plainer).await.unwrap_or(trace);
            }
        }
        trace
    }

    async fn up_to_violation(&mut self, trace: &FoldedTrace) -> Option<FoldedTrace> {
        let (mut run, mut player, mut played) = (Run::new(self.system), trace.player(), FoldedTrace::default());
        let end = self.spent + POLISH_TICKS;
        for _ in 0..patience(trace) {
            let row = player.next_row(&mut run).filter(|_| self.spent < end)?;
            let ending = run.step(&row.inputs);
            played.push(row).ok()?;
            let leaps = player.leaper.as_mut().map_or(0, |leaper| std::mem::take(&mut leaper.work));
            self.spend(self.step_ticks() + LEAP_TICKS * leaps).await;
            if ending != StepEnd::Continues {
                return matches!(ending, StepEnd::Violated(_)).then_some(played);
            }
        }
        None
    }
}
