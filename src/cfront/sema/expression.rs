//! Names, literals, places and calls.

use super::conversion::FUNCTION_POINTER;
use super::specifier::FLOATING_POINT;
use super::{Checker, Entity, INVALID};
use crate::cfront::tree::*;
use crate::cfront::types::{LONG, Layout, Qualified, SIZE, StructId, Type};
use crate::diagnostic::Diagnostic;
use crate::ir::Word;
use crate::source::Span;
use rucc_ast::{self as ast, UnaryOp};
use rucc_base::Symbol;
use rucc_lex::{Encoding, IntConstant};
use std::sync::Arc;

/// An expression before it is converted to a value.
#[derive(Clone, Copy)]
pub struct Operand {
    pub id: ExprId,
    pub is_place: bool,
    pub constant: bool,
    pub volatile: bool,
    pub is_bit_field: bool,
    /// Part of a struct value, such as a call's result, which C drops at the end of the full expression.
    pub is_transient: bool,
}

impl From<ExprId> for Operand {
    fn from(id: ExprId) -> Operand {
        Operand { id, is_place: false, constant: false, volatile: false, is_bit_field: false, is_transient: false }
    }
}

impl Operand {
    pub fn qualify(self, ty: Type) -> Qualified {
        Qualified { ty, constant: self.constant, volatile: self.volatile }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn operand(&mut self, expression: ast::ExprId) -> Operand {
        let span = self.span(self.ast.expr_span(expression));
        let value = match self.ast[expression] {
            ast::Expr::Name(name) => return self.name(name, span),
            ast::Expr::Str(text) => return self.string(text, span),
            ast::Expr::Index { base, index } => return self.index(base, index, span),
            ast::Expr::Member { base, name, arrow } => return self.member_access(base, name, arrow, span),
            ast::Expr::Unary { op: UnaryOp::Deref, operand } => {
                let pointer = self.value(operand);
                return self.element(pointer, None, span);
            }
            ast::Expr::CompoundLiteral { ty, init } => return self.compound_literal(ty, init, span),
            ast::Expr::Extension(inner) => return self.operand(inner),
            ast::Expr::Int(literal) => self.literal(&self.ast[literal], span),
            ast::Expr::Char(letter) if self.ast[letter].encoding == Encoding::Plain => {
                self.int(self.ast[letter].value.into(), span)
            }
            ast::Expr::Float(_) => self.unsupported(span, FLOATING_POINT),
            ast::Expr::Call { callee, args } => self.call(callee, &self.ast[args], span),
            ast::Expr::Unary { op, operand } => self.unary(op, operand, span),
            ast::Expr::Binary { op, lhs, rhs } => self.binary(op, lhs, rhs, span),
            ast::Expr::Assign { op, lhs, rhs } => self.assignment(op, lhs, rhs, span),
            ast::Expr::Cond { cond, then: Some(then), otherwise } => self.conditional(cond, then, otherwise, span),
            ast::Expr::Comma { lhs, rhs } => self.comma(lhs, rhs, span),
            ast::Expr::Cast { ty, operand } => {
                let (ty, value) = (self.named_type(ty), self.value(operand));
                self.cast(value, &ty.ty, span)
            }
            ast::Expr::SizeofExpr(operand) => {
                let ty = self.type_of(operand);
                self.measure(&ty.ty, span, |layout| layout.bytes)
            }
            ast::Expr::SizeofType(name) => {
                let ty = self.named_type(name);
                self.measure(&ty.ty, span, |layout| layout.bytes)
            }
            ast::Expr::AlignofType(name) if self.natural_layout => {
                let ty = self.named_type(name);
                self.measure(&ty.ty, span, |layout| layout.alignment)
            }
            ast::Expr::StmtExpr(_) => self.unsupported(span, "a statement inside an expression is not supported"),
            ast::Expr::Generic { .. } => self.unsupported(span, "`_Generic` is not supported"),
            _ => self.unsupported(span, "this kind of expression is not supported"),
        };
        value.into()
    }

    /// The operand is not evaluated, so what it does is forgotten.
    pub(super) fn type_of(&mut self, expression: ast::ExprId) -> Qualified {
        let facts = std::mem::take(&mut self.context.facts);
        let (operand, _) = self.scoped(|this| this.operand(expression));
        self.context.facts = facts;
        let node = &self.unit[operand.id];
        match node.ty {
            Type::Int(word) if operand.is_bit_field || !matches!(word.bits, 8 | 16 | 32 | 64) => {
                Type::Other("the type of a bit-field is not supported").into()
            }
            _ => operand.qualify(node.ty.clone()),
        }
    }

    pub(super) fn measure(&mut self, ty: &Type, span: Span, part: impl Fn(Layout) -> u64) -> ExprId {
        match self.unit.structs.layout(ty) {
            Some(layout) => self.node(ExprKind::Constant(part(layout).into()), Type::Int(SIZE), span),
            _ => self.unsupported(span, "the size of this type is not known to the built-in checker"),
        }
    }

    fn literal(&mut self, literal: &IntConstant, span: Span) -> ExprId {
        let word = match literal.ty.suffix() {
            "" => Some(Word::signed(32)),
            "u" => Some(Word::unsigned(32)),
            "l" | "ll" => Some(LONG),
            "ul" | "ull" => Some(SIZE),
            _ => None,
        };
        match word.filter(|word| !literal.imaginary && literal.value <= word.range().hi as u128) {
            Some(word) => self.node(ExprKind::Constant(literal.value as i128), Type::Int(word), span),
            None => self.unsupported(span, "this constant has no standard integer type"),
        }
    }

    pub(super) fn plain_string(&self, text: ast::StrId) -> Option<&'a [u32]> {
        let literal = &self.ast[text];
        (literal.encoding == Encoding::Plain).then_some(&literal.elements)
    }

    fn string(&mut self, text: ast::StrId, span: Span) -> Operand {
        let Some(letters) = self.plain_string(text) else {
            return self.unsupported(span, "a wide string is not supported").into();
        };
        if !self.has_room_for(letters.len() + 1, span) {
            return self.unsupported(span, INVALID).into();
        }
        let word = Word::signed(8);
        let cells = letters.iter().chain(&[0]).map(|&letter| Datum::Int(word.wrap(letter.into()))).collect();
        let ty = self.sized_array(Type::Int(word), letters.len() + 1, span);
        let ty = Qualified { ty, constant: true, volatile: false };
        let global = self.new_global(Global::STRING, span, ty.clone(), GlobalValue::Cells(cells));
        self.place(ExprKind::Global(global), ty, span)
    }

    pub(super) fn place(&mut self, kind: ExprKind, ty: Qualified, span: Span) -> Operand {
        Operand { is_place: true, constant: ty.constant, volatile: ty.volatile, ..self.node(kind, ty.ty, span).into() }
    }

    pub(super) fn local_place(&mut self, local: LocalId, span: Span) -> Operand {
        self.place(ExprKind::Local(local), self.unit[local].ty.clone(), span)
    }

    fn name(&mut self, name: Symbol, span: Span) -> Operand {
        let value = match self.lookup(name) {
            Some(&Entity::Local(local)) => return self.local_place(local, span),
            Some(&Entity::Global(global)) => {
                return self.place(ExprKind::Global(global), self.unit[global].ty.clone(), span);
            }
            Some(&Entity::Enumerator(value)) => self.int(value, span),
            Some(Entity::Function(_)) => self.unsupported(span, FUNCTION_POINTER),
            Some(&Entity::Unsupported(reason)) => self.unsupported(span, reason),
            Some(Entity::Typedef(_)) => self.invalid(span, format!("`{}` is a type, not a value", self.text(name))),
            None => {
                return self.annotation_name(name, span).unwrap_or_else(|| self.undeclared(name, span, false).into());
            }
        };
        value.into()
    }

    fn compound_literal(&mut self, ty: ast::TypeNameId, init: ast::InitId, span: Span) -> Operand {
        let declared = self.named_type(ty);
        let (ty, values) = self.initialiser(&declared.ty, init, span);
        if !self.unit.structs.is_complete(&ty) {
            return self.invalid(span, "the size of this value is not known").into();
        }
        self.temporary(Qualified { ty, ..declared }, values, span)
    }

    fn temporary(&mut self, ty: Qualified, values: Initialiser, span: Span) -> Operand {
        let local = self.new_local("(literal)", ty.clone());
        self.place(ExprKind::Temporary(local, values), ty, span)
    }

    fn index(&mut self, base: ast::ExprId, index: ast::ExprId, span: Span) -> Operand {
        let base = self.operand(base);
        let (first, second) = (self.load(base), self.value(index));
        let (pointer, index) = if self.unit[second].ty.pointee().is_some() { (second, first) } else { (first, second) };
        let index = self.integer(index, "an index");
        if self.is_other(index) {
            return index.into();
        }
        Operand {
            is_transient: base.is_transient && matches!(self.unit[base.id].ty, Type::Array(..)),
            ..self.element(pointer, Some(index), span)
        }
    }

    fn element(&mut self, pointer: ExprId, index: Option<ExprId>, span: Span) -> Operand {
        match self.unit[pointer].ty.pointee().cloned() {
            None if self.is_other(pointer) => pointer.into(),
            None => {
                let message = format!("this needs an array or a pointer, not `{}`", self.type_name(pointer));
                self.invalid(span, message).into()
            }
            Some(Qualified { ty: Type::Void, .. }) => self.invalid(span, "a `void *` points to no value").into(),
            Some(pointee) => self.place(ExprKind::Element { pointer, index }, pointee, span),
        }
    }

    /// The positions of the anonymous members that lead to a field, and then its own.
    pub(super) fn field(&mut self, id: StructId, name: Symbol, span: Span) -> Result<Vec<usize>, ExprId> {
        let name = self.text(name);
        if let Some(path) = self.unit.structs.path(id, name) {
            return Ok(path);
        }
        let error =
            Diagnostic::error(span, format!("`{}` has no member `{name}`", self.unit.structs.name(&Type::Struct(id))));
        self.report(error.suggesting(name, self.unit.structs.member_names(id)));
        Err(self.unsupported(span, INVALID))
    }

    fn member_access(&mut self, base: ast::ExprId, name: Symbol, arrow: bool, span: Span) -> Operand {
        let mut base = if arrow {
            let pointer = self.value(base);
            self.element(pointer, None, span)
        } else {
            self.operand(base)
        };
        let ty = self.unit[base.id].ty.clone();
        let id = match (self.unit.structs.unsupported(&ty), &ty) {
            (Some(_), Type::Other(_)) => return self.load(base).into(),
            (Some(reason), _) => return self.unsupported(span, reason).into(),
            (None, &Type::Struct(id)) => id,
            (None, _) => {
                let error = Diagnostic::error(span, format!("`{}` has no members", self.type_name(base.id)));
                self.report(if ty.pointee().is_some() { error.with_help("use `->` on a pointer") } else { error });
                return self.unsupported(span, INVALID).into();
            }
        };
        let path = match self.field(id, name, span) {
            Ok(path) => path,
            Err(invalid) => return invalid.into(),
        };
        if !base.is_place {
            base = Operand { is_transient: true, ..self.temporary(ty.into(), vec![(0, base.id)], span) };
        }
        path.into_iter().fold(base, |base, position| self.select(base, position, span))
    }

    fn select(&mut self, base: Operand, position: usize, span: Span) -> Operand {
        let Type::Struct(id) = self.unit[base.id].ty else { unreachable!("a path leads through structs") };
        let field = self.unit.structs.fields(id)[position].clone();
        let member = self.place(ExprKind::Member { base: base.id, offset: field.offset }, field.ty, span);
        let (constant, volatile) = (member.constant || base.constant, member.volatile || base.volatile);
        Operand { constant, volatile, is_bit_field: field.is_bit_field, is_transient: base.is_transient, ..member }
    }

    pub(super) fn address(&mut self, operand: ast::ExprId, span: Span) -> ExprId {
        let place = self.operand(operand);
        if !place.is_place && self.is_other(place.id) {
            return place.id;
        }
        if !place.is_place || place.is_bit_field {
            return self.invalid(span, "this has no address");
        }
        let ty = Type::Pointer(Arc::new(place.qualify(self.unit[place.id].ty.clone())));
        let kind = match self.unit[place.id].kind {
            ExprKind::Element { pointer, index: None } => ExprKind::Convert(pointer),
            ExprKind::Element { pointer, index: Some(index) } => ExprKind::Binary(BinaryOp::Add, pointer, index),
            _ => ExprKind::Address(place.id),
        };
        self.expose(place, |this| this.node(kind, ty, span))
    }

    fn call(&mut self, callee: ast::ExprId, arguments: &[ast::ExprId], span: Span) -> ExprId {
        let name = if let ast::Expr::Name(name) = self.ast[callee] { Some(name) } else { None };
        if let Some(special) = name.and_then(|name| self.special_call(self.text(name), arguments, span)) {
            return special;
        }
        if let Some(&Entity::Function(routine)) = name.and_then(|name| self.lookup(name))
            && let Some(bulk) = self.bulk_call(routine, arguments, span)
        {
            return bulk;
        }
        let values: Vec<ExprId> = arguments.iter().map(|&argument| self.value(argument)).collect();
        if let Some(name) = name.filter(|&name| self.lookup(name).is_none()) {
            return self.undeclared(name, self.span(self.ast.expr_span(callee)), true);
        }
        let Some(&Entity::Function(routine)) = name.and_then(|name| self.lookup(name)) else {
            let callee = self.value(callee);
            return match &self.unit[callee].ty {
                Type::Other(_) => callee,
                Type::Pointer(to) if matches!(to.ty, Type::Function(_)) => self.unsupported(span, FUNCTION_POINTER),
                _ => self
                    .invalid(self.unit[callee].span, format!("this is `{}`, not a function", self.type_name(callee))),
            };
        };
        self.context.facts.calls.push(routine);
        let Routine { name, signature, definition, span: declared, .. } = &self.unit[routine];
        let signature = signature.clone();
        let parameters = signature.parameters.as_deref().unwrap_or_default();
        if signature.variadic || signature.parameters.is_none() && definition.is_none() && !values.is_empty() {
            return self
                .unsupported(span, format!("calling `{name}` is not supported: its parameters are not all listed"));
        }
        if parameters.len() != values.len() {
            let plural = if parameters.len() == 1 { "" } else { "s" };
            let message = format!("`{name}` takes {} argument{plural}, not {}", parameters.len(), values.len());
            self.report(Diagnostic::error(span, message).with_related(*declared, "it is declared here"));
            return self.unsupported(span, INVALID);
        }
        let values = values.into_iter().zip(parameters).map(|(value, ty)| self.convert(value, ty)).collect();
        match signature.result {
            Type::Other(reason) => self.unsupported(span, reason),
            Type::Struct(_) if !self.unit.structs.is_complete(&signature.result) => {
                self.invalid(span, "the size of this function's result is not known")
            }
            _ => self.node(ExprKind::Call(routine, values), signature.result.clone(), span),
        }
    }
}
