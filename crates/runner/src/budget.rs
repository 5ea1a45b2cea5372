//! What a run may spend.

use cagen_engine::{Cores, Limits, Memory};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[derive(Clone, Debug, Default)]
pub struct Budget {
    /// Unless given, one for each processor.
    pub jobs: Option<usize>,
    /// For each checker on each obligation.
    pub timeout: Duration,
    pub memory: Memory,
    pub cancelled: Arc<AtomicBool>,
}

impl Budget {
    /// The limits for a check that starts now and gets one `share`-th of the time.
    pub fn limits(&self, share: u32) -> Limits {
        let deadline = Instant::now().checked_add(self.timeout / share);
        Limits { deadline, memory: self.memory, cancelled: self.cancelled.clone(), effort: None, cores: self.cores() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// How many threads to use on this many pieces of work.
    pub fn threads(&self, pieces: usize) -> usize {
        if pieces < 2 { 1 } else { self.cores().count() }
    }

    fn cores(&self) -> Cores {
        self.jobs.map_or(Cores::All, Cores::Exactly)
    }
}
