//! Decides a query about a circuit by building its BDD. Sums, parities and tables that take a SAT solver long
//! have small BDDs; products have none.

use super::Progress;
use crate::bdd::{Bdds, Edge, Order, Solution, Wires};
use crate::circuit::{Blaster, Wire};
use crate::rewrite::Graph;
use crate::work::Meter;

pub struct BddSolver {
    bdds: Bdds,
    wires: Wires,
    /// For each of the graph's variables, whether the wires have it.
    declared: Vec<bool>,
    /// The conjunction of the first `conjoined` facts.
    facts: Edge,
    conjoined: usize,
    pub model: Option<Solution>,
}

impl BddSolver {
    pub fn new(order: Order) -> BddSolver {
        let (bdds, wires) = (Bdds::default(), Wires::new(order));
        BddSolver { bdds, wires, declared: Vec::new(), facts: Edge::TRUE, conjoined: 0, model: None }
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
                *is_declared = self.wires.declare(&mut self.bdds, var, bits).is_some();
                if !*is_declared {
                    return Progress::Stuck;
                }
            }
        }
        let solutions = self.bdds.within(ticks, meter, |bdds| {
            let goal = self.wires.edge(bdds, &blaster.circuit, goal)?;
            while let Some(&fact) = facts.get(self.conjoined).filter(|_| goal != Edge::FALSE) {
                let fact = self.wires.edge(bdds, &blaster.circuit, fact)?;
                (self.facts, self.conjoined) = (bdds.and(self.facts, fact)?, self.conjoined + 1);
            }
            bdds.and(self.facts, goal)
        });
        match solutions {
            Some(Edge::FALSE) => Progress::Answer(false),
            Some(solutions) => {
                self.model = Some(self.wires.solution(&self.bdds, solutions));
                Progress::Answer(true)
            }
            None if self.bdds.is_full() => Progress::Stuck,
            None => Progress::Open,
        }
    }
}
