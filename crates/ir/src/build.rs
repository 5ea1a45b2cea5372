//! Constructors for terms. They fold constants and identities, and never widen a range.

use super::{Binary, Op, Range, Term, Terms, Word};

const MAX_SHIFT: i128 = 63;

impl Terms {
    /// The term for `op`, or `None` if its range does not fit 128 bits.
    pub fn try_build(&mut self, op: Op) -> Option<Term> {
        Some(match op {
            Op::Const(value) => self.constant(value),
            Op::Var(var) => self.var(var),
            Op::Not(a) => self.not(a),
            Op::Binary(op, a, b) => return self.try_binary(op, a, b),
            Op::Ite(c, a, b) => self.ite(c, a, b),
            Op::Wrap(word, a) => self.wrap(word, a),
            Op::Fit(word, a) => self.fit(word, a),
            Op::Float(float, operands) => self.float_op(float, operands),
        })
    }

    /// For operands that are known to be narrow enough.
    pub fn build(&mut self, op: Op) -> Term {
        self.try_build(op).expect("the range of a term fits 128 bits")
    }

    /// For operands that are known to be narrow enough.
    pub fn binary(&mut self, op: Binary, a: Term, b: Term) -> Term {
        self.build(Op::Binary(op, a, b))
    }

    /// Shift distances are clamped to `0..=63`. A constant operand of a commutative operator goes to the right.
    pub fn try_binary(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        let b = if matches!(op, Binary::Shl | Binary::Shr) { self.clamp(b, 0, MAX_SHIFT) } else { b };
        let rank = |term| (self.value(term).is_some(), term);
        let (a, b) = if op.is_commutative() && rank(b) < rank(a) { (b, a) } else { (a, b) };
        let mut range = op.range(self.range(a), self.range(b))?;
        if let Some(value) = range.value() {
            return Some(self.constant(value));
        }
        if let Some(simpler) = self.identity(op, a, b) {
            return Some(simpler);
        }
        if op == Binary::Max && self.op(b) == Op::Binary(Binary::Sub, Term::ZERO, a) {
            range.lo = range.lo.max(0);
        }
        Some(self.intern(Op::Binary(op, a, b), range))
    }

    fn identity(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        use Binary::*;
        let (left, right) = (self.range(a), self.range(b));
        let opposite = self.op(b) == Op::Not(a) || self.op(a) == Op::Not(b);
        let logical = self.is_bool(a) && self.is_bool(b);
        Some(match (op, right.value()) {
            (Add | Sub | Or | Xor | Shl | Shr | Rem, Some(0)) | (Mul | Div, Some(1)) | (And, Some(-1)) => a,
            (And | Eq, Some(1)) if logical => a,
            (Eq | Le, Some(0)) | (Xor, Some(1)) if logical => self.not(a),
            (Le, _) if logical && a == Term::TRUE => b,
            (Shl, Some(distance)) => {
                let factor = self.constant(1 << distance);
                self.binary(Mul, a, factor)
            }
            (Rem, _) if left.lo >= 0 && left.hi < right.lo => a,
            (And | Or | Min | Max, _) if a == b => a,
            (Sub | Xor, _) if a == b => Term::ZERO,
            (Eq | Le, _) if a == b => Term::TRUE,
            (And | Eq, _) if opposite => Term::FALSE,
            (Or | Xor, _) if opposite => Term::TRUE,
            (Min, _) if left.hi <= right.lo => a,
            (Min, _) if right.hi <= left.lo => b,
            (Max, _) if left.hi <= right.lo => b,
            (Max, _) if right.hi <= left.lo => a,
            _ => return None,
        })
    }

    pub fn not(&mut self, a: Term) -> Term {
        assert!(self.is_bool(a), "only a truth value is negated");
        match self.op(a) {
            Op::Const(value) => self.constant(1 - value),
            Op::Not(inner) => inner,
            _ => self.intern(Op::Not(a), Range::BOOL),
        }
    }

    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        assert!(self.is_bool(condition), "a condition is a truth value");
        match self.op(condition) {
            Op::Const(0) => return otherwise,
            Op::Const(_) => return then,
            _ if then == otherwise => return then,
            Op::Not(inner) => return self.ite(inner, otherwise, then),
            Op::Binary(Binary::Le, a, b) if (then, otherwise) == (a, b) => return self.binary(Binary::Min, a, b),
            Op::Binary(Binary::Le, a, b) if (then, otherwise) == (b, a) => return self.binary(Binary::Max, a, b),
            _ => {}
        }
        let range = self.range(then).hull(self.range(otherwise));
        match (then, otherwise) {
            _ if !range.within(Range::BOOL) => self.intern(Op::Ite(condition, then, otherwise), range),
            (Term::TRUE, _) => self.or(condition, otherwise),
            (_, Term::FALSE) => self.and(condition, then),
            (_, Term::TRUE) => self.implies(condition, then),
            (Term::FALSE, _) => {
                let unless = self.not(condition);
                self.and(unless, otherwise)
            }
            _ => self.intern(Op::Ite(condition, then, otherwise), range),
        }
    }

    pub fn wrap(&mut self, word: Word, a: Term) -> Term {
        self.convert(word, a, Op::Wrap(word, a))
    }

    /// The caller keeps the promise of [`Op::Fit`].
    pub fn fit(&mut self, word: Word, a: Term) -> Term {
        self.convert(word, a, Op::Fit(word, a))
    }

    fn convert(&mut self, word: Word, a: Term, conversion: Op) -> Term {
        match self.value(a) {
            Some(value) => self.constant(word.wrap(value)),
            None if self.range(a).within(word.range()) => a,
            None => self.intern(conversion, word.range()),
        }
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.binary(Binary::And, a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.binary(Binary::Or, a, b)
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let unless = self.not(premise);
        self.or(unless, conclusion)
    }

    pub fn conjunction(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        parts.into_iter().fold(Term::TRUE, |all, part| self.and(all, part))
    }

    pub fn disjunction(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        parts.into_iter().fold(Term::FALSE, |any, part| self.or(any, part))
    }

    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        self.binary(Binary::Eq, a, b)
    }

    pub fn ne(&mut self, a: Term, b: Term) -> Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    pub fn le(&mut self, a: Term, b: Term) -> Term {
        self.binary(Binary::Le, a, b)
    }

    pub fn lt(&mut self, a: Term, b: Term) -> Term {
        let at_least = self.le(b, a);
        self.not(at_least)
    }

    pub fn nonzero(&mut self, a: Term) -> Term {
        self.ne(a, Term::ZERO)
    }

    pub fn in_range(&mut self, a: Term, range: Range) -> Term {
        let (lo, hi) = (self.constant(range.lo), self.constant(range.hi));
        let (above, below) = (self.le(lo, a), self.le(a, hi));
        self.and(above, below)
    }

    /// A bit of the two's complement, as a truth value.
    pub fn bit(&mut self, a: Term, index: u32) -> Term {
        let first = i128::from(index).min(MAX_SHIFT);
        let shift = |shifted, distance| {
            let distance = self.constant(distance);
            self.binary(Binary::Shr, shifted, distance)
        };
        let shifted = [first, i128::from(index) - first].into_iter().fold(a, shift);
        self.and(shifted, Term::ONE)
    }

    /// The next value of a counter that saturates at `limit`, which is at least 1, and is reset unless it `goes_on`.
    pub fn count_up(&mut self, goes_on: Term, count: Term, limit: u64) -> Term {
        let below = self.constant(i128::from(limit) - 1);
        let held_back = self.binary(Binary::Min, count, below);
        let raised = self.binary(Binary::Add, held_back, Term::ONE);
        self.ite(goes_on, raised, Term::ZERO)
    }

    pub fn clamp(&mut self, a: Term, lo: i128, hi: i128) -> Term {
        let (lo, hi) = (self.constant(lo), self.constant(hi));
        let raised = self.binary(Binary::Max, a, lo);
        self.binary(Binary::Min, raised, hi)
    }
}
