//! A checked reactor.

use super::{Binding, Condition, Expressions, Port, Property, ReactorId};
use cagen_cfront::BodyId;
use cagen_declaration::Variable;
use cagen_source::Span;

#[derive(Debug)]
pub struct Reactor {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub variables: Vec<Variable>,
    pub contracts: Vec<Binding>,
    pub behaviour: Behaviour,
    /// The `where` of each line of parameters, over `expressions`.
    pub allowed: Vec<Condition>,
    pub expressions: Expressions,
    pub temporal: Vec<Property>,
    pub covers: Vec<Property>,
    pub noninterference: Vec<Noninterference>,
}

impl Reactor {
    pub fn instances(&self) -> &[Instance] {
        match &self.behaviour {
            Behaviour::Composed(network) => &network.instances,
            Behaviour::Body(_) | Behaviour::Extern => &[],
        }
    }

    /// One of its own or its instances' ports, as it would write it.
    pub fn port_name(&self, reactors: &[Reactor], port: Port) -> String {
        let (owner, variable) =
            (port.instance.map_or("", |it| &self.instances()[it].name), self.variable(reactors, port));
        super::path(owner, &port.cell.map_or(variable.name.clone(), |cell| variable.cell_name(cell)))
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
    /// Together these drive each cell of an instance's input and of an own output exactly once.
    pub wires: Vec<Wire>,
    pub constants: Vec<ConstantWire>,
}

/// Into one cell.
#[derive(Clone, Copy, Debug)]
pub struct ConstantWire {
    pub value: i128,
    pub to: Port,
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

/// The lists hold indices of the reactor's variables.
#[derive(Debug)]
pub struct Noninterference {
    pub name: String,
    pub secrets: Vec<usize>,
    pub observed: Vec<(usize, Span)>,
    pub span: Span,
}
