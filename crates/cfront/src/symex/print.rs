//! The `printf` family. What is printed is arbitrary, but a simple constant format tells how long it is.

use super::Machine;
use super::call::Call;
use super::flow::Flow;
use super::pointer::Pointer;
use super::value::{Scalar, Value};
use crate::Origin;
use crate::target::Rank;
use crate::tree::Library;
use crate::types::Type;
use cagen_ir::{Binary, Term, Word};
use cagen_source::Span;
use std::collections::BTreeMap;

/// One conversion of a format, such as `%04lx`.
struct Conversion<'a> {
    flags: &'a str,
    width: &'a str,
    /// With its `.`.
    precision: &'a str,
    size: &'a str,
    letter: char,
}

/// The number of plain characters, and the conversions.
fn parse(mut format: &str) -> (usize, Vec<Conversion<'_>>) {
    let (mut plain, mut conversions) = (0, Vec::new());
    while let Some((before, mut rest)) = format.split_once('%') {
        let [flags, width, precision, size] = ["-+ #0", "0123456789*", ".0123456789*", "hljztL"].map(|letters| {
            let part;
            (part, rest) = rest.split_at(rest.find(|letter| !letters.contains(letter)).unwrap_or(rest.len()));
            part
        });
        let mut after = rest.chars();
        let letter = after.next().unwrap_or_default();
        plain += before.chars().count() + usize::from(letter == '%');
        conversions.extend((letter != '%').then_some(Conversion { flags, width, precision, size, letter }));
        format = after.as_str();
    }
    (plain + format.chars().count(), conversions)
}

impl Machine<'_> {
    pub(super) fn print(&mut self, function: Library, call: &Call) -> Flow<Term> {
        let (name, span) = (&self.tree[call.routine].name, call.span);
        let argument = |position: usize| call.arguments[position].1.clone().into_scalar();
        self.set_errno(Term::TRUE, None);
        let position = match function {
            Library::Print(None) => return Ok(self.unspecified(call)),
            Library::Print(Some(position)) => position,
            Library::Sprintf => 1,
            _ => 2,
        };
        let format = self.constant_text(&argument(position));
        let format = format.as_deref().map(parse);
        if format.iter().flat_map(|(_, conversions)| conversions).any(|it| it.letter == 'n') {
            return self.give_up(span, "`%n` is not supported");
        }
        if let Library::Print(_) = function {
            return Ok(self.unspecified(call));
        }

        let takes_list = name.trim_start_matches("__builtin_").starts_with('v');
        let length = match format.filter(|_| !takes_list) {
            Some((plain, conversions)) => self.printed(plain, &conversions, &call.arguments[position + 1..], span)?,
            None => None,
        };
        let (buffer, room) = (argument(0).pointer(self.terms), (position == 2).then(|| argument(1).term()));
        let (length, result) = match (length, room) {
            (Some(length), _) => (length, length),
            (None, Some(_)) => {
                let any = self.choose(self.tree.types.address(), "(length)".into(), Origin::Unspecified, Term::TRUE);
                (any, self.unspecified(call))
            }
            (None, None) => return self.give_up(span, "the length of this text is not known: use `snprintf`"),
        };
        let needed = self.terms.binary(Binary::Add, length, Term::ONE);
        let bytes = room.map_or(needed, |room| self.terms.binary(Binary::Min, needed, room));
        let writes = self.terms.nonzero(bytes);
        self.join(|this, end| {
            this.fork(writes, end, |this| {
                room.iter().try_for_each(|&room| this.region(&buffer, room, span).map(drop))?;
                this.write_text(&buffer, bytes, name, span)
            })
        })?;
        Ok(result)
    }

    /// Any string of so many bytes with its final 0.
    fn write_text(&mut self, buffer: &Pointer, bytes: Term, writer: &str, span: Span) -> Flow<()> {
        let mut written = BTreeMap::new();
        for target in self.region(buffer, bytes, span)? {
            for (cell, guard) in self.slice(target, Some(bytes), true)? {
                if self.may_write(cell, guard, span)? {
                    let known = written.entry(cell).or_insert(Term::FALSE);
                    *known = self.terms.or(*known, guard);
                }
            }
        }
        self.scribble(&written, writer, Origin::Unspecified, true, span)?;
        let last = self.terms.binary(Binary::Sub, bytes, Term::ONE);
        let place = self.byte_at(buffer, last, span)?;
        self.store(&place, &self.byte_type(), Term::ZERO.into(), span)
    }

    /// The string, byte for character, if it is the same in every run.
    fn constant_text(&mut self, pointer: &Scalar) -> Option<String> {
        let &[target] = &pointer.pointer(self.terms).targets[..] else { return None };
        let (start, (first, slots)) = (8 * target.offset.value()? as u64, self.cells(target.extent.object).ok()?);
        let mut text = String::new();
        for index in slots.partition_point(|slot| slot.offset < start)..slots.len() {
            let cell = self.memory.get(first + index);
            let (&Scalar::Int(letter), Term::TRUE, 8) = (&cell.value, cell.defined, slots[index].bits) else { break };
            match self.terms.value(letter)? as u8 {
                0 => return Some(text),
                letter => text.push(letter.into()),
            }
        }
        None
    }

    /// The length of the whole text, if that of each conversion is known.
    fn printed(
        &mut self,
        plain: usize,
        conversions: &[Conversion],
        arguments: &[(&Type, Value)],
        span: Span,
    ) -> Flow<Option<Term>> {
        let mut total = self.terms.constant(plain as i128);
        for (position, conversion) in conversions.iter().enumerate() {
            let count = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<u16>().ok() };
            let (Some(width), Some(precision), Some((ty, Value::Scalar(value)))) =
                (count(conversion.width), count(conversion.precision.trim_start_matches('.')), arguments.get(position))
            else {
                return Ok(None);
            };
            let precision = (!conversion.precision.is_empty()).then(|| self.terms.constant(precision.into()));
            let own = match (conversion.letter, conversion.size, ty.word()) {
                ('c', "", Some(_)) => Some(Term::ONE),
                ('s', "", None) if ty.pointee().is_some() => {
                    Some(self.length(&value.pointer(self.terms), precision, span)?)
                }
                (_, _, Some(word)) => self.printed_integer(conversion, precision, word, value.term()),
                _ => None,
            };
            let Some(own) = own else { return Ok(None) };
            let width = self.terms.constant(width.into());
            let padded = self.terms.binary(Binary::Max, own, width);
            total = self.terms.binary(Binary::Add, total, padded);
        }
        Ok(Some(total))
    }

    fn printed_integer(
        &mut self,
        conversion: &Conversion,
        least: Option<Term>,
        word: Word,
        value: Term,
    ) -> Option<Term> {
        let (radix, signed) = match conversion.letter {
            _ if conversion.flags.contains('#') => return None,
            'd' | 'i' => (10, true),
            'u' => (10, false),
            'x' | 'X' => (16, false),
            'o' => (8, false),
            _ => return None,
        };
        // The small libraries of firmware lack the other sizes.
        let rank = match conversion.size {
            "" => Rank::Int,
            "l" => Rank::Long,
            _ => return None,
        };
        (self.tree.types.model.word(rank.signed()).bits == word.bits).then_some(())?;
        let value = self.terms.wrap(Word { signed, ..word }, value);
        let opposite = self.terms.binary(Binary::Sub, Term::ZERO, value);
        let magnitude = self.terms.binary(Binary::Max, value, opposite);
        let powers = std::iter::successors(Some(1_i128), |power| Some(power * radix));
        let digits = powers.take_while(|&power| power <= 1 << word.bits).fold(Term::ZERO, |digits, power| {
            let power = self.terms.constant(power);
            let reaches = self.terms.le(power, magnitude);
            self.terms.binary(Binary::Add, digits, reaches)
        });
        let digits = self.terms.binary(Binary::Max, digits, least.unwrap_or(Term::ONE));
        let has_sign =
            if signed && conversion.flags.contains(['+', ' ']) { Term::TRUE } else { self.terms.lt(value, Term::ZERO) };
        Some(self.terms.binary(Binary::Add, digits, has_sign))
    }
}
