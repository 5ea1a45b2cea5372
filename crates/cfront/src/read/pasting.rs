//! Finds the macros by which one `.c` file changes another when both are included, although a build compiles them apart.

use super::preprocess::Preprocessor;
use cagen_source::{Diagnostic, FileId, Span};
use rucc_base::Symbol;
use rucc_lex::PpToken;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Pasting {
    /// The files that are being read.
    open: Vec<PathBuf>,
    /// The outermost `.c` file among them, with the number of files around it.
    current: Option<(FileId, usize)>,
    /// What each file includes, even to no effect.
    includes: FxHashMap<PathBuf, Vec<PathBuf>>,
    /// The files that the current one would read if it were compiled alone.
    own_files: FxHashSet<PathBuf>,
    changes: FxHashMap<Symbol, Change>,
    /// The names that the current file's code was checked for.
    seen: FxHashSet<Symbol>,
}

/// The latest `#define` or `#undef` of a macro, if it was read for a `.c` file.
struct Change {
    directive: Span,
    file: PathBuf,
    pasted: FileId,
}

impl Pasting {
    pub fn note_include(&mut self, file: &Path) {
        if let Some(includer) = self.open.last() {
            self.includes.entry(includer.clone()).or_default().push(file.to_owned());
        }
        let mut pending = vec![file];
        while let Some(file) = pending.pop().filter(|_| self.current.is_some()) {
            if self.own_files.insert(file.to_owned()) {
                pending.extend(self.includes.get(file).into_iter().flatten().map(PathBuf::as_path));
            }
        }
    }

    pub fn enter(&mut self, path: &Path, file: Option<FileId>) {
        if let (None, Some(file)) = (self.current, file.filter(|_| path.extension().is_some_and(|it| it == "c"))) {
            self.current = Some((file, self.open.len()));
            (self.own_files, self.seen) = Default::default();
        }
        self.open.push(path.to_owned());
    }

    pub fn leave(&mut self) {
        self.open.pop();
        self.current = self.current.filter(|&(_, around)| around < self.open.len());
    }

    pub fn note_change(&mut self, name: Symbol, directive: Span) {
        match (self.current, self.open.last()) {
            (Some((pasted, _)), Some(file)) => {
                self.changes.insert(name, Change { directive, file: file.clone(), pasted })
            }
            _ => self.changes.remove(&name),
        };
    }
}

impl Preprocessor<'_> {
    /// Code may use a macro from another file's header, since alone it would not compile. A condition would, and differ.
    pub(super) fn check_pasting(&mut self, tokens: &[PpToken], is_condition: bool) {
        let Some((current, _)) = self.pasting.current else { return };
        let mut seen = if is_condition { FxHashSet::default() } else { std::mem::take(&mut self.pasting.seen) };
        for (name, at) in self.reach(tokens, &mut seen) {
            let Some(change) = self.pasting.changes.get(&name).filter(|it| it.pasted != current) else { continue };
            let is_in_header = change.directive.file != change.pasted;
            let differs =
                self.macros.is_defined(name) && (is_condition || !is_in_header) || is_condition && !is_in_header;
            if differs && !self.pasting.own_files.contains(&change.file) {
                let [from, to] = [change.pasted, current].map(|file| self.sources.file(file).path.display());
                let message = format!("the macro `{}` of {from} changes {to}", self.interner.resolve(name));
                let error = Diagnostic::error(self.positions.span(at), message)
                    .with_related(change.directive, "it is set here")
                    .with_help(
                        "a build compiles them apart: write `source \"FILE.c\"` for each, in place of its `#include`",
                    );
                self.findings.errors.push(error);
                self.pasting.changes.remove(&name);
            }
        }
        if !is_condition {
            self.pasting.seen = seen;
        }
    }
}
