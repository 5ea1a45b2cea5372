//! The stages that need nothing from the others once they have started. They take the same course on any thread.

use super::Proof;
use super::bdd::search_symbolically;
use super::bmc::k_induction;
use super::concrete::{Roles, search_breadth_first};
use super::ic3::{Bits, Inequalities, Precision, ic3};
use super::stage::{Milestone, StageResult};
use super::work::Meter;
use cagen_ir::Range;
use std::cell::Cell;

/// A proof has the inductive lemmas that are known at the start.
#[derive(Clone)]
pub enum Search {
    Explicit,
    /// With the values that each register of the cone is known to take.
    Symbolic(Vec<Range>),
    KInduction(Proof),
    Ic3(Proof),
    LinearIc3(Proof),
}

/// How far a search has come.
#[derive(Clone, Default)]
pub struct Notes {
    /// No trace of at most this length violates a check.
    pub safe_steps: Cell<usize>,
    pub milestone: Cell<Option<Milestone>>,
    pub induction_depth: Cell<usize>,
    /// Whether one hard query holds it up.
    pub is_stalled: Cell<bool>,
}

impl Search {
    pub async fn run(&self, roles: &Roles<'_>, notes: &Notes, meter: &Meter) -> Option<StageResult> {
        let tape = roles.tape;
        let reached = |milestone: Milestone| {
            notes.milestone.set(Some(milestone));
            notes.safe_steps.set(notes.safe_steps.get().max(milestone.steps));
        };
        match self {
            Search::Explicit => search_breadth_first(tape, reached, meter).await,
            Search::Symbolic(seen) => search_symbolically(roles, |slot| seen[slot], reached, meter).await,
            Search::KInduction(proof) => {
                k_induction(tape.system, tape.cone, proof.clone(), &notes.induction_depth, meter).await
            }
            Search::Ic3(proof) => {
                let mut proof = proof.clone();
                let bits = Bits::new(roles, &mut proof, meter).await;
                ic3(tape, bits, proof, &notes.safe_steps, meter).await
            }
            Search::LinearIc3(proof) => {
                // A coarse search ends without a result when it finds a run that the system does not have.
                for precision in Precision::ALL {
                    if let Some(step) = Inequalities::new(tape, proof, precision, &notes.is_stalled, meter)
                        && let Some(result) = ic3(tape, step, proof.clone(), &notes.safe_steps, meter).await
                    {
                        return Some(result);
                    }
                }
                None
            }
        }
    }
}
