//! Random contract expressions.

use crate::dice::Dice;
use crate::formula::Formula::{self, *};
use crate::formula::binary;
use crate::variable::{Type, Variable};
use std::ops::Range;

/// Keeps every value well inside 128 bits.
const WIDEST: u32 = 110;
pub const COMPARISONS: [&str; 7] = ["<", "<=", ">", ">=", "=", "==", "!="];

#[derive(Clone, Copy)]
pub struct Vocabulary<'a> {
    pub variables: &'a [Variable],
    /// A bit for each of them that may be read in the present.
    pub present: u64,
    pub history: usize,
}

impl Vocabulary<'_> {
    fn read(self, dice: &mut Dice) -> Option<(Formula, Type)> {
        let variable = dice.below(self.variables.len());
        let ago = dice.pick(&[0, 0, 0, 1, 2]).max(usize::from(self.present >> variable & 1 == 0));
        (ago <= self.history).then(|| (Read(variable, ago), self.variables[variable].ty))
    }

    /// The name and the cells of an array that may be read in the present.
    fn array(self, dice: &mut Dice) -> Option<(String, Range<usize>)> {
        let readable = self.variables.iter().enumerate().filter(|(first, _)| self.present >> first & 1 == 1);
        let starts =
            readable.filter_map(|(first, it)| Some((it.name.clone(), first, it.cell.filter(|it| it.index == 0)?)));
        let arrays: Vec<_> = starts.map(|(name, first, cell)| (name, first..first + cell.length)).collect();
        (!arrays.is_empty()).then(|| dice.pick(&arrays))
    }

    /// `forall`, `exists` or `sum` of `body` on each cell of an array, given as an integer, and its index.
    fn quantified(
        self,
        word: &str,
        (name, cells): (String, Range<usize>),
        body: impl Fn(Formula, Formula) -> Formula,
    ) -> Formula {
        let (ty, op) = (
            self.variables[cells.start].ty,
            if word == "sum" {
                "+"
            } else if word == "forall" {
                "&"
            } else {
                "|"
            },
        );
        let spelled = |text: String| Spelled(text, Number(0).into());
        let text =
            body(as_integer(spelled(format!("{name}[k]")), ty).0, spelled("k".to_owned())).text(self.variables, 0);
        let each = cells.clone().zip(0..).map(|(cell, index)| body(as_integer(Read(cell, 0), ty).0, Number(index)));
        let meaning = each.reduce(|all, next| binary(op, all, next)).unwrap();
        Spelled(format!("({word} k in 0..{} : {text})", cells.len() - 1), meaning.into())
    }

    fn boolean_of_array(self, array: (String, Range<usize>), dice: &mut Dice) -> Formula {
        if self.history > 0 && dice.one_in(3) {
            let (name, cells) = array;
            let same =
                cells.map(|cell| binary("=", Read(cell, 0), Read(cell, 1))).reduce(|all, it| binary("&", all, it));
            let (op, meaning) = dice.pick(&[("=", same.clone().unwrap()), ("!=", Unary("!", same.unwrap().into()))]);
            return Spelled(format!("({name} {op} old({name}))"), meaning.into());
        }
        let (word, op, other) = (dice.pick(&["forall", "exists"]), dice.pick(&COMPARISONS), self.integer(0, dice).0);
        self.quantified(word, array, |cell, index| binary(op, binary("+", cell, index), other.clone()))
    }

    fn integer_of_array(self, (name, cells): (String, Range<usize>), depth: usize, dice: &mut Dice) -> (Formula, u32) {
        let ty = self.variables[cells.start].ty;
        if dice.one_in(3) {
            return (self.quantified("sum", (name, cells), |cell, index| binary("xor", cell, index)), ty.bits + 4);
        }
        let byte = Convert(Type::plain(8, false), self.integer(depth, dice).0.into());
        let index = binary("%", byte, Number(cells.len() as i128));
        let choose = |rest, cell: usize| {
            let is_chosen = binary("=", index.clone(), Number((cell - cells.start) as i128));
            Choice(false, [is_chosen, Read(cell, 0), rest].into())
        };
        let meaning = cells.clone().fold(Number(0), choose);
        as_integer(Spelled(format!("{name}[{}]", index.text(self.variables, 0)), meaning.into()), ty)
    }

    fn earlier(self) -> Self {
        Vocabulary { present: u64::MAX, history: self.history - 1, ..self }
    }

    pub fn boolean(self, depth: usize, dice: &mut Dice) -> Formula {
        let inner = depth.saturating_sub(1);
        if depth > 0
            && dice.one_in(3)
            && let Some(array) = self.array(dice)
        {
            return self.boolean_of_array(array, dice);
        }
        match dice.below(if depth == 0 { 2 } else { 11 }) {
            0 => match self.read(dice) {
                Some((read, Type::BOOL)) => read,
                Some((read, ty @ Type { enumerators: Some(_), .. })) => {
                    let value = ty.value(dice);
                    binary(dice.pick(&COMPARISONS), read, Spelled(ty.literal(value), Number(value).into()))
                }
                Some((read, _)) => Convert(Type::BOOL, read.into()),
                None => Truth(dice.one_in(2)),
            },
            1..=3 => {
                let op = dice.pick(&COMPARISONS);
                binary(op, self.integer(inner, dice).0, self.integer(inner, dice).0)
            }
            4 => Unary("!", self.boolean(inner, dice).into()),
            5 if self.history > 0 => Old(self.earlier().boolean(inner, dice).into()),
            6 => Choice(dice.one_in(3), [(); 3].map(|()| self.boolean(inner, dice)).into()),
            9 => {
                let [a, b] = [(); 2].map(|()| self.boolean(inner, dice));
                Spelled(
                    format!("({} <-> {})", a.text(self.variables, 2), b.text(self.variables, 2)),
                    binary("=", a, b).into(),
                )
            }
            10 => {
                let [value, a, b] = [inner, 0, 0].map(|depth| self.integer(depth, dice).0);
                let [shown, first, second] = [&value, &a, &b].map(|it| it.text(self.variables, 5));
                let meaning = binary("|", binary("=", value.clone(), a), binary("=", value, b));
                Spelled(format!("({shown} in {{{first}, {second}}})"), meaning.into())
            }
            _ => {
                let op = dice.pick(&["&", "&&", "|", "||", "xor", "xnor", "=>", "=", "!="]);
                binary(op, self.boolean(inner, dice), self.boolean(inner, dice))
            }
        }
    }

    /// With a bound on the bits of its magnitude.
    pub fn integer(self, depth: usize, dice: &mut Dice) -> (Formula, u32) {
        let inner = depth.saturating_sub(1);
        if depth > 0
            && dice.one_in(4)
            && let Some(array) = self.array(dice)
        {
            return self.integer_of_array(array, inner, dice);
        }
        let (formula, bits) = match dice.below(if depth == 0 { 4 } else { 14 }) {
            0..=2 => self.read(dice).map_or_else(|| literal(dice), |(read, ty)| as_integer(read, ty)),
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

/// With the bits of its magnitude. An enum is converted, since it cannot be compared with another enum.
pub fn as_integer(value: Formula, ty: Type) -> (Formula, u32) {
    match ty {
        Type::BOOL => (Choice(false, [value, Number(1), Number(0)].into()), 1),
        Type { enumerators: Some(_), .. } => (Convert(Type::INT, value.into()), ty.bits),
        _ => (value, ty.bits),
    }
}

fn literal(dice: &mut Dice) -> (Formula, u32) {
    let ty = Type::integer(dice);
    let (value, sign, bits) = (ty.value(dice), if ty.signed { 's' } else { 'u' }, ty.bits);
    let spelled = |text| Spelled(text, Number(value).into());
    let formula = match dice.below(8) {
        5 => spelled(format!("0{sign}h{bits}_{:x}", value.rem_euclid(1 << bits))),
        6 if value >= 0 => spelled(format!("0{sign}d{bits}_{value}")),
        7 if value >= 0 => spelled(format!("{value:#x}")),
        _ => Number(value),
    };
    (formula, 128 - value.unsigned_abs().leading_zeros())
}
