//! Structs and unions, and their tags.

use super::attribute::Attributes;
use super::specifier::TOO_LARGE;
use super::{Checker, Declared, Entity};
use crate::target;
use crate::types::*;
use cagen_ir::Word;
use cagen_source::Span;
use rucc_ast::{self as ast, RecordKind, RecordPragmas, TypeSpec};
use rucc_base::Symbol;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A record whose members are being read.
struct Draft {
    placer: Placer,
    packing: Packing,
    fields: Vec<Field>,
    positions: FxHashMap<String, usize>,
}

impl Checker<'_> {
    pub(super) fn tagged(&self, index: Option<usize>) -> Option<Type> {
        let Declared { entity: Entity::Typedef(ty), .. } = &self.declared[index?] else { return None };
        Some(ty.ty.clone())
    }

    pub(super) fn declare_tag(&mut self, name: Symbol, span: Span, ty: Type) {
        self.declared.push(Declared { name, span, entity: Entity::Typedef(ty.into()) });
        if let Some(earlier) = self.tags.declare(name, self.declared.len() - 1) {
            self.clash(name, span, self.declared[earlier].span, "is defined twice");
        }
    }

    /// `struct tag;` hides a struct of an outer scope (C11 6.7.2.3p7).
    pub(super) fn announce(&mut self, kind: RecordKind, tag: Symbol, span: Span) {
        if self.tags.get_here(tag).is_none() {
            self.note_declaration(tag, span, false);
            self.new_record(kind, Some(tag), span);
        }
    }

    pub(super) fn tagged_record(&mut self, kind: RecordKind, tag: Option<Symbol>, defines: bool, span: Span) -> Type {
        let known = tag.and_then(|tag| if defines { self.tags.get_here(tag) } else { self.tags.get(tag) });
        if let Some(tag) = tag.filter(|_| defines || known.is_none()) {
            self.note_declaration(tag, span, defines);
        }
        match self.tagged(known) {
            Some(Type::Record(id)) if self.tree.types.record(id).is_union != (kind == RecordKind::Union) => {
                self.invalid_type(span, format!("this is not the name of a {}", kind.spelling()))
            }
            Some(ty @ Type::Record(_)) if !defines || !self.tree.types.is_complete(&ty) => ty,
            _ => self.new_record(kind, tag, span),
        }
    }

    fn new_record(&mut self, kind: RecordKind, tag: Option<Symbol>, span: Span) -> Type {
        let text = tag.map(|tag| self.text(tag).to_owned());
        let (name, is_union) = (text.as_ref().map(|it| format!("{} {it}", kind.spelling())), kind == RecordKind::Union);
        let record = Record { is_union, tag: text, name, unit: self.unit, contents: Contents::Incomplete };
        let ty = Type::Record(self.tree.types.add_record(record));
        tag.into_iter().for_each(|tag| self.declare_tag(tag, span, ty.clone()));
        ty
    }

    pub(super) fn define_record(
        &mut self,
        ty: Type,
        members: ast::MemberList,
        attributes: ast::AttrList,
        pragmas: RecordPragmas,
        span: Span,
    ) -> Type {
        let Type::Record(id) = ty else { return ty };
        let attributes = self.attributes(None, None, attributes);
        let option = self.tree.types.model.packing;
        let by_option = if let target::Packing::AtMost(bytes) = option { Some(bytes.into()) } else { None };
        let packed = attributes.packed || option == target::Packing::Packed;
        // gcc ignores the pragma under `-fpack-struct`.
        let by_pragma = pragmas.pack.filter(|_| option != target::Packing::Packed).map(u64::from);
        let packing = Packing { packed, at_least: 1, at_most: by_pragma.or(by_option) };
        let placer = Placer::new(&self.tree.types, self.tree.types.record(id).is_union);
        let mut draft = Draft { placer, packing, fields: Vec::new(), positions: FxHashMap::default() };
        let mut obstacle = self.members(members, &mut draft).or(attributes.obstacle.map(Arc::from));
        if self.tree.types.is_complete(&ty) {
            return self.invalid_type(span, "this struct is defined inside itself");
        }
        let layout = draft.placer.finish(attributes.aligned.unwrap_or(1).into());
        if pragmas.order.is_some() {
            obstacle = Some("`#pragma scalar_storage_order` is not supported".into());
        }
        match obstacle.or((layout.size > self.tree.types.largest_size()).then(|| TOO_LARGE.into())) {
            Some(reason) => self.tree.types.record_mut(id).contents = Contents::Other(reason),
            None => self.tree.types.define(id, draft.fields, draft.positions, layout, attributes.may_alias),
        }
        ty
    }

    /// Returns why the record is not supported.
    fn members(&mut self, members: ast::MemberList, draft: &mut Draft) -> Option<Arc<str>> {
        let mut obstacle = None;
        // Members that are declared together share their specifiers, which may define a type.
        let mut shared: Option<(ast::DeclSpecsId, Qualified)> = None;
        for member in &self.ast[members] {
            match member {
                ast::Member::StaticAssert { cond, .. } => self.static_assertion(*cond),
                ast::Member::Field(field) => {
                    let base = shared.take().filter(|(specs, _)| *specs == field.specs);
                    let base = base.map_or_else(|| self.specifiers(field.specs), |(_, base)| base);
                    shared = Some((field.specs, base.clone()));
                    obstacle = obstacle.or(self.field_of(base, field, draft).err());
                }
            }
        }
        obstacle
    }

    fn field_of(&mut self, base: Qualified, text: &ast::Field, draft: &mut Draft) -> Result<(), Arc<str>> {
        let span = self.span(text.span);
        let (name, ty) = match text.declarator.and_then(|it| Some((it, self.ast[it].name?))) {
            Some((declarator, name)) => (self.text(name), self.declarator(base, declarator).0),
            None if text.bits.is_some() => ("", base),
            None if matches!(self.ast[text.specs].ty, TypeSpec::Record { tag: None, .. }) => ("", base),
            None => return Err("a struct with an unnamed member of this kind is not supported".into()),
        };
        let attributes = self.attributes(Some(text.specs), text.declarator, text.attrs);
        let mut ty = self.attributed(ty, &attributes);
        if !self.tree.types.is_complete(&ty.ty) && !matches!(ty.ty, Type::Array(..)) {
            ty.ty = self.invalid_type(span, "this member has no known size");
        }
        let types = &self.tree.types;
        let alignment = types.alignment(&ty).filter(|_| types.unsupported(&ty.ty).is_none());
        let Some(alignment) = alignment else { return Err(types.unsupported(&ty.ty).unwrap_or_default()) };
        let own = Layout { size: types.size(&ty.ty).unwrap_or(0), alignment };
        let Attributes { packed, aligned, .. } = attributes;
        let packing =
            Packing { packed: packed || draft.packing.packed, at_least: aligned.unwrap_or(1).into(), ..draft.packing };
        let width = text.bits.map(|width| self.bit_field(&mut ty, width, name.is_empty(), span)).transpose()?;
        let offset = match width {
            Some(width) => draft.placer.bit_field(own, width.into(), !name.is_empty(), packing),
            None => draft.placer.member(own, packing),
        };
        if name.is_empty() && width.is_some() {
            return Ok(());
        }
        let field = Field { name: name.to_owned(), ty, offset, width };
        let inner = field.anonymous_record().into_iter().flat_map(|id| self.tree.types.member_names(id));
        let added = Vec::from_iter(inner.chain(Some(name).filter(|it| !it.is_empty())).map(str::to_owned));
        let position = draft.fields.len();
        if let Some(twice) = added.into_iter().find(|name| draft.positions.insert(name.clone(), position).is_some()) {
            self.error(span, format!("the member `{twice}` is declared twice"));
        }
        draft.fields.push(field);
        Ok(())
    }

    /// Narrows the type to the width, and returns that.
    fn bit_field(
        &mut self,
        ty: &mut Qualified,
        width: ast::ExprId,
        may_be_0: bool,
        span: Span,
    ) -> Result<u8, Arc<str>> {
        let refusal = Arc::from("this bit-field is not supported");
        match (ty.ty.word(), self.constant(width, "the width of a bit-field")) {
            (None, _) => self.error(span, "a bit-field needs an integer type"),
            (Some(word), Some(bits)) if bits < i128::from(!may_be_0) || bits > word.bits.into() => {
                self.error(span, format!("the width of this bit-field must be 1 to {}", word.bits));
            }
            (Some(word), Some(bits)) => {
                if let Type::Int(integer) = &mut ty.ty {
                    let keeps_sign = ty.qualifiers.says_signed || self.tree.types.model.bit_fields_are_signed;
                    let signed = word.signed && (keeps_sign || matches!(integer.flavour, Flavour::Enum(_)));
                    integer.word = Word { bits: bits as u8, signed };
                }
                return Ok(bits as u8);
            }
            (_, None) => {}
        }
        Err(refusal)
    }
}
