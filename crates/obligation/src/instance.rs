//! One step of a part that runs as a whole: its body, or its contracts standing in for it.

use super::builder::{Builder, Cells};
use super::monitor::{Afterlife, Monitor};
use super::wiring::Wired;
use super::{Action, Call, Failure, FailureKind, Signal};
use cagen_cfront::{BodyId, Callee, FaultKind, Shown, StateCell};
use cagen_declaration::{Role, Scalar, Variable};
use cagen_ir::{Format, Term, Word};
use cagen_model::{Behaviour, Binding, Depth, Part, Port, Reactor, path};
use std::collections::BTreeMap;

impl<'m> Builder<'m> {
    /// Yields whether the part keeps the contracts that stand in for it, if any do. It is judged only if `reached`.
    pub fn run_part(&mut self, wired: &mut Wired, part: usize, depth: Depth, reached: Term) -> Term {
        let reactor = self.model.reactor(wired.flat.parts[part].reactor);
        match reactor.behaviour {
            Behaviour::Body(body) if part == 0 || depth.opens(reactor) => {
                self.run_body(wired, part, body, reached);
                Term::TRUE
            }
            _ => self.stand_in(wired, part, reached),
        }
    }

    fn run_body(&mut self, wired: &mut Wired, part: usize, body: BodyId, guard: Term) {
        let instance = wired.flat.parts[part].path.clone();
        let variables = &self.model.reactor(wired.flat.parts[part].reactor).variables;
        let mut call = Call {
            callee: Callee::Body(body),
            instance: instance.clone(),
            guard,
            arguments: Vec::new(),
            results: Vec::new(),
        };
        for (index, variable) in variables.iter().enumerate() {
            if variable.role == Role::Input {
                call.arguments.extend(wired.own(part, index));
                call.results.resize(call.arguments.len(), None);
                continue;
            }
            let results = variable.initial.iter().enumerate().map(|(cell, &initial)| {
                let start = self.start(&instance, variable, cell, wired.flat.parts[part].slots[index] + cell);
                self.keep(&mut call, &variable.cell_name(cell), variable.ty.cell(cell).word(), initial, start)
            });
            wired.set(part, index, &results.collect::<Cells>());
        }
        for StateCell { name, word, initial, shown, .. } in &self.model.program.state(body).cells {
            // A variable of the reactor may hide a global of the same name.
            let root = name.split(['.', '[']).next().unwrap_or_default();
            let name = if variables.iter().any(|it| it.name == root) { format!("::{name}") } else { name.clone() };
            let value = self.keep(&mut call, &name, *word, *initial, None);
            let (ty, names) = match shown {
                Shown::Hidden => continue,
                Shown::Bool => (Scalar::Bool, None),
                Shown::Number => (Scalar::Int(*word), None),
                Shown::Float => (Scalar::of(*word, Format::of_bits(word.bits)), None),
                Shown::Named(names) => (Scalar::Int(*word), Some(names.clone())),
            };
            wired.c_state.push(Signal { names, ..Signal::new(&instance, name, Role::State, ty, value) });
        }
        self.step.actions.push(Action::Call(call));
        for (index, variable) in variables.iter().enumerate().filter(|(_, variable)| variable.role != Role::Input) {
            self.check_listed(&instance, variable, &wired.own(part, index), guard);
        }
    }

    /// Passes a register through the call, and yields its value afterwards.
    fn keep(&mut self, call: &mut Call, name: &str, word: Word, initial: i128, start: Option<Term>) -> Term {
        let before = self.memory(path(&call.instance, &format!("last.{name}")), word, initial);
        let (result, after) = self.variable(path(&call.instance, name), word);
        self.store(before, after);
        call.arguments.push(self.starting_with(start, before.value));
        call.results.push(Some(result));
        after
    }

    fn check_listed(&mut self, instance: &str, variable: &Variable, cells: &[Term], reached: Term) {
        let Some(ty @ Scalar::Enum(_)) = variable.ty.innermost().as_scalar() else { return };
        for (cell, &value) in cells.iter().enumerate() {
            let listed = self.terms().in_range(value, ty.values());
            let holds = self.terms().implies(reached, listed);
            let message = format!(
                "`{}` ends the step with a value that `{ty}` does not list",
                path(instance, &variable.cell_name(cell))
            );
            let kind = FailureKind::Code(FaultKind::Error);
            self.check(holds, Failure { kind, message, span: variable.span, suspects: Vec::new() });
        }
    }

    /// Replaces an instance by its contracts, and yields whether it keeps them.
    fn stand_in(&mut self, wired: &mut Wired, part: usize, reached: Term) -> Term {
        let Part { reactor, span, .. } = wired.flat.parts[part];
        let (instance, reactor) = (wired.flat.parts[part].path.clone(), self.model.reactor(reactor));
        let inputs: Vec<Cells> = (0..reactor.variables.len()).map(|variable| wired.own(part, variable)).collect();
        let mut monitors = Vec::new();
        for binding in &reactor.contracts {
            let mut monitor = self.enable_bound(&instance, binding, &inputs, Afterlife::RunEnds);
            let failure = self.misused_instance(&mut monitor, span);
            let engaged = self.terms().not(monitor.view.released);
            let holds = self.terms().implies(reached, engaged);
            self.check(holds, failure);
            monitors.push(monitor);
        }
        let arbitrary = self.choose_results(&instance, reactor);
        for (port, cells) in arbitrary.iter().filter(|(port, _)| port.instance.is_none()) {
            wired.set(part, port.variable, cells);
        }
        self.advance_all(reactor, &mut monitors, &arbitrary)
    }

    /// Arbitrary values for a reactor's outputs and for all else that its contracts take for an output.
    pub fn choose_results(&mut self, instance: &str, reactor: &Reactor) -> BTreeMap<Port, Cells> {
        let reactors = &self.model.reactors;
        let own = (0..reactor.variables.len()).map(|variable| Port { instance: None, variable, cell: None });
        let outputs = own.filter(|port| reactor.variables[port.variable].role == Role::Output);
        let bound = reactor.contracts.iter().flat_map(Binding::ports).map(|(_, port)| Port { cell: None, ..port });
        let bound =
            bound.filter(|port| port.instance.is_some() || reactor.variables[port.variable].role != Role::Input);
        let mut results = BTreeMap::new();
        for port in outputs.chain(bound) {
            let owner =
                port.instance.map_or(instance.to_owned(), |inner| path(instance, &reactor.instances()[inner].name));
            results.entry(port).or_insert_with(|| self.choose_cells(&owner, reactor.variable(reactors, port)));
        }
        results
    }

    /// Shows the `results` to the monitors of all of a reactor's contracts, and yields whether all are kept.
    pub fn advance_all(
        &mut self,
        reactor: &Reactor,
        monitors: &mut [Monitor<'m>],
        results: &BTreeMap<Port, Cells>,
    ) -> Term {
        for (monitor, binding) in monitors.iter_mut().zip(&reactor.contracts) {
            let outputs = self.bound(binding, Role::Output, |port| results[&Port { cell: None, ..port }].clone());
            self.advance(monitor, outputs);
        }
        self.terms().conjunction(monitors.iter().map(|monitor| monitor.view.kept))
    }
}
