//! Decides a question about a circuit by building its diagram. Sums, parities and tables that take a SAT solver long
//! have small diagrams; products have none.

use super::Progress;
use crate::engine::circuit::{Blaster, Wire};
use crate::engine::diagram::{Diagrams, Edge, Order, Wires};
use crate::engine::graph::Graph;
use crate::engine::work::Meter;

pub struct Canonical {
    diagrams: Diagrams,
    wires: Wires,
    /// For each of the graph's variables, whether the wires have it.
    declared: Vec<bool>,
    /// The conjunction of the first `conjoined` facts.
    facts: Edge,
    conjoined: usize,
    /// The inputs that are true in the last model, in order.
    pub model: Option<Vec<Wire>>,
}

impl Canonical {
    pub fn new(order: Order) -> Canonical {
        let (diagrams, wires) = (Diagrams::default(), Wires::new(order));
        Canonical { diagrams, wires, declared: Vec::new(), facts: Edge::TRUE, conjoined: 0, model: None }
    }

    /// The list of `facts` only grows from call to call.
    pub fn solve(
        &mut self,
        graph: &Graph,
        blaster: &Blaster,
        facts: &[Wire],
        goal: Wire,
        ticks: u64,
        meter: &Meter,
    ) -> Progress {
        self.declared.resize(graph.variables().len(), false);
        for (&(id, var), is_declared) in graph.variables().iter().zip(&mut self.declared) {
            if let Some(bits) = blaster.known(id).filter(|_| !*is_declared) {
                *is_declared = self.wires.declare(&mut self.diagrams, var, bits).is_some();
                if !*is_declared {
                    return Progress::Stuck;
                }
            }
        }
        let solutions = self.diagrams.within(ticks, meter, |diagrams| {
            let goal = self.wires.edge(diagrams, &blaster.circuit, goal)?;
            while let Some(&fact) = facts.get(self.conjoined).filter(|_| goal != Edge::FALSE) {
                let fact = self.wires.edge(diagrams, &blaster.circuit, fact)?;
                (self.facts, self.conjoined) = (diagrams.and(self.facts, fact)?, self.conjoined + 1);
            }
            diagrams.and(self.facts, goal)
        });
        match solutions {
            Some(Edge::FALSE) => Progress::Answer(false),
            Some(solutions) => {
                self.model = Some(self.wires.solution(&self.diagrams, solutions));
                Progress::Answer(true)
            }
            None if self.diagrams.is_full() => Progress::Stuck,
            None => Progress::Open,
        }
    }
}
