//! What a run is doing just now, for a display to look at.

use crate::report::Verdict;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

#[derive(Debug, Default)]
pub struct Progress(Mutex<Standing>);

#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub total: usize,
    pub running: Vec<(String, Instant)>,
    pub finished: usize,
    /// The finished obligations that are not proved.
    pub failed: Vec<(String, Verdict)>,
}

impl Progress {
    pub fn standing(&self) -> MutexGuard<'_, Standing> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn start(&self, name: &str) {
        self.standing().running.push((name.to_owned(), Instant::now()));
    }

    pub(super) fn reopen(&self, name: &str) {
        let mut standing = self.standing();
        standing.failed.retain(|(failed, _)| failed != name);
        standing.finished -= 1;
    }

    pub(super) fn finish(&self, name: &str, verdict: Option<Verdict>) {
        let mut standing = self.standing();
        standing.running.retain(|(running, _)| running != name);
        standing.finished += 1;
        standing.failed.extend(verdict.filter(|&it| it != Verdict::Proved).map(|it| (name.to_owned(), it)));
    }
}
