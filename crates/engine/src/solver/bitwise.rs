//! Decides any query about a graph by bit-blasting it to a circuit, which then becomes clauses for a SAT solver or a
//! BDD.

use super::Progress;
use super::bdd::BddSolver;
use super::cnf::Cnf;
use crate::bdd::{MAX_VARIABLES, Order, Solution};
use crate::circuit::{Blaster, Wire};
use crate::rewrite::{Graph, Id, nearest};
use crate::work::Meter;

pub struct Bitwise {
    pub blaster: Blaster,
    pub cnf: Cnf,
    bdds: Option<BddSolver>,
    /// The graph's facts that are blasted so far. The first `asserted` of them are clauses.
    facts: Vec<Wire>,
    asserted: usize,
    /// The last model, if the BDDs found it.
    model: Option<Solution>,
}

impl Bitwise {
    pub fn new(meter: &Meter) -> Bitwise {
        let (blaster, cnf) = (Blaster::default(), Cnf::new(&meter.limits));
        Bitwise { blaster, cnf, bdds: None, facts: Vec::new(), asserted: 0, model: None }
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

    /// Like [`Bitwise::solve`], with BDDs.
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
        let bdds = self.bdds.get_or_insert_with(|| BddSolver::new(order()));
        let progress = bdds.solve(graph, &self.blaster, &self.facts, goal, ticks, meter);
        self.model = bdds.model.take();
        if matches!(progress, Progress::Stuck) {
            self.bdds = None;
        }
        progress
    }

    /// The literal of a prepared node. It also asserts all prepared facts.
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
            Some(solution) => solution.holds(wire),
            None => self.cnf.holds(wire),
        };
        nearest(graph.range(variable), self.blaster.known(variable).map_or(0, |bits| bits.value(holds)))
    }
}
