//! A system as an and-inverter graph, for checkers that read AIGER.

use super::{Blaster, Circuit, LogicGate, Wire};
use crate::cone::Cone;
use crate::rewrite::{Graph, Step};
use cagen_ir::System;

/// Literals are numbered as in AIGER: 0 is false, variable `v` is `2 * v`, and adding 1 negates. The variables from 1
/// on are the inputs, then the latches, then the conjunctions.
#[derive(Clone, Debug, Default)]
pub struct Aig {
    /// The index of the system's input and the bit of it. Every bit of every input is listed, lowest first.
    pub inputs: Vec<(usize, u8)>,
    pub latches: Vec<Latch>,
    /// The larger operand is first, and both are smaller than the conjunction's own literal.
    pub ands: Vec<[u32; 2]>,
    /// True exactly in the step in which a run violates a check.
    pub bad: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Latch {
    /// The index of the system's register and the bit of it; none for the latch that is set once the run has ended.
    pub origin: Option<(usize, u8)>,
    pub initial: bool,
    pub next: u32,
}

impl Aig {
    /// The simplified system, without the registers that no gate depends on and without any invariant.
    pub fn of(system: &System) -> Aig {
        let cone = Cone { inputs: (0..system.inputs.len()).collect(), ..Cone::of(system, []) };
        let (mut graph, mut blaster, mut aig) = (Graph::default(), Blaster::default(), Aig::default());
        let step = Step::new(&mut graph, system, &cone, |_, _, _| ());
        let (mut sources, mut nexts) = (Vec::new(), Vec::new());
        let mut wires = |id, width: u8| {
            let bits = blaster.bits(&graph, id);
            (0..width).map(move |bit| bits.bit(bit.into()))
        };
        for (index, (&input, &id)) in system.inputs.iter().zip(&step.inputs).enumerate() {
            let width = system.terms.word(input).bits;
            sources.extend(wires(id, width));
            aig.inputs.extend((0..width).map(|bit| (index, bit)));
        }
        for (slot, &index) in cone.registers.iter().enumerate() {
            let register = system.registers[index];
            let width = system.terms.word(register.var).bits;
            sources.extend(wires(step.state[slot], width));
            nexts.extend(wires(step.next[slot], width));
            let latch = |bit| Latch { origin: Some((index, bit)), initial: register.initial >> bit & 1 == 1, next: 0 };
            aig.latches.extend((0..width).map(latch));
        }
        let (passed, violated) = (blaster.wire(&graph, step.passed), blaster.wire(&graph, step.violated));
        let ended = blaster.circuit.input();
        sources.push(ended);
        nexts.push(blaster.circuit.or(ended, !passed));
        aig.latches.push(Latch { origin: None, initial: false, next: 0 });
        let bad = blaster.circuit.and(!ended, violated);
        aig.fill(&blaster.circuit, &sources, &nexts, bad);
        aig
    }

    /// Spells out the gates that `nexts` and `bad` need as conjunctions.
    fn fill(&mut self, circuit: &Circuit, sources: &[Wire], nexts: &[Wire], bad: Wire) {
        let gates = circuit.gates();
        let mut needed = vec![false; gates.len()];
        nexts.iter().chain([&bad]).for_each(|wire| needed[wire.gate()] = true);
        for index in (0..gates.len()).rev() {
            if needed[index] {
                gates[index].operands().iter().for_each(|wire| needed[wire.gate()] = true);
            }
        }
        let mut plain = Circuit::default();
        let mut copies = vec![Wire::FALSE; gates.len()];
        sources.iter().for_each(|wire| copies[wire.gate()] = plain.input());
        let copy = |copies: &[Wire], wire: Wire| copies[wire.gate()].negated_if(wire.is_negated());
        let select = |plain: &mut Circuit, condition: Wire, then, otherwise| {
            let (then, otherwise) = (plain.and(condition, then), plain.and(!condition, otherwise));
            plain.or(then, otherwise)
        };
        for index in (0..gates.len()).filter(|&index| needed[index]) {
            let of = |wire| copy(&copies, wire);
            copies[index] = match gates[index] {
                LogicGate::False | LogicGate::Input => continue,
                LogicGate::And([a, b]) => plain.and(of(a), of(b)),
                LogicGate::Xor([a, b]) => select(&mut plain, of(a), !of(b), of(b)),
                LogicGate::Mux([condition, a, b]) => select(&mut plain, of(condition), of(a), of(b)),
                LogicGate::Majority([a, b, c]) => {
                    let (both, either) = (plain.and(of(a), of(b)), plain.or(of(a), of(b)));
                    let carried = plain.and(either, of(c));
                    plain.or(both, carried)
                }
            };
        }
        let operands = |gate: &LogicGate| if let LogicGate::And([a, b]) = gate { Some([b.0, a.0]) } else { None };
        self.ands = plain.gates().iter().filter_map(operands).collect();
        self.latches.iter_mut().zip(nexts).for_each(|(latch, &next)| latch.next = copy(&copies, next).0);
        self.bad = copy(&copies, bad).0;
    }
}
