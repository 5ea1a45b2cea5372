//! The C front end: shared code and bodies to terms, with their run-time errors.

use crate::declaration::{Constant, Enum, Variable};
use crate::diagnostic::Diagnostic;
use crate::ir::{Term, Terms, Var};
use crate::source::{Sources, Span};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// `-I` and `-D`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    /// Each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
}

/// All the C of a model. Spans cover the text between `{=` and `=}`.
pub struct Code<'a> {
    pub constants: &'a [Constant],
    pub enums: &'a [Arc<Enum>],
    /// The blocks of an included file come before those of the file that includes it.
    pub shared: &'a [Span],
    pub bodies: &'a [Body],
}

#[derive(Clone, Debug)]
pub struct Body {
    pub reactor: String,
    pub variables: Vec<Variable>,
    pub text: Span,
    /// `arithmetic wrapping`: as under `-fwrapv`.
    pub wrapping: bool,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// One step of a reactor. The arguments are the cells of all its variables, in order.
    Body(BodyId),
    /// An annotated function on arbitrary arguments, checked against its contract. It takes no arguments.
    Function(FunctionId),
}

/// How often to unroll each loop whose condition does not fold to a constant.
#[derive(Clone, Debug, Default)]
pub struct Unrolling {
    bounds: BTreeMap<Span, u32>,
}

impl Unrolling {
    /// Raises the bound of the loop that a [`FaultKind::LoopBound`] points at; false once it is at its limit.
    pub fn deepen(&mut self, at: Span) -> bool {
        todo!("{at:?} {:?}", self.bounds)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A run-time error or a broken annotation: a violation.
    Error,
    /// The loop at the fault's span goes on past its unrolling: unroll further, or answer `unknown`.
    LoopBound,
    /// The run reaches C whose meaning is not modelled or is left open: `unknown`.
    Unsupported,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub span: Span,
    pub message: String,
}

/// What happens in a call, in order. Each condition is true where its place in the code is not reached.
#[derive(Clone, Debug)]
pub enum Event {
    /// A fresh variable with an arbitrary value, such as the result of a call that a contract replaces.
    Choose {
        var: Var,
        name: String,
    },
    Assume {
        holds: Term,
        span: Span,
    },
    Check {
        holds: Term,
        fault: Fault,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub events: Vec<Event>,
    /// The arguments' values after the call, each within the range of its type's word.
    pub results: Vec<Term>,
}

/// Parsed and checked C.
#[derive(Debug, Default)]
pub struct Program {}

impl Program {
    /// Reports all input errors, such as a write to an input or a global. Included C files join `sources`.
    pub fn parse(_sources: &mut Sources, _code: &Code, _options: &Options) -> Result<Program, Vec<Diagnostic>> {
        Ok(Program {})
    }

    /// The value of an enumerator, an integer `const` or an integer macro of the shared code.
    pub fn constant(&self, _name: &str) -> Option<i128> {
        None
    }

    pub fn annotated_functions(&self) -> &[AnnotatedFunction] {
        &[]
    }

    /// The annotated functions whose contracts stand in for their bodies in this call.
    pub fn relies_on(&self, _callee: Callee) -> Vec<FunctionId> {
        Vec::new()
    }

    /// Runs `callee` symbolically. Unsupported C gives a failing check, never an error.
    pub fn call(&self, _callee: Callee, _arguments: &[Term], _terms: &mut Terms, _unrolling: &Unrolling) -> Effect {
        todo!()
    }
}
