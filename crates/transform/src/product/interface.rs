//! The variables of a product, and which of them each variable of an instance's contract becomes.

use super::{Factor, Unique};
use cagen_declaration::{Role, Scalar, Type, Variable};
use cagen_model::{ConstantWire, GhostKind, Model, Network, Port, Reactor, Wire, path};
use cagen_source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

/// A variable of the product, or one cell of it.
#[derive(Clone, Copy)]
pub struct Place {
    pub signal: usize,
    pub cell: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Source {
    pub signal: usize,
    pub cell: usize,
    pub delayed: bool,
}

pub struct Signal {
    pub variable: Variable,
    /// For an output that repeats other signals, where each cell comes from. Those repeat nothing themselves.
    pub sources: Vec<Source>,
    pub kind: SignalKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SignalKind {
    Declared,
    /// Its name is its value.
    Constant,
    /// It is written out as `held` or `dwell` wherever it is read.
    Counter,
}

pub struct Interface {
    pub signals: Vec<Signal>,
    /// By factor and variable.
    pub places: Vec<Vec<Place>>,
    /// As the composed reactor would write them.
    pub bindings: Vec<String>,
    /// A binding of an instance's contract to something that the composed reactor cannot see.
    pub hidden: Option<Span>,
    /// Some clause depends on earlier steps in other ways than through the modes.
    pub remembers: bool,
    pub names: Unique,
}

struct Builder<'a> {
    model: &'a Model,
    reactor: &'a Reactor,
    interface: Interface,
    /// The signals of the own inputs, and of the instances' outputs and whatever else their contracts bind.
    origins: FxHashMap<(Option<usize>, Port), usize>,
    /// By instance and variable.
    drivers: FxHashMap<(Option<usize>, usize), Vec<&'a Wire>>,
    constants: FxHashMap<(Option<usize>, usize), Vec<&'a ConstantWire>>,
}

fn own(variable: usize) -> Port {
    Port { instance: None, variable, cell: None }
}

impl Interface {
    pub fn new(model: &Model, reactor: &Reactor, network: &Network, factors: &[Factor]) -> Interface {
        let enumerators = model.enums.iter().flat_map(|names| &names.enumerators).map(|(name, _)| name);
        let taken = model.constants.iter().map(|it| &it.name).chain(reactor.variables.iter().map(|it| &it.name));
        let names = Unique(taken.chain(enumerators).cloned().collect());
        let (signals, places, bindings) = Default::default();
        let interface = Interface { signals, places, bindings, hidden: None, remembers: false, names };
        let (origins, drivers, constants) = Default::default();
        let mut builder = Builder { model, reactor, interface, origins, drivers, constants };
        for wire in &network.wires {
            builder.drivers.entry((wire.to.instance, wire.to.variable)).or_default().push(wire);
        }
        for wire in &network.constants {
            builder.constants.entry((wire.to.instance, wire.to.variable)).or_default().push(wire);
        }
        builder.ports(network);
        factors.iter().for_each(|factor| builder.factor(factor));
        builder.interface
    }

    pub fn spell(&self, Place { signal, cell }: Place) -> String {
        let variable = &self.signals[signal].variable;
        cell.map_or(variable.name.clone(), |cell| variable.cell_name(cell))
    }

    /// For each output that repeats other signals, its name and what it equals.
    pub fn equations(&self) -> impl Iterator<Item = (&str, String)> {
        self.signals.iter().filter(|signal| !signal.sources.is_empty()).map(|Signal { variable, sources, .. }| {
            let cells = sources.iter().enumerate().map(|(cell, source)| {
                let value = self.signals[source.signal].variable.cell_name(source.cell);
                let value = if source.delayed { format!("old({value})") } else { value };
                let name = variable.cell_name(cell);
                match variable.ty.cell(cell) {
                    // A wire carries a NaN too.
                    Scalar::Float(_) => format!("({name} = {value} | {name} != {name} & {value} != {value})"),
                    _ => format!("{name} = {value}"),
                }
            });
            (variable.name.as_str(), super::conjunction(cells.collect()))
        })
    }
}

impl Builder<'_> {
    fn add(&mut self, variable: Variable, sources: Vec<Source>) -> usize {
        self.interface.remembers |= variable.role == Role::Ghost || sources.iter().any(|source| source.delayed);
        let variable = Variable { starts_unknown: variable.is_parameter(), ..variable };
        self.interface.signals.push(Signal { variable, sources, kind: SignalKind::Declared });
        self.interface.signals.len() - 1
    }

    fn constant(&mut self, scalar: &Scalar, value: i128) -> Source {
        let name = if value < 0 { format!("({})", scalar.spell(value)) } else { scalar.spell(value) };
        let ty = Type::Scalar(scalar.clone());
        let variable = Variable { initial: vec![value], ..Variable::new(name, Role::Input, ty, self.reactor.span) };
        let signal = self.add(variable, Vec::new());
        self.interface.signals[signal].kind = SignalKind::Constant;
        Source { signal, cell: 0, delayed: false }
    }

    /// A new output like `variable`, for `port` as the composed reactor names it.
    fn add_output(&mut self, port: &str, variable: &Variable, sources: Vec<Source>) -> usize {
        let name = self.interface.names.fresh(port.replace(['.', '['], "_").replace(']', ""));
        self.interface.bindings.push(format!("{name} <- {port}"));
        self.add(Variable { name, role: Role::Output, ..variable.clone() }, sources)
    }

    fn ports(&mut self, network: &Network) {
        let (reactor, reactors) = (self.reactor, &self.model.reactors);
        let with_role = |role| reactor.variables.iter().enumerate().filter(move |(_, it)| it.role == role);
        for (index, input) in with_role(Role::Input) {
            let signal = self.add(input.clone(), Vec::new());
            self.origins.insert((None, own(index)), signal);
        }
        // An instance's output that leaves the reactor as it is takes the name that it has there.
        let mut repeating = Vec::new();
        for (index, output) in with_role(Role::Output) {
            let Some(&&Wire { from, to, delayed, .. }) = self.drivers.get(&(None, index)).map(|wires| &wires[0]) else {
                repeating.push((index, output));
                continue;
            };
            let origin = (from.instance, own(from.variable));
            if delayed || from.cell.or(to.cell).is_some() || self.origins.contains_key(&origin) {
                repeating.push((index, output));
                continue;
            }
            let initial = reactor.variable(reactors, from).initial.clone();
            let signal = self.add(Variable { initial, ..output.clone() }, Vec::new());
            self.origins.insert(origin, signal);
        }
        for (instance, declared) in network.instances.iter().enumerate() {
            for (index, variable) in reactors[declared.reactor.0].variables.iter().enumerate() {
                if variable.role == Role::Output && !self.origins.contains_key(&(Some(instance), own(index))) {
                    let signal = self.add_output(&path(&declared.name, &variable.name), variable, Vec::new());
                    self.origins.insert((Some(instance), own(index)), signal);
                }
            }
        }
        for (index, output) in repeating {
            let sources = self.driving(None, index, output);
            self.add(output.clone(), sources);
        }
    }

    /// By cell.
    fn driving(&mut self, instance: Option<usize>, index: usize, variable: &Variable) -> Vec<Source> {
        let mut sources = vec![None; variable.ty.cells()];
        for &&Wire { from, to, delayed, .. } in self.drivers.get(&(instance, index)).into_iter().flatten() {
            let signal = self.origins[&(from.instance, own(from.variable))];
            for (cell, target) in from.cells(&self.interface.signals[signal].variable).zip(to.cells(variable)) {
                sources[target] = Some(Source { signal, cell, delayed });
            }
        }
        for wire in self.constants.get(&(instance, index)).cloned().unwrap_or_default() {
            let cell = wire.to.cells(variable).start;
            sources[cell] = Some(self.constant(variable.ty.cell(cell), wire.value));
        }
        sources.into_iter().flatten().collect()
    }

    fn factor(&mut self, &Factor { instance, binding, contract }: &Factor) {
        let past = contract.expressions.reads.iter().filter(|read| read.steps_ago > 0);
        let past: FxHashSet<usize> = past.map(|read| read.variable).collect();
        self.interface.remembers |= !past.is_empty();
        let places = contract.variables.iter().enumerate().map(|(index, variable)| {
            let signal = match binding.sources.get(index) {
                Some(&cagen_model::Source::Port(port)) => {
                    return self.bound(instance, port, variable, past.contains(&index), binding.span);
                }
                Some(cagen_model::Source::Constant(values)) => {
                    let sources: Vec<_> = values
                        .iter()
                        .enumerate()
                        .map(|(cell, &it)| self.constant(variable.ty.cell(cell), it))
                        .collect();
                    if let Some(place) = self.existing(&sources, variable, past.contains(&index)) {
                        return place;
                    }
                    self.interface.hidden.get_or_insert(binding.span);
                    self.add_output(&path(&self.reactor.instances()[instance].name, &variable.name), variable, sources)
                }
                None => {
                    let wanted = format!("{}_{}", self.reactor.instances()[instance].name, variable.name);
                    let name = self.interface.names.fresh(wanted);
                    let signal = self.add(Variable { name, ..variable.clone() }, Vec::new());
                    if contract.ghosts.iter().any(|it| it.variable == index && it.kind != GhostKind::Declared) {
                        self.interface.signals[signal].kind = SignalKind::Counter;
                    }
                    signal
                }
            };
            Place { signal, cell: None }
        });
        let places = places.collect();
        self.interface.places.push(places);
    }

    /// The place of a contract's `variable` that is bound to a `port` of an instance.
    fn bound(&mut self, instance: usize, port: Port, variable: &Variable, has_past: bool, binding: Span) -> Place {
        let declared = &self.reactor.instances()[instance];
        let reactor = self.model.reactor(declared.reactor);
        let whole = reactor.variable(&self.model.reactors, port);
        let owner =
            port.instance.map_or(declared.name.clone(), |inner| path(&declared.name, &reactor.instances()[inner].name));
        let cells = port.cell.unwrap_or(0)..port.cell.unwrap_or(0) + variable.ty.cells();
        let sources: Vec<Source> = if variable.role == Role::Input {
            self.driving(Some(instance), port.variable, whole)[cells.clone()].to_vec()
        } else {
            let origin = (Some(instance), Port { cell: None, ..port });
            if !self.origins.contains_key(&origin) {
                let signal = self.add_output(&path(&owner, &whole.name), whole, Vec::new());
                self.origins.insert(origin, signal);
                self.interface.hidden.get_or_insert(binding);
            }
            cells.clone().map(|cell| Source { signal: self.origins[&origin], cell, delayed: false }).collect()
        };
        self.existing(&sources, variable, has_past).unwrap_or_else(|| {
            let name = format!("{}{}", whole.name, whole.ty.path(cells.start, Some(&variable.ty)));
            Place { signal: self.add_output(&path(&owner, &name), variable, sources), cell: None }
        })
    }

    /// The signal that the `sources` are all of, if it can stand for a contract's `variable`.
    fn existing(&self, sources: &[Source], variable: &Variable, has_past: bool) -> Option<Place> {
        let Source { signal, cell: first, .. } = sources[0];
        let found = &self.interface.signals[signal].variable;
        let is_same = |(index, source): (usize, &Source)| {
            let starts_alike = || !found.is_parameter() && found.initial[source.cell] == variable.initial[index];
            (source.signal, source.cell, source.delayed) == (signal, first + index, false)
                && (!has_past || starts_alike())
        };
        let fits =
            sources.iter().enumerate().all(is_same) && (variable.ty.as_scalar().is_some() || variable.ty == found.ty);
        fits.then(|| Place { signal, cell: (variable.ty != found.ty).then_some(first) })
    }
}
