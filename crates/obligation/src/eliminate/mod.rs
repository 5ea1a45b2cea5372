//! Existential quantifier elimination: removes "for some values of these variables" from a term.
//!
//! The method is counterexample-guided instantiation, as in Monniaux, "Quantifier Elimination by Lazy Model
//! Enumeration" (2010). The solver looks for a point at which the goal holds and the result so far does not, and
//! `projection` finds terms for the variables that work there. The goal with these terms put in joins the result, which
//! can therefore only imply the quantified formula. When no point is left, the result is exact.
//!
//! Two rules go first and mostly make the solver needless. Miniscoping splits the goal into parts that share no bound
//! variable, and the one-point rule replaces a variable by what the goal equates it with.

mod fuel;
mod projection;

use crate::Action;
use crate::builder::Builder;
use cagen_engine::{Limits, Satisfiable, Stop};
use cagen_ir::{Binary, Import, Op, Term, Terms, Var};
use fuel::Fuel;
use petgraph::unionfind::UnionFind;
use projection::{project, put};
use rustc_hash::{FxHashMap, FxHashSet};

/// For one goal: how many missed points are covered.
const MAX_ROUNDS: usize = 48;

#[derive(Clone, Copy)]
pub struct Elimination {
    /// Implies that such values exist.
    pub holds: Term,
    /// `holds` is also true wherever such values exist.
    pub exact: bool,
}

impl Builder<'_> {
    /// Whether some values of the variables chosen since action `first` make `goal` and the assumptions since then
    /// true. When the counted effort runs out, the result is inexact. Any other limit gives an error, since a result
    /// must not depend on the machine.
    pub fn exists(&mut self, first: usize, mut goal: Term, limits: &Limits) -> Result<Elimination, Stop> {
        let (mut terms, mut bound) = (Terms::default(), FxHashSet::default());
        for action in &self.step.actions[first..] {
            if let Action::Assume { holds, .. } = action {
                goal = self.step.terms.and(goal, *holds);
            }
        }
        let mut import = Import::new(&self.step.terms);
        let copies: Vec<(Var, Var)> =
            self.step.terms.vars().map(|var| (var, terms.new_var(self.step.terms.word(var)))).collect();
        copies.iter().for_each(|&(var, copy)| import.bind(var, terms.var(copy)));
        for action in &self.step.actions[first..] {
            match *action {
                Action::Choose(var) => _ = bound.insert(copies[var.index()].1),
                Action::Define { var, value, .. } => {
                    let value = import.term(&mut terms, value);
                    import.bind(var, value);
                }
                _ => {}
            }
        }
        let goal = import.term(&mut terms, goal);
        let fuel = Fuel::new(limits, terms.count());
        let mut eliminator = Eliminator { terms, bound, known: FxHashMap::default(), exact: true, fuel };
        let holds = eliminator.eliminate(goal)?;
        let mut back = Import::new(&eliminator.terms);
        copies.iter().for_each(|&(var, copy)| back.bind(copy, self.step.terms.var(var)));
        Ok(Elimination { holds: back.term(self.terms(), holds), exact: eliminator.exact })
    }
}

struct Eliminator<'l> {
    terms: Terms,
    bound: FxHashSet<Var>,
    known: FxHashMap<Term, Term>,
    exact: bool,
    fuel: Fuel<'l>,
}

impl Eliminator<'_> {
    /// Each call spends fuel for the size of its goal. That also bounds the recursion, to about the square root of the fuel.
    fn eliminate(&mut self, goal: Term) -> Result<Term, Stop> {
        if let Some(&known) = self.known.get(&goal) {
            return Ok(known);
        }
        if self.fuel.is_out() || !self.fuel.spend(self.terms.cone([goal]).len())? {
            self.exact = false;
            return Ok(Term::FALSE);
        }
        let result = match self.split(goal) {
            Some((connective, parts)) => {
                let parts: Result<Vec<Term>, Stop> = parts.into_iter().map(|part| self.eliminate(part)).collect();
                parts?.into_iter().reduce(|a, b| self.terms.binary(connective, a, b)).unwrap_or(Term::TRUE)
            }
            None => self.by_solver(goal)?,
        };
        self.known.insert(goal, result);
        Ok(result)
    }

    /// Miniscoping and the one-point rule: simpler goals, and the connective that joins their results.
    fn split(&mut self, goal: Term) -> Option<(Binary, Vec<Term>)> {
        let alternatives = self.terms.operands_of(Binary::Or, goal);
        if alternatives.len() > 1 {
            return Some((Binary::Or, alternatives));
        }
        let conjuncts = self.terms.operands_of(Binary::And, goal);
        let groups = self.independent_groups(&conjuncts);
        Some((Binary::And, if groups.len() == 1 { vec![self.by_definition(goal, &conjuncts)?] } else { groups }))
    }

    fn as_bound(&self, term: Term) -> Option<Var> {
        match self.terms.op(term) {
            Op::Var(var) if self.bound.contains(&var) => Some(var),
            _ => None,
        }
    }

    fn bound_in(&self, term: Term) -> Vec<Var> {
        self.terms.vars_in([term]).into_iter().filter(|var| self.bound.contains(var)).collect()
    }

    /// The `conjuncts`, joined where they share a bound variable.
    fn independent_groups(&mut self, conjuncts: &[Term]) -> Vec<Term> {
        let cone = self.terms.cone(conjuncts.iter().copied());
        let place = |term: Term| cone.partition_point(|&older| older < term);
        let (mut sets, mut is_bound) = (UnionFind::new(cone.len()), vec![false; cone.len()]);
        for (index, &term) in cone.iter().enumerate() {
            is_bound[index] = self.as_bound(term).is_some();
            for operand in self.terms.op(term).operands().map(place) {
                if is_bound[operand] {
                    is_bound[index] = true;
                    sets.union(index, operand);
                }
            }
        }
        let mut groups = vec![Term::TRUE; cone.len()];
        for &conjunct in conjuncts {
            let group = &mut groups[sets.find_mut(place(conjunct))];
            *group = self.terms.and(*group, conjunct);
        }
        groups.retain(|&group| group != Term::TRUE);
        groups
    }

    /// Puts in the only value that one of the goal's `conjuncts` leaves to a variable.
    fn by_definition(&mut self, goal: Term, conjuncts: &[Term]) -> Option<Term> {
        let defines =
            |side, value| self.as_bound(side).filter(|var| !self.bound_in(value).contains(var)).map(|var| (var, value));
        let (var, value) = conjuncts.iter().find_map(|&conjunct| match self.terms.op(conjunct) {
            Op::Binary(Binary::Eq, a, b) => defines(a, b).or_else(|| defines(b, a)),
            Op::Not(inner) => defines(inner, Term::FALSE),
            _ => defines(conjunct, Term::TRUE),
        })?;
        Some(put(&mut self.terms, goal, var, value))
    }

    fn by_solver(&mut self, goal: Term) -> Result<Term, Stop> {
        let vars = self.bound_in(goal);
        if vars.is_empty() {
            return Ok(goal);
        }
        let mut covered = Term::FALSE;
        for _ in 0..MAX_ROUNDS {
            let uncovered = self.terms.not(covered);
            let missed = self.terms.and(goal, uncovered);
            let instance = match self.fuel.satisfy(&self.terms, missed)? {
                Satisfiable::No => return Ok(covered),
                Satisfiable::Unknown => None,
                Satisfiable::Yes(point) => project(&mut self.terms, goal, &vars, &point, &mut self.fuel)?,
            };
            let Some(instance) = instance else { break };
            covered = self.terms.or(covered, instance);
        }
        self.exact = false;
        Ok(covered)
    }
}
