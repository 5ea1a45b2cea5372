//! Runs a step on given values. The C is run as it is, with no annotation in its place and with its loops unrolled
//! as far as the run needs.

use crate::cfront::{FaultKind, LoopBounds};
use crate::declaration::Role;
use crate::engine::Limits;
use crate::ir::{StepEnd, Term, Var};
use crate::model::Model;
use crate::obligation::{Action, FailureKind, Replay, Signal, Step, Watch};
use crate::report::{self, Message, Snapshot};
use rustc_hash::FxHashMap;
use std::ops::ControlFlow;

#[derive(Debug)]
pub enum Ending {
    /// The inputs ran out, a limit was reached, or the observer had enough.
    Completed,
    /// An assumption about the environment does not hold.
    Stopped {
        meaning: String,
    },
    Failed {
        cause: Message,
    },
    /// The run got to C that is not modelled.
    Blocked {
        cause: Message,
    },
}

#[derive(Debug)]
pub struct Execution {
    /// The number of the last step that was begun.
    pub steps: usize,
    pub ending: Ending,
    /// Other values were open too, such as the outputs of an `extern` reactor, and were taken as 0.
    pub guessed: bool,
}

/// The top-level signals that have one of the `roles` and an arbitrary value, and their variables.
pub fn open_signals<'a>(step: &'a Step, roles: &[Role]) -> (Vec<&'a Signal>, Vec<Var>) {
    let chosen: FxHashMap<Term, Var> = step.choices().map(|var| (step.terms.var(var), var)).collect();
    let top = step.signals.iter().filter(|signal| signal.instance.is_empty() && roles.contains(&signal.role));
    top.filter_map(|signal| Some((signal, *chosen.get(&signal.value)?))).unzip()
}

/// The values for some of a run's choices.
pub trait Stimulus: Clone {
    /// The row for the step with this index, if there is one.
    fn row(&mut self, index: usize, coming: &ComingStep) -> Option<Vec<i128>>;
}

impl<F: Fn(usize) -> Option<Vec<i128>> + Clone> Stimulus for F {
    fn row(&mut self, index: usize, _: &ComingStep) -> Option<Vec<i128>> {
        self(index)
    }
}

/// A run between two steps, on which rows can be tried out.
pub struct ComingStep<'a> {
    /// With its calls expanded.
    pub step: &'a Step,
    replay: Replay<'a>,
    /// For each choice, its place in a row.
    columns: Vec<Option<usize>>,
}

impl<'a> ComingStep<'a> {
    fn inputs(&self, row: &[i128]) -> Vec<i128> {
        self.columns.iter().map(|column| column.map_or(0, |column| row[column])).collect()
    }

    /// What the step would be with this row.
    pub fn trial(&self, row: &[i128]) -> (StepEnd, Replay<'a>) {
        let mut trial = self.replay.clone();
        (trial.step(&self.inputs(row)), trial)
    }
}

/// The rows hold values for the `given` variables. `observe` sees each step once, with its number and with the
/// contract that is broken in it, if any. It decides whether the run goes on; a failure in the C always ends it.
pub fn execute(
    model: &Model,
    step: &Step,
    given: &[Var],
    stimulus: &impl Stimulus,
    limits: &Limits,
    mut observe: impl FnMut(usize, &Snapshot, Option<&Message>) -> ControlFlow<()>,
) -> Execution {
    let (mut loop_bounds, mut steps) = (LoopBounds::default().exact(), 0);
    let mut watch = Watch::new(limits);
    let columns: FxHashMap<Var, usize> = given.iter().copied().zip(0..).collect();
    'deeper: loop {
        let Ok(expansion) = step.expand_within(&model.program, &loop_bounds, limits) else {
            return Execution { steps, ending: Ending::Completed, guessed: false };
        };
        let columns: Vec<_> = expansion.step.choices().map(|var| columns.get(&var).copied()).collect();
        let guessed = columns.contains(&None);
        let mut run = ComingStep { step: &expansion.step, replay: expansion.replay(), columns };
        let mut stimulus = stimulus.clone();
        for number in 1.. {
            let Some(row) = stimulus.row(number - 1, &run).filter(|_| watch.look().is_ok()) else { break };
            let end = run.replay.step(&run.inputs(&row));
            let values = &run.replay;
            let (mut ending, mut breach) = (None, None);
            match end {
                _ if number <= steps => continue,
                StepEnd::Continues => {}
                StepEnd::Stopped(gate) => match expansion.action(gate) {
                    Action::Assume { meaning, .. } => ending = Some(Ending::Stopped { meaning: meaning.clone() }),
                    _ => unreachable!("only an assumption stops a run"),
                },
                StepEnd::Violated(gate) => {
                    let failure = expansion.failure(gate);
                    let cause = report::cause(model, failure, values);
                    match failure.kind {
                        FailureKind::Code(FaultKind::LoopBound) if loop_bounds.deepen(failure.span) => continue 'deeper,
                        _ if failure.is_obstacle() => ending = Some(Ending::Blocked { cause }),
                        FailureKind::Code(_) => ending = Some(Ending::Failed { cause }),
                        _ => breach = Some(cause),
                    }
                }
            }
            steps = number;
            let snapshot = Snapshot::after(end, &expansion.step, values);
            if observe(number, &snapshot, breach.as_ref()).is_break() {
                ending = ending.or(Some(breach.map_or(Ending::Completed, |cause| Ending::Failed { cause })));
            }
            if let Some(ending) = ending {
                return Execution { steps, ending, guessed };
            }
        }
        return Execution { steps, ending: Ending::Completed, guessed };
    }
}
