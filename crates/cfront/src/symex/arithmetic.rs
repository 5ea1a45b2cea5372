//! C's integer operators on exact terms, with their run-time errors.

use super::flow::Flow;
use super::{Cause, Machine};
use crate::Arithmetic;
use crate::tree::{BinaryOp, Conversion};
use crate::types::Type;
use cagen_ir::{Binary, Range, Term, Word};
use cagen_source::Span;

impl Machine<'_> {
    pub(super) fn flavour(&self) -> Arithmetic {
        let mut flavour = self.settings.map(|settings| settings.arithmetic).unwrap_or_default();
        let definition = self.frames.last().and_then(|frame| self.tree[frame.routine].definition.as_ref());
        flavour.wrapping |= definition.is_some_and(|definition| definition.wrapping);
        // Compilers fold `1 << 31` in an enumerator or an initialiser without complaint.
        flavour.signed_shifts |= self.settings.is_none();
        flavour
    }

    /// Between arithmetic types.
    pub(super) fn convert(&mut self, value: Term, from: &Type, to: &Type, how: Conversion, span: Span) -> Flow<Term> {
        match (from, to) {
            (Type::Float(_), _) | (_, Type::Float(_)) => self.float_conversion(value, from, to, span),
            (_, Type::Int(integer)) => {
                if how == Conversion::Assignment && self.flavour().no_narrowing {
                    let fits = self.terms.in_range(value, integer.word.range());
                    self.require(fits, Cause::Narrowing, span, |this| {
                        format!("narrowing: the value does not fit `{}`", this.tree.types.name(to))
                    })?;
                }
                Ok(self.terms.wrap(integer.word, value))
            }
            _ => Ok(self.terms.nonzero(value)),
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

    /// `a` is a value of `ty`, and so is `b` unless it is a distance to shift by.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, ty: &Type, a: Term, b: Term, span: Span) -> Flow<Term> {
        let Some(word) = ty.word() else { return self.float_operation(op, ty, a, b, span) };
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

    /// The exact result or, for a product that needs 129 bits, a value that is congruent to it in 64 bits.
    pub(super) fn congruent(&mut self, op: Binary, a: Term, b: Term) -> Term {
        self.terms.try_binary(op, a, b).unwrap_or_else(|| {
            let [a, b] = [a, b].map(|factor| self.terms.wrap(Word::signed(64), factor));
            self.terms.binary(op, a, b)
        })
    }

    /// Whether the exact result is a value of `word`.
    pub(super) fn result_fits(&mut self, op: Binary, word: Word, a: Term, b: Term) -> Term {
        let Some(exact) = self.terms.try_binary(op, a, b) else {
            // Neither factor is negative, unless it is small enough for the product to be exact.
            let most = self.terms.constant(word.range().hi);
            let limit = self.terms.binary(Binary::Div, most, b);
            let (is_zero, is_small) = (self.terms.eq(b, Term::ZERO), self.terms.le(a, limit));
            return self.terms.or(is_zero, is_small);
        };
        self.terms.in_range(exact, word.range())
    }

    fn ring(&mut self, op: Binary, word: Word, a: Term, b: Term, span: Span) -> Flow<Term> {
        let (exact, flavour) = (self.congruent(op, a, b), self.flavour());
        if word.signed && !flavour.wrapping {
            return self.checked(word, exact, Cause::Overflow, span);
        }
        if !word.signed && flavour.no_unsigned_wrap {
            let fits = self.result_fits(op, word, a, b);
            self.require(fits, Cause::UnsignedWrap, span, |this| {
                format!("unsigned wrap-around: the result does not fit `{}`", word_name(this, word))
            })?;
        }
        Ok(self.terms.wrap(word, exact))
    }

    fn checked(&mut self, word: Word, exact: Term, cause: Cause, span: Span) -> Flow<Term> {
        let fits = self.terms.in_range(exact, word.range());
        self.require(fits, cause, span, |this| {
            format!("signed overflow: the result does not fit `{}`", word_name(this, word))
        })?;
        Ok(self.terms.fit(word, exact))
    }

    fn divide(&mut self, op: Binary, word: Word, a: Term, b: Term, span: Span) -> Flow<Term> {
        let divisible = self.terms.nonzero(b);
        self.require(divisible, Cause::DivisionByZero, span, |_| "division by zero".to_owned())?;
        if word.signed {
            let (least, minus_one) = (self.terms.constant(word.range().lo), self.terms.constant(-1));
            let (above_least, not_negation) = (self.terms.ne(a, least), self.terms.ne(b, minus_one));
            let fits = self.terms.or(above_least, not_negation);
            self.require(fits, Cause::Overflow, span, |this| {
                format!("signed overflow: the least `{}` is divided by -1", word_name(this, word))
            })?;
        }
        let exact = self.terms.binary(op, a, b);
        Ok(self.terms.fit(word, exact))
    }

    fn shift(&mut self, op: Binary, word: Word, a: Term, distance: Term, span: Span) -> Flow<Term> {
        let most = i128::from(word.bits) - 1;
        let allowed = self.terms.in_range(distance, Range { lo: 0, hi: most });
        self.require(allowed, Cause::Shift, span, |this| {
            format!("undefined shift: the distance for `{}` must be 0 to {most}", word_name(this, word))
        })?;
        let distance = self.terms.clamp(distance, 0, most);
        let exact = self.terms.binary(op, a, distance);
        if op == Binary::Shr || !word.signed || self.flavour().signed_shifts {
            return Ok(self.terms.wrap(word, exact));
        }
        let not_negative = self.terms.le(Term::ZERO, a);
        self.require(not_negative, Cause::Shift, span, |_| {
            "undefined shift: a negative value is shifted left".to_owned()
        })?;
        self.checked(word, exact, Cause::Shift, span)
    }
}

fn word_name(machine: &Machine, word: Word) -> String {
    if machine.tree.types.int().word() == Some(word) { "int".to_owned() } else { crate::types::word_name(word) }
}
