//! Replaces each long buffer by a few registers, so that a proof costs the same for any length.
//!
//! A buffer is an array that is written at an index, or a chain of delays. In the smaller system a read gives any
//! value that agrees with those registers. So it can follow every run of the original, and if no check of it fails,
//! none of the original does. One of its traces need not be a trace of the original.

mod cursor;
mod find;
mod layer;
mod queues;
mod sums;
mod tracking;

pub use find::LONG;

use super::work::Meter;
use cagen_ir::{Gate, Op, Register, Run, StepEnd, System, Term, Trace, Var, Word};
use find::{Buffer, branches, buffers};
use layer::{Layer, Selection};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A step that reads more cells than this needs them all.
const MAX_READS: usize = 12;
/// For a step of the plain evaluator.
const TICKS_PER_TERM: u64 = 6;

/// What is kept of each buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    Sums,
    Queues,
    Tracking,
}

impl View {
    pub const ALL: [View; 3] = [View::Queues, View::Sums, View::Tracking];

    /// The smaller system.
    pub fn of(self, system: &System) -> Option<System> {
        Some(Buffered::of(system)?.abstraction(self)?.system)
    }

    pub fn describe(self) -> &'static str {
        match self {
            View::Sums => "the sum and bounds of each buffer",
            View::Queues => "buffers that take the same values",
            View::Tracking => "one cell of a buffer for each read",
        }
    }
}

/// The registers that stand for the buffers.
trait Keeper {
    /// What the buffer had at a valid position when the step began.
    fn old_value(&mut self, system: &mut System, buffer: usize, position: Term) -> Term;

    /// Adds its registers and gates, when the system has all others. The layers are the buffers' next values.
    fn finish(&mut self, system: &mut System, layers: &[Layer]);
}

/// The value of a layer at the position that `at` selects from `first` to `last`, or else at `last`.
struct Read {
    buffer: usize,
    layer: Layer,
    at: Selection,
    first: usize,
    last: usize,
}

/// A system with its buffers and its reads of them.
pub struct Buffered<'a> {
    system: &'a System,
    buffers: Vec<Buffer>,
    reads: FxHashMap<Term, Read>,
    /// The terms that are left when the cells are gone, operands first.
    kept: Vec<Term>,
}

impl<'a> Buffered<'a> {
    /// `None` if the system has no buffer, or uses the cells of one in another way.
    pub fn of(system: &'a System) -> Option<Buffered<'a>> {
        let (terms, buffers) = (&system.terms, Some(buffers(system)).filter(|it| !it.is_empty())?);
        let mut places = FxHashMap::default();
        for (index, buffer) in buffers.iter().enumerate() {
            places.extend(buffer.cells.iter().zip(0..).map(|(&cell, position)| (cell, (index, position))));
        }
        let nexts: FxHashMap<Var, Term> = system.registers.iter().map(|it| (it.var, it.next)).collect();
        let mut buffered = Buffered { system, buffers, reads: FxHashMap::default(), kept: Vec::new() };
        let mut pending: Vec<Term> = system.gates.iter().map(|gate| gate.holds).collect();
        pending.extend(buffered.buffers.iter().flat_map(|buffer| buffer.next.operands()));
        let mut is_kept = vec![false; terms.count()];
        while let Some(term) = pending.pop() {
            if std::mem::replace(&mut is_kept[term.index()], true) {
                continue;
            }
            match (buffered.read(term, &places), terms.op(term)) {
                (Some(_), _) if buffered.reads.len() == MAX_READS => return None,
                (Some(read), _) => {
                    pending.extend(read.layer.operands().into_iter().chain([read.at.guard, read.at.index]));
                    buffered.reads.insert(term, read);
                }
                (None, Op::Var(var)) => pending.extend(nexts.get(&var)),
                // A choice among cells that is no read comes to the limit soonest by way of its first branches.
                (None, op) => pending.extend(op.operands().rev()),
            }
        }
        buffered.kept = terms.all().filter(|term| is_kept[term.index()]).collect();
        Some(buffered)
    }

    /// In cells.
    pub fn longest(&self) -> usize {
        self.buffers.iter().map(|buffer| buffer.cells.len()).max().unwrap_or(0)
    }

    /// The term as a read, if it is a cell or a chain of choices among neighbouring ones.
    fn read(&self, term: Term, places: &FxHashMap<Term, (usize, usize)>) -> Option<Read> {
        let terms = &self.system.terms;
        if let Some(&(buffer, position)) = places.get(&term) {
            let at = Selection { guard: Term::FALSE, index: Term::ZERO };
            return Some(Read { buffer, layer: Layer::Old, at, first: position, last: position });
        }
        let Op::Ite(condition, value, _) = terms.op(term) else { return None };
        Selection::readings(terms, condition).find_map(|(at, position)| {
            let is_there = |&&(_, place): &&(usize, usize)| place as i128 == position;
            let &(buffer, first) = branches(terms, value).filter_map(|it| places.get(&it)).find(is_there)?;
            let (cells, mut values, mut rest) = (&self.buffers[buffer].cells[first..], Vec::new(), term);
            while let Op::Ite(condition, then, otherwise) = terms.op(rest)
                && values.len() + 1 < cells.len()
                && at.is_spelled(terms, condition, first + values.len())
            {
                values.push(then);
                rest = otherwise;
            }
            values.push(rest);
            let layer = Layer::parse(terms, &cells[..values.len()], first, &values);
            let layer = layer.filter(|layer| values.len() > 1 && !layer.can_shift())?;
            Some(Read { buffer, layer, at, first, last: first + values.len() - 1 })
        })
    }

    /// `None` if the view does not apply.
    pub fn abstraction(&self, view: View) -> Option<Abstraction> {
        let mut draft = Draft { buffered: self, system: System::default(), copies: FxHashMap::default() };
        let mut keeper: Box<dyn Keeper> = match view {
            View::Sums => Box::new(sums::Sums::new(&mut draft.system, &self.buffers)),
            View::Queues => Box::new(queues::Queues::new(&mut draft)?),
            View::Tracking => Box::new(tracking::Tracking::new(&mut draft)),
        };
        Some(draft.finish(&mut *keeper))
    }
}

pub struct Abstraction {
    pub system: System,
    /// For each input of the original, its place among those of the system.
    inputs: Vec<Option<usize>>,
}

impl Abstraction {
    /// Runs the original on the inputs of a trace of the smaller system, up to a violation if there is one.
    pub async fn confirm(&self, original: &System, trace: &Trace, meter: &Meter) -> Option<Trace> {
        let (mut run, mut steps) = (Run::new(original), Vec::new());
        for row in &trace.steps {
            let inputs: Vec<i128> = self.inputs.iter().map(|place| place.map_or(0, |place| row[place])).collect();
            let end = run.step(&inputs);
            steps.push(inputs);
            if end != StepEnd::Continues {
                return matches!(end, StepEnd::Violated(_)).then_some(Trace { steps });
            }
            meter.spend(TICKS_PER_TERM * original.terms.count() as u64).await;
        }
        None
    }
}

struct Draft<'a> {
    buffered: &'a Buffered<'a>,
    system: System,
    copies: FxHashMap<Term, Term>,
}

impl Draft<'_> {
    /// For a term that is no read, and whose operands are copied.
    fn copy(&mut self, term: Term) -> Term {
        let (source, terms) = (&self.buffered.system.terms, &mut self.system.terms);
        if !self.copies.contains_key(&term) {
            let op = match source.op(term).map(|operand| self.copies[&operand]) {
                Op::Var(var) => Op::Var(terms.new_var(source.word(var))),
                // The new gates do not keep its promise.
                Op::Fit(word, a) => Op::Wrap(word, a),
                op => op,
            };
            self.copies.insert(term, terms.build(op));
        }
        self.copies[&term]
    }

    fn finish(mut self, keeper: &mut dyn Keeper) -> Abstraction {
        let Buffered { system: source, buffers, reads, kept } = self.buffered;
        for &term in kept {
            let Some(Read { buffer, layer, at, first, last }) = reads.get(&term) else {
                self.copy(term);
                continue;
            };
            let copy = |term| self.copies[&term];
            let position = at.map(copy).position(&mut self.system.terms, *first, *last);
            let old = keeper.old_value(&mut self.system, *buffer, position);
            let value = layer.map(&copy).value(&mut self.system.terms, position, old);
            self.copies.insert(term, value);
        }
        let Draft { mut system, copies, .. } = self;
        let var = |system: &System, var| {
            let term = source.terms.var(var);
            let copy = copies.get(&term).filter(|_| !reads.contains_key(&term))?;
            if let Op::Var(var) = system.terms.op(*copy) { Some(var) } else { None }
        };
        let mut inputs = Vec::new();
        for &input in &source.inputs {
            let copy = var(&system, input);
            inputs.push(copy.map(|_| system.inputs.len()));
            system.inputs.extend(copy);
        }
        for register in &source.registers {
            if let Some(var) = var(&system, register.var) {
                add_register(&mut system, var, register.initial, copies[&register.next]);
            }
        }
        system.gates = source.gates.iter().map(|gate| Gate { holds: copies[&gate.holds], ..*gate }).collect();
        let layers: Vec<Layer> = buffers.iter().map(|buffer| buffer.next.map(&|term| copies[&term])).collect();
        keeper.finish(&mut system, &layers);
        Abstraction { system, inputs }
    }
}

fn new_input(system: &mut System, word: Word) -> Term {
    let var = system.terms.new_var(word);
    system.inputs.push(var);
    system.terms.var(var)
}

/// In a run that follows the original, `next` fits the word.
fn add_register(system: &mut System, var: Var, initial: i128, next: Term) {
    let next = system.terms.wrap(system.terms.word(var), next);
    system.registers.push(Register { var, initial, next });
}
