//! The work that an elimination may do. It is counted, so that the result is the same on every machine.

use crate::engine::{self, Limits, Satisfiable, Stop};
use crate::ir::{Term, Terms};
use crate::obligation::Watch;

/// In the checker's ticks.
const DEFAULT_EFFORT: u64 = 2_000_000_000;
/// What copying one term costs, in the checker's ticks.
const TICKS_PER_TERM: u64 = 100;
/// The fuel that a question to the solver gets at first.
const FIRST_STAKE: usize = 250;
/// Beyond the limits' effort, the goal may be copied this often.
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

    /// Asks with growing effort, so that the fuel pays for about what the answer took.
    pub fn satisfy(&mut self, terms: &Terms, goal: Term) -> Result<Satisfiable, Stop> {
        let mut stake = FIRST_STAKE;
        while !self.is_out() {
            stake = stake.min(self.left);
            self.spend(stake)?;
            let limits = Limits { effort: Some(stake as u64 * TICKS_PER_TERM), ..self.limits.clone() };
            match engine::satisfy(terms, goal, &limits) {
                Satisfiable::Unknown => self.limits.reached().map_or(Ok(()), Err)?,
                answer => return Ok(answer),
            }
            stake *= 4;
        }
        Ok(Satisfiable::Unknown)
    }
}
