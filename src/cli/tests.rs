//! `cagen tests`.

use super::options::{CodeOptions, LimitOptions, VariantOptions, find_reactor};
use super::{Refusal, output};
use cagen_coverage::Suite;
use cagen_output::Folder;
use cagen_report::Status;
use cagen_runner::threads;
use clap::{Args, ValueHint};
use std::path::{Path, PathBuf};

/// Write a few runs that cover the transitions, premises, branches and MC/DC pairs, as CSV and as C programs
#[derive(Args)]
#[command(after_help = "Example:\n  cagen tests --output out/tests examples/counter/Counter.sys")]
#[command(mut_arg("timeout", |it| it.default_value("10").help("The time for each goal")))]
pub struct Arguments {
    /// The model
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Write the files to DIR
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    /// The reactor to test; repeatable [default: each that is no part of another]
    #[arg(long, value_name = "REACTOR")]
    entry: Vec<String>,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    if arguments.output == Path::new("-") {
        return Err(Refusal::new("`tests` writes several files, so `--output` takes a folder and not `-`"));
    }
    let (budget, selection) = (arguments.limits.budget(Default::default()), arguments.variants.selection());
    let options = arguments.code.options()?;
    let model = &arguments.code.load_with(&arguments.file, &options)?;
    let named: Vec<_> = arguments.entry.iter().map(|name| find_reactor(model, name)).collect::<Result<_, _>>()?;
    let entries = if named.is_empty() { cagen_coverage::default_entries(model) } else { named };
    if entries.is_empty() {
        return Err(Refusal::new("the model has no reactor with a body, so there is nothing to test"));
    }
    let folder = Folder::open(&arguments.output, arguments.code.read.inputs())?;
    let generate = |index: usize| Suite::generate(model, entries[index], &selection, &budget);
    let suites = threads::parallel_map(entries.len(), budget.threads(entries.len()), generate).into_iter();
    let suites: Vec<Suite> = suites.collect::<Result<_, _>>().map_err(|it| Refusal::located(&it, &model.sources))?;

    let (files, mut obstacles) = (folder.model(model, &options)?, Vec::new());
    for suite in &suites {
        let part = files.part(&format!("tests of {}", suite.reactor()));
        obstacles.extend(suite.write_files(|file, content| part.write(file, content).map(drop))?);
    }
    folder.finish()?;
    output::to_stdout(|out| {
        suites.iter().try_for_each(|suite| suite.write_summary(out))?;
        obstacles.iter().try_for_each(|obstacle| writeln!(out, "{obstacle}"))?;
        writeln!(out, "Wrote the tests for {} to {}.", model.target.name, arguments.output.display())
    })?;
    let worst =
        [Status::Violated, Status::Undecided].into_iter().find(|&bad| suites.iter().any(|it| it.status() == bad));
    Ok(worst.unwrap_or_default())
}
