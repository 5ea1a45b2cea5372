//! Floats in C that we write. They are kept as ordinals, and are real floats where something computes with them.

use crate::emit::text::render;
use crate::ir::{Format, Word};
use minijinja::context;

/// The float for an ordinal, or just the `value` if there is no format.
pub fn real(format: Option<Format>, value: &str) -> String {
    format.map_or_else(|| value.to_owned(), |format| format!("__cagen_{}({value})", format.name()))
}

/// The reverse of [`real`].
pub fn ordinal(format: Option<Format>, value: &str) -> String {
    format.map_or_else(|| value.to_owned(), |format| format!("__cagen_{}_ordinal({value})", format.name()))
}

/// Like [`ordinal`], for what an operator yields. There is only one NaN among such results.
pub fn result(format: Format, value: &str) -> String {
    format!("__cagen_{}_result({value})", format.name())
}

/// The functions that `code` uses of those above. They need no header unless the name of an `integer` type does.
pub fn definitions(code: &str, integer: impl Fn(Word) -> &'static str) -> String {
    let of_format = |format: Format| {
        let uses = |ending: &str| code.contains(&format!("__cagen_{}{ending}(", format.name()));
        let (real, result, ordinal) = (uses(""), uses("_result"), uses("_ordinal") || uses("_result"));
        let [ones, nan] = [format.word().range().hi, format.nan()].map(|bits| format!("{bits:#x}"));
        let (name, integer) = (format.name(), integer(format.word()));
        (real || ordinal).then(|| render("floats.c", context! { name, integer, ones, nan, real, ordinal, result }))
    };
    [Format::SINGLE, Format::DOUBLE].into_iter().filter_map(of_format).collect()
}
