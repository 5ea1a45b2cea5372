//! Runs the preprocessor over one block of C after another, with the macros of the earlier ones.

use super::files::{Files, Origin, Positions, padded};
use super::growth::Growth;
use super::headers::SYSTEM_DIR;
use crate::cfront::limits::{MAX_INCLUDE_DEPTH, MAX_INCLUDED_BYTES};
use crate::cfront::uses::words;
use crate::cfront::{Code, Include, Options};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources, Span};
use rucc_base::{Interner, Symbol};
use rucc_lex::{PpToken, PpTokenKind};
use rucc_pp::{Context, MacroDef, Tok};
use rucc_session::{SearchPath, Std};
use rustc_hash::FxHashSet;
use std::path::Path;

const FILE_NOT_FOUND: &str = "E0341";
const INCLUDED_TOO_DEEPLY: &str = "E0342";
const SAFE_FLOAT_BYTES: usize = 8;

pub struct Preprocessor<'a> {
    pub interner: Interner,
    pub positions: Positions,
    pub files: Files<'a>,
    pub errors: Vec<Diagnostic>,
    pub includes: Vec<Include>,
    /// The first `#include <…>` of a header that is neither built in nor under `-I`.
    pub missing_header: Option<(Span, String)>,
    /// Each `#include` of a user's file, whether or not it is carried out.
    pub(super) written_includes: Vec<Span>,
    inner: rucc_pp::Preprocessor,
    pub(super) search: SearchPath,
    pub(super) growth: Growth,
    /// The macros that some block defines or undefines.
    changed: FxHashSet<Symbol>,
}

pub fn lexing() -> rucc_lex::Options {
    rucc_lex::Options::for_dialect(Std::C11, true, false)
}

impl<'a> Preprocessor<'a> {
    pub fn new(interner: Interner, sources: &'a mut Sources, options: &Options) -> Preprocessor<'a> {
        let mut search = SearchPath::new();
        options.include_dirs.iter().for_each(|dir| search.push_bracket(dir));
        search.push_system(SYSTEM_DIR);
        Preprocessor {
            interner,
            positions: Positions::default(),
            files: Files::new(sources),
            errors: Vec::new(),
            includes: Vec::new(),
            missing_header: None,
            written_includes: Vec::new(),
            inner: rucc_pp::Preprocessor::new(),
            search,
            growth: Growth::default(),
            changed: FxHashSet::default(),
        }
    }

    pub fn lookup(&self, name: &str) -> Option<&MacroDef> {
        self.inner.macros().lookup(self.interner.find(name)?)
    }

    /// Whether the macro is or may have been defined.
    pub fn has_defined(&self, name: &str) -> bool {
        self.lookup(name).is_some() || self.interner.find(name).is_some_and(|name| self.changed.contains(&name))
    }

    pub fn idle_includes(&self) -> Vec<Span> {
        let mut seen: FxHashSet<_> = self.includes.iter().map(|it| (it.directive.file, it.directive.start)).collect();
        self.written_includes.iter().copied().filter(|it| seen.insert((it.file, it.start))).collect()
    }

    pub fn macro_names(&self) -> Vec<String> {
        self.inner.macros().sorted().into_iter().map(|it| self.interner.resolve(it.name).to_owned()).collect()
    }

    /// The macros without parameters that the model's `files` name outside their C, and so may use as constants.
    pub fn named_macros(&self, files: &[FileId], code: &Code) -> Vec<Symbol> {
        let mut blocks: Vec<Span> = code.shared.iter().copied().chain(code.bodies.iter().map(|it| it.text)).collect();
        blocks.sort_unstable();
        let opened = self.files.opened();
        let mut seen: FxHashSet<&str> = code.constants.iter().map(|constant| constant.name.as_str()).collect();
        seen.extend(["TRUE", "FALSE", "true", "false", "bool"]);
        let mut names = Vec::new();
        for &file in files {
            let text = &opened.sources.file(file).text;
            let own =
                &blocks[blocks.partition_point(|it| it.file < file)..blocks.partition_point(|it| it.file <= file)];
            let starts = std::iter::once(0).chain(own.iter().map(|block| block.range().end));
            let ends = own.iter().map(|block| block.range().start).chain([text.len()]);
            let outside = starts.zip(ends).filter_map(|(start, end)| text.get(start..end));
            let macros = outside.flat_map(words).filter_map(|word| Some((word, self.lookup(word)?)));
            names.extend(macros.filter(|(word, it)| !it.function_like && seen.insert(word)).map(|(_, it)| it.name));
        }
        names
    }

    pub fn generated(&mut self, text: String, cause: Span) -> Vec<PpToken> {
        self.run(Path::new(SYSTEM_DIR), padded(&text), Origin::Generated(cause))
    }

    /// Like [`Preprocessor::generated`], for a text that uses the user's macros.
    pub fn generated_use(&mut self, text: String) -> Option<Vec<PpToken>> {
        let (tokens, _) = rucc_lex::tokenize(text.as_bytes(), 0, lexing(), &mut self.interner);
        self.growth.expand_apart(&tokens).ok()?;
        let errors = self.errors.len();
        let tokens = self.generated(text, Span::default());
        (self.errors.drain(errors..).count() == 0).then_some(tokens)
    }

    /// The tokens of a shared block, and the macros that it changes.
    pub fn shared(&mut self, block: Span) -> (Vec<PpToken>, Vec<Symbol>) {
        self.block(block, false)
    }

    /// The tokens of a body, and the macros that it changes. The changes end with it.
    pub fn body(&mut self, block: Span) -> (Vec<PpToken>, Vec<String>) {
        let (tokens, macros) = self.block(block, true);
        for &name in &macros {
            self.inner.macros_mut().pop_macro(name);
            if !self.inner.macros().is_defined(name) {
                self.growth.forget(name);
            }
        }
        (tokens, macros.iter().map(|&name| self.interner.resolve(name).to_owned()).collect())
    }

    fn block(&mut self, block: Span, save_macros: bool) -> (Vec<PpToken>, Vec<Symbol>) {
        let opened = self.files.opened();
        let (path, text) = (opened.sources.file(block.file).path.clone(), padded(opened.sources.text(block)));
        drop(opened);
        let survey = self.survey(&text, &path, block);
        self.changed.extend(&survey.macros);
        for (tokens, included_at) in &survey.texts {
            if let Err((at, excess)) = self.growth.expand(tokens) {
                let at = included_at.unwrap_or(at);
                let span = Span {
                    start: block.end.min(block.start + at.lo),
                    end: block.end.min(block.start + at.hi),
                    ..block
                };
                let message = excess.message();
                if self.errors.iter().all(|error| error.message != message) {
                    self.errors.push(Diagnostic::error(span, message));
                }
                return Default::default();
            }
        }
        if save_macros {
            survey.macros.iter().for_each(|&name| self.inner.macros_mut().push_macro(name));
        }
        (self.run(&path, text, Origin::Text(block)), survey.macros)
    }

    fn run(&mut self, path: &Path, text: String, origin: Origin) -> Vec<PpToken> {
        let Ok(file) = self.positions.map.add(path.to_string_lossy(), text) else {
            self.errors.push(Diagnostic::unlocated("the C code is over the limit of 4 GiB"));
            return Vec::new();
        };
        self.positions.origins.push(origin);
        let mut context = Context::new(&mut self.interner, &mut self.positions.map, &self.files, &self.search);
        (context.lex, context.max_include_depth) = (lexing(), MAX_INCLUDE_DEPTH);
        let tokens = self.inner.run(file, &mut context);
        self.note_included_files();
        for diagnostic in self.inner.take_diagnostics() {
            self.report(diagnostic);
        }
        // The search went on past these, and found another file of the same name.
        let unreadable = std::mem::take(&mut self.files.opened().failures);
        self.errors.extend(unreadable.into_iter().map(|why| Diagnostic::unlocated(format!("cannot read {why}"))));
        tokens.into_iter().map(|token| PpToken { span: self.written_at(token), ..self.tamed(token.to_pp()) }).collect()
    }

    /// The lexer overflows on a huge exponent, and the value of a floating constant is never used.
    fn tamed(&mut self, token: PpToken) -> PpToken {
        let Some(text) = token.value.filter(|_| token.kind == PpTokenKind::Number) else { return token };
        let text = self.interner.resolve_bytes(text);
        let marks = if matches!(text, [b'0', b'x' | b'X', ..]) { b".pP" } else { b".eE" };
        if text.len() > SAFE_FLOAT_BYTES && text.iter().any(|byte| marks.contains(byte)) {
            return PpToken { value: Some(self.interner.intern("0.0")), ..token };
        }
        token
    }

    /// An argument of a macro keeps its own place; the macro's text is blamed on the call.
    fn written_at(&self, token: Tok) -> rucc_diag::Span {
        let file = |at| self.positions.map.lookup_file(at);
        let is_argument = token.span.lo >= token.expansion.lo && file(token.span.lo) == file(token.expansion.lo);
        if is_argument { token.span } else { token.report_span() }
    }

    fn note_included_files(&mut self) {
        let opened = self.files.opened();
        for index in self.positions.origins.len()..self.positions.map.files().len() {
            let included = &self.positions.map.files()[index];
            let directive = included.included_from.map(|at| self.positions.span(at)).unwrap_or_default();
            let origin = match opened.by_path.get(Path::new(&included.name)) {
                Some(&(file, _)) => {
                    let source = opened.sources.file(directive.file);
                    let line = source.line_of(directive.start);
                    let end = source.text[..source.line_start(line + 1)].trim_end_matches('\n').len();
                    self.includes.push(Include { directive: Span { end: end as u32, ..directive }, file });
                    Origin::Text(Span::new(file, 0, opened.sources.file(file).text.len()))
                }
                None => Origin::Generated(directive),
            };
            self.positions.origins.push(origin);
        }
    }

    fn report(&mut self, diagnostic: rucc_diag::Diagnostic) {
        if !diagnostic.severity.is_fatal() {
            return;
        }
        let span = self.positions.span(diagnostic.span);
        let mut opened = self.files.opened();
        let error = match diagnostic.code {
            Some(FILE_NOT_FOUND) if opened.bytes > MAX_INCLUDED_BYTES => {
                Diagnostic::error(span, format!("includes are over the limit of {} MiB", MAX_INCLUDED_BYTES >> 20))
            }
            Some(FILE_NOT_FOUND) if !opened.failures.is_empty() => {
                Diagnostic::error(span, format!("cannot read {}", opened.failures.pop().unwrap_or_default()))
            }
            Some(FILE_NOT_FOUND) => {
                let rest = &opened.sources.file(span.file).text[span.start as usize..];
                let name = diagnostic.message.trim_end_matches(" file not found");
                if rest.chars().find(|letter| matches!(letter, '<' | '"' | '\n')) == Some('<') {
                    let reason = format!("the header {name} is not built in, and is in no `-I` folder");
                    self.missing_header.get_or_insert((span, reason));
                    return;
                }
                Diagnostic::error(span, format!("cannot find the file {name}"))
                    .with_help("it is looked for beside the file that includes it, then in each `-I` folder")
            }
            Some(INCLUDED_TOO_DEEPLY) => {
                Diagnostic::error(span, format!("includes are nested past the limit of {MAX_INCLUDE_DEPTH} levels"))
                    .with_help("a header that includes itself needs an include guard")
            }
            _ => Diagnostic::error(span, diagnostic.message),
        };
        self.errors.push(error);
    }
}
