//! The C front end, from single steps up to whole models.

mod annotations;
#[path = "../common/mod.rs"]
mod common;
mod errors;
mod files;
mod firmware;
mod gcc;
mod library;
mod semantics;
mod step;
