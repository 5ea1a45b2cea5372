//! Lets long work outside the checker heed the checker's limits.

use cagen_engine::{Limits, Stop};
use std::time::{Duration, Instant};

/// Looking at the memory takes system calls, which short work is spared.
const INTERVAL: Duration = Duration::from_millis(2);

pub struct Watch<'l> {
    limits: &'l Limits,
    last_look: Instant,
}

impl<'l> Watch<'l> {
    pub fn new(limits: &'l Limits) -> Watch<'l> {
        Watch { limits, last_look: Instant::now() }
    }

    /// Fails soon after a limit is reached, and then keeps failing.
    pub fn look(&mut self) -> Result<(), Stop> {
        if self.last_look.elapsed() >= INTERVAL {
            self.limits.reached().map_or(Ok(()), Err)?;
            self.last_look = Instant::now();
        }
        Ok(())
    }
}

/// The result of `work` when no limit can stop it.
pub(super) fn unlimited<T>(work: impl FnOnce(&Limits) -> Result<T, Stop>) -> T {
    work(&Limits::default()).expect("no limit is set")
}
