//! The built-in checker. It sees a [`System`] and nothing of the language.

mod ahead;
mod bdd;
mod bmc;
mod buffers;
mod cases;
mod certify;
mod circuit;
mod concrete;
mod cone;
mod cores;
mod decomposition;
mod diagnosis;
mod houdini;
mod ic3;
mod intervals;
mod latch;
mod portfolio;
mod recheck;
mod rewrite;
mod schedule;
mod search;
mod solver;
mod stage;
mod store;
mod subsystem;
mod unroll;
mod work;

pub use certify::{Uncertified, certify};
pub use circuit::{Aig, Latch};
pub use cone::simplify;
pub use cores::{Busy, Cores};
pub use diagnosis::{Standing, diagnose};
pub use recheck::replay;
pub use solver::Method;
pub use stage::Stage;
pub use store::{Evidence, key};
pub use work::{Spending, Stop};

use cagen_ir::{FoldedTrace, Import, Op, System, Term, Terms};
use cagen_kernel::States;
use rewrite::{Id, Rewriter, nearest};
use rustc_hash::{FxHashMap, FxHashSet};
use solver::Solver;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;
use work::Meter;

/// How much the whole process may take.
#[derive(Clone, Copy, Debug, Default)]
pub enum Memory {
    #[default]
    Unlimited,
    Bytes(u64),
    /// Asking the system takes a while, and a short run ends before it needs to know.
    Asked(fn() -> Option<u64>),
}

impl Memory {
    pub fn bytes(self) -> Option<u64> {
        match self {
            Memory::Unlimited => None,
            Memory::Bytes(bytes) => Some(bytes),
            Memory::Asked(ask) => ask(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub deadline: Option<Instant>,
    pub memory: Memory,
    pub cancelled: Arc<AtomicBool>,
    /// Counted work for one call, in ticks of roughly a nanosecond. Unlike a deadline, it ends the same query at
    /// the same point on every machine.
    pub effort: Option<u64>,
    /// Those that are idle speed the check up, and never change its course.
    pub cores: Cores,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// The proof was rechecked by a fresh solver.
    Proved(Proof),
    /// The trace was replayed on the given system: its last step, and no other, violates check `gate`.
    Violated {
        trace: FoldedTrace,
        gate: usize,
        /// All shorter traces were excluded.
        shortest: bool,
    },
    Unknown(Stop),
    /// A recheck or replay failed. This is a fault of the checker and never a verdict.
    Fault {
        reason: String,
    },
}

/// A proof by induction over `depth` states.
///
/// - In every run, the `lemmas` hold in the first `depth` states and no check fails in the `depth - 1` steps between.
/// - After any `depth` states that satisfy the lemmas, with steps between them that pass all gates, no check fails
///   in the next step, and if that step passes all gates the lemmas hold again.
///
/// With a depth of 1 the lemmas are an inductive invariant that excludes a failing check.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    /// Its variables, in order, stand for the registers of the given system.
    pub terms: Terms,
    pub lemmas: Vec<Term>,
    pub depth: usize,
    /// The states that the lemmas allow, if a search has listed them. The list is then checked in their place.
    pub states: Option<States>,
    /// A proof for the system with this view of its buffers. It is then checked in place of the lemmas.
    pub abstraction: Option<Box<(buffers::View, Proof)>>,
    /// The ticks that the search for it took.
    pub effort: u64,
    /// For people: how the proof was found.
    pub method: String,
}

impl Proof {
    fn empty(system: &System, method: &str) -> Proof {
        let mut terms = Terms::default();
        for register in &system.registers {
            terms.new_var(system.terms.word(register.var));
        }
        Proof { terms, depth: 1, method: method.to_owned(), ..Proof::default() }
    }

    /// A proof for the system, from this one for a view of its buffers.
    fn abstracting(self, system: &System, view: buffers::View) -> Proof {
        let outer = Proof::empty(system, &format!("{}, on {}", self.method, view.describe()));
        Proof { abstraction: Some(Box::new((view, self))), ..outer }
    }

    /// Adds the lemmas of another proof about the same registers.
    fn extend(&mut self, other: &Proof) {
        let known: FxHashSet<Term> = self.lemmas.iter().copied().collect();
        let lemmas = self.adopt(other);
        self.lemmas.extend(lemmas.into_iter().filter(|lemma| !known.contains(lemma)));
    }

    /// The terms that stand for the registers of the cone.
    fn registers(&self, cone: &cone::Cone) -> Vec<Term> {
        let all: Vec<Term> = self.terms.vars().map(|var| self.terms.var(var)).collect();
        cone.registers.iter().map(|&index| all[index]).collect()
    }

    /// Reads its terms in a state, which has a node for each register of the cone.
    fn reader(&self, cone: &cone::Cone, state: &[Id]) -> Rewriter<'_> {
        let (mut import, vars) = (Rewriter::exact(&self.terms), self.terms.vars().collect::<Vec<_>>());
        cone.registers.iter().zip(state).for_each(|(&index, &id)| import.bind(vars[index], id));
        import
    }

    /// Copies the lemmas of another proof about the same registers into its arena.
    fn adopt(&mut self, other: &Proof) -> Vec<Term> {
        let mut import = Import::new(&other.terms);
        other.terms.vars().for_each(|var| import.bind(var, self.terms.var(var)));
        other.lemmas.iter().map(|&lemma| import.term(&mut self.terms, lemma)).collect()
    }
}

/// What a search has learnt and spent, whatever its outcome.
#[derive(Clone, Debug, Default)]
pub struct Account {
    /// No trace of at most this length violates a check.
    pub safe_steps: usize,
    /// They are inductive, but have not been rechecked.
    pub lemmas: Proof,
    pub work: Vec<Spending>,
}

pub fn check(system: &System, limits: &Limits) -> Outcome {
    check_with(system, &Stage::ALL, limits)
}

/// A system, and what its outcome is needed for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub system: &'a System,
    /// Whether a trace to this gate will do as it is. Excluding shorter ones can take far longer than finding it.
    pub any_trace_to: &'a dyn Fn(usize) -> bool,
    /// Only a proof that the kernel can certify will do.
    pub must_certify: bool,
}

impl<'a> From<&'a System> for Request<'a> {
    fn from(system: &'a System) -> Request<'a> {
        Request { system, any_trace_to: &|_| false, must_certify: false }
    }
}

/// As [`check`], for a caller that does not need a shortest trace.
pub fn check_for_any_trace(system: &System, limits: &Limits) -> Outcome {
    check_and_account(Request { any_trace_to: &|_| true, ..system.into() }, limits).0
}

/// As [`check`].
pub fn check_and_account(request: Request, limits: &Limits) -> (Outcome, Account) {
    let is_of_use = |&stage: &Stage| !request.must_certify || stage != Stage::Buffers;
    portfolio::decide(request, &Stage::ALL.into_iter().filter(is_of_use).collect::<Vec<_>>(), limits)
}

/// For testing a stage without the others.
pub fn check_with(system: &System, stages: &[Stage], limits: &Limits) -> Outcome {
    portfolio::decide(system.into(), stages, limits).0
}

/// Checks a proof from any source. The error says why it is no proof, or which limit was reached.
pub fn recheck(system: &System, proof: &Proof, limits: &Limits) -> Result<Proof, String> {
    let meter = Meter::new(limits);
    let verdict = meter.run(recheck::recheck(system, proof, &meter)).map_err(|stop| stop.to_string())?;
    verdict.map(recheck::Rechecked::into_proof).map_err(|flaw| flaw.describe().to_owned())
}

#[derive(Clone, Debug)]
pub enum Satisfiable {
    /// A value for each variable of the arena.
    Yes(Vec<i128>),
    No,
    Unknown,
}

/// Whether some values of the variables make `goal` true.
pub fn satisfy(terms: &Terms, goal: Term, limits: &Limits) -> Satisfiable {
    satisfy_counting(terms, goal, limits).0
}

/// As [`satisfy`], with the ticks that it took, for a caller whose questions share one budget.
pub fn satisfy_counting(terms: &Terms, goal: Term, limits: &Limits) -> (Satisfiable, u64) {
    if goal == Term::FALSE {
        return (Satisfiable::No, 0);
    }
    // The solver's work grows with the arena that it is given, so it gets one with the goal alone.
    let (mut alone, mut copies, mut read) = (Terms::default(), FxHashMap::default(), Vec::new());
    for term in terms.cone([goal]) {
        let op = match terms.op(term) {
            Op::Var(var) => {
                read.push(var);
                Op::Var(alone.new_var(terms.word(var)))
            }
            op => op.map(|operand| copies[&operand]),
        };
        copies.insert(term, alone.build(op));
    }
    let meter = Meter::new(limits);
    let answer = match solve(&alone, copies[&goal], None, &meter) {
        Satisfiable::Yes(found) => {
            let mut values = vec![0; terms.vars().count()];
            read.into_iter().zip(found).for_each(|(var, value)| values[var.index()] = value);
            Satisfiable::Yes(values)
        }
        other => other,
    };
    (answer, meter.spent())
}

/// For testing a solver without the others.
pub fn satisfy_with(terms: &Terms, goal: Term, only: Option<Method>, limits: &Limits) -> Satisfiable {
    solve(terms, goal, only, &Meter::new(limits))
}

fn solve(terms: &Terms, goal: Term, only: Option<Method>, meter: &Meter) -> Satisfiable {
    let (mut solver, mut import) = (Solver::new(terms, &[], meter), Rewriter::exact(terms));
    import.assume(&mut solver.graph, goal);
    let model = |value: &dyn Fn(Id) -> i128| terms.vars().map(|var| import.variable(var).map_or(0, value)).collect();
    let graph = &solver.graph;
    let guess = |wish| graph.evaluate(|id| nearest(graph.range(id), wish));
    if let Some(values) = [0, 1, i128::MAX, i128::MIN].into_iter().filter(|_| only.is_none()).find_map(guess) {
        return Satisfiable::Yes(model(&|id| values[id.index()]));
    }
    let answer = match only {
        Some(method) => meter.run(solver.can_hold_by(method, Id::TRUE)),
        None => meter.run(solver.can_hold(Id::TRUE)).map(Some),
    };
    match answer {
        Ok(Some(true)) => Satisfiable::Yes(model(&|id| solver.value(id))),
        Ok(Some(false)) => Satisfiable::No,
        Ok(None) | Err(_) => Satisfiable::Unknown,
    }
}

/// The greatest common divisor, which is never negative.
fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 && a != 1 {
        (a, b) = (b, if a < b { a } else { a % b });
    }
    a as i128
}
