//! The C that comes before the user's: the prelude, the standard headers, and the model's constants and enums.

use crate::declaration::{Constant, Enum, Scalar};
use crate::ir::Word;
use rucc_base::Interner;
use rucc_lex::Keywords;
use rucc_session::Std;
use std::fmt::Write;
use std::sync::Arc;

pub const PRELUDE: &str = include_str!("../include/prelude.h");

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
    for constant in visible(constants) {
        writeln!(text, "{}", constant_definition(constant)).expect("a string accepts any text");
    }
    text
}

/// A constant that is named like a keyword is for contracts alone.
pub fn visible(constants: &[Constant]) -> impl Iterator<Item = &Constant> {
    let mut interner = Interner::new();
    let keywords = Keywords::new(&mut interner, Std::C11, true);
    let is_keyword = move |name: &str| interner.find(name).is_some_and(|name| keywords.get(name).is_some());
    constants.iter().filter(move |constant| !is_keyword(&constant.name) && constant.name != "defined")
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
        _ if word.bits < 32 => format!("(({}){value:+})", narrow_type(word)),
        _ if value < 0 && value == word.range().lo => format!("({}{suffix} - 1)", value + 1),
        _ if value < 0 => format!("({value}{suffix})"),
        _ => format!("{value}{suffix}"),
    };
    format!("#define {} {spelling}", constant.name)
}

fn narrow_type(word: Word) -> String {
    format!("{}int{}_t", if word.signed { "" } else { "u" }, word.bits)
}
