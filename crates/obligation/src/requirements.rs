//! The named requirements of an obligation, and a step that judges each by itself.

use super::builder::{Builder, Focus};
use super::monitor::Monitor;
use super::{Claim, Failure, FailureKind, Label, Obligation, Step, Suspect};
use cagen_engine::{Limits, Stop};
use cagen_ir::Term;
use cagen_model::{Condition, ContractId, Model};
use cagen_source::Span;

/// A named invariant, clause or property.
pub struct Stated<'m> {
    pub name: &'m str,
    pub span: Span,
}

impl Obligation {
    /// The contract whose guarantees it establishes.
    pub fn contract(&self, model: &Model) -> Option<ContractId> {
        match self.claim {
            Claim::Implementation { reactor, binding }
            | Claim::Composition { reactor, binding }
            | Claim::Monolithic { reactor, binding } => Some(model.reactor(reactor).contracts[binding].contract),
            Claim::Refinement { contract, binding } => Some(model.contract(contract).refines[binding].contract),
            _ => None,
        }
    }

    /// In source order. A clause that no transition of this configuration uses demands nothing, and is left out.
    pub fn requirements<'m>(&self, model: &'m Model) -> Vec<Stated<'m>> {
        let only = |name: &'m String| vec![Stated { name, span: self.span }];
        match (self.claim, self.contract(model).map(|id| model.contract(id))) {
            (Claim::Temporal { reactor, property }, _) => only(&model.reactor(reactor).temporal[property].name),
            (Claim::Cover { reactor, property }, _) => only(&model.reactor(reactor).covers[property].name),
            (Claim::Noninterference { reactor, property }, _) => {
                only(&model.reactor(reactor).noninterference[property].name)
            }
            (_, None) => Vec::new(),
            (_, Some(contract)) => {
                let mut exists: Vec<bool> = contract.requirements.iter().map(|it| it.invariant.is_some()).collect();
                let existing = contract.transitions.iter().filter(|transition| transition.guard.admits(&self.setting));
                existing.filter_map(|transition| transition.clause).for_each(|clause| exists[clause] = true);
                let stated = contract.requirements.iter().zip(exists).filter(|(_, exists)| *exists);
                stated.map(|(it, _)| Stated { name: &it.name, span: it.span }).collect()
            }
        }
    }

    /// Its step, with a check of each of the requirements at these `places` instead of that of the whole guarantee.
    /// A failure has its requirement's span. No other broken guarantee ends a run, so no proof leans on one.
    pub fn lower_requirements(&self, model: &Model, places: &[Span], limits: &Limits) -> Result<Step, Stop> {
        self.build(model, Focus::Requirements(places.iter().copied().collect()), limits).map(|builder| builder.step)
    }
}

impl Builder<'_> {
    /// The `monitor` has just advanced. It now follows the transitions that are `taken` or, if there is none, all that
    /// are enabled, and so keeps judging the assumptions. Yields whether there is one.
    pub fn go_on(&mut self, monitor: &mut Monitor, taken: &[Term]) -> Term {
        let any = self.terms().disjunction(taken.iter().copied());
        let either = taken.iter().zip(&monitor.view.enabled);
        let followed: Vec<Term> = either.map(|(&taken, &enabled)| self.terms().ite(any, taken, enabled)).collect();
        self.follow(monitor, &followed);
        self.step.monitors.last_mut().expect("the monitor has advanced").active_after =
            monitor.view.active_after.clone();
        any
    }

    /// The `monitor` has just advanced.
    pub fn check_requirements(&mut self, monitor: &mut Monitor, is_wanted: impl Fn(Span) -> bool) {
        let (contract, enabled) = (monitor.contract, monitor.view.enabled.clone());
        let mut taken = Vec::new();
        for (transition, &enabled) in contract.transitions.iter().zip(&enabled) {
            let holds = monitor.value(self, transition.own_guarantee.holds);
            taken.push(self.terms().and(enabled, holds));
        }
        let any = self.go_on(monitor, &taken);

        for (index, requirement) in contract.requirements.iter().enumerate().filter(|(_, it)| is_wanted(it.span)) {
            // Each condition, with when its being false breaks the requirement.
            let conditions: Vec<(&Condition, Term)> = match &requirement.invariant {
                Some(invariant) => vec![(invariant, Term::TRUE)],
                None => {
                    let none = self.terms().not(any);
                    let uses = contract.transitions.iter().zip(&enabled).filter(|(it, _)| it.clause == Some(index));
                    uses.map(|(it, &enabled)| (&it.own_guarantee, self.terms().and(enabled, none))).collect()
                }
            };
            let mut suspects = Vec::new();
            for (condition, matters) in conditions {
                for &(conjunct, span) in &condition.conjuncts {
                    let holds = monitor.value(self, conjunct);
                    let applies = self.terms().ite(holds, Term::FALSE, matters);
                    suspects.push(Suspect { applies, span, label: Label::Plain("this is false") });
                }
            }
            let is_broken = self.terms().disjunction(suspects.iter().map(|suspect| suspect.applies));
            let holds = self.terms().not(is_broken);
            let message = format!("the requirement `{}` of `{}` is violated", requirement.name, contract.name);
            self.check(holds, Failure { kind: FailureKind::Guarantee, message, span: requirement.span, suspects });
        }
    }
}
