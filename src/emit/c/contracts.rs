//! Function contracts and loop invariants, which CBMC applies through `goto-instrument --dfcc`.

use super::errors::{Analysis, Selection};
use super::user::Paster;
use super::{Harness, Needs, calls};
use crate::cfront::{Callee, FunctionId};
use crate::emit::text::{heading, render};
use crate::emit::{Format, Subject};
use minijinja::context;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// The annotated function that the obligation is about, if it is about one.
pub fn enforced(subject: &Subject) -> Option<FunctionId> {
    calls(subject.step).find_map(|callee| if let Callee::Function(id) = callee { Some(id) } else { None })
}

/// For `goto-instrument`; none if the obligation meets no annotation.
pub fn options(subject: &Subject, paster: &Paster) -> Vec<String> {
    let (program, enforced) = (&subject.model.program, enforced(subject));
    let name = |id: FunctionId| paster.linked_name(&program.annotated_functions()[id.0].name);
    let mut options = Vec::from_iter(enforced.into_iter().flat_map(|id| ["--enforce-contract".to_owned(), name(id)]));
    if !subject.loop_bounds.is_exact() {
        let callees: FxHashSet<Callee> = calls(subject.step).collect();
        let replaced = callees.iter().flat_map(|&callee| program.relies_on(callee)).filter(|&id| Some(id) != enforced);
        for name in BTreeSet::from_iter(replaced.map(name)) {
            options.extend(["--replace-call-with-contract".to_owned(), name]);
        }
        if callees.iter().any(|&callee| program.annotates_loop(callee)) {
            options.push(super::APPLY_LOOP_CONTRACTS.to_owned());
        }
    }
    if options.is_empty() {
        return options;
    }
    // The instrumentation would give these arbitrary values, but no body may write them.
    let globals =
        program.mutable_globals().filter(|&(_, span)| paster.has(span)).map(|(global, _)| paster.linked_name(global));
    options.extend(globals.flat_map(|global| ["--nondet-static-exclude".to_owned(), global]));
    ["--dfcc", "main"].map(str::to_owned).into_iter().chain(options).collect()
}

/// One call on arbitrary arguments. A pass is a proof, so all that CBMC might not see is spelled out beside it.
pub fn harness(subject: &Subject, id: FunctionId) -> Harness {
    let (paster, function) = (super::paster(subject), &subject.model.program.annotated_functions()[id.0]);
    let (analysis, file) = (Analysis::of(subject, Callee::Function(id)), subject.file(Format::C.suffix()));
    let needs = Needs { unwind: analysis.iterations + 2, rounds: Some(1), instrument: options(subject, &paster) };
    let name = format!("{}errors", paster.prefix);
    let values = context! {
        errors => Vec::from_iter(analysis.function(&name, &function.name, &paster.prefix, Selection::Faults)),
        p => paster.prefix.as_str(),
        file => file.as_str(),
        bounds => needs.bounds(2),
        instrument => needs.instrument.join(" "),
        function => function.name.as_str(),
        parameters => function.parameters.iter().map(|ty| ty.clone().unwrap_or_else(|| "int".to_owned())).collect::<Vec<_>>(),
        shared => paster.shared(),
        bodies => Vec::<minijinja::Value>::new(),
        wraps => function.wrapping,
        own_overflow_checks => function.wrapping || (super::increments(&paster) && analysis.steps_narrow_type()),
        ..heading(subject)
    };
    Harness { text: paster.number_lines(&render("function.c", values), &file), needs }
}
