//! The C that comes before the user's: the prelude, the standard headers, and the model's constants and enums.

use crate::cfront::types::word_name;
use crate::declaration::{Constant, Enum, Scalar};
use crate::ir::Word;
use rucc_base::Interner;
use rucc_lex::Keywords;
use rucc_session::Std;
use std::fmt::Write;
use std::sync::Arc;

/// What all C sees without an `#include`, on LP64 with a signed `char`. Each name has one of its part's cues in it.
const PRELUDE: [(&[&str], &str); 5] = [
    (&[""], include_str!("../include/basic.h")),
    (&["__"], include_str!("../include/predefined.h")),
    (&["8_t", "16_t", "32_t", "64_t"], include_str!("../include/exact.h")),
    (&["_least", "_fast", "ptr_t", "max_t"], include_str!("../include/roomy.h")),
    (&["INT", "CHAR_", "SHRT_", "LONG_", "PTRDIFF_", "SIZE_MAX"], include_str!("../include/limits.h")),
];

/// The parts that can matter to code that has only the names that `mentions` finds. Reading the others would be most
/// of the work on a small model.
pub fn prelude(mentions: impl Fn(&str) -> bool) -> String {
    PRELUDE.iter().filter(|(cues, _)| cues.iter().any(|cue| mentions(cue))).map(|&(_, text)| text).collect()
}

/// The folder that the built-in headers pretend to be in.
pub const SYSTEM_DIR: &str = "<cagen>";

pub struct Header {
    pub text: &'static str,
    /// The real header declares more than `text` does, so a name that is undeclared after it may be valid C.
    pub partial: bool,
}

pub fn standard_header(name: &str) -> Option<Header> {
    let (text, partial) = match name {
        "stdint.h" | "stdbool.h" | "limits.h" | "assert.h" => ("", false),
        "stddef.h" => (include_str!("../include/stddef.h"), false),
        "stdlib.h" => (include_str!("../include/stdlib.h"), true),
        "stdio.h" => (include_str!("../include/stdio.h"), true),
        "string.h" => (include_str!("../include/string.h"), true),
        "inttypes.h" => (include_str!("../include/inttypes.h"), true),
        "math.h" => ("", true),
        _ => return None,
    };
    Some(Header { text, partial })
}

/// The model's `defines` and enums as C. Each constant has its declared type and also works in `#if`.
pub fn declarations(constants: &[Constant], enums: &[Arc<Enum>]) -> String {
    let mut text = String::new();
    for names in enums {
        writeln!(text, "{}", enum_declaration(names)).expect("a string accepts any text");
    }
    let mut interner = Interner::new();
    let keywords = keywords(&mut interner);
    for constant in constants.iter().filter(|constant| is_visible(constant, &keywords, &interner)) {
        writeln!(text, "{}", constant_definition(constant)).expect("a string accepts any text");
    }
    text
}

pub fn keywords(interner: &mut Interner) -> Keywords {
    Keywords::new(interner, Std::C11, true)
}

pub fn is_keyword(name: &str, keywords: &Keywords, interner: &Interner) -> bool {
    interner.find(name).is_some_and(|name| keywords.get(name).is_some())
}

/// A constant that is named like a keyword is for contracts alone.
pub fn is_visible(constant: &Constant, keywords: &Keywords, interner: &Interner) -> bool {
    !is_keyword(&constant.name, keywords, interner) && constant.name != "defined"
}

/// The directive that `-D NAME` or `-D NAME=VALUE` stands for.
pub fn option_definition(define: &str) -> String {
    let (name, value) = define.split_once('=').unwrap_or((define, "1"));
    format!("#define {name} {value}")
}

pub fn enum_declaration(names: &Enum) -> String {
    let list: Vec<&str> = names.enumerators.iter().map(|(name, _)| name.as_str()).collect();
    format!("enum {0} {{ {1} }}; typedef int {0};", names.name, list.join(", "))
}

pub fn constant_definition(constant: &Constant) -> String {
    let (word, value) = (constant.ty.word(), constant.value);
    let suffix = match word {
        Word { bits: 64, signed: true } => "L",
        Word { bits: 64, signed: false } => "UL",
        Word { bits: 32, signed: false } => "U",
        _ => "",
    };
    // `#if` reads a type name as 0, so a cast followed by a sign means the same there.
    let spelling = match constant.ty {
        Scalar::Bool => format!("((_Bool){value:+})"),
        _ if word.bits < 32 => format!("(({}){value:+})", word_name(word)),
        _ if value < 0 && value == word.range().lo => format!("({}{suffix} - 1)", value + 1),
        _ if value < 0 => format!("({value}{suffix})"),
        _ => format!("{value}{suffix}"),
    };
    format!("#define {} {spelling}", constant.name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_name_of_the_prelude_has_a_cue() {
        for (cues, text) in super::PRELUDE {
            for line in text.lines().filter(|line| !line.is_empty()) {
                let words: Vec<_> = line.split([' ', '(', ',', ';']).collect();
                let is_name =
                    |word: &&&str| if words[0] == "#define" { **word == words[1] } else { word.ends_with("_t") };
                assert!(words.iter().filter(is_name).all(|name| cues.iter().any(|cue| name.contains(cue))), "{line}");
            }
        }
    }
}
