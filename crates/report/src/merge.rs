//! The results of the parts of one job, as one.

use super::terminal::{counted, list};
use super::{Finding, Message, Results, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;

/// Each part comes with the name of its file. A missing part and parts of different jobs are errors in the result.
pub fn merge(parts: Vec<(String, Results)>) -> Results {
    let mut merged = Results::new();
    let mut findings: FxHashMap<String, Finding> = FxHashMap::default();
    let mut first_source = String::new();
    for (source, part) in parts {
        if merged.fingerprint.is_empty() {
            (merged.fingerprint, merged.files) = (part.fingerprint, part.files);
            (merged.uncovered, merged.assumed) = (part.uncovered, part.assumed);
            (merged.targets, merged.targets_left_out) = (part.targets, part.targets_left_out);
            (merged.sources, merged.configuration) = (part.sources, part.configuration);
            first_source = source;
        } else if part.fingerprint != merged.fingerprint && !part.fingerprint.is_empty() {
            let error = format!("{source} and {first_source} are about different models or configurations");
            merged
                .errors
                .push(Message::plain(error).with_help("run all parts on the same files with the same options"));
            continue;
        }
        for finding in part.obligations {
            match findings.entry(finding.name.clone()) {
                Entry::Vacant(entry) => drop(entry.insert(finding)),
                Entry::Occupied(mut entry) => merged.faults.extend(keep_stronger(entry.get_mut(), finding)),
            }
        }
        merged.skipped.extend(part.skipped);
        merged.excluded.extend(part.excluded);
        merged.warnings.extend(part.warnings);
        merged.unsettled.extend(part.unsettled);
        merged.skimmed.extend(part.skimmed);
        merged.errors.extend(part.errors);
        merged.faults.extend(part.faults);
        merged.deny_warnings |= part.deny_warnings;
        merged.seconds += part.seconds;
    }
    let mut named: FxHashSet<_> = findings.keys().cloned().collect();
    for names in [&mut merged.skipped, &mut merged.excluded] {
        names.retain(|name| named.insert(name.clone()));
    }
    super::remove_repeats(&mut merged.skimmed);
    for messages in [&mut merged.warnings, &mut merged.unsettled, &mut merged.errors, &mut merged.faults] {
        super::remove_repeats(messages);
    }
    if !merged.skipped.is_empty() {
        let (count, names) = (counted(merged.skipped.len(), "obligation"), list(merged.skipped.iter().cloned()));
        merged.errors.push(Message::plain(format!("a part is missing: there is no result for {count}: {names}")));
    }
    merged.obligations = findings.into_values().collect();
    merged.obligations.sort_by_key(|finding| finding.about.number);
    merged
}

/// Keeps the more telling of two results for one obligation, such as a rerun with more time. Returns a fault if
/// they contradict each other.
fn keep_stronger(kept: &mut Finding, mut other: Finding) -> Option<Message> {
    let strength = |finding: &Finding| match finding.verdict {
        Verdict::Unknown => (0, None),
        Verdict::Bounded => (1, finding.depth),
        Verdict::Proved => (2, None),
        Verdict::Vacuous => (3, None),
        Verdict::Violated => (4, finding.steps.map(|steps| usize::MAX - steps)),
    };
    if strength(&other) > strength(kept) {
        std::mem::swap(kept, &mut other);
    }
    let contradiction = match other.verdict {
        Verdict::Proved | Verdict::Vacuous => kept.verdict != other.verdict,
        Verdict::Bounded => kept.steps.is_some() && kept.steps <= other.depth,
        Verdict::Violated | Verdict::Unknown => false,
    };
    let text = format!("{}: one part says {} and another {}", kept.name, kept.verdict, other.verdict);
    contradiction.then(|| Message::plain(text))
}
