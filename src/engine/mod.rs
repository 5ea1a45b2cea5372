//! The built-in checker. It sees a [`System`] and nothing of the language.

use crate::ir::{System, Term, Terms, Trace};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub deadline: Option<Instant>,
    /// For the whole process, in bytes.
    pub memory: Option<u64>,
    pub cancelled: Arc<AtomicBool>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// The proof was rechecked by a fresh solver.
    Proved(Proof),
    /// The trace was replayed on the given system: its last step, and no other, violates check `gate`.
    Violated {
        trace: Trace,
        gate: usize,
        shortest: bool,
    },
    Unknown {
        reason: String,
    },
    /// A recheck or replay failed. This is a fault of the checker and never a verdict.
    Fault {
        reason: String,
    },
}

/// The `lemmas` together hold in the first `depth` states, are `depth`-inductive together with "no check fails", and
/// so show that no check ever fails. With a depth of 1 they are inductive and exclude a failing check by themselves.
#[derive(Clone, Debug)]
pub struct Proof {
    /// Its variables, in order, stand for the registers of the given system.
    pub terms: Terms,
    pub lemmas: Vec<Term>,
    pub depth: usize,
    /// For people: how the proof was found.
    pub method: String,
}

pub fn check(_system: &System, _limits: &Limits) -> Outcome {
    todo!()
}

#[derive(Clone, Debug)]
pub enum Satisfiable {
    /// A value for each variable of the arena.
    Yes(Vec<i128>),
    No,
    Unknown,
}

/// Whether some values of the variables make `goal` true.
pub fn satisfy(_terms: &Terms, _goal: Term, _limits: &Limits) -> Satisfiable {
    todo!()
}
