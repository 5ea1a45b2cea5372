//! Steps that watch instead of proving: they go on after a contract is released or violated.

use super::builder::{Builder, Cells};
use super::monitor::{Afterlife, Monitor};
use super::watch::unlimited;
use super::wiring::Wired;
use super::{PropertyView, Step};
use cagen_declaration::{Role, Variable};
use cagen_ir::{Term, Word};
use cagen_model::{Behaviour, ContractId, Depth, Formula, Model, ReactorId, Selection, Setting};
use cagen_source::{Diagnostic, Span};
use std::collections::BTreeSet;

/// The one configuration in which a reactor is run. Fails if a part of it has no body.
pub fn run_setting(model: &Model, id: ReactorId, selection: &Selection) -> Result<Setting, Diagnostic> {
    let (top, flat) = (model.reactor(id), model.flatten(id, Depth::Bodies));
    let reactors = || flat.parts.iter().map(|part| model.reactor(part.reactor));
    if let Some(external) = reactors().find(|reactor| matches!(reactor.behaviour, Behaviour::Extern)) {
        return Err(Diagnostic::error(
            external.span,
            format!("`{}` is `extern`, so it has no body to run", external.name),
        ));
    }
    let contracts = reactors().flat_map(|reactor| &reactor.contracts).map(|binding| binding.contract).collect();
    model.only_setting(&contracts, selection, top.span)
}

/// The real bodies of a reactor on chosen inputs, with the monitors of all contracts and the atoms of all `ltl`
/// properties, at all levels. The monitors' checks come last.
pub fn simulation(model: &Model, id: ReactorId, selection: &Selection) -> Result<Step, Diagnostic> {
    let (top, setting) = (model.reactor(id), run_setting(model, id, selection)?);
    let mut builder = Builder::new(model, &setting);
    let inputs = builder.choose_inputs(top);
    let wired = unlimited(|limits| builder.run(id, "", Depth::Bodies, &inputs, limits));

    let mut monitors = Vec::new();
    for (index, part) in wired.flat.parts.iter().enumerate() {
        let reactor = model.reactor(part.reactor);
        let values: Vec<Cells> = (0..reactor.variables.len()).map(|variable| wired.own(index, variable)).collect();
        for binding in &reactor.contracts {
            let mut monitor = builder.enable_bound(&part.path, binding, &values, Afterlife::RunGoesOn);
            let outputs = builder.bound(binding, Role::Output, |port| wired.whole(index, port));
            builder.advance(&mut monitor, outputs);
            monitors.push((monitor, part.span));
        }
        let engaged = builder.engaged(monitors.iter().rev().take(reactor.contracts.len()).map(|(monitor, _)| monitor));
        builder.watch_properties(&wired, index, engaged);
    }
    let top_released =
        builder.terms().disjunction(monitors[..top.contracts.len()].iter().map(|top| top.0.view.released));
    // Instances first: they are the cause of what the top reactor's monitors see.
    monitors.rotate_left(top.contracts.len());
    for (monitor, span) in &mut monitors {
        if !monitor.view.instance.is_empty() {
            builder.watch_assumption(monitor, top_released, *span);
        }
        builder.watch_guarantee(monitor);
    }
    Ok(builder.step)
}

/// One contract on chosen inputs and outputs.
pub fn monitoring(model: &Model, id: ContractId, selection: &Selection) -> Result<Step, Diagnostic> {
    let contract = model.contract(id);
    let setting = model.only_setting(&BTreeSet::from([id]), selection, contract.span)?;
    let mut builder = Builder::new(model, &setting);
    // A monitor is told its parameters, like any other input.
    let given: Vec<_> = contract.variables.iter().map(|it| Variable { starts_unknown: false, ..it.clone() }).collect();
    let [inputs, outputs] = [Role::Input, Role::Output].map(|role| builder.choose_all(&given, role));
    let mut monitor = builder.enable("", id, inputs, Afterlife::RunGoesOn);
    builder.advance(&mut monitor, outputs);
    builder.watch_guarantee(&mut monitor);
    Ok(builder.step)
}

impl Builder<'_> {
    fn watch_properties(&mut self, wired: &Wired, part: usize, engaged: Term) {
        let (instance, id) = (&wired.flat.parts[part].path, wired.flat.parts[part].reactor);
        let reactor = self.model.reactor(id);
        for (index, property) in reactor.temporal.iter().enumerate() {
            let (mut reading, mut atoms) = (self.read_property(property, wired, part), Vec::new());
            for formula in &property.formulas {
                if let &Formula::Atom(atom) = formula {
                    let value = reading.value(self, atom);
                    atoms.push(self.define("ltl.atom".to_owned(), Word::BOOL, value, None));
                }
            }
            let engaged = self.define("ltl.engaged".to_owned(), Word::BOOL, engaged, None);
            let instance = instance.to_owned();
            self.step.properties.push(PropertyView { instance, reactor: id, property: index, atoms, engaged });
        }
    }

    pub fn watch_guarantee(&mut self, monitor: &mut Monitor) {
        let holds = self.terms().or(monitor.view.released, monitor.view.kept);
        let failure = self.broken_guarantee(monitor);
        self.check(holds, failure);
    }

    pub fn watch_assumption(&mut self, monitor: &mut Monitor, excused: Term, instance: Span) {
        let terms = self.terms();
        let alive = terms.disjunction(monitor.view.active_before.iter().copied());
        let just_released = terms.and(alive, monitor.view.released);
        let holds = terms.implies(just_released, excused);
        let failure = self.misused_instance(monitor, instance);
        self.check(holds, failure);
    }
}
