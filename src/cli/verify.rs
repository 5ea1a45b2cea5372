//! `cagen verify`.

use super::format::FormatOptions;
use super::options::{self, CodeOptions, ObligationOptions};
use super::{Refusal, progress};
use crate::report::{Results, Status};
use crate::runner::{self, Settings};
use clap::{Args, ValueHint};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Prove each obligation for runs of any length, or refute it with a trace
#[derive(Args)]
#[command(after_help = "Example:\n  cagen verify --output out examples/counter/Counter.sys")]
pub struct Arguments {
    /// The models
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    format: FormatOptions,
    /// How many obligations to check at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time for each checker on each obligation
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = options::parse_seconds)]
    timeout: Duration,
    /// The memory for the whole run, such as 512M or 4G [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = options::parse_memory)]
    memory: Option<u64>,
    #[command(flatten)]
    obligations: ObligationOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let started = Instant::now();
    let settings = Settings {
        c_options: arguments.code.options(),
        scope: arguments.obligations.scope(),
        part: arguments.obligations.part(),
        jobs: arguments.jobs.map(usize::from),
        timeout: arguments.timeout,
        memory: arguments.memory.or_else(runner::default_memory),
        cancelled: Default::default(),
    };
    let mut results = Results::new();
    results.files = arguments.files.iter().map(|file| file.to_string_lossy().into_owned()).collect();
    let verified = Refusal::catching(|| {
        let models = arguments.code.load_all(&arguments.files)?;
        let verify = |progress: &_| runner::verify(&models, &settings, progress, &mut results);
        Ok(progress::showing(!arguments.format.quiet, verify)?)
    });
    if let Err(refusal) = verified {
        refusal.add_to(&mut results);
    }
    results.seconds = started.elapsed().as_secs_f64();
    results.conclude();
    arguments.format.print(&results, None)
}
