//! Mutation analysis, as in DeMillo, Lipton and Sayward, "Hints on Test Data Selection" (1978), with proofs for tests.
//!
//! The runs that cover the branches are found first. They notice most mutants without a search, and show which code
//! needs no mutants because no run gets there.

use super::equivalence::{Comparison, Difference, Patience, Reference};
use super::hunt::{Reach, Thrift, hunt};
use super::run::NamedRun;
use super::trial::{Judge, Judgement, trial};
use super::{needs_mending, owners};
use cagen_cfront::{Inventory, Mutation, Owner, Site, SiteKind};
use cagen_model::{Behaviour, Depth, Model};
use cagen_obligation::{Claim, Exercise, Obligation, Undecided};
use cagen_runner::{Budget, text_digest, threads};
use cagen_source::{Diagnostic, Span};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Every mutant repeats the runs, and a goal that is missed only costs a search.
const THRIFT: Thrift = Thrift { ticks: Some(300_000_000), steps: 5_000 };
/// The obligations see this much more of a run after it has told a mutant from the code.
const STEPS_AFTER: usize = 64;

pub enum Fate {
    Noticed,
    /// No obligation notices it, and an output changes.
    Survived(Difference),
    /// No output changes.
    Equivalent,
    Unreached,
    /// This obligation may or may not notice it.
    Unjudged(String, Undecided),
    /// No obligation notices it, and an output may or may not change.
    Uncompared(Undecided),
}

pub struct Analysis {
    pub mutants: Vec<(Mutation, Fate)>,
    /// The first and the last expression of each stretch that no run gets to.
    pub unreached: Vec<(Span, Span)>,
}

/// A reactor whose outputs are watched, with the C that it answers for.
struct Subject {
    reference: Reference,
    owners: FxHashSet<Owner>,
    /// The shortest first.
    seeds: Vec<NamedRun>,
}

/// Each thread changes a copy of the model, which it gets from `reload`.
pub fn analyse(
    model: &Model,
    obligations: &[Obligation],
    budget: &Budget,
    reload: impl Fn() -> Option<Model> + Sync,
) -> Result<Analysis, Diagnostic> {
    let judge = |index| Judge::new(model, &obligations[index], budget).transpose();
    let judges = threads::parallel_map(obligations.len(), budget.threads(obligations.len()), judge);
    let mut judges: Vec<Judge> = judges.into_iter().flatten().collect::<Result<_, _>>()?;
    judges.sort_by_key(|judge| matches!(judge.obligation.claim, Claim::Temporal { .. } | Claim::Cover { .. }));

    let Inventory { sites, mutations } = model.program.inventory();
    let (exercises, mut subjects, mut may_be_reached) =
        (exercises(model, obligations), Vec::new(), FxHashSet::default());
    let explore = |index: usize| Subject::explore(model, &exercises[index], &sites, budget);
    for explored in threads::parallel_map(exercises.len(), budget.threads(exercises.len()), explore) {
        let (subject, reached) = explored?;
        subjects.push(subject);
        may_be_reached.extend(reached);
    }

    let (digest, mut fates) = (text_digest(std::slice::from_ref(model)), BTreeMap::new());
    let mut open: Vec<usize> =
        (0..mutations.len()).filter(|&it| may_be_reached.contains(&mutations[it].site)).collect();
    for patience in [Patience::Short, Patience::Full] {
        let next = AtomicUsize::new(0);
        let work = |_| {
            let mut mutant = reload().filter(|copy| text_digest(std::slice::from_ref(copy)) == digest)?;
            let claimed = std::iter::from_fn(|| open.get(next.fetch_add(1, Ordering::Relaxed)).copied());
            let judged =
                |index: usize| (index, fate(&mut mutant, &mutations[index], &judges, &subjects, patience, budget));
            Some(claimed.map(judged).collect::<Vec<_>>())
        };
        let workers = budget.threads(open.len()).min(open.len());
        for found in threads::parallel_map(workers, workers, work) {
            fates.extend(found.ok_or_else(|| Diagnostic::unlocated("the model's files have changed during the run"))?);
        }
        // An unnoticed mutant is listed either way, so a long comparison pays only if the exit status hangs on it.
        let has_survivor = fates.values().any(|fate| matches!(fate, Fate::Survived(_)));
        open.retain(|index| !has_survivor && matches!(fates[index], Fate::Uncompared(_)));
    }
    let with_fate = |(mutation, index)| (mutation, fates.remove(&index).unwrap_or(Fate::Unreached));
    let mut mutants: Vec<(Mutation, Fate)> = mutations.into_iter().zip(0..).map(with_fate).collect();
    mutants.sort_by_key(|(mutation, _)| (mutation.span.file, mutation.span.start));
    Ok(Analysis { mutants, unreached: stretches(&sites, &may_be_reached) })
}

/// One for each contract of a reactor in each configuration, and one for each other reactor with an obligation.
fn exercises(model: &Model, obligations: &[Obligation]) -> Vec<Exercise> {
    let mut exercises = Vec::new();
    for Obligation { claim, setting, .. } in obligations {
        let (reactor, binding) = match *claim {
            Claim::Implementation { reactor, binding }
            | Claim::Composition { reactor, binding }
            | Claim::Monolithic { reactor, binding } => (reactor, Some(binding)),
            Claim::NoErrors { reactor, .. }
            | Claim::Temporal { reactor, .. }
            | Claim::Cover { reactor, .. }
            | Claim::Noninterference { reactor, .. } => (reactor, None),
            Claim::Refinement { .. } | Claim::Function(_) | Claim::Realisability { .. } => continue,
        };
        let exercise = Exercise { reactor, binding, setting: setting.clone() };
        if (binding.is_some() || model.reactor(reactor).contracts.is_empty()) && !exercises.contains(&exercise) {
            exercises.push(exercise);
        }
    }
    // An instance with a contract answers for its own C, in more runs than its composition has.
    exercises.retain(|exercise| {
        let parts = model.flatten(exercise.reactor, Depth::Contracts).parts;
        parts.iter().enumerate().any(|(index, part)| {
            let reactor = model.reactor(part.reactor);
            matches!(reactor.behaviour, Behaviour::Body(_)) && (index == 0 || Depth::Contracts.opens(reactor))
        })
    });
    exercises
}

impl Subject {
    /// Also yields the indices of the `sites` that its runs may get to.
    fn explore(
        model: &Model,
        exercise: &Exercise,
        sites: &[Site],
        budget: &Budget,
    ) -> Result<(Subject, Vec<usize>), Diagnostic> {
        let step = exercise.lower(model);
        let owners = owners(model, &step);
        let is_wanted = |site: &Site| owners.contains(&site.owner) && !matches!(site.kind, SiteKind::Decides { .. });
        let (indices, wanted): (Vec<usize>, Vec<&Site>) = sites.iter().enumerate().filter(|it| is_wanted(it.1)).unzip();
        let catch = hunt(model, &step, &wanted, &[], THRIFT, budget);
        if let Some((failure, step)) = &catch.violation {
            return Err(needs_mending(failure, *step));
        }
        let reached = indices.into_iter().zip(catch.reach).filter(|(_, reach)| !matches!(reach, Reach::Unreachable));
        let reference = Reference::new(model, exercise.clone(), catch.loop_bounds, catch.doubt);
        let mut seeds = catch.runs;
        seeds.sort_by_key(NamedRun::length);
        Ok((Subject { reference, owners, seeds }, reached.map(|(index, _)| index).collect()))
    }
}

fn fate(
    model: &mut Model,
    mutation: &Mutation,
    judges: &[Judge],
    subjects: &[Subject],
    patience: Patience,
    budget: &Budget,
) -> Fate {
    let judges: Vec<_> = judges.iter().filter(|judge| judge.owners.contains(&mutation.owner)).collect();
    let subjects: Vec<_> = subjects.iter().filter(|subject| subject.owners.contains(&mutation.owner)).collect();
    let original = model.program.mutate(mutation);
    let fate = examine(model, &judges, &subjects, patience, budget);
    model.program.restore(original);
    fate
}

fn examine(mutant: &Model, judges: &[&Judge], subjects: &[&Subject], patience: Patience, budget: &Budget) -> Fate {
    let (mut open, mut suspect, mut difference) = (Vec::new(), None, None);
    for Subject { reference, seeds, .. } in subjects {
        let mut comparison = reference.compare(mutant);
        if suspect.is_none()
            && let Some((seed, (step, found))) = seeds.iter().find_map(|it| Some((it, comparison.try_run(it)?)))
        {
            (suspect, difference) = (Some((seed, step + STEPS_AFTER)), found);
        }
        open.push(comparison);
    }
    // No obligation can notice a mutant that does all that the code does, and that is mostly easier to prove.
    if suspect.is_none() && !open.is_empty() && open.iter().all(Comparison::is_in_step) {
        let mut is_alike = |it: &mut Comparison| {
            it.decide(Patience::Glance, budget).is_ok_and(|found| {
                difference = found;
                difference.is_none() && it.is_in_step()
            })
        };
        if open.iter_mut().all(&mut is_alike) {
            return Fate::Equivalent;
        }
    }
    match (trial(mutant, judges, suspect, budget), difference) {
        (Judgement::Noticed, _) => Fate::Noticed,
        (Judgement::Open(obligation, undecided), _) => Fate::Unjudged(obligation, undecided),
        (Judgement::Unnoticed, Some(difference)) => Fate::Survived(difference),
        (Judgement::Unnoticed, None) => compare(open, patience, budget),
    }
}

fn compare(comparisons: Vec<Comparison>, patience: Patience, budget: &Budget) -> Fate {
    let mut fate = Fate::Equivalent;
    for mut comparison in comparisons {
        match comparison.decide(patience, budget) {
            Ok(Some(difference)) => return Fate::Survived(difference),
            Ok(None) => {}
            Err(undecided) => fate = Fate::Uncompared(undecided),
        }
    }
    fate
}

fn stretches(sites: &[Site], may_be_reached: &FxHashSet<usize>) -> Vec<(Span, Span)> {
    let code = sites.iter().enumerate().filter(|(_, site)| site.kind == SiteKind::Code);
    let code: Vec<_> = code.map(|(index, site)| ((site.owner, may_be_reached.contains(&index)), site.span)).collect();
    let unreached = code.chunk_by(|a, b| a.0 == b.0).filter(|stretch| !stretch[0].0.1);
    unreached.map(|stretch| (stretch[0].1, stretch[stretch.len() - 1].1)).collect()
}
