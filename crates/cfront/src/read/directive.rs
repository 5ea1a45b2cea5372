//! The directives other than conditionals.

use super::files::{Found, HeaderName, Shelf};
use super::headers::is_partial;
use super::lines::{ident, spell, spelling, word};
use super::positions::Author;
use super::preprocess::{Preprocessor, Text};
use crate::Include;
use crate::limits::{MAX_INCLUDE_DEPTH, MAX_INCLUDED_BYTES};
use cagen_source::{Diagnostic, FileId, Span};
use rucc_base::Symbol;
use rucc_lex::{PpToken, PpTokenKind, Punct, TokenFlags};
use rucc_pp::MacroDef;
use std::path::PathBuf;

/// Each `#include` counts as at least this many bytes, so that the limit also bounds their number.
const SMALLEST_FILE: usize = 1024;

impl Preprocessor<'_> {
    pub(super) fn directive(&mut self, line: &[PpToken], text: &mut Text, is_first: bool) {
        let [hash, name, rest @ ..] = line else { return };
        let whole = hash.span.to(line[line.len() - 1].span);
        let keyword = word(name, &self.interner).to_owned();
        if self.conditional(&keyword, rest, whole, text, is_first) || !text.is_live() {
            return;
        }
        self.flush(text.author);
        match keyword.as_str() {
            "define" => self.define(rest, whole, text.author),
            "undef" => match rest.first().and_then(ident) {
                Some(name) => self.set_macro(name, None, whole),
                None => self.error(whole, "`#undef` needs the name of a macro"),
            },
            "include" | "include_next" => match self.header_name(rest, keyword == "include_next") {
                Some(header) => self.include(&header, whole, text),
                None => self.error(whole, "`#include` needs a file name in `\"\"` or `<>`"),
            },
            "error" => self.refuse(whole, format!("#error {}", spell(rest, &self.interner))),
            "pragma" if matches!(rest, [once] if word(once, &self.interner) == "once") => {
                self.read_once.insert(identity(&text.file), None);
            }
            "pragma" => self.pragma(rest, whole),
            "line" => {
                let expanded = self.expand(rest, None);
                self.set_line(expanded.first(), whole);
            }
            "" if name.kind == PpTokenKind::Number => self.set_line(Some(name), whole),
            "warning" | "ident" | "sccs" => {}
            _ => self.error(name.span, "this is not a directive of the preprocessor"),
        }
    }

    fn refuse(&mut self, at: rucc_diag::Span, message: String) {
        self.findings.refuses_target = true;
        self.error(at, message);
    }

    fn set_line(&mut self, number: Option<&PpToken>, whole: rucc_diag::Span) {
        match number.and_then(|number| spelling(number, &self.interner).parse::<i32>().ok()) {
            Some(line) => self.positions.map.set_presumed(whole.hi - 1, line.unsigned_abs(), None),
            None => self.error(whole, "`#line` needs a line number"),
        }
    }

    fn define(&mut self, rest: &[PpToken], whole: rucc_diag::Span, author: Author) {
        let (definition, complaints) = rucc_pp::parse_define(rest, &mut self.interner);
        let mut errors = complaints.into_iter().filter(|it| it.severity.is_fatal());
        let definition = match (errors.next(), definition) {
            (None, Some(definition)) => definition,
            (error, _) => return self.error(whole, error.map_or("this defines no macro".into(), |it| it.message)),
        };
        // The expander would panic.
        let is_paste = |token: &PpToken| token.punct() == Some(Punct::HashHash);
        let has_optional = definition.body.iter().any(|token| word(token, &self.interner) == "__VA_OPT__");
        let dangles = |pair: &[PpToken]| is_paste(&pair[0]) && pair[1].punct() == Some(Punct::RParen);
        if definition.body.last().is_some_and(is_paste) || has_optional && definition.body.windows(2).any(dangles) {
            return self.error(whole, "nothing follows a `##` in this macro");
        }
        let name = definition.name;
        if author.is_user()
            && self.author_of(name) == Some(Author::Option)
            && self.macros.lookup(name).is_some_and(|given| !given.same_definition_as(&definition))
        {
            let name = self.interner.resolve(name);
            let error = Diagnostic::error(self.positions.span(whole), format!("this undoes `-D {name}`"));
            self.findings.errors.push(error.with_help(format!("drop the option, or put `#ifndef {name}` around this")));
        }
        let is_in_use = author.is_user() && self.words.contains(&name);
        let body = is_in_use.then(|| definition.body.clone());
        self.set_macro(name, Some(definition), whole);
        body.iter().for_each(|body| self.note_uses(body));
    }

    pub(super) fn set_macro(&mut self, name: Symbol, definition: Option<MacroDef>, at: rucc_diag::Span) {
        if self.positions.author(at).is_user() {
            self.withdraw(name, at);
            self.pasting.note_change(name, self.positions.span(at));
        }
        self.defines_ndebug |= definition.is_some() && self.interner.resolve(name) == "NDEBUG";
        let before = self.macros.undef(name);
        self.changed.entry(name).or_insert(before);
        if let Some(definition) = definition {
            self.macros.define(definition, &self.interner);
        }
    }

    pub(super) fn header_name(&mut self, tokens: &[PpToken], is_next: bool) -> Option<HeaderName> {
        let tokens = match tokens {
            [name, ..] if name.kind == PpTokenKind::HeaderName => vec![*name],
            _ => self.expand(tokens, None),
        };
        HeaderName::parse(&spell(&tokens, &self.interner), is_next)
    }

    fn include(&mut self, header: &HeaderName, whole: rucc_diag::Span, text: &Text) {
        let (directive, name) = (self.positions.span(whole), &header.name);
        // The prelude must not change with the folders.
        let built_in = (text.author == Author::Prelude).then(|| Found::built_in(name));
        let Some(found) = built_in.or_else(|| self.folders.find(header, &text.file)) else {
            if header.is_angled {
                self.findings.lacks_header = true;
                let reason = format!(
                    "the header `{name}` is not built in, and is in no `-I` folder; if it is the compiler's, use `--cc`"
                );
                return self.obstacle(whole, reason);
            }
            let error = Diagnostic::error(directive, format!("cannot find the file `{name}`"));
            let help = "it is looked for beside the file that includes it, then in each `-I` folder";
            return self.findings.errors.push(error.with_help(help));
        };
        let is_users = matches!(found.shelf, Shelf::User | Shelf::Quoted);
        match self.enter(found, directive, text.author) {
            _ if !text.author.is_user() => {}
            Some(file) => self.translation.includes.push(Include { directive, file }),
            None if is_users => self.translation.idle_includes.push(directive),
            None => {}
        }
        self.reinstate(whole, text.author);
    }

    /// Reads a file, unless its guard says that there is nothing to read. Returns it if it is the user's.
    pub(super) fn enter(&mut self, found: Found, cause: Span, includer: Author) -> Option<FileId> {
        let identity = identity(&found);
        self.pasting.note_include(&identity);
        if self.read_once.get(&identity).is_some_and(|guard| guard.is_none_or(|name| self.macros.is_defined(name))) {
            return None;
        }
        let opened = if self.depth >= MAX_INCLUDE_DEPTH {
            let message = format!("includes are nested past the limit of {MAX_INCLUDE_DEPTH} levels");
            Err(Diagnostic::error(cause, message).with_help("a header that includes itself needs an include guard"))
        } else if self.included_bytes > MAX_INCLUDED_BYTES {
            Err(Diagnostic::error(cause, format!("includes are over the limit of {} MiB", MAX_INCLUDED_BYTES >> 20)))
        } else {
            let unreadable = |why| Diagnostic::error(cause, format!("cannot read {}: {why}", found.path.display()));
            found.open(self.sources).map_err(unreadable)
        };
        let (bytes, file) = opened.map_err(|error| self.findings.errors.push(error)).ok()?;
        self.included_bytes += bytes.len().max(SMALLEST_FILE);
        self.partial_header |= found.shelf == Shelf::BuiltIn && is_partial(&found.path);
        let (author, at) = match file {
            Some(file) => (Author::File, Span::new(file, 0, self.sources.file(file).text.len())),
            None => (if includer == Author::Prelude { includer } else { Author::Library }, cause),
        };
        self.depth += 1;
        self.pasting.enter(&identity, file);
        let (_, guard) = self.read(found, bytes, author, at);
        self.pasting.leave();
        self.depth -= 1;
        if let Some(guard) = guard {
            self.read_once.entry(identity).or_insert(Some(guard));
            file.into_iter().for_each(|file| self.forget_guard(guard, file));
        }
        file
    }

    pub(super) fn pragma_operator(&mut self, literal: String, at: rucc_diag::Span) {
        let inside = literal.split_once('"').and_then(|(_, rest)| rest.strip_suffix('"')).unwrap_or_default();
        let text = inside.replace("\\\"", "\"").replace("\\\\", "\\") + "\n\n";
        let (tokens, _) = rucc_lex::tokenize(text.as_bytes(), 0, self.lexing(), &mut self.interner);
        let tokens = tokens.into_iter().filter(|token| !token.is_eof()).map(|token| PpToken { span: at, ..token });
        self.pragma(&tokens.collect::<Vec<_>>(), at);
    }

    /// Like gcc, we ignore a pragma that we do not know.
    fn pragma(&mut self, rest: &[PpToken], at: rucc_diag::Span) {
        let words: Vec<&str> = rest.iter().map(|token| spelling(token, &self.interner)).collect();
        let is_unsupported = match words[..] {
            ["pack" | "weak", ..] => return self.pass_on(rest, at),
            [verb @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let (pushes, name) = (verb == "push_macro", name.trim_matches('"').to_owned());
                let name = self.interner.intern(&name);
                self.changed.entry(name).or_insert(self.macros.lookup(name).cloned());
                return if pushes { self.macros.push_macro(name) } else { self.macros.pop_macro(name) };
            }
            ["GCC", "error", message, ..] => return self.refuse(at, format!("#pragma GCC error {message}")),
            ["GCC", "optimize", ref options @ ..] => options.iter().any(|it| crate::target::may_change_values(it)),
            ["scalar_storage_order" | "redefine_extname" | "ms_struct", ..] | ["GCC", "target", ..] => true,
            _ => false,
        };
        if is_unsupported {
            self.obstacle(at, format!("`#pragma {}` is not supported", spell(rest, &self.interner)));
        }
    }

    /// For the parser.
    fn pass_on(&mut self, rest: &[PpToken], span: rucc_diag::Span) {
        let (hash, name) = (PpTokenKind::Punct(Punct::Hash), Some(self.interner.intern("pragma")));
        self.output.push(PpToken { kind: hash, flags: TokenFlags::START_OF_LINE, value: None, span });
        self.output.push(PpToken { kind: PpTokenKind::Ident, flags: TokenFlags::EMPTY, value: name, span });
        self.output.extend(rest.iter().map(|&token| PpToken { flags: TokenFlags::LEADING_SPACE, ..token }));
    }
}

fn identity(file: &Found) -> PathBuf {
    let real = (file.shelf != Shelf::BuiltIn).then(|| file.path.canonicalize().ok());
    real.flatten().unwrap_or_else(|| file.path.clone())
}
