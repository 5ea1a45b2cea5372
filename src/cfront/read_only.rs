//! Finds writes to inputs and globals. Hidden state would make composition unsound.

use super::symex::ReadOnly;
use super::tree::{RoutineId, Unit};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

pub fn input_error(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this writes the input `{name}`, but inputs are read-only"))
        .with_help("copy it to a local variable and change that")
}

pub fn error(unit: &Unit, target: ReadOnly, span: Span) -> Diagnostic {
    let global = match target {
        ReadOnly::Input(local) => return input_error(&unit[local].name, span),
        ReadOnly::Global(global) => &unit[global],
    };
    if global.ty.constant {
        return Diagnostic::error(span, format!("this writes the constant `{}`", global.name));
    }
    let kind = if global.is_static_local { "`static` variable" } else { "global" };
    Diagnostic::error(span, format!("this writes the {kind} `{}`, which would be hidden state", global.name))
        .with_related(global.span, "it is declared here")
        .with_help("make it a `state` variable of the reactor")
}

/// The assignments to globals in all that `roots` may call.
pub fn direct_writes(unit: &Unit, roots: impl IntoIterator<Item = RoutineId>) -> Vec<Diagnostic> {
    let writes = unit.reachable(roots).into_iter().flat_map(|routine| &unit[routine].facts.global_writes);
    writes.map(|&(global, span)| error(unit, ReadOnly::Global(global), span)).collect()
}

/// Whether `body` has a pointer to something read-only and writes through some pointer.
pub fn may_write_indirectly(unit: &Unit, body: RoutineId, globals_hold_addresses: bool) -> bool {
    let reachable = unit.reachable([body]);
    let facts = || reachable.iter().map(|&routine| &unit[routine].facts);
    facts().any(|it| it.writes_through_pointer) && (globals_hold_addresses || facts().any(|it| it.exposes_read_only))
}
