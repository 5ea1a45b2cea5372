//! Watches an `ltl` property along one run, by formula progression (Bacchus and Kabanza, "Using temporal logics to
//! express search control knowledge for planning", 2000).
//!
//! What the rest of the run would have to do to violate the property is kept as a disjunction of conjunctions of
//! subformulas. Each step settles what it can and hands the remainder on. Once a conjunction is empty, the run so far
//! violates the property whatever follows. These are the finite runs that the tableau of a proof obligation finds.

use cagen_model::Formula;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Progression can grow exponentially, so it ends at this many conjunctions.
const MAX_CONJUNCTIONS: usize = 10_000;

/// A subformula, and the value that it has to have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Literal {
    formula: usize,
    wanted: bool,
    /// For a `Next`, the steps that it has waited.
    waited: u64,
    /// For a bounded `Until`, the steps that it has waited, with the sign that makes a larger number easier to meet.
    ease: i64,
}

impl Literal {
    fn new(formula: usize, wanted: bool) -> Literal {
        Literal { formula, wanted, waited: 0, ease: 0 }
    }

    fn kind(&self) -> Literal {
        Literal { ease: 0, ..*self }
    }

    fn implies(&self, other: &Literal) -> bool {
        self.kind() == other.kind() && self.ease <= other.ease
    }
}

type Disjunction = Vec<Vec<Literal>>;

pub struct Progression<'a> {
    formulas: &'a [Formula],
    /// By formula, for those without a future: the value in the last step.
    values: Vec<Option<bool>>,
    /// By formula: for a `Yesterday`, the steps in which it is going to change; for a `Since`, that in which it last began.
    moments: Vec<VecDeque<u64>>,
    steps: u64,
    violation: Disjunction,
}

/// The property has a future operator inside a past one, or too much is pending.
pub struct TooHard;

impl<'a> Progression<'a> {
    pub fn new(formulas: &'a [Formula]) -> Progression<'a> {
        let violation = vec![vec![Literal::new(formulas.len() - 1, false)]];
        let moments = vec![VecDeque::new(); formulas.len()];
        Progression { formulas, values: vec![Some(false); formulas.len()], moments, steps: 0, violation }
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
                Formula::Next(a, _) | Formula::Yesterday(a, _) => ([a, a], [negated, plain]),
                Formula::And(a, b) | Formula::Until(a, b, _) | Formula::Since(a, b, _) => ([a, b], [negated, plain]),
            };
            operands.iter().for_each(|&it| needed[it] = [0, 1].map(|sign| needed[it][sign] || signs[sign]));
            plain && matches!(formula, Formula::Until(.., None))
        })
    }

    /// Takes the values of the atoms in the next step, in order. True if the property is violated now.
    pub fn step(&mut self, atoms: &[bool]) -> Result<bool, TooHard> {
        let (mut now, mut atoms) = (Vec::<Option<bool>>::with_capacity(self.formulas.len()), atoms.iter().copied());
        self.steps += 1;
        for ((&formula, &before), moments) in self.formulas.iter().zip(&self.values).zip(&mut self.moments) {
            now.push(match formula {
                Formula::Atom(_) => atoms.next(),
                Formula::Not(a) => now[a].map(|a| !a),
                Formula::And(a, b) => now[a].zip(now[b]).map(|(a, b)| a && b),
                Formula::Yesterday(a, steps) => now[a].and(before).map(|before| {
                    moments.extend((now[a] != self.values[a]).then_some(self.steps + steps));
                    let changes = moments.front() == Some(&self.steps) && moments.pop_front().is_some();
                    before != changes
                }),
                Formula::Since(a, b, bound) => now[a].zip(now[b]).map(|(a, b)| {
                    if b {
                        moments.clear();
                        moments.push_back(self.steps);
                    }
                    b || (a && before == Some(true) && bound.is_none_or(|bound| self.steps - moments[0] <= bound))
                }),
                Formula::Next(..) | Formula::Until(..) => None,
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

    /// Stands for all that the rest of the run is judged by.
    pub fn fingerprint(&self) -> u64 {
        let relative = |(formula, moments): (&Formula, &VecDeque<u64>)| -> Vec<u64> {
            let distances = moments.iter().map(|moment| moment.abs_diff(self.steps));
            match *formula {
                Formula::Since(.., bound) => distances.map(|age| age.min(bound.map_or(0, |it| it + 1))).collect(),
                _ => distances.collect(),
            }
        };
        let moments: Vec<_> = self.formulas.iter().zip(&self.moments).map(relative).collect();
        BuildHasherDefault::<DefaultHasher>::new().hash_one((&self.values, moments, &self.violation))
    }

    /// Passes over steps that lead back to the same fingerprint.
    pub fn postpone(&mut self, steps: u64) {
        self.steps += steps;
        self.moments.iter_mut().flatten().for_each(|moment| *moment += steps);
    }

    /// Takes so many steps with the same atoms. Gives the one among them, from 1, that violates the property.
    pub fn hold(&mut self, atoms: &[bool], steps: u64) -> Result<Option<u64>, TooHard> {
        let (start, mut seen) = (self.steps, Vec::new());
        while self.steps < start + steps {
            if self.step(atoms)? {
                return Ok(Some(self.steps - start));
            }
            seen.push((self.values.clone(), self.violation.clone()));
            let [(a, first), (b, second), (c, third)] = &seen[..] else { continue };
            if let Some(pace) =
                pace(first, second).filter(|it| a == b && b == c && Some(it) == pace(second, third).as_ref())
            {
                let leap = self.calm(&pace).min(start + steps - self.steps).saturating_sub(2);
                self.steps += leap;
                for (literal, (waited, ease)) in self.violation.iter_mut().flatten().zip(pace) {
                    literal.waited += waited * leap;
                    literal.ease += ease * leap as i64;
                }
            }
            seen.clear();
        }
        Ok(None)
    }

    /// The steps until a bound runs out or a delayed change arrives.
    fn calm(&self, pace: &[(u64, i64)]) -> u64 {
        let moving = self.violation.iter().flatten().zip(pace).filter(|(_, pace)| **pace != (0, 0));
        let bounds = moving.map(|(literal, _)| match self.formulas[literal.formula] {
            Formula::Next(_, steps) => steps - literal.waited,
            Formula::Until(.., Some(bound)) => bound - literal.ease.unsigned_abs(),
            _ => 0,
        });
        let changes = self.formulas.iter().zip(&self.moments).filter_map(|(formula, moments)| match *formula {
            Formula::Since(.., bound) => {
                (moments.front().filter(|&&began| began < self.steps)? + bound?).checked_sub(self.steps)
            }
            _ => Some(moments.front()? - self.steps),
        });
        bounds.chain(changes).min().unwrap_or(u64::MAX)
    }

    /// What has to hold from the next step on, for the `literal` to hold in this one.
    fn remainder(&self, literal: Literal, known: &mut FxHashMap<Literal, Disjunction>) -> Result<Disjunction, TooHard> {
        let Literal { formula, wanted, waited, ease } = literal;
        if let Some(value) = self.values[formula] {
            return Ok(if value == wanted { vec![Vec::new()] } else { Vec::new() });
        } else if let Some(remainder) = known.get(&literal) {
            return Ok(remainder.clone());
        }
        let either = |a: &Disjunction, b: &Disjunction| tidy([&a[..], b].concat());
        let [and, or]: [fn(&_, &_) -> _; 2] = if wanted { [both, either] } else { [either, both] };
        let mut of = |operand| self.remainder(Literal::new(operand, wanted), known);
        let remainder = match self.formulas[formula] {
            Formula::Not(a) => self.remainder(Literal::new(a, !wanted), known)?,
            Formula::And(a, b) => and(&of(a)?, &of(b)?)?,
            Formula::Next(a, steps) if waited + 1 == steps => vec![vec![Literal::new(a, wanted)]],
            Formula::Next(..) => vec![vec![Literal { waited: waited + 1, ..literal }]],
            Formula::Until(_, b, bound) if bound == Some(ease.unsigned_abs()) => of(b)?,
            Formula::Until(a, b, bound) => {
                let later = Literal { ease: ease + bound.map_or(0, |_| if wanted { -1 } else { 1 }), ..literal };
                or(&of(b)?, &and(&of(a)?, &vec![vec![later]])?)?
            }
            Formula::Atom(_) | Formula::Yesterday(..) | Formula::Since(..) => return Err(TooHard),
        };
        known.insert(literal, remainder.clone());
        Ok(remainder)
    }
}

/// For each literal, how its two counts have changed, if nothing else has and none by more than a step.
fn pace(before: &Disjunction, after: &Disjunction) -> Option<Vec<(u64, i64)>> {
    let change = |(a, b): (&Literal, &Literal)| {
        let (waited, ease) = (b.waited.checked_sub(a.waited)?, b.ease - a.ease);
        let goes_on = waited <= 1 && ease.abs() <= 1 && b.ease.abs() >= a.ease.abs();
        (goes_on && (a.formula, a.wanted) == (b.formula, b.wanted)).then_some((waited, ease))
    };
    before.iter().map(Vec::len).eq(after.iter().map(Vec::len)).then_some(())?;
    before.iter().flatten().zip(after.iter().flatten()).map(change).collect()
}

fn both(left: &Disjunction, right: &Disjunction) -> Result<Disjunction, TooHard> {
    if left.len() * right.len() > MAX_CONJUNCTIONS {
        return Err(TooHard);
    }
    let joined = |a: &[Literal], b: &[Literal]| {
        let mut literals = [a, b].concat();
        literals.sort_unstable();
        literals.dedup_by(|later, kept| kept.implies(later));
        literals
    };
    tidy(left.iter().flat_map(|a| right.iter().map(|b| joined(a, b))).collect())
}

fn tidy(mut conjunctions: Disjunction) -> Result<Disjunction, TooHard> {
    let kinds = |a: &Vec<Literal>, b: &Vec<Literal>| a.iter().map(Literal::kind).cmp(b.iter().map(Literal::kind));
    conjunctions.sort_unstable_by(|a, b| kinds(a, b).then_with(|| b.cmp(a)));
    conjunctions.dedup_by(|later, kept| later.len() == kept.len() && later.iter().zip(kept).all(|(a, b)| a.implies(b)));
    if conjunctions.first().is_some_and(Vec::is_empty) {
        conjunctions.truncate(1);
    }
    if conjunctions.len() > MAX_CONJUNCTIONS { Err(TooHard) } else { Ok(conjunctions) }
}
