//! Boolean circuits, and their clauses (Tseitin, "On the Complexity of Derivation in Propositional Calculus", 1968).
//!
//! Equal gates are shared. A gate gets its clauses when something that depends on it is asserted or asked.

use super::{Clauses, Inequality, Literal};
use rustc_hash::FxHashMap;

/// The index of a gate, with a minus sign for the negation of its output.
pub type Wire = i32;
pub const TRUE: Wire = 1;
pub const FALSE: Wire = -1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    True,
    Input,
    /// A variable that stands for an inequality.
    Atom(Literal),
    And([Wire; 2]),
    /// A condition and two branches.
    Mux([Wire; 3]),
    Majority([Wire; 3]),
}

pub struct Circuit {
    /// Each with its variable, once it has clauses. The first is not used, as 0 has no negation.
    gates: Vec<(Node, Option<Literal>)>,
    shared: FxHashMap<Node, Wire>,
    pub clauses: Clauses,
}

impl Circuit {
    pub fn new() -> Circuit {
        Circuit { gates: vec![(Node::True, None); 2], shared: FxHashMap::default(), clauses: Clauses::new() }
    }

    /// In gates and clauses.
    pub fn size(&self) -> usize {
        self.gates.len() + self.clauses.count()
    }

    pub fn input(&mut self) -> Wire {
        self.gates.push((Node::Input, None));
        Wire::try_from(self.gates.len() - 1).expect("memory ends before the wires do")
    }

    pub fn atom(&mut self, inequality: Inequality) -> Wire {
        let variable = self.clauses.atom(inequality);
        self.share(Node::Atom(variable))
    }

    fn share(&mut self, gate: Node) -> Wire {
        if let Some(&wire) = self.shared.get(&gate) {
            return wire;
        }
        let wire = self.input();
        self.gates[wire as usize].0 = gate;
        self.shared.insert(gate, wire);
        wire
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a, b) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, other) | (other, TRUE) => other,
            _ if a == b => a,
            _ if a == -b => FALSE,
            _ => self.share(Node::And([a.min(b), a.max(b)])),
        }
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        -self.and(-a, -b)
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let (first, second) = (a.abs().min(b.abs()), a.abs().max(b.abs()));
        a.signum() * b.signum() * self.mux(first, -second, second)
    }

    pub fn mux(&mut self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        match condition {
            _ if condition < 0 => self.mux(-condition, otherwise, then),
            _ if condition == TRUE || then == otherwise => then,
            _ if then == TRUE || then == condition => self.or(condition, otherwise),
            _ if then == FALSE || then == -condition => self.and(-condition, otherwise),
            _ if otherwise == FALSE || otherwise == condition => self.and(condition, then),
            _ if otherwise == TRUE || otherwise == -condition => self.or(-condition, then),
            _ if then < 0 => -self.share(Node::Mux([condition, -then, -otherwise])),
            _ => self.share(Node::Mux([condition, then, otherwise])),
        }
    }

    pub fn majority(&mut self, mut votes: [Wire; 3]) -> Wire {
        votes.sort_unstable_by_key(|wire| wire.abs());
        match votes {
            [a, b, c] if a == b || b == c => b,
            [a, b, c] if a == -b => c,
            [a, b, c] if b == -c => a,
            [FALSE, b, c] => self.and(b, c),
            [TRUE, b, c] => self.or(b, c),
            [a, b, c] if a < 0 => -self.share(Node::Majority([-a, -b, -c])),
            _ => self.share(Node::Majority(votes)),
        }
    }

    pub fn assert_any(&mut self, wires: &[Wire]) {
        if !wires.contains(&TRUE) {
            let clause: Vec<Literal> = wires.iter().map(|&wire| self.encode(wire)).collect();
            self.clauses.assume(&clause);
        }
    }

    /// The value of an input or a constant. An input that no clause mentions is false.
    pub fn holds(&self, wire: Wire, model: &[bool]) -> bool {
        let value = self.literal(wire.abs()).and_then(|variable| model.get(variable as usize - 1));
        (wire.abs() == TRUE || value == Some(&true)) == (wire > 0)
    }

    fn literal(&self, wire: Wire) -> Option<Literal> {
        Some(self.gates[wire.unsigned_abs() as usize].1? * wire.signum())
    }

    /// The literal that the clauses make equal to the wire.
    pub fn encode(&mut self, root: Wire) -> Literal {
        let mut pending = vec![root.abs()];
        while let Some(&wire) = pending.last() {
            let (gate, variable) = self.gates[wire as usize];
            let operands: &[Wire] = match &gate {
                Node::True | Node::Input | Node::Atom(_) => &[],
                Node::And(operands) => operands,
                Node::Mux(operands) | Node::Majority(operands) => operands,
            };
            match operands.iter().find(|&&operand| self.literal(operand).is_none()) {
                Some(operand) => pending.push(operand.abs()),
                None if variable.is_none() => self.gates[wire as usize].1 = Some(self.define(gate)),
                None => _ = pending.pop(),
            }
        }
        self.literal(root).expect("the root is encoded last")
    }

    /// A variable, with the clauses that make it the gate's output.
    fn define(&mut self, gate: Node) -> Literal {
        let out = if let Node::Atom(variable) = gate { variable } else { self.clauses.new_variable() };
        let literal = |wire| self.literal(wire).expect("operands are encoded first");
        let clauses: &[&[Literal]] = match gate {
            Node::True => &[&[out]],
            Node::Input | Node::Atom(_) => &[],
            Node::And(operands) => {
                let [a, b] = operands.map(literal);
                &[&[-out, a], &[-out, b], &[out, -a, -b]]
            }
            Node::Mux(operands) => {
                let [c, a, b] = operands.map(literal);
                // The last two follow from the others and help propagation. For an exclusive or they say nothing.
                &[&[-c, -a, out], &[-c, a, -out], &[c, -b, out], &[c, b, -out], &[-a, -b, out], &[a, b, -out]]
            }
            Node::Majority(operands) => {
                let [a, b, c] = operands.map(literal);
                &[&[-a, -b, out], &[-a, -c, out], &[-b, -c, out], &[a, b, -out], &[a, c, -out], &[b, c, -out]]
            }
        };
        let says_something = |clause: &&&[Literal]| !matches!(clause, [a, b, ..] if *a == -b);
        clauses.iter().filter(says_something).for_each(|clause| self.clauses.assume(clause));
        out
    }
}
