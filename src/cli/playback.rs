//! What `simulate` and `monitor` share: reading rows from CSV, running a step on them, and printing the run.

use super::output::{self, Target};
use super::{Refusal, input};
use crate::declaration::Role;
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::Model;
use crate::obligation::Step;
use crate::output::Inputs;
use crate::report::terminal::{self, TableStyle, counted};
use crate::report::{Message, MonitorOutcome, RecordedStep, Recorder, Recording, Snapshot, Status, csv, vcd};
use crate::simulation::execute::{self, Ending, Stimulus};
use crate::simulation::samples::{self, Samples};
use crate::source::Sources;
use clap::{Args, ValueEnum, ValueHint};
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// The largest CSV file that is read.
const MAX_CSV_BYTES: u64 = 512 << 20;
/// At most this many failures and releases are explained.
const EVENTS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Form {
    Table,
    Csv,
    Vcd,
}

#[derive(Args)]
pub struct PlaybackOptions {
    /// Write the run to FILE; `-` is standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath, default_value = "-")]
    output: PathBuf,
    /// The form of the run [default: by the ending of --output]
    #[arg(long, value_enum)]
    format: Option<Form>,
}

pub struct Playback<'a> {
    pub model: &'a Model,
    pub step: &'a Step,
    /// The roles of the signals that the rows give values for.
    pub given: &'a [Role],
    /// The form on standard output, unless `--format` names another.
    pub usual_form: Form,
    /// A table of more steps than this is folded.
    pub whole: usize,
    /// Whether the run goes on once a contract is violated or released.
    pub persists: bool,
}

/// What happened in a run, beside its values.
#[derive(Default)]
struct Story {
    steps: usize,
    events: Vec<Event>,
    violated: Option<usize>,
    released: Option<usize>,
    undecided: bool,
    /// False if the output failed first.
    finished: bool,
}

struct Event {
    step: usize,
    severity: Severity,
    message: Message,
}

impl Playback<'_> {
    /// Reads a file, or standard input for `-`.
    pub fn read(&self, path: &Path) -> Result<Samples, Refusal> {
        let bytes = input::bytes(path, MAX_CSV_BYTES).map_err(|error| input::unreadable(path, &error))?;
        let mut sources = Sources::default();
        let file = sources.add(path, &String::from_utf8_lossy(&bytes));
        let (signals, _) = execute::open_signals(self.step, self.given);
        samples::read(&sources, file, &signals).map_err(|error| Refusal::located(&error, &sources))
    }

    pub fn run(
        &self,
        stimulus: &impl Stimulus,
        log: Option<&Path>,
        options: &PlaybackOptions,
    ) -> Result<Status, Refusal> {
        let target = Target::new(&options.output, &Inputs::of(&self.model.sources).and(log))?;
        let to_stdout = target.file().is_none();
        let by_ending = || Form::from_str(options.output.extension()?.to_str()?, true).ok();
        let form = options.format.or_else(by_ending).unwrap_or(if to_stdout { self.usual_form } else { Form::Csv });
        let layout = Recording::empty(self.step, self.model);
        let mut story = Story::default();
        let write = |out: &mut dyn Write| match form {
            Form::Csv => {
                let mut writer = csv::Writer::new(out, &layout, usize::MAX, false)?;
                self.play(stimulus, &layout, &mut story, |step| writer.step(&step))
            }
            Form::Vcd => {
                let mut writer = vcd::Writer::new(out, &layout, usize::MAX, false)?;
                self.play(stimulus, &layout, &mut story, |step| writer.step(&step))?;
                writer.finish()
            }
            Form::Table => {
                let mut recorder = Recorder::new(self.step, self.model);
                self.play(stimulus, &layout, &mut story, |step| {
                    recorder.record(step);
                    Ok(())
                })?;
                let last = story.events.iter().find(|it| it.step == story.steps && it.severity == Severity::Error);
                let (cause, width) = (last.map(|event| &event.message), output::width(io::stdout()));
                let table =
                    terminal::table(&recorder.finish(), TableStyle { cause, paired: false, width, whole: self.whole });
                writeln!(out, "{table}")
            }
        };
        if form == Form::Table { target.show(write) } else { target.write(write) }?;
        if !story.finished {
            // The reader has gone.
            return Ok(story.status());
        }
        if to_stdout && form != Form::Table {
            output::to_stderr(|out| story.tell(out));
        } else {
            output::show(|out| story.tell(out))?;
        }
        Ok(story.status())
    }

    fn play(
        &self,
        stimulus: &impl Stimulus,
        layout: &Recording,
        story: &mut Story,
        mut sink: impl FnMut(RecordedStep) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut written = Ok(());
        let observe = |number, snapshot: &Snapshot, breach: Option<&Message>| {
            let recorded = snapshot.record(number);
            for ((now, monitor), view) in recorded.monitors.iter().zip(&layout.monitors).zip(&self.step.monitors) {
                if now.outcome == MonitorOutcome::Released && !now.active.is_empty() && monitor.instance.is_empty() {
                    let (name, modes) = (&monitor.contract, monitor.show(&now.active));
                    let text =
                        format!("`{name}` is released and demands nothing more: no assumption holds in mode `{modes}`");
                    let warning = Diagnostic::warning(self.model.contract(view.contract).span, text);
                    story.released.get_or_insert(number);
                    story.note(number, Severity::Warning, Message::new(&warning, &self.model.sources));
                }
            }
            if let Some(cause) = breach.filter(|_| self.persists) {
                story.note(number, Severity::Error, cause.clone());
            }
            written = sink(recorded);
            let over = written.is_err() || (!self.persists && (breach.is_some() || story.released.is_some()));
            if over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let (_, given) = execute::open_signals(self.step, self.given);
        let execution = execute::execute(self.model, self.step, &given, stimulus, &Default::default(), observe);
        (story.steps, story.finished) = (execution.steps, written.is_ok());
        let (severity, message) = match execution.ending {
            Ending::Completed => return written,
            Ending::Failed { cause } => (Severity::Error, cause),
            Ending::Blocked { cause } => (Severity::Warning, cause),
            Ending::Stopped { meaning } => (Severity::Warning, Message::plain(format!("the run needs that {meaning}"))),
        };
        story.undecided = true;
        story.note(story.steps, severity, message);
        written
    }
}

impl Story {
    fn note(&mut self, step: usize, severity: Severity, message: Message) {
        if severity == Severity::Error {
            self.violated.get_or_insert(step);
        }
        if self.events.len() < EVENTS {
            self.events.push(Event { step, severity, message });
        }
    }

    /// A contract that is released in step 1 has checked nothing, as with a vacuous proof.
    fn status(&self) -> Status {
        match self {
            Story { violated: Some(_), .. } => Status::Violated,
            Story { undecided: true, .. } | Story { finished: false, .. } | Story { released: Some(1), .. } => {
                Status::Undecided
            }
            _ => Status::Success,
        }
    }

    fn tell(&self, out: &mut dyn Write) -> io::Result<()> {
        for Event { step, severity, message } in &self.events {
            writeln!(out, "{}\n", message.render_as(*severity, Some(&format!("step {step}"))))?;
        }
        let steps = counted(self.steps, "step");
        match (self.violated, self.released) {
            (Some(step), Some(released)) if released <= step => {
                writeln!(out, "Violated in step {step}, after a contract was released in step {released}.")
            }
            (Some(step), _) => writeln!(out, "Violated in step {step}."),
            _ if self.undecided => writeln!(out, "The run cannot go on in step {}.", self.steps),
            (None, Some(step)) => writeln!(out, "No violation, but a contract is released in step {step}."),
            (None, None) => writeln!(out, "No violation in {steps}."),
        }
    }
}
