//! Unrolling: the runs of a system as constraints, one symbolic step after the other. BMC, k-induction and the recheck
//! are built on it.

use super::Proof;
use super::cone::Cone;
use super::rewrite::{Id, Rewriter};
use super::solver::{Method, Solver};
use super::work::Meter;
use cagen_ir::{GateKind, Range, System, Term, Trace};

/// A run that a solver found.
pub struct Witness {
    /// A value for each register in the first state.
    pub start: Vec<i128>,
    pub trace: Trace,
}

/// All runs that have passed every gate so far.
pub struct Unrolling<'a> {
    system: &'a System,
    cone: &'a Cone,
    solver: Solver<'a>,
    /// A register outside the cone has no value, and so may have any.
    start: Vec<Option<Id>>,
    state: Vec<Option<Id>>,
    /// For each step, the inputs that it read.
    inputs: Vec<Vec<Option<Id>>>,
}

#[derive(Clone, Copy)]
pub enum Start<'a> {
    Initial,
    /// Any state in which these registers lie in these ranges.
    Within(&'a [(usize, Range)]),
    /// A value for each register of the cone.
    At(&'a [i128]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    Tested,
    Assumed,
}

impl<'a> Unrolling<'a> {
    pub fn new(system: &'a System, cone: &'a Cone, start: Start, meter: &'a Meter) -> Unrolling<'a> {
        let mut solver = Solver::new(&system.terms, &system.registers, meter);
        let mut state = vec![None; system.registers.len()];
        let mut ranges = vec![None; system.registers.len()];
        if let Start::Within(case) = start {
            case.iter().for_each(|&(register, range)| ranges[register] = Some(range));
        }
        for (slot, &index) in cone.registers.iter().enumerate() {
            let register = system.registers[index];
            state[index] = Some(match start {
                Start::Initial => solver.graph.constant(register.initial),
                Start::At(values) => solver.graph.constant(values[slot]),
                Start::Within(_) => match ranges[index].unwrap_or(system.terms.word(register.var).range()) {
                    Range { lo, hi } if lo == hi => solver.graph.constant(lo),
                    range => {
                        let variable = solver.graph.variable(&system.terms, register.var);
                        solver.graph.narrow(variable, range);
                        variable
                    }
                },
            });
        }
        Unrolling { system, cone, solver, start: state.clone(), state, inputs: Vec::new() }
    }

    /// Adds a step, and returns a run that violates a check in it if checks are tested and there is one.
    pub async fn step(&mut self, checks: Checks) -> Option<Witness> {
        let system = self.system;
        let mut import = Rewriter::of_step(&system.terms);
        for (register, value) in system.registers.iter().zip(&self.state) {
            value.inspect(|&value| import.bind(register.var, value));
        }
        let inputs = |import: &Rewriter| system.inputs.iter().map(|&input| import.variable(input)).collect();
        let mut witness = None;
        for gate in &system.gates {
            if gate.kind == GateKind::Check && checks == Checks::Tested && witness.is_none() {
                let holds = import.truth(&mut self.solver.graph, gate.holds);
                if self.solver.can_fail(holds).await {
                    self.inputs.push(inputs(&import));
                    witness = Some(self.witness());
                    self.inputs.pop();
                }
            }
            import.assume(&mut self.solver.graph, gate.holds);
        }
        for &index in &self.cone.registers {
            let register = system.registers[index];
            let next = import.term(&mut self.solver.graph, register.next);
            // Only an overflow could take it out of its word, and the gates have excluded that.
            self.solver.graph.narrow(next, system.terms.range(register.next));
            self.state[index] = Some(next);
        }
        self.inputs.push(inputs(&import));
        self.solver.charge().await;
        witness
    }

    /// What rewriting knows of the registers of the cone in the present state. `None` if it knows that there is no run.
    pub fn ranges(&self) -> Option<Vec<Range>> {
        let graph = &self.solver.graph;
        let ranges = self.cone.registers.iter().map(|&index| Some(graph.range(self.state[index]?)));
        ranges.collect::<Option<_>>().filter(|_| !graph.is_contradictory())
    }

    /// Says which solver should try the coming queries first.
    pub fn favour(&mut self, method: Method) {
        self.solver.favour(method);
    }

    /// In nodes and gates.
    pub fn size(&self) -> usize {
        self.solver.size() + self.inputs.len() * (self.system.inputs.len() + 20)
    }

    /// Reads terms over the registers, such as lemmas, in the present state.
    pub fn reader<'p>(&self, proof: &'p Proof) -> Rewriter<'p> {
        let mut import = Rewriter::exact(&proof.terms);
        for (var, value) in proof.terms.vars().zip(&self.state) {
            value.inspect(|&value| import.bind(var, value));
        }
        import
    }

    pub fn assume_lemmas(&mut self, proof: &Proof) {
        let mut reader = self.reader(proof);
        proof.lemmas.iter().for_each(|&lemma| reader.assume(&mut self.solver.graph, lemma));
    }

    /// A run that ends in a state in which the lemma is false.
    pub async fn refute(&mut self, reader: &mut Rewriter<'_>, lemma: Term) -> Option<Witness> {
        let holds = reader.truth(&mut self.solver.graph, lemma);
        if holds == Id::TRUE {
            return None;
        }
        self.solver.can_fail(holds).await.then(|| self.witness())
    }

    /// A run that ends in a state in which a register of the cone is outside the range.
    pub async fn leave(&mut self, register: usize, range: Range) -> Option<Witness> {
        let (graph, value) = (&mut self.solver.graph, self.state[register]?);
        let confined = graph.confine(value, range);
        let inside = graph.eq(value, confined);
        self.solver.can_fail(inside).await.then(|| self.witness())
    }

    fn witness(&self) -> Witness {
        let value = |id: &Option<Id>| id.map_or(0, |id| self.solver.value(id));
        let steps = self.inputs.iter().map(|step| step.iter().map(value).collect()).collect();
        Witness { start: self.start.iter().map(value).collect(), trace: Trace { steps } }
    }
}
