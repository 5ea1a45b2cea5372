//! Tells whether two paths lead to the same file, so that no command overwrites what it reads.

use cagen_os::FileId;
use rustc_hash::FxHashSet;
use std::path::Path;

/// Nothing for a terminal, a pipe or a device, which lose nothing by being written to.
fn identity(path: &Path) -> Option<FileId> {
    cagen_os::file_id(path).filter(|_| path.is_file())
}

/// The files that a command reads.
#[derive(Clone, Debug, Default)]
pub struct Inputs(FxHashSet<FileId>);

impl Inputs {
    /// `-` is the file that standard input comes from.
    pub fn and(mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Inputs {
        let named = |path: &Path| identity(if path == Path::new("-") { Path::new("/dev/stdin") } else { path });
        self.0.extend(paths.into_iter().filter_map(|path| named(path.as_ref())));
        self
    }

    pub fn contains(&self, path: &Path) -> bool {
        identity(path).is_some_and(|file| self.0.contains(&file))
    }
}
