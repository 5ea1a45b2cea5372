//! The functions of `<string.h>` that go through bytes one by one.

use super::Machine;
use super::expression::Yield;
use super::flow::{Flow, Label};
use super::place::Place;
use super::pointer::Pointer;
use super::value::{Cell, Scalar, Value};
use crate::Origin;
use crate::target::Rank;
use crate::tree::Library;
use crate::types::Type;
use cagen_ir::{Binary, Term, Word};
use cagen_source::Span;

impl Machine<'_> {
    pub(super) fn byte_type(&self) -> Type {
        self.tree.types.integer(Rank::Char.unsigned())
    }

    pub(super) fn after(&mut self, pointer: &Pointer, bytes: Term, span: Span) -> Flow<Pointer> {
        let pointer = self.view(pointer, &self.byte_type());
        Ok(Pointer { targets: self.moved(&pointer, bytes, 1, false, span)? })
    }

    pub(super) fn byte_at(&mut self, pointer: &Pointer, index: Term, span: Span) -> Flow<Place> {
        let pointer = self.view(pointer, &self.byte_type());
        let targets = self.moved(&pointer, index, 1, true, span)?;
        Ok(self.locate(&targets, 1)?.into())
    }

    pub(super) fn byte(&mut self, pointer: &Pointer, index: Term, span: Span) -> Flow<Term> {
        let place = self.byte_at(pointer, index, span)?;
        Ok(self.load(&place, &self.byte_type(), span)?.into_scalar().term())
    }

    /// Calls `visit` for 0, 1 and so on, until it has left or `limit` is reached, which yields `at_limit`.
    pub(super) fn scan(
        &mut self,
        limit: Option<Term>,
        at_limit: Term,
        span: Span,
        mut visit: impl FnMut(&mut Self, Term, Label, Yield) -> Flow<()>,
    ) -> Flow<Scalar> {
        let value = self.yielding(&Type::Bool, span, |this, result| {
            this.join(|this, end| {
                (0..).try_for_each(|index| {
                    let index = this.terms.constant(index);
                    let is_done = limit.map_or(Term::FALSE, |limit| this.terms.le(limit, index));
                    this.spend(1)?;
                    this.fork(is_done, end, |this| result.set(this, at_limit))?;
                    visit(this, index, end, result)
                })
            })
        });
        value.map(Value::into_scalar)
    }

    pub(super) fn length(&mut self, text: &Pointer, limit: Option<Term>, span: Span) -> Flow<Term> {
        let length = self.scan(limit, limit.unwrap_or(Term::ZERO), span, |this, index, end, result| {
            let letter = this.byte(text, index, span)?;
            let is_last = this.terms.eq(letter, Term::ZERO);
            this.fork(is_last, end, |this| result.set(this, index))
        });
        Ok(length?.term())
    }

    /// Of `memcmp` or one of the functions like `strcmp`. Only the sign of the result is specified.
    pub(super) fn difference(
        &mut self,
        function: Library,
        texts: [&Pointer; 2],
        limit: Option<Term>,
        span: Span,
    ) -> Flow<Term> {
        let sign = self.scan(limit, Term::ZERO, span, |this, index, end, result| {
            let letters = [this.byte(texts[0], index, span)?, this.byte(texts[1], index, span)?];
            let ignores_case = matches!(function, Library::Strcasecmp | Library::Strncasecmp);
            let [a, b] = if ignores_case { letters.map(|letter| this.in_lower_case(letter)) } else { letters };
            let (is_less, minus_one) = (this.terms.lt(a, b), this.terms.constant(-1));
            let (differs, sign) = (this.terms.ne(a, b), this.terms.ite(is_less, minus_one, Term::ONE));
            this.fork(differs, end, |this| result.set(this, sign))?;
            let is_last = if function != Library::Memcmp { this.terms.eq(a, Term::ZERO) } else { Term::FALSE };
            this.fork(is_last, end, |this| result.set(this, Term::ZERO))
        });
        let sign = sign?.term();
        if sign == Term::ZERO {
            return Ok(sign);
        }
        let extra = self.choose(Word::unsigned(8), "(difference)".to_owned(), Origin::Unspecified, Term::TRUE);
        let above = self.terms.binary(Binary::Add, extra, Term::ONE);
        let below = self.terms.binary(Binary::Sub, Term::ZERO, above);
        let (is_less, is_equal) = (self.terms.lt(sign, Term::ZERO), self.terms.eq(sign, Term::ZERO));
        let unequal = self.terms.ite(is_less, below, above);
        Ok(self.terms.ite(is_equal, Term::ZERO, unequal))
    }

    /// Without a limit, the search ends with the string.
    pub(super) fn find(&mut self, text: &Pointer, letter: Term, limit: Option<Term>, span: Span) -> Flow<Scalar> {
        let wanted = self.terms.wrap(Word::unsigned(8), letter);
        self.scan(limit, Term::ZERO, span, |this, index, end, result| {
            let letter = this.byte(text, index, span)?;
            let is_found = this.terms.eq(letter, wanted);
            this.fork(is_found, end, |this| {
                let found = this.after(text, index, span)?;
                result.set(this, found)
            })?;
            let is_last = if limit.is_none() { this.terms.eq(letter, Term::ZERO) } else { Term::FALSE };
            this.fork(is_last, end, |this| result.set(this, Term::ZERO))
        })
    }

    /// With a limit, the rest is filled with zeros.
    pub(super) fn copy_string(&mut self, to: &Pointer, from: &Pointer, limit: Option<Term>, span: Span) -> Flow<()> {
        let length = self.length(from, limit, span)?;
        let bytes = limit.unwrap_or_else(|| self.terms.binary(Binary::Add, length, Term::ONE));
        self.copy(to, from, length, false, span)?;
        let rest = self.terms.binary(Binary::Sub, bytes, length);
        let rest = if limit.is_some() { self.terms.binary(Binary::Max, rest, Term::ZERO) } else { Term::ONE };
        let end = self.after(to, length, span)?;
        self.fill(&end, Term::ZERO, rest, span)
    }

    pub(super) fn append(&mut self, text: &Pointer, added: &Pointer, limit: Option<Term>, span: Span) -> Flow<()> {
        let (old, more) = (self.length(text, None, span)?, self.length(added, limit, span)?);
        let end = self.after(text, old, span)?;
        self.copy(&end, added, more, false, span)?;
        let end = self.after(&end, more, span)?;
        self.fill(&end, Term::ZERO, Term::ONE, span)
    }

    pub(super) fn find_last(&mut self, text: &Pointer, letter: Term, span: Span) -> Flow<Scalar> {
        let (wanted, mut latest) = (self.terms.wrap(Word::unsigned(8), letter), Cell::from(Term::ZERO));
        self.scan(None, Term::ZERO, span, |this, index, end, result| {
            let (letter, here) = (this.byte(text, index, span)?, this.after(text, index, span)?);
            let (is_found, is_last) = (this.terms.eq(letter, wanted), this.terms.eq(letter, Term::ZERO));
            latest = Cell::select(this.terms, is_found, &Cell::defined(here.into()), &latest);
            this.fork(is_last, end, |this| result.set(this, Value::Scalar(latest.value.clone())))
        })
    }

    pub(super) fn find_text(&mut self, text: &Pointer, wanted: &Pointer, span: Span) -> Flow<Scalar> {
        let length = self.length(wanted, None, span)?;
        self.scan(None, Term::ZERO, span, |this, index, end, result| {
            let here = this.after(text, index, span)?;
            let matches = this.scan(Some(length), Term::TRUE, span, |this, index, end, result| {
                let (a, b) = (this.byte(&here, index, span)?, this.byte(wanted, index, span)?);
                let differs = this.terms.ne(a, b);
                this.fork(differs, end, |this| result.set(this, Term::FALSE))
            })?;
            this.fork(matches.term(), end, |this| result.set(this, here))?;
            let letter = this.byte(text, index, span)?;
            let is_last = this.terms.eq(letter, Term::ZERO);
            this.fork(is_last, end, |this| result.set(this, Term::ZERO))
        })
    }

    /// How many characters at the start of `text` are among those of `set`, or else are not.
    pub(super) fn run_length(&mut self, text: &Pointer, set: &Pointer, among: bool, span: Span) -> Flow<Term> {
        let length = self.scan(None, Term::ZERO, span, |this, index, end, result| {
            let letter = this.byte(text, index, span)?;
            let found = this.find(set, letter, None, span)?.pointer(this.terms);
            let (is_listed, is_last) = (this.is_not_null(&found, span)?, this.terms.eq(letter, Term::ZERO));
            let stops = if among { this.terms.implies(is_listed, is_last) } else { is_listed };
            this.fork(stops, end, |this| result.set(this, index))
        });
        Ok(length?.term())
    }

    pub(super) fn find_any(&mut self, text: &Pointer, set: &Pointer, span: Span) -> Flow<Scalar> {
        let length = self.run_length(text, set, false, span)?;
        let (letter, here) = (self.byte(text, length, span)?, self.after(text, length, span)?);
        let is_found = self.terms.nonzero(letter);
        Ok(Cell::select(self.terms, is_found, &Cell::defined(here.into()), &Term::ZERO.into()).value)
    }
}
