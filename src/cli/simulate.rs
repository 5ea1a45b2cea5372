//! `cagen simulate`.

use super::Refusal;
use super::options::{CodeOptions, VariantOptions, find_reactor};
use super::playback::{Form, Playback, PlaybackOptions};
use crate::cfront::LoopBounds;
use crate::declaration::Role;
use crate::obligation;
use crate::report::{RECORDED_STEPS, Status};
use crate::simulation::random::RandomInputs;
use clap::{Args, ValueHint};
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

const RANDOM_STEPS: usize = 20;

/// Run a reactor with the monitors of its contracts, on inputs from a CSV file or on random ones
///
/// The run is printed as a table on a terminal, and as CSV otherwise.
#[derive(Args)]
#[command(after_help = "Example:\n  cagen simulate examples/counter/Counter.sys --entry Counter --steps 10 --seed 1")]
pub struct Arguments {
    /// The model
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The reactor to run
    #[arg(long, visible_alias = "tl", value_name = "REACTOR")]
    entry: String,
    /// A CSV file with a column for each input and a row for each step; `-` is standard input
    #[arg(long, alias = "input", value_name = "CSV", value_hint = ValueHint::FilePath)]
    inputs: Option<PathBuf>,
    /// How many steps to run [default: all rows of --inputs, else 20]
    #[arg(long, value_name = "N")]
    steps: Option<NonZeroUsize>,
    /// The same seed gives the same random inputs
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "inputs")]
    seed: u64,
    #[command(flatten)]
    playback: PlaybackOptions,
    #[command(flatten)]
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let model = &arguments.code.load(&arguments.file)?;
    let reactor = find_reactor(model, &arguments.entry)?;
    let step = obligation::simulation(model, reactor, &arguments.variants.selection());
    let step = &step.map_err(|error| Refusal::located(&error, &model.sources))?;
    let usual_form = if io::stdout().is_terminal() { Form::Table } else { Form::Csv };
    let playback = Playback { model, step, given: &[Role::Input], usual_form, whole: RECORDED_STEPS, persists: true };
    let steps = arguments.steps.map(usize::from);
    let Some(path) = &arguments.inputs else {
        let terms = step.expand(&model.program, &LoopBounds::default()).system.terms;
        let inputs = RandomInputs::new(step, &terms, arguments.seed, steps.unwrap_or(RANDOM_STEPS));
        return playback.run(&inputs, None, &arguments.playback);
    };
    let samples = playback.read(path)?;
    let rows = |index| samples.row(index).filter(|_| steps.is_none_or(|steps| index < steps));
    playback.run(&rows, Some(path), &arguments.playback)
}
