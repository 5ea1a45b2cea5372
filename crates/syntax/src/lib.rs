//! Text to a tree with spans. Nothing here knows what a name refers to.

mod builder;
mod doc_comment;
mod errors;
mod expression;
mod grammar;
mod items;
mod number;
mod reader;
mod tree;
mod words;

pub use doc_comment::doc_comment;
pub use errors::{CONTRACT_WORDS, ITEM_WORDS, REACTOR_WORDS, clock};
pub use grammar::{Grammar, Rule};
pub use number::show_time;
pub use reader::parse;
pub use tree::*;
pub use words::{one_line, words};
