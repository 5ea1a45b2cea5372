//! Terms, and what the facts so far say about them: a range for each, and for some variables an equal term.
//!
//! Facts are only added, so whatever is true under them stays true.

use super::interval::{ALL, passed_on, range_of};
use super::linear::Linear;
use cagen_ir::{Binary, Op, Range, Term, Terms, Word};
use rustc_hash::FxHashMap;

/// Consequences of a fact are optional, and in a circle of definitions they could go on value by value.
const MAX_CONSEQUENCES: usize = 10_000;
const MAX_CHOICES: usize = 32;
const TICKS_PER_TERM: u64 = 100;

#[derive(Default)]
pub struct Facts {
    terms: Terms,
    /// By term; within its range in the arena.
    ranges: Vec<Option<Range>>,
    /// A definition is never a variable that was defined before, so following them ends.
    definitions: FxHashMap<Term, Term>,
    narrowed: Vec<Term>,
    /// Once this is set, ranges and results mean nothing.
    pub are_contradictory: bool,
    /// Ticks that have not been charged yet.
    pub work: u64,
}

impl Facts {
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn range(&self, term: Term) -> Range {
        self.ranges.get(term.index()).copied().flatten().unwrap_or_else(|| self.terms.range(term))
    }

    /// The range that follows from those of the term's operands.
    pub fn natural_range(&self, term: Term) -> Range {
        let own = self.terms.range(term);
        range_of(self.terms.op(term), |operand| self.range(operand)).intersect(own).unwrap_or(own)
    }

    /// The terms whose ranges facts have narrowed, in that order. Their ranges together say all that the facts do.
    pub fn narrowed(&self) -> &[Term] {
        &self.narrowed
    }

    pub fn definition(&self, term: Term) -> Option<Term> {
        self.definitions.get(&term).copied()
    }

    pub fn new_variable(&mut self, word: Word) -> Term {
        let var = self.terms.new_var(word);
        self.terms.var(var)
    }

    pub fn constant(&mut self, value: i128) -> Term {
        self.terms.constant(value)
    }

    /// A term with the operator's value, or `None` if its range in the arena would not fit 128 bits.
    pub fn build(&mut self, op: Op) -> Option<Term> {
        self.work += TICKS_PER_TERM;
        let term = self.terms.try_build(op)?;
        let term = passed_on(self.terms.op(term), |operand| self.range(operand)).unwrap_or(term);
        self.tighten(term, self.natural_range(term));
        Some(self.resolve(term))
    }

    /// A term with the same value, which lies in the range, and whose range in the arena shows that.
    pub fn confine(&mut self, term: Term, range: Range) -> Term {
        if self.terms.range(term).within(range) { term } else { self.terms.clamp(term, range.lo, range.hi) }
    }

    pub fn negation(&mut self, truth: Term) -> Option<Term> {
        let truth = self.confine(truth, Range::BOOL);
        self.build(Op::Not(truth))
    }

    /// The term's value or definition, if it has one, and else the term.
    pub fn resolve(&mut self, mut term: Term) -> Term {
        while let (None, Some(definition)) = (self.range(term).value(), self.definition(term)) {
            term = definition;
        }
        self.range(term).value().map_or(term, |value| self.constant(value))
    }

    /// False only if the term never has the value. A choice among constants has few of those in its range.
    pub fn may_be(&self, term: Term, value: i128) -> bool {
        let mut pending = vec![term];
        for _ in 0..MAX_CHOICES {
            match pending.pop().map(|term| (self.range(term).contains(value), self.terms.op(term))) {
                Some((true, Op::Ite(_, a, b))) => pending.extend([a, b]),
                Some((true, _)) => return true,
                Some((false, _)) => {}
                None => return false,
            }
        }
        true
    }

    /// Tells whether the range is news.
    fn tighten(&mut self, term: Term, range: Range) -> bool {
        self.ranges.resize(self.terms.count(), None);
        let known = self.range(term);
        self.are_contradictory |= known.intersect(range).is_none();
        self.ranges[term.index()] = known.intersect(range).or(Some(known));
        self.range(term) != known
    }

    /// Adds the fact that the term lies in the range.
    pub fn narrow(&mut self, term: Term, range: Range) {
        if self.range(term).within(range) {
            return;
        }
        let mut pending = vec![(term, range)];
        for _ in 0..MAX_CONSEQUENCES {
            let Some((term, range)) = pending.pop() else { break };
            self.work += TICKS_PER_TERM;
            if self.tighten(term, range) {
                self.narrowed.push(term);
                pending.extend(self.definition(term).map(|definition| (definition, range)));
                pending.extend(self.operand_ranges(term).into_iter().flatten());
                pending.extend(self.define(term));
            }
        }
    }

    /// What the term's range says about its operands.
    fn operand_ranges(&self, term: Term) -> [Option<(Term, Range)>; 2] {
        let range = self.range(term);
        let (op, a, b) = match self.terms.op(term) {
            Op::Not(a) => return [Some((a, Range { lo: 1 - range.hi, hi: 1 - range.lo })), None],
            Op::Binary(op, a, b) => (op, a, b),
            _ => return [None; 2],
        };
        let (left, right, is_logical) = (self.range(a), self.range(b), self.terms.is_bool(a) && self.terms.is_bool(b));
        let at_most = |hi| Some(Range { hi, ..ALL });
        let at_least = |lo| Some(Range { lo, ..ALL });
        let (left, right) = match (op, range.value(), right.value()) {
            (Binary::And, Some(1), _) | (Binary::Or, Some(0), _) if is_logical => (Some(range), Some(range)),
            (Binary::Le, Some(1), _) => (at_most(right.hi), at_least(left.lo)),
            (Binary::Le, Some(0), _) => (at_least(right.lo.saturating_add(1)), at_most(left.hi.saturating_sub(1))),
            (Binary::Eq, Some(1), _) => (Some(right), Some(left)),
            (Binary::Eq, Some(0), Some(value)) if value == left.lo => (at_least(value.saturating_add(1)), None),
            (Binary::Eq, Some(0), Some(value)) if value == left.hi => (at_most(value.saturating_sub(1)), None),
            (Binary::Add, ..) => (Binary::Sub.range(range, right), Binary::Sub.range(range, left)),
            (Binary::Sub, ..) => (Binary::Add.range(range, right), Binary::Sub.range(left, range)),
            // The division is exact for each value that the product has.
            (Binary::Mul, _, Some(factor)) if factor != 0 => (Binary::Div.range(range, right), None),
            (Binary::Max, ..) => (at_most(range.hi), at_most(range.hi)),
            (Binary::Min, ..) => (at_least(range.lo), at_least(range.lo)),
            _ => (None, None),
        };
        [left.map(|range| (a, range)), right.map(|range| (b, range))]
    }

    /// Solves a sum whose value is known for its widest variable. Returns the definition and the variable's range.
    fn define(&mut self, sum: Term) -> Option<(Term, Range)> {
        let Op::Binary(Binary::Add | Binary::Sub, a, b) = self.terms.op(sum) else { return None };
        let sign = if self.terms.op(sum) == Op::Binary(Binary::Add, a, b) { 1 } else { -1 };
        let value = self.range(sum).value()?;
        let zero = Linear::of(self, &[(a, 1), (b, sign), (Term::ONE, value.checked_neg()?)])?;
        let is_solvable =
            |&(term, factor): &(Term, i128)| matches!((self.terms.op(term), factor), (Op::Var(_), 1 | -1));
        let width = |&(term, _): &(Term, i128)| self.range(term).hi.abs_diff(self.range(term).lo);
        let (variable, factor) = zero.parts.iter().copied().filter(is_solvable).max_by_key(width)?;
        let mut rest = zero.times(-factor)?;
        rest.parts.retain(|part| part.0 != variable);
        let definition = rest.term(self).filter(|&definition| definition != variable)?;
        self.definitions.insert(variable, definition);
        Some((definition, self.range(variable)))
    }
}
