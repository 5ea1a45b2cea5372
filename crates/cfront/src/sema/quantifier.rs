//! `__CPROVER_forall` and `__CPROVER_exists`, with the bounds that their text puts on the variable.

use super::{Checker, Entity};
use crate::tree::*;
use crate::types::Type;
use cagen_source::Span;
use rucc_ast as ast;
use rucc_base::Symbol;

impl Checker<'_> {
    pub(super) fn quantifier(&mut self, universal: bool, block: ast::ExprId, span: Span) -> ExprId {
        let parts = self.quantifier_parts(block).filter(|_| self.context.clause.is_some());
        let Some((specs, declarator, name, body)) = parts else {
            return self.unsupported(span, "a quantifier is supported only in a clause, and over one variable");
        };
        let base = self.specifiers(specs);
        let (ty, _) = self.declarator(base, declarator);
        if ty.ty.word().is_none() {
            return self.unsupported(span, "a quantifier is supported only over integers");
        }
        let ((variable, body), locals) = self.scoped(|this| {
            let variable = this.new_local(this.text(name), ty);
            this.declare(name, span, Entity::Local(variable));
            this.context.clause.iter_mut().for_each(|clause| clause.quantified.push(variable));
            (variable, this.condition(body))
        });
        self.locals.extend(locals);
        let mut bounds = Vec::new();
        match self.tree[self.truth(body)].kind {
            ExprKind::Conditional(premise, _, otherwise) if universal && self.is_constant(otherwise, 1) => {
                self.bounds(premise, variable, &mut bounds);
            }
            _ if !universal => self.bounds(body, variable, &mut bounds),
            _ => {}
        }
        self.node(ExprKind::Quantifier { universal, variable, bounds, body }, self.tree.types.int(), span)
    }

    fn quantifier_parts(
        &self,
        block: ast::ExprId,
    ) -> Option<(ast::DeclSpecsId, ast::DeclaratorId, Symbol, ast::ExprId)> {
        let ast::Expr::StmtExpr(block) = self.ast[block] else { return None };
        let ast::Stmt::Compound(list) = self.ast[block] else { return None };
        let &[first, second] = &self.ast[list] else { return None };
        let (ast::Stmt::Decl(first), ast::Stmt::Expr(body)) = (self.ast[first], self.ast[second]) else { return None };
        let ast::Decl::Var { specs, declarators } = self.ast[first] else { return None };
        let &[ast::InitDeclarator { declarator, init: None, .. }] = &self.ast[declarators] else { return None };
        Some((specs, declarator, self.ast[declarator].name?, body))
    }

    /// `condition` without its conversion to `bool`.
    fn truth(&self, condition: ExprId) -> ExprId {
        match self.tree[condition] {
            Expr { kind: ExprKind::Convert(inner, _), ty: Type::Bool, .. } => self.truth(inner),
            _ => condition,
        }
    }

    fn is_constant(&self, expression: ExprId, value: i128) -> bool {
        matches!(self.tree[expression].kind, ExprKind::Constant(found) if found == value)
    }

    /// Collects comparisons `variable op bound` that follow from `condition`, and with `!=` its other conjuncts.
    fn bounds(&self, condition: ExprId, variable: LocalId, bounds: &mut Vec<(BinaryOp, ExprId)>) {
        use BinaryOp::{Ge, Gt, Le, Lt};
        match self.tree[self.truth(condition)].kind {
            ExprKind::Conditional(first, second, otherwise) if self.is_constant(otherwise, 0) => {
                self.bounds(first, variable, bounds);
                self.bounds(second, variable, bounds);
            }
            // It may guard the evaluation of a later bound.
            _ if self.is_free_of(condition, variable) => bounds.push((BinaryOp::Ne, condition)),
            ExprKind::Binary(op @ (Lt | Le | Gt | Ge), left, right) => {
                let mirrored = match op {
                    Lt => Gt,
                    Le => Ge,
                    Gt => Lt,
                    _ => Le,
                };
                for (op, side, bound) in [(op, left, right), (mirrored, right, left)] {
                    if self.is_variable(side, variable, matches!(op, Lt | Le)) && self.is_free_of(bound, variable) {
                        bounds.push((op, bound));
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether `value` is the variable or, if `may_grow`, the variable with negative values made large.
    fn is_variable(&self, value: ExprId, variable: LocalId, may_grow: bool) -> bool {
        match self.tree[value].kind {
            ExprKind::Load(place) => matches!(self.tree[place].kind, ExprKind::Local(local) if local == variable),
            ExprKind::Convert(inner, _) => {
                self.tree[inner].ty.word().zip(self.tree[value].ty.word()).is_some_and(|(from, to)| {
                    let keeps = from.range().within(to.range()) || may_grow && from.range().hi <= to.range().hi;
                    keeps && self.is_variable(inner, variable, may_grow)
                })
            }
            _ => false,
        }
    }

    fn is_free_of(&self, value: ExprId, variable: LocalId) -> bool {
        match self.tree[value].kind {
            ExprKind::Constant(_) | ExprKind::Global(_) => true,
            ExprKind::Local(local) => local != variable,
            ExprKind::Binary(_, left, right) => self.is_free_of(left, variable) && self.is_free_of(right, variable),
            ExprKind::Load(inner)
            | ExprKind::Not(inner)
            | ExprKind::Convert(inner, _)
            | ExprKind::Member { base: inner, .. }
            | ExprKind::Element { pointer: inner, index: None } => self.is_free_of(inner, variable),
            _ => false,
        }
    }
}
