//! Runs a step on concrete values, which come from a log or from a seeded generator.

pub mod execute;
pub mod random;
pub mod samples;
