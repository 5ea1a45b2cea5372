//! `cagen report`.

use super::format::FormatOptions;
use super::options::CodeOptions;
use super::output::{self, Target};
use super::{Refusal, input};
use crate::model::Model;
use crate::report::{self, FORMAT_VERSION, Results, Status, html, terminal};
use crate::runner;
use clap::{Args, ValueHint};
use std::io;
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
        match read(file) {
            Ok(found) => parts.extend(found.into_iter().map(|part| (file.display().to_string(), part))),
            Err(error) => unread.push(input::unreadable(file, &error)),
        }
    }
    let mut results = report::merge(parts);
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
    let models = code.load_all(&results.files.iter().map(PathBuf::from).collect::<Vec<_>>())?;
    if !results.fingerprint.starts_with(&runner::text_digest(&models)) {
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

fn read(file: &Path) -> io::Result<Vec<Results>> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format_version: u32,
    }

    let text = input::text(file, MAX_RESULTS_BYTES)?;
    let documents = || serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    let parts = documents().into_iter().collect::<Result<Vec<Results>, _>>();
    let versions: Vec<_> = match &parts {
        Ok(parts) => parts.iter().map(|part| part.format_version).collect(),
        Err(_) => documents().into_iter().map_while(Result::ok).map(|it: Versioned| it.format_version).collect(),
    };
    let problem = match (versions.into_iter().find(|&version| version != FORMAT_VERSION), parts) {
        (Some(version), _) => format!("it has format version {version}, and this cagen reads {FORMAT_VERSION}"),
        (_, Err(error)) if error.is_eof() => "it is cut short; the run that wrote it did not finish".to_owned(),
        (_, Err(error)) => format!("it is not what `cagen verify --format json` prints ({error})"),
        (_, Ok(parts)) if parts.is_empty() => "it is empty; the run that wrote it did not finish".to_owned(),
        (_, Ok(parts)) => return Ok(parts),
    };
    Err(io::Error::other(problem))
}
