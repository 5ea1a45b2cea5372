//! A `cover` goal. Checkers are asked to prove that no run gets there, so their answers mean the opposite.

use super::Reason;
use super::external::Answer;
use cagen_emit::Subject;
use cagen_obligation::{Failure, FailureKind};
use cagen_report::{CheckerAnswer, Finding, Message, Verdict, Witness};
use cagen_source::Diagnostic;

/// Other obligations answer for run-time errors. Here they only end a run.
pub fn is_beside_the_point(failure: &Failure) -> bool {
    failure.kind != FailureKind::Property && !failure.is_obstacle()
}

/// An external checker stops at the first failing check, which need not be the goal's.
pub fn about_the_goal(answer: Answer, subject: &Subject) -> Answer {
    match answer {
        Answer::Violated { gate, .. } if is_beside_the_point(subject.expansion.failure(gate)) => Answer::Unknown(
            Reason::Checker(format!("it stops at another failure: {}", subject.expansion.failure(gate).message)),
        ),
        answer => answer,
    }
}

/// Turns the finding for "no run gets there" into that for the goal.
pub fn invert(finding: &mut Finding, subject: &Subject) {
    let opposite = |verdict| match verdict {
        Verdict::Proved => Verdict::Violated,
        Verdict::Violated => Verdict::Proved,
        Verdict::Vacuous | Verdict::Bounded | Verdict::Unknown => Verdict::Unknown,
    };
    finding.checkers.iter_mut().for_each(|CheckerAnswer { verdict, .. }| *verdict = opposite(*verdict));
    match finding.verdict {
        Verdict::Violated => finding.reason = None,
        Verdict::Proved => {
            let never = Diagnostic::error(subject.obligation.span, "no run within the assumptions gets here");
            finding.reason = Some(Message::new(&never, &subject.model.sources));
        }
        _ => {}
    }
    if let Some(depth) = finding.depth.take() {
        finding.reason =
            Some(Message::plain(format!("no run gets here by step {depth}; longer ones were not checked")));
    }
    finding.verdict = opposite(finding.verdict);
    // The evaluator has replayed the witness, which leaves the kernel nothing to check.
    finding.certified = (finding.verdict == Verdict::Proved).then_some(true);
    finding.witness = finding.counterexample.take().map(|run| Witness { files: run.files, trace: run.trace });
}
