//! Results, and their forms for people and for other programs.

pub mod junit;
mod message;
mod recording;
mod results;
pub mod sarif;
pub mod terminal;

pub use message::{Mark, Message, Place};
pub use recording::*;
pub use results::*;

/// The name of the built-in checker in results and on the command line.
pub const BUILT_IN: &str = "builtin";

pub fn write_json(out: &mut dyn std::io::Write, results: &Results) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, results)?;
    writeln!(out)
}
