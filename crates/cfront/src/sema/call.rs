//! Calls, and the arguments that `...` stands for.

use super::{Checker, Entity, INVALID};
use crate::target::Rank;
use crate::tree::*;
use crate::types::{Precision, Signature, SignatureId, Type};
use cagen_ir::Word;
use cagen_source::{Diagnostic, Span};
use rucc_ast as ast;
use rucc_base::Symbol;

impl Checker<'_> {
    pub(super) fn function_address(&mut self, routine: RoutineId, signature: SignatureId, span: Span) -> ExprId {
        self.context.facts.calls.push(routine);
        self.node(ExprKind::Function(routine), Type::pointer_to(Type::Function(signature)), span)
    }

    pub(super) fn call(&mut self, callee: ast::ExprId, arguments: &[ast::ExprId], span: Span) -> ExprId {
        let name = if let ast::Expr::Name(name) = self.ast[callee] { Some(name) } else { None };
        let at = self.span(self.ast.expr_span(callee));
        if let Some(text) = name.map(|name| self.text(name))
            && let Some(special) =
                self.special_call(text, arguments, span).or_else(|| self.builtin(text, arguments, span))
        {
            return special;
        }
        let callee = match name.map(|name| (name, self.lookup(name))) {
            Some((_, Some(&Entity::Function(routine, signature)))) => self.function_address(routine, signature, at),
            Some((name, None)) => self.implicit_function(name, at).unwrap_or_else(|| self.undeclared(name, at, true)),
            _ => self.value(callee),
        };
        let values = arguments.iter().map(|&argument| self.value(argument)).collect();
        match self.tree[callee].ty.pointee().map(|pointee| &pointee.ty) {
            Some(&Type::Function(signature)) => self.apply(callee, signature, values, span),
            _ if self.is_other(callee) => callee,
            _ => self.invalid(at, format!("this is `{}`, not a function", self.type_name(callee))),
        }
    }

    fn apply(&mut self, callee: ExprId, signature: SignatureId, mut values: Vec<ExprId>, span: Span) -> ExprId {
        let Signature { result, parameters, variadic } = self.tree.types.signature(signature).clone();
        if let Some(count) = parameters.as_ref().map(Vec::len)
            && (values.len() < count || values.len() > count && !variadic)
        {
            let takes = format!("takes {count} argument{}, not {}", if count == 1 { "" } else { "s" }, values.len());
            self.report(match self.tree[callee].kind {
                ExprKind::Function(routine) => {
                    Diagnostic::error(span, format!("`{}` {takes}", self.tree[routine].name))
                        .with_related(self.tree[routine].span, "it is declared here")
                }
                _ => Diagnostic::error(span, format!("this function {takes}")),
            });
            return self.unsupported(span, INVALID);
        }
        for (position, value) in values.iter_mut().enumerate() {
            *value = match (parameters.as_ref().and_then(|it| it.get(position)), &self.tree[*value].ty) {
                (Some(ty), _) => self.convert(*value, ty),
                (None, Type::Float(Precision::Float)) => self.widen(*value, &Type::Float(Precision::Double)),
                (None, Type::Void) => self.invalid(self.tree[*value].span, "this has no value"),
                (None, ty) => self.widen(*value, &self.tree.types.promoted(ty)),
            };
        }
        match self.obstacle(&result) {
            Some(reason) => self.unsupported(span, reason),
            None if result != Type::Void && !self.tree.types.is_complete(&result) => {
                self.invalid(span, "the size of this function's result is not known")
            }
            None => self.node(ExprKind::Call(callee, values), result, span),
        }
    }

    /// A function that gcc knows without a declaration.
    fn implicit_function(&mut self, name: Symbol, span: Span) -> Option<ExprId> {
        let text = self.text(name);
        let (_, letters) = Library::named(text).filter(|_| text.starts_with("__"))?;
        let types = &self.tree.types;
        let ty = |letter: char| {
            let rank = match letter.to_ascii_lowercase() {
                'v' => return Some(Type::Void),
                'p' => return Some(Type::pointer_to(Type::Void)),
                'z' => return Some(types.size_t()),
                'f' => return Some(Type::Float(Precision::Float)),
                'd' => return Some(Type::Float(Precision::Double)),
                'i' => Rank::Int,
                'l' => Rank::Long,
                'x' => Rank::LongLong,
                digit => return Some(types.integer(types.model.exact(Word::unsigned(8 * digit.to_digit(10)? as u8))?)),
            };
            Some(types.integer(if letter.is_uppercase() { rank.unsigned() } else { rank.signed() }))
        };
        let mut listed = letters.chars().filter_map(ty);
        let signature =
            Signature { result: listed.next()?, parameters: Some(listed.collect()), variadic: letters.ends_with('.') };
        let signature = self.tree.types.add_signature(signature);
        let routine = self.new_routine(text, span, signature, Linkage::External);
        Some(self.function_address(routine, signature, span))
    }

    /// A `va_list` holds the position of the next argument among all the unnamed ones of the run.
    pub(super) fn variadic(&mut self, operation: ast::Expr, span: Span) -> ExprId {
        let (list, value) = match operation {
            ast::Expr::VaArg { list, ty } => {
                let (list, one, ty) = (self.operand(list), self.int(1, span), self.named_type(ty).ty);
                let position = self.write(list, Some(BinaryOp::Add), one, true, span);
                let position = self.integer(position, "a `va_list`");
                return match self.obstacle(&ty) {
                    Some(reason) => self.unsupported(span, reason),
                    None => self.node(ExprKind::Intrinsic(Intrinsic::Argument, vec![position]), ty, span),
                };
            }
            ast::Expr::VaStart { list, .. } => (
                list,
                self.node(ExprKind::Intrinsic(Intrinsic::FirstArgument, Vec::new()), self.tree.types.size_t(), span),
            ),
            ast::Expr::VaCopy { dst, src } => (dst, self.value(src)),
            _ => return self.nothing(span),
        };
        let list = self.operand(list);
        let write = self.write(list, None, value, false, span);
        self.widen(write, &Type::Void)
    }

    pub(super) fn nothing(&mut self, span: Span) -> ExprId {
        self.number(0, Type::Void, span)
    }
}
