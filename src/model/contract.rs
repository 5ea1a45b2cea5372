//! A checked contract automaton.

use super::ContractId;
use crate::declaration::Variable;
use crate::ir::{Term, Terms};
use crate::source::Span;

#[derive(Debug)]
pub struct Contract {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub variables: Vec<Variable>,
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
    pub guarantee: Condition,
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
}
