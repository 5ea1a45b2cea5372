//! Obligations whose every run is released after a few steps, so that a proof says nothing about later ones. This can
//! depend on the code, since an assumption may read earlier outputs.

use super::{Effort, Lint, Linter, Query, Question};
use crate::builder::Builder;
use crate::vacuity::passing_inputs;
use crate::{Claim, Failure, Obligation, Step, Undecided, find_violation};
use cagen_engine::{Limits, Satisfiable};
use cagen_ir::{Binary, Run, StepEnd, System, Term, Word};
use cagen_model::Model;
use cagen_source::Diagnostic;
use rustc_hash::FxHashSet;

/// A run of so many steps is long enough.
const ENOUGH_STEPS: usize = 50;

pub fn lint_obligation(model: &Model, obligation: &Obligation, effort: Effort, limits: &Limits) -> Lint {
    let (Claim::Implementation { reactor, binding }
    | Claim::Composition { reactor, binding }
    | Claim::Monolithic { reactor, binding }) = obligation.claim
    else {
        return Lint::default();
    };
    let (reactor, binding) = (model.reactor(reactor), &model.reactor(reactor).contracts[binding]);
    let mut linter = Linter::new(model, binding.contract, effort, limits);
    match linter.last_step(obligation) {
        Ok(None) => {}
        Ok(Some(step)) => {
            let (reactor, contract) = (&reactor.name, &linter.contract.name);
            let message = format!("every run of `{reactor}` releases `{contract}` by step {step}");
            let help = "whatever the inputs are, no assumption holds then, so no later step is checked";
            linter.found.warnings.push(Diagnostic::warning(binding.span, message).with_help(help));
        }
        Err(cause) => linter.give_up(Question::EarlyRelease, cause),
    }
    linter.found
}

impl Linter<'_> {
    /// The first step that no run gets through, if that is one of the first [`ENOUGH_STEPS`].
    fn last_step(&self, obligation: &Obligation) -> Result<Option<usize>, Undecided> {
        if !self.can_be_forced_out(obligation) {
            return Ok(None);
        }
        let step = obligation.lower_within(self.model, self.overall)?;
        let system = step.expand_within(&self.model.program, &obligation.loop_bounds(), self.overall)?.system;
        let mut lasts = self.greedy_run_length(&system);
        if lasts == ENOUGH_STEPS || self.some_run_lasts(obligation, &step, ENOUGH_STEPS)? {
            return Ok(None);
        }
        let mut ends = ENOUGH_STEPS;
        // The greedy run is mostly a longest one.
        let mut middle = lasts + 1;
        while lasts + 1 < ends {
            *(if self.some_run_lasts(obligation, &step, middle)? { &mut lasts } else { &mut ends }) = middle;
            middle = lasts.midpoint(ends);
        }
        Ok(Some(ends))
    }

    /// Not if every mode has a transition whose assumption is up to the present inputs alone.
    fn can_be_forced_out(&self, obligation: &Obligation) -> bool {
        let mut has_way_on = vec![false; self.contract.modes.len()];
        for transition in self.contract.transitions.iter().filter(|it| it.guard.admits(&obligation.setting)) {
            has_way_on[transition.from] = has_way_on[transition.from] || !self.reads_past(transition.assumption.holds);
        }
        has_way_on.contains(&false)
    }

    /// How many steps one run gets through, up to [`ENOUGH_STEPS`]. It repeats its inputs while they are accepted, and
    /// asks the solver for others when they are not. That is far quicker than a search, and mostly enough.
    fn greedy_run_length(&self, system: &System) -> usize {
        let mut state = Run::new(system).state().to_vec();
        let (mut inputs, mut seen) = (vec![0; system.inputs.len()], FxHashSet::default());
        let after = |state: &[i128], inputs: &[i128]| {
            let mut run = Run::from_state(system, state.to_vec());
            (run.step(inputs) == StepEnd::Continues).then(|| run.state().to_vec())
        };
        while seen.len() < ENOUGH_STEPS && seen.insert(state.clone()) {
            let next = after(&state, &inputs).or_else(|| {
                let Satisfiable::Yes(found) = passing_inputs(system, &state, &self.limits(Query::Values)) else {
                    return None;
                };
                inputs = found;
                after(&state, &inputs)
            });
            let Some(next) = next else { return seen.len() - 1 };
            state = next;
        }
        ENOUGH_STEPS
    }

    /// Whether some run gets through so many steps or violates the obligation, which is then no empty proof either.
    fn some_run_lasts(&self, obligation: &Obligation, step: &Step, steps: usize) -> Result<bool, Undecided> {
        let mut builder = Builder::new(self.model, &obligation.setting);
        builder.step = step.clone();
        let word = Word { bits: 8, signed: false };
        let earlier = builder.memory("steps".to_owned(), word, 0);
        let terms = builder.terms();
        let (done, wanted) = (terms.binary(Binary::Add, earlier.value, Term::ONE), terms.constant(steps as i128));
        let (is_short, next) = (terms.lt(done, wanted), terms.wrap(word, done));
        builder.store(earlier, next);
        builder.check(is_short, Failure::unexplained());
        let limits = self.limits(Query::Suspicious);
        Ok(find_violation(self.model, &builder.step, obligation.loop_bounds(), &limits)?.is_some())
    }
}
