//! Times `cagen verify` against other checkers on one core, obligation by obligation.
//!
//! cagen goes from the `.sys` file to the verdict. The peers get ready-made files without any invariant.

mod families;
mod models;
mod peers;
mod plot;
mod process;
mod rows;
mod summary;

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};
use models::Model;
use peers::{Files, Peer};
use process::Measurement;
use rows::Row;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// A peer in a race gets this much more than the best time so far, for the noise in both.
const RACE_MARGIN: Duration = Duration::from_millis(2);
/// For writing the peers' files.
const WRITING_LIMIT: Duration = Duration::from_secs(30);

#[derive(Parser)]
struct Options {
    /// Only models whose name contains one of these
    filters: Vec<String>,
    /// Measure the models below DIR, and not those of the project
    #[arg(long, value_name = "DIR")]
    models: Option<PathBuf>,
    /// Give Spacer DIR/MODEL.smt2, and not the clauses that cagen writes
    #[arg(long, value_name = "DIR")]
    horn: Option<PathBuf>,
    /// Only every Nth model
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Begin with the model after the first N
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
    /// Without a name, cagen is timed alone [default: all]
    #[arg(long, value_delimiter = ',', num_args = 0..=1)]
    peers: Option<Vec<Peer>>,
    /// Stop a peer once it is slower than another
    #[arg(long)]
    race: bool,
    /// For each checker on each obligation
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    limit: Duration,
    /// The core to run on [default: the one that it starts on]
    #[arg(long, value_name = "N")]
    core: Option<usize>,
    /// Time another build of cagen
    #[arg(long, value_name = "PROGRAM", default_value = env!("CARGO_BIN_EXE_cagen"))]
    cagen: PathBuf,
    /// Measure nothing, and merge the rows of earlier runs
    #[arg(long, value_name = "CSV", num_args = 1..)]
    merge: Vec<PathBuf>,
    /// Write the rows to STEM.csv and their cactus plot to STEM.svg
    #[arg(long, value_name = "STEM", default_value = "target/bench")]
    output: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn main() -> Result<()> {
    let mut options = Options::parse();
    options.cagen = std::path::absolute(which::which(&options.cagen)?)?;
    options.horn = options.horn.as_deref().map(std::path::absolute).transpose()?;
    let mut rows = options.merge.iter().map(|path| rows::read(path)).collect::<Result<Vec<_>>>()?.concat();
    let scratch = tempfile::tempdir()?;
    let models = if options.merge.is_empty() { options.chosen_models(scratch.path())? } else { Vec::new() };
    let file = |ending| PathBuf::from(format!("{}.{ending}", options.output.display()));
    let mut table =
        std::fs::File::create(file("csv")).with_context(|| format!("cannot write {}", file("csv").display()))?;
    writeln!(table, "{}", rows::HEADER)?;
    rows.iter().try_for_each(|row| writeln!(table, "{row}"))?;
    process::pin(options.core).context("cannot keep to one core")?;
    for model in &models {
        for obligation in options.obligations(model)? {
            for row in options.measure(model, &obligation)? {
                // A run that is cut short keeps its rows.
                writeln!(table, "{row}")?;
                eprintln!("{row}");
                rows.push(row);
            }
        }
    }
    std::fs::write(file("svg"), plot::cactus(&rows))?;
    summary::print(&rows);
    Ok(())
}

impl Options {
    fn chosen_models(&self, scratch: &Path) -> Result<Vec<Model>> {
        let all = self.models.as_deref().map_or_else(|| models::of_project(scratch), models::in_folder)?;
        let is_named = |model: &Model| self.filters.is_empty() || self.filters.iter().any(|it| model.name.contains(it));
        let chosen: Vec<Model> = all.into_iter().filter(is_named).skip(self.skip).step_by(self.every.get()).collect();
        ensure!(!chosen.is_empty(), "no model is chosen");
        Ok(chosen)
    }

    fn cagen(&self, model: &Model, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.cagen);
        command.args(arguments).args(&model.arguments).arg(&model.path);
        model.folder.as_ref().inspect(|folder| _ = command.current_dir(folder));
        command
    }

    fn obligations(&self, model: &Model) -> Result<Vec<String>> {
        if model.is_generated {
            return Ok(model.expected.iter().map(|(name, _)| name.clone()).collect());
        }
        let listed =
            self.cagen(model, &["list"]).output().with_context(|| format!("cannot run cagen on {}", model.name))?;
        if !listed.status.success() {
            eprintln!("{} is left out, since cagen refuses it", model.name);
        }
        let listed = String::from_utf8_lossy(&listed.stdout);
        Ok(listed.lines().filter_map(|line| line.split_whitespace().next()).map(str::to_owned).collect())
    }

    fn measure(&self, model: &Model, obligation: &str) -> Result<Vec<Row>> {
        let row = |checker: String, verdict: &str, measured: &Measurement| Row {
            model: model.name.clone(),
            obligation: obligation.to_owned(),
            checker,
            verdict: verdict.to_owned(),
            seconds: measured.time.as_secs_f64(),
            megabytes: measured.megabytes,
            limit: self.limit.as_secs_f64(),
        };
        // cagen is killed at the limit like the others. Its own is later, since it divides its time by that.
        let timeout = (2 * self.limit).as_secs_f64().to_string();
        let verify = ["verify", "--jobs", "1", "--format", "json", "--timeout", &timeout, "--only", obligation];
        let measured = process::best_of_runs(&mut self.cagen(model, &verify), self.limit);
        let results: serde_json::Value =
            serde_json::from_str(measured.output.as_deref().unwrap_or("{}")).unwrap_or_default();
        let found = results["obligations"].as_array().into_iter().flatten().find(|it| it["name"] == obligation);
        let own =
            row(rows::CAGEN.to_owned(), found.and_then(|it| it["verdict"].as_str()).unwrap_or("unknown"), &measured);
        let expected = model.expected.iter().find(|(name, _)| name == obligation).map(|&(_, holds)| holds);
        if own.holds().zip(expected).is_some_and(|(found, expected)| found != expected) {
            bail!("{obligation} in {} is {}, which is wrong", model.name, own.verdict);
        }
        let steps = found.and_then(|it| it["steps"].as_u64()).unwrap_or(u64::MAX);
        let violated_after = (own.holds().or(expected) == Some(false)).then_some(steps);

        let (folder, horn) =
            (tempfile::tempdir()?, self.horn.as_ref().map(|it| it.join(format!("{}.smt2", model.name))));
        let files = Files { folder: folder.path(), obligation, horn: horn.as_deref(), violated_after };
        let peers = self.peers.as_deref().unwrap_or(Peer::value_variants());
        self.write_files(model, peers, &files)?;
        let (mut rows, mut limit) = (vec![own], self.limit);
        for (peer, mut call) in peers.iter().filter_map(|peer| Some((peer, peer.call(&files)?))) {
            let measured = process::best_of_runs(&mut call.command, limit);
            let answer = measured.output.as_deref().and_then(|output| call.answer(output));
            let verdict = match answer {
                Some(holds) => {
                    if holds {
                        "proved"
                    } else {
                        "violated"
                    }
                }
                None if measured.output.is_none() && limit < self.limit => rows::OUTRUN,
                None => "unknown",
            };
            rows.push(row(peer.name(), verdict, &measured));
            if self.race && answer.is_some() {
                limit = limit.min(measured.time * 5 / 4 + RACE_MARGIN);
            }
        }
        Ok(rows)
    }

    fn write_files(&self, model: &Model, peers: &[Peer], files: &Files) -> Result<()> {
        if let Some(horn) = files.horn {
            ensure!(horn.exists(), "there is no {}", horn.display());
        }
        let peers: Vec<Peer> =
            peers.iter().copied().filter(|&peer| peer != Peer::Spacer || files.horn.is_none()).collect();
        if !peers.is_empty() {
            let mut write =
                self.cagen(model, &["verify", "--checker", "none", "--depth", "1000", "--only", files.obligation]);
            write.args(peers.iter().filter_map(|peer| peer.format()).flat_map(|format| ["--emit", format]));
            if process::run(write.arg("--output").arg(files.folder), WRITING_LIMIT).output.is_none() {
                eprintln!("the peers' files for {} were not all written in time", model.name);
            }
        }
        Ok(())
    }
}
