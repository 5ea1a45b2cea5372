//! One obligation on several targets: one check for those on which it means the same, and one result for all.

use super::decide::{self, Decision};
use super::{Settings, Task};
use cagen_engine::Limits;
use cagen_model::{LeftOut, Model, how_to_name};
use cagen_obligation::{Search, Step};
use cagen_output::{Folder, PartFiles};
use cagen_report::terminal::list;
use cagen_report::{Broken, Elsewhere, Finding, Message, OtherFailure, Requirement, Results, Verdict, remove_repeats};

/// Says which targets the run is for, and which the code refuses.
pub fn name(models: &[Model], results: &mut Results) {
    results.targets =
        models.iter().flat_map(Model::each_target).filter_map(Model::target_name).map(str::to_owned).collect();
    for LeftOut { target, rejected } in models.iter().flat_map(|model| &model.left_out) {
        let Some(error) = rejected.errors.first() else { continue };
        let mut message = Message::new(error, &rejected.sources);
        message.text = format!("{} is left out, since the code refuses it: {}", target.name, message.text);
        results.targets_left_out.push(message);
    }
    remove_repeats(&mut results.targets);
    remove_repeats(&mut results.targets_left_out);
}

pub fn decide(task: &Task, settings: &Settings, output: Option<(&Folder, PartFiles)>) -> Decision {
    let mut open: Vec<&Task> = task.each_target().collect();
    let mut decisions = Vec::new();
    while !open.is_empty() {
        decisions.push(decide::decide(open.remove(0), &mut open, settings, output.clone()));
    }
    let mut decision = combine(decisions);
    decision.finding.about = task.about.clone();
    decision
}

impl Task<'_> {
    /// Whether its `step` comes to the very transition system of a finished search. Loops are unrolled as far as there,
    /// since two targets may agree on the first rounds of a loop and differ on a later one.
    pub(super) fn comes_to(&self, step: &Step, search: &Search, limits: &Limits) -> bool {
        let own = step.expand_within(&self.model.program, &search.loop_bounds, limits);
        own.is_ok_and(|own| own.system.content() == search.expansion.system.content())
    }
}

fn worst_first(verdict: Verdict) -> Option<usize> {
    [Verdict::Violated, Verdict::Vacuous, Verdict::Unknown, Verdict::Bounded, Verdict::Proved]
        .iter()
        .position(|&it| it == verdict)
}

/// The worst verdict counts, and of violations the shortest.
fn combine(mut decisions: Vec<Decision>) -> Decision {
    let rank = |Decision { finding, fault, .. }: &Decision| {
        (fault.is_none(), worst_first(finding.verdict), finding.steps, finding.depth)
    };
    decisions.sort_by_key(rank);
    let mut worst = decisions.remove(0);
    if decisions.is_empty() {
        return worst;
    }
    label_checkers(&mut worst.finding);
    for Decision { finding: mut other, stop, error, warnings, .. } in decisions {
        label_checkers(&mut other);
        worst.warnings.retain(|warning| warnings.contains(warning));
        let kept = &mut worst.finding;
        combine_parts(kept, &mut other);
        if other.verdict == kept.verdict && other.reason == kept.reason && kept.counterexample.is_none() {
            kept.targets.append(&mut other.targets);
        } else {
            let Finding { verdict, steps, .. } = other;
            kept.elsewhere.extend(other.targets.into_iter().map(|target| Elsewhere { target, verdict, steps }));
        }
        kept.certified = kept.certified.zip(other.certified).map(|(one, other)| one && other);
        kept.seconds += other.seconds;
        kept.checkers.append(&mut other.checkers);
        kept.notes.append(&mut other.notes);
        kept.assumptions.append(&mut other.assumptions);
        (worst.stop, worst.error) = (worst.stop.or(stop), worst.error.or(error));
    }
    remove_repeats(&mut worst.finding.notes);
    remove_repeats(&mut worst.finding.assumptions);
    explain_difference(&mut worst.finding);
    worst
}

/// Each requirement has its own worst target. A target that was not judged leaves them all open.
fn combine_parts(kept: &mut Finding, other: &mut Finding) {
    let mut others = std::mem::take(&mut other.requirements).into_iter();
    for requirement in &mut kept.requirements {
        let open = || Requirement {
            verdict: Verdict::Unknown,
            steps: None,
            reason: other.reason.clone(),
            counterexample: None,
            ..requirement.clone()
        };
        let rival = others.next().unwrap_or_else(open);
        if worst_first(rival.verdict) < worst_first(requirement.verdict) {
            *requirement = rival;
        }
    }
    let first =
        other.counterexample.clone().filter(|run| matches!(run.failure, Broken::RunTimeError | Broken::Assumption));
    let first = first.and_then(|counterexample| {
        Some(OtherFailure { steps: other.steps?, reason: other.reason.clone()?, counterexample })
    });
    for failure in first.into_iter().chain(other.other_failures.drain(..)) {
        let mut known = kept.reason.iter().chain(kept.other_failures.iter().map(|it| &it.reason));
        if known.all(|reason| reason.marks != failure.reason.marks) {
            kept.other_failures.push(failure);
        }
    }
}

fn label_checkers(finding: &mut Finding) {
    let targets = list(finding.targets.iter().cloned());
    finding.checkers.iter_mut().for_each(|answer| answer.detail += &format!(" (on {targets})"));
}

fn explain_difference(finding: &mut Finding) {
    let Some(reason) = finding.reason.as_mut().filter(|_| !finding.elsewhere.is_empty()) else { return };
    let other = |Elsewhere { target, verdict, steps }: &Elsewhere| match steps {
        Some(steps) => format!("{verdict} in step {steps} on {target}"),
        None => format!("{verdict} on {target}"),
    };
    let best = finding.elsewhere.last().map_or("", |it| &it.target);
    let (others, advice) = (list(finding.elsewhere.iter().map(other)), how_to_name(best));
    let difference = if finding.elsewhere.iter().all(|it| it.verdict == finding.verdict) {
        format!("it is also {others}")
    } else {
        format!("the C means something else on each target, and this is {others}; to verify for one alone, {advice}")
    };
    reason.help = Some(reason.help.take().map_or(difference.clone(), |help| format!("{help}; {difference}")));
}
