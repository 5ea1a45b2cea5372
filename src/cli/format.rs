//! `--format`: the forms in which results are printed.

use super::Refusal;
use super::output::{self, Target};
use cagen_report::terminal::{self, Layout};
use cagen_report::{Message, Results, Status};
use clap::{Args, ValueEnum};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Sarif,
}

#[derive(Args)]
pub struct FormatOptions {
    /// The form of the results on standard output
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Leave the proved obligations out of the text, and show no progress
    #[arg(short, long)]
    pub quiet: bool,
}

impl FormatOptions {
    /// Prints the results, whose files are in `folder`. Warnings and errors also go to standard error.
    pub fn print(&self, results: &Results, folder: Option<&Path>) -> Result<Status, Refusal> {
        output::to_stderr(|out| terminal::write_messages(out, results));
        self.write(results, folder, Target::STDOUT)?;
        Ok(results.exit_status)
    }

    pub fn write(&self, results: &Results, folder: Option<&Path>, to: Target) -> anyhow::Result<()> {
        let layout = Layout { width: output::width(io::stdout()), quiet: self.quiet, folder };
        match self.format {
            Format::Text => to.show(|out| terminal::write(out, results, layout)),
            Format::Json => to.write(|out| cagen_report::json::write(out, results)),
            Format::Junit => to.write(|out| cagen_report::junit::write(out, results)),
            Format::Sarif => to.write(|out| cagen_report::sarif::write(out, results)),
        }
    }
}

/// The results that `work` fills in, with whatever stopped it among their errors or faults.
pub fn gather(
    files: &[PathBuf],
    deny_warnings: bool,
    work: impl FnOnce(&mut Results) -> Result<(), Refusal>,
) -> Results {
    let started = Instant::now();
    let files = files.iter().map(|file| file.to_string_lossy().into_owned()).collect();
    let mut results = Results { files, deny_warnings, ..Results::new() };
    if let Err(refusal) = Refusal::catching(|| work(&mut results)) {
        refusal.add_to(&mut results);
    }
    cagen_report::remove_repeats(&mut results.errors);
    results.seconds = started.elapsed().as_secs_f64();
    results.conclude();
    results
}

/// Prints help or a usage error. A script that asked for a format still gets a document in it.
pub fn tell_usage(error: &clap::Error) -> Status {
    let text = error.render();
    if !error.use_stderr() {
        let printed = output::show(|out| write!(out, "{}", text.ansi()));
        return printed.map_or_else(|error| Refusal::from(error).tell(), |()| Status::Success);
    }
    output::to_stderr(|out| write!(out, "{}", text.ansi()));
    if let Some(format) = in_arguments() {
        let text = text.to_string();
        let mut results = Results::new();
        results
            .errors
            .push(Message::plain(text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default()));
        results.conclude();
        // The usage error stands, whether or not this can be written too.
        let _ = FormatOptions { format, quiet: true }.write(&results, None, Target::STDOUT);
    }
    Status::BadInput
}

/// The `--format` of the command line, for an ending that no command has a part in.
pub fn in_arguments() -> Option<Format> {
    let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut asked = words.windows(2).filter_map(|pair| match pair[0].as_str() {
        "--format" => Some(pair[1].as_str()),
        _ => pair[1].strip_prefix("--format="),
    });
    asked.find_map(|name| Format::from_str(name, false).ok())
}
