//! What a symbolic call is told, and what it gives.

use super::Lvalue;
use super::limits::MAX_UNROLLING;
use super::tree::ExprId;
use super::tree::math::Elementary;
use cagen_ir::{Format, Term, Var};
use cagen_source::Span;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// How often to unroll each loop whose condition does not fold to a constant.
#[derive(Clone, Debug, Default)]
pub struct LoopBounds {
    bounds: BTreeMap<Span, u32>,
    exact: bool,
    probed: FxHashSet<Point>,
}

/// An expression of the C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point(pub(super) ExprId);

/// One evaluation of a point.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub point: Point,
    pub reached: Term,
    /// 0 unless it is a number and is used.
    pub value: Term,
}

const FIRST_BOUND: u32 = 8;
/// A loop that outruns this bound seldom has a small one of its own, so one that is `LEAP` times as high is tried.
const FIRST_LEAP: u32 = 32;
const LEAP: u32 = 8;

impl LoopBounds {
    /// Raises the bound of the loop that a [`FaultKind::LoopBound`] points at; false once it is at its limit.
    pub fn deepen(&mut self, at: Span) -> bool {
        let bound = self.bound(at);
        self.bounds.insert(at, (2 * bound).min(MAX_UNROLLING));
        bound < MAX_UNROLLING
    }

    /// These bounds with a much higher one for the loop, if that has outrun several already.
    pub fn leaping(&self, at: Span) -> Option<LoopBounds> {
        let (bound, mut leapt) = (self.bound(at), self.clone());
        leapt.bounds.insert(at, (LEAP * bound).min(MAX_UNROLLING));
        (FIRST_LEAP..MAX_UNROLLING / 2).contains(&bound).then_some(leapt)
    }

    /// Runs the real bodies and loops in place of their annotations. Preconditions and invariants are still checked,
    /// and the only choices left are the arguments of a [`Callee::Function`], which keep their variables.
    pub fn exact(self) -> LoopBounds {
        LoopBounds { exact: true, ..self }
    }

    /// Asks for [`Effect::probes`] at these points alone. That takes exact bounds, since an annotation hides code.
    pub fn probing(self, points: impl IntoIterator<Item = Point>) -> LoopBounds {
        LoopBounds { probed: points.into_iter().collect(), ..self }
    }

    pub(super) fn probes(&self, point: Point) -> bool {
        self.probed.contains(&point)
    }

    pub fn is_exact(&self) -> bool {
        self.exact
    }

    pub(super) fn bound(&self, at: Span) -> u32 {
        self.bounds.get(&at).copied().unwrap_or(FIRST_BOUND)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// A run-time error or a broken annotation: a violation.
    Error,
    /// The loop at the fault's span goes on past its unrolling: unroll further, or answer `unknown`.
    LoopBound,
    /// The run reaches C whose meaning is not modelled or is left open: `unknown`.
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Overflow,
    DivisionByZero,
    Shift,
    /// Also a null pointer.
    Index,
    Uninitialised,
    MissingReturn,
    Assertion,
    Annotation,
    /// Only under `no_unsigned_wrap`.
    UnsignedWrap,
    /// Only under `no_narrowing`.
    Narrowing,
    Other,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub cause: Cause,
    pub span: Span,
    pub message: String,
}

impl Fault {
    pub(super) fn unsupported(span: Span, message: String) -> Fault {
        Fault { kind: FaultKind::Unsupported, cause: Cause::Other, span, message }
    }
}

/// What happens in a call, in order. Each condition is true where its place in the code is not reached.
#[derive(Clone, Debug)]
pub enum Event {
    /// A fresh variable with an arbitrary value, such as the result of a call that a contract replaces.
    Choose {
        var: Var,
        /// If it is the ordinal of a float.
        format: Option<Format>,
        name: String,
        origin: Origin,
        /// The value is used only if this holds.
        reached: Term,
    },
    Assume {
        holds: Term,
    },
    Check {
        holds: Term,
        fault: Fault,
    },
}

/// Who makes a choice. The choices of one call of a stub, or of a function with an assumed contract, are adjacent and
/// have one `call`, which numbers such calls in the order that they would run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A contract or an invariant that stands in for code.
    Annotation,
    /// An argument of a [`Callee::Function`](super::Callee), or what one points to.
    Argument,
    /// The library, the hardware or a stub sets it in a way that no program can be told to repeat.
    Unspecified,
    /// Other code sets this global before the step.
    Environment(Option<Lvalue>),
    /// One read of a `volatile`.
    Volatile(Option<Lvalue>),
    /// The call returns it. `member` leads to it in a struct, as `.x[1]` does, and is empty for a scalar.
    Result { function: String, call: u32, member: String },
    /// The call stores it in `bytes` bytes, `offset` bytes past where the argument at `parameter` points.
    Written { function: String, call: u32, parameter: usize, offset: Term, bytes: u64 },
    /// The compiler or the processor decides it for the operation at this place. 0 stands for the plain way.
    Compiler(Liberty, Span),
    /// The result of `sin` or its like, before it is confined to the function's known range.
    Library { function: Elementary, format: Format, arguments: [Term; 2] },
}

impl Origin {
    pub fn is_of_floats(&self) -> bool {
        matches!(self, Origin::Compiler(..) | Origin::Library { .. })
    }
}

/// What IEEE 754 and C leave open about floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liberty {
    /// Whether a product and a sum are rounded only once.
    Fusing,
    /// Which of two zeros `fmin` and `fmax` yield.
    Zero,
    /// Whether `fmin` and `fmax` yield a NaN for a signalling one, as those of glibc do.
    Signalling,
    /// The bits of a NaN that an operator yields.
    Nan,
    /// The value that stands for true.
    Truth,
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub events: Vec<Event>,
    /// The arguments' values after the call, each within the range of its type's word.
    pub results: Vec<Term>,
    /// The most times that the head of any one loop was unrolled.
    pub iterations: u32,
    /// In the order of evaluation.
    pub probes: Vec<Probe>,
}
