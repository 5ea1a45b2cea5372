//! gcc's attributes.

use super::{Checker, Entity};
use crate::target::{IntType, Rank, may_change_values};
use crate::tree::Promises;
use crate::types::{Qualified, Type};
use rucc_ast::{self as ast, AlignSpec, AttrArg, Derived};

/// They change neither what code computes nor where its data lies.
const HARMLESS: &str = "access alloc_align alloc_size always_inline artificial cold common counted_by deprecated \
    designated_init error externally_visible fallthrough flatten format format_arg gnu_inline hot interrupt isr leaf \
    long_call malloc maybe_unused no_icf no_instrument_function no_reorder no_sanitize no_sanitize_address \
    no_stack_protector noclone nocommon nodiscard noinline noipa nonstring nothrow OS_main OS_task pcs \
    retain sentinel short_call signal target unavailable unused used visibility warn_unused_result warning";
/// See [`Checker::in_flash`].
const FLASH: &str = "flash_space";

/// What the attributes and specifiers of one declaration say.
#[derive(Clone, Default)]
pub struct Attributes {
    pub packed: bool,
    pub aligned: Option<u32>,
    pub may_alias: bool,
    pub weak: bool,
    pub alias: Option<String>,
    pub section: Option<String>,
    pub promises: Promises,
    pub all_nonnull: bool,
    /// The bytes of an integer type.
    mode: Option<u8>,
    /// Why the declared thing cannot be used.
    pub obstacle: Option<String>,
}

impl Checker<'_> {
    /// Of a declarator, with the specifiers before it and the attributes after it.
    pub(super) fn attributes(
        &mut self,
        specs: Option<ast::DeclSpecsId>,
        declarator: Option<ast::DeclaratorId>,
        trailing: ast::AttrList,
    ) -> Attributes {
        let mut found = Attributes::default();
        if let Some(specs) = specs.map(|specs| &self.ast[specs]) {
            found.promises.never_returns = specs.func.has(ast::FuncSpecs::NORETURN);
            match specs.align {
                Some(AlignSpec::Expr(bytes)) => {
                    let bytes = self.constant(bytes, "an alignment");
                    found.align(bytes);
                }
                Some(AlignSpec::Type(name)) => {
                    let ty = self.named_type(name);
                    found.align(self.tree.types.alignment(&ty).map(i128::from));
                }
                None => {}
            }
            self.ast[specs.attrs].iter().for_each(|attribute| self.attribute(attribute, &mut found));
        }
        let steps = declarator.map_or(&[][..], |declarator| &self.ast[self.ast[declarator].derived]);
        let inner =
            steps.iter().filter_map(|it| if let Derived::Pointer { attrs, .. } = *it { Some(attrs) } else { None });
        for list in inner.chain([trailing]) {
            self.ast[list].iter().for_each(|attribute| self.attribute(attribute, &mut found));
        }
        found
    }

    fn attribute(&mut self, attribute: &ast::Attribute, found: &mut Attributes) {
        let (name, arguments) = (self.text(attribute.name).trim_matches('_'), &self.ast[attribute.args]);
        let text = arguments.first().and_then(|&argument| self.text_argument(argument));
        let refusal = format!("the attribute `{name}` is not supported");
        match (name, arguments) {
            ("packed", _) => found.packed = true,
            ("aligned", []) => found.align(Some(self.tree.types.model.biggest_alignment.into())),
            ("aligned", &[bytes]) => found.align(self.number_argument(bytes)),
            ("may_alias", _) => found.may_alias = true,
            ("weak", _) => found.weak = true,
            ("alias", _) if text.is_some() => found.alias = text,
            ("pure", _) => found.promises.writes_nothing = true,
            ("const", _) => (found.promises.writes_nothing, found.promises.reads_nothing) = (true, true),
            ("noreturn" | "Noreturn", _) => found.promises.never_returns = true,
            ("returns_nonnull", _) => found.promises.returns_nonnull = true,
            ("nonnull", []) => found.all_nonnull = true,
            ("nonnull", _) => {
                let positions = arguments.iter().filter_map(|&argument| self.number_argument(argument));
                found.promises.nonnull.extend(positions.filter_map(|it| usize::try_from(it - 1).ok()));
            }
            ("mode", _) => match text.as_deref().map(|mode| mode.trim_matches('_')) {
                Some("QI" | "byte") => found.mode = Some(1),
                Some("HI") => found.mode = Some(2),
                Some("SI") => found.mode = Some(4),
                Some("DI") => found.mode = Some(8),
                _ => found.obstacle = Some(refusal),
            },
            ("section", _) => found.section = text,
            ("optimize", _)
                if !arguments.iter().filter_map(|&it| self.text_argument(it)).any(|it| may_change_values(&it)) => {}
            (FLASH, _) => {}
            // It runs although nothing calls it.
            ("constructor", _) => self.findings.obstacle = Some((self.span(attribute.span), refusal)),
            _ if HARMLESS.split(' ').any(|harmless| harmless == name) => {}
            _ => found.obstacle = Some(refusal),
        }
    }

    /// The type with AVR's qualifier `__flash`, if that is among the attributes.
    pub(super) fn in_flash(&self, mut ty: Qualified, attributes: ast::AttrList) -> Qualified {
        ty.qualifiers.flash |= self.ast[attributes].iter().any(|it| self.text(it.name).trim_matches('_') == FLASH);
        ty
    }

    fn number_argument(&mut self, argument: AttrArg) -> Option<i128> {
        match argument {
            AttrArg::Expr(value) => self.constant(value, "the argument of this attribute"),
            AttrArg::Ident(name) => match self.lookup(name) {
                Some(Entity::Enumerator(value, _)) => Some(*value),
                _ => None,
            },
        }
    }

    fn text_argument(&self, argument: AttrArg) -> Option<String> {
        match argument {
            AttrArg::Ident(name) => Some(self.text(name).to_owned()),
            AttrArg::Expr(value) => match self.ast[value] {
                ast::Expr::Str(text) => Some(self.string_text(text)),
                ast::Expr::Name(name) => Some(self.text(name).to_owned()),
                _ => None,
            },
        }
    }

    /// The type of a typedef, a local, a parameter or a member with these attributes, apart from its alignment.
    pub(super) fn attributed(&self, mut ty: Qualified, attributes: &Attributes) -> Qualified {
        ty.qualifiers.may_alias |= attributes.may_alias;
        let types = &self.tree.types;
        ty.ty = match (&attributes.obstacle, attributes.mode, &ty.ty) {
            (Some(reason), ..) => Type::other(reason),
            (None, Some(bytes), Type::Int(integer)) => {
                // The order in which gcc looks for a type of a given size.
                let ranks = [Rank::Int, Rank::Char, Rank::Short, Rank::Long, Rank::LongLong];
                let rank = ranks.into_iter().find(|&rank| types.model.layout(rank).size == bytes);
                types.integer(IntType { rank: rank.unwrap_or(Rank::LongLong), signed: integer.word.signed })
            }
            (None, Some(_), _) => Type::other("the attribute `mode` is supported only on integers"),
            (None, None, _) => ty.ty,
        };
        ty
    }
}

impl Attributes {
    fn align(&mut self, bytes: Option<i128>) {
        match bytes.and_then(|bytes| u32::try_from(bytes).ok()) {
            Some(0) => {}
            Some(bytes) if bytes.is_power_of_two() => self.aligned = self.aligned.max(Some(bytes)),
            _ => self.obstacle = Some("this alignment is not supported".to_owned()),
        }
    }
}
