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
