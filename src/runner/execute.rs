//! Runs a step on given values of its top-level inputs, unrolling loops as far as the run needs.

use super::{builtin, explain};
use crate::cfront::{FaultKind, Unrolling};
use crate::declaration::Role;
use crate::ir::{Op, StepEnd};
use crate::model::Model;
use crate::obligation::{Action, FailureKind, Signal, Step};
use crate::report::{Message, Snapshot};
use rustc_hash::FxHashMap;
use std::ops::ControlFlow;

#[derive(Debug)]
pub enum Ending {
    /// The inputs ran out, or the observer had enough.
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
    /// Values that are no inputs were open too, such as the outputs of an `extern` reactor, and were taken as 0.
    pub guessed: bool,
}

/// The top-level signals whose values are arbitrary, each with its place among the inputs of the step's system.
pub fn open_signals(step: &Step) -> Vec<(&Signal, usize)> {
    let choices =
        step.actions.iter().filter_map(|action| if let Action::Choose(var) = action { Some(*var) } else { None });
    let slots: FxHashMap<_, _> = choices.zip(0..).collect();
    let top = step.signals.iter().filter(|signal| signal.instance.is_empty());
    let slot = |signal: &Signal| if let Op::Var(var) = step.terms.op(signal.value) { slots.get(&var) } else { None };
    top.filter_map(|signal| Some((signal, *slot(signal)?))).collect()
}

/// As [`open_signals`], without outputs that merely repeat an open value.
pub fn open_inputs(step: &Step) -> Vec<(&Signal, usize)> {
    let mut signals = open_signals(step);
    signals.retain(|(signal, _)| signal.role == Role::Input);
    signals
}

/// Each row holds a value for each of the signals that `open` picks. `observe` sees each step once, with its number.
pub fn execute<R: AsRef<[i128]>>(
    model: &Model,
    step: &Step,
    open: fn(&Step) -> Vec<(&Signal, usize)>,
    rows: impl Iterator<Item = R> + Clone,
    mut observe: impl FnMut(usize, &Snapshot) -> ControlFlow<()>,
) -> Execution {
    let (mut unrolling, mut steps) = (Unrolling::default(), 0);
    'deeper: loop {
        let expansion = step.expand(&model.program, &unrolling);
        let slots: Vec<usize> = open(&expansion.step).into_iter().map(|(_, slot)| slot).collect();
        let mut inputs = vec![0; expansion.system.inputs.len()];
        let guessed = slots.len() < inputs.len();
        let mut replay = expansion.replay();
        for (row, number) in rows.clone().zip(1..) {
            slots.iter().zip(row.as_ref()).for_each(|(&slot, &value)| inputs[slot] = value);
            let end = replay.step(&inputs);
            let ending = match end {
                StepEnd::Continues if number <= steps => continue,
                StepEnd::Continues => None,
                StepEnd::Stopped(gate) => match expansion.action(gate) {
                    Action::Assume { meaning, .. } => Some(Ending::Stopped { meaning: meaning.clone() }),
                    _ => unreachable!("only an assumption stops a run"),
                },
                StepEnd::Violated(gate) => {
                    let failure = expansion.failure(gate);
                    if failure.kind == FailureKind::Code(FaultKind::LoopBound) && unrolling.deepen(failure.span) {
                        continue 'deeper;
                    }
                    let cause = explain::cause(model, failure, replay.values());
                    Some(if builtin::is_obstacle(failure) {
                        Ending::Blocked { cause }
                    } else {
                        Ending::Failed { cause }
                    })
                }
            };
            steps = number;
            let enough = observe(number, &Snapshot::after(end, &expansion.step, replay.values())).is_break();
            if let Some(ending) = ending.or(enough.then_some(Ending::Completed)) {
                return Execution { steps, ending, guessed };
            }
        }
        return Execution { steps, ending: Ending::Completed, guessed };
    }
}
