//! Contract expressions: their text and their meaning, written from the manual alone.

use crate::variable::{Type, Variable};

/// How far back a formula may look.
pub const HISTORY: usize = 2;

#[derive(Clone, Debug)]
pub enum Formula {
    Truth(bool),
    Number(i128),
    /// A text that binds like an atom, and what it is short for.
    Spelled(String, Box<Formula>),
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

pub fn is_value(variables: &[Variable], index: usize, value: i128) -> Formula {
    binary("=", Read(index, 0), Spelled(variables[index].ty.literal(value), Number(value).into()))
}

/// Whether a `history` line names it: a scalar port.
pub fn has_history(variable: &Variable) -> bool {
    variable.cell.is_none() && !variable.name.starts_with('g') && !is_counter(variable)
}

/// A counter's name is the expression that yields it.
pub fn is_counter(variable: &Variable) -> bool {
    variable.name.contains('(')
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
            Number(value) => *value,
            Spelled(_, meaning) => meaning.value(window),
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
            Truth(_) | Number(_) => {}
            Read(variable, ago) => depths[*variable] = depths[*variable].max(ago + shift),
            Old(inner) => inner.note_depths(shift + 1, depths),
            Unary(_, inner) | Convert(_, inner) | Spelled(_, inner) => inner.note_depths(shift, depths),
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
            Spelled(text, _) => (11, text.clone()),
            Read(variable, 0) => (11, names[*variable].text()),
            Read(variable, ago) if has_history(&names[*variable]) && (variable + least as usize).is_multiple_of(2) => {
                (11, format!("h_{}_{ago}", names[*variable].name))
            }
            Read(variable, ago) => (11, format!("old({}, {ago})", names[*variable].text())),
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
