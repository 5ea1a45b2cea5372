//! Whether the obligations of a model notice a mutant.

use super::run::{NamedProof, NamedRun, input_keys};
use super::{needs_mending, owners};
use cagen_cfront::{LoopBounds, Owner};
use cagen_engine::{Limits, Outcome, Stop};
use cagen_ir::{Run, StepEnd};
use cagen_model::Model;
use cagen_obligation::{Claim, Expansion, Failure, FailureKind, Obligation, Search, Step, Undecided, Violation};
use cagen_runner::Budget;
use cagen_source::Diagnostic;
use rustc_hash::FxHashSet;
use std::sync::{Arc, Mutex, PoisonError};

/// Every obligation gets this much before any gets more, since one that is hard to prove must not delay one that fails.
const FIRST_TICKS: u64 = 30_000_000;
/// Of the runs and the proofs that earlier mutants led to, an obligation tries at most so many.
const KEPT_RUNS: usize = 12;
const KEPT_PROOFS: usize = 3;
/// A longer run is quicker to find again than to repeat.
const MAX_KEPT_STEPS: usize = 10_000;

/// An obligation that runs C, with what is known of it.
pub struct Judge {
    pub obligation: Obligation,
    pub owners: FxHashSet<Owner>,
    /// With which the obligation is proved for the unchanged code, if it is.
    loop_bounds: Result<LoopBounds, Undecided>,
    /// That for the unchanged code.
    proof: Option<Arc<NamedProof>>,
    /// The runs that have failed its checks, and the proofs for mutants.
    runs: Recent<NamedRun, KEPT_RUNS>,
    proofs: Recent<NamedProof, KEPT_PROOFS>,
}

/// What has served last comes first.
struct Recent<T, const KEPT: usize>(Mutex<Vec<Arc<T>>>);

impl<T, const KEPT: usize> Recent<T, KEPT> {
    fn add(&self, item: Arc<T>) {
        let mut items = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        items.retain(|known| !Arc::ptr_eq(known, &item));
        items.insert(0, item);
        items.truncate(KEPT);
    }

    fn any(&self, serves: impl Fn(&T) -> bool) -> bool {
        let items = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        items.into_iter().find(|item| serves(item)).map(|item| self.add(item)).is_some()
    }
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
        let step = obligation.lower(model);
        let mut judge = Judge {
            obligation: obligation.clone(),
            owners: owners(model, &step),
            loop_bounds: Err(Stop::Exhausted.into()),
            proof: None,
            runs: Recent(Mutex::default()),
            proofs: Recent(Mutex::default()),
        };
        if judge.owners.is_empty() {
            return Ok(None);
        }
        let mut loop_bounds = obligation.loop_bounds();
        judge.loop_bounds = match (judge.search(model, &step, &mut loop_bounds, &budget.limits(1)), judge.is_cover()) {
            (Ok(Some(it)), false) => return Err(needs_mending(it.expansion.failure(it.gate), it.trace.length())),
            // A goal that is out of reach as it is cannot tell mutants apart.
            (Ok(None), true) => return Ok(None),
            (Ok(_), _) => Ok(loop_bounds),
            (Err(undecided), _) => Err(undecided),
        };
        judge.proof = judge.proofs.0.get_mut().unwrap_or_else(PoisonError::into_inner).pop();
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

    /// Raises the `loop_bounds` as far as is needed.
    fn search<'s>(
        &self,
        model: &'s Model,
        step: &'s Step,
        loop_bounds: &mut LoopBounds,
        limits: &Limits,
    ) -> Result<Option<Violation<'s>>, Undecided> {
        let mut search = Search::new(model, step, loop_bounds.clone(), limits)?;
        search.excused = Box::new(self.excuse());
        search.run_with(limits, |request| cagen_engine::check_for_any_trace(request.system, limits));
        loop_bounds.clone_from(&search.loop_bounds);
        match &search.outcome {
            Outcome::Proved(proof) if !self.is_cover() => {
                self.proofs.add(Arc::new(NamedProof::new(&search.expansion, proof.clone())))
            }
            Outcome::Violated { trace, .. } => {
                let listed = trace.unfolded(MAX_KEPT_STEPS);
                listed.into_iter().for_each(|it| self.runs.add(Arc::new(NamedRun::new(&search.expansion, it))));
            }
            _ => {}
        }
        search.conclude()
    }

    /// Whether the run fails a check within so many steps.
    fn is_failed_by(&self, expansion: &Expansion, named: &NamedRun, steps: usize) -> bool {
        let mut run = Run::new(&expansion.system);
        let mut ends = named.rows(&input_keys(expansion)).take(steps).map(|row| run.step(&row));
        let Some(StepEnd::Violated(gate)) = ends.find(|&end| end != StepEnd::Continues) else { return false };
        !expansion.failure(gate).is_obstacle() && !self.excuse()(expansion.failure(gate))
    }

    /// Whether a known invariant proves it for this mutant too, as it does for most that survive.
    fn is_proved_again(&self, expansion: &Expansion, budget: &Budget) -> bool {
        let holds = |named: &NamedProof| {
            let proof = named.for_system(expansion);
            let limits = Limits { effort: Some(proof.effort + FIRST_TICKS), ..budget.limits(1) };
            cagen_engine::recheck(&expansion.system, &proof, &limits).is_ok()
        };
        self.proof.as_deref().is_some_and(holds) || self.proofs.any(holds)
    }
}

/// The `model` is the mutant, and the `judges` are those that may run the changed code. The cheapest means come first,
/// starting with the `suspect`: a run, and how many of its steps are worth trying.
pub fn trial(model: &Model, judges: &[&Judge], suspect: Option<(&NamedRun, usize)>, budget: &Budget) -> Judgement {
    let (mut steps, mut finding) = (Vec::new(), Judgement::Unnoticed);
    for &judge in judges {
        match &judge.loop_bounds {
            Ok(loop_bounds) => steps.push((judge, judge.obligation.lower(model), loop_bounds)),
            Err(undecided) => finding = Judgement::Open(judge.obligation.name.clone(), undecided.clone()),
        }
    }
    let mut open = Vec::new();
    for (judge, step, loop_bounds) in &steps {
        let expansion = step.expand(&model.program, loop_bounds);
        if !judge.is_cover() && suspect.is_some_and(|(run, steps)| judge.is_failed_by(&expansion, run, steps)) {
            return Judgement::Noticed;
        }
        open.push((*judge, step, (*loop_bounds).clone(), expansion));
    }
    let mut pending = Vec::new();
    for (judge, step, loop_bounds, expansion) in open {
        if judge.is_proved_again(&expansion, budget) {
            continue;
        }
        match judge.runs.any(|run| judge.is_failed_by(&expansion, run, usize::MAX)) {
            true if judge.is_cover() => {}
            true => return Judgement::Noticed,
            false => pending.push((judge, step, loop_bounds)),
        }
    }
    for effort in [Some(FIRST_TICKS), None] {
        for (judge, step, mut loop_bounds) in std::mem::take(&mut pending) {
            let outcome = judge.search(model, step, &mut loop_bounds, &Limits { effort, ..budget.limits(1) });
            match outcome.map(|violation| violation.is_some() == judge.is_cover()) {
                Ok(true) => {}
                Ok(false) | Err(Undecided::Obstacle(_)) => return Judgement::Noticed,
                Err(_) if effort.is_some() => pending.push((judge, step, loop_bounds)),
                Err(undecided) => finding = Judgement::Open(judge.obligation.name.clone(), undecided),
            }
        }
    }
    finding
}
