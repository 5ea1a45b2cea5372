//! What expressions yield and cells hold.

use super::pointer::Pointer;
use crate::types::Type;
use cagen_ir::{Op, Term, Terms};
use std::rc::Rc;

/// Where a pointer is expected, `Int` is the null pointer or a fixed address.
#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    Int(Term),
    Pointer(Rc<Pointer>),
}

/// The content of one slot.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub value: Scalar,
    /// False while any of its bits is uninitialised.
    pub defined: Term,
    /// While it is not defined, a mask of the bits that are.
    pub partly: Term,
    /// In a union: which of `Machine::stored_types`, from 1, a pointer has stored here; otherwise 0.
    pub stored_as: Term,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// Also of a `void` expression.
    Scalar(Scalar),
    /// A cell for each slot of its type.
    Record(Vec<Cell>),
}

impl Scalar {
    pub const ZERO: Scalar = Scalar::Int(Term::ZERO);

    pub fn term(&self) -> Term {
        match self {
            Scalar::Int(term) => *term,
            Scalar::Pointer(_) => unreachable!("only a value of a pointer type points to an object"),
        }
    }

    pub fn pointer(&self, terms: &Terms) -> Rc<Pointer> {
        match self {
            Scalar::Int(address) => Rc::new(Pointer::number(terms, *address)),
            Scalar::Pointer(pointer) => pointer.clone(),
        }
    }
}

impl Cell {
    pub const UNDEFINED: Cell =
        Cell { value: Scalar::ZERO, defined: Term::FALSE, partly: Term::ZERO, stored_as: Term::ZERO };

    pub fn defined(value: Scalar) -> Cell {
        Cell { value, defined: Term::TRUE, partly: Term::ZERO, stored_as: Term::ZERO }
    }

    /// Absent for a pointer, and for a blank cell, which takes the value of any that it is merged with.
    pub fn number(&self) -> Option<Term> {
        match self.value {
            Scalar::Int(number) if !self.is_blank() => Some(number),
            _ => None,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.defined == Term::FALSE && self.partly == Term::ZERO
    }

    /// The cell where `guard` is known to hold. An element that is read where it was just written is then that value.
    pub fn given(&self, terms: &Terms, guard: Term) -> Cell {
        if let Scalar::Int(value) = self.value
            && let Op::Ite(condition, then, _) = terms.op(value)
            && condition == guard
        {
            return Cell { value: Scalar::Int(then), ..self.clone() };
        }
        self.clone()
    }

    /// The one of `cells` whose guard holds.
    pub fn among(terms: &mut Terms, guards: &[Term], mut cells: Vec<Cell>) -> Cell {
        let number = |cell: &Cell| if let Scalar::Int(value) = cell.value { Some(value) } else { None };
        let numbers = cells.iter().map(number).collect::<Option<_>>();
        if let Some(found) = numbers.and_then(|numbers| super::lookup::lookup(terms, guards, numbers)) {
            cells.iter_mut().for_each(|cell| cell.value = Scalar::Int(found));
        }
        let last = cells.pop().expect("there is a cell to choose");
        cells.iter().zip(guards).rev().fold(last, |rest, (cell, &guard)| Cell::select(terms, guard, cell, &rest))
    }

    pub fn select(terms: &mut Terms, condition: Term, then: &Cell, otherwise: &Cell) -> Cell {
        let value = match (&then.value, &otherwise.value) {
            (value, _) if condition == Term::TRUE || otherwise.is_blank() || *value == otherwise.value => value.clone(),
            (_, value) if condition == Term::FALSE || then.is_blank() => value.clone(),
            (Scalar::Int(then), Scalar::Int(otherwise)) => Scalar::Int(terms.ite(condition, *then, *otherwise)),
            (then, otherwise) => {
                let (then, otherwise) = (then.pointer(terms), otherwise.pointer(terms));
                Pointer::select(terms, condition, &then, &otherwise).into()
            }
        };
        Cell {
            value,
            defined: terms.ite(condition, then.defined, otherwise.defined),
            partly: terms.ite(condition, then.partly, otherwise.partly),
            stored_as: terms.ite(condition, then.stored_as, otherwise.stored_as),
        }
    }
}

impl From<Term> for Cell {
    fn from(term: Term) -> Cell {
        Cell::defined(Scalar::Int(term))
    }
}

impl Value {
    pub const VOID: Value = Value::Scalar(Scalar::ZERO);

    pub fn into_cells(self) -> Vec<Cell> {
        match self {
            Value::Scalar(value) => vec![Cell::defined(value)],
            Value::Record(cells) => cells,
        }
    }

    pub fn into_scalar(self) -> Scalar {
        match self {
            Value::Scalar(scalar) => scalar,
            Value::Record(_) => unreachable!("the checker keeps records and scalars apart"),
        }
    }

    /// `cells` hold a value of type `ty`.
    pub fn from_cells(ty: &Type, mut cells: Vec<Cell>) -> Value {
        if ty.is_aggregate() {
            Value::Record(cells)
        } else {
            cells.pop().map_or(Value::VOID, |cell| Value::Scalar(cell.value))
        }
    }
}

impl From<Term> for Value {
    fn from(term: Term) -> Value {
        Value::Scalar(Scalar::Int(term))
    }
}

impl From<Pointer> for Value {
    fn from(pointer: Pointer) -> Value {
        Value::Scalar(pointer.into())
    }
}
