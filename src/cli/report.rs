//! `cagen report`.

use super::format::FormatOptions;
use super::options::CodeOptions;
use super::output::{self, Target};
use super::{Refusal, input};
use cagen_model::Model;
use cagen_report::{Results, Status, html, json, terminal};
use clap::{Args, ValueHint};
use std::path::{Path, PathBuf};

/// The largest file of results that is read.
const MAX_RESULTS_BYTES: u64 = 1 << 30;

/// Merge the JSON results of the parts of a job into one report and one exit status
#[derive(Args)]
#[command(after_help = "Example:\n  cagen verify --format json --shard 1/2 Model.sys > 1.json\n  \
    cagen verify --format json --shard 2/2 Model.sys > 2.json\n  cagen report 1.json 2.json")]
pub struct Arguments {
    /// What `cagen verify --format json` printed, once or several times over; `-` is standard input
    #[arg(required = true, value_name = "RESULTS", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Write the report to FILE; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    #[command(flatten)]
    format: FormatOptions,
    /// Fail on a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Also write the report as a page; the models must be where the parts read them
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    html: Option<PathBuf>,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let (mut parts, mut unread) = (Vec::new(), Vec::new());
    for file in &arguments.files {
        match input::text(file, MAX_RESULTS_BYTES).and_then(|text| json::read(&text)) {
            Ok(found) => parts.extend(found.into_iter().map(|part| (file.display().to_string(), part))),
            Err(error) => unread.push(input::unreadable(file, &error)),
        }
    }
    let mut results = cagen_report::merge(parts);
    unread.into_iter().for_each(|refusal| refusal.add_to(&mut results));
    results.deny_warnings |= arguments.deny_warnings;
    let models = arguments
        .html
        .as_ref()
        .and_then(|_| load_models(&results, &arguments.code).map_err(|refusal| refusal.add_to(&mut results)).ok());
    results.conclude();
    let inputs = arguments.code.read.inputs().and(&arguments.files);
    let page = arguments.html.as_deref().map(|path| Target::new(path, &inputs)).transpose()?;
    if let Some(Err(error)) = page.map(|page| write_page(page, &results, models.as_deref())) {
        results.errors.push(error.into());
        results.conclude();
    }
    output::to_stderr(|out| terminal::write_messages(out, &results));
    let target = Target::new(&arguments.output, &inputs.and(page.and_then(Target::file)))?;
    if target.file().is_some() || page.is_none_or(|page| page.file().is_some()) {
        arguments.format.write(&results, None, target)?;
    }
    Ok(results.exit_status)
}

/// The page shows the source and draws diagrams, so it needs the very models that the results are about.
fn load_models(results: &Results, code: &CodeOptions) -> Result<Vec<Model>, Refusal> {
    let models = code.load_all(&results.files.iter().map(PathBuf::from).collect::<Vec<_>>(), &code.options()?)?;
    if !results.fingerprint.starts_with(&cagen_runner::text_digest(&models)) {
        return Err(Refusal::new("no page is written for the results: the models here are not those they are about"));
    }
    Ok(models)
}

/// Without the models, the errors take the place of an earlier page, whose verdicts may no longer hold.
fn write_page(page: Target, results: &Results, models: Option<&[Model]>) -> anyhow::Result<()> {
    let text = match models {
        Some(models) => html::render(results, models),
        None if page.file().is_some_and(Path::is_file) => html::render_errors(results),
        None => return Ok(()),
    };
    page.write(|out| out.write_all(text.as_bytes()))
}
