//! Lets a search run ahead on an idle core, without any effect on what is found.
//!
//! A search works in slices whose lengths depend only on itself. The race takes the slices one by one, charges their
//! ticks and reads their notes, so it cannot tell where they were computed. A helper thread starts the search again,
//! and once it has caught up, the race takes its slices.

use super::Limits;
use super::concrete::{Roles, Tape};
use super::cone::Cone;
use super::cores::lending_core;
use super::search::{Notes, Search};
use super::stage::StageResult;
use super::work::Meter;
use cagen_ir::System;
use std::ops::Range;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::task::Poll;
use std::thread::{self, JoinHandle};

/// The ticks of a search during which it gets a helper. Earlier it is not worth a thread, and later catching up would
/// take long and double its memory.
const WORTH_A_HELPER: Range<u64> = 2_000_000..200_000_000;
const SLICES_AHEAD: usize = 8;
/// Operations on BDDs recurse once for each variable.
const STACK_BYTES: usize = 256 << 20;

struct Slice {
    ticks: u64,
    notes: Notes,
    result: Poll<Option<StageResult>>,
}

impl Slice {
    fn of(search: Pin<&mut impl Future<Output = Option<StageResult>>>, notes: &Notes, meter: &Meter) -> Slice {
        let (start, result) = (meter.spent(), meter.run_slice(search));
        Slice { ticks: meter.spent() - start, notes: notes.clone(), result }
    }
}

/// `report` gets the notes after each slice.
pub async fn run_ahead(
    search: Search,
    roles: &Roles<'_>,
    report: impl Fn(&Notes),
    meter: &Meter,
) -> Option<StageResult> {
    let (own, notes) = (Meter::new(&meter.limits), Notes::default());
    let (mut here, mut helper) = (Some(Box::pin(search.run(roles, &notes, &own))), None);
    for index in 0.. {
        if helper.is_none() && WORTH_A_HELPER.contains(&own.spent()) && meter.limits.cores.has_idle() {
            helper = Some(Helper::start(&search, roles.tape.system, &meter.limits));
        }
        let slice = match helper.iter_mut().flatten().find_map(|helper| helper.slice(index, here.is_none())) {
            Some(slice) => {
                here = None;
                slice
            }
            None => Slice::of(here.as_mut()?.as_mut(), &notes, &own),
        };
        meter.charge(slice.ticks);
        report(&slice.notes);
        if let Poll::Ready(result) = slice.result {
            return result;
        }
        meter.pause().await;
    }
    None
}

struct Helper {
    slices: Receiver<Slice>,
    received: usize,
    is_cancelled: Arc<AtomicBool>,
    is_awaited: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Helper {
    /// `None` if there is no room for a thread.
    fn start(search: &Search, system: &System, limits: &Limits) -> Option<Helper> {
        // Under `ulimit -v`, its stack and heap would take the address space that the check needs.
        cagen_os::usable_address_space().is_none().then_some(())?;
        let (is_cancelled, (sender, slices)) = (Arc::<AtomicBool>::default(), sync_channel(SLICES_AHEAD));
        let (search, system, limits) =
            (search.clone(), system.clone(), Limits { cancelled: is_cancelled.clone(), ..limits.clone() });
        let is_awaited = Arc::<AtomicBool>::default();
        let has_priority = is_awaited.clone();
        let work = move || {
            let take_core = || limits.cores.wait_for_idle(|| has_priority.load(Ordering::Relaxed));
            let (busy, cone) = (take_core(), Cone::of(&system, []));
            let tape = Tape::new(&system, &cone);
            let (roles, notes, meter) = (Roles::of(&tape), Notes::default(), Meter::new(&limits));
            let mut search = pin!(search.run(&roles, &notes, &meter));
            drop(busy);
            while !limits.cancelled.load(Ordering::Relaxed) {
                let busy = take_core();
                let slice = Slice::of(search.as_mut(), &notes, &meter);
                drop(busy);
                let is_last = slice.result.is_ready();
                if sender.send(slice).is_err() || is_last {
                    break;
                }
            }
        };
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(work).ok()?;
        Some(Helper { slices, received: 0, is_cancelled, is_awaited, thread: Some(thread) })
    }

    /// The slice with this index, if it is ready or `is_needed`. Earlier ones are dropped.
    fn slice(&mut self, index: usize, is_needed: bool) -> Option<Slice> {
        loop {
            let slice = match self.slices.try_recv() {
                Ok(slice) => Some(slice),
                Err(TryRecvError::Empty) if is_needed => {
                    self.is_awaited.store(true, Ordering::Relaxed);
                    let slice = lending_core(|| self.slices.recv().ok());
                    self.is_awaited.store(false, Ordering::Relaxed);
                    slice
                }
                Err(TryRecvError::Empty) => return None,
                Err(TryRecvError::Disconnected) => None,
            };
            let Some(slice) = slice else {
                // A panic is a fault of the checker on any thread.
                self.thread.take()?.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload));
                return None;
            };
            self.received += 1;
            if self.received > index {
                return Some(slice);
            }
        }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}
