//! Function contracts and loop invariants, which CBMC applies through `goto-instrument --dfcc`.

use super::errors::{Analysis, Selection};
use super::files::{Checks, Draft};
use super::user::Paster;
use super::{Harness, Needs, calls};
use crate::{Format, Subject};
use cagen_cfront::{Arithmetic, Callee, FunctionId};
use itertools::Itertools;
use minijinja::{Value, context};
use rustc_hash::FxHashSet;

/// The annotated function that the obligation is about, if it is about one.
pub fn enforced(subject: &Subject) -> Option<FunctionId> {
    calls(subject.step).find_map(|callee| if let Callee::Function(id) = callee { Some(id) } else { None })
}

/// Whether invariants take the place of some loops.
pub fn applies_invariants(subject: &Subject) -> bool {
    !subject.loop_bounds.is_exact() && calls(subject.step).any(|callee| subject.model.program.annotates_loop(callee))
}

/// For `goto-instrument`; none if the obligation meets no annotation.
pub fn options(subject: &Subject, paster: &Paster) -> Vec<String> {
    let (program, enforced) = (&subject.model.program, enforced(subject));
    let name = |id: FunctionId| paster.linked_name(&program.annotated_functions()[id.0].name);
    let mut options = Vec::from_iter(enforced.into_iter().flat_map(|id| ["--enforce-contract".to_owned(), name(id)]));
    let (callees, is_exact) = (FxHashSet::from_iter(calls(subject.step)), subject.loop_bounds.is_exact());
    let is_replaced =
        |&id: &FunctionId| Some(id) != enforced && (!is_exact || program.annotated_functions()[id.0].is_assumed);
    let replaced = callees.iter().flat_map(|&callee| program.relies_on(callee)).filter(is_replaced);
    for name in replaced.map(name).sorted_unstable().dedup() {
        options.extend(["--replace-call-with-contract".to_owned(), name]);
    }
    if applies_invariants(subject) {
        options.push("--apply-loop-contracts".to_owned());
    }
    if options.is_empty() {
        return options;
    }
    // The instrumentation would start these with arbitrary values.
    let globals =
        program.mutable_globals().filter(|&(_, span)| paster.has(span)).map(|(global, _)| paster.linked_name(global));
    options.extend(globals.flat_map(|global| ["--nondet-static-exclude".to_owned(), global]));
    ["--dfcc", "main"].map(str::to_owned).into_iter().chain(options).collect()
}

/// One call on arbitrary arguments. A pass is a proof, so all that CBMC might not see is spelled out beside it.
pub fn harness(subject: &Subject, id: FunctionId) -> Harness {
    let (paster, function) = (super::paster(subject), &subject.model.program.annotated_functions()[id.0]);
    let (model, analysis) = (subject.model, Analysis::of(subject, Callee::Function(id)));
    let needs = Needs::new(model, &paster, [&analysis].into_iter(), Some(1), options(subject, &paster));
    let arithmetic = Arithmetic { wrapping: function.wrapping, ..Arithmetic::default() };
    let checks = Checks::of(model, &paster, &[arithmetic], || analysis.steps_narrow_type());
    let name = format!("{}errors", paster.prefix);
    let errors = analysis.function([&name, &function.name, &paster.prefix], Selection::Faults, &[], false);
    let values = context! { errors => Vec::from_iter(errors), function => function.name.as_str(), bodies => Vec::<Value>::new() };
    let parameters: Vec<_> = function.parameters.iter().map(|ty| ty.as_deref().unwrap_or("int").to_owned()).collect();
    let call = (function.span, context! { function => function.name.as_str(), parameters });
    // CBMC 6.6 lets such a pointer point into its own instrumentation, and then reports writes through it.
    let is_vouched = ["r_ok", "w_ok", "rw_ok"].iter().any(|name| paster.mentions(&format!("__CPROVER_{name}")));
    let obstacle = is_vouched.then(|| "CBMC cannot assume `__CPROVER_r_ok` or `w_ok` of an argument".to_owned());
    let draft = Draft { subject, paster: &paster, called: &[], script: None, checks, needs, obstacle };
    draft.finish("function.c", Format::C.suffix(), values, Some(call))
}
