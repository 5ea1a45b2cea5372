//! The files that `#include` reads, and the way back from the preprocessor's positions to the model's.

use super::headers::{SYSTEM_DIR, standard_header};
use crate::cfront::limits::MAX_INCLUDED_BYTES;
use crate::source::{FileId, Sources, Span};
use rucc_diag::{SourceBytes, SourceMap};
use rustc_hash::FxHashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

/// Each `#include` counts as at least this many bytes, so that the limit also bounds their number.
const SMALLEST_FILE: usize = 1024;

/// The lexer panics on some texts that end in a backslash and a line break.
pub fn padded(text: &str) -> String {
    format!("{text}\n\n")
}

#[derive(Debug)]
pub struct Files<'a>(Mutex<Opened<'a>>);

#[derive(Debug)]
pub struct Opened<'a> {
    pub sources: &'a mut Sources,
    pub by_path: FxHashMap<PathBuf, (FileId, SourceBytes)>,
    pub bytes: usize,
    /// Why a file that exists could not be read.
    pub failures: Vec<String>,
    pub partial_header: bool,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a mut Sources) -> Files<'a> {
        let by_path = FxHashMap::default();
        Files(Mutex::new(Opened { sources, by_path, bytes: 0, failures: Vec::new(), partial_header: false }))
    }

    pub fn opened(&self) -> MutexGuard<'_, Opened<'a>> {
        self.0.lock().expect("one thread reads the files")
    }
}

impl rucc_session::FileSystem for Files<'_> {
    fn read(&self, path: &Path) -> io::Result<SourceBytes> {
        let mut opened = self.opened();
        if opened.bytes > MAX_INCLUDED_BYTES {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        let bytes = if let Ok(name) = path.strip_prefix(SYSTEM_DIR) {
            let header = name.to_str().and_then(standard_header).ok_or(io::ErrorKind::NotFound)?;
            opened.partial_header |= header.partial;
            SourceBytes::new(header.text)
        } else if let Some((_, bytes)) = opened.by_path.get(path) {
            bytes.clone()
        } else if path.is_file() {
            let read = opened.sources.read(path);
            let file = read.inspect_err(|why| opened.failures.push(format!("{}: {why}", path.display())))?;
            let bytes = SourceBytes::new(padded(&opened.sources.file(file).text));
            opened.by_path.insert(path.to_owned(), (file, bytes.clone()));
            bytes
        } else {
            return Err(io::ErrorKind::NotFound.into());
        };
        opened.bytes += bytes.len().max(SMALLEST_FILE);
        Ok(bytes)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        let is_included = self.opened().by_path.contains_key(path);
        is_included.then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.to_owned())
    }
}

/// Where a text that the preprocessor reads comes from.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// It is this part of a user's file.
    Text(Span),
    /// It is generated; all of it is blamed on this place.
    Generated(Span),
}

#[derive(Debug, Default)]
pub struct Positions {
    pub map: SourceMap,
    /// For each file of `map`.
    pub origins: Vec<Origin>,
}

impl Positions {
    pub fn span(&self, span: rucc_diag::Span) -> Span {
        let Some(file) = self.map.lookup_file(span.lo) else { return Span::default() };
        match self.origins[file.index()] {
            Origin::Generated(cause) => cause,
            Origin::Text(text) => {
                let start = self.map.file(file).start;
                let inside = |position: u32| text.start.saturating_add(position.saturating_sub(start)).min(text.end);
                Span { file: text.file, start: inside(span.lo), end: inside(span.hi) }
            }
        }
    }

    /// The extent of the last text that was not read through `#include`.
    pub fn latest_block(&self) -> rucc_diag::Span {
        let file = self.map.files().iter().rfind(|file| file.included_from.is_none());
        file.map_or(rucc_diag::Span::DUMMY, |file| rucc_diag::Span::new(file.start, file.end))
    }

    pub fn is_generated(&self, span: rucc_diag::Span) -> bool {
        self.map.lookup_file(span.lo).is_none_or(|file| matches!(self.origins[file.index()], Origin::Generated(_)))
    }
}
