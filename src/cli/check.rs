//! `cagen check`.

use super::options::CodeOptions;
use super::{Refusal, output};
use crate::report::Status;
use crate::report::terminal::counted;
use crate::runner::Agenda;
use clap::{Args, ValueHint};
use std::path::PathBuf;

/// Report the errors in models, without verifying them
#[derive(Args)]
#[command(after_help = "Example:\n  cagen check examples/counter/Counter.sys")]
pub struct Arguments {
    /// The models
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let mut text = String::new();
    for (file, model) in arguments.files.iter().zip(arguments.code.load_all(&arguments.files)?) {
        let obligations = Agenda::new(std::slice::from_ref(&model), &Default::default())?.tasks.len();
        text += &format!(
            "{}: no errors in {}, {} and {}\n",
            file.display(),
            counted(model.contracts.len(), "contract"),
            counted(model.reactors.len(), "reactor"),
            counted(obligations, "obligation"),
        );
    }
    output::to_stdout(|out| out.write_all(text.as_bytes()))?;
    Ok(Status::Success)
}
