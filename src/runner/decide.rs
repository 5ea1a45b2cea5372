//! One obligation, from its step to its verdict and its files.

use super::builtin::{self, Obstacle, Search};
use super::cache::Cache;
use super::external::{self, Answer, Checker, Request};
use super::opinions::{self, Opinion};
use super::{Settings, Task, blame, explain};
use crate::cfront::FaultKind;
use crate::diagnostic::Diagnostic;
use crate::emit::{self, Folder, Part, Subject};
use crate::engine::{self, Outcome};
use crate::ir::Trace;
use crate::obligation::{Step, Vacuity};
use crate::report::terminal::counted;
use crate::report::{BUILT_IN, Finding, Message, Verdict};
use std::io;
use std::time::Instant;

/// Unless the built-in checker is asked for a verdict, it gets the time limit divided by this, to bound the loops
/// and to find a proof for the others to check.
const HELPER_SHARE: u32 = 4;

const INTERRUPTED: &str = "the run was interrupted";

pub struct Decision {
    pub finding: Finding,
    pub fault: Option<String>,
    /// The first file that could not be written.
    pub error: Option<io::Error>,
}

/// `output` is the output folder, with the obligation's part of it.
pub fn decide(task: &Task, settings: &Settings, output: Option<(&Folder, Part)>) -> Decision {
    let started = Instant::now();
    let finding = Finding::unknown(task.name.clone(), task.about.clone(), INTERRUPTED);
    let (folder, part) = output.unzip();
    let mut job = Job { task, settings, folder, part: part.as_ref(), finding, error: None };
    let fault =
        if settings.budget.is_cancelled() { None } else { super::threads::catching(|| job.run()).flatten().err() };
    let Job { mut finding, error, .. } = job;
    if let Some(fault) = &fault {
        let unknown = Finding::unknown(finding.name, finding.about, fault);
        finding = Finding { checkers: finding.checkers, ..unknown };
    }
    finding.seconds = started.elapsed().as_secs_f64();
    Decision { finding, fault, error }
}

impl Decision {
    pub fn ran_out_of_memory(&self) -> bool {
        self.finding.reason.as_ref().is_some_and(|reason| reason.text.contains(engine::OUT_OF_MEMORY))
    }
}

struct Job<'a> {
    task: &'a Task<'a>,
    settings: &'a Settings,
    folder: Option<&'a Folder>,
    part: Option<&'a Part<'a>>,
    finding: Finding,
    error: Option<io::Error>,
}

impl Job<'_> {
    /// Fails with a fault of cagen or of a checker.
    fn run(&mut self) -> Result<(), String> {
        let (Task { model, obligation, .. }, started) = (self.task, Instant::now());
        let step = &obligation.lower(model);
        let (Search { unrolling, expansion, outcome, obstacle }, cached) = &self.search(step);
        let answer = built_in_answer(outcome, obstacle.as_ref())?;
        let built_in = Opinion { checker: BUILT_IN, answer, seconds: started.elapsed().as_secs_f64(), cached: *cached };
        let subject = Subject { model, obligation, step, unrolling, expansion };
        // A proof that stops at an obstacle is no proof of the obligation.
        let outcome = Some(outcome).filter(|outcome| obstacle.is_none() || !matches!(outcome, Outcome::Proved(_)));

        let remarks = self.write(|part| emit::artefacts(part, &subject, &self.settings.formats));
        self.finding.notes.extend(remarks.unwrap_or_default());
        if self.settings.checkers.is_none() {
            self.finding.reason = Some(Message::plain("not checked"));
            return Ok(());
        }
        if let Some(Outcome::Proved(proof)) = outcome {
            self.write(|part| emit::certificates(part, &subject, proof));
        }

        let (mut asked, mut unasked) = (Vec::new(), None);
        if self.settings.checkers.built_in {
            asked.push(built_in)
        } else {
            unasked = Some(built_in)
        }
        for &checker in &self.settings.checkers.external {
            asked.push(self.ask(checker, subject, outcome)?);
        }
        self.finding.checkers = asked.iter().map(Opinion::summary).collect();
        if let Some(contradiction) = opinions::contradiction(asked.iter().chain(&unasked)) {
            return Err(contradiction);
        }
        if let Some(strongest) = opinions::strongest(&asked) {
            self.adopt(&strongest.answer, &subject, obstacle.as_ref())?;
        }
        if let Some(steps) = unasked.and_then(|it| it.violated_in()).filter(|_| self.finding.steps.is_none()) {
            self.finding.notes.push(format!("the built-in checker finds a violation in step {steps}"));
        }
        Ok(())
    }

    /// Also says whether the outcome comes from the cache.
    fn search(&mut self, step: &Step) -> (Search, bool) {
        let (Task { model, obligation, .. }, checkers) = (self.task, &self.settings.checkers);
        if checkers.is_none() {
            let unchecked =
                builtin::search(model, step, obligation.unrolling(), |_| Outcome::Unknown { reason: String::new() });
            if !builtin::has_check(&unchecked.expansion, FaultKind::LoopBound) {
                return (unchecked, false);
            }
        }
        let limits = self.settings.budget.limits(if checkers.built_in { 1 } else { HELPER_SHARE });
        let mut cache = self.folder.map(|folder| Cache::open(folder, &self.task.about.stem));
        let mut cached = false;
        let mut search = builtin::search(model, step, obligation.unrolling(), |system| {
            let recalled =
                cache.as_mut().and_then(|cache| cache.recall(system, &self.settings.budget.limits(HELPER_SHARE)));
            cached = recalled.is_some();
            recalled.unwrap_or_else(|| engine::check(system, &limits))
        });
        if let Some(cache) = cache.filter(|_| !cached) {
            self.write(|_| cache.keep(&search.outcome));
        }
        if let Outcome::Unknown { reason } = &mut search.outcome {
            if self.settings.budget.is_cancelled() {
                *reason = INTERRUPTED.to_owned();
            } else if reason == engine::OUT_OF_MEMORY {
                *reason += &format!(" (--memory {}M)", limits.memory.bytes().unwrap_or_default() >> 20);
            } else if limits.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                *reason += &format!(" (--timeout {})", self.settings.budget.timeout.as_secs_f64());
            }
        }
        (search, cached)
    }

    fn ask(&self, checker: Checker, subject: Subject, built_in: Option<&Outcome>) -> Result<Opinion, String> {
        let (started, limits) = (Instant::now(), &self.settings.budget.limits(1));
        let request = Request { subject, built_in, depth: self.settings.depth, part: self.part, limits };
        let interrupted =
            self.settings.budget.is_cancelled().then(|| Answer::Unknown { reason: INTERRUPTED.to_owned() });
        let answer = interrupted.map_or_else(|| external::check(checker, &request), Ok)?;
        Ok(Opinion { checker: checker.name(), answer, seconds: started.elapsed().as_secs_f64(), cached: false })
    }

    fn adopt(&mut self, answer: &Answer, subject: &Subject, obstacle: Option<&Obstacle>) -> Result<(), String> {
        let (verdict, reason) = match answer {
            Answer::Violated { trace, gate, shortest } => {
                return self.adopt_violation(subject, trace, *gate, *shortest);
            }
            Answer::Unknown { reason } => {
                let located = obstacle.filter(|it| it.failure.message == *reason).map(|it| it.failure.span);
                let reason = Diagnostic { span: located, ..Diagnostic::unlocated(reason) };
                (Verdict::Unknown, Some(Message::new(&reason, &subject.model.sources)))
            }
            pass => match (subject.obligation.vacuity(subject.model, &self.settings.budget.limits(1)), pass) {
                (Vacuity::Vacuous { reason }, _) => (Verdict::Vacuous, Some(Message::plain(reason))),
                (Vacuity::Unknown { reason }, _) => (Verdict::Unknown, Some(Message::plain(reason))),
                (Vacuity::Meaningful, &Answer::Bounded { depth }) => {
                    self.finding.depth = Some(depth);
                    let reason = format!("no violation in {}; longer runs were not checked", counted(depth, "step"));
                    (Verdict::Bounded, Some(Message::plain(reason)))
                }
                (Vacuity::Meaningful, _) => (Verdict::Proved, None),
            },
        };
        (self.finding.verdict, self.finding.reason) = (verdict, reason);
        Ok(())
    }

    fn adopt_violation(&mut self, subject: &Subject, trace: &Trace, gate: usize, shortest: bool) -> Result<(), String> {
        let (cause, mut counterexample) = explain::explain(subject, trace, gate)?;
        counterexample.shortest = shortest;
        counterexample.blame = blame::blame(subject, trace, counterexample.failure, &self.settings.budget.limits(1));
        let lasso = counterexample.trace.loop_start.is_some();
        if let Some((files, remark)) = self.write(|part| explain::write_trace(part, subject, trace, lasso)) {
            counterexample.files = files;
            self.finding.notes.extend(remark);
        }
        (self.finding.verdict, self.finding.steps) = (Verdict::Violated, Some(trace.steps.len()));
        (self.finding.reason, self.finding.counterexample) = (Some(cause), Some(counterexample));
        Ok(())
    }

    /// Runs `write` if there is an output folder. A failure does not keep the verdict from being found.
    fn write<T>(&mut self, write: impl FnOnce(&Part) -> io::Result<T>) -> Option<T> {
        write(self.part?).map_err(|error| self.error.get_or_insert(error)).ok()
    }
}

fn built_in_answer(outcome: &Outcome, obstacle: Option<&Obstacle>) -> Result<Answer, String> {
    Ok(match (outcome, obstacle) {
        (Outcome::Fault { reason }, _) => return Err(reason.clone()),
        (&Outcome::Violated { ref trace, gate, shortest }, _) => {
            Answer::Violated { trace: trace.clone(), gate, shortest }
        }
        (_, Some(obstacle)) => Answer::Unknown { reason: obstacle.failure.message.clone() },
        (Outcome::Unknown { reason }, None) => Answer::Unknown { reason: reason.clone() },
        (Outcome::Proved(proof), None) => Answer::Proved { method: proof.method.clone() },
    })
}
