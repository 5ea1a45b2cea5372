//! The limits on the whole process. Searches look at the memory and at interrupts by themselves and wind up in good
//! time. Whatever does not, such as a macro that expands for ever, is ended from here, with the results so far.

use super::format::{self, Format, FormatOptions};
use super::output;
use cagen_engine::Stop;
use cagen_report::{Message, Results, Status, terminal};
use cagen_runner::{Progress, threads};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Once, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

/// A run that has not wound up so long after an interrupt is ended.
const GRACE: Duration = Duration::from_secs(10);
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// So that a short run is over before the system is asked for its limits.
const FIRST_PAUSE: Duration = Duration::from_millis(5);
/// The program itself can need nearly this much, so a lower limit stops only the searches.
const LEAST_MEMORY: u64 = 48 << 20;

/// The bytes of `--memory`, or 0.
static GIVEN_MEMORY: AtomicU64 = AtomicU64::new(0);
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static PROGRESS: Mutex<Weak<Progress>> = Mutex::new(Weak::new());

pub fn start() {
    // Where no thread can be had, the searches still heed the limits.
    _ = thread::Builder::new().spawn(|| {
        let mut calm = Instant::now();
        thread::sleep(FIRST_PAUSE);
        loop {
            if !INTERRUPTED.load(Ordering::Relaxed) {
                calm = Instant::now();
            } else if calm.elapsed() > GRACE {
                end(Cause::Interrupt);
            }
            let room = memory_limit().max(LEAST_MEMORY).checked_sub(cagen_os::resident_memory());
            let room = room.unwrap_or_else(|| end(Cause::MemoryLimit));
            thread::sleep(cagen_os::time_to_fill(room).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    });
}

pub fn limit_memory(bytes: u64) {
    GIVEN_MEMORY.store(bytes, Ordering::Relaxed);
}

fn memory_limit() -> u64 {
    let given = Some(GIVEN_MEMORY.load(Ordering::Relaxed)).filter(|&bytes| bytes > 0);
    given.or_else(cagen_os::default_memory).unwrap_or(u64::MAX)
}

/// From now on an interrupt sets this flag, so that the run can stop its checkers and report what it has.
pub fn interrupt_flag() -> Arc<AtomicBool> {
    for signal in cagen_os::interrupt_signals() {
        // Where no handler can be set, the signal just keeps ending the process.
        _ = signal_hook::flag::register(signal, INTERRUPTED.clone());
    }
    INTERRUPTED.clone()
}

/// Names the run whose verdicts are reported if the process is ended.
pub fn follow(progress: &Arc<Progress>) {
    *PROGRESS.lock().unwrap_or_else(PoisonError::into_inner) = Arc::downgrade(progress);
}

/// For the allocator.
pub fn out_of_memory() -> ! {
    end(Cause::Allocation)
}

enum Cause {
    Interrupt,
    MemoryLimit,
    Allocation,
}

fn end(cause: Cause) -> ! {
    thread_local!(static IS_ENDING: Cell<bool> = const { Cell::new(false) });
    static ENDING: Once = Once::new();
    // The report itself can find no memory. Another thread that comes here waits for the exit.
    if !IS_ENDING.replace(true) {
        ENDING.call_once(|| _ = threads::catching(|| report_and_exit(cause)));
    }
    std::process::exit(u8::from(Status::BadInput).into())
}

fn report_and_exit(cause: Cause) -> ! {
    let reason = match cause {
        Cause::Interrupt => Stop::Cancelled.to_string(),
        Cause::MemoryLimit => format!("{} (--memory {}M)", Stop::Memory, memory_limit() >> 20),
        Cause::Allocation => "the system has no more memory to give".to_owned(),
    };
    let progress = PROGRESS.try_lock().ok().and_then(|progress| progress.upgrade());
    let mut results = match progress.and_then(|progress| progress.results_so_far(&reason)) {
        Some(results) if !results.obligations.is_empty() => results,
        _ => Results::new(),
    };
    results.interrupted = matches!(cause, Cause::Interrupt) || !(results.obligations.is_empty() || results.write_only);
    if results.interrupted {
        output::to_stderr(|out| writeln!(out, "The run is cut short: {reason}."));
    } else {
        let help = "a macro that expands without bounds can cause this, and so can a very large model";
        results.errors.push(Message::plain(reason).with_help(help));
    }
    results.conclude();
    output::to_stderr(|out| terminal::write_messages(out, &results));
    let format = format::in_arguments().or((!results.obligations.is_empty()).then_some(Format::Text));
    // The lock is kept until the exit, so that the run cannot add to the document.
    let stdout = output::untouched_stdout();
    if let Some(format) = format.filter(|_| stdout.is_some()) {
        _ = FormatOptions { format, quiet: false }.write(&results, None, output::Target::STDOUT);
    }
    std::process::exit(u8::from(results.exit_status).into())
}
