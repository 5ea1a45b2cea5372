//! Exact integer terms as operations on words, each just wide enough. SMV, BTOR2 and SMT-LIB only supply the spelling.

use super::printer::Notation;
use cagen_ir::{Binary, Op, Range, Term, Terms, Word};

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

    /// Both operands have `sort`, except for a shift distance, which is below the width. A divisor is not
    /// zero where the result is used. `op` is neither `Min` nor `Max`.
    fn binary(&mut self, op: Binary, sort: Sort, a: &Self::Text, b: &Self::Text) -> Self::Text;

    fn ite(&mut self, sort: Sort, condition: &Self::Text, then: &Self::Text, otherwise: &Self::Text) -> Self::Text;

    /// The sort of the distance by which a word of `sort` is shifted.
    fn distance(sort: Sort) -> Sort {
        Sort::Word(Word::unsigned(sort.word().bits))
    }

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
pub struct BitVectors<S> {
    pub spelling: S,
    /// For each term, how many of its low bits are used. A sum that is only ever wrapped is no wider than its word.
    used_bits: Vec<u8>,
}

const ALL_BITS: u8 = 128;

/// The low bits of these results depend on the low bits of the operands alone.
fn is_modular(op: Binary) -> bool {
    matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::And | Binary::Or | Binary::Xor)
}

fn holding(range: Range) -> Word {
    Word { bits: range.bits() as u8, signed: range.lo < 0 }
}

impl<S: Spelling> BitVectors<S> {
    pub fn new(spelling: S) -> BitVectors<S> {
        BitVectors { spelling, used_bits: Vec::new() }
    }

    /// The value of `sort` that is congruent to `bits`.
    pub fn fitted(&mut self, bits: &Bits<S::Text>, sort: Sort) -> S::Text {
        match bits {
            Bits::Constant(value) => self.spelling.constant(sort.word().wrap(*value), sort),
            Bits::Sorted(text, from) if *from == sort => text.clone(),
            Bits::Sorted(text, Sort::Word(from)) if sort == Sort::Bool && *from != Word::BOOL => {
                let bit = self.spelling.convert(text, Sort::Word(*from), Sort::Word(Word::BOOL));
                self.spelling.convert(&bit, Sort::Word(Word::BOOL), sort)
            }
            Bits::Sorted(text, from) => self.spelling.convert(text, *from, sort),
        }
    }

    fn binary(
        &mut self,
        op: Binary,
        [a, b]: [&Bits<S::Text>; 2],
        [left, right, result]: [Range; 3],
        used_bits: u8,
    ) -> Bits<S::Text> {
        use Binary::*;
        let operands = left.hull(right);
        let sort = match op {
            And | Or | Xor | Eq if operands.within(Range::BOOL) => Sort::Bool,
            _ if is_modular(op) && used_bits < holding(result).bits => Sort::Word(Word::unsigned(used_bits)),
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
        let right_sort = if is_shift { S::distance(sort) } else { sort };
        let is_guarded = matches!(op, Div | Rem) && right.contains(0);
        let mut operand = |bits: &Bits<S::Text>, sort, is_repeated: bool| {
            let bits = if is_repeated { self.name(bits.clone(), result) } else { bits.clone() };
            self.fitted(&bits, sort)
        };
        let a = operand(a, sort, matches!(op, Min | Max) || (is_guarded && op == Rem));
        let b = operand(b, right_sort, matches!(op, Min | Max) || is_guarded);
        let spelling = &mut self.spelling;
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

    fn prepare(&mut self, terms: &Terms, roots: &[Term]) {
        let mut used = vec![0; terms.count()];
        roots.iter().for_each(|root| used[root.index()] = ALL_BITS);
        for term in terms.all().rev() {
            let needed = match (terms.op(term), used[term.index()]) {
                (_, 0) => continue,
                (Op::Wrap(word, _) | Op::Fit(word, _), _) => word.bits,
                (Op::Binary(op, ..), bits) if is_modular(op) => bits,
                _ => ALL_BITS,
            };
            terms.op(term).operands().for_each(|operand| used[operand.index()] = used[operand.index()].max(needed));
        }
        self.used_bits = used;
    }

    fn apply(&mut self, terms: &Terms, term: Term, operands: &[Self::Expr]) -> Self::Expr {
        match (terms.op(term), operands) {
            (Op::Const(value), _) => Bits::Constant(value),
            (Op::Not(_), [a]) => {
                let a = self.fitted(a, Sort::Bool);
                Bits::Sorted(self.spelling.not(&a), Sort::Bool)
            }
            (Op::Wrap(word, _) | Op::Fit(word, _), [a]) => Bits::Sorted(self.fitted(a, Sort::of(word)), Sort::of(word)),
            (Op::Binary(op, x, y), [a, b]) => {
                self.binary(op, [a, b], [x, y, term].map(|term| terms.range(term)), self.used_bits[term.index()])
            }
            (Op::Ite(..), [c, a, b]) => {
                let sort = Sort::of(holding(terms.range(term)));
                let (c, a, b) = (self.fitted(c, Sort::Bool), self.fitted(a, sort), self.fitted(b, sort));
                Bits::Sorted(self.spelling.ite(sort, &c, &a, &b), sort)
            }
            _ => unreachable!("an operator comes with its operands"),
        }
    }

    fn is_long(&self, expr: &Self::Expr) -> bool {
        matches!(expr, Bits::Sorted(text, _) if self.spelling.is_long(text))
    }

    fn name(&mut self, expr: Self::Expr, _: Range) -> Self::Expr {
        match expr {
            Bits::Sorted(text, sort) => Bits::Sorted(self.spelling.name(text), sort),
            constant => constant,
        }
    }
}
