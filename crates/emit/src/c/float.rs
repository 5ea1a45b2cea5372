//! Floats in C that we write. They are kept as ordinals, and are real floats where something computes with them.

use crate::text::render;
use cagen_cfront::Origin;
use cagen_ir::{Format, Range, Word};
use itertools::Itertools;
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

/// For CBMC, which lacks some of them: the functions like `sin` that the `origins` call, as cagen knows them.
pub fn library<'a>(origins: impl Iterator<Item = &'a Origin>) -> String {
    let called = origins.filter_map(|origin| match *origin {
        Origin::Library { function, format, .. } => Some(((function.name(), format), function)),
        _ => None,
    });
    let definitions =
        called.sorted_unstable_by_key(|it| it.0).dedup_by(|a, b| a.0 == b.0).map(|((name, format), function)| {
            let within = |value, range: Range| {
                format!("{0}LL <= {1} && {1} <= {2}LL", range.lo, ordinal(Some(format), value), range.hi)
            };
            let bounds: Vec<_> =
                function.bounds(format).map(|[x, result]| vec![within("x", x), within("result", result)]).collect();
            let (ty, suffix, is_binary) = (format.name(), format.suffix(), function.is_binary());
            render("library.c", context! { name, ty, suffix, is_binary, bounds })
        });
    definitions.collect()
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
    let lacking = "\n#ifdef __CPROVER__\n#define __builtin_isfinite __CPROVER_isfinited\n#endif\n";
    let lacking = code.contains("isfinite").then(|| lacking.to_owned());
    [Format::SINGLE, Format::DOUBLE].into_iter().filter_map(of_format).chain(lacking).collect()
}
