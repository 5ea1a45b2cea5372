//! The plain evaluator. Every trace is replayed here, so it stays too simple to be wrong.

use super::{GateKind, Op, System, Term, Terms, Var};

/// The values of all terms of an arena.
#[derive(Clone)]
pub struct Evaluator<'a> {
    terms: &'a Terms,
    values: Vec<i128>,
}

impl<'a> Evaluator<'a> {
    /// All variables start as 0.
    pub fn new(terms: &'a Terms) -> Evaluator<'a> {
        Evaluator { terms, values: vec![0; terms.count()] }
    }

    /// `value` is wrapped to the variable's word.
    pub fn set(&mut self, var: Var, value: i128) {
        self.values[self.terms.var(var).index()] = self.terms.word(var).wrap(value);
    }

    pub fn update(&mut self) {
        for term in self.terms.all() {
            self.values[term.index()] = match self.terms.op(term) {
                Op::Const(value) => value,
                Op::Var(_) => continue,
                Op::Not(a) => 1 - self.value(a),
                Op::Binary(op, a, b) => op.apply(self.value(a), self.value(b)),
                Op::Ite(c, a, b) => self.value(if self.holds(c) { a } else { b }),
                Op::Wrap(word, a) | Op::Fit(word, a) => word.wrap(self.value(a)),
                Op::Float(float, operands) => float.apply(operands.map(|it| self.value(it))),
            };
        }
    }

    /// As of the last [`Evaluator::update`].
    pub fn value(&self, term: Term) -> i128 {
        self.values[term.index()]
    }

    pub fn holds(&self, term: Term) -> bool {
        self.value(term) != 0
    }
}

/// How a step ended, with the index of the gate that did not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepEnd {
    Continues,
    Stopped(usize),
    Violated(usize),
}

/// One run of a system.
#[derive(Clone)]
pub struct Run<'a> {
    system: &'a System,
    evaluator: Evaluator<'a>,
    state: Vec<i128>,
    /// The registers whose values a leap has lost. They hold any value of their words.
    lost: Vec<usize>,
    /// By term: in the last step it depended on one of those. Empty if there were none.
    unknown: Vec<bool>,
}

impl<'a> Run<'a> {
    pub fn new(system: &'a System) -> Run<'a> {
        Run::from_state(system, system.registers.iter().map(|register| register.initial).collect())
    }

    pub fn from_state(system: &'a System, state: Vec<i128>) -> Run<'a> {
        Run { system, evaluator: Evaluator::new(&system.terms), state, lost: Vec::new(), unknown: Vec::new() }
    }

    /// Goes on from another state.
    pub fn resume(&mut self, state: &[Option<i128>]) {
        self.state = state.iter().map(|value| value.unwrap_or(0)).collect();
        self.lost = (0..state.len()).filter(|&register| state[register].is_none()).collect();
    }

    pub fn system(&self) -> &'a System {
        self.system
    }

    pub fn step(&mut self, inputs: &[i128]) -> StepEnd {
        assert_eq!(inputs.len(), self.system.inputs.len(), "a step has a value for each input");
        for (register, &value) in self.system.registers.iter().zip(&self.state) {
            self.evaluator.set(register.var, value);
        }
        for (&input, &value) in self.system.inputs.iter().zip(inputs) {
            self.evaluator.set(input, value);
        }
        self.evaluator.update();
        for (register, value) in self.system.registers.iter().zip(&mut self.state) {
            *value = self.evaluator.value(register.next);
        }
        self.follow_losses();
        match self.system.gates.iter().position(|gate| !self.evaluator.holds(gate.holds)) {
            None => StepEnd::Continues,
            Some(gate) if self.system.gates[gate].kind == GateKind::Assume => StepEnd::Stopped(gate),
            Some(gate) => StepEnd::Violated(gate),
        }
    }

    fn follow_losses(&mut self) {
        let System { terms, registers, .. } = self.system;
        self.unknown.clear();
        if self.lost.is_empty() {
            return;
        }
        self.unknown.resize(terms.count(), false);
        self.lost.iter().for_each(|&register| self.unknown[terms.var(registers[register].var).index()] = true);
        for term in terms.all() {
            self.unknown[term.index()] |= match terms.op(term) {
                Op::Ite(c, a, b) => !self.knows(c) || !self.knows(if self.evaluator.holds(c) { a } else { b }),
                op => !op.operands().all(|operand| self.knows(operand)),
            };
        }
        self.lost = (0..registers.len()).filter(|&register| !self.knows(registers[register].next)).collect();
    }

    /// Whether the term's value in the last step is its real one. That of a gate is, unless the system was changed
    /// after a leap.
    pub fn knows(&self, term: Term) -> bool {
        self.unknown.get(term.index()) != Some(&true)
    }

    /// The values of all terms in the last step.
    pub fn values(&self) -> &Evaluator<'a> {
        &self.evaluator
    }

    /// The registers' values for the coming step.
    pub fn state(&self) -> &[i128] {
        &self.state
    }

    /// The same, less those that are lost.
    pub fn known_state(&self) -> Vec<Option<i128>> {
        let mut state: Vec<_> = self.state.iter().copied().map(Some).collect();
        self.lost.iter().for_each(|&register| state[register] = None);
        state
    }
}
