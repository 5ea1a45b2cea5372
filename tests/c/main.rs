//! The C front end, from single steps up to whole models.

mod errors;
mod semantics;
mod step;
