//! Runs a step on concrete values, which come from a log or from a seeded generator.

mod cell;
pub mod execute;
mod folds;
mod follower;
mod header;
pub mod log;
mod progression;
pub mod random;
pub mod sheet;
pub mod story;
