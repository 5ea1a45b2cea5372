//! Hands a proof to the [kernel](cagen_kernel), with hints, a solver and a budget.

use super::cases::{cases, is_bdd};
use super::cone::Cone;
use super::solver::KernelSolver;
use super::work::Meter;
use super::{Limits, Proof, Stop};
use cagen_ir::{System, Term, Terms};
use cagen_kernel::{Budget, Flaw, Induction, Objection};
use std::cell::Cell;

/// By default the kernel gets the search's effort and this much more.
const EXTRA_EFFORT: u64 = 100_000_000;
/// The kernel has only circuits for floats, and on those it answers soon or not at all.
const EXTRA_EFFORT_ON_FLOATS: u64 = 5_000_000;
/// The clock and the memory are looked at this often.
const LOOK_INTERVAL: u64 = 4_000_000;

/// Why a proof is not certified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncertified {
    /// The proof is wrong, which is a fault of the checker that made it.
    Refuted(Flaw),
    /// The SAT solver's answer did not pass the kernel's check.
    BadAnswer,
    Stopped(Stop),
    /// The kernel has checked the proof for a view of the buffers, but cannot check the view.
    Abstracted,
}

impl Proof {
    /// The ticks that the kernel gets for it, unless the user insists on a certificate.
    pub fn kernel_effort(&self, system: &System) -> u64 {
        let has_circuits = self.states.is_none() && system.terms.floats().next().is_some();
        self.effort.saturating_add(if has_circuits { EXTRA_EFFORT_ON_FLOATS } else { EXTRA_EFFORT })
    }
}

/// Has the kernel check the proof.
pub fn certify(system: &System, proof: &Proof, limits: &Limits) -> Result<(), Uncertified> {
    Allowance::new(limits).certify(system, proof)
}

/// Counts the kernel's work against the limits.
pub struct Allowance {
    pub meter: Meter,
    next_look: Cell<u64>,
    stop: Cell<Option<Stop>>,
}

impl Allowance {
    pub fn new(limits: &Limits) -> Allowance {
        Allowance { meter: Meter::new(limits), next_look: Cell::new(LOOK_INTERVAL), stop: Cell::new(None) }
    }

    pub fn spent(&self) -> u64 {
        self.meter.spent()
    }

    pub fn left(&self) -> u64 {
        self.meter.limits.effort.unwrap_or(u64::MAX).saturating_sub(self.spent())
    }

    /// Tells whether the work may go on.
    pub fn spend(&self, ticks: u64) -> bool {
        self.meter.charge(ticks);
        if self.left() == 0 {
            self.stop.set(Some(Stop::Effort));
        } else if self.spent() >= self.next_look.get() && self.stop.get().is_none() {
            self.next_look.set(self.spent() + LOOK_INTERVAL);
            self.stop.set(self.meter.limits.reached());
        }
        self.stop.get().is_none()
    }

    pub fn certify(&self, system: &System, proof: &Proof) -> Result<(), Uncertified> {
        if let Some((view, inner)) = proof.abstraction.as_deref() {
            let smaller = view.of(system).ok_or(Uncertified::Refuted(Flaw::Malformed))?;
            return self.certify(&smaller, inner).and(Err(Uncertified::Abstracted));
        }
        let budget = Budget(&|ticks| self.spend(ticks));
        let answer = match &proof.states {
            Some(states) => states.check(system, budget),
            None => {
                let (terms, cases) = &conditions_of_cases(system, proof);
                let induction = Induction { terms, lemmas: &proof.lemmas, depth: proof.depth, cases };
                induction.check(system, || KernelSolver::new(self), budget)
            }
        };
        answer.map_err(|objection| match objection {
            Objection::Refuted(flaw) => Uncertified::Refuted(flaw),
            Objection::BadAnswer => Uncertified::BadAnswer,
            Objection::Exhausted => Uncertified::Stopped(self.stop.get().unwrap_or(Stop::Exhausted)),
        })
    }
}

/// The recheck's case split, in a copy of the proof's arena.
fn conditions_of_cases(system: &System, proof: &Proof) -> (Terms, Vec<Term>) {
    let mut terms = proof.terms.clone();
    if terms.vars().len() != system.registers.len() {
        return (terms, Vec::new());
    }
    let registers: Vec<Term> = terms.vars().map(|var| terms.var(var)).collect();
    let mut conditions = Vec::new();
    for case in cases(system, &Cone::of(system, []), proof, is_bdd(proof)).filter(|case| !case.is_empty()) {
        let bounds: Vec<Term> = case.iter().map(|&(index, range)| terms.in_range(registers[index], range)).collect();
        conditions.push(terms.conjunction(bounds));
    }
    (terms, conditions)
}
