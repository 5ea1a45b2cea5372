//! What a body keeps in C from one step to the next, and what it takes on trust.

use cagen_ir::Word;
use cagen_source::Span;
use std::sync::Arc;

/// A [`Callee::Body`](super::Callee::Body) takes and returns `cells` after the cells of its variables. `init` is part
/// of this: it is either folded into the initial values or run by the first step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// Only what can change, and can matter in a later step.
    pub cells: Vec<StateCell>,
    /// Present if the first step sets things up. The first cell then says whether that step has run, and the others mean
    /// nothing before. These cells of the variables, by position, have these values after it.
    pub settled: Option<Vec<(usize, i128)>>,
    /// The cells that the environment sets before each step come as [`Origin::Environment`](super::Origin).
    pub assumptions: Vec<Assumption>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateCell {
    /// Such as `link.buffer[2]`, or `count::seen` for a `static` local.
    pub name: String,
    pub word: Word,
    pub initial: i128,
    pub shown: Shown,
    /// Absent unless C can read just this value: so for a pointer, a `static` local or a part of a union.
    pub lvalue: Option<Lvalue>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shown {
    Number,
    Bool,
    /// By these names where one applies: enumerators, or the objects and functions that a pointer may point to.
    Named(Arc<[(i128, String)]>),
    /// The ordinal of a floating-point number of the cell's width.
    Float,
    /// Bookkeeping, such as whether `init` has run.
    Hidden,
}

/// C text for a scalar, such as `link.buffer[2]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lvalue {
    pub text: String,
    pub scope: Scope,
}

impl Lvalue {
    /// The index of its source file; none for the model's own C.
    pub fn unit(&self) -> Option<usize> {
        if let Scope::Unit(unit) = self.scope { Some(unit) } else { None }
    }
}

/// Where an [`Lvalue`] can be written down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// In the body: it starts with the name of one of [`Body::c_state`](super::Body::c_state).
    Instance,
    /// After the shared blocks.
    Shared,
    /// At the end of this one of [`Code::units`](super::Code::units).
    Unit(usize),
    /// Anywhere: it is the first byte of a hardware register at a fixed address.
    Device,
}

/// Something that a verdict rests on and that is not proved.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Assumption {
    pub kind: AssumptionKind,
    /// Of the function or the global.
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AssumptionKind {
    /// The function returns any value, and writes only through its pointers.
    Stub,
    /// The function has no body, and keeps its contract.
    Contract,
    /// The function of `<math.h>` stays within its known range.
    Range,
    /// The global is not `const`, and nothing in the given C writes it.
    Constant,
    /// The definition is weak, and no other file of the build has one.
    Weak,
    /// The function, which writes this part of the state, is never called.
    UncalledWriter { global: String },
}
