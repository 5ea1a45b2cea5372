//! Times `cagen verify` against other checkers, obligation by obligation, and prints a Markdown table.
//!
//! cagen goes from the `.sys` file to the verdict. The peers get ready-made files without any invariant.

mod families;
mod peers;

use clap::Parser;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const MODEL_FOLDERS: [&str; 4] = ["paper-experiments", "examples", "tests/cases", "benches/models"];
/// Each time is the best of this many runs, unless the first takes longer than `LONG_RUN`.
const RUNS: usize = 5;
const LONG_RUN: Duration = Duration::from_millis(200);
const LAUNCH_ALLOWANCE: Duration = Duration::from_millis(1);
const OWN_LIMIT: Duration = Duration::from_secs(20);
const TARGET_RATIO: f64 = 2.0;

#[derive(Parser)]
struct Options {
    /// Only models whose name contains one of these
    filters: Vec<String>,
    /// Seconds for each run of a peer; 0 times cagen alone
    #[arg(long, default_value_t = 2.0)]
    limit: f64,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

struct Model {
    name: String,
    path: PathBuf,
    /// For a generated model, the obligation that counts and whether it holds.
    subject: Option<(&'static str, bool)>,
}

#[derive(Deserialize)]
struct Report {
    obligations: Vec<Verdict>,
}

#[derive(Deserialize)]
struct Verdict {
    name: String,
    verdict: String,
    steps: Option<u64>,
}

struct Row {
    model: String,
    obligation: String,
    own: Duration,
    best_peer: Option<(&'static str, Duration)>,
    is_decided: bool,
}

impl Row {
    fn ratio(&self) -> Option<f64> {
        self.best_peer.map(|(_, time)| if self.is_decided { time.div_duration_f64(self.own) } else { 0.0 })
    }
}

fn main() {
    let options = Options::parse();
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers");
    std::fs::create_dir_all(&scratch).expect("the target folder is writable");
    let is_chosen =
        |model: &Model| options.filters.is_empty() || options.filters.iter().any(|it| model.name.contains(it));
    println!("| model | obligation | verdict | cagen, ms | best peer | its ms | ratio |");
    println!("| --- | --- | --- | ---: | --- | ---: | ---: |");
    let limit = Duration::from_secs_f64(options.limit);
    let models: Vec<Model> = models(&scratch).into_iter().filter(is_chosen).collect();
    let rows: Vec<Row> = models.iter().flat_map(|model| measure(model, limit, &scratch)).collect();
    summarise(&rows);
    for model in models.iter().filter(|model| model.name.starts_with(MODEL_FOLDERS[0])) {
        compare_whole(model, &rows, &scratch);
    }
}

fn models(scratch: &Path) -> Vec<Model> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (mut pending, mut models) = (MODEL_FOLDERS.map(|folder| root.join(folder)).to_vec(), Vec::new());
    while let Some(path) = pending.pop() {
        if let Ok(entries) = path.read_dir() {
            pending.extend(entries.map(|entry| entry.expect("the folder is readable").path()));
        } else if path.extension().is_some_and(|extension| extension == "sys") {
            let name = path.strip_prefix(root).expect("it is in the project").with_extension("");
            models.push(Model { name: name.display().to_string(), path, subject: None });
        }
    }
    models.sort_by(|a, b| a.name.cmp(&b.name));
    for generated in families::all() {
        let path = scratch.join(&generated.name).with_extension("sys");
        std::fs::write(&path, generated.text).expect("the scratch folder is writable");
        models.push(Model { name: generated.name, path, subject: Some((generated.obligation, generated.is_safe)) });
    }
    models
}

fn cagen(model: &Model, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cagen"));
    command.args(arguments).arg(&model.path);
    command
}

/// The best time of a few runs, and the first run's output.
fn best_time(command: &mut Command, limit: Duration, scratch: &Path) -> Option<(Duration, String)> {
    let (first, output) = peers::time(command, limit, scratch)?;
    let more = (1..if first < LONG_RUN { RUNS } else { 1 }).filter_map(|_| peers::time(command, first, scratch));
    Some((more.map(|(time, _)| time).fold(first, Duration::min), output))
}

fn measure(model: &Model, limit: Duration, scratch: &Path) -> Vec<Row> {
    let listed = cagen(model, &["list"]).output().expect("cagen starts").stdout;
    let listed = String::from_utf8(listed).expect("names are ASCII");
    let names = listed.lines().filter_map(|line| line.split_whitespace().next());
    let rows = names.filter(|&name| model.subject.is_none_or(|subject| subject.0 == name));
    let rows: Vec<Row> = rows.filter_map(|name| measure_obligation(model, name, limit, scratch)).collect();
    assert!(model.subject.is_none() || rows.len() == 1, "{} has its obligation", model.name);
    rows
}

fn measure_obligation(model: &Model, name: &str, limit: Duration, scratch: &Path) -> Option<Row> {
    let seconds = OWN_LIMIT.as_secs().to_string();
    let mut verify = cagen(model, &["verify", "--format", "json", "--timeout", &seconds, "--only", name]);
    let (own, output) = best_time(&mut verify, 2 * OWN_LIMIT, scratch).expect("cagen keeps its time limit");
    let report: Report = serde_json::from_str(&output).expect("cagen prints JSON");
    let Verdict { verdict, steps, .. } = report.obligations.into_iter().find(|it| it.name == name)?;
    let is_safe = match &verdict[..] {
        "proved" | "vacuous" => Some(true),
        "violated" => Some(false),
        _ => None,
    };
    let known = model.subject.map(|subject| subject.1);
    assert!(is_safe.zip(known).is_none_or(|(found, known)| found == known), "{} is not {verdict}", model.name);
    let violated_after = (is_safe.or(known) == Some(false)).then_some(steps.unwrap_or(u64::MAX));
    let best_peer = best_peer(model, name, is_safe.or(known), violated_after, limit, scratch);
    let row =
        Row { model: model.name.clone(), obligation: name.to_owned(), own, best_peer, is_decided: is_safe.is_some() };
    let milliseconds =
        |time: Duration| format!("{:.*}", if time.as_millis() < 10 { 2 } else { 1 }, time.as_secs_f64() * 1000.0);
    let (peer, time) = best_peer.map_or(("none", String::new()), |(peer, time)| (peer, milliseconds(time)));
    let emphasised = |ratio: f64| if ratio < TARGET_RATIO { format!("**{ratio:.1}**") } else { format!("{ratio:.1}") };
    let (ratio, steps) = (row.ratio().map(emphasised).unwrap_or_default(), steps.map(|it| format!(" {it}")));
    let (name, steps) = (name.trim_start_matches("PO_"), steps.unwrap_or_default());
    println!("| {} | {name} | {verdict}{steps} | {} | {peer} | {time} | {ratio} |", model.name, milliseconds(own));
    Some(row)
}

/// A peer is stopped when it is slower than an earlier one.
fn best_peer(
    model: &Model,
    name: &str,
    is_safe: Option<bool>,
    violated_after: Option<u64>,
    limit: Duration,
    scratch: &Path,
) -> Option<(&'static str, Duration)> {
    if limit.is_zero() {
        return None;
    }
    let folder = tempfile::tempdir_in(scratch).expect("the scratch folder is writable");
    let mut write = cagen(model, &["verify", "--checker", "none", "--emit", "aiger,horn,horn-int", "--depth", "1000"]);
    let written = write.args(["--only", name, "--output"]).arg(folder.path()).output().expect("cagen starts");
    assert!(written.status.success(), "{}", String::from_utf8_lossy(&written.stderr));
    let mut best: Option<(&'static str, Duration)> = None;
    for mut peer in peers::for_obligation(folder.path(), name, violated_after) {
        let limit = best.map_or(limit, |(_, time)| limit.min(time * 5 / 4 + LAUNCH_ALLOWANCE));
        let Some((time, output)) = best_time(&mut peer.command, limit, scratch) else { continue };
        let time = time.saturating_sub(peers::launcher_time(&peer.command, scratch));
        let answer = match output.to_lowercase().contains(&peer.refutation.to_lowercase()) {
            true => Some(false),
            false => peer.proof.is_some_and(|proof| output.contains(proof)).then_some(true),
        };
        if answer.is_some() && is_safe.is_some() && answer != is_safe {
            eprintln!("{} gives the other verdict on {name} in {}", peer.name, model.name);
        } else if answer.is_some() && best.is_none_or(|(_, known)| time < known) {
            best = Some((peer.name, time));
        }
    }
    best
}

fn summarise(rows: &[Row]) {
    let ratios: Vec<f64> = rows.iter().filter(|row| row.is_decided).filter_map(Row::ratio).collect();
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let undecided = rows.iter().filter(|row| !row.is_decided).count();
    let without_peer = rows.iter().filter(|row| row.best_peer.is_none()).count();
    println!("\n{} obligations; cagen leaves {undecided} undecided, and all peers leave {without_peer}.", rows.len());
    println!("Geometric mean of the ratio where both decide: {mean:.1}.");
    for row in rows.iter().filter(|row| row.ratio().is_some_and(|ratio| ratio < TARGET_RATIO)) {
        println!("Below {TARGET_RATIO}: {} in {}.", row.obligation, row.model);
    }
}

/// One run on all obligations of a model, against the best peer for each, added up.
fn compare_whole(model: &Model, rows: &[Row], scratch: &Path) {
    let peers = rows.iter().filter(|row| row.model == model.name).map(|row| Some(row.best_peer?.1));
    let own = best_time(&mut cagen(model, &["verify"]), OWN_LIMIT, scratch);
    if let (Some(peers), Some((own, _))) = (peers.sum::<Option<Duration>>(), own) {
        let ratio = peers.div_duration_f64(own);
        println!("All of {}: {own:.1?}, and {peers:.1?} for the best peers, a ratio of {ratio:.1}.", model.name);
    }
}
