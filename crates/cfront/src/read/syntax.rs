//! From the preprocessor's tokens to a syntax tree.

use super::annotations::Writer;
use super::positions::Positions;
use super::preprocess::Preprocessor;
use super::{Translation, literals, shape};
use crate::target::Dialect;
use cagen_source::{Diagnostic, Sources, Span};
use rucc_ast::Ast;
use rucc_base::{Interner, Symbol};
use rucc_lex::{Convert, PpToken, Tokens};
use rucc_session::Std;

/// One translation unit.
pub struct Syntax {
    /// For a model: the prelude, the shared code, and then the wrappers of each body.
    pub ast: Ast,
    pub interner: Interner,
    pub positions: Positions,
    /// The target's, as this unit's compile command changes it.
    pub dialect: Dialect,
    /// The names in `#pragma weak`.
    pub weak: Vec<Symbol>,
    /// What the macros that the model names expand to, as far as that could be an integer expression.
    pub macros: Vec<(Symbol, Tokens)>,
    /// Each macro that a shared block defines or undefines, with that block.
    pub shared_macros: Vec<(Symbol, Span)>,
    /// For suggestions.
    pub macro_names: Vec<String>,
    /// A header declares names that we do not know.
    pub partial_header: bool,
    /// Anywhere, even if only for a while.
    pub defines_ndebug: bool,
}

/// Parses the expansion of a macro as the initialiser of one variable.
pub fn parse_macro(tokens: &Tokens, interner: &Interner, type_names: &[Symbol]) -> Option<Ast> {
    let parsed = rucc_parse::parse(tokens, rucc_parse::Context { type_names, ..context(interner) });
    (!parsed.failed()).then_some(parsed.ast)
}

fn context(interner: &Interner) -> rucc_parse::Context<'_> {
    rucc_parse::Context::new(interner, Std::C11)
}

impl Preprocessor<'_> {
    /// Appends to `tokens`, but leaves out a text that would derail the parser. `braces` are open around it.
    pub(super) fn append(&mut self, tokens: &mut Vec<PpToken>, text: &[PpToken], braces: usize) {
        let length = tokens.len();
        let shape = shape::check(text, &self.interner);
        let mut writer = Writer { interner: &mut self.interner, tokens };
        if let Err((span, message)) = shape.and_then(|()| writer.respell(text, braces)) {
            self.error(span, message);
            tokens.truncate(length);
        }
    }

    pub(super) fn convert(&mut self, mut tokens: Vec<PpToken>) -> (Tokens, Vec<rucc_diag::Diagnostic>) {
        literals::respell(&mut tokens, self.target, &self.lexer_target, &mut self.interner);
        let (keywords, interner, target) = (&self.keywords, &self.interner, &self.lexer_target);
        // In C90, a decimal number that is too large for a `long` is unsigned.
        let std = if self.target.dialect.version < Some(199901) { Std::C89 } else { Std::C11 };
        rucc_lex::convert(&tokens, &Convert { keywords, interner, target, std, gnu: true, pedantic: false })
    }

    /// There is no tree once any unit has an error.
    pub(super) fn parse(mut self, tokens: Vec<PpToken>) -> (Option<Syntax>, Translation) {
        let (tokens, complaints) = self.convert(tokens);
        let Preprocessor { interner, positions, findings, translation, macros, sources, .. } = self;
        if !findings.errors.is_empty() {
            return (None, translation);
        }
        let parsed = rucc_parse::parse(&tokens, context(&interner));
        let fatal = complaints.iter().chain(&parsed.diagnostics).filter(|it| it.severity.is_fatal());
        findings.errors.extend(fatal.map(|it| syntax_error(it, &positions, sources)));
        let aliases = parsed.weak_pragmas.iter().filter(|it| it.target.is_some());
        let unsupported = |span| (positions.span(span), "an alias by `#pragma weak` is not supported".to_owned());
        findings.obstacles.extend(aliases.map(|it| unsupported(it.span)));
        let syntax = Syntax {
            ast: parsed.ast,
            dialect: self.target.dialect,
            weak: parsed.weak_pragmas.iter().map(|it| it.name).collect(),
            macros: Vec::new(),
            shared_macros: Vec::new(),
            macro_names: macros.sorted().into_iter().map(|it| interner.resolve(it.name).to_owned()).collect(),
            partial_header: self.partial_header,
            defines_ndebug: self.defines_ndebug,
            interner,
            positions,
        };
        (findings.errors.is_empty().then_some(syntax), translation)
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
