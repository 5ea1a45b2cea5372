//! Stands in for stubs: with any values for CBMC, and with the trace's in a trace program.
//!
//! The stand-ins are in a file of their own, so that they need none of the user's types. A stub that has a body gets
//! one line at the start of it, which calls its stand-in.

use super::called::Called;
use super::replay::{Script, initialisers};
use super::state::plain_type;
use super::unit_text::UnitText;
use cagen_cfront::{AssumptionKind, Boundary, Origin, Passed};
use cagen_ir::Range;
use cagen_model::Model;
use cagen_source::Span;
use minijinja::{Value, context};
use std::collections::BTreeMap;

/// A stand-in that may write more bytes than this gives any value to the whole object.
const SINGLE_BYTES: i128 = 1024;

/// The type of its result, and of each parameter; absent if it takes or returns a struct, or returns a pointer.
fn types(model: &Model, function: &Boundary) -> Option<(&'static str, Vec<&'static str>)> {
    let name = |passed: &Passed| match *passed {
        Passed::Nothing => Some("void"),
        Passed::Integer(word) => Some(plain_type(model, word)),
        Passed::Float(format) => Some(format.name()),
        Passed::Pointer => Some("void *"),
        Passed::Other => None,
    };
    let has_brace = function.definition.as_ref().is_none_or(|(body, _)| model.sources.text(*body).starts_with('{'));
    let result = name(&function.result).filter(|_| function.result != Passed::Pointer && has_brace)?;
    Some((result, function.parameters.iter().map(name).collect::<Option<_>>()?))
}

/// Makes the stubs that have bodies call their stand-ins.
pub fn redirect(text: &mut UnitText, model: &Model, prefix: &str) {
    for function in model.program.boundary() {
        let (Some((body, names)), Some((result, types))) = (&function.definition, types(model, &function)) else {
            continue;
        };
        let arguments: Vec<_> = types.iter().zip(names).map(|(ty, name)| format!("({ty}){name}")).collect();
        let (name, types) = (
            format!("{prefix}stub_{}", function.name),
            if types.is_empty() { "void".into() } else { types.join(", ") },
        );
        let call = format!("{name}({})", arguments.join(", "));
        let leave =
            if function.result == Passed::Nothing { format!("{call}; return;") } else { format!("return {call};") };
        text.insert(
            Span { start: body.start + 1, end: body.start + 1, ..*body },
            &format!("{{ {result} {name}({types}); {leave} }}\n"),
        );
    }
}

/// Why a function that the bodies call can have no stand-in. CBMC applies an assumed contract by itself.
pub fn obstacle(model: &Model, called: &[Called], is_compiled: bool) -> Option<String> {
    let assumptions = || called.iter().flat_map(|called| &model.program.state(called.id).assumptions);
    let is_called = |function: &&Boundary| {
        let kind = if function.is_stub { AssumptionKind::Stub } else { AssumptionKind::Contract };
        (function.is_stub || is_compiled) && assumptions().any(|it| it.kind == kind && it.name == function.name)
    };
    model.program.boundary().iter().filter(is_called).find_map(|function| {
        let inner = format!("{}.", function.name);
        let writes_further =
            called.iter().any(|called| called.analysis.unspecified().any(|name| name.starts_with(&inner)));
        match types(model, function) {
            None => Some(format!("C cannot stand in for `{}` without knowing its types", function.name)),
            Some(_) => {
                writes_further.then(|| format!("`{}` may write more than what its arguments point to", function.name))
            }
        }
    })
}

/// For the template `stubs.c`; none if there is nothing to stand in for.
pub fn stand_ins(model: &Model, called: &[Called], script: Option<&Script>, prefix: &str) -> Option<Value> {
    // By function and parameter, the offsets of the bytes that some call may write.
    let mut reach = BTreeMap::<(&str, usize), Range>::new();
    for analysis in called.iter().map(|called| &called.analysis) {
        for (origin, _) in analysis.choices() {
            let Origin::Written { function, parameter, offset, bytes, .. } = origin else { continue };
            let first = analysis.range(*offset);
            let all = Range { lo: first.lo, hi: first.hi + i128::from(*bytes) - 1 };
            reach.entry((function, *parameter)).and_modify(|known| *known = known.hull(all)).or_insert(all);
        }
    }
    let mut functions = BTreeMap::new();
    for function in model.program.boundary().iter().filter(|it| it.is_stub || script.is_some()) {
        let Some((result, parameters)) = types(model, function) else { continue };
        let name = if function.definition.is_some() {
            format!("{prefix}stub_{}", function.name)
        } else {
            function.name.to_owned()
        };
        let written = reach.range((function.name, 0)..(function.name, usize::MAX));
        let written = written.map(|(&(_, parameter), &Range { lo, hi })| {
            context! { parameter, bytes => if hi - lo < SINGLE_BYTES { (lo..=hi).map(|at| at as i64).collect() } else { Vec::new() } }
        });
        let calls = script.and_then(|script| script.calls.get(function.name)).into_iter().flatten();
        let start_of =
            |row| calls.clone().take_while(|call| call.row < row).map(|call| 2 + 4 * call.writes.len() as i128).sum();
        let starts =
            script.filter(|script| script.is_folded()).map(|script| initialisers((0..script.rows.len()).map(start_of)));
        let answers = calls.map(|call| {
            initialisers([call.writes.len() as i128].into_iter().chain(call.writes.concat()).chain([call.result]))
        });
        let format = if let Passed::Float(format) = function.result { Some(format) } else { None };
        let values = context! {
            answer => super::float::real(format, &format!("{prefix}answer(&next, arguments)")),
            name => name.as_str(), result, starts,
            title => function.name,
            parameters => parameters.iter().map(|&ty| ty.to_owned()).collect::<Vec<_>>(),
            is_variadic => function.is_variadic && function.definition.is_none(),
            written => written.collect::<Vec<_>>(),
            answers => answers.collect::<Vec<_>>(),
        };
        functions.insert(name, values);
    }
    let undefined = script.iter().flat_map(|_| model.program.undefined_globals());
    let objects: Vec<_> = undefined.map(|(name, bytes)| context! { name, bytes => bytes.max(1) }).collect();
    (!functions.is_empty() || !objects.is_empty())
        .then(|| context! { functions => functions.into_values().collect::<Vec<_>>(), objects, is_compiled => script.is_some() })
}
