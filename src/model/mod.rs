//! A checked model: names resolved, types checked, contract expressions lowered and wires ordered.

mod contract;
mod reactor;

pub use contract::*;
pub use reactor::*;

use crate::cfront;
use crate::declaration::{Constant, Enum};
use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Span};
use std::path::Path;
use std::sync::Arc;

#[derive(Debug)]
pub struct Model {
    pub sources: Sources,
    pub constants: Vec<Constant>,
    pub enums: Vec<Arc<Enum>>,
    pub families: Vec<Family>,
    pub contracts: Vec<Contract>,
    pub reactors: Vec<Reactor>,
    /// The blocks of shared C, in the order in which they are compiled.
    pub shared: Vec<Span>,
    pub bodies: Vec<cfront::Body>,
    pub program: cfront::Program,
}

/// The errors of a model, in source order, with the text that they point into.
#[derive(Debug)]
pub struct Rejected {
    pub sources: Sources,
    pub errors: Vec<Diagnostic>,
}

/// Reads `path` and all that it includes. Every input error shows here.
pub fn load(_path: &Path, _options: &cfront::Options) -> Result<Model, Rejected> {
    todo!()
}

/// One ordered family of variants.
#[derive(Debug)]
pub struct Family {
    pub variants: Vec<String>,
}

/// `--variant` and `--model-version`, as typed.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub variants: Vec<String>,
    pub version: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContractId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReactorId(pub usize);

impl Model {
    pub fn contract(&self, id: ContractId) -> &Contract {
        &self.contracts[id.0]
    }

    pub fn reactor(&self, id: ReactorId) -> &Reactor {
        &self.reactors[id.0]
    }
}
