//! Answers questions about a graph. Two solvers take turns: one knows integers and the other knows bits. If both are
//! slow and the values are few, these are all tried.

mod arithmetic;
mod bitwise;
mod cnf;
mod exhaustive;
mod nonlinear;
mod sat;
mod simplex;
mod theory;

pub use bitwise::Bitwise;

use super::graph::{Graph, Id, Node};
use super::work::Meter;
use crate::ir::Binary;
use arithmetic::Arithmetic;
use exhaustive::Exhaustive;

/// The solver that gave the last answer has this long to itself, and then this many times the other's ticks.
const HEAD_START: u64 = 300_000;
const FAVOUR: u64 = 3;

const MANY_CASES: i64 = 40;

enum Progress {
    Answer(bool),
    /// More ticks may bring an answer.
    Open,
    Stuck,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Arithmetic,
    Bitwise,
}

/// A graph with solvers that start when they are first needed and then keep what they learn.
pub struct Solver<'a> {
    pub graph: Graph,
    meter: &'a Meter,
    bitwise: Option<Bitwise>,
    arithmetic: Option<Arithmetic>,
    overflowed: bool,
    /// The last model, unless it is that of the bitwise solver.
    model: Option<Vec<i128>>,
    /// The solver that gave the last answer.
    winner: Option<Kind>,
    /// How many answers it had given in a row before.
    streak: u64,
    /// How much the first `weighed` nodes speak for the bitwise solver.
    cases: i64,
    weighed: usize,
}

impl<'a> Solver<'a> {
    pub fn new(meter: &'a Meter) -> Solver<'a> {
        Solver {
            graph: Graph::default(),
            meter,
            bitwise: None,
            arithmetic: None,
            overflowed: false,
            model: None,
            winner: None,
            streak: 0,
            cases: 0,
            weighed: 0,
        }
    }

    /// The number of nodes and gates.
    pub fn size(&self) -> usize {
        self.graph.count() + self.bitwise.as_ref().map_or(0, |solver| solver.blaster.circuit.gates().len())
    }

    /// Accounts for the work on the graph.
    pub async fn charge(&mut self) {
        self.meter.spend(self.graph.take_work() + 20).await;
    }

    /// Whether the truth value `goal` can hold together with the graph's facts.
    pub async fn can_hold(&mut self, goal: Id) -> bool {
        self.charge().await;
        if self.graph.is_contradictory() || self.graph.value(goal) == Some(0) {
            return false;
        }
        let have_competed = self.bitwise.is_some() && (self.arithmetic.is_some() || self.overflowed);
        let favourite = self.winner.filter(|_| have_competed).unwrap_or_else(|| self.likely_winner());
        let other = if favourite == Kind::Bitwise { Kind::Arithmetic } else { Kind::Bitwise };
        let (mut favourite_spent, mut other_spent) = (0, 0);
        let mut only_bits = self.overflowed;
        if let Some(arithmetic) = &mut self.arithmetic {
            arithmetic.rounds = 0;
        }
        self.model = None;
        let mut exhaustive = None;
        loop {
            if favourite_spent + other_spent > HEAD_START {
                let all = exhaustive.get_or_insert_with(|| Exhaustive::new(&self.graph, goal));
                if all.cost / 2 < favourite_spent + other_spent {
                    let answer = all.solve(&self.graph, self.meter).await;
                    self.model = Some(std::mem::take(&mut all.values));
                    return answer;
                }
            }
            let head_start = (HEAD_START + 300 * self.graph.count() as u64)
                * (1 + self.streak.min(if favourite == Kind::Bitwise { 16 } else { 1 }));
            let (kind, spent) = match favourite_spent > head_start + FAVOUR * other_spent {
                _ if only_bits => (Kind::Bitwise, &mut favourite_spent),
                true => (other, &mut other_spent),
                false => (favourite, &mut favourite_spent),
            };
            let (start, ticks) = (self.meter.spent(), (*spent / 2).clamp(HEAD_START / 2, 50_000_000));
            match self.advance(kind, goal, ticks) {
                Progress::Answer(answer) => {
                    self.streak = if self.winner == Some(kind) { self.streak + 1 } else { 0 };
                    self.winner = Some(kind);
                    self.model = self.arithmetic.as_mut().and_then(|solver| solver.model.take());
                    return answer;
                }
                Progress::Stuck => only_bits = true,
                Progress::Open => *spent += self.meter.spent() - start,
            }
            self.meter.pause().await;
        }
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

    fn advance(&mut self, kind: Kind, goal: Id, ticks: u64) -> Progress {
        let (graph, meter) = (&self.graph, self.meter);
        if kind == Kind::Bitwise {
            let answer = self.bitwise.get_or_insert_with(|| Bitwise::new(meter)).solve(graph, goal, ticks, meter);
            return answer.map_or(Progress::Open, Progress::Answer);
        }
        self.arithmetic.get_or_insert_with(|| Arithmetic::new(meter)).solve(graph, goal, ticks, meter).unwrap_or_else(
            || {
                (self.arithmetic, self.overflowed) = (None, true);
                Progress::Stuck
            },
        )
    }

    /// Arithmetic knows next to nothing about bitwise operators, and is slow on many cases.
    fn likely_winner(&mut self) -> Kind {
        let weight = |id| match self.graph.node(id) {
            Node::Binary(Binary::And | Binary::Or | Binary::Xor | Binary::Shl, ..) => MANY_CASES,
            Node::Equals(..) | Node::Ite(..) => 1,
            Node::Sum(sum) if sum.terms.len() > 1 && self.graph.range(id).bits() > 12 => 1 - sum.terms.len() as i64,
            _ => 0,
        };
        self.cases += self.graph.all().skip(self.weighed).map(weight).sum::<i64>();
        self.weighed = self.graph.count();
        if self.cases >= MANY_CASES { Kind::Bitwise } else { Kind::Arithmetic }
    }
}
