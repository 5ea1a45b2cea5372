//! Targets and builds, against the real cross compilers.

mod build;
#[path = "../common/mod.rs"]
mod common;
mod cross;
mod extracted;
mod known;
mod program;
mod reading;
