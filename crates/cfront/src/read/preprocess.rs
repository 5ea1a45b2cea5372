//! The preprocessor of one translation unit. It reads one text after another, with the macros of the earlier ones.
//!
//! `rucc_pp` expands the macros. The directives are carried out here, because we must know what each one depends on.

use super::conditional::Group;
use super::files::{BUILT_IN, Folders, Found, Shelf, padded};
use super::lines::{Lines, ident, is_directive, spelling, word};
use super::pasting::Pasting;
use super::positions::{Author, Positions};
use super::prelude::Prelude;
use super::{Translation, literals};
use crate::limits::{MAX_MACRO_TOKENS, MAX_NESTING};
use crate::{Flags, Target};
use cagen_source::{Diagnostic, Sources, Span};
use rucc_base::{Interner, Symbol};
use rucc_diag::SourceBytes;
use rucc_lex::{Keywords, PpToken, PpTokenKind, Punct, TokenFlags};
use rucc_pp::{Builtin, Expander, MacroDef, MacroTable, Tok};
use rucc_session::Std;
use rucc_target::TargetInfo;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

/// Room for the keywords, the predefined macros and the names of a small model.
const NAMES: usize = 1024;
/// They stand for `__DATE__` and `__TIME__`, and are as long.
pub const BUILD_TIME: [&str; 2] = ["?M? ?D ?YY?", "?H:?M:?S"];
const C23_KEYWORDS: &str = "#define bool _Bool\n#define true 1\n#define false 0\n#define static_assert _Static_assert\n\
    #define alignas _Alignas\n#define alignof _Alignof\n#define nullptr ((void *)0)\n";

/// What reading has run into, in all translation units.
#[derive(Default)]
pub struct Findings {
    pub errors: Vec<Diagnostic>,
    /// The code may mean something else in the user's build, for these reasons.
    pub obstacles: Vec<(Span, String)>,
    /// A header is missing, so what looks like an error may be none.
    pub lacks_header: bool,
    pub refuses_target: bool,
}

pub struct Preprocessor<'a> {
    pub sources: &'a mut Sources,
    pub findings: &'a mut Findings,
    pub target: &'a Target,
    /// The target, as far as the lexer needs it.
    pub lexer_target: TargetInfo,
    pub folders: Folders,
    /// The macros on which the compile commands disagree.
    pub disputed: &'a [String],
    pub interner: Interner,
    pub keywords: Keywords,
    pub positions: Positions,
    pub macros: MacroTable,
    pub expander: Expander,
    pub translation: Translation,
    pub prelude: Prelude,
    pub pasting: Pasting,
    /// The files that need not be read again: ever, or while this macro is defined.
    pub read_once: FxHashMap<PathBuf, Option<Symbol>>,
    /// The macros that were defined or undefined since this was last emptied, with their earlier definitions.
    pub changed: FxHashMap<Symbol, Option<MacroDef>>,
    /// The identifiers in the user's code and in the macros that it uses.
    pub words: FxHashSet<Symbol>,
    pub depth: u32,
    pub included_bytes: usize,
    pub partial_header: bool,
    pub defines_ndebug: bool,
    pub output: Vec<PpToken>,
    /// Lines whose macros are yet to be expanded.
    pending: Vec<PpToken>,
    added_tokens: usize,
}

/// A text that is being read.
pub struct Text {
    pub file: Found,
    pub author: Author,
    pub groups: Vec<Group>,
    /// Its first line opens a conditional that may turn out to be an include guard, on this macro.
    pub guard: Option<Symbol>,
}

impl Text {
    pub fn is_live(&self) -> bool {
        self.groups.last().is_none_or(Group::is_live)
    }
}

impl<'a> Preprocessor<'a> {
    pub fn new(sources: &'a mut Sources, findings: &'a mut Findings, target: &'a Target, flags: &'a Flags) -> Self {
        let mut interner = Interner::with_capacity(NAMES);
        let mut this = Preprocessor {
            sources,
            findings,
            target,
            lexer_target: literals::lexer_target(&target.model),
            folders: Folders::new(flags, target),
            disputed: &flags.disputed,
            keywords: Keywords::new(&mut interner, Std::C11, target.dialect.gnu),
            interner,
            positions: Positions::default(),
            macros: MacroTable::new(),
            expander: Expander::new(),
            translation: Translation { dialect: Some(target.dialect), ..Translation::default() },
            prelude: Prelude::default(),
            pasting: Pasting::default(),
            read_once: FxHashMap::default(),
            changed: FxHashMap::default(),
            words: FxHashSet::default(),
            depth: 0,
            included_bytes: 0,
            partial_header: false,
            defines_ndebug: false,
            output: Vec::new(),
            pending: Vec::new(),
            added_tokens: 0,
        };
        this.predefine();
        this
    }

    fn predefine(&mut self) {
        let [date, time] = BUILD_TIME;
        let mut text = format!("#define __CPROVER__ 1\n#define __DATE__ {date:?}\n#define __TIME__ {time:?}\n");
        for (name, value) in self.target.macros() {
            writeln!(text, "#define {name} {value}").expect("a string accepts any text");
        }
        if self.target.dialect.version >= Some(202311) {
            text.push_str(C23_KEYWORDS);
        }
        if self.target.dialect.is_harvard {
            // The parser has no such qualifier.
            text.push_str("#define __flash __attribute__((__flash_space__))\n");
        }
        self.generated(&text, Author::Compiler, Span::default());
        for (name, builtin) in Builtin::ALL {
            self.macros.define_builtin(self.interner.intern(name), builtin, rucc_diag::Span::empty_at(0));
        }
    }

    pub fn lexing(&self) -> rucc_lex::Options {
        rucc_lex::Options::for_dialect(Std::C11, self.target.dialect.gnu, false)
    }

    pub fn lookup(&self, name: &str) -> Option<&MacroDef> {
        self.macros.lookup(self.interner.find(name)?)
    }

    pub fn author_of(&self, name: Symbol) -> Option<Author> {
        self.macros.lookup(name).map(|definition| self.positions.author(definition.span))
    }

    pub fn error(&mut self, at: rucc_diag::Span, message: impl Into<String>) {
        self.findings.errors.push(Diagnostic::error(self.positions.span(at), message));
    }

    pub fn obstacle(&mut self, at: rucc_diag::Span, reason: String) {
        self.findings.obstacles.push((self.positions.span(at), reason));
    }

    /// The tokens of a text of ours, which is blamed on `cause`.
    pub fn generated(&mut self, text: &str, author: Author, cause: Span) -> Vec<PpToken> {
        self.read(Found::new(Path::new(BUILT_IN), Shelf::User), padded(text), author, cause);
        std::mem::take(&mut self.output)
    }

    /// The tokens of a block of the model, and its extent.
    pub fn block(&mut self, block: Span) -> (Vec<PpToken>, rucc_diag::Span) {
        let file = Found::new(&self.sources.file(block.file).path, Shelf::User);
        let (extent, _) = self.read(file, padded(self.sources.text(block)), Author::Model, block);
        (std::mem::take(&mut self.output), extent)
    }

    /// Adds to the output. Returns the extent of the text, and the macro that guards all of it.
    pub fn read(
        &mut self,
        file: Found,
        bytes: SourceBytes,
        author: Author,
        at: Span,
    ) -> (rucc_diag::Span, Option<Symbol>) {
        let Some(extent) = self.positions.add(file.path.to_string_lossy().into(), bytes.clone(), author, at) else {
            self.findings.errors.push(Diagnostic::unlocated("the C code is over the limit of 4 GiB"));
            return (rucc_diag::Span::DUMMY, None);
        };
        if author == Author::Model {
            let line = self.sources.file(at.file).line_of(at.start);
            self.positions.map.set_presumed(extent.lo, line as u32 + 1, None);
        }
        let mut text = Text { file, author, groups: Vec::new(), guard: None };
        let mut lines = Lines::new(bytes.as_slice(), extent.lo, self.lexing(), &mut self.interner);
        let (mut line, mut is_first) = (Vec::new(), true);
        while lines.read(&mut line, &mut self.interner) {
            if is_directive(&line) {
                self.directive(&line, &mut text, is_first);
            } else if text.is_live() {
                self.pending.extend(&line);
            }
            if text.groups.is_empty() && !lines.is_at_end() {
                text.guard = None;
            }
            is_first = false;
        }
        self.flush(author);
        lines.errors().for_each(|error| self.error(error.span, error.message));
        text.groups.iter().for_each(|group| self.error(group.opener, "this conditional has no `#endif`"));
        (extent, text.guard)
    }

    /// Expands the pending lines.
    pub fn flush(&mut self, author: Author) {
        let tokens = std::mem::take(&mut self.pending);
        if tokens.is_empty() {
            return;
        }
        self.yield_to_declarations(&tokens, author);
        if author.is_user() {
            self.note_uses(&tokens);
            self.check_pasting(&tokens, false);
        }
        let expanded = self.expand(&tokens, None);
        let (mut rest, mut starts_line) = (&expanded[..], true);
        while let [first, after @ ..] = rest {
            if let [open, text, close, after @ ..] = after
                && text.kind == PpTokenKind::StringLit
                && (open.punct(), close.punct()) == (Some(Punct::LParen), Some(Punct::RParen))
                && word(first, &self.interner) == "_Pragma"
            {
                self.pragma_operator(spelling(text, &self.interner).to_owned(), first.span);
                (rest, starts_line) = (after, true);
                continue;
            }
            // The start of a line is what ends a pragma before it.
            let flags = if starts_line { first.flags.with(TokenFlags::START_OF_LINE) } else { first.flags };
            self.output.push(PpToken { flags, ..*first });
            (rest, starts_line) = (after, false);
        }
    }

    /// Nothing if a limit is passed.
    pub fn expand(&mut self, tokens: &[PpToken], condition: Option<rucc_pp::Condition>) -> Vec<PpToken> {
        if let Some(token) = too_deep(tokens) {
            self.error(token.span, format!("parentheses are nested past the limit of {MAX_NESTING} levels"));
            return Vec::new();
        }
        if tokens.is_empty() || self.added_tokens > MAX_MACRO_TOKENS {
            return Vec::new();
        }
        let (input, map) = (tokens.iter().copied().map(Tok::new).collect(), &self.positions.map);
        let expanded = match condition {
            Some(condition) => self.expander.expand_condition(input, &self.macros, &mut self.interner, map, condition),
            None => self.expander.expand_toks(input, &self.macros, &mut self.interner, map),
        };
        let errors = self.expander.take_diagnostics().into_iter().filter(|it| it.severity.is_fatal());
        errors.for_each(|error| self.error(error.span, error.message));
        let room = MAX_MACRO_TOKENS - self.added_tokens + tokens.len();
        self.added_tokens += expanded.len().saturating_sub(tokens.len());
        if expanded.len() > room {
            let at = expanded[room - tokens.len()].report_span();
            self.error(at, format!("macros expand past the limit of {MAX_MACRO_TOKENS} tokens"));
            return Vec::new();
        }
        expanded.into_iter().map(|token| PpToken { span: self.written_at(token), ..token.to_pp() }).collect()
    }

    /// An argument of a macro keeps its own place; the macro's text is blamed on the call.
    fn written_at(&self, token: Tok) -> rucc_diag::Span {
        let file = |at| self.positions.map.lookup_file(at);
        let is_argument = token.span.lo >= token.expansion.lo && file(token.span.lo) == file(token.expansion.lo);
        if is_argument { token.span } else { token.report_span() }
    }

    /// The identifiers that are not yet `seen` in these tokens and in the user's macros that they name. Each comes with
    /// the token that leads to it.
    pub fn reach(&self, tokens: &[PpToken], seen: &mut FxHashSet<Symbol>) -> Vec<(Symbol, rucc_diag::Span)> {
        let names = tokens.iter().filter_map(|token| Some((ident(token)?, token.span)));
        let mut reached: Vec<_> = names.filter(|&(name, _)| seen.insert(name)).collect();
        let mut next = 0;
        while let Some(&(name, at)) = reached.get(next) {
            if let Some(it) = self.macros.lookup(name).filter(|it| !self.positions.author(it.span).is_platform()) {
                let names = it.body.iter().filter_map(ident).filter(|&name| it.param_index(name).is_none());
                reached.extend(names.filter(|&name| seen.insert(name)).map(|name| (name, at)));
            }
            next += 1;
        }
        reached
    }
}

/// The expander recurses on the arguments of macros.
fn too_deep(tokens: &[PpToken]) -> Option<&PpToken> {
    let mut open: usize = 0;
    tokens.iter().find(|token| {
        match token.punct() {
            Some(Punct::LParen) => open += 1,
            Some(Punct::RParen) => open = open.saturating_sub(1),
            _ => {}
        }
        open > MAX_NESTING
    })
}
