//! The user's C as it stands in the model, with `#line` marks, and with the files that it includes pasted in.

use super::expression::type_name;
use super::string;
use crate::cfront::{self, BodyId, Callee, Piece};
use crate::declaration::{Constant, Enum, Role, Variable};
use crate::ir::Word;
use crate::model::Model;
use crate::source::{FileId, Span};
use minijinja::{Value, context};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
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
    /// What each `#include` of a user's file opens, if anything.
    includes: BTreeMap<Span, Option<FileId>>,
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

    /// For what these calls need.
    pub fn for_calls(model: &'a Model, callees: impl Iterator<Item = Callee>) -> Paster<'a> {
        let texts = FxHashSet::from_iter(callees).into_iter().flat_map(|callee| match callee {
            Callee::Body(id) => body_texts(model, [id]),
            Callee::Function(id) => vec![model.program.annotated_functions()[id.0].name.as_str()],
        });
        let texts: Vec<&str> = texts.collect();
        let used = model.program.used_by(texts.iter().copied());
        Paster::with(model, texts, used)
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
        let idle = program.idle_includes().iter().map(|&directive| (directive, None));
        let includes = idle.chain(program.includes().iter().map(|it| (it.directive, Some(it.file)))).collect();
        texts.extend(program.includes().iter().map(|include| sources.file(include.file).text.as_str()));
        texts.extend(program.defines().iter().map(String::as_str));
        let mut prefixes = std::iter::once("cagen_".to_owned()).chain((2..).map(|number| format!("cagen{number}_")));
        let prefix = prefixes.find(|prefix| !texts.iter().any(|text| text.contains(prefix))).expect("a text is finite");
        Paster { model, prefix, includes, enums, constants, blocks, texts }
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
        self.blocks.iter().any(is_inside) || self.includes.values().any(|&file| file == Some(declaration.file))
    }

    /// What the user's function or global is called after preprocessing.
    pub fn linked_name(&self, name: &str) -> String {
        if self.is_renamed(name) { format!("{}user_{name}", self.prefix) } else { name.to_owned() }
    }

    /// For the template `user.c`: all that comes before the bodies.
    pub fn shared(&self) -> Value {
        let defines = self.model.program.defines().iter().map(|define| cfront::option_definition(define));
        context! {
            defines => defines.collect::<Vec<_>>(),
            renamed => BUILT_IN.into_iter().chain(["main"]).filter(|name| self.is_renamed(name)).collect::<Vec<_>>(),
            is_annotated => self.mentions("__CPROVER"),
            declarations => cfront::declarations(&self.constants, &self.enums).trim_end(),
            blocks => self.blocks.iter().map(|&span| self.paste(span)).collect::<Vec<_>>(),
        }
    }

    /// For the template `user.c`: a body as a function. It takes the scalar inputs by value and the rest by address.
    pub fn body(&self, id: BodyId) -> Value {
        let body = &self.model.bodies[id.0];
        let returns_call =
            self.model.sources.text(body.text).split("return").skip(1).any(|rest| !rest.trim_start().starts_with(';'));
        let hides_types = body.variables.iter().any(|variable| variable.name.ends_with("_t"));
        let (mut types, mut parameters, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for Variable { name, role, ty, .. } in &body.variables {
            let cell = if hides_types { plain_type_name(ty.scalar.word()) } else { type_name(ty.scalar.word()) };
            let (address, is_input) = (format!("{}at_{name}", self.prefix), *role == Role::Input);
            match ty.length {
                None if is_input => {
                    types.push(cell.to_owned());
                    parameters.push(format!("{cell} {name}"));
                    continue;
                }
                None => {
                    before.push(format!("{cell} {name} = *{address};"));
                    after.push(format!("*{address} = {name};"));
                }
                // No loop and no `memcpy`, which would need unwinding.
                Some(length) => {
                    let cells: Vec<_> = (0..length).map(|index| format!("{address}[{index}]")).collect();
                    before.push(format!("{cell} {name}[{length}] = {{{}}};", cells.join(", ")));
                    match is_input {
                        true => after.push(format!("(void){name};")),
                        false => {
                            after.extend(cells.iter().enumerate().map(|(at, cell)| format!("{cell} = {name}[{at}];")))
                        }
                    }
                }
            }
            types.push(format!("{cell} *"));
            parameters.push(format!("{cell} *{address}"));
        }
        context! {
            reactor => body.reactor.as_str(),
            variables => body.variables.iter().map(|variable| variable.name.clone()).collect::<Vec<_>>(),
            macros => self.model.program.body_macros(id).to_vec(),
            text => self.paste(body.text),
            returns_call,
            types, parameters, before, after,
        }
    }

    /// The text of `span` between `#line` marks. The closing mark is completed by [`Paster::number_lines`].
    pub fn paste(&self, span: Span) -> String {
        let mut text = String::new();
        self.paste_into(&mut text, span, &mut Vec::new(), &mut BTreeMap::new());
        text + &self.closing_mark()
    }

    fn closing_mark(&self) -> String {
        format!("#line {}here", self.prefix)
    }

    /// `open` holds the files being pasted, whose guards would stop a cycle, and `pasted` counts the copies of each.
    fn paste_into(&self, text: &mut String, span: Span, open: &mut Vec<FileId>, pasted: &mut BTreeMap<FileId, usize>) {
        let mut start = span.start;
        for (directive, &file) in self.includes.range(Span { end: 0, ..span }..Span { start: span.end, ..span }) {
            self.verbatim(text, Span { start, end: directive.start, ..span });
            start = directive.end.min(span.end);
            let Some(file) = file.filter(|file| !open.contains(file)) else { continue };
            let copies = pasted.entry(file).or_default();
            *copies += 1;
            if *copies > MAX_COPIES {
                let _ = writeln!(text, "#error cagen pastes a file at most {MAX_COPIES} times");
                continue;
            }
            let content = &self.model.sources.file(file).text;
            let guard =
                content.lines().any(is_pragma_once).then(|| format!("{}once_{}", self.prefix, self.number(file)));
            guard.iter().for_each(|guard| _ = writeln!(text, "#ifndef {guard}\n#define {guard}"));
            open.push(file);
            self.paste_into(text, Span::new(file, 0, content.len()), open, pasted);
            open.pop();
            guard.iter().for_each(|_| text.push_str("#endif\n"));
        }
        self.verbatim(text, Span { start, ..span });
    }

    fn number(&self, file: FileId) -> usize {
        self.model.sources.files().take_while(|&(other, _)| other != file).count()
    }

    fn verbatim(&self, text: &mut String, span: Span) {
        let file = self.model.sources.file(span.file);
        let _ = writeln!(text, "#line {} {}", file.line_of(span.start), string(&file.path.to_string_lossy()));
        for line in self.model.sources.text(span).lines() {
            text.push_str(if is_pragma_once(line) { "" } else { line });
            text.push('\n');
        }
        if text.trim_end().ends_with('\\') {
            text.push('\n');
        }
    }

    /// Makes the marks after the user's text point back into `file`, which will hold `text`.
    pub fn number_lines(&self, text: &str, file: &str) -> String {
        let (mark, mut numbered) = (self.closing_mark(), String::with_capacity(text.len()));
        for (line, next) in text.lines().zip(2usize..) {
            let _ = match line == mark {
                true => writeln!(numbered, "#line {next} {}", string(file)),
                false => writeln!(numbered, "{line}"),
            };
        }
        numbered
    }
}

/// The code of each body, and the names of its variables.
fn body_texts(model: &Model, bodies: impl IntoIterator<Item = BodyId>) -> Vec<&str> {
    let bodies = bodies.into_iter().map(|id| &model.bodies[id.0]);
    bodies.flat_map(|it| it.variables.iter().map(|it| it.name.as_str()).chain([model.sources.text(it.text)])).collect()
}

/// Of one file in one block. It keeps headers that include each other from growing exponentially.
const MAX_COPIES: usize = 256;

fn is_pragma_once(line: &str) -> bool {
    line.trim_start().strip_prefix('#').is_some_and(|rest| rest.split_whitespace().take(2).eq(["pragma", "once"]))
}

fn plain_type_name(word: Word) -> &'static str {
    let [signed, unsigned] = match word.bits {
        1 => return "_Bool",
        8 => ["signed char", "unsigned char"],
        16 => ["short", "unsigned short"],
        32 => ["int", "unsigned"],
        _ => ["long", "unsigned long"],
    };
    if word.signed { signed } else { unsigned }
}
