//! Threads with room for deeply nested C, and panics turned into values.

use cagen_engine::Busy;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Scope, ScopedJoinHandle};

/// Address space only: a page of it costs memory once it is used. The smaller sizes serve under `ulimit -v`.
const STACK_BYTES: [usize; 3] = [512 << 20, 64 << 20, 8 << 20];

fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: &'scope (impl Fn() -> T + Sync),
) -> Option<ScopedJoinHandle<'scope, T>> {
    let mut sizes = STACK_BYTES.into_iter().map(|bytes| bytes.min(stack_room()));
    sizes.find_map(|bytes| thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work).ok())
}

/// How much address space one stack may take.
fn stack_room() -> usize {
    cagen_os::usable_address_space().and_then(|bytes| usize::try_from(bytes / 4).ok()).unwrap_or(usize::MAX)
}

fn join<T>(handle: ScopedJoinHandle<'_, T>) -> T {
    handle.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// Runs `work` on a new stack but on the caller's thread, since handing it to another would slow a short run.
pub fn with_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(STACK_BYTES[0].min(stack_room()), work)
}

/// The result of `work`, or the message of its panic.
pub fn catching<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        text.unwrap_or("a panic without a message").to_owned()
    })
}

/// `work` on each number below `count`, in order, by up to `jobs` threads of which the caller is one.
pub fn parallel_map<T: Send>(count: usize, jobs: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let _busy = Busy::begin();
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.take_while(|&index| index < count).map(|index| (index, work(index))).collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        let helpers: Vec<_> = (1..jobs.min(count)).map_while(|_| spawn(scope, &worker)).collect();
        let mut done = worker();
        done.extend(helpers.into_iter().flat_map(join));
        done
    });
    done.sort_unstable_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_a_panic_stays_with_its_item() {
        let results = parallel_map(100, 4, |item| catching(|| if item == 7 { panic!("item {item}") } else { item }));
        let expected = (0..100).map(|item| if item == 7 { Err("item 7".to_owned()) } else { Ok(item) });
        assert_eq!(results, expected.collect::<Vec<_>>());
    }
}
