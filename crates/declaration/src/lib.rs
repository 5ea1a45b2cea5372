//! The types, variables and constants that contracts and C code both see.

use cagen_ir::{Format, Range, Word};
use cagen_source::Span;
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
    /// Its values are ordinals.
    Float(Format),
}

impl Scalar {
    /// For a value of C's, which has this word and may be a float.
    pub fn of(word: Word, format: Option<Format>) -> Scalar {
        format.map_or(if word == Word::BOOL { Scalar::Bool } else { Scalar::Int(word) }, Scalar::Float)
    }

    pub fn format(&self) -> Option<Format> {
        if let Scalar::Float(format) = self { Some(*format) } else { None }
    }

    pub fn word(&self) -> Word {
        match self {
            Scalar::Bool => Word::BOOL,
            Scalar::Int(word) => *word,
            Scalar::Enum(_) => Word::signed(32),
            Scalar::Float(format) => format.word(),
        }
    }

    /// For an enum, fewer than its word holds.
    pub fn values(&self) -> Range {
        match self {
            Scalar::Enum(names) => Range { lo: 0, hi: names.enumerators.len() as i128 - 1 },
            Scalar::Bool | Scalar::Int(_) | Scalar::Float(_) => self.word().range(),
        }
    }

    /// `value` as a trace shows it.
    pub fn show(&self, value: i128) -> String {
        let listed = |names: &Enum| Some(names.enumerators.get(usize::try_from(value).ok()?)?.0.clone());
        match self {
            Scalar::Bool => (value != 0).to_string(),
            Scalar::Int(_) => value.to_string(),
            Scalar::Enum(names) => listed(names).unwrap_or_else(|| value.to_string()),
            Scalar::Float(format) => format.show(value),
        }
    }

    /// `value` as a model spells it.
    pub fn spell(&self, value: i128) -> String {
        match self.format() {
            Some(format) if format.finite().contains(value) => format.literal(value),
            Some(format) if format.numbers().contains(value) => {
                format!("{}({}.0 / 0.0)", format.name(), value.signum())
            }
            Some(format) => format!("{}(0.0 / 0.0)", format.name()),
            None => self.show(value),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Bool => f.write_str("bool"),
            Scalar::Int(word) => write!(f, "{}int{}", if word.signed { "" } else { "u" }, word.bits),
            Scalar::Enum(names) => f.write_str(&names.name),
            Scalar::Float(format) => f.write_str(format.name()),
        }
    }
}

/// A value is a row of scalars, its *cells*, in the order in which C declares them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    Array(Arc<Type>, usize),
    Struct(Arc<Struct>),
}

/// A struct of the shared C.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// Its tag or its first typedef, such as `struct point`. Only a struct inside another may have neither.
    pub name: String,
    /// Each with its first cell.
    pub fields: Vec<(String, usize, Type)>,
    cells: usize,
}

impl Struct {
    pub fn new(name: String, fields: Vec<(String, Type)>) -> Struct {
        let mut cells = 0usize;
        let place = |(name, ty): (String, Type)| {
            let first = cells;
            cells = cells.saturating_add(ty.cells());
            (name, first, ty)
        };
        let fields = fields.into_iter().map(place).collect();
        Struct { name, fields, cells }
    }

    fn holding(&self, cell: usize) -> &(String, usize, Type) {
        &self.fields[self.fields.partition_point(|field| field.1 <= cell) - 1]
    }

    pub fn field(&self, name: &str) -> Option<(usize, &Type)> {
        self.fields.iter().find(|field| field.0 == name).map(|(_, first, ty)| (*first, ty))
    }
}

impl Type {
    pub fn cells(&self) -> usize {
        match self {
            Type::Scalar(_) => 1,
            Type::Array(element, length) => element.cells().saturating_mul(*length),
            Type::Struct(declared) => declared.cells,
        }
    }

    pub fn as_scalar(&self) -> Option<&Scalar> {
        if let Type::Scalar(scalar) = self { Some(scalar) } else { None }
    }

    /// The type itself or, for an array of any dimension, that of its elements.
    pub fn innermost(&self) -> &Type {
        if let Type::Array(element, _) = self { element.innermost() } else { self }
    }

    /// Those of its cells that are floats.
    pub fn formats(&self) -> impl Iterator<Item = Format> {
        let element = self.innermost();
        (0..element.cells()).filter_map(|cell| element.cell(cell).format())
    }

    /// Such as `[2][3]`; empty unless it is an array.
    pub fn dimensions(&self) -> String {
        if let Type::Array(element, length) = self {
            format!("[{length}]{}", element.dimensions())
        } else {
            String::new()
        }
    }

    /// The types of its elements or fields.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Type::Scalar(_) => Vec::new(),
            Type::Array(element, length) => vec![element; *length],
            Type::Struct(declared) => declared.fields.iter().map(|field| &field.2).collect(),
        }
    }

    pub fn cell(&self, cell: usize) -> &Scalar {
        match self {
            Type::Scalar(scalar) => scalar,
            Type::Array(element, _) => element.cell(cell % element.cells()),
            Type::Struct(declared) => {
                let (_, first, ty) = declared.holding(cell);
                ty.cell(cell - first)
            }
        }
    }

    /// Such as `[1].speed`: the way to a cell, or only as far as a `part` of that type which starts with it.
    pub fn path(&self, cell: usize, part: Option<&Type>) -> String {
        match self {
            Type::Array(element, _) if part != Some(self) => {
                format!("[{}]{}", cell / element.cells(), element.path(cell % element.cells(), part))
            }
            Type::Struct(declared) if part != Some(self) => {
                let (name, first, ty) = declared.holding(cell);
                format!(".{name}{}", ty.path(cell - first, part))
            }
            _ => String::new(),
        }
    }

    /// The value with these cells, as a model spells it.
    pub fn spell(&self, mut cells: &[i128]) -> String {
        if let Type::Scalar(scalar) = self {
            return scalar.spell(cells[0]);
        }
        let spell = |part: &Type| part.spell(cells.split_off(..part.cells()).expect("there is a value for each cell"));
        format!("[{}]", self.parts().into_iter().map(spell).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Array(..) => write!(f, "{}{}", self.innermost(), self.dimensions()),
            Type::Struct(declared) => f.write_str(&declared.name),
        }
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

    /// `x` for a scalar, and `x[3]` or `x.speed` for a cell of an array or a struct.
    pub fn cell_name(&self, cell: usize) -> String {
        format!("{}{}", self.name, self.ty.path(cell, None))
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
