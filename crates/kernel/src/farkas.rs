//! Literals that stand for linear inequalities over integers, and the clauses that arithmetic adds about them.
//!
//! A solver justifies such a clause by weights, as in Farkas' lemma: the weighted sum of the inequalities that the clause
//! forbids is one that no values in the unknowns' ranges satisfy.

use super::{Clauses, Literal, Objection};
use cagen_ir::Range;
use rustc_hash::FxHashMap;

/// The sum of the unknowns times their factors is at most the bound.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inequality {
    pub parts: Vec<(usize, i128)>,
    pub bound: i128,
}

#[derive(Default)]
pub(super) struct Atoms {
    /// By unknown.
    ranges: Vec<Range>,
    variables: FxHashMap<Inequality, Literal>,
    meanings: FxHashMap<Literal, Inequality>,
}

impl Clauses {
    pub(super) fn new_unknown(&mut self, range: Range) -> usize {
        self.atoms.ranges.push(range);
        self.atoms.ranges.len() - 1
    }

    /// The range of each unknown.
    pub fn unknowns(&self) -> &[Range] {
        &self.atoms.ranges
    }

    pub fn meaning(&self, variable: Literal) -> Option<&Inequality> {
        self.atoms.meanings.get(&variable)
    }

    /// The variable that is true exactly where the inequality is. A new one only names it, so a solver may ask for any.
    pub fn atom(&mut self, inequality: Inequality) -> Literal {
        if let Some(&known) = self.atoms.variables.get(&inequality) {
            return known;
        }
        let variable = self.new_variable();
        self.atoms.variables.insert(inequality.clone(), variable);
        self.atoms.meanings.insert(variable, inequality);
        variable
    }

    /// Adds the clause that the literals are not all true, if the weights show it.
    pub fn exclude(&mut self, weighted: &[(Literal, i128)]) -> Result<(), Objection> {
        self.least_excess(weighted).filter(|&excess| excess > 0).ok_or(Objection::BadAnswer)?;
        self.assume(&weighted.iter().map(|&(literal, _)| -literal).collect::<Vec<_>>());
        Ok(())
    }

    /// The least value of the weighted sum's left side less its bound, or `None` for bad weights and on overflow.
    fn least_excess(&self, weighted: &[(Literal, i128)]) -> Option<i128> {
        let (mut factors, mut excess) = (FxHashMap::<usize, i128>::default(), 0i128);
        for &(literal, weight) in weighted {
            let Inequality { parts, bound } = self.meaning(literal.checked_abs()?).filter(|_| weight > 0)?;
            // Over the integers, the negation of `sum <= bound` is `-sum <= -(bound + 1)`.
            let (weight, bound) = if literal > 0 { (weight, *bound) } else { (-weight, bound.checked_add(1)?) };
            excess = excess.checked_sub(weight.checked_mul(bound)?)?;
            for &(unknown, factor) in parts {
                let total = factors.entry(unknown).or_default();
                *total = total.checked_add(weight.checked_mul(factor)?)?;
            }
        }
        factors.into_iter().try_fold(excess, |excess, (unknown, factor)| {
            let range = self.unknowns().get(unknown)?;
            excess.checked_add(factor.checked_mul(if factor > 0 { range.lo } else { range.hi })?)
        })
    }
}
