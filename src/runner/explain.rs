//! From a violating trace to what the user is shown.

use crate::cfront::FaultKind;
use crate::diagnostic::Diagnostic;
use crate::ir::{Evaluator, StepEnd, Trace};
use crate::model::Model;
use crate::obligation::{Expansion, Failure, FailureKind};
use crate::report::{Broken, Counterexample, Message, Recorder, Snapshot};

/// An explanation points at no more than this many places.
const PLACES: usize = 6;

/// Replays `trace`, whose last step violates `gate`; fails if it does not.
pub fn explain(
    model: &Model,
    expansion: &Expansion,
    trace: &Trace,
    gate: usize,
) -> Result<(Message, Counterexample), String> {
    let mut replay = expansion.replay();
    let mut recorder = Recorder::new(&expansion.step, model);
    let length = trace.steps.len();
    for (inputs, number) in trace.steps.iter().zip(1..) {
        let expected = if number == length { StepEnd::Violated(gate) } else { StepEnd::Continues };
        if replay.step(inputs) != expected {
            return Err(format!("the trace does not replay in step {number}"));
        }
        if recorder.needs(number, length) {
            recorder.record(number, &Snapshot::after(expected, &expansion.step, replay.values()));
        }
    }
    let failure = expansion.failure(gate);
    let counterexample = Counterexample {
        failure: match failure.kind {
            FailureKind::Guarantee => Broken::Guarantee,
            FailureKind::Assumption => Broken::Assumption,
            FailureKind::Property => Broken::Property,
            FailureKind::Code(FaultKind::Error | FaultKind::LoopBound | FaultKind::Unsupported) => Broken::RunTimeError,
        },
        shortest: false,
        blame: None,
        files: Vec::new(),
        trace: recorder.finish(),
    };
    Ok((cause(model, failure, replay.values()), counterexample))
}

/// The failure, pointing at the places that explain it in the step with these `values`.
pub fn cause(model: &Model, failure: &Failure, values: &Evaluator) -> Message {
    let applying = failure.suspects.iter().filter(|suspect| values.holds(suspect.applies));
    let mut related: Vec<_> = applying.map(|suspect| (suspect.span, suspect.label.clone())).collect();
    super::agenda::remove_repeats(&mut related);
    related.truncate(PLACES);
    let span = related.is_empty().then_some(failure.span);
    Message::new(&Diagnostic { span, related, ..Diagnostic::unlocated(&failure.message) }, &model.sources)
}
