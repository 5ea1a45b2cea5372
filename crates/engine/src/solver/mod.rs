//! Decides queries about a graph. The solvers take turns: linear integer arithmetic, SAT and BDDs, intervals if there are
//! floats, and splitting if the graph is large. If all are slow and the variables have few values, the values are
//! enumerated.

mod arithmetic;
mod bdd;
mod bitwise;
mod cnf;
mod exhaustive;
mod farkas;
mod intervals;
mod lrat;
mod nonlinear;
mod sat;
mod simplex;
mod splitting;
mod theory;

pub use arithmetic::Arithmetic;
pub use bitwise::Bitwise;
pub use farkas::KernelSolver;
pub use sat::Light;
pub use theory::{Form, Use};

use super::bdd::Order;
use super::rewrite::{Graph, Id, Node, Supports};
use super::work::Meter;
use cagen_ir::{Binary, Register, Terms};
use exhaustive::Exhaustive;
use intervals::Intervals;
use splitting::{Query, Splitting, is_wide};

/// The solver that gave the last answer has this long to itself, and then this many times the other's ticks.
const HEAD_START: u64 = 300_000;
const FAVOUR: u64 = 3;
/// Easy queries say little about a hard one, so the favour ends once the other has spent this much.
const FAVOURED_TICKS: u64 = 1_000_000;
/// BDDs tend to answer soon or never. Each time that they have spent this much in vain, their turns get rarer.
const BDD_PATIENCE: u64 = 300_000;
const MAX_DISFAVOUR: u64 = 20;
/// Local parts go first until they have failed this much more often than they have helped.
const MAX_MISSES: u64 = 3;
/// A smaller graph is not split.
const LARGE_GRAPH: usize = 200;
/// Splitting into cases falls from favour if, at its pace so far, it needs more ticks than this.
const HOPELESS_TICKS: f64 = 1e10;
/// It is favoured if it needs less than this many times what all solvers have spent.
const NEAR_END: f64 = 30.;
/// As [`BDD_PATIENCE`], for the queries that another solver has answered.
const SPLITTING_PATIENCE: u64 = 2_000_000;
/// For each node, what it may spend before its pace is judged.
const FIRST_CASE_TICKS: u64 = 2000;

/// Each further answer in a row lengthens the head start, up to this many.
const MAX_STREAK: u64 = 16;
/// From this many case distinctions on, SAT is tried before arithmetic.
const MANY_CASES: i64 = 40;

#[derive(Clone, Copy)]
pub enum Progress {
    Answer(bool),
    /// More ticks may bring an answer.
    Open,
    /// The method cannot decide this query.
    Stuck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Integers,
    Clauses,
    Bdds,
    /// Only for graphs with floats.
    Intervals,
    Splitting,
}

impl Method {
    pub const ALL: [Method; 5] =
        [Method::Integers, Method::Clauses, Method::Bdds, Method::Intervals, Method::Splitting];
}

/// A graph with solvers that start when they are first needed and then keep what they learn.
pub struct Solver<'a> {
    pub graph: Graph,
    /// What the graph's variables are values of. It suggests an order for BDDs.
    source: (&'a Terms, &'a [Register]),
    meter: &'a Meter,
    bitwise: Option<Bitwise>,
    arithmetic: Option<Arithmetic>,
    /// For the present query only.
    intervals: Option<Intervals>,
    splitting: Option<Splitting>,
    supports: Supports,
    /// For each method, whether it has had a turn, and whether it is of no more use.
    has_run: [bool; Method::ALL.len()],
    has_failed: [bool; Method::ALL.len()],
    /// The ticks of the BDDs, and of splitting, since their last answer.
    in_vain: u64,
    split_in_vain: u64,
    /// How many queries were decided by their local parts, and how many were tried that way in vain.
    refuted_parts: u64,
    missed_parts: u64,
    /// The last model, unless it is that of the bitwise solver.
    model: Option<Vec<i128>>,
    /// The solver that gave the last answer.
    winner: Option<Method>,
    /// How many answers it had given in a row before.
    streak: u64,
    /// The case distinctions among the first `weighed` nodes, less their wide additions.
    cases: i64,
    weighed: usize,
}

impl<'a> Solver<'a> {
    pub fn new(terms: &'a Terms, registers: &'a [Register], meter: &'a Meter) -> Solver<'a> {
        Solver {
            graph: Graph::default(),
            source: (terms, registers),
            meter,
            bitwise: None,
            arithmetic: None,
            intervals: None,
            splitting: None,
            supports: Supports::default(),
            has_run: [false; Method::ALL.len()],
            has_failed: [false; Method::ALL.len()],
            in_vain: 0,
            split_in_vain: 0,
            refuted_parts: 0,
            missed_parts: 0,
            model: None,
            winner: None,
            streak: 0,
            cases: 0,
            weighed: 0,
        }
    }

    /// Treats the method as if it had won often.
    pub fn favour(&mut self, method: Method) {
        (self.winner, self.streak, self.has_run) = (Some(method), MAX_STREAK, [true; Method::ALL.len()]);
    }

    /// The number of nodes and gates.
    pub fn size(&self) -> usize {
        self.graph.count() + self.bitwise.as_ref().map_or(0, |solver| solver.blaster.circuit.gates().len())
    }

    /// Charges the work of building the graph.
    pub async fn charge(&mut self) {
        self.meter.spend(self.graph.take_work() + 20).await;
    }

    /// Whether the truth value `goal` can hold together with the graph's facts.
    pub async fn can_hold(&mut self, goal: Id) -> bool {
        self.charge().await;
        if self.graph.is_contradictory() || self.graph.value(goal) == Some(0) {
            return false;
        }
        let have_competed = self.has_run.iter().filter(|&&has_run| has_run).count() > 1;
        let favourite = self.winner.filter(|_| have_competed).unwrap_or_else(|| self.likely_winner());
        // Local parts cost little whichever solver suits them, and all others would read the whole graph.
        let is_local = is_wide(&self.graph)
            && self.missed_parts <= MAX_MISSES + self.refuted_parts
            && !self.has_failed[Method::Splitting as usize];
        let streak = self.streak.min(if favourite == Method::Integers { 1 } else { MAX_STREAK });
        let head_start = (HEAD_START + 150 * self.graph.count() as u64) * (1 + streak);
        let (mut spent, mut is_stuck) = ([0; Method::ALL.len()], self.has_failed);
        if let Some(arithmetic) = &mut self.arithmetic {
            arithmetic.rounds = 0;
        }
        (self.intervals, is_stuck[Method::Intervals as usize]) = (None, !self.graph.has_floats());
        self.splitting = None;
        is_stuck[Method::Splitting as usize] |= self.graph.count() < LARGE_GRAPH;
        let mut exhaustive = None;
        loop {
            let total: u64 = spent.iter().sum();
            if total > HEAD_START {
                let all = exhaustive.get_or_insert_with(|| Exhaustive::new(&self.graph, goal));
                if all.cost / 2 < total {
                    let answer = all.solve(&self.graph, self.meter).await;
                    self.model = Some(std::mem::take(&mut all.values));
                    return answer;
                }
            }
            let clock = |&method: &Method| match (method, spent[method as usize]) {
                (Method::Splitting, spent) if is_local => spent / MAX_DISFAVOUR,
                (_, spent) if is_local && !is_stuck[Method::Splitting as usize] => head_start + spent,
                (Method::Splitting, spent) => self.splitting_clock(spent, total, head_start),
                (_, spent) if method == favourite => spent,
                (Method::Bdds, spent) => head_start + spent * MAX_DISFAVOUR.min(FAVOUR + self.in_vain / BDD_PATIENCE),
                (_, spent) => head_start + spent + spent.min(FAVOURED_TICKS) * (FAVOUR - 1) + 1,
            };
            let open = Method::ALL.into_iter().filter(|&method| !is_stuck[method as usize]);
            let method = open.min_by_key(clock).expect("clauses are never stuck");
            let start = self.meter.spent();
            match self.advance(method, goal, (spent[method as usize] / 2).clamp(HEAD_START / 2, 50_000_000)) {
                Progress::Answer(answer) if method == Method::Splitting && is_wide(&self.graph) => {
                    self.refuted_parts += 1;
                    return answer;
                }
                Progress::Answer(answer) => {
                    self.split_in_vain += spent[Method::Splitting as usize];
                    self.split_in_vain *= u64::from(method != Method::Splitting);
                    self.missed_parts += u64::from(is_local);
                    self.streak = if self.winner == Some(method) { self.streak + 1 } else { 0 };
                    self.winner = Some(method);
                    return answer;
                }
                Progress::Stuck => is_stuck[method as usize] = true,
                Progress::Open => spent[method as usize] += self.meter.spent() - start,
            }
            self.meter.pause().await;
        }
    }

    /// Like [`Solver::can_hold`], by one method. `None` if that gets stuck.
    pub async fn can_hold_by(&mut self, method: Method, goal: Id) -> Option<bool> {
        (self.intervals, self.splitting) = (None, None);
        while !self.graph.is_contradictory() && self.graph.value(goal) != Some(0) {
            match self.advance(method, goal, HEAD_START + self.meter.spent() / 2) {
                Progress::Answer(answer) => return Some(answer),
                Progress::Open => self.meter.pause().await,
                Progress::Stuck => return None,
            }
        }
        Some(false)
    }

    pub async fn can_fail(&mut self, claim: Id) -> bool {
        let fails = self.graph.not(claim);
        self.can_hold(fails).await
    }

    /// The value of a variable or constant in the last model.
    pub fn value(&self, variable: Id) -> i128 {
        match (&self.model, &self.bitwise) {
            (Some(values), _) => values[variable.index()],
            (_, Some(solver)) => solver.value(&self.graph, variable),
            _ => unreachable!("a model comes after an answer"),
        }
    }

    fn advance(&mut self, method: Method, goal: Id, ticks: u64) -> Progress {
        let (graph, meter, start) = (&self.graph, self.meter, self.meter.spent());
        self.has_run[method as usize] |= method != Method::Splitting || !is_wide(graph);
        self.model = None;
        if method == Method::Intervals {
            let solver = self.intervals.get_or_insert_with(|| Intervals::new(graph, goal));
            let progress = solver.solve(graph, goal, ticks, meter);
            self.model = solver.model.take();
            return progress;
        }
        if method == Method::Splitting {
            meter.charge(self.supports.update(graph) + 1000);
            let query = Query { graph, goal, supports: &self.supports, source: self.source };
            self.splitting = self.splitting.take().or_else(|| Splitting::new(&query));
            let Some(solver) = &mut self.splitting else { return Progress::Stuck };
            let progress = solver.solve(&query, ticks, meter);
            self.model = solver.model.take();
            return progress;
        }
        if method == Method::Integers {
            let solver = self.arithmetic.get_or_insert_with(|| Arithmetic::new(meter));
            let progress = solver.solve(graph, goal, ticks, meter);
            self.model = solver.model.take();
            return progress.unwrap_or_else(|| {
                (self.arithmetic, self.has_failed[method as usize]) = (None, true);
                Progress::Stuck
            });
        }
        let solver = self.bitwise.get_or_insert_with(|| Bitwise::new(meter));
        if method == Method::Clauses {
            return solver.solve(graph, goal, ticks, meter);
        }
        let (terms, registers) = self.source;
        let order = || {
            meter.charge(40 * terms.count() as u64);
            Order::of(terms, registers)
        };
        let progress = solver.evaluate(graph, goal, order, ticks, meter);
        match progress {
            Progress::Answer(_) => self.in_vain = 0,
            Progress::Open => self.in_vain += meter.spent() - start,
            Progress::Stuck => self.has_failed[method as usize] = true,
        }
        progress
    }

    /// Unlike the other solvers, splitting can tell how much work is left. Its turns follow that.
    fn splitting_clock(&self, spent: u64, total: u64, head_start: u64) -> u64 {
        let start = if self.winner == Some(Method::Splitting) { 0 } else { head_start };
        let left = self.splitting.as_ref().map_or(0., |it| it.ticks_left);
        let disfavour = match left / total as f64 {
            _ if left > HOPELESS_TICKS && spent > FIRST_CASE_TICKS * self.graph.count() as u64 => MAX_DISFAVOUR,
            ..NEAR_END if self.split_in_vain < SPLITTING_PATIENCE => return start + spent / 4,
            _ => MAX_DISFAVOUR.min(1 + self.split_in_vain / SPLITTING_PATIENCE),
        };
        start + spent * disfavour
    }

    /// Arithmetic knows next to nothing about bitwise operators, and is slow on many cases.
    fn likely_winner(&mut self) -> Method {
        if self.graph.has_floats() {
            return Method::Intervals;
        }
        let weight = |id| match self.graph.node(id) {
            Node::Binary(Binary::And | Binary::Or | Binary::Xor | Binary::Shl, ..) => MANY_CASES,
            Node::Equals(..) | Node::Ite(..) => 1,
            Node::Sum(sum) if sum.terms.len() > 1 && self.graph.range(id).bits() > 12 => 1 - sum.terms.len() as i64,
            _ => 0,
        };
        self.cases += self.graph.all().skip(self.weighed).map(weight).sum::<i64>();
        self.weighed = self.graph.count();
        if self.cases >= MANY_CASES { Method::Clauses } else { Method::Integers }
    }
}
