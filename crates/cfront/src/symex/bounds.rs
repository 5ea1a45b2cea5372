//! The ranges that terms have on the present path.
//!
//! A term's own range holds in every run. After `if (n < 8)`, or after a check that has passed, more is known of the
//! runs that are still here. That decides comparisons and checks, ends loops and rules out elements of arrays. It is an
//! interval analysis (Cousot and Cousot, "Static determination of dynamic properties of programs", 1976) beside the
//! symbolic run, which replaces terms by constants and otherwise leaves them as the code wrote them.

use super::Machine;
use cagen_ir::{Binary, Op, Range, Term, Terms};
use rustc_hash::FxHashMap;

/// How far a question or a fact is followed into a term. Every value of an expression is noted, so this need only
/// cover what one operator builds.
const DEPTH: u32 = 4;
/// The latest facts that a jump takes along.
const CARRIED: usize = 32;

pub type Fact = (Term, Range);

#[derive(Default)]
pub struct Bounds {
    known: FxHashMap<Term, Range>,
    /// Each change, with the range that it replaced.
    log: Vec<(Term, Option<Range>)>,
}

impl Bounds {
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for (term, before) in self.log.drain(mark..).rev() {
            match before {
                Some(range) => self.known.insert(term, range),
                None => self.known.remove(&term),
            };
        }
    }

    pub fn latest(&self, since: usize) -> Vec<Fact> {
        self.log[since..].iter().rev().take(CARRIED).map(|&(term, _)| (term, self.known[&term])).collect()
    }

    fn noted(&self, terms: &Terms, term: Term) -> Range {
        self.known.get(&term).copied().unwrap_or_else(|| terms.range(term))
    }

    pub fn range(&self, terms: &Terms, term: Term) -> Range {
        if self.known.is_empty() { terms.range(term) } else { self.derived(terms, term, DEPTH) }
    }

    fn derived(&self, terms: &Terms, term: Term, depth: u32) -> Range {
        let noted = self.noted(terms, term);
        if depth == 0 || noted.value().is_some() {
            return noted;
        }
        let of = |operand| self.derived(terms, operand, depth - 1);
        let derived = match terms.op(term) {
            Op::Not(a) => of(a).value().map(|value| Range::point(1 - value)),
            Op::Binary(op, a, b) => op.range(of(a), of(b)),
            Op::Ite(condition, then, otherwise) => Some(match of(condition).value() {
                Some(0) => of(otherwise),
                Some(_) => of(then),
                None => of(then).hull(of(otherwise)),
            }),
            Op::Wrap(word, a) | Op::Fit(word, a) => Some(of(a)).filter(|range| range.within(word.range())),
            _ => None,
        };
        derived.and_then(|derived| derived.intersect(noted)).unwrap_or(noted)
    }

    /// Returns whether that is news. A contradiction is none: no run is here, so anything may be said.
    pub fn note(&mut self, terms: &Terms, term: Term, range: Range) -> bool {
        let noted = self.noted(terms, term);
        let Some(range) = range.intersect(noted).filter(|&range| range != noted) else { return false };
        self.log.push((term, self.known.insert(term, range)));
        true
    }

    /// All runs that go on satisfy the condition.
    pub fn learn(&mut self, terms: &Terms, condition: Term) {
        self.restrict(terms, condition, Range::point(1), 2 * DEPTH);
    }

    fn restrict(&mut self, terms: &Terms, term: Term, range: Range, depth: u32) {
        if !self.note(terms, term, range) || depth == 0 {
            return;
        }
        for (operand, range) in self.consequences(terms, term).into_iter().flatten() {
            self.restrict(terms, operand, range, depth - 1);
        }
    }

    /// What the noted range of a term says of its operands.
    fn consequences(&self, terms: &Terms, term: Term) -> [Option<Fact>; 2] {
        let (range, of) = (self.noted(terms, term), |operand| self.range(terms, operand));
        let at_most = |hi| Range { lo: i128::MIN, hi };
        let at_least = |lo| Range { lo, hi: i128::MAX };
        match (terms.op(term), range.value()) {
            (Op::Not(a), Some(value)) => [Some((a, Range::point(1 - value))), None],
            (Op::Binary(Binary::And, a, b), Some(1)) | (Op::Binary(Binary::Or, a, b), Some(0))
                if terms.is_bool(a) && terms.is_bool(b) =>
            {
                [Some((a, range)), Some((b, range))]
            }
            (Op::Binary(Binary::Le, a, b), Some(1)) => [Some((a, at_most(of(b).hi))), Some((b, at_least(of(a).lo)))],
            (Op::Binary(Binary::Le, a, b), Some(_)) => {
                [Some((a, at_least(of(b).lo.saturating_add(1)))), Some((b, at_most(of(a).hi.saturating_sub(1))))]
            }
            (Op::Binary(Binary::Eq, a, b), Some(1)) => [Some((a, of(b))), Some((b, of(a)))],
            (Op::Binary(Binary::Eq, a, b), Some(_)) => [
                of(b).value().and_then(|excluded| match of(a) {
                    Range { lo, .. } if lo == excluded => Some((a, at_least(lo + 1))),
                    Range { hi, .. } if hi == excluded => Some((a, at_most(hi - 1))),
                    _ => None,
                }),
                None,
            ],
            (Op::Binary(Binary::Add, a, b), _) => {
                [(a, b), (b, a)].map(|(own, other)| Some((own, Binary::Sub.range(range, of(other))?)))
            }
            (Op::Binary(Binary::Sub, a, b), _) => {
                [Binary::Add.range(range, of(b)).map(|it| (a, it)), Binary::Sub.range(of(a), range).map(|it| (b, it))]
            }
            (Op::Wrap(word, a) | Op::Fit(word, a), _) => [of(a).within(word.range()).then_some((a, range)), None],
            _ => [None, None],
        }
    }
}

impl Machine<'_> {
    pub(super) fn range_here(&self, term: Term) -> Range {
        self.bounds.range(self.terms, term)
    }

    /// The term, or the constant that it is on this path.
    pub(super) fn settled(&mut self, term: Term) -> Term {
        if self.terms.value(term).is_some() {
            return term;
        }
        let range = self.range_here(term);
        self.bounds.note(self.terms, term, range);
        range.value().map_or(term, |value| self.terms.constant(value))
    }
}
