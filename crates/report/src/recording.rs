//! A run as people read it: the values of the signals and the modes of the monitors, step by step.

use cagen_declaration::{Role, Scalar};
use cagen_ir::{Format, StepEnd, Term};
use cagen_model::Model;
use cagen_obligation::{Action, MonitorView, Replay, Step};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// A recording keeps at most this many steps: the first quarter of them and the last three quarters.
pub const RECORDED_STEPS: usize = 1000;
/// With many signals it keeps fewer, to stay below this many values, but no fewer than [`MIN_RECORDED_STEPS`].
const RECORDED_VALUES: usize = 250_000;
const MIN_RECORDED_STEPS: usize = 20;
/// State in C is shown by name if its value is below this, since the labels have no gaps.
const C_LABELS: i128 = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recording<Value = i128> {
    pub signals: Vec<RecordedSignal>,
    pub monitors: Vec<RecordedMonitor>,
    /// For a lasso: the steps from this one to the last repeat for ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loop_start: Option<usize>,
    /// How long a step takes, if the model says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period_ns: Option<u64>,
    /// Some steps only repeat earlier ones, and are left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub folded: bool,
    /// In order. The middle of a long run is left out.
    pub steps: Vec<RecordedStep<Value>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedSignal {
    /// A dotted path; empty at the top.
    pub instance: String,
    pub name: String,
    #[serde(with = "RoleName")]
    pub role: Role,
    /// As a model spells it.
    #[serde(rename = "type")]
    pub ty: String,
    pub bits: u8,
    pub signed: bool,
    /// The names of the values from 0 up, for a `bool`, an enum or a pointer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Role", rename_all = "lowercase")]
enum RoleName {
    Input,
    Output,
    State,
    Ghost,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedMonitor {
    pub instance: String,
    pub contract: String,
    pub modes: Vec<String>,
    /// The line on which each of the contract's transitions starts.
    pub transition_lines: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedStep<Value = i128> {
    /// Counts from 1.
    pub step: usize,
    /// This step, and those that are left out before it, repeat the inputs of so many steps before them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<usize>,
    #[serde(skip)]
    pub in_loop: bool,
    /// One for each signal; absent where the step failed before it got that far, or a leap has lost the value.
    pub values: Vec<Option<Value>>,
    pub monitors: Vec<MonitorStep>,
}

/// The numbers are indices into the contract's modes and transitions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MonitorStep {
    /// The modes that are active when the step starts.
    pub active: Vec<usize>,
    pub enabled: Vec<usize>,
    pub taken: Vec<usize>,
    /// The modes that are active when it ends.
    pub next: Vec<usize>,
    pub outcome: MonitorOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MonitorOutcome {
    Kept,
    Released,
    Violated,
    /// The step failed before the guarantees were looked at.
    Unfinished,
}

impl RecordedSignal {
    pub fn path(&self) -> String {
        cagen_model::path(&self.instance, &self.name)
    }

    /// Of a float, whose values here are ordinals.
    pub fn format(&self) -> Option<Format> {
        Format::of_bits(self.bits).filter(|format| format.name() == self.ty)
    }

    pub fn show(&self, value: i128) -> String {
        if let Some(format) = self.format() {
            return format.show(value);
        }
        let label = usize::try_from(value).ok().and_then(|index| self.labels.get(index));
        label.cloned().unwrap_or_else(|| value.to_string())
    }
}

impl RecordedMonitor {
    pub fn path(&self) -> String {
        cagen_model::path(&self.instance, &self.contract)
    }

    /// The names of some modes, between commas.
    pub fn show(&self, modes: &[usize]) -> String {
        modes.iter().filter_map(|&mode| self.modes.get(mode).map(String::as_str)).collect::<Vec<_>>().join(",")
    }
}

/// The values of one step, less those that it did not get to.
pub struct Snapshot<'a> {
    step: &'a Step,
    values: &'a Replay<'a>,
    /// For each term, whether it was not reached; empty if all were.
    unreached: Vec<bool>,
    repeats: Option<usize>,
}

impl<'a> Snapshot<'a> {
    /// If the step ended at a gate, what later actions set means nothing: the outputs of a body that overflowed.
    pub fn after(end: StepEnd, step: &'a Step, values: &'a Replay<'a>) -> Snapshot<'a> {
        let (StepEnd::Stopped(gate) | StepEnd::Violated(gate)) = end else {
            return Snapshot { step, values, unreached: Vec::new(), repeats: None };
        };
        let mut unreached = vec![false; step.terms.count()];
        let mut gates = 0;
        for action in &step.actions {
            match *action {
                Action::Assume { .. } | Action::Check { .. } => gates += 1,
                Action::Choose(var) | Action::Define { var, .. } => {
                    unreached[step.terms.var(var).index()] = gates > gate
                }
                Action::Call(_) => {}
            }
        }
        for term in step.terms.all() {
            unreached[term.index()] |= step.terms.op(term).operands().any(|operand| unreached[operand.index()]);
        }
        Snapshot { step, values, unreached, repeats: None }
    }

    /// For a step that ends a repetition with this period.
    pub fn repeating(self, period: Option<usize>) -> Snapshot<'a> {
        Snapshot { repeats: period, ..self }
    }

    pub fn value(&self, term: Term) -> Option<i128> {
        (self.unreached.get(term.index()) != Some(&true) && self.values.knows(term)).then(|| self.values.value(term))
    }

    fn holds(&self, term: Term) -> bool {
        self.value(term).is_some_and(|value| value != 0)
    }

    /// The indices of the `terms` that hold.
    fn holding(&self, terms: &[Term]) -> Vec<usize> {
        let mut indices: Vec<usize> = (0..terms.len()).filter(|&index| self.values.holds(terms[index])).collect();
        indices.retain(|&index| self.holds(terms[index]));
        indices
    }

    pub fn record(&self, number: usize) -> RecordedStep {
        let step = self.step;
        RecordedStep {
            step: number,
            repeats: self.repeats,
            in_loop: step.in_loop.is_some_and(|term| self.values.holds(term)),
            values: step.signals.iter().map(|it| self.value(it.value).filter(|_| self.holds(it.exists))).collect(),
            monitors: step.monitors.iter().map(|view| self.monitor(view)).collect(),
        }
    }

    fn monitor(&self, view: &MonitorView) -> MonitorStep {
        let outcome = match self.value(view.kept) {
            _ if self.holds(view.released) => MonitorOutcome::Released,
            None => MonitorOutcome::Unfinished,
            Some(0) => MonitorOutcome::Violated,
            Some(_) => MonitorOutcome::Kept,
        };
        MonitorStep {
            active: self.holding(&view.active_before),
            enabled: self.holding(&view.enabled),
            taken: self.holding(&view.taken),
            next: self.holding(&view.active_after),
            outcome,
        }
    }
}

/// Records a run of any length in bounded memory.
pub struct Recorder<'a> {
    step: &'a Step,
    recording: Recording,
    head: usize,
    tail: usize,
    latest: VecDeque<RecordedStep>,
    has_dropped: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(step: &'a Step, model: &Model) -> Recorder<'a> {
        let width = 1 + step.signals.len() + 4 * step.monitors.len();
        let kept = (RECORDED_VALUES / width).clamp(MIN_RECORDED_STEPS, RECORDED_STEPS);
        let recording = Recording::empty(step, model);
        Recorder { step, recording, head: kept / 4, tail: kept - kept / 4, latest: VecDeque::new(), has_dropped: false }
    }

    /// Whether step `number` of `length` has to be shown to [`Recorder::record`].
    pub fn needs(&self, number: usize, length: usize) -> bool {
        number <= self.head || number + self.tail > length || self.step.in_loop.is_some()
    }

    pub fn record(&mut self, recorded: RecordedStep) {
        if recorded.in_loop {
            self.recording.loop_start.get_or_insert(recorded.step);
        }
        self.recording.folded |= recorded.repeats.is_some();
        if self.recording.steps.len() < self.head {
            return self.recording.steps.push(recorded);
        }
        if self.latest.len() == self.tail {
            self.has_dropped = self.latest.pop_front().is_some();
        }
        self.latest.push_back(recorded);
    }

    pub fn finish(mut self) -> Recording {
        if let Some(first) = self.latest.front_mut().filter(|_| self.has_dropped) {
            first.repeats = None;
        }
        self.recording.steps.extend(self.latest);
        self.recording
    }
}

/// The signals and monitors that a trace file has, as indices.
#[derive(Clone, Debug)]
pub struct Columns {
    pub signals: Vec<usize>,
    pub monitors: Vec<usize>,
}

impl Recording {
    /// When the step with this number ends.
    pub fn time(&self, step: usize) -> Option<String> {
        let nanoseconds = u128::from(self.period_ns?) * step as u128;
        let seconds = u64::try_from(nanoseconds / 1_000_000_000).ok()?;
        Some(cagen_syntax::show_time(std::time::Duration::new(seconds, (nanoseconds % 1_000_000_000) as u32)))
    }

    /// About `room` columns: the outermost levels first, and there the ports. All top-level inputs are among them.
    pub fn columns(&self, room: usize) -> Columns {
        let depth = |instance: &str| instance.split_terminator('.').count();
        let rank = |signal: &RecordedSignal| (depth(&signal.instance), signal.role as u8);
        let needed = self.signals.iter().filter(|signal| rank(signal) == (0, Role::Input as u8)).count();
        let top_monitors = self.monitors.iter().filter(|monitor| monitor.instance.is_empty()).count();
        let mut signals: Vec<_> = (0..self.signals.len()).collect();
        signals.sort_by_key(|&index| rank(&self.signals[index]));
        signals.truncate(room.saturating_sub(top_monitors).max(needed));
        signals.sort_unstable();
        let all_fit = self.signals.len() + self.monitors.len() <= room;
        let monitors = (0..self.monitors.len()).filter(|&index| all_fit || self.monitors[index].instance.is_empty());
        Columns { signals, monitors: monitors.collect() }
    }

    /// The columns of a run of `step`, with no step yet.
    pub fn empty(step: &Step, model: &Model) -> Recording {
        let signals = step.signals.iter().map(|signal| {
            let names = signal.names.as_deref().unwrap_or_default();
            let label = |value| match names.iter().find(|(named, _)| *named == value) {
                Some((_, name)) => name.clone(),
                None => signal.ty.show(value),
            };
            let labelled = match &signal.ty {
                Scalar::Bool => 2,
                Scalar::Float(_) => 0,
                Scalar::Int(_) => names.iter().map(|it| it.0 + 1).filter(|&end| end <= C_LABELS).max().unwrap_or(0),
                Scalar::Enum(names) => names.enumerators.len() as i128,
            };
            RecordedSignal {
                instance: signal.instance.clone(),
                name: signal.name.clone(),
                role: signal.role,
                ty: signal.ty.to_string(),
                bits: signal.ty.word().bits,
                signed: signal.ty.word().signed,
                labels: (0..labelled).map(label).collect(),
            }
        });
        let monitors = step.monitors.iter().map(|view| {
            let contract = model.contract(view.contract);
            let starts = contract.transitions.iter().map(|transition| transition.span);
            RecordedMonitor {
                instance: view.instance.clone(),
                contract: contract.name.clone(),
                modes: contract.modes.iter().map(|mode| mode.name.clone()).collect(),
                transition_lines: starts.map(|span| model.sources.file(span.file).line_of(span.start)).collect(),
            }
        });
        Recording {
            signals: signals.collect(),
            monitors: monitors.collect(),
            period_ns: model.period().map(|period| period.as_nanos() as u64),
            ..Recording::default()
        }
    }
}
