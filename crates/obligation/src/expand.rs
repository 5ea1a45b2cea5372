//! From a step with calls to a plain transition system, and from its traces back to the step's terms.

use super::realism::LibraryCall;
use super::step::CallChoice;
use super::watch::unlimited;
use super::{Action, Call, Failure, FailureKind, MonitorView, Signal, Step, Watch};
use cagen_cfront::{Callee, Event, Liberty, LoopBounds, Origin, Probe, Program};
use cagen_declaration::{Role, Scalar};
use cagen_engine::{Limits, Stop};
use cagen_ir::{Evaluator, FoldedTrace, Gate, GateKind, Import, Register, Row, Run, StepEnd, System, Term, Var};
use rustc_hash::FxHashMap;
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
    /// For each call, the index of its first action, and its instance.
    calls: Vec<(usize, String)>,
    pub(super) library: Vec<LibraryCall>,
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
        let mut calls = Vec::new();
        if self.actions.iter().any(|action| matches!(action, Action::Call(_))) {
            let (step, mut shared) = (step.to_mut(), FxHashMap::default());
            for action in std::mem::take(&mut step.actions) {
                match action {
                    Action::Call(call) => {
                        watch.look()?;
                        calls.push((step.actions.len(), call.instance.clone()));
                        step.inline(&call, program, loop_bounds, &mut shared);
                    }
                    other => step.actions.push(other),
                }
            }
        }
        Expansion::of(step, calls, watch)
    }

    /// `shared` has what the environment gave the first of two paired runs, by its name within the run.
    fn inline(
        &mut self,
        call: &Call,
        program: &Program,
        loop_bounds: &LoopBounds,
        shared: &mut FxHashMap<String, Var>,
    ) {
        let effect = program.call(call.callee, &call.arguments, &mut self.terms, loop_bounds);
        self.names.resize(self.terms.vars().len(), String::new());
        let mut counts = FxHashMap::default();
        for event in effect.events {
            let action = match event {
                Event::Choose { var, format, name, origin, reached } => {
                    let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1usize);
                    let name = if *count == 1 { name } else { format!("{name}#{count}") };
                    let reached = self.terms.and(call.guard, reached);
                    self.choose_in(
                        call,
                        name,
                        CallChoice { var, format, instance: call.instance.clone(), origin, reached },
                        shared,
                    )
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
        for probe in effect.probes {
            self.probes.push(Probe { reached: self.terms.and(call.guard, probe.reached), ..probe });
        }
        let results = call.results.iter().zip(effect.results);
        self.actions
            .extend(results.filter_map(|(&var, value)| Some(Action::Define { var: var?, value, origin: None })));
    }

    fn choose_in(
        &mut self,
        call: &Call,
        name: String,
        choice: CallChoice,
        shared: &mut FxHashMap<String, Var>,
    ) -> Action {
        let (var, path) = (choice.var, cagen_model::path(&call.instance, &name));
        // The trace of a function's contract has no other inputs than these.
        let is_input = choice.origin != Origin::Annotation || matches!(call.callee, Callee::Function(_));
        if is_input && !choice.origin.is_of_floats() {
            let ty = Scalar::of(self.terms.word(var), choice.format);
            let signal = Signal::new(&call.instance, name, Role::Input, ty, self.terms.var(var));
            self.signals.push(Signal { exists: choice.reached, ..signal });
        }
        // What a stub or a `volatile` gives may depend on a secret that it was given.
        let is_public =
            self.is_paired && matches!(choice.origin, Origin::Environment(_) | Origin::Compiler(Liberty::Fusing, _));
        let within_run = path.split_once('.').filter(|_| is_public).map(|(_, rest)| rest.to_owned());
        let first = within_run.map_or(var, |key| *shared.entry(key).or_insert(var));
        self.names[var.index()] = path;
        self.call_choices.push(choice);
        if first == var {
            Action::Choose(var)
        } else {
            Action::Define { var, value: self.terms.var(first), origin: None }
        }
    }
}

impl<'s> Expansion<'s> {
    fn of(step: Cow<'s, Step>, calls: Vec<(usize, String)>, mut watch: Watch) -> Result<Expansion<'s>, Stop> {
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
        let signals = step.signals.iter().flat_map(|signal| [signal.value, signal.exists]);
        let probed = step.probes.iter().flat_map(|probe| [probe.reached, probe.value]);
        let library = step.library_calls();
        let arguments = library.iter().flat_map(|call| call.arguments);
        for term in variables.chain(signals).chain(monitored).chain(probed).chain(arguments).chain(step.in_loop) {
            shown[term.index()] = Some(import.term(&mut system.terms, term));
        }
        Ok(Expansion { step, system, shown, gate_actions, calls, library })
    }

    /// A term of `step` as `system` has it. It is a variable, or a part of a signal, of a monitor's view or of a probe.
    pub fn in_system(&self, term: Term) -> Term {
        self.shown[term.index()].expect("a trace shows this term")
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

    /// The instance in whose C the check `gate` fails; nothing at the top, and for a check that is not about C.
    pub fn instance_at(&self, gate: usize) -> Option<&str> {
        let (_, instance) = self.calls.iter().rfind(|(first, _)| *first <= self.gate_actions[gate])?;
        (matches!(self.failure(gate).kind, FailureKind::Code(_)) && !instance.is_empty()).then_some(instance)
    }

    pub fn replay(&self) -> Replay<'_> {
        Replay { expansion: self, run: Run::new(&self.system) }
    }

    /// Whether some inputs are the results of `sin` or its like.
    pub fn calls_library(&self) -> bool {
        !self.library.is_empty()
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

    /// Takes a step in which `sin` and its like return what this computer's library does. That goes into `inputs`.
    pub fn step_with_library(&mut self, inputs: &mut [i128]) -> StepEnd {
        if self.expansion.library.is_empty() {
            return self.step(inputs);
        }
        let before = self.run.clone();
        // Each round settles the calls whose arguments are settled.
        loop {
            let (end, mut is_settled) = (self.step(inputs), true);
            for &LibraryCall { slot, function, format, arguments } in &self.expansion.library {
                let result = function.apply(format, arguments.map(|argument| self.value(argument)));
                is_settled &= std::mem::replace(&mut inputs[slot], result) == result;
            }
            if is_settled {
                return end;
            }
            self.run.clone_from(&before);
        }
    }

    pub fn state(&self) -> &[i128] {
        self.run.state()
    }

    /// For a [`Player`](cagen_ir::Player) to leap with.
    pub fn run(&mut self) -> &mut Run<'a> {
        &mut self.run
    }

    /// Takes the steps of a trace that are not leapt over, and shows each to `observe`.
    pub fn play<E>(
        &mut self,
        trace: &FoldedTrace,
        mut observe: impl FnMut(&Replay<'a>, &Row, StepEnd) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut player = trace.player();
        while let Some(row) = player.next_row(&mut self.run) {
            let end = self.step(&row.inputs);
            observe(self, &row, end)?;
        }
        Ok(())
    }

    /// Whether [`Replay::value`] has the term's real value, which a leap can lose.
    pub fn knows(&self, term: Term) -> bool {
        self.run.knows(self.expansion.in_system(term))
    }

    /// In the last step. The term is a variable, a signal's value, a part of a monitor's view, or the mark of a loop.
    pub fn value(&self, term: Term) -> i128 {
        self.run.values().value(self.expansion.in_system(term))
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
