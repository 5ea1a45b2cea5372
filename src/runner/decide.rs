//! One obligation, from its step to its verdict.

use super::builtin::{self, Search};
use super::{Settings, Task, explain};
use crate::diagnostic::Diagnostic;
use crate::engine::{self, Outcome};
use crate::obligation::Vacuity;
use crate::report::{BUILT_IN, CheckerAnswer, Counterexample, Finding, Message, Verdict};
use std::time::Instant;

pub struct Decision {
    pub finding: Finding,
    pub fault: Option<Message>,
}

impl Decision {
    pub fn fault(mut finding: Finding, what: &str) -> Decision {
        finding.verdict = Verdict::Unknown;
        finding.reason = Some(Message::plain(format!("internal error: {what}")));
        Decision { fault: Some(Message::plain(format!("{}: {what}", finding.name))), finding }
    }
}

pub fn decide(task: &Task, settings: &Settings) -> Decision {
    let mut finding = Finding::unknown(task.name.clone(), task.about.clone(), "interrupted");
    if settings.is_cancelled() {
        return Decision { finding, fault: None };
    }
    let (model, started) = (task.model, Instant::now());
    let step = task.obligation.lower(model);
    let Search { expansion, outcome, obstacle } = builtin::search(model, &step, &settings.limits(), engine::check);
    let mut detail = String::new();
    match (outcome, obstacle) {
        (Outcome::Fault { reason }, _) => return Decision::fault(finding, &reason),
        (Outcome::Violated { trace, gate, shortest }, _) => match explain::explain(model, &expansion, &trace, gate) {
            Ok((cause, counterexample)) => {
                (finding.verdict, finding.steps) = (Verdict::Violated, Some(trace.steps.len()));
                finding.reason = Some(cause);
                finding.counterexample = Some(Counterexample { shortest, ..counterexample });
            }
            Err(reason) => return Decision::fault(finding, &reason),
        },
        (_, Some(obstacle)) => {
            let reason = Diagnostic::error(obstacle.failure.span, obstacle.failure.message);
            finding.reason = Some(Message::new(&reason, &model.sources));
        }
        (Outcome::Unknown { reason }, None) => finding.reason = Some(Message::plain(reason)),
        (Outcome::Proved(proof), None) => {
            detail = proof.method;
            (finding.verdict, finding.reason) = match task.obligation.vacuity(model, &settings.limits()) {
                Vacuity::Meaningful => (Verdict::Proved, None),
                Vacuity::Vacuous { reason } => (Verdict::Vacuous, Some(Message::plain(reason))),
                Vacuity::Unknown { reason } => (Verdict::Unknown, Some(Message::plain(reason))),
            }
        }
    }
    let seconds = started.elapsed().as_secs_f64();
    finding.checkers.push(CheckerAnswer { checker: BUILT_IN.into(), verdict: finding.verdict, detail, seconds });
    Decision { finding, fault: None }
}
