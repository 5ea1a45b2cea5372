//! A transition system: all that a checker knows of an obligation.

use super::{Op, Term, Terms, Var};
use std::hash::Hash;

/// In each step the inputs are arbitrary and the gates are tried in order. The first gate that does not hold ends
/// the run, as a violation if it is a check. If all hold, the registers take their next values.
#[derive(Clone, Debug, Default)]
pub struct System {
    pub terms: Terms,
    pub inputs: Vec<Var>,
    pub registers: Vec<Register>,
    pub gates: Vec<Gate>,
}

impl System {
    /// All that a verdict depends on, to compare or to hash.
    pub fn content(&self) -> impl Hash + Eq {
        let System { terms, inputs, registers, gates } = self;
        let ops: Vec<_> = terms.all().map(|term| terms.op(term)).collect();
        let words: Vec<_> = terms.vars().map(|var| terms.word(var)).collect();
        (ops, words, inputs, registers, gates)
    }

    /// By term: the gates or the terms `also` depend on it, in some number of steps.
    pub fn influence(&self, also: impl IntoIterator<Item = Term>) -> Vec<bool> {
        let mut nexts = vec![None; self.terms.vars().len()];
        self.registers.iter().for_each(|register| nexts[register.var.index()] = Some(register.next));
        let mut pending: Vec<_> = self.gates.iter().map(|gate| gate.holds).chain(also).collect();
        let mut seen = vec![false; self.terms.count()];
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut seen[term.index()], true) {
                match self.terms.op(term) {
                    Op::Var(var) => pending.extend(nexts[var.index()]),
                    op => pending.extend(op.operands()),
                }
            }
        }
        seen
    }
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

/// How a sequence of gates ends.
#[derive(Clone, Copy, Debug)]
pub struct GateResult {
    /// All of them hold.
    pub passes: Term,
    /// The first that fails is a check.
    pub violated: Term,
}

impl GateResult {
    pub fn of(gates: &[Gate], terms: &mut Terms) -> GateResult {
        let (mut passes, mut violated) = (Term::TRUE, Term::FALSE);
        for gate in gates.iter().rev() {
            violated = match gate.kind {
                GateKind::Check => terms.implies(gate.holds, violated),
                GateKind::Assume => terms.and(gate.holds, violated),
            };
            passes = terms.and(gate.holds, passes);
        }
        GateResult { passes, violated }
    }
}

/// For each step, a value for each of a system's inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub steps: Vec<Vec<i128>>,
}
