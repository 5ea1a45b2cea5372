//! Counts the threads of the process that are at work, so that helpers take only the cores that are idle.

use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};

/// Negative if a thread that was never counted has lent its core.
static BUSY: Mutex<isize> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

/// How many threads may work at once.
#[derive(Clone, Copy, Debug, Default)]
pub enum Cores {
    #[default]
    One,
    Exactly(usize),
    /// One for each processor. Asking the system takes a while, and a short run ends before it needs to know.
    All,
}

impl Cores {
    pub fn count(self) -> usize {
        static PROCESSORS: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        match self {
            Cores::One => 1,
            Cores::Exactly(count) => count,
            Cores::All => *PROCESSORS,
        }
    }

    fn are_taken_by(self, busy: isize) -> bool {
        usize::try_from(busy).is_ok_and(|busy| busy >= self.count())
    }

    pub(super) fn has_idle(self) -> bool {
        self.count() > 1 && !self.are_taken_by(*busy())
    }

    /// A thread that `is_awaited` has the core of the one that waits for it.
    pub(super) fn wait_for_idle(self, is_awaited: impl Fn() -> bool) -> Busy {
        let mut busy = FREED
            .wait_while(busy(), |busy| self.are_taken_by(*busy) && !is_awaited())
            .unwrap_or_else(PoisonError::into_inner);
        *busy += 1;
        Busy(())
    }
}

fn busy() -> MutexGuard<'static, isize> {
    BUSY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While it lives, a core is taken.
pub struct Busy(());

impl Busy {
    pub fn begin() -> Busy {
        *busy() += 1;
        Busy(())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        *busy() -= 1;
        FREED.notify_all();
    }
}

/// Lets a helper have this thread's core while it waits.
pub fn lending_core<T>(wait: impl FnOnce() -> T) -> T {
    drop(Busy(()));
    let result = wait();
    *busy() += 1;
    result
}
