//! Constructors for the operators on numbers.

use super::{Graph, Id, Linear, Node};
use crate::gcd;
use cagen_ir::{Binary, Float, Operation, Range, Word};

impl Graph {
    /// For operands whose ranges give the operator a range.
    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        let range = op.range(self.range(a), self.range(b)).expect("the operands are narrow enough");
        if let Some(value) = range.value() {
            return self.constant(value);
        }
        let rank = |id| (self.value(id).is_some(), id);
        let (a, b) = if op.is_commutative() && rank(b) < rank(a) { (b, a) } else { (a, b) };
        match self.rewrite(op, a, b) {
            Some(simpler) => self.limited(simpler, range),
            None => self.intern(Node::Binary(op, a, b), range),
        }
    }

    pub fn float(&mut self, float: Float, operands: [Id; 3]) -> Id {
        let mut operands = operands.map(|it| self.confine(it, float.domain()));
        if matches!(float.operation, Operation::Add | Operation::Mul | Operation::Fma) {
            operands[..2].sort_unstable();
        }
        (self.work, self.has_floats) = (self.work + 200, true);
        self.intern(Node::Float(float, operands), float.range(operands.map(|it| self.range(it))))
    }

    pub fn le(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Le, a, b)
    }

    pub fn eq(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Eq, a, b)
    }

    /// Keeps a range that the node had in the form from which it was rewritten.
    fn limited(&mut self, id: Id, range: Range) -> Id {
        self.narrow(id, range);
        self.value(id).map_or(id, |value| self.constant(value))
    }

    fn rewrite(&mut self, op: Binary, a: Id, b: Id) -> Option<Id> {
        use Binary::*;
        let logical = self.is_bool(a) && self.is_bool(b);
        match (op, self.value(b)) {
            (And | Mul | Min, _) if logical => Some(self.and(a, b)),
            (Or | Max, _) if logical => Some(self.or(a, b)),
            (Xor, _) if logical => Some(self.xor(a, b)),
            (Eq, _) if logical => {
                let differ = self.xor(a, b);
                Some(self.not(differ))
            }
            (Le, _) if logical => {
                let unless = self.not(a);
                Some(self.or(unless, b))
            }
            (Add, _) => self.weighted(&[(b, 1), (a, 1)], 0),
            (Sub, _) => self.weighted(&[(b, -1), (a, 1)], 0),
            (Le, _) => self.flatten(&[(b, -1), (a, 1)], 0).map(|form| self.not_positive(&form)),
            (Eq, _) => self.flatten(&[(b, -1), (a, 1)], 0).map(|form| self.is_zero(&form)),
            (Min | Max, _) => {
                let ordered = self.le(a, b);
                Some(if op == Min { self.ite(ordered, a, b) } else { self.ite(ordered, b, a) })
            }
            (Mul, Some(factor)) => self.weighted(&[(a, factor)], 0),
            (Mul, None) => self.product(a, b),
            (Shl, Some(distance)) => self.weighted(&[(a, 1 << distance)], 0),
            (Shr, Some(distance)) => self.exact_quotient(a, 1 << distance),
            (Div, Some(divisor)) => self.quotient(a, divisor),
            (Rem, Some(divisor)) => self.remainder(a, divisor.checked_abs()?),
            (Or | Xor, Some(0)) | (And, Some(-1)) => Some(a),
            (Xor, Some(-1)) => self.weighted(&[(a, -1)], -1),
            (And, Some(mask)) if mask > 0 && (mask as u128 + 1).is_power_of_two() => {
                Some(self.wrap(Word::unsigned(mask.count_ones() as u8), a))
            }
            (And | Or, _) if a == b => Some(a),
            (Xor, _) if a == b => Some(Id::FALSE),
            (Or | Xor, _) => self.concatenation(a, b).or_else(|| self.concatenation(b, a)),
            _ => None,
        }
    }

    /// Constant factors move out of a product, and a truth value as a factor makes it a choice.
    fn product(&mut self, a: Id, b: Id) -> Option<Id> {
        let ((a, a_factor), (b, b_factor)) = (self.factored(a)?, self.factored(b)?);
        let mut range = Binary::Mul.range(self.range(a), self.range(b))?;
        if a == b {
            range.lo = range.lo.max(0);
        }
        let product = match (self.is_bool(a), self.is_bool(b)) {
            (true, _) => self.ite(a, b, Id::FALSE),
            (_, true) => self.ite(b, a, Id::FALSE),
            _ => self.intern(Node::Binary(Binary::Mul, a.min(b), a.max(b)), range),
        };
        self.weighted(&[(product, a_factor.checked_mul(b_factor)?)], 0)
    }

    fn factored(&mut self, id: Id) -> Option<(Id, i128)> {
        let form = self.flatten(&[(id, 1)], 0)?;
        let content = form.content();
        let factor = gcd(content, form.offset) * content.signum();
        Some((self.sum(divided(form, factor)), factor))
    }

    fn exact_quotient(&mut self, a: Id, divisor: i128) -> Option<Id> {
        let form = self.flatten(&[(a, 1)], 0)?;
        (form.content() % divisor == 0 && form.offset % divisor == 0).then(|| self.sum(divided(form, divisor)))
    }

    /// The divisor is not 0.
    fn quotient(&mut self, a: Id, divisor: i128) -> Option<Id> {
        self.exact_quotient(a, divisor).or_else(|| {
            let shift = self.range(a).lo >= 0 && divisor > 0 && divisor.count_ones() == 1 && divisor < 1 << 64;
            shift.then(|| {
                let distance = self.constant(divisor.trailing_zeros().into());
                self.binary(Binary::Shr, a, distance)
            })
        })
    }

    fn remainder(&mut self, a: Id, divisor: i128) -> Option<Id> {
        let Range { lo, hi } = self.range(a);
        if divisor == 0 {
            return Some(a);
        }
        let (first, last) = (lo / divisor, hi / divisor);
        if first == last {
            return self.weighted(&[(a, 1)], (first * divisor).checked_neg()?);
        }
        if lo >= 0 && divisor > 1 && divisor.count_ones() == 1 {
            return Some(self.wrap(Word::unsigned(divisor.trailing_zeros() as u8), a));
        }
        if lo < 0 || last - first > 1 {
            return None;
        }
        let (low, high) = (self.weighted(&[(a, 1)], -first * divisor)?, self.weighted(&[(a, 1)], -last * divisor)?);
        let carries = self.le(Id::FALSE, high);
        Some(self.ite(carries, high, low))
    }

    /// Bits that cannot overlap are added.
    fn concatenation(&mut self, high: Id, low: Id) -> Option<Id> {
        let form = self.flatten(&[(high, 1)], 0)?;
        let zeros = form.terms.iter().fold(form.offset, |bits, &(_, factor)| bits | factor).trailing_zeros();
        let range = self.range(low);
        if range.lo >= 0 && range.bits() <= zeros { self.weighted(&[(high, 1), (low, 1)], 0) } else { None }
    }

    pub fn wrap(&mut self, word: Word, a: Id) -> Id {
        if let Some(unwrapped) = self.without_wrapping(word, a) {
            return unwrapped;
        }
        let a = self.congruent(word, a).unwrap_or(a);
        self.without_wrapping(word, a).unwrap_or_else(|| self.intern(Node::Wrap(word, a), word.range()))
    }

    /// The wrapped value, if all values of `a` move by the same amount.
    fn without_wrapping(&mut self, word: Word, a: Id) -> Option<Id> {
        let range = self.range(a);
        if range.within(word.range()) {
            return Some(a);
        }
        let wrapped = Range { lo: word.wrap(range.lo), hi: word.wrap(range.hi) };
        let shift = wrapped.lo.checked_sub(range.lo)?;
        if wrapped.hi.checked_sub(range.hi)? != shift {
            return None;
        }
        let moved = self.weighted(&[(a, 1)], shift)?;
        Some(self.limited(moved, wrapped))
    }

    /// A normal form of `a` modulo the word: without inner conversions that keep its bits, and with small factors.
    fn congruent(&mut self, word: Word, a: Id) -> Option<Id> {
        let mut form = self.flatten(&[(a, 1)], 0)?;
        for (term, _) in &mut form.terms {
            match *self.node(*term) {
                Node::Wrap(inner, operand) if inner.bits >= word.bits => *term = operand,
                _ => {}
            }
        }
        let mut form = self.flatten(&form.terms, form.offset)?;
        let small = |value: i128| if value == 1 { 1 } else { Word::signed(word.bits).wrap(value) };
        form.terms.iter_mut().for_each(|(_, factor)| *factor = small(*factor));
        self.weighted(&form.terms, small(form.offset))
    }

    /// `a` where it lies in `range`, and elsewhere some value that does.
    pub fn confine(&mut self, a: Id, range: Range) -> Id {
        if self.range(a).within(range) {
            return a;
        }
        let (lo, hi) = (self.constant(range.lo), self.constant(range.hi));
        let raised = self.binary(Binary::Max, a, lo);
        let confined = self.binary(Binary::Min, raised, hi);
        // Only contradictory facts can leave it outside.
        if self.range(confined).within(range) { confined } else { lo }
    }
}

fn divided(mut form: Linear, divisor: i128) -> Linear {
    form.terms.iter_mut().for_each(|(_, factor)| *factor /= divisor);
    form.offset /= divisor;
    form
}
