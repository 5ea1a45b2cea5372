//! A second solver for IC3 on inequalities. Branch and bound need not end where bytes are packed into words, and it is
//! slow on much control flow. Bit-blasting always ends.

use crate::rewrite::{Graph, Id};
use crate::solver::{Bitwise, Form};
use crate::work::Meter;
use batsat::Lit;

pub struct Fallback {
    /// The step, and the comparisons that queries have added.
    graph: Graph,
    solver: Bitwise,
    /// Those of the present query. The last one switches its clauses on.
    assumptions: Vec<Lit>,
}

impl Fallback {
    pub fn new(step: &Graph, meter: &Meter) -> Fallback {
        meter.charge(30 * step.count() as u64);
        Fallback { graph: step.clone(), solver: Bitwise::new(meter), assumptions: Vec::new() }
    }

    /// The node for `form <= 0`, where the unknowns of the form are places in `nodes`.
    pub fn comparison(&mut self, form: &Form, nodes: &[Id]) -> Option<Id> {
        let parts: Vec<(Id, i128)> = form.entries.iter().map(|&(slot, factor)| (nodes[slot], factor)).collect();
        let sum = self.graph.weighted(&parts, form.offset)?;
        Some(self.graph.le(sum, Id::FALSE))
    }

    /// Starts a query: whether all of `wanted` can hold, while in each of the `excluded` lists one does not.
    pub async fn ask(&mut self, wanted: &[Id], excluded: &[Vec<Id>], meter: &Meter) {
        meter.charge(self.graph.take_work());
        for &id in wanted.iter().chain(excluded.iter().flatten()) {
            while !self.solver.prepare(&self.graph, id, meter.left(), meter) {
                meter.pause().await;
            }
        }
        self.assumptions.last().inspect(|&&earlier| self.solver.cnf.sat.add(&[!earlier]));
        let switch = self.solver.cnf.sat.implied_literal();
        for cube in excluded {
            let clause: Vec<Lit> =
                cube.iter().map(|&id| !self.solver.literal(&self.graph, id)).chain([!switch]).collect();
            self.solver.cnf.sat.add(&clause);
        }
        self.assumptions = wanted.iter().map(|&id| self.solver.literal(&self.graph, id)).chain([switch]).collect();
    }

    /// `None` if about `ticks` were not enough.
    pub fn solve(&mut self, ticks: u64, meter: &Meter) -> Option<bool> {
        self.solver.cnf.sat.solve(&self.assumptions, ticks, meter)
    }

    /// Whether the refutation needed the wanted node at this place.
    pub fn needed(&mut self, place: usize) -> bool {
        self.solver.cnf.sat.needed(self.assumptions[place])
    }

    /// The values of all nodes of the step in the last model.
    pub fn model(&self, step: &Graph) -> Option<Vec<i128>> {
        step.evaluate(|id| self.solver.value(&self.graph, id))
    }
}
