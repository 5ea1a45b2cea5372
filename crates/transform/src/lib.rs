//! Models printed as models: formatted, sliced to a configuration, multiplied out, or made from a C module.

mod format;
mod product;
mod scaffold;
mod slice;
mod tokens;

pub use format::format;
pub use product::construct;
pub use scaffold::{Module, Order};
pub use slice::slice;

use cagen_model::Model;
use cagen_source::Span;
use cagen_syntax::{Block, Item, Spanned};

/// The text of `span` with each of the `edits`, which are in order and inside it, put in place of its own span.
fn edited<S: AsRef<str>>(model: &Model, span: Span, edits: &[(Span, S)]) -> String {
    let (mut text, mut start) = (String::new(), span.start);
    for (old, new) in edits {
        text += model.sources.text(Span { start, end: old.start, ..span });
        text += new.as_ref();
        start = old.end;
    }
    text + model.sources.text(Span { start, ..span })
}

fn items(model: &Model) -> impl Iterator<Item = &Spanned<Item>> {
    model.files.iter().flat_map(|file| &file.items)
}

/// In the order of [`Model::contracts`].
fn contract_blocks(model: &Model) -> impl Iterator<Item = &Block> {
    items(model).filter_map(|item| if let Item::Contract(block) = &item.node { Some(block) } else { None })
}

/// The words of a text that has no string literals, without its comments.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let stretches = std::iter::from_fn(move || {
        let opens = |&(at, _): &(usize, &str)| text[at + 1..].starts_with(['/', '*']);
        let Some((at, _)) = text.match_indices('/').find(opens) else {
            return (!text.is_empty()).then(|| std::mem::take(&mut text));
        };
        let (before, close) = (&text[..at], if text[at..].starts_with("//") { "\n" } else { "*/" });
        text = text[at + 2..].split_once(close).map_or("", |(_, rest)| rest);
        Some(before)
    });
    stretches
        .flat_map(|text| text.split(|c: char| c.is_whitespace() || c == '\u{feff}'))
        .filter(|word| !word.is_empty())
}

/// An expression on one line, without its comments.
pub fn one_line(text: &str) -> String {
    words(text).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn comments_are_no_words() {
        assert_eq!(super::one_line("a /* // */ /\tb // /*\n&c/**/|d //"), "a / b &c |d");
    }
}
