//! What happens in a run, beside its values: violations, releases, and whatever was not checked.

use super::execute::Ending;
use super::follower::Follower;
use super::progression::TooHard;
use cagen_model::{Model, Property, path};
use cagen_obligation::{PropertyView, Step};
use cagen_report::terminal::{counted, list};
use cagen_report::{Message, MonitorOutcome, RecordedStep, Snapshot, Status};
use cagen_source::{Diagnostic, Severity};
use std::io::{self, Write};

/// At most this many failures and releases are explained.
const EVENTS: usize = 20;

pub struct Story<'a> {
    model: &'a Model,
    step: &'a Step,
    /// Those that are neither violated nor excused so far.
    properties: Vec<(&'a PropertyView, &'a Property, Follower<'a>)>,
    events: Vec<Event>,
    notes: Vec<String>,
    pub steps: usize,
    /// The first step in which each of these happened.
    pub violated: Option<usize>,
    pub released: Option<usize>,
    stopped: Option<usize>,
    /// The properties that were given up.
    unchecked: Vec<String>,
}

struct Event {
    step: usize,
    severity: Severity,
    message: Message,
}

impl<'a> Story<'a> {
    pub fn new(model: &'a Model, step: &'a Step, is_folded: bool) -> Story<'a> {
        let properties = step.properties.iter().map(|view| {
            let property = &model.reactor(view.reactor).temporal[view.property];
            (view, property, Follower::new(&property.formulas, is_folded))
        });
        let (events, notes, violated, released, stopped, unchecked) = Default::default();
        let properties = properties.collect();
        Story { model, step, properties, events, notes, steps: 0, violated, released, stopped, unchecked }
    }

    /// Takes in one step, with the contract that is broken in it, if any.
    pub fn follow(&mut self, recorded: &RecordedStep, snapshot: &Snapshot, breach: Option<&Message>) {
        self.steps = recorded.step;
        for (now, view) in recorded.monitors.iter().zip(&self.step.monitors) {
            if now.outcome == MonitorOutcome::Released && !now.active.is_empty() && view.instance.is_empty() {
                let contract = self.model.contract(view.contract);
                let modes: Vec<_> = now.active.iter().map(|&mode| contract.modes[mode].name.as_str()).collect();
                let (name, modes) = (&contract.name, modes.join(","));
                let text =
                    format!("`{name}` is released and demands nothing more: no assumption holds in mode `{modes}`");
                self.released.get_or_insert(self.steps);
                self.diagnose(&Diagnostic::warning(contract.span, text));
            }
        }
        if let Some(cause) = breach {
            self.event(Severity::Error, cause.clone());
        }
        for (view, property, mut follower) in std::mem::take(&mut self.properties) {
            let atoms: Option<Vec<_>> = view.atoms.iter().map(|&atom| Some(snapshot.value(atom)? != 0)).collect();
            let Some(atoms) = atoms.filter(|_| snapshot.value(view.engaged) == Some(1)) else { continue };
            let name = || path(&view.instance, &property.name);
            match follower.step(atoms, recorded.step, recorded.repeats) {
                Ok(None) => self.properties.push((view, property, follower)),
                Ok(Some(step)) => {
                    let text = format!("the temporal property `{}` is violated", name());
                    let message = Message::new(&Diagnostic::error(property.span, text), &self.model.sources);
                    self.event_in(step, Severity::Error, message);
                }
                Err(TooHard) => {
                    let text = format!("a simulation cannot follow the temporal property `{}`", name());
                    self.unchecked.push(format!("`{}`", name()));
                    self.diagnose(&Diagnostic::warning(property.span, text).with_help("`cagen verify` decides it"));
                }
            }
        }
    }

    pub fn end(&mut self, ending: Ending) {
        let (severity, message) = match ending {
            Ending::Completed => return,
            Ending::Failed { cause } => (Severity::Error, cause),
            Ending::Blocked { cause } => (Severity::Warning, cause),
            Ending::Stopped { meaning } => (Severity::Warning, Message::plain(format!("the run needs that {meaning}"))),
        };
        self.stopped = Some(self.steps);
        self.event(severity, message);
    }

    /// The step after the last one was asked for, but cannot be run.
    pub fn cut_short(&mut self, message: Message) {
        self.stopped = Some(self.steps + 1);
        self.events.push(Event { step: self.steps + 1, severity: Severity::Warning, message });
    }

    pub fn note(&mut self, text: String) {
        self.notes.push(text);
    }

    fn diagnose(&mut self, diagnostic: &Diagnostic) {
        self.event(diagnostic.severity, Message::new(diagnostic, &self.model.sources));
    }

    fn event(&mut self, severity: Severity, message: Message) {
        self.event_in(self.steps, severity, message);
    }

    fn event_in(&mut self, step: usize, severity: Severity, message: Message) {
        let is_first_failure = severity == Severity::Error && self.violated.is_none_or(|first| step < first);
        if is_first_failure {
            self.violated = Some(step);
        }
        if self.events.len() < EVENTS || is_first_failure {
            self.events.push(Event { step, severity, message });
        }
    }

    /// The failure in the last step, if there is one.
    pub fn last_failure(&self) -> Option<&Message> {
        let last = self.events.iter().find(|it| it.step == self.steps && it.severity == Severity::Error);
        last.map(|event| &event.message)
    }

    /// Success means that every step was checked against everything.
    pub fn status(&self) -> Status {
        if self.violated.is_some() {
            Status::Violated
        } else if self.stopped.or(self.released).is_some() || !self.unchecked.is_empty() {
            Status::Undecided
        } else {
            Status::Success
        }
    }

    pub fn tell(&self, out: &mut dyn Write) -> io::Result<()> {
        for Event { step, severity, message } in &self.events {
            writeln!(out, "{}\n", message.render_as(*severity, Some(&format!("step {step}"))))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
        let waiting = self.properties.iter().filter(|(.., follower)| follower.progression.has_eventuality());
        let waiting: Vec<_> = waiting.map(|(view, it, _)| format!("`{}`", path(&view.instance, &it.name))).collect();
        if !waiting.is_empty() {
            let names = list(waiting.into_iter());
            writeln!(out, "note: only `cagen verify` shows whether an endless run violates `ltl` {names}")?;
        }
        let steps = counted(self.steps, "step");
        match (self.violated, self.stopped, self.released) {
            (Some(step), _, Some(released)) if released <= step => {
                writeln!(out, "Violated in step {step}, after a contract was released in step {released}.")
            }
            (Some(step), ..) => writeln!(out, "Violated in step {step}."),
            (_, Some(step), _) => writeln!(out, "The run cannot go on in step {step}."),
            (.., Some(step)) => {
                writeln!(
                    out,
                    "No violation, but a contract is released in step {step} and checks nothing from there on."
                )
            }
            _ if self.unchecked.is_empty() => writeln!(out, "No violation in {steps}."),
            _ => writeln!(out, "No violation in {steps}, with {} unchecked.", list(self.unchecked.iter().cloned())),
        }
    }
}
