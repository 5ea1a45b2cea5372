//! Divides a query into small ones, each with a graph and solvers of its own, as in Heule, Kullmann, Wieringa and Biere,
//! "Cube and Conquer: Guiding CDCL SAT Solvers by Lookaheads" (2011).
//!
//! In a wide graph, each local part of the goal is refuted from the facts near it, at a cost that does not depend on
//! the rest. A narrow graph is split on the conditions of its choices and simplified again in each case. That turns
//! tables into constants and loops into straight code, which rewriting often decides alone.

use super::{Method, Progress, Solver};
use crate::Limits;
use crate::rewrite::{Claim, Excerpt, Graph, Id, MAX_LOCAL, Node, Supports, nearest};
use crate::work::Meter;
use cagen_ir::{Binary, Range, Register, Terms};
use std::rc::Rc;

/// A linear case with fewer nodes goes to the solvers.
const FEW_NODES: usize = 100;
/// A case keeps those above it in memory.
const MAX_DEPTH: u32 = 40;
/// What the solvers get for a case at first. It doubles with each further try.
const FIRST_TRY: u64 = 4_000_000;

/// Whether the query is divided by locality, and not by cases.
pub fn is_wide(graph: &Graph) -> bool {
    graph.variables().len() > 2 * MAX_LOCAL
}

/// A smaller query.
struct Case {
    graph: Graph,
    goal: Id,
    /// Variables of the whole query, with their copies.
    variables: Vec<(Id, Id)>,
    /// The conditions that led here.
    depth: u32,
}

enum Task {
    Part(Claim),
    Whole,
    /// The part of a case in which a condition has a value.
    Half(Rc<Case>, Id, bool),
    Solve(Rc<Case>, u64),
}

/// The work on one query.
pub struct Splitting {
    tasks: Vec<Task>,
    /// The part of all cases that is refuted, taking each half to be as hard as the other.
    refuted: f64,
    /// At the pace of its last turn.
    pub ticks_left: f64,
    /// The values of all nodes.
    pub model: Option<Vec<i128>>,
}

/// The query, which is the same in each call.
pub struct Query<'a> {
    pub graph: &'a Graph,
    pub goal: Id,
    pub supports: &'a Supports,
    pub source: (&'a Terms, &'a [Register]),
}

impl Splitting {
    /// `None` if the goal of a wide query has a part that is not local.
    pub fn new(&Query { graph, goal, supports, .. }: &Query) -> Option<Splitting> {
        let is_local = |id| supports.of(id).is_some();
        let part = |claim: Claim| is_local(claim.id).then_some(Task::Part(claim));
        let tasks = match is_wide(graph) {
            true => graph.parts(Claim::truth(goal, false), is_local).into_iter().map(part).collect::<Option<_>>()?,
            false => vec![Task::Whole],
        };
        Some(Splitting { tasks, refuted: 0., ticks_left: 0., model: None })
    }

    pub fn solve(&mut self, query: &Query, ticks: u64, meter: &Meter) -> Progress {
        let (start, refuted) = (meter.spent(), self.refuted);
        let progress = self.work_until(query, start + ticks, meter);
        self.ticks_left = (meter.spent() - start) as f64 * (1. - self.refuted) / (self.refuted - refuted);
        progress
    }

    fn work_until(&mut self, query: &Query, end: u64, meter: &Meter) -> Progress {
        while let Some(task) = self.tasks.pop() {
            let case = match task {
                // The solvers of the whole keep what they learn, so a large part is better left to them.
                Task::Part(claim) => {
                    Case::of_part(query, &claim).filter(|it| 2 * it.graph.count() < query.graph.count())
                }
                Task::Whole => {
                    let variables = query.graph.variables().iter().map(|&(id, _)| (id, id));
                    Case::within(query.graph, query.goal, variables, None, 0)
                }
                Task::Half(case, condition, holds) => {
                    let (variables, condition) = (case.variables.iter().copied(), Some((condition, holds)));
                    Case::within(&case.graph, case.goal, variables, condition, case.depth + 1)
                }
                Task::Solve(case, effort) => match self.conquer(query, case, effort, meter) {
                    Progress::Open if meter.spent() < end => continue,
                    progress => return progress,
                },
            };
            let Some(mut case) = case else { return Progress::Stuck };
            meter.charge(case.graph.take_work() + 20 * case.graph.count() as u64);
            self.divide(case, !is_wide(query.graph));
            if meter.spent() >= end && !self.tasks.is_empty() {
                return Progress::Open;
            }
        }
        Progress::Answer(false)
    }

    fn divide(&mut self, case: Case, splits_linear: bool) {
        if case.graph.is_contradictory() || case.graph.value(case.goal) == Some(0) {
            return self.note_refuted(&case);
        }
        let case = Rc::new(case);
        match case.condition(splits_linear).filter(|_| case.depth < MAX_DEPTH) {
            Some(condition) => self.tasks.extend([false, true].map(|it| Task::Half(case.clone(), condition, it))),
            None => self.tasks.push(Task::Solve(case, FIRST_TRY)),
        }
    }

    fn note_refuted(&mut self, case: &Case) {
        self.refuted += 1. / (1u64 << case.depth) as f64;
    }

    /// Asks the other solvers. It is open unless they find a model.
    fn conquer(&mut self, query: &Query, case: Rc<Case>, effort: u64, meter: &Meter) -> Progress {
        let own = Meter::new(&Limits { effort: Some(effort), ..meter.limits.clone() });
        let mut solver = Solver::new(query.source.0, query.source.1, &own);
        (solver.graph, solver.has_failed[Method::Splitting as usize]) = (case.graph.clone(), true);
        let answer = own.run(solver.can_hold(case.goal));
        meter.charge(own.spent() + 30 * case.graph.count() as u64);
        match answer {
            Ok(false) => self.note_refuted(&case),
            Err(_) => self.tasks.push(Task::Solve(case, effort.saturating_mul(2))),
            Ok(true) => {
                // A part leaves out facts and may claim too much, so only the whole graph can confirm its model.
                let copy = |id| case.variables.iter().find(|it| it.0 == id);
                let value = |id| nearest(query.graph.range(id), copy(id).map_or(0, |it| solver.value(it.1)));
                meter.charge(25 * query.graph.count() as u64);
                self.model = query.graph.evaluate(value).filter(|values| values[query.goal.index()] == 1);
                return if self.model.is_some() { Progress::Answer(true) } else { Progress::Stuck };
            }
        }
        Progress::Open
    }
}

impl Case {
    /// Whether the claim can fail, given the facts near it.
    fn of_part(&Query { graph, supports, .. }: &Query, claim: &Claim) -> Option<Case> {
        let mut variables: Vec<Id> = claim.nodes().filter_map(|id| supports.of(id)).flatten().copied().collect();
        variables.sort_unstable();
        variables.dedup();
        let (facts, mut excerpt) = (supports.facts_near(&mut variables), Excerpt::of(graph));
        variables.sort_unstable();
        let variables = variables.into_iter().map(|id| Some((id, excerpt.copy(id)?))).collect::<Option<_>>()?;
        claim.premises.iter().try_for_each(|&(id, holds)| excerpt.assume(id, Range::point(holds.into())))?;
        facts.into_iter().try_for_each(|id| excerpt.assume(id, graph.range(id)))?;
        let (value, mut graph) = (excerpt.copy(claim.id)?, excerpt.graph);
        let inside = graph.lies_in(value, claim.range);
        Some(Case { goal: graph.not(inside), graph, variables, depth: 0 })
    }

    /// A query with all of its facts, and with a condition if there is one.
    fn within(
        graph: &Graph,
        goal: Id,
        variables: impl Iterator<Item = (Id, Id)>,
        condition: Option<(Id, bool)>,
        depth: u32,
    ) -> Option<Case> {
        let mut excerpt = Excerpt::of(graph);
        let variables = variables.map(|(original, id)| Some((original, excerpt.copy(id)?))).collect::<Option<_>>()?;
        condition.into_iter().try_for_each(|(id, holds)| excerpt.assume(id, Range::point(holds.into())))?;
        graph.facts().iter().try_for_each(|&(id, _)| excerpt.assume(id, graph.range(id)))?;
        Some(Case { goal: excerpt.copy(goal)?, graph: excerpt.graph, variables, depth })
    }

    /// What to split on, unless the case is ready for the solvers. The oldest condition tends to decide the later ones.
    /// Of several comparisons of one number, the middle one halves a table.
    fn condition(&self, splits_linear: bool) -> Option<Id> {
        let graph = &self.graph;
        // For each node: whether the goal depends on it, and whether it does so through a number.
        let (mut is_live, mut selects) = (vec![false; graph.count()], vec![false; graph.count()]);
        is_live[self.goal.index()] = true;
        let roots = graph.facts().iter().filter(|_| graph.value(self.goal).is_some());
        roots.flat_map(|fact| graph.node(fact.0).operands()).for_each(|id| is_live[id.index()] = true);
        let (mut conditions, mut size, mut is_linear) = (Vec::new(), 0, true);
        for id in graph.all().rev() {
            if !is_live[id.index()] || graph.value(id).is_some() {
                continue;
            }
            size += 1;
            for operand in graph.node(id).operands() {
                is_live[operand.index()] = true;
                selects[operand.index()] |= selects[id.index()] || !graph.is_bool(id);
            }
            match *graph.node(id) {
                Node::AtMost(base, at) | Node::Equals(base, at) if selects[id.index()] => {
                    conditions.push((base, at, id))
                }
                Node::Var if selects[id.index()] && graph.is_bool(id) => conditions.push((id, 0, id)),
                Node::Binary(Binary::Mul | Binary::Div | Binary::Rem, _, b) => is_linear &= graph.value(b).is_some(),
                Node::Float(..) => is_linear = false,
                _ => {}
            }
        }
        if is_linear && (size < FEW_NODES || !splits_linear) {
            return None;
        }
        let base = conditions.last()?.0;
        conditions.retain(|it| it.0 == base);
        conditions.sort_unstable();
        Some(conditions[conditions.len() / 2].2)
    }
}
