//! Results as JUnit XML, which CI services show as tests.

use super::results::NOTHING_VERIFIED;
use super::terminal::{self, Layout};
use super::{Finding, Message, Results, Verdict, assumption_lines};
use cagen_source::Severity;
use std::io::{self, Write};

struct Case {
    name: String,
    class: String,
    seconds: f64,
    /// The targets and the assumptions, a line each.
    remarks: Vec<String>,
    problem: Option<Problem>,
}

struct Problem {
    element: &'static str,
    kind: &'static str,
    message: String,
    details: String,
}

/// One suite for each model, and one more for warnings that are denied, open questions, errors and faults.
pub fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"cagen\">")?;
    for findings in results.obligations.chunk_by(|a, b| a.about.model == b.about.model) {
        let mut cases = Vec::new();
        for finding in findings {
            cases.push(obligation(finding, results)?);
            for (requirement, part) in finding.of_requirements() {
                let mut case = obligation(&part, results)?;
                case.remarks.splice(0..0, Some(requirement.text.clone()).filter(|text| !text.is_empty()));
                cases.push(case);
            }
            for part in finding.of_other_failures() {
                cases.push(obligation(&part, results)?);
            }
        }
        suite(out, results.files.get(findings[0].about.model).map_or("", String::as_str), &cases)?;
    }
    let denied = results.warnings.iter().filter(|_| results.deny_warnings).map(|it| (it, "failure", "warning"));
    let errors = results.errors.iter().map(|it| (it, "error", "input"));
    let faults = results.faults.iter().map(|it| (it, "error", "fault"));
    let nothing = results.verified_nothing().then(|| Message::plain(NOTHING_VERIFIED));
    let open = results.failing_questions().iter().chain(&nothing).map(|it| (it, "error", "unknown"));
    let others: Vec<_> = denied.chain(open).chain(errors).chain(faults).map(message).collect();
    if !others.is_empty() || results.obligations.is_empty() {
        suite(out, "cagen", &others)?;
    }
    writeln!(out, "</testsuites>")
}

/// What is undecided is an error and never skipped, since a skipped test does not fail a build.
fn obligation(finding: &Finding, results: &Results) -> io::Result<Case> {
    let mut details = Vec::new();
    terminal::write_explanation(&mut details, finding, Layout { width: 120, quiet: false, folder: None })?;
    let problem = finding.reason.as_ref().filter(|_| finding.verdict != Verdict::Proved).map(|reason| Problem {
        element: if finding.verdict == Verdict::Violated { "failure" } else { "error" },
        kind: finding.verdict.name(),
        message: reason.to_string(),
        details: String::from_utf8_lossy(&details).into_owned(),
    });
    let targets = (!finding.targets.is_empty()).then(|| format!("on {}", finding.targets.join(" and ")));
    let left_out = results.targets_left_out.iter().map(Message::to_string);
    let assumed = assumption_lines(&finding.assumptions).into_iter().map(|line| format!("assumes {line}"));
    let remarks = targets.into_iter().chain(left_out).chain(assumed).collect();
    let (name, class) = (finding.name.clone(), finding.about.subject.clone());
    Ok(Case { name, class, seconds: finding.seconds, remarks, problem })
}

fn message((message, element, kind): (&Message, &'static str, &'static str)) -> Case {
    let problem = Problem { element, kind, message: message.to_string(), details: message.render(Severity::Error) };
    Case {
        name: message.to_string(),
        class: kind.to_owned(),
        seconds: 0.0,
        remarks: Vec::new(),
        problem: Some(problem),
    }
}

fn suite(out: &mut dyn Write, name: &str, cases: &[Case]) -> io::Result<()> {
    let count = |element| cases.iter().flat_map(|case| &case.problem).filter(|it| it.element == element).count();
    let seconds = cases.iter().fold(0.0, |sum, case| sum + case.seconds);
    write!(out, "  <testsuite name=\"{}\" tests=\"{}\" ", escape(name), cases.len())?;
    writeln!(
        out,
        "failures=\"{}\" errors=\"{}\" skipped=\"0\" time=\"{seconds:.3}\">",
        count("failure"),
        count("error")
    )?;
    for Case { name, class, seconds, remarks, problem } in cases {
        write!(out, "    <testcase name=\"{}\" classname=\"{}\" time=\"{seconds:.3}\"", escape(name), escape(class))?;
        if remarks.is_empty() && problem.is_none() {
            writeln!(out, "/>")?;
            continue;
        }
        writeln!(out, ">")?;
        if let Some(Problem { element, kind, message, details }) = problem {
            let details = escape(&anstream::adapter::strip_str(details).to_string());
            writeln!(out, "      <{element} type=\"{kind}\" message=\"{}\">{details}</{element}>", escape(message))?;
        }
        if !remarks.is_empty() {
            writeln!(out, "      <system-out>{}</system-out>", escape(&remarks.join("\n")))?;
        }
        writeln!(out, "    </testcase>")?;
    }
    writeln!(out, "  </testsuite>")
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\n' | '\t' => escaped.push(character),
            // XML 1.0 has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}
