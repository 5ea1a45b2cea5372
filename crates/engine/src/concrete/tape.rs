//! A system compiled for running, as a straight list of instructions.
//!
//! States and inputs here are those of the cone of influence, in its order.

use super::thresholds;
use crate::cone::Cone;
use crate::rewrite::{Graph, Id, Node, Rewriter};
use cagen_ir::{GateKind, Range, System, Trace, Word};

/// The cost of making a tape, for each term of the system.
pub const TICKS_PER_TERM: u64 = 300;

pub struct Input {
    pub id: Id,
    /// The values with which a step can get as far as a check.
    pub range: Range,
    /// The first instruction that reads it.
    pub first_use: usize,
}

pub struct Register {
    pub id: Id,
    pub next: Id,
    pub word: Word,
}

/// A conjunct of an assumption.
#[derive(Clone, Copy)]
pub struct Assumption {
    pub id: Id,
    /// The number of instructions that compute it and all earlier ones.
    pub end: usize,
}

pub struct Tape<'a> {
    pub system: &'a System,
    pub cone: &'a Cone,
    pub graph: Graph,
    /// The nodes that a step computes, those of the assumptions first.
    pub code: Vec<(Id, Node)>,
    pub inputs: Vec<Input>,
    pub registers: Vec<Register>,
    pub gates: Vec<Id>,
    pub assumptions: Vec<Assumption>,
    pub initial: Vec<i128>,
    /// The constants of the system and their neighbours, in order.
    pub thresholds: Vec<i128>,
}

impl<'a> Tape<'a> {
    pub fn new(system: &'a System, cone: &'a Cone) -> Tape<'a> {
        Tape::with_inputs(system, cone, &[])
    }

    /// A tape on which the first inputs have these values. It lacks the code that they switch off.
    pub fn with_inputs(system: &'a System, cone: &'a Cone, values: &[i128]) -> Tape<'a> {
        let (mut graph, mut import) = (Graph::default(), Rewriter::of_step(&system.terms));
        let registers = || cone.registers.iter().map(|&index| system.registers[index]);
        let vars = cone.inputs.iter().map(|&index| system.inputs[index]).chain(registers().map(|it| it.var));
        let ids: Vec<Id> = vars.map(|var| import.term(&mut graph, system.terms.var(var))).collect();
        let (input_ids, register_ids) = ids.split_at(cone.inputs.len());
        input_ids.iter().zip(values).for_each(|(&id, &value)| graph.narrow(id, Range::point(value)));
        let mut assumed = Vec::new();
        for gate in system.gates.iter().filter(|gate| gate.kind == GateKind::Assume) {
            for (term, holds) in system.terms.conjuncts(gate.holds, true) {
                let copy = import.truth(&mut graph, term);
                assumed.push(if holds { copy } else { graph.not(copy) });
            }
        }
        let gates: Vec<Id> = system.gates.iter().map(|gate| import.truth(&mut graph, gate.holds)).collect();
        let nexts: Vec<Id> = registers().map(|register| import.term(&mut graph, register.next)).collect();

        let code = compile(&graph, assumed.iter().chain(&gates).chain(&nexts).copied());
        let mut first_uses = vec![code.len(); graph.count()];
        for (position, (_, node)) in code.iter().enumerate().rev() {
            node.operands().for_each(|operand| first_uses[operand.index()] = position);
        }
        let ranges = input_ranges(system, cone);
        let inputs =
            input_ids.iter().zip(ranges).map(|(&id, range)| Input { id, range, first_use: first_uses[id.index()] });
        let mut end = 0;
        let assumptions = assumed.into_iter().map(|id| {
            end = end.max(code.partition_point(|instruction| instruction.0 <= id));
            Assumption { id, end }
        });
        let register = |((&id, next), held): ((&Id, Id), cagen_ir::Register)| Register {
            id,
            next,
            word: system.terms.word(held.var),
        };
        Tape {
            system,
            cone,
            inputs: inputs.collect(),
            registers: register_ids.iter().zip(nexts).zip(registers()).map(register).collect(),
            assumptions: assumptions.collect(),
            initial: registers().map(|register| register.initial).collect(),
            thresholds: thresholds::of_system(system, cone, &code),
            gates,
            code,
            graph,
        }
    }

    /// A trace of the system, in which the inputs that cannot matter are 0.
    pub fn trace<'s>(&self, steps: impl IntoIterator<Item = &'s [i128]>) -> Trace {
        let widen = |step: &[i128]| self.cone.all_inputs(self.system, step.iter().copied());
        Trace { steps: steps.into_iter().map(widen).collect() }
    }

    /// Picks the cone's inputs out of values for all inputs of the system.
    pub fn own_inputs(&self, all: &[i128]) -> Vec<i128> {
        self.cone.inputs.iter().map(|&index| all[index]).collect()
    }
}

fn compile(graph: &Graph, roots: impl Iterator<Item = Id>) -> Vec<(Id, Node)> {
    let mut live = vec![false; graph.count()];
    roots.for_each(|root| live[root.index()] = true);
    let mut code = Vec::new();
    for id in graph.all().rev() {
        let node = graph.node(id);
        if live[id.index()] && !matches!(node, Node::Const(_) | Node::Var) {
            node.operands().for_each(|operand| live[operand.index()] = true);
            code.push((id, node.clone()));
        }
    }
    code.reverse();
    code
}

fn input_ranges(system: &System, cone: &Cone) -> Vec<Range> {
    let (mut graph, mut import) = (Graph::default(), Rewriter::of_step(&system.terms));
    for gate in system.gates.iter().take_while(|gate| gate.kind == GateKind::Assume) {
        import.assume(&mut graph, gate.holds);
    }
    let range = |var| import.variable(var).map_or(system.terms.word(var).range(), |id| graph.range(id));
    cone.inputs.iter().map(|&index| range(system.inputs[index])).collect()
}
