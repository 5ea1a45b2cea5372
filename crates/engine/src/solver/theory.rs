//! Linear arithmetic as a theory of the SAT solver, in the DPLL(T) scheme: Nieuwenhuis, Oliveras and Tinelli, "Solving
//! SAT and SAT Modulo Theories" (2006).
//!
//! A literal stands for bounds on linear forms. Whenever the SAT solver has assigned some, the simplex method checks
//! their bounds, and a conflict comes back as a clause.

use super::sat::Light;
use super::simplex::{Entries, Failure, Side, Simplex, Unknown};
use crate::gcd;
use crate::rewrite::collect;
use crate::work::Meter;
use batsat::{Lit, Theory, TheoryArg, lbool};
use cagen_ir::{Binary, Range};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A sum of unknowns and a constant. The functions that build one return `None` on overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Form {
    pub entries: Entries,
    pub offset: i128,
}

impl From<Unknown> for Form {
    fn from(unknown: Unknown) -> Form {
        Form { entries: vec![(unknown, 1)], offset: 0 }
    }
}

impl Form {
    pub fn constant(offset: i128) -> Form {
        Form { entries: Vec::new(), offset }
    }

    pub fn sum(parts: &[(&Form, i128)], offset: i128) -> Option<Form> {
        let mut sum = Form::constant(offset);
        for &(form, weight) in parts {
            sum.offset = sum.offset.checked_add(form.offset.checked_mul(weight)?)?;
            for &(unknown, factor) in &form.entries {
                sum.entries.push((unknown, factor.checked_mul(weight)?));
            }
        }
        collect(&mut sum.entries).map(|()| sum)
    }

    pub fn minus(&self, other: &Form) -> Option<Form> {
        Form::sum(&[(self, 1), (other, -1)], 0)
    }

    /// The form divided by the greatest common divisor of its numbers, and that divisor.
    pub fn factored(mut self) -> (Form, i128) {
        let divisor = self.entries.iter().fold(self.offset, |divisor, it| gcd(divisor, it.1)).max(1);
        self.entries.iter_mut().for_each(|it| it.1 /= divisor);
        (Form { offset: self.offset / divisor, ..self }, divisor)
    }

    pub fn range(&self, of: impl Fn(Unknown) -> Range) -> Option<Range> {
        self.entries.iter().try_fold(Range::point(self.offset), |total, &(unknown, factor)| {
            Binary::Add.range(total, Binary::Mul.range(of(unknown), Range::point(factor))?)
        })
    }
}

/// The theory solver, which the SAT solver calls.
#[derive(Default)]
pub struct Bounds {
    pub simplex: Simplex,
    /// For each literal, the bounds that it implies.
    implied: Vec<Vec<(Unknown, Side, i128)>>,
    /// Literals that have gained bounds, and may have been true before.
    extended: Vec<Lit>,
    /// How much of the solver's trail has been asserted.
    read: usize,
    levels: Vec<(usize, usize)>,
    max_work: u64,
    /// Why the simplex gave up. It then reports no more conflicts, so the SAT solver's "satisfiable" means nothing.
    failure: Option<Failure>,
    /// The bounds of all unknowns in the last model.
    pub in_model: Vec<Range>,
    /// If there is a list, each conflict is added to it.
    pub conflicts: Option<Vec<Vec<(Lit, i128)>>>,
}

impl Bounds {
    fn assert(&mut self, literal: Lit) -> Result<(), Failure> {
        let bounds = self.implied.get(literal.idx() as usize).map_or(&[][..], Vec::as_slice);
        bounds.iter().try_for_each(|&(unknown, side, value)| self.simplex.assert(unknown, side, value, literal))
    }

    fn catch_up(&mut self, solver: &TheoryArg) -> Result<(), Failure> {
        while let Some(literal) = self.extended.pop() {
            if solver.value(literal.var()) == lbool::new(literal.sign()) {
                self.assert(literal)?;
            }
        }
        while let Some(&literal) = solver.model().get(self.read) {
            self.assert(literal)?;
            self.read += 1;
        }
        self.simplex.check(self.max_work)
    }
}

impl Theory for Bounds {
    fn partial_check(&mut self, solver: &mut TheoryArg) {
        if self.failure.is_none() {
            match self.catch_up(solver) {
                Err(Failure::Conflict(reasons)) => {
                    let mut clause: Vec<Lit> = reasons.iter().map(|&(reason, _)| !reason).collect();
                    self.conflicts.iter_mut().for_each(|conflicts| conflicts.push(reasons.clone()));
                    clause.sort_unstable();
                    clause.dedup();
                    solver.raise_conflict(&clause, false);
                }
                other => self.failure = other.err(),
            }
        }
    }

    fn final_check(&mut self, _: &mut TheoryArg) {
        self.in_model = (0..self.simplex.count()).map(|unknown| self.simplex.bounds(unknown)).collect();
    }

    fn create_level(&mut self) {
        self.levels.push((self.read, self.simplex.mark()));
    }

    fn pop_levels(&mut self, count: usize) {
        let level = self.levels.len() - count;
        self.read = self.levels[level].0;
        self.simplex.retract(self.levels[level].1);
        self.levels.truncate(level);
    }

    fn n_levels(&self) -> usize {
        self.levels.len()
    }

    fn explain_propagation(&mut self, _: Lit) -> &[Lit] {
        unreachable!("bounds propagate through clauses")
    }
}

/// How a search over the rationals ended.
pub enum Relaxed {
    Infeasible,
    Feasible,
    Unfinished,
}

/// How a literal is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    InClauses,
    /// It is only ever assumed or implied. So it needs no value in other queries, and does not slow them down.
    Assumed,
}

pub struct Constraints {
    pub sat: Light,
    pub bounds: Bounds,
    pub always: Lit,
    sums: FxHashMap<Entries, Unknown>,
    /// The literal for `unknown <= bound`.
    atoms: BTreeMap<(Unknown, i128), Lit>,
    /// The atoms that the SAT solver does not branch on.
    undecided: FxHashSet<Lit>,
}

impl Constraints {
    pub fn new(meter: &Meter) -> Constraints {
        let mut sat = Light::new(&meter.limits);
        let always = sat.literal();
        sat.add(&[always]);
        let (bounds, sums, atoms, undecided) = Default::default();
        Constraints { sat, bounds, always, sums, atoms, undecided }
    }

    pub fn unknown(&mut self, range: Range) -> Unknown {
        self.bounds.simplex.unknown(range, self.always)
    }

    /// The bound on one unknown that says `form <= 0`. A constant form has none.
    fn bound(&mut self, form: &Form) -> Option<(Unknown, Side, i128)> {
        let divisor = form.entries.iter().fold(0, |divisor, entry| gcd(divisor, entry.1));
        let scale = divisor * form.entries[0].1.signum();
        let base: Entries = form.entries.iter().map(|&(unknown, factor)| (unknown, factor / scale)).collect();
        self.bounds.simplex.work += 200;
        let unknown = match (&base[..], self.sums.get(&base)) {
            (&[(unknown, _)], _) | (_, Some(&unknown)) => unknown,
            _ => {
                let base = Form { entries: base, offset: 0 };
                let range = base.range(|unknown| self.bounds.simplex.bounds(unknown))?;
                let unknown = self.bounds.simplex.define(&base.entries, range, self.always);
                self.sums.insert(base.entries, unknown);
                unknown
            }
        };
        let limit = form.offset.checked_neg()?.div_euclid(divisor);
        Some(if scale > 0 { (unknown, Side::Upper, limit) } else { (unknown, Side::Lower, -limit) })
    }

    fn attach(&mut self, literal: Lit, bound: (Unknown, Side, i128)) {
        let (implied, index) = (&mut self.bounds.implied, literal.idx() as usize);
        implied.resize_with(implied.len().max(index + 1), Vec::new);
        implied[index].push(bound);
        self.bounds.extended.push(literal);
    }

    /// The literal for `form <= limit`.
    pub fn at_most(&mut self, form: &Form, limit: i128) -> Option<Lit> {
        self.comparison(form, limit, Use::InClauses)
    }

    pub fn comparison(&mut self, form: &Form, limit: i128, usage: Use) -> Option<Lit> {
        let form = Form { offset: form.offset.checked_sub(limit)?, ..form.clone() };
        if form.entries.is_empty() {
            return Some(self.always.apply_sign(form.offset <= 0));
        }
        Some(match self.bound(&form)? {
            (unknown, Side::Upper, limit) => self.atom(unknown, limit, usage),
            (unknown, Side::Lower, limit) => !self.atom(unknown, limit.checked_sub(1)?, usage),
        })
    }

    pub fn at_least(&mut self, form: &Form, limit: i128) -> Option<Lit> {
        Some(!self.at_most(form, limit.checked_sub(1)?)?)
    }

    /// The literal for `unknown <= limit`, which implies the next weaker one.
    pub fn atom(&mut self, unknown: Unknown, limit: i128, usage: Use) -> Lit {
        let range = self.bounds.simplex.bounds(unknown);
        if limit < range.lo || range.hi <= limit {
            return self.always.apply_sign(range.hi <= limit);
        }
        if let Some(&known) = self.atoms.get(&(unknown, limit)) {
            if usage == Use::InClauses && self.undecided.remove(&known) {
                // BatSat cannot start to branch on a variable, so it gets an equivalent one.
                let twin = self.sat.literal();
                self.sat.add(&[!twin, known]);
                self.sat.add(&[twin, !known]);
            }
            return known;
        }
        let atom = if usage == Use::InClauses { self.sat.literal() } else { self.sat.implied_literal() };
        self.undecided.extend((usage == Use::Assumed).then_some(atom));
        if let Some((_, &stronger)) = self.atoms.range((unknown, i128::MIN)..(unknown, limit)).next_back() {
            self.sat.add(&[!stronger, atom]);
        }
        if let Some((_, &weaker)) = self.atoms.range((unknown, limit)..=(unknown, i128::MAX)).next() {
            self.sat.add(&[!atom, weaker]);
        }
        self.atoms.insert((unknown, limit), atom);
        self.attach(atom, (unknown, Side::Upper, limit));
        self.attach(!atom, (unknown, Side::Lower, limit + 1));
        atom
    }

    /// Where `condition` holds, `form` lies in `lo..=hi`.
    pub fn require(&mut self, condition: Lit, form: &Form, lo: i128, hi: i128) -> Option<()> {
        if condition == !self.always {
            return Some(());
        }
        for excess in [Form::sum(&[(form, -1)], lo)?, Form::sum(&[(form, 1)], hi.checked_neg()?)?] {
            if let [_] = excess.entries[..] {
                // Through an atom the SAT solver learns at once what follows for all other bounds on the unknown.
                let bound = self.comparison(&excess, 0, Use::Assumed)?;
                self.sat.add(&[!condition, bound]);
            } else if !excess.entries.is_empty() {
                let bound = self.bound(&excess)?;
                self.attach(condition, bound);
            } else if excess.offset > 0 {
                self.sat.add(&[!condition]);
            }
        }
        Some(())
    }

    /// `None` after an overflow, and from then on: it may have left a pivot half done.
    pub fn solve(&mut self, assumptions: &[Lit], ticks: u64, meter: &Meter) -> Option<Relaxed> {
        if matches!(self.bounds.failure, Some(Failure::Overflow)) {
            return None;
        }
        self.bounds.max_work = self.bounds.simplex.work + 2 * ticks;
        let answer = self.sat.solve(&mut self.bounds, assumptions, ticks, meter);
        meter.charge(std::mem::take(&mut self.bounds.simplex.work));
        match (self.bounds.failure.take_if(|it| !matches!(it, Failure::Overflow)), answer) {
            _ if self.bounds.failure.is_some() => None,
            (_, Some(false)) => Some(Relaxed::Infeasible),
            (None, Some(true)) => Some(Relaxed::Feasible),
            _ => Some(Relaxed::Unfinished),
        }
    }

    /// In the last model, whose values are integers.
    pub fn value(&self, form: &Form) -> Option<i128> {
        Some(form.range(|unknown| Range::point(self.bounds.simplex.value(unknown).0))?.lo)
    }
}
