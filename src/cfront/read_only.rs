//! Finds writes to inputs and globals. Hidden state would make composition unsound.

use super::run::ReadOnly;
use super::tree::{RoutineId, Unit};
use super::{Body, BodyId, Callee, Program, Unrolling, arbitrary_cells};
use crate::diagnostic::Diagnostic;
use crate::ir::Terms;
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

/// Follows pointers by running each body that has a pointer to something read-only and writes through some pointer.
pub fn indirect_writes(program: &Program, bodies: &[Body]) -> Vec<Diagnostic> {
    let unit = &program.unit;
    let mut errors = Vec::new();
    if !unit.routines.iter().any(|routine| routine.facts.writes_through_pointer) {
        return errors;
    }
    let stores_address = unit.globals.iter().any(|global| global.holds_address());
    for (index, body) in program.bodies.iter().enumerate() {
        let reachable = unit.reachable([body.routine]);
        let facts = || reachable.iter().map(|&routine| &unit[routine].facts);
        if facts().any(|it| it.writes_through_pointer) && (stores_address || facts().any(|it| it.exposes_read_only)) {
            let mut terms = Terms::default();
            let arguments = arbitrary_cells(&bodies[index].variables, &mut terms);
            let outcome =
                program.run(Callee::Body(BodyId(index)), &arguments, &mut terms, &Unrolling::default().exact());
            let mut writes = outcome.forbidden_writes;
            writes.sort_by_key(|(_, span)| *span);
            writes.dedup_by_key(|(_, span)| *span);
            errors.extend(writes.into_iter().map(|(target, span)| error(unit, target, span)));
        }
    }
    errors
}
