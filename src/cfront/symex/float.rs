//! Floating-point numbers, as their patterns of bits. Only operations on constants are supported.

use super::flow::Flow;
use super::{Cause, Machine};
use crate::cfront::target::FloatFormat;
use crate::cfront::tree::BinaryOp;
use crate::cfront::types::{Precision, Type, Types};
use crate::ir::{Binary, Term};
use crate::source::Span;
use rucc_base::float::{Float, Format, Status};
use std::cmp::Ordering;

const AT_RUN_TIME: &str = "floating-point arithmetic is supported only on constants";

/// Absent for the formats that are wider than 64 bits.
pub fn format(types: &Types, precision: Precision) -> Option<Format> {
    match types.float(precision).format {
        FloatFormat::Binary32 => Some(Format::Single),
        FloatFormat::Binary64 => Some(Format::Double),
        _ => None,
    }
}

impl Machine<'_> {
    fn format(&self, ty: &Type) -> Option<Format> {
        if let Type::Float(precision) = ty { format(&self.tree.types, *precision) } else { None }
    }

    fn float(&mut self, bits: Term, ty: &Type, span: Span) -> Flow<Float> {
        match self.terms.value(bits).zip(self.format(ty)) {
            Some((bits, format)) => Ok(Float::from_bits(format, bits as u128)),
            None => self.give_up(span, AT_RUN_TIME),
        }
    }

    fn float_bits(&mut self, value: Float, span: Span) -> Flow<Term> {
        if value.is_nan() {
            return self.give_up(span, "a floating-point NaN is not supported");
        }
        Ok(self.terms.constant(value.to_bits() as i128))
    }

    pub(super) fn float_negation(&mut self, bits: Term, ty: &Type) -> Term {
        let sign = self.terms.constant(1 << (8 * self.tree.types.size(ty).unwrap_or(1) - 1));
        self.terms.binary(Binary::Xor, bits, sign)
    }

    pub(super) fn float_operation(&mut self, op: BinaryOp, ty: &Type, a: Term, b: Term, span: Span) -> Flow<Term> {
        let (a, b) = (self.float(a, ty, span)?, self.float(b, ty, span)?);
        let (result, _) = match op {
            BinaryOp::Add => a.sum(b),
            BinaryOp::Sub => a.difference(b),
            BinaryOp::Mul => a.product(b),
            BinaryOp::Div => a.quotient(b),
            _ => {
                let Some(order) = a.compare(b) else { return Ok(self.terms.constant((op == BinaryOp::Ne).into())) };
                let [order, equal] = [order, Ordering::Equal].map(|it| self.terms.constant(it as i128));
                return Ok(self.compare(op, order, equal));
            }
        };
        self.float_bits(result, span)
    }

    /// One of the types is a floating-point type.
    pub(super) fn float_conversion(&mut self, value: Term, from: &Type, to: &Type, span: Span) -> Flow<Term> {
        let number = match (from, self.terms.value(value).zip(self.format(to))) {
            (Type::Float(_), _) => self.float(value, from, span)?,
            (_, Some((value, format))) => Float::from_signed(value, format).0,
            (_, None) => return self.give_up(span, AT_RUN_TIME),
        };
        match (to, self.format(to)) {
            (_, Some(format)) => self.float_bits(number.to_format(format).0, span),
            (Type::Int(integer), _) => {
                let (value, status) = number.to_integer(integer.word.bits.into(), integer.word.signed);
                let fits = self.terms.constant((!status.has(Status::INVALID)).into());
                self.require(fits, Cause::Other, span, |this| {
                    format!("this number does not fit `{}`", this.tree.types.name(to))
                })?;
                Ok(self.terms.constant(value))
            }
            _ => Ok(self.terms.constant((!number.is_zero()).into())),
        }
    }
}
