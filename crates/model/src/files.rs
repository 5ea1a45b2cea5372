//! Follows `include` lines.

use cagen_source::{Diagnostic, FileId, Sources};
use cagen_syntax::{File, Item};
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

const MAX_INCLUDE_DEPTH: usize = 200;

/// Each file once, after those that it includes.
pub fn read(sources: &mut Sources, root: FileId, errors: &mut Vec<Diagnostic>) -> Vec<File> {
    let seen = sources.file(root).path.canonicalize().into_iter().collect();
    let mut reader = Reader { sources, errors, seen, files: Vec::new() };
    reader.visit(root, 0);
    reader.files
}

pub(super) fn unread_words(files: &[File], sources: &Sources) -> HashSet<String> {
    let texts = files.iter().flat_map(|file| &file.unread).map(|&span| sources.text(span));
    let words = texts.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("cannot read `{}`: {error}", path.display())
}

struct Reader<'a> {
    sources: &'a mut Sources,
    errors: &'a mut Vec<Diagnostic>,
    seen: HashSet<PathBuf>,
    files: Vec<File>,
}

impl Reader<'_> {
    fn visit(&mut self, id: FileId, depth: usize) {
        let mut file = cagen_syntax::parse(self.sources, id, self.errors);
        for item in &file.items {
            let Item::Include(name) = &item.node else { continue };
            let path = self.sources.file(id).path.parent().unwrap_or(Path::new("")).join(&name.text);
            if let Err(error) = self.include(&path, depth + 1) {
                self.errors.push(Diagnostic::error(name.span, unreadable(&path, &error)));
                file.is_beyond_checking = true;
            }
        }
        self.files.push(file);
    }

    fn include(&mut self, path: &Path, depth: usize) -> io::Result<()> {
        if self.seen.insert(path.canonicalize()?) {
            if depth > MAX_INCLUDE_DEPTH {
                return Err(io::Error::other(format!("it is over the include depth limit of {MAX_INCLUDE_DEPTH}")));
            }
            let id = self.sources.read(path)?;
            self.visit(id, depth);
        }
        Ok(())
    }
}
