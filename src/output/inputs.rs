//! Tells whether two paths lead to the same file, so that no command overwrites what it reads.

use rustc_hash::FxHashSet;
use std::path::Path;

/// The same through every link and every spelling of the path.
#[cfg(unix)]
type Identity = (u64, u64);
/// Hard links are told apart here, which does no harm where files are only ever replaced by renaming.
#[cfg(not(unix))]
type Identity = std::path::PathBuf;

/// Nothing for a terminal, a pipe or a device, which lose nothing by being written to.
#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<Identity> {
    path.canonicalize().ok().filter(|it| it.is_file())
}

/// The files that a command reads.
#[derive(Clone, Debug, Default)]
pub struct Inputs(FxHashSet<Identity>);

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
