//! One step of a system as a circuit, for states and inputs within given ranges.

use super::{Bits, Blaster, Circuit, Wire};
use crate::engine::cone::Cone;
use crate::engine::rewrite::{Graph, Id, Rewriter};
use crate::engine::work::Meter;
use crate::ir::{Range, System};

const MAX_GATES: usize = 500_000;

/// The words are those of the cone, in its order.
pub struct StepCircuit {
    pub circuit: Circuit,
    pub inputs: Vec<Bits>,
    pub state: Vec<Bits>,
    pub next: Vec<Bits>,
    /// For each register, whether its next value is below its range, and whether above.
    pub escapes: Vec<[Wire; 2]>,
    /// Whether the step passes all gates, and whether the first that it does not pass is a check.
    pub passed: Wire,
    pub violated: Wire,
}

impl StepCircuit {
    /// Each range is that of some word. `None` if the circuit is too large.
    pub async fn new(
        system: &System,
        cone: &Cone,
        inputs: &[Range],
        state: &[Range],
        meter: &Meter,
    ) -> Option<StepCircuit> {
        let (mut graph, mut import) = (Graph::default(), Rewriter::of_step(&system.terms));
        let registers = || cone.registers.iter().map(|&index| system.registers[index]);
        let vars = cone.inputs.iter().map(|&index| system.inputs[index]).chain(registers().map(|it| it.var));
        let mut ids: Vec<Id> = vars.map(|var| import.term(&mut graph, system.terms.var(var))).collect();
        ids.iter().zip(inputs.iter().chain(state)).for_each(|(&id, &range)| graph.narrow(id, range));
        let (passed, violated) = import.outcome(&mut graph, &system.gates);
        ids.extend([passed, violated]);
        for (register, range) in registers().zip(state) {
            let next = import.term(&mut graph, register.next);
            let (lo, hi) = (graph.constant(range.lo), graph.constant(range.hi));
            ids.extend([next, graph.le(lo, next), graph.le(next, hi)]);
        }
        meter.spend(graph.take_work()).await;
        let (mut blaster, mut words) = (Blaster::default(), Vec::new());
        for id in ids {
            while !blaster.prepare_within(&graph, id, meter.left(), meter) {
                (blaster.circuit.gates().len() < MAX_GATES).then_some(())?;
                meter.pause().await;
            }
            words.push(blaster.bits(&graph, id));
        }
        let mut words = words.into_iter();
        let (inputs, state) = (words.by_ref().take(inputs.len()).collect(), words.by_ref().take(state.len()).collect());
        let (passed, violated) = (words.next()?.bit(0), words.next()?.bit(0));
        let results = words.as_slice().chunks(3);
        let (next, escapes) = results.map(|it| (it[0].clone(), [!it[1].bit(0), !it[2].bit(0)])).unzip();
        Some(StepCircuit { circuit: blaster.circuit, inputs, state, next, escapes, passed, violated })
    }
}
