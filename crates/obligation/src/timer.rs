//! Registers that measure steps for the bounded temporal operators.

use super::builder::{Builder, Memory};
use cagen_ir::{Term, Word};

/// Counts the steps since it was started, up to a bound. It is 0 while it is stopped, and also in the step of its start.
#[derive(Clone, Copy)]
pub struct Timer {
    memory: Memory,
    bound: u64,
    /// It ran on from the step before.
    pub is_running: Term,
    age: Term,
    /// Its age is below the bound, so it can run on.
    pub has_time: Term,
}

impl Timer {
    /// It starts afresh wherever `restarts` holds.
    pub fn new(builder: &mut Builder, name: String, bound: u64, restarts: Term) -> Timer {
        let memory = builder.memory(name, Word::counting_to(bound), 0);
        let terms = builder.terms();
        let (age, last) = (terms.ite(restarts, Term::ZERO, memory.value), terms.constant(bound.into()));
        Timer { memory, bound, is_running: terms.nonzero(memory.value), age, has_time: terms.lt(age, last) }
    }

    /// Starts it or lets it run on if `goes_on`, and stops it otherwise. At its bound it stays there.
    pub fn tick(self, builder: &mut Builder, goes_on: Term) {
        let next = builder.terms().count_up(goes_on, self.age, self.bound);
        builder.store(self.memory, next);
    }
}
