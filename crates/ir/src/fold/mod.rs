//! Traces that are too long to list, and how they are run.
//!
//! A day of 1 ms ticks is a few rows of inputs, each repeated many times. Where a repetition only moves counters, all
//! of its rounds are evaluated at once. This is loop acceleration for translations: Boigelot and Wolper, "Symbolic
//! Verification with Periodic Sets" (1994).
//!
//! [`History`] guesses which steps repeat, and [`Leaper`] shows that they do. A wrong guess costs only time.

mod affine;
mod history;
mod leap;
mod player;

pub use history::{History, Round};
pub use leap::Leaper;
pub use player::Player;

use super::Trace;
use std::sync::Arc;

/// Step numbers stay exact in any reader of JSON.
pub const MAX_STEPS: usize = (u64::MAX >> 11) as usize;

/// The inputs of a run, run-length encoded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FoldedTrace {
    parts: Vec<Part>,
    length: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Step(Vec<i128>),
    Repeat(Arc<Repeat>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Repeat {
    /// The first round.
    body: Vec<Part>,
    /// The steps in a round.
    period: usize,
    times: usize,
    /// What each round adds to each input, as it does to a time stamp.
    drift: Vec<i128>,
    /// A guess at what each round adds to each register. It may be empty.
    shift: Vec<i128>,
}

/// A step of a folded trace that is spelled out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Counts from 1.
    pub step: usize,
    pub inputs: Vec<i128>,
    /// If steps are left out before this one: they and this one repeat the `period` steps before them. An input that
    /// differs from the row before has changed by the same amount in each round.
    pub period: Option<usize>,
}

/// Why a row cannot follow those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// Its number is not a whole number of rounds after the last.
    Number,
    /// The steps to repeat begin before the first, or inside another repetition.
    Period,
    Drift,
}

impl Part {
    fn length(&self) -> usize {
        match self {
            Part::Step(_) => 1,
            Part::Repeat(repeat) => repeat.period * repeat.times,
        }
    }

    fn first_inputs(&self) -> &[i128] {
        match self {
            Part::Step(inputs) => inputs,
            Part::Repeat(repeat) => repeat.body[0].first_inputs(),
        }
    }

    fn last_inputs(&self) -> Vec<i128> {
        match self {
            Part::Step(inputs) => inputs.clone(),
            Part::Repeat(it) => moved(&it.body[it.body.len() - 1].last_inputs(), &it.drift, it.times - 1),
        }
    }

    fn count_rows(&self) -> usize {
        match self {
            Part::Step(_) => 1,
            Part::Repeat(repeat) => 1 + repeat.body.iter().map(Part::count_rows).sum::<usize>(),
        }
    }

    fn list(&self, step: &mut usize, rows: &mut Vec<Row>) {
        let (last, mut period) = (*step + self.length(), None);
        if let Part::Repeat(repeat) = self {
            repeat.body.iter().for_each(|part| part.list(step, rows));
            period = Some(repeat.period);
        }
        *step = last;
        rows.push(Row { step: last, inputs: self.last_inputs(), period });
    }
}

/// `values + rounds * drift`, where the shorter of the two goes on with 0. A sum that saturates fits no word.
fn moved(values: &[i128], drift: &[i128], rounds: usize) -> Vec<i128> {
    let at = |row: &[i128], index| row.get(index).copied().unwrap_or(0i128);
    let sum = |index| at(values, index).saturating_add(at(drift, index).saturating_mul(rounds as i128));
    (0..values.len().max(drift.len())).map(sum).collect()
}

impl FoldedTrace {
    /// In steps.
    pub fn length(&self) -> usize {
        self.length
    }

    pub fn is_folded(&self) -> bool {
        self.parts.len() < self.length
    }

    pub fn count_rows(&self) -> usize {
        self.parts.iter().map(Part::count_rows).sum()
    }

    /// Pushing them gives the trace again.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let mut step = 0;
        self.parts.iter().flat_map(move |part| {
            let mut rows = Vec::new();
            part.list(&mut step, &mut rows);
            rows
        })
    }

    pub fn from_rows(rows: impl IntoIterator<Item = Row>) -> Result<FoldedTrace, Misfit> {
        let mut trace = FoldedTrace::default();
        rows.into_iter().try_for_each(|row| trace.push(row)).map(|()| trace)
    }

    pub fn push(&mut self, Row { step, inputs, period }: Row) -> Result<(), Misfit> {
        let steps = step.checked_sub(self.length).filter(|&steps| steps > 0 && step <= MAX_STEPS);
        let part = match (steps, period) {
            (Some(1), None) => Part::Step(inputs),
            (Some(steps), Some(period)) if steps.is_multiple_of(period) => {
                let (mut first, mut covered) = (self.parts.len(), 0);
                while covered < period && first > 0 {
                    first -= 1;
                    covered += self.parts[first].length();
                }
                let last = self.parts.last().filter(|_| covered == period).ok_or(Misfit::Period)?;
                let rounds = (steps / period) as i128;
                let share = |change: i128| (change % rounds == 0).then_some(change / rounds);
                let drift = moved(&inputs, &negated(&last.last_inputs()), 1).into_iter().map(share);
                let drift = drift.collect::<Option<_>>().ok_or(Misfit::Drift)?;
                let (body, times) = (self.parts.split_off(first), steps / period + 1);
                Part::Repeat(Arc::new(Repeat { body, period, times, drift, shift: Vec::new() }))
            }
            _ => return Err(Misfit::Number),
        };
        self.parts.push(part);
        self.length = step;
        Ok(())
    }

    /// The trace with every step listed, unless it is folded and has more than `at_most`.
    pub fn unfolded(&self, at_most: usize) -> Option<Trace> {
        fn unfold(parts: &[Part], offset: &[i128], steps: &mut Vec<Vec<i128>>) {
            for part in parts {
                match part {
                    Part::Step(inputs) => steps.push(moved(inputs, offset, 1)),
                    Part::Repeat(it) => {
                        (0..it.times).for_each(|round| unfold(&it.body, &moved(offset, &it.drift, round), steps));
                    }
                }
            }
        }
        (self.length <= at_most || !self.is_folded()).then(|| {
            let mut steps = Vec::with_capacity(self.length);
            unfold(&self.parts, &[], &mut steps);
            Trace { steps }
        })
    }

    /// How many steps and outermost repetitions it consists of.
    pub fn count_parts(&self) -> usize {
        self.parts.len()
    }

    /// The trace without some of those.
    pub fn without(&self, parts: std::ops::Range<usize>) -> FoldedTrace {
        let mut shorter = self.clone();
        shorter.length -= shorter.parts.drain(parts).map(|part| part.length()).sum::<usize>();
        shorter
    }
}

fn negated(values: &[i128]) -> Vec<i128> {
    values.iter().map(|value| value.saturating_neg()).collect()
}

impl From<Trace> for FoldedTrace {
    fn from(Trace { steps }: Trace) -> FoldedTrace {
        FoldedTrace { length: steps.len(), parts: steps.into_iter().map(Part::Step).collect() }
    }
}
