//! The headers of C11. They follow from the predefined macros, so one text serves every target.

use std::path::Path;

macro_rules! headers {
    ($($name:literal)*) => {
        [$((concat!($name, ".h"), include_str!(concat!("../../include/", $name, ".h")))),*]
    };
}

/// Each name with its text.
pub const STANDARD_HEADERS: [(&str, &str); 29] = headers!(
    "assert" "complex" "ctype" "errno" "fenv" "float" "inttypes" "iso646" "limits" "locale" "math" "setjmp" "signal"
    "stdalign" "stdarg" "stdatomic" "stdbool" "stddef" "stdint" "stdio" "stdlib" "stdnoreturn" "string" "tgmath"
    "threads" "time" "uchar" "wchar" "wctype"
);
/// A C library adds nothing to these.
const COMPLETE: [&str; 11] = [
    "assert",
    "float",
    "iso646",
    "limits",
    "stdalign",
    "stdarg",
    "stdatomic",
    "stdbool",
    "stddef",
    "stdint",
    "stdnoreturn",
];

pub fn standard_header(name: &str) -> Option<&'static str> {
    STANDARD_HEADERS.iter().find(|(known, _)| *known == name).map(|&(_, text)| text)
}

/// Whether the real header may declare more than ours, so that a name which is undeclared after it may be valid C.
pub fn is_partial(header: &Path) -> bool {
    header.file_stem().is_some_and(|stem| !COMPLETE.iter().any(|name| stem == *name))
}
