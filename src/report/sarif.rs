//! Results as SARIF 2.1.0, which code-scanning services show beside the source.

use super::{Finding, Mark, Message, Place, Results, Verdict, terminal};
use serde_json::{Value, json};
use std::io::{self, Write};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const RULES: [(&str, &str); 6] = [
    ("violated", "Some run violates the obligation."),
    ("vacuous", "The contract is released in step 1 of every run, so nothing was checked."),
    ("bounded", "No violation was found up to a depth, which is no proof."),
    ("unknown", "The obligation was not decided."),
    ("contract-warning", "A contract probably does not say what was meant."),
    ("input-error", "The model has an error."),
];

/// A proved obligation is no result: services would list it as an alert.
pub fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    let open = results.obligations.iter().filter(|finding| finding.verdict != Verdict::Proved).map(obligation);
    let warning_level = if results.deny_warnings { "error" } else { "warning" };
    let warnings = results.warnings.iter().map(|it| result("contract-warning", warning_level, it));
    let errors = results.errors.iter().filter(|it| it.place().is_some()).map(|it| result("input-error", "error", it));
    let trouble = results.errors.iter().chain(&results.faults);
    let notifications: Vec<_> =
        trouble.map(|it| json!({ "level": "error", "message": text(&it.to_string()) })).collect();
    let rules = RULES.map(|(id, meaning)| json!({ "id": id, "shortDescription": text(meaning) }));
    let run = json!({
        "tool": { "driver": { "name": "cagen", "version": results.cagen_version, "rules": rules } },
        "invocations": [{
            "executionSuccessful": notifications.is_empty() && !results.interrupted,
            "exitCode": results.exit_status,
            "toolExecutionNotifications": notifications,
        }],
        "columnKind": "unicodeCodePoints",
        "results": open.chain(warnings).chain(errors).collect::<Vec<_>>(),
        "properties": { "proved": results.count(Verdict::Proved) },
    });
    serde_json::to_writer_pretty(&mut *out, &json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))?;
    writeln!(out)
}

fn obligation(finding: &Finding) -> Value {
    let mut message = finding.reason.clone().unwrap_or_else(|| Message::plain(""));
    let when = finding.steps.map_or_else(String::new, |_| format!(" {}", terminal::when(finding)));
    message.text = format!("{} is {}{when}: {}", finding.name, finding.verdict, message.text);
    if message.marks.is_empty() {
        message.marks.push(Mark { place: finding.about.place.clone(), label: String::new() });
    }
    let level = if finding.verdict == Verdict::Violated { "error" } else { "warning" };
    let mut result = result(finding.verdict.name(), level, &message);
    result["partialFingerprints"] = json!({ "obligation/v1": finding.name });
    result
}

fn result(rule: &str, level: &str, message: &Message) -> Value {
    let mut locations = message.marks.iter().enumerate().map(|(id, Mark { place, label })| {
        let mut location = json!({ "id": id, "physicalLocation": physical(place) });
        if !label.is_empty() {
            location["message"] = text(label);
        }
        location
    });
    let help = message.help.iter().map(|help| format!("\n{help}")).collect::<String>();
    json!({
        "ruleId": rule,
        "level": level,
        "message": text(&format!("{}{help}", message.text)),
        "locations": Vec::from_iter(locations.next()),
        "relatedLocations": locations.collect::<Vec<_>>(),
    })
}

/// In a SARIF message, braces make a placeholder and `[text](target)` a link.
fn text(plain: &str) -> Value {
    let text = plain.replace('{', "{{").replace('}', "}}");
    json!({ "text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text } })
}

fn physical(place: &Place) -> Value {
    let mut uri = if place.file.starts_with('/') { "file://" } else { "" }.to_owned();
    for byte in place.file.trim_start_matches("./").bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    json!({
        "artifactLocation": { "uri": uri },
        "region": {
            "startLine": place.line,
            "startColumn": place.column,
            "endLine": place.end_line,
            "endColumn": place.end_column,
        },
    })
}
