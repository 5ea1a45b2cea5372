//! What is unknown but fixed for a whole run: parameters, and state that starts with any value.

use super::builder::{Builder, Cells};
use super::reading::Reading;
use super::wiring::Wired;
use super::{Failure, FailureKind, Label, Signal, Suspect};
use cagen_declaration::{Role, Variable};
use cagen_ir::Term;
use cagen_model::{Part, Reactor, path};
use cagen_source::Span;

impl Builder<'_> {
    /// Arbitrary inputs for the reactor under proof, by variable, with parameters that meet its `where`.
    pub fn choose_inputs(&mut self, reactor: &Reactor) -> Vec<Cells> {
        let inputs = self.choose_all(&reactor.variables, Role::Input);
        self.assume_allowed(reactor, &inputs);
        inputs
    }

    pub fn assume_allowed(&mut self, reactor: &Reactor, inputs: &[Cells]) {
        for (holds, _) in self.allowed(reactor, || inputs.to_vec()) {
            self.assume(holds, format!("the parameters of `{}` meet their `where`", reactor.name));
        }
    }

    /// The conjuncts of a reactor's `where`, given its values by variable.
    fn allowed(&mut self, reactor: &Reactor, values: impl FnOnce() -> Vec<Cells>) -> Vec<(Term, Span)> {
        if reactor.allowed.is_empty() {
            return Vec::new();
        }
        let mut reading = Reading::new(self, String::new(), &reactor.variables, &reactor.expressions, |_, _| None);
        reading.learn(self, values(), [], "", &[]);
        let conjuncts = reactor.allowed.iter().flat_map(|condition| &condition.conjuncts);
        conjuncts.map(|&(holds, span)| (reading.value(self, holds), span)).collect()
    }

    /// Checks the `where` of each instance, whose parameters have their values.
    pub fn check_settings(&mut self, wired: &Wired) {
        for (index, Part { path, reactor, span, .. }) in wired.flat.parts.iter().enumerate().skip(1) {
            let reactor = self.model.reactor(*reactor);
            let values = || (0..reactor.variables.len()).map(|variable| wired.own(index, variable)).collect();
            let conjuncts = self.allowed(reactor, values);
            let holds = self.terms().conjunction(conjuncts.iter().map(|conjunct| conjunct.0));
            if holds != Term::TRUE {
                let suspect = |(holds, span)| Suspect {
                    applies: self.terms().not(holds),
                    span,
                    label: Label::Plain("this is false"),
                };
                let suspects = conjuncts.into_iter().map(suspect).collect();
                let message =
                    format!("the instance `{path}` gets parameters outside the `where` of `{}`", reactor.name);
                self.check(holds, Failure { kind: FailureKind::Assumption, message, span: *span, suspects });
            }
        }
    }

    /// For a cell that is declared `:= any`, its value before the first step. A trace shows it as an input of the top
    /// reactor, so that a simulation can be given it.
    pub fn start(&mut self, instance: &str, variable: &Variable, cell: usize, slot: usize) -> Option<Term> {
        if variable.starts_unknown && !self.starts.contains_key(&slot) {
            let name = path("initial", &path(instance, &variable.cell_name(cell)));
            let (chosen, value) = self.choose_once(name.clone(), variable.ty.cell(cell));
            self.step.signals.push(Signal::new("", name, Role::Input, variable.ty.cell(cell).clone(), value));
            self.starts.insert(slot, chosen);
        }
        self.starts.get(&slot).copied()
    }
}
