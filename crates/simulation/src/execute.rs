//! Runs a step on given values. The C is run as it is, with no annotation in its place and with its loops unrolled
//! as far as the run needs.

use cagen_cfront::{FaultKind, LoopBounds};
use cagen_declaration::Role;
use cagen_engine::Limits;
use cagen_ir::{FoldedTrace, Leaper, Player, Row, StepEnd, Term, Var};
use cagen_model::Model;
use cagen_obligation::{Action, Expansion, FailureKind, Replay, Signal, Step, Watch};
use cagen_report::{Message, Snapshot};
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
    /// The next row, if there is one.
    fn row(&mut self, coming: &ComingStep) -> Option<Vec<i128>>;

    /// For the step of the last row, what the C gets from stubs, `volatile` objects and other code.
    fn answers(&mut self, asked: &[&Signal]) -> Option<Vec<i128>> {
        Some(vec![0; asked.len()])
    }

    /// Whether a row can stand for many steps.
    fn is_folded(&self) -> bool {
        false
    }

    /// If the last row, with its answers, ends a repetition: all rows so far.
    fn repetition(&self) -> Option<&FoldedTrace> {
        None
    }

    /// The run has to come by this step, even if a row stands for more.
    fn last_step(&self) -> Option<usize> {
        None
    }
}

impl Stimulus for &mut dyn Stimulus {
    fn row(&mut self, coming: &ComingStep) -> Option<Vec<i128>> {
        (**self).row(coming)
    }

    fn answers(&mut self, asked: &[&Signal]) -> Option<Vec<i128>> {
        (**self).answers(asked)
    }

    fn is_folded(&self) -> bool {
        (**self).is_folded()
    }

    fn repetition(&self) -> Option<&FoldedTrace> {
        (**self).repetition()
    }

    fn last_step(&self) -> Option<usize> {
        (**self).last_step()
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

/// The rows hold values for the `given` variables. `observe` sees each step that is not leapt over once, with its number and with the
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
    let (mut state, mut pending): (Vec<_>, _) = (step.registers.iter().map(|it| Some(it.initial)).collect(), None);
    let (mut places, mut player) = (FxHashMap::default(), Player::default());
    player.last_step = stimulus.last_step();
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
        let mut run = ComingStep { step: &expansion.step, replay: expansion.replay(), columns };
        run.replay.run().resume(&state);
        player.leaper = stimulus.is_folded().then(|| leaper(&expansion, &run.columns));
        loop {
            // A row of the stimulus has yet to get its answers, and one of the player has them.
            let played = || Some((player.next_row(run.replay.run())?, false));
            let read = |inputs| (Row { step: steps + 1, inputs, period: None }, true);
            let row = pending.take().or_else(played).or_else(|| stimulus.row(&run).map(read));
            let Some((mut row, is_read)) = row.filter(|_| watch.look().is_ok()) else { break };
            if is_read {
                let Some(answers) = stimulus.answers(&asked) else { break };
                row.inputs.truncate(given.len());
                row.inputs.extend(answers);
                if let Some(trace) = stimulus.repetition() {
                    player.take_up(trace);
                    continue;
                }
            }
            state = run.replay.run().known_state();
            let end = run.replay.step_with_library(&mut run.inputs(&row.inputs));
            if !expansion.system.gates.iter().all(|gate| run.replay.run().knows(gate.holds)) {
                let cause = Message::plain("a check needs a value that was not followed through the folded steps");
                return Execution { steps: row.step, ending: Ending::Blocked { cause }, guessed };
            }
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
                    let cause = cagen_report::cause(model, failure, values);
                    match failure.kind {
                        FailureKind::Code(FaultKind::LoopBound) if loop_bounds.deepen(failure.span) => {
                            pending = Some((row, is_read));
                            continue 'deeper;
                        }
                        _ if failure.is_obstacle() => ending = Some(Ending::Blocked { cause }),
                        FailureKind::Code(_) => ending = Some(Ending::Failed { cause }),
                        _ => breach = Some(cause),
                    }
                }
            }
            steps = row.step;
            let snapshot = Snapshot::after(end, &expansion.step, values).repeating(row.period);
            if observe(steps, &snapshot, breach.as_ref()).is_break() {
                ending = ending.or(Some(breach.map_or(Ending::Completed, |cause| Ending::Failed { cause })));
            }
            if let Some(ending) = ending {
                return Execution { steps, ending, guessed };
            }
        }
        return Execution { steps, ending: Ending::Completed, guessed };
    }
}

/// Its leaps pass over nothing that an observer of releases and of temporal properties has not seen before.
fn leaper(expansion: &Expansion, columns: &[Option<usize>]) -> Leaper {
    let Step { properties, monitors, .. } = &*expansion.step;
    let atoms = properties.iter().flat_map(|view| view.atoms.iter().copied().chain([view.engaged]));
    let releases = monitors.iter().filter(|view| view.instance.is_empty()).map(|view| view.released);
    let mut leaper = Leaper::new(&expansion.system, atoms.chain(releases).map(|it| expansion.in_system(it)).collect());
    (leaper.columns, leaper.may_leap) = (columns.to_vec(), !expansion.calls_library());
    leaper
}

/// More rounds of a loop bring more signals. They go last, so that the columns of the run stay what they were.
fn keep_places(signals: &mut [Signal], places: &mut FxHashMap<(String, String), usize>) {
    signals.sort_by_cached_key(|signal| {
        let next = places.len();
        *places.entry((signal.instance.clone(), signal.name.clone())).or_insert(next)
    });
}
