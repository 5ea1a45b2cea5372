//! A checked contract automaton.

use super::{ContractId, Guard};
use cagen_declaration::Variable;
use cagen_ir::{Term, Terms};
use cagen_source::Span;

#[derive(Debug)]
pub struct Contract {
    pub name: String,
    /// Of the name.
    pub span: Span,
    /// Parameters, inputs and outputs, then ghosts, among them the counters behind `held` and `dwell`.
    pub variables: Vec<Variable>,
    /// Each after the ghosts whose present value it reads.
    pub ghosts: Vec<Ghost>,
    pub modes: Vec<Mode>,
    /// It has an `initial` line. Otherwise the spelling of the modes decides.
    pub lists_initial_modes: bool,
    pub transitions: Vec<Transition>,
    /// In source order.
    pub requirements: Vec<Requirement>,
    pub refines: Vec<Binding>,
    pub expressions: Expressions,
}

/// Lowered expressions over the present and the past of some variables.
#[derive(Debug, Default)]
pub struct Expressions {
    pub terms: Terms,
    /// What each variable of `terms` stands for.
    pub reads: Vec<Read>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    pub variable: usize,
    pub cell: usize,
    pub steps_ago: usize,
}

impl Read {
    /// `x = 3` or `old(x, 2) = 3`.
    pub fn show(self, variables: &[Variable], value: i128) -> String {
        let variable = &variables[self.variable];
        let (name, value) = (variable.cell_name(self.cell), variable.ty.cell(self.cell).show(value));
        match self.steps_ago {
            0 => format!("{name} = {value}"),
            1 => format!("old({name}) = {value}"),
            steps => format!("old({name}, {steps}) = {value}"),
        }
    }
}

#[derive(Debug)]
pub struct Ghost {
    pub variable: usize,
    /// Already wrapped to the ghost's type.
    pub next: Term,
    /// It reads a present output, perhaps through other ghosts, so it has no value until the outputs have.
    pub reads_output: bool,
    pub kind: GhostKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GhostKind {
    Declared,
    Held,
    /// It is 0 in a step that begins with none of these modes active.
    Dwell(Vec<usize>),
}

/// A named invariant or clause.
#[derive(Debug)]
pub struct Requirement {
    pub name: String,
    /// Absent for a clause.
    pub invariant: Option<Condition>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Mode {
    pub name: String,
    pub initial: bool,
    /// Of the first mention.
    pub span: Span,
}

#[derive(Debug)]
pub struct Transition {
    pub from: usize,
    pub to: usize,
    /// With the `where` of the contract's parameters.
    pub assumption: Condition,
    /// With the contract's invariants.
    pub guarantee: Condition,
    /// Without them.
    pub own_guarantee: Condition,
    /// The requirement that it names as its clause.
    pub clause: Option<usize>,
    pub guard: Guard,
    pub span: Span,
}

/// A Boolean expression, with the parts that an explanation can point at.
#[derive(Clone, Debug)]
pub struct Condition {
    pub holds: Term,
    pub conjuncts: Vec<(Term, Span)>,
    /// The left sides of its implications. One under a quantifier occurs once for each value.
    pub premises: Vec<(Term, Span)>,
    pub span: Span,
}

impl Condition {
    pub fn always(span: Span) -> Condition {
        Condition { holds: Term::TRUE, conjuncts: Vec::new(), premises: Vec::new(), span }
    }
}

/// A contract as a reactor or another contract uses it.
#[derive(Clone, Debug)]
pub struct Binding {
    pub contract: ContractId,
    /// For each of the contract's variables but its ghosts, which come last.
    pub sources: Vec<Source>,
    pub span: Span,
}

impl Binding {
    /// The contract's variables that are bound to ports, with these.
    pub fn ports(&self) -> impl Iterator<Item = (usize, Port)> {
        let port = |source: &Source| if let Source::Port(port) = source { Some(*port) } else { None };
        self.sources.iter().enumerate().filter_map(move |(variable, source)| Some((variable, port(source)?)))
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    Port(Port),
    /// A value for each cell.
    Constant(Vec<i128>),
}

/// A variable of a reactor or contract, or of one of a reactor's instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port {
    pub instance: Option<usize>,
    pub variable: usize,
    /// Present when only a part of an array or struct is meant: its first cell. A wire carries just that one, and a
    /// binding as many as its variable has.
    pub cell: Option<usize>,
}

impl Port {
    /// The cells that are meant, of the variable that it names.
    pub fn cells(self, variable: &Variable) -> std::ops::Range<usize> {
        self.cell.map_or(0..variable.ty.cells(), |cell| cell..cell + 1)
    }
}
