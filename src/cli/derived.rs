//! Writes the one file that a command derives from a model.

use super::{Refusal, output};
use crate::model::Model;
use crate::report::Status;
use std::path::Path;

/// Refuses to replace one of the model's own files.
pub fn write(model: &Model, target: &Path, text: &str) -> Result<Status, Refusal> {
    if let Ok(real) = target.canonicalize()
        && model.sources.files().any(|(_, file)| file.path.canonicalize().is_ok_and(|source| source == real))
    {
        return Err(Refusal::new(format!("`{}` is a part of the model; choose another output", target.display())));
    }
    output::to_file(Some(target), |out| out.write_all(text.as_bytes()))?;
    Ok(Status::Success)
}
