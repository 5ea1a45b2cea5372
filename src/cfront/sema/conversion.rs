//! Conversions: of a place to its value, and of a value to another type.

use super::Checker;
use super::expression::Operand;
use crate::cfront::tree::{ExprId, ExprKind};
use crate::cfront::types::{INT, Qualified, Type};
use crate::ir::Word;
use crate::source::Span;
use std::sync::Arc;

pub const FUNCTION_POINTER: &str = "a pointer to a function is not supported";

impl Checker<'_> {
    pub(super) fn value(&mut self, expression: rucc_ast::ExprId) -> ExprId {
        let operand = self.operand(expression);
        if matches!(self.unit[operand.id].ty, Type::Array(..)) {
            return self.expose(operand, |this| this.load(operand));
        }
        self.load(operand)
    }

    /// The value of an operand; for an array, a pointer to its first element.
    pub(super) fn load(&mut self, operand: Operand) -> ExprId {
        let (ty, span) = (self.unit[operand.id].ty.clone(), self.unit[operand.id].span);
        match ty {
            _ if !operand.is_place => operand.id,
            Type::Other(reason) => self.unsupported(span, reason),
            Type::Function(_) => self.unsupported(span, FUNCTION_POINTER),
            Type::Array(element, _) => {
                let pointee = operand.qualify((*element).clone());
                self.node(ExprKind::Decay(operand.id), Type::Pointer(Arc::new(pointee)), span)
            }
            ty if !self.unit.structs.is_complete(&ty) => self.invalid(span, "the size of this value is not known"),
            ty => self.node(ExprKind::Load(operand.id), ty, span),
        }
    }

    /// Makes a pointer to `place` that may be kept or passed on.
    pub(super) fn expose(&mut self, place: Operand, pointer: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        match self.unit.root(place.id) {
            Some(&ExprKind::Local(local)) => self.context.facts.exposes_read_only |= self.unit[local].is_input,
            Some(&ExprKind::Global(global)) => self.context.facts.exposes_read_only |= !self.unit[global].ty.constant,
            _ if place.is_transient => {
                return self
                    .unsupported(self.unit[place.id].span, "a pointer into a temporary struct is not supported");
            }
            _ => {}
        }
        pointer(self)
    }

    pub(super) fn is_other(&self, value: ExprId) -> bool {
        matches!(self.unit[value].ty, Type::Other(_))
    }

    pub(super) fn int(&mut self, value: i128, span: Span) -> ExprId {
        self.node(ExprKind::Constant(value), Type::Int(INT), span)
    }

    /// `value`, if it is an integer.
    pub(super) fn integer(&mut self, value: ExprId, role: &str) -> ExprId {
        if self.unit[value].ty.word().is_some() || self.is_other(value) {
            return value;
        }
        self.invalid(self.unit[value].span, format!("{role} must be an integer, not `{}`", self.type_name(value)))
    }

    pub(super) fn condition(&mut self, expression: rucc_ast::ExprId) -> ExprId {
        let value = self.value(expression);
        self.convert(value, &Type::Bool)
    }

    pub(super) fn widen(&mut self, value: ExprId, word: Word) -> ExprId {
        self.convert(value, &Type::Int(word))
    }

    pub(super) fn is_null(&self, value: ExprId) -> bool {
        let value = &self.unit[value];
        matches!(value.kind, ExprKind::Constant(0)) && value.ty.pointee().is_none_or(|it| it.ty == Type::Void)
    }

    /// As in an assignment.
    pub(super) fn convert(&mut self, value: ExprId, to: &Type) -> ExprId {
        let span = self.unit[value].span;
        match (&self.unit[value].ty, to) {
            (Type::Pointer(_), Type::Int(_)) => self.mismatch(value, to, span),
            (Type::Int(_) | Type::Bool, Type::Pointer(_)) if !self.is_null(value) => self.mismatch(value, to, span),
            (from, _) if from == to => value,
            _ => self.cast(value, to, span),
        }
    }

    pub(super) fn cast(&mut self, value: ExprId, to: &Type, span: Span) -> ExprId {
        let same_target = |a: &Qualified, b: &Qualified| a.ty == b.ty;
        let kind = match (&self.unit[value].kind, &self.unit[value].ty, to) {
            (ExprKind::Unsupported(reason), ..) => {
                return self.node(ExprKind::Unsupported(reason.clone()), to.clone(), self.unit[value].span);
            }
            (_, _, Type::Other(reason)) => ExprKind::Unsupported((*reason).to_owned()),
            (_, _, Type::Pointer(_)) if self.is_null(value) => ExprKind::Constant(0),
            (_, _, Type::Void) | (_, Type::Pointer(_), Type::Bool) => ExprKind::Convert(value),
            (_, Type::Int(_) | Type::Bool, Type::Int(_) | Type::Bool) => ExprKind::Convert(value),
            (_, Type::Pointer(from), Type::Pointer(to)) if same_target(from, to) => ExprKind::Convert(value),
            (_, Type::Pointer(_), Type::Pointer(_) | Type::Int(_))
            | (_, Type::Int(_) | Type::Bool, Type::Pointer(_)) => {
                let (from, to) = (self.type_name(value), self.unit.structs.name(to));
                ExprKind::Unsupported(format!("converting `{from}` to `{to}` is not supported"))
            }
            _ => return self.mismatch(value, to, span),
        };
        self.node(kind, to.clone(), span)
    }

    fn mismatch(&mut self, value: ExprId, to: &Type, span: Span) -> ExprId {
        let (from, to) = (self.type_name(value), self.unit.structs.name(to));
        self.invalid(span, format!("this has the type `{from}`, where `{to}` is needed"))
    }
}
