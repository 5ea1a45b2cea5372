//! Inputs are read-only.

use cagen_source::{Diagnostic, Span};

pub fn input_error(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this writes the input `{name}`, but inputs are read-only"))
        .with_help("copy it to a local variable and change that")
}
