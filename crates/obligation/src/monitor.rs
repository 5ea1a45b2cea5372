//! A contract as a monitor of a set of active modes. A step has two phases, since the assumptions are judged before
//! there are any outputs: [`Builder::enable`] takes the inputs, and [`Builder::advance`] the outputs.

use super::builder::{Builder, Cells, Memory};
use super::reading::Reading;
use super::{Failure, FailureKind, Label, MonitorView, Suspect};
use cagen_declaration::Role;
use cagen_ir::{Term, Word};
use cagen_model::{Binding, Condition, Contract, ContractId, Transition, path};
use cagen_source::Span;

/// Whether a run can go on after the monitor has lost all its modes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Afterlife {
    RunEnds,
    RunGoesOn,
}

pub struct Monitor<'m> {
    pub contract: &'m Contract,
    /// Complete after [`Builder::advance`].
    pub view: MonitorView,
    reading: Reading<'m>,
    modes: Vec<Memory>,
}

impl Monitor<'_> {
    /// One of the contract's own terms, in this step.
    pub fn value(&mut self, builder: &mut Builder, term: Term) -> Term {
        self.reading.value(builder, term)
    }
}

impl<'m> Builder<'m> {
    /// `inputs` has the user's inputs by variable.
    pub fn enable_bound(
        &mut self,
        instance: &str,
        binding: &Binding,
        inputs: &[Cells],
        afterlife: Afterlife,
    ) -> Monitor<'m> {
        let inputs = self.bound(binding, Role::Input, |port| inputs[port.variable].clone());
        self.enable(instance, binding.contract, inputs, afterlife)
    }

    /// `inputs` is by the contract's variables.
    pub fn enable(&mut self, instance: &str, id: ContractId, inputs: Vec<Cells>, afterlife: Afterlife) -> Monitor<'m> {
        let contract = self.model.contract(id);
        let prefix = path(instance, &contract.name);
        let always_active = afterlife == Afterlife::RunEnds && contract.modes.len() == 1;
        let kept_modes = contract.modes.iter().filter(|_| !always_active);
        let modes: Vec<Memory> =
            kept_modes.map(|mode| self.flag(format!("{prefix}.mode.{}", mode.name), mode.initial)).collect();
        let view = MonitorView {
            instance: instance.to_owned(),
            contract: id,
            active_before: if always_active { vec![Term::TRUE] } else { modes.iter().map(|mode| mode.value).collect() },
            active_after: Vec::new(),
            enabled: Vec::new(),
            taken: Vec::new(),
            released: Term::FALSE,
            kept: Term::FALSE,
        };
        let reading = Reading::new(self, prefix, &contract.variables, &contract.expressions, |_, _| None);
        let mut monitor = Monitor { contract, view, reading, modes };
        self.read_present(&mut monitor, inputs, false);

        for (index, transition) in contract.transitions.iter().enumerate() {
            let active = monitor.view.active_before[transition.from];
            let enabled = match transition.guard.admits(self.setting) {
                true => self.stage(&mut monitor, index, "enabled", active, &transition.assumption),
                false => Term::FALSE,
            };
            monitor.view.enabled.push(enabled);
        }
        let any = self.terms().disjunction(monitor.view.enabled.iter().copied());
        let none = self.terms().not(any);
        monitor.view.released = self.define(format!("{}.released", monitor.reading.prefix), Word::BOOL, none, None);
        monitor
    }

    /// `outputs` is by the contract's variables.
    pub fn advance(&mut self, monitor: &mut Monitor<'m>, outputs: Vec<Cells>) {
        let contract = monitor.contract;
        self.read_present(monitor, outputs, true);

        for (index, transition) in contract.transitions.iter().enumerate() {
            let taken = match monitor.view.enabled[index] {
                Term::FALSE => Term::FALSE,
                enabled => self.stage(monitor, index, "taken", enabled, &transition.guarantee),
            };
            monitor.view.taken.push(taken);
        }
        let any = self.terms().disjunction(monitor.view.taken.iter().copied());
        monitor.view.kept = self.define(format!("{}.kept", monitor.reading.prefix), Word::BOOL, any, None);

        self.follow(monitor, &monitor.view.taken.clone());
        monitor.reading.remember(self);
        self.step.monitors.push(monitor.view.clone());
    }

    /// Makes the targets of the transitions that are `taken` the next active modes.
    pub fn follow(&mut self, monitor: &mut Monitor, taken: &[Term]) {
        let mut entered = vec![Term::FALSE; monitor.contract.modes.len()];
        for (transition, &taken) in monitor.contract.transitions.iter().zip(taken) {
            entered[transition.to] = self.terms().or(entered[transition.to], taken);
        }
        monitor.modes.iter().zip(&entered).for_each(|(&mode, &next)| self.store(mode, next));
        monitor.view.active_after = entered;
    }

    fn stage(&mut self, monitor: &mut Monitor, index: usize, stage: &str, before: Term, condition: &Condition) -> Term {
        let holds = monitor.value(self, condition.holds);
        let value = self.terms().and(before, holds);
        let name = format!("{}.t{}.{stage}", monitor.reading.prefix, index + 1);
        self.define(name, Word::BOOL, value, Some(monitor.contract.transitions[index].span))
    }

    /// Takes the inputs or the outputs, and computes the ghosts of that phase.
    fn read_present(&mut self, monitor: &mut Monitor, values: Vec<Cells>, are_outputs: bool) {
        let ghosts = monitor.contract.ghosts.iter().filter(|ghost| ghost.reads_output == are_outputs);
        monitor.reading.learn(self, values, ghosts, &monitor.view.instance, &monitor.view.active_before);
    }

    pub fn assume_engaged(&mut self, monitor: &Monitor) {
        let engaged = self.terms().not(monitor.view.released);
        self.assume(engaged, format!("`{}` is not released", monitor.reading.prefix));
    }

    pub fn broken_guarantee(&mut self, monitor: &mut Monitor) -> Failure {
        let name = &monitor.contract.name;
        let message = match monitor.view.instance.as_str() {
            "" => format!("the guarantee of `{name}` is violated"),
            instance => format!("the instance `{instance}` violates the guarantee of `{name}`"),
        };
        let enabled = monitor.view.enabled.clone();
        let suspects = self.false_conjuncts(monitor, |index, transition| (enabled[index], &transition.guarantee));
        Failure { kind: FailureKind::Guarantee, message, span: monitor.contract.span, suspects }
    }

    pub fn misused_instance(&mut self, monitor: &mut Monitor, declared: Span) -> Failure {
        let (instance, contract) = (&monitor.view.instance, &monitor.contract.name);
        let message = format!("the instance `{instance}` gets inputs outside the assumption of `{contract}`");
        self.unmet_assumption(monitor, message, declared)
    }

    pub fn unmet_assumption(&mut self, monitor: &mut Monitor, message: String, span: Span) -> Failure {
        let active = monitor.view.active_before.clone();
        let mut suspects =
            self.false_conjuncts(monitor, |_, transition| (active[transition.from], &transition.assumption));
        let mut dead_ends = vec![true; active.len()];
        let existing = monitor.contract.transitions.iter().filter(|transition| transition.guard.admits(self.setting));
        existing.for_each(|transition| dead_ends[transition.from] = false);
        for (index, mode) in monitor.contract.modes.iter().enumerate().filter(|(index, _)| dead_ends[*index]) {
            let label = Label::DeadEnd { contract: monitor.view.contract, mode: index };
            suspects.push(Suspect { applies: active[index], span: mode.span, label });
        }
        Failure { kind: FailureKind::Assumption, message, span, suspects }
    }

    /// `pick` says when a transition is to blame, and which of its conditions.
    fn false_conjuncts(
        &mut self,
        monitor: &mut Monitor,
        pick: impl for<'t> Fn(usize, &'t Transition) -> (Term, &'t Condition),
    ) -> Vec<Suspect> {
        let contract = monitor.contract;
        let mut suspects = Vec::new();
        for (index, transition) in contract.transitions.iter().enumerate().filter(|(_, t)| t.guard.admits(self.setting))
        {
            let (relevant, condition) = pick(index, transition);
            let label = Label::FalseConjunct { contract: monitor.view.contract, transition: index };
            for &(conjunct, span) in &condition.conjuncts {
                let holds = monitor.value(self, conjunct);
                let fails = self.step.terms.not(holds);
                suspects.push(Suspect { applies: self.step.terms.and(relevant, fails), span, label });
            }
        }
        suspects
    }
}
