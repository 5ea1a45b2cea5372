//! Exact integer terms as operations on words, each just wide enough. SMV, BTOR2 and SMT-LIB only supply the spelling.

use super::printer::Notation;
use crate::ir::{Binary, Op, Range, Term, Terms, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    /// Of up to 128 bits.
    Word(Word),
}

impl Sort {
    pub fn of(word: Word) -> Sort {
        if word == Word::BOOL { Sort::Bool } else { Sort::Word(word) }
    }

    pub fn word(self) -> Word {
        if let Sort::Word(word) = self { word } else { Word::BOOL }
    }
}

/// The low `bits` bits of a value in two's complement.
pub fn pattern(value: i128, bits: u8) -> u128 {
    value as u128 & (u128::MAX >> (128 - bits))
}

pub trait Spelling {
    type Text: Clone;

    fn constant(&mut self, value: i128, sort: Sort) -> Self::Text;

    /// Extends as the signedness of `from` says, or keeps the low bits. `to` is a word unless `from` has one bit.
    fn convert(&mut self, text: &Self::Text, from: Sort, to: Sort) -> Self::Text;

    fn not(&mut self, text: &Self::Text) -> Self::Text;

    /// Both operands have `sort`, except that a shift distance is unsigned; it is below the width. A divisor is not
    /// zero where the result is used. `op` is neither `Min` nor `Max`.
    fn binary(&mut self, op: Binary, sort: Sort, a: &Self::Text, b: &Self::Text) -> Self::Text;

    fn ite(&mut self, sort: Sort, condition: &Self::Text, then: &Self::Text, otherwise: &Self::Text) -> Self::Text;

    /// What to divide by in place of `text`, which may be zero. The result is not used where it is.
    fn divisor(&mut self, text: Self::Text, _sort: Sort, _is_zero: &Self::Text) -> Self::Text {
        text
    }

    fn is_long(&self, text: &Self::Text) -> bool;

    /// A temporary for `text`, unless it is a name already.
    fn name(&mut self, text: Self::Text) -> Self::Text;
}

#[derive(Clone, Debug)]
pub enum Bits<T> {
    /// It takes the sort of its context.
    Constant(i128),
    Sorted(T, Sort),
}

#[derive(Default)]
pub struct BitVectors<S>(pub S);

fn holding(range: Range) -> Word {
    Word { bits: range.bits() as u8, signed: range.lo < 0 }
}

impl<S: Spelling> BitVectors<S> {
    /// The value of `sort` that is congruent to `bits`.
    pub fn fitted(&mut self, bits: &Bits<S::Text>, sort: Sort) -> S::Text {
        match bits {
            Bits::Constant(value) => self.0.constant(sort.word().wrap(*value), sort),
            Bits::Sorted(text, from) if *from == sort => text.clone(),
            Bits::Sorted(text, Sort::Word(from)) if sort == Sort::Bool && *from != Word::BOOL => {
                let bit = self.0.convert(text, Sort::Word(*from), Sort::Word(Word::BOOL));
                self.0.convert(&bit, Sort::Word(Word::BOOL), sort)
            }
            Bits::Sorted(text, from) => self.0.convert(text, *from, sort),
        }
    }

    fn binary(&mut self, op: Binary, [a, b]: [&Bits<S::Text>; 2], [left, right, result]: [Range; 3]) -> Bits<S::Text> {
        use Binary::*;
        let operands = left.hull(right);
        let sort = match op {
            And | Or | Xor | Eq if operands.within(Range::BOOL) => Sort::Bool,
            // The low bits of these results depend on the low bits of the operands alone.
            Add | Sub | Mul | And | Or | Xor => Sort::Word(holding(result)),
            Eq | Le | Min | Max => Sort::Word(holding(operands)),
            // One bit more than the most negative dividend needs, so that no tool's `-2^n / -1` matters.
            Div | Rem => Sort::Word(holding(operands.hull(Binary::Div.range(left, right).unwrap_or(left)))),
            Shl | Shr => {
                let word = holding(left.hull(result));
                Sort::Word(Word { bits: word.bits.max(right.hi as u8 + 1), ..word })
            }
        };
        let is_shift = matches!(op, Shl | Shr);
        let right_sort = if is_shift { Sort::Word(Word::unsigned(sort.word().bits)) } else { sort };
        let is_guarded = matches!(op, Div | Rem) && right.contains(0);
        let mut operand = |bits: &Bits<S::Text>, sort, is_repeated: bool| {
            let bits = if is_repeated { self.name(bits.clone(), result) } else { bits.clone() };
            self.fitted(&bits, sort)
        };
        let a = operand(a, sort, matches!(op, Min | Max) || (is_guarded && op == Rem));
        let b = operand(b, right_sort, matches!(op, Min | Max) || is_guarded);
        let spelling = &mut self.0;
        let text = match op {
            Min | Max => {
                let ordered = spelling.binary(Le, sort, &a, &b);
                if op == Min { spelling.ite(sort, &ordered, &a, &b) } else { spelling.ite(sort, &ordered, &b, &a) }
            }
            _ if is_guarded => {
                let zero = spelling.constant(0, sort);
                let by_zero = spelling.binary(Eq, sort, &b, &zero);
                let divisor = spelling.divisor(b, sort, &by_zero);
                let value = spelling.binary(op, sort, &a, &divisor);
                spelling.ite(sort, &by_zero, if op == Div { &zero } else { &a }, &value)
            }
            _ => spelling.binary(op, sort, &a, &b),
        };
        Bits::Sorted(text, if matches!(op, Eq | Le) { Sort::Bool } else { sort })
    }
}

impl<S: Spelling> Notation for BitVectors<S> {
    type Expr = Bits<S::Text>;

    fn apply(&mut self, terms: &Terms, term: Term, operands: &[Self::Expr]) -> Self::Expr {
        match (terms.op(term), operands) {
            (Op::Const(value), _) => Bits::Constant(value),
            (Op::Not(_), [a]) => {
                let a = self.fitted(a, Sort::Bool);
                Bits::Sorted(self.0.not(&a), Sort::Bool)
            }
            (Op::Wrap(word, _) | Op::Fit(word, _), [a]) => Bits::Sorted(self.fitted(a, Sort::of(word)), Sort::of(word)),
            (Op::Binary(op, x, y), [a, b]) => self.binary(op, [a, b], [x, y, term].map(|term| terms.range(term))),
            (Op::Ite(..), [c, a, b]) => {
                let sort = Sort::of(holding(terms.range(term)));
                let (c, a, b) = (self.fitted(c, Sort::Bool), self.fitted(a, sort), self.fitted(b, sort));
                Bits::Sorted(self.0.ite(sort, &c, &a, &b), sort)
            }
            _ => unreachable!("an operator comes with its operands"),
        }
    }

    fn is_long(&self, expr: &Self::Expr) -> bool {
        matches!(expr, Bits::Sorted(text, _) if self.0.is_long(text))
    }

    fn name(&mut self, expr: Self::Expr, _: Range) -> Self::Expr {
        match expr {
            Bits::Sorted(text, sort) => Bits::Sorted(self.0.name(text), sort),
            constant => constant,
        }
    }
}
