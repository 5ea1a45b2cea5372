//! What a translation unit may depend on, judged by the words in it. It may name too much, but never too little.

use super::evaluate::evaluate;
use super::lines::spelling;
use super::literals::is_floating;
use super::positions::Author;
use super::preprocess::Preprocessor;
use crate::tree::math::Math;
use rucc_lex::{PpToken, PpTokenKind, Punct};

/// A part of the data model. All code depends on the width of `int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    Long,
    /// With `size_t` and its like.
    Pointer,
    FastTypes,
    WideChar,
    CharSign,
    Enums,
    Records,
    /// There is a `:`, which matters among `Records`.
    BitFields,
    /// Objects may be measured, or seen as bytes.
    Bytes,
    Floats,
}

fn aspects_of(word: &str) -> &'static [Aspect] {
    use Aspect::{Bytes, CharSign, Enums, FastTypes, Floats, Long, Pointer, Records, WideChar};
    match word {
        "long" | "L" | "l" | "UL" | "ul" | "labs" | "ldiv" => &[Long],
        "lround" | "lroundf" | "lrint" | "lrintf" => &[Long, Floats],
        "char" => &[CharSign],
        "enum" => &[Enums],
        "struct" => &[Records],
        "union" => &[Records, Bytes],
        "float" | "double" => &[Floats],
        "wchar_t" | "wint_t" | "sig_atomic_t" => &[WideChar],
        "size_t" | "ssize_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t" => &[Pointer],
        "sizeof" | "offsetof" | "alignof" | "_Alignof" | "__alignof__" | "__alignof" => &[Pointer, Bytes],
        "_Generic" | "typeof" | "__typeof__" | "time_t" | "clock_t" => &[Long, Pointer],
        _ if Math::named(word).is_some() => &[Floats],
        _ if word.contains("int_fast") => &[FastTypes],
        _ if word.starts_with("mem") && word.len() <= "memmove".len() => &[Pointer, Bytes],
        "strlen" | "strncmp" | "strncpy" => &[Pointer],
        _ if word.starts_with("__builtin_") || word.starts_with("atomic_") || word.ends_with("_TYPE__") => {
            &[Long, Pointer, Bytes, CharSign, FastTypes, WideChar]
        }
        _ => &[],
    }
}

impl Preprocessor<'_> {
    /// `tokens` are the user's, and are not yet expanded.
    pub(super) fn note_uses(&mut self, tokens: &[PpToken]) {
        let mut words = std::mem::take(&mut self.words);
        let reached = self.reach(tokens, &mut words);
        self.words = words;
        self.note_symbols(tokens);
        for (name, at) in reached {
            self.translation.aspects.extend(aspects_of(self.interner.resolve(name)));
            let author = self.author_of(name);
            if author.is_none_or(|it| it == Author::Compiler) && !self.interner.resolve(name).starts_with("__builtin") {
                self.check_known(name, at);
            }
            let Some(definition) = self.macros.lookup(name).cloned() else { continue };
            match author.is_some_and(Author::is_platform) {
                true if definition.function_like || definition.builtin.is_some() => {}
                true => {
                    self.note_constant(PpToken { kind: PpTokenKind::Ident, value: Some(name), span: at, ..tokens[0] })
                }
                false if author == Some(Author::Generator) => {}
                false => self.note_symbols(&definition.body),
            }
        }
    }

    fn note_symbols(&mut self, tokens: &[PpToken]) {
        for token in tokens {
            let text = || spelling(token, &self.interner);
            self.translation.aspects.extend(match token.kind {
                PpTokenKind::Punct(Punct::Colon) => &[Aspect::BitFields][..],
                PpTokenKind::Punct(Punct::Star | Punct::Amp | Punct::LBracket) => &[Aspect::Pointer, Aspect::Bytes],
                PpTokenKind::CharConst | PpTokenKind::StringLit if text().starts_with('L') => &[Aspect::WideChar],
                PpTokenKind::CharConst | PpTokenKind::StringLit if !text().is_ascii() || text().contains('\\') => {
                    &[Aspect::CharSign]
                }
                PpTokenKind::Number if is_floating(text()) => &[Aspect::Floats],
                PpTokenKind::Number if text().matches(['l', 'L']).count() == 1 => &[Aspect::Long],
                _ => &[],
            });
        }
    }

    /// Records the value of a macro such as `LONG_MAX` or `EINVAL`.
    fn note_constant(&mut self, name: PpToken) {
        let expanded = self.expand(&[name], None);
        let text = spelling(&name, &self.interner).to_owned();
        let has_width = text.contains(|it: char| it.is_ascii_digit()) && !text.contains("FAST");
        let is_universal = has_width || ["true", "false", "TRUE", "FALSE", "__CPROVER__"].contains(&text.as_str());
        match evaluate(self, &expanded, None, name.span) {
            Ok(it) if it.undefined.is_empty() && !is_universal => _ = self.translation.constants.insert(text, it.value),
            _ => {}
        }
    }
}
