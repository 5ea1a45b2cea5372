//! Atomic writes. New content goes into a file that has no name, and gets its place only when it is whole, so that a
//! command that fails or is killed meanwhile leaves nothing behind.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use tempfile::NamedTempFile;

/// Writes the file that a user named, and makes its folder. One that is there keeps its permissions, its owner and
/// its links.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return buffered(File::create(path)?, write);
    }
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    // Renaming would get past the permissions of someone else's file.
    let old_file = old.as_ref().map(|_| File::options().write(true).open(path)).transpose()?;
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    let draft = Draft::new(folder, write)?;
    let named = draft.named()?;
    if let Some((old, old_file)) = old.zip(old_file) {
        if !cagen_os::can_replace(named.as_file(), &old) {
            drop(named);
            return draft.copy_over(old_file);
        }
        named.as_file().set_permissions(old.permissions())?;
    }
    Ok(named.persist(&target).map(drop)?)
}

pub fn buffered(stream: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, stream);
    match write(&mut out) {
        Ok(()) => out.flush(),
        Err(error) => {
            // Dropping the writer would print the start of a result that has failed.
            drop(out.into_parts());
            Err(error)
        }
    }
}

/// The whole content of a file to be.
pub(super) struct Draft<'a> {
    folder: &'a Path,
    file: File,
}

impl Draft<'_> {
    /// The `folder` has to be on the file system where the draft is to go.
    pub fn new(folder: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Draft<'_>> {
        // The error's own text would name a temporary file.
        let file = tempfile::tempfile_in(folder).map_err(|error| error.kind())?;
        buffered(&file, write)?;
        Ok(Draft { folder, file })
    }

    pub fn rename_to(self, path: &Path) -> io::Result<()> {
        Ok(self.named()?.persist(path).map(drop)?)
    }

    /// The content under a temporary name, which renaming needs.
    fn named(&self) -> io::Result<NamedTempFile> {
        let linked = tempfile::Builder::new().make_in(self.folder, |path| cagen_os::link_unnamed(&self.file, path));
        linked.or_else(|_| {
            let mut copy = tempfile::Builder::new().make_in(self.folder, |path| File::create_new(path))?;
            io::copy(&mut self.read_from(0)?, copy.as_file_mut())?;
            Ok(copy)
        })
    }

    fn read_from(&self, offset: u64) -> io::Result<&File> {
        (&self.file).seek(SeekFrom::Start(offset)).map(|_| &self.file)
    }

    /// The file grows first, so that a full disk shows before any old byte is changed.
    fn copy_over(self, mut old: File) -> io::Result<()> {
        let (old_length, length) = (old.seek(SeekFrom::End(0))?, self.file.metadata()?.len());
        io::copy(&mut self.read_from(old_length)?, &mut old).inspect_err(|_| drop(old.set_len(old_length)))?;
        old.rewind()?;
        io::copy(&mut self.read_from(0)?.take(old_length), &mut old)?;
        old.set_len(length)
    }
}
