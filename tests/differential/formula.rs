//! Contract expressions: random ones, their text and their meaning, written from the manual alone.

use crate::dice::Dice;
use crate::variable::{Type, Variable};

/// How far back a formula may look.
pub const HISTORY: usize = 2;
/// Keeps every value well inside 128 bits.
const WIDEST: u32 = 110;

#[derive(Clone, Debug)]
pub enum Formula {
    Truth(bool),
    Number(i128),
    /// A word literal, with its text.
    Word(i128, String),
    /// A variable, and how many steps ago.
    Read(usize, usize),
    Old(Box<Formula>),
    /// `~` is `!` on an integer.
    Unary(&'static str, Box<Formula>),
    Convert(Type, Box<Formula>),
    Binary(&'static str, Box<Formula>, Box<Formula>),
    /// Spelled with `?:` or with `case`.
    Choice(bool, Box<[Formula; 3]>),
}

use Formula::*;

pub fn binary(op: &'static str, left: Formula, right: Formula) -> Formula {
    Binary(op, left.into(), right.into())
}

pub fn any_of(choices: impl Iterator<Item = Formula>) -> Formula {
    choices.reduce(|all, next| binary("|", all, next)).unwrap_or(Truth(false))
}

fn level(op: &str) -> u8 {
    match op {
        "*" | "/" | "%" | "mod" => 9,
        "+" | "-" => 8,
        "<<" | ">>" => 7,
        "<" | "<=" | ">" | ">=" => 6,
        "=" | "==" | "!=" => 5,
        "&" | "&&" => 4,
        "|" | "||" | "xor" | "xnor" => 3,
        "?" => 2,
        _ => 1,
    }
}

impl Formula {
    /// `window` has the variables' values now, a step ago, and so on.
    pub fn value(&self, window: &[Vec<i128>]) -> i128 {
        match self {
            Truth(truth) => (*truth).into(),
            Number(value) | Word(value, _) => *value,
            Read(variable, ago) => window[*ago][*variable],
            Old(inner) => inner.value(&window[1..]),
            Unary("!", inner) => 1 - inner.value(window),
            Unary("~", inner) => !inner.value(window),
            Unary("-", inner) => -inner.value(window),
            Unary(_, inner) => inner.value(window).abs(),
            Convert(Type::BOOL, inner) => inner.holds(window).into(),
            Convert(ty, inner) => ty.wrap(inner.value(window)),
            Choice(_, parts) => parts[if parts[0].holds(window) { 1 } else { 2 }].value(window),
            Binary(op, left, right) => {
                let (a, b) = (left.value(window), right.value(window));
                match *op {
                    "*" => a * b,
                    "/" => a.checked_div(b).unwrap_or(0),
                    "%" | "mod" => a.checked_rem(b).unwrap_or(a),
                    "+" => a + b,
                    "-" => a - b,
                    "<<" => a * (1 << b.clamp(0, 63)),
                    ">>" => a.div_euclid(1 << b.clamp(0, 63)),
                    "&" | "&&" => a & b,
                    "|" | "||" => a | b,
                    "xor" => a ^ b,
                    "min" => a.min(b),
                    "max" => a.max(b),
                    "<" => (a < b).into(),
                    "<=" | "=>" => (a <= b).into(),
                    ">" => (a > b).into(),
                    ">=" => (a >= b).into(),
                    "!=" => (a != b).into(),
                    _ => (a == b).into(),
                }
            }
        }
    }

    pub fn holds(&self, window: &[Vec<i128>]) -> bool {
        self.value(window) != 0
    }

    /// Raises each variable's entry to the most steps ago that it is read.
    pub fn note_depths(&self, shift: usize, depths: &mut [usize]) {
        match self {
            Truth(_) | Number(_) | Word(..) => {}
            Read(variable, ago) => depths[*variable] = depths[*variable].max(ago + shift),
            Old(inner) => inner.note_depths(shift + 1, depths),
            Unary(_, inner) | Convert(_, inner) => inner.note_depths(shift, depths),
            Binary(_, left, right) => [left, right].iter().for_each(|side| side.note_depths(shift, depths)),
            Choice(_, parts) => parts.iter().for_each(|part| part.note_depths(shift, depths)),
        }
    }

    /// With only the parentheses that a place for operators of `least` level or more needs.
    pub fn text(&self, names: &[Variable], least: u8) -> String {
        let whole = |inner: &Formula| inner.text(names, 0);
        let (own, text) = match self {
            Truth(truth) => (11, if *truth { "TRUE" } else { "false" }.to_owned()),
            Number(value) => (10, value.to_string()),
            Word(_, text) => (11, text.clone()),
            Read(variable, 0) => (11, names[*variable].name.clone()),
            Read(variable, ago) if (variable + least as usize).is_multiple_of(2) => {
                (11, format!("h_{}_{ago}", names[*variable].name))
            }
            Read(variable, ago) => (11, format!("old({}, {ago})", names[*variable].name)),
            Old(inner) => (11, format!("old({})", whole(inner))),
            Unary("abs", inner) => (11, format!("abs({})", whole(inner))),
            Unary(op, inner) => (10, format!("{}{}", op.replace('~', "!"), inner.text(names, 10))),
            Convert(ty, inner) => (11, format!("{}({})", ty.name(), whole(inner))),
            Binary(op @ ("min" | "max"), a, b) => (11, format!("{op}({}, {})", whole(a), whole(b))),
            Binary("=>", a, b) => (1, format!("{} => {}", a.text(names, 2), b.text(names, 1))),
            Binary(op, a, b) => {
                (level(op), format!("{} {op} {}", a.text(names, level(op)), b.text(names, level(op) + 1)))
            }
            Choice(is_case, parts) => {
                let [condition, then, otherwise] =
                    [(0, 3), (1, 3), (2, 2)].map(|(k, least)| parts[k].text(names, least));
                if *is_case {
                    (11, format!("case {condition} : {then}; TRUE : {otherwise}; esac"))
                } else {
                    (level("?"), format!("{condition} ? {then} : {otherwise}"))
                }
            }
        };
        if own < least { format!("({text})") } else { text }
    }
}

#[derive(Clone, Copy)]
pub struct Vocabulary<'a> {
    pub variables: &'a [Variable],
    /// Only so many of them may be read in the present.
    pub present: usize,
    pub history: usize,
}

impl Vocabulary<'_> {
    fn read(self, dice: &mut Dice) -> Option<(Formula, Type)> {
        let variable = dice.below(self.variables.len());
        let ago = dice.pick(&[0, 0, 0, 1, 2]).max(usize::from(variable >= self.present));
        (ago <= self.history).then(|| (Read(variable, ago), self.variables[variable].ty))
    }

    fn earlier(self) -> Self {
        Vocabulary { present: self.variables.len(), history: self.history - 1, ..self }
    }

    pub fn boolean(self, depth: usize, dice: &mut Dice) -> Formula {
        let inner = depth.saturating_sub(1);
        match dice.below(if depth == 0 { 2 } else { 9 }) {
            0 => match self.read(dice) {
                Some((read, Type::BOOL)) => read,
                Some((read, _)) => Convert(Type::BOOL, read.into()),
                None => Truth(dice.one_in(2)),
            },
            1..=3 => {
                let op = dice.pick(&["<", "<=", ">", ">=", "=", "==", "!="]);
                binary(op, self.integer(inner, dice).0, self.integer(inner, dice).0)
            }
            4 => Unary("!", self.boolean(inner, dice).into()),
            5 if self.history > 0 => Old(self.earlier().boolean(inner, dice).into()),
            6 => Choice(dice.one_in(3), [(); 3].map(|()| self.boolean(inner, dice)).into()),
            _ => {
                let op = dice.pick(&["&", "&&", "|", "||", "xor", "xnor", "=>", "=", "!="]);
                binary(op, self.boolean(inner, dice), self.boolean(inner, dice))
            }
        }
    }

    /// With a bound on the bits of its magnitude.
    pub fn integer(self, depth: usize, dice: &mut Dice) -> (Formula, u32) {
        let inner = depth.saturating_sub(1);
        let (formula, bits) = match dice.below(if depth == 0 { 4 } else { 14 }) {
            0..=2 => match self.read(dice) {
                Some((read, Type::BOOL)) => (Choice(false, [read, Number(1), Number(0)].into()), 1),
                Some((read, ty)) => (read, ty.bits),
                None => literal(dice),
            },
            3 => literal(dice),
            4 => {
                let (operand, bits) = self.integer(inner, dice);
                (Unary(dice.pick(&["-", "~", "abs"]), operand.into()), bits + 1)
            }
            5 => {
                let ty = Type::integer(dice);
                (Convert(ty, self.integer(inner, dice).0.into()), ty.bits)
            }
            6 => {
                let ((then, first), (otherwise, second)) = (self.integer(inner, dice), self.integer(inner, dice));
                (Choice(dice.one_in(3), [self.boolean(inner, dice), then, otherwise].into()), first.max(second))
            }
            7 if self.history > 0 => {
                let (operand, bits) = self.earlier().integer(inner, dice);
                (Old(operand.into()), bits)
            }
            _ => {
                let op = dice.pick(&["+", "-", "*", "/", "%", "mod", "<<", ">>", "&", "|", "xor", "min", "max"]);
                let ((left, first), (right, second)) = (self.integer(inner, dice), self.integer(inner, dice));
                let bits = match op {
                    "*" => first + second,
                    "<<" => first + 63,
                    _ => first.max(second) + 1,
                };
                (binary(op, left, right), bits)
            }
        };
        if bits > WIDEST { literal(dice) } else { (formula, bits) }
    }
}

fn literal(dice: &mut Dice) -> (Formula, u32) {
    let ty = Type::integer(dice);
    let (value, sign, bits) = (ty.value(dice), if ty.signed { 's' } else { 'u' }, ty.bits);
    let formula = match dice.below(8) {
        5 => Word(value, format!("0{sign}h{bits}_{:x}", value.rem_euclid(1 << bits))),
        6 if value >= 0 => Word(value, format!("0{sign}d{bits}_{value}")),
        7 if value >= 0 => Word(value, format!("{value:#x}")),
        _ => Number(value),
    };
    (formula, 128 - value.unsigned_abs().leading_zeros())
}
