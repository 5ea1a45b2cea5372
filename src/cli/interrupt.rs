//! Signals. An interrupt asks the run to wind up, so that it stops its checkers and reports what it has.

use libc::{SIGHUP, SIGINT, SIGTERM};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A run that has not wound up this many seconds after an interrupt is ended by an alarm.
const GRACE_SECONDS: u32 = 10;

/// From now on, Ctrl-C, SIGTERM and a hang-up set this flag instead of ending the process.
pub fn flag() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| signal != SIGHUP || !is_ignored(signal)) {
        let flag = flag.clone();
        let handler = move || {
            if !flag.swap(true, Ordering::Relaxed) {
                // SAFETY: `alarm` takes no pointer.
                unsafe { libc::alarm(GRACE_SECONDS) };
            }
        };
        // SAFETY: the handler only swaps an atomic and calls `alarm`, both of which a signal handler may do.
        // Where no handler can be set, the signal just keeps ending the process.
        let _ = unsafe { signal_hook::low_level::register(signal, handler) };
    }
    flag
}

/// As a hang-up is under `nohup`.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Makes a write past `ulimit -f` fail like one to a full disk, instead of ending the process.
pub fn survive_file_size_limit() {
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}
