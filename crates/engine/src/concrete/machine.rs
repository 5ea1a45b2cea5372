//! Runs a tape, recomputing only from the first instruction that a change can affect.

use super::Tape;
use crate::rewrite::{Id, Node};
use cagen_ir::{GateKind, StepEnd};

const TICKS_PER_INSTRUCTION: u64 = 3;

pub struct Machine<'a> {
    pub(super) tape: &'a Tape<'a>,
    pub(super) values: Vec<i128>,
    /// For each node, 1 plus the index of the last input that can change it now; 0 if the state decides it.
    pub(super) deciders: Vec<u32>,
    /// The instructions whose values, and whose deciders, are up to date.
    computed: usize,
    traced: usize,
    /// Ticks that have not been charged yet.
    pub(super) work: u64,
}

impl<'a> Machine<'a> {
    /// In the initial state, with inputs as near to 0 as they may be.
    pub fn new(tape: &'a Tape<'a>) -> Machine<'a> {
        let values = tape.graph.all().map(|id| tape.graph.value(id).unwrap_or(0)).collect();
        let count = tape.graph.count();
        let mut machine = Machine { tape, values, deciders: vec![0; count], computed: 0, traced: 0, work: 0 };
        machine.work += 10 * count as u64;
        for (index, input) in tape.inputs.iter().enumerate() {
            machine.deciders[input.id.index()] = index as u32 + 1;
            machine.set_input(index, 0.clamp(input.range.lo, input.range.hi));
        }
        machine.set_state(&tape.initial);
        machine
    }

    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    pub(super) fn value(&self, id: Id) -> i128 {
        self.values[id.index()]
    }

    pub fn set_state(&mut self, state: &[i128]) {
        for (register, &value) in self.tape.registers.iter().zip(state) {
            self.values[register.id.index()] = value;
        }
        (self.computed, self.traced) = (0, 0);
        self.work += 20 + 2 * state.len() as u64;
    }

    pub fn set_input(&mut self, index: usize, value: i128) {
        let input = &self.tape.inputs[index];
        if std::mem::replace(&mut self.values[input.id.index()], value) != value {
            self.computed = self.computed.min(input.first_use);
            self.traced = self.traced.min(input.first_use);
        }
    }

    pub fn set_inputs(&mut self, inputs: &[i128]) {
        inputs.iter().enumerate().for_each(|(index, &value)| self.set_input(index, value));
    }

    pub fn inputs(&self) -> impl Iterator<Item = i128> {
        self.tape.inputs.iter().map(|input| self.value(input.id))
    }

    /// Does not change the state: after a step that continues, ask for [`Machine::next_state`].
    pub fn step(&mut self) -> StepEnd {
        self.compute(self.tape.code.len());
        self.work += 10 + self.tape.gates.len() as u64;
        match self.tape.gates.iter().position(|&gate| self.value(gate) == 0) {
            None => StepEnd::Continues,
            Some(gate) if self.tape.system.gates[gate].kind == GateKind::Assume => StepEnd::Stopped(gate),
            Some(gate) => StepEnd::Violated(gate),
        }
    }

    pub fn next_state(&self, state: &mut Vec<i128>) {
        state.clear();
        state.extend(self.tape.registers.iter().map(|register| self.value(register.next)));
    }

    pub(super) fn compute(&mut self, end: usize) {
        let Some(code) = self.tape.code.get(self.computed..end) else { return };
        for (id, node) in code {
            self.values[id.index()] = node.value(&self.values).unwrap_or_default();
        }
        self.work += TICKS_PER_INSTRUCTION * code.len() as u64;
        self.computed = end;
    }

    pub(super) fn find_deciders(&mut self, end: usize) {
        self.compute(end);
        let Some(code) = self.tape.code.get(self.traced..end) else { return };
        for (id, node) in code {
            let decider = |id: Id| self.deciders[id.index()];
            // A conjunction turns true only if all its false operands change.
            let if_false = |id: Id| if self.value(id) == 0 { decider(id) } else { u32::MAX };
            self.deciders[id.index()] = match *node {
                Node::And(a, b) if self.value(*id) == 0 => if_false(a).min(if_false(b)),
                Node::Ite(c, a, b) => decider(c).max(decider(if self.value(c) != 0 { a } else { b })),
                Node::And(a, b) | Node::Xor(a, b) | Node::Binary(_, a, b) => decider(a).max(decider(b)),
                Node::Not(a) | Node::AtMost(a, _) | Node::Equals(a, _) | Node::Wrap(_, a) => decider(a),
                _ => node.operands().map(decider).max().unwrap_or(0),
            };
        }
        self.work += TICKS_PER_INSTRUCTION * code.len() as u64;
        self.traced = end;
    }
}
