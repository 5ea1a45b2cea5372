//! Runs the built-in checker on an obligation with C in it: unrolls loops until they are shown to end, and looks
//! past C that is not modelled for a real violation.

use crate::cfront::{FaultKind, Unrolling};
use crate::engine::Outcome;
use crate::ir::{GateKind, System};
use crate::model::Model;
use crate::obligation::{Action, Expansion, Failure, FailureKind, Step};
use std::borrow::Cow;

pub struct Search {
    pub unrolling: Unrolling,
    /// With the loops unrolled as far as was needed.
    pub expansion: Expansion,
    /// A violation is a real one. A proof covers only the runs that get to no obstacle.
    pub outcome: Outcome,
    pub obstacle: Option<Obstacle>,
}

/// A place that some run gets to and that the checker cannot follow it past.
pub struct Obstacle {
    pub failure: Failure,
    pub step: usize,
}

pub fn has_check(expansion: &Expansion, kind: FaultKind) -> bool {
    let mut actions = expansion.step.actions.iter();
    actions.any(|action| matches!(action, Action::Check { failure, .. } if failure.kind == FailureKind::Code(kind)))
}

pub fn search(
    model: &Model,
    step: &Step,
    mut unrolling: Unrolling,
    mut check: impl FnMut(&System) -> Outcome,
) -> Search {
    let mut expansion = step.expand(&model.program, &unrolling);
    let mut obstacle: Option<Obstacle> = None;
    let mut endless = Vec::new();
    loop {
        let set_aside = |failure: &Failure| match failure.kind {
            FailureKind::Code(FaultKind::Unsupported) => obstacle.is_some(),
            FailureKind::Code(FaultKind::LoopBound) => endless.contains(&failure.span),
            _ => false,
        };
        let mut outcome = check(&assuming(&expansion, set_aside));
        match &mut outcome {
            Outcome::Violated { trace, gate, .. } if expansion.failure(*gate).is_obstacle() => {
                let failure = expansion.failure(*gate).clone();
                if failure.kind == FailureKind::Code(FaultKind::LoopBound) {
                    if unrolling.deepen(failure.span) {
                        expansion = step.expand(&model.program, &unrolling);
                        continue;
                    }
                    endless.push(failure.span);
                }
                obstacle.get_or_insert(Obstacle { failure, step: trace.steps.len() });
                continue;
            }
            Outcome::Violated { trace, shortest, .. } => {
                *shortest &= obstacle.as_ref().is_none_or(|obstacle| obstacle.step >= trace.steps.len());
            }
            Outcome::Proved(_) | Outcome::Unknown { .. } | Outcome::Fault { .. } => {}
        }
        return Search { unrolling, expansion, outcome, obstacle };
    }
}

/// The system in which a run that fails one of the chosen checks just ends.
fn assuming(expansion: &Expansion, chosen: impl Fn(&Failure) -> bool) -> Cow<'_, System> {
    let mut system = Cow::Borrowed(&expansion.system);
    for (index, gate) in expansion.system.gates.iter().enumerate() {
        if gate.kind == GateKind::Check && chosen(expansion.failure(index)) {
            system.to_mut().gates[index].kind = GateKind::Assume;
        }
    }
    system
}
