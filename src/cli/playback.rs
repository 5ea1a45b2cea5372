//! What `simulate` and `monitor` share: reading rows from CSV, running a step on them, and printing the run.

use super::options::CodeOptions;
use super::output::{self, Target};
use super::{Refusal, input};
use cagen_cfront::LoopBounds;
use cagen_declaration::Role;
use cagen_model::Model;
use cagen_obligation::Step;
use cagen_report::terminal::{self, TableStyle, counted, list};
use cagen_report::{Message, RecordedStep, Recorder, Recording, Snapshot, Status, csv, vcd};
use cagen_simulation::execute::{self, Stimulus};
use cagen_simulation::log::Log;
use cagen_simulation::random::RandomInputs;
use cagen_simulation::sheet::Sheet;
use cagen_simulation::story::Story;
use clap::{Args, ValueEnum, ValueHint};
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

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
    /// How many steps are asked for; without a number, as many as there are rows.
    pub steps: Option<usize>,
    /// What the user has to know about the run, however it goes.
    pub notes: Vec<String>,
}

/// Where the rows come from.
pub enum Source<'a> {
    /// A file, or standard input for `-`.
    Log(&'a Path),
    Random {
        seed: u64,
    },
}

enum Rows {
    Log(Box<Log>),
    Random(RandomInputs),
}

impl Playback<'_> {
    pub fn run(&self, source: &Source, code: &CodeOptions, options: &PlaybackOptions) -> Result<Status, Refusal> {
        let log = if let Source::Log(path) = source { Some(path) } else { None };
        let target = Target::new(&options.output, &code.read.inputs().and(log))?;
        let to_stdout = target.file().is_none();
        let by_ending = || Form::from_str(options.output.extension()?.to_str()?, true).ok();
        let form = options.format.or_else(by_ending).unwrap_or(if to_stdout { self.usual_form } else { Form::Csv });
        // Only with its calls expanded does a step show what the C gets from its environment.
        let expansion = self.step.expand(&self.model.program, &LoopBounds::default().exact());
        let mut rows = self.open(source)?;
        let folded = matches!(&rows, Rows::Log(log) if log.is_folded());
        let layout = Recording { folded, ..Recording::empty(&expansion.step, self.model) };
        let mut story = Story::new(self.model, self.step, folded);
        let mut is_whole = false;
        let write = |out: &mut dyn Write| {
            match form {
                Form::Csv => {
                    let mut writer = csv::Writer::new(out, &layout, usize::MAX, false)?;
                    self.play(&mut rows, &mut story, |step| writer.step(&step))?;
                }
                Form::Vcd => {
                    let mut writer = vcd::Writer::new(out, &layout, usize::MAX, false)?;
                    self.play(&mut rows, &mut story, |step| writer.step(&step))?;
                    writer.finish()?;
                }
                Form::Table => {
                    let mut recorder = Recorder::new(&expansion.step, self.model);
                    self.play(&mut rows, &mut story, |step| {
                        recorder.record(step);
                        Ok(())
                    })?;
                    let (cause, width) = (story.last_failure(), output::width(io::stdout()));
                    let style = TableStyle { cause, paired: false, width, whole: self.whole };
                    writeln!(out, "{}", terminal::table(&recorder.finish(), style))?;
                }
            }
            is_whole = true;
            Ok(())
        };
        let written = if form == Form::Table { target.show(write) } else { target.write(write) };
        if let Rows::Log(log) = &mut rows
            && let Some(error) = log.error.take()
        {
            return Err(error.into());
        }
        written?;
        if !is_whole {
            // The reader has gone.
            return Ok(if story.violated.is_some() { Status::Violated } else { Status::Undecided });
        }
        if to_stdout && form != Form::Table {
            output::to_stderr(|out| story.tell(out));
        } else {
            output::show(|out| story.tell(out))?;
        }
        Ok(story.status())
    }

    fn open(&self, source: &Source) -> Result<Rows, Refusal> {
        Ok(match *source {
            Source::Log(path) => {
                let stream = input::open(path).map_err(|error| input::unreadable(path, &error))?;
                let (signals, _) = execute::open_signals(self.step, self.given);
                let mut log = Log::open(Sheet::new(path, stream), &signals)?;
                log.last_step = self.steps;
                Rows::Log(Box::new(log))
            }
            Source::Random { seed } => {
                let terms = self.step.expand(&self.model.program, &LoopBounds::default()).system.terms;
                Rows::Random(RandomInputs::new(self.step, &terms, seed))
            }
        })
    }

    /// Fails if the `sink` does, or if the log has an error before any violation; that error stays in the log.
    fn play(
        &self,
        rows: &mut Rows,
        story: &mut Story,
        mut sink: impl FnMut(RecordedStep) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut written, mut is_over, mut is_told) = (Ok(()), false, false);
        let observe = |number, snapshot: &Snapshot, breach: Option<&Message>| {
            let recorded = snapshot.record(number);
            story.follow(&recorded, snapshot, breach);
            written = sink(recorded);
            let has_ended = !self.persists && story.violated.or(story.released).is_some();
            (is_over, is_told) = (written.is_err() || has_ended || Some(number) == self.steps, breach.is_some());
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let (_, given) = execute::open_signals(self.step, self.given);
        let stimulus: &mut dyn Stimulus = match rows {
            Rows::Log(log) => &mut **log,
            Rows::Random(random) => random,
        };
        let ending = execute::execute(self.model, self.step, &given, stimulus, &Default::default(), observe).ending;
        let ran_out = !is_over && matches!(ending, execute::Ending::Completed);
        if !is_told {
            story.end(ending);
        }
        self.notes.iter().for_each(|note| story.note(note.clone()));
        if let Rows::Log(log) = rows {
            if log.error.is_some() && story.violated.is_none() {
                return Err(io::ErrorKind::InvalidData.into());
            }
            self.account_for(log, ran_out, story);
        }
        written
    }

    /// Tells what of the log was not used, and what it lacked.
    fn account_for(&self, log: &mut Log, ran_out: bool, story: &mut Story) {
        if let Some(error) = log.error.take() {
            story.cut_short(error);
        } else if let Some(steps) = self.steps.filter(|_| ran_out) {
            let rows = counted(story.steps, "row");
            story.cut_short(Message::plain(format!(
                "`--steps` asks for {steps} steps, but the inputs have only {rows}"
            )));
        }
        if let Some(line) = log.units {
            story.note(format!("line {line} of the log is read as a row of units"));
        }
        let lacking: Vec<_> = log.lacking().map(|name| format!("`{name}`")).collect();
        if !lacking.is_empty() {
            let names = list(lacking.into_iter());
            story.note(format!("the C gets 0 for {names}, for which the log has no column"));
        }
    }
}
