//! The operators, with C's promotions and conversions made explicit.

use super::expression::Operand;
use super::{Checker, INVALID};
use crate::cfront::read::IMPLIES;
use crate::cfront::read_only;
use crate::cfront::tree::*;
use crate::cfront::types::{INT, LONG, Type, common};
use crate::ir::Word;
use crate::source::Span;
use rucc_ast::{self as ast, UnaryOp};

impl Checker<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: ast::ExprId, span: Span) -> ExprId {
        match op {
            UnaryOp::AddrOf => return self.address(operand, span),
            UnaryOp::Not => {
                let condition = self.condition(operand);
                return self.node(ExprKind::Not(condition), Type::Int(INT), span);
            }
            UnaryOp::PreInc | UnaryOp::PostInc | UnaryOp::PreDec | UnaryOp::PostDec => {
                let step = if matches!(op, UnaryOp::PreInc | UnaryOp::PostInc) { BinaryOp::Add } else { BinaryOp::Sub };
                let (place, one) = (self.operand(operand), self.int(1, span));
                return self.write(place, Some(step), one, op.is_postfix(), span);
            }
            UnaryOp::Plus | UnaryOp::Minus | UnaryOp::BitNot => {}
            _ => return self.unsupported(span, "complex numbers are not supported"),
        }
        let value = self.value(operand);
        let value = self.integer(value, &format!("the operand of `{}`", op.spelling()));
        let Some(word) = self.unit[value].ty.promoted() else { return value };
        let value = self.widen(value, word);
        let mut constant = |value| self.node(ExprKind::Constant(word.wrap(value)), Type::Int(word), span);
        let kind = match op {
            UnaryOp::Minus => ExprKind::Binary(BinaryOp::Sub, constant(0), value),
            UnaryOp::BitNot => ExprKind::Binary(BinaryOp::BitXor, value, constant(-1)),
            _ => return value,
        };
        self.node(kind, Type::Int(word), span)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: ast::ExprId, right: ast::ExprId, span: Span) -> ExprId {
        if op.is_short_circuit() {
            let (left, right) = (self.condition(left), self.condition(right));
            let decided = self.int((op == BinaryOp::LogOr).into(), span);
            let (then, otherwise) = if op == BinaryOp::LogAnd { (right, decided) } else { (decided, right) };
            return self.node(ExprKind::Conditional(left, then, otherwise), Type::Int(INT), span);
        }
        let (left, right) = (self.value(left), self.value(right));
        self.operation(op, left, right, span)
    }

    /// The words that an operator on integers converts its operands to.
    fn operand_words(&self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<(Word, Word)> {
        let (left, right) = (self.unit[left].ty.promoted()?, self.unit[right].ty.promoted()?);
        Some(if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            (left, right)
        } else {
            (common(left, right), common(left, right))
        })
    }

    fn operation(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let (first, second) = (self.unit[left].ty.clone(), self.unit[right].ty.clone());
        let result = |word| Type::Int(if op.is_comparison() { INT } else { word });
        let (left, right, ty) = match (self.operand_words(op, left, right), &first, &second) {
            (_, Type::Other(_), _) => return left,
            (_, _, Type::Other(_)) => return right,
            (Some((word, other)), ..) => (self.widen(left, word), self.widen(right, other), result(word)),
            _ if self.moves_pointer(op, left, right) => (left, right, first),
            _ if op == BinaryOp::Add && self.moves_pointer(op, right, left) => (right, left, second),
            (_, Type::Pointer(_), _) | (_, _, Type::Pointer(_)) if op.is_comparison() || op == BinaryOp::Sub => {
                let ty = if self.is_null(left) || first.pointee().is_none() { &second } else { &first };
                (self.convert(left, ty), self.convert(right, ty), result(LONG))
            }
            _ => return self.misapplied(op, left, right, span),
        };
        self.node(ExprKind::Binary(op, left, right), ty, span)
    }

    fn moves_pointer(&self, op: BinaryOp, pointer: ExprId, distance: ExprId) -> bool {
        matches!(op, BinaryOp::Add | BinaryOp::Sub)
            && self.unit[pointer].ty.pointee().is_some()
            && self.unit[distance].ty.word().is_some()
    }

    fn misapplied(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let (left, right) = (self.type_name(left), self.type_name(right));
        self.invalid(span, format!("`{}` does not apply to `{left}` and `{right}`", op.spelling()))
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        place: ast::ExprId,
        value: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let (place, value) = (self.operand(place), self.value(value));
        self.write(place, op, value, false, span)
    }

    fn write(&mut self, target: Operand, op: Option<BinaryOp>, value: ExprId, yields_old: bool, span: Span) -> ExprId {
        let (place, ty) = (target.id, self.unit[target.id].ty.clone());
        if !target.is_place && self.is_other(place) {
            return place;
        }
        if let Err(invalid) = self.require_writable(target, span) {
            return invalid;
        }
        let kind = match op {
            _ if self.is_other(place) => return self.load(target),
            _ if self.is_other(value) => return value,
            None => ExprKind::Assign { place, value: self.convert(value, &ty) },
            Some(op) => match self.operand_words(op, place, value) {
                Some((word, other)) => {
                    ExprKind::Update { place, op, word, value: self.widen(value, other), yields_old }
                }
                None if self.moves_pointer(op, place, value) => {
                    ExprKind::Update { place, op, word: LONG, value, yields_old }
                }
                None => return self.misapplied(op, place, value, span),
            },
        };
        self.node(kind, ty, span)
    }

    fn require_writable(&mut self, place: Operand, span: Span) -> Result<(), ExprId> {
        let (ty, at) = (&self.unit[place.id].ty, self.unit[place.id].span);
        let trouble = match ty {
            _ if !place.is_place || place.is_transient => Some("this is a value, which cannot be assigned to"),
            _ if self.context.clause.is_some() => Some("an annotation must not have side effects"),
            Type::Array(..) => Some("an array cannot be assigned to as a whole"),
            _ if place.constant => Some("this is `const`, so it cannot be changed"),
            _ if !self.unit.structs.is_complete(ty) => Some("the size of this value is not known"),
            _ => None,
        };
        if let Some(trouble) = trouble {
            return Err(self.invalid(at, trouble));
        }
        match self.unit.root(place.id) {
            Some(&ExprKind::Local(local)) if self.unit[local].is_input => {
                self.report(read_only::input_error(&self.unit[local].name, span));
                return Err(self.unsupported(span, INVALID));
            }
            Some(&ExprKind::Global(global)) => self.context.facts.global_writes.push((global, span)),
            Some(_) => {}
            None => self.context.facts.writes_through_pointer = true,
        }
        Ok(())
    }

    pub(super) fn comma(&mut self, first: ast::ExprId, second: ast::ExprId, span: Span) -> ExprId {
        let (first, second) = (self.value(first), self.value(second));
        if self.is_other(second) {
            return second;
        }
        self.node(ExprKind::Comma(first, second), self.unit[second].ty.clone(), span)
    }

    pub(super) fn conditional(
        &mut self,
        condition: ast::ExprId,
        then: ast::ExprId,
        otherwise: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let condition = self.condition(condition);
        if matches!(self.ast[then], ast::Expr::Name(name) if self.text(name) == IMPLIES) {
            let (conclusion, holds) = (self.condition(otherwise), self.int(1, span));
            return self.node(ExprKind::Conditional(condition, conclusion, holds), Type::Int(INT), span);
        }
        let (then, otherwise) = (self.value(then), self.value(otherwise));
        let ty = match (&self.unit[then].ty, &self.unit[otherwise].ty) {
            (Type::Other(_), _) => return then,
            (_, Type::Other(_)) => return otherwise,
            (Type::Void, _) | (_, Type::Void) => Type::Void,
            (first, second) => match (first.promoted(), second.promoted()) {
                (Some(first), Some(second)) => Type::Int(common(first, second)),
                _ if self.is_null(then) && second.pointee().is_some() => second.clone(),
                _ if first.pointee().is_some() && second.pointee().is_some_and(|it| it.constant) => second.clone(),
                _ => first.clone(),
            },
        };
        let (then, otherwise) = (self.convert(then, &ty), self.convert(otherwise, &ty));
        self.node(ExprKind::Conditional(condition, then, otherwise), ty, span)
    }
}
