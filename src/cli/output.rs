//! Where text goes: the standard streams and single files.

use anstream::{AutoStream, ColorChoice};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const DEFAULT_WIDTH: usize = 120;

/// A reader that has gone, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    match buffered(io::stdout().lock(), write) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(|error| io::Error::other(format!("cannot write to standard output: {error}"))),
    }
}

/// As [`to_stdout`], for text with colours. They are dropped unless the stream shows them.
pub fn show(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    show_in(None, write)
}

/// As [`to_file`], for text with colours.
pub fn show_in(path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let colours = if file(path).is_some() { ColorChoice::Never } else { AutoStream::choice(&io::stdout()) };
    to_file(path, |out| styled(out, colours, write))
}

/// Nothing for `-`, which is standard output.
pub fn file(path: Option<&Path>) -> Option<&Path> {
    path.filter(|&path| path != Path::new("-"))
}

/// As [`show`], on standard error.
pub fn to_stderr(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    // There is nowhere left to report a failure.
    let _ = buffered(io::stderr().lock(), |out| styled(out, AutoStream::choice(&io::stderr()), write));
}

/// Writes the one file that is a command's result: atomically, or to standard output for `-` and for no path.
pub fn to_file(path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let Some(path) = file(path) else { return to_stdout(write) };
    let attempt = || {
        let old = std::fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return buffered(std::fs::File::create(path)?, write);
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        std::fs::create_dir_all(folder)?;
        let permissions = old.map_or(PermissionsExt::from_mode(0o666), |old| old.permissions());
        // The error's own text would name the temporary file.
        let mut incoming =
            tempfile::Builder::new().permissions(permissions).tempfile_in(folder).map_err(|it| it.kind())?;
        buffered(incoming.as_file_mut(), write)?;
        Ok(incoming.persist(&target).map(drop)?)
    };
    attempt().map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}

fn buffered(stream: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, stream);
    write(&mut out)?;
    out.flush()
}

fn styled(
    out: &mut dyn Write,
    colours: ColorChoice,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut text = AutoStream::new(Vec::new(), colours);
    buffered(&mut text, write)?;
    out.write_all(&text.into_inner())
}

/// The columns of the terminal on `stream`, or a usual width if it is none.
pub fn width(stream: impl std::os::fd::AsRawFd) -> usize {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request fills in a `winsize`, and the pointer is to a live one.
    let known = unsafe { libc::ioctl(stream.as_raw_fd(), libc::TIOCGWINSZ, &mut size) } == 0;
    if known && size.ws_col > 0 { size.ws_col.into() } else { DEFAULT_WIDTH }
}
