//! What is known of an undecided obligation, and where the time of any obligation went.

use super::{BOLD, DIM, DOUBTFUL, counted, duration};
use crate::{Check, Finding, NamedValue, Progress};
use cagen_source::Severity;
use std::io::{self, Write};

/// Of the open checks, and of the proved ones.
const LISTED_CHECKS: usize = 6;

/// The lines below the verdict.
pub fn write_summary(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    if let Some(Progress { safe_steps, proved, open }) = &finding.progress {
        let steps = if *safe_steps > 0 { format!("nothing fails up to step {safe_steps}; ") } else { String::new() };
        let (proved, verb) = (proved.len(), if proved.len() == 1 { "is" } else { "are" });
        writeln!(out, "{:10}{steps}{proved} of {} {verb} proved", "", counted(proved + open.len(), "check"))?;
    }
    for work in &finding.stats {
        let share = 100.0 * work.seconds / finding.seconds.max(work.seconds);
        let ticks = work.ticks.map_or_else(String::new, |ticks| format!("  {:.1} million ticks", ticks as f64 / 1e6));
        writeln!(out, "{:10}{:28} {:>8} {share:3.0}%{DIM}{ticks}{DIM:#}", "", work.part, duration(work.seconds))?;
    }
    Ok(())
}

pub fn write_checks(out: &mut dyn Write, Progress { proved, open, .. }: &Progress) -> io::Result<()> {
    let list = |out: &mut dyn Write, heading: &str, checks: &[&Check]| {
        if !checks.is_empty() {
            writeln!(out, "\n{BOLD}{heading}{BOLD:#}")?;
        }
        for Check { failure, place, .. } in checks.iter().take(LISTED_CHECKS) {
            writeln!(out, "  {}:{}:{}: {failure}", place.file, place.line, place.column)?;
        }
        if checks.len() > LISTED_CHECKS {
            writeln!(out, "  and {} more, which `--format json` lists", checks.len() - LISTED_CHECKS)?;
        }
        io::Result::Ok(())
    };
    for example in open.iter().filter_map(|check| check.example.as_ref()) {
        writeln!(out, "\n{}", example.cause.render_as(Severity::Warning, Some("open")))?;
        for (label, values) in [("from the state", &example.state), ("with the inputs", &example.inputs)] {
            let values: Vec<_> = values.iter().map(|NamedValue { name, value }| format!("{name} = {value}")).collect();
            if !values.is_empty() {
                writeln!(out, "  {DOUBTFUL}{label}{DOUBTFUL:#} {}", values.join(", "))?;
            }
        }
    }
    list(out, "Open whether:", &Vec::from_iter(open.iter().filter(|check| check.example.is_none())))?;
    list(out, "Ruled out, up to a failure of an open check:", &Vec::from_iter(proved))
}
