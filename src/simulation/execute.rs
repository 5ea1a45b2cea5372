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
    chosen(step, &step.signals).filter(|(signal, _)| signal.instance.is_empty() && roles.contains(&signal.role)).unzip()
}

fn chosen<'a>(step: &Step, signals: &'a [Signal]) -> impl Iterator<Item = (&'a Signal, Var)> + use<'a> {
    let choices: FxHashMap<Term, Var> =
        step.choices().map(|var| (step.terms.var(var), var)).chain(step.settings.iter().copied()).collect();
    signals.iter().filter_map(move |signal| Some((signal, *choices.get(&signal.value)?)))
}

/// The values for some of a run's choices.
pub trait Stimulus {
    /// The row for the step with this index, if there is one.
    fn row(&mut self, index: usize, coming: &ComingStep) -> Option<Vec<i128>>;

    /// For the step of the last row, what the C gets from stubs, `volatile` objects and other code.
    fn answers(&mut self, asked: &[&Signal]) -> Option<Vec<i128>> {
        Some(vec![0; asked.len()])
    }
}

impl Stimulus for &mut dyn Stimulus {
    fn row(&mut self, index: usize, coming: &ComingStep) -> Option<Vec<i128>> {
        (**self).row(index, coming)
    }

    fn answers(&mut self, asked: &[&Signal]) -> Option<Vec<i128>> {
        (**self).answers(asked)
    }
}

impl<F: Fn(usize) -> Option<Vec<i128>>> Stimulus for F {
    fn row(&mut self, index: usize, _: &ComingStep) -> Option<Vec<i128>> {
        self(index)
    }
}

/// A run between two steps, on which rows can be tried out.
pub struct ComingStep<'a> {
    /// With its calls expanded.
    pub step: &'a Step,
    replay: Replay<'a>,
    /// For each choice, its place in a row that is followed by its answers.
    columns: Vec<Option<usize>>,
}

impl<'a> ComingStep<'a> {
    fn inputs(&self, row: &[i128]) -> Vec<i128> {
        self.columns.iter().map(|column| column.map_or(0, |column| row.get(column).copied().unwrap_or(0))).collect()
    }

    /// What the step would be with this row.
    pub fn trial(&self, row: &[i128]) -> (StepEnd, Replay<'a>) {
        let mut trial = self.replay.clone();
        (trial.step_with_library(&mut self.inputs(row)), trial)
    }
}

/// The rows hold values for the `given` variables. `observe` sees each step once, with its number and with the
/// contract that is broken in it, if any. It decides whether the run goes on; a failure in the C always ends it.
pub fn execute(
    model: &Model,
    step: &Step,
    given: &[Var],
    mut stimulus: impl Stimulus,
    limits: &Limits,
    mut observe: impl FnMut(usize, &Snapshot, Option<&Message>) -> ControlFlow<()>,
) -> Execution {
    let (mut loop_bounds, mut steps, mut watch) = (LoopBounds::default().exact(), 0, Watch::new(limits));
    // When a loop needs more rounds, its step is run again from the same state on the same row.
    let (mut state, mut pending): (Vec<_>, _) = (step.registers.iter().map(|it| it.initial).collect(), None);
    let mut places = FxHashMap::default();
    'deeper: loop {
        let Ok(mut expansion) = step.expand_within(&model.program, &loop_bounds, limits) else {
            return Execution { steps, ending: Ending::Completed, guessed: false };
        };
        if expansion.step.signals.len() > step.signals.len() {
            keep_places(&mut expansion.step.to_mut().signals[step.signals.len()..], &mut places);
        }
        let mut columns: FxHashMap<Var, usize> = given.iter().copied().zip(0..).collect();
        let of_floats = expansion.step.float_choices().count();
        let guessed = expansion.step.choices().filter(|var| !columns.contains_key(var)).count() > of_floats;
        let open = chosen(&expansion.step, &expansion.step.signals[step.signals.len()..]);
        let (asked, vars): (Vec<_>, Vec<_>) = open.filter(|(_, var)| !columns.contains_key(var)).unzip();
        columns.extend(vars.into_iter().zip(given.len()..));
        let columns = expansion.step.choices().map(|var| columns.get(&var).copied()).collect();
        let mut run = ComingStep { step: &expansion.step, replay: expansion.replay_from(&state), columns };
        for number in steps + 1.. {
            let row = pending.take().or_else(|| stimulus.row(number - 1, &run)).filter(|_| watch.look().is_ok());
            let Some(mut row) = row else { break };
            let Some(answers) = stimulus.answers(&asked) else { break };
            row.extend(answers);
            state.copy_from_slice(run.replay.state());
            let end = run.replay.step_with_library(&mut run.inputs(&row));
            let values = &run.replay;
            let (mut ending, mut breach) = (None, None);
            match end {
                StepEnd::Continues => {}
                StepEnd::Stopped(gate) => match expansion.action(gate) {
                    Action::Assume { meaning, .. } => ending = Some(Ending::Stopped { meaning: meaning.clone() }),
                    _ => unreachable!("only an assumption stops a run"),
                },
                StepEnd::Violated(gate) => {
                    let failure = expansion.failure(gate);
                    let cause = report::cause(model, failure, values);
                    match failure.kind {
                        FailureKind::Code(FaultKind::LoopBound) if loop_bounds.deepen(failure.span) => {
                            row.truncate(given.len());
                            pending = Some(row);
                            continue 'deeper;
                        }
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

/// More rounds of a loop bring more signals. They go last, so that the columns of the run stay what they were.
fn keep_places(signals: &mut [Signal], places: &mut FxHashMap<(String, String), usize>) {
    signals.sort_by_cached_key(|signal| {
        let next = places.len();
        *places.entry((signal.instance.clone(), signal.name.clone())).or_insert(next)
    });
}
