//! Files other than models that a command reads.

use super::Refusal;
use crate::source::read_at_most;
use std::io;
use std::path::Path;

/// The bytes of a file, or of standard input for `-`.
pub fn bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    if path == Path::new("-") {
        read_at_most(io::stdin(), limit)
    } else {
        read_at_most(std::fs::File::open(path)?, limit)
    }
}

pub fn text(path: &Path, limit: u64) -> io::Result<String> {
    String::from_utf8(bytes(path, limit)?).map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

pub fn unreadable(path: &Path, error: &io::Error) -> Refusal {
    Refusal::new(format!("cannot read `{}`: {error}", path.display()))
}
