//! Lists a model's obligations: their names, their configurations and what each relies on.

use super::{Claim, Obligation};
use cagen_cfront::{Callee, FunctionId};
use cagen_model::{Behaviour, Binding, ContractId, Depth, Model, Reactor, ReactorId, Selection};
use cagen_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub selection: Selection,
    /// Verify composed reactors with all bodies inlined.
    pub monolithic: bool,
}

#[derive(Debug)]
pub struct Plan {
    /// In source order.
    pub obligations: Vec<Obligation>,
    /// The `extern` reactors and the C functions without a body, whose contracts are taken on trust.
    pub assumed: Vec<String>,
}

/// Fails on a selection that the model does not have, or past the limit on configurations.
pub fn plan(model: &Model, scope: &Scope) -> Result<Plan, Diagnostic> {
    let selected = model.setting(&scope.selection)?;
    let mut claims = claims(model, scope.monolithic);
    claims.sort_by_key(|stated| stated.span);
    let mut names = Names::default();
    let (mut obligations, mut footprints) = (Vec::new(), Vec::new());
    let mut provided = FxHashMap::<Premise, Vec<String>>::default();
    for Stated { name, claim, span } in claims {
        let (name, footprint) = (names.unique(name), Footprint::of(model, claim));
        for configuration in model.configurations(&footprint.contracts, &selected, span)? {
            let words = configuration.label.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let suffix: String = words.filter(|word| !word.is_empty()).flat_map(|word| ["_", word]).collect();
            let name = if suffix.is_empty() { name.clone() } else { names.unique(name.clone() + &suffix) };
            if let Some(premise) = Premise::established_by(claim) {
                provided.entry(premise).or_default().push(name.clone());
            }
            let (setting, configuration) = (configuration.setting, configuration.label);
            obligations.push(Obligation { name, claim, configuration, setting, span, relies_on: Vec::new() });
            footprints.push(footprint.premises.clone());
        }
    }
    for (obligation, premises) in obligations.iter_mut().zip(footprints) {
        obligation.relies_on = premises.iter().filter_map(|premise| provided.get(premise)).flatten().cloned().collect();
    }
    let reactors = model.reactors.iter().filter(|it| matches!(it.behaviour, Behaviour::Extern)).map(|it| &it.name);
    let functions = model.program.annotated_functions().iter().filter(|it| it.is_assumed).map(|it| &it.name);
    Ok(Plan { obligations, assumed: reactors.chain(functions).cloned().collect() })
}

struct Stated {
    name: String,
    claim: Claim,
    span: Span,
}

fn claims(model: &Model, monolithic: bool) -> Vec<Stated> {
    let mut claims = Vec::new();
    let mut state = |name: String, claim, span| claims.push(Stated { name: format!("PO_{name}"), claim, span });
    let bound = |binding: &Binding| &model.contract(binding.contract).name;
    for (index, function) in model.program.annotated_functions().iter().enumerate().filter(|(_, it)| !it.is_assumed) {
        state(format!("{}_contract", function.name), Claim::Function(FunctionId(index)), function.span);
    }
    for (index, child) in model.contracts.iter().enumerate() {
        for (binding, parent) in child.refines.iter().enumerate() {
            let claim = Claim::Refinement { contract: ContractId(index), binding };
            state(format!("{}_refines_{}", child.name, bound(parent)), claim, parent.span);
        }
    }
    let instantiated: FxHashSet<_> = model.reactors.iter().flat_map(Reactor::instances).map(|it| it.reactor).collect();
    for (index, declared) in model.reactors.iter().enumerate() {
        let (reactor, name) = (ReactorId(index), &declared.name);
        let is_bare =
            declared.contracts.is_empty() && declared.temporal.is_empty() && declared.noninterference.is_empty();
        if is_bare && !instantiated.contains(&reactor) && !matches!(declared.behaviour, Behaviour::Extern) {
            let monolithic = monolithic && !declared.instances().is_empty();
            state(format!("{name}_no_errors"), Claim::NoErrors { reactor, monolithic }, declared.span);
        }
        for (binding, contract) in declared.contracts.iter().enumerate() {
            let which = if declared.contracts.len() > 1 { format!("_{}", bound(contract)) } else { String::new() };
            let (what, claim) = match declared.behaviour {
                Behaviour::Body(_) => {
                    (format!("fulfills_{}", bound(contract)), Claim::Implementation { reactor, binding })
                }
                Behaviour::Composed(_) if monolithic => {
                    (format!("composition_refine{which}"), Claim::Monolithic { reactor, binding })
                }
                Behaviour::Composed(_) => {
                    (format!("composition_refine{which}"), Claim::Composition { reactor, binding })
                }
                Behaviour::Extern if binding == 0 => ("realisable".to_owned(), Claim::Realisability { reactor }),
                Behaviour::Extern => continue,
            };
            state(format!("{name}_{what}"), claim, contract.span);
        }
        for (property, stated) in declared.temporal.iter().enumerate() {
            state(format!("{name}_ltl_{}", stated.name), Claim::Temporal { reactor, property }, stated.span);
        }
        for (property, stated) in declared.covers.iter().enumerate() {
            state(format!("{name}_cover_{}", stated.name), Claim::Cover { reactor, property }, stated.span);
        }
        for (property, stated) in declared.noninterference.iter().enumerate() {
            let claim = Claim::Noninterference { reactor, property };
            state(format!("{name}_noninterference_{}", stated.name), claim, stated.span);
        }
    }
    claims
}

#[derive(Default)]
struct Names {
    /// With the number that was last appended to each.
    taken: FxHashMap<String, usize>,
}

impl Names {
    fn unique(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while self.taken.contains_key(&name) {
            let number = self.taken.entry(wanted.clone()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}

/// Something that one obligation takes for granted and others establish.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Premise {
    KeepsContracts(ReactorId),
    Function(usize),
}

impl Premise {
    fn established_by(claim: Claim) -> Option<Premise> {
        match claim {
            Claim::Implementation { reactor, .. }
            | Claim::Composition { reactor, .. }
            | Claim::Monolithic { reactor, .. }
            | Claim::Realisability { reactor } => Some(Premise::KeepsContracts(reactor)),
            Claim::Function(function) => Some(Premise::Function(function.0)),
            Claim::Refinement { .. }
            | Claim::Temporal { .. }
            | Claim::Cover { .. }
            | Claim::Noninterference { .. }
            | Claim::NoErrors { .. } => None,
        }
    }
}

/// The parts of a model that a claim involves.
#[derive(Default)]
struct Footprint {
    contracts: BTreeSet<ContractId>,
    inlined: FxHashSet<ReactorId>,
    premises: BTreeSet<Premise>,
}

impl Footprint {
    fn of(model: &Model, claim: Claim) -> Footprint {
        let mut footprint = Footprint::default();
        let (top, monitored) = match claim {
            Claim::Function(function) => {
                footprint.call(model, Callee::Function(function));
                return footprint;
            }
            Claim::Refinement { contract, binding } => {
                footprint.contracts = [contract, model.contract(contract).refines[binding].contract].into();
                return footprint;
            }
            Claim::Implementation { reactor, binding }
            | Claim::Composition { reactor, binding }
            | Claim::Monolithic { reactor, binding } => (reactor, &model.reactor(reactor).contracts[binding..=binding]),
            Claim::Temporal { reactor, .. } | Claim::Cover { reactor, .. } | Claim::Realisability { reactor } => {
                (reactor, &model.reactor(reactor).contracts[..])
            }
            Claim::Noninterference { reactor, .. } | Claim::NoErrors { reactor, .. } => (reactor, &[][..]),
        };
        footprint.contracts.extend(monitored.iter().map(|binding| binding.contract));
        let (mut pending, real_bodies) = (vec![top], claim.is_about_real_bodies());
        let depth = if real_bodies { Depth::Bodies } else { Depth::Contracts };
        while let Some(id) = pending.pop() {
            let reactor = model.reactor(id);
            if id != top && !depth.opens(reactor) {
                footprint.contracts.extend(reactor.contracts.iter().map(|binding| binding.contract));
                footprint.premises.insert(Premise::KeepsContracts(id));
            } else if footprint.inlined.insert(id) {
                pending.extend(reactor.instances().iter().map(|instance| instance.reactor));
                if let (Behaviour::Body(body), false) = (&reactor.behaviour, real_bodies) {
                    footprint.call(model, Callee::Body(*body));
                }
            }
        }
        footprint
    }

    fn call(&mut self, model: &Model, callee: Callee) {
        self.premises.extend(model.program.relies_on(callee).into_iter().map(|function| Premise::Function(function.0)));
    }
}
