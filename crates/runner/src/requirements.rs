//! After an obligation's verdict: one for each of its requirements, and every other failure that can come first.
//!
//! The open requirements are checked together. One that fails is dropped, and a run that comes to a known run-time
//! error just ends, until the rest is proved. If the checker cannot decide them together, each gets a try by itself.

use super::decide::Job;
use super::external::Answer;
use super::{Reason, Task, explain};
use cagen_emit::Subject;
use cagen_engine::{Limits, Outcome, Request, Stop};
use cagen_ir::FoldedTrace;
use cagen_obligation::{Failure, FailureKind, Obligation, Search, Undecided, Vacuity};
use cagen_report::{Counterexample, Message, OtherFailure, Place, Requirement, Verdict};
use cagen_source::Span;
use cagen_syntax::doc_comment;
use std::time::Instant;

/// At most this many failures are listed beside the first.
const OTHER_FAILURES: usize = 20;
/// For a search that no requirement waits for, in the checker's ticks: once a run-time error is known, and before.
/// The first is divided by the square of the number of known errors, which bounds the sum.
const EFFORT_FOR_MORE_ERRORS: u64 = 400_000_000;
const EFFORT_FOR_FIRST_ERROR: u64 = 10_000_000;

const DIFFERS: &str = "past the first failure the targets may differ; verify each by itself with `--target`";

/// A run whose last step fails a check.
#[derive(Clone, Copy)]
struct Found<'a> {
    trace: &'a FoldedTrace,
    gate: usize,
    shortest: bool,
}

impl Job<'_> {
    /// The obligation has its verdict, from this `answer`. What the `limits` leave open stays unknown.
    pub fn judge_requirements(&mut self, subject: &Subject, answer: &Answer, limits: &Limits) -> Result<(), String> {
        let Subject { model, obligation, .. } = *subject;
        let (stated, is_of_contract) = (obligation.requirements(model), obligation.contract(model).is_some());
        let is_open = is_of_contract && matches!(self.finding.verdict, Verdict::Violated | Verdict::Unknown);
        let inherited = self.finding.reason.clone().filter(|_| is_of_contract);
        let requirements = stated.iter().map(|stated| Requirement {
            name: stated.name.to_owned(),
            verdict: if is_open { Verdict::Unknown } else { self.finding.verdict },
            text: doc_comment(&model.sources, stated.span),
            place: Place::without_excerpt(stated.span, &model.sources),
            steps: None,
            reason: inherited.clone(),
            counterexample: None,
        });
        self.finding.requirements = requirements.collect();

        let places: Vec<Span> = stated.iter().map(|stated| stated.span).filter(|_| is_open).collect();
        let first = match *answer {
            Answer::Violated { ref trace, gate, shortest } if self.finding.verdict == Verdict::Violated => {
                Some(Found { trace, gate, shortest })
            }
            _ => None,
        };
        let failure = first.map(|first| subject.expansion.failure(first.gate));
        let known: Vec<Failure> = failure.filter(|it| !is_stated(it)).cloned().into_iter().collect();
        let groups = match first {
            Some(_) if is_of_contract || !known.is_empty() => vec![(0..places.len()).collect()],
            // Together they have had their try.
            None if places.len() > 1 && self.settings.checkers.built_in => singly(0..places.len()),
            _ => return Ok(()),
        };
        Inquiry { job: self, subject, first, limits, places, known, groups, passed: Vec::new() }.run()
    }
}

/// Whether it is the failure of a guarantee or a property, as opposed to one on the way there.
fn is_stated(failure: &Failure) -> bool {
    matches!(failure.kind, FailureKind::Guarantee | FailureKind::Property)
}

fn singly(requirements: impl DoubleEndedIterator<Item = usize>) -> Vec<Vec<usize>> {
    requirements.rev().map(|requirement| vec![requirement]).collect()
}

struct Inquiry<'j, 'a> {
    job: &'j mut Job<'a>,
    subject: &'j Subject<'j>,
    /// The violation that decided the obligation.
    first: Option<Found<'j>>,
    limits: &'j Limits,
    /// By requirement.
    places: Vec<Span>,
    /// The run-time errors and unmet assumptions so far.
    known: Vec<Failure>,
    /// Sets of requirements that are still to be checked, the next one last. An empty one only looks for errors.
    groups: Vec<Vec<usize>>,
    /// No run violates these before it comes to one of the `known` failures.
    passed: Vec<usize>,
}

impl Inquiry<'_, '_> {
    fn run(mut self) -> Result<(), String> {
        while let Some(group) = self.groups.pop() {
            match self.check(&group)? {
                None => {}
                Some(Undecided::Stopped(Stop::Deadline | Stop::Exhausted)) if group.len() > 1 => {
                    self.groups.extend(singly(group.into_iter()));
                }
                Some(_) if group.is_empty() && self.known.is_empty() => {}
                Some(_) if group.is_empty() => {
                    self.job.finding.notes.push("there may be more run-time errors".to_owned())
                }
                Some(undecided) => {
                    self.settle(&group, Verdict::Unknown, Some(self.describe(Reason::Undecided(undecided))))
                }
            }
        }
        let Subject { model, obligation, .. } = *self.subject;
        let (verdict, reason) = match self.known.first() {
            Some(failure) => {
                let reason = format!("it holds only up to another failure: {}", failure.message);
                (Verdict::Unknown, Some(Message::plain(reason)))
            }
            None if self.passed.is_empty() || self.job.finding.verdict == Verdict::Violated => (Verdict::Proved, None),
            None => match obligation.vacuity(model, self.limits) {
                Ok(Vacuity::Meaningful) => (Verdict::Proved, None),
                Ok(Vacuity::Vacuous { reason }) => (Verdict::Vacuous, Some(Message::plain(reason))),
                Err(undecided) => (Verdict::Unknown, Some(self.describe(Reason::VacuityOpen(undecided)))),
            },
        };
        self.settle(&self.passed.clone(), verdict, reason);
        Ok(())
    }

    fn describe(&self, reason: Reason) -> Message {
        Message::new(&reason.describe(&self.job.settings.budget), &self.subject.model.sources)
    }

    fn settle(&mut self, group: &[usize], verdict: Verdict, reason: Option<Message>) {
        for &index in group {
            let requirement = &mut self.job.finding.requirements[index];
            (requirement.verdict, requirement.reason) = (verdict, reason.clone());
        }
    }

    /// A group's share of the time that is left. Half is kept back if it may have to be split.
    fn limits_for(&self, group: &[usize]) -> Limits {
        let (now, shares) = (Instant::now(), self.groups.len() + group.len().clamp(1, 2));
        let deadline = self.limits.deadline.map(|end| now + end.saturating_duration_since(now) / shares as u32);
        let effort =
            EFFORT_FOR_MORE_ERRORS.checked_div(self.known.len().pow(2) as u64).unwrap_or(EFFORT_FOR_FIRST_ERROR);
        Limits { deadline, effort: group.is_empty().then_some(effort), ..self.limits.clone() }
    }

    /// Proves the group, or finds one failure and puts the rest back, or says why it did neither.
    fn check(&mut self, group: &[usize]) -> Result<Option<Undecided>, String> {
        let (Subject { model, obligation, .. }, limits) = (*self.subject, &self.limits_for(group));
        let known = self.known.clone();
        let is_known =
            move |failure: &Failure| known.iter().any(|it| it.span == failure.span && it.message == failure.message);
        let is_new = |failure: &Failure| !is_stated(failure) && !is_known(failure);
        if group.is_empty() && !self.subject.expansion.step.failures().any(is_new) {
            return Ok(None);
        }
        let places: Vec<Span> = group.iter().map(|&index| self.places[index]).collect();
        let step = &match obligation.lower_requirements(model, &places, limits) {
            Ok(step) => step,
            Err(stop) => return Ok(Some(stop.into())),
        };
        let mut search = match Search::new(model, step, self.subject.loop_bounds.clone(), limits) {
            Ok(search) => search,
            Err(stop) => return Ok(Some(stop.into())),
        };
        search.excused = Box::new(move |failure| failure.kind == FailureKind::Property || is_known(failure));
        let mut is_first = false;
        search.run_with(limits, |request @ Request { system, .. }| {
            let replayed = self
                .first
                .filter(|_| !group.is_empty())
                .and_then(|it| Some((it, cagen_engine::replay(system, it.trace)?)));
            is_first = replayed.is_some();
            match replayed {
                Some((Found { trace, shortest, .. }, gate)) => {
                    Outcome::Violated { trace: trace.clone(), gate, shortest }
                }
                None => cagen_engine::check_and_account(request, limits).0,
            }
        });
        let Search { loop_bounds, expansion, outcome, obstacle, .. } = &search;
        match (outcome, obstacle) {
            (Outcome::Fault { reason }, _) => return Err(reason.clone()),
            (&Outcome::Violated { ref trace, gate, shortest }, _) => {
                let subject = Subject { step, loop_bounds, expansion, ..*self.subject };
                return self.record(group, subject, Found { trace, gate, shortest }, is_first);
            }
            (_, Some(obstacle)) => return Ok(Some(Undecided::Obstacle(obstacle.failure.clone()))),
            (&Outcome::Unknown(stop), None) => return Ok(Some(stop.into())),
            (Outcome::Proved(_), None) if group.is_empty() || !self.known.is_empty() => self.passed.extend(group),
            (Outcome::Proved(proof), None) => {
                let is_alike = |twin: &&Task| {
                    twin.obligation
                        .lower_requirements(twin.model, &places, limits)
                        .is_ok_and(|step| twin.comes_to(&step, &search, limits))
                };
                let doubt = match self.job.certify(&expansion.system, proof, limits)? {
                    _ if !self.job.twins.iter().all(is_alike) => Some(Message::plain(DIFFERS)),
                    Some(obstruction) if self.job.settings.must_certify => {
                        Some(self.describe(Reason::Uncertified(obstruction)))
                    }
                    _ => None,
                };
                match doubt {
                    Some(doubt) => self.settle(group, Verdict::Unknown, Some(doubt)),
                    None => self.passed.extend(group),
                }
            }
        }
        Ok(None)
    }

    fn record(
        &mut self,
        group: &[usize],
        subject: Subject,
        found: Found,
        is_first: bool,
    ) -> Result<Option<Undecided>, String> {
        let (failure, steps) = (subject.expansion.failure(found.gate), found.trace.length());
        let failed = group.iter().copied().find(|&index| is_stated(failure) && self.places[index] == failure.span);
        let others = self.job.finding.other_failures.len();
        if failed.is_none() && others == OTHER_FAILURES {
            return Ok(Some(Undecided::Obstacle(failure.clone())));
        }
        let (reason, own) = explain::explain(&subject, found.trace, found.gate)?;
        let suffix = failed.map_or_else(|| (others + 2).to_string(), |index| format!("requirement{}", index + 1));
        let shared = self.job.finding.counterexample.clone().filter(|_| is_first);
        let counterexample = shared.unwrap_or_else(|| self.with_files(own, subject, found, &suffix));
        let finding = &mut self.job.finding;
        let decides = finding.verdict != Verdict::Violated;
        if decides {
            (finding.verdict, finding.steps, finding.reason) = (Verdict::Violated, Some(steps), Some(reason.clone()));
            finding.counterexample = Some(Counterexample { shortest: false, ..counterexample.clone() });
        }
        match failed.map(|index| &mut finding.requirements[index]) {
            Some(requirement) => {
                (requirement.verdict, requirement.steps) = (Verdict::Violated, Some(steps));
                (requirement.reason, requirement.counterexample) = (Some(reason), Some(counterexample));
            }
            None => {
                self.known.push(failure.clone());
                finding.other_failures.extend((!decides).then_some(OtherFailure { steps, reason, counterexample }));
            }
        }
        let rest: Vec<usize> = group.iter().copied().filter(|&index| Some(index) != failed).collect();
        if !rest.is_empty() || self.groups.is_empty() {
            self.groups.push(rest);
        }
        Ok(None)
    }

    fn with_files(&mut self, run: Counterexample, subject: Subject, found: Found, suffix: &str) -> Counterexample {
        let obligation =
            &Obligation { name: format!("{}.{suffix}", subject.obligation.name), ..subject.obligation.clone() };
        let written =
            self.job.write(|part| explain::write_trace(part, &Subject { obligation, ..subject }, found.trace, false));
        Counterexample { shortest: found.shortest, files: written.map(|written| written.0).unwrap_or_default(), ..run }
    }
}
