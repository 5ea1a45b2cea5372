//! What a picture of a contract or a reactor shows, in no particular format.

use cagen_declaration::Role;
use cagen_model::{Behaviour, Condition, ContractId, Guard, Model, Port, Reactor, ReactorId, Setting, Transition};
use cagen_syntax::{one_line, words};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Bfs, DfsPostOrder};
use rustc_hash::FxHashSet;

/// A label's lines have about this many characters.
const LINE: usize = 34;
/// Of one assumption or guarantee.
const MAX_LINES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Reactor(ReactorId),
    Contract(ContractId),
}

pub enum Diagram {
    Automaton(Automaton),
    Wiring(Wiring),
}

pub struct Automaton {
    pub name: String,
    /// Each after the one through which it is first reached.
    pub modes: Vec<Mode>,
    pub arrows: Vec<Arrow>,
}

pub struct Mode {
    /// In the contract.
    pub number: usize,
    pub name: String,
    pub initial: bool,
}

pub struct Arrow {
    /// Of the transition, in the contract.
    pub number: usize,
    pub from: usize,
    pub to: usize,
    pub guard: Vec<String>,
    pub assumption: Vec<String>,
    /// Starts with `==>`.
    pub guarantee: Vec<String>,
}

pub struct Wiring {
    pub name: String,
    /// Wires without a delay lead to later blocks wherever that can be.
    pub blocks: Vec<Block>,
    pub wires: Vec<Wire>,
}

/// An instance, a reactor that is not composed, or the inputs or outputs of one that is.
#[derive(Default)]
pub struct Block {
    /// Empty if the ports are the reactor's own.
    pub instance: String,
    pub title: String,
    pub notes: Vec<String>,
    pub is_boundary: bool,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

/// The ends are a block and one of its outputs or inputs.
pub struct Wire {
    pub from: (usize, usize),
    pub to: (usize, usize),
    pub delayed: bool,
    /// The cells that it joins, unless it joins whole ports.
    pub cells: String,
}

/// `entry` and all that it is made of and bound to, each once; without an entry, the whole model.
pub fn diagrams(model: &Model, entry: Option<Subject>, setting: &Setting) -> Vec<Diagram> {
    let reactors = (0..model.reactors.len()).map(|index| Subject::Reactor(ReactorId(index)));
    let contracts = (0..model.contracts.len()).map(|index| Subject::Contract(ContractId(index)));
    let mut subjects: Vec<Subject> = entry.map_or_else(|| reactors.chain(contracts).collect(), |entry| vec![entry]);
    let (mut seen, mut next): (FxHashSet<Subject>, _) = (subjects.iter().copied().collect(), 0);
    while let Some(&subject) = subjects.get(next) {
        if let Subject::Reactor(id) = subject {
            let contracts = model.reactor(id).contracts.iter().map(|binding| Subject::Contract(binding.contract));
            let instances = model.reactor(id).instances().iter().map(|instance| Subject::Reactor(instance.reactor));
            subjects.extend(contracts.chain(instances).filter(|&below| seen.insert(below)));
        }
        next += 1;
    }
    // The block of an instance already shows all there is to a reactor that is not composed.
    let instances: FxHashSet<ReactorId> =
        model.reactors.iter().flat_map(Reactor::instances).map(|it| it.reactor).collect();
    subjects.retain(|&subject| match subject {
        Subject::Reactor(id) if Some(subject) != entry => {
            matches!(model.reactor(id).behaviour, Behaviour::Composed(_)) || !instances.contains(&id)
        }
        _ => true,
    });
    subjects.into_iter().map(|subject| Diagram::new(model, subject, setting)).collect()
}

impl Diagram {
    pub fn new(model: &Model, subject: Subject, setting: &Setting) -> Diagram {
        match subject {
            Subject::Contract(id) => Diagram::Automaton(Automaton::new(model, id, setting)),
            Subject::Reactor(id) => Diagram::Wiring(Wiring::new(model, model.reactor(id))),
        }
    }

    pub fn title(&self) -> String {
        match self {
            Diagram::Automaton(automaton) => format!("contract {}", automaton.name),
            Diagram::Wiring(wiring) => format!("reactor {}", wiring.name),
        }
    }
}

fn graph(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    (0..nodes).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges.into_iter().map(|(from, to)| (from as u32, to as u32)));
    graph
}

/// For each item, its place in `order`.
fn places(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &item)| places[item] = place);
    places
}

impl Automaton {
    fn new(model: &Model, id: ContractId, setting: &Setting) -> Automaton {
        let contract = model.contract(id);
        let existing = contract.transitions.iter().enumerate().filter(|(_, it)| it.guard.admits(setting));
        // A search visits a node's edges last first, and starts at an extra node before the initial modes.
        let start = contract.modes.len();
        let starts = (0..start).filter(|&mode| contract.modes[mode].initial).map(|mode| (start, mode));
        let graph = graph(start + 1, starts.chain(existing.clone().map(|(_, it)| (it.from, it.to))).rev());
        let mut search = Bfs::new(&graph, NodeIndex::new(start));
        let mut order: Vec<usize> = std::iter::from_fn(|| search.next(&graph)).skip(1).map(NodeIndex::index).collect();
        order.extend((0..start).filter(|&mode| !search.discovered.contains(mode)));
        let place = places(&order);
        let mode = |&number: &usize| {
            let mode = &contract.modes[number];
            Mode { number, name: mode.name.clone(), initial: mode.initial }
        };
        let arrow = |(number, transition): (usize, &Transition)| Arrow {
            number,
            from: place[transition.from],
            to: place[transition.to],
            guard: Vec::from_iter(guard(model, &transition.guard)),
            assumption: lines(model, &transition.assumption, ""),
            guarantee: lines(model, &transition.guarantee, "==> "),
        };
        Automaton {
            name: contract.name.clone(),
            modes: order.iter().map(mode).collect(),
            arrows: existing.map(arrow).collect(),
        }
    }
}

fn guard(model: &Model, guard: &Guard) -> Option<String> {
    let range = |first: String, last: String| if first == last { first } else { format!("{first}..{last}") };
    let variants = guard.variants.iter().map(|(&family, places)| {
        let names = &model.families[family].variants;
        range(names[*places.start()].clone(), names[*places.end()].clone())
    });
    let versions =
        guard.versions.iter().map(|versions| range(versions.start().to_string(), versions.end().to_string()));
    (!guard.is_unconditional()).then(|| format!("#[{}]", variants.chain(versions).collect::<Vec<_>>().join(", ")))
}

/// Breaks between conjuncts where it can, else before a connective, else between words.
fn lines(model: &Model, condition: &Condition, lead: &str) -> Vec<String> {
    let mut texts = condition
        .conjuncts
        .iter()
        .map(|&(_, span)| model.sources.text(span))
        .filter(|&text| !matches!(text, "TRUE" | "true"));
    let (first, second) = (texts.next(), texts.next());
    let (mut lines, indent) = (vec![lead.to_owned()], " ".repeat(lead.len()));
    for (index, text) in [first.or(Some("TRUE")), second].into_iter().flatten().chain(texts).enumerate() {
        let text = if second.is_some() && is_loose(text) { format!("({})", one_line(text)) } else { one_line(text) };
        let text = if index == 0 { text } else { format!("& {text}") };
        let words: Vec<&str> = words(&text).collect();
        let connects = |word: &str| matches!(word, "&" | "&&" | "|" | "||" | "=>");
        for (position, &word) in words.iter().enumerate() {
            let line = lines.last_mut().expect("there is a first line");
            let phrase = words[position + 1..].iter().take_while(|next| connects(word) && !connects(next));
            let needs = if position == 0 { text.len() } else { phrase.fold(word.len(), |sum, it| sum + 1 + it.len()) };
            match (index, position) {
                (0, 0) => *line += word,
                _ if line.len() + needs < LINE + lead.len() => *line += &format!(" {word}"),
                _ => lines.push(format!("{indent}{}{word}", if position > 0 { "  " } else { "" })),
            }
            if lines.len() > MAX_LINES {
                lines[MAX_LINES] = format!("{indent}...");
                return lines;
            }
        }
    }
    lines
}

/// Whether it has an operator that binds less tightly than `&`, outside parentheses.
fn is_loose(text: &str) -> bool {
    let mut depth = 0;
    let outside = one_line(text).replace(
        |c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth > 0
        },
        " ",
    );
    let has_word = outside.split(' ').any(|word| matches!(word, "xor" | "xnor"));
    has_word || outside.contains(['|', '?']) || outside.contains("=>") || outside.contains("..")
}

impl Block {
    fn new(model: &Model, instance: &str, reactor: &Reactor) -> Block {
        let title = if instance.is_empty() { reactor.name.clone() } else { format!("{instance} : {}", reactor.name) };
        let external = matches!(reactor.behaviour, Behaviour::Extern).then(|| "extern".to_owned());
        let contracts = reactor.contracts.iter().map(|it| format!("contract {}", model.contract(it.contract).name));
        let temporal = reactor.temporal.iter().map(|it| format!("ltl {}", it.name));
        let flows = reactor.noninterference.iter().map(|it| format!("noninterference {}", it.name));
        let notes = external.into_iter().chain(contracts).chain(temporal).chain(flows).collect();
        let [inputs, outputs] = [Role::Input, Role::Output].map(|role| ports(reactor, role));
        Block { instance: instance.to_owned(), title, notes, is_boundary: false, inputs, outputs }
    }
}

fn ports(reactor: &Reactor, role: Role) -> Vec<String> {
    reactor.variables.iter().filter(|variable| variable.role == role).map(|variable| variable.name.clone()).collect()
}

/// For each variable, its place among those of its role.
fn port_numbers(reactor: &Reactor) -> Vec<usize> {
    let mut counters = [0.., 0.., 0.., 0..];
    reactor.variables.iter().filter_map(|variable| counters[variable.role as usize].next()).collect()
}

impl Wiring {
    fn new(model: &Model, reactor: &Reactor) -> Wiring {
        let name = reactor.name.clone();
        let Behaviour::Composed(network) = &reactor.behaviour else {
            return Wiring { name, blocks: vec![Block::new(model, "", reactor)], wires: Vec::new() };
        };
        let instant = network.wires.iter().filter(|wire| !wire.delayed);
        let fed_by =
            graph(network.instances.len(), instant.filter_map(|wire| wire.to.instance.zip(wire.from.instance)).rev());
        let (mut search, mut order) = (DfsPostOrder::empty(&fed_by), Vec::new());
        for instance in fed_by.node_indices() {
            search.move_to(instance);
            order.extend(std::iter::from_fn(|| search.next(&fed_by)).map(NodeIndex::index));
        }
        let boundary = |title: &str| Block { title: title.to_owned(), is_boundary: true, ..Block::default() };
        let mut blocks = vec![Block { outputs: ports(reactor, Role::Input), ..boundary("inputs") }];
        blocks.retain(|block| !block.outputs.is_empty());
        let (first, place) = (blocks.len(), places(&order));
        let instances = order.iter().map(|&index| &network.instances[index]);
        blocks.extend(instances.map(|instance| Block::new(model, &instance.name, model.reactor(instance.reactor))));
        let (last, outputs) = (blocks.len(), ports(reactor, Role::Output));
        blocks.extend((!outputs.is_empty()).then(|| Block { inputs: outputs, ..boundary("outputs") }));

        let own = port_numbers(reactor);
        let inner: Vec<_> = network.instances.iter().map(|it| port_numbers(model.reactor(it.reactor))).collect();
        let end = |port: Port, boundary| match port.instance {
            Some(instance) => (first + place[instance], inner[instance][port.variable]),
            None => (boundary, own[port.variable]),
        };
        let wires = network.wires.iter().map(|wire| {
            let [from, to] =
                [wire.from.cell, wire.to.cell].map(|cell| cell.map_or(String::new(), |it| format!("[{it}]")));
            let cells = if from.is_empty() && to.is_empty() { from } else { format!("{from}->{to}") };
            Wire { from: end(wire.from, 0), to: end(wire.to, last), delayed: wire.delayed, cells }
        });
        Wiring { name, wires: wires.collect(), blocks }
    }
}
