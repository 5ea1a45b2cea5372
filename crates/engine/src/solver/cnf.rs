//! The Tseitin encoding: Tseitin, "On the Complexity of Derivation in Propositional Calculus" (1968).
//!
//! Each gate gets a SAT variable and a few clauses that tie it to its operands. Only the gates that a query reads are
//! encoded.

use super::sat::{Sat, choice, conjunction};
use crate::Limits;
use crate::circuit::{Circuit, LogicGate, Wire};
use batsat::Lit;

pub struct Cnf {
    pub sat: Sat,
    /// Branching on inputs alone is quicker for many easy queries, and slower for hard ones.
    pub decides_gates: bool,
    literals: Vec<Option<Lit>>,
}

/// Passes on the clauses that make `out` the value of the gate.
fn define(out: Lit, gate: &LogicGate, literal: impl Fn(Wire) -> Lit, mut add: impl FnMut(&[Lit])) {
    match *gate {
        LogicGate::Input => {}
        LogicGate::False => add(&[!out]),
        LogicGate::And(operands) => conjunction(out, operands.map(literal), add),
        LogicGate::Xor([a, b]) => choice(out, [a, !b, b].map(literal), add),
        LogicGate::Mux(operands) => choice(out, operands.map(literal), add),
        LogicGate::Majority(operands) => {
            let [a, b, c] = operands.map(literal);
            for (x, y) in [(a, b), (a, c), (b, c)] {
                add(&[out, !x, !y]);
                add(&[!out, x, y]);
            }
        }
    }
}

impl Cnf {
    pub fn new(limits: &Limits) -> Cnf {
        Cnf { sat: Sat::new(limits), decides_gates: true, literals: Vec::new() }
    }

    pub fn literal(&mut self, circuit: &Circuit, root: Wire) -> Lit {
        self.literals.resize(circuit.gates().len(), None);
        if let Some(literal) = known(&self.literals, root) {
            return literal;
        }
        let mut pending = vec![root.gate()];
        while let Some(&index) = pending.last() {
            if self.literals[index].is_none() {
                let (gate, waiting) = (&circuit.gates()[index], pending.len());
                pending.extend(gate.operands().iter().map(|wire| wire.gate()).filter(|&a| self.literals[a].is_none()));
                if pending.len() > waiting {
                    continue;
                }
                let out = if self.decides_gates || *gate == LogicGate::Input {
                    self.sat.literal()
                } else {
                    self.sat.implied_literal()
                };
                let operand = |wire| known(&self.literals, wire).expect("operands are encoded first");
                define(out, gate, operand, |clause| self.sat.add(clause));
                self.literals[index] = Some(out);
            }
            pending.pop();
        }
        known(&self.literals, root).expect("the root is encoded last")
    }

    pub fn assert(&mut self, circuit: &Circuit, wire: Wire) {
        let literal = self.literal(circuit, wire);
        self.sat.add(&[literal]);
    }

    /// In the last model. An input that no clause mentions is false.
    pub fn holds(&self, wire: Wire) -> bool {
        known(&self.literals, wire).map_or(wire.is_negated(), |literal| self.sat.holds(literal))
    }
}

fn known(literals: &[Option<Lit>], wire: Wire) -> Option<Lit> {
    Some((*literals.get(wire.gate())?)?.apply_sign(!wire.is_negated()))
}
