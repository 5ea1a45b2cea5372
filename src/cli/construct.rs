//! `cagen construct`.

use super::options::{CodeOptions, VariantOptions, find_reactor};
use super::{Refusal, derived};
use cagen_report::Status;
use clap::{Args, ValueHint};
use std::path::PathBuf;

/// Print the product of the contracts of a composed reactor's instances
#[derive(Args)]
#[command(after_help = "Example:\n  cagen construct examples/design/Pump.sys Pump")]
pub struct Arguments {
    /// The model
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The composed reactor
    reactor: String,
    /// Print the whole model too, with the reactor bound to the product
    #[arg(long)]
    with_model: bool,
    /// Write the product to FILE
    #[arg(short, long, value_name = "FILE", default_value = "-", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    #[command(flatten)]
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let model = arguments.code.load(&arguments.file)?;
    let reactor = find_reactor(&model, &arguments.reactor)?;
    let text = cagen_transform::construct(&model, reactor, &arguments.variants.selection(), arguments.with_model);
    derived::write(&arguments.code, &arguments.output, &text.map_err(|error| Refusal::located(&error, &model.sources))?)
}
