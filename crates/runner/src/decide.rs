//! One obligation, from its step to its verdict and its files.

use super::cache::Cache;
use super::cross_check::{self, CheckerResult};
use super::external::{self, Answer, Checker, Request};
use super::reason::Obstruction;
use super::{Budget, Reason, Settings, Task, blame, cover, explain, floats, premises, unknown};
use cagen_cfront::FaultKind;
use cagen_emit::Subject;
use cagen_engine::{Account, Limits, Outcome, Proof, Stop, Uncertified};
use cagen_ir::{FoldedTrace, System};
use cagen_obligation::{Claim, Effort, Failure, Search, Undecided, Vacuity};
use cagen_output::{Folder, PartFiles};
use cagen_report::terminal::counted;
use cagen_report::{BUILT_IN, Finding, Message, Verdict, Work};
use std::time::{Duration, Instant};

/// Unless the built-in checker is asked for a verdict, it gets the time limit divided by this, to bound the loops
/// and to find a proof for the others to check.
const HELPER_SHARE: u32 = 4;
/// After an answer that took all the time, the check for vacuity or the run on the real code still gets the time limit
/// divided by this.
const FOLLOW_UP_SHARE: u32 = 30;

pub struct Decision {
    pub finding: Finding,
    /// The limit that left it undecided, if one did.
    pub stop: Option<Stop>,
    pub fault: Option<String>,
    /// The first file that could not be written.
    pub error: Option<anyhow::Error>,
    /// About a proof that is hollow.
    pub warnings: Vec<Message>,
}

/// Decides `task` on its own target. Those of the `open` tasks that mean the same are decided with it, and taken off
/// the list. `output` is the output folder, with the obligation's part of it.
pub fn decide<'a>(
    task: &'a Task,
    open: &mut Vec<&'a Task<'a>>,
    settings: &Settings,
    output: Option<(&Folder, PartFiles)>,
) -> Decision {
    let started = Instant::now();
    let mut finding =
        Finding::unknown(task.name.clone(), task.about.clone(), settings.budget.describe(Stop::Cancelled));
    finding.targets.extend(task.model.target_name().map(str::to_owned));
    let (folder, part) = output.unzip();
    let (twins, account, stop, error, warnings) = Default::default();
    let mut job = Job { task, twins, settings, folder, part: part.as_ref(), finding, account, stop, error, warnings };
    let fault =
        if settings.budget.is_cancelled() { None } else { super::threads::catching(|| job.run(open)).flatten().err() };
    let Job { mut finding, stop, error, warnings, .. } = job;
    if let Some(fault) = &fault {
        let unknown = Finding::unknown(finding.name, finding.about, fault);
        finding = Finding { checkers: finding.checkers, targets: finding.targets, ..unknown };
    }
    finding.seconds = started.elapsed().as_secs_f64();
    if settings.stats {
        finding.stats.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let seconds = (finding.seconds - finding.stats.iter().map(|work| work.seconds).sum::<f64>()).max(0.0);
        finding.stats.push(Work { part: "the rest".to_owned(), seconds, ticks: None });
    }
    Decision { finding, stop, fault, error, warnings }
}

pub struct Job<'a> {
    task: &'a Task<'a>,
    /// The task on the other targets that are decided with it.
    pub twins: Vec<&'a Task<'a>>,
    pub settings: &'a Settings,
    folder: Option<&'a Folder>,
    part: Option<&'a PartFiles<'a>>,
    pub finding: Finding,
    /// Of the built-in checker's last search, if that ran into a limit.
    account: Option<Account>,
    stop: Option<Stop>,
    error: Option<anyhow::Error>,
    warnings: Vec<Message>,
}

impl<'a> Job<'a> {
    /// Fails with a fault of cagen or of a checker.
    fn run<'t: 'a>(&mut self, open: &mut Vec<&'t Task<'t>>) -> Result<(), String> {
        let (Task { model, obligation, .. }, started) = (self.task, Instant::now());
        let mut limits = self.settings.budget.limits(1);
        limits.deadline.take_if(|_| self.settings.checkers.is_none());
        let step = &match obligation.lower_within(model, &limits) {
            Ok(step) => step,
            Err(stop) => return self.give_up(stop),
        };
        self.finding.assumptions = premises::assumptions(model, step);
        let mut search = match Search::new(model, step, obligation.loop_bounds(), &limits) {
            Ok(search) => search,
            Err(stop) => return self.give_up(stop),
        };
        self.book("making the obligation", started.elapsed(), None);
        let is_cover = matches!(obligation.claim, Claim::Cover { .. });
        if is_cover {
            search.excused = Box::new(cover::is_beside_the_point);
        }
        // With `--checker none` the search still runs if there is a loop, since the files need its bound.
        let is_needed = !self.settings.checkers.is_none() || search.expansion.has_check(FaultKind::LoopBound);
        let cached = is_needed && self.search(&mut search, &limits);
        let Search { loop_bounds, expansion, outcome, obstacle, .. } = &search;
        let answer = built_in_answer(&search)?;
        let built_in = CheckerResult { checker: BUILT_IN, answer, seconds: started.elapsed().as_secs_f64(), cached };
        self.adopt_twins(&search, open);
        let targets = &self.finding.targets.clone();
        let subject = Subject { model, targets, obligation, step, loop_bounds, expansion };
        // A proof that stops at an obstacle or passes over a check is no proof of the step.
        let is_whole = obstacle.is_none() && !expansion.step.failures().any(&search.excused);
        let outcome = Some(outcome).filter(|outcome| is_whole || !matches!(outcome, Outcome::Proved(_)));

        let remarks = self.write(|part| cagen_emit::artefacts(part, &subject, &self.settings.formats));
        self.finding.notes.extend(remarks.unwrap_or_default());
        if self.settings.checkers.is_none() {
            self.finding.reason = Some(Message::plain("not checked"));
            return Ok(());
        }
        let mut obstruction = Some(Obstruction::NoProof);
        if let Some(Outcome::Proved(proof)) = outcome {
            let started = Instant::now();
            obstruction = self.certify(&expansion.system, proof, &self.limits_after(&built_in))?;
            self.book("kernel", started.elapsed(), None);
            if proof.abstraction.is_none() {
                self.write(|part| cagen_emit::certificates(part, &subject, proof));
            }
        }

        let (mut asked, mut unasked) = (Vec::new(), None);
        if self.settings.checkers.built_in {
            asked.push(built_in)
        } else {
            unasked = Some(built_in)
        }
        for &checker in &self.settings.checkers.external {
            let result = self.ask(checker, subject, outcome)?;
            self.book(checker.name(), Duration::from_secs_f64(result.seconds), None);
            let answer = if is_cover { cover::about_the_goal(result.answer, &subject) } else { result.answer };
            asked.push(CheckerResult { answer, ..result });
        }
        self.finding.checkers = asked.iter().map(|it| it.summary(&self.settings.budget)).collect();
        if let Some(contradiction) = cross_check::contradiction(asked.iter().chain(&unasked)) {
            return Err(contradiction);
        }
        let Some(strongest) = cross_check::strongest(&asked) else { return Ok(()) };
        self.adopt(strongest, &subject)?;
        match (self.finding.verdict, obstruction) {
            _ if is_cover => cover::invert(&mut self.finding, &subject),
            (Verdict::Proved, Some(obstruction)) if self.settings.must_certify => {
                self.finding.verdict = Verdict::Unknown;
                self.leave_unknown(&Reason::Uncertified(obstruction));
            }
            (Verdict::Proved, _) => self.finding.certified = Some(obstruction.is_none()),
            _ => {}
        }
        if let Some(steps) = unasked.and_then(|it| it.violated_in()).filter(|_| self.finding.steps.is_none()) {
            let found = if is_cover { "gets there" } else { "finds a violation" };
            self.finding.notes.push(format!("the built-in checker {found} in step {steps}"));
        }
        let limits = &self.limits_after(strongest);
        if self.finding.verdict == Verdict::Proved {
            let hollow = obligation.hollow_parts(model, loop_bounds, Effort::Quick, limits);
            self.warnings.extend(hollow.iter().map(|warning| Message::new(warning, &model.sources)));
        }
        let started = Instant::now();
        self.judge_requirements(&subject, &strongest.answer, limits)?;
        self.book("judging each requirement", started.elapsed(), None);
        let is_open = self.finding.verdict == Verdict::Unknown && self.settings.checkers.built_in && is_whole;
        if let Some(account) = self.account.as_ref().filter(|_| is_open && !self.settings.budget.is_cancelled()) {
            self.finding.progress =
                Some(unknown::progress(&subject, account, &self.settings.budget.limits(FOLLOW_UP_SHARE)));
        }
        Ok(())
    }

    fn book(&mut self, part: &str, time: Duration, ticks: Option<u64>) {
        let (stats, seconds) = (&mut self.finding.stats, time.as_secs_f64());
        match stats.iter_mut().find(|work| work.part == part) {
            Some(work) => {
                (work.seconds, work.ticks) = (work.seconds + seconds, work.ticks.zip(ticks).map(|(a, b)| a + b))
            }
            None => stats.extend(self.settings.stats.then(|| Work { part: part.to_owned(), seconds, ticks })),
        }
    }

    fn adopt_twins<'t: 'a>(&mut self, search: &Search, open: &mut Vec<&'t Task<'t>>) {
        // An external checker may follow the C past an obstacle, where it can differ between the targets.
        let is_settled = search.obstacle.is_none() && !matches!(search.outcome, Outcome::Unknown(_));
        let is_whole = || !search.expansion.step.failures().any(Failure::is_obstacle);
        if open.is_empty() || !(self.settings.checkers.external.is_empty() || is_settled || is_whole()) {
            return;
        }
        let limits = self.settings.budget.limits(1);
        open.retain(|&task| {
            let step = task.obligation.lower_within(task.model, &limits).ok();
            let Some(step) = step.filter(|step| task.comes_to(step, search, &limits)) else { return true };
            self.twins.push(task);
            self.finding.targets.extend(task.model.target_name().map(str::to_owned));
            self.finding.assumptions.extend(premises::assumptions(task.model, &step));
            false
        });
        cagen_report::remove_repeats(&mut self.finding.assumptions);
    }

    /// A limit was reached before there was anything to check or to write.
    fn give_up(&mut self, stop: Stop) -> Result<(), String> {
        let reason = self.settings.budget.describe(stop);
        if self.part.is_some() && stop != Stop::Cancelled {
            let lack = format!("the files of {} are not written, since {reason}", self.finding.name);
            // With `--checker none` the files are the only result, so their lack is an error.
            if self.settings.checkers.is_none() {
                self.error = Some(anyhow::Error::msg(lack))
            } else {
                self.finding.notes.push(lack)
            }
        }
        self.leave_unknown(&stop.into());
        Ok(())
    }

    /// Runs the built-in checker within the obligation's `whole` limits, and tells whether its outcome came from the cache.
    fn search(&mut self, search: &mut Search, whole: &Limits) -> bool {
        let settings = self.settings;
        let helper = || {
            let share = settings.budget.limits(HELPER_SHARE);
            Limits { deadline: share.deadline.into_iter().chain(whole.deadline).min(), ..share }
        };
        let limits = if self.settings.checkers.built_in { whole.clone() } else { helper() };
        let mut cache = self.folder.map(|folder| Cache::open(folder, &self.task.about.stem));
        let (mut cached, must_certify) = (false, settings.must_certify);
        search.run_with(&limits, |request| {
            let recalled = cache.as_mut().and_then(|cache| cache.recall(request.system, &helper()));
            let recalled = recalled
                .filter(|it| !must_certify || !matches!(it, Outcome::Proved(Proof { abstraction: Some(_), .. })));
            cached = recalled.is_some();
            recalled.unwrap_or_else(|| {
                let (outcome, account) =
                    cagen_engine::check_and_account(cagen_engine::Request { must_certify, ..request }, &limits);
                account.work.iter().for_each(|work| self.book(work.stage.name(), work.time, Some(work.ticks)));
                self.account = matches!(outcome, Outcome::Unknown(_)).then_some(account);
                outcome
            })
        });
        if let Some(cache) = cache.filter(|_| !cached) {
            self.write(|_| cache.keep(&search.outcome));
        }
        cached
    }

    /// Runs the kernel, and yields what kept it from certifying the proof, if anything did. Fails with a fault of cagen.
    pub fn certify(&self, system: &System, proof: &Proof, rest: &Limits) -> Result<Option<Obstruction>, String> {
        let limits = if self.settings.must_certify {
            self.settings.budget.limits(1)
        } else {
            Limits { effort: Some(proof.kernel_effort(system)), ..rest.clone() }
        };
        match cagen_engine::certify(system, proof, &limits) {
            Ok(()) => Ok(None),
            Err(Uncertified::Stopped(stop)) => Ok(Some(Obstruction::Stopped(stop))),
            Err(Uncertified::Refuted(flaw)) => {
                Err(format!("the kernel refutes the proof by {}: {}", proof.method, flaw.describe()))
            }
            Err(Uncertified::Abstracted) => Ok(Some(Obstruction::Abstracted)),
            Err(Uncertified::BadAnswer) => Ok(Some(Obstruction::BadAnswer)),
        }
    }

    fn leave_unknown(&mut self, reason: &Reason) {
        self.stop = reason.stop();
        self.finding.reason = Some(Message::new(&reason.describe(&self.settings.budget), &self.task.model.sources));
    }

    /// For the questions that follow an answer: the rest of its checker's time, and no less than a share of it.
    fn limits_after(&self, result: &CheckerResult) -> Limits {
        let Budget { timeout, .. } = self.settings.budget;
        let rest = timeout.saturating_sub(Duration::from_secs_f64(result.seconds));
        Budget { timeout: rest.max(timeout / FOLLOW_UP_SHARE), ..self.settings.budget.clone() }.limits(1)
    }

    fn ask(&self, checker: Checker, subject: Subject, built_in: Option<&Outcome>) -> Result<CheckerResult, String> {
        let (started, limits) = (Instant::now(), &self.settings.budget.limits(1));
        let request = Request { subject, built_in, depth: self.settings.depth, part: self.part, limits };
        let interrupted = self.settings.budget.is_cancelled().then(|| Answer::Unknown(Stop::Cancelled.into()));
        let answer = interrupted.map_or_else(|| external::check(checker, &request), Ok)?;
        let answer = floats::judge(checker, answer, &subject, built_in, limits);
        Ok(CheckerResult { checker: checker.name(), answer, seconds: started.elapsed().as_secs_f64(), cached: false })
    }

    fn adopt(&mut self, result: &CheckerResult, subject: &Subject) -> Result<(), String> {
        let limits = &self.limits_after(result);
        match &result.answer {
            Answer::Violated { trace, gate, shortest } => {
                self.adopt_violation(subject, trace, *gate, *shortest, limits)?
            }
            Answer::Unknown(reason @ Reason::Undecided(Undecided::Obstacle(_))) => {
                let mut all = reason.describe(&self.settings.budget);
                premises::add_unsupported(&mut all, subject.model, subject.step);
                self.finding.reason = Some(Message::new(&all, &subject.model.sources));
            }
            Answer::Unknown(reason) => self.leave_unknown(reason),
            pass => match subject.obligation.vacuity(subject.model, limits) {
                Ok(vacuity) => self.adopt_pass(pass, vacuity),
                Err(undecided) => self.leave_unknown(&Reason::VacuityOpen(undecided)),
            },
        }
        Ok(())
    }

    fn adopt_pass(&mut self, pass: &Answer, vacuity: Vacuity) {
        (self.finding.verdict, self.finding.reason) = match (vacuity, pass) {
            (Vacuity::Vacuous { reason }, _) => (Verdict::Vacuous, Some(Message::plain(reason))),
            (Vacuity::Meaningful, &Answer::Bounded { depth }) => {
                self.finding.depth = Some(depth);
                let reason = format!("no violation in {}; longer runs were not checked", counted(depth, "step"));
                (Verdict::Bounded, Some(Message::plain(reason)))
            }
            (Vacuity::Meaningful, _) => (Verdict::Proved, None),
        };
    }

    fn adopt_violation(
        &mut self,
        subject: &Subject,
        trace: &FoldedTrace,
        gate: usize,
        shortest: bool,
        limits: &Limits,
    ) -> Result<(), String> {
        let (cause, mut counterexample) = explain::explain(subject, trace, gate)?;
        counterexample.shortest = shortest;
        self.finding.notes.extend(floats::liberties(subject, trace));
        counterexample.blame = blame::blame(subject, trace, counterexample.failure, limits);
        let lasso = counterexample.trace.loop_start.is_some();
        if let Some((files, remark)) = self.write(|part| explain::write_trace(part, subject, trace, lasso)) {
            counterexample.files = files;
            self.finding.notes.extend(remark);
        }
        (self.finding.verdict, self.finding.steps) = (Verdict::Violated, Some(trace.length()));
        (self.finding.reason, self.finding.counterexample) = (Some(cause), Some(counterexample));
        Ok(())
    }

    /// Runs `write` if there is an output folder. A failure does not keep the verdict from being found.
    pub fn write<T>(&mut self, write: impl FnOnce(&PartFiles) -> anyhow::Result<T>) -> Option<T> {
        write(self.part?).map_err(|error| self.error.get_or_insert(error)).ok()
    }
}

fn built_in_answer(search: &Search) -> Result<Answer, String> {
    Ok(match (&search.outcome, &search.obstacle) {
        (Outcome::Fault { reason }, _) => return Err(reason.clone()),
        (&Outcome::Violated { ref trace, gate, shortest }, _) => {
            Answer::Violated { trace: trace.clone(), gate, shortest }
        }
        (_, Some(obstacle)) => Answer::Unknown(Reason::Undecided(Undecided::Obstacle(obstacle.failure.clone()))),
        (&Outcome::Unknown(stop), None) => Answer::Unknown(stop.into()),
        (Outcome::Proved(proof), None) => Answer::Proved { method: proof.method.clone() },
    })
}
