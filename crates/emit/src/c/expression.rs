//! Terms as C expressions that have their exact value and no undefined behaviour.
//!
//! Each operation is done in a type that holds its operands and its result: the one that C would choose by itself if
//! that is enough, else the narrowest.

use super::float;
use crate::infix::{Infix, Level};
use crate::names::{Names, Words};
use crate::printer::Notation;
use cagen_ir::{Binary, Float, Op, Operation, Range, Term, Terms, Word};
use std::fmt;

/// The types of promoted operands. Of two, the usual arithmetic conversions choose the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Arithmetic {
    I32,
    U32,
    I64,
    U64,
    I128,
}

impl Arithmetic {
    fn word(self) -> Option<Word> {
        [Word::signed(32), Word::unsigned(32), Word::signed(64), Word::unsigned(64)].get(self as usize).copied()
    }

    fn name(self) -> &'static str {
        self.word().map_or("__int128", type_name)
    }

    fn bits(self) -> i128 {
        self.word().map_or(128, |word| word.bits.into())
    }

    fn is_unsigned(self) -> bool {
        self.word().is_some_and(|word| !word.signed)
    }

    fn holds(self, range: Range) -> bool {
        self.word().is_none_or(|word| range.within(word.range()))
    }

    fn narrowest(enough: impl Fn(Arithmetic) -> bool) -> Arithmetic {
        use Arithmetic::*;
        [I32, U32, I64, U64].into_iter().find(|&ty| enough(ty)).unwrap_or(I128)
    }

    fn holding(range: Range) -> Arithmetic {
        Arithmetic::narrowest(|ty| ty.holds(range))
    }
}

/// The narrowest C type that stores a word.
pub fn type_name(word: Word) -> &'static str {
    let [signed, unsigned] = match word.bits {
        _ if word == Word::BOOL => return "bool",
        0..=8 => ["int8_t", "uint8_t"],
        9..=16 => ["int16_t", "uint16_t"],
        17..=32 => ["int32_t", "uint32_t"],
        33..=64 => ["int64_t", "uint64_t"],
        _ => return "__int128",
    };
    if word.signed { signed } else { unsigned }
}

/// The C type of a variable or a field that the user's code sees.
pub fn scalar_name(scalar: &cagen_declaration::Scalar) -> &'static str {
    scalar.format().map_or(type_name(scalar.word()), |format| format.name())
}

/// The word of [`type_name`]; none for `__int128`.
pub fn storage(word: Word) -> Option<Word> {
    let bits = if word == Word::BOOL { 1 } else { word.bits.next_power_of_two().max(8) };
    (bits <= 64).then_some(Word { bits, ..word })
}

#[derive(Clone, Debug)]
pub struct Expr {
    text: Infix,
    ty: Arithmetic,
    /// It looks like a truth value to a compiler, which then does not warn of its use as a condition.
    is_logical: bool,
    constant: Option<i128>,
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl Expr {
    /// An lvalue or a call of type [`type_name`]`(word)`.
    pub fn variable(text: impl Into<String>, word: Word) -> Expr {
        let ty = storage(word).map_or(Arithmetic::I128, |stored| Arithmetic::holding(stored.range()));
        Expr { text: Infix::atom(text), ty, is_logical: word == Word::BOOL, constant: None }
    }

    pub fn constant(value: i128) -> Expr {
        Expr::literal(value, Arithmetic::holding(Range::point(value)))
    }

    fn literal(value: i128, ty: Arithmetic) -> Expr {
        let text = match ty.word() {
            None if i64::try_from(value).is_ok() => Infix::prefix("(__int128)", &Expr::constant(value).text),
            None => {
                let high = Expr::literal(value >> 64, ty);
                Infix::atom(format!("({high} * ((__int128)1 << 64) + {}ULL)", value as u64))
            }
            Some(word) => {
                let suffix = ["", "U", "LL", "ULL"][ty as usize];
                match value {
                    0.. => Infix::atom(format!("{value}{suffix}")),
                    _ if value == word.range().lo => Infix::atom(format!("INT{}_MIN", word.bits)),
                    _ => Infix::prefix("-", &Infix::atom(format!("{}{suffix}", -value))),
                }
            }
        };
        Expr { text, ty, is_logical: false, constant: Some(value) }
    }

    fn number(text: Infix, ty: Arithmetic) -> Expr {
        Expr { text, ty, is_logical: false, constant: None }
    }

    fn truth(text: Infix) -> Expr {
        Expr { text, ty: Arithmetic::I32, is_logical: true, constant: None }
    }

    /// A value in `0..=1` as a condition, or as the value of a `bool`.
    pub fn condition(&self) -> Infix {
        match self.constant {
            Some(value) => Infix::atom((value != 0).to_string()),
            None if self.is_logical => self.text.clone(),
            None => Infix::compare(&self.text, ["!=", "=="], &Infix::atom("0")),
        }
    }

    /// The value of `word` that is congruent to this one, which lies in `range`, for storing in a variable.
    pub fn stored(&self, range: Range, word: Word) -> Infix {
        let exact = if range.within(word.range()) { self.clone() } else { self.wrapped(word) };
        if word == Word::BOOL { exact.condition() } else { exact.text }
    }

    /// The value of `word` that is congruent to this one.
    pub fn wrapped(&self, word: Word) -> Expr {
        if word != Word::BOOL && storage(word) == Some(word) {
            let text = Infix::prefix(&format!("({})", type_name(word)), &self.text);
            return Expr::number(text, Arithmetic::holding(word.range()));
        }
        let (all, values) = (Word::unsigned(word.bits).range(), word.range());
        let ty = Arithmetic::holding(all.hull(values));
        let with =
            |left: &Infix, operator, level, value| Infix::binary(left, operator, level, &Expr::constant(value).text);
        let low = with(&self.cast(ty).text, "&", Level::Bits, all.hi);
        let extended = || with(&with(&low, "^", Level::Bits, -values.lo), "-", Level::Sum, -values.lo);
        Expr::number(if word.signed { extended() } else { low }, ty)
    }

    fn cast(&self, ty: Arithmetic) -> Expr {
        match self.constant {
            _ if self.ty == ty => self.clone(),
            Some(value) if ty.holds(Range::point(value)) => Expr::literal(value, ty),
            _ => Expr::number(Infix::prefix(&format!("({})", ty.name()), &self.text), ty),
        }
    }
}

/// Two operands that C converts to one type, which holds `range`.
fn balanced(a: &Expr, b: &Expr, range: Range) -> (Infix, Infix, Arithmetic) {
    let natural = a.ty.max(b.ty);
    let ty = if natural.holds(range) { natural } else { Arithmetic::holding(range) };
    // An implicit conversion to unsigned would be right too, but draws a warning.
    let is_implicit =
        |side: &Expr| side.ty < ty && (!ty.is_unsigned() || side.ty.is_unsigned() || side.constant.is_some());
    let convert = |side: &Expr, forced: bool| if !forced && is_implicit(side) { side.clone() } else { side.cast(ty) };
    let widen = is_implicit(a) && is_implicit(b);
    let widen_right = widen && a.constant.is_some();
    (convert(a, widen && !widen_right).text, convert(b, widen_right).text, ty)
}

/// Straight-line C under construction: the notation whose temporaries are `const` locals.
#[derive(Clone)]
pub struct Block {
    pub names: Names,
    pub lines: Vec<String>,
    /// `int` has only 16 bits, so promotion does not make an operand wide enough.
    is_int_narrow: bool,
}

impl Default for Block {
    fn default() -> Block {
        Block { names: Names::new(is_reserved), lines: Vec::new(), is_int_narrow: false }
    }
}

static KEYWORDS: Words = Words::new(
    "alignas alignof asm assert auto bool break case char const constexpr continue default do double \
    dprintf else enum extern false float for goto i386 if inline int linux long main nullptr register restrict return \
    short signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union unix \
    unsigned void volatile while",
);

/// Keywords, the harness's names, and what the standard headers may define: macros in capitals and types in `_t`.
pub fn is_reserved(name: &str) -> bool {
    let is_capitals = name.len() > 2 && !name.ends_with('_') && !name.contains(|c: char| c.is_ascii_lowercase());
    let is_ours = !name.ends_with('_') && (name.starts_with("cagen") || name.starts_with("nondet"));
    is_capitals || is_ours || name.ends_with("_t") || KEYWORDS.contains(name)
}

impl Block {
    /// The default is for an `int` of 32 bits.
    pub fn for_int_bits(bits: u8) -> Block {
        Block { is_int_narrow: bits < 32, ..Block::default() }
    }

    /// With the type that the rest of this file takes it to have.
    fn promoted(&self, expr: &Expr) -> Expr {
        if !self.is_int_narrow || expr.ty > Arithmetic::U32 {
            return expr.clone();
        }
        Expr { text: Infix::prefix(&format!("({})", expr.ty.name()), &expr.text), constant: None, ..expr.clone() }
    }

    fn atom(&mut self, expr: &Expr, range: Range) -> Expr {
        if expr.text.is_name() || expr.constant.is_some() { expr.clone() } else { self.name(expr.clone(), range) }
    }

    fn binary(&mut self, op: Binary, [a, b]: [&Expr; 2], [left, right, result]: [Range; 3]) -> Expr {
        let operands = left.hull(right);
        let plain = |a: &Expr, operator, level, b: &Expr| {
            let (a, b, ty) = balanced(a, b, operands.hull(result));
            Expr::number(Infix::binary(&a, operator, level, &b), ty)
        };
        let connect = |operator, level| Expr::truth(Infix::binary(&a.condition(), operator, level, &b.condition()));
        let is_logical = operands.within(Range::BOOL);
        match op {
            Binary::And if is_logical => connect("&&", Level::And),
            Binary::Or if is_logical => connect("||", Level::Or),
            Binary::Xor if is_logical => Expr::truth(Infix::compare(&a.condition(), ["!=", "=="], &b.condition())),
            Binary::And => plain(a, "&", Level::Bits, b),
            Binary::Or => plain(a, "|", Level::Bits, b),
            Binary::Xor => plain(a, "^", Level::Bits, b),
            Binary::Add => plain(a, "+", Level::Sum, b),
            Binary::Sub if a.constant == Some(0) => {
                let (_, b, ty) = balanced(a, b, operands.hull(result));
                Expr::number(Infix::prefix("-", &b), ty)
            }
            Binary::Sub => plain(a, "-", Level::Sum, b),
            Binary::Mul => plain(a, "*", Level::Product, b),
            Binary::Div | Binary::Rem => self.divide(op, [a, b], [left, right, result]),
            Binary::Shl if left.lo < 0 => {
                let ty = Arithmetic::holding(Range::point(1 << right.hi));
                let factor = Expr::number(
                    Infix::binary(&self.promoted(&Expr::literal(1, ty)).text, "<<", Level::Bits, &b.text),
                    ty,
                );
                let (a, factor, ty) = balanced(a, &factor, result.hull(left).hull(Range::point(1 << right.hi)));
                Expr::number(Infix::binary(&a, "*", Level::Product, &factor), ty)
            }
            Binary::Shl | Binary::Shr => {
                let enough = |ty: Arithmetic| ty.holds(left.hull(result)) && right.hi < ty.bits();
                let ty = if enough(a.ty) { a.ty } else { Arithmetic::narrowest(enough) };
                let operator = if op == Binary::Shl { "<<" } else { ">>" };
                Expr::number(Infix::binary(&a.cast(ty).text, operator, Level::Bits, &b.text), ty)
            }
            Binary::Min | Binary::Max => {
                let (a, b, ty) = balanced(&self.atom(a, left), &self.atom(b, right), operands);
                let comparison = if op == Binary::Min { ["<", ">="] } else { [">", "<="] };
                Expr::number(Infix::conditional(&Infix::compare(&a, comparison, &b), &a, &b), ty)
            }
            Binary::Eq | Binary::Le => {
                let (x, y, _) = balanced(a, b, operands);
                Expr::truth(match op {
                    Binary::Eq => Infix::compare(&x, ["==", "!="], &y),
                    _ => Infix::at_most(&x, &y),
                })
            }
        }
    }

    /// `fma` and `sqrt` come as circuits, since CBMC's are not exact and a program may have none.
    fn float(&mut self, operator: Float, operands: &[Expr], [first, result]: [Range; 2]) -> Expr {
        let (format, from) = (operator.format, operator.operand_format());
        let real = |operand: &Expr| match operand.constant.zip(from) {
            Some((value, from)) if from.finite().contains(value) => from.literal(value),
            _ => float::real(from, &operand.to_string()),
        };
        let infix = |symbol| format!("{} {symbol} {}", real(&operands[0]), real(&operands[1]));
        let value = match operator.operation {
            Operation::Add => infix("+"),
            Operation::Mul => infix("*"),
            Operation::Div => infix("/"),
            Operation::Convert(_) | Operation::FromInteger => format!("({})({})", format.name(), real(&operands[0])),
            Operation::Fma | Operation::Sqrt => unreachable!("these are lowered first"),
            Operation::ToInteger => {
                let (ty, value) = (Arithmetic::holding(result), real(&self.atom(&operands[0], first)));
                let mut whole = format!("({}){value}", ty.name());
                if result.lo == Float::INTEGERS.lo || result.hi == Float::INTEGERS.hi {
                    let [lo, hi] = [Float::INTEGERS.lo, Float::INTEGERS.hi].map(Expr::constant);
                    whole = format!("({value} <= -0x1p65 ? {lo} : {value} < 0x1p65 ? {whole} : {hi})");
                }
                return Expr::number(Infix::atom(format!("({whole})")), ty);
            }
        };
        Expr::variable(float::result(format, &value), format.word())
    }

    fn divide(&mut self, op: Binary, [a, b]: [&Expr; 2], [left, right, result]: [Range; 3]) -> Expr {
        // `%` traps where the quotient overflows, and so where the divisor is -1, by which nothing remains anyway.
        let avoids_minus_one = op == Binary::Rem && left.lo < 0 && right.contains(-1);
        let a = if op == Binary::Rem && right.contains(0) { self.atom(a, left) } else { a.clone() };
        let b = if right.contains(0) || avoids_minus_one { self.atom(b, right) } else { b.clone() };
        let (x, y, ty) = balanced(&a, &b, left.hull(right).hull(result));
        let (zero, divisor_is) = (Infix::atom("0"), |value| Infix::compare(&b.text, ["==", "!="], &Infix::atom(value)));
        let mut text = Infix::binary(&x, if op == Binary::Div { "/" } else { "%" }, Level::Product, &y);
        if avoids_minus_one {
            text = Infix::conditional(&divisor_is("-1"), &zero, &text);
        }
        if right.contains(0) {
            text = Infix::conditional(&divisor_is("0"), if op == Binary::Div { &zero } else { &x }, &text);
        }
        Expr::number(text, ty)
    }
}

impl Notation for Block {
    type Expr = Expr;

    fn apply(&mut self, terms: &Terms, term: Term, operands: &[Expr]) -> Expr {
        let is_logical = terms.is_bool(term) && terms.op(term).operands().all(|operand| terms.is_bool(operand));
        let promoted: Option<Vec<_>> =
            (self.is_int_narrow && !is_logical).then(|| operands.iter().map(|it| self.promoted(it)).collect());
        match (terms.op(term), promoted.as_deref().unwrap_or(operands)) {
            (Op::Const(value), _) => Expr::constant(value),
            (Op::Not(_), [a]) => Expr::truth(a.condition().negated()),
            (Op::Wrap(word, _) | Op::Fit(word, _), [a]) => a.wrapped(word),
            (Op::Binary(op, x, y), [a, b]) => self.binary(op, [a, b], [x, y, term].map(|term| terms.range(term))),
            (Op::Float(float, [a, ..]), _) => self.float(float, operands, [a, term].map(|term| terms.range(term))),
            (Op::Ite(..), [c, a, b]) if terms.is_bool(term) => {
                Expr::truth(Infix::conditional(&c.condition(), &a.condition(), &b.condition()))
            }
            (Op::Ite(..), [c, a, b]) => {
                let (a, b, ty) = balanced(a, b, terms.range(term));
                Expr::number(Infix::conditional(&c.condition(), &a, &b), ty)
            }
            _ => unreachable!("an operator comes with its operands"),
        }
    }

    fn is_long(&self, expr: &Expr) -> bool {
        expr.text.is_long()
    }

    fn name(&mut self, expr: Expr, range: Range) -> Expr {
        let name = self.names.fresh("tmp");
        if range.within(Range::BOOL) {
            self.lines.push(format!("const bool {name} = {};", expr.condition()));
            return Expr::variable(name, Word::BOOL);
        }
        let ty = Arithmetic::holding(range);
        self.lines.push(format!("const {} {name} = {expr};", ty.name()));
        Expr::number(Infix::atom(name), ty)
    }
}
