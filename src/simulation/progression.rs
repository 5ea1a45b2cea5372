//! Watches an `ltl` property along one run, by formula progression (Bacchus and Kabanza, "Using temporal logics to
//! express search control knowledge for planning", 2000).
//!
//! What the rest of the run would have to do to violate the property is kept as a disjunction of conjunctions of
//! subformulas. Each step settles what it can and hands the remainder on. Once a conjunction is empty, the run so far
//! violates the property whatever follows. These are the finite runs that the tableau of a proof obligation finds.

use crate::model::Formula;
use rustc_hash::FxHashMap;

/// Progression can grow exponentially, so it ends at this many conjunctions.
const MAX_CONJUNCTIONS: usize = 10_000;

/// A subformula, and the value that it has to have.
type Literal = (usize, bool);
type Disjunction = Vec<Vec<Literal>>;

pub struct Progression<'a> {
    formulas: &'a [Formula],
    /// By formula, for those without a future: the value in the last step.
    values: Vec<Option<bool>>,
    violation: Disjunction,
}

/// The property has a future operator inside a past one, or too much is pending.
pub struct TooHard;

impl<'a> Progression<'a> {
    pub fn new(formulas: &'a [Formula]) -> Progression<'a> {
        let violation = vec![vec![(formulas.len() - 1, false)]];
        Progression { formulas, values: vec![Some(false); formulas.len()], violation }
    }

    /// Whether the property can be violated by waiting for ever, which no run that ends can show.
    pub fn has_eventuality(&self) -> bool {
        let mut needed = vec![[false; 2]; self.formulas.len()];
        needed[self.formulas.len() - 1][1] = true;
        self.formulas.iter().enumerate().rev().any(|(index, &formula)| {
            let [negated, plain] = needed[index];
            let (operands, signs) = match formula {
                Formula::Atom(_) => return false,
                Formula::Not(a) => ([a, a], [plain, negated]),
                Formula::Next(a) | Formula::Yesterday(a) => ([a, a], [negated, plain]),
                Formula::And(a, b) | Formula::Until(a, b) | Formula::Since(a, b) => ([a, b], [negated, plain]),
            };
            operands.iter().for_each(|&it| needed[it] = [0, 1].map(|sign| needed[it][sign] || signs[sign]));
            plain && matches!(formula, Formula::Until(..))
        })
    }

    /// Takes the values of the atoms in the next step, in order. True if the property is violated now.
    pub fn step(&mut self, atoms: &[bool]) -> Result<bool, TooHard> {
        let (mut now, mut atoms) = (Vec::<Option<bool>>::with_capacity(self.formulas.len()), atoms.iter().copied());
        for (&formula, before) in self.formulas.iter().zip(&self.values) {
            now.push(match formula {
                Formula::Atom(_) => atoms.next(),
                Formula::Not(a) => now[a].map(|a| !a),
                Formula::And(a, b) => now[a].zip(now[b]).map(|(a, b)| a && b),
                Formula::Yesterday(a) => now[a].and(self.values[a]),
                Formula::Since(a, b) => now[a].zip(now[b]).map(|(a, b)| b || (a && *before == Some(true))),
                Formula::Next(_) | Formula::Until(..) => None,
            });
        }
        self.values = now;
        let (mut known, mut next) = (FxHashMap::default(), Vec::new());
        for conjunction in &self.violation {
            let mut rest = vec![Vec::new()];
            for &literal in conjunction {
                rest = both(&rest, &self.remainder(literal, &mut known)?)?;
            }
            next.extend(rest);
        }
        self.violation = tidy(next)?;
        Ok(self.violation.iter().any(Vec::is_empty))
    }

    /// What has to hold from the next step on, for the `literal` to hold in this one.
    fn remainder(&self, literal: Literal, known: &mut FxHashMap<Literal, Disjunction>) -> Result<Disjunction, TooHard> {
        let (formula, wanted) = literal;
        if let Some(value) = self.values[formula] {
            return Ok(if value == wanted { vec![Vec::new()] } else { Vec::new() });
        } else if let Some(remainder) = known.get(&literal) {
            return Ok(remainder.clone());
        }
        let either = |a: &Disjunction, b: &Disjunction| tidy([&a[..], b].concat());
        let [and, or]: [fn(&_, &_) -> _; 2] = if wanted { [both, either] } else { [either, both] };
        let mut of = |operand| self.remainder((operand, wanted), known);
        let remainder = match self.formulas[formula] {
            Formula::Not(a) => self.remainder((a, !wanted), known)?,
            Formula::And(a, b) => and(&of(a)?, &of(b)?)?,
            Formula::Next(a) => vec![vec![(a, wanted)]],
            Formula::Until(a, b) => or(&of(b)?, &and(&of(a)?, &vec![vec![literal]])?)?,
            Formula::Atom(_) | Formula::Yesterday(_) | Formula::Since(..) => return Err(TooHard),
        };
        known.insert(literal, remainder.clone());
        Ok(remainder)
    }
}

fn both(left: &Disjunction, right: &Disjunction) -> Result<Disjunction, TooHard> {
    if left.len() * right.len() > MAX_CONJUNCTIONS {
        return Err(TooHard);
    }
    let joined = |a: &[Literal], b: &[Literal]| {
        let mut literals = [a, b].concat();
        literals.sort_unstable();
        literals.dedup();
        literals
    };
    tidy(left.iter().flat_map(|a| right.iter().map(|b| joined(a, b))).collect())
}

fn tidy(mut conjunctions: Disjunction) -> Result<Disjunction, TooHard> {
    conjunctions.sort_unstable();
    conjunctions.dedup();
    if conjunctions.first().is_some_and(Vec::is_empty) {
        conjunctions.truncate(1);
    }
    if conjunctions.len() > MAX_CONJUNCTIONS { Err(TooHard) } else { Ok(conjunctions) }
}
