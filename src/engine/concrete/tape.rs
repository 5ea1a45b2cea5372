//! A system compiled for running.
//!
//! States and inputs here are those of the cone of influence, in its order.

use super::thresholds::{self, Comparisons};
use crate::engine::cone::Cone;
use crate::engine::rewrite::{Graph, Id, Node, Rewriter, conjuncts};
use crate::ir::{GateKind, Range, System, Trace, Word};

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
    /// Its next value is that of an input or another register, as in a history.
    pub is_copy: bool,
    /// Shared by the cells of an array or a long history: the value that they store, and their word.
    pub buffer: Option<(Id, Word)>,
    /// The values by which it selects among behaviours, as a mode or an enumeration does, in order.
    pub cases: Vec<i128>,
    /// The constants that it is compared with and their neighbours, in order.
    pub thresholds: Vec<i128>,
}

impl Register {
    pub fn is_control(&self) -> bool {
        !self.cases.is_empty()
    }

    pub fn is_control_flag(&self) -> bool {
        self.is_control() && self.word.bits == 1
    }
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
    /// The registers that are wider than a flag, with only one cell of each buffer if an index tracks the rest.
    pub numbers: Vec<usize>,
    /// The number of flags that are mere copies, whose combinations take many states to show.
    pub delayed_flags: usize,
    /// The number of registers that are no control registers.
    pub quantities: usize,
    pub gates: Vec<Id>,
    pub demands: Vec<Demand>,
    pub initial: Vec<i128>,
    /// The constants of the system and their neighbours, in order.
    pub thresholds: Vec<i128>,
}

impl<'a> Tape<'a> {
    pub fn new(system: &'a System, cone: &'a Cone) -> Tape<'a> {
        let (mut graph, mut import) = (Graph::default(), Rewriter::of_step(&system.terms));
        let registers = || cone.registers.iter().map(|&index| system.registers[index]);
        let vars = cone.inputs.iter().map(|&index| system.inputs[index]).chain(registers().map(|it| it.var));
        let ids: Vec<Id> = vars.map(|var| import.term(&mut graph, system.terms.var(var))).collect();
        let (input_ids, register_ids) = ids.split_at(cone.inputs.len());
        let mut demanded = Vec::new();
        for gate in system.gates.iter().filter(|gate| gate.kind == GateKind::Assume) {
            for (term, holds) in conjuncts(&system.terms, gate.holds, true) {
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
        let comparisons = Comparisons::new(&graph, &code, register_ids.iter().chain(&nexts).copied());
        let words: Vec<Word> = registers().map(|register| system.terms.word(register.var)).collect();
        let buffers = thresholds::buffers(&graph, register_ids, &nexts, &words);
        let has_index =
            register_ids.iter().zip(&nexts).any(|(&id, &next)| comparisons.cases(&graph, id, next).len() > 2);
        let mut seen = rustc_hash::FxHashSet::default();
        let is_number = |&slot: &usize| {
            words[slot].bits > 1 && buffers[slot].is_none_or(|buffer| seen.insert(buffer) || !has_index)
        };
        let register = |slot: usize| Register {
            id: register_ids[slot],
            next: nexts[slot],
            word: words[slot],
            is_copy: *graph.node(nexts[slot]) == Node::Var,
            buffer: buffers[slot],
            cases: comparisons.cases(&graph, register_ids[slot], nexts[slot]),
            thresholds: comparisons.bounds(register_ids[slot], nexts[slot]),
        };
        let initial = registers().map(|register| register.initial).collect();
        let registers: Vec<Register> = (0..nexts.len()).map(register).collect();
        Tape {
            system,
            cone,
            inputs: inputs.collect(),
            delayed_flags: registers.iter().filter(|register| register.word.bits == 1 && register.is_copy).count(),
            quantities: registers.iter().filter(|register| !register.is_control()).count(),
            registers,
            demands: demands.collect(),
            initial,
            thresholds: thresholds::of_system(system, &code),
            numbers: (0..nexts.len()).filter(is_number).collect(),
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
    let (mut graph, mut import) = (Graph::default(), Rewriter::of_step(&system.terms));
    for gate in system.gates.iter().take_while(|gate| gate.kind == GateKind::Assume) {
        import.assume(&mut graph, gate.holds);
    }
    let range = |var| import.variable(var).map_or(system.terms.word(var).range(), |id| graph.range(id));
    cone.inputs.iter().map(|&index| range(system.inputs[index])).collect()
}
