//! Runs the built-in checker on a step with C in it: unrolls loops until they are shown to end, and looks past C that
//! is not modelled for a real violation.

use super::{Expansion, Failure, FailureKind, Step};
use cagen_cfront::{FaultKind, LoopBounds};
use cagen_engine::{Limits, Outcome, Request, Stop};
use cagen_ir::{FoldedTrace, GateKind, System};
use cagen_model::Model;
use cagen_source::Span;
use rustc_hash::FxHashSet;
use std::borrow::Cow;

/// Why a question about a step has no answer.
#[derive(Clone, Debug)]
pub enum Undecided {
    Stopped(Stop),
    /// A run gets to this check, and the checker cannot follow it further.
    Obstacle(Failure),
}

impl From<Stop> for Undecided {
    fn from(stop: Stop) -> Undecided {
        Undecided::Stopped(stop)
    }
}

/// A run of the `expansion` whose last step fails `gate`.
pub struct Violation<'s> {
    pub expansion: Expansion<'s>,
    pub trace: FoldedTrace,
    pub gate: usize,
}

/// A run that fails a check of the step, or `None` if it is proved that there is none. This is for the questions
/// beside an obligation: vacuity, warnings and pruning.
///
/// # Panics
///
/// On a fault of the checker, so that no caller can take it for an open question. Every command ends with status 4 then.
pub fn find_violation<'s>(
    model: &'s Model,
    step: &'s Step,
    loop_bounds: LoopBounds,
    limits: &Limits,
) -> Result<Option<Violation<'s>>, Undecided> {
    let mut search = Search::new(model, step, loop_bounds, limits)?;
    search.run(limits);
    search.conclude()
}

pub struct Search<'s> {
    model: &'s Model,
    step: &'s Step,
    /// A run that fails one of these checks just ends.
    pub excused: Box<dyn Fn(&Failure) -> bool + 's>,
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
    /// No run gets there before this step.
    pub step: usize,
}

impl Expansion<'_> {
    pub fn has_check(&self, kind: FaultKind) -> bool {
        self.step.failures().any(|failure| failure.kind == FailureKind::Code(kind))
    }

    fn obstacles(&self) -> FxHashSet<(Span, FailureKind)> {
        self.step.failures().filter(|failure| failure.is_obstacle()).map(|it| (it.span, it.kind)).collect()
    }
}

impl<'s> Search<'s> {
    /// Its outcome is unknown until it is run.
    pub fn new(model: &'s Model, step: &'s Step, loop_bounds: LoopBounds, limits: &Limits) -> Result<Search<'s>, Stop> {
        let expansion = step.expand_within(&model.program, &loop_bounds, limits)?;
        let (excused, outcome) = (Box::new(|_: &Failure| false), Outcome::Unknown(Stop::Exhausted));
        Ok(Search { model, step, excused, loop_bounds, expansion, outcome, obstacle: None })
    }

    pub fn run(&mut self, limits: &Limits) {
        self.run_with(limits, |request| cagen_engine::check_and_account(request, limits).0);
    }

    /// The `limits` are for unrolling; `check` has its own.
    pub fn run_with(&mut self, limits: &Limits, check: impl FnMut(Request) -> Outcome) {
        self.outcome = self.decide(limits, check).unwrap_or_else(Outcome::Unknown);
    }

    pub fn conclude(self) -> Result<Option<Violation<'s>>, Undecided> {
        match (self.outcome, self.obstacle) {
            (Outcome::Fault { reason }, _) => panic!("{reason}"),
            (Outcome::Violated { trace, gate, .. }, _) => {
                Ok(Some(Violation { expansion: self.expansion, trace, gate }))
            }
            (_, Some(obstacle)) => Err(Undecided::Obstacle(obstacle.failure)),
            (Outcome::Unknown(stop), None) => Err(stop.into()),
            (Outcome::Proved(_), None) => Ok(None),
        }
    }

    fn decide(&mut self, limits: &Limits, mut check: impl FnMut(Request) -> Outcome) -> Result<Outcome, Stop> {
        let (mut endless, mut unconfirmed) = (Vec::new(), Vec::new());
        loop {
            let set_aside = |failure: &Failure| match failure.kind {
                FailureKind::Code(FaultKind::Unsupported) => self.obstacle.is_some(),
                FailureKind::Code(FaultKind::LoopBound) => endless.contains(&failure.span),
                _ => (self.excused)(failure) || unconfirmed.contains(&failure.span),
            };
            let system = &assuming(&self.expansion, set_aside);
            let any_trace_to = &|gate| self.expansion.failure(gate).kind == FailureKind::Code(FaultKind::LoopBound);
            let mut outcome = check(Request { system, any_trace_to, must_certify: false });
            let Outcome::Violated { trace, gate, shortest } = &mut outcome else { return Ok(outcome) };
            let mut failure = self.expansion.failure(*gate).clone();
            let step = if *shortest { trace.length() } else { 1 };
            if !failure.is_obstacle() {
                let wanted = |failure: &Failure| !failure.is_obstacle() && !set_aside(failure);
                match self.expansion.realistic((std::mem::take(trace), *gate), &wanted, limits) {
                    Ok(real) => {
                        (*trace, *gate) = real;
                        let unexplored = self.obstacle.as_ref().map_or(step, |obstacle| obstacle.step.min(step));
                        *shortest &= unexplored >= trace.length();
                        return Ok(outcome);
                    }
                    Err(obstacle) => failure = obstacle,
                }
                unconfirmed.push(failure.span);
            }
            if failure.kind == FailureKind::Code(FaultKind::LoopBound) {
                if let Some(deeper) = self.deeper(failure.span, limits)? {
                    (self.loop_bounds, self.expansion) = deeper;
                    continue;
                }
                endless.push(failure.span);
            }
            self.obstacle.get_or_insert(Obstacle { failure, step });
        }
    }

    /// The step with the loop unrolled further, unless that is at its limit.
    ///
    /// Each doubling takes a longer trace. A long loop mostly walks a buffer to its end, where the unrolling stops by
    /// itself, so it is unrolled that far at once if the end is near.
    fn deeper(&self, at: Span, limits: &Limits) -> Result<Option<(LoopBounds, Expansion<'s>)>, Stop> {
        let expand = |bounds| self.step.expand_within(&self.model.program, &bounds, limits).map(|it| (bounds, it));
        if let Some((bounds, expansion)) = self.loop_bounds.leaping(at).map(expand).transpose()? {
            let mut others = self.expansion.obstacles();
            others.remove(&(at, FailureKind::Code(FaultKind::LoopBound)));
            if expansion.obstacles().is_subset(&others) {
                return Ok(Some((bounds, expansion)));
            }
        }
        let mut bounds = self.loop_bounds.clone();
        bounds.deepen(at).then(|| expand(bounds)).transpose()
    }
}

/// The system in which a run that fails one of the chosen checks just ends.
pub(super) fn assuming<'a>(expansion: &'a Expansion, chosen: impl Fn(&Failure) -> bool) -> Cow<'a, System> {
    let mut system = Cow::Borrowed(&expansion.system);
    for (index, gate) in expansion.system.gates.iter().enumerate() {
        if gate.kind == GateKind::Check && chosen(expansion.failure(index)) {
            system.to_mut().gates[index].kind = GateKind::Assume;
        }
    }
    system
}

#[cfg(test)]
mod tests {
    use super::*;
    use cagen_source::Sources;

    #[test]
    #[should_panic(expected = "a trace does not replay")]
    fn a_fault_of_the_checker_is_no_open_question() {
        let mut sources = Sources::default();
        let file = sources.add(std::path::Path::new("empty"), "");
        let model = cagen_model::load_source(sources, file, &Default::default()).ok().unwrap();
        let (step, limits) = (Step::default(), Limits::default());
        let mut search = Search::new(&model, &step, LoopBounds::default(), &limits).unwrap();
        search.run_with(&limits, |_| Outcome::Fault { reason: "a trace does not replay".to_owned() });
        _ = search.conclude();
    }
}
