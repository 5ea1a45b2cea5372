//! What results are about, exactly enough to tell whether they hold for the files and options of a build.

use cagen_model::Model;
use cagen_source::sha256;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;

/// A model or C file that was read.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceDigest {
    pub file: String,
    /// Of the bytes on disk, as `sha256sum` prints it.
    pub sha256: String,
}

impl SourceDigest {
    /// Each file once, also those that only some target includes, and the compilation `database`.
    pub fn of(models: &[Model], database: Option<&Path>) -> Vec<SourceDigest> {
        let files = models.iter().flat_map(Model::each_target).flat_map(|model| model.sources.files());
        let files = files.filter_map(|(_, file)| Some((file.path.as_path(), file.sha256?)));
        let database = database.and_then(|path| Some((path, sha256(&std::fs::read(path).ok()?))));
        let digests = files.chain(database).map(|(path, digest)| SourceDigest {
            file: path.to_string_lossy().into_owned(),
            sha256: digest.iter().map(|byte| format!("{byte:02x}")).collect(),
        });
        let mut digests = digests.collect();
        super::remove_repeats(&mut digests);
        digests
    }
}

/// The options that change what is proved.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Configuration {
    pub variants: Vec<String>,
    pub model_version: Option<String>,
    pub defines: Vec<String>,
    pub include_dirs: Vec<String>,
    pub compile_commands: Option<String>,
    pub monolithic: bool,
}

/// As on a command line.
impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = [
            ("--variant", &self.variants[..]),
            ("--model-version", self.model_version.as_slice()),
            ("-D", &self.defines),
            ("-I", &self.include_dirs),
            ("--compile-commands", self.compile_commands.as_slice()),
        ];
        let words = options.iter().flat_map(|(option, values)| values.iter().map(move |it| format!("{option} {it}")));
        f.write_str(&words.chain(self.monolithic.then(|| "--monolithic".to_owned())).collect::<Vec<_>>().join(" "))
    }
}
