//! The built-in checker against exhaustive search.

mod differential;
mod random;
mod verdicts;
