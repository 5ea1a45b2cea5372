//! The way back from the preprocessor's positions to the user's.

use cagen_source::Span;
use rucc_diag::{SourceBytes, SourceMap};

/// Who wrote a text that the preprocessor reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// A block of a model.
    Model,
    /// A user's C file.
    File,
    /// The predefined macros.
    Compiler,
    /// A built-in header, or one from the compiler's folders.
    Library,
    /// What a model's C sees without including it.
    Prelude,
    /// `-D` on our command line.
    Option,
    /// A model's constants, enums and wrappers, and a compile command's macros.
    Generator,
}

impl Author {
    pub fn is_user(self) -> bool {
        matches!(self, Author::Model | Author::File)
    }

    /// Another compiler or C library may have another text.
    pub fn is_platform(self) -> bool {
        matches!(self, Author::Compiler | Author::Library | Author::Prelude)
    }
}

#[derive(Debug, Default)]
pub struct Positions {
    pub(super) map: SourceMap,
    /// For each file of `map`: a user's text itself, or else the place that all of it is blamed on.
    origins: Vec<(Author, Span)>,
}

impl Positions {
    /// The extent of the new text; none if there is no room.
    pub(super) fn add(&mut self, name: String, text: SourceBytes, author: Author, at: Span) -> Option<rucc_diag::Span> {
        let file = self.map.add_shared(name, text, None).ok()?;
        self.origins.push((author, at));
        let file = self.map.file(file);
        Some(rucc_diag::Span::new(file.start, file.end))
    }

    pub fn span(&self, span: rucc_diag::Span) -> Span {
        let Some(file) = self.map.lookup_file(span.lo) else { return Span::default() };
        let ((author, text), start) = (self.origins[file.index()], self.map.file(file).start);
        let inside = |position: u32| text.start.saturating_add(position.saturating_sub(start)).min(text.end);
        if author.is_user() { Span { file: text.file, start: inside(span.lo), end: inside(span.hi) } } else { text }
    }

    pub(super) fn author(&self, span: rucc_diag::Span) -> Author {
        self.map.lookup_file(span.lo).map_or(Author::Generator, |file| self.origins[file.index()].0)
    }

    /// Whether the text is not the user's.
    pub fn is_generated(&self, span: rucc_diag::Span) -> bool {
        !self.author(span).is_user()
    }
}
