//! `cagen verify`.

use super::format::{self, FormatOptions};
use super::options::{CodeOptions, LimitOptions, ObligationOptions};
use super::{Refusal, progress, watchdog};
use cagen_output::Folder;
use cagen_report::{BUILT_IN, Message, Results, Status, html};
use cagen_runner::external::{Checker, DEFAULT_DEPTH};
use cagen_runner::{Checkers, Settings};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueHint};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Prove each obligation for runs of any length, or refute it with a trace
#[derive(Args)]
#[command(after_help = "Example:\n  cagen verify --output out examples/counter/Counter.sys")]
pub struct Arguments {
    /// The models
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Write the obligations, traces, report.html and a cache of proofs to DIR
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
    /// Write the obligations in these formats too, beside C and SMV
    #[arg(long, value_name = "FORMAT", value_delimiter = ',', requires = "output")]
    emit: Vec<cagen_emit::Format>,
    #[command(flatten)]
    format: FormatOptions,
    /// Fail on a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Run again whenever the model is saved
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    checking: CheckingOptions,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    obligations: ObligationOptions,
    #[command(flatten)]
    code: CodeOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Checking")]
struct CheckingOptions {
    /// Who decides; repeatable; `all` is the built-in checker and every installed one, `none` only writes
    #[arg(long = "checker", value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    #[arg(default_value = BUILT_IN, value_parser = checker_names())]
    checkers: Vec<String>,
    /// Give the proof kernel the whole time limit, and report a proof that it does not certify as unknown
    #[arg(long)]
    certify: bool,
    /// Show where the time of each obligation went
    #[arg(long)]
    stats: bool,
    /// How many steps a bounded checker explores
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::new(DEFAULT_DEPTH).unwrap_or(NonZeroUsize::MIN))]
    depth: NonZeroUsize,
}

fn checker_names() -> PossibleValuesParser {
    PossibleValuesParser::new([BUILT_IN].into_iter().chain(Checker::ALL.map(Checker::name)).chain(["all", "none"]))
}

impl CheckingOptions {
    fn checkers(&self) -> Result<Checkers, Refusal> {
        let asked = |name: &str| self.checkers.iter().any(|it| it.eq_ignore_ascii_case(name));
        let wanted = |checker: &Checker| asked(checker.name()) || (asked("all") && checker.is_installed());
        let external = Checker::ALL.into_iter().filter(wanted).collect();
        let checkers = Checkers { built_in: asked(BUILT_IN) || asked("all"), external };
        if asked("none") && !checkers.is_none() {
            return Err(Refusal::new("`--checker none` cannot be combined with another checker"));
        }
        Ok(checkers)
    }
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    if arguments.watch {
        return Ok(arguments.code.read.repeat(&arguments.files, |cancelled| run_once(arguments, cancelled)));
    }
    run_once(arguments, &watchdog::interrupt_flag())
}

fn run_once(arguments: &Arguments, cancelled: &Arc<AtomicBool>) -> Result<Status, Refusal> {
    let mut results =
        format::gather(&arguments.files, arguments.deny_warnings, |results| verify(arguments, cancelled, results));
    let is_refused = results.obligations.is_empty() && matches!(results.exit_status, Status::BadInput | Status::Fault);
    if let Some(root) = arguments.output.as_deref().filter(|&root| is_refused && Folder::exists(root)) {
        let error = retract(arguments, root, &results).err().map(Message::from);
        results.errors.extend(error.filter(|error| !results.errors.contains(error)));
    }
    arguments.format.print(&results, arguments.output.as_deref())
}

/// Leaves nothing in the output folder that says `proved` of models which were refused.
fn retract(arguments: &Arguments, root: &Path, results: &Results) -> anyhow::Result<()> {
    let folder = Folder::open(root, arguments.code.read.inputs())?;
    arguments.files.iter().try_for_each(|main| folder.retract(main))?;
    folder.write(html::FILE, html::render_errors(results).as_bytes())
}

fn verify(arguments: &Arguments, cancelled: &Arc<AtomicBool>, results: &mut Results) -> Result<(), Refusal> {
    let Arguments { checking, code, .. } = arguments;
    if arguments.output.as_deref() == Some(Path::new("-")) {
        let error = Message::plain("`verify` writes several files, so `--output` takes a folder and not `-`");
        return Err(error
            .with_help("the results go to standard output anyway, in the form that `--format` names")
            .into());
    }
    let settings = Settings {
        c_options: code.options()?,
        scope: arguments.obligations.scope(),
        part: arguments.obligations.part(),
        checkers: checking.checkers()?,
        must_certify: checking.certify,
        stats: checking.stats,
        depth: checking.depth.get(),
        output: arguments.output.clone(),
        formats: arguments.emit.clone(),
        budget: arguments.limits.budget(cancelled.clone()),
    };
    // The last run's page must not outlive a run that is killed.
    if let Some(root) = arguments.output.as_deref().filter(|&root| Folder::exists(root)) {
        Folder::open(root, Default::default())?.withdraw(html::FILE)?;
    }
    let models = code.load_all(&arguments.files, &settings.c_options)?;
    progress::showing(!arguments.format.quiet, |progress| cagen_runner::verify(&models, &settings, progress, results))?;
    if !arguments.watch {
        // Taking a large model apart costs a tenth of reading it, and the process is about to end.
        std::mem::forget(models);
    }
    Ok(())
}
