//! A checked contract automaton.

use super::{ContractId, Guard};
use crate::declaration::Variable;
use crate::ir::{Term, Terms};
use crate::source::Span;

#[derive(Debug)]
pub struct Contract {
    pub name: String,
    /// Of the name.
    pub span: Span,
    /// Inputs and outputs, then ghosts.
    pub variables: Vec<Variable>,
    /// Each after the ghosts whose present value it reads.
    pub ghosts: Vec<Ghost>,
    pub modes: Vec<Mode>,
    pub transitions: Vec<Transition>,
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
        let (name, value) = (variable.cell_name(self.cell), variable.ty.scalar.show(value));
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
    pub assumption: Condition,
    /// With the contract's invariants.
    pub guarantee: Condition,
    pub guard: Guard,
    pub span: Span,
}

/// A Boolean expression, with the parts that an explanation can point at.
#[derive(Clone, Debug)]
pub struct Condition {
    pub holds: Term,
    pub conjuncts: Vec<(Term, Span)>,
    pub span: Span,
}

/// A contract as a reactor or another contract uses it.
#[derive(Clone, Debug)]
pub struct Binding {
    pub contract: ContractId,
    /// The user's port for each of the contract's inputs and outputs, which come before its ghosts.
    pub ports: Vec<Port>,
    pub span: Span,
}

/// A variable of a reactor or contract, or of one of a reactor's instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port {
    pub instance: Option<usize>,
    pub variable: usize,
    /// Present when only one cell of an array is meant.
    pub cell: Option<usize>,
}

impl Port {
    /// The cells that are meant, of the variable that it names.
    pub fn cells(self, variable: &Variable) -> std::ops::Range<usize> {
        self.cell.map_or(0..variable.ty.cells(), |cell| cell..cell + 1)
    }
}
