//! From a model's blocks of C to one syntax tree.

mod annotations;
mod files;
mod growth;
mod headers;
mod preprocess;
mod shape;
mod survey;

pub use annotations::{IMPLIES, MARK};
pub use files::Positions;
pub use headers::{declarations, option_definition};

use super::uses::{may_paste, words};
use super::{Body, Code, Include, Options};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources, Span};
use annotations::Writer;
use preprocess::Preprocessor;
use rucc_ast::Ast;
use rucc_base::{Interner, Symbol};
use rucc_lex::{Convert, Keywords, PpToken, PpTokenKind, Punct, Tokens};
use rucc_session::Std;
use rucc_target::TargetInfo;
use std::fmt::Write;

/// The name of each function that wraps a body.
pub const BODY: &str = "__cagen_body";

/// Room for the keywords and the names of a small model.
const NAMES: usize = 256;

pub struct Syntax {
    /// The prelude, the shared code, and then a function for each body.
    pub ast: Ast,
    pub interner: Interner,
    pub positions: Positions,
    /// What the macros that the model names expand to, as far as that could be an integer expression.
    pub macros: Vec<(Symbol, Tokens)>,
    /// Each macro that a shared block defines or undefines, with that block.
    pub shared_macros: Vec<(Symbol, Span)>,
    /// For suggestions.
    pub macro_names: Vec<String>,
    /// A header declares names that we do not know.
    pub partial_header: bool,
    pub packs_structs: bool,
    /// Anywhere, even if only for a while.
    pub defines_ndebug: bool,
}

pub struct Reading {
    pub syntax: Result<Syntax, Vec<Diagnostic>>,
    pub includes: Vec<Include>,
    pub idle_includes: Vec<Span>,
    pub body_macros: Vec<Vec<String>>,
    pub missing_header: Option<(Span, String)>,
}

struct Reader<'a> {
    preprocessor: Preprocessor<'a>,
    keywords: Keywords,
    target: TargetInfo,
    tokens: Vec<PpToken>,
}

pub fn read(sources: &mut Sources, code: &Code, options: &Options) -> Reading {
    let model_files: Vec<FileId> = sources.files().map(|(file, _)| file).collect();
    let prelude = prelude(sources, code, options);
    let mut interner = Interner::with_capacity(NAMES);
    let keywords = headers::keywords(&mut interner);
    let target = TargetInfo::new("x86_64-unknown-linux-gnu".parse().expect("the target is well known"));
    let preprocessor = Preprocessor::new(interner, sources, options);
    let mut reader = Reader { preprocessor, keywords, target, tokens: Vec::new() };
    reader.prelude(prelude, code, options);
    let mut shared_macros = Vec::new();
    for &block in code.shared {
        let (tokens, macros) = reader.preprocessor.shared(block);
        shared_macros.extend(macros.into_iter().map(|name| (name, block)));
        reader.append(&tokens, 0);
    }
    let body_macros = code.bodies.iter().map(|body| reader.body(body)).collect();
    let macros = reader.macros(&model_files, code);
    let idle_includes = reader.preprocessor.idle_includes();
    let includes = std::mem::take(&mut reader.preprocessor.includes);
    let missing_header = reader.preprocessor.missing_header.take();
    Reading { syntax: reader.parse(macros, shared_macros), includes, idle_includes, body_macros, missing_header }
}

fn prelude(sources: &Sources, code: &Code, options: &Options) -> String {
    let defines = || options.defines.iter().map(String::as_str);
    let blocks = code.shared.iter().chain(code.bodies.iter().map(|body| &body.text));
    let sees_more =
        blocks.map(|&block| sources.text(block)).chain(defines()).any(|it| it.contains("include") || may_paste(it));
    let narrow = code.constants.iter().any(|constant| matches!(constant.ty.word().bits, 8 | 16)).then_some("int8_t");
    let texts = || sources.files().map(|(_, file)| file.text.as_str()).chain(defines()).chain(narrow);
    headers::prelude(|cue| sees_more || texts().any(|text| text.contains(cue)))
}

/// Parses the expansion of a macro as the initialiser of one variable.
pub fn parse_macro(tokens: &Tokens, interner: &Interner, type_names: &[Symbol]) -> Option<Ast> {
    let parsed = rucc_parse::parse(tokens, rucc_parse::Context { type_names, ..context(interner) });
    (!parsed.failed()).then_some(parsed.ast)
}

fn context(interner: &Interner) -> rucc_parse::Context<'_> {
    rucc_parse::Context::new(interner, Std::C11)
}

impl Reader<'_> {
    fn prelude(&mut self, text: String, code: &Code, options: &Options) {
        let anywhere = code.shared.first().or(code.bodies.first().map(|body| &body.text)).copied().unwrap_or_default();
        self.tokens = self.preprocessor.generated(text, Span { end: anywhere.start, ..anywhere });
        for define in &options.defines {
            let errors = self.preprocessor.errors.len();
            let tokens = self.preprocessor.generated(option_definition(define), anywhere);
            if self.preprocessor.errors.drain(errors..).count() > 0 || !tokens.is_empty() {
                self.preprocessor.errors.push(Diagnostic::unlocated(format!("`-D {define}` does not define a macro")));
                let name = words(define).next().unwrap_or_default();
                self.preprocessor.generated_use(format!("#undef {name}"));
            }
        }
        // Without C, a model is free to use C's words.
        if code.shared.is_empty() && code.bodies.is_empty() {
            return;
        }
        for names in code.enums {
            let all = names.enumerators.iter().map(|(name, span)| (name, *span)).chain([(&names.name, names.span)]);
            if all.filter(|&(name, span)| !self.accepts_name(name, span)).count() == 0 {
                let tokens = self.preprocessor.generated(headers::enum_declaration(names), names.span);
                self.tokens.extend(tokens);
            }
        }
        for constant in code.constants {
            if headers::is_visible(constant, &self.keywords, &self.preprocessor.interner) {
                self.preprocessor.generated(headers::constant_definition(constant), constant.span);
            }
        }
    }

    fn accepts_name(&mut self, name: &str, span: Span) -> bool {
        let error = |what| Diagnostic::error(span, format!("`{name}` is {what}, so C code cannot use it as a name"));
        let error = match self.preprocessor.lookup(name) {
            _ if headers::is_keyword(name, &self.keywords, &self.preprocessor.interner) => error("a keyword of C"),
            Some(definition) if !definition.function_like => {
                let positions = &self.preprocessor.positions;
                let related = (!positions.is_generated(definition.span)).then(|| positions.span(definition.span));
                let related = related.map(|span| (span, "it is defined here".to_owned())).into_iter().collect();
                Diagnostic { related, ..error("a macro") }
            }
            _ => return true,
        };
        self.preprocessor.errors.push(error.with_help("rename it"));
        false
    }

    fn writer(&mut self) -> Writer<'_> {
        Writer { interner: &mut self.preprocessor.interner, tokens: &mut self.tokens }
    }

    /// Leaves out a block that would derail the parser.
    fn append(&mut self, tokens: &[PpToken], braces: usize) {
        let length = self.tokens.len();
        let shape = shape::check(tokens, &self.preprocessor.interner);
        if let Err((span, message)) = shape.and_then(|()| self.writer().respell(tokens, braces)) {
            self.preprocessor.errors.push(Diagnostic::error(self.preprocessor.positions.span(span), message));
            self.tokens.truncate(length);
        }
    }

    fn body(&mut self, body: &Body) -> Vec<String> {
        // The parser only needs to know that the variables hide typedefs of their names.
        let mut head = format!("void {BODY}(int");
        for variable in &body.variables {
            if self.accepts_name(&variable.name, variable.span) {
                write!(head, ", int {}", variable.name).expect("a string accepts any text");
            }
        }
        head.push_str(") {{");
        let (tokens, macros) = self.preprocessor.body(body.text);
        let file = self.preprocessor.positions.latest_block();
        self.writer().write(&head, rucc_diag::Span::empty_at(file.lo));
        self.append(&tokens, 1);
        self.writer().write("}}", rucc_diag::Span::empty_at(file.hi));
        macros
    }

    fn macros(&mut self, model_files: &[FileId], code: &Code) -> Vec<(Symbol, Tokens)> {
        let mut expansions = Vec::new();
        for name in self.preprocessor.named_macros(model_files, code) {
            let text = format!("int {BODY} = ({});", self.preprocessor.interner.resolve(name));
            let Some(tokens) = self.preprocessor.generated_use(text) else { continue };
            let is_plain = |token: &PpToken| {
                token.kind != PpTokenKind::StringLit && !matches!(token.punct(), Some(Punct::LBrace | Punct::Hash))
            };
            if tokens.iter().all(is_plain)
                && shape::check(&tokens, &self.preprocessor.interner).is_ok()
                && let (tokens, complaints) = self.convert(&tokens)
                && complaints.is_empty()
            {
                expansions.push((name, tokens));
            }
        }
        expansions
    }

    fn convert(&self, tokens: &[PpToken]) -> (Tokens, Vec<rucc_diag::Diagnostic>) {
        let (keywords, interner, target) = (&self.keywords, &self.preprocessor.interner, &self.target);
        rucc_lex::convert(tokens, &Convert { keywords, interner, target, std: Std::C11, gnu: true, pedantic: false })
    }

    fn parse(
        self,
        macros: Vec<(Symbol, Tokens)>,
        shared_macros: Vec<(Symbol, Span)>,
    ) -> Result<Syntax, Vec<Diagnostic>> {
        let (tokens, complaints) = self.convert(&self.tokens);
        let macro_names = self.preprocessor.macro_names();
        let defines_ndebug = self.preprocessor.has_defined("NDEBUG");
        let Preprocessor { interner, positions, files, errors, .. } = self.preprocessor;
        if !errors.is_empty() {
            return Err(errors);
        }
        let parsed = rucc_parse::parse(&tokens, context(&interner));
        let fatal = complaints.iter().chain(&parsed.diagnostics).filter(|it| it.severity.is_fatal());
        let errors: Vec<_> = fatal.map(|it| syntax_error(it, &positions, files.opened().sources)).collect();
        if !errors.is_empty() {
            return Err(errors);
        }
        let first_words = tokens.pragmas.iter().filter_map(|pragma| pragma.tokens.first()?.ident());
        let packs_structs = first_words.into_iter().any(|word| interner.resolve(word) == "pack");
        let partial_header = files.opened().partial_header;
        Ok(Syntax {
            ast: parsed.ast,
            interner,
            positions,
            macros,
            shared_macros,
            macro_names,
            partial_header,
            packs_structs,
            defines_ndebug,
        })
    }
}

fn syntax_error(complaint: &rucc_diag::Diagnostic, positions: &Positions, sources: &Sources) -> Diagnostic {
    let span = positions.span(complaint.span);
    let text = sources.text(span);
    if complaint.message == format!("unknown type name '{text}'") {
        let error = Diagnostic::error(span, format!("`{text}` is not a type in C"));
        return error.suggesting(
            text,
            ["int8_t", "int16_t", "int32_t", "int64_t", "uint8_t", "uint16_t", "uint32_t", "uint64_t"],
        );
    }
    let error = Diagnostic::error(span, &complaint.message);
    let is_name = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if is_name && complaint.message.contains("found") && !complaint.message.contains(text) {
        return error.with_help(format!("`{text}` is a macro or an entry of `defines`, and is replaced here"));
    }
    error
}
