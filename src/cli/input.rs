//! Files other than models that a command reads.

use super::Refusal;
use cagen_source::read_at_most;
use std::io;
use std::path::Path;

/// A file, or standard input for `-`.
pub fn open(path: &Path) -> io::Result<Box<dyn io::Read>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) })
}

pub fn text(path: &Path, limit: u64) -> io::Result<String> {
    let bytes = read_at_most(open(path)?, limit)?;
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

pub fn unreadable(path: &Path, error: &io::Error) -> Refusal {
    Refusal::new(format!("cannot read `{}`: {error}", path.display()))
}
