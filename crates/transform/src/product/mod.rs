//! The product of the contracts of a composed reactor's instances.
//!
//! `interface` gives each signal a variable of the product, `rename` rewrites the instances' clauses in those, `moves`
//! says what each instance can do, `explore` finds the combinations that can occur, and `prune` drops the modes that
//! only the past rules out.

mod explore;
mod interface;
mod logic;
mod moves;
mod prune;
mod rename;

use super::format;
use super::slice::slice_with;
use cagen_declaration::{Role, Variable};
use cagen_model::{Behaviour, Binding, Contract, Depth, Model, Network, Reactor, ReactorId, Selection, Task};
use cagen_source::{Diagnostic, Span};
use cagen_syntax::Item;
use explore::{Automaton, Edge};
use interface::{Interface, SignalKind};
use rename::Renamer;
use rustc_hash::FxHashSet;

/// A conjunction that is longer gets a line for each part.
const LONG: usize = 70;

const WEAKER: &str = "// It is weaker than they are, since the exact one is too large: \
    any one active mode can release an instance.\n";

/// One contract of one instance.
struct Factor<'a> {
    instance: usize,
    binding: &'a Binding,
    contract: &'a Contract,
}

/// The product contract as a model. `with_model` adds the rest of the model, in which the reactor is bound to it.
pub fn construct(model: &Model, id: ReactorId, selection: &Selection, with_model: bool) -> Result<String, Diagnostic> {
    let reactor = model.reactor(id);
    let Behaviour::Composed(network) = &reactor.behaviour else {
        let message = format!("`{}` is not composed, so it has no instances to multiply", reactor.name);
        return Err(Diagnostic::error(reactor.span, message));
    };
    model.demand_one_meaning()?;
    let factors = factors(model, id, network)?;
    let contracts = factors.iter().map(|factor| factor.binding.contract).collect();
    let setting = model.only_setting(&contracts, selection, reactor.span)?;
    let interface = Interface::new(model, reactor, network, &factors);
    let mut automaton =
        explore::explore(&factors, &interface, &setting).map_err(|it| Diagnostic::error(reactor.span, it))?;

    let mut renamer = Renamer::new(model, &factors, &interface);
    let name = Unique(model.contracts.iter().map(|contract| contract.name.clone()).collect())
        .fresh(format!("{}_Product", reactor.name));
    let contract = |automaton: &Automaton, renamer: &mut Renamer| {
        renamer.set_modes(&automaton.active_in);
        let declared = declarations(&interface, renamer);
        format!("contract {name} {{\n{declared}\n{}}}\n", transitions(automaton, renamer))
    };
    let mut text = contract(&automaton, &mut renamer);
    let globals = renamer.globals();
    if interface.remembers && prune::unreachable_modes(&mut automaton, &format!("{globals}{text}")) {
        text = contract(&automaton, &mut renamer);
    }

    let caveat = if automaton.is_exact { "" } else { WEAKER };
    let about = format!("// The product of the contracts of the instances of {}.\n{caveat}", reactor.name);
    let binding = format!("contract {name}[{}]", interface.bindings.join(", ")).replace("[]", "");
    if with_model {
        return bound(model, reactor, selection, &interface, &binding, &format!("{about}{text}"));
    }
    let usage = if interface.hidden.is_none() { format!("// To bind it there: {binding}\n") } else { String::new() };
    Ok(format(&format!("{globals}\n{about}{usage}{text}")).expect("the product follows the grammar"))
}

/// Each comes after those that feed it within a step.
fn factors<'a>(model: &'a Model, id: ReactorId, network: &Network) -> Result<Vec<Factor<'a>>, Diagnostic> {
    if let Some(bare) = network.instances.iter().find(|it| model.reactor(it.reactor).contracts.is_empty()) {
        let reactor = model.reactor(bare.reactor);
        let error = Diagnostic::error(bare.span, format!("the instance `{}` has no contract", bare.name));
        return Err(error.with_related(reactor.span, format!("give `{}` a contract", reactor.name)));
    }
    let flat = model.flatten(id, Depth::Contracts);
    let parts = flat.schedule.iter().filter_map(|task| if let Task::Run(part) = task { Some(*part) } else { None });
    let factors = parts.flat_map(|part| {
        let instance = part - flat.parts[0].children.start;
        let bindings = model.reactor(flat.parts[part].reactor).contracts.iter();
        bindings.map(move |binding| Factor { instance, binding, contract: model.contract(binding.contract) })
    });
    Ok(factors.collect())
}

fn bound(
    model: &Model,
    reactor: &Reactor,
    selection: &Selection,
    interface: &Interface,
    binding: &str,
    contract: &str,
) -> Result<String, Diagnostic> {
    if let Some(hidden) = interface.hidden {
        let message = format!("this binds more than ports, which `{}` cannot bind the product to", reactor.name);
        return Err(Diagnostic::error(hidden, message).with_help("leave out `--with-model`"));
    }
    let is_it = |item: &Item| matches!(item, Item::Reactor { block, .. } if block.name.span == reactor.span);
    let whole = super::items(model).find(|item| is_it(&item.node)).expect("a reactor has an item").span;
    let brace = Span { start: whole.end - 1, ..whole };
    slice_with(model, selection, vec![(brace, format!("\n{binding}\n}}\n\n{contract}"))])
}

fn declarations(interface: &Interface, renamer: &mut Renamer) -> String {
    let mut text = String::new();
    for (index, signal) in interface.signals.iter().enumerate() {
        let Variable { name, role, ty, initial, .. } = &signal.variable;
        renamer.uses_type(ty);
        if signal.kind != SignalKind::Declared {
            continue;
        }
        text += &format!("{} {name} : {ty}", signal.variable.keyword());
        match (initial[0], ty.innermost().as_scalar().filter(|_| initial.iter().all(|&value| value == initial[0]))) {
            _ if initial.iter().all(|&value| value == 0) => {}
            (first, Some(scalar)) => text += &format!(" := {}", scalar.spell(first)),
            (_, None) => text += &format!(" := {}", ty.spell(initial)),
        }
        if *role == Role::Ghost {
            text += &format!(" next {}", renamer.ghost(index));
        }
        text.push('\n');
    }
    let wires = interface.equations().map(|(name, equation)| format!("invariant {name}_wire : {equation}\n"));
    format!("{text}\n{}", wires.collect::<String>())
}

fn transitions(automaton: &Automaton, renamer: &mut Renamer) -> String {
    let initial = &automaton.modes[..automaton.initial];
    let mut text = format!("initial {}\n\n", initial.join(", "));
    let mut is_stuck = vec![true; automaton.modes.len()];
    for Edge { from, to, moves, accepts_all } in &automaton.edges {
        is_stuck[*from] = false;
        let (mut assumed, mut guaranteed) = (Vec::new(), Vec::new());
        for (factor, chosen) in moves.iter().enumerate() {
            let (assumption, guarantee) = renamer.clause(factor, chosen);
            // An assumption cannot read the present value of a wire, since that is an output now.
            if chosen.reads_outputs || *accepts_all { &mut guaranteed } else { &mut assumed }.extend(assumption);
            guaranteed.extend(guarantee);
        }
        let [assumed, guaranteed] = [assumed, guaranteed].map(conjunction);
        let gap = if assumed.len() + guaranteed.len() > LONG { '\n' } else { ' ' };
        text += &format!("{} -> {} :: {assumed}{gap}==> {guaranteed}\n", automaton.modes[*from], automaton.modes[*to]);
    }
    let stuck = automaton.modes.iter().zip(is_stuck).filter(|(_, is_stuck)| *is_stuck);
    text + &stuck.map(|(mode, _)| format!("{mode} -> {mode} :: TRUE ==> FALSE\n")).collect::<String>()
}

fn conjunction(mut parts: Vec<String>) -> String {
    let mut seen = FxHashSet::default();
    parts.retain(|part| seen.insert(part.clone()));
    match parts.iter().map(String::len).sum::<usize>() {
        0 => "TRUE".to_owned(),
        1..=LONG => parts.join(" & "),
        _ => parts.join("\n& "),
    }
}

/// The names that are taken in one namespace of a model.
#[derive(Clone, Default)]
struct Unique(FxHashSet<String>);

impl Unique {
    fn fresh(&mut self, wanted: String) -> String {
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let mut candidates = std::iter::once(wanted.clone()).chain(numbered);
        candidates.find(|name| self.0.insert(name.clone())).expect("some number is free")
    }
}
