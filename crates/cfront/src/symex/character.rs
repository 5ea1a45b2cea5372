//! `<ctype.h>` in the "C" locale, and the functions that read a number from a string.

use super::call::Call;
use super::flow::Flow;
use super::pointer::Pointer;
use super::{Cause, Machine};
use crate::Origin;
use crate::tree::{Class, Library};
use cagen_ir::{Binary, Range, Term, Word};
use cagen_source::Span;

const CASE_DISTANCE: i128 = (b'a' - b'A') as i128;
/// The same in glibc, newlib and avr-libc.
const ERANGE: i128 = 34;
/// Stands for every magnitude that no type holds.
const TOO_LARGE: i128 = 1 << 64;
const NO_DIGIT: i128 = 36;

/// A number as a string spells it.
struct Numeral {
    is_negative: Term,
    magnitude: Term,
    /// The characters that it takes, with the spaces before it; 0 if it has no digit.
    length: Term,
}

impl Machine<'_> {
    fn is_in(&mut self, letter: Term, class: Class) -> Term {
        class.iter().fold(Term::FALSE, |any, &&[lo, hi]| {
            let is_inside = self.terms.in_range(letter, Range { lo: lo.into(), hi: hi.into() });
            self.terms.or(any, is_inside)
        })
    }

    /// `letter + distance` if the letter is of the class, and `otherwise` if not.
    fn shifted(&mut self, letter: Term, class: Class, distance: i128, otherwise: Term) -> Term {
        let (is_in, distance) = (self.is_in(letter, class), self.terms.constant(distance));
        let shifted = self.terms.binary(Binary::Add, letter, distance);
        self.terms.ite(is_in, shifted, otherwise)
    }

    pub(super) fn in_lower_case(&mut self, letter: Term) -> Term {
        self.shifted(letter, &[b"AZ"], CASE_DISTANCE, letter)
    }

    pub(super) fn on_character(&mut self, function: Library, letter: Term, span: Span) -> Flow<Term> {
        let is_valid = self.terms.in_range(letter, Range { lo: -1, hi: 255 });
        self.require(is_valid, Cause::Index, span, |_| "this needs an `unsigned char` or `EOF`".to_owned())?;
        Ok(match function {
            Library::Is(class) => {
                // A library may answer with any bit of its table, which a `uint8_t` can lose.
                let extra = self.choose(Word::unsigned(14), "(class)".to_owned(), Origin::Unspecified, Term::TRUE);
                let (is_in, yes) = (self.is_in(letter, class), self.terms.binary(Binary::Add, extra, Term::ONE));
                self.terms.ite(is_in, yes, Term::ZERO)
            }
            Library::Tolower => self.in_lower_case(letter),
            _ => self.shifted(letter, &[b"az"], -CASE_DISTANCE, letter),
        })
    }

    /// A call of `atoi`, `strtol` or one of their kin.
    pub(super) fn read_number(&mut self, call: &Call) -> Flow<Term> {
        let (span, argument) = (call.span, |position: usize| call.arguments[position].1.clone().into_scalar());
        let (text, is_atoi) = (argument(0).pointer(self.terms), call.arguments.len() == 1);
        let base = if is_atoi { Some(10) } else { self.terms.value(argument(2).term()) };
        let Some(base @ (0 | 2..=36)) = base else {
            return self.give_up(span, "the base is supported only as a constant, 0 or 2 to 36");
        };
        let signature = self.tree.types.signature(self.tree[call.routine].signature);
        let Some(word) = signature.result.word() else { return self.give_up(span, "this must return an integer") };
        let Numeral { is_negative, magnitude, length } = self.numeral(&text, base, span)?;
        let opposite = self.terms.binary(Binary::Sub, Term::ZERO, magnitude);
        let (value, range) = (self.terms.ite(is_negative, opposite, magnitude), word.range());
        let fits = self.terms.in_range(if word.signed { value } else { magnitude }, range);
        if is_atoi {
            self.require(fits, Cause::Other, span, |_| "the number in this string is too large".to_owned())?;
            return Ok(value);
        }

        let (rest, holder) = (self.after(&text, length, span)?, argument(1).pointer(self.terms));
        let (is_wanted, ty) = (self.is_not_null(&holder, span)?, call.arguments[0].0);
        self.join(|this, end| {
            this.fork(is_wanted, end, |this| {
                let size = this.tree.types.model.pointer.size.into();
                let targets = this.moved(&holder, Term::ZERO, size, true, span)?;
                let place = this.locate(&targets, size)?.into();
                this.store(&place, ty, rest.into(), span)
            })
        })?;
        let (overflows, code) = (self.terms.not(fits), self.terms.constant(ERANGE));
        self.set_errno(overflows, Some(code));
        let nearest =
            if word.signed { self.terms.clamp(value, range.lo, range.hi) } else { self.terms.constant(range.hi) };
        Ok(self.terms.ite(fits, value, nearest))
    }

    fn digit(&mut self, letter: Term) -> Term {
        let (lower, none) = (self.in_lower_case(letter), self.terms.constant(NO_DIGIT));
        let as_letter = self.shifted(lower, &[b"az"], 10 - i128::from(b'a'), none);
        let digit = self.shifted(letter, &[b"09"], -i128::from(b'0'), as_letter);
        self.terms.clamp(digit, 0, NO_DIGIT)
    }

    /// Whether the text starts with a character of each of the classes. It is read no further than it does.
    fn starts_with(&mut self, text: &Pointer, classes: &[Class], span: Span) -> Flow<Term> {
        let (length, mut classes) = (self.terms.constant(classes.len() as i128), classes.iter());
        let found = self.scan(Some(length), Term::TRUE, span, |this, index, end, result| {
            let letter = this.byte(text, index, span)?;
            let fits = this.is_in(letter, classes.next().expect("the scan ends with the classes"));
            let differs = this.terms.not(fits);
            this.fork(differs, end, |this| result.set(this, Term::FALSE))
        });
        Ok(found?.term())
    }

    fn numeral(&mut self, text: &Pointer, base: i128, span: Span) -> Flow<Numeral> {
        let spaces = self.scan(None, Term::ZERO, span, |this, index, end, result| {
            let letter = this.byte(text, index, span)?;
            let is_space = this.is_in(letter, Library::SPACE);
            let stops = this.terms.not(is_space);
            this.fork(stops, end, |this| result.set(this, index))
        })?;
        let first = self.byte(text, spaces.term(), span)?;
        let (is_negative, has_sign) = (self.is_in(first, &[b"--"]), self.is_in(first, &[b"++", b"--"]));
        let mut start = self.terms.binary(Binary::Add, spaces.term(), has_sign);
        let [mut radix, two, eight, ten, sixteen] = [base, 2, 8, 10, 16].map(|it| self.terms.constant(it));
        if matches!(base, 0 | 16) {
            let rest = self.after(text, start, span)?;
            let is_hex = self.starts_with(&rest, &[&[b"00"], &[b"XX", b"xx"], &[b"09", b"AF", b"af"]], span)?;
            if base == 0 {
                let is_octal = self.starts_with(&rest, &[&[b"00"]], span)?;
                radix = self.terms.ite(is_octal, eight, ten);
            }
            let prefix = self.terms.ite(is_hex, two, Term::ZERO);
            (radix, start) = (self.terms.ite(is_hex, sixteen, radix), self.terms.binary(Binary::Add, start, prefix));
        }

        let (digits, mut magnitude, mut goes_on) = (self.after(text, start, span)?, Term::ZERO, Term::TRUE);
        let count = self.scan(None, Term::ZERO, span, |this, index, end, result| {
            let letter = this.byte(&digits, index, span)?;
            let digit = this.digit(letter);
            let (is_digit, stops) = (this.terms.lt(digit, radix), this.terms.le(radix, digit));
            let scaled = this.terms.binary(Binary::Mul, magnitude, radix);
            let longer = this.terms.binary(Binary::Add, scaled, digit);
            let longer = this.terms.clamp(longer, 0, TOO_LARGE);
            goes_on = this.terms.and(goes_on, is_digit);
            magnitude = this.terms.ite(goes_on, longer, magnitude);
            this.fork(stops, end, |this| result.set(this, index))
        })?;
        let (has_digits, end) = (self.terms.nonzero(count.term()), self.terms.binary(Binary::Add, start, count.term()));
        Ok(Numeral { is_negative, magnitude, length: self.terms.ite(has_digits, end, Term::ZERO) })
    }
}
