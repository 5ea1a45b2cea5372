//! What a verdict has to say about the choices that floats leave open.

use super::Reason;
use super::external::{Answer, Checker};
use cagen_cfront::Liberty;
use cagen_emit::Subject;
use cagen_emit::text::place;
use cagen_engine::{Limits, Outcome};
use cagen_ir::FoldedTrace;
use cagen_obligation::Undecided;

/// A note for each liberty of the compiler that the trace needs.
pub fn liberties(subject: &Subject, trace: &FoldedTrace) -> Vec<String> {
    let note = |(liberty, span)| {
        let (what, why) = match liberty {
            Liberty::Fusing => ("a fused multiply-add", "`-ffp-contract=off` rules that out"),
            Liberty::Zero => ("a certain one of two zeros", "C leaves open which is the less"),
            Liberty::Signalling => {
                ("a signalling NaN", "`fmin` and `fmax` need not ignore one, so test with `isnan` first")
            }
            Liberty::Nan => ("a NaN with certain bits", "those differ between processors"),
            Liberty::Truth => ("another true value than 1", "C allows any"),
        };
        format!("this trace needs {what} at {}; {why}", place(&subject.model.sources, span))
    };
    let mut notes = subject.expansion.liberties(trace).into_iter().map(note).collect();
    cagen_report::remove_repeats(&mut notes);
    notes
}

/// An external checker's trace counts only with the real library. One that reads C makes its own choices for the
/// compiler and the library, so it need not find what the built-in checker finds.
pub fn judge(
    checker: Checker,
    answer: Answer,
    subject: &Subject,
    built_in: Option<&Outcome>,
    limits: &Limits,
) -> Answer {
    let reads_c = matches!(checker, Checker::Cbmc | Checker::Seahorn);
    let is_partial = reads_c && subject.expansion.step.float_choices().next().is_some();
    match answer {
        Answer::Violated { trace, gate, shortest } => {
            let steps = trace.length();
            match subject.expansion.realistic((trace, gate), &|failure| !failure.is_obstacle(), limits) {
                Ok((trace, gate)) => {
                    Answer::Violated { shortest: shortest && !is_partial && trace.length() == steps, trace, gate }
                }
                Err(failure) => Answer::Unknown(Reason::Undecided(Undecided::Obstacle(failure))),
            }
        }
        Answer::Proved { .. } | Answer::Bounded { .. }
            if is_partial && !matches!(built_in, Some(Outcome::Proved(_))) =>
        {
            let name = checker.name();
            Answer::Unknown(Reason::Checker(format!(
                "{name} finds no violation, but does not try all that the compiler and the library may do with floats"
            )))
        }
        other => other,
    }
}
