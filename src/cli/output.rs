//! Where text goes: the standard streams and single files.

use std::io::{self, BufWriter, Write};

const DEFAULT_WIDTH: usize = 120;

/// Colours are dropped unless the stream shows them. A reader that has gone, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let choice = anstream::AutoStream::choice(&io::stdout());
    let written = buffered(io::stdout().lock(), choice, write);
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        _ => written.map_err(|error| io::Error::other(format!("cannot write to standard output: {error}"))),
    }
}

pub fn to_stderr(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    // There is nowhere left to report a failure.
    let _ = buffered(io::stderr().lock(), anstream::AutoStream::choice(&io::stderr()), write);
}

fn buffered(
    stream: impl Write + 'static,
    colours: anstream::ColorChoice,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let stream: Box<dyn Write> = Box::new(BufWriter::with_capacity(1 << 16, stream));
    let mut out = BufWriter::new(anstream::AutoStream::new(stream, colours));
    write(&mut out)?;
    out.flush()
}

/// The columns of the terminal on `stream`, or a usual width if it is none.
pub fn width(stream: impl std::os::fd::AsRawFd) -> usize {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request fills in a `winsize`, and the pointer is to a live one.
    let known = unsafe { libc::ioctl(stream.as_raw_fd(), libc::TIOCGWINSZ, &mut size) } == 0;
    if known && size.ws_col > 0 { size.ws_col.into() } else { DEFAULT_WIDTH }
}
