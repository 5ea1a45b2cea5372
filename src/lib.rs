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

pub use cagen_cfront::{Options, Target};
pub use cagen_report::{Counterexample, Finding, Mark, Message, Place, Recording, Results, Status, Verdict};

use cagen_runner::{Budget, Checkers, Settings, threads};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A model that is free of errors.
#[derive(Debug)]
pub struct Model {
    path: PathBuf,
    options: Options,
    checked: cagen_model::Model,
}

/// Reads a `.sys` file and all that it includes, as `cagen check` does.
pub fn load(path: impl AsRef<Path>, options: Options) -> Result<Model, Vec<Message>> {
    let path = path.as_ref().to_owned();
    match threads::with_large_stack(|| cagen_model::load(&path, &options)) {
        Ok(checked) => Ok(Model { path, options, checked }),
        Err(rejected) => Err(rejected.errors.iter().map(|error| Message::new(error, &rejected.sources)).collect()),
    }
}

/// Decides all obligations with the built-in checker, which gets the `timeout` for each. It writes no file.
pub fn verify(model: &Model, timeout: Duration) -> Results {
    let settings = Settings {
        c_options: model.options.clone(),
        checkers: Checkers { built_in: true, external: Vec::new() },
        budget: Budget { timeout, ..Budget::default() },
        ..Settings::default()
    };
    let (started, models) = (Instant::now(), std::slice::from_ref(&model.checked));
    let mut results = Results { files: vec![model.path.to_string_lossy().into_owned()], ..Results::new() };
    let ended =
        threads::with_large_stack(|| cagen_runner::verify(models, &settings, &Default::default(), &mut results));
    results.errors.extend(ended.err());
    results.seconds = started.elapsed().as_secs_f64();
    results.conclude();
    results
}
