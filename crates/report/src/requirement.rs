//! The parts of an obligation that have a verdict or a trace of their own.

use super::{Counterexample, Finding, Message, Place, Verdict};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// A named invariant, clause or property.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Requirement {
    pub name: String,
    pub verdict: Verdict,
    /// Its `///` comment.
    pub text: String,
    pub place: Place,
    /// For a part of a contract, as in a [`Finding`]. A property has them in its obligation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Message>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
}

/// A run-time error or an unmet assumption that comes first in some run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OtherFailure {
    pub steps: usize,
    pub reason: Message,
    pub counterexample: Counterexample,
}

/// A requirement is not proved if its proof takes for granted an obligation that is violated.
pub(super) fn withdraw_leaning(findings: &mut [Finding]) {
    let violated = findings.iter().filter(|finding| finding.verdict == Verdict::Violated);
    let violated: FxHashSet<String> = violated.map(|finding| finding.name.clone()).collect();
    for Finding { requirements, unproved_below, .. } in findings {
        let Some(below) = unproved_below.iter().find(|&name| violated.contains(name)) else { continue };
        for requirement in requirements.iter_mut().filter(|it| it.verdict == Verdict::Proved) {
            let reason = Message::plain(format!("its proof relies on {below}, which is violated"));
            (requirement.verdict, requirement.reason) = (Verdict::Unknown, Some(reason));
        }
    }
}

impl Finding {
    /// The requirements of its contract, each with a finding of its own named `OBLIGATION.REQUIREMENT`.
    pub fn of_requirements(&self) -> impl Iterator<Item = (&Requirement, Finding)> {
        self.requirements.iter().filter(|_| self.about.contract.is_some()).map(|requirement| {
            let Requirement { name, verdict, place, steps, reason, counterexample, .. } = requirement.clone();
            let mut part = Finding { verdict, steps, reason, counterexample, ..self.part(&name) };
            part.about.place = place;
            (requirement, part)
        })
    }

    /// Its other failures as findings, numbered from 2.
    pub fn of_other_failures(&self) -> impl Iterator<Item = Finding> {
        self.other_failures.iter().cloned().zip(2..).map(|(OtherFailure { steps, reason, counterexample }, number)| {
            let (steps, reason, counterexample) = (Some(steps), Some(reason), Some(counterexample));
            Finding { verdict: Verdict::Violated, steps, reason, counterexample, ..self.part(&number.to_string()) }
        })
    }

    /// Whether its own explanation already shows the failure of this `part`.
    pub fn shows(&self, part: &Finding) -> bool {
        let place = part.reason.as_ref().and_then(Message::place);
        let mut marks = self.reason.iter().flat_map(|reason| &reason.marks);
        self.steps == part.steps && marks.any(|mark| Some(&mark.place) == place)
    }

    fn part(&self, name: &str) -> Finding {
        let (targets, assumptions) = (self.targets.clone(), self.assumptions.clone());
        Finding { targets, assumptions, ..Finding::unknown(format!("{}.{name}", self.name), self.about.clone(), "") }
    }
}
