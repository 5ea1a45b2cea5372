//! Instances may not talk through C globals, since each is verified as if it had the C to itself.

use crate::{Behaviour, Depth, Flat, Part, Reactor, ReactorId};
use cagen_cfront::{BodyId, Program};
use cagen_source::Diagnostic;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// An error for each composition in which one instance writes a global that another touches.
pub fn errors(reactors: &[Reactor], program: &Program) -> Vec<Diagnostic> {
    let body = |reactor: &Reactor| if let Behaviour::Body(body) = reactor.behaviour { Some(body) } else { None };
    let writers: FxHashSet<BodyId> =
        reactors.iter().filter_map(body).filter(|&body| program.shared_global(body, body).is_some()).collect();
    if writers.is_empty() {
        return Vec::new();
    }
    let inner: FxHashSet<_> = reactors.iter().flat_map(Reactor::instances).map(|instance| instance.reactor).collect();
    let tops = (0..reactors.len()).map(ReactorId).filter(|id| !inner.contains(id));
    let clash = |flat: Flat| {
        // Two instances of a body stand for all of them.
        let mut instances = BTreeMap::<usize, Vec<&Part>>::new();
        for part in &flat.parts {
            let Some(BodyId(id)) = body(&reactors[part.reactor.0]) else { continue };
            let same = instances.entry(id).or_default();
            same.extend((same.len() < 2).then_some(part));
        }
        let all = || instances.iter().flat_map(|(&id, parts)| parts.iter().map(move |&part| (BodyId(id), part)));
        all().filter(|(body, _)| writers.contains(body)).find_map(|(written_by, writer)| {
            all().filter(|(_, other)| other.path != writer.path).find_map(|(touched_by, other)| {
                let (global, declared) = program.shared_global(written_by, touched_by)?;
                let message = format!(
                    "the instance `{}` writes the global `{global}`, which `{}` uses too",
                    writer.path, other.path
                );
                let error = Diagnostic::error(writer.span, message).with_related(other.span, "the other instance");
                let help = "pass the value along a wire, or give each instance its own copy with `state`";
                Some(error.with_related(declared, "the global").with_help(help))
            })
        })
    };
    tops.filter_map(|top| Flat::new(reactors, top, Depth::Bodies).ok()).filter_map(clash).collect()
}
