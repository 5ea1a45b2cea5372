//! Finds results that depend on an order of evaluation that C leaves open.
//!
//! Operands are run from left to right while their reads and writes are logged. Every order gives the same result
//! unless one operand writes a cell that another reads or writes.

use super::Machine;
use super::flow::Flow;
use super::place::Place;
use super::promise::Via;
use crate::types::Type;
use crate::{Event, Fault};
use cagen_ir::Term;
use cagen_source::Span;
use std::collections::BTreeMap;

const OPEN_ORDER: &str =
    "the result depends on an order of evaluation that C leaves open: `{}` is changed and used again";

#[derive(Clone, Copy)]
pub struct Access {
    pub cell: usize,
    pub via: Via,
    /// It happens if both hold.
    pub guards: [Term; 2],
    /// No sequence point has followed it yet.
    is_pending: bool,
}

#[derive(Default)]
pub struct Accesses {
    reads: Vec<Access>,
    writes: Vec<Access>,
    /// How many open expressions and scopes around the running statement need the log.
    pub readers: usize,
}

/// A point in the evaluation of a full expression.
#[derive(Clone, Copy)]
pub struct Moment {
    reads: usize,
    writes: usize,
    events: usize,
    guard: Term,
}

impl Accesses {
    pub fn clear(&mut self) {
        if self.readers == 0 {
            self.reads.clear();
            self.writes.clear();
        }
    }

    /// The reads and the writes.
    pub fn since(&self, moment: Moment) -> [&[Access]; 2] {
        [&self.reads[moment.reads..], &self.writes[moment.writes..]]
    }

    pub fn has_written(&self, cells: std::ops::Range<usize>, since: Moment) -> bool {
        self.writes[since.writes..].iter().any(|write| cells.contains(&write.cell))
    }

    /// Takes the accesses since `moment` to happen in every run that got there.
    pub fn generalise(&mut self, moment: Moment) {
        let since = self.reads.iter_mut().skip(moment.reads).chain(self.writes.iter_mut().skip(moment.writes));
        since.for_each(|access| access.guards = [moment.guard, Term::TRUE]);
    }

    pub fn cells_read_since(&self, moment: Moment) -> impl Iterator<Item = usize> {
        self.reads[moment.reads..].iter().map(|access| access.cell)
    }
}

impl Machine<'_> {
    pub(super) fn now(&self) -> Moment {
        let Accesses { reads, writes, .. } = &self.accesses;
        Moment { reads: reads.len(), writes: writes.len(), events: self.events.len(), guard: self.path.guard() }
    }

    pub(super) fn note_read(&mut self, cell: usize, guard: Term, via: Via) {
        self.accesses.reads.push(Access { cell, via, guards: [self.path.guard(), guard], is_pending: false });
    }

    pub(super) fn note_write(&mut self, cell: usize, guard: Term, via: Via) {
        self.accesses.writes.push(Access { cell, via, guards: [self.path.guard(), guard], is_pending: true });
    }

    pub(super) fn sequence_point(&mut self, since: Moment) {
        self.operations += (self.accesses.writes.len() - since.writes) / 16;
        self.accesses.writes[since.writes..].iter_mut().for_each(|write| write.is_pending = false);
    }

    /// Forgets the accesses to cells that have been freed, whose numbers will be used again.
    pub(super) fn forget_freed(&mut self, since: Moment) {
        let cells = self.memory.len();
        for (log, first) in [(&mut self.accesses.reads, since.reads), (&mut self.accesses.writes, since.writes)] {
            self.operations += (log.len() - first) / 16;
            let later = log.split_off(first);
            log.extend(later.into_iter().filter(|access| access.cell < cells));
        }
    }

    /// Runs `operand`, which C does not order against all that was run since `start`.
    pub(super) fn unordered<T>(
        &mut self,
        start: Moment,
        span: Span,
        operand: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let middle = self.now();
        let result = operand(self);
        let Accesses { reads, writes, .. } = &self.accesses;
        if writes.len() > start.writes {
            let (earlier, later) = (&writes[start.writes..middle.writes], &writes[middle.writes..]);
            let pairs =
                [(earlier, later), (earlier, &reads[middle.reads..]), (&reads[start.reads..middle.reads], later)];
            self.operations += pairs.iter().map(|(a, b)| a.len() / 16 + b.len()).sum::<usize>();
            let clashes = pairs.into_iter().flat_map(|(first, second)| clashes(first, second)).collect();
            self.refuse(clashes, start, span, OPEN_ORDER);
        }
        result
    }

    /// A store is not ordered against the side effects of its own operands, which began at `start`.
    pub(super) fn before_store(&mut self, place: &Place, ty: &Type, start: Moment, span: Span) {
        let pending: Vec<Access> =
            self.accesses.writes[start.writes..].iter().copied().filter(|it| it.is_pending).collect();
        self.operations += pending.len() / 16;
        if !pending.is_empty() {
            let access =
                |(cell, guard)| Access { cell, via: Via::NONE, guards: [start.guard, guard], is_pending: true };
            let stored: Vec<Access> = self.cells_of(place, ty).into_iter().map(access).collect();
            self.refuse(clashes(&pending, &stored), start, span, OPEN_ORDER);
        }
    }

    /// Gives up on the runs that have a clash. `{}` in the message stands for the name of a cell.
    pub(super) fn refuse(&mut self, clashes: Vec<Clash>, start: Moment, span: Span, message: &str) {
        let mut found = None;
        for (cell, sides) in clashes {
            let [first, second] = sides.map(|side| {
                let each: Vec<Term> = side.into_iter().map(|guards| self.terms.conjunction(guards)).collect();
                self.terms.disjunction(each)
            });
            let both = self.terms.and(first, second);
            if both != Term::FALSE {
                let (named, before) = found.unwrap_or((cell, Term::FALSE));
                found = Some((named, self.terms.or(before, both)));
            }
        }
        let Some((cell, clash)) = found else { return };
        let message = message.replace("{}", &self.cell_name(cell));
        let check = Event::Check { holds: self.terms.not(clash), fault: Fault::unsupported(span, message) };
        // Errors inside the operands may be due to the order that was picked, so this goes first if it can.
        let position = if clash == start.guard { start.events } else { self.events.len() };
        self.events.insert(position, check);
    }
}

/// A cell, with the guards of the accesses to it from each of two sides.
pub type Clash = (usize, [Vec<[Term; 2]>; 2]);

pub fn clashes(first: &[Access], second: &[Access]) -> Vec<Clash> {
    if first.is_empty() || second.is_empty() {
        return Vec::new();
    }
    let mut cells: BTreeMap<usize, [Vec<[Term; 2]>; 2]> = BTreeMap::new();
    second.iter().for_each(|access| cells.entry(access.cell).or_default()[1].push(access.guards));
    for access in first {
        cells.entry(access.cell).and_modify(|sides| sides[0].push(access.guards));
    }
    cells.into_iter().filter(|(_, sides)| !sides[0].is_empty()).collect()
}
