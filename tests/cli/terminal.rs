//! The text for a terminal.
