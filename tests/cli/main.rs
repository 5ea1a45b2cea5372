//! The command line, the scheduler and the result formats, through the binary.

#[path = "../common/mod.rs"]
mod common;

mod cache;
mod certify;
mod editor;
mod formats;
mod init;
mod limits;
mod machine;
mod models;
mod overwriting;
mod parts;
mod playback;
mod recipes;
mod stored;
mod targets;
mod terminal;
mod timers;
mod unknown;
mod verdicts;
