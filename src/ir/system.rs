//! A transition system: all that a checker knows of an obligation.

use super::{Term, Terms, Var};

/// In each step the inputs are arbitrary and the gates are tried in order. The first gate that does not hold ends
/// the run, as a violation if it is a check. If all hold, the registers take their next values.
#[derive(Clone, Debug, Default)]
pub struct System {
    pub terms: Terms,
    pub inputs: Vec<Var>,
    pub registers: Vec<Register>,
    pub gates: Vec<Gate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub var: Var,
    pub initial: i128,
    /// Its range lies in that of the variable's word.
    pub next: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gate {
    pub kind: GateKind,
    pub holds: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GateKind {
    Assume,
    Check,
}

/// For each step, a value for each of a system's inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub steps: Vec<Vec<i128>>,
}
