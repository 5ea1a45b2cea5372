//! Floats in contracts: arithmetic is done in `double`, and comparisons are exact.

use super::expression::{Lowering, Value};
use super::operators::Operand;
use cagen_declaration::Scalar;
use cagen_ir::{Binary, Float, Format, Number, Operation, Term};
use cagen_source::{Diagnostic, Span};
use cagen_syntax::Operator;

impl Value {
    pub fn format(&self) -> Option<Format> {
        if let Value::Float(_, format) = self { Some(*format) } else { None }
    }
}

/// The format in which some values meet, if one of them is a float.
pub fn common_format<'v>(values: impl Iterator<Item = &'v Value> + Clone) -> Option<Format> {
    values.clone().find_map(Value::format)?;
    Some(if values.map(Value::format).all(|it| it == Some(Format::SINGLE)) { Format::SINGLE } else { Format::DOUBLE })
}

impl Lowering<'_, '_> {
    fn number(&mut self, (value, span): Operand) -> Option<Number> {
        match value {
            Value::Float(term, format) => Some((term, Some(format))),
            Value::Int(term, _) if self.types_only || self.terms().range(term).within(Float::INTEGERS) => {
                Some((term, None))
            }
            Value::Int(..) => self.checker.report(
                Diagnostic::error(span, "an integer that meets a float must fit 65 bits")
                    .with_help("turn an operand into a float first, as in `double(a) * b`"),
            ),
            other => self.mismatch("a number", &other, span),
        }
    }

    pub fn as_float(&mut self, value: Operand, format: Format) -> Option<Term> {
        let number = self.number(value)?;
        Some(self.terms().rounded(number, format))
    }

    /// One of the operands is a float.
    pub fn float_operator(&mut self, operator: Operator, left: Operand, right: Operand) -> Option<Value> {
        use Operator::*;
        let operation = match operator {
            Add | Subtract => Operation::Add,
            Multiply => Operation::Mul,
            Divide => Operation::Div,
            Less | AtMost | Greater | AtLeast | Equal | Unequal => {
                return self.float_comparison(operator, left, right).map(Value::Bool);
            }
            _ => {
                let ((float, span), other) = if left.0.format().is_some() { (left, right) } else { (right, left) };
                let wanted =
                    if matches!(other.0, Value::Int(..) | Value::Float(..)) { "an integer" } else { "a boolean" };
                return self.mismatch(wanted, &float, span);
            }
        };
        let (a, b) = (self.as_float(left, Format::DOUBLE), self.as_float(right, Format::DOUBLE));
        let (a, b) = (a?, if operator == Subtract { self.terms().float_negate(b?) } else { b? });
        Some(Value::Float(self.terms().float(Format::DOUBLE, operation, &[a, b]), Format::DOUBLE))
    }

    pub fn float_comparison(&mut self, operator: Operator, left: Operand, right: Operand) -> Option<Term> {
        let (a, b) = (self.number(left), self.number(right));
        let (a, b, terms) = (a?, b?, self.terms());
        let ([less, at_most], [greater, at_least]) = (terms.exact_order(a, b), terms.exact_order(b, a));
        let equal = terms.and(at_most, at_least);
        Some(match operator {
            Operator::Less => less,
            Operator::AtMost => at_most,
            Operator::Greater => greater,
            Operator::AtLeast => at_least,
            Operator::Equal => equal,
            _ => terms.not(equal),
        })
    }

    /// `min` or `max`.
    pub fn extreme(&mut self, which: Binary, a: Operand, b: Operand, span: Span) -> Option<Value> {
        let Some(format) = common_format([&a.0, &b.0].into_iter()) else {
            let (a, b) = (self.as_integer(a.0, a.1), self.as_integer(b.0, b.1));
            return Some(Value::Int(self.exact(which, a?, b?, span)?, None));
        };
        let (a, b) = (self.as_float(a, format), self.as_float(b, format));
        Some(Value::Float(self.terms().float_extreme(format, which, a?, b?), format))
    }

    pub fn finite(&mut self, value: Operand) -> Option<Value> {
        let (term, format) = self.number(value)?;
        Some(Value::Bool(format.map_or(Term::TRUE, |format| self.terms().is_finite(format, term))))
    }

    /// To `bool` or an integer type. It rounds toward zero and saturates, and NaN gives 0.
    pub fn float_to_integer(&mut self, value: Term, format: Format, ty: &Scalar) -> Term {
        let terms = self.terms();
        if *ty == Scalar::Bool {
            let is_zero = terms.is_float_zero(value);
            return terms.not(is_zero);
        }
        let (fits, whole) = terms.integer_part(format, ty.word(), value);
        let [least, most] = [ty.values().lo, ty.values().hi].map(|end| terms.constant(end));
        let (is_negative, is_number) = (terms.sign_bit(value), terms.is_number(format, value));
        let end = terms.ite(is_negative, least, most);
        let outside = terms.ite(is_number, end, Term::ZERO);
        terms.ite(fits, whole, outside)
    }
}
