//! A checked reactor.

use super::{Binding, Expressions, Port, ReactorId};
use crate::cfront::BodyId;
use crate::declaration::Variable;
use crate::ir::Term;
use crate::source::Span;

#[derive(Debug)]
pub struct Reactor {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub variables: Vec<Variable>,
    pub contracts: Vec<Binding>,
    pub behaviour: Behaviour,
    pub temporal: Vec<TemporalProperty>,
    pub noninterference: Vec<Noninterference>,
}

impl Reactor {
    pub fn instances(&self) -> &[Instance] {
        match &self.behaviour {
            Behaviour::Composed(network) => &network.instances,
            Behaviour::Body(_) | Behaviour::Extern => &[],
        }
    }

    /// The variable behind one of its own or its instances' ports.
    pub fn variable<'a>(&'a self, reactors: &'a [Reactor], port: Port) -> &'a Variable {
        let owner = port.instance.map_or(self, |instance| &reactors[self.instances()[instance].reactor.0]);
        &owner.variables[port.variable]
    }
}

#[derive(Debug)]
pub enum Behaviour {
    Body(BodyId),
    Composed(Network),
    Extern,
}

#[derive(Debug, Default)]
pub struct Network {
    pub instances: Vec<Instance>,
    /// They drive each cell of an instance's input and of an own output exactly once.
    pub wires: Vec<Wire>,
}

#[derive(Debug)]
pub struct Instance {
    pub name: String,
    pub reactor: ReactorId,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Wire {
    pub from: Port,
    pub to: Port,
    pub delayed: bool,
    pub span: Span,
}

/// An `ltl` line.
#[derive(Debug)]
pub struct TemporalProperty {
    pub name: String,
    /// Operands come before their users, and the last is the property.
    pub formulas: Vec<Formula>,
    /// Over the reactor's variables.
    pub expressions: Expressions,
    pub span: Span,
}

/// Operands are indices into [`TemporalProperty::formulas`].
#[derive(Clone, Copy, Debug)]
pub enum Formula {
    Atom(Term),
    Not(usize),
    And(usize, usize),
    Next(usize),
    Until(usize, usize),
    /// False in the first step.
    Yesterday(usize),
    Since(usize, usize),
}

/// The lists hold indices of the reactor's variables.
#[derive(Debug)]
pub struct Noninterference {
    pub name: String,
    pub secrets: Vec<usize>,
    pub observed: Vec<(usize, Span)>,
    pub span: Span,
}
