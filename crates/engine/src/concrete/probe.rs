//! Helps the simulation past conditions that steering cannot invert, such as a hash, by asking a solver for one step.

use super::{Tape, Walker};
use crate::unroll::{Checks, Start, Unrolling};
use crate::work::Meter;
use cagen_ir::Trace;
use std::cell::RefCell;

/// The budget of one query at first. It grows with the work of the whole check.
const TICKS_PER_QUERY: u64 = 5_000_000;
/// A register that is not a control register is pushed this far at a time, since it may well have no end.
const STRIDE: usize = 16;

/// From the walker's archive, looks for a step that violates a check or takes a register further than it has been.
pub async fn probe(tape: &Tape<'_>, walker: &RefCell<Walker<'_>>, meter: &Meter) -> Option<Trace> {
    for round in 0..usize::MAX {
        let slot = round.checked_rem(tape.registers.len())?;
        let ticks = TICKS_PER_QUERY + meter.spent() / 64;
        let mut checkpoint = walker.borrow_mut().choose_checkpoint();
        for _ in 0..STRIDE + round {
            let extent = walker.borrow().extent(slot);
            let query = async {
                let mut step = Unrolling::new(tape.system, tape.cone, Start::At(&checkpoint.state), meter);
                match step.step(Checks::Tested).await {
                    None => step.leave(tape.cone.registers[slot], extent).await,
                    violation => violation,
                }
            };
            let Some(witness) = meter.within(ticks, query).await else { break };
            let followed = walker.borrow_mut().follow(&checkpoint, &tape.own_inputs(&witness.trace.steps[0]));
            match followed {
                Ok(Some(further)) => checkpoint = further,
                Ok(None) => break,
                Err(trace) => return Some(trace),
            }
        }
    }
    None
}
