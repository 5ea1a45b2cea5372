//! Types, as specifiers and declarators spell them.

use super::{Checker, Entity, INVALID};
use crate::cfront::limits::{MAX_NESTING, MAX_OBJECT_CELLS};
use crate::cfront::symex::{self, NotConstant};
use crate::cfront::types::*;
use crate::ir::Word;
use crate::source::Span;
use rucc_ast::{self as ast, ArraySize, Derived, ParamKind, Quals, Scalar, TypeSpec};
use rucc_base::Symbol;
use std::sync::Arc;

pub const FLOATING_POINT: &str = "floating-point arithmetic is not supported";
pub const VARIABLE_LENGTH: &str = "an array whose length is not a supported constant is not supported";
const EXOTIC_TYPE: &str = "this type is not supported";

#[derive(Clone)]
pub struct Parameter {
    pub name: Option<Symbol>,
    pub span: Span,
    pub ty: Qualified,
    pub is_restrict: bool,
}

fn qualify(ty: Qualified, quals: Quals) -> Qualified {
    Qualified {
        constant: ty.constant || quals.has(Quals::CONST),
        volatile: ty.volatile || quals.has(Quals::VOLATILE),
        ty: if quals.has(Quals::ATOMIC) { Type::Other(EXOTIC_TYPE) } else { ty.ty },
    }
}

/// No pointer to a function is followed, so all are alike. Their signatures could nest, and grow exponentially.
fn pointer_to(mut pointee: Qualified) -> Qualified {
    if let Type::Function(signature) = &mut pointee.ty {
        *signature = Arc::new(Signature::UNSTATED);
    }
    Type::Pointer(Arc::new(pointee)).into()
}

impl Checker<'_> {
    pub(super) fn named_type(&mut self, name: ast::TypeNameId) -> Qualified {
        let base = self.specifiers(self.ast[name].specs);
        self.declarator(base, self.ast[name].declarator).0
    }

    pub(super) fn specifiers(&mut self, specs: ast::DeclSpecsId) -> Qualified {
        let specs = &self.ast[specs];
        let span = self.span(specs.span);
        self.natural_layout &= specs.align.is_none();
        let ty = match specs.ty {
            TypeSpec::None => self.invalid_type(span, "a type is missing here").into(),
            TypeSpec::Builtin(words) => match words.resolve() {
                Some(basic) if basic.complexity == ast::Complexity::Real => scalar(basic.scalar).into(),
                Some(_) => Type::Other(FLOATING_POINT).into(),
                None => self.invalid_type(span, "these words do not make a type").into(),
            },
            TypeSpec::Record { kind, tag, fields, .. } => self.record(kind, tag, fields, span).into(),
            TypeSpec::Enum { tag, enumerators, underlying, attrs } => {
                let is_plain = underlying.is_none() && attrs.is_empty() && specs.attrs.is_empty();
                self.enumeration(tag, enumerators, is_plain, span).into()
            }
            TypeSpec::Typedef(name) => match self.lookup(name) {
                Some(Entity::Typedef(ty)) => ty.clone(),
                _ => self.invalid_type(span, format!("`{}` is not a type", self.text(name))).into(),
            },
            TypeSpec::Typeof { unqual: false, operand: ast::TypeofArg::Type(name) } => self.named_type(name),
            TypeSpec::Typeof { unqual: false, operand: ast::TypeofArg::Expr(operand) } => self.type_of(operand),
            _ => Type::Other(EXOTIC_TYPE).into(),
        };
        qualify(ty, specs.quals)
    }

    pub(super) fn invalid_type(&mut self, span: Span, message: impl Into<String>) -> Type {
        self.error(span, message);
        Type::Other(INVALID)
    }

    /// The declared type and, for a function, its parameters.
    pub(super) fn declarator(&mut self, base: Qualified, id: ast::DeclaratorId) -> (Qualified, Vec<Parameter>) {
        let declarator = self.ast[id];
        self.derive(base, &self.ast[declarator.derived], self.span(declarator.span))
    }

    fn derive(&mut self, mut ty: Qualified, steps: &[Derived], span: Span) -> (Qualified, Vec<Parameter>) {
        let mut parameters = Vec::new();
        for step in steps.iter().rev() {
            ty = match *step {
                _ if ty.ty.depth() > MAX_NESTING => self
                    .invalid_type(span, format!("this type is nested past the limit of {MAX_NESTING} levels"))
                    .into(),
                Derived::Pointer { quals, .. } => qualify(pointer_to(ty), quals),
                Derived::Array { size, .. } => Qualified { ty: self.array(ty.ty, size, span), ..ty },
                Derived::Function { .. } if matches!(ty.ty, Type::Array(..) | Type::Function(_)) => {
                    self.invalid_type(span, "a function cannot return an array or a function").into()
                }
                Derived::Function { params, variadic, kind } => {
                    (parameters, _) =
                        self.scoped(|this| this.ast[params].iter().map(|it| this.parameter(it)).collect());
                    if let [Parameter { name: None, ty: Qualified { ty: Type::Void, .. }, .. }] = parameters[..] {
                        parameters.clear();
                    }
                    let types = parameters.iter().map(|parameter| parameter.ty.ty.clone()).collect();
                    let types = (kind != ParamKind::Empty).then_some(types);
                    Type::Function(Arc::new(Signature { result: ty.ty, parameters: types, variadic })).into()
                }
            };
        }
        (ty, parameters)
    }

    fn parameter(&mut self, parameter: &ast::Param) -> Parameter {
        let (declarator, span) = (self.ast[parameter.declarator], self.span(parameter.span));
        let old_style = || Type::Other("a parameter list in the old style is not supported").into();
        let base = parameter.specs.map_or_else(old_style, |specs| self.specifiers(specs));
        let ty = match &self.ast[declarator.derived] {
            [Derived::Array { quals, size, .. }, rest @ ..] => {
                self.skip_length(*size, span);
                qualify(pointer_to(self.derive(base, rest, span).0), *quals)
            }
            steps => match self.derive(base, steps, span).0 {
                Qualified { ty: Type::Array(element, _), constant, volatile } => {
                    pointer_to(Qualified { ty: (*element).clone(), constant, volatile })
                }
                function @ Qualified { ty: Type::Function(_), .. } => pointer_to(function),
                plain => plain,
            },
        };
        if let Some(name) = declarator.name {
            self.declare(name, span, Entity::Unsupported(VARIABLE_LENGTH));
        }
        let is_restrict = matches!(&self.ast[declarator.derived],
            [Derived::Pointer { quals, .. } | Derived::Array { quals, .. }, ..] if quals.has(Quals::RESTRICT));
        Parameter { name: declarator.name, span, ty, is_restrict }
    }

    fn array(&mut self, element: Type, size: ArraySize, span: Span) -> Type {
        if !self.unit.structs.is_complete(&element) {
            return self.invalid_type(span, "the elements of this array have no known size");
        }
        let length = match size {
            ArraySize::Unspecified => return Type::Array(Arc::new(element), 0),
            ArraySize::Star => return Type::Other(VARIABLE_LENGTH),
            ArraySize::Expr(size) => self.value(size),
        };
        let length = self.integer(length, "the length of an array");
        match symex::constant(&self.unit, length).inspect_err(|_| self.skip_length(size, span)) {
            Ok(..0) => self.invalid_type(self.unit[length].span, "the length of an array cannot be negative"),
            Ok(0) => Type::Other("an array of length 0 is not supported"),
            Ok(length) => self.sized_array(element, length as usize, span),
            Err(NotConstant::Varies(_)) if !self.names.at_file_scope() => Type::Other(VARIABLE_LENGTH),
            Err(why) => {
                self.not_constant(why, "the length of an array");
                Type::Other(VARIABLE_LENGTH)
            }
        }
    }

    /// Notes a length that a compiler evaluates and that we do not.
    fn skip_length(&mut self, size: ArraySize, span: Span) {
        if matches!(size, ArraySize::Expr(length) if self.has_effects(length)) {
            self.context.lost_effects = Some(span);
        }
    }

    pub(super) fn sized_array(&mut self, element: Type, length: usize, span: Span) -> Type {
        let array = Type::Array(Arc::new(element), length);
        if self.fits_limit(self.unit.structs.cells(&array), span) { array } else { Type::Other(INVALID) }
    }

    pub(super) fn fits_limit(&mut self, cells: usize, span: Span) -> bool {
        if cells > MAX_OBJECT_CELLS {
            self.error(span, format!("this is over the limit of {MAX_OBJECT_CELLS} scalars in one array or struct"));
        }
        cells <= MAX_OBJECT_CELLS
    }
}

fn scalar(scalar: Scalar) -> Type {
    Type::Int(match scalar {
        Scalar::Void => return Type::Void,
        Scalar::Bool => return Type::Bool,
        Scalar::Char | Scalar::SignedChar => Word::signed(8),
        Scalar::UnsignedChar => Word::unsigned(8),
        Scalar::Short => Word::signed(16),
        Scalar::UnsignedShort => Word::unsigned(16),
        Scalar::Int => INT,
        Scalar::UnsignedInt => Word::unsigned(32),
        Scalar::Long | Scalar::LongLong => LONG,
        Scalar::UnsignedLong | Scalar::UnsignedLongLong => SIZE,
        Scalar::Int128 | Scalar::UnsignedInt128 | Scalar::BitInt { .. } => return Type::Other(EXOTIC_TYPE),
        _ => return Type::Other(FLOATING_POINT),
    })
}
