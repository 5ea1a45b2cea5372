//! The C front end: shared code and bodies to terms, with their run-time errors.
//!
//! `read` preprocesses and parses, `sema` turns the syntax into a typed `tree`, and `symex` executes that on terms. All
//! three recurse as deeply as [`limits`] allow, so they need a large stack.

mod build;
mod effect;
pub mod limits;
mod program;
mod read;
mod read_only;
mod sema;
mod state;
mod symex;
pub mod target;
mod tree;
mod types;
mod uses;

pub use build::{CompileCommands, Options};
pub use effect::{Cause, Effect, Event, Fault, FaultKind, Liberty, LoopBounds, Origin, Point, Probe};
pub use program::{
    Boundary, Change, Inventory, Mutation, Owner, Passed, Program, Rejection, Site, SiteKind, port_types,
};
pub use program::{Candidate, Port, PortKind, Request, Spellings, Wrapper};
pub use read::{Aspect, STANDARD_HEADERS, Translation, declarations, option_definition};
pub use state::{Assumption, AssumptionKind, Lvalue, Scope, Shown, State, StateCell};
pub use target::Target;
pub use tree::math::Elementary;
pub use uses::{Piece, words};

use build::Flags;
use cagen_declaration::{Constant, Enum, Variable};
use cagen_ir::{Format, Term, Terms, Var};
use cagen_source::{FileId, Span};
use std::path::PathBuf;
use std::sync::Arc;

/// All the C of a model. Spans cover the text between `{=` and `=}`.
#[derive(Clone, Copy, Default)]
pub struct Code<'a> {
    pub constants: &'a [Constant],
    pub enums: &'a [Arc<Enum>],
    /// The blocks of an included file come before those of the file that includes it.
    pub shared: &'a [Span],
    pub bodies: &'a [Body],
    pub units: &'a [SourceUnit],
    /// The names after `stub`.
    pub stubs: &'a [(String, Span)],
}

/// A `source` file: a translation unit of its own.
#[derive(Clone, Debug)]
pub struct SourceUnit {
    /// Joined to the folder of the file that names it.
    pub path: PathBuf,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub reactor: String,
    pub variables: Vec<Variable>,
    pub text: Span,
    /// Runs at the start of the first step. It sees the outputs and the state.
    pub init: Option<Span>,
    pub arithmetic: Arithmetic,
    pub c_state: Vec<TypedState>,
}

/// The words after `arithmetic`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arithmetic {
    /// As under `-fwrapv`.
    pub wrapping: bool,
    /// A signed `<<` wraps.
    pub signed_shifts: bool,
    /// It is an error if unsigned arithmetic wraps.
    pub no_unsigned_wrap: bool,
    /// It is an error if an implicit conversion changes a value.
    pub no_narrowing: bool,
    /// It is an error if an operation yields an infinity or NaN.
    pub finite: bool,
}

/// The value of a constant of the C code. That of a float is its ordinal, and has a format.
pub type NamedValue = (i128, Option<Format>);

/// A `state` variable whose type the shared code declares. It starts as a `static` would.
#[derive(Clone, Debug)]
pub struct TypedState {
    pub name: String,
    pub span: Span,
    /// Such as `ring_t` or `struct ring`.
    pub type_name: String,
    pub type_span: Span,
    pub length: Option<usize>,
}

/// An index into [`Code::bodies`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BodyId(pub usize);

/// An index into [`Program::annotated_functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub usize);

/// A function with a `__CPROVER_` contract.
#[derive(Clone, Debug)]
pub struct AnnotatedFunction {
    pub name: String,
    pub span: Span,
    /// For each parameter, a C type that can be passed for it; absent if that has no name here.
    pub parameters: Vec<Option<String>>,
    /// Only reactors with `arithmetic wrapping` call it.
    pub wrapping: bool,
    /// It has no body, so its contract is assumed.
    pub is_assumed: bool,
}

/// An `#include` that opened a user's file.
#[derive(Clone, Copy, Debug)]
pub struct Include {
    /// From the `#` to the end of its line.
    pub directive: Span,
    pub file: FileId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// One step of a reactor. The arguments are the cells of all its variables, in order, and then those of its [`State`].
    Body(BodyId),
    /// An annotated function on arbitrary arguments, checked against its contract. It takes no arguments.
    Function(FunctionId),
}

/// Arguments for a [`Callee::Body`] with these variables: a new variable of `terms` for each cell.
pub fn arbitrary_cells(variables: &[Variable], terms: &mut Terms) -> Vec<Term> {
    let words = variables.iter().flat_map(|it| (0..it.ty.cells()).map(|cell| it.ty.cell(cell).word()));
    let cells: Vec<Var> = words.map(|word| terms.new_var(word)).collect();
    cells.into_iter().map(|var| terms.var(var)).collect()
}
