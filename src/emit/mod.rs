//! Writes obligations for other tools.
