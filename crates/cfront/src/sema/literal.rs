//! Numbers, characters, strings and compound literals.

use super::Checker;
use super::expression::Operand;
use crate::read::BUILD_TIME;
use crate::target::Rank;
use crate::tree::*;
use crate::types::{Precision, Qualified, Qualifiers, Type};
use cagen_ir::{Format, Word};
use cagen_source::Span;
use rucc_ast as ast;
use rucc_base::float::Format::{Double, Single};
use rucc_lex::{CharConstant, Encoding, FloatConstant, FloatConstantType, IntConstant};

impl Checker<'_> {
    pub(super) fn number(&mut self, value: i128, ty: Type, span: Span) -> ExprId {
        self.node(ExprKind::Constant(ty.word().map_or(value, |word| word.wrap(value))), ty, span)
    }

    pub(super) fn int(&mut self, value: i128, span: Span) -> ExprId {
        self.number(value, self.tree.types.int(), span)
    }

    pub(super) fn integer_literal(&mut self, literal: &IntConstant, span: Span) -> ExprId {
        let ty = match literal.ty.suffix() {
            "" => Some(Rank::Int.signed()),
            "u" => Some(Rank::Int.unsigned()),
            "l" => Some(Rank::Long.signed()),
            "ul" => Some(Rank::Long.unsigned()),
            "ll" => Some(Rank::LongLong.signed()),
            "ull" => Some(Rank::LongLong.unsigned()),
            _ => None,
        };
        let types = &self.tree.types;
        match ty.filter(|&ty| !literal.imaginary && literal.value <= types.model.word(ty).range().hi as u128) {
            Some(ty) => self.number(literal.value as i128, types.integer(ty), span),
            None => self.unsupported(span, "this constant has no standard integer type"),
        }
    }

    pub(super) fn float_literal(&mut self, literal: &FloatConstant, span: Span) -> ExprId {
        let precision = match literal.ty {
            _ if literal.imaginary => None,
            FloatConstantType::Double if !self.syntax.dialect.single_precision_constants => Some(Precision::Double),
            FloatConstantType::Float | FloatConstantType::Double => Some(Precision::Float),
            FloatConstantType::LongDouble => Some(Precision::LongDouble),
            _ => None,
        };
        let format = precision.and_then(|precision| self.tree.types.float(precision).supported());
        match precision.zip(format) {
            Some((precision, format)) => {
                let bits = literal.value.to_format(if format == Format::SINGLE { Single } else { Double }).0.to_bits();
                self.number(format.reorder(format.word().wrap(bits as i128)), Type::Float(precision), span)
            }
            None => self.unsupported(span, "floating-point numbers of this type are not supported"),
        }
    }

    fn letter_type(&self, encoding: Encoding) -> Type {
        let types = &self.tree.types;
        let exact = |bits| types.model.exact(Word::unsigned(bits)).map_or(Type::Bool, |ty| types.integer(ty));
        match encoding {
            Encoding::Plain | Encoding::Utf8 => types.char(),
            Encoding::Wide => types.integer(types.model.typedefs.wchar),
            Encoding::Utf16 => exact(16),
            Encoding::Utf32 => exact(32),
        }
    }

    pub(super) fn character(&mut self, letter: &CharConstant, span: Span) -> ExprId {
        let (ty, value) = (self.letter_type(letter.encoding), i128::from(letter.value));
        match (letter.encoding, ty.word()) {
            (Encoding::Plain, Some(word)) if (-128..256).contains(&value) => self.int(word.wrap(value), span),
            (Encoding::Plain, _) => self.int(value, span),
            _ => self.number(value, ty, span),
        }
    }

    pub(super) fn string_text(&self, text: ast::StrId) -> String {
        self.ast[text].elements.iter().filter_map(|&letter| char::from_u32(letter)).collect()
    }

    /// The type of a string's elements, and their values without the final 0.
    pub(super) fn letters(&self, text: ast::StrId) -> (Type, Vec<u32>) {
        (self.letter_type(self.ast[text].encoding), self.ast[text].elements.clone())
    }

    /// The letters as values of this type. None of a text that has the time of the build is known.
    pub(super) fn letter_values(&mut self, letters: &[u32], ty: &Type, span: Span) -> Vec<ExprId> {
        let has =
            |text: &str| letters.windows(text.len()).any(|part| text.chars().map(u32::from).eq(part.iter().copied()));
        if BUILD_TIME.into_iter().any(has) {
            let reason = "`__DATE__` and `__TIME__` change with each build; to verify one, define them with `-D`";
            return vec![self.node(ExprKind::Unsupported(reason.to_owned()), ty.clone(), span); letters.len()];
        }
        letters.iter().map(|&letter| self.number(letter.into(), ty.clone(), span)).collect()
    }

    pub(super) fn string(&mut self, (letter, letters): (Type, Vec<u32>), span: Span) -> Operand {
        let bits = 8 * self.tree.types.size(&letter).unwrap_or(1);
        let values = (0..).zip(self.letter_values(&letters, &letter, span));
        let values = values.map(|(index, value)| Initial { offset: index * bits, width: None, value });
        let values = Initialiser { values: values.collect(), unset: Vec::new() };
        let ty = self.sized_array(letter, letters.len() as u64 + 1);
        let stored = Qualified { ty: ty.clone(), qualifiers: Qualifiers { constant: true, ..Qualifiers::default() } };
        let global = self.new_global("(string)", span, stored, Storage::Literal);
        self.tree[global].value = self.static_value(values);
        self.place(ExprKind::Global(global), ty.into(), span)
    }

    pub(super) fn compound_literal(&mut self, ty: ast::TypeNameId, init: ast::InitId, span: Span) -> Operand {
        let declared = self.named_type(ty);
        let (ty, values) = self.initialiser(&declared.ty, init, span);
        if !self.tree.types.is_complete(&ty) {
            return self.invalid(span, "the size of this value is not known").into();
        }
        let ty = Qualified { ty, ..declared };
        if self.context.routine.is_some() {
            return self.temporary(ty, values, span);
        }
        let global = self.new_global("(literal)", span, ty.clone(), Storage::Literal);
        self.tree[global].value = self.static_value(values);
        self.context.facts.mentions.push(global);
        self.place(ExprKind::Global(global), ty, span)
    }

    pub(super) fn temporary(&mut self, ty: Qualified, values: Initialiser, span: Span) -> Operand {
        let local = self.new_local("(literal)", ty.clone());
        self.place(ExprKind::Temporary(local, Box::new(values)), ty, span)
    }
}
