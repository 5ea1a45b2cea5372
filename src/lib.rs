//! A verifier for mode-based embedded software: [`load`] a model, [`verify`] it, and read the [`Results`].
//!
//! ```
//! use cagen::{Options, Verdict};
//! use std::time::Duration;
//!
//! let model = cagen::load("examples/counter/Broken.sys", Options::default()).expect("the model has no errors");
//! let results = cagen::verify(&model, Duration::from_secs(60));
//! let failed = results.obligations.iter().find(|it| it.verdict == Verdict::Violated).expect("the counter is broken");
//! println!("{} fails in step {:?}", failed.name, failed.steps);
//! assert!(failed.counterexample.is_some());
//! ```
//!
//! The results serialise to the JSON of `cagen verify --format json`, which the manual describes.

mod api;

pub use api::{Model, load, verify};
pub use cfront::{Options, Target};
pub use report::{Counterexample, Finding, Mark, Message, Place, Recording, Results, Status, Verdict};

// No part of the API: the program, the tests and the fuzzers reach in here. `docs/architecture.md` maps these.
#[doc(hidden)]
pub mod cfront;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod coverage;
#[doc(hidden)]
pub mod declaration;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod draw;
#[doc(hidden)]
pub mod emit;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod extract;
#[doc(hidden)]
pub mod ir;
#[doc(hidden)]
pub mod kernel;
#[doc(hidden)]
pub mod lsp;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod obligation;
#[doc(hidden)]
pub mod os;
#[doc(hidden)]
pub mod output;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod runner;
#[doc(hidden)]
pub mod simulation;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod transform;
