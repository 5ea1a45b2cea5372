//! Whose fault is it? A trace that was found with contracts in place of code is run again on the code.

use super::execute::{self, Ending, Execution};
use crate::emit::Subject;
use crate::engine::Limits;
use crate::ir::Trace;
use crate::obligation::Claim;
use crate::report::{Blame, Culprit, Snapshot};
use std::ops::ControlFlow;
use std::sync::atomic::Ordering;
use std::time::Instant;

/// Nothing if no contract stood in for code.
pub fn blame(subject: &Subject, trace: &Trace, limits: &Limits) -> Option<Blame> {
    let Claim::Composition { reactor, binding } = subject.obligation.claim else { return None };
    let mut real = subject.obligation.clone();
    real.claim = Claim::Monolithic { reactor, binding };
    let slots = execute::open_inputs(&subject.expansion.step);
    let rows = trace.steps.iter().map(|inputs| slots.iter().map(|&(_, slot)| inputs[slot]).collect::<Vec<_>>());
    let in_time = |_, _: &Snapshot| {
        let late = limits.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if late || limits.cancelled.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let Execution { steps, ending, guessed } =
        execute::execute(subject.model, &real.lower(subject.model), execute::open_inputs, rows, in_time);
    let unclear = |why: String| (Culprit::Unclear, format!("whether the real code fails too is open: {why}"));
    let (culprit, text) = match ending {
        _ if guessed => unclear("the inputs do not decide what it does, as with an `extern` reactor".to_owned()),
        Ending::Failed { cause } => {
            (Culprit::Code, format!("the real code fails on these inputs too, in step {steps}: {cause}"))
        }
        Ending::Blocked { cause } => unclear(cause.to_string()),
        Ending::Completed if steps < trace.steps.len() => unclear("there was no time left to run it".to_owned()),
        Ending::Completed | Ending::Stopped { .. } => (
            Culprit::Contracts,
            "the real code does not fail on these inputs: the instances' contracts are too weak to show that; \
             strengthen them, or verify on the bodies with --monolithic"
                .to_owned(),
        ),
    };
    Some(Blame { culprit, text })
}
