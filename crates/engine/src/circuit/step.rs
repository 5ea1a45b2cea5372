//! One step of a system as a circuit, for states and inputs within given ranges.

use super::{Bits, Blaster, Circuit, Wire};
use crate::cone::Cone;
use crate::rewrite::{Graph, Step};
use crate::work::Meter;
use cagen_ir::{Range, System};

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
        let mut graph = Graph::default();
        let step = Step::new(&mut graph, system, cone, |graph, input_ids, state_ids| {
            let ranges = input_ids.iter().zip(inputs).chain(state_ids.iter().zip(state));
            ranges.for_each(|(&id, &range)| graph.narrow(id, range));
        });
        let mut ids = [step.inputs, step.state, vec![step.passed, step.violated]].concat();
        for (next, range) in step.next.into_iter().zip(state) {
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
