//! A checked model: names resolved, types checked, contract expressions lowered and wires ordered.

mod check;
mod contract;
mod files;
mod flat;
mod property;
mod reactor;
mod targets;
mod variants;

pub use check::{BUILT_IN_FUNCTIONS, TYPE_NAMES};
pub use contract::*;
pub use files::read as read_files;
pub use flat::{Depth, Flat, Link, Part, Task};
pub use property::*;
pub use reactor::*;
pub use targets::{LeftOut, how_to_name};
pub use variants::{Configuration, Family, Guard, Selection, Setting, Version};

use cagen_declaration::{Constant, Enum, Type};
use cagen_source::{Diagnostic, Sources, Span};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

/// A model as it is on one target.
#[derive(Debug)]
pub struct Model {
    pub target: cagen_cfront::Target,
    /// The same model on its further targets. They have no `files`, `others` or `left_out` of their own.
    pub others: Vec<Model>,
    pub left_out: Vec<LeftOut>,
    /// The model or the options name the targets, which are otherwise the default ones.
    pub names_targets: bool,
    pub sources: Sources,
    /// An included file comes before the one that includes it, so the last is the one that the user named.
    pub files: Vec<cagen_syntax::File>,
    pub constants: Vec<Constant>,
    pub enums: Vec<Arc<Enum>>,
    /// The types of the shared C that ports have, by the names that the model uses.
    pub c_types: BTreeMap<String, Type>,
    pub families: Vec<Family>,
    pub contracts: Vec<Contract>,
    pub reactors: Vec<Reactor>,
    /// The blocks of shared C, in the order in which they are compiled.
    pub shared: Vec<Span>,
    pub bodies: Vec<cagen_cfront::Body>,
    pub units: Vec<cagen_cfront::SourceUnit>,
    pub stubs: Vec<(String, Span)>,
    pub program: cagen_cfront::Program,
    /// The constants of the C that contracts and properties read, each with its first use.
    pub c_constants: BTreeMap<String, (i128, Span)>,
}

/// The errors of a model, in source order, with the text that they point into.
#[derive(Debug)]
pub struct Rejected {
    pub sources: Sources,
    pub errors: Vec<Diagnostic>,
}

/// Reads `path` and all that it includes. Every input error shows here.
pub fn load(path: &Path, options: &cagen_cfront::Options) -> Result<Model, Rejected> {
    load_into(Sources::default(), path, options)
}

/// Like [`load`], with `sources` that may hold an editor's buffers.
pub fn load_into(mut sources: Sources, path: &Path, options: &cagen_cfront::Options) -> Result<Model, Rejected> {
    match sources.read(path) {
        Ok(root) => load_source(sources, root, options),
        Err(error) => Err(Rejected { sources, errors: vec![Diagnostic::unlocated(files::unreadable(path, &error))] }),
    }
}

/// Like [`load`], for a file that is already in `sources`.
pub fn load_source(
    mut sources: Sources,
    root: cagen_source::FileId,
    options: &cagen_cfront::Options,
) -> Result<Model, Rejected> {
    let mut errors = Vec::new();
    let files = files::read(&mut sources, root, &mut errors);
    let (syntax_errors, unread) = (errors.clone(), files::unread_words(&files, &sources));
    targets::check_each(sources, files, options, errors).map_err(|mut rejected| {
        // A name that stands in a broken item may be declared there.
        let is_echo = |error: &Diagnostic| error.span.is_some_and(|span| unread.contains(rejected.sources.text(span)));
        rejected.errors.retain(|error| !is_echo(error) || syntax_errors.contains(error));
        rejected.errors.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
        rejected.errors.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        rejected
    })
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

    /// How long a step takes, if the model says so.
    pub fn period(&self) -> Option<std::time::Duration> {
        let mut items = self.files.iter().flat_map(|file| &file.items);
        items.find_map(|item| if let cagen_syntax::Item::Period(period) = item.node { Some(period) } else { None })
    }

    pub fn flatten(&self, top: ReactorId, depth: Depth) -> Flat {
        Flat::new(&self.reactors, top, depth).expect("the wiring was checked when the model was loaded")
    }
}

/// `name` inside the instance at the dotted path `instance`.
pub fn path(instance: &str, name: &str) -> String {
    if instance.is_empty() { name.to_owned() } else { format!("{instance}.{name}") }
}
