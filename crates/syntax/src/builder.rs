//! Turns the grammar's pairs into spans and names. `expression` and `items` build the tree with it.

use super::grammar::{Pair, Rule, child, children, list};
use super::tree::Name;
use cagen_source::{Diagnostic, FileId, Span};

/// For one piece of a file, which starts at `offset`.
pub(super) struct Builder {
    pub file: FileId,
    pub offset: usize,
    /// How deeply the expression being built is nested.
    pub depth: usize,
    pub errors: Vec<Diagnostic>,
}

impl Builder {
    pub fn at(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, self.offset + start, self.offset + end)
    }

    /// Up to the last token: a pair's own span may take in the blanks after it.
    pub fn span(&self, pair: &Pair) -> Span {
        let mut last = pair.clone();
        while let Some(inner) = last.clone().into_inner().next_back() {
            last = inner;
        }
        self.at(pair.as_span().start(), last.as_span().end())
    }

    pub fn name(&self, pair: Pair) -> Name {
        Name { text: pair.as_str().to_owned(), span: self.at(pair.as_span().start(), pair.as_span().end()) }
    }

    pub fn unquoted(&self, pair: Pair) -> Name {
        Name { text: pair.as_str().trim_matches('"').to_owned(), ..self.name(pair) }
    }

    pub fn first_name(&self, pair: &Pair) -> Name {
        self.name(child(pair, Rule::name))
    }

    pub fn names(&self, pair: &Pair) -> Vec<Name> {
        list(children(pair, Rule::name).map(|name| self.name(name)))
    }

    /// `name` or `owner.name`.
    pub fn qualified(&self, pair: &Pair) -> (Option<Name>, Name) {
        let mut names = children(pair, Rule::name).map(|name| self.name(name));
        let first = names.next().expect("the grammar demands a name");
        match names.next() {
            Some(second) => (Some(first), second),
            None => (None, first),
        }
    }
}
