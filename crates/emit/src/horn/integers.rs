//! The theory of integers, with each wrap-around spelled out.

use super::{LONG, Lets, Theory};
use crate::printer::Notation;
use cagen_ir::{Binary, Op, Range, Term, Terms, Word};

#[derive(Default)]
pub struct Integers(Lets);

#[derive(Clone)]
pub enum Expr {
    Constant(i128),
    Int(String),
    Bool(String),
}

impl Expr {
    fn int(&self) -> String {
        match self {
            Expr::Constant(value) => number(*value),
            Expr::Int(text) => text.clone(),
            Expr::Bool(text) => format!("(ite {text} 1 0)"),
        }
    }

    fn truth(&self) -> String {
        match self {
            Expr::Constant(value) => (*value != 0).to_string(),
            Expr::Int(text) => format!("(= {text} 1)"),
            Expr::Bool(text) => text.clone(),
        }
    }
}

fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() }
}

/// The `n` of a constant 2^n - 1.
fn mask_bits(terms: &Terms, mask: Term) -> Option<u32> {
    terms.value(mask).filter(|&mask| mask > 0 && mask.count_ones() == mask.trailing_ones()).map(i128::count_ones)
}

/// What keeps the term's own operator out of integer arithmetic.
pub fn obstacle(terms: &Terms, term: Term) -> Option<&'static str> {
    let Op::Binary(op, a, b) = terms.op(term) else { return None };
    let is_logical = terms.is_bool(a) && terms.is_bool(b);
    match op {
        Binary::And if mask_bits(terms, b).is_some() => None,
        Binary::And | Binary::Or | Binary::Xor if !is_logical => Some("a bitwise operator"),
        Binary::Shl | Binary::Shr if terms.value(b).is_none() => Some("a shift by a variable"),
        _ => None,
    }
}

impl Integers {
    fn atom(&mut self, expr: &Expr) -> String {
        if let Expr::Constant(value) = expr { number(*value) } else { self.0.bind(expr.int()) }
    }

    fn wrap(&mut self, expr: &Expr, range: Range, word: Word) -> Expr {
        let (Range { lo, hi }, modulus) = (word.range(), 1u128 << word.bits);
        let is_near = lo.abs_diff(range.lo.min(lo)) <= modulus && hi.abs_diff(range.hi.max(hi)) <= modulus;
        if !is_near {
            let (value, lo) = (expr.int(), number(lo));
            let wrapped = format!("(+ (mod (- {value} {lo}) {modulus}) {lo})");
            return Expr::Int(if word.signed { wrapped } else { format!("(mod {value} {modulus})") });
        }
        // Solvers do far better with a case split than with `mod`.
        let value = self.atom(expr);
        let mut text = value.clone();
        if range.hi > hi {
            text = format!("(ite (> {value} {hi}) (- {value} {modulus}) {text})");
        }
        if range.lo < lo {
            text = format!("(ite (< {value} {}) (+ {value} {modulus}) {text})", number(lo));
        }
        Expr::Int(text)
    }

    /// SMT-LIB's remainder is never negative, where C's has the sign of the dividend.
    fn divide(&mut self, op: Binary, [a, b]: [&Expr; 2], [left, right]: [Range; 2]) -> Expr {
        let (a, b, operator) = (self.atom(a), self.atom(b), if op == Binary::Div { "div" } else { "mod" });
        let mut text = format!("({operator} {a} {b})");
        if left.lo < 0 {
            text = format!("(ite (>= {a} 0) {text} (- ({operator} (- {a}) {b})))");
        }
        if right.contains(0) {
            text = format!("(ite (= {b} 0) {} {text})", if op == Binary::Div { "0" } else { &a });
        }
        Expr::Int(text)
    }

    fn binary(&mut self, terms: &Terms, op: Binary, [x, y]: [Term; 2], [a, b]: [&Expr; 2]) -> Expr {
        let is_logical = terms.is_bool(x) && terms.is_bool(y);
        let logical = |operator| Expr::Bool(format!("({operator} {} {})", a.truth(), b.truth()));
        let applied = |operator| format!("({operator} {} {})", a.int(), b.int());
        let by_power = |operator, exponent: Option<u32>| {
            let exponent = exponent.expect("a term with an obstacle is not printed");
            Expr::Int(format!("({operator} {} {})", a.int(), 1u128 << exponent))
        };
        let distance = terms.value(y).map(|distance| distance as u32);
        match op {
            Binary::And if !is_logical => by_power("mod", mask_bits(terms, y)),
            Binary::And => logical("and"),
            Binary::Or => logical("or"),
            Binary::Xor => logical("xor"),
            Binary::Eq if is_logical => logical("="),
            Binary::Eq => Expr::Bool(applied("=")),
            Binary::Le => Expr::Bool(applied("<=")),
            Binary::Add => Expr::Int(applied("+")),
            Binary::Sub => Expr::Int(applied("-")),
            Binary::Mul => Expr::Int(applied("*")),
            Binary::Shl => by_power("*", distance),
            Binary::Shr => by_power("div", distance),
            Binary::Div | Binary::Rem => self.divide(op, [a, b], [terms.range(x), terms.range(y)]),
            Binary::Min | Binary::Max => {
                let (a, b, order) = (self.atom(a), self.atom(b), if op == Binary::Min { "<=" } else { ">=" });
                Expr::Int(format!("(ite ({order} {a} {b}) {a} {b})"))
            }
        }
    }
}

impl Notation for Integers {
    type Expr = Expr;

    fn apply(&mut self, terms: &Terms, term: Term, operands: &[Expr]) -> Expr {
        match (terms.op(term), operands) {
            (Op::Const(value), _) => Expr::Constant(value),
            (Op::Not(_), [a]) => Expr::Bool(format!("(not {})", a.truth())),
            (Op::Wrap(word, x), [a]) => self.wrap(a, terms.range(x), word),
            (Op::Fit(..), [a]) => a.clone(),
            (Op::Binary(op, x, y), [a, b]) => self.binary(terms, op, [x, y], [a, b]),
            (Op::Ite(..), [c, a, b]) if terms.is_bool(term) => {
                Expr::Bool(format!("(ite {} {} {})", c.truth(), a.truth(), b.truth()))
            }
            (Op::Ite(..), [c, a, b]) => Expr::Int(format!("(ite {} {} {})", c.truth(), a.int(), b.int())),
            _ => unreachable!("an operator comes with its operands"),
        }
    }

    fn is_long(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Int(text) | Expr::Bool(text) if text.len() > LONG)
    }

    fn name(&mut self, expr: Expr, _: Range) -> Expr {
        match expr {
            Expr::Int(text) => Expr::Int(self.0.bind(text)),
            Expr::Bool(text) => Expr::Bool(self.0.bind(text)),
            constant => constant,
        }
    }
}

impl Theory for Integers {
    const NAME: &str = "integers";

    fn sort(word: Word) -> String {
        if word == Word::BOOL { "Bool" } else { "Int" }.to_owned()
    }

    fn variable(name: &str, word: Word) -> Expr {
        if word == Word::BOOL { Expr::Bool(name.to_owned()) } else { Expr::Int(name.to_owned()) }
    }

    fn bounds(name: &str, word: Word) -> Option<String> {
        let Range { lo, hi } = word.range();
        (word != Word::BOOL).then(|| format!("(<= {} {name}) (<= {name} {hi})", number(lo)))
    }

    fn constant(&mut self, value: i128, word: Word) -> String {
        self.stored(&Expr::Constant(value), word)
    }

    fn stored(&mut self, expr: &Expr, word: Word) -> String {
        if word == Word::BOOL { expr.truth() } else { expr.int() }
    }

    fn lets(self) -> Lets {
        self.0
    }
}
