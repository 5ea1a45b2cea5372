//! Where text goes: the standard streams and single files.

use crate::output::{Inputs, buffered, write_file};
use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result, ensure};
use std::io::{self, Write};
use std::path::Path;

const DEFAULT_WIDTH: usize = 120;

/// Where a command's result goes. It is never one of the command's inputs.
#[derive(Clone, Copy)]
pub struct Target<'a>(Option<&'a Path>);

impl<'a> Target<'a> {
    pub const STDOUT: Target<'static> = Target(None);

    /// `-` is standard output.
    pub fn new(path: &'a Path, inputs: &Inputs) -> Result<Target<'a>> {
        let file = Some(path).filter(|&path| path != Path::new("-"));
        ensure!(
            !file.is_some_and(|file| inputs.contains(file)),
            "`{}` is a part of the model or another input of this command; choose another output",
            path.display()
        );
        Ok(Target(file))
    }

    pub fn file(self) -> Option<&'a Path> {
        self.0
    }

    /// A file is written atomically. On standard output, a reader that has gone, such as `head`, is no error.
    pub fn write(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match self.0 {
            Some(path) => write_file(path, write).with_context(|| format!("cannot write {}", path.display())),
            None => match buffered(io::stdout().lock(), write) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                written => written.context("cannot write to standard output"),
            },
        }
    }

    /// As [`Target::write`], for text with colours. They are dropped unless the target shows them.
    pub fn show(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let colours = if self.0.is_some() { ColorChoice::Never } else { AutoStream::choice(&io::stdout()) };
        self.write(|out| styled(out, colours, write))
    }
}

pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    Target::STDOUT.write(write)
}

/// As [`to_stdout`], for text with colours.
pub fn show(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    Target::STDOUT.show(write)
}

/// As [`show`], on standard error.
pub fn to_stderr(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    // There is nowhere left to report a failure.
    let _ = buffered(io::stderr().lock(), |out| styled(out, AutoStream::choice(&io::stderr()), write));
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
