//! One step of a reactor: its parts run in the order of its wires, which carry values between them.

use super::builder::{Builder, Cells, Memory};
use super::{Signal, Watch};
use cagen_declaration::Role;
use cagen_engine::{Limits, Stop};
use cagen_ir::{Op, Term, Word};
use cagen_model::{Depth, Flat, Link, Part, Port, Reactor, ReactorId, Task, path};

/// The values of a reactor's step, at all levels.
pub struct Wired<'m> {
    pub flat: Flat,
    reactors: &'m [Reactor],
    /// By slot.
    values: Vec<Option<Term>>,
    /// What the bodies keep in C.
    pub c_state: Vec<Signal>,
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

    pub fn set(&mut self, part: usize, variable: usize, cells: &[Term]) {
        let slots = self.values[self.flat.parts[part].slots[variable]..].iter_mut();
        slots.zip(cells).for_each(|(slot, &cell)| *slot = Some(cell));
    }
}

impl<'m> Builder<'m> {
    /// Runs `top` on its `inputs`, by variable, as the instance `root`. Afterwards the run goes on only if all
    /// instances kept their guarantees.
    pub fn run(
        &mut self,
        top: ReactorId,
        root: &str,
        depth: Depth,
        inputs: &[Cells],
        limits: &Limits,
    ) -> Result<Wired<'m>, Stop> {
        let mut watch = Watch::new(limits);
        let (flat, reactors) = (self.model.flatten(top, depth), &self.model.reactors[..]);
        let mut wired = Wired { values: vec![None; flat.slots], flat, reactors, c_state: Vec::new() };
        for part in wired.flat.parts.iter_mut().filter(|_| !root.is_empty()) {
            part.path = if part.path.is_empty() { root.to_owned() } else { path(root, &part.path) };
        }
        inputs.iter().enumerate().for_each(|(variable, cells)| wired.set(0, variable, cells));
        self.fix_idle_state(&mut wired);
        self.fix_constants(&mut wired);
        self.check_settings(&wired);

        // By slot: all instances that the value comes from within this step kept their guarantees.
        let mut trusted = vec![Term::TRUE; wired.flat.slots];
        let (mut delays, mut promises) = (Vec::new(), Vec::new());
        let feeds_all_later = bottlenecks(&wired.flat, reactors);
        for task in wired.flat.schedule.clone() {
            watch.look()?;
            match task {
                Task::Carry(link) => {
                    let Link { from, to, .. } = wired.flat.links[link];
                    match self.carry(&mut wired, link) {
                        Some(memory) => delays.push((memory, from)),
                        None => trusted[to] = trusted[from],
                    }
                }
                Task::Run(part) => {
                    let (slots, name) =
                        (slot_range(&wired.flat.parts[part], reactors), wired.flat.parts[part].path.clone());
                    let reached = self.terms().conjunction(trusted[slots.clone()].iter().copied());
                    let reached = match self.step.terms.op(reached) {
                        Op::Binary(..) => self.define(path(&name, "reached"), Word::BOOL, reached, None),
                        _ => reached,
                    };
                    let kept = self.run_part(&mut wired, part, depth, reached);
                    let sound = self.terms().and(reached, kept);
                    if feeds_all_later[part] {
                        // Nothing later is reached otherwise, so the run may as well end here, which helps checkers.
                        self.assume(sound, format!("`{name}` and all that feed it keep their guarantees"));
                    } else {
                        promises.push(kept);
                    }
                    trusted[slots].fill(if feeds_all_later[part] { Term::TRUE } else { sound });
                }
            }
        }
        let all_kept = self.terms().conjunction(promises);
        self.assume(all_kept, "all instances keep their guarantees".to_owned());
        for (memory, source) in delays {
            self.store(memory, wired.values[source].expect("every port has a value by the end of the step"));
        }
        self.show_all(&wired);
        self.step.signals.append(&mut wired.c_state);
        Ok(wired)
    }

    /// Gives a link's target its value. For a delayed link, yields the register that is to take its source's.
    fn carry(&mut self, wired: &mut Wired, link: usize) -> Option<Memory> {
        let (link, reactors) = (&wired.flat.links[link], wired.reactors);
        let owner = &wired.flat.parts[link.owner];
        let reactor = &reactors[owner.reactor.0];
        let name = path(&owner.path, &reactor.port_name(reactors, link.target));
        let word = reactor.variable(reactors, link.target).ty.cell(link.target.cell.unwrap_or(0)).word();
        let memory = link.delay.map(|initial| self.memory(format!("{name}.delayed"), word, initial));
        let value = memory.map(|memory| memory.value).or(wired.values[link.from]).expect("a wire's source comes first");
        wired.values[link.to] = Some(self.define(name, word, value, Some(link.span)));
        memory
    }

    /// Gives constants and parameters to the ports that wires carry them to, at all levels.
    fn fix_constants(&mut self, wired: &mut Wired) {
        for &(slot, value) in &wired.flat.constants {
            wired.values[slot] = Some(self.terms().constant(value));
        }
        for link in &wired.flat.links {
            let owner = self.model.reactor(wired.flat.parts[link.owner].reactor);
            if owner.variable(wired.reactors, link.target).is_parameter() {
                wired.values[link.to] = wired.values[link.from];
            }
        }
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
