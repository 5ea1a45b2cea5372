//! Eliminates "for some values of these variables" from a term.
//!
//! The result is the goal with terms put in for the variables, so it can only imply the quantified formula. The
//! solver then looks for a point that it misses; terms that work there are found by solving the goal's comparisons
//! for each variable in turn (model-based projection). When no point is missed, the result is exact.

use super::Action;
use super::builder::Builder;
use crate::engine::{self, Limits, Satisfiable};
use crate::ir::{Binary, Import, Op, Term, Terms, Var};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

/// It is no time limit, since a step must not depend on the machine.
const DEFAULT_EFFORT: u64 = 2_000_000_000;
const MAX_ROUNDS: usize = 48;
const MAX_CANDIDATES: usize = 96;
const MAX_SPLIT_DEPTH: usize = 16;
/// What copying one term costs, in the checker's ticks.
const TICKS_PER_TERM: u64 = 100;
/// The fuel that a question to the solver gets at first.
const FIRST_STAKE: usize = 1_000;
/// Beyond the limits' effort, the goal may be copied this often.
const FREE_COPIES: usize = 8;

#[derive(Clone, Copy)]
pub struct Projection {
    /// Implies that such values exist.
    pub holds: Term,
    /// It also follows from that.
    pub exact: bool,
}

impl Builder<'_> {
    /// Whether some values of the variables chosen since action `first` make `goal` and the assumptions since then true.
    pub fn exists(&mut self, first: usize, mut goal: Term, limits: &Limits) -> Projection {
        let mut solver = Eliminator {
            terms: Terms::default(),
            bound: FxHashSet::default(),
            known: FxHashMap::default(),
            limits,
            exact: true,
            fuel: 0,
        };
        for action in &self.step.actions[first..] {
            if let Action::Assume { holds, .. } = action {
                goal = self.step.terms.and(goal, *holds);
            }
        }
        let mut import = Import::new(&self.step.terms);
        let copies: Vec<(Var, Var)> =
            self.step.terms.vars().map(|var| (var, solver.terms.new_var(self.step.terms.word(var)))).collect();
        copies.iter().for_each(|&(var, copy)| import.bind(var, solver.terms.var(copy)));
        for action in &self.step.actions[first..] {
            match *action {
                Action::Choose(var) => _ = solver.bound.insert(copies[var.index()].1),
                Action::Define { var, value, .. } => {
                    let value = import.term(&mut solver.terms, value);
                    import.bind(var, value);
                }
                _ => {}
            }
        }
        let goal = import.term(&mut solver.terms, goal);
        let allowance = limits.effort.unwrap_or(DEFAULT_EFFORT) / TICKS_PER_TERM;
        solver.fuel = allowance as usize + FREE_COPIES * solver.terms.count();
        let holds = solver.eliminate(goal, 0);
        let mut back = Import::new(&solver.terms);
        copies.iter().for_each(|&(var, copy)| back.bind(copy, self.step.terms.var(var)));
        Projection { holds: back.term(self.terms(), holds), exact: solver.exact }
    }
}

struct Eliminator<'l> {
    terms: Terms,
    bound: FxHashSet<Var>,
    known: FxHashMap<Term, Term>,
    limits: &'l Limits,
    exact: bool,
    /// How many more terms may be copied.
    fuel: usize,
}

impl Eliminator<'_> {
    fn eliminate(&mut self, goal: Term, depth: usize) -> Term {
        if let Some(&known) = self.known.get(&goal) {
            return known;
        }
        if self.fuel == 0 {
            self.exact = false;
            return Term::FALSE;
        }
        let alternatives = self.terms.operands_of(Binary::Or, goal);
        let result = if depth >= MAX_SPLIT_DEPTH {
            self.by_solver(goal)
        } else if alternatives.len() > 1 {
            let parts: Vec<Term> = alternatives.into_iter().map(|part| self.eliminate(part, depth + 1)).collect();
            self.terms.disjunction(parts)
        } else {
            let groups = self.independent_groups(goal);
            let parts: Vec<Term> = match groups[..] {
                [_] => vec![match self.by_definition(goal) {
                    Some(simpler) => self.eliminate(simpler, depth + 1),
                    None => self.by_solver(goal),
                }],
                _ => groups.into_iter().map(|group| self.eliminate(group, depth + 1)).collect(),
            };
            self.terms.conjunction(parts)
        };
        self.known.insert(goal, result);
        result
    }

    fn bound_in(&self, term: Term) -> Vec<Var> {
        self.terms.vars_in([term]).into_iter().filter(|var| self.bound.contains(var)).collect()
    }

    /// The conjuncts of `goal`, joined where they share a bound variable.
    fn independent_groups(&mut self, goal: Term) -> Vec<Term> {
        let conjuncts = self.terms.operands_of(Binary::And, goal);
        let (mut sets, mut first_user) = (UnionFind::new(conjuncts.len()), FxHashMap::default());
        for (index, &conjunct) in conjuncts.iter().enumerate() {
            self.bound_in(conjunct)
                .into_iter()
                .for_each(|var| _ = sets.union(index, *first_user.entry(var).or_insert(index)));
        }
        let mut groups = vec![Term::TRUE; conjuncts.len()];
        for (set, conjunct) in sets.into_labeling().into_iter().zip(conjuncts) {
            groups[set] = self.terms.and(groups[set], conjunct);
        }
        groups.retain(|&group| group != Term::TRUE);
        groups
    }

    /// Puts in the only value that one of the conjuncts leaves to a variable.
    fn by_definition(&mut self, goal: Term) -> Option<Term> {
        let as_bound = |term| match self.terms.op(term) {
            Op::Var(var) if self.bound.contains(&var) => Some(var),
            _ => None,
        };
        let defines =
            |side, value| as_bound(side).filter(|var| !self.bound_in(value).contains(var)).map(|var| (var, value));
        let (var, value) = self.terms.operands_of(Binary::And, goal).into_iter().find_map(|conjunct| {
            match self.terms.op(conjunct) {
                Op::Binary(Binary::Eq, a, b) => defines(a, b).or_else(|| defines(b, a)),
                Op::Not(inner) => defines(inner, Term::FALSE),
                _ => defines(conjunct, Term::TRUE),
            }
        })?;
        Some(self.put(goal, var, value))
    }

    fn by_solver(&mut self, goal: Term) -> Term {
        let vars = self.bound_in(goal);
        if vars.is_empty() {
            return goal;
        }
        let mut covered = Term::FALSE;
        for _ in 0..MAX_ROUNDS {
            let uncovered = self.terms.not(covered);
            let missed = self.terms.and(goal, uncovered);
            match self.satisfy(missed) {
                Satisfiable::No => return covered,
                Satisfiable::Unknown => break,
                Satisfiable::Yes(point) => {
                    let instance = vars.iter().try_fold(goal, |goal, &var| self.project(goal, var, &point));
                    let Some(instance) = instance else { break };
                    covered = self.terms.or(covered, instance);
                }
            }
        }
        self.exact = false;
        covered
    }

    /// Asks with growing effort, so that the fuel pays for about what the answer took.
    fn satisfy(&mut self, goal: Term) -> Satisfiable {
        let mut stake = FIRST_STAKE;
        while self.fuel > 0 {
            stake = stake.min(self.fuel);
            self.fuel -= stake;
            let limits = Limits { effort: Some(stake as u64 * TICKS_PER_TERM), ..self.limits.clone() };
            match engine::satisfy(&self.terms, goal, &limits) {
                Satisfiable::Unknown => stake *= 4,
                answer => return answer,
            }
        }
        Satisfiable::Unknown
    }

    /// `goal`, which holds at `point`, with a term in place of `var` that keeps it so; none once the fuel is out.
    fn project(&mut self, goal: Term, var: Var, point: &[i128]) -> Option<Term> {
        let size = self.terms.cone([goal]).len();
        let constant = self.terms.constant(point[var.index()]);
        let mut candidates = self.candidates(goal, var, point);
        self.fuel = self.fuel.saturating_sub(size * (1 + candidates.len() / 4));
        candidates.push(constant);
        for candidate in candidates {
            self.fuel = self.fuel.checked_sub(2 * size)?;
            let instance = self.put(goal, var, candidate);
            if self.value_at(instance, point) != 0 {
                return Some(instance);
            }
        }
        None
    }

    /// Where each comparison would flip if it were linear in `var`, then what `var` is compared with.
    fn candidates(&mut self, goal: Term, var: Var, point: &[i128]) -> Vec<Term> {
        let (mut reads_var, mut candidates, mut neighbours) =
            (FxHashSet::from_iter([self.terms.var(var)]), Vec::new(), Vec::new());
        for term in self.terms.cone([goal]) {
            let op = self.terms.op(term);
            if !op.operands().any(|operand| reads_var.contains(&operand)) {
                continue;
            }
            reads_var.insert(term);
            neighbours.extend(op.operands().filter(|operand| !reads_var.contains(operand)));
            if let (Op::Binary(Binary::Eq | Binary::Le | Binary::Min | Binary::Max, a, b), true) =
                (op, candidates.len() < MAX_CANDIDATES)
                && let Some(root) = self.root(a, b, var, point)
            {
                candidates.push(root);
                candidates.extend(
                    [Binary::Add, Binary::Sub]
                        .map(|op| self.terms.try_binary(op, root, Term::TRUE))
                        .into_iter()
                        .flatten(),
                );
            }
        }
        candidates.extend(neighbours.into_iter().take(MAX_CANDIDATES));
        candidates
    }

    fn root(&mut self, a: Term, b: Term, var: Var, point: &[i128]) -> Option<Term> {
        let difference = self.terms.try_binary(Binary::Sub, b, a)?;
        let [at_zero, at_one] = [Term::FALSE, Term::TRUE].map(|value| self.put(difference, var, value));
        let slope =
            self.value_at(at_zero, point).checked_sub(self.value_at(at_one, point)).filter(|&slope| slope != 0)?;
        let slope = self.terms.constant(slope);
        self.terms.try_binary(Binary::Div, at_zero, slope)
    }

    fn put(&mut self, term: Term, var: Var, value: Term) -> Term {
        let value = self.terms.wrap(self.terms.word(var), value);
        self.terms.substitute(term, |_, other| (other == var).then_some(value))
    }

    fn value_at(&mut self, term: Term, point: &[i128]) -> i128 {
        let value = self.terms.substitute(term, |terms, var| Some(terms.constant(point[var.index()])));
        self.terms.value(value).expect("a term without variables folds")
    }
}
