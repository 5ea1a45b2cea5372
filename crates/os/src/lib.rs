//! All that is particular to an operating system: memory, signals, families of processes, files and the
//! terminal. `unix` and `windows` have the same items.

mod allocator;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use allocator::Allocator;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use std::sync::LazyLock;
use std::time::Duration;

/// The memory that this process has in use just now.
pub fn resident_memory() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

/// How much memory a run may take unless the user says: two thirds of the machine's, and at most nine tenths of what
/// its container, batch job or address space allows.
pub fn default_memory() -> Option<u64> {
    static BYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
        let allowed = [container_memory(), usable_address_space()].into_iter().flatten().map(|bytes| bytes / 10 * 9);
        allowed.chain(physical_memory().map(|bytes| bytes / 3 * 2)).min()
    });
    *BYTES
}

/// Half of the address space where that is scarce, since stacks and arenas reserve much that they never use.
pub fn usable_address_space() -> Option<u64> {
    let by_pointers = (usize::BITS == 32).then_some(2 << 30);
    address_space_limit().into_iter().chain(by_pointers).min().map(|bytes| bytes / 2)
}

/// How long a process needs at least to take so many more bytes, and so how long it can go unwatched.
pub fn time_to_fill(bytes: u64) -> Duration {
    const FASTEST_BYTES_PER_MICROSECOND: u64 = 8 << 10;
    Duration::from_micros(bytes / FASTEST_BYTES_PER_MICROSECOND)
}
