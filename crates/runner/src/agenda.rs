//! The obligations of all the models of one run, each once and under a name of its own.

use cagen_model::{Binding, ContractId, Model, Selection};
use cagen_obligation::{Claim, Expansion, Failure, Obligation, Scope};
use cagen_report::{About, Kind, Message, Place, remove_repeats};
use cagen_source::{FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;

/// An obligation, with what the results say about it.
pub struct Task<'a> {
    pub model: &'a Model,
    /// Its name is the stem of its files.
    pub obligation: Obligation,
    pub name: String,
    pub about: About,
    /// The same obligation on the model's further targets.
    pub others: Vec<Task<'a>>,
}

#[derive(Default)]
pub struct Agenda<'a> {
    /// Each with the part of the selection that applies to it.
    pub models: Vec<(&'a Model, Selection)>,
    pub tasks: Vec<Task<'a>>,
    pub assumed: Vec<String>,
}

/// Longer file stems are cut, to leave room for an ending within the usual limit of 255 bytes.
const STEM_BYTES: usize = 200;

impl<'a> Agenda<'a> {
    pub fn new(models: &'a [Model], scope: &Scope) -> Result<Agenda<'a>, Message> {
        let mut agenda = Agenda::default();
        let mut origins: FxHashMap<_, usize> = FxHashMap::default();
        let mut names = FxHashSet::default();
        for (index, model) in models.iter().enumerate() {
            let scope = Scope { selection: selection_for(model, models, scope), ..scope.clone() };
            let tasks = agenda.plan(model, index, &scope)?;
            agenda.models.push((model, scope.selection));
            let files = real_paths(model, models.len() > 1);
            let (mut placed, mut relying) = (FxHashMap::default(), Vec::new());
            for mut task in tasks {
                let (Span { file, start, .. }, own_name) = (task.obligation.span, task.name.clone());
                let key = (files.get(&file).cloned(), start, own_name.clone());
                let below: Vec<_> = task.each_target().flat_map(|it| it.obligation.relies_on.clone()).collect();
                let twin = origins.get(&key).copied().filter(|&twin| agenda.tasks[twin].repeats(&task));
                let at = twin.unwrap_or_else(|| {
                    task.name = numbered(&own_name).find(|name| names.insert(name.clone())).unwrap_or_default();
                    task.about.number = agenda.tasks.len();
                    agenda.tasks.push(task);
                    agenda.tasks.len() - 1
                });
                origins.entry(key).or_insert(at);
                placed.insert(own_name, at);
                relying.push((at, below));
            }
            for (at, below) in relying {
                let final_name = |name: String| placed.get(&name).map_or(name, |&at| agenda.tasks[at].name.clone());
                let below: Vec<_> = below.into_iter().map(final_name).collect();
                let known = &mut agenda.tasks[at].about.relies_on;
                known.extend(below);
                remove_repeats(known);
            }
        }
        remove_repeats(&mut agenda.assumed);
        agenda.choose_stems();
        Ok(agenda)
    }

    /// One task for each name. An annotated function may exist on only some of the targets.
    fn plan(&mut self, model: &'a Model, index: usize, scope: &Scope) -> Result<Vec<Task<'a>>, Message> {
        let (mut tasks, mut by_name) = (Vec::<Task>::new(), FxHashMap::default());
        for model in model.each_target() {
            let plan = cagen_obligation::plan(model, scope).map_err(|error| Message::new(&error, &model.sources))?;
            self.assumed.extend(plan.assumed);
            for obligation in plan.obligations {
                let (name, about) = (obligation.name.clone(), about(model, index, &obligation));
                let at = *by_name.entry(name.clone()).or_insert(tasks.len());
                let task = Task { model, obligation, name, about, others: Vec::new() };
                match tasks.get_mut(at) {
                    Some(first) => first.others.push(task),
                    None => tasks.push(task),
                }
            }
        }
        Ok(tasks)
    }

    /// Stems differ in more than case, which some disks ignore. Those for further targets give way to all others.
    fn choose_stems(&mut self) {
        let mut taken = FxHashSet::default();
        let mut choose = |task: &mut Task, wanted: &str| {
            task.about.stem = numbered(wanted).find(|stem| taken.insert(stem.to_ascii_lowercase())).unwrap_or_default();
            task.obligation.name.clone_from(&task.about.stem);
        };
        for task in &mut self.tasks {
            let wanted = task.name[..task.name.len().min(STEM_BYTES)].to_owned();
            choose(task, &wanted);
        }
        for task in &mut self.tasks {
            for other in &mut task.others {
                other.name.clone_from(&task.name);
                choose(other, &format!("{}_on_{}", task.about.stem, other.model.target.family().replace('-', "_")));
            }
        }
    }
}

impl<'a> Task<'a> {
    pub fn each_target(&self) -> impl Iterator<Item = &Task<'a>> {
        std::iter::once(self).chain(&self.others)
    }

    /// The contracts that it is about.
    pub fn contracts(&self) -> Vec<ContractId> {
        let bound = |bindings: &[Binding]| bindings.iter().map(|binding| binding.contract).collect();
        match self.obligation.claim {
            Claim::Implementation { reactor, binding }
            | Claim::Composition { reactor, binding }
            | Claim::Monolithic { reactor, binding } => vec![self.model.reactor(reactor).contracts[binding].contract],
            Claim::Refinement { contract, binding } => {
                vec![contract, self.model.contract(contract).refines[binding].contract]
            }
            Claim::Realisability { reactor } => bound(&self.model.reactor(reactor).contracts),
            Claim::Function(_)
            | Claim::Temporal { .. }
            | Claim::Cover { .. }
            | Claim::Noninterference { .. }
            | Claim::NoErrors { .. } => Vec::new(),
        }
    }

    /// Whether `other`, which has the same name and place, also means the same. An included file need not: it may use
    /// constants and C of the file that includes it.
    fn repeats(&self, other: &Task) -> bool {
        let is_alike = |(ours, theirs): (&Task, &Task)| {
            let steps = [ours, theirs].map(|task| task.obligation.lower(task.model));
            let first = steps[0].expand(&ours.model.program, &ours.obligation.loop_bounds());
            let second = steps[1].expand(&theirs.model.program, &theirs.obligation.loop_bounds());
            // Past an obstacle the C may differ, which an external checker would see.
            let whole = |it: &Expansion| !it.step.failures().any(Failure::is_obstacle);
            let is_same_target = ours.model.target == theirs.model.target;
            is_same_target && whole(&first) && whole(&second) && first.system.content() == second.system.content()
        };
        // A model without C is checked for its first target only.
        let is_covered = self.others.len() >= other.others.len();
        is_covered && self.each_target().zip(other.each_target()).all(is_alike)
    }
}

/// With several models, a variant that only some of them have is no error in the others.
fn selection_for(model: &Model, models: &[Model], scope: &Scope) -> Selection {
    let has = |model: &Model, name: &String| model.families.iter().any(|family| family.variants.contains(name));
    let mut selection = scope.selection.clone();
    selection.variants.retain(|name| has(model, name) || !models.iter().any(|other| has(other, name)));
    selection
}

fn real_paths(model: &Model, resolve: bool) -> FxHashMap<FileId, PathBuf> {
    let real = |path: &PathBuf| resolve.then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.clone());
    model.sources.files().map(|(id, file)| (id, real(&file.path))).collect()
}

/// `name`, `name_2`, `name_3` and so on.
fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..).map(move |number| format!("{name}_{number}")))
}

fn about(model: &Model, index: usize, obligation: &Obligation) -> About {
    let of_reactor = |kind, id, binding: Option<usize>| {
        let reactor = model.reactor(id);
        (kind, &reactor.name, binding.map(|binding| reactor.contracts[binding].contract))
    };
    let (kind, subject, contract) = match obligation.claim {
        Claim::Implementation { reactor, binding } => of_reactor(Kind::Implementation, reactor, Some(binding)),
        Claim::Composition { reactor, binding } => of_reactor(Kind::Composition, reactor, Some(binding)),
        Claim::Monolithic { reactor, binding } => of_reactor(Kind::Monolithic, reactor, Some(binding)),
        Claim::Temporal { reactor, .. } => of_reactor(Kind::Temporal, reactor, None),
        Claim::Cover { reactor, .. } => of_reactor(Kind::Cover, reactor, None),
        Claim::Noninterference { reactor, .. } => of_reactor(Kind::Noninterference, reactor, None),
        Claim::NoErrors { reactor, .. } => of_reactor(Kind::NoErrors, reactor, None),
        Claim::Realisability { reactor } => of_reactor(Kind::Realisability, reactor, None),
        Claim::Refinement { contract, binding } => {
            let contract = model.contract(contract);
            (Kind::Refinement, &contract.name, Some(contract.refines[binding].contract))
        }
        Claim::Function(function) => (Kind::Function, &model.program.annotated_functions()[function.0].name, None),
    };
    About {
        number: 0,
        kind,
        model: index,
        subject: subject.clone(),
        contract: contract.map(|id| model.contract(id).name.clone()),
        configuration: obligation.configuration.clone(),
        place: Place::without_excerpt(obligation.span, &model.sources),
        relies_on: Vec::new(),
        stem: String::new(),
    }
}
