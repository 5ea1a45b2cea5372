//! `cagen mutate`.

use super::options::{CodeOptions, LimitOptions, VariantOptions};
use super::{Refusal, output};
use cagen_obligation::Scope;
use cagen_report::Status;
use clap::{Args, ValueHint};
use std::path::PathBuf;

/// Change the C in one place at a time, and list the changes that no obligation notices
#[derive(Args)]
#[command(after_help = "Example:\n  cagen mutate examples/counter/Counter.sys")]
#[command(mut_arg("timeout", |it| it.default_value("10").help("The time for each obligation on each mutant")))]
pub struct Arguments {
    /// The model
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// List every mutant, also those that are noticed
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let (budget, options) = (arguments.limits.budget(Default::default()), arguments.code.options()?);
    let model = &arguments.code.load_with(&arguments.file, &options)?;
    let located = |error| Refusal::located(&error, &model.sources);
    if model.bodies.is_empty() {
        return Err(Refusal::new("the model has no reactor with a body, so there is no C to change"));
    }
    let scope = Scope { selection: arguments.variants.selection(), monolithic: false };
    let obligations = cagen_obligation::plan(model, &scope).map_err(located)?.obligations;
    let reload = || cagen_model::load(&arguments.file, &options).ok();
    let analysis = cagen_coverage::analyse(model, &obligations, &budget, reload).map_err(located)?;
    output::to_stdout(|out| analysis.write(out, model, arguments.all))?;
    Ok(analysis.status())
}
