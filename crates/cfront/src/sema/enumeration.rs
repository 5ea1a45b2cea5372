//! Enums, with the types that gcc gives them.

use super::{Checker, Entity};
use crate::target::{IntType, Rank};
use crate::types::*;
use cagen_ir::Range;
use cagen_source::Span;
use rucc_ast as ast;
use rucc_base::Symbol;

const EXOTIC_ENUM: &str = "this enum is not supported";

impl Checker<'_> {
    pub(super) fn tagged_enum(&mut self, tag: Option<Symbol>, span: Span) -> Type {
        match self.tagged(tag.and_then(|tag| self.tags.get(tag))) {
            Some(Type::Record(_)) => self.invalid_type(span, "this is the name of a struct, not of an enum"),
            Some(ty) => ty,
            None => Type::other("an enum that is used before its definition is not supported"),
        }
    }

    /// The first type from `least` on that holds the values. It is unsigned if none is negative.
    fn holding(&self, values: Range, least: Rank) -> Option<Type> {
        let mut candidates =
            Rank::ALL.into_iter().filter(|&rank| rank >= least).map(|rank| IntType { rank, signed: values.lo < 0 });
        let types = &self.tree.types;
        let size = types.model.layout(candidates.find(|&ty| values.within(types.model.word(ty).range()))?.rank).size;
        let rank = [Rank::Int].into_iter().chain(Rank::ALL).find(|&rank| types.model.layout(rank).size == size)?;
        Some(types.integer(IntType { rank, signed: values.lo < 0 }))
    }

    pub(super) fn enumeration(
        &mut self,
        tag: Option<Symbol>,
        list: ast::EnumeratorList,
        underlying: Option<ast::TypeNameId>,
        attributes: ast::AttrList,
        span: Span,
    ) -> Type {
        let (fixed, int) = (underlying.map(|name| self.named_type(name).ty), self.tree.types.int());
        let fits_int = |value| fixed.is_none() && int.word().is_some_and(|word| word.range().contains(value));
        let (mut next, mut named, mut wide) = (Some(0), Some(Vec::new()), Vec::new());
        for enumerator in &self.ast[list] {
            let value = enumerator.value.map_or(next, |value| self.constant(value, "the value of an enumerator"));
            let entity = value.and_then(|value| {
                let own = || fixed.clone().or_else(|| self.holding(Range::point(value), Rank::Int));
                Some(Entity::Enumerator(value, if fits_int(value) { int.clone() } else { own()? }))
            });
            wide.extend(value.filter(|&value| !fits_int(value)).map(|value| (self.declared.len(), value)));
            self.note_declaration(enumerator.name, self.span(enumerator.span), true);
            self.declare(
                enumerator.name,
                self.span(enumerator.span),
                entity.unwrap_or(Entity::Unsupported(EXOTIC_ENUM)),
            );
            next = value.map(|value| value + 1);
            named = named.zip(value).map(|(mut named, value)| {
                named.push((value, self.text(enumerator.name).to_owned()));
                named
            });
        }
        let attributes = self.attributes(None, None, attributes);
        let least = if attributes.packed || self.tree.types.model.short_enums { Rank::Char } else { Rank::Int };
        let values = named.iter().flatten().map(|&(value, _)| Range::point(value)).reduce(Range::hull);
        let base = fixed.or_else(|| self.holding(values?, least)).filter(|_| attributes.aligned.is_none());
        let ty = match (base.map(|base| self.attributed(base.into(), &attributes).ty), named) {
            (Some(Type::Int(base)), Some(named)) => {
                Type::Int(Integer { flavour: Flavour::Enum(self.tree.types.add_enum(named)), ..base })
            }
            _ => Type::other(EXOTIC_ENUM),
        };
        for (index, value) in wide {
            let entity = ty.word().map(|_| Entity::Enumerator(value, ty.clone()));
            self.declared[index].entity = entity.unwrap_or(Entity::Unsupported(EXOTIC_ENUM));
        }
        if let Some(tag) = tag {
            self.note_declaration(tag, span, true);
            self.declare_tag(tag, span, ty.clone());
            self.tree.types.name_enum(&ty, format!("enum {}", self.text(tag)));
        }
        ty
    }
}
