//! The built-in checker: against exhaustive search, against wrong evidence, and on the benchmark's families.

mod buffers;
#[path = "../common/mod.rs"]
mod common;
mod differential;
mod families;
mod firmware;
mod floats;
mod folding;
mod kernel;
mod random;
mod rewriting;
mod swarm;
mod symbolic;
mod verdicts;
mod wide;
