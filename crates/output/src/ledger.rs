//! The list of the files that cagen wrote into an output folder.
//!
//! It has one JSON object a line. A line is appended before its file appears, so a killed run leaves no file that the
//! list does not know; later lines replace earlier ones, and a damaged line is passed over.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The part of a model that a file describes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The model's main file, relative to the folder, so that the two can be moved together.
    pub model: String,
    /// A digest of all the model's text.
    pub version: u64,
    pub part: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub file: String,
    /// Of the file's content and, while it is being replaced, of the content before.
    pub digests: Vec<u64>,
    /// Absent for a file about a whole run.
    pub origin: Option<Origin>,
    pub note: String,
    /// The other models whose extracted code has this very file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_with: Vec<String>,
}

pub struct Ledger {
    path: PathBuf,
    pub entries: BTreeMap<String, Entry>,
}

impl Ledger {
    pub fn read(path: &Path) -> Ledger {
        let text = fs::read(path).unwrap_or_default();
        let entries = text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
        // Whatever the list says, nothing outside the folder is ever removed.
        let inside = entries.filter(|entry| Path::new(&entry.file).file_name() == Some(entry.file.as_ref()));
        Ledger { path: path.to_owned(), entries: inside.map(|entry| (entry.file.clone(), entry)).collect() }
    }

    /// Takes in what other runs have written meanwhile.
    pub fn refresh(&mut self) {
        *self = Ledger::read(&self.path);
    }

    pub fn lists(&self, file: &str, content: &[u8]) -> bool {
        self.entries.get(file).is_some_and(|entry| entry.digests.contains(&digest([content])))
    }

    pub fn append(&mut self, entry: Entry) -> io::Result<()> {
        // The leading line break ends a line that a full disk cut short.
        let line = format!("\n{}", serde_json::to_string(&entry)?);
        fs::OpenOptions::new().create(true).append(true).open(&self.path)?.write_all(line.as_bytes())?;
        self.entries.insert(entry.file.clone(), entry);
        Ok(())
    }

    /// The list with one line for each file.
    pub fn compacted(&self) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        for entry in self.entries.values() {
            serde_json::to_writer(&mut text, entry)?;
            text.push(b'\n');
        }
        Ok(text)
    }
}

/// FNV-1a, which unlike the standard hashers gives the same value in every build.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let bytes = parts.into_iter().flat_map(|part| part.iter().chain(&[0xff]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
