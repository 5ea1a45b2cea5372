//! From a step with calls to a plain transition system, and from its traces back to the step's terms.

use super::{Action, Call, Failure, FailureKind, Step};
use crate::cfront::{Event, Program, Unrolling};
use crate::ir::{Evaluator, Gate, GateKind, Import, Register, Run, StepEnd, System, Term};

pub struct Expansion {
    /// The step with each call replaced by the actions that it amounts to. The original's terms keep their handles.
    pub step: Step,
    /// Its inputs, registers and gates are those of `step`, in order.
    pub system: System,
    /// For each variable of `step`, its value in `system`.
    values: Vec<Term>,
    /// For each gate, the index of its action.
    gate_actions: Vec<usize>,
}

impl Step {
    pub fn expand(&self, program: &Program, unrolling: &Unrolling) -> Expansion {
        let mut step = self.clone();
        for action in std::mem::take(&mut step.actions) {
            match action {
                Action::Call(call) => step.inline(&call, program, unrolling),
                other => step.actions.push(other),
            }
        }
        Expansion::of(step)
    }

    fn inline(&mut self, call: &Call, program: &Program, unrolling: &Unrolling) {
        let effect = program.call(call.callee, &call.arguments, &mut self.terms, unrolling);
        self.names.resize(self.terms.vars().len(), String::new());
        for event in effect.events {
            let action = match event {
                Event::Choose { var, name } => {
                    self.names[var.index()] = crate::model::path(&call.instance, &name);
                    Action::Choose(var)
                }
                Event::Assume { holds, .. } => Action::Assume {
                    holds: self.terms.implies(call.guard, holds),
                    meaning: "an annotation in the C holds".to_owned(),
                },
                Event::Check { holds, fault } => {
                    let message = match call.instance.as_str() {
                        "" => fault.message,
                        instance => format!("{}, in instance `{instance}`", fault.message),
                    };
                    let kind = FailureKind::Code(fault.kind);
                    let failure = Failure { kind, message, span: fault.span, suspects: Vec::new() };
                    Action::Check { holds: self.terms.implies(call.guard, holds), failure }
                }
            };
            self.actions.push(action);
        }
        let results = call.results.iter().zip(effect.results);
        self.actions
            .extend(results.filter_map(|(&var, value)| Some(Action::Define { var: var?, value, origin: None })));
    }
}

impl Expansion {
    fn of(step: Step) -> Expansion {
        let mut system = System::default();
        let mut import = Import::new(&step.terms);
        let mut gate_actions = Vec::new();
        for register in &step.registers {
            let var = system.terms.new_var(step.terms.word(register.var));
            import.bind(register.var, system.terms.var(var));
            system.registers.push(Register { var, ..*register });
        }
        for (index, action) in step.actions.iter().enumerate() {
            let (kind, holds) = match *action {
                Action::Choose(chosen) => {
                    let input = system.terms.new_var(step.terms.word(chosen));
                    import.bind(chosen, system.terms.var(input));
                    system.inputs.push(input);
                    continue;
                }
                Action::Define { var, value, .. } => {
                    let value = import.term(&mut system.terms, value);
                    import.bind(var, system.terms.wrap(step.terms.word(var), value));
                    continue;
                }
                Action::Call(_) => unreachable!("calls are inlined first"),
                Action::Assume { holds, .. } => (GateKind::Assume, holds),
                Action::Check { holds, .. } => (GateKind::Check, holds),
            };
            system.gates.push(Gate { kind, holds: import.term(&mut system.terms, holds) });
            gate_actions.push(index);
        }
        for register in &mut system.registers {
            let next = import.term(&mut system.terms, register.next);
            register.next = system.terms.wrap(system.terms.word(register.var), next);
        }
        let values = step.terms.vars().map(|var| import.term(&mut system.terms, step.terms.var(var))).collect();
        Expansion { step, system, values, gate_actions }
    }

    /// The action of `step` that a gate of `system` comes from.
    pub fn action(&self, gate: usize) -> &Action {
        &self.step.actions[self.gate_actions[gate]]
    }

    /// What it means that `gate`, which is a check, fails.
    pub fn failure(&self, gate: usize) -> &Failure {
        match self.action(gate) {
            Action::Check { failure, .. } => failure,
            _ => panic!("only a check can fail"),
        }
    }

    pub fn replay(&self) -> Replay<'_> {
        Replay { expansion: self, run: Run::new(&self.system), values: Evaluator::new(&self.step.terms) }
    }
}

/// A run of the system that also evaluates the step's signals, monitors and suspects.
#[derive(Clone)]
pub struct Replay<'a> {
    expansion: &'a Expansion,
    run: Run<'a>,
    values: Evaluator<'a>,
}

impl<'a> Replay<'a> {
    pub fn step(&mut self, inputs: &[i128]) -> StepEnd {
        let end = self.run.step(inputs);
        for (var, &value) in self.expansion.step.terms.vars().zip(&self.expansion.values) {
            self.values.set(var, self.run.values().value(value));
        }
        self.values.update();
        end
    }

    /// A step whose values nobody looks at.
    pub fn skip(&mut self, inputs: &[i128]) -> StepEnd {
        self.run.step(inputs)
    }

    /// The values of the step's terms in the last step.
    pub fn values(&self) -> &Evaluator<'a> {
        &self.values
    }
}
