//! The types, variables and constants that contracts and C code both see.

use crate::ir::{Range, Word};
use crate::source::Span;
use std::fmt;
use std::sync::Arc;

/// Its enumerators count from 0. In C, `enum Name` lists them and `Name` is a typedef of `int`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    pub name: String,
    pub enumerators: Vec<(String, Span)>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Int(Word),
    Enum(Arc<Enum>),
}

impl Scalar {
    pub fn word(&self) -> Word {
        match self {
            Scalar::Bool => Word::BOOL,
            Scalar::Int(word) => *word,
            Scalar::Enum(_) => Word::signed(32),
        }
    }

    /// For an enum, fewer than its word holds.
    pub fn values(&self) -> Range {
        match self {
            Scalar::Enum(names) => Range { lo: 0, hi: names.enumerators.len() as i128 - 1 },
            Scalar::Bool | Scalar::Int(_) => self.word().range(),
        }
    }

    /// `value` as a model spells it.
    pub fn show(&self, value: i128) -> String {
        let listed = |names: &Enum| Some(names.enumerators.get(usize::try_from(value).ok()?)?.0.clone());
        match self {
            Scalar::Bool => (value != 0).to_string(),
            Scalar::Int(_) => value.to_string(),
            Scalar::Enum(names) => listed(names).unwrap_or_else(|| value.to_string()),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Bool => f.write_str("bool"),
            Scalar::Int(word) => write!(f, "{}int{}", if word.signed { "" } else { "u" }, word.bits),
            Scalar::Enum(names) => f.write_str(&names.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    /// Present for an array.
    pub length: Option<usize>,
}

impl Type {
    /// How many scalars a value is flattened into.
    pub fn cells(&self) -> usize {
        self.length.unwrap_or(1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scalar.fmt(f)?;
        self.length.map_or(Ok(()), |length| write!(f, "[{length}]"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Input,
    Output,
    State,
    Ghost,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Role::Input => "input",
            Role::Output => "output",
            Role::State => "state",
            Role::Ghost => "ghost",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub role: Role,
    pub ty: Type,
    /// One value for each cell.
    pub initial: Vec<i128>,
    /// Its first value is any of its type. An input then keeps that value: it is a parameter.
    pub starts_unknown: bool,
    pub span: Span,
}

impl Variable {
    /// One that starts with 0 in every cell.
    pub fn new(name: String, role: Role, ty: Type, span: Span) -> Variable {
        Variable { name, role, initial: vec![0; ty.cells()], ty, starts_unknown: false, span }
    }

    pub fn is_parameter(&self) -> bool {
        self.starts_unknown && self.role == Role::Input
    }

    /// The word that declares it.
    pub fn keyword(&self) -> String {
        if self.is_parameter() { "parameter".to_owned() } else { self.role.to_string() }
    }

    /// `x` for a scalar, `x[3]` for a cell of an array.
    pub fn cell_name(&self, cell: usize) -> String {
        if self.ty.length.is_some() { format!("{}[{cell}]", self.name) } else { self.name.clone() }
    }
}

/// An entry of `defines`.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub ty: Scalar,
    pub value: i128,
    pub span: Span,
}
