//! Random models, and the meaning of their obligations, written from the manual alone.
//!
//! Each is a network of instances under a contract. An implementation is one instance with a body, and a refinement
//! is one instance that is only a contract: the rules for compositions then come down to theirs.

use crate::code::{self, Code, for_model};
use crate::contract::{Contract, Monitor, Reaction};
use crate::dice::Dice;
use crate::native::Library;
use crate::variable::{Type, Variable, declare, valuations};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Implementation,
    Refinement,
    Composition,
}

pub struct Body {
    pub name: String,
    /// The inputs, the outputs and the state.
    pub variables: Vec<Variable>,
    pub code: Code,
    pub wrapping: bool,
}

enum Behaviour {
    Body(Body),
    Contract(Contract),
}

#[derive(Clone, Copy)]
enum Source {
    Input(usize),
    /// An earlier instance, and one of its outputs.
    Now(usize, usize),
    Delayed(usize, usize),
}

struct Instance {
    inputs: Vec<Variable>,
    sources: Vec<Source>,
    outputs: Vec<Variable>,
    behaviour: Behaviour,
}

pub struct Network {
    pub kind: Kind,
    pub inputs: Vec<Variable>,
    /// Those of the last instance.
    pub outputs: Vec<Variable>,
    instances: Vec<Instance>,
}

/// Of one instance.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Memory {
    /// The outputs and then the state.
    values: Vec<i128>,
    monitor: Option<Monitor>,
}

/// What can happen in one step.
#[derive(Default)]
pub struct Successors {
    pub is_violation: bool,
    pub states: Vec<Vec<Memory>>,
}

impl Network {
    pub fn generate(prefix: &str, dice: &mut Dice) -> Network {
        use Kind::*;
        let kind = dice.pick(&[Implementation, Implementation, Implementation, Refinement, Composition]);
        let mut inputs = Variable::list("a", 2, dice);
        if let [only @ Variable { ty: Type { bits: 8, .. }, .. }] = &mut inputs[..]
            && dice.one_in(2)
        {
            only.domain = (0..256).map(|value| only.ty.wrap(value)).collect();
        }
        let count = if kind == Composition { 2 + dice.below(2) } else { 1 };
        let outputs: Vec<_> =
            (0..count).map(|k| Variable::list("y", if k + 1 == count { 2 } else { 1 }, dice)).collect();
        let instance = |k: usize| {
            let source = |dice: &mut Dice| match dice.below(4) {
                0..=2 if k > 0 => Source::Now(dice.below(k), 0),
                3 => Source::Delayed(dice.below(count), 0),
                _ => Source::Input(dice.below(inputs.len())),
            };
            let sources: Vec<Source> = match kind {
                Composition => (0..=dice.below(2)).map(|_| source(dice)).collect(),
                _ => (0..inputs.len()).map(Source::Input).collect(),
            };
            let port = |(index, source): (usize, &Source)| match *source {
                Source::Input(input) => Variable { name: format!("a{index}"), ..inputs[input].clone() },
                Source::Now(from, port) | Source::Delayed(from, port) => {
                    Variable { name: format!("a{index}"), ..outputs[from][port].clone() }
                }
            };
            let (inputs, outputs): (Vec<_>, _) = (sources.iter().enumerate().map(port).collect(), outputs[k].clone());
            let behaviour = if kind == Refinement || kind == Composition && dice.one_in(2) {
                Behaviour::Contract(Contract::free(&inputs, &outputs, dice))
            } else {
                let others = [outputs.clone(), Variable::list("n", 3, dice).split_off(1)].concat();
                let name = format!("{prefix}r{k}");
                let code = code::generate(&name, &inputs, &others, dice);
                Behaviour::Body(Body {
                    name,
                    variables: [inputs.clone(), others].concat(),
                    code,
                    wrapping: dice.one_in(8),
                })
            };
            Instance { inputs, sources, outputs, behaviour }
        };
        let instances = (0..count).map(instance).collect();
        Network { kind, inputs, outputs: outputs[count - 1].clone(), instances }
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.instances.iter().filter_map(|it| if let Behaviour::Body(body) = &it.behaviour { Some(body) } else { None })
    }

    pub fn start(&self) -> Vec<Memory> {
        let initial = |variables: &[Variable]| variables.iter().map(|variable| variable.initial).collect();
        let memory = |instance: &Instance| match &instance.behaviour {
            Behaviour::Body(body) => {
                Memory { values: initial(&body.variables[instance.inputs.len()..]), monitor: None }
            }
            Behaviour::Contract(contract) => {
                Memory { values: initial(&instance.outputs), monitor: Some(contract.start()) }
            }
        };
        self.instances.iter().map(memory).collect()
    }

    /// The values of the network's ports in a step that ends in `state`.
    pub fn ports(&self, inputs: &[i128], state: &[Memory]) -> Vec<i128> {
        [inputs, &state[state.len() - 1].values[..self.outputs.len()]].concat()
    }

    pub fn step(&self, library: &Library, before: &[Memory], inputs: &[i128]) -> Successors {
        let mut successors = Successors::default();
        self.extend(library, before, inputs, &mut Vec::new(), &mut successors);
        successors
    }

    /// `done` has the instances so far; one is absent if it was not reached or broke its guarantee.
    fn extend(
        &self,
        library: &Library,
        before: &[Memory],
        inputs: &[i128],
        done: &mut Vec<Option<Memory>>,
        found: &mut Successors,
    ) {
        let Some(instance) = self.instances.get(done.len()) else {
            return found.states.extend(done.iter().cloned().collect::<Option<Vec<_>>>());
        };
        let receive = |source: &Source| match *source {
            Source::Input(input) => Some(inputs[input]),
            Source::Now(from, port) => Some(done[from].as_ref()?.values[port]),
            Source::Delayed(from, port) => Some(before[from].values[port]),
        };
        let own = &before[done.len()];
        let mut options = Vec::new();
        match (instance.sources.iter().map(receive).collect::<Option<Vec<i128>>>(), &instance.behaviour) {
            (None, _) => options.push(None),
            (Some(received), Behaviour::Body(body)) => {
                let mut values = [&received[..], &own.values].concat();
                if library.step(body, &mut values) {
                    options.push(Some(Memory { values: values.split_off(received.len()), monitor: None }));
                } else {
                    found.is_violation = true;
                }
            }
            (Some(received), Behaviour::Contract(contract)) => {
                for values in valuations(&instance.outputs) {
                    match contract.react(own.monitor.as_ref().unwrap(), &[&received[..], &values].concat()) {
                        Reaction::Released => found.is_violation = true,
                        Reaction::Violated => options.push(None),
                        Reaction::Kept(monitor) => options.push(Some(Memory { values, monitor: Some(monitor) })),
                    }
                }
            }
        }
        for option in options {
            done.push(option);
            self.extend(library, before, inputs, done, found);
            done.pop();
        }
    }

    pub fn obligation(&self) -> &'static str {
        match self.kind {
            Kind::Implementation => "PO_R0_fulfills_Top",
            Kind::Refinement => "PO_C0_refines_Top",
            Kind::Composition => "PO_Whole_composition_refine",
        }
    }

    pub fn text(&self, top: &Contract) -> String {
        let mut text = top.text("Top", "");
        for (k, Instance { inputs, outputs, behaviour, .. }) in self.instances.iter().enumerate() {
            let ports = declare("input", inputs) + &declare("output", outputs);
            text += &match behaviour {
                Behaviour::Contract(contract) if self.kind == Kind::Refinement => {
                    contract.text("C0", "    refines Top\n")
                }
                Behaviour::Contract(contract) => {
                    contract.text(&format!("C{k}"), "")
                        + &format!("reactor R{k} {{\n{ports}    contract C{k}\n    {{= =}}\n}}\n")
                }
                Behaviour::Body(Body { variables, code, wrapping, .. }) => format!(
                    "{{=\n{}=}}\nreactor R{k} {{\n{ports}{}{}{}{{=\n{}\n=}}\n}}\n",
                    for_model(&code.shared),
                    declare("state", &variables[inputs.len() + outputs.len()..]),
                    if self.kind == Kind::Implementation { "    contract Top\n" } else { "" },
                    if *wrapping { "    arithmetic wrapping\n" } else { "" },
                    for_model(&code.body),
                ),
            };
        }
        if self.kind == Kind::Composition { text + &self.wiring() } else { text }
    }

    fn wiring(&self) -> String {
        let mut text = format!(
            "reactor Whole {{\n{}{}    contract Top\n",
            declare("input", &self.inputs),
            declare("output", &self.outputs)
        );
        for (k, instance) in self.instances.iter().enumerate().rev() {
            text += &format!("    state i{k} : R{k}\n");
            for (index, source) in instance.sources.iter().enumerate() {
                text += &match source {
                    Source::Input(input) => format!("    a{input} -> i{k}.a{index}\n"),
                    Source::Now(from, port) => format!("    i{from}.y{port} -> i{k}.a{index}\n"),
                    Source::Delayed(from, port) => format!("    i{from}.y{port} ~> i{k}.a{index}\n"),
                };
            }
        }
        let last = self.instances.len() - 1;
        text + &self.outputs.iter().map(|it| format!("    i{last}.{0} -> {0}\n", it.name)).collect::<String>() + "}\n"
    }
}
