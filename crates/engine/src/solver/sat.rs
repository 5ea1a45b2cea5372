//! One interface to two SAT solvers. BatSat starts in microseconds and answers the easy queries; CaDiCaL takes
//! over for good when one turns out to be hard.

use crate::Limits;
use crate::work::Meter;
use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, Theory, lbool};
use cadical_sys::{CaDiCal, Status, Terminator};

/// The conflicts on one query after which it counts as hard.
const HARD_CONFLICTS: u64 = 4000;
const MAX_SPENT_SWITCHES: usize = 500;
const TICKS_PER_CONFLICT: u64 = 1500;
const TICKS_PER_PROPAGATION: u64 = 45;
const TICKS_PER_CLAUSE: u64 = 90;
/// A shorter run would mostly repeat the propagation that the last one did.
const FEWEST_CONFLICTS: u64 = 40;
const LONGEST_FORCED_RUN: u64 = 10_000_000;
/// In a large formula each conflict takes much propagation, and memory is slow. Both grow with the variables.
const CONFLICT_TICKS_PER_VARIABLE: u64 = 8;
const VARIABLES_PER_TICK: u64 = 1500;

/// Ends a search after a number of conflicts, or when a limit is reached.
struct ConflictBudget {
    limits: Limits,
    conflicts_left: u64,
}

impl Callbacks for ConflictBudget {
    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        let interrupted = self.conflicts_left.is_multiple_of(16) && self.limits.interruption().is_some();
        self.conflicts_left = if interrupted { 0 } else { self.conflicts_left.saturating_sub(1) };
    }

    fn stop(&self) -> bool {
        self.conflicts_left == 0
    }
}

impl Terminator for Limits {
    fn terminated(&mut self) -> bool {
        self.interruption().is_some()
    }
}

/// Passes on the clauses for `out = a & b`.
pub fn conjunction(out: Lit, [a, b]: [Lit; 2], add: impl FnMut(&[Lit])) {
    [&[!out, a][..], &[!out, b], &[out, !a, !b]].into_iter().for_each(add);
}

/// Passes on the clauses for `out = c ? a : b`.
pub fn choice(out: Lit, [c, a, b]: [Lit; 3], mut add: impl FnMut(&[Lit])) {
    [[!out, !c, a], [!out, c, b], [out, !c, !a], [out, c, !b]].iter().for_each(|clause| add(clause));
}

/// BatSat, with its work counted.
pub struct Light {
    solver: batsat::Solver<ConflictBudget>,
    clause: Vec<Lit>,
    /// Ticks that have not been charged yet.
    work: u64,
}

impl Light {
    pub fn new(limits: &Limits) -> Light {
        let options = SolverOpts { min_learnts_lim: 3000, ..SolverOpts::default() };
        let budget = ConflictBudget { limits: limits.clone(), conflicts_left: 0 };
        Light { solver: batsat::Solver::new(options, budget), clause: Vec::new(), work: 3000 }
    }

    pub fn literal(&mut self) -> Lit {
        self.variable(true)
    }

    /// The solver never branches on it: it has a value only where it is assumed or propagated.
    pub fn implied_literal(&mut self) -> Lit {
        self.variable(false)
    }

    fn variable(&mut self, is_decided: bool) -> Lit {
        self.work += TICKS_PER_CLAUSE;
        Lit::new(self.solver.new_var(lbool::UNDEF, is_decided), true)
    }

    pub fn add(&mut self, clause: &[Lit]) {
        self.work += TICKS_PER_CLAUSE;
        self.clause.clear();
        self.clause.extend(clause);
        self.solver.add_clause_reuse(&mut self.clause);
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let out = self.literal();
        conjunction(out, [a, b], |clause| self.add(clause));
        out
    }

    pub fn mux(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        let out = self.literal();
        choice(out, [condition, then, otherwise], |clause| self.add(clause));
        out
    }

    /// `None` if about `ticks` were not enough; asking again goes on from what was learnt.
    pub fn solve(&mut self, theory: &mut impl Theory, assumptions: &[Lit], ticks: u64, meter: &Meter) -> Option<bool> {
        let variables = u64::from(self.solver.num_vars());
        let propagation = TICKS_PER_PROPAGATION + (variables / VARIABLES_PER_TICK).min(2 * TICKS_PER_PROPAGATION);
        let count = |solver: &batsat::Solver<ConflictBudget>| {
            solver.num_conflicts() * TICKS_PER_CONFLICT
                + (solver.num_propagations() + 2 * solver.num_decisions()) * propagation
        };
        let before = count(&self.solver);
        let conflict = (4 * TICKS_PER_CONFLICT).max(CONFLICT_TICKS_PER_VARIABLE * variables);
        self.solver.cb_mut().conflicts_left =
            FEWEST_CONFLICTS.min(1 + LONGEST_FORCED_RUN / conflict).max(ticks / conflict);
        let answer = self.solver.solve_limited_th(theory, assumptions);
        meter.charge(count(&self.solver) - before + std::mem::take(&mut self.work) + 300);
        (answer != lbool::UNDEF).then(|| answer == lbool::TRUE)
    }

    /// In the last model. A variable that is younger than the model is false.
    pub fn holds(&self, literal: Lit) -> bool {
        (self.solver.value_var(literal.var()) == lbool::TRUE) == literal.sign()
    }

    /// Whether the last refutation used the assumption.
    pub fn needed(&self, assumption: Lit) -> bool {
        self.solver.unsat_core_contains_var(assumption.var())
    }
}

pub struct Sat {
    light: Light,
    /// The clauses that CaDiCaL has not seen, in DIMACS form.
    unseen: Vec<i32>,
    heavy: Option<CaDiCal>,
    heavy_model: Vec<bool>,
    /// BatSat's conflicts on the current query.
    conflicts: u64,
    /// For each variable, whether BatSat may branch on it.
    decided: Vec<bool>,
    /// The clause that holds for one query. Its first literal switches it off.
    temporary: Vec<Lit>,
    /// The switches of earlier such clauses, and those that BatSat has forgotten since.
    spent_switches: Vec<Lit>,
    free_switches: Vec<Lit>,
}

fn dimacs(literal: Lit) -> i32 {
    (literal.var().idx() as i32 + 1) * if literal.sign() { 1 } else { -1 }
}

impl Sat {
    pub fn new(limits: &Limits) -> Sat {
        Sat {
            light: Light::new(limits),
            unseen: Vec::new(),
            heavy: None,
            heavy_model: Vec::new(),
            conflicts: 0,
            decided: Vec::new(),
            temporary: Vec::new(),
            spent_switches: Vec::new(),
            free_switches: Vec::new(),
        }
    }

    pub fn literal(&mut self) -> Lit {
        self.variable(true)
    }

    /// For a value that propagation finds once all other variables have theirs.
    pub fn implied_literal(&mut self) -> Lit {
        self.variable(false)
    }

    fn variable(&mut self, is_decided: bool) -> Lit {
        self.decided.push(is_decided);
        self.light.variable(is_decided)
    }

    /// Replaces the temporary clause. It holds where the returned literal is assumed.
    pub fn set_temporary(&mut self, clause: &[Lit], limits: &Limits) -> Lit {
        if let Some(&off) = self.temporary.first() {
            self.add_unlogged(&[off]);
            self.spent_switches.push(!off);
        }
        if self.heavy.is_none() && self.spent_switches.len() >= MAX_SPENT_SWITCHES + self.unseen.len() / 16 {
            self.restart(limits);
        }
        let switch = self.free_switches.pop().unwrap_or_else(|| self.variable(false));
        let clause = [&[!switch], clause].concat();
        self.add_unlogged(&clause);
        self.temporary = clause;
        switch
    }

    fn add_unlogged(&mut self, clause: &[Lit]) {
        if self.heavy.is_some() { self.add(clause) } else { self.light.add(clause) }
    }

    /// Rebuilds BatSat without the temporary clauses. It cannot drop a variable, and each slows down every later query.
    fn restart(&mut self, limits: &Limits) {
        self.light = Light::new(limits);
        let variables: Vec<Lit> = self.decided.iter().map(|&is_decided| self.light.variable(is_decided)).collect();
        let literal = |&number: &i32| variables[number.unsigned_abs() as usize - 1].apply_sign(number > 0);
        for clause in self.unseen.split_inclusive(|&number| number == 0) {
            self.light.add(&clause[..clause.len() - 1].iter().map(literal).collect::<Vec<_>>());
        }
        self.free_switches.append(&mut self.spent_switches);
    }

    pub fn add(&mut self, clause: &[Lit]) {
        self.unseen.extend(clause.iter().map(|&literal| dimacs(literal)).chain([0]));
        if self.heavy.is_none() {
            self.light.add(clause);
        }
    }

    /// Charges the work of adding clauses. Solving does that too.
    pub fn charge(&mut self, meter: &Meter) {
        meter.charge(std::mem::take(&mut self.light.work));
    }

    /// `None` if about `ticks` were not enough; asking again goes on from what was learnt.
    pub fn solve(&mut self, assumptions: &[Lit], ticks: u64, meter: &Meter) -> Option<bool> {
        if self.conflicts >= HARD_CONFLICTS {
            return self.solve_hard(assumptions, ticks, meter);
        }
        let before = self.light.solver.num_conflicts();
        let answer = self.light.solve(&mut batsat::EmptyTheory::new(), assumptions, ticks, meter);
        self.conflicts = if answer.is_some() { 0 } else { self.conflicts + self.light.solver.num_conflicts() - before };
        answer
    }

    fn solve_hard(&mut self, assumptions: &[Lit], ticks: u64, meter: &Meter) -> Option<bool> {
        if self.heavy.is_none() && !self.temporary.is_empty() {
            self.add(&self.temporary.clone());
        }
        let solver = self.heavy.get_or_insert_with(|| {
            let mut solver = CaDiCal::new();
            solver.set("phase", 0);
            solver.set("lucky", 0);
            solver.connect_terminator(meter.limits.clone());
            solver
        });
        let count = |solver: &CaDiCal| {
            let statistic = |name| solver.get_statistic_value(name) as u64;
            statistic("conflicts") * 4 * TICKS_PER_CONFLICT + statistic("propagations") * 2 * TICKS_PER_PROPAGATION
        };
        let before = count(solver);
        meter.charge(self.unseen.len() as u64 * TICKS_PER_CLAUSE / 2 + 10_000);
        self.unseen.drain(..).for_each(|literal| solver.add(literal));
        assumptions.iter().for_each(|&literal| solver.assume(dimacs(literal)));
        solver.limit("conflicts", (ticks / (10 * TICKS_PER_CONFLICT)).clamp(1000, 1_000_000) as i32);
        let status = solver.solve();
        meter.charge(count(solver) - before);
        if status == Status::SATISFIABLE {
            self.heavy_model = (1..=solver.vars()).map(|var| solver.val(var) > 0).collect();
        }
        (status != Status::UNKNOWN).then_some(status == Status::SATISFIABLE)
    }

    /// In the last model.
    pub fn holds(&self, literal: Lit) -> bool {
        match self.heavy {
            Some(_) => (self.heavy_model.get(literal.var().idx() as usize) == Some(&true)) == literal.sign(),
            None => self.light.holds(literal),
        }
    }

    /// Whether the last refutation used the assumption.
    pub fn needed(&mut self, assumption: Lit) -> bool {
        match &mut self.heavy {
            Some(solver) => solver.failed(dimacs(assumption)),
            None => self.light.needed(assumption),
        }
    }
}
