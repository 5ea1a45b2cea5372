//! Decides any query about a graph by translating it into bits, and these into clauses or BDDs.

use super::Progress;
use super::bdd::Canonical;
use super::cnf::Cnf;
use crate::engine::bdd::{MAX_VARIABLES, Order};
use crate::engine::circuit::{Blaster, Wire};
use crate::engine::rewrite::{Graph, Id, nearest};
use crate::engine::work::Meter;

pub struct Bitwise {
    pub blaster: Blaster,
    pub cnf: Cnf,
    canonical: Option<Canonical>,
    /// The first facts of the graph, and how many of these the clauses have.
    facts: Vec<Wire>,
    asserted: usize,
    /// The inputs that are true in the last model, in order, unless it is that of the clauses.
    model: Option<Vec<Wire>>,
}

impl Bitwise {
    pub fn new(meter: &Meter) -> Bitwise {
        let (blaster, cnf) = (Blaster::default(), Cnf::new(&meter.limits));
        Bitwise { blaster, cnf, canonical: None, facts: Vec::new(), asserted: 0, model: None }
    }

    /// Translates the new facts and `goal`, unless that takes much more than `ticks`.
    pub fn prepare(&mut self, graph: &Graph, goal: Id, ticks: u64, meter: &Meter) -> bool {
        let end = meter.spent() + ticks;
        while let Some(&(id, range)) = graph.facts().get(self.facts.len()) {
            if !self.blaster.prepare_within(graph, id, end.saturating_sub(meter.spent()), meter) {
                return false;
            }
            self.facts.push(self.blaster.lies_in(graph, id, range));
            if meter.spent() > end {
                return false;
            }
        }
        self.blaster.prepare_within(graph, goal, end.saturating_sub(meter.spent()), meter)
    }

    /// Whether `goal` can hold with the facts, if about `ticks` are enough to tell.
    pub fn solve(&mut self, graph: &Graph, goal: Id, ticks: u64, meter: &Meter) -> Progress {
        let is_ready = self.prepare(graph, goal, ticks, meter);
        self.assert_facts();
        if !is_ready {
            self.cnf.sat.charge(meter);
            return Progress::Open;
        }
        self.model = None;
        let goal = self.literal(graph, goal);
        self.cnf.sat.solve(&[goal], ticks, meter).map_or(Progress::Open, Progress::Answer)
    }

    /// The same with BDDs.
    pub fn evaluate(
        &mut self,
        graph: &Graph,
        goal: Id,
        order: impl FnOnce() -> Order,
        ticks: u64,
        meter: &Meter,
    ) -> Progress {
        if graph.variables().iter().map(|&(id, _)| graph.range(id).bits() as usize).sum::<usize>() > MAX_VARIABLES {
            return Progress::Stuck;
        }
        if !self.prepare(graph, goal, ticks, meter) {
            return Progress::Open;
        }
        let goal = self.blaster.wire(graph, goal);
        let canonical = self.canonical.get_or_insert_with(|| Canonical::new(order()));
        let progress = canonical.solve(graph, &self.blaster, &self.facts, goal, ticks, meter);
        self.model = canonical.model.take();
        if matches!(progress, Progress::Stuck) {
            self.canonical = None;
        }
        progress
    }

    /// For a prepared node. The clauses then have all prepared facts.
    pub fn literal(&mut self, graph: &Graph, id: Id) -> batsat::Lit {
        self.assert_facts();
        let wire = self.blaster.wire(graph, id);
        self.cnf.literal(&self.blaster.circuit, wire)
    }

    fn assert_facts(&mut self) {
        for &fact in &self.facts[std::mem::replace(&mut self.asserted, self.facts.len())..] {
            self.cnf.assert(&self.blaster.circuit, fact);
        }
    }

    /// The value of a variable in the last model.
    pub fn value(&self, graph: &Graph, variable: Id) -> i128 {
        let holds = |wire: Wire| match &self.model {
            Some(set) => wire == Wire::TRUE || set.binary_search(&wire).is_ok(),
            None => self.cnf.holds(wire),
        };
        nearest(graph.range(variable), self.blaster.known(variable).map_or(0, |bits| bits.value(holds)))
    }
}
