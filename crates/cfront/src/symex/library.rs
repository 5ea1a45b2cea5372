//! The functions of the C library and of the compiler whose meaning is built in.

use super::bits::Piece;
use super::call::Call;
use super::flow::{Flow, Stopped};
use super::value::{Scalar, Value};
use super::{Cause, Machine};
use crate::Origin;
use crate::tree::Library::{self, *};
use crate::types::{Precision, Type};
use cagen_ir::{Binary, Term, Word};
use cagen_source::Span;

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
    /// The user's own definition of a function that gcc may replace by an instruction. Both have to agree.
    pub(super) fn redefined(&mut self, function: Library, call: Call) -> Flow<Value> {
        let name = &self.tree[call.routine].name;
        if !is_well_typed(name, &call) || *call.result == Type::Void {
            return self.inline(call);
        }
        let (span, built_in) = (call.span, self.library(function, &call)?.into_scalar().term());
        let own = self.inline(call)?.into_scalar().term();
        let differs = self.terms.ne(own, built_in);
        self.exclude(differs, span, |_| {
            format!("gcc may use its own `{name}`, which differs from this; rename it, or build with `-fno-builtin`")
        })?;
        Ok(own.into())
    }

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
            Memcmp | Strcmp | Strncmp | Strcasecmp | Strncasecmp => {
                let (limit, pointers) =
                    ((call.arguments.len() == 3).then(|| number(2)), [pointer(self, 0), pointer(self, 1)]);
                if function == Memcmp {
                    pointers.iter().try_for_each(|it| self.region(it, number(2), span).map(drop))?;
                }
                Scalar::Int(self.difference(function, [&pointers[0], &pointers[1]], limit, span)?)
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
            Strcat | Strncat => {
                self.append(&pointer(self, 0), &pointer(self, 1), (function == Strncat).then(|| number(2)), span)?;
                scalar(0)
            }
            Strrchr => self.find_last(&pointer(self, 0), number(1), span)?,
            Strstr => self.find_text(&pointer(self, 0), &pointer(self, 1), span)?,
            Strpbrk => self.find_any(&pointer(self, 0), &pointer(self, 1), span)?,
            Strspn | Strcspn => {
                Scalar::Int(self.run_length(&pointer(self, 0), &pointer(self, 1), function == Strspn, span)?)
            }
            Is(_) | Tolower | Toupper => Scalar::Int(self.on_character(function, number(0), span)?),
            Atoi | Strtol => Scalar::Int(self.read_number(call)?),
            Abs | Clz | Ctz | Ffs | Popcount | Parity | Bswap => {
                let word = call.arguments[0].0.word().expect("the call is well typed");
                Scalar::Int(self.on_bits(function, word, number(0), span)?)
            }
            Math(function) => {
                self.set_errno(Term::TRUE, None);
                Scalar::Int(self.math(function, call)?)
            }
            Abort | Unreachable => {
                let message = if function == Abort {
                    format!("this calls `{name}`")
                } else {
                    "this is declared unreachable".into()
                };
                return self.require(Term::FALSE, Cause::Other, span, |_| message).and(Err(Stopped));
            }
            Print(_) | Sprintf | Snprintf => Scalar::Int(self.print(function, call)?),
            Arbitrary => Scalar::Int(self.unspecified(call)),
            Nothing => Scalar::ZERO,
        };
        Ok(Value::Scalar(match call.result.word() {
            Some(word) => Scalar::Int(self.terms.wrap(word, result.term())),
            None => result,
        }))
    }

    /// Any value that the call may return.
    pub(super) fn unspecified(&mut self, call: &Call) -> Term {
        let name = self.tree[call.routine].name.clone();
        call.result.word().map_or(Term::ZERO, |word| self.choose(word, name, Origin::Unspecified, Term::TRUE))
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
