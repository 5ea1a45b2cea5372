//! The user's C as it stands in the model, with `#line` marks, and with the files that it includes pasted in.

use super::stubs;
use super::unit_text::{UnitText, number_lines};
use cagen_cfront::{BodyId, Callee, Piece};
use cagen_declaration::{Constant, Enum, Type};
use cagen_model::Model;
use cagen_source::Span;
use itertools::Itertools;
use minijinja::{Value, context};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::sync::Arc;

/// gcc and CBMC take these for their own even where the user defines them.
const BUILT_IN: [&str; 22] = [
    "abs", "labs", "llabs", "imaxabs", "ffs", "div", "round", "floor", "ceil", "trunc", "sqrt", "pow", "exp", "log",
    "log2", "sin", "cos", "index", "isdigit", "abort", "exit", "dprintf",
];

pub struct Paster<'a> {
    model: &'a Model,
    /// Starts every identifier of ours that the user's C can see, and occurs nowhere in that C.
    pub prefix: String,
    /// The model's own translation unit.
    pub own: UnitText<'a>,
    enums: Vec<Arc<Enum>>,
    constants: Vec<Constant>,
    blocks: Vec<Span>,
    /// All the text and names that will be pasted.
    texts: Vec<&'a str>,
}

impl<'a> Paster<'a> {
    /// For all the shared code and all bodies.
    pub fn new(model: &'a Model) -> Paster<'a> {
        Paster::with(model, body_texts(model, (0..model.bodies.len()).map(BodyId)), None)
    }

    /// For what these calls need, with stand-ins for the stubs.
    pub fn for_calls(model: &'a Model, callees: impl Iterator<Item = Callee>) -> Paster<'a> {
        let texts = FxHashSet::from_iter(callees).into_iter().flat_map(|callee| match callee {
            Callee::Body(id) => body_texts(model, [id]),
            Callee::Function(id) => vec![model.program.annotated_functions()[id.0].name.as_str()],
        });
        let texts: Vec<&str> = texts.collect();
        let used = model.program.used_by(texts.iter().copied());
        let mut paster = Paster::with(model, texts, used);
        stubs::redirect(&mut paster.own, model, &paster.prefix);
        paster
    }

    fn with(model: &'a Model, mut texts: Vec<&'a str>, used: Option<BTreeSet<Piece>>) -> Paster<'a> {
        let Model { sources, program, .. } = model;
        let all = || {
            let (enums, constants) =
                ((0..model.enums.len()).map(Piece::Enum), (0..model.constants.len()).map(Piece::Constant));
            enums.chain(constants).chain((0..model.shared.len()).map(Piece::Block)).collect()
        };
        let (mut enums, mut constants, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        for piece in used.unwrap_or_else(all) {
            match piece {
                Piece::Enum(index) => {
                    let names = &model.enums[index];
                    texts.extend(
                        names.enumerators.iter().map(|(name, _)| name).chain([&names.name]).map(String::as_str),
                    );
                    enums.push(names.clone());
                }
                Piece::Constant(index) => {
                    texts.push(&model.constants[index].name);
                    constants.push(model.constants[index].clone());
                }
                Piece::Block(index) => {
                    texts.push(sources.text(model.shared[index]));
                    blocks.push(model.shared[index]);
                }
            }
        }
        let translations = program.translations().iter();
        let files = translations.flat_map(|it| it.includes.iter().map(|it| &it.file).chain(&it.forced).chain(&it.file));
        texts.extend(files.sorted_unstable().dedup().map(|&file| sources.file(file).text.as_str()));
        texts.extend(program.translations().iter().flat_map(|it| &it.preamble).map(String::as_str));
        let prefix = free_prefix(texts.iter().copied());
        Paster { model, own: UnitText::of(model, None, &prefix), prefix, enums, constants, blocks, texts }
    }

    /// Whether the text occurs anywhere in the C that will be pasted.
    pub fn mentions(&self, text: &str) -> bool {
        self.texts.iter().any(|code| code.contains(text))
    }

    fn is_renamed(&self, name: &str) -> bool {
        let is_defined = || BUILT_IN.contains(&name) && self.model.program.defines_function(name);
        self.mentions(name) && (name == "main" || is_defined())
    }

    /// Whether something that is declared here is pasted.
    pub fn has(&self, declaration: Span) -> bool {
        let is_inside =
            |block: &Span| block.file == declaration.file && block.range().contains(&(declaration.start as usize));
        let in_source = |unit| self.unit(unit).has(declaration);
        self.blocks.iter().any(is_inside) || self.own.has(declaration) || (0..self.model.units.len()).any(in_source)
    }

    /// What the user's function or global is called after preprocessing.
    pub fn linked_name(&self, name: &str) -> String {
        if self.is_renamed(name) { format!("{}user_{name}", self.prefix) } else { name.to_owned() }
    }

    /// For the template `user.c`: all that comes before the bodies.
    pub fn shared(&self) -> Value {
        context! {
            preamble => self.own.preamble(),
            renamed => BUILT_IN.into_iter().chain(["main"]).filter(|name| self.is_renamed(name)).collect::<Vec<_>>(),
            is_annotated => self.mentions("__CPROVER"),
            declarations => cagen_cfront::declarations(&self.constants, &self.enums).trim_end(),
            blocks => self.blocks.iter().map(|&span| self.paste(span)).collect::<Vec<_>>(),
        }
    }

    /// A source file, with stand-ins for the stubs.
    pub fn unit(&self, unit: usize) -> UnitText<'a> {
        let mut text = UnitText::of(self.model, Some(unit), &self.prefix);
        stubs::redirect(&mut text, self.model, &self.prefix);
        text
    }

    /// The text of `span` between `#line` marks. The closing mark is completed by [`Paster::number_lines`].
    pub fn paste(&self, span: Span) -> String {
        self.own.paste(span)
    }

    /// Makes the marks after the user's text point back into `file`, which will hold `text`.
    pub fn number_lines(&self, text: &str, file: &str) -> String {
        number_lines(text, file, &self.prefix)
    }
}

/// The code of each body, and the names of its variables and their types.
fn body_texts(model: &Model, bodies: impl IntoIterator<Item = BodyId>) -> Vec<&str> {
    let mut texts = Vec::new();
    for body in bodies.into_iter().map(|id| &model.bodies[id.0]) {
        texts.extend(body.variables.iter().map(|it| it.name.as_str()));
        let structs = body
            .variables
            .iter()
            .filter_map(|it| if let Type::Struct(it) = it.ty.innermost() { Some(it) } else { None });
        texts.extend(structs.map(|it| it.name.as_str()));
        texts.extend(body.c_state.iter().flat_map(|it| [it.name.as_str(), &it.type_name]));
        texts.extend(body.init.iter().chain([&body.text]).map(|&block| model.sources.text(block)));
    }
    texts
}

/// One that occurs in none of the texts.
pub fn free_prefix<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> String {
    let mut prefixes = std::iter::once("cagen_".to_owned()).chain((2..).map(|number| format!("cagen{number}_")));
    prefixes.find(|prefix| !texts.clone().any(|text| text.contains(prefix))).expect("a text is finite")
}
