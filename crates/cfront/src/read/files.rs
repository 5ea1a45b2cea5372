//! Finds and opens the files that `#include` names.

use super::headers::standard_header;
use crate::{Flags, Target};
use cagen_source::{FileId, Sources};
use rucc_diag::SourceBytes;
use std::io;
use std::path::{Path, PathBuf};

/// The folder that the built-in headers pretend to be in.
pub const BUILT_IN: &str = "<cagen>";
/// These are ours even if the compiler's headers are read, because the checker knows what their macros expand to.
const ALWAYS_BUILT_IN: [&str; 2] = ["assert.h", "stdatomic.h"];

/// The lexer panics on some texts that end in a backslash and a line break.
pub fn padded(text: &str) -> SourceBytes {
    SourceBytes::new(format!("{text}\n\n"))
}

/// In the order of the search.
pub struct Folders(Vec<(PathBuf, Shelf)>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shelf {
    /// A user's folder that only `#include "…"` searches.
    Quoted,
    User,
    Compiler,
    BuiltIn,
}

#[derive(Clone)]
pub struct Found {
    pub path: PathBuf,
    pub shelf: Shelf,
    /// The folder at which `#include_next` goes on.
    pub next: usize,
}

/// The operand of `#include` or `__has_include`.
pub struct HeaderName {
    pub name: String,
    pub is_angled: bool,
    /// `#include_next`.
    pub is_next: bool,
}

impl HeaderName {
    pub fn parse(spelling: &str, is_next: bool) -> Option<HeaderName> {
        let between = |open, close| spelling.strip_prefix(open)?.strip_suffix(close);
        let name = between('<', '>').or(between('"', '"')).filter(|name| !name.is_empty())?;
        Some(HeaderName { name: name.to_owned(), is_angled: spelling.starts_with('<'), is_next })
    }
}

impl Folders {
    pub fn new(flags: &Flags, target: &Target) -> Folders {
        let shelves = [
            (&flags.quote_dirs[..], Shelf::Quoted),
            (&flags.include_dirs, Shelf::User),
            (&flags.system_dirs, Shelf::User),
            (target.header_folders(), Shelf::Compiler),
            (&[BUILT_IN.into()], Shelf::BuiltIn),
            (&flags.last_dirs, Shelf::User),
        ];
        Folders(shelves.iter().flat_map(|&(dirs, shelf)| dirs.iter().map(move |dir| (dir.clone(), shelf))).collect())
    }

    pub fn find(&self, header: &HeaderName, includer: &Found) -> Option<Found> {
        let name = header.name.as_str();
        let beside = includer.path.parent().filter(|_| !header.is_angled && !header.is_next);
        let beside = beside.map(|dir| (dir, includer.shelf, includer.next));
        let folders = self.0.iter().zip(1..).map(|((dir, shelf), next)| (dir.as_path(), *shelf, next));
        let folders = folders.skip(if header.is_next { includer.next } else { 0 });
        let mut candidates = beside.into_iter().chain(folders);
        let (dir, shelf, next) = candidates.find(|&(dir, shelf, _)| match shelf {
            Shelf::BuiltIn => standard_header(name).is_some(),
            Shelf::Quoted if header.is_angled => false,
            Shelf::Compiler if ALWAYS_BUILT_IN.contains(&name) => false,
            _ => dir.join(name).is_file(),
        })?;
        Some(Found { path: dir.join(name), shelf, next })
    }
}

impl Found {
    pub fn new(path: &Path, shelf: Shelf) -> Found {
        Found { path: path.to_owned(), shelf, next: 0 }
    }

    pub fn built_in(name: &str) -> Found {
        Found::new(&Path::new(BUILT_IN).join(name), Shelf::BuiltIn)
    }

    /// A user's file joins `sources`.
    pub fn open(&self, sources: &mut Sources) -> io::Result<(SourceBytes, Option<FileId>)> {
        match self.shelf {
            Shelf::BuiltIn => {
                let name = self.path.strip_prefix(BUILT_IN).ok().and_then(Path::to_str);
                Ok((SourceBytes::new(name.and_then(standard_header).ok_or(io::ErrorKind::NotFound)?), None))
            }
            Shelf::Compiler => Ok((padded(&sources.c_text(&self.path)?), None)),
            Shelf::Quoted | Shelf::User => {
                let file = sources.read_c(&self.path)?;
                Ok((padded(&sources.file(file).text), Some(file)))
            }
        }
    }
}
