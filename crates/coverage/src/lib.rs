//! How much the proofs and the runs of a model cover: generated tests, and mutation analysis.
//!
//! Both rest on probes, which symbolic execution sets at chosen expressions of the C. A probe is a condition on one
//! step, so the checker either finds a run that gets there or proves that none does.

mod equivalence;
mod goal;
mod hunt;
mod mutants;
mod run;
mod suite;
mod summary;
mod trial;

pub use mutants::{Analysis, analyse};
pub use suite::{Suite, default_entries};

use cagen_cfront::Owner;
use cagen_model::Model;
use cagen_obligation::{Failure, Step};
use cagen_source::Diagnostic;
use rustc_hash::FxHashSet;

/// All the C that the step may run.
fn owners(model: &Model, step: &Step) -> FxHashSet<Owner> {
    let callees = FxHashSet::from_iter(cagen_emit::c::calls(step));
    callees.into_iter().flat_map(|callee| model.program.owners(callee)).collect()
}

fn needs_mending(failure: &Failure, step: usize) -> Diagnostic {
    Diagnostic::error(failure.span, format!("the model fails in step {step}: {}", failure.message))
        .with_help("mend that first; `cagen verify` shows the run")
}
