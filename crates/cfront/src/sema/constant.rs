//! Constant expressions, and the constants that contracts may use.

use super::{Checker, Declared, Entity, INVALID};
use crate::symex::{self, NotConstant};
use crate::tree::*;
use crate::{FaultKind, NamedValue, read};
use rucc_ast::{self as ast, Ast};
use rucc_base::Symbol;
use std::collections::BTreeMap;

impl<'a> Checker<'a> {
    /// The value of an integer constant expression. Where there is none, an error has been reported, or the
    /// expression is valid C that is not supported.
    pub(super) fn constant(&mut self, expression: ast::ExprId, role: &str) -> Option<i128> {
        let value = self.value(expression);
        let value = self.integer(value, role);
        symex::constant(self.tree, value).map_err(|why| self.not_constant(why, role)).ok()
    }

    /// Reports `why`, unless it only says that something is not supported. Returns a reason for giving up.
    pub(super) fn not_constant(&mut self, why: NotConstant, role: &str) -> String {
        match why {
            NotConstant::Varies(span) => self.error(span, format!("{role} must be constant")),
            NotConstant::Fault(fault) if fault.kind == FaultKind::Error => self.error(fault.span, fault.message),
            NotConstant::Fault(fault) => return fault.message,
        }
        INVALID.to_owned()
    }

    pub(super) fn static_assertion(&mut self, condition: ast::ExprId) {
        if self.constant(condition, "the condition of a static assertion") == Some(0) {
            self.findings.fails_static_assertion = true;
            self.error(self.span(self.ast.expr_span(condition)), "this static assertion fails");
        }
    }

    /// Whether it may write or divide. Errs toward yes.
    pub(super) fn has_effects(&self, expression: ast::ExprId) -> bool {
        use ast::{Expr::*, UnaryOp::*};
        match self.ast[expression] {
            Name(_) | Int(_) | Char(_) | Float(_) | Offsetof { .. } | SizeofExpr(_) | SizeofType(_) => false,
            Unary { op: PreInc | PostInc | PreDec | PostDec, .. } => true,
            Binary { op: ast::BinaryOp::Div | ast::BinaryOp::Rem, rhs, .. } if !matches!(self.ast[rhs], Int(_)) => true,
            Unary { operand, .. } | Cast { operand, .. } | Member { base: operand, .. } => self.has_effects(operand),
            Binary { lhs, rhs, .. } | Index { base: lhs, index: rhs } => self.has_effects(lhs) || self.has_effects(rhs),
            Cond { cond, then, otherwise } => then.into_iter().chain([cond, otherwise]).any(|it| self.has_effects(it)),
            _ => true,
        }
    }

    pub(super) fn parse_macros(&self) -> Vec<(Symbol, Ast)> {
        let parse = |(name, tokens): &(Symbol, rucc_lex::Tokens)| {
            let names = tokens.tokens.iter().filter_map(|token| token.ident());
            let types: Vec<_> = names.filter(|&name| matches!(self.lookup(name), Some(Entity::Typedef(_)))).collect();
            Some((*name, read::parse_macro(tokens, &self.syntax.interner, &types)?))
        };
        self.syntax.macros.iter().filter_map(parse).collect()
    }

    /// The enumerators, and the `const` variables and macros that are numbers.
    pub(super) fn constants(mut self, macros: &'a [(Symbol, Ast)]) -> BTreeMap<String, NamedValue> {
        let named = self.declared.iter().filter_map(|it| Some((self.named_constant(it)?, it.name)));
        let mut constants: BTreeMap<_, _> = named.map(|(value, name)| (self.text(name).to_owned(), value)).collect();
        let errors = std::mem::take(&mut self.findings.errors);
        for (name, ast) in macros {
            constants.extend(self.macro_value(ast).map(|value| (self.text(*name).to_owned(), value)));
        }
        self.findings.errors = errors;
        constants
    }

    fn named_constant(&self, declared: &Declared) -> Option<NamedValue> {
        match *self.lookup(declared.name)? {
            Entity::Enumerator(value, _) => Some((value, None)),
            Entity::Global(global, _) => match &self.tree[global] {
                Global { ty, value: GlobalValue::Given(Initialiser { values, .. }), .. }
                    if ty.ty.is_arithmetic() && ty.qualifiers.constant && !ty.qualifiers.volatile =>
                {
                    self.named_value(values.first()?.value)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn macro_value(&mut self, ast: &'a Ast) -> Option<NamedValue> {
        let &[declaration] = ast.top_level() else { return None };
        let ast::Decl::Var { declarators, .. } = ast[declaration] else { return None };
        let ast::Init::Expr(expression) = ast[ast[declarators].first()?.init?] else { return None };
        self.ast = ast;
        self.findings.errors.clear();
        let (value, _) = self.scoped(|this| this.value(expression));
        self.findings.errors.is_empty().then(|| self.named_value(value))?
    }

    fn named_value(&self, value: ExprId) -> Option<NamedValue> {
        let ty = Some(&self.tree[value].ty).filter(|ty| ty.is_arithmetic())?;
        Some((symex::constant(self.tree, value).ok()?, self.tree.types.format(ty)))
    }
}
