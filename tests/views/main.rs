//! The commands that show a model in another form: as a model, as C, as a diagram and as a report.

#[path = "../common/mod.rs"]
mod common;

mod browser;
mod code;
mod construct;
mod diagrams;
mod fmt;
mod report;
mod slice;

use cagen_model::Model;
use common::has;
use std::path::Path;

/// A model of `examples/` or `tests/cases/` that has no error.
struct Sample {
    path: String,
    model: Model,
    /// Options that leave no variant or version open.
    selection: Vec<String>,
}

impl Sample {
    fn load(path: &Path) -> Option<Sample> {
        let model = cagen_model::load(path, &Default::default()).ok()?;
        let variants = model.families.iter().map(|family| format!("--variant={}", family.variants.last().unwrap()));
        let selection = variants.chain(["--model-version=v2.0".to_owned()]).collect();
        Some(Sample { path: path.to_str().unwrap().to_owned(), model, selection })
    }

    /// `words`, then the selection and the model's path.
    fn arguments<'a>(&'a self, words: &[&'a str]) -> Vec<&'a str> {
        words.iter().copied().chain(self.selection.iter().map(String::as_str)).chain([self.path.as_str()]).collect()
    }
}

fn samples() -> Vec<Sample> {
    let list = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let folders =
        list(&common::project_path("examples")).chain(["tests/cases", "tests/views"].map(common::project_path));
    let mut paths: Vec<_> =
        folders.flat_map(|it| list(&it)).filter(|it| it.extension().is_some_and(|it| it == "sys")).collect();
    paths.sort();
    let samples: Vec<_> = paths.iter().filter_map(|path| Sample::load(path)).collect();
    assert!(samples.len() > 40);
    samples
}

/// A composition with arrays, enums, ghosts, functions, delays, and names that clash.
fn plant() -> Sample {
    Sample::load(&common::project_path("tests/views/plant.sys")).unwrap()
}
