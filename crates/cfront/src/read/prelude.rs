//! The names that a model's C may use without including a header. They give way to whatever the code makes of them.
//!
//! A C file that tests such a macro finds it undefined, as in its own build, and code that declares such a name gets its
//! own declaration. Each such change is also recorded as a patch, so that a compiler sees the same in generated C.

use super::lines::{ident, spell, word};
use super::positions::Author;
use super::preprocess::Preprocessor;
use cagen_source::Span;
use rucc_base::Symbol;
use rucc_lex::{PpToken, Punct};
use rucc_pp::MacroDef;
use rustc_hash::{FxHashMap, FxHashSet};

const TEXT: &str = "#include <stdint.h>\n#include <stdbool.h>\n#include <limits.h>\n#include <assert.h>\n\
    #define TRUE 1\n#define FALSE 0\n#undef __CAGEN_STDINT_H\n#undef __CAGEN_LIMITS_H\n";
const TYPE_WORDS: [&str; 10] =
    ["void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "_Bool"];

#[derive(Default)]
pub struct Prelude {
    /// Each ends with its name and `;`.
    typedefs: Vec<Vec<PpToken>>,
    /// The typedefs that the code has not yet mentioned.
    unmentioned: FxHashSet<Symbol>,
    /// The macros that are undefined for now.
    withdrawn: FxHashMap<Symbol, MacroDef>,
    /// The scan is between `enum` and its `{`, or in its list.
    is_after_enum: bool,
    is_in_list: bool,
}

impl Preprocessor<'_> {
    pub(super) fn open_prelude(&mut self, cause: Span) {
        let tokens = self.generated(TEXT, Author::Prelude, cause);
        let typedefs = tokens.split_inclusive(|token| token.punct() == Some(Punct::Semi));
        self.prelude.typedefs = typedefs.map(<[_]>::to_vec).collect();
        self.prelude.unmentioned = self.prelude.typedefs.iter().filter_map(|it| ident(&it[it.len() - 2])).collect();
        self.read_once.clear();
    }

    /// Those that the code has not replaced.
    pub(super) fn prelude_typedefs(&self) -> Vec<PpToken> {
        self.prelude.typedefs.concat()
    }

    pub(super) fn patch(&mut self, at: u32, lines: &str) {
        if self.positions.author(rucc_diag::Span::empty_at(at)).is_user() {
            let patch = self.translation.patches.entry(self.positions.span(rucc_diag::Span::empty_at(at))).or_default();
            if !patch.contains(lines) {
                patch.push_str(lines);
            }
        }
    }

    /// Undefines a macro of the prelude.
    pub(super) fn withdraw(&mut self, name: Symbol, at: rucc_diag::Span) {
        if self.author_of(name) == Some(Author::Prelude)
            && let Some(definition) = self.macros.undef(name)
        {
            self.changed.entry(name).or_insert(Some(definition.clone()));
            if self.positions.author(at) == Author::File {
                self.prelude.withdrawn.insert(name, definition);
            }
            self.patch(at.lo, &format!("#undef {}\n", self.interner.resolve(name)));
        }
    }

    /// After an `#include`: a header may have brought a withdrawn macro back, and the model's own text gets back those that
    /// are still free. Its `assert` is always a check.
    pub(super) fn reinstate(&mut self, directive: rucc_diag::Span, includer: Author) {
        let mut names: Vec<Symbol> = self.prelude.withdrawn.keys().copied().filter(|_| includer.is_user()).collect();
        names.sort_unstable();
        for name in names {
            let (text, author) = (self.interner.resolve(name), self.author_of(name));
            let is_due = includer == Author::Model && (author.is_none() || text == "assert");
            if !is_due && author != Some(Author::Library) {
                continue;
            }
            let definition = self.prelude.withdrawn.remove(&name).expect("the name is one of its keys");
            let parameters =
                definition.params.first().map_or(String::new(), |&it| format!("({})", self.interner.resolve(it)));
            let lines = match text {
                "assert" => "#undef assert\n#include <assert.h>\n".to_owned(),
                _ => format!("#undef {text}\n#define {text}{parameters} {}\n", spell(&definition.body, &self.interner)),
            };
            self.patch(directive.hi, &lines);
            if is_due {
                self.macros.define(definition, &self.interner);
            }
        }
    }

    /// Looks for declarations of the prelude's names in lines that are about to be expanded.
    pub(super) fn yield_to_declarations(&mut self, tokens: &[PpToken], author: Author) {
        let is_real_header = author == Author::Library && !self.target.header_folders().is_empty();
        if self.prelude.typedefs.is_empty() || !author.is_user() && !is_real_header {
            return;
        }
        for (index, token) in tokens.iter().enumerate() {
            self.follow_enums(token);
            let Some(name) = ident(token) else { continue };
            let is_new_type = self.prelude.unmentioned.remove(&name);
            let is_macro = self.author_of(name) == Some(Author::Prelude) || self.prelude.withdrawn.contains_key(&name);
            if !(is_new_type || is_macro) || !self.is_declarator(tokens, index) {
                continue;
            }
            self.withdraw(name, token.span);
            self.prelude.withdrawn.remove(&name);
            if is_new_type {
                self.prelude.typedefs.retain(|it| ident(&it[it.len() - 2]) != Some(name));
                self.patch(token.span.lo, &format!("#define {0} __cagen_own_{0}\n", self.interner.resolve(name)));
            }
        }
    }

    fn follow_enums(&mut self, token: &PpToken) {
        let prelude = &mut self.prelude;
        match token.punct() {
            Some(Punct::LBrace) => prelude.is_in_list = std::mem::take(&mut prelude.is_after_enum),
            Some(Punct::RBrace | Punct::Semi) => (prelude.is_after_enum, prelude.is_in_list) = (false, false),
            Some(Punct::LParen) if !prelude.is_in_list => prelude.is_after_enum = false,
            None if word(token, &self.interner) == "enum" => prelude.is_after_enum = true,
            _ => {}
        }
    }

    /// Whether the identifier follows a type or starts an enumerator. A wrong answer gives a syntax error.
    fn is_declarator(&self, tokens: &[PpToken], index: usize) -> bool {
        let next = tokens.get(index + 1).and_then(|it| it.punct()).map_or("", Punct::as_str);
        let Some(before) = index.checked_sub(1).map(|index| &tokens[index]) else { return false };
        match (before.punct(), ident(before)) {
            (Some(Punct::LBrace | Punct::Comma), _) if self.prelude.is_in_list => matches!(next, "=" | "," | "}"),
            (Some(Punct::RBrace), _) => matches!(next, ";" | ","),
            (_, Some(_)) if TYPE_WORDS.contains(&word(before, &self.interner)) => true,
            (_, Some(name)) if self.macros.is_defined(name) => matches!(next, ";" | "="),
            (_, Some(name)) => self.keywords.get(name).is_none() && matches!(next, ";" | "," | "=" | "(" | "["),
            _ => false,
        }
    }
}
