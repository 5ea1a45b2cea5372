//! Types, as specifiers and declarators spell them.

use super::{Checker, Declared, Entity, INVALID};
use crate::cfront::limits::{MAX_NESTING, MAX_OBJECT_CELLS};
use crate::cfront::run::{self, NotConstant};
use crate::cfront::types::*;
use crate::ir::Word;
use crate::source::Span;
use rucc_ast::{self as ast, ArraySize, Derived, ParamKind, Quals, RecordKind, Scalar, TypeSpec};
use rucc_base::Symbol;
use rustc_hash::FxHashSet;
use std::sync::Arc;

pub const FLOATING_POINT: &str = "floating-point arithmetic is not supported";
const VARIABLE_LENGTH: &str = "an array whose length is not a supported constant is not supported";
const EXOTIC_TYPE: &str = "this type is not supported";
const EXOTIC_ENUM: &str = "this enum is not supported: its values must be constants of type `int`, and not packed";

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
                Derived::Pointer { quals, .. } => qualify(Type::Pointer(Arc::new(ty)).into(), quals),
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
            [Derived::Array { quals, .. }, rest @ ..] => {
                qualify(Type::Pointer(Arc::new(self.derive(base, rest, span).0)).into(), *quals)
            }
            steps => match self.derive(base, steps, span).0 {
                Qualified { ty: Type::Array(element, _), constant, volatile } => {
                    Type::Pointer(Arc::new(Qualified { ty: (*element).clone(), constant, volatile })).into()
                }
                function @ Qualified { ty: Type::Function(_), .. } => Type::Pointer(Arc::new(function)).into(),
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
        let size = match size {
            ArraySize::Unspecified => return Type::Array(Arc::new(element), 0),
            ArraySize::Star => return Type::Other(VARIABLE_LENGTH),
            ArraySize::Expr(size) => self.value(size),
        };
        let size = self.integer(size, "the length of an array");
        match run::constant(&self.unit, size) {
            Ok(..0) => self.invalid_type(self.unit[size].span, "the length of an array cannot be negative"),
            Ok(0) => Type::Other("an array of length 0 is not supported"),
            Ok(length) => self.sized_array(element, length as usize, span),
            Err(NotConstant::Varies(_)) if !self.names.at_file_scope() => Type::Other(VARIABLE_LENGTH),
            Err(why) => {
                self.not_constant(why, "the length of an array");
                Type::Other(VARIABLE_LENGTH)
            }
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

    fn tagged(&self, index: Option<usize>) -> Option<(Type, Span)> {
        let Declared { entity: Entity::Typedef(ty), span, .. } = &self.declared[index?] else { return None };
        Some((ty.ty.clone(), *span))
    }

    fn declare_tag(&mut self, name: Symbol, span: Span, ty: Type) {
        self.declared.push(Declared { name, span, entity: Entity::Typedef(ty.into()) });
        if let Some(earlier) = self.tags.declare(name, self.declared.len() - 1) {
            self.clash(name, span, self.declared[earlier].span, "is defined twice");
        }
    }

    fn record(&mut self, kind: RecordKind, tag: Option<Symbol>, members: Option<ast::MemberList>, span: Span) -> Type {
        let known = tag.and_then(|tag| if members.is_some() { self.tags.get_here(tag) } else { self.tags.get(tag) });
        let id = match self.tagged(known) {
            Some((ty @ Type::Struct(_), _)) if members.is_none() => return ty,
            Some((Type::Struct(id), _)) if matches!(self.unit.structs.contents(id), Contents::Incomplete) => id,
            _ => {
                let id = StructId(self.unit.structs.0.len());
                let name = tag.map(|tag| format!("{} {}", kind.spelling(), self.text(tag)));
                self.unit.structs.0.push(Struct { name, contents: Contents::Incomplete });
                tag.into_iter().for_each(|tag| self.declare_tag(tag, span, Type::Struct(id)));
                id
            }
        };
        if let Some(members) = members {
            let contents = self.members(members, span);
            if !matches!(self.unit.structs.contents(id), Contents::Incomplete) {
                return self.invalid_type(span, "this struct is defined inside itself");
            }
            let is_union = kind == RecordKind::Union;
            self.unit.structs.0[id.0].contents =
                if is_union { Contents::Other("a union is not supported") } else { contents };
        }
        Type::Struct(id)
    }

    fn members(&mut self, members: ast::MemberList, span: Span) -> Contents {
        let (mut fields, mut names, mut cells) = (Vec::new(), FxHashSet::default(), 0_usize);
        let mut layout = Some(Layout { bytes: 0, alignment: 1 });
        let mut other = None;
        // Members that are declared together share their specifiers, which may define a type.
        let mut shared: Option<(ast::DeclSpecsId, Qualified)> = None;
        for member in &self.ast[members] {
            let field = match *member {
                ast::Member::Field(field) => field,
                ast::Member::StaticAssert { cond, .. } => {
                    self.static_assertion(cond);
                    continue;
                }
            };
            let at = self.span(field.span);
            let base = shared.take().filter(|(specs, _)| *specs == field.specs);
            let base = base.map_or_else(|| self.specifiers(field.specs), |(_, base)| base);
            shared = Some((field.specs, base.clone()));
            let Some((declarator, name)) = field.declarator.and_then(|it| Some((it, self.ast[it].name?))) else {
                other = other.or(field.bits.is_none().then_some("a struct with an unnamed member is not supported"));
                layout = None;
                continue;
            };
            let mut ty = self.declarator(base, declarator).0;
            ty.ty = match (ty.ty, field.bits) {
                (Type::Array(_, 0), _) => Type::Other("a flexible array member is not supported"),
                (ty, _) if !self.unit.structs.is_complete(&ty) => {
                    self.invalid_type(at, "this member has no known size")
                }
                (ty, Some(width)) => self.bit_field(ty, width, at),
                (ty, None) => ty,
            };
            if !names.insert(name) {
                self.error(at, format!("the member `{}` is declared twice", self.text(name)));
            }
            let own = self.unit.structs.layout(&ty.ty).filter(|_| field.bits.is_none());
            layout = layout.zip(own).map(|(so_far, own)| Layout {
                bytes: so_far.bytes.next_multiple_of(own.alignment) + own.bytes,
                alignment: so_far.alignment.max(own.alignment),
            });
            let offset = cells;
            cells += self.unit.structs.cells(&ty.ty);
            fields.push(Field { name: self.text(name).to_owned(), ty, offset, is_bit_field: field.bits.is_some() });
        }
        let layout = layout.filter(|_| self.natural_layout);
        let layout = layout.map(|it| Layout { bytes: it.bytes.next_multiple_of(it.alignment), ..it });
        match other {
            Some(reason) => Contents::Other(reason),
            None if fields.is_empty() => Contents::Other("an empty struct is not supported"),
            None if !self.fits_limit(cells, span) => Contents::Other(INVALID),
            None => {
                let has_volatile = fields.iter().any(|it| it.ty.volatile || self.unit.structs.has_volatile(&it.ty.ty));
                Contents::Fields { fields, cells, layout, has_volatile }
            }
        }
    }

    fn bit_field(&mut self, ty: Type, width: ast::ExprId, span: Span) -> Type {
        match (ty.word(), self.constant(width, "the width of a bit-field")) {
            (None, _) if matches!(ty, Type::Other(_)) => ty,
            (None, _) => self.invalid_type(span, "a bit-field needs an integer type"),
            (Some(word), Some(bits)) if bits == word.bits.into() => ty,
            (Some(word), Some(bits)) if bits < 1 || bits > word.bits.into() => {
                self.invalid_type(span, format!("the width of this bit-field must be 1 to {}", word.bits))
            }
            (Some(word), Some(bits @ ..32)) => Type::Int(Word { bits: bits as u8, ..word }),
            _ => Type::Other("this bit-field is not supported"),
        }
    }

    /// As in gcc, an enum without a negative value is `unsigned`; its enumerators are `int`.
    fn enumeration(
        &mut self,
        tag: Option<Symbol>,
        list: Option<ast::EnumeratorList>,
        is_plain: bool,
        span: Span,
    ) -> Type {
        let Some(list) = list else {
            return match self.tagged(tag.and_then(|tag| self.tags.get(tag))) {
                Some((Type::Struct(_), _)) => self.invalid_type(span, "this is the name of a struct, not of an enum"),
                Some((ty, _)) => ty,
                None => Type::Other("an enum that is used before its definition is not supported"),
            };
        };
        let (mut next, mut signed, mut supported) = (Some(0), false, is_plain);
        for enumerator in &self.ast[list] {
            let value = enumerator.value.map_or(next, |value| self.constant(value, "the value of an enumerator"));
            let value = value.filter(|&value| INT.range().contains(value));
            let entity = value.map_or(Entity::Unsupported(EXOTIC_ENUM), Entity::Enumerator);
            self.declare(enumerator.name, self.span(enumerator.span), entity);
            next = value.map(|value| value + 1);
            signed |= value.is_some_and(|value| value < 0);
            supported &= value.is_some();
        }
        let ty = if supported { Type::Int(Word { signed, ..INT }) } else { Type::Other(EXOTIC_ENUM) };
        tag.into_iter().for_each(|tag| self.declare_tag(tag, span, ty.clone()));
        ty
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
