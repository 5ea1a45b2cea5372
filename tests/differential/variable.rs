//! Types, variables and the values that are worth trying.

use crate::dice::Dice;

/// The enum `En` has the `n` enumerators `En_0`, `En_1`, ….
const ENUMS: [u32; 3] = [2, 3, 5];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    /// 1 for `bool`.
    pub bits: u32,
    pub signed: bool,
    /// How many there are, if it is an enum.
    pub enumerators: Option<u32>,
}

impl Type {
    pub const BOOL: Type = Type::plain(1, false);
    pub const INT: Type = Type::plain(32, true);

    pub const fn plain(bits: u32, signed: bool) -> Type {
        Type { bits, signed, enumerators: None }
    }

    pub fn random(dice: &mut Dice) -> Type {
        if dice.one_in(7) { Type::BOOL } else { Type::integer(dice) }
    }

    pub fn integer(dice: &mut Dice) -> Type {
        Type::plain(dice.pick(&[8, 8, 16, 32, 32, 64]), dice.one_in(2))
    }

    fn of_port(dice: &mut Dice) -> Type {
        if dice.one_in(8) { Type { enumerators: Some(dice.pick(&ENUMS)), ..Type::INT } } else { Type::random(dice) }
    }

    pub fn wrap(self, value: i128) -> i128 {
        let low = value.rem_euclid(1 << self.bits);
        if self.signed && low >= 1 << (self.bits - 1) { low - (1 << self.bits) } else { low }
    }

    pub fn count(self) -> i128 {
        self.enumerators.map_or(1 << self.bits, Into::into)
    }

    pub fn all_values(self) -> Vec<i128> {
        (0..self.count()).map(|value| self.wrap(value)).collect()
    }

    pub fn values_in_a_row(self, dice: &mut Dice) -> Vec<i128> {
        let first = dice.pick(&[1, 1, 1, 2, 7, -2]);
        let first = if self.signed { first } else { i128::abs(first) };
        (first..first + dice.pick(&[2, 2, 2, 3, 4])).map(|value| self.wrap(value)).collect()
    }

    /// Whether C may leave this in a variable of the type.
    pub fn allows(self, value: i128) -> bool {
        self.enumerators.is_none() || (0..self.count()).contains(&value)
    }

    /// Mostly small, and otherwise near an edge of some width.
    pub fn value(self, dice: &mut Dice) -> i128 {
        if let Some(count) = self.enumerators {
            return dice.below(count as usize) as i128;
        }
        let small = dice.pick(&[0, 1, 2, 3, -1, 4, 5, 7, -2, 10, -7, 31, 32, 100]);
        self.wrap(match dice.below(8) {
            0..=4 => small,
            5 => (1 << (self.bits - 1)) - dice.below(2) as i128,
            6 => (1 << dice.pick(&[7, 8, 15, 16, 31, 32, 63])) + dice.below(3) as i128 - 1,
            _ => dice.below(1 << 30) as i128 * 0x1_9E37_79B1,
        })
    }

    pub fn literal(self, value: i128) -> String {
        match self.enumerators {
            Some(_) => format!("{}_{value}", self.name()),
            None if self == Type::BOOL => (value != 0).to_string(),
            None => value.to_string(),
        }
    }

    pub fn name(self) -> String {
        match self.enumerators {
            Some(count) => format!("E{count}"),
            None if self == Type::BOOL => "bool".into(),
            None => format!("{}int{}", if self.signed { "" } else { "u" }, self.bits),
        }
    }

    pub fn c_name(self) -> String {
        if self == Type::BOOL || self.enumerators.is_some() { self.name() } else { self.name() + "_t" }
    }
}

/// The name of each enum, and its enumerators in braces.
pub fn enums() -> impl Iterator<Item = (String, String)> {
    ENUMS.into_iter().map(|count| {
        let ty = Type { enumerators: Some(count), ..Type::INT };
        let names: Vec<_> = ty.all_values().into_iter().map(|value| ty.literal(value)).collect();
        (ty.name(), format!("{{ {} }}", names.join(", ")))
    })
}

/// A scalar, or one cell of an array. The cells of an array stand side by side in every list.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub cell: Option<Cell>,
    pub ty: Type,
    pub initial: i128,
    /// Contracts confine an input, or an output without a body, to these values.
    pub domain: Vec<i128>,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub index: usize,
    pub length: usize,
}

impl Variable {
    pub fn scalar(name: &str, ty: Type, dice: &mut Dice) -> Variable {
        let mut domain: Vec<i128> = match ty.enumerators {
            Some(_) => ty.all_values(),
            None if dice.one_in(3) => ty.values_in_a_row(dice),
            None => (0..2 + dice.below(3)).map(|_| ty.value(dice)).collect(),
        };
        domain.sort_unstable();
        domain.dedup();
        let initial = if dice.one_in(3) { ty.value(dice) } else { 0 };
        Variable { name: name.to_owned(), cell: None, ty, initial, domain }
    }

    pub fn array(name: &str, ty: Type, length: usize, dice: &mut Dice) -> Vec<Variable> {
        let cell = |index| {
            let mut variable = Variable::scalar(name, ty, dice);
            variable.domain.truncate(2);
            Variable { cell: Some(Cell { index, length }), ..variable }
        };
        (0..length).map(cell).collect()
    }

    /// The cells of `count` ports or state variables.
    pub fn list(prefix: &str, count: usize, dice: &mut Dice) -> Vec<Variable> {
        let cells = |k| {
            let (name, ty) = (format!("{prefix}{k}"), Type::of_port(dice));
            match dice.one_in(6) {
                true => Variable::array(&name, ty, dice.pick(&[2, 2, 3, 1]), dice),
                false => vec![Variable::scalar(&name, ty, dice)],
            }
        };
        (0..count).flat_map(cells).collect()
    }

    pub fn text(&self) -> String {
        self.cell.map_or(self.name.clone(), |cell| format!("{}[{}]", self.name, cell.index))
    }

    /// What follows the type in a model, and the name in C.
    pub fn dimension(&self) -> String {
        self.cell.map_or(String::new(), |cell| format!("[{}]", cell.length))
    }

    /// The domain, if it has several values and no gap.
    pub fn range(&self) -> Option<std::ops::RangeInclusive<i128>> {
        let [least, .., most] = self.domain[..] else { return None };
        (most - least + 1 == self.domain.len() as i128).then_some(least..=most)
    }

    pub fn is_confined(&self) -> bool {
        (self.domain.len() as i128) < self.ty.count()
    }
}

/// The cells of each variable.
pub fn declarations(cells: &[Variable]) -> impl Iterator<Item = &[Variable]> {
    cells.chunk_by(|first, second| first.name == second.name)
}

pub fn declare(role: &str, variables: &[Variable]) -> String {
    let line = |cells: &[Variable]| {
        let (first, values) = (&cells[0], Vec::from_iter(cells.iter().map(|it| it.ty.literal(it.initial))));
        let initial = match first.initial {
            _ if cells.iter().any(|it| it.initial != first.initial) => format!(" := [{}]", values.join(", ")),
            0 => String::new(),
            _ => format!(" := {}", values[0]),
        };
        format!("    {role} {} : {}{}{initial}\n", first.name, first.ty.name(), first.dimension())
    };
    declarations(variables).map(line).collect()
}

/// Every way to give the variables values from their domains.
pub fn valuations(variables: &[Variable]) -> Vec<Vec<i128>> {
    variables.iter().fold(vec![Vec::new()], |all, variable| {
        all.iter().flat_map(|start| variable.domain.iter().map(move |&value| [&start[..], &[value]].concat())).collect()
    })
}
