//! The intermediate form: interned terms over exact integers, transition systems, and their plain evaluator.
//!
//! There is one sort. A term denotes a mathematical integer and carries a [`Range`] that holds for all values of its
//! variables; a truth value is a term whose range lies in `0..=1`. Nothing wraps unless [`Op::Wrap`] says so, so a
//! back end reads the width that it needs off the range.

mod build;
mod eval;
mod float;
mod fold;
mod op;
mod range;
mod system;
mod terms;

pub use eval::{Evaluator, Run, StepEnd};
pub use float::{Float, Format, Number, Operation, Rounding};
pub use fold::{FoldedTrace, History, Leaper, MAX_STEPS, Misfit, Player, Round, Row};
pub use op::{Binary, Op};
pub use range::{Range, Word};
pub use system::{Gate, GateKind, GateResult, Register, System, Trace};
pub use terms::{Import, Term, Terms, Var};
