//! CaDiCaL as the kernel's solver. It reports each clause that it learns with its antecedents, for the kernel to check.

use crate::certify::Allowance;
use cadical_sys::{CaDiCal, ProofTracer, Status};
use cagen_kernel::{Answer, Clauses, Literal, Solver};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::rc::Rc;

const TICKS_PER_SOLVER: u64 = 60_000;
const TICKS_PER_CALL: u64 = 5000;
const TICKS_PER_CLAUSE: u64 = 300;
const TICKS_PER_CONFLICT: u64 = 5000;
const TICKS_PER_PROPAGATION: u64 = 50;
/// In a large formula a conflict takes much propagation, and a turn must not overrun.
const CONFLICT_TICKS_PER_CLAUSE: u64 = 2;
const TICKS_PER_ANTECEDENT: u64 = 30;
/// CaDiCaL's simplification is not counted, and on more clauses it takes several times as long as the search.
const MAX_SIMPLIFIED: usize = 100_000;
/// A propagation takes a tick longer for so many variables, as they outgrow the processor's caches.
const VARIABLES_PER_TICK: u64 = 1000;
const FEWEST_CONFLICTS: u64 = 50;
/// This bounds the memory for the unchecked part of the proof.
const MOST_CONFLICTS: u64 = 32_000;

/// A line of the proof, with CaDiCaL's numbers for the clauses.
enum Line {
    /// The next of the kernel's clauses.
    Given(i64),
    Derived(i64, Vec<Literal>, Vec<i64>),
    Deleted(i64),
    /// These clauses contradict the assumption.
    Conclusion(Vec<i64>),
}

#[derive(Default)]
struct Log {
    lines: Vec<Line>,
    /// Clauses that CaDiCaL deletes for now, and restores if a later question needs them.
    set_aside: FxHashSet<i64>,
}

pub struct LratSolver<'a> {
    solver: CaDiCal,
    log: Rc<RefCell<Log>>,
    /// The kernel's number for each of CaDiCaL's.
    numbers: FxHashMap<i64, usize>,
    /// The kernel's clauses from this number on are new to CaDiCaL.
    unseen: usize,
    allowance: &'a Allowance,
}

impl<'a> LratSolver<'a> {
    pub fn new(allowance: &'a Allowance) -> LratSolver<'a> {
        allowance.spend(TICKS_PER_SOLVER);
        let (mut solver, log) = (CaDiCal::new(), Rc::new(RefCell::new(Log::default())));
        // Lucky phases look for models, and new variables would need RAT steps. Chronological backtracking makes long
        // runs of conflicts without a decision, in which CaDiCaL looks neither at its limit nor at the clock.
        for option in ["lucky", "factor", "phase", "chrono"] {
            solver.set(option, 0);
        }
        solver.connect_proof_tracer1(log.clone(), true, false);
        solver.connect_terminator(allowance.meter.limits.clone());
        LratSolver { solver, log, numbers: FxHashMap::default(), unseen: 0, allowance }
    }

    fn search_ticks(&mut self) -> u64 {
        let slowness = (self.solver.vars() as u64 / VARIABLES_PER_TICK).min(2 * TICKS_PER_PROPAGATION);
        let statistic = |name| self.solver.get_statistic_value(name) as u64;
        statistic("conflicts") * TICKS_PER_CONFLICT + statistic("propagations") * (TICKS_PER_PROPAGATION + slowness)
    }

    /// Hands the new lines to the kernel, and returns the conclusion if there is one. A line that the kernel refuses
    /// is left out, so that whatever rests on it is refused too.
    fn submit(&mut self, clauses: &mut Clauses) -> Vec<usize> {
        let mut conclusion = Vec::new();
        for line in self.log.borrow_mut().lines.drain(..) {
            let numbers = |ids: Vec<i64>| ids.iter().filter_map(|id| self.numbers.get(id).copied()).collect::<Vec<_>>();
            match line {
                Line::Given(id) => {
                    self.numbers.insert(id, self.unseen);
                    self.unseen += 1;
                }
                Line::Derived(id, clause, antecedents) => {
                    self.allowance.spend(TICKS_PER_CLAUSE + TICKS_PER_ANTECEDENT * antecedents.len() as u64);
                    let derived = clauses.derive(&clause, &numbers(antecedents));
                    self.numbers.extend(derived.ok().map(|number| (id, number)));
                }
                Line::Deleted(id) => self.numbers.remove(&id).into_iter().for_each(|number| clauses.forget(number)),
                Line::Conclusion(ids) => conclusion = numbers(ids),
            }
        }
        self.unseen = clauses.count();
        conclusion
    }
}

impl Solver for LratSolver<'_> {
    fn solve(&mut self, clauses: &mut Clauses, goal: Literal, ticks: u64) -> Answer {
        // Options can be set only before the first clause.
        if self.solver.vars() == 0 && self.unseen == 0 && clauses.count() > MAX_SIMPLIFIED {
            self.solver.set("inprocessing", 0);
        }
        for clause in (self.unseen..clauses.count()).filter_map(|number| clauses.get(number)) {
            clause.iter().chain(&[0]).for_each(|&literal| self.solver.add(literal));
        }
        self.allowance.spend(TICKS_PER_CALL + TICKS_PER_CLAUSE * (clauses.count() - self.unseen) as u64);
        let conflicts = ticks.min(self.allowance.left())
            / (2 * TICKS_PER_CONFLICT).max(CONFLICT_TICKS_PER_CLAUSE * clauses.count() as u64);
        self.solver.limit("conflicts", conflicts.clamp(FEWEST_CONFLICTS, MOST_CONFLICTS) as i32);
        self.solver.assume(-goal);
        let before = self.search_ticks();
        let status = self.solver.solve();
        self.solver.conclude();
        self.allowance.spend(self.search_ticks() - before);
        let conclusion = self.submit(clauses);
        match status {
            Status::UNSATISFIABLE => Answer::Implied(conclusion),
            Status::SATISFIABLE => {
                Answer::Model((1..=self.solver.vars()).map(|var| self.solver.val(var) > 0).collect())
            }
            Status::UNKNOWN => Answer::Unknown,
        }
    }
}

impl ProofTracer for Log {
    fn add_original_clause(&mut self, id: i64, _: bool, _: &[i32], restored: bool) {
        self.lines.extend((!restored).then_some(Line::Given(id)));
    }

    fn add_derived_clause(&mut self, id: i64, _: bool, _: i32, clause: &[i32], antecedents: &[i64]) {
        self.add_assumption_clause(id, clause, antecedents);
    }

    fn add_assumption_clause(&mut self, id: i64, clause: &[i32], antecedents: &[i64]) {
        self.lines.push(Line::Derived(id, clause.to_vec(), antecedents.to_vec()));
    }

    fn weaken_minus(&mut self, id: i64, _: &[i32]) {
        self.set_aside.insert(id);
    }

    fn delete_clause(&mut self, id: i64, _: bool, _: &[i32]) {
        self.lines.extend((!self.set_aside.remove(&id)).then_some(Line::Deleted(id)));
    }

    fn conclude_unsat(&mut self, _: i32, ids: &[i64]) {
        self.lines.push(Line::Conclusion(ids.to_vec()));
    }

    fn strengthen(&mut self, _: i64) {}
    fn finalize_clause(&mut self, _: i64, _: &[i32]) {}
    fn add_assumption(&mut self, _: i32) {}
    fn add_constraint(&mut self, _: &[i32]) {}
    fn reset_assumptions(&mut self) {}
    fn conclude_sat(&mut self, _: i32, _: &[i32]) {}
    fn conclude_unknown(&mut self, _: &[i32]) {}
}
