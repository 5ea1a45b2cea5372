//! gcc's built-ins behind the macros of `<math.h>`.

use super::Checker;
use crate::tree::math::Class;
use crate::tree::*;
use crate::types::{Precision, Type};
use cagen_source::Span;
use rucc_ast as ast;

impl Checker<'_> {
    /// Checks the call if it is of one of these.
    pub(super) fn float_builtin(&mut self, name: &str, arguments: &[ast::ExprId], span: Span) -> Option<ExprId> {
        let (class, value) = match (name.strip_prefix("__builtin_")?, arguments) {
            ("inf" | "huge_val", []) => return Some(self.float_constant(f64::INFINITY, Precision::Double, span)),
            ("inff" | "huge_valf", []) => return Some(self.float_constant(f64::INFINITY, Precision::Float, span)),
            ("nan", [_]) => return Some(self.float_constant(f64::NAN, Precision::Double, span)),
            ("nanf", [_]) => return Some(self.float_constant(f64::NAN, Precision::Float, span)),
            ("isnan" | "isnanf", &[value]) => (Class::Nan, value),
            ("isinf" | "isinff" | "isinf_sign", &[value]) => (Class::Infinite, value),
            ("isfinite", &[value]) => (Class::Finite, value),
            ("isnormal", &[value]) => (Class::Normal, value),
            ("signbit" | "signbitf", &[value]) => (Class::Negative, value),
            ("fpclassify", &[nan, infinite, normal, subnormal, zero, value]) => {
                return Some(self.fpclassify([nan, infinite, normal, subnormal, zero], value, span));
            }
            (comparison, &[left, right]) => {
                let op = match comparison {
                    "isless" => BinaryOp::Lt,
                    "islessequal" => BinaryOp::Le,
                    "isgreater" => BinaryOp::Gt,
                    "isgreaterequal" => BinaryOp::Ge,
                    "islessgreater" | "isunordered" => return Some(self.order_test(comparison, [left, right], span)),
                    _ => return None,
                };
                let (left, right) = (self.value(left), self.value(right));
                return Some(self.operation(op, left, right, span));
            }
            _ => return None,
        };
        let value = self.value(value);
        Some(self.is_of_class(class, value, span))
    }

    pub(super) fn float_constant(&mut self, value: f64, precision: Precision, span: Span) -> ExprId {
        match self.tree.types.format(&Type::Float(precision)) {
            Some(format) => self.number(format.encode(value), Type::Float(precision), span),
            None => self.unsupported(span, "floating-point numbers of more than 64 bits are not supported"),
        }
    }

    fn is_of_class(&mut self, class: Class, value: ExprId, span: Span) -> ExprId {
        let Some(format) = self.tree.types.format(&self.tree[value].ty) else {
            return self.unsupported(span, "this is supported only for a `float` or a `double`");
        };
        self.node(ExprKind::Intrinsic(Intrinsic::Classify(class, format), vec![value]), self.tree.types.int(), span)
    }

    /// `islessgreater` or `isunordered`.
    fn order_test(&mut self, name: &str, operands: [ast::ExprId; 2], span: Span) -> ExprId {
        let [(save_a, a), (save_b, b)] = operands.map(|operand| {
            let operand = self.value(operand);
            self.saved(operand)
        });
        let parts = match name {
            "isunordered" => [(BinaryOp::Ne, a, a), (BinaryOp::Ne, b, b)],
            _ => [(BinaryOp::Lt, a, b), (BinaryOp::Gt, a, b)],
        };
        let [first, second] = parts.map(|(op, left, right)| self.operation(op, left, right, span));
        let either = self.operation(BinaryOp::BitOr, first, second, span);
        let saves = self.node(ExprKind::Intrinsic(Intrinsic::Unordered, vec![save_a, save_b]), Type::Void, span);
        self.then(saves, either, span)
    }

    fn fpclassify(&mut self, results: [ast::ExprId; 5], value: ast::ExprId, span: Span) -> ExprId {
        let int = self.tree.types.int();
        let [nan, infinite, normal, subnormal, zero] = results.map(|result| {
            let result = self.value(result);
            self.convert(result, &int)
        });
        let value = self.value(value);
        let (save, value) = self.saved(value);
        let [is_nan, is_infinite, is_normal] =
            [Class::Nan, Class::Infinite, Class::Normal].map(|class| self.is_of_class(class, value, span));
        let cases = [(value, subnormal), (is_normal, normal), (is_infinite, infinite), (is_nan, nan)];
        let result = cases.into_iter().fold(zero, |otherwise, (test, then)| {
            let test = self.widen(test, &Type::Bool);
            self.node(ExprKind::Conditional(test, then, otherwise), int.clone(), span)
        });
        self.then(save, result, span)
    }
}
