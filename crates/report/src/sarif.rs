//! Results as SARIF 2.1.0, which code-scanning services show beside the source.

mod line_hash;

use super::results::NOTHING_VERIFIED;
use super::{Finding, Mark, Message, Place, Results, Verdict, assumption_lines, terminal};
use line_hash::line_hashes;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, Path};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Each with its meaning in brief and in full, and what to do about it.
const RULES: [[&str; 4]; 6] = [
    [
        "violated",
        "Some run violates the obligation.",
        "Inputs were found on which a guarantee, an assumption of an instance or a property fails, or on which the C has a run-time error.",
        "`cagen verify --only NAME MODEL` shows the run step by step, and `--output DIR` writes it as a C program to debug.",
    ],
    [
        "vacuous",
        "The obligation holds only because nothing is checked.",
        "No run keeps the assumptions, so the guarantees are never asked for.",
        "Look for assumptions that contradict each other or the initial values.",
    ],
    [
        "bounded",
        "No violation was found up to a depth, which is no proof.",
        "An external checker explored a fixed number of steps. Longer runs were not checked.",
        "Add `--checker builtin` to look for a proof, or raise `--depth`.",
    ],
    [
        "unknown",
        "An obligation, or a search for a warning, was not decided.",
        "A limit was reached, the C is not modelled, or a checker is missing, failed or disagrees.",
        "The message names the cause. For a limit, raise `--timeout` or `--memory`.",
    ],
    [
        "contract-warning",
        "A contract probably does not say what was meant.",
        "A part of a contract is never used, cannot be met, or lets the contract be released by accident. A proof against it promises less than it seems to.",
        "Follow the example run in the message. `cagen lint` looks for more.",
    ],
    [
        "input-error",
        "The model has an error.",
        "The model or its C cannot be read, so nothing was verified.",
        "Mend it; `cagen check MODEL` lists the errors without verifying.",
    ],
];

/// A proved obligation is no result: services would list it as an alert.
pub fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    let mut alerts = Alerts::default();
    results.obligations.iter().filter(|it| it.verdict != Verdict::Proved).for_each(|it| alerts.add_obligation(it));
    let warning_level = if results.deny_warnings { "error" } else { "warning" };
    results.warnings.iter().for_each(|it| _ = alerts.add("contract-warning", warning_level, it));
    results.unsettled.iter().for_each(|it| _ = alerts.add("unknown", "note", it));
    results.errors.iter().filter(|it| it.place().is_some()).for_each(|it| _ = alerts.add("input-error", "error", it));
    let nothing = results.verified_nothing().then(|| Message::plain(NOTHING_VERIFIED));
    let trouble = results.errors.iter().chain(&results.faults).chain(&nothing);
    let notifications: Vec<_> =
        trouble.map(|it| json!({ "level": "error", "message": text(&it.to_string()) })).collect();
    let rules = RULES.map(|[id, brief, full, help]| {
        json!({ "id": id, "shortDescription": text(brief), "fullDescription": text(full), "help": text(help) })
    });
    let assuming = results.obligations.iter().filter(|finding| !finding.assumptions.is_empty());
    let assumed = assuming.map(|finding| (finding.name.clone(), json!(assumption_lines(&finding.assumptions))));
    let run = json!({
        "tool": { "driver": { "name": "cagen", "version": results.cagen_version, "rules": rules } },
        "invocations": [{
            "executionSuccessful": notifications.is_empty() && !results.interrupted,
            "exitCode": results.exit_status,
            "toolExecutionNotifications": notifications,
        }],
        "columnKind": "unicodeCodePoints",
        "results": alerts.results,
        "properties": {
            "proved": results.count(Verdict::Proved),
            "targets": results.targets,
            "targetsLeftOut": results.targets_left_out.iter().map(Message::to_string).collect::<Vec<_>>(),
            "assumes": assumed.collect::<serde_json::Map<_, _>>(),
        },
    });
    serde_json::to_writer_pretty(&mut *out, &json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))?;
    writeln!(out)
}

#[derive(Default)]
struct Alerts {
    results: Vec<Value>,
    /// By file. There are none for one that cannot be read again, such as a pipe.
    line_hashes: FxHashMap<String, Vec<String>>,
}

impl Alerts {
    /// A requirement that only shares the obligation's lack of a verdict is no alert of its own.
    fn add_obligation(&mut self, finding: &Finding) {
        let property = finding.requirements.first().filter(|_| finding.about.contract.is_none());
        self.add_finding(finding, property.map_or("", |it| &it.text));
        let is_news = |verdict| verdict == Verdict::Violated || ![Verdict::Proved, finding.verdict].contains(&verdict);
        for (requirement, part) in finding.of_requirements().filter(|(_, part)| is_news(part.verdict)) {
            self.add_finding(&part, &requirement.text);
        }
        finding.of_other_failures().for_each(|part| self.add_finding(&part, ""));
    }

    /// `stated` is the text of its requirement, if it has one.
    fn add_finding(&mut self, finding: &Finding, stated: &str) {
        let mut message = finding.reason.clone().unwrap_or_else(|| Message::plain(""));
        let when = finding.steps.map_or_else(String::new, |_| format!(" {}", terminal::when(finding)));
        let targets = terminal::list(finding.targets.iter().cloned());
        let on = if targets.is_empty() { targets } else { format!(" on {targets}") };
        message.text = format!("{} is {}{when}{on}: {}", finding.name, finding.verdict, message.text);
        if !stated.is_empty() {
            message.text += &format!("\n{stated}");
        }
        if message.marks.is_empty() {
            message.marks.push(Mark { place: finding.about.place.clone(), label: String::new() });
        }
        let level = if finding.verdict == Verdict::Violated { "error" } else { "warning" };
        self.add(finding.verdict.name(), level, &message)["partialFingerprints"]["obligation/v1"] = json!(finding.name);
    }

    fn add(&mut self, rule: &str, level: &str, message: &Message) -> &mut Value {
        let mut result = result(rule, level, message);
        if let Some(hash) = message.place().and_then(|place| self.line_hash(place)) {
            result["partialFingerprints"] = json!({ "primaryLocationLineHash": hash });
        }
        self.results.push(result);
        self.results.last_mut().expect("it was just added")
    }

    fn line_hash(&mut self, place: &Place) -> Option<&String> {
        let hashes = self.line_hashes.entry(place.file.clone()).or_insert_with_key(|file| {
            let bytes = Path::new(file).is_file().then(|| std::fs::read(file).ok()).flatten();
            bytes.map_or_else(Vec::new, |bytes| line_hashes(&String::from_utf8_lossy(&bytes)))
        });
        hashes.get(place.line.checked_sub(1)?)
    }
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
    let (file, is_absolute) = (place.file.replace(MAIN_SEPARATOR, "/"), Path::new(&place.file).is_absolute());
    let mut uri = if is_absolute { "file:///" } else { "" }.to_owned();
    for byte in file.trim_start_matches("./").trim_start_matches('/').bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) || (is_absolute && byte == b':') {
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
