//! What a run is doing just now and what it has found, for a display and for a run that is cut short.

use super::Task;
use super::decide::Decision;
use cagen_report::{Finding, Message, Results, Verdict};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

#[derive(Debug, Default)]
pub struct Progress(Mutex<Standing>);

#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub total: usize,
    pub running: Vec<(String, Instant)>,
    pub finished: usize,
    /// The finished obligations that are not proved.
    pub failed: Vec<(String, Verdict)>,
    /// An obligation that is not finished is `unknown` here, with an empty reason.
    results: Results,
}

impl Progress {
    pub fn standing(&self) -> MutexGuard<'_, Standing> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The finished verdicts, and the other obligations as `unknown` for this `reason`. It gives up on the lock after a
    /// while, since the caller may be an allocation that failed under it.
    pub fn results_so_far(&self, reason: &str) -> Option<Results> {
        let attempt = |_| self.0.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(1))).ok();
        let mut results = std::mem::take(&mut (0..100).find_map(attempt)?.results);
        let reasons = results.obligations.iter_mut().filter_map(|finding| finding.reason.as_mut());
        reasons.filter(|it| it.text.is_empty()).for_each(|it| *it = Message::plain(reason));
        Some(results)
    }

    /// `results` has all that is known before any of the `tasks` is decided.
    pub(super) fn begin(&self, results: &Results, tasks: &[Task]) {
        let obligations =
            tasks.iter().map(|task| Finding::unknown(task.name.clone(), task.about.clone(), "")).collect();
        let results = Results { obligations, ..results.clone() };
        *self.standing() = Standing { total: tasks.len(), results, ..Standing::default() };
    }

    pub(super) fn start(&self, name: &str) {
        self.standing().running.push((name.to_owned(), Instant::now()));
    }

    pub(super) fn reopen(&self, name: &str) {
        let mut standing = self.standing();
        standing.failed.retain(|(failed, _)| failed != name);
        standing.finished -= 1;
    }

    pub(super) fn finish(&self, decision: &Decision) {
        let (finding, mut standing) = (decision.finding.clone(), self.standing());
        standing.running.retain(|(running, _)| *running != finding.name);
        standing.finished += 1;
        if finding.verdict != Verdict::Proved && !standing.results.write_only {
            standing.failed.push((finding.name.clone(), finding.verdict));
        }
        let Results { obligations, faults, .. } = &mut standing.results;
        faults.extend(decision.fault.as_ref().map(|fault| Message::plain(format!("{}: {fault}", finding.name))));
        if let Ok(index) = obligations.binary_search_by_key(&finding.about.number, |it| it.about.number) {
            obligations[index] = finding;
        }
    }
}
