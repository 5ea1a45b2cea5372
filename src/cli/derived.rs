//! Writes the one file that a command derives from a model.

use super::Refusal;
use super::output::Target;
use crate::model::Model;
use crate::output::Inputs;
use crate::report::Status;
use std::path::Path;

pub fn write(model: &Model, path: &Path, text: &str) -> Result<Status, Refusal> {
    Target::new(path, &Inputs::of(&model.sources))?.write(|out| out.write_all(text.as_bytes()))?;
    Ok(Status::Success)
}
