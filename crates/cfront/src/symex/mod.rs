//! Runs checked C on terms instead of numbers.
//!
//! There is one memory and one path. A branch is run, undone and merged back where control joins (`flow`), so a value
//! that is constant on a path stays constant there, and merged values read like the code: `c ? 1 : 2`.

mod access;
mod address;
mod arithmetic;
mod bits;
mod bounds;
mod bulk;
mod call;
mod character;
mod claim;
mod clause;
mod contract;
mod expression;
mod float;
mod flow;
mod fragment;
mod fuse;
mod intrinsic;
mod iteration;
mod label;
mod library;
mod lookup;
mod math;
mod memory;
mod object;
mod offset;
mod order;
mod place;
mod pointer;
mod print;
mod promise;
mod relation;
mod statement;
mod step;
mod string;
mod stub;
mod summary;
mod value;

use super::limits::{MAX_DATA_CELLS, MAX_DEPTH, MAX_LOCAL_CELLS, MAX_OBJECT_CELLS, MAX_OPERATIONS, MAX_TERMS};
use super::tree::*;
use super::types::{Slot, Type};
use super::{Arithmetic, Cause, Effect, Event, Fault, FaultKind, LoopBounds, Origin, Point, Probe};
use cagen_ir::{Format, Term, Terms, Word};
use cagen_source::Span;
use flow::{Flow, Label, Stopped};
use memory::{Memory, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;
use value::Value;

pub use access::no_definition;
pub use call::{calls_itself, no_body};
pub use step::{Kept, Phase, Plan, step, survey};
pub use summary::{Part, Summary};

/// One slot of a global.
pub type Key = (GlobalId, usize);

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub loop_bounds: &'a LoopBounds,
    pub arithmetic: Arithmetic,
    /// The annotated functions that may call themselves, and so could be proved from their own contracts.
    pub recursive: &'a FxHashSet<RoutineId>,
    pub environment: &'a Environment,
}

/// What other code may do to the globals.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    /// They have any value at the start of a step.
    pub arbitrary: BTreeSet<Region>,
    /// Even a `volatile` read of these gives what was last written.
    pub steady: FxHashSet<Key>,
}

impl Environment {
    fn sets(&self, tree: &Tree, global: GlobalId, slot: Slot) -> bool {
        let mut regions = self.arbitrary.range(Region::whole(global)..).take_while(|it| it.global == global);
        regions.any(|&region| tree.covers(region, slot))
    }
}

/// What runs may do.
#[derive(Debug, Default)]
pub struct Footprint {
    pub called: BTreeSet<RoutineId>,
    pub touched: BTreeSet<GlobalId>,
    pub written: FxHashSet<Key>,
    pub volatile: BTreeSet<GlobalId>,
    /// Those that a stub writes, as it may go on doing after the call.
    pub lent: BTreeSet<GlobalId>,
    pub input_writes: BTreeSet<(Span, GlobalId)>,
}

/// Why an expression has no value at compile time.
pub enum NotConstant {
    Varies(Span),
    Fault(Fault),
}

/// A function that is being run.
struct Frame {
    routine: RoutineId,
    exit: Label,
    value: expression::Yield,
    /// A cell that is defined once a value is returned.
    is_given: usize,
    /// Where its arguments start in `Machine::unnamed`.
    first_unnamed: usize,
}

struct Machine<'a> {
    tree: &'a Tree,
    terms: &'a mut Terms,
    /// Absent in a constant expression.
    settings: Option<Settings<'a>>,
    /// Present in a survey, which cuts no loop short but covers its later iterations with arbitrary values.
    footprint: Option<&'a mut Footprint>,
    varies: Option<Span>,
    memory: Memory,
    shapes: FxHashMap<Type, Option<Rc<[Slot]>>>,
    path: flow::Path,
    bounds: bounds::Bounds,
    accesses: order::Accesses,
    bindings: FxHashMap<LocalId, ObjectId>,
    globals: FxHashMap<GlobalId, ObjectId>,
    restricted: promise::Restricted,
    /// The types that pointers have stored into unions.
    stored_types: Vec<Type>,
    frames: Vec<Frame>,
    /// The arguments for `...` of all calls so far, with an end mark for each call.
    unnamed: Vec<Option<(Type, Value)>>,
    breaks: Vec<Label>,
    continues: Vec<Label>,
    /// The open blocks that have labels.
    gotos: Vec<(Range<LabelId>, Label)>,
    annotations: clause::State,
    floats: float::Floats,
    events: Vec<Event>,
    probes: Vec<Probe>,
    outside_calls: u32,
    /// By name, what the environment gives to a run that excludes this one. Sharing them keeps traces narrow.
    spare_choices: FxHashMap<String, (cagen_ir::Var, Origin)>,
    iterations: u32,
    operations: usize,
    depth: usize,
    first_term: usize,
    /// The place that was reached last, and the limit that ended the run there.
    latest: Span,
    exhausted: Option<String>,
}

/// An annotated function against its contract.
pub fn function(tree: &Tree, function: RoutineId, terms: &mut Terms, settings: Settings) -> Effect {
    let mut machine = Machine::new(tree, terms, Some(settings));
    machine.latest = tree[function].span;
    let (Ok(()) | Err(Stopped)) = machine.enforce(function);
    machine.finish(Vec::new())
}

/// The value of an expression of an arithmetic type.
pub fn constant(tree: &Tree, expression: ExprId) -> Result<i128, NotConstant> {
    if let ExprKind::Constant(value) = tree[expression].kind {
        return Ok(value);
    }
    at_compile_time(tree, |machine| {
        let term = machine.integer(expression)?;
        let value = machine.terms.value(term).ok_or(Stopped);
        value.inspect_err(|Stopped| machine.varies = Some(tree[expression].span))
    })
}

/// Whether these values can be those of a global.
pub fn check_constant(tree: &Tree, values: &Initialiser) -> Result<(), NotConstant> {
    at_compile_time(tree, |machine| values.values.iter().try_for_each(|initial| machine.value(initial.value).map(drop)))
}

pub fn too_large() -> String {
    format!("this is over the limit of {MAX_OBJECT_CELLS} scalars in one array or struct")
}

fn at_compile_time<T>(tree: &Tree, compute: impl FnOnce(&mut Machine) -> Flow<T>) -> Result<T, NotConstant> {
    let mut terms = Terms::default();
    let mut machine = Machine::new(tree, &mut terms, None);
    let result = compute(&mut machine);
    if let Some(span) = machine.varies {
        return Err(NotConstant::Varies(span));
    }
    let fault = |event| if let Event::Check { fault, .. } = event { Some(fault) } else { None };
    match machine.finish(Vec::new()).events.into_iter().find_map(fault) {
        Some(fault) => Err(NotConstant::Fault(fault)),
        None => Ok(result.expect("only a failed check stops a constant expression")),
    }
}

impl<'a> Machine<'a> {
    fn new(tree: &'a Tree, terms: &'a mut Terms, settings: Option<Settings<'a>>) -> Machine<'a> {
        Machine {
            tree,
            first_term: terms.count(),
            terms,
            settings,
            footprint: None,
            varies: None,
            memory: Memory::default(),
            shapes: FxHashMap::default(),
            path: flow::Path::default(),
            bounds: bounds::Bounds::default(),
            accesses: order::Accesses::default(),
            bindings: FxHashMap::default(),
            globals: FxHashMap::default(),
            restricted: promise::Restricted::default(),
            stored_types: Vec::new(),
            frames: Vec::new(),
            unnamed: Vec::new(),
            breaks: Vec::new(),
            continues: Vec::new(),
            gotos: Vec::new(),
            annotations: clause::State::default(),
            floats: float::Floats::default(),
            events: Vec::new(),
            probes: Vec::new(),
            outside_calls: 0,
            spare_choices: FxHashMap::default(),
            iterations: 0,
            operations: 0,
            depth: 0,
            latest: Span::default(),
            exhausted: None,
        }
    }

    fn finish(mut self, results: Vec<Term>) -> Effect {
        if let Some(message) = self.exhausted.take() {
            self.forget_events(0);
            self.events.push(Event::Check { holds: Term::FALSE, fault: Fault::unsupported(self.latest, message) });
        }
        Effect { events: self.events, results, iterations: self.iterations, probes: self.probes }
    }

    /// Drops the conditions from `first` on. The choices stay, since the arena has their variables.
    fn forget_events(&mut self, first: usize) {
        let later = self.events.split_off(first);
        self.events.extend(later.into_iter().filter(|event| matches!(event, Event::Choose { .. })));
    }

    /// Adds to the footprint, in a survey.
    fn note<T>(&mut self, add: impl FnOnce(&mut Footprint) -> T) {
        self.footprint.as_deref_mut().map(add);
    }

    /// Records that this path gets to the expression, if the caller has asked for that.
    fn probe(&mut self, id: ExprId, value: Term) {
        if self.settings.is_some_and(|settings| settings.loop_bounds.probes(Point(id))) {
            self.probes.push(Probe { point: Point(id), reached: self.path.guard(), value });
        }
    }

    /// An arbitrary value, which is used where `guard` holds on this path.
    fn choose(&mut self, word: Word, name: String, origin: Origin, guard: Term) -> Term {
        self.choose_number(word, None, name, origin, guard)
    }

    /// The same, for a value that may be a float.
    fn choose_number(&mut self, word: Word, format: Option<Format>, name: String, origin: Origin, guard: Term) -> Term {
        if let Some((var, own)) = self.spare_choices.remove(&name)
            && (self.terms.word(var), &own) == (word, &origin)
        {
            return self.terms.var(var);
        }
        let path = if matches!(origin, Origin::Environment(_)) { self.path.entry } else { self.path.guard() };
        let (var, reached) = (self.terms.new_var(word), self.terms.and(path, guard));
        self.events.push(Event::Choose { var, format, name, origin, reached });
        self.terms.var(var)
    }

    /// Fails in a constant expression.
    fn at_run_time(&mut self, span: Span) -> Flow<Settings<'a>> {
        if self.settings.is_none() {
            self.varies.get_or_insert(span);
        }
        self.settings.ok_or(Stopped)
    }

    fn spend(&mut self, operations: usize) -> Flow<()> {
        self.operations += operations;
        let (limit, what) = match self.exhausted {
            Some(_) => return Err(Stopped),
            None if self.operations > MAX_OPERATIONS => (MAX_OPERATIONS, "operations"),
            None if self.terms.count() - self.first_term > MAX_TERMS => (MAX_TERMS, "terms"),
            None if self.memory.local_cells() > MAX_LOCAL_CELLS => (MAX_LOCAL_CELLS, "scalars in locals"),
            None if self.memory.global_cells() > MAX_DATA_CELLS => (MAX_DATA_CELLS, "scalars in globals"),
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
        let holds = self.settled(holds);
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
        self.bounds.learn(self.terms, holds);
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
