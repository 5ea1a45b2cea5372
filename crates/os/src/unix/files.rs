//! The identity, the owner and the links of files.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

/// The same through every link and every spelling of the path.
pub type FileId = (u64, u64);

pub fn file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|it| (it.dev(), it.ino()))
}

/// Changes when another file takes the place of this one.
pub fn file_serial(metadata: &Metadata) -> u64 {
    metadata.ino()
}

pub fn let_others_read(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o755))
}

/// Gives `new` the owner of `old`. False if that is not allowed, or if renaming would split hard links.
pub fn can_replace(new: &File, old: &Metadata) -> bool {
    old.nlink() == 1 && fchown(new, Some(old.uid()), Some(old.gid())).is_ok()
}

/// Names a file that was opened with `O_TMPFILE`, in the way that Linux's open(2) describes. It fails on other systems.
pub fn link_unnamed(file: &File, path: &Path) -> io::Result<File> {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::os::fd::AsRawFd;
    linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)?;
    file.try_clone()
}
