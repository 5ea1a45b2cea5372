//! Arrays and structs in expressions: their elements, their fields, and their equality.

use super::expression::{Lowering, Value};
use super::operators::Operand;
use crate::Read;
use cagen_declaration::{Scalar, Type};
use cagen_ir::{Range, Term};
use cagen_source::Span;
use cagen_syntax::{Expr, Name};
use std::rc::Rc;

/// An array or struct that is a variable or a part of one. Its cells are read when they are needed.
pub struct Aggregate {
    variable: usize,
    steps_ago: usize,
    pub ty: Type,
    /// Where in the variable it may start, each with when it does. The last applies if no other does.
    starts: Vec<(Term, usize)>,
}

impl Aggregate {
    pub fn whole(variable: usize, steps_ago: usize, ty: &Type) -> Value {
        Value::Aggregate(Rc::new(Aggregate { variable, steps_ago, ty: ty.clone(), starts: vec![(Term::TRUE, 0)] }))
    }
}

/// Whether values of the two can be compared. As between scalars, the width of an integer does not matter.
pub fn is_like(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Scalar(a), Type::Scalar(b)) => (*a == Scalar::Bool) == (*b == Scalar::Bool),
        (Type::Array(a, length), Type::Array(b, other)) => length == other && is_like(a, b),
        (Type::Struct(a), Type::Struct(b)) => a.fields == b.fields,
        _ => false,
    }
}

impl Lowering<'_, '_> {
    pub fn index(&mut self, array: &Expr, index: &Expr) -> Option<Value> {
        let (whole, at) = (self.value(array), self.integer(index));
        let whole = whole?;
        let found = if let Value::Aggregate(whole) = &whole { Some((whole, &whole.ty)) } else { None };
        let Some((whole, Type::Array(element, length))) = found else {
            return self.checker.fail(array.span, format!("expected an array, found {}", whole.kind()));
        };
        let (at, indices) = (at?, Range { lo: 0, hi: *length as i128 - 1 });
        let inside = self.terms().in_range(at, indices);
        let context = if inside == Term::TRUE { Vec::new() } else { self.context.clone() };
        let matters = self.terms().conjunction(context);
        let safe = self.terms().implies(matters, inside);
        let name = &self.variable(whole.variable).name;
        let claim = || format!("this index can be outside 0..{} of `{name}`", indices.hi);
        self.demand(safe, index.span, claim, "guard it, as in `i < 4 => a[i] > 0`, or bound it in the assumption")?;

        let possible = self.terms().range(at).intersect(indices).unwrap_or(Range::point(0));
        self.checker.spend(whole.starts.len() * (possible.hi - possible.lo + 1) as usize - 1, index.span)?;
        let mut starts = Vec::new();
        for &(is_there, first) in &whole.starts {
            for index in possible.lo..=possible.hi {
                let number = self.terms().constant(index);
                let is_chosen = self.terms().eq(at, number);
                starts.push((self.terms().and(is_there, is_chosen), first + index as usize * element.cells()));
            }
        }
        self.part(whole, element, starts, index.span)
    }

    pub fn field(&mut self, (whole, span): Operand, name: &Name) -> Option<Value> {
        let found = if let Value::Aggregate(whole) = &whole { Some((whole, &whole.ty)) } else { None };
        let Some((whole, Type::Struct(declared))) = found else {
            return self.checker.fail(span, format!("expected a struct, found {}", whole.kind()));
        };
        let (offset, ty) = self.checker.field(declared, name)?;
        self.part_at(whole, offset, ty, name.span)
    }

    pub fn aggregate_equality(&mut self, a: &Aggregate, b: &Aggregate, spans: [Span; 2]) -> Option<Term> {
        if !is_like(&a.ty, &b.ty) {
            return self.checker.fail(spans[1], format!("expected a value like {}, found one of {}", a.ty, b.ty));
        }
        self.checker.spend(a.ty.cells(), spans[0])?;
        (0..a.ty.cells()).try_fold(Term::TRUE, |so_far, cell| {
            let mut operand = |of: &Aggregate, span| {
                Some((self.part_at(of, cell, &Type::Scalar(of.ty.cell(cell).clone()), span)?, span))
            };
            let (a, b) = (operand(a, spans[0])?, operand(b, spans[1])?);
            let equal = self.equality(a, b)?;
            Some(self.terms().and(so_far, equal))
        })
    }

    fn part_at(&mut self, whole: &Aggregate, offset: usize, ty: &Type, span: Span) -> Option<Value> {
        self.checker.spend(whole.starts.len() - 1, span)?;
        self.part(whole, ty, whole.starts.iter().map(|&(is_there, first)| (is_there, first + offset)).collect(), span)
    }

    fn part(&mut self, whole: &Aggregate, ty: &Type, starts: Vec<(Term, usize)>, span: Span) -> Option<Value> {
        let Aggregate { variable, steps_ago, .. } = *whole;
        let Type::Scalar(scalar) = ty else {
            return Some(Value::Aggregate(Rc::new(Aggregate { variable, steps_ago, ty: ty.clone(), starts })));
        };
        let mut selected = None;
        for (is_there, cell) in starts.into_iter().rev() {
            let value = self.cell(Read { variable, cell, steps_ago }, span)?;
            let value = self.alike(&value.clone(), value, span)?;
            selected = Some(selected.map_or(value, |later| self.terms().ite(is_there, value, later)));
        }
        Some(Value::of(scalar, selected?))
    }
}
