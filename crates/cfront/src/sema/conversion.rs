//! Conversions: of a place to its value or its address, and of a value to another type.

use super::Checker;
use super::expression::{Category, Operand};
use crate::symex;
use crate::tree::*;
use crate::types::Type;
use cagen_source::Span;

impl Checker<'_> {
    pub(super) fn value(&mut self, expression: rucc_ast::ExprId) -> ExprId {
        let operand = self.operand(expression);
        if matches!(self.tree[operand.id].ty, Type::Array(..)) {
            return self.expose(operand, |this| this.load(operand));
        }
        self.load(operand)
    }

    /// The value of an operand; for an array, a pointer to its first element.
    pub(super) fn load(&mut self, operand: Operand) -> ExprId {
        let (ty, span) = (self.tree[operand.id].ty.clone(), self.tree[operand.id].span);
        match (self.obstacle(&ty), ty.clone()) {
            _ if !operand.is_place() => operand.id,
            (_, Type::Array(element, _)) => {
                self.node(ExprKind::Decay(operand.id), Type::pointer_to(operand.qualify((*element).clone())), span)
            }
            (Some(reason), _) => self.unsupported(span, reason),
            _ if !self.tree.types.is_complete(&ty) => self.invalid(span, "the size of this value is not known"),
            _ if operand.qualifiers.restrict && !matches!(self.tree[operand.id].kind, ExprKind::Local(_)) => {
                self.unsupported(span, "`restrict` is supported only on parameters and locals")
            }
            _ => self.node(ExprKind::Load(operand.id), ty, span),
        }
    }

    /// Why there can be no value of this type.
    pub(super) fn obstacle(&self, ty: &Type) -> Option<String> {
        match ty {
            Type::Float(_) if self.tree.types.format(ty).is_none() => {
                Some("floating-point numbers of more than 64 bits are not supported".to_owned())
            }
            _ => self.tree.types.unsupported(ty).map(|reason| reason.to_string()),
        }
    }

    pub(super) fn address(&mut self, operand: rucc_ast::ExprId, span: Span) -> ExprId {
        let place = self.operand(operand);
        if place.category == Category::Function || !place.is_place() && self.is_other(place.id) {
            return place.id;
        }
        if !place.is_place() || place.is_bit_field {
            return self.invalid(span, "this has no address");
        }
        let ty = Type::pointer_to(place.qualify(self.tree[place.id].ty.clone()));
        let kind = match (self.fixed_address(place.id), &self.tree[place.id].kind) {
            (Some(address), _) => ExprKind::Constant(self.tree.types.address().wrap(address)),
            (_, &ExprKind::Element { pointer, index: None }) => ExprKind::Convert(pointer, Conversion::Usual),
            (_, &ExprKind::Element { pointer, index: Some(index) }) => ExprKind::Binary(BinaryOp::Add, pointer, index),
            _ => ExprKind::Address(place.id),
        };
        self.expose(place, |this| this.node(kind, ty, span))
    }

    /// Makes a pointer to `place` that may be kept or passed on.
    fn expose(&mut self, place: Operand, pointer: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        if place.is_transient {
            return self.unsupported(self.tree[place.id].span, "a pointer into a temporary struct is not supported");
        }
        self.context.facts.exposes.extend(self.tree.exposed_region(place.id));
        pointer(self)
    }

    pub(super) fn is_other(&self, value: ExprId) -> bool {
        matches!(self.tree[value].ty, Type::Other(_))
    }

    /// `value`, if it is an integer.
    pub(super) fn integer(&mut self, value: ExprId, role: &str) -> ExprId {
        if self.tree[value].ty.word().is_some() || self.is_other(value) {
            return value;
        }
        self.invalid(self.tree[value].span, format!("{role} must be an integer, not `{}`", self.type_name(value)))
    }

    pub(super) fn condition(&mut self, expression: rucc_ast::ExprId) -> ExprId {
        let value = self.value(expression);
        self.widen(value, &Type::Bool)
    }

    pub(super) fn is_null(&self, value: ExprId) -> bool {
        match &self.tree[value] {
            Expr { kind: ExprKind::Constant(0), ty: Type::Pointer(pointee), .. } => pointee.ty == Type::Void,
            Expr { ty, .. } => ty.word().is_some() && matches!(symex::constant(self.tree, value), Ok(0)),
        }
    }

    /// As in an assignment.
    pub(super) fn convert(&mut self, value: ExprId, to: &Type) -> ExprId {
        self.implicitly(value, to, Conversion::Assignment)
    }

    /// As an operator does.
    pub(super) fn widen(&mut self, value: ExprId, to: &Type) -> ExprId {
        self.implicitly(value, to, Conversion::Usual)
    }

    fn implicitly(&mut self, value: ExprId, to: &Type, conversion: Conversion) -> ExprId {
        let span = self.tree[value].span;
        match (&self.tree[value].ty, to) {
            (Type::Pointer(_), Type::Int(_)) => self.mismatch(value, to, span),
            (Type::Int(_) | Type::Bool, Type::Pointer(_)) if !self.is_null(value) => self.mismatch(value, to, span),
            (from, _) if from == to => value,
            _ => self.cast(value, to, conversion, span),
        }
    }

    pub(super) fn cast(&mut self, value: ExprId, to: &Type, conversion: Conversion, span: Span) -> ExprId {
        let (Expr { kind, ty: from, span: own }, obstacle) = (&self.tree[value], self.obstacle(to));
        let kind = match (kind, from, to) {
            (ExprKind::Unsupported(reason), ..) => {
                return self.node(ExprKind::Unsupported(reason.clone()), to.clone(), *own);
            }
            _ if obstacle.is_some() => ExprKind::Unsupported(obstacle.unwrap_or_default()),
            (&ExprKind::Constant(address), Type::Int(_) | Type::Bool | Type::Pointer(_), Type::Pointer(_)) => {
                ExprKind::Constant(self.tree.types.address().wrap(address))
            }
            (_, Type::Pointer(from), Type::Pointer(to)) if from.qualifiers.flash != to.qualifiers.flash => {
                ExprKind::Unsupported("a pointer that gains or loses `__flash` points to other memory".to_owned())
            }
            (_, _, Type::Void)
            | (_, Type::Pointer(_), Type::Bool | Type::Int(_) | Type::Pointer(_))
            | (_, Type::Int(_) | Type::Bool, Type::Pointer(_)) => ExprKind::Convert(value, conversion),
            _ if from.is_arithmetic() && to.is_arithmetic() => ExprKind::Convert(value, conversion),
            (_, Type::Record(_), _) if from == to => return value,
            (_, _, Type::Record(id)) if self.tree.types.record(*id).is_union && conversion == Conversion::Cast => {
                ExprKind::Unsupported("a cast to a union is not supported".to_owned())
            }
            _ => return self.mismatch(value, to, span),
        };
        self.node(kind, to.clone(), span)
    }

    fn mismatch(&mut self, value: ExprId, to: &Type, span: Span) -> ExprId {
        let (from, to) = (self.type_name(value), self.tree.types.name(to));
        self.invalid(span, format!("this has the type `{from}`, where `{to}` is needed"))
    }
}
