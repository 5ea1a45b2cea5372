//! Text to a tree with spans. Nothing here knows what a name refers to.

mod errors;
mod expression;
mod items;
mod number;
mod reader;
mod tree;

pub use reader::parse;
pub use tree::*;
