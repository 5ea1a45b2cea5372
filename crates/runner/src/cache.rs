//! Each obligation's last proof or trace, kept in the output folder. An entry is used only for the same content,
//! and is checked again even then, so a stale or damaged one costs time and nothing else.

use cagen_engine::{Evidence, Limits, Outcome};
use cagen_ir::System;
use cagen_output::Folder;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    /// A digest of the trace, if it is a shortest one. A replay cannot confirm that, so the claim counts only for the
    /// trace that it was made for.
    shortest: Option<String>,
    evidence: Evidence,
}

pub struct Cache<'a> {
    folder: &'a Folder,
    file: String,
    entry: Option<Entry>,
    /// The key of the system that was last asked about.
    key: String,
}

impl<'a> Cache<'a> {
    pub fn open(folder: &'a Folder, stem: &str) -> Cache<'a> {
        let file = format!("{stem}.json");
        let entry = folder.read_cached(&file).and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Cache { folder, file, entry, key: String::new() }
    }

    pub fn recall(&mut self, system: &System, limits: &Limits) -> Option<Outcome> {
        self.key = cagen_engine::key(system);
        let entry = self.entry.take_if(|entry| entry.key == self.key)?;
        let mut outcome = entry.evidence.recheck(system, limits)?;
        let seal = self.seal(&outcome);
        if let Outcome::Violated { shortest, .. } = &mut outcome {
            *shortest = entry.shortest == seal;
        }
        // If the digest is that of another trace, the entry is damaged. A new search then finds a shortest trace again.
        Some(outcome).filter(|_| entry.shortest.is_none() || entry.shortest == seal)
    }

    /// Keeps the outcome for the system that was last asked about.
    pub fn keep(&self, outcome: &Outcome) -> anyhow::Result<()> {
        let Some(evidence) = Evidence::of(outcome) else { return Ok(()) };
        let shortest = self.seal(outcome).filter(|_| matches!(outcome, Outcome::Violated { shortest: true, .. }));
        self.folder.write_cached(&self.file, &serde_json::to_vec(&Entry { key: self.key.clone(), shortest, evidence })?)
    }

    fn seal(&self, outcome: &Outcome) -> Option<String> {
        let Outcome::Violated { trace, .. } = outcome else { return None };
        Some(super::digest((&self.key, trace)))
    }
}
