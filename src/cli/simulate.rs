//! `cagen simulate`.

use super::Refusal;
use super::options::{CodeOptions, VariantOptions, find_reactor};
use super::playback::{Form, Playback, PlaybackOptions, Source};
use cagen_cfront::LoopBounds;
use cagen_declaration::Role;
use cagen_model::{Model, ReactorId};
use cagen_obligation::Step;
use cagen_report::{RECORDED_STEPS, Status};
use clap::{Args, ValueHint};
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

const RANDOM_STEPS: usize = 20;

/// Run a reactor with the monitors of its contracts and `ltl` properties, on inputs from a CSV file or on random ones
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
    let step = cagen_obligation::simulation(model, reactor, &arguments.variants.selection());
    let step = &step.map_err(|error| Refusal::located(&error, &model.sources))?;
    let usual_form = if io::stdout().is_terminal() { Form::Table } else { Form::Csv };
    let steps = arguments.steps.map(usize::from).or(arguments.inputs.is_none().then_some(RANDOM_STEPS));
    let flows = model.reactor(reactor).noninterference.iter();
    let notes = flows.map(|it| format!("`{}` compares two runs, so only `cagen verify` checks it", it.name));
    let others = model.others.iter().filter(|other| differs(model, step, other, reactor, arguments)).map(|other| {
        let (own, other) = (&model.target.name, &other.target.name);
        format!("this run is on {own}; the C means something else on {other}, which `--target {other}` runs")
    });
    let notes = notes.chain(others).collect();
    let (given, whole) = (&[Role::Input], RECORDED_STEPS);
    let source = arguments.inputs.as_deref().map_or(Source::Random { seed: arguments.seed }, Source::Log);
    Playback { model, step, given, usual_form, whole, persists: true, steps, notes }.run(
        &source,
        &arguments.code,
        &arguments.playback,
    )
}

/// Whether the reactor's `step` is another one on the `other` target.
fn differs(model: &Model, step: &Step, other: &Model, reactor: ReactorId, arguments: &Arguments) -> bool {
    let system = |model: &Model, step: &Step| step.expand(&model.program, &LoopBounds::default().exact()).system;
    let twin = cagen_obligation::simulation(other, reactor, &arguments.variants.selection());
    let Ok(twin) = twin else { return true };
    let (own, theirs) = (system(model, step), system(other, &twin));
    own.content() != theirs.content()
}
