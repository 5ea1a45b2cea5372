//! `cagen check`.

use super::options::{CodeOptions, VariantOptions};
use super::{Refusal, output};
use cagen_obligation::Scope;
use cagen_report::Status;
use cagen_report::terminal::counted;
use cagen_runner::Agenda;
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
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let models = arguments.code.load_all(&arguments.files, &arguments.code.options()?)?;
    Agenda::new(&models, &Scope { selection: arguments.variants.selection(), monolithic: false })?;
    let mut text = String::new();
    for (file, model) in arguments.files.iter().zip(&models) {
        text += &format!(
            "{}: no errors in {} and {}\n",
            file.display(),
            counted(model.contracts.len(), "contract"),
            counted(model.reactors.len(), "reactor"),
        );
    }
    output::to_stdout(|out| out.write_all(text.as_bytes()))?;
    Ok(Status::Success)
}
