//! A system compiled for running, and what its text says about the values that matter.
//!
//! States and inputs here are those of the cone of influence, in its order.

use crate::engine::cone::Cone;
use crate::engine::graph::{Graph, Id, Import, Node, conjuncts};
use crate::ir::{GateKind, Op, Range, System, Trace, Word};
use rustc_hash::FxHashSet;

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
    /// It selects among behaviours, as a mode or an enumeration does, instead of holding a quantity or a mere copy.
    pub is_control: bool,
}

/// A conjunct of an assumption.
#[derive(Clone, Copy)]
pub struct Demand {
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
    pub demands: Vec<Demand>,
    pub initial: Vec<i128>,
    /// The constants of the system and their neighbours, in order.
    pub landmarks: Vec<i128>,
}

impl<'a> Tape<'a> {
    pub fn new(system: &'a System, cone: &'a Cone) -> Tape<'a> {
        let (mut graph, mut import) = (Graph::default(), Import::of_step(&system.terms));
        let registers = || cone.registers.iter().map(|&index| system.registers[index]);
        let vars = cone.inputs.iter().map(|&index| system.inputs[index]).chain(registers().map(|it| it.var));
        let ids: Vec<Id> = vars.map(|var| import.term(&mut graph, system.terms.var(var))).collect();
        let (input_ids, register_ids) = ids.split_at(cone.inputs.len());
        let mut demanded = Vec::new();
        for gate in system.gates.iter().filter(|gate| gate.kind == GateKind::Assume) {
            for (term, holds) in conjuncts(&system.terms, gate.holds) {
                let copy = import.truth(&mut graph, term);
                demanded.push(if holds { copy } else { graph.not(copy) });
            }
        }
        let gates: Vec<Id> = system.gates.iter().map(|gate| import.truth(&mut graph, gate.holds)).collect();
        let nexts: Vec<Id> = registers().map(|register| import.term(&mut graph, register.next)).collect();

        let code = compile(&graph, demanded.iter().chain(&gates).chain(&nexts).copied());
        let mut first_uses = vec![code.len(); graph.count()];
        for (position, (_, node)) in code.iter().enumerate().rev() {
            node.operands().for_each(|operand| first_uses[operand.index()] = position);
        }
        let ranges = input_ranges(system, cone);
        let inputs =
            input_ids.iter().zip(ranges).map(|(&id, range)| Input { id, range, first_use: first_uses[id.index()] });
        let mut end = 0;
        let demands = demanded.into_iter().map(|id| {
            end = end.max(code.partition_point(|instruction| instruction.0 <= id));
            Demand { id, end }
        });
        let control = control_registers(&graph, &code, register_ids, &nexts);
        let register = |(slot, register): (usize, crate::ir::Register)| Register {
            id: register_ids[slot],
            next: nexts[slot],
            word: system.terms.word(register.var),
            is_control: control[slot],
        };
        Tape {
            system,
            cone,
            inputs: inputs.collect(),
            registers: registers().enumerate().map(register).collect(),
            demands: demands.collect(),
            initial: registers().map(|register| register.initial).collect(),
            landmarks: landmarks(system, &code),
            gates,
            code,
            graph,
        }
    }

    /// A trace of the system, in which the inputs that cannot matter are 0.
    pub fn trace<'s>(&self, steps: impl IntoIterator<Item = &'s [i128]>) -> Trace {
        let widen = |step: &[i128]| {
            let mut all = vec![0; self.system.inputs.len()];
            self.cone.inputs.iter().zip(step).for_each(|(&index, &value)| all[index] = value);
            all
        };
        Trace { steps: steps.into_iter().map(widen).collect() }
    }

    /// Of values for all inputs of the system, those of the cone.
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
    let (mut graph, mut import) = (Graph::default(), Import::of_step(&system.terms));
    for gate in system.gates.iter().take_while(|gate| gate.kind == GateKind::Assume) {
        import.assume(&mut graph, gate.holds);
    }
    let range = |var| import.variable(var).map_or(system.terms.word(var).range(), |id| graph.range(id));
    cone.inputs.iter().map(|&index| range(system.inputs[index])).collect()
}

/// A flag that is more than a delayed copy, or a number that is tested for equality with several constants or only
/// ever set to constants.
fn control_registers(graph: &Graph, code: &[(Id, Node)], registers: &[Id], nexts: &[Id]) -> Vec<bool> {
    let mut tests = vec![0u32; graph.count()];
    for (_, node) in code {
        if let Node::Equals(operand, _) = node {
            tests[operand.index()] += 1;
        }
    }
    let only_constants = |id: Id, next: Id| {
        let (mut pending, mut seen) = (vec![next], FxHashSet::default());
        while let Some(value) = pending.pop() {
            match *graph.node(value) {
                _ if value == id || graph.is_bool(value) || !seen.insert(value) => {}
                Node::Const(_) => {}
                Node::Ite(_, then, otherwise) => pending.extend([then, otherwise]),
                Node::Sum(ref sum) if sum.terms.len() == 1 && graph.is_bool(sum.terms[0].0) => {}
                _ => return false,
            }
        }
        true
    };
    let is_control = |(&id, &next): (&Id, &Id)| {
        let tested = tests[id.index()].max(tests[next.index()]) > 1;
        *graph.node(next) != Node::Var && (graph.is_bool(id) || tested || only_constants(id, next))
    };
    registers.iter().zip(nexts).map(is_control).collect()
}

fn landmarks(system: &System, code: &[(Id, Node)]) -> Vec<i128> {
    let written = system.terms.all().filter_map(|term| match system.terms.op(term) {
        Op::Const(value) => Some(value),
        _ => None,
    });
    let compared = code.iter().filter_map(|(_, node)| match *node {
        Node::AtMost(_, value) | Node::Equals(_, value) => Some(value),
        _ => None,
    });
    let all = written.chain(compared).chain(system.registers.iter().map(|register| register.initial));
    let mut landmarks: Vec<i128> =
        all.filter(|value| value.unsigned_abs() < 1 << 100).flat_map(|it| [it - 1, it, it + 1, -it]).collect();
    landmarks.sort_unstable();
    landmarks.dedup();
    landmarks
}
