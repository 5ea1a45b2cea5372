//! A model's constants and enums as C. The text means the same on every target.

use cagen_declaration::{Constant, Enum, Scalar};
use cagen_ir::Word;
use rucc_base::Interner;
use rucc_lex::Keywords;
use rucc_session::Std;
use std::sync::Arc;

/// Each constant has its declared type, and an integer also works in `#if`. It needs `<stdint.h>`.
pub fn declarations(constants: &[Constant], enums: &[Arc<Enum>]) -> String {
    let mut interner = Interner::new();
    let keywords = Keywords::new(&mut interner, Std::C11, true);
    let constants = constants.iter().filter(|constant| is_visible(constant, &keywords, &interner));
    let lines = enums.iter().map(|names| enum_declaration(names)).chain(constants.map(constant_definition));
    lines.map(|line| line + "\n").collect()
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
    let (Word { bits, signed }, value) = (constant.ty.word(), constant.value);
    let literal = |value: i128| format!("{}INT{bits}_C({value})", if signed { "" } else { "U" });
    // `#if` reads a type name as 0, so a cast followed by a sign means the same there.
    let spelling = match constant.ty {
        Scalar::Bool => format!("((_Bool){value:+})"),
        Scalar::Float(format) => format!("({})", format.literal(value)),
        _ if bits < 32 => format!("(({}int{bits}_t){value:+})", if signed { "" } else { "u" }),
        _ if value < 0 && value == constant.ty.word().range().lo => format!("(-{} - 1)", literal(-value - 1)),
        _ if value < 0 => format!("(-{})", literal(-value)),
        _ => literal(value),
    };
    format!("#define {} {spelling}", constant.name)
}
