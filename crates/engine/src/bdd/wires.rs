//! The BDDs of a circuit's wires.

use super::{Bdds, Built, Edge, Level, Order};
use crate::circuit::{Bits, Circuit, LogicGate, Wire};
use cagen_ir::Var;
use rustc_hash::FxHashMap;

/// An operation recurses once for each variable, so this bounds the stack.
pub const MAX_VARIABLES: usize = 5000;

/// Values for a circuit's inputs, as the sorted list of those that are true.
pub struct Solution(Vec<Wire>);

impl Solution {
    /// For an input or a constant.
    pub fn holds(&self, wire: Wire) -> bool {
        wire == Wire::TRUE || self.0.binary_search(&wire).is_ok()
    }
}

pub struct Wires {
    order: Order,
    /// The BDD of each gate, once it is built.
    edges: Vec<Option<Edge>>,
    /// The input of the circuit that each variable stands for.
    inputs: FxHashMap<Level, Wire>,
    pending: Vec<usize>,
}

impl Wires {
    pub fn new(order: Order) -> Wires {
        Wires { order, edges: vec![Some(Edge::FALSE)], inputs: FxHashMap::default(), pending: Vec::new() }
    }

    /// Gives a variable to each input among the `bits` of `var`, and lists them with their places in the word. `None`
    /// if there are too many, or if another word has taken them.
    pub fn declare(&mut self, bdds: &mut Bdds, var: Var, bits: &Bits) -> Option<Vec<(Level, usize)>> {
        let declare = |index: usize| {
            let (wire, level) = (bits.bit(index), self.order.level(var, index)?);
            if *self.inputs.entry(level).or_insert(wire) != wire || self.inputs.len() > MAX_VARIABLES {
                return None;
            }
            self.edges.resize(self.edges.len().max(wire.gate() + 1), None);
            self.edges[wire.gate()] = Some(bdds.variable(level));
            Some((level, index))
        };
        (0..bits.width()).filter(|&index| bits.bit(index) > Wire::TRUE).map(declare).collect()
    }

    /// One solution of a function other than `FALSE`.
    pub fn solution(&self, bdds: &Bdds, edge: Edge) -> Solution {
        let mut set: Vec<Wire> = bdds.solution(edge).iter().filter_map(|it| self.inputs.get(it).copied()).collect();
        set.sort_unstable();
        Solution(set)
    }

    /// Forgets the BDDs of all other gates, and gives out those of the inputs.
    pub fn keep_inputs(&mut self, circuit: &Circuit) -> impl Iterator<Item = &mut Edge> {
        for (edge, gate) in self.edges.iter_mut().zip(circuit.gates()) {
            edge.take_if(|_| !gate.operands().is_empty());
        }
        self.edges.iter_mut().flatten()
    }

    /// For a wire all of whose inputs are declared.
    pub fn edge(&mut self, bdds: &mut Bdds, circuit: &Circuit, root: Wire) -> Built {
        self.edges.resize(circuit.gates().len(), None);
        if self.pending.first() != Some(&root.gate()) {
            self.pending.clear();
            self.pending.push(root.gate());
        }
        while let Some(&index) = self.pending.last() {
            if self.edges[index].is_none() {
                let gate = &circuit.gates()[index];
                if let Some(missing) = gate.operands().iter().find(|wire| self.edges[wire.gate()].is_none()) {
                    self.pending.push(missing.gate());
                    continue;
                }
                bdds.spend(1)?;
                self.edges[index] = Some(self.build(bdds, gate)?);
            }
            self.pending.pop();
        }
        Ok(self.known(root))
    }

    fn build(&self, bdds: &mut Bdds, gate: &LogicGate) -> Built {
        match *gate {
            LogicGate::False | LogicGate::Input => unreachable!("the inputs are declared first"),
            LogicGate::And([a, b]) => bdds.and(self.known(a), self.known(b)),
            LogicGate::Xor([a, b]) => bdds.xor(self.known(a), self.known(b)),
            LogicGate::Mux([condition, a, b]) => bdds.ite(self.known(condition), self.known(a), self.known(b)),
            LogicGate::Majority([a, b, c]) => {
                let is_tied = bdds.xor(self.known(a), self.known(b))?;
                bdds.ite(is_tied, self.known(c), self.known(a))
            }
        }
    }

    fn known(&self, wire: Wire) -> Edge {
        self.edges[wire.gate()].expect("operands are built first").negated_if(wire.is_negated())
    }
}
