//! Counted work, and the scheduler that shares it among the stages. It is stride scheduling: Waldspurger and Weihl,
//! "Stride Scheduling: Deterministic Proportional-Share Resource Management" (1995).
//!
//! A stage is a coroutine that charges its work to a [`Meter`] and pauses when its turn is over. The next turn goes to
//! the stage that has had the least for its share. Turns are measured in ticks, never in time, so the same query always
//! gets the same answer. A tick is roughly a nanosecond.

use super::{Limits, Stage};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

const SHORTEST_TURN: u64 = 100_000;
/// The memory is looked at this often.
const LONGEST_TURN: u64 = 8_000_000;

/// What ended the work before it had a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Deadline,
    Memory,
    Cancelled,
    Effort,
    /// Every method has reached a limit of its own.
    Exhausted,
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Stop::Deadline => "the time limit was reached",
            Stop::Memory => "the memory limit was reached",
            Stop::Cancelled => "the check was cancelled",
            Stop::Effort => "the effort limit was reached",
            Stop::Exhausted => "no stage can decide it",
        })
    }
}

impl Limits {
    /// For long work outside the checker. It takes system calls.
    pub fn reached(&self) -> Option<Stop> {
        self.interruption().or_else(|| self.is_out_of_memory().then_some(Stop::Memory))
    }

    /// A quarter is left for what grows in one leap, such as a hash table, and for reporting.
    fn is_out_of_memory(&self) -> bool {
        self.memory.bytes().is_some_and(|limit| cagen_os::resident_memory() > limit / 4 * 3)
    }

    /// Cheap enough for a solver to ask at every conflict.
    pub fn interruption(&self) -> Option<Stop> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Some(Stop::Cancelled);
        }
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline).then_some(Stop::Deadline)
    }
}

pub struct Meter {
    pub limits: Limits,
    spent: Cell<u64>,
    turn_end: Cell<u64>,
    ledger: RefCell<Vec<Spending>>,
}

/// The work of a stage, without that of the stages which it runs.
#[derive(Clone, Copy, Debug)]
pub struct Spending {
    pub stage: Stage,
    pub ticks: u64,
    pub time: Duration,
}

/// A stage in a race. It gives up by returning `None`.
pub struct Runner<'a, T> {
    stage: Pin<Box<dyn Future<Output = Option<T>> + 'a>>,
    /// For the ticks that it has spent. While this is 0 it gets no turn.
    share: Box<dyn Fn(u64) -> u64 + 'a>,
    spent: u64,
    /// Its ticks, each divided by its share at the time.
    clock: u64,
    /// What its work is booked to.
    account: Option<Stage>,
}

impl<'a, T> Runner<'a, T> {
    pub fn new(share: impl Fn(u64) -> u64 + 'a, stage: impl Future<Output = Option<T>> + 'a) -> Runner<'a, T> {
        Runner { stage: Box::pin(stage), share: Box::new(share), spent: 0, clock: 0, account: None }
    }

    pub fn booked_to(self, stage: Stage) -> Runner<'a, T> {
        Runner { account: Some(stage), ..self }
    }

    /// Makes it wait until the others have had `ticks` for each of their shares.
    pub fn after(self, ticks: u64) -> Runner<'a, T> {
        Runner { clock: ticks, ..self }
    }
}

impl Meter {
    pub fn new(limits: &Limits) -> Meter {
        Meter { limits: limits.clone(), spent: Cell::new(0), turn_end: Cell::new(0), ledger: RefCell::default() }
    }

    pub fn into_ledger(self) -> Vec<Spending> {
        self.ledger.into_inner()
    }

    /// The ticks and the time that are booked to any stage.
    fn booked(&self) -> (u64, Duration) {
        self.ledger.borrow().iter().fold((0, Duration::ZERO), |(ticks, time), it| (ticks + it.ticks, time + it.time))
    }

    /// Books to the stage what `turn` takes and does not book itself.
    fn book<T>(&self, stage: Option<Stage>, turn: impl FnOnce() -> T) -> T {
        let Some(stage) = stage else { return turn() };
        let (spent, started, before) = (self.spent(), Instant::now(), self.booked());
        let result = turn();
        let (after, mut ledger) = (self.booked(), self.ledger.borrow_mut());
        let place = ledger.iter().position(|it| it.stage == stage).unwrap_or(ledger.len());
        if place == ledger.len() {
            ledger.push(Spending { stage, ticks: 0, time: Duration::ZERO });
        }
        ledger[place].ticks += self.spent() - spent - (after.0 - before.0);
        ledger[place].time += started.elapsed().saturating_sub(after.1 - before.1);
        result
    }

    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    pub fn charge(&self, ticks: u64) {
        let before = self.spent.replace(self.spent() + ticks);
        if before / SHORTEST_TURN != self.spent() / SHORTEST_TURN && self.limits.interruption().is_some() {
            self.end_turn();
        }
    }

    /// What remains of the running stage's turn.
    pub fn left(&self) -> u64 {
        self.turn_end.get().saturating_sub(self.spent())
    }

    /// Waits for the next turn if this one is over.
    pub async fn pause(&self) {
        poll_fn(|_| if self.left() == 0 { Poll::Pending } else { Poll::Ready(()) }).await
    }

    /// Lets those who wait for a condition look at it before any stage goes on.
    pub fn end_turn(&self) {
        self.turn_end.set(0);
    }

    pub async fn spend(&self, ticks: u64) {
        self.charge(ticks);
        self.pause().await
    }

    /// Runs `work` to its end or to a limit.
    pub fn run<T>(&self, work: impl Future<Output = T>) -> Result<T, Stop> {
        let mut work = pin!(work);
        let effort = self.limits.effort.unwrap_or(u64::MAX);
        let mut next_look = self.spent() + LONGEST_TURN;
        loop {
            self.turn_end.set(effort.min(next_look));
            if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return Ok(result);
            }
            if let Some(stop) = self.limits.interruption() {
                return Err(stop);
            }
            if self.spent() >= effort {
                return Err(Stop::Effort);
            }
            if self.spent() >= next_look {
                next_look = self.spent() + LONGEST_TURN;
                if self.limits.is_out_of_memory() {
                    return Err(Stop::Memory);
                }
            }
        }
    }

    /// Gives `work` one turn, whose length depends only on what this meter has counted.
    pub fn run_slice<T>(&self, work: Pin<&mut impl Future<Output = T>>) -> Poll<T> {
        self.turn_end.set(self.spent() + (self.spent() / 16).clamp(SHORTEST_TURN, LONGEST_TURN / 2));
        work.poll(&mut Context::from_waker(Waker::noop()))
    }

    /// The result of `work`, unless it takes more than about `ticks`.
    pub async fn within<T>(&self, ticks: u64, work: impl Future<Output = Option<T>>) -> Option<T> {
        let timer = async { Some(None) };
        let work = async { Some(work.await) };
        self.race(&mut vec![Runner::new(|_| 1, work), Runner::new(|_| 1, timer).after(ticks)]).await.flatten()
    }

    /// The result of `work`, unless `done` holds at one of its pauses first.
    pub async fn until<T>(&self, done: impl Fn() -> bool, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        poll_fn(|context| if done() { Poll::Ready(None) } else { work.as_mut().poll(context).map(Some) }).await
    }

    /// Gives turns to the runners, in proportion to their shares, until one has a result or none is left with a share.
    /// The others can go on in a later race.
    pub async fn race<T>(&self, runners: &mut Vec<Runner<'_, T>>) -> Option<T> {
        loop {
            self.pause().await;
            let schedule = runners.iter().map(|runner| (runner.share)(runner.spent)).enumerate();
            let (index, share) = schedule.filter(|it| it.1 > 0).min_by_key(|it| runners[it.0].clock)?;
            let (runner, start, outer_end) = (&mut runners[index], self.spent(), self.turn_end.get());
            self.turn_end.set(outer_end.min(start + SHORTEST_TURN.max(runner.spent / 8)));
            let progress =
                self.book(runner.account, || runner.stage.as_mut().poll(&mut Context::from_waker(Waker::noop())));
            self.turn_end.set(if self.turn_end.get() == 0 { 0 } else { outer_end });
            runner.spent += self.spent() - start;
            runner.clock += (self.spent() - start).div_ceil(share.max((runner.share)(runner.spent)));
            if let Poll::Ready(result) = progress {
                runners.remove(index);
                if result.is_some() {
                    return result;
                }
                self.end_turn();
            }
        }
    }
}
