//! Types, variables and the values that are worth trying.

use crate::dice::Dice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    /// 1 for `bool`.
    pub bits: u32,
    pub signed: bool,
}

impl Type {
    pub const BOOL: Type = Type { bits: 1, signed: false };

    pub fn random(dice: &mut Dice) -> Type {
        if dice.one_in(7) { Type::BOOL } else { Type::integer(dice) }
    }

    pub fn integer(dice: &mut Dice) -> Type {
        Type { bits: dice.pick(&[8, 8, 16, 32, 32, 64]), signed: dice.one_in(2) }
    }

    pub fn wrap(self, value: i128) -> i128 {
        let low = value.rem_euclid(1 << self.bits);
        if self.signed && low >= 1 << (self.bits - 1) { low - (1 << self.bits) } else { low }
    }

    /// Mostly small, and otherwise near an edge of some width.
    pub fn value(self, dice: &mut Dice) -> i128 {
        let small = dice.pick(&[0, 1, 2, 3, -1, 4, 5, 7, -2, 10, -7, 31, 32, 100]);
        self.wrap(match dice.below(8) {
            0..=4 => small,
            5 => (1 << (self.bits - 1)) - dice.below(2) as i128,
            6 => (1 << dice.pick(&[7, 8, 15, 16, 31, 32, 63])) + dice.below(3) as i128 - 1,
            _ => dice.below(1 << 30) as i128 * 0x1_9E37_79B1,
        })
    }

    pub fn name(self) -> String {
        if self == Type::BOOL {
            "bool".into()
        } else {
            format!("{}int{}", if self.signed { "" } else { "u" }, self.bits)
        }
    }

    pub fn c_name(self) -> String {
        if self == Type::BOOL { self.name() } else { self.name() + "_t" }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub initial: i128,
    /// Contracts confine an input, or an output without a body, to these values.
    pub domain: Vec<i128>,
}

impl Variable {
    pub fn random(name: String, ty: Type, dice: &mut Dice) -> Variable {
        let mut domain: Vec<i128> = (0..2 + dice.below(3)).map(|_| ty.value(dice)).collect();
        domain.sort_unstable();
        domain.dedup();
        Variable { name, ty, initial: if dice.one_in(3) { ty.value(dice) } else { 0 }, domain }
    }

    pub fn list(prefix: &str, most: usize, dice: &mut Dice) -> Vec<Variable> {
        (0..=dice.below(most)).map(|k| Variable::random(format!("{prefix}{k}"), Type::random(dice), dice)).collect()
    }
}

pub fn declare(role: &str, variables: &[Variable]) -> String {
    let line = |Variable { name, ty, initial, .. }: &Variable| match initial {
        0 => format!("    {role} {name} : {}\n", ty.name()),
        _ if *ty == Type::BOOL => format!("    {role} {name} : bool := true\n"),
        _ => format!("    {role} {name} : {} := {initial}\n", ty.name()),
    };
    variables.iter().map(line).collect()
}

/// Every way to give the variables values from their domains.
pub fn valuations(variables: &[Variable]) -> Vec<Vec<i128>> {
    variables.iter().fold(vec![Vec::new()], |all, variable| {
        all.iter().flat_map(|start| variable.domain.iter().map(move |&value| [&start[..], &[value]].concat())).collect()
    })
}
