//! The `///` comment above a declaration.

use cagen_source::{Sources, Span};

/// Its lines joined by blanks; empty if there is none. Of declarations that share a line, the first has it.
pub fn doc_comment(sources: &Sources, declaration: Span) -> String {
    let before = &sources.file(declaration.file).text[..declaration.start as usize];
    let mut lines = before.rsplit('\n').map(str::trim);
    if lines.next() != Some("") {
        return String::new();
    }
    let mut comment: Vec<&str> =
        lines.map_while(|line| line.strip_prefix("///").filter(|rest| !rest.starts_with('/'))).map(str::trim).collect();
    comment.reverse();
    comment.join(" ")
}
