//! The obligations on contracts, functions and information flow, each as the order of events in one step.

use super::builder::{Builder, Cells, Focus};
use super::monitor::{Afterlife, Monitor};
use super::{Action, Call, Failure, FailureKind, Label, Suspect};
use cagen_cfront::{Callee, FunctionId};
use cagen_declaration::Role;
use cagen_engine::{Limits, Stop};
use cagen_ir::Term;
use cagen_model::{ContractId, Depth, ReactorId};

/// The instances that hold the two runs of a noninterference obligation.
pub const RUNS: [&str; 2] = ["run1", "run2"];

impl Builder<'_> {
    /// A reactor, with a body or composed, keeps one of its contracts.
    pub fn fulfilment(&mut self, id: ReactorId, binding: usize, depth: Depth, limits: &Limits) -> Result<(), Stop> {
        let reactor = self.model.reactor(id);
        let binding = &reactor.contracts[binding];
        let inputs = self.choose_inputs(reactor);
        let mut monitor = self.enable_bound("", binding, &inputs, Afterlife::RunEnds);
        self.assume_engaged(&monitor);
        let wired = self.run(id, "", depth, &inputs, limits)?;
        let outputs = self.bound(binding, Role::Output, |port| wired.whole(0, port));
        self.advance(&mut monitor, outputs);
        self.check_guarantee(&mut monitor);
        Ok(())
    }

    fn check_guarantee(&mut self, monitor: &mut Monitor) {
        match self.focus.clone() {
            Focus::Whole => {
                let failure = self.broken_guarantee(monitor);
                self.check(monitor.view.kept, failure);
            }
            Focus::Requirements(places) => self.check_requirements(monitor, |span| places.contains(&span)),
            Focus::Goals => {
                self.assume(monitor.view.kept, String::new());
                self.add_contract_goals(monitor);
            }
        }
    }

    /// As [`Builder::fulfilment`] of a contract that says nothing.
    pub fn no_errors(&mut self, id: ReactorId, depth: Depth, limits: &Limits) -> Result<(), Stop> {
        let inputs = self.choose_inputs(self.model.reactor(id));
        self.run(id, "", depth, &inputs, limits).map(drop)
    }

    pub fn refinement(&mut self, id: ContractId, binding: usize) {
        let contract = self.model.contract(id);
        let binding = &contract.refines[binding];
        let inputs = self.choose_all(&contract.variables, Role::Input);
        let mut parent = self.enable_bound("", binding, &inputs, Afterlife::RunEnds);
        self.assume_engaged(&parent);

        let mut child = self.enable("", id, inputs, Afterlife::RunEnds);
        let message =
            format!("`{}` assumes more than `{}`, which allows these inputs", contract.name, parent.contract.name);
        let failure = self.unmet_assumption(&mut child, message, binding.span);
        let engaged = self.terms().not(child.view.released);
        self.check(engaged, failure);

        let outputs = self.choose_all(&contract.variables, Role::Output);
        let bound = self.bound(binding, Role::Output, |port| outputs[port.variable].clone());
        self.advance(&mut child, outputs);
        self.assume(child.view.kept, format!("the guarantee of `{}` is kept", contract.name));
        self.advance(&mut parent, bound);
        self.check_guarantee(&mut parent);
    }

    pub fn function(&mut self, function: FunctionId) {
        let (callee, instance) = (Callee::Function(function), String::new());
        self.step.actions.push(Action::Call(Call {
            callee,
            instance,
            guard: Term::TRUE,
            arguments: Vec::new(),
            results: Vec::new(),
        }));
    }

    /// Two copies get the same inputs, but for the secret ones. Contracts play no part: a secret must also stay
    /// safe from an environment that breaks their assumptions.
    pub fn noninterference(&mut self, id: ReactorId, property: usize, limits: &Limits) -> Result<(), Stop> {
        let reactor = self.model.reactor(id);
        let property = &reactor.noninterference[property];
        self.step.is_paired = true;
        let mut inputs: [Vec<Cells>; 2] = Default::default();
        for (index, variable) in reactor.variables.iter().enumerate() {
            let [first, second] = match (variable.role, property.secrets.contains(&index)) {
                (Role::Input, true) => RUNS.map(|run| self.choose_cells(run, variable)),
                (Role::Input, false) => {
                    let shared = self.choose_cells("", variable);
                    [shared.clone(), shared]
                }
                _ => Default::default(),
            };
            inputs[0].push(first);
            inputs[1].push(second);
        }
        inputs.iter().for_each(|inputs| self.assume_allowed(reactor, inputs));
        let mut run = |run: usize| self.run(id, RUNS[run], Depth::Bodies, &inputs[run], limits);
        let (first, second) = (run(0)?, run(1)?);

        let (mut suspects, mut all_agree) = (Vec::new(), Term::TRUE);
        for &(variable, span) in &property.observed {
            let cells = first.own(0, variable).into_iter().zip(second.own(0, variable));
            let equal: Cells = cells.map(|(a, b)| self.terms().eq(a, b)).collect();
            let agree = self.terms().conjunction(equal);
            all_agree = self.terms().and(all_agree, agree);
            suspects.push(Suspect {
                applies: self.terms().not(agree),
                span,
                label: Label::Plain("this differs between the two runs"),
            });
        }
        let message =
            format!("`{}` is violated: two runs that differ only in secret inputs can be told apart", property.name);
        self.check(all_agree, Failure { kind: FailureKind::Property, message, span: property.span, suspects });
        Ok(())
    }
}
