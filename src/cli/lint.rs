//! `cagen lint`.

use super::format::{Format, FormatOptions};
use super::options::{CodeOptions, LimitOptions, VariantOptions};
use super::{Refusal, output};
use cagen_obligation::{Effort, Scope};
use cagen_report::terminal::{self, counted};
use cagen_report::{Results, Status};
use cagen_runner::{Agenda, lint, threads};
use clap::{Args, ValueHint};
use std::path::PathBuf;

/// Look for dead modes, gaps in assumptions and guarantees that cannot be met, for longer than `verify` does
#[derive(Args)]
#[command(after_help = "Example:\n  cagen lint --deny-warnings examples/counter/Counter.sys")]
pub struct Arguments {
    /// The models
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// The form of the warnings on standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Fail on a warning
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let mut contracts = 0;
    let results = super::format::gather(&arguments.files, arguments.deny_warnings, |results: &mut Results| {
        let budget = arguments.limits.budget(Default::default());
        let models = arguments.code.load_all(&arguments.files, &arguments.code.options()?)?;
        let agenda = Agenda::new(&models, &Scope { selection: arguments.variants.selection(), monolithic: false })?;
        let all = lint::all_contracts(&models);
        contracts = all.len();
        let advise = |index: usize| match index.checked_sub(all.len()) {
            None => lint::advise(&agenda, all[index], Effort::Thorough, &budget),
            Some(index) => lint::advise_on_task(&agenda.tasks[index], Effort::Thorough, &budget),
        };
        let count = all.len() + agenda.tasks.len();
        lint::add_advice(results, threads::parallel_map(count, budget.threads(count), advise));
        Ok(())
    });
    if arguments.format != Format::Text || !(results.errors.is_empty() && results.faults.is_empty()) {
        return FormatOptions { format: arguments.format, quiet: false }.print(&results, None);
    }
    output::show(|out| {
        terminal::write_warnings(out, &results, usize::MAX)?;
        write!(out, "{} in {}", counted(results.warnings.len(), "warning"), counted(contracts, "contract"))?;
        match results.unsettled.len() {
            0 => writeln!(out),
            open => writeln!(out, ", and {} left open", counted(open, "question")),
        }
    })?;
    Ok(results.exit_status)
}
