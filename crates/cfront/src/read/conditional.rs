//! `#if` and its relatives, with a record of each decision that another build could make otherwise.

use super::Branch;
use super::evaluate::{Evaluation, evaluate};
use super::lines::{ident, spell, word};
use super::positions::Author;
use super::preprocess::{Preprocessor, Text};
use crate::limits::MAX_CHAIN;
use cagen_source::{FileId, Span};
use rucc_base::Symbol;
use rucc_lex::{PpToken, PpTokenKind, Punct};
use rustc_hash::FxHashSet;

/// From `#if` to `#endif`.
pub struct Group {
    pub opener: rucc_diag::Span,
    state: State,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Searching,
    Live,
    /// A branch was taken, or the whole group is skipped.
    Done,
}

impl Group {
    pub fn is_live(&self) -> bool {
        self.state == State::Live
    }
}

impl Preprocessor<'_> {
    /// False for any other directive.
    pub(super) fn conditional(
        &mut self,
        keyword: &str,
        rest: &[PpToken],
        whole: rucc_diag::Span,
        text: &mut Text,
        is_first: bool,
    ) -> bool {
        match keyword {
            "if" | "ifdef" | "ifndef" => {
                let state = if text.is_live() { State::Searching } else { State::Done };
                text.groups.push(Group { opener: whole, state, has_else: false });
                if let (true, "ifndef", [name]) = (is_first, keyword, rest) {
                    text.guard = ident(name);
                }
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" if text.groups.is_empty() => {
                self.error(whole, format!("this `#{keyword}` has no `#if`"));
                return true;
            }
            "endif" => return text.groups.pop().is_some(),
            "elif" | "elifdef" | "elifndef" | "else" => text.guard = text.guard.filter(|_| text.groups.len() > 1),
            _ => return false,
        }
        let last = text.groups.len() - 1;
        if std::mem::replace(&mut text.groups[last].has_else, keyword == "else") {
            self.error(whole, format!("this `#{keyword}` follows an `#else`"));
        }
        text.groups[last].state = match text.groups[last].state {
            State::Searching if keyword == "else" || self.decide(keyword, rest, whole, text) => State::Live,
            State::Searching => State::Searching,
            State::Live | State::Done => State::Done,
        };
        true
    }

    fn decide(&mut self, keyword: &str, rest: &[PpToken], whole: rucc_diag::Span, text: &Text) -> bool {
        let defined = self.interner.intern("defined");
        let operator = |kind, value| PpToken { kind, value, ..rest[0] };
        let condition = match (keyword.trim_start_matches("el"), rest) {
            ("if", _) => rest.to_vec(),
            (test, [name, ..]) if name.kind == PpTokenKind::Ident => {
                let not = (test == "ifndef").then(|| operator(PpTokenKind::Punct(Punct::Bang), None));
                not.into_iter().chain([operator(PpTokenKind::Ident, Some(defined)), *name]).collect()
            }
            _ => {
                self.error(whole, format!("`#{keyword}` needs the name of a macro"));
                return false;
            }
        };
        let opener = text.groups[text.groups.len() - 1].opener;
        let mut names = Vec::new();
        if text.author.is_user() {
            names = self.reach(&condition, &mut FxHashSet::from_iter([defined]));
            self.check_pasting(&condition, true);
        }
        if text.author == Author::File {
            names.iter().for_each(|&(name, _)| self.withdraw(name, opener));
        }
        let expanded = self.expand(&condition, Some(rucc_pp::Condition { defined, report: false }));
        if expanded.len() > MAX_CHAIN {
            self.error(whole, format!("this directive is past the limit of {MAX_CHAIN} tokens"));
            return false;
        }
        let Evaluation { value, undefined, compared } = match evaluate(self, &expanded, Some(text), whole) {
            Ok(evaluation) => evaluation,
            Err((at, message)) => {
                self.error(at, message);
                return false;
            }
        };
        if !text.author.is_user() {
            return value != 0;
        }
        if let Some([left, right]) = compared.map(|names| names.map(|name| self.interner.resolve(name))) {
            let reason =
                format!("this compares `{left}` with `{right}`, and neither is a macro; define them with `-D`");
            self.obstacle(whole, reason);
        }
        let names: Vec<Symbol> = names.into_iter().map(|(name, _)| name).chain(undefined.iter().copied()).collect();
        names.iter().for_each(|&name| self.check_known(name, whole));
        let may_differ = |&name: &Symbol| self.author_of(name).is_none_or(Author::is_platform);
        let is_counter = |&name: &Symbol| self.macros.lookup(name).is_some_and(|it| it.builtin.is_some());
        if names.iter().any(may_differ) && !names.iter().any(is_counter) {
            let group = self.positions.span(opener);
            let branch = Branch {
                group: Span { end: group.start, ..group },
                condition: spell(&condition, &self.interner).replacen("! defined", "!defined", 1),
                holds: Some(value != 0),
                undefined: undefined.iter().map(|&name| self.interner.resolve(name).to_owned()).collect(),
            };
            let known = self.translation.branches.entry(self.positions.span(whole)).or_insert(branch);
            known.holds = known.holds.filter(|&holds| holds == (value != 0));
        }
        value != 0
    }

    /// Gives up where we cannot tell what the user's build defines this name as.
    pub(super) fn check_known(&mut self, name: Symbol, at: rucc_diag::Span) {
        let (text, author) = (self.interner.resolve(name), self.author_of(name));
        if author.is_none_or(|it| it == Author::Compiler) && self.target.is_unsure_of(text) {
            self.obstacle(at, format!("only the compiler knows the macro `{text}`; name the compiler with `--cc`"));
        } else if author.is_none() && self.disputed.iter().any(|it| it == text) {
            self.obstacle(at, format!("the compile commands disagree on the macro `{text}`; choose with `-D`"));
        }
    }

    /// An include guard fails when its file is read again. No build defines its macro beforehand if that stands for nothing.
    pub(super) fn forget_guard(&mut self, guard: Symbol, file: FileId) {
        let branches = &mut self.translation.branches;
        if let Some((&first, branch)) = branches.range_mut(Span::new(file, 0, 0)..).next()
            && first.file == file
            && branch.undefined == [self.interner.resolve(guard)]
        {
            branch.holds = None;
            if self.macros.lookup(guard).is_some_and(|it| it.body.is_empty()) {
                branches.remove(&first);
            }
        }
    }

    /// Whether `defined` holds of the name. It does of gcc's operators.
    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        self.macros.is_defined(name) || self.is_operator(name)
    }

    pub(super) fn is_operator(&self, name: Symbol) -> bool {
        match self.interner.resolve(name) {
            "__has_include" | "__has_include_next" | "__has_attribute" => true,
            "__has_builtin" | "__has_c_attribute" => self.gcc_version() >= 10,
            _ => false,
        }
    }

    fn gcc_version(&self) -> u32 {
        self.lookup("__GNUC__").and_then(|it| spell(&it.body, &self.interner).parse().ok()).unwrap_or(0)
    }

    /// The value of an operator such as `__has_include`.
    pub(super) fn ask(&mut self, operator: &PpToken, operand: &[PpToken], text: &Text) -> Option<bool> {
        let kind = match word(operator, &self.interner) {
            "__has_attribute" => rucc_gnu::Kind::Attribute,
            "__has_c_attribute" => rucc_gnu::Kind::CAttribute,
            "__has_builtin" => rucc_gnu::Kind::Builtin,
            name => {
                let header = self.header_name(operand, name == "__has_include_next")?;
                let is_found = self.folders.find(&header, &text.file).is_some();
                if !is_found && header.is_angled && self.target.header_folders().is_empty() {
                    let reason =
                        format!("only the compiler knows whether it has `{}`; name it with `--cc`", header.name);
                    self.obstacle(operator.span, reason);
                }
                return Some(is_found);
            }
        };
        let feature = rucc_gnu::lookup(kind, word(operand.last()?, &self.interner));
        Some(feature.is_some_and(|feature| feature.is_known_to(self.gcc_version())))
    }
}
