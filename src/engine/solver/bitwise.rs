//! Decides any question about a graph by translating it into bits.

use super::cnf::Cnf;
use crate::engine::circuit::Blaster;
use crate::engine::graph::{Graph, Id, nearest};
use crate::engine::work::Meter;

const TICKS_PER_GATE: u64 = 50;

pub struct Bitwise {
    pub blaster: Blaster,
    pub cnf: Cnf,
    /// How many of the graph's facts the solver has.
    asserted: usize,
}

impl Bitwise {
    pub fn new(meter: &Meter) -> Bitwise {
        Bitwise { blaster: Blaster::default(), cnf: Cnf::new(&meter.limits), asserted: 0 }
    }

    /// Translates the new facts and `goal`, unless that takes much more than `ticks`.
    pub fn prepare(&mut self, graph: &Graph, goal: Id, ticks: u64, meter: &Meter) -> bool {
        let before = self.blaster.circuit.gates().len();
        let max_gates = before + (ticks / TICKS_PER_GATE).max(1000) as usize;
        while let Some(&(id, range)) = graph.facts().get(self.asserted) {
            if self.blaster.circuit.gates().len() >= max_gates || !self.blaster.prepare(graph, id, max_gates) {
                break;
            }
            let fact = self.blaster.lies_in(graph, id, range);
            self.cnf.assert(&self.blaster.circuit, fact);
            self.asserted += 1;
        }
        let ready = self.asserted == graph.facts().len() && self.blaster.prepare(graph, goal, max_gates);
        meter.charge((self.blaster.circuit.gates().len() - before + 1) as u64 * TICKS_PER_GATE);
        ready
    }

    /// Whether `goal` can hold with the facts, or `None` if about `ticks` were not enough.
    pub fn solve(&mut self, graph: &Graph, goal: Id, ticks: u64, meter: &Meter) -> Option<bool> {
        if !self.prepare(graph, goal, ticks, meter) {
            return None;
        }
        let goal = self.literal(graph, goal);
        self.cnf.sat.solve(&[goal], ticks, meter)
    }

    pub fn literal(&mut self, graph: &Graph, id: Id) -> batsat::Lit {
        let wire = self.blaster.wire(graph, id);
        self.cnf.literal(&self.blaster.circuit, wire)
    }

    /// The value of a variable in the last model.
    pub fn value(&self, graph: &Graph, variable: Id) -> i128 {
        let value = self.blaster.known(variable).map_or(0, |bits| bits.value(|wire| self.cnf.holds(wire)));
        nearest(graph.range(variable), value)
    }
}
