//! What a verdict says about the C beside its claim: what it takes on trust, and what cannot be modelled.

use cagen_cfront::{AssumptionKind, Callee};
use cagen_model::Model;
use cagen_obligation::Step;
use cagen_report::{Assumed, Assumption, Place};
use cagen_source::Diagnostic;
use std::collections::BTreeSet;

/// More unsupported constructs are counted and not shown.
const SHOWN: usize = 40;

pub fn assumptions(model: &Model, step: &Step) -> Vec<Assumption> {
    let (program, mut found) = (&model.program, BTreeSet::new());
    for callee in callees(step) {
        if let Callee::Body(body) = callee {
            found.extend(program.state(body).assumptions.iter().cloned());
        }
        let contracts = program.relies_on(callee).into_iter().map(|id| &program.annotated_functions()[id.0]);
        let kind = AssumptionKind::Contract;
        let assumed = contracts.filter(|it| it.is_assumed);
        found.extend(assumed.map(|it| cagen_cfront::Assumption {
            kind: kind.clone(),
            name: it.name.clone(),
            span: it.span,
        }));
    }
    let mut found = Vec::from_iter(found);
    found.dedup_by(|a, b| a.kind == AssumptionKind::Contract && (&a.kind, &a.name) == (&b.kind, &b.name));
    let reported = |cagen_cfront::Assumption { kind, name, span }| {
        let (kind, global) = match kind {
            AssumptionKind::Stub => (Assumed::Stub, None),
            AssumptionKind::Contract => (Assumed::Contract, None),
            AssumptionKind::Range => (Assumed::Range, None),
            AssumptionKind::Constant => (Assumed::Constant, None),
            AssumptionKind::Weak => (Assumed::Weak, None),
            AssumptionKind::UncalledWriter { global } => (Assumed::UncalledWriter, Some(global)),
        };
        Assumption { kind, name, global, place: Place::without_excerpt(span, &model.sources) }
    };
    found.into_iter().map(reported).collect()
}

/// Adds all other unsupported C that the step may call to the `reason` that names one piece of it.
pub fn add_unsupported(reason: &mut Diagnostic, model: &Model, step: &Step) {
    let faults = callees(step).flat_map(|callee| model.program.unsupported(callee));
    let others: BTreeSet<_> = faults.map(|it| (it.span, it.message)).filter(|it| Some(it.0) != reason.span).collect();
    if others.len() > SHOWN {
        reason.help = Some(format!("{} more places with unsupported C are not shown", others.len() - SHOWN));
    }
    reason.related.extend(others.into_iter().take(SHOWN));
}

fn callees(step: &Step) -> impl Iterator<Item = Callee> {
    rustc_hash::FxHashSet::from_iter(cagen_emit::c::calls(step)).into_iter()
}
