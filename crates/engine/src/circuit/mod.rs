//! Boolean circuits with structural hashing, and bit-blasting, which translates words into them.

mod aig;
mod blast;
mod step;
mod words;

pub use aig::{Aig, Latch};
pub use blast::Blaster;
pub use step::StepCircuit;
pub use words::Bits;

use rustc_hash::FxHashMap;
use std::ops::Not;

/// A gate's output or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wire(u32);

impl Wire {
    pub const FALSE: Wire = Wire(0);
    pub const TRUE: Wire = Wire(1);

    pub fn constant(value: bool) -> Wire {
        Wire(value.into())
    }

    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negate: bool) -> Wire {
        Wire(self.0 ^ u32::from(negate))
    }

    fn plain(self) -> Wire {
        Wire(self.0 & !1)
    }
}

impl Not for Wire {
    type Output = Wire;

    fn not(self) -> Wire {
        self.negated_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LogicGate {
    False,
    Input,
    And([Wire; 2]),
    Xor([Wire; 2]),
    /// A condition and two branches.
    Mux([Wire; 3]),
    Majority([Wire; 3]),
}

impl LogicGate {
    pub fn operands(&self) -> &[Wire] {
        match self {
            LogicGate::False | LogicGate::Input => &[],
            LogicGate::And(operands) | LogicGate::Xor(operands) => operands,
            LogicGate::Mux(operands) | LogicGate::Majority(operands) => operands,
        }
    }
}

/// Equal gates are shared, and a gate's operands are older than it.
pub struct Circuit {
    gates: Vec<LogicGate>,
    shared: FxHashMap<LogicGate, Wire>,
}

impl Default for Circuit {
    fn default() -> Circuit {
        Circuit { gates: vec![LogicGate::False], shared: FxHashMap::default() }
    }
}

impl Circuit {
    pub fn gates(&self) -> &[LogicGate] {
        &self.gates
    }

    pub fn input(&mut self) -> Wire {
        self.gates.push(LogicGate::Input);
        Wire(2 * (self.gates.len() as u32 - 1))
    }

    fn share(&mut self, gate: LogicGate) -> Wire {
        *self.shared.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Wire(2 * (self.gates.len() as u32 - 1))
        })
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        let (a, b) = (a.min(b), a.max(b));
        match a {
            _ if a == Wire::FALSE || a == !b => Wire::FALSE,
            _ if a == Wire::TRUE || a == b => b,
            _ => self.share(LogicGate::And([a, b])),
        }
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let negate = a.is_negated() != b.is_negated();
        let (a, b) = (a.plain().min(b.plain()), a.plain().max(b.plain()));
        let plain = match a {
            Wire::FALSE => b,
            _ if a == b => Wire::FALSE,
            _ => self.share(LogicGate::Xor([a, b])),
        };
        plain.negated_if(negate)
    }

    pub fn mux(&mut self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        match condition {
            _ if condition.is_negated() => self.mux(!condition, otherwise, then),
            _ if condition == Wire::FALSE || then == otherwise => otherwise,
            _ if then == Wire::TRUE || then == condition => self.or(condition, otherwise),
            _ if then == Wire::FALSE || then == !condition => self.and(!condition, otherwise),
            _ if otherwise == Wire::FALSE || otherwise == condition => self.and(condition, then),
            _ if otherwise == Wire::TRUE || otherwise == !condition => self.or(!condition, then),
            _ if then == !otherwise => self.xor(condition, otherwise),
            _ if then.is_negated() => !self.share(LogicGate::Mux([condition, !then, !otherwise])),
            _ => self.share(LogicGate::Mux([condition, then, otherwise])),
        }
    }

    pub fn majority(&mut self, mut votes: [Wire; 3]) -> Wire {
        votes.sort_unstable();
        let [a, b, c] = votes;
        match a {
            _ if a == b || b == c => b,
            _ if a == !b => c,
            _ if b == !c => a,
            Wire::FALSE => self.and(b, c),
            Wire::TRUE => self.or(b, c),
            _ if a.is_negated() => !self.share(LogicGate::Majority([!a, !b, !c])),
            _ => self.share(LogicGate::Majority(votes)),
        }
    }
}
