//! Branching and joining.
//!
//! All control flow is a jump to an enclosing [`Label`]: the end of an `if`, of a loop or of a function. A jump records
//! the cells that changed since the label was opened, under the condition of the path since then; closing the label
//! merges these records. A run takes the first record whose condition holds, so a condition may leave out the parts
//! that only say "no earlier jump to this label or past it was taken". That makes `if (a) return 1; if (b) return 2;
//! return 3;` the term `a ? 1 : b ? 2 : 3`.

use super::Machine;
use super::bounds::Fact;
use super::memory::{Changes, Mark};
use super::value::Cell;
use crate::tree::LabelId;
use cagen_ir::{Range, Term};
use std::collections::BTreeMap;

/// No run goes on from here: all have jumped or failed.
#[derive(Clone, Copy, Debug)]
pub struct Stopped;

pub type Flow<T> = Result<T, Stopped>;

/// A position in the stack of open labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(usize);

/// The `escaped_to` of a conjunct that every record needs.
const BRANCH: Label = Label(usize::MAX);

/// Up to so many records, a merged cell lists them all, even those that leave it alone.
const FEW_RECORDS: usize = 8;

pub struct Path {
    /// The condition under which this run takes place at all.
    pub entry: Term,
    conjuncts: Vec<Conjunct>,
    open: Vec<Join>,
    clock: u64,
}

struct Conjunct {
    condition: Term,
    /// With all the conjuncts before it.
    guard: Term,
    /// The runs in which it is false have jumped to this label or to one around it.
    escaped_to: Label,
    time: u64,
}

struct Join {
    start: Start,
    records: Vec<Record>,
    last_jump: u64,
    /// For each conjunct since the start, its time and the condition up to it.
    prefixes: Vec<(u64, Condition)>,
}

#[derive(Clone, Copy)]
struct Start {
    memory: Mark,
    bounds: usize,
    conjuncts: usize,
    time: u64,
}

#[derive(Clone, Copy)]
struct Condition {
    exact: Term,
    /// Enough to tell this record from the later ones.
    short: Term,
}

pub struct Record {
    condition: Condition,
    changes: Changes,
    /// The ranges that its runs have for the changed numbers, in their order.
    ranges: Vec<Option<Range>>,
    /// Some others, which may be about cells that it leaves alone.
    facts: Vec<Fact>,
    /// Of a `goto`.
    to: LabelId,
}

impl Record {
    /// Of the runs with `condition` that have changed nothing.
    pub fn unchanged(condition: Term) -> Record {
        let (changes, ranges, facts) = Default::default();
        Record { condition: Condition { exact: condition, short: condition }, changes, ranges, facts, to: 0 }
    }

    pub fn condition(&self) -> Term {
        self.condition.exact
    }
}

impl Default for Path {
    fn default() -> Path {
        Path { entry: Term::TRUE, conjuncts: Vec::new(), open: Vec::new(), clock: 0 }
    }
}

impl Path {
    pub fn guard(&self) -> Term {
        self.conjuncts.last().map_or(self.entry, |last| last.guard)
    }

    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// The innermost open label that was jumped to after `time`.
    fn escaped_since(&self, time: u64) -> Option<Label> {
        self.open.iter().rposition(|join| join.last_jump > time).map(Label)
    }
}

impl Machine<'_> {
    fn start(&mut self) -> Start {
        Start {
            memory: self.memory.mark(),
            bounds: self.bounds.mark(),
            conjuncts: self.path.conjuncts.len(),
            time: self.path.tick(),
        }
    }

    fn restore(&mut self, start: Start) {
        self.memory.undo(start.memory);
        self.bounds.undo(start.bounds);
        self.path.conjuncts.truncate(start.conjuncts);
    }

    fn narrow(&mut self, condition: Term, escaped_to: Label) -> Flow<()> {
        let guard = self.terms.and(self.path.guard(), condition);
        if condition != Term::TRUE {
            let time = self.path.tick();
            self.path.conjuncts.push(Conjunct { condition, guard, escaped_to, time });
            self.bounds.learn(self.terms, condition);
        }
        if guard == Term::FALSE { Err(Stopped) } else { Ok(()) }
    }

    /// Runs `branch` where `condition` holds, and jumps to `label` at its end. The other runs go on from here.
    pub(super) fn fork(
        &mut self,
        condition: Term,
        label: Label,
        branch: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let condition = self.settled(condition);
        if condition == Term::FALSE {
            return Ok(());
        }
        let start = self.start();
        let (Ok(()) | Err(Stopped)) =
            self.narrow(condition, BRANCH).and_then(|()| branch(self)).and_then(|()| self.jump(label));
        self.restore(start);
        let (otherwise, escaped_to) = (self.terms.not(condition), self.path.escaped_since(start.time));
        self.narrow(otherwise, escaped_to.unwrap_or(Label(0)))
    }

    pub(super) fn jump<T>(&mut self, label: Label) -> Flow<T> {
        self.jump_to(label, 0)
    }

    /// `label` collects the jumps of a block, and `to` is one of its labels in C.
    pub(super) fn jump_to<T>(&mut self, label: Label, to: LabelId) -> Flow<T> {
        let record = Record { to, ..self.record(label)? };
        self.path.open[label.0].last_jump = self.path.tick();
        self.path.open[label.0].records.push(record);
        Err(Stopped)
    }

    fn record(&mut self, label: Label) -> Flow<Record> {
        let join = &mut self.path.open[label.0];
        let since = &self.path.conjuncts[join.start.conjuncts..];
        join.prefixes.truncate(since.len());
        while join.prefixes.last().is_some_and(|(time, _)| *time != since[join.prefixes.len() - 1].time) {
            join.prefixes.pop();
        }
        let mut condition =
            join.prefixes.last().map_or(Condition { exact: Term::TRUE, short: Term::TRUE }, |last| last.1);
        for conjunct in &since[join.prefixes.len()..] {
            condition.exact = self.terms.and(condition.exact, conjunct.condition);
            if conjunct.escaped_to > label {
                condition.short = self.terms.and(condition.short, conjunct.condition);
            }
            join.prefixes.push((conjunct.time, condition));
        }
        let start = join.start;
        self.spend(self.memory.writes_since(start.memory) / 4)?;
        let changes = self.memory.changes(start.memory);
        let ranges = changes.iter().map(|(_, cell)| cell.number().map(|number| self.range_here(number))).collect();
        Ok(Record { condition, changes, ranges, facts: self.bounds.latest(start.bounds), to: 0 })
    }

    fn open(&mut self) -> Label {
        let start = self.start();
        self.path.open.push(Join { start, records: Vec::new(), last_jump: 0, prefixes: Vec::new() });
        Label(self.path.open.len() - 1)
    }

    fn close(&mut self) -> Join {
        self.path.open.pop().expect("labels are closed as they were opened")
    }

    /// Runs `region`, and goes on with the runs that reach its end or jump to its label.
    pub(super) fn join(&mut self, region: impl FnOnce(&mut Self, Label) -> Flow<()>) -> Flow<()> {
        let label = self.open();
        let reaches_end = region(self, label);
        if self.path.open[label.0].records.is_empty() {
            self.close();
            return reaches_end;
        }
        let (Ok(()) | Err(Stopped)) = reaches_end.and_then(|()| self.jump(label));
        let Join { start, records, .. } = self.close();
        self.restore(start);
        self.merge(&records)?;
        let Some(escaped_to) = self.path.escaped_since(start.time) else { return Ok(()) };
        let arrives = self.terms.disjunction(records.iter().map(|record| record.condition.exact));
        self.narrow(arrives, escaped_to)
    }

    /// Runs `region` with a label whose jumps it takes up itself, with [`Machine::collected`].
    pub(super) fn collecting<T>(&mut self, region: impl FnOnce(&mut Self, Label) -> T) -> T {
        let label = self.open();
        let result = region(self, label);
        self.close();
        result
    }

    pub(super) fn collected(&mut self, label: Label) -> impl Iterator<Item = (LabelId, Record)> + use<> {
        std::mem::take(&mut self.path.open[label.0].records).into_iter().map(|record| (record.to, record))
    }

    /// Runs a section of a block with labels, for the runs of `entries`. Leaves the state as it was, and returns what
    /// falls through to the next section.
    pub(super) fn section(
        &mut self,
        mut entries: Vec<Record>,
        inside: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Option<Record> {
        entries.iter_mut().for_each(|entry| entry.condition.short = entry.condition.exact);
        let entered = self.terms.disjunction(entries.iter().map(|entry| entry.condition.exact));
        let label = self.open();
        let run =
            self.narrow(entered, BRANCH).and_then(|()| self.merge(&entries)).and_then(|()| self.scope(&[], inside));
        let after = run.and_then(|()| self.record(label)).ok();
        let start = self.close().start;
        self.restore(start);
        after
    }

    /// Runs `trial` and takes it all back. Returns what it has changed if it reaches its end.
    pub(super) fn rehearse(&mut self, trial: impl FnOnce(&mut Self) -> Flow<()>) -> Changes {
        let (start, events) = (self.start(), self.events.len());
        let jumps: Vec<(usize, u64)> = self.path.open.iter().map(|join| (join.records.len(), join.last_jump)).collect();
        let changes = trial(self).map(|()| self.memory.changes(start.memory)).unwrap_or_default();
        self.restore(start);
        self.forget_events(events);
        for (join, (records, last_jump)) in self.path.open.iter_mut().zip(jumps) {
            join.records.truncate(records);
            join.last_jump = last_jump;
        }
        changes.into_iter().filter(|(cell, value)| self.memory.get(*cell) != value).collect()
    }

    /// The range of a cell over all the records, some of which give it `values`.
    fn hull(&self, records: &[Record], cell: usize, values: &[(usize, &Cell)]) -> Option<Range> {
        let changed = |&(index, _): &(usize, &Cell)| {
            let Record { changes, ranges, .. } = &records[index];
            ranges[changes.partition_point(|change| change.0 < cell)]
        };
        let mut hull = values.iter().map(changed).reduce(|a, b| Some(a?.hull(b?)))??;
        if values.len() < records.len() {
            let before = self.memory.get(cell).number()?;
            let outside = self.range_here(before);
            if records.len() > FEW_RECORDS {
                return Some(hull.hull(outside));
            }
            for (_, record) in records.iter().enumerate().filter(|(index, _)| values.iter().all(|it| it.0 != *index)) {
                hull = hull.hull(record.facts.iter().find(|fact| fact.0 == before).map_or(outside, |fact| fact.1));
            }
        }
        Some(hull)
    }

    fn merge(&mut self, records: &[Record]) -> Flow<()> {
        let mut written: BTreeMap<usize, Vec<(usize, &Cell)>> = BTreeMap::new();
        for (index, record) in records.iter().enumerate() {
            record.changes.iter().for_each(|(cell, value)| written.entry(*cell).or_default().push((index, value)));
        }
        for (cell, mut values) in written {
            self.spend(values.len())?;
            let (before, hull) = (self.memory.get(cell).clone(), self.hull(records, cell, &values));
            let mut merged = values.pop_if(|(index, _)| *index == records.len() - 1).map(|(_, last)| last.clone());
            if records.len() <= FEW_RECORDS || records.len() <= 2 * (values.len() + 1) {
                let mut rest = merged.take().unwrap_or_else(|| before.clone());
                for index in (0..records.len() - 1).rev() {
                    let value = values.pop_if(|(at, _)| *at == index).map_or(&before, |(_, value)| value);
                    rest = Cell::select(self.terms, records[index].condition.short, value, &rest);
                }
                self.memory.set(cell, rest);
            } else {
                let last = merged.as_ref().map(|last| (records.len() - 1, last));
                let select = |rest, (index, value): (usize, &Cell)| {
                    Cell::select(self.terms, records[index].condition.exact, value, &rest)
                };
                let rest = values.into_iter().chain(last).rev().fold(before, select);
                self.memory.set(cell, rest);
            }
            if let Some((number, hull)) = self.memory.get(cell).number().zip(hull) {
                self.bounds.note(self.terms, number, hull);
            }
        }
        Ok(())
    }
}
