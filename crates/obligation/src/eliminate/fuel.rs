//! The work that an elimination may do. It is counted, so that the result is the same on every machine.

use crate::Watch;
use cagen_engine::{Limits, Satisfiable, Stop};
use cagen_ir::{Term, Terms};

/// In the checker's ticks, unless the limits name an effort.
const DEFAULT_EFFORT: u64 = 2_000_000_000;
/// What copying one term costs, in the checker's ticks.
const TICKS_PER_TERM: u64 = 100;
/// The fuel that even the easiest question to the solver costs.
const LEAST_PER_QUESTION: usize = 250;
/// However small the effort, there is fuel to copy the goal this often.
const FREE_COPIES: usize = 8;

pub struct Fuel<'l> {
    limits: &'l Limits,
    watch: Watch<'l>,
    /// How many more terms may be copied.
    left: usize,
}

impl<'l> Fuel<'l> {
    /// For a goal of `size` terms.
    pub fn new(limits: &'l Limits, size: usize) -> Fuel<'l> {
        let allowance = limits.effort.unwrap_or(DEFAULT_EFFORT) / TICKS_PER_TERM;
        Fuel { limits, watch: Watch::new(limits), left: allowance as usize + FREE_COPIES * size }
    }

    pub fn is_out(&self) -> bool {
        self.left == 0
    }

    /// Whether there was enough to copy so many terms.
    pub fn spend(&mut self, terms: usize) -> Result<bool, Stop> {
        self.watch.look()?;
        let was_enough = self.left >= terms;
        self.left = self.left.saturating_sub(terms);
        Ok(was_enough)
    }

    /// Asks the solver with all the fuel that is left, and pays for what the answer took.
    pub fn satisfy(&mut self, terms: &Terms, goal: Term) -> Result<Satisfiable, Stop> {
        if self.is_out() {
            return Ok(Satisfiable::Unknown);
        }
        let limits = Limits { effort: Some(self.left as u64 * TICKS_PER_TERM), ..self.limits.clone() };
        let (answer, ticks) = cagen_engine::satisfy_counting(terms, goal, &limits);
        self.spend(LEAST_PER_QUESTION.max((ticks / TICKS_PER_TERM) as usize))?;
        match answer {
            Satisfiable::Unknown => self.limits.reached().map_or(Ok(answer), Err),
            _ => Ok(answer),
        }
    }
}
