//! Times cagen's unbounded verdict on each float controller against CBMC on 20 steps, and against CBMC on the one
//! induction step that cagen hands it. Times are those of the processor. The target is the PC, since CBMC never fuses.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

/// A short time is the best of this many runs.
const RUNS: usize = 3;
const SHORT: Duration = Duration::from_millis(100);

#[derive(Parser)]
struct Options {
    /// The processor time after which CBMC is stopped
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    limit: u64,
    /// Time another build of cagen
    #[arg(long, value_name = "PROGRAM", default_value = env!("CARGO_BIN_EXE_cagen"))]
    cagen: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn time_of_children() -> Duration {
    // SAFETY: `rusage` is plain data, and the pointer is valid for the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let duration = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

/// With its exit status, unless the limit has ended it.
fn measure(command: &mut Command) -> Result<(Duration, Option<i32>)> {
    let mut run = || -> Result<_> {
        let before = time_of_children();
        let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
        Ok((time_of_children() - before, status.code()))
    };
    let first = run()?;
    (1..if first.0 < SHORT { RUNS } else { 1 }).try_fold(first, |best, _| Ok(best.min(run()?)))
}

/// Runs the command that the file itself gives, and yields a cell of the table.
fn cbmc(file: &Path, holds: bool, limit: u64) -> Result<String> {
    let Ok(text) = std::fs::read_to_string(file) else { return Ok("–".to_owned()) };
    let options = text.lines().find_map(|line| line.strip_prefix(" *     cbmc ")).context("the file has no command")?;
    let script = format!("ulimit -t {limit}; exec cbmc {} --stop-on-fail {options}", cagen_emit::c::CBMC_OPTIONS);
    let (time, status) = measure(Command::new("sh").args(["-c", &script]).current_dir(file.with_file_name("")))?;
    ensure!(status.is_none_or(|it| it == if holds { 0 } else { 10 }), "CBMC disagrees on {}", file.display());
    Ok(if status.is_some() { time.as_millis().to_string() } else { format!("over {}", 1000 * limit) })
}

fn main() -> Result<()> {
    let options = Options::parse();
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/models/floats"))?;
    let mut models = folder.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    models.sort();
    println!("| model | verdict | cagen | CBMC, 20 steps | CBMC, induction step |\n| --- | --- | --- | --- | --- |");
    for model in models {
        let (text, output) = (std::fs::read_to_string(&model)?, tempfile::tempdir()?);
        let expectation = text.lines().find_map(|line| line.strip_prefix("// expect: ")?.split_once(' '));
        let (name, verdict) = expectation.context("the model has no `// expect:` line")?;
        let (holds, mut verify) = (verdict == "proved", Command::new(&options.cagen));
        let (time, status) = measure(verify.args(["verify", "--jobs", "1", "--target", "x86_64-linux"]).arg(&model))?;
        ensure!(status == Some(i32::from(!holds)), "{name} is not {verdict}");
        verify.arg("--output").arg(output.path()).status()?;
        let [steps, induction] =
            [".c", ".proof.c"].map(|it| cbmc(&output.path().join(format!("{name}{it}")), holds, options.limit));
        let stem = model.file_stem().unwrap_or_default().display();
        println!("| {stem} | {verdict} | {} | {} | {} |", time.as_millis(), steps?, induction?);
    }
    Ok(())
}
