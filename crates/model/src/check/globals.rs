//! The names that a whole model shares, and the values of its constants.

use super::{Checker, Namespace, calls, declared_twice, variables};
use crate::Family;
use cagen_cfront::Target;
use cagen_declaration::{Constant, Enum, Scalar};
use cagen_source::{Diagnostic, Sources, Span};
use cagen_syntax::{Block, Definition, File, Function, Item, Name};
use std::sync::Arc;
use std::time::Duration;

/// The nodes that quantifiers and function calls may add to those that are written out.
pub const MAX_EXPANDED_NODES: usize = 4_000_000;

#[derive(Default)]
pub struct Globals<'a> {
    /// Defines and enumerators.
    pub constants: Namespace<'a, ConstantState<'a>>,
    pub enums: Namespace<'a, Arc<Enum>>,
    pub functions: Namespace<'a, &'a Function>,
    pub contracts: Namespace<'a, &'a Block>,
    /// With whether each is `extern`.
    pub reactors: Namespace<'a, (&'a Block, bool)>,
    /// Each variant's family and its place in it.
    pub variants: Namespace<'a, (usize, usize)>,
    pub families: Vec<Family>,
    pub shared: Vec<Span>,
    pub period: Option<(Duration, Span)>,
    definitions: Vec<&'a Definition>,
}

#[derive(Clone)]
pub enum ConstantState<'a> {
    Pending(&'a Definition),
    Evaluating,
    Known(Scalar, i128),
    Failed,
}

impl<'a> Checker<'a> {
    pub fn new(files: &'a [File], sources: &Sources, target: &Target) -> Checker<'a> {
        let source_bytes: usize = sources.files().map(|(_, file)| file.text.len()).sum();
        let (globals, errors, fuel) = (Globals::default(), Vec::new(), source_bytes + MAX_EXPANDED_NODES);
        let mut checker = Checker {
            globals,
            errors,
            program: None,
            double: target.model.double.supported().unwrap_or(cagen_ir::Format::DOUBLE),
            c_constants: Default::default(),
            c_types: Default::default(),
            shared_c: String::new(),
            has_bad_c: false,
            fuel,
            depth: 0,
        };
        for item in files.iter().flat_map(|file| &file.items) {
            checker.declare(&item.node, item.span);
        }
        checker.shared_c = checker.globals.shared.iter().map(|&block| sources.text(block)).collect();
        for declared in &checker.globals.enums.values {
            if let Some(reactor) = checker.globals.reactors.span(&declared.name) {
                checker
                    .errors
                    .push(declared_twice(&Name { text: declared.name.clone(), span: declared.span }, reactor));
            }
        }
        checker
    }

    fn declare(&mut self, item: &'a Item, span: Span) {
        let (globals, errors) = (&mut self.globals, &mut self.errors);
        match item {
            Item::Include(_) | Item::Sources(_) | Item::Stubs(_) | Item::Targets(_) => {}
            Item::Period(period) => {
                let (first, stated) = *globals.period.get_or_insert((*period, span));
                let error =
                    || Diagnostic::error(span, "a model has one period").with_related(stated, "this one differs");
                errors.extend((first != *period).then(error));
            }
            Item::Code(text) => globals.shared.push(*text),
            Item::Contract(block) => globals.contracts.declare(&block.name, block, errors),
            Item::Reactor { block, external } => globals.reactors.declare(&block.name, (block, *external), errors),
            Item::Defines(definitions) => {
                for definition in definitions {
                    errors.extend(variables::literal_as_name(&definition.name));
                    if globals.constants.get(&definition.name.text).is_none() {
                        globals.definitions.push(definition);
                    }
                    globals.constants.declare(&definition.name, ConstantState::Pending(definition), errors);
                }
            }
            Item::Variants(names) => {
                for (place, name) in names.iter().enumerate() {
                    globals.variants.declare(name, (globals.families.len(), place), errors);
                }
                globals.families.push(Family { variants: names.iter().map(|name| name.text.clone()).collect() });
            }
            Item::Enum { name, enumerators } => {
                let listed = enumerators.iter().map(|name| (name.text.clone(), name.span)).collect();
                let declared = Arc::new(Enum { name: name.text.clone(), enumerators: listed, span: name.span });
                for (value, name) in (0..).zip(enumerators) {
                    errors.extend(variables::literal_as_name(name));
                    globals.constants.declare(
                        name,
                        ConstantState::Known(Scalar::Enum(declared.clone()), value),
                        errors,
                    );
                }
                if variables::built_in_type(&name.text).is_some() {
                    errors.push(Diagnostic::error(name.span, format!("`{}` is a built-in type", name.text)));
                }
                globals.enums.declare(name, declared, errors);
            }
            Item::Function(function) => {
                let name = &function.name;
                if calls::is_built_in(&name.text) {
                    errors.push(Diagnostic::error(name.span, format!("`{}` is a built-in function", name.text)));
                }
                globals.functions.declare(name, function, errors);
            }
        }
    }

    /// A define that has an error gets a harmless value, so that the C can still be checked.
    pub fn constants(&mut self) -> Vec<Constant> {
        let stand_in = (Scalar::Int(cagen_ir::Word::signed(32)), 1);
        let constant = |name: &Name, (ty, value)| Constant { name: name.text.clone(), ty, value, span: name.span };
        let definitions = std::mem::take(&mut self.globals.definitions);
        definitions.iter().map(|d| constant(&d.name, self.constant(&d.name).unwrap_or(stand_in.clone()))).collect()
    }

    /// The type and value of a declared define or enumerator.
    pub fn constant(&mut self, name: &Name) -> Option<(Scalar, i128)> {
        let position = self.globals.constants.position(&name.text)?;
        match self.globals.constants.values[position].clone() {
            ConstantState::Known(ty, value) => Some((ty, value)),
            ConstantState::Failed => None,
            ConstantState::Evaluating => self.fail(name.span, format!("`{}` is defined in terms of itself", name.text)),
            ConstantState::Pending(definition) => {
                self.globals.constants.values[position] = ConstantState::Evaluating;
                let known = self
                    .scalar_type(&definition.ty, "a constant")
                    .and_then(|ty| Some((ty.clone(), self.value_of_type(&definition.value, &ty)?)));
                self.globals.constants.values[position] =
                    known.clone().map_or(ConstantState::Failed, |(ty, value)| ConstantState::Known(ty, value));
                known
            }
        }
    }
}
