//! Where text goes: the standard streams and single files.

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result, ensure};
use cagen_output::{Inputs, buffered, write_file};
use std::io::{self, StdoutLock, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

const DEFAULT_WIDTH: usize = 120;

static STDOUT_TOUCHED: AtomicBool = AtomicBool::new(false);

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
            None => match buffered(touch_stdout(), write) {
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

/// Locks standard output, unless something has been written to it.
pub fn untouched_stdout() -> Option<StdoutLock<'static>> {
    let is_untouched = || !STDOUT_TOUCHED.load(Ordering::SeqCst);
    // A writer may hold the lock for long, and another may get in while we wait for it.
    is_untouched().then(|| io::stdout().lock()).filter(|_| is_untouched())
}

fn touch_stdout() -> StdoutLock<'static> {
    STDOUT_TOUCHED.store(true, Ordering::SeqCst);
    io::stdout().lock()
}

/// The columns of the terminal on `stream`, or a usual width if it is none.
pub fn width(stream: impl cagen_os::Stream) -> usize {
    cagen_os::terminal_columns(stream).unwrap_or(DEFAULT_WIDTH)
}
