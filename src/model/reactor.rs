//! A checked reactor.

use super::{Binding, Port, ReactorId};
use crate::cfront::BodyId;
use crate::declaration::Variable;
use crate::source::Span;

#[derive(Debug)]
pub struct Reactor {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub variables: Vec<Variable>,
    pub contracts: Vec<Binding>,
    pub behaviour: Behaviour,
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
    /// One for each input of an instance and each own output.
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
