//! The theory of bit-vectors.

use super::{LONG, Lets, Theory};
use crate::bitvector::{BitVectors, Bits, Sort, Spelling, pattern};
use cagen_ir::{Binary, Word};

impl Spelling for Lets {
    type Text = String;

    fn constant(&mut self, value: i128, sort: Sort) -> String {
        match sort {
            Sort::Bool => (value != 0).to_string(),
            Sort::Word(word) => format!("(_ bv{} {})", pattern(value, word.bits), word.bits),
        }
    }

    fn convert(&mut self, text: &String, from: Sort, to: Sort) -> String {
        let (from, to) = match (from, to) {
            (_, Sort::Bool) => return format!("(= {text} #b1)"),
            (Sort::Bool, Sort::Word(to)) => return format!("(ite {text} (_ bv1 {0}) (_ bv0 {0}))", to.bits),
            (Sort::Word(from), Sort::Word(to)) => (from, to),
        };
        match to.bits.checked_sub(from.bits) {
            Some(0) => text.clone(),
            Some(more) => format!("((_ {}_extend {more}) {text})", if from.signed { "sign" } else { "zero" }),
            None => format!("((_ extract {} 0) {text})", to.bits - 1),
        }
    }

    fn not(&mut self, text: &String) -> String {
        format!("(not {text})")
    }

    fn binary(&mut self, op: Binary, sort: Sort, a: &String, b: &String) -> String {
        let by_sign = |signed, unsigned| if sort.word().signed { signed } else { unsigned };
        let by_sort = |logical, bitwise| if sort == Sort::Bool { logical } else { bitwise };
        let operator = match op {
            Binary::Add => "bvadd",
            Binary::Sub => "bvsub",
            Binary::Mul => "bvmul",
            Binary::Div => by_sign("bvsdiv", "bvudiv"),
            Binary::Rem => by_sign("bvsrem", "bvurem"),
            Binary::Shl => "bvshl",
            Binary::Shr => by_sign("bvashr", "bvlshr"),
            Binary::And => by_sort("and", "bvand"),
            Binary::Or => by_sort("or", "bvor"),
            Binary::Xor => by_sort("xor", "bvxor"),
            Binary::Eq => "=",
            Binary::Le => by_sign("bvsle", "bvule"),
            Binary::Min | Binary::Max => unreachable!("these become conditionals"),
        };
        format!("({operator} {a} {b})")
    }

    fn ite(&mut self, _: Sort, condition: &String, then: &String, otherwise: &String) -> String {
        format!("(ite {condition} {then} {otherwise})")
    }

    fn is_long(&self, text: &String) -> bool {
        text.len() > LONG
    }

    fn name(&mut self, text: String) -> String {
        self.bind(text)
    }
}

impl Theory for BitVectors<Lets> {
    const NAME: &str = "bit-vectors";

    fn sort(word: Word) -> String {
        if word == Word::BOOL { "Bool".to_owned() } else { format!("(_ BitVec {})", word.bits) }
    }

    fn variable(name: &str, word: Word) -> Bits<String> {
        Bits::Sorted(name.to_owned(), Sort::of(word))
    }

    fn bounds(_: &str, _: Word) -> Option<String> {
        None
    }

    fn constant(&mut self, value: i128, word: Word) -> String {
        self.spelling.constant(value, Sort::of(word))
    }

    fn stored(&mut self, expr: &Bits<String>, word: Word) -> String {
        self.fitted(expr, Sort::of(word))
    }

    fn lets(self) -> Lets {
        self.spelling
    }
}
