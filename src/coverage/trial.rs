//! Whether the obligations of a model notice a mutant.

use super::run::{NamedRun, input_keys};
use super::{needs_mending, owners};
use crate::cfront::Owner;
use crate::diagnostic::Diagnostic;
use crate::engine::{self, Limits, Stop};
use crate::ir::{Run, StepEnd, System};
use crate::model::Model;
use crate::obligation::{Claim, Expansion, Failure, FailureKind, Obligation, Search, Step, Undecided, Violation};
use crate::runner::Budget;
use rustc_hash::FxHashSet;
use std::sync::{Arc, Mutex, PoisonError};

/// Every obligation gets this much before any gets more, since one that is hard to prove must not delay one that fails.
const FIRST_TICKS: u64 = 30_000_000;
/// An obligation tries at most this many of the runs that have told before.
const KEPT_RUNS: usize = 24;

/// An obligation that runs C, with what is known of it.
pub struct Judge {
    pub obligation: Obligation,
    pub owners: FxHashSet<Owner>,
    /// That of the unchanged code, if the obligation is proved for it.
    proved: Result<System, Undecided>,
    /// The runs that have failed its checks, the most recent first.
    telling: Mutex<Vec<Arc<NamedRun>>>,
}

pub enum Judgement {
    /// An obligation is violated, or a run gets to an obstacle that the unchanged code avoids, such as an endless loop.
    Noticed,
    Unnoticed,
    /// With the name of an obligation that may notice it.
    Open(String, Undecided),
}

impl Judge {
    /// Fails if the unchanged code violates the obligation.
    pub fn new(model: &Model, obligation: &Obligation, budget: &Budget) -> Result<Option<Judge>, Diagnostic> {
        if matches!(obligation.claim, Claim::Refinement { .. } | Claim::Realisability { .. }) {
            return Ok(None);
        }
        let (step, limits) = (obligation.lower(model), budget.limits(1));
        let (proved, telling) = (Err(Stop::Exhausted.into()), Mutex::default());
        let mut judge = Judge { obligation: obligation.clone(), owners: owners(model, &step), proved, telling };
        if judge.owners.is_empty() {
            return Ok(None);
        }
        judge.proved = match (judge.search(model, &step, &limits), judge.is_cover()) {
            (Ok(Some(it)), false) => return Err(needs_mending(it.expansion.failure(it.gate), it.trace.length())),
            // A goal that is out of reach as it is cannot tell mutants apart.
            (Ok(None), true) => return Ok(None),
            (Ok(_), _) => Ok(step.expand(&model.program, &obligation.loop_bounds()).system),
            (Err(undecided), _) => Err(undecided),
        };
        Ok(Some(judge))
    }

    /// It holds if a run fails its check.
    fn is_cover(&self) -> bool {
        matches!(self.obligation.claim, Claim::Cover { .. })
    }

    fn excuse(&self) -> impl Fn(&Failure) -> bool + use<> {
        let is_cover = self.is_cover();
        move |failure| is_cover && failure.kind != FailureKind::Property
    }

    fn search<'s>(
        &self,
        model: &'s Model,
        step: &'s Step,
        limits: &Limits,
    ) -> Result<Option<Violation<'s>>, Undecided> {
        let mut search = Search::new(model, step, self.obligation.loop_bounds(), limits)?;
        search.excused = Box::new(self.excuse());
        search.run(limits, |system| engine::check(system, limits));
        let violation = search.conclude()?;
        if let Some(Violation { expansion, trace, .. }) = &violation
            && let Some(listed) = trace.unfolded(0)
        {
            self.remember(Arc::new(NamedRun::new(expansion, listed)));
        }
        Ok(violation)
    }

    fn remember(&self, run: Arc<NamedRun>) {
        let mut telling = self.telling.lock().unwrap_or_else(PoisonError::into_inner);
        telling.retain(|known| !Arc::ptr_eq(known, &run));
        telling.insert(0, run);
        telling.truncate(KEPT_RUNS);
    }

    /// Whether one of the `seeds`, or a run that has told before, fails a check.
    fn replay(&self, expansion: &Expansion, seeds: &[Arc<NamedRun>]) -> bool {
        let (inputs, is_excused) = (input_keys(expansion), self.excuse());
        let tells = |named: &&Arc<NamedRun>| {
            let mut run = Run::new(&expansion.system);
            match named.rows(&inputs).map(|row| run.step(&row)).find(|&end| end != StepEnd::Continues) {
                Some(StepEnd::Violated(gate)) => {
                    !expansion.failure(gate).is_obstacle() && !is_excused(expansion.failure(gate))
                }
                _ => false,
            }
        };
        let known = self.telling.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let untried = seeds.iter().filter(|seed| !known.iter().any(|run| Arc::ptr_eq(run, seed)));
        known.iter().chain(untried).find(tells).map(|run| self.remember(run.clone())).is_some()
    }
}

/// The `model` is the mutant, and the `judges` are those that may run the changed code.
pub fn trial(model: &Model, judges: &[&Judge], seeds: &[Arc<NamedRun>], budget: &Budget) -> Judgement {
    let (mut pending, mut finding) = (Vec::new(), Judgement::Unnoticed);
    for &judge in judges {
        let original = match &judge.proved {
            Ok(original) => original,
            Err(undecided) => {
                finding = Judgement::Open(judge.obligation.name.clone(), undecided.clone());
                continue;
            }
        };
        let step = judge.obligation.lower(model);
        let expansion = step.expand(&model.program, &judge.obligation.loop_bounds());
        if expansion.system.content() == original.content() {
            continue;
        }
        match judge.replay(&expansion, seeds) {
            true if judge.is_cover() => {}
            true => return Judgement::Noticed,
            false => pending.push((judge, step)),
        }
    }
    for effort in [Some(FIRST_TICKS), None] {
        for (judge, step) in std::mem::take(&mut pending) {
            let outcome = judge.search(model, &step, &Limits { effort, ..budget.limits(1) });
            match outcome.map(|violation| violation.is_some() == judge.is_cover()) {
                Ok(true) => {}
                Ok(false) | Err(Undecided::Obstacle(_)) => return Judgement::Noticed,
                Err(_) if effort.is_some() => pending.push((judge, step)),
                Err(undecided) => finding = Judgement::Open(judge.obligation.name.clone(), undecided),
            }
        }
    }
    finding
}
