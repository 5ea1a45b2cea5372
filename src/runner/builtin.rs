//! Runs the built-in checker on an obligation with C in it: unrolls loops until they are shown to end, and looks
//! past C that is not modelled for a real violation.

use crate::cfront::{FaultKind, LoopBounds};
use crate::engine::{Limits, Outcome, Stop};
use crate::ir::{GateKind, System};
use crate::model::Model;
use crate::obligation::{Expansion, Failure, FailureKind, Step};
use std::borrow::Cow;

pub struct Search<'s> {
    model: &'s Model,
    step: &'s Step,
    pub loop_bounds: LoopBounds,
    /// With the loops unrolled as far as was needed.
    pub expansion: Expansion<'s>,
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
    expansion.step.failures().any(|failure| failure.kind == FailureKind::Code(kind))
}

impl<'s> Search<'s> {
    /// Its outcome is unknown until it is run.
    pub fn new(model: &'s Model, step: &'s Step, loop_bounds: LoopBounds, limits: &Limits) -> Result<Search<'s>, Stop> {
        let expansion = step.expand_within(&model.program, &loop_bounds, limits)?;
        Ok(Search {
            model,
            step,
            loop_bounds,
            expansion,
            outcome: Outcome::Unknown { reason: String::new() },
            obstacle: None,
        })
    }

    /// The `limits` are for unrolling; `check` has its own.
    pub fn run(&mut self, limits: &Limits, check: impl FnMut(&System) -> Outcome) {
        self.outcome = self.decide(limits, check).unwrap_or_else(|stop| Outcome::Unknown { reason: stop.to_string() });
    }

    fn decide(&mut self, limits: &Limits, mut check: impl FnMut(&System) -> Outcome) -> Result<Outcome, Stop> {
        let mut endless = Vec::new();
        loop {
            let set_aside = |failure: &Failure| match failure.kind {
                FailureKind::Code(FaultKind::Unsupported) => self.obstacle.is_some(),
                FailureKind::Code(FaultKind::LoopBound) => endless.contains(&failure.span),
                _ => false,
            };
            let mut outcome = check(&assuming(&self.expansion, set_aside));
            let Outcome::Violated { trace, gate, shortest } = &mut outcome else { return Ok(outcome) };
            let (failure, step) = (self.expansion.failure(*gate).clone(), trace.steps.len());
            if !failure.is_obstacle() {
                *shortest &= self.obstacle.as_ref().is_none_or(|obstacle| obstacle.step >= step);
                return Ok(outcome);
            }
            if failure.kind == FailureKind::Code(FaultKind::LoopBound) {
                let mut deeper = self.loop_bounds.clone();
                if deeper.deepen(failure.span) {
                    self.expansion = self.step.expand_within(&self.model.program, &deeper, limits)?;
                    self.loop_bounds = deeper;
                    continue;
                }
                endless.push(failure.span);
            }
            self.obstacle.get_or_insert(Obstacle { failure, step });
        }
    }
}

/// The system in which a run that fails one of the chosen checks just ends.
fn assuming<'a>(expansion: &'a Expansion, chosen: impl Fn(&Failure) -> bool) -> Cow<'a, System> {
    let mut system = Cow::Borrowed(&expansion.system);
    for (index, gate) in expansion.system.gates.iter().enumerate() {
        if gate.kind == GateKind::Check && chosen(expansion.failure(index)) {
            system.to_mut().gates[index].kind = GateKind::Assume;
        }
    }
    system
}
