//! What other programs may rely on: load a model, verify it, and read the results.

use crate::cfront::Options;
use crate::report::{Message, Results};
use crate::runner::{self, Budget, Checkers, Settings, threads};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A model that is free of errors.
#[derive(Debug)]
pub struct Model {
    path: PathBuf,
    options: Options,
    checked: crate::model::Model,
}

/// Reads a `.sys` file and all that it includes, as `cagen check` does.
pub fn load(path: impl AsRef<Path>, options: Options) -> Result<Model, Vec<Message>> {
    let path = path.as_ref().to_owned();
    match threads::with_large_stack(|| crate::model::load(&path, &options)) {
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
    let ended = threads::with_large_stack(|| runner::verify(models, &settings, &Default::default(), &mut results));
    results.errors.extend(ended.err());
    results.seconds = started.elapsed().as_secs_f64();
    results.conclude();
    results
}
