//! A verifier for mode-based embedded software. `docs/architecture.md` maps the modules.

pub mod cfront;
pub mod cli;
pub mod declaration;
pub mod diagnostic;
pub mod draw;
pub mod emit;
pub mod engine;
pub mod extract;
pub mod ir;
pub mod lsp;
pub mod model;
pub mod obligation;
pub mod os;
pub mod output;
pub mod report;
pub mod runner;
pub mod simulation;
pub mod source;
pub mod syntax;
pub mod transform;
