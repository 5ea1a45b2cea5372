//! Notices that a run has begun to repeat itself, and leaps to where it stops doing so.
//!
//! The steps that are leapt over become one entry of the history, which can be part of a longer repetition. So
//! prescalers and cascaded counters fold level by level.

use super::{FoldedTrace, Leaper, Part, Repeat, Row, moved, negated};
use crate::Run;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Arc;

/// A repetition has to contain an entry that comes no more often than this in it.
const CANDIDATES: usize = 24;
/// A leap has to save this many rounds.
const MIN_GAIN: usize = 2;
const HASH_BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Some steps that were taken.
pub struct Round {
    parts: Vec<Part>,
    /// Rounds that took the same decisions have the same.
    signature: u64,
    start: Vec<Option<i128>>,
    steps: usize,
    rows: usize,
}

impl Round {
    /// With no step yet.
    pub fn starting(run: &Run) -> Round {
        Round { parts: Vec::new(), signature: 0, start: run.known_state(), steps: 0, rows: 0 }
    }

    pub fn add_step(&mut self, inputs: Vec<i128>, signature: u64) {
        self.parts.push(Part::Step(inputs));
        (self.signature, self.steps, self.rows) = (mix(self.signature, signature), self.steps + 1, self.rows + 1);
    }

    pub(super) fn add(&mut self, history: History) {
        for Entry { round, .. } in history.entries {
            self.parts.extend(round.parts);
            self.signature = mix(self.signature, round.signature);
            (self.steps, self.rows) = (self.steps + round.steps, self.rows + round.rows);
        }
    }

    /// In values.
    fn size(&self) -> usize {
        self.start.len() + self.rows * (4 + self.parts.first().map_or(0, |part| part.first_inputs().len()))
    }
}

fn mix(a: u64, b: u64) -> u64 {
    FxBuildHasher.hash_one((a, b))
}

struct Entry {
    round: Round,
    /// How many of the rounds that were pushed, or leapt over, it stands for.
    count: usize,
    /// A polynomial hash of the signatures up to here.
    prefix: u64,
    /// The last entry before it with the same signature.
    alike: Option<usize>,
}

#[derive(Default)]
pub struct History {
    entries: Vec<Entry>,
    /// By signature.
    latest: FxHashMap<u64, usize>,
    /// For a period that has failed, in entries, the value of `pushed` from which it is tried again.
    resting: FxHashMap<usize, usize>,
    pushed: usize,
    size: usize,
    /// The period, in entries, of the last leap that was not taken because it had no end.
    pub endless: Option<usize>,
}

/// The run stands before the last step of a leap, which its caller takes and does not push.
pub struct Leap {
    /// Its number counts from where the run was.
    pub row: Row,
    pub rounds: usize,
}

impl History {
    /// In values.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn push(&mut self, round: Round) {
        self.pushed += 1;
        self.append(round, 1);
    }

    /// The trace, followed by these steps.
    pub fn after(&self, trace: &FoldedTrace) -> FoldedTrace {
        let (mut longer, rounds) = (trace.clone(), self.entries.iter().map(|entry| &entry.round));
        longer.parts.extend(rounds.clone().flat_map(|round| round.parts.iter().cloned()));
        longer.length += rounds.map(|round| round.steps).sum::<usize>();
        longer
    }

    fn append(&mut self, round: Round, count: usize) {
        let prefix = self.prefix(self.entries.len()).wrapping_mul(HASH_BASE).wrapping_add(round.signature);
        let alike = self.latest.insert(round.signature, self.entries.len());
        self.size += round.size();
        self.entries.push(Entry { round, count, prefix, alike });
    }

    fn truncate(&mut self, length: usize) {
        for Entry { round, alike, .. } in self.entries.drain(length..).rev() {
            self.size -= round.size();
            match alike {
                Some(earlier) => self.latest.insert(round.signature, earlier),
                None => self.latest.remove(&round.signature),
            };
        }
    }

    fn prefix(&self, entries: usize) -> u64 {
        entries.checked_sub(1).map_or(0, |last| self.entries[last].prefix)
    }

    fn hash(&self, first: usize, entries: usize) -> u64 {
        let shifted = self.prefix(first).wrapping_mul(HASH_BASE.wrapping_pow(entries as u32));
        self.prefix(first + entries).wrapping_sub(shifted)
    }

    /// Leaps over at most `room` rounds, if the latest ones repeat. With a `drift`, the inputs of each round are those
    /// of the one before plus that. Without one they are free, and a leap that nothing but the room would end is not taken.
    pub fn leap(&mut self, leaper: &mut Leaper, run: &mut Run, drift: Option<&[i128]>, room: usize) -> Option<Leap> {
        let (length, now) = (self.entries.len(), run.known_state());
        if length == 1 && drift.is_some() {
            return self.leap_from(0, 1, leaper, run, drift, room);
        }
        let earlier = std::iter::successors(self.entries.last()?.alike, |&index| self.entries[index].alike);
        let periods = earlier.take(CANDIDATES).map(|index| length - 1 - index).take_while(|it| 2 * it <= length);
        let mut failed = Vec::new();
        for period in periods.collect::<Vec<_>>() {
            let (first, second) = (length - 2 * period, length - period);
            let (a, b) = (&self.entries[first].round.start, &self.entries[second].round.start);
            let moves_evenly = |at: usize| !leaper.needs(at) || change(a[at], b[at]) == change(b[at], now[at]);
            if failed.iter().any(|&shorter| period.is_multiple_of(shorter))
                || self.hash(first, period) != self.hash(second, period)
                || !(0..now.len()).all(moves_evenly)
            {
                continue;
            }
            if self.resting.get(&period).is_none_or(|&until| until <= self.pushed) {
                if let Some(leap) = self.leap_from(first, period, leaper, run, drift, room) {
                    return Some(leap);
                }
                self.resting.insert(period, self.pushed + period);
            }
            failed.push(period);
        }
        None
    }

    /// Tries to repeat the `period` entries from `first` on, in place of all that came after them.
    fn leap_from(
        &mut self,
        first: usize,
        period: usize,
        leaper: &mut Leaper,
        run: &mut Run,
        drift: Option<&[i128]>,
        room: usize,
    ) -> Option<Leap> {
        let (taken, next) = (&self.entries[first..], self.entries.get(first + period).map(|entry| &entry.round));
        let sums = |entries: &[Entry]| entries.iter().fold((0, 0), |(a, b), it| (a + it.count, b + it.round.steps));
        let ((count, steps), (counted, stepped)) = (sums(&taken[..period]), sums(taken));
        let (start, end) = (&taken[0].round.start, next.map_or_else(|| run.known_state(), |next| next.start.clone()));
        let body: Vec<Part> = taken[..period].iter().flat_map(|entry| entry.round.parts.iter().cloned()).collect();
        let mut repeat = Repeat {
            drift: match drift {
                Some(drift) => moved(&[], drift, count),
                None => moved(next?.parts.first()?.first_inputs(), &negated(body.first()?.first_inputs()), 1),
            },
            shift: start.iter().zip(end).map(|(&before, after)| change(before, after)).collect(),
            times: (counted + room) / count,
            period: steps,
            body,
        };
        let landing = leaper.leap(run.system(), start, &repeat, counted.div_ceil(count) + MIN_GAIN)?;
        if drift.is_none() && landing.times == repeat.times {
            self.endless = Some(period);
            return None;
        }
        let times = landing.times;
        repeat.times = times;
        let part = Part::Repeat(Arc::new(repeat));
        let row = Row { step: (times * steps).checked_sub(stepped)?, inputs: part.last_inputs(), period: Some(steps) };
        let (signature, start) = (mix(self.hash(first, period), times as u64), start.clone());
        self.truncate(first);
        let round = Round { rows: part.count_rows(), parts: vec![part], signature, start, steps: times * steps };
        self.append(round, times * count);
        run.resume(&landing.state);
        Some(Leap { row, rounds: times * count - counted })
    }
}

fn change(before: Option<i128>, after: Option<i128>) -> i128 {
    after.zip(before).map_or(0, |(after, before)| after.saturating_sub(before))
}
