//! The operators, with C's promotions and conversions made explicit.

use super::expression::Operand;
use super::{Checker, INVALID};
use crate::read::IMPLIES;
use crate::read_only;
use crate::tree::*;
use crate::types::{Qualified, Type};
use cagen_declaration::Role;
use cagen_source::Span;
use rucc_ast::{self as ast, UnaryOp};

/// Absent for `&&` and `||`.
fn operator(op: ast::BinaryOp) -> Option<BinaryOp> {
    use BinaryOp::*;
    let all = [Mul, Div, Rem, Add, Sub, Shl, Shr, Lt, Gt, Le, Ge, Eq, Ne, BitAnd, BitXor, BitOr];
    all.into_iter().find(|ours| ours.spelling() == op.spelling())
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: ast::ExprId, span: Span) -> ExprId {
        match op {
            UnaryOp::AddrOf => return self.address(operand, span),
            UnaryOp::Not => {
                let condition = self.condition(operand);
                return self.node(ExprKind::Not(condition), self.tree.types.int(), span);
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
        match (&self.tree[value].ty, op) {
            (Type::Float(_), UnaryOp::Plus) => return value,
            (ty @ Type::Float(_), UnaryOp::Minus) => return self.node(ExprKind::Negate(value), ty.clone(), span),
            _ => {}
        }
        let value = self.integer(value, &format!("the operand of `{}`", op.spelling()));
        let ty = self.tree.types.promoted(&self.tree[value].ty);
        let value = self.widen(value, &ty);
        let kind = match op {
            _ if self.is_other(value) => return value,
            UnaryOp::Minus => ExprKind::Binary(BinaryOp::Sub, self.number(0, ty.clone(), span), value),
            UnaryOp::BitNot => ExprKind::Binary(BinaryOp::BitXor, value, self.number(-1, ty.clone(), span)),
            _ => return value,
        };
        self.node(kind, ty, span)
    }

    pub(super) fn binary(&mut self, op: ast::BinaryOp, left: ast::ExprId, right: ast::ExprId, span: Span) -> ExprId {
        let Some(op) = operator(op) else {
            let (left, right, is_or) = (self.condition(left), self.condition(right), op == ast::BinaryOp::LogOr);
            let decided = self.number(is_or.into(), Type::Bool, span);
            let (then, otherwise) = if is_or { (decided, right) } else { (right, decided) };
            return self.node(ExprKind::Conditional(left, then, otherwise), self.tree.types.int(), span);
        };
        let (left, right) = (self.value(left), self.value(right));
        self.operation(op, left, right, span)
    }

    /// The types that an operator on numbers converts its operands to.
    fn operand_types(&self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<(Type, Type)> {
        use BinaryOp::*;
        let (types, left, right) = (&self.tree.types, &self.tree[left].ty, &self.tree[right].ty);
        let common = types.common(left, right)?;
        match op {
            Rem | Shl | Shr | BitAnd | BitXor | BitOr if common.word().is_none() => None,
            Shl | Shr => Some((types.promoted(left), types.promoted(right))),
            _ => Some((common.clone(), common)),
        }
    }

    pub(super) fn operation(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let (first, second) = (self.tree[left].ty.clone(), self.tree[right].ty.clone());
        let (left, right, ty) = match (self.operand_types(op, left, right), &first, &second) {
            (_, Type::Other(_), _) => return left,
            (_, _, Type::Other(_)) => return right,
            (Some((ty, other)), ..) => (self.widen(left, &ty), self.widen(right, &other), ty),
            _ if self.moves_pointer(op, left, right) => (left, right, first),
            _ if op == BinaryOp::Add && self.moves_pointer(op, right, left) => (right, left, second),
            (_, Type::Pointer(_), Type::Pointer(_)) if op.is_comparison() || op == BinaryOp::Sub => {
                (left, right, self.tree.types.integer(self.tree.types.model.ptrdiff_t()))
            }
            (_, ty @ Type::Pointer(_), _) | (_, _, ty @ Type::Pointer(_)) if op.is_comparison() => {
                (self.widen(left, ty), self.widen(right, ty), Type::Bool)
            }
            _ => return self.misapplied(op, left, right, span),
        };
        let ty = if op.is_comparison() { self.tree.types.int() } else { ty };
        self.node(ExprKind::Binary(op, left, right), ty, span)
    }

    fn moves_pointer(&self, op: BinaryOp, pointer: ExprId, distance: ExprId) -> bool {
        matches!(op, BinaryOp::Add | BinaryOp::Sub)
            && self.tree[pointer].ty.pointee().is_some()
            && self.tree[distance].ty.word().is_some()
    }

    fn misapplied(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let (left, right) = (self.type_name(left), self.type_name(right));
        self.invalid(span, format!("`{}` does not apply to `{left}` and `{right}`", op.spelling()))
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<ast::BinaryOp>,
        place: ast::ExprId,
        value: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let (place, value) = (self.operand(place), self.value(value));
        self.write(place, op.and_then(operator), value, false, span)
    }

    pub(super) fn write(
        &mut self,
        target: Operand,
        op: Option<BinaryOp>,
        value: ExprId,
        yields_old: bool,
        span: Span,
    ) -> ExprId {
        let (place, ty) = (target.id, self.tree[target.id].ty.clone());
        if !target.is_place() && self.is_other(place) {
            return place;
        }
        if let Err(invalid) = self.require_writable(target, span) {
            return invalid;
        }
        let kind = match op {
            _ if self.obstacle(&ty).is_some() => return self.load(target),
            _ if self.is_other(value) => return value,
            None => ExprKind::Assign { place, value: self.convert(value, &ty) },
            Some(op) => match self.operand_types(op, place, value) {
                Some((operand, other)) => {
                    ExprKind::Update { place, op, operand, value: self.widen(value, &other), yields_old }
                }
                None if self.moves_pointer(op, place, value) => {
                    ExprKind::Update { place, op, operand: ty.clone(), value, yields_old }
                }
                None => return self.misapplied(op, place, value, span),
            },
        };
        self.node(kind, ty, span)
    }

    fn require_writable(&mut self, place: Operand, span: Span) -> Result<(), ExprId> {
        let (ty, at) = (&self.tree[place.id].ty, self.tree[place.id].span);
        let trouble = match ty {
            _ if !place.is_place() || place.is_transient => Some("this is a value, which cannot be assigned to"),
            _ if self.context.clause.is_some() => Some("an annotation must not have side effects"),
            Type::Array(..) => Some("an array cannot be assigned to as a whole"),
            _ if place.qualifiers.constant => Some("this is `const`, so it cannot be changed"),
            _ if !self.tree.types.is_complete(ty) => Some("the size of this value is not known"),
            _ => None,
        };
        if let Some(trouble) = trouble {
            return Err(self.invalid(at, trouble));
        }
        if let Some(&ExprKind::Global(global)) = self.tree.root(place.id)
            && self.tree[global].storage == Storage::Variable(Role::Input)
        {
            self.report(read_only::input_error(&self.tree[global].name, span));
            return Err(self.unsupported(span, INVALID));
        }
        self.note_write(place.id);
        Ok(())
    }

    pub(super) fn note_write(&mut self, place: ExprId) {
        self.context.facts.writes.extend(self.tree.written_region(place));
        self.context.facts.writes_through_pointer |= self.tree.root(place).is_none();
    }

    pub(super) fn comma(&mut self, first: ast::ExprId, second: ast::ExprId, span: Span) -> ExprId {
        let (first, second) = (self.value(first), self.value(second));
        self.then(first, second, span)
    }

    pub(super) fn then(&mut self, first: ExprId, second: ExprId, span: Span) -> ExprId {
        if self.is_other(second) {
            return second;
        }
        self.node(ExprKind::Comma(first, second), self.tree[second].ty.clone(), span)
    }

    pub(super) fn conditional(
        &mut self,
        condition: ast::ExprId,
        then: Option<ast::ExprId>,
        otherwise: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let Some(then) = then else {
            let first = self.value(condition);
            let (save, first) = self.saved(first);
            let (condition, otherwise) = (self.widen(first, &Type::Bool), self.value(otherwise));
            let choice = self.choice(condition, first, otherwise, span);
            return self.then(save, choice, span);
        };
        let condition = self.condition(condition);
        if matches!(self.ast[then], ast::Expr::Name(name) if self.text(name) == IMPLIES) {
            let (conclusion, holds) = (self.condition(otherwise), self.int(1, span));
            return self.node(ExprKind::Conditional(condition, conclusion, holds), self.tree.types.int(), span);
        }
        let (then, otherwise) = (self.value(then), self.value(otherwise));
        self.choice(condition, then, otherwise, span)
    }

    /// An expression that keeps `value` in a new local, and one that reads it from there.
    pub(super) fn saved(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let Expr { ty, span, .. } = &self.tree[value];
        let (span, local) = (*span, self.new_local("(operand)", ty.clone().into()));
        let (save, place) = (self.add(Stmt::Declare(local, Some(value.into()))), self.local_place(local, span));
        (self.node(ExprKind::Statement(save, None), Type::Void, span), self.load(place))
    }

    pub(super) fn choice(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId, span: Span) -> ExprId {
        let ty = match (&self.tree[then].ty, &self.tree[otherwise].ty) {
            (Type::Other(_), _) => return then,
            (_, Type::Other(_)) => return otherwise,
            (Type::Void, _) | (_, Type::Void) => Type::Void,
            (_, second @ Type::Pointer(_)) if self.is_null(then) => second.clone(),
            (Type::Pointer(first), Type::Pointer(second)) if !self.is_null(otherwise) => {
                let mut pointee = Qualified::clone(if second.ty == Type::Void { second } else { first });
                pointee.qualifiers.constant = first.qualifiers.constant || second.qualifiers.constant;
                pointee.qualifiers.volatile = first.qualifiers.volatile || second.qualifiers.volatile;
                Type::pointer_to(pointee)
            }
            (first, second) => self.tree.types.common(first, second).unwrap_or_else(|| first.clone()),
        };
        let (then, otherwise) = (self.widen(then, &ty), self.widen(otherwise, &ty));
        self.node(ExprKind::Conditional(condition, then, otherwise), ty, span)
    }
}
