//! `cagen monitor`.

use super::Refusal;
use super::options::{CodeOptions, VariantOptions, find_named};
use super::playback::{Form, Playback, PlaybackOptions, Source};
use cagen_declaration::Role;
use cagen_model::ContractId;
use cagen_report::Status;
use cagen_report::terminal::TableStyle;
use clap::{Args, ValueHint};
use std::path::PathBuf;

/// Check a recorded log against a contract
#[derive(Args)]
#[command(
    after_help = "Example:\n  cagen monitor examples/counter/Counter.sys --contract Sweep examples/counter/log.csv"
)]
pub struct Arguments {
    /// The model
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The contract that the log should keep
    #[arg(long, value_name = "NAME")]
    contract: String,
    /// A CSV file with a column for each input and output and a row for each step; `-` is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    log: PathBuf,
    #[command(flatten)]
    playback: PlaybackOptions,
    #[command(flatten)]
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let model = &arguments.code.load(&arguments.file)?;
    let names: Vec<_> = model.contracts.iter().map(|contract| contract.name.as_str()).collect();
    let contract = ContractId(find_named(&arguments.contract, &names, "contract")?);
    model.demand_one_meaning().map_err(|error| Refusal::located(&error, &model.sources))?;
    let step = cagen_obligation::monitoring(model, contract, &arguments.variants.selection());
    let step = &step.map_err(|error| Refusal::located(&error, &model.sources))?;
    let (given, usual_form, whole) = (&[Role::Input, Role::Output], Form::Table, TableStyle::BRIEF);
    let playback = Playback { model, step, given, usual_form, whole, persists: false, steps: None, notes: Vec::new() };
    playback.run(&Source::Log(&arguments.log), &arguments.code, &arguments.playback)
}
