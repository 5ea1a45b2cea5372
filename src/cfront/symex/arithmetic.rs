//! C's integer operators on exact terms, with their run-time errors.

use super::flow::Flow;
use super::{Cause, Machine};
use crate::cfront::tree::BinaryOp;
use crate::cfront::types::{LONG, Type, word_name};
use crate::ir::{Binary, Range, Term, Word};
use crate::source::Span;

impl Machine<'_> {
    pub(super) fn convert(&mut self, value: Term, to: &Type) -> Term {
        match *to {
            Type::Int(word) => self.terms.wrap(word, value),
            _ => self.terms.nonzero(value),
        }
    }

    pub(super) fn compare(&mut self, op: BinaryOp, a: Term, b: Term) -> Term {
        match op {
            BinaryOp::Lt => self.terms.lt(a, b),
            BinaryOp::Gt => self.terms.lt(b, a),
            BinaryOp::Le => self.terms.le(a, b),
            BinaryOp::Ge => self.terms.le(b, a),
            BinaryOp::Eq => self.terms.eq(a, b),
            _ => self.terms.ne(a, b),
        }
    }

    /// `a` is a value of `word`, and so is `b` unless it is a distance to shift by.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, word: Word, a: Term, b: Term, span: Span) -> Flow<Term> {
        match op {
            BinaryOp::Add => self.ring(Binary::Add, word, a, b, span),
            BinaryOp::Sub => self.ring(Binary::Sub, word, a, b, span),
            BinaryOp::Mul => self.ring(Binary::Mul, word, a, b, span),
            BinaryOp::Div => self.divide(Binary::Div, word, a, b, span),
            BinaryOp::Rem => self.divide(Binary::Rem, word, a, b, span),
            BinaryOp::Shl => self.shift(Binary::Shl, word, a, b, span),
            BinaryOp::Shr => self.shift(Binary::Shr, word, a, b, span),
            BinaryOp::BitAnd => Ok(self.terms.and(a, b)),
            BinaryOp::BitOr => Ok(self.terms.or(a, b)),
            BinaryOp::BitXor => Ok(self.terms.binary(Binary::Xor, a, b)),
            _ => Ok(self.compare(op, a, b)),
        }
    }

    fn ring(&mut self, op: Binary, word: Word, a: Term, b: Term, span: Span) -> Flow<Term> {
        let exact = self.terms.try_binary(op, a, b).unwrap_or_else(|| {
            // A product of two `uint64_t` needs 129 bits; that of their signed readings is congruent to it.
            let (a, b) = (self.terms.wrap(LONG, a), self.terms.wrap(LONG, b));
            self.terms.binary(op, a, b)
        });
        if !word.signed || self.settings.as_ref().is_some_and(|settings| settings.wrapping) {
            return Ok(self.terms.wrap(word, exact));
        }
        self.checked(word, exact, Cause::Overflow, span)
    }

    fn checked(&mut self, word: Word, exact: Term, cause: Cause, span: Span) -> Flow<Term> {
        let fits = self.terms.in_range(exact, word.range());
        self.require(fits, cause, span, |_| format!("signed overflow: the result does not fit `{}`", word_name(word)))?;
        Ok(self.terms.fit(word, exact))
    }

    fn divide(&mut self, op: Binary, word: Word, a: Term, b: Term, span: Span) -> Flow<Term> {
        let divisible = self.terms.nonzero(b);
        self.require(divisible, Cause::DivisionByZero, span, |_| "division by zero".to_owned())?;
        if word.signed {
            let (least, minus_one) = (self.terms.constant(word.range().lo), self.terms.constant(-1));
            let (above_least, not_negation) = (self.terms.ne(a, least), self.terms.ne(b, minus_one));
            let fits = self.terms.or(above_least, not_negation);
            self.require(fits, Cause::Overflow, span, |_| {
                format!("signed overflow: the least `{}` is divided by -1", word_name(word))
            })?;
        }
        let exact = self.terms.binary(op, a, b);
        Ok(self.terms.fit(word, exact))
    }

    fn shift(&mut self, op: Binary, word: Word, a: Term, distance: Term, span: Span) -> Flow<Term> {
        let most = i128::from(word.bits) - 1;
        let allowed = self.terms.in_range(distance, Range { lo: 0, hi: most });
        self.require(allowed, Cause::Shift, span, |_| {
            format!("undefined shift: the distance for `{}` must be 0 to {most}", word_name(word))
        })?;
        let distance = self.terms.clamp(distance, 0, most);
        let exact = self.terms.binary(op, a, distance);
        if op == Binary::Shr || !word.signed {
            return Ok(self.terms.wrap(word, exact));
        }
        let not_negative = self.terms.le(Term::ZERO, a);
        self.require(not_negative, Cause::Shift, span, |_| {
            "undefined shift: a negative value is shifted left".to_owned()
        })?;
        self.checked(word, exact, Cause::Shift, span)
    }
}
