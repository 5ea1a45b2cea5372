//! The translation unit of a model: its constants and enums, its shared code, and a function around each body.

use super::annotations::Writer;
use super::lines::spell;
use super::positions::Author;
use super::preprocess::Preprocessor;
use super::{Syntax, Translation, declarations, shape};
use crate::uses::words;
use crate::{Body, Code, Flags};
use cagen_declaration::{Constant, Role};
use cagen_source::{Diagnostic, FileId, Span};
use rucc_base::Symbol;
use rucc_lex::{PpToken, PpTokenKind, Punct, Tokens};
use rustc_hash::FxHashSet;

/// The name of each function that wraps a body.
pub const BODY: &str = "__cagen_body";
/// The same for an `init` block. It comes just before the function for its body.
pub const INIT: &str = "__cagen_init";
/// Before those, a variable of this name is declared with the type of each state variable of a C type.
pub const STATE: &str = "__cagen_state";

struct Reader<'a> {
    preprocessor: Preprocessor<'a>,
    tokens: Vec<PpToken>,
}

/// Also returns the macros that each body changes.
pub fn read(preprocessor: Preprocessor, code: &Code, flags: &Flags) -> (Option<Syntax>, Translation, Vec<Vec<String>>) {
    let model_files: Vec<FileId> = preprocessor.sources.model_files().collect();
    let mut reader = Reader { preprocessor, tokens: Vec::new() };
    reader.start(code, flags);
    let mut shared_macros = Vec::new();
    for &block in code.shared {
        reader.preprocessor.changed.clear();
        let (tokens, _) = reader.preprocessor.block(block);
        shared_macros.extend(reader.preprocessor.changed.keys().map(|&name| (name, block)));
        reader.preprocessor.append(&mut reader.tokens, &tokens, 0);
    }
    let body_macros = code.bodies.iter().map(|body| reader.body(body)).collect();
    let macros = reader.macros(&model_files, code);
    let tokens = [reader.preprocessor.prelude_typedefs(), reader.tokens].concat();
    let (syntax, translation) = reader.preprocessor.parse(tokens);
    (syntax.map(|syntax| Syntax { macros, shared_macros, ..syntax }), translation, body_macros)
}

impl Reader<'_> {
    fn start(&mut self, code: &Code, flags: &Flags) {
        let first = code.shared.first().or(code.bodies.first().map(|body| &body.text)).copied();
        let anywhere = first.map_or(Span::default(), |block| Span { end: block.start, ..block });
        self.preprocessor.open_prelude(anywhere);
        let forced = self.preprocessor.apply(flags, anywhere);
        self.preprocessor.append(&mut self.tokens, &forced, 0);
        code.constants.iter().for_each(|constant| self.check_options(constant));
        // Without C, a model is free to use C's words.
        if first.is_none() {
            return;
        }
        for names in code.enums {
            let all = names.enumerators.iter().map(|(name, span)| (name, *span)).chain([(&names.name, names.span)]);
            if all.filter(|&(name, span)| !self.accepts_name(name, span)).count() == 0 {
                self.generate(&declarations::enum_declaration(names), names.span);
            }
        }
        for constant in code.constants {
            if declarations::is_visible(constant, &self.preprocessor.keywords, &self.preprocessor.interner) {
                self.generate(&declarations::constant_definition(constant), constant.span);
            }
        }
    }

    fn generate(&mut self, text: &str, cause: Span) {
        self.tokens.extend(self.preprocessor.generated(text, Author::Generator, cause));
    }

    fn check_options(&mut self, Constant { name, span, value, .. }: &Constant) {
        let preprocessor = &mut self.preprocessor;
        let Some(given) = preprocessor.lookup(name) else { return };
        let (author, text) = (preprocessor.positions.author(given.span), spell(&given.body, &preprocessor.interner));
        if matches!(author, Author::Option | Author::Generator) && text != value.to_string() {
            let error = Diagnostic::error(*span, format!("`-D {name}={text}` clashes with this define"));
            preprocessor
                .findings
                .errors
                .push(error.with_help("remove one of them; contracts can use a `-D` macro too"));
        }
    }

    fn accepts_name(&mut self, name: &str, span: Span) -> bool {
        let preprocessor = &mut self.preprocessor;
        let error = |what| Diagnostic::error(span, format!("`{name}` is {what}, so C code cannot use it as a name"));
        let error = match preprocessor.lookup(name) {
            _ if declarations::is_keyword(name, &preprocessor.keywords, &preprocessor.interner) => {
                error("a keyword of C")
            }
            // Such as `unix` or `AVR`.
            Some(it) if preprocessor.positions.author(it.span) == Author::Compiler && !name.starts_with('_') => {
                preprocessor.macros.undef(it.name);
                preprocessor.translation.preamble.push(format!("#undef {name}"));
                return true;
            }
            Some(definition) if !definition.function_like => {
                let positions = &preprocessor.positions;
                let related = (!positions.is_generated(definition.span)).then(|| positions.span(definition.span));
                let related = related.map(|span| (span, "it is defined here".to_owned())).into_iter().collect();
                Diagnostic { related, ..error("a macro") }
            }
            _ => return true,
        };
        preprocessor.findings.errors.push(error.with_help("rename it"));
        false
    }

    fn body(&mut self, body: &Body) -> Vec<String> {
        for variable in body.variables.iter().filter(|it| it.ty.innermost().as_scalar().is_none()) {
            self.generate(&format!("{} {STATE};", variable.ty.innermost()), variable.span);
        }
        for state in &body.c_state {
            self.generate(&format!("{} {STATE};", state.type_name), state.type_span);
        }
        let variables = body.variables.iter().map(|it| (it.name.as_str(), it.span, it.role == Role::Input));
        let all = variables.chain(body.c_state.iter().map(|it| (it.name.as_str(), it.span, false)));
        let all: Vec<_> = all.filter(|&(name, span, _)| self.accepts_name(name, span)).collect();
        let names = |with_inputs: bool| all.iter().filter(move |it| with_inputs || !it.2).map(|it| it.0);
        let mut macros = body.init.map_or(Vec::new(), |init| self.function(INIT, names(false), init));
        macros.extend(self.function(BODY, names(true), body.text));
        macros.sort_unstable();
        macros.dedup();
        macros
    }

    /// Returns the macros that the block changes. The changes end with it.
    fn function<'n>(&mut self, name: &str, variables: impl Iterator<Item = &'n str>, block: Span) -> Vec<String> {
        // The parser only needs to know that the variables hide typedefs of their names.
        let parameters: String = variables.flat_map(|name| [", int ", name]).collect();
        let preprocessor = &mut self.preprocessor;
        preprocessor.changed.clear();
        let includes = preprocessor.sources.text(block).contains('#');
        let read_once = includes.then(|| preprocessor.read_once.clone());
        let (text, extent) = preprocessor.block(block);
        let mut writer = Writer { interner: &mut preprocessor.interner, tokens: &mut self.tokens };
        writer.write(&format!("void {name}(int{parameters}) {{{{"), rucc_diag::Span::empty_at(extent.lo));
        preprocessor.append(&mut self.tokens, &text, 1);
        let mut writer = Writer { interner: &mut preprocessor.interner, tokens: &mut self.tokens };
        writer.write("}}", rucc_diag::Span::empty_at(extent.hi));
        read_once.into_iter().for_each(|before| preprocessor.read_once = before);
        let restore = |(name, before): (Symbol, Option<_>)| {
            let after = preprocessor.macros.undef(name);
            let is_own = after.is_none_or(|it| !preprocessor.positions.is_generated(it.span));
            before.and_then(|definition| preprocessor.macros.define(definition, &preprocessor.interner));
            is_own.then(|| preprocessor.interner.resolve(name).to_owned())
        };
        std::mem::take(&mut preprocessor.changed).into_iter().filter_map(restore).collect()
    }

    fn macros(&mut self, model_files: &[FileId], code: &Code) -> Vec<(Symbol, Tokens)> {
        let mut expansions = Vec::new();
        for name in self.named_macros(model_files, code) {
            let preprocessor = &mut self.preprocessor;
            let text = format!("int {BODY} = ({});", preprocessor.interner.resolve(name));
            let errors = preprocessor.findings.errors.len();
            let tokens = preprocessor.generated(&text, Author::Generator, Span::default());
            let is_plain = |token: &PpToken| {
                token.kind != PpTokenKind::StringLit && !matches!(token.punct(), Some(Punct::LBrace | Punct::Hash))
            };
            if preprocessor.findings.errors.drain(errors..).count() == 0
                && tokens.iter().all(is_plain)
                && shape::check(&tokens, &preprocessor.interner).is_ok()
                && let (tokens, complaints) = preprocessor.convert(tokens)
                && complaints.is_empty()
            {
                expansions.push((name, tokens));
            }
        }
        expansions
    }

    /// The macros without parameters that the model's `files` name outside their C, and so may use as constants.
    fn named_macros(&self, files: &[FileId], code: &Code) -> Vec<Symbol> {
        let in_bodies = code.bodies.iter().flat_map(|it| it.init.into_iter().chain([it.text]));
        let mut blocks: Vec<Span> = code.shared.iter().copied().chain(in_bodies).collect();
        blocks.sort_unstable();
        let mut seen: FxHashSet<&str> = code.constants.iter().map(|constant| constant.name.as_str()).collect();
        seen.extend(["TRUE", "FALSE", "true", "false", "bool"]);
        let mut names = Vec::new();
        for &file in files {
            let text = &self.preprocessor.sources.file(file).text;
            let own =
                &blocks[blocks.partition_point(|it| it.file < file)..blocks.partition_point(|it| it.file <= file)];
            let starts = std::iter::once(0).chain(own.iter().map(|block| block.range().end));
            let ends = own.iter().map(|block| block.range().start).chain([text.len()]);
            let outside = starts.zip(ends).filter_map(|(start, end)| text.get(start..end));
            let macros = outside.flat_map(words).filter_map(|word| Some((word, self.preprocessor.lookup(word)?)));
            let is_usable = |word: &str, it: &rucc_pp::MacroDef| {
                !it.function_like
                    && (word.starts_with('_') || self.preprocessor.author_of(it.name) != Some(Author::Compiler))
            };
            names.extend(macros.filter(|(word, it)| is_usable(word, it) && seen.insert(word)).map(|(_, it)| it.name));
        }
        names
    }
}
