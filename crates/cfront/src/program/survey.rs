//! Works out a reactor's state in C: which cells of which globals its steps change, and what they may come to hold.
//!
//! Steps are run on summaries of the cells until those stop growing. Which globals other code owns depends on what the
//! runs call and write, and the runs depend on that, so this is repeated until both agree.

use super::others::{self, Writers};
use crate::sema::Reactor;
use crate::symex::{self, Environment, Footprint, Kept, Key, Part, Phase, Plan, Settings, Summary};
use crate::tree::math::Math;
use crate::tree::*;
use crate::types::{Flavour, Integer, Kind, Type};
use crate::{Assumption, AssumptionKind, Shown, State, StateCell};
use cagen_declaration::Role;
use cagen_ir::Word;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// From this round on, a global that changes in a new cell is taken to change in all that are written.
const SPREADING_ROUND: usize = 4;
/// From this round on, every written cell is taken to have any value.
const LAST_PRECISE_ROUND: usize = 24;

#[derive(Debug, Default)]
pub struct Survey {
    pub plan: Plan,
    pub footprint: Footprint,
    pub written: BTreeSet<GlobalId>,
    pub state: State,
}

struct Surveyor<'a> {
    tree: &'a Tree,
    reactor: &'a Reactor,
    settings: Settings<'a>,
    footprint: &'a mut Footprint,
    kept: Kept,
    /// Of the kept cells, at the start of the first step.
    start: BTreeMap<Key, Summary>,
}

pub fn survey(tree: &Tree, reactor: &Reactor, settings: Settings) -> Survey {
    let own = tree.closure(reactor.init.into_iter().chain([reactor.step]));
    let mut survey = Survey::default();
    let (mut start, mut writers) = (BTreeMap::new(), Writers::new());
    while needs_runs(tree, reactor, &own) {
        let Survey { plan, footprint, written, .. } = &mut survey;
        let settings = Settings { environment: &plan.environment, ..settings };
        let mut surveyor =
            Surveyor { tree, reactor, settings, footprint, kept: Kept::default(), start: BTreeMap::new() };
        plan.is_peeled = surveyor.explore();
        (plan.kept, start) = (surveyor.kept, surveyor.start);
        *written = footprint.written.iter().map(|key| key.0).filter(|&global| tree[global].is_shared()).collect();
        if own.globals.iter().any(|&global| tree[global].is_shared() && !tree[global].is_constant()) {
            let links = plan.kept.cells.iter().flat_map(|(key, cell)| cell.globals().map(|target| (key.0, target)));
            writers = others::writers(tree, &own, &footprint.called, &links.collect::<Vec<_>>());
        }
        let is_steady = |(global, _): &&Key| {
            let is_defined = matches!(tree[*global].value, GlobalValue::Given(_));
            is_defined
                && footprint.volatile.contains(global)
                && !footprint.lent.contains(global)
                && !writers.contains_key(global)
        };
        let arbitrary = others::owned(tree, &writers, &footprint.written);
        let environment =
            Environment { arbitrary, steady: footprint.written.iter().filter(is_steady).copied().collect() };
        let earlier = std::mem::replace(&mut plan.environment, environment);
        let mut changed = earlier.arbitrary.symmetric_difference(&plan.environment.arbitrary);
        if earlier.steady == plan.environment.steady && !changed.any(|it| footprint.touched.contains(&it.global)) {
            break;
        }
    }
    if survey.footprint.called.is_empty() {
        survey.footprint.called.extend(&own.routines);
    }
    let settled = survey.plan.is_peeled.then(|| survey.plan.kept.variables.clone().into_iter().collect());
    survey.state = State {
        cells: cells(tree, &survey.plan, &start),
        settled,
        assumptions: assumptions(tree, &own, &survey, &writers),
    };
    survey
}

/// False for most bodies, which name only their variables and constants, and cannot write an input.
fn needs_runs(tree: &Tree, reactor: &Reactor, own: &Closure) -> bool {
    let is_state =
        |&global: &GlobalId| !tree[global].is_constant() && !matches!(tree[global].storage, Storage::Variable(_));
    let mut exposed = tree[reactor.step].facts.exposes.iter();
    let may_write =
        |&routine: &RoutineId| tree[routine].facts.writes_through_pointer || tree[routine].library.is_some();
    reactor.init.is_some()
        || own.globals.iter().any(is_state)
        || exposed.any(|it| tree[it.global].storage == Storage::Variable(Role::Input))
            && own.routines.iter().any(may_write)
}

impl Surveyor<'_> {
    /// Returns whether the first step is to be run by itself. That pays where it sets up pointers: the later steps then
    /// know their targets, and the sizes that go with them.
    fn explore(&mut self) -> bool {
        let Surveyor { tree, reactor, settings, .. } = *self;
        let init = reactor.init.map(|_| symex::survey(tree, reactor, Phase::Init, settings, self.footprint));
        let first = symex::survey(tree, reactor, Phase::First, settings, self.footprint);
        self.kept.variables = first.variables;
        for (key, before, after) in first.cells.into_iter().filter(|(_, before, after)| before != after) {
            self.start.insert(key, before);
            self.kept.cells.insert(key, after);
        }
        self.grow();
        let is_folded = init
            .as_ref()
            .is_none_or(|init| init.is_quiet && init.cells.iter().all(|(_, _, after)| after.parts().next().is_none()));
        for (key, before, after) in
            init.into_iter().flat_map(|init| init.cells).filter(|(_, before, after)| before != after)
        {
            self.kept.cells.entry(key).or_insert(before);
            self.start.insert(key, after);
        }
        let is_set_up = |(key, later): (&Key, &Summary)| later.slot.is_pointer() && !later.includes(&self.start[key]);
        if !is_folded || self.kept.cells.iter().any(is_set_up) {
            return true;
        }
        let mut grew = !std::mem::take(&mut self.kept.variables).is_empty();
        self.kept.cells.iter_mut().for_each(|(key, cell)| grew |= cell.join(&self.start[key]));
        if grew {
            self.grow();
        }
        false
    }

    fn grow(&mut self) {
        for round in 1.. {
            let found = symex::survey(self.tree, self.reactor, Phase::From(&self.kept), self.settings, self.footprint);
            let known = self.kept.variables.len();
            if found.has_ended {
                self.kept.variables.retain(|position, value| found.variables.get(position) == Some(value));
            }
            let is_new =
                |(key, before, after): &&(Key, Summary, Summary)| before != after && !self.kept.cells.contains_key(key);
            let spreading: FxHashSet<GlobalId> = found.cells.iter().filter(is_new).map(|(key, ..)| key.0).collect();
            let mut grew = self.kept.variables.len() < known;
            for (key, before, mut after) in found.cells {
                if round >= LAST_PRECISE_ROUND || round >= SPREADING_ROUND && spreading.contains(&key.0) {
                    after.widen(false);
                }
                if before != after {
                    self.start.entry(key).or_insert_with(|| before.clone());
                    grew |= self.kept.cells.entry(key).or_insert(before).join(&after);
                }
            }
            if !grew {
                break;
            }
        }
    }
}

fn cells(tree: &Tree, plan: &Plan, start: &BTreeMap<Key, Summary>) -> Vec<StateCell> {
    let started =
        || StateCell { name: "(started)".into(), word: Word::BOOL, initial: 0, shown: Shown::Hidden, lvalue: None };
    let mut cells = Vec::from_iter(plan.is_peeled.then(started));
    for (key @ &(global, _), summary) in &plan.kept.cells {
        let (slot, initial) = (summary.slot, if plan.is_peeled { Vec::new() } else { summary.values(&start[key]) });
        for (index, (part, word)) in summary.parts().enumerate() {
            let scalar = tree.types.describe(&tree[global].ty.ty, slot.offset, slot.bits.into()).1;
            let (suffix, shown) = match (part, slot.kind, scalar) {
                (Part::Defined | Part::Partly, ..) => (".(initialised)", Shown::Hidden),
                (_, Kind::Padding, _) => ("", Shown::Hidden),
                (Part::Target | Part::Index, ..) if !slot.is_pointer() => (".(pointer)", Shown::Hidden),
                (Part::Target, ..) => ("", Shown::Named(summary.target_names(tree).into())),
                (Part::Index, ..) => (".index", Shown::Number),
                (_, Kind::Bool, _) => ("", Shown::Bool),
                (_, Kind::Float, _) => ("", Shown::Float),
                (_, _, Some(&Type::Int(Integer { flavour: Flavour::Enum(id), .. }))) => {
                    ("", Shown::Named(tree.types.enumerators(id).clone()))
                }
                _ => ("", Shown::Number),
            };
            let (name, initial) = (tree.slot_name(global, slot) + suffix, initial.get(index).copied().unwrap_or(0));
            let lvalue = tree.lvalue(global, slot).filter(|_| part == Part::Number);
            cells.push(StateCell { name, word, initial, shown, lvalue });
        }
    }
    cells
}

fn assumptions(tree: &Tree, own: &Closure, survey: &Survey, writers: &Writers) -> Vec<Assumption> {
    let of_function =
        |kind, routine: RoutineId| Assumption { kind, name: tree[routine].name.clone(), span: tree[routine].span };
    let outside = survey.footprint.called.iter().filter_map(|&routine| match &tree[routine] {
        Routine { is_stub: true, .. } => Some(of_function(AssumptionKind::Stub, routine)),
        Routine { is_replaceable: true, .. } => Some(of_function(AssumptionKind::Weak, routine)),
        Routine { definition: None, contract: Some(_), .. } => Some(of_function(AssumptionKind::Contract, routine)),
        Routine { definition: None, library: Some(Library::Math(Math::Elementary(_))), .. } => {
            Some(of_function(AssumptionKind::Range, routine))
        }
        _ => None,
    });
    let is_frozen = |global: &&GlobalId| {
        matches!(
            tree[**global],
            Global {
                storage: Storage::FileScope | Storage::StaticLocal(_),
                value: GlobalValue::Given(_),
                unloaded_section: None,
                ..
            }
        ) && !tree[**global].is_constant()
            && !writers.contains_key(global)
            && ![&survey.written, &survey.footprint.volatile].iter().any(|it| it.contains(global))
    };
    let of_global = |kind, global| Assumption { kind, name: tree.global_name(global), span: tree[global].span };
    let contested =
        writers.iter().filter(|(global, _)| survey.written.contains(global) && !tree[**global].ty.qualifiers.volatile);
    let uncalled = contested.flat_map(|(&global, writers)| {
        let writers =
            writers.iter().filter(|it| it.may_stray || !survey.plan.environment.arbitrary.contains(&it.region));
        writers
            .map(move |it| of_function(AssumptionKind::UncalledWriter { global: tree.global_name(global) }, it.routine))
    });
    let frozen = survey.footprint.touched.iter().filter(is_frozen).map(|&it| of_global(AssumptionKind::Constant, it));
    let weak = own.globals.iter().filter(|&&it| tree[it].is_replaceable).map(|&it| of_global(AssumptionKind::Weak, it));
    outside.chain(frozen).chain(weak).chain(uncalled).sorted_unstable().dedup().collect()
}
