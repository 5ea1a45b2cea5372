//! From a step with calls to a plain transition system, and from its traces back to the step's terms.

use super::watch::unlimited;
use super::{Action, Call, Failure, FailureKind, MonitorView, Step, Watch};
use crate::cfront::{Event, LoopBounds, Program};
use crate::engine::{Limits, Stop};
use crate::ir::{Evaluator, Gate, GateKind, Import, Register, Run, StepEnd, System, Term};
use std::borrow::Cow;

/// Reading the clock costs as much as a small action.
const ACTIONS_PER_LOOK: usize = 64;

pub struct Expansion<'s> {
    /// The step with each call replaced by the actions that it amounts to. The original's terms keep their handles.
    pub step: Cow<'s, Step>,
    /// Its inputs, registers and gates are those of `step`, in order.
    pub system: System,
    /// By term of `step`, for its variables and all that a trace shows: the same term in `system`.
    shown: Vec<Option<Term>>,
    /// For each gate, the index of its action.
    gate_actions: Vec<usize>,
}

impl Step {
    pub fn expand(&self, program: &Program, loop_bounds: &LoopBounds) -> Expansion<'_> {
        unlimited(|limits| self.expand_within(program, loop_bounds, limits))
    }

    pub fn expand_within(
        &self,
        program: &Program,
        loop_bounds: &LoopBounds,
        limits: &Limits,
    ) -> Result<Expansion<'_>, Stop> {
        let (mut step, mut watch) = (Cow::Borrowed(self), Watch::new(limits));
        if self.actions.iter().any(|action| matches!(action, Action::Call(_))) {
            let step = step.to_mut();
            for action in std::mem::take(&mut step.actions) {
                match action {
                    Action::Call(call) => {
                        watch.look()?;
                        step.inline(&call, program, loop_bounds);
                    }
                    other => step.actions.push(other),
                }
            }
        }
        Expansion::of(step, watch)
    }

    fn inline(&mut self, call: &Call, program: &Program, loop_bounds: &LoopBounds) {
        let effect = program.call(call.callee, &call.arguments, &mut self.terms, loop_bounds);
        self.names.resize(self.terms.vars().len(), String::new());
        for event in effect.events {
            let action = match event {
                Event::Choose { var, name, .. } => {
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

impl<'s> Expansion<'s> {
    fn of(step: Cow<'s, Step>, mut watch: Watch) -> Result<Expansion<'s>, Stop> {
        let mut system = System::default();
        let mut import = Import::new(&step.terms);
        let mut gate_actions = Vec::new();
        for register in &step.registers {
            let var = system.terms.new_var(step.terms.word(register.var));
            import.bind(register.var, system.terms.var(var));
            system.registers.push(Register { var, ..*register });
        }
        for (index, action) in step.actions.iter().enumerate() {
            if index % ACTIONS_PER_LOOK == 0 {
                watch.look()?;
            }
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
        let mut shown = vec![None; step.terms.count()];
        let monitored = step.monitors.iter().flat_map(MonitorView::terms);
        let variables = step.terms.vars().map(|var| step.terms.var(var));
        for term in variables.chain(step.signals.iter().map(|signal| signal.value)).chain(monitored).chain(step.in_loop)
        {
            shown[term.index()] = Some(import.term(&mut system.terms, term));
        }
        Ok(Expansion { step, system, shown, gate_actions })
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
        Replay { expansion: self, run: Run::new(&self.system) }
    }
}

/// A run of the system, seen through the terms of the step.
#[derive(Clone)]
pub struct Replay<'a> {
    expansion: &'a Expansion<'a>,
    run: Run<'a>,
}

impl<'a> Replay<'a> {
    pub fn step(&mut self, inputs: &[i128]) -> StepEnd {
        self.run.step(inputs)
    }

    /// In the last step. The term is a variable, a signal's value, a part of a monitor's view, or the mark of a loop.
    pub fn value(&self, term: Term) -> i128 {
        self.run.values().value(self.expansion.shown[term.index()].expect("a trace shows this term"))
    }

    pub fn holds(&self, term: Term) -> bool {
        self.value(term) != 0
    }

    /// Of all the step's terms in the last step. It takes as long as a step.
    pub fn all_values(&self) -> Evaluator<'a> {
        let terms = &self.expansion.step.terms;
        let mut values = Evaluator::new(terms);
        terms.vars().for_each(|var| values.set(var, self.value(terms.var(var))));
        values.update();
        values
    }
}
