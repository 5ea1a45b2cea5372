//! Whose fault is it? A trace that was found with contracts or invariants in place of code is run again on the code.

use cagen_declaration::Role;
use cagen_emit::Subject;
use cagen_engine::Limits;
use cagen_ir::{FoldedTrace, Row, Var};
use cagen_obligation::{Action, Claim, Obligation, Step};
use cagen_report::{Blame, Broken, Culprit, Message, Snapshot, terminal};
use cagen_simulation::execute::{self, ComingStep, Ending, Execution, Stimulus};
use rustc_hash::FxHashMap;
use std::ops::ControlFlow;

const NO_TIME: &str = "there was no time left to run it";

/// Nothing if nothing stood in for code.
pub fn blame(subject: &Subject, trace: &FoldedTrace, broken: Broken, limits: &Limits) -> Option<Blame> {
    let claim = match subject.obligation.claim {
        Claim::Composition { reactor, binding } => Claim::Monolithic { reactor, binding },
        Claim::NoErrors { reactor, monolithic: false } if !subject.step.monitors.is_empty() => {
            Claim::NoErrors { reactor, monolithic: true }
        }
        _ => {
            let weak = format!("{} is too weak to rule this trace out", annotations(subject)?);
            // The choices inside a body are numbered anew when it runs without its annotations.
            let is_function = matches!(subject.obligation.claim, Claim::Function(_));
            let chosen: Vec<_> = if is_function { &subject.expansion.step } else { subject.step }.choices().collect();
            return Some(judge(rerun(subject, trace, &chosen, (subject.step, &chosen), limits), trace, &weak));
        }
    };
    let monolithic = Obligation { claim, ..subject.obligation.clone() };
    let Ok(real) = monolithic.lower_within(subject.model, limits) else { return Some(unclear(NO_TIME)) };
    let [from, to] = [subject.step, &real].map(|step| {
        let (signals, vars) = execute::open_signals(step, &[Role::Input]);
        signals.into_iter().map(|signal| &signal.name).zip(vars).collect::<FxHashMap<_, _>>()
    });
    // The real code may have more state that starts with any value.
    let (from, to): (Vec<_>, Vec<_>) = from.into_iter().filter_map(|(name, var)| Some((var, *to.get(name)?))).unzip();
    let weak = match broken {
        Broken::Assumption => "that contract assumes too much, or those that feed it are too weak",
        _ => "the contracts inside are too weak to rule this trace out",
    };
    let weak = format!("{weak} (--monolithic verifies on the code)");
    Some(judge(rerun(subject, trace, &from, (&real, &to), limits), trace, &weak))
}

/// Names the annotations in the C that stand in for code, if there are any.
fn annotations(subject: &Subject) -> Option<String> {
    if subject.loop_bounds.is_exact() {
        return None;
    }
    let (program, mut names) = (&subject.model.program, Vec::new());
    for action in &subject.step.actions {
        let Action::Call(call) = action else { continue };
        let functions = program.relies_on(call.callee).into_iter().map(|id| &program.annotated_functions()[id.0]);
        names.extend(
            functions
                .filter(|function| !function.is_assumed)
                .map(|function| format!("the contract of `{}`", function.name)),
        );
        names.extend(program.annotates_loop(call.callee).then(|| "a loop invariant".to_owned()));
    }
    cagen_report::remove_repeats(&mut names);
    (!names.is_empty()).then(|| terminal::list(names.into_iter()).replace(" and ", " or "))
}

/// Runs `real`, giving each of its variables `to` the values that the one in `from` has in the trace.
fn rerun(
    subject: &Subject,
    trace: &FoldedTrace,
    from: &[Var],
    (real, to): (&Step, &[Var]),
    limits: &Limits,
) -> Execution {
    let slots: FxHashMap<Var, usize> = subject.expansion.step.choices().zip(0..).collect();
    let rows = trace.rows().map(|row| Row { inputs: from.iter().map(|var| row.inputs[slots[var]]).collect(), ..row });
    let rows = Rerun { rows, so_far: trace.is_folded().then(FoldedTrace::default), repeats: false };
    let until_breach = |_, _: &Snapshot, breach: Option<&Message>| {
        if breach.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    execute::execute(subject.model, real, to, rows, limits, until_breach)
}

struct Rerun<I> {
    rows: I,
    /// Kept if the trace is folded.
    so_far: Option<FoldedTrace>,
    /// The last row ends a repetition.
    repeats: bool,
}

impl<I: Iterator<Item = Row>> Stimulus for Rerun<I> {
    fn row(&mut self, _: &ComingStep) -> Option<Vec<i128>> {
        let row = self.rows.next()?;
        self.repeats = row.period.is_some();
        self.so_far.iter_mut().try_for_each(|trace| trace.push(row.clone())).ok()?;
        Some(row.inputs)
    }

    fn is_folded(&self) -> bool {
        self.so_far.is_some()
    }

    fn repetition(&self) -> Option<&FoldedTrace> {
        self.so_far.as_ref().filter(|_| self.repeats)
    }
}

fn judge(Execution { steps, ending, guessed }: Execution, trace: &FoldedTrace, weak: &str) -> Blame {
    match ending {
        _ if guessed => unclear(
            "the trace does not say all that it would do: an `extern` reactor has no code to run, and other values may be open",
        ),
        Ending::Failed { cause } => {
            let text = format!("the real code fails on these inputs too, in step {steps}: {cause}");
            Blame { culprit: Culprit::Code, text }
        }
        Ending::Blocked { cause } => unclear(&cause.to_string()),
        Ending::Completed if steps < trace.length() => unclear(NO_TIME),
        Ending::Completed | Ending::Stopped { .. } => {
            Blame { culprit: Culprit::Contracts, text: format!("the real code does not fail on these inputs: {weak}") }
        }
    }
}

fn unclear(why: &str) -> Blame {
    Blame { culprit: Culprit::Unclear, text: format!("whether the real code fails too is open: {why}") }
}
