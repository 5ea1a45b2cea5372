//! Takes a run through a folded trace. It leaps where it can and steps where it must, so it is right on any system.

use super::history::{History, Round};
use super::{FoldedTrace, Leaper, Part, Repeat, Row, moved};
use crate::Run;
use std::sync::Arc;

/// A history of more values than this has found nothing to leap over, and is forgotten.
const MAX_HISTORY: usize = 4_000_000;

#[derive(Default)]
pub struct Player<'t> {
    rest: std::slice::Iter<'t, Part>,
    /// The repetitions that the run is in, the outermost first.
    frames: Vec<Frame>,
    step: usize,
    /// The inputs of the last step, until it is in its round.
    unnoted: Option<Vec<i128>>,
    /// Made when it is first needed, unless the caller sets it.
    pub leaper: Option<Leaper>,
    /// No leap goes beyond it.
    pub last_step: Option<usize>,
}

struct Frame {
    repeat: Arc<Repeat>,
    /// What the outer repetitions add to the inputs.
    offset: Vec<i128>,
    rounds_done: usize,
    parts_done: usize,
    /// The present round, unless some of it is forgotten.
    round: Option<Round>,
    history: History,
    is_whole: bool,
}

impl FoldedTrace {
    pub fn player(&self) -> Player<'_> {
        Player { rest: self.parts.iter(), ..Player::default() }
    }
}

impl Player<'_> {
    /// Goes on with the last row of the trace, when the run has taken all those before it.
    pub fn take_up(&mut self, trace: &FoldedTrace) {
        if let Some(Part::Repeat(repeat)) = trace.parts.last() {
            self.step = trace.length - repeat.period * (repeat.times - 1);
            self.enter(repeat.clone(), Vec::new(), 1);
        }
    }

    /// The next step that the caller has to take. The run is put before it.
    pub fn next_row(&mut self, run: &mut Run) -> Option<Row> {
        loop {
            let Some(frame) = self.frames.last_mut() else {
                match self.rest.next()? {
                    Part::Step(inputs) => return Some(self.row(inputs.clone())),
                    Part::Repeat(repeat) => self.enter(repeat.clone(), Vec::new(), 0),
                }
                continue;
            };
            let leaper = self.leaper.get_or_insert_with(|| Leaper::new(run.system(), Vec::new()));
            if let Some((inputs, round)) = self.unnoted.take().zip(frame.round.as_mut()) {
                round.add_step(inputs, leaper.signature(run));
            }
            let repeat = frame.repeat.clone();
            if frame.rounds_done == repeat.times {
                self.leave();
            } else if let Some(part) = repeat.body.get(frame.parts_done) {
                if frame.parts_done == 0 {
                    frame.round = Some(Round::starting(run));
                }
                frame.parts_done += 1;
                let offset = moved(&frame.offset, &repeat.drift, frame.rounds_done);
                match part {
                    Part::Step(inputs) => {
                        let inputs = self.unnoted.insert(moved(inputs, &offset, 1)).clone();
                        return Some(self.row(inputs));
                    }
                    Part::Repeat(inner) => self.enter(inner.clone(), offset, 0),
                }
            } else if let Some(row) =
                frame.end_round(leaper, run, self.last_step.unwrap_or(usize::MAX).saturating_sub(self.step))
            {
                self.step += row.step;
                return Some(Row { step: self.step, ..row });
            }
        }
    }

    fn row(&mut self, inputs: Vec<i128>) -> Row {
        self.step += 1;
        Row { step: self.step, inputs, period: None }
    }

    fn enter(&mut self, repeat: Arc<Repeat>, offset: Vec<i128>, rounds_done: usize) {
        let history = History::default();
        self.frames.push(Frame { repeat, offset, rounds_done, parts_done: 0, round: None, history, is_whole: true });
    }

    fn leave(&mut self) {
        let (Some(inner), Some(outer)) = (self.frames.pop(), self.frames.last_mut()) else { return };
        match &mut outer.round {
            Some(round) if inner.is_whole => round.add(inner.history),
            round => *round = None,
        }
    }
}

impl Frame {
    /// The last row of a leap, if there is one.
    fn end_round(&mut self, leaper: &mut Leaper, run: &mut Run, steps_left: usize) -> Option<Row> {
        (self.rounds_done, self.parts_done) = (self.rounds_done + 1, 0);
        let Some(round) = self.round.take().filter(|_| self.history.size() < MAX_HISTORY) else {
            (self.history, self.is_whole) = (History::default(), false);
            return None;
        };
        self.history.push(round);
        let room = (self.repeat.times - self.rounds_done).min(steps_left / self.repeat.period);
        let leap = self.history.leap(leaper, run, Some(&self.repeat.drift), room)?;
        self.rounds_done += leap.rounds;
        Some(leap.row)
    }
}
