//! `cagen doctor`: which external checkers were found, and how to get the rest.

use std::io::{self, Write};

pub fn run(_out: &mut dyn Write) -> io::Result<()> {
    Ok(())
}
