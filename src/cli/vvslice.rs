//! `cagen vvslice`.

use super::options::{CodeOptions, VariantOptions};
use super::{Refusal, derived};
use cagen_report::Status;
use clap::{Args, ValueHint};
use std::path::PathBuf;

/// Print a model as one file, with only the transitions of the selected variants and version
#[derive(Args)]
#[command(after_help = "Example:\n  cagen vvslice examples/cruise/Cruise.sys --variant sport --model-version v2.0")]
pub struct Arguments {
    /// The model
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Write the model to FILE
    #[arg(short, long, value_name = "FILE", default_value = "-", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    #[command(flatten)]
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let model = arguments.code.load(&arguments.file)?;
    let text = cagen_transform::slice(&model, &arguments.variants.selection());
    derived::write(&arguments.code, &arguments.output, &text.map_err(|error| Refusal::located(&error, &model.sources))?)
}
