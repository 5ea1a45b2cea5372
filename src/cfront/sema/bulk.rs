//! Calls of `memset`, `memcpy` and `memmove`. Their pointers keep the types that they have before they become `void *`.

use super::Checker;
use super::expression::Operand;
use crate::cfront::tree::*;
use crate::cfront::types::{Qualified, SIZE, Type};
use crate::ir::Word;
use crate::source::Span;
use rucc_ast as ast;

impl Checker<'_> {
    /// Checks the call if it is one of these.
    pub(super) fn bulk_call(&mut self, routine: RoutineId, arguments: &[ast::ExprId], span: Span) -> Option<ExprId> {
        let Routine { name, is_library: true, .. } = &self.unit[routine] else { return None };
        let (name @ ("memset" | "memcpy" | "memmove"), &[to, from, size]) = (name.as_str(), arguments) else {
            return None;
        };
        let (fills, may_overlap) = (name == "memset", name == "memmove");
        self.context.facts.writes_through_pointer = true;
        let to = self.typed_pointer(to);
        let (from, source) = if fills {
            let byte = self.value(from);
            let byte = self.widen(byte, Word::unsigned(8));
            (byte, Source::Byte(byte))
        } else {
            let pointer = self.typed_pointer(from);
            (pointer, Source::Copy { pointer, may_overlap })
        };
        let pointee = |pointer: ExprId| self.unit[pointer].ty.pointee().map(|it| it.ty.clone());
        let (element, copied) = (pointee(to), pointee(from));
        let size = self.size(size, element.as_ref());
        if let Some(unsupported) = [to, from].into_iter().find(|&it| self.is_other(it)) {
            return Some(unsupported);
        }
        if !fills && element != copied {
            let (from, to) = (self.type_name(from), self.type_name(to));
            return Some(self.unsupported(span, format!("copying from `{from}` to `{to}` is not supported")));
        }
        Some(self.node(ExprKind::Bulk(Bulk { routine, to, source, size }), untyped_pointer(), span))
    }

    /// Casts are looked through, and `&array` is taken for `array`.
    fn typed_pointer(&mut self, argument: ast::ExprId) -> ExprId {
        let value = match self.ast[argument] {
            ast::Expr::Cast { ty, operand } => {
                let (ty, value) = (self.named_type(ty).ty, self.value(operand));
                let keeps_address = ty.pointee().is_some() && self.unit[value].ty.pointee().is_some();
                if keeps_address { value } else { self.cast(value, &ty, self.span(self.ast.expr_span(argument))) }
            }
            _ => self.value(argument),
        };
        match self.unit[value] {
            Expr { kind: ExprKind::Address(place), .. } if matches!(self.unit[place].ty, Type::Array(..)) => {
                self.load(Operand { is_place: true, ..place.into() })
            }
            Expr { ty: Type::Pointer(_) | Type::Other(_), .. } => value,
            _ => self.convert(value, &untyped_pointer()),
        }
    }

    /// A `sizeof` of the element or of an array of it is understood even where the size in bytes is not known.
    fn size(&mut self, size: ast::ExprId, element: Option<&Type>) -> Size {
        let measured = match self.ast[size] {
            ast::Expr::SizeofExpr(operand) => self.type_of(operand).ty,
            ast::Expr::SizeofType(name) => self.named_type(name).ty,
            _ => {
                let bytes = self.value(size);
                return Size::Bytes(self.widen(bytes, SIZE));
            }
        };
        match &measured {
            Type::Struct(_) if Some(&measured) == element => Size::Elements(1),
            Type::Array(inner, length @ 1..) if matches!(**inner, Type::Struct(_)) && Some(&**inner) == element => {
                Size::Elements(*length)
            }
            _ => Size::Bytes(self.measure(&measured, self.span(self.ast.expr_span(size)), |layout| layout.bytes)),
        }
    }
}

fn untyped_pointer() -> Type {
    Type::Pointer(Qualified::from(Type::Void).into())
}
