//! `cagen list`.

use super::options::{CodeOptions, ObligationOptions};
use super::{Refusal, output};
use cagen_report::Status;
use cagen_runner::Agenda;
use clap::{Args, ValueHint};
use std::path::PathBuf;

/// Print the names of the obligations, one a line
#[derive(Args)]
#[command(after_help = "Example:\n  cagen list examples/counter/Counter.sys")]
pub struct Arguments {
    /// The models
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    obligations: ObligationOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let models = arguments.code.load_all(&arguments.files, &arguments.code.options()?)?;
    let agenda = Agenda::new(&models, &arguments.obligations.scope())?;
    if agenda.tasks.is_empty() {
        output::to_stderr(|out| writeln!(out, "There is no obligation."));
    }
    let tasks = arguments.obligations.part().split(agenda.tasks)?.selected;
    output::to_stdout(|out| tasks.iter().try_for_each(|task| writeln!(out, "{}", task.name)))?;
    Ok(Status::Success)
}
