//! Results as text for a terminal, in ANSI colours that the output stream strips where they are unwanted.

mod columns;
mod progress;
mod table;

pub use table::{TableStyle, table};

use super::{Finding, Kind, Message, Requirement, Results, Verdict};
use anstyle::{AnsiColor, Style};
use cagen_source::Severity;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

/// A list in a sentence names at most this many things.
const LISTED: usize = 8;
/// At most this many verdicts are explained in full, and as many warnings.
const EXPLAINED: usize = 20;
/// Longer names do not widen the column of names.
const NAME_COLUMN: usize = 64;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    pub width: usize,
    /// Leave out what is proved.
    pub quiet: bool,
    /// Where the files that the results name are.
    pub folder: Option<&'a Path>,
}

pub fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Proved => GOOD,
        Verdict::Violated => BAD,
        Verdict::Vacuous | Verdict::Bounded | Verdict::Unknown => DOUBTFUL,
    }
}

/// Everything but the errors, faults and warnings, which [`write_messages`] sends elsewhere.
pub fn write(out: &mut dyn Write, results: &Results, layout: Layout) -> io::Result<()> {
    let verdicts: FxHashMap<_, _> = results.obligations.iter().map(|it| (it.name.as_str(), it.verdict)).collect();
    let hidden = |finding: &Finding| match finding.verdict {
        Verdict::Proved => layout.quiet && finding.unproved_below.is_empty(),
        _ => results.write_only && finding.notes.is_empty(),
    };
    let shown: Vec<_> = results.obligations.iter().filter(|finding| !hidden(finding)).collect();
    let width = shown.iter().map(|it| it.name.len()).filter(|&width| width <= NAME_COLUMN).max().unwrap_or(0);
    let mut model = None;
    for finding in &shown {
        if results.files.len() > 1 && model.replace(finding.about.model) != Some(finding.about.model) {
            writeln!(out, "{BOLD}{}{BOLD:#}", results.files.get(finding.about.model).map_or("", String::as_str))?;
        }
        write_line(out, finding, width, &verdicts, &results.targets)?;
    }
    let explained = shown.iter().flat_map(|&finding| {
        let failed =
            finding.of_requirements().map(|(_, part)| part).filter(|part| part.steps.is_some() && !finding.shows(part));
        [Cow::Borrowed(finding)].into_iter().chain(failed.chain(finding.of_other_failures()).map(Cow::Owned))
    });
    let located = |finding: &Cow<Finding>| {
        finding.progress.is_some() || finding.reason.as_ref().is_some_and(|reason| reason.place().is_some())
    };
    for (count, finding) in explained.filter(located).enumerate() {
        writeln!(out)?;
        if count == EXPLAINED {
            writeln!(out, "Only the first {EXPLAINED} are explained here; `--only NAME` explains any other.")?;
            break;
        }
        write_explanation(out, &finding, layout)?;
    }
    if !shown.is_empty() {
        writeln!(out)?;
    }
    write_summary(out, results, layout.folder)
}

/// The warnings, errors and faults.
pub fn write_messages(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    write_warnings(out, results, EXPLAINED)?;
    for (messages, heading) in [(&results.errors, None), (&results.faults, Some("internal error"))] {
        messages.iter().try_for_each(|message| writeln!(out, "{}\n", message.render_as(Severity::Error, heading)))?;
    }
    Ok(())
}

pub fn write_warnings(out: &mut dyn Write, results: &Results, at_most: usize) -> io::Result<()> {
    let severity = if results.deny_warnings { Severity::Error } else { Severity::Warning };
    results.warnings.iter().take(at_most).try_for_each(|warning| writeln!(out, "{}\n", warning.render(severity)))?;
    if results.warnings.len() > at_most {
        writeln!(out, "Only the first {at_most} warnings are shown here; `cagen lint` shows all.\n")?;
    }
    let mut open = results.unsettled.iter().take(at_most);
    open.try_for_each(|question| writeln!(out, "{}\n", question.render_as(Severity::Warning, Some("note"))))
}

fn write_line(
    out: &mut dyn Write,
    finding: &Finding,
    width: usize,
    verdicts: &FxHashMap<&str, Verdict>,
    all_targets: &[String],
) -> io::Result<()> {
    let (Finding { verdict, name, .. }, colour) = (finding, style(finding.verdict));
    write!(out, "{colour}{verdict:>8}{colour:#}  {name:width$}  {DIM}{:>8}{DIM:#}", duration(finding.seconds))?;
    match (finding.steps, &finding.reason) {
        (Some(_), _) => write!(out, "  {}", when(finding))?,
        (None, Some(reason)) => write!(out, "  {reason}")?,
        (None, None) => {}
    }
    match finding.certified {
        Some(true) => write!(out, "  {DIM}certified{DIM:#}")?,
        Some(false) => write!(out, "  not certified")?,
        None => {}
    }
    if finding.targets.len() < all_targets.len() && !finding.targets.is_empty() {
        write!(out, "  on {}", list(finding.targets.iter().cloned()))?;
    }
    if finding.checkers.iter().any(|answer| answer.cached) {
        write!(out, "  {DIM}(rechecked from the cache){DIM:#}")?;
    }
    writeln!(out)?;
    if !finding.unproved_below.is_empty() {
        let verdict_of = |name: &str| verdicts.get(name).map_or("not checked", |verdict| verdict.name());
        let below = finding.unproved_below.iter().map(|name| format!("{name} ({})", verdict_of(name)));
        writeln!(out, "{:10}{DOUBTFUL}but relies on{DOUBTFUL:#} {}", "", list(below))?;
    }
    for line in super::assumption_lines(&finding.assumptions) {
        writeln!(out, "{:10}{DOUBTFUL}assumes{DOUBTFUL:#} {line}", "")?;
    }
    if finding.checkers.iter().any(|answer| answer.checker != super::BUILT_IN) {
        for answer in &finding.checkers {
            let (colour, time) = (style(answer.verdict), duration(answer.seconds));
            write!(out, "{:10}{:8} {colour}{:8}{colour:#}", "", answer.checker, answer.verdict)?;
            writeln!(out, " {DIM}{time:>8}{DIM:#}  {}", answer.detail)?;
        }
    }
    progress::write_summary(out, finding)?;
    write_requirements(out, finding)?;
    finding.notes.iter().try_for_each(|note| writeln!(out, "{:10}{BOLD}note:{BOLD:#} {note}", ""))
}

/// Nothing if they merely share the verdict of an obligation that is not violated.
fn write_requirements(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    if finding.verdict != Verdict::Violated && finding.requirements.iter().all(|it| it.verdict == finding.verdict) {
        return Ok(());
    }
    let width = finding.requirements.iter().map(|it| it.name.len()).max().unwrap_or(0).min(NAME_COLUMN);
    for (Requirement { name, verdict, text, .. }, part) in finding.of_requirements() {
        let outcome = part.steps.map(|_| when(&part)).or(part.reason.as_ref().map(Message::to_string));
        let text = (!text.is_empty()).then(|| format!("{DIM}{}{DIM:#}", text.replace(char::is_control, " ")));
        let (colour, rest) = (style(*verdict), outcome.into_iter().chain(text).collect::<Vec<_>>().join("  "));
        writeln!(out, "{}", format!("{:10}{colour}{verdict:8}{colour:#}  {name:width$}  {rest}", "").trim_end())?;
    }
    Ok(())
}

/// When a violation happens, such as "in step 3".
pub fn when(finding: &Finding) -> String {
    let steps = finding.steps.unwrap_or_default();
    let run = finding.counterexample.as_ref().map(|it| &it.trace).or(finding.witness.as_ref().map(|it| &it.trace));
    let time = run.and_then(|run| run.time(steps)).map_or_else(String::new, |time| format!(" ({time})"));
    match run.and_then(|run| run.loop_start) {
        Some(start) if start == steps => format!("by repeating step {steps} for ever"),
        Some(start) => format!("by repeating steps {start} to {steps} for ever"),
        None => format!("in step {steps}{time}"),
    }
}

/// The source places and the trace of a verdict other than `proved`.
pub fn write_explanation(out: &mut dyn Write, finding: &Finding, layout: Layout) -> io::Result<()> {
    let Some(reason) = &finding.reason else { return Ok(()) };
    let (colour, name) = (style(finding.verdict), &finding.name);
    write!(out, "{colour}{name} is {}{colour:#}", finding.verdict)?;
    if finding.steps.is_some() {
        write!(out, " {}", when(finding))?;
    }
    if !finding.elsewhere.is_empty() {
        write!(out, " on {}", list(finding.targets.iter().cloned()))?;
    }
    match finding.about.configuration.as_str() {
        "" => writeln!(out)?,
        configuration => writeln!(out, " (for {configuration})")?,
    }
    let severity = if finding.verdict == Verdict::Violated { Severity::Error } else { Severity::Warning };
    writeln!(out, "{}", reason.render_as(severity, Some("cause")))?;
    finding.progress.iter().try_for_each(|progress| progress::write_checks(out, progress))?;
    let Some(counterexample) = &finding.counterexample else { return Ok(()) };
    let paired = finding.about.kind == Kind::Noninterference;
    let style = TableStyle { cause: Some(reason), paired, width: layout.width, whole: TableStyle::BRIEF };
    write!(out, "\n{}", table(&counterexample.trace, style))?;
    let mut notes = Vec::from_iter(counterexample.blame.as_ref().map(|blame| blame.text.clone()));
    if !counterexample.shortest {
        notes.push("this trace is not known to be the shortest".to_owned());
    }
    if let Some((first, others)) = counterexample.files.split_first() {
        let endings = list(others.iter().map(|file| file[file.rfind('.').unwrap_or(0)..].to_owned()));
        let path = layout.folder.unwrap_or("".as_ref()).join(first);
        notes.push(format!("the whole trace is in {} (and as {endings})", path.display()));
    }
    if !notes.is_empty() {
        writeln!(out)?;
    }
    notes.iter().try_for_each(|note| writeln!(out, "{BOLD}note:{BOLD:#} {note}"))
}

fn write_summary(out: &mut dyn Write, results: &Results, folder: Option<&Path>) -> io::Result<()> {
    if results.obligations.is_empty() && !(results.errors.is_empty() && results.faults.is_empty()) {
        return Ok(());
    }
    let names = |names: &[String]| list(names.iter().map(|name| format!("`{name}`")));
    if !results.assumed.is_empty() {
        writeln!(out, "{DOUBTFUL}Assumed{DOUBTFUL:#} to keep their contracts (extern): {}.", names(&results.assumed))?;
    }
    if !results.uncovered.is_empty() {
        writeln!(out, "{DOUBTFUL}No obligation covers{DOUBTFUL:#} {}.", names(&results.uncovered))?;
    }
    if !results.skimmed.is_empty() {
        let contracts = names(&results.skimmed);
        writeln!(
            out,
            "{DIM}Some searches for warnings about {contracts} gave up; `cagen lint` looks for longer.{DIM:#}"
        )?;
    }
    for message in &results.targets_left_out {
        writeln!(out, "{BOLD}note:{BOLD:#} {message}")?;
    }
    if !results.targets.is_empty() {
        writeln!(out, "{DIM}For {}.{DIM:#}", list(results.targets.iter().cloned()))?;
    }
    let mut parts = Vec::new();
    for verdict in Verdict::ALL.into_iter().filter(|&verdict| results.count(verdict) > 0) {
        let (count, colour) = (results.count(verdict), style(verdict));
        parts.push(match folder {
            _ if !results.write_only => format!("{colour}{count} {verdict}{colour:#}"),
            Some(folder) => format!("{} written to {}, not checked", counted(count, "obligation"), folder.display()),
            None => format!("{} neither checked nor written (no --output)", counted(count, "obligation")),
        });
    }
    let left_out = results.skipped.len() + results.excluded.len();
    parts.extend((left_out > 0).then(|| format!("{left_out} not selected")));
    if parts.is_empty() {
        parts.push(super::results::NOTHING_VERIFIED.to_owned());
    }
    if !results.warnings.is_empty() {
        let denied = if results.deny_warnings { " (denied)" } else { "" };
        parts.push(format!("{DOUBTFUL}{}{denied}{DOUBTFUL:#}", counted(results.warnings.len(), "warning")));
    }
    if !results.unsettled.is_empty() {
        parts.push(format!("{DOUBTFUL}{} left open{DOUBTFUL:#}", counted(results.unsettled.len(), "question")));
    }
    if !(results.errors.is_empty() && results.faults.is_empty()) {
        parts.push(format!("{BAD}{}{BAD:#}", counted(results.errors.len() + results.faults.len(), "error")));
    }
    if results.interrupted {
        parts.push(format!("{BAD}interrupted{BAD:#}"));
    }
    writeln!(out, "{} {DIM}({}){DIM:#}", parts.join(", "), duration(results.seconds))
}

/// "a", "a and b", "a, b and c", or the first few "and 7 more".
pub fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(LISTED);
    let mut named: Vec<_> = items.take(LISTED).chain((more > 0).then(|| format!("{more} more"))).collect();
    let last = named.pop().unwrap_or_default();
    if named.is_empty() { last } else { format!("{} and {last}", named.join(", ")) }
}

/// "1 step" or "2 steps".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.0001 => "<0.1 ms".to_owned(),
        0.0001..0.00995 => format!("{:.1} ms", seconds * 1e3),
        0.00995..0.9995 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.1} s"),
    }
}

/// Whether `message` speaks of the instance at this path.
fn mentions(message: &Message, instance: &str) -> bool {
    message.text.contains(&format!("`{instance}`"))
}
