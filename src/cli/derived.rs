//! Writes the one file that a command derives from a model.

use super::Refusal;
use super::options::CodeOptions;
use super::output::Target;
use cagen_report::Status;
use std::path::Path;

pub fn write(code: &CodeOptions, path: &Path, text: &str) -> Result<Status, Refusal> {
    Target::new(path, &code.read.inputs())?.write(|out| out.write_all(text.as_bytes()))?;
    Ok(Status::Success)
}
