//! Structs, unions and enums, and their tags.

use super::{Checker, Declared, Entity, INVALID};
use crate::cfront::types::*;
use crate::ir::Word;
use crate::source::Span;
use rucc_ast::{self as ast, RecordKind, TypeSpec};
use rucc_base::Symbol;
use rustc_hash::FxHashMap;

const EXOTIC_ENUM: &str = "this enum is not supported: its values must be constants of type `int`, and not packed";
const UNNAMED_MEMBER: &str = "a struct with an unnamed member of this kind is not supported";

impl Checker<'_> {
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

    pub(super) fn record(
        &mut self,
        kind: RecordKind,
        tag: Option<Symbol>,
        members: Option<ast::MemberList>,
        span: Span,
    ) -> Type {
        let known = tag.and_then(|tag| if members.is_some() { self.tags.get_here(tag) } else { self.tags.get(tag) });
        if let Some(tag) = tag.filter(|_| members.is_some() || known.is_none()) {
            self.note_declaration(tag, span);
        }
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
        let (mut fields, mut positions, mut cells) = (Vec::new(), FxHashMap::default(), 0_usize);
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
            let (name, mut ty) = match field.declarator.and_then(|it| Some((it, self.ast[it].name?))) {
                Some((declarator, name)) => (self.text(name), self.declarator(base, declarator).0),
                None if field.bits.is_some() => {
                    layout = None;
                    continue;
                }
                None if matches!(self.ast[field.specs].ty, TypeSpec::Record { tag: None, .. }) => {
                    other = other.or(self.unit.structs.unsupported(&base.ty));
                    ("", base)
                }
                None => {
                    other = other.or(Some(UNNAMED_MEMBER));
                    continue;
                }
            };
            ty.ty = match (ty.ty, field.bits) {
                (Type::Array(_, 0), _) => Type::Other("a flexible array member is not supported"),
                (ty, _) if !self.unit.structs.is_complete(&ty) => {
                    self.invalid_type(at, "this member has no known size")
                }
                (ty, Some(width)) => self.bit_field(ty, width, at),
                (ty, None) => ty,
            };
            let own = self.unit.structs.layout(&ty.ty).filter(|_| field.bits.is_none());
            layout = layout.zip(own).map(|(so_far, own)| Layout {
                bytes: so_far.bytes.next_multiple_of(own.alignment) + own.bytes,
                alignment: so_far.alignment.max(own.alignment),
            });
            let field = Field { name: name.to_owned(), ty, offset: cells, is_bit_field: field.bits.is_some() };
            let inner = field.anonymous_struct().into_iter().flat_map(|id| self.unit.structs.member_names(id));
            let mut added =
                Vec::from_iter(inner.chain(Some(name).filter(|it| !it.is_empty())).map(str::to_owned)).into_iter();
            if let Some(repeated) = added.find(|name| positions.insert(name.clone(), fields.len()).is_some()) {
                self.error(at, format!("the member `{repeated}` is declared twice"));
            }
            cells += self.unit.structs.cells(&field.ty.ty);
            fields.push(field);
        }
        let layout = layout.filter(|_| self.natural_layout);
        let layout = layout.map(|it| Layout { bytes: it.bytes.next_multiple_of(it.alignment), ..it });
        match other {
            Some(reason) => Contents::Other(reason),
            None if fields.is_empty() => Contents::Other("an empty struct is not supported"),
            None if !self.fits_limit(cells, span) => Contents::Other(INVALID),
            None => {
                let has_volatile = fields.iter().any(|it| it.ty.volatile || self.unit.structs.has_volatile(&it.ty.ty));
                Contents::Fields { fields, positions, cells, layout, has_volatile }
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
    pub(super) fn enumeration(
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
            self.note_declaration(enumerator.name, self.span(enumerator.span));
            self.declare(enumerator.name, self.span(enumerator.span), entity);
            next = value.map(|value| value + 1);
            signed |= value.is_some_and(|value| value < 0);
            supported &= value.is_some();
        }
        let ty = if supported { Type::Int(Word { signed, ..INT }) } else { Type::Other(EXOTIC_ENUM) };
        if let Some(tag) = tag {
            self.note_declaration(tag, span);
            self.declare_tag(tag, span, ty.clone());
        }
        ty
    }
}
