//! Results, and their forms for people and for other programs.

mod assumption;
mod cause;
pub mod csv;
mod decimals;
mod evidence;
pub mod html;
pub mod json;
pub mod junit;
mod merge;
mod message;
mod progress;
mod recording;
mod requirement;
mod results;
pub mod sarif;
pub mod terminal;
pub mod vcd;

pub use assumption::{Assumed, Assumption, assumption_lines};
pub use cause::cause;
pub use evidence::{Configuration, SourceDigest};
pub use merge::merge;
pub use message::{Mark, Message, Place};
pub use progress::{Check, Example, NamedValue, Progress, Work};
pub use recording::*;
pub use requirement::{OtherFailure, Requirement};
pub use results::*;

/// The name of the built-in checker in results and on the command line.
pub const BUILT_IN: &str = "builtin";

/// Keeps the first of equal items, in order.
pub fn remove_repeats<T: Clone + Eq + std::hash::Hash>(items: &mut Vec<T>) {
    let mut seen = rustc_hash::FxHashSet::default();
    items.retain(|item| seen.insert(item.clone()));
}
