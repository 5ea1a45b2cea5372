//! The C front end, from single steps up to whole models.

mod annotations;
#[path = "../common/mod.rs"]
mod common;
mod errors;
mod files;
mod gcc;
mod semantics;
mod step;
