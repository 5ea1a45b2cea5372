//! What can only be judged across reactors: containment, size, and cycles of wires.

use crate::{Behaviour, Contract, Depth, Flat, Reactor, ReactorId};
use cagen_source::Diagnostic;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// The instances and cells of ports and state in one reactor, at all levels together.
const MAX_FLAT_SIZE: usize = 2_000_000;
const MAX_NESTING: usize = 2_000;

pub fn errors(reactors: &[Reactor], contracts: &[Option<Contract>]) -> Vec<Diagnostic> {
    let mut contains = DiGraph::<(), ()>::new();
    reactors.iter().for_each(|_| _ = contains.add_node(()));
    let mut instantiated = vec![false; reactors.len()];
    for (outer, reactor) in reactors.iter().enumerate() {
        for instance in reactor.instances() {
            contains.add_edge(NodeIndex::new(outer), NodeIndex::new(instance.reactor.0), ());
            instantiated[instance.reactor.0] = true;
        }
    }
    let mut summaries: Vec<Option<Summary>> = vec![None; reactors.len()];
    let mut errors = Vec::new();
    // Components come innermost first.
    for component in kosaraju_scc(&contains) {
        let id = component[0].index();
        let reactor = &reactors[id];
        if let Some(instance) = reactor.instances().iter().find(|i| component.contains(&NodeIndex::new(i.reactor.0))) {
            let message = format!("`{}` contains itself through the instance `{}`", reactor.name, instance.name);
            errors.push(Diagnostic::error(instance.span, message));
        } else if let Some(summary) = Summary::of(ReactorId(id), reactor, &summaries) {
            match summary.check(reactor, reactors) {
                Ok(()) => summaries[id] = Some(summary),
                Err(error) => errors.push(error),
            }
        }
    }
    if errors.is_empty() {
        // An instance without contracts is flattened, and so judged, with whatever holds it.
        let tops = (0..reactors.len()).filter(|&id| !instantiated[id] || !reactors[id].contracts.is_empty());
        let composed = tops.filter(|&id| !reactors[id].instances().is_empty());
        let cycles = composed.filter_map(|id| Flat::new(reactors, ReactorId(id), Depth::Contracts).err());
        errors.extend(cycles.map(|cycle| super::cycle::explain(cycle, reactors, contracts)));
    }
    errors
}

#[derive(Clone, Copy)]
struct Summary {
    size: usize,
    nesting: usize,
    /// An `extern reactor` that it is or contains.
    external: Option<ReactorId>,
}

impl Summary {
    fn of(id: ReactorId, reactor: &Reactor, known: &[Option<Summary>]) -> Option<Summary> {
        let size = 1 + reactor.variables.iter().map(|variable| variable.ty.cells()).sum::<usize>();
        let own = Summary { size, nesting: 0, external: matches!(reactor.behaviour, Behaviour::Extern).then_some(id) };
        reactor.instances().iter().try_fold(own, |total, instance| {
            let inner = known[instance.reactor.0]?;
            let nesting = total.nesting.max(inner.nesting + 1);
            Some(Summary { size: total.size + inner.size, nesting, external: total.external.or(inner.external) })
        })
    }

    fn check(&self, reactor: &Reactor, reactors: &[Reactor]) -> Result<(), Diagnostic> {
        let over =
            |limit: String| Err(Diagnostic::error(reactor.span, format!("`{}` is over the {limit}", reactor.name)));
        if self.size > MAX_FLAT_SIZE {
            return over(format!("size limit of {MAX_FLAT_SIZE} instances, ports and state variables"));
        }
        if self.nesting > MAX_NESTING {
            return over(format!("nesting limit of {MAX_NESTING} levels of instances"));
        }
        let formulas = reactor.temporal.iter().chain(&reactor.covers);
        let mut properties = formulas.map(|p| p.span).chain(reactor.noninterference.iter().map(|p| p.span));
        match (properties.next(), self.external.map(|id| &reactors[id.0])) {
            (Some(property), Some(external)) => {
                let message = format!("this property is about real bodies, and `{}` has none yet", external.name);
                Err(Diagnostic::error(property, message).with_related(external.span, "it is `extern`"))
            }
            _ => Ok(()),
        }
    }
}
