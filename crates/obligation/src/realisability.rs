//! An `extern reactor`'s contracts never come to a point where no output can keep them.

use super::builder::Builder;
use super::eliminate::Elimination;
use super::monitor::{Afterlife, Monitor};
use super::{Action, Failure, FailureKind, Label, Suspect};
use cagen_cfront::FaultKind;
use cagen_engine::{Limits, Stop};
use cagen_ir::Term;
use cagen_model::ReactorId;

impl Builder<'_> {
    pub fn realisability(&mut self, id: ReactorId, limits: &Limits) -> Result<(), Stop> {
        let reactor = self.model.reactor(id);
        let inputs = self.choose_inputs(reactor);
        let bindings = reactor.contracts.iter();
        let mut monitors: Vec<Monitor> =
            bindings.map(|binding| self.enable_bound("", binding, &inputs, Afterlife::RunEnds)).collect();
        monitors.iter().for_each(|monitor| self.assume_engaged(monitor));

        let first = self.step.actions.len();
        let results = self.choose_results("", reactor);
        results.iter().for_each(|(port, cells)| self.show("", &reactor.variables[port.variable], cells));
        let kept = self.advance_all(reactor, &mut monitors, &results);
        let Elimination { holds, exact } = self.exists(first, kept, limits)?;

        let (kind, message) = match exact {
            true => (FailureKind::Property, format!("no output of `{}` can keep its contracts here", reactor.name)),
            false => (
                FailureKind::Code(FaultKind::Unsupported),
                format!("no rule was found for outputs of `{}` that keep its contracts", reactor.name),
            ),
        };
        let suspects = monitors.iter().flat_map(Monitor::enabled_guarantees).collect();
        let failure = Failure { kind, message, span: reactor.span, suspects };
        self.step.actions.insert(first, Action::Check { holds, failure });
        self.assume(kept, "the contracts are kept".to_owned());
        Ok(())
    }
}

impl Monitor<'_> {
    fn enabled_guarantees(&self) -> impl Iterator<Item = Suspect> {
        let transitions =
            self.contract.transitions.iter().zip(&self.view.enabled).filter(|(_, enabled)| **enabled != Term::FALSE);
        transitions.map(|(transition, &applies)| Suspect {
            applies,
            span: transition.guarantee.span,
            label: Label::Plain("this is asked for"),
        })
    }
}
