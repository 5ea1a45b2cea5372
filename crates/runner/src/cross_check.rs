//! The answers of several checkers about one obligation, and what they amount to together.

use super::external::Answer;
use super::{Budget, Reason};
use cagen_report::{CheckerAnswer, Verdict, terminal::counted};

pub struct CheckerResult {
    pub checker: &'static str,
    pub answer: Answer,
    pub seconds: f64,
    pub cached: bool,
}

impl CheckerResult {
    pub fn summary(&self, budget: &Budget) -> CheckerAnswer {
        let (verdict, detail) = match &self.answer {
            Answer::Proved { method } => (Verdict::Proved, method.clone()),
            Answer::Bounded { depth } => (Verdict::Bounded, format!("no violation in {}", counted(*depth, "step"))),
            Answer::Violated { trace, .. } => (Verdict::Violated, format!("in step {}", trace.length())),
            Answer::Unknown(reason) => (Verdict::Unknown, reason.describe(budget).message),
        };
        CheckerAnswer { checker: self.checker.to_owned(), verdict, detail, cached: self.cached, seconds: self.seconds }
    }

    /// The depth up to which this answer excludes a violation.
    fn safe_steps(&self) -> usize {
        match &self.answer {
            Answer::Proved { .. } => usize::MAX,
            Answer::Bounded { depth } => *depth,
            Answer::Violated { trace, shortest: true, .. } => trace.length() - 1,
            Answer::Violated { .. } | Answer::Unknown(_) => 0,
        }
    }

    pub fn violated_in(&self) -> Option<usize> {
        match &self.answer {
            Answer::Violated { trace, .. } => Some(trace.length()),
            _ => None,
        }
    }
}

/// The shortest violation, else an objection, else a proof, else the deepest bound. Of equals, the first.
pub fn strongest(answers: &[CheckerResult]) -> Option<&CheckerResult> {
    let objects = |it: &CheckerResult| matches!(it.answer, Answer::Unknown(Reason::Objection(_)));
    answers.iter().rev().max_by_key(|it| (it.violated_in().map(std::cmp::Reverse), objects(it), it.safe_steps()))
}

/// Says how two of the `answers` contradict each other, if any do.
pub fn contradiction<'a>(answers: impl Iterator<Item = &'a CheckerResult> + Clone) -> Option<String> {
    let (steps, accuser) = answers.clone().filter_map(|it| Some((it.violated_in()?, it))).min_by_key(|it| it.0)?;
    let denier = answers.into_iter().find(|it| it.safe_steps() >= steps)?;
    let denial = match denier.answer {
        Answer::Proved { .. } => "a proof".to_owned(),
        _ => format!("none in {}", counted(denier.safe_steps(), "step")),
    };
    let (accuser, denier) = (accuser.checker, denier.checker);
    Some(format!(
        "the checkers contradict each other: {accuser} finds a violation in step {steps}, and {denier} {denial}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use cagen_ir::Trace;

    fn violated(steps: usize, shortest: bool) -> Answer {
        Answer::Violated { trace: Trace { steps: vec![Vec::new(); steps] }.into(), gate: 0, shortest }
    }

    /// The checker whose answer counts, or "contradiction".
    fn winner(first: Answer, second: Answer) -> &'static str {
        let result = |(checker, answer)| CheckerResult { checker, answer, seconds: 0.0, cached: false };
        let answers = [("first", first), ("second", second)].map(result);
        contradiction(answers.iter()).map_or(strongest(&answers).unwrap().checker, |_| "contradiction")
    }

    #[test]
    fn answers_combine() {
        let proved = || Answer::Proved { method: String::new() };
        let unknown = || Answer::Unknown(cagen_engine::Stop::Deadline.into());
        let bounded = |depth| Answer::Bounded { depth };
        let objection = || Answer::Unknown(Reason::Objection(cagen_source::Diagnostic::unlocated("")));
        assert_eq!(winner(proved(), proved()), "first");
        assert_eq!(winner(proved(), objection()), "second");
        assert_eq!(winner(objection(), violated(3, true)), "second");
        assert_eq!(winner(bounded(20), proved()), "second");
        assert_eq!(winner(unknown(), bounded(1)), "second");
        assert_eq!(winner(bounded(20), violated(21, true)), "second");
        assert_eq!(winner(violated(30, false), violated(25, false)), "second");
        assert_eq!(winner(violated(3, false), violated(3, true)), "second");
        assert_eq!(winner(bounded(20), violated(20, false)), "contradiction");
        assert_eq!(winner(violated(500, false), proved()), "contradiction");
        assert_eq!(winner(violated(5, true), violated(4, false)), "contradiction");
    }
}
