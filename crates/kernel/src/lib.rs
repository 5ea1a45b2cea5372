//! The proof kernel: a second check of each proof that shares no code with the search for it.
//!
//! It imports only [`cagen_ir`], works on the system as it was given, and reads `Op::Fit` as `Op::Wrap`. The SAT
//! solver is passed in and is not trusted: its proofs are checked clause by clause, and its models by evaluation.
//! Nothing here has to be clever, because giving up only leaves a proof uncertified.

mod abstraction;
mod blast;
mod circuit;
mod facts;
mod farkas;
mod induction;
mod interval;
mod linear;
mod lrat;
mod prover;
mod simplify;
mod states;
mod words;

pub use farkas::Inequality;
pub use induction::Induction;
pub use lrat::{Answer, Clauses, Literal, Solver};
pub use states::States;

/// Why a proof is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The lemmas are not truth values over the system's registers.
    Malformed,
    /// A lemma or a check fails in the first states.
    Initiation,
    /// A check fails after states that satisfy the lemmas.
    Safety,
    /// A lemma fails after states that satisfy them all.
    Consecution,
}

impl Flaw {
    pub fn describe(&self) -> &'static str {
        match self {
            Flaw::Malformed => "the lemmas are not about this system",
            Flaw::Initiation => "the lemmas do not hold at the start",
            Flaw::Safety => "the lemmas do not exclude a violation",
            Flaw::Consecution => "the lemmas are not inductive",
        }
    }
}

/// Why the kernel does not certify a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    /// Evaluation shows that the proof is wrong.
    Refuted(Flaw),
    /// The solver's proof or model does not hold up, which says nothing about the system.
    BadAnswer,
    /// The budget is spent.
    Exhausted,
}

/// Takes note of work, in ticks of roughly a nanosecond, and tells whether the kernel may go on.
#[derive(Clone, Copy)]
pub struct Budget<'a>(pub &'a dyn Fn(u64) -> bool);

impl Budget<'_> {
    fn spend(self, ticks: u64) -> Result<(), Objection> {
        if self.0(ticks) { Ok(()) } else { Err(Objection::Exhausted) }
    }
}

fn require(holds: bool, flaw: Flaw) -> Result<(), Objection> {
    if holds { Ok(()) } else { Err(Objection::Refuted(flaw)) }
}
