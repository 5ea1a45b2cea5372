//! Runs checked C on terms instead of numbers.
//!
//! There is one memory and one path. A branch is run, undone and merged back where control joins (`flow`), so a value
//! that is constant on a path stays constant there, and merged values read like the code: `c ? 1 : 2`.

mod access;
mod arithmetic;
mod bulk;
mod call;
mod clause;
mod contract;
mod expression;
mod flow;
mod iteration;
mod memory;
mod order;
mod pointer;
mod statement;

use super::limits::{MAX_DEPTH, MAX_LOCAL_CELLS, MAX_OPERATIONS, MAX_TERMS};
use super::tree::*;
use super::types::Type;
use super::{Cause, Effect, Event, Fault, FaultKind, LoopBounds};
use crate::ir::{Term, Terms};
use crate::source::Span;
use flow::{Flow, Label, Stopped};
use memory::{Cell, Memory, ObjectId, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};

pub use memory::ReadOnly;

pub struct Settings<'a> {
    pub loop_bounds: &'a LoopBounds,
    pub wrapping: bool,
    /// The annotated functions that may call themselves, and so could be proved from their own contracts.
    pub recursive: &'a FxHashSet<RoutineId>,
}

/// Why an expression has no value at compile time.
pub enum NotConstant {
    Varies(Span),
    Fault(Fault),
}

pub struct Outcome {
    pub effect: Effect,
    /// Writes that a run may attempt.
    pub forbidden_writes: Vec<(ReadOnly, Span)>,
}

/// A function that is being run.
struct Frame {
    routine: RoutineId,
    exit: Label,
    /// The cells of the result, and then one that is defined once a value is returned.
    result: usize,
}

struct Machine<'a> {
    unit: &'a Unit,
    terms: &'a mut Terms,
    /// Absent in a constant expression.
    settings: Option<Settings<'a>>,
    varies: Option<Span>,
    memory: Memory,
    /// So many cells at the start of the memory outlive the call.
    variables: usize,
    path: flow::Path,
    accesses: order::Accesses,
    bindings: FxHashMap<LocalId, ObjectId>,
    frames: Vec<Frame>,
    breaks: Vec<Label>,
    continues: Vec<Label>,
    annotations: clause::State,
    events: Vec<Event>,
    forbidden_writes: Vec<(ReadOnly, Span)>,
    iterations: u32,
    operations: usize,
    depth: usize,
    first_term: usize,
    /// The place that was reached last, and the limit that ended the run there.
    latest: Span,
    exhausted: Option<String>,
}

/// One step of a reactor.
pub fn body(unit: &Unit, body: RoutineId, arguments: &[Term], terms: &mut Terms, settings: Settings) -> Outcome {
    let mut machine = Machine::new(unit, terms, Some(settings));
    let definition = unit[body].definition.as_ref().expect("a body is defined");
    machine.latest = unit[body].span;
    definition.parameters.iter().for_each(|&variable| machine.bind(variable));
    assert_eq!(machine.memory.len(), arguments.len(), "a body gets one argument for each cell");
    machine.variables = arguments.len();
    for (cell, &argument) in arguments.iter().enumerate() {
        machine.memory.set(cell, Cell::defined(Scalar::Int(argument)));
    }
    let results = match machine.run_body(body, definition.body) {
        Ok(_) if machine.exhausted.is_none() => {
            (0..arguments.len()).map(|cell| machine.memory.get(cell).value.term()).collect()
        }
        _ => arguments.to_vec(),
    };
    machine.finish(results)
}

/// An annotated function against its contract.
pub fn function(unit: &Unit, function: RoutineId, terms: &mut Terms, settings: Settings) -> Outcome {
    let mut machine = Machine::new(unit, terms, Some(settings));
    machine.latest = unit[function].span;
    let (Ok(()) | Err(Stopped)) = machine.enforce(function);
    machine.finish(Vec::new())
}

pub fn constant(unit: &Unit, expression: ExprId) -> Result<i128, NotConstant> {
    if let ExprKind::Constant(value) = unit[expression].kind {
        return Ok(value);
    }
    at_compile_time(unit, |machine| {
        let term = machine.integer(expression)?;
        Ok(machine.known(term))
    })
}

/// The cells of a global.
pub fn data(unit: &Unit, ty: &Type, values: &Initialiser) -> Result<Vec<Datum>, NotConstant> {
    at_compile_time(unit, |machine| {
        let cells = machine.initial_cells(ty, values)?;
        Ok(cells.iter().map(|cell| machine.datum(&cell.value)).collect())
    })
}

fn at_compile_time<T>(unit: &Unit, compute: impl FnOnce(&mut Machine) -> Flow<T>) -> Result<T, NotConstant> {
    let mut terms = Terms::default();
    let mut machine = Machine::new(unit, &mut terms, None);
    let result = compute(&mut machine);
    if let Some(span) = machine.varies {
        return Err(NotConstant::Varies(span));
    }
    match machine.finish(Vec::new()).effect.events.into_iter().next() {
        Some(Event::Check { fault, .. }) => Err(NotConstant::Fault(fault)),
        _ => Ok(result.expect("only a failed check stops a constant expression")),
    }
}

impl<'a> Machine<'a> {
    fn new(unit: &'a Unit, terms: &'a mut Terms, settings: Option<Settings<'a>>) -> Machine<'a> {
        Machine {
            unit,
            first_term: terms.count(),
            terms,
            settings,
            varies: None,
            memory: Memory::default(),
            variables: 0,
            path: flow::Path::default(),
            accesses: order::Accesses::default(),
            bindings: FxHashMap::default(),
            frames: Vec::new(),
            breaks: Vec::new(),
            continues: Vec::new(),
            annotations: clause::State::default(),
            events: Vec::new(),
            forbidden_writes: Vec::new(),
            iterations: 0,
            operations: 0,
            depth: 0,
            latest: Span::default(),
            exhausted: None,
        }
    }

    fn finish(mut self, results: Vec<Term>) -> Outcome {
        if let Some(message) = self.exhausted.take() {
            self.forget_events(0);
            self.events.push(Event::Check { holds: Term::FALSE, fault: Fault::unsupported(self.latest, message) });
        }
        let effect = Effect { events: self.events, results, iterations: self.iterations };
        Outcome { effect, forbidden_writes: self.forbidden_writes }
    }

    /// Drops the conditions from `first` on. The choices stay, since the arena has their variables.
    fn forget_events(&mut self, first: usize) {
        let later = self.events.split_off(first);
        self.events.extend(later.into_iter().filter(|event| matches!(event, Event::Choose { .. })));
    }

    fn known(&self, term: Term) -> i128 {
        self.terms.value(term).expect("constants fold")
    }

    /// Fails in a constant expression.
    fn at_run_time(&mut self, span: Span) -> Flow<&Settings<'a>> {
        if self.settings.is_none() {
            self.varies.get_or_insert(span);
        }
        self.settings.as_ref().ok_or(Stopped)
    }

    fn spend(&mut self, operations: usize) -> Flow<()> {
        self.operations += operations;
        let (limit, what) = match self.exhausted {
            Some(_) => return Err(Stopped),
            None if self.operations > MAX_OPERATIONS => (MAX_OPERATIONS, "operations"),
            None if self.terms.count() - self.first_term > MAX_TERMS => (MAX_TERMS, "terms"),
            None if self.memory.len() > self.variables + MAX_LOCAL_CELLS => (MAX_LOCAL_CELLS, "scalars in locals"),
            None if self.depth > MAX_DEPTH => (MAX_DEPTH, "levels of nesting"),
            None => return Ok(()),
        };
        self.exhausted =
            Some(format!("with its loops unrolled and calls inlined, this is past the limit of {limit} {what}"));
        Err(Stopped)
    }

    /// Every recursion passes through here.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.spend(1)?;
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    /// Runs that get here fail unless `holds`.
    fn check(&mut self, holds: Term, fault: impl FnOnce(&Self) -> Fault) -> Flow<()> {
        if holds == Term::TRUE {
            return Ok(());
        }
        let (fault, guarded) = (fault(self), self.terms.implies(self.path.guard(), holds));
        if self.annotations.trusting && fault.kind == FaultKind::Error && fault.cause != Cause::Uninitialised {
            return self.assume(holds);
        }
        if guarded != Term::TRUE {
            self.events.push(Event::Check { holds: guarded, fault });
        }
        if holds == Term::FALSE { Err(Stopped) } else { Ok(()) }
    }

    fn require(&mut self, holds: Term, cause: Cause, span: Span, message: impl FnOnce(&Self) -> String) -> Flow<()> {
        self.check(holds, |this| Fault { kind: FaultKind::Error, cause, span, message: message(this) })
    }

    /// Gives up on the runs that get here with `condition`.
    fn exclude(&mut self, condition: Term, span: Span, message: impl FnOnce(&Self) -> String) -> Flow<()> {
        let holds = self.terms.not(condition);
        self.check(holds, |this| Fault::unsupported(span, message(this)))
    }

    fn give_up<T>(&mut self, span: Span, message: impl Into<String>) -> Flow<T> {
        self.exclude(Term::TRUE, span, |_| message.into()).and(Err(Stopped))
    }

    fn assume(&mut self, holds: Term) -> Flow<()> {
        let guarded = self.terms.implies(self.path.guard(), holds);
        if guarded != Term::TRUE {
            self.events.push(Event::Assume { holds: guarded });
        }
        if holds == Term::FALSE { Err(Stopped) } else { Ok(()) }
    }
}
