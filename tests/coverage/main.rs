//! `cagen mutate` and `cagen tests`.

#[path = "../common/mod.rs"]
mod common;

mod mutants;
mod suites;
