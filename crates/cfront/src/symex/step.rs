//! One step of a reactor: from the values of its variables and of its state in C to the next ones.

use super::call::Call;
use super::flow::Flow;
use super::memory::Owner;
use super::pointer::Object;
use super::summary::Summary;
use super::value::Cell;
use super::{Environment, Footprint, Key, Machine, Settings};
use crate::sema::Reactor;
use crate::tree::*;
use crate::types::{Kind, Slot, Type};
use crate::{Effect, Event, Origin};
use cagen_declaration::Role;
use cagen_ir::{Term, Terms};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What is known at the start of a step.
#[derive(Clone, Debug, Default)]
pub struct Kept {
    /// A cell that is not listed has the value that its initialiser gives it.
    pub cells: BTreeMap<Key, Summary>,
    /// By position among the cells of the variables: those that have just one value.
    pub variables: BTreeMap<usize, i128>,
}

/// How a reactor's state in C is carried from step to step.
#[derive(Debug, Default)]
pub struct Plan {
    pub environment: Environment,
    pub kept: Kept,
    /// The first step is run by itself, with `init`, and `kept` holds only after it. A flag then leads the state.
    pub is_peeled: bool,
}

#[derive(Clone, Copy)]
pub enum Phase<'a> {
    /// Only `init`.
    Init,
    /// `init` and the first step.
    First,
    From(&'a Kept),
}

/// What a survey of one phase finds.
#[derive(Default)]
pub struct Surveyed {
    /// For each cell that may have changed, its values before and after.
    pub cells: Vec<(Key, Summary, Summary)>,
    /// The `state` variables that end with just one value.
    pub variables: BTreeMap<usize, i128>,
    /// Some run gets to its end.
    pub has_ended: bool,
    /// It checks, assumes and chooses nothing, and changes no variable.
    pub is_quiet: bool,
}

/// `arguments` are the cells of the variables, and then the parts of the state.
pub fn step(
    tree: &Tree,
    reactor: &Reactor,
    plan: &Plan,
    arguments: &[Term],
    terms: &mut Terms,
    settings: Settings,
) -> Effect {
    let (variables, state) = arguments.split_at(reactor.variables.iter().map(|(_, cells)| cells.len()).sum());
    let (started, parts) = if plan.is_peeled { (state[0], &state[1..]) } else { (Term::TRUE, state) };
    let mut outside_calls = 0;
    let mut run = |terms: &mut Terms, phase, entry, spare_choices| {
        let mut machine = Machine::new(tree, terms, Some(settings));
        (machine.path.entry, machine.outside_calls, machine.spare_choices) = (entry, outside_calls, spare_choices);
        let results =
            machine.carry(reactor, plan, phase, variables, parts).ok().filter(|_| machine.exhausted.is_none());
        outside_calls = machine.outside_calls;
        machine.finish(results.unwrap_or_else(|| [variables, parts].concat()))
    };
    if !plan.is_peeled {
        return run(terms, Phase::From(&plan.kept), Term::TRUE, FxHashMap::default());
    }
    let is_first = terms.not(started);
    let mut first = run(terms, Phase::First, is_first, FxHashMap::default());
    let mut spare_choices = FxHashMap::default();
    // Of one for `init` and one for the step, the step's is shared.
    for event in first.events.iter_mut().rev() {
        if let Event::Choose { var, name, origin: origin @ Origin::Environment(_), reached, .. } = event {
            spare_choices.entry(name.clone()).or_insert_with(|| {
                *reached = Term::TRUE;
                (*var, origin.clone())
            });
        }
    }
    let later = run(terms, Phase::From(&plan.kept), started, spare_choices);
    let mut results: Vec<Term> =
        later.results.iter().zip(&first.results).map(|(&a, &b)| terms.ite(started, a, b)).collect();
    results.insert(variables.len(), Term::TRUE);
    first.events.extend(later.events);
    first.probes.extend(later.probes);
    Effect { results, iterations: first.iterations.max(later.iterations), ..first }
}

/// Runs a phase on arbitrary values, and adds what it may do to `footprint`.
pub fn survey(tree: &Tree, reactor: &Reactor, phase: Phase, settings: Settings, footprint: &mut Footprint) -> Surveyed {
    let mut terms = Terms::default();
    let mut any = |word| {
        let var = terms.new_var(word);
        terms.var(var)
    };

    let slots =
        reactor.variables.iter().flat_map(|&(global, _)| tree.types.shape(&tree[global].ty).unwrap_or_default());
    let variables: Vec<Term> = slots.filter(|slot| slot.kind != Kind::Padding).map(|slot| any(slot.word())).collect();
    let kept = if let Phase::From(kept) = phase { Some(kept.cells.values()) } else { None };
    let parts: Vec<Term> = kept.into_iter().flatten().flat_map(Summary::parts).map(|(_, word)| any(word)).collect();
    let mut machine = Machine::new(tree, &mut terms, Some(settings));
    // What only `init` writes must not count as written by a step, or sizes and settings would seem to vary.
    let written_before = std::mem::take(&mut footprint.written);
    machine.footprint = Some(footprint);
    let ran = machine.run(reactor, phase, &variables, &parts);
    machine.note(|footprint| footprint.written.extend(written_before));
    let Ok(Ran { before, after, changes }) = ran else { return Surveyed::default() };
    let is_quiet = before == after && machine.events.is_empty();
    let states =
        state_cells(tree, reactor).filter_map(|(position, _)| Some((position, machine.terms.value(after[position])?)));
    let variables = states.collect();
    let summarised = |(key, slot, before, after): Change| {
        (key, machine.summary(slot, &before, true), machine.summary(slot, &after, true))
    };
    Surveyed { cells: changes.into_iter().map(summarised).collect(), variables, has_ended: true, is_quiet }
}

/// The positions and the initial values of the cells of the `state` variables.
fn state_cells<'a>(tree: &'a Tree, reactor: &'a Reactor) -> impl Iterator<Item = (usize, i128)> + 'a {
    let cells =
        reactor.variables.iter().flat_map(|(global, cells)| cells.iter().map(move |&initial| (*global, initial)));
    let states = cells.enumerate().filter(|(_, (global, _))| tree[*global].storage == Storage::Variable(Role::State));
    states.filter_map(|(position, (_, initial))| Some((position, initial?)))
}

/// A cell of the state in C, before and after.
type Change = (Key, Slot, Cell, Cell);

struct Ran {
    /// The cells of the variables.
    before: Vec<Term>,
    after: Vec<Term>,
    changes: Vec<Change>,
}

impl Machine<'_> {
    fn first_of(&mut self, global: GlobalId) -> Flow<usize> {
        self.cells(Object::Global(global))
            .map(|(first, _)| first)
            .or_else(|reason| self.give_up(self.tree[global].span, reason))
    }

    fn run(&mut self, reactor: &Reactor, phase: Phase, variables: &[Term], parts: &[Term]) -> Flow<Ran> {
        self.latest = self.tree[reactor.step].span;
        let (mut before, mut cells, mut parts) = (variables.to_vec(), Vec::new(), parts.iter().copied());
        let known: Vec<(usize, i128)> = match phase {
            Phase::From(kept) => kept.variables.clone().into_iter().collect(),
            _ => state_cells(self.tree, reactor).collect(),
        };
        known.into_iter().for_each(|(position, value)| before[position] = self.terms.constant(value));
        for (global, _) in &reactor.variables {
            let first = self.first_of(*global)?;
            for cell in first..first + self.memory.allocation_at(first).slots.as_deref().map_or(0, <[_]>::len) {
                match self.slot_of(cell).kind {
                    // The caller's struct may have anything between its fields.
                    Kind::Padding => self.memory.set(cell, Cell::UNDEFINED),
                    _ => cells.push(cell),
                }
            }
        }
        cells.iter().zip(&before).for_each(|(&cell, &value)| self.memory.set(cell, value.into()));
        if let Phase::From(kept) = phase {
            for (&(global, index), summary) in &kept.cells {
                let (first, value) = (self.first_of(global)?, summary.decode(self.terms, &mut parts));
                self.memory.set(first + index, value);
            }
        }
        let mark = self.memory.mark();
        let init = reactor.init.filter(|_| !matches!(phase, Phase::From(_)));
        for routine in init.into_iter().chain((!matches!(phase, Phase::Init)).then_some(reactor.step)) {
            if init.is_some() && routine == reactor.step {
                self.run_environment();
            }
            self.note(|footprint| footprint.called.insert(routine));
            self.inline(Call { routine, arguments: Vec::new(), result: &Type::Void, span: self.tree[routine].span })?;
        }
        let after = cells.iter().map(|&cell| self.memory.get(cell).value.term()).collect();
        let mut written = self.memory.changes(mark);
        // A survey also reports the cells that were written with the values they had.
        for &(global, index) in self.footprint.iter().flat_map(|footprint| &footprint.written) {
            let cell = self.globals.get(&global).map(|&id| self.memory.allocation(id).start + index);
            written.extend(cell.map(|cell| (cell, self.memory.get(cell).clone())));
        }
        written.sort_by_key(|(cell, _)| *cell);
        written.dedup_by_key(|(cell, _)| *cell);
        self.memory.undo(mark);
        let changes = written.iter().filter_map(|(cell, after)| self.change(*cell, after)).collect();
        written.into_iter().for_each(|(cell, value)| self.memory.set(cell, value));
        Ok(Ran { before, after, changes })
    }

    /// Absent for a variable, and where no read will see the value.
    fn change(&self, cell: usize, after: &Cell) -> Option<Change> {
        let (allocation, slot) = (self.memory.allocation_at(cell), self.slot_of(cell));
        let Owner::Global(global) = allocation.owner else { return None };
        let key = (global, cell - allocation.start);
        let environment = self.settings?.environment;
        let is_lost =
            if slot.volatile { !environment.steady.contains(&key) } else { environment.sets(self.tree, global, slot) };
        let is_kept = !is_lost
            && !matches!(self.tree[global].storage, Storage::Variable(_))
            && !matches!(self.tree[global].value, GlobalValue::Opaque);
        is_kept.then(|| (key, slot, self.memory.get(cell).clone(), after.clone()))
    }

    /// The next values of the variables and of the parts of the state.
    fn carry(
        &mut self,
        reactor: &Reactor,
        plan: &Plan,
        phase: Phase,
        variables: &[Term],
        parts: &[Term],
    ) -> Flow<Vec<Term>> {
        let Ran { after: mut results, changes, .. } = self.run(reactor, phase, variables, parts)?;
        // The survey has covered every run, but nothing rests on that.
        let mut foreseen = Vec::new();
        for (&position, &value) in &plan.kept.variables {
            let value = self.terms.constant(value);
            foreseen.push(self.terms.eq(results[position], value));
        }
        for (_, slot, before, after) in changes.into_iter().filter(|change| !plan.kept.cells.contains_key(&change.0)) {
            let (before, after) = (self.summary(slot, &before, true), self.lasting(&after, true));
            let is_same = before.parts().next().is_none();
            foreseen.push(if is_same { before.encode(self.terms, &after).1 } else { Term::FALSE });
        }
        for (&(global, index), summary) in &plan.kept.cells {
            let first = self.first_of(global)?;
            let cell = self.lasting(&self.memory.get(first + index).clone(), true);
            let (parts, fits) = summary.encode(self.terms, &cell);
            results.extend(parts);
            foreseen.push(fits);
        }
        let foreseen = self.terms.conjunction(foreseen);
        let unforeseen = self.terms.not(foreseen);
        self.exclude(unforeseen, self.tree[reactor.step].span, |_| {
            "the state that this keeps in C could not be worked out".to_owned()
        })?;
        Ok(results)
    }
}
