//! Types, as specifiers and declarators spell them.

use super::{Checker, Entity, INVALID};
use crate::limits::MAX_NESTING;
use crate::symex::{self, NotConstant};
use crate::target::Rank;
use crate::types::*;
use cagen_source::Span;
use rucc_ast::{self as ast, ArraySize, Derived, ParamKind, Quals, Scalar, TypeSpec};
use rucc_base::Symbol;
use std::sync::Arc;

pub const VARIABLE_LENGTH: &str = "an array whose length is not a supported constant is not supported";
const EXOTIC_TYPE: &str = "this type is not supported";

#[derive(Clone)]
pub struct Parameter {
    pub name: Option<Symbol>,
    pub span: Span,
    pub ty: Qualified,
}

/// With one thread, `_Atomic` changes nothing about a scalar. It may change the layout of a struct.
fn qualify(mut ty: Qualified, quals: Quals) -> Qualified {
    ty.qualifiers.constant |= quals.has(Quals::CONST);
    ty.qualifiers.volatile |= quals.has(Quals::VOLATILE);
    ty.qualifiers.restrict |= quals.has(Quals::RESTRICT);
    if quals.has(Quals::ATOMIC) && matches!(ty.ty, Type::Record(_)) {
        ty.ty = Type::other("an atomic struct is not supported");
    }
    ty
}

impl Checker<'_> {
    pub(super) fn named_type(&mut self, name: ast::TypeNameId) -> Qualified {
        let ast::TypeName { specs, declarator, .. } = self.ast[name];
        let (base, attributes) = (self.specifiers(specs), self.attributes(Some(specs), None, ast::AttrList::EMPTY));
        let mut base = self.attributed(base, &attributes);
        base.qualifiers.alignment = attributes.aligned.or(base.qualifiers.alignment);
        self.declarator(base, declarator).0
    }

    pub(super) fn specifiers(&mut self, specs: ast::DeclSpecsId) -> Qualified {
        let specs = &self.ast[specs];
        let span = self.span(specs.span);
        let ty = match specs.ty {
            TypeSpec::None => self.invalid_type(span, "a type is missing here").into(),
            TypeSpec::Builtin(words) => match words.resolve() {
                Some(basic) if basic.complexity == ast::Complexity::Real => {
                    let says_signed = words.set.has(ast::BuiltinSet::SIGNED);
                    Qualified {
                        ty: self.scalar(basic.scalar),
                        qualifiers: Qualifiers { says_signed, ..Default::default() },
                    }
                }
                Some(_) => Type::other("complex numbers are not supported").into(),
                None => self.invalid_type(span, "these words do not make a type").into(),
            },
            TypeSpec::Record { kind, tag, fields: None, .. } => self.tagged_record(kind, tag, false, span).into(),
            TypeSpec::Record { kind, tag, fields: Some(members), attrs, pragmas } => {
                let ty = self.tagged_record(kind, tag, true, span);
                self.define_record(ty, members, attrs, pragmas, span).into()
            }
            TypeSpec::Enum { tag, enumerators: None, .. } => self.tagged_enum(tag, span).into(),
            TypeSpec::Enum { tag, enumerators: Some(list), underlying, attrs } => {
                self.enumeration(tag, list, underlying, attrs, span).into()
            }
            TypeSpec::Typedef(name) => match self.lookup(name) {
                Some(Entity::Typedef(ty)) => ty.clone(),
                _ => self.invalid_type(span, format!("`{}` is not a type", self.text(name))).into(),
            },
            TypeSpec::Typeof { unqual, operand } => {
                let ty = match operand {
                    ast::TypeofArg::Type(name) => self.named_type(name),
                    ast::TypeofArg::Expr(operand) => self.type_of(operand),
                };
                if unqual { ty.ty.into() } else { ty }
            }
            TypeSpec::Atomic(name) => qualify(self.named_type(name), Quals::ATOMIC),
            // The position of the next unnamed argument.
            TypeSpec::VaList => self.tree.types.integer(Rank::Long.unsigned()).into(),
            TypeSpec::Auto(_) => Type::other(EXOTIC_TYPE).into(),
        };
        self.in_flash(qualify(ty, specs.quals), specs.attrs)
    }

    /// Of `__auto_type`.
    pub(super) fn deduced(&mut self, specs: ast::DeclSpecsId, init: Option<ast::InitId>, span: Span) -> Qualified {
        match init.map(|init| self.ast[init]) {
            Some(ast::Init::Expr(value)) => qualify(self.type_of_value(value).into(), self.ast[specs].quals),
            _ => self.invalid_type(span, "this needs an expression to take its type from").into(),
        }
    }

    fn scalar(&self, scalar: Scalar) -> Type {
        self.tree.types.integer(match scalar {
            Scalar::Void => return Type::Void,
            Scalar::Bool => return Type::Bool,
            Scalar::Char => return self.tree.types.char(),
            Scalar::SignedChar => Rank::Char.signed(),
            Scalar::UnsignedChar => Rank::Char.unsigned(),
            Scalar::Short => Rank::Short.signed(),
            Scalar::UnsignedShort => Rank::Short.unsigned(),
            Scalar::Int => Rank::Int.signed(),
            Scalar::UnsignedInt => Rank::Int.unsigned(),
            Scalar::Long => Rank::Long.signed(),
            Scalar::UnsignedLong => Rank::Long.unsigned(),
            Scalar::LongLong => Rank::LongLong.signed(),
            Scalar::UnsignedLongLong => Rank::LongLong.unsigned(),
            Scalar::Float => return Type::Float(Precision::Float),
            Scalar::Double => return Type::Float(Precision::Double),
            Scalar::LongDouble => return Type::Float(Precision::LongDouble),
            _ => return Type::other(EXOTIC_TYPE),
        })
    }

    pub(super) fn invalid_type(&mut self, span: Span, message: impl Into<String>) -> Type {
        self.error(span, message);
        Type::other(INVALID)
    }

    /// The declared type and, for a function, its parameters.
    pub(super) fn declarator(&mut self, base: Qualified, id: ast::DeclaratorId) -> (Qualified, Vec<Parameter>) {
        let declarator = self.ast[id];
        self.derive(base, &self.ast[declarator.derived], self.span(declarator.span))
    }

    pub(super) fn derive(&mut self, mut ty: Qualified, steps: &[Derived], span: Span) -> (Qualified, Vec<Parameter>) {
        let mut parameters = Vec::new();
        for step in steps.iter().rev() {
            ty = match *step {
                _ if ty.ty.depth() > MAX_NESTING => self
                    .invalid_type(span, format!("this type is nested past the limit of {MAX_NESTING} levels"))
                    .into(),
                Derived::Pointer { quals, attrs } => self.in_flash(qualify(Type::pointer_to(ty).into(), quals), attrs),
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
                    let signature = Signature { result: ty.ty, parameters: types, variadic };
                    Type::Function(self.tree.types.add_signature(signature)).into()
                }
            };
        }
        (ty, parameters)
    }

    fn parameter(&mut self, parameter: &ast::Param) -> Parameter {
        let (declarator, span) = (self.ast[parameter.declarator], self.span(parameter.span));
        let old_style = || Type::other("a parameter list in the old style is not supported").into();
        let base = parameter.specs.map_or_else(old_style, |specs| self.specifiers(specs));
        let ty = match &self.ast[declarator.derived] {
            [Derived::Array { quals, size, .. }, rest @ ..] => {
                if matches!(*size, ArraySize::Expr(length) if self.has_effects(length)) {
                    self.array(Type::Bool, *size, span);
                }
                qualify(Type::pointer_to(self.derive(base, rest, span).0).into(), *quals)
            }
            steps => match self.derive(base, steps, span).0 {
                Qualified { ty: Type::Array(element, _), qualifiers } => {
                    Type::pointer_to(Qualified { ty: (*element).clone(), qualifiers }).into()
                }
                function @ Qualified { ty: Type::Function(_), .. } => Type::pointer_to(function).into(),
                plain => plain,
            },
        };
        if let Some(name) = declarator.name {
            self.declare(name, span, Entity::Unsupported(VARIABLE_LENGTH));
        }
        let attributes = self.attributes(parameter.specs, Some(parameter.declarator), parameter.attrs);
        Parameter { name: declarator.name, span, ty: self.attributed(ty, &attributes) }
    }

    fn array(&mut self, element: Type, size: ArraySize, span: Span) -> Type {
        if !self.tree.types.is_complete(&element) {
            return self.invalid_type(span, "the elements of this array have no known size");
        }
        let length = match size {
            ArraySize::Unspecified => return Type::Array(Arc::new(element), None),
            ArraySize::Star => return Type::other(VARIABLE_LENGTH),
            ArraySize::Expr(size) => self.value(size),
        };
        let length = self.integer(length, "the length of an array");
        match symex::constant(self.tree, length).inspect_err(|_| self.context.lost_effects = Some(span)) {
            Ok(..0) => {
                // Before C11, this is how a static assertion was written.
                self.findings.fails_static_assertion = true;
                self.invalid_type(self.tree[length].span, "the length of an array cannot be negative")
            }
            Ok(length) => self.sized_array(element, length as u64),
            Err(NotConstant::Varies(_)) if !self.names.at_file_scope() => Type::other(VARIABLE_LENGTH),
            Err(why) => {
                self.not_constant(why, "the length of an array");
                Type::other(VARIABLE_LENGTH)
            }
        }
    }

    pub(super) fn sized_array(&self, element: Type, length: u64) -> Type {
        let array = Type::Array(Arc::new(element), Some(length));
        match self.tree.types.size(&array) {
            Some(size) if size > self.tree.types.largest_size() => Type::other(TOO_LARGE),
            _ => array,
        }
    }
}

pub const TOO_LARGE: &str = "this type is larger than the target allows";
