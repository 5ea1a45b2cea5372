//! Verdicts from `cagen verify` in a process of its own, which an edit ends at once and whose memory limit cannot end
//! the server.

use super::Event;
use super::location::{file_uri, start_of};
use super::problems::{Locator, Problem};
use anyhow::{Context, Result};
use cagen_report::terminal::{self, Layout};
use cagen_report::{Finding, Mark, Message, Results, Verdict};
use lsp_types::{Command, DiagnosticSeverity, Uri};
use std::cell::Cell;
use std::ffi::OsString;
use std::io::BufReader;
use std::path::Path;
use std::process::{self, Child, Stdio};
use std::sync::mpsc::Sender;
use tempfile::TempDir;

pub const SHOW_TRACE: &str = "cagen.showTrace";
/// In characters. An editor scrolls, so a trace is rarely cut into bands.
const TRACE_WIDTH: usize = 400;

pub struct Verifier {
    arguments: Vec<OsString>,
    events: Sender<Event>,
    runs: Cell<u64>,
    traces: TempDir,
}

/// Dropping it ends the process.
pub struct Run {
    pub number: u64,
    process: Child,
}

pub struct Answer {
    pub number: u64,
    pub results: Result<Results>,
}

impl Drop for Run {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.process.kill().and(self.process.wait());
    }
}

impl Verifier {
    pub fn new(arguments: Vec<OsString>, events: Sender<Event>) -> Result<Verifier> {
        let traces = TempDir::with_prefix("cagen-traces-").context("cannot make a folder for traces")?;
        Ok(Verifier { arguments, events, runs: Cell::default(), traces })
    }

    pub fn start(&self, model: &Path) -> Result<Run> {
        let mut command = process::Command::new(std::env::current_exe()?);
        command.args(["verify", "--format", "json"]).args(&self.arguments).arg(model);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().context("cannot start `cagen verify`")?;
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        let (number, events) = (self.runs.replace(self.runs.get() + 1), self.events.clone());
        std::thread::spawn(move || {
            let results = serde_json::from_reader(output).context("`cagen verify` gave no results");
            events.send(Event::Verified(Box::new(Answer { number, results }))).ok()
        });
        Ok(Run { number, process })
    }

    pub fn problems(&self, results: Results, locator: &Locator) -> Result<Vec<Problem>> {
        let errors = results.errors.iter().chain(&results.faults).map(|error| locator.error(error));
        let warnings = results.warnings.iter().map(|warning| locator.message(DiagnosticSeverity::WARNING, warning));
        let mut problems: Vec<_> = errors.chain(warnings).collect();
        for finding in &results.obligations {
            let severity = match finding.verdict {
                Verdict::Proved if finding.unproved_below.is_empty() => DiagnosticSeverity::HINT,
                Verdict::Violated => DiagnosticSeverity::ERROR,
                _ => DiagnosticSeverity::WARNING,
            };
            let (title, details) = (headline(finding), self.write_details(finding)?);
            let show = |title| Command::new(title, SHOW_TRACE.into(), Some(vec![details.as_str().into()]));
            let text = finding.reason.as_ref().map_or(title.clone(), |reason| format!("{title}: {}", reason.text));
            let marks = vec![Mark { place: finding.about.place.clone(), label: String::new() }];
            let mut own = vec![locator.message(severity, &Message { marks, ..Message::plain(&text) })];
            own[0].lens = Some(show(title));
            let cause = finding.reason.clone().filter(|reason| reason.place().is_some());
            own.extend(cause.map(|cause| locator.message(severity, &Message { text, ..cause })));
            for problem in own.iter_mut().filter(|_| finding.counterexample.is_some()) {
                problem.relate(start_of(details.clone()), "the trace");
                problem.action = Some(show(format!("Show the trace of {}", finding.name)).into());
            }
            problems.append(&mut own);
        }
        Ok(problems)
    }

    /// Writes what the terminal would show of this obligation.
    fn write_details(&self, finding: &Finding) -> Result<Uri> {
        let path = self.traces.path().join(format!("{}.txt", finding.about.stem));
        let alone = Results { obligations: vec![finding.clone()], seconds: finding.seconds, ..Results::new() };
        let mut text = anstream::StripStream::new(Vec::new());
        terminal::write(&mut text, &alone, Layout { width: TRACE_WIDTH, quiet: false, folder: None })?;
        std::fs::write(&path, text.into_inner()).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(file_uri(&path))
    }
}

fn headline(Finding { name, verdict, steps, unproved_below, .. }: &Finding) -> String {
    match steps {
        Some(steps) => format!("{name} is {verdict} in step {steps}"),
        None if unproved_below.is_empty() => format!("{name} is {verdict}"),
        None => format!("{name} is {verdict}, but relies on {}", terminal::list(unproved_below.iter().cloned())),
    }
}
