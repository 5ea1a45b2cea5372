//! What a model declares, and where each name is used. It is made from the syntax alone, so it serves while the
//! model has errors.

use super::resolve;
use cagen_source::{Buffers, Sources, Span};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Contract,
    Reactor,
    Enum,
    Enumerator,
    Define,
    Function,
    Variant,
    /// Also an instance, and a function's parameter.
    Variable,
    /// A quantifier's variable.
    Local,
    Mode,
    Clause,
    /// An invariant, or a property of a reactor.
    Property,
}

pub struct Symbol {
    pub name: String,
    pub kind: Kind,
    pub span: Span,
    /// The item or member that declares it.
    pub extent: Span,
    /// The contract, reactor, function or enum that has it.
    pub owner: Option<SymbolId>,
    /// Its declaration in a few words, such as `input speed : int16`.
    pub signature: String,
    /// For an instance.
    pub reactor: Option<SymbolId>,
}

#[derive(Default)]
pub struct Symbols {
    pub root: PathBuf,
    pub sources: Sources,
    pub symbols: Vec<Symbol>,
    /// Declarations are among them.
    pub uses: Vec<(Span, SymbolId)>,
    /// Variables that a binding ties together because their names are equal.
    pub tied: Vec<[SymbolId; 2]>,
    /// The contracts whose initial modes follow from the spelling.
    pub initial_by_spelling: Vec<SymbolId>,
    /// The blocks of C.
    pub code: Vec<Span>,
    /// The paths of the lines that name other files.
    pub paths: Vec<(Span, String)>,
}

impl Symbols {
    pub fn read(root: &Path, buffers: &Buffers) -> Option<Symbols> {
        let mut sources = Sources::with_buffers(buffers.clone());
        let id = sources.read(root).ok()?;
        let files = cagen_model::read_files(&mut sources, id, &mut Vec::new());
        let symbols = resolve::names(&files, &sources);
        Some(Symbols { root: root.to_owned(), sources, ..symbols })
    }

    pub fn all(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.symbols.iter().enumerate().map(|(index, symbol)| (SymbolId(index), symbol))
    }

    pub fn at(&self, cursor: Span) -> Option<(Span, SymbolId)> {
        self.uses.iter().copied().find(|&(span, _)| covers(span, cursor))
    }

    /// The symbol, and all that bindings tie to it.
    pub fn tied_to(&self, symbol: SymbolId) -> Vec<SymbolId> {
        let mut group = vec![symbol];
        while let Some(&[a, b]) = self.tied.iter().find(|[a, b]| group.contains(a) != group.contains(b)) {
            group.push(if group.contains(&a) { b } else { a });
        }
        group
    }

    pub fn uses_of<'a>(&'a self, group: &'a [SymbolId]) -> impl Iterator<Item = Span> {
        self.uses.iter().filter(|(_, symbol)| group.contains(symbol)).map(|&(span, _)| span)
    }

    /// The letters, digits and underscores around the cursor.
    pub fn word_at(&self, cursor: Span) -> Span {
        let text = &self.sources.file(cursor.file).text;
        let (before, after) = text.split_at(cursor.start as usize);
        let start = before.trim_end_matches(is_in_word).len();
        Span::new(cursor.file, start, text.len() - after.trim_start_matches(is_in_word).len())
    }
}

impl std::ops::Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0]
    }
}

pub fn covers(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}

pub fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The words of C text with their offsets, but not those in comments and literals or after `.` and `->`.
pub fn c_names(text: &str) -> Vec<(usize, &str)> {
    let (mut names, mut at, mut is_member) = (Vec::new(), 0, false);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let through = |close: &str| rest[2..].find(close).map_or(rest.len(), |end| 2 + end + close.len());
        let length = match first {
            '/' if rest.starts_with("//") => through("\n"),
            '/' if rest.starts_with("/*") => through("*/"),
            '"' | '\'' => {
                let mut escaped = true;
                let closes = |c| {
                    !std::mem::replace(&mut escaped, false)
                        && (c == first || c == '\n' || {
                            escaped = c == '\\';
                            false
                        })
                };
                rest.find(closes).map_or(rest.len(), |end| end + 1)
            }
            '-' if rest.starts_with("->") => 2,
            _ if is_in_word(first) => rest.len() - rest.trim_start_matches(is_in_word).len(),
            _ => first.len_utf8(),
        };
        let token = &rest[..length];
        names.extend((is_in_word(first) && !is_member).then_some((at, token)));
        is_member = matches!(token, "." | "->") || (is_member && first.is_whitespace());
        at += length;
    }
    names
}
