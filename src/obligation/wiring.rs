//! One step of a reactor: bodies run, wires carry values, and contracts stand in for the instances that have them.

use super::builder::{Builder, Cells};
use super::monitor::Afterlife;
use super::{Action, Call, Failure, FailureKind};
use crate::cfront::{BodyId, Callee, FaultKind};
use crate::declaration::{Role, Scalar, Variable};
use crate::ir::{Term, Word};
use crate::model::{Behaviour, Binding, Depth, Flat, Part, Port, Reactor, ReactorId, Task, path};
use std::collections::BTreeMap;

/// The values of a reactor's step, at all levels.
pub struct Wired<'m> {
    pub flat: Flat,
    reactors: &'m [Reactor],
    /// By slot.
    values: Vec<Option<Term>>,
}

impl Wired<'_> {
    /// All cells of a port's variable, as `part` names it; none for state that contracts hide.
    pub fn whole(&self, part: usize, port: Port) -> Cells {
        self.values[self.flat.slots_of(self.reactors, part, Port { cell: None, ..port })]
            .iter()
            .flatten()
            .copied()
            .collect()
    }

    pub fn own(&self, part: usize, variable: usize) -> Cells {
        self.whole(part, Port { instance: None, variable, cell: None })
    }

    fn set(&mut self, part: usize, variable: usize, cells: &[Term]) {
        let slots = self.values[self.flat.parts[part].slots[variable]..].iter_mut();
        slots.zip(cells).for_each(|(slot, &cell)| *slot = Some(cell));
    }
}

impl<'m> Builder<'m> {
    /// Runs `top` on its `inputs`, by variable, as the instance `root`. Afterwards the run goes on only if all
    /// instances kept their guarantees.
    pub fn run(&mut self, top: ReactorId, root: &str, depth: Depth, inputs: &[Cells]) -> Wired<'m> {
        let (flat, reactors) = (self.model.flatten(top, depth), &self.model.reactors[..]);
        let mut wired = Wired { values: vec![None; flat.slots], flat, reactors };
        for part in &mut wired.flat.parts {
            part.path = if part.path.is_empty() { root.to_owned() } else { path(root, &part.path) };
        }
        inputs.iter().enumerate().for_each(|(variable, cells)| wired.set(0, variable, cells));
        self.fix_idle_state(&mut wired);

        // By slot: all instances that the value comes from within this step kept their guarantees.
        let mut trusted = vec![Term::TRUE; wired.flat.slots];
        let (mut delays, mut promises) = (Vec::new(), Vec::new());
        let feeds_all_later = bottlenecks(&wired.flat, reactors);
        for task in wired.flat.schedule.clone() {
            match task {
                Task::Carry(link) => {
                    let link = &wired.flat.links[link];
                    let owner = &wired.flat.parts[link.owner];
                    let reactor = &reactors[owner.reactor.0];
                    let (variable, name) =
                        (reactor.variable(reactors, link.target), port_name(reactor, reactors, link.target));
                    let (name, word) = (path(&owner.path, &name), variable.ty.scalar.word());
                    let value = match link.delay {
                        Some(initial) => {
                            let memory = self.memory(format!("{name}.delayed"), word, initial);
                            delays.push((memory, link.from));
                            memory.value
                        }
                        None => {
                            trusted[link.to] = trusted[link.from];
                            wired.values[link.from].expect("a wire's source comes first")
                        }
                    };
                    wired.values[link.to] = Some(self.define(name, word, value, Some(link.span)));
                }
                Task::Run(index) => {
                    let slots = slot_range(&wired.flat.parts[index], reactors);
                    let name = wired.flat.parts[index].path.clone();
                    let reached = self.terms().conjunction(trusted[slots.clone()].iter().copied());
                    let reached = match self.step.terms.op(reached) {
                        crate::ir::Op::Binary(..) => self.define(path(&name, "reached"), Word::BOOL, reached, None),
                        _ => reached,
                    };
                    let reactor = &reactors[wired.flat.parts[index].reactor.0];
                    let kept = match reactor.behaviour {
                        Behaviour::Body(body)
                            if index == 0 || depth == Depth::Bodies || reactor.contracts.is_empty() =>
                        {
                            self.run_body(&mut wired, index, body, reached);
                            Term::TRUE
                        }
                        _ => self.stand_in(&mut wired, index, reached),
                    };
                    let sound = self.terms().and(reached, kept);
                    if feeds_all_later[index] {
                        // Nothing later is reached otherwise, so the run may as well end here, which helps checkers.
                        self.assume(sound, format!("`{name}` and all that feed it keep their guarantees"));
                    } else {
                        promises.push(kept);
                    }
                    trusted[slots].fill(if feeds_all_later[index] { Term::TRUE } else { sound });
                }
            }
        }
        let all_kept = self.terms().conjunction(promises);
        self.assume(all_kept, "all instances keep their guarantees".to_owned());
        for (memory, source) in delays {
            self.store(memory, wired.values[source].expect("every port has a value by the end of the step"));
        }
        self.show_all(&wired);
        wired
    }

    /// Nothing writes a state variable of a composed reactor.
    fn fix_idle_state(&mut self, wired: &mut Wired) {
        for part in 0..wired.flat.parts.len() {
            let Part { reactor, leaf: false, .. } = wired.flat.parts[part] else { continue };
            for (index, variable) in self.model.reactor(reactor).variables.iter().enumerate() {
                if variable.role == Role::State {
                    let cells: Cells = variable.initial.iter().map(|&value| self.terms().constant(value)).collect();
                    wired.set(part, index, &cells);
                }
            }
        }
    }

    /// The inputs of an unnamed top reactor were shown when they were chosen.
    fn show_all(&mut self, wired: &Wired) {
        for (index, part) in wired.flat.parts.iter().enumerate() {
            for (position, variable) in self.model.reactor(part.reactor).variables.iter().enumerate() {
                if !(part.path.is_empty() && variable.role == Role::Input) {
                    self.show(&part.path, variable, &wired.own(index, position));
                }
            }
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
                let (name, word) = (variable.cell_name(cell), variable.ty.scalar.word());
                let before = self.memory(path(&instance, &format!("last.{name}")), word, initial);
                let (result, after) = self.variable(path(&instance, &name), word);
                self.store(before, after);
                call.arguments.push(before.value);
                call.results.push(Some(result));
                after
            });
            wired.set(part, index, &results.collect::<Cells>());
        }
        self.step.actions.push(Action::Call(call));
        for (index, variable) in variables.iter().enumerate().filter(|(_, variable)| variable.role != Role::Input) {
            self.check_listed(&instance, variable, &wired.own(part, index), guard);
        }
    }

    fn check_listed(&mut self, instance: &str, variable: &Variable, cells: &[Term], reached: Term) {
        let ty @ Scalar::Enum(_) = &variable.ty.scalar else { return };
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
        for (monitor, binding) in monitors.iter_mut().zip(&reactor.contracts) {
            let outputs = self.bound_results(binding, &arbitrary);
            self.advance(monitor, outputs);
        }
        self.terms().conjunction(monitors.iter().map(|monitor| monitor.view.kept))
    }

    /// Arbitrary values for a reactor's outputs and for all else that its contracts take for an output.
    pub fn choose_results(&mut self, instance: &str, reactor: &Reactor) -> BTreeMap<Port, Cells> {
        let reactors = &self.model.reactors;
        let own = (0..reactor.variables.len()).map(|variable| Port { instance: None, variable, cell: None });
        let outputs = own.filter(|port| reactor.variables[port.variable].role == Role::Output);
        let bound =
            reactor.contracts.iter().flat_map(|binding| &binding.ports).map(|&port| Port { cell: None, ..port });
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

    pub fn bound_results(&self, binding: &Binding, results: &BTreeMap<Port, Cells>) -> Vec<Cells> {
        self.bound(binding, Role::Output, |port| results[&Port { cell: None, ..port }].clone())
    }
}

fn port_name(reactor: &Reactor, reactors: &[Reactor], port: Port) -> String {
    let owner = port.instance.map_or("", |instance| &reactor.instances()[instance].name);
    path(owner, &reactor.variable(reactors, port).cell_name(port.cell.unwrap_or(0)))
}

fn slot_range(part: &Part, reactors: &[Reactor]) -> std::ops::Range<usize> {
    let first = part.slots.first().copied().unwrap_or(0);
    first..first + reactors[part.reactor.0].variables.iter().map(|variable| variable.ty.cells()).sum::<usize>()
}

/// By part: whether it feeds, directly or not, every part that runs after it.
fn bottlenecks(flat: &Flat, reactors: &[Reactor]) -> Vec<bool> {
    // By slot: the turn of the part that the value comes from within the step.
    let mut origins = vec![None; flat.slots];
    let mut turns = Vec::new();
    for task in &flat.schedule {
        match *task {
            Task::Carry(link) if flat.links[link].delay.is_none() => {
                origins[flat.links[link].to] = origins[flat.links[link].from]
            }
            Task::Carry(_) => {}
            Task::Run(part) => {
                let slots = &mut origins[slot_range(&flat.parts[part], reactors)];
                let latest_feeder: Option<usize> = slots.iter().copied().max().flatten();
                slots.fill(Some(turns.len()));
                turns.push((part, latest_feeder));
            }
        }
    }
    let mut result = vec![false; flat.parts.len()];
    let mut least_fed = Some(usize::MAX);
    for (turn, &(part, latest_feeder)) in turns.iter().enumerate().rev() {
        result[part] = least_fed >= Some(turn);
        least_fed = least_fed.min(latest_feeder);
    }
    result
}
