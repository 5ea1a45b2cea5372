//! A reactor with its hierarchy dissolved and its wires put in an order in which they can act.

use super::{Behaviour, Port, Reactor, ReactorId, Wire};
use cagen_source::Span;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::{Direction, algo};
use rustc_hash::FxHashSet;

/// How far to look into instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Stop at an instance that has contracts.
    Contracts,
    Bodies,
}

impl Depth {
    /// Whether an instance of this reactor is looked into, instead of being known by its contracts.
    pub fn opens(self, reactor: &Reactor) -> bool {
        reactor.contracts.is_empty() || (self == Depth::Bodies && !matches!(reactor.behaviour, Behaviour::Extern))
    }
}

/// Every cell of every part's variables has a *slot*.
#[derive(Debug, Default)]
pub struct Flat {
    /// The first is the top reactor.
    pub parts: Vec<Part>,
    /// Those of a part come before those inside its instances.
    pub links: Vec<Link>,
    /// The slots that wires give a constant, with its value.
    pub constants: Vec<(usize, i128)>,
    /// Each task comes after those whose results it reads within the step.
    pub schedule: Vec<Task>,
    pub slots: usize,
}

#[derive(Debug)]
pub struct Part {
    /// Dotted; empty for the top reactor.
    pub path: String,
    pub reactor: ReactorId,
    pub span: Span,
    /// The parts for its instances; none for a part that runs as a whole.
    pub children: std::ops::Range<usize>,
    /// It runs as a whole: a body, or contracts that stand in for it.
    pub leaf: bool,
    /// For each variable, the slot of its first cell.
    pub slots: Vec<usize>,
}

/// One cell of a wire.
#[derive(Debug)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    /// For a delayed wire, what it delivers in the first step.
    pub delay: Option<i128>,
    pub span: Span,
    /// The part that holds the wire, and the ends as that part names them.
    pub owner: usize,
    pub source: Port,
    pub target: Port,
}

#[derive(Clone, Copy, Debug)]
pub enum Task {
    Run(usize),
    Carry(usize),
}

/// Wires that form a cycle without a delay, in order, each with the reactor that holds it.
#[derive(Debug)]
pub(super) struct Cycle(pub Vec<(ReactorId, Wire)>);

impl Flat {
    /// Fails on a cycle without a delay. No reactor may contain itself.
    pub(super) fn new(reactors: &[Reactor], top: ReactorId, depth: Depth) -> Result<Flat, Cycle> {
        let mut flat = Flat::default();
        flat.add_part(reactors, top, String::new(), reactors[top.0].span);
        let mut next = 0;
        while let Some(part) = flat.parts.get(next) {
            let reactor = &reactors[part.reactor.0];
            if next == 0 || depth.opens(reactor) {
                flat.open(reactors, next);
            }
            next += 1;
        }
        flat.schedule = flat.order(reactors)?;
        Ok(flat)
    }

    /// The slots of a port as `part` names it.
    pub fn slots_of(&self, reactors: &[Reactor], part: usize, port: Port) -> std::ops::Range<usize> {
        let owner = &self.parts[port.instance.map_or(part, |instance| self.parts[part].children.start + instance)];
        let cells = port.cells(&reactors[owner.reactor.0].variables[port.variable]);
        owner.slots[port.variable] + cells.start..owner.slots[port.variable] + cells.end
    }

    fn add_part(&mut self, reactors: &[Reactor], reactor: ReactorId, path: String, span: Span) {
        let mut slots = Vec::new();
        for variable in &reactors[reactor.0].variables {
            slots.push(self.slots);
            self.slots += variable.ty.cells();
        }
        self.parts.push(Part { path, reactor, span, children: 0..0, leaf: true, slots });
    }

    fn open(&mut self, reactors: &[Reactor], part: usize) {
        let reactor = &reactors[self.parts[part].reactor.0];
        let Behaviour::Composed(network) = &reactor.behaviour else { return };
        let first = self.parts.len();
        for instance in &network.instances {
            let path = super::path(&self.parts[part].path, &instance.name);
            self.add_part(reactors, instance.reactor, path, instance.span);
        }
        (self.parts[part].children, self.parts[part].leaf) = (first..self.parts.len(), false);
        for wire in &network.constants {
            self.constants.push((self.slots_of(reactors, part, wire.to).start, wire.value));
        }
        for wire in &network.wires {
            let (source, target) = (reactor.variable(reactors, wire.from), reactor.variable(reactors, wire.to));
            let slots = self.slots_of(reactors, part, wire.from).zip(self.slots_of(reactors, part, wire.to));
            for ((from, to), (source_cell, cell)) in slots.zip(wire.from.cells(source).zip(wire.to.cells(target))) {
                let delay = wire.delayed.then(|| source.initial[source_cell]);
                let target = Port { cell: Some(cell), ..wire.to };
                self.links.push(Link { from, to, delay, span: wire.span, owner: part, source: wire.from, target });
            }
        }
    }

    fn order(&self, reactors: &[Reactor]) -> Result<Vec<Task>, Cycle> {
        // Edges run from a task to those that it waits for, so that independent tasks keep their source order.
        let mut waits_for = DiGraph::<Task, ()>::new();
        let mut producers: Vec<Option<NodeIndex>> = vec![None; self.slots];
        for (index, part) in self.parts.iter().enumerate().filter(|(_, part)| part.leaf) {
            let run = waits_for.add_node(Task::Run(index));
            for (variable, &slot) in reactors[part.reactor.0].variables.iter().zip(&part.slots) {
                producers[slot..slot + variable.ty.cells()].fill(Some(run));
            }
        }
        let carries: Vec<NodeIndex> = (0..self.links.len()).map(|link| waits_for.add_node(Task::Carry(link))).collect();
        for (link, &carry) in self.links.iter().zip(&carries) {
            if let Some(reader) = producers[link.to].replace(carry) {
                waits_for.add_edge(reader, carry, ());
            }
        }
        for (link, &carry) in self.links.iter().zip(&carries) {
            if let (None, Some(producer)) = (link.delay, producers[link.from]) {
                waits_for.add_edge(carry, producer, ());
            }
        }
        match algo::toposort(&waits_for, None) {
            Ok(order) => Ok(order.into_iter().rev().map(|node| waits_for[node]).collect()),
            Err(_) => Err(self.cycle(&waits_for)),
        }
    }

    fn cycle(&self, graph: &DiGraph<Task, ()>) -> Cycle {
        let knot =
            algo::kosaraju_scc(graph).into_iter().find(|knot| knot.len() > 1 || graph.contains_edge(knot[0], knot[0]));
        let knot: FxHashSet<NodeIndex> = knot.into_iter().flatten().collect();
        let (mut walk, mut visited) = (Vec::new(), vec![None; graph.node_count()]);
        let mut node = *knot.iter().min().expect("a graph without an order has a cycle");
        while visited[node.index()].is_none() {
            visited[node.index()] = Some(walk.len());
            walk.push(graph[node]);
            let mut readers = graph.neighbors_directed(node, Direction::Incoming);
            node = readers.find(|reader| knot.contains(reader)).expect("a cycle goes on");
        }
        let wires = walk[visited[node.index()].unwrap_or(0)..].iter().filter_map(|task| {
            let Task::Carry(link) = *task else { return None };
            let Link { owner, source: from, target: to, span, .. } = self.links[link];
            Some((self.parts[owner].reactor, Wire { from, to, delayed: false, span }))
        });
        Cycle(wires.collect())
    }
}
