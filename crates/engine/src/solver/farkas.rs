//! The kernel's solver for clauses over inequalities. The integer solver searches, and hands each conflict of the
//! simplex method to the kernel with its weights. Once these lemmas are enough, CaDiCaL writes the proof from them.

use super::lrat::LratSolver;
use super::simplex::{Entries, Unknown};
use super::theory::{Constraints, Form, Relaxed, Use};
use crate::certify::Allowance;
use batsat::Lit;
use cagen_ir::Range;
use cagen_kernel::{Answer, Clauses, Inequality, Literal, Solver};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const TICKS_PER_BRANCH: u64 = 20_000;
const TICKS_PER_LITERAL: u64 = 100;

pub struct KernelSolver<'a> {
    allowance: &'a Allowance,
    lrat: Option<LratSolver<'a>>,
    lemmas: Option<LemmaSearch>,
}

impl<'a> KernelSolver<'a> {
    pub fn new(allowance: &'a Allowance) -> KernelSolver<'a> {
        KernelSolver { allowance, lrat: None, lemmas: None }
    }
}

impl Solver for KernelSolver<'_> {
    fn solve(&mut self, clauses: &mut Clauses, goal: Literal, ticks: u64) -> Answer {
        let mut ticks = ticks.min(self.allowance.left());
        if !clauses.unknowns().is_empty() {
            let search = self.lemmas.get_or_insert_with(|| LemmaSearch::new(self.allowance));
            match search.run(clauses, goal, ticks, self.allowance) {
                Some(Relaxed::Infeasible) => ticks = self.allowance.left(),
                Some(Relaxed::Unfinished) => return Answer::Unknown,
                Some(Relaxed::Feasible) | None => return Answer::Model(Vec::new()),
            }
        }
        let answer = self.lrat.get_or_insert_with(|| LratSolver::new(self.allowance)).solve(clauses, goal, ticks);
        self.lemmas.iter_mut().for_each(|search| search.unseen = clauses.count());
        answer
    }
}

/// A sum that inequalities bound.
struct Sum {
    unknown: Unknown,
    range: Range,
    /// The kernel's variable for each bound.
    atoms: BTreeMap<i128, Literal>,
}

struct LemmaSearch {
    constraints: Constraints,
    /// For each of the kernel's unknowns.
    unknowns: Vec<Unknown>,
    sums: FxHashMap<Entries, Sum>,
    /// For each of the kernel's variables, from the first on.
    literals: Vec<Lit>,
    atoms: FxHashMap<batsat::Var, Literal>,
    /// The kernel's clauses from this number on are new to the search.
    unseen: usize,
    has_overflowed: bool,
}

impl LemmaSearch {
    fn new(allowance: &Allowance) -> LemmaSearch {
        let mut constraints = Constraints::new(&allowance.meter);
        constraints.bounds.conflicts = Some(Vec::new());
        let (unknowns, sums, literals, atoms, unseen, has_overflowed) = Default::default();
        LemmaSearch { constraints, unknowns, sums, literals, atoms, unseen, has_overflowed }
    }

    /// `Feasible` means over the integers. After an overflow the answer is `None` for good.
    fn run(&mut self, clauses: &mut Clauses, goal: Literal, ticks: u64, allowance: &Allowance) -> Option<Relaxed> {
        let end = allowance.spent().saturating_add(ticks);
        loop {
            let is_loaded = !self.has_overflowed && self.load(clauses).is_some();
            let left = end.saturating_sub(allowance.spent());
            let answer = is_loaded.then(|| self.constraints.solve(&[self.literal(-goal)], left, &allowance.meter));
            self.has_overflowed = !matches!(answer, Some(Some(_)));
            self.submit(clauses, allowance);
            let simplex = &self.constraints.bounds.simplex;
            let fractions = self.unknowns.iter().enumerate().filter(|it| !simplex.value(*it.1).1);
            let width =
                |it: &(usize, &Unknown)| self.constraints.bounds.in_model.get(*it.1).map(|it| it.hi.abs_diff(it.lo));
            match (answer.flatten()?, fractions.min_by_key(width).map(|(place, &it)| (place, simplex.value(it).0))) {
                (Relaxed::Feasible, Some((unknown, bound))) => {
                    let own = |&(unknown, factor): &(Unknown, i128)| {
                        Some((self.unknowns.binary_search(&unknown).ok()?, factor))
                    };
                    let sum =
                        |(sum, bound): (Entries, i128)| Some((sum.iter().map(own).collect::<Option<_>>()?, bound));
                    let (parts, bound) =
                        simplex.fractional_parts().find_map(sum).unwrap_or((vec![(unknown, 1)], bound));
                    clauses.atom(Inequality { parts, bound });
                }
                (answer, _) => return Some(answer),
            }
            if !allowance.spend(TICKS_PER_BRANCH) || allowance.spent() >= end {
                return Some(Relaxed::Unfinished);
            }
        }
    }

    fn literal(&self, literal: Literal) -> Lit {
        self.literals[literal.unsigned_abs() as usize - 1].apply_sign(literal > 0)
    }

    /// Takes over the kernel's new unknowns, variables and clauses.
    fn load(&mut self, clauses: &mut Clauses) -> Option<()> {
        let ranges = &clauses.unknowns()[self.unknowns.len()..];
        self.unknowns.extend(ranges.iter().map(|&range| self.constraints.unknown(range)));
        let clause_count = clauses.count();
        for variable in self.literals.len() as Literal + 1..=clauses.last_variable() {
            let literal = match clauses.meaning(variable).cloned() {
                Some(inequality) => self.load_atom(clauses, variable, inequality)?,
                None => self.constraints.sat.literal(),
            };
            self.literals.push(literal);
        }
        for clause in (self.unseen..clause_count).filter_map(|number| clauses.get(number)) {
            let clause: Vec<Lit> = clause.iter().map(|&literal| self.literal(literal)).collect();
            self.constraints.sat.add(&clause);
        }
        Some(())
    }

    /// The integer solver takes for granted that a bound implies the next weaker one, and what a sum's range says of
    /// it. So the kernel gets these as lemmas too.
    fn load_atom(&mut self, clauses: &mut Clauses, atom: Literal, inequality: Inequality) -> Option<Lit> {
        let Inequality { parts, bound } = inequality;
        if !self.sums.contains_key(&parts) {
            let form = Form { entries: parts.clone(), offset: 0 };
            let range = form.range(|unknown| clauses.unknowns()[unknown])?;
            let mut entries: Entries = parts.iter().map(|&(index, factor)| (self.unknowns[index], factor)).collect();
            entries.sort_unstable();
            let unknown = match entries[..] {
                [(unknown, 1)] => unknown,
                _ => self.constraints.bounds.simplex.define(&entries, range, self.constraints.always),
            };
            self.sums.insert(parts.clone(), Sum { unknown, range, atoms: BTreeMap::new() });
        }
        let sum = self.sums.get_mut(&parts)?;
        let stronger = sum.atoms.range(..bound).next_back().map(|(_, &it)| vec![(it, 1), (-atom, 1)]);
        let weaker = sum.atoms.range(bound..).next().map(|(_, &it)| vec![(atom, 1), (-it, 1)]);
        let always = (sum.range.hi <= bound).then(|| vec![(-atom, 1)]);
        let never = (bound < sum.range.lo).then(|| vec![(atom, 1)]);
        [stronger, weaker, always, never].iter().flatten().try_for_each(|lemma| clauses.exclude(lemma).ok())?;
        sum.atoms.insert(bound, atom);
        let literal = self.constraints.atom(sum.unknown, bound, Use::InClauses);
        if literal.var() != self.constraints.always.var() {
            self.atoms.insert(literal.var(), atom);
        }
        Some(literal)
    }

    /// Bounds that always hold are left out of a lemma, since the kernel knows the ranges.
    fn submit(&mut self, clauses: &mut Clauses, allowance: &Allowance) {
        for conflict in self.constraints.bounds.conflicts.iter_mut().flat_map(std::mem::take) {
            allowance.spend(TICKS_PER_LITERAL * (conflict.len() as u64 + 3));
            let weighted = |&(literal, weight): &(Lit, i128)| {
                self.atoms.get(&literal.var()).map(|&atom| (if literal.sign() { atom } else { -atom }, weight))
            };
            // Without a lemma that is refused there is no proof, which CaDiCaL then finds out.
            _ = clauses.exclude(&conflict.iter().filter_map(weighted).collect::<Vec<_>>());
        }
        self.unseen = clauses.count();
    }
}
