//! The functions of the C library and of the compiler whose meaning is built in.

use super::bits::Piece;
use super::call::Call;
use super::expression::Yield;
use super::flow::{Flow, Label, Stopped};
use super::place::Place;
use super::pointer::Pointer;
use super::value::{Scalar, Value};
use super::{Cause, Machine};
use crate::cfront::Origin;
use crate::cfront::target::Rank;
use crate::cfront::tree::Library::{self, *};
use crate::cfront::types::{Precision, Type};
use crate::ir::{Binary, Term, Word};
use crate::source::Span;

/// Whether the call has the pointers and numbers that the function takes and gives.
fn is_well_typed(name: &str, call: &Call) -> bool {
    let letters = Library::named(name).map_or("", |(_, letters)| letters);
    let fits = |letter: char, ty: &Type| match letter {
        'p' => ty.pointee().is_some(),
        'f' => *ty == Type::Float(Precision::Float),
        'd' => *ty == Type::Float(Precision::Double),
        _ => ty.word().is_some(),
    };
    let mut listed = letters.chars().take_while(|&letter| letter != '.');
    let result_fits =
        listed.next().is_some_and(|letter| *call.result == Type::Void || letter != 'v' && fits(letter, call.result));
    let mut given = call.arguments.iter();
    result_fits
        && listed.all(|letter| given.next().is_some_and(|(ty, _)| fits(letter, ty)))
        && (given.next().is_none() || letters.ends_with('.'))
}

impl Machine<'_> {
    pub(super) fn library(&mut self, function: Library, call: &Call) -> Flow<Value> {
        let (name, span) = (&self.tree[call.routine].name, call.span);
        if !is_well_typed(name, call) {
            return self.give_up(span, format!("`{name}` is not declared as the C library declares it"));
        }
        let scalar = |position: usize| call.arguments[position].1.clone().into_scalar();
        let pointer = |this: &Self, position| scalar(position).pointer(this.terms);
        let number = |position| scalar(position).term();
        let result = match function {
            Memset => self.fill(&pointer(self, 0), number(1), number(2), span).map(|()| scalar(0))?,
            Memcpy | Memmove => self
                .copy(&pointer(self, 0), &pointer(self, 1), number(2), function == Memmove, span)
                .map(|()| scalar(0))?,
            Memcmp | Strcmp | Strncmp => {
                let (limit, pointers) = ((function != Strcmp).then(|| number(2)), [pointer(self, 0), pointer(self, 1)]);
                if function == Memcmp {
                    pointers.iter().try_for_each(|it| self.region(it, number(2), span).map(drop))?;
                }
                Scalar::Int(self.difference([&pointers[0], &pointers[1]], limit, function != Memcmp, span)?)
            }
            Strlen | Strnlen => {
                Scalar::Int(self.length(&pointer(self, 0), (function == Strnlen).then(|| number(1)), span)?)
            }
            Strchr | Memchr => {
                self.find(&pointer(self, 0), number(1), (function == Memchr).then(|| number(2)), span)?
            }
            Strcpy | Strncpy => {
                self.copy_string(&pointer(self, 0), &pointer(self, 1), (function == Strncpy).then(|| number(2)), span)?;
                scalar(0)
            }
            Strcat => {
                let (text, added) = (pointer(self, 0), pointer(self, 1));
                let length = self.length(&text, None, span)?;
                let end = self.after(&text, length, span)?;
                self.copy_string(&end, &added, None, span).map(|()| scalar(0))?
            }
            Abs | Clz | Ctz | Ffs | Popcount | Parity | Bswap => {
                let word = call.arguments[0].0.word().expect("the call is well typed");
                Scalar::Int(self.on_bits(function, word, number(0), span)?)
            }
            Math(function) => Scalar::Int(self.math(function, call)?),
            Abort | Unreachable => {
                let message = if function == Abort {
                    format!("this calls `{name}`")
                } else {
                    "this is declared unreachable".into()
                };
                return self.require(Term::FALSE, Cause::Assertion, span, |_| message).and(Err(Stopped));
            }
            Print | PrintBounded => {
                return self.print(call, (function == PrintBounded).then(|| (pointer(self, 0), number(1))));
            }
            Nothing => Scalar::ZERO,
        };
        Ok(Value::Scalar(match call.result.word() {
            Some(word) => Scalar::Int(self.terms.wrap(word, result.term())),
            None => result,
        }))
    }

    fn print(&mut self, call: &Call, buffer: Option<(std::rc::Rc<Pointer>, Term)>) -> Flow<Value> {
        let mut written = std::collections::BTreeMap::new();
        if let Some((buffer, bytes)) = buffer.filter(|(_, bytes)| *bytes != Term::ZERO) {
            for target in self.region(&buffer, bytes, call.span)? {
                for (cell, guard) in self.slice(target, Some(bytes), true)? {
                    written.extend(self.may_write(cell, guard, call.span)?.then_some((cell, guard)));
                }
            }
            self.scribble(&written, &self.tree[call.routine].name, Origin::Unspecified, true, call.span)?;
            let length = self.choose(self.tree.types.address(), "(length)".to_owned(), Origin::Unspecified, Term::TRUE);
            let last = self.terms.binary(Binary::Sub, bytes, Term::ONE);
            let length = self.terms.binary(Binary::Min, length, last);
            let is_room = self.terms.nonzero(bytes);
            self.join(|this, end| {
                this.fork(is_room, end, |this| {
                    let place = this.byte_at(&buffer, length, call.span)?;
                    this.store(&place, &this.byte_type(), Term::ZERO.into(), call.span)
                })
            })?;
        }
        let cells = self.arbitrary(call.result, &self.tree[call.routine].name, |_| Origin::Unspecified, call.span)?;
        Ok(Value::from_cells(call.result, cells))
    }

    fn byte_type(&self) -> Type {
        self.tree.types.integer(Rank::Char.unsigned())
    }

    fn after(&mut self, pointer: &Pointer, bytes: Term, span: Span) -> Flow<Pointer> {
        let pointer = self.view(pointer, &self.byte_type());
        Ok(Pointer { targets: self.moved(&pointer, bytes, 1, false, span)? })
    }

    fn byte_at(&mut self, pointer: &Pointer, index: Term, span: Span) -> Flow<Place> {
        let pointer = self.view(pointer, &self.byte_type());
        let targets = self.moved(&pointer, index, 1, true, span)?;
        Ok(self.locate(&targets, 1)?.into())
    }

    fn byte(&mut self, pointer: &Pointer, index: Term, span: Span) -> Flow<Term> {
        let place = self.byte_at(pointer, index, span)?;
        Ok(self.load(&place, &self.byte_type(), span)?.into_scalar().term())
    }

    /// Calls `visit` for 0, 1 and so on, until it has left or `limit` is reached, which yields `at_limit`.
    fn scan(
        &mut self,
        limit: Option<Term>,
        at_limit: Term,
        span: Span,
        visit: impl Fn(&mut Self, Term, Label, Yield) -> Flow<()>,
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

    fn length(&mut self, text: &Pointer, limit: Option<Term>, span: Span) -> Flow<Term> {
        let length = self.scan(limit, limit.unwrap_or(Term::ZERO), span, |this, index, end, result| {
            let letter = this.byte(text, index, span)?;
            let is_last = this.terms.eq(letter, Term::ZERO);
            this.fork(is_last, end, |this| result.set(this, index))
        });
        Ok(length?.term())
    }

    /// Only the sign of the result is specified.
    fn difference(&mut self, texts: [&Pointer; 2], limit: Option<Term>, ends_at_0: bool, span: Span) -> Flow<Term> {
        let sign = self.scan(limit, Term::ZERO, span, |this, index, end, result| {
            let (a, b) = (this.byte(texts[0], index, span)?, this.byte(texts[1], index, span)?);
            let (is_less, minus_one) = (this.terms.lt(a, b), this.terms.constant(-1));
            let (differs, sign) = (this.terms.ne(a, b), this.terms.ite(is_less, minus_one, Term::ONE));
            this.fork(differs, end, |this| result.set(this, sign))?;
            let is_last = if ends_at_0 { this.terms.eq(a, Term::ZERO) } else { Term::FALSE };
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
    fn find(&mut self, text: &Pointer, letter: Term, limit: Option<Term>, span: Span) -> Flow<Scalar> {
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
    fn copy_string(&mut self, to: &Pointer, from: &Pointer, limit: Option<Term>, span: Span) -> Flow<()> {
        let length = self.length(from, limit, span)?;
        let bytes = limit.unwrap_or_else(|| self.terms.binary(Binary::Add, length, Term::ONE));
        self.copy(to, from, length, false, span)?;
        let rest = self.terms.binary(Binary::Sub, bytes, length);
        let rest = if limit.is_some() { self.terms.binary(Binary::Max, rest, Term::ZERO) } else { Term::ONE };
        let end = self.after(to, length, span)?;
        self.fill(&end, Term::ZERO, rest, span)
    }

    fn on_bits(&mut self, function: Library, word: Word, value: Term, span: Span) -> Flow<Term> {
        let pattern = self.terms.wrap(Word::unsigned(word.bits), value);
        let bits: Vec<Term> =
            (0..self.terms.range(pattern).bits()).map(|index| self.terms.bit(pattern, index)).collect();
        if matches!(function, Clz | Ctz) {
            let holds = self.terms.nonzero(value);
            self.require(holds, Cause::Other, span, |_| "counting the zeros of 0 is undefined".to_owned())?;
        }
        let first_set = |this: &mut Self, order: &mut dyn Iterator<Item = (i128, &Term)>| {
            order.fold(Term::ZERO, |rest, (result, &bit)| {
                let result = this.terms.constant(result);
                this.terms.ite(bit, result, rest)
            })
        };
        Ok(match function {
            Abs => {
                let least = self.terms.constant(word.range().lo);
                let fits = self.terms.ne(value, least);
                self.require(fits, Cause::Overflow, span, |_| {
                    "signed overflow: the least value has no opposite".into()
                })?;
                let opposite = self.terms.binary(Binary::Sub, Term::ZERO, value);
                let magnitude = self.terms.binary(Binary::Max, value, opposite);
                self.terms.fit(word, magnitude)
            }
            Clz => first_set(self, &mut (0..i128::from(word.bits)).rev().zip(&bits)),
            Ctz | Ffs => {
                let first = i128::from(function == Ffs);
                first_set(self, &mut bits.iter().enumerate().rev().map(|(index, bit)| (first + index as i128, bit)))
            }
            Popcount | Parity => {
                let op = if function == Parity { Binary::Xor } else { Binary::Add };
                bits.into_iter().fold(Term::ZERO, |sum, bit| self.terms.binary(op, sum, bit))
            }
            _ => {
                let last = u64::from(word.bits) - 8;
                let byte = |shift| Piece { bits: self.extract(pattern, shift, 8), shift: last - shift, width: 8 };
                let bytes: Vec<Piece> = (0..=last).step_by(8).map(byte).collect();
                self.assemble(&bytes)
            }
        })
    }
}
