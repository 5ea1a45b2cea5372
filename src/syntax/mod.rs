//! Text to a tree with spans. Nothing here knows what a name refers to.

mod doc_comment;
mod errors;
mod expression;
mod items;
mod number;
mod reader;
mod tree;

pub use doc_comment::doc_comment;
pub use errors::{CONTRACT_WORDS, ITEM_WORDS, REACTOR_WORDS};
pub use reader::{Grammar, Rule, parse};
pub use tree::*;
