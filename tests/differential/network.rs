//! Random models, and the meaning of their obligations, written from the manual alone.
//!
//! Each is a network of instances under a contract. An implementation is one instance with a body, and a refinement
//! is one instance that is only a contract: the rules for compositions then come down to theirs.

use crate::code::{self, for_model, with_headers};
use crate::contract::{Contract, Monitor, Reaction};
use crate::dice::Dice;
use crate::native::{Body, Library};
use crate::variable::{Type, Variable, declarations, declare, valuations};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Implementation,
    /// An implementation so small that a checker decides it from ranges alone, where a larger one hides their faults.
    OneLiner,
    Refinement,
    Composition,
    /// No network, but a C function with a contract.
    Function,
}

enum Behaviour {
    Body(Body),
    Contract(Contract),
}

#[derive(Clone, Copy)]
enum Source {
    Input(usize),
    /// An earlier instance, and a cell of its outputs.
    Now(usize, usize),
    Delayed(usize, usize),
    Constant(i128),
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
    /// The first input is a parameter, whose `where` excludes this value.
    pub forbidden_setting: Option<i128>,
    /// A cell of the first instance's memory that starts with any value.
    open_start: Option<usize>,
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
    /// More can happen than was tried.
    pub is_partial: bool,
    pub states: Vec<Vec<Memory>>,
}

impl Network {
    pub fn generate(kind: Kind, prefix: &str, dice: &mut Dice) -> Network {
        use Kind::*;
        let mut inputs = Variable::list("a", 1 + dice.below(2), dice);
        if let [only] = &mut inputs[..]
            && only.ty.bits == 8
            && dice.one_in(2)
        {
            only.domain = only.ty.all_values();
        }
        let count = if kind == Composition { 2 + dice.below(2) } else { 1 };
        let ports = |k| Variable::list("y", if k + 1 == count { 1 + dice.below(2) } else { 1 }, dice);
        let outputs: Vec<_> = (0..count).map(ports).collect();
        let instance = |k: usize| {
            let (inputs, sources): (Vec<_>, _) = match kind {
                Composition => wire(k, &inputs, &outputs, dice).into_iter().unzip(),
                _ => (inputs.clone(), (0..inputs.len()).map(Source::Input).collect()),
            };
            let outputs = outputs[k].clone();
            let behaviour = if kind == Refinement || kind == Composition && dice.one_in(2) {
                Behaviour::Contract(Contract::free(&inputs, &outputs, dice))
            } else {
                let others = [outputs.clone(), Variable::list("n", dice.below(3), dice)].concat();
                let name = format!("{prefix}r{k}");
                let code = code::generate(&name, &inputs, &others, dice);
                let variables = [inputs.clone(), others].concat();
                Behaviour::Body(Body { name, variables, code, wrapping: dice.one_in(8) })
            };
            Instance { inputs, sources, outputs, behaviour }
        };
        let instances: Vec<_> = (0..count).map(instance).collect();
        let has_parameter = kind != Refinement && inputs[0].cell.is_none() && dice.one_in(4);
        let forbidden_setting = has_parameter.then(|| dice.pick(&inputs[0].domain));
        let open_start = match &instances[0].behaviour {
            Behaviour::Body(body) if kind == Implementation && dice.one_in(2) => {
                body.variables[inputs.len()..].iter().position(|it| it.cell.is_none() && it.ty.count() < 8)
            }
            _ => None,
        };
        Network { kind, inputs, outputs: outputs[count - 1].clone(), instances, forbidden_setting, open_start }
    }

    pub fn one_liner(prefix: &str, dice: &mut Dice) -> Network {
        let [mut input, output] = ["a0", "y0"].map(|name| Variable::scalar(name, Type::integer(dice), dice));
        input.domain = input.ty.values_in_a_row(dice);
        let (code, variables) = (code::one_liner(&input, &output, dice), vec![input.clone(), output.clone()]);
        let behaviour = Behaviour::Body(Body { name: format!("{prefix}r0"), variables, code, wrapping: false });
        let (inputs, outputs, sources) = (vec![input], vec![output], vec![Source::Input(0)]);
        let instance = Instance { inputs: inputs.clone(), sources, outputs: outputs.clone(), behaviour };
        Network {
            kind: Kind::OneLiner,
            inputs,
            outputs,
            instances: vec![instance],
            forbidden_setting: None,
            open_start: None,
        }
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

    pub fn starts(&self) -> Vec<Vec<Memory>> {
        let Some((cell, variable)) = self.open_start.zip(self.open_variable()) else { return vec![self.start()] };
        let with = |value| {
            let mut start = self.start();
            start[0].values[cell] = value;
            start
        };
        variable.ty.all_values().into_iter().map(with).collect()
    }

    fn open_variable(&self) -> Option<&Variable> {
        Some(&self.bodies().next()?.variables[self.inputs.len() + self.open_start?])
    }

    /// The declarations of the top reactor's variables of one role.
    fn declare(&self, role: &str, variables: &[Variable]) -> String {
        let line = |cells: &[Variable]| {
            let (name, ty) = (&cells[0].name, cells[0].ty);
            match self.forbidden_setting.filter(|_| *name == self.inputs[0].name) {
                Some(value) => format!("    parameter {name} : {} where {name} != {}\n", ty.name(), ty.literal(value)),
                None if self.open_variable().is_some_and(|it| it.name == *name) => {
                    format!("    {role} {name} : {} := any\n", ty.name())
                }
                None => declare(role, cells),
            }
        };
        declarations(variables).map(line).collect()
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
            Source::Constant(value) => Some(value),
            Source::Delayed(from, port) => Some(before[from].values[port]),
        };
        let own = &before[done.len()];
        let mut options = Vec::new();
        match (instance.sources.iter().map(receive).collect::<Option<Vec<i128>>>(), &instance.behaviour) {
            (None, _) => options.push(None),
            (Some(received), Behaviour::Body(body)) => {
                let runs = library.step(body, &[&received[..], &own.values].concat());
                let memory = |values: Vec<i128>| Memory { values: values[received.len()..].to_vec(), monitor: None };
                options.extend(runs.results.into_iter().map(memory).map(Some));
                found.is_violation |= runs.fails;
                found.is_partial |= runs.is_partial;
            }
            (Some(received), Behaviour::Contract(contract)) => {
                for values in valuations(&instance.outputs) {
                    match contract.react(own.monitor.as_ref().unwrap(), &[&received[..], &values].concat()) {
                        Reaction::Released => found.is_violation = true,
                        Reaction::Violated if options.contains(&None) => {}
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
            Kind::Implementation | Kind::OneLiner => "PO_R0_fulfills_Top",
            Kind::Refinement => "PO_C0_refines_Top",
            _ => "PO_Whole_composition_refine",
        }
    }

    pub fn text(&self, top: &Contract) -> String {
        let mut text = top.text("Top", "");
        for (k, Instance { inputs, outputs, behaviour, .. }) in self.instances.iter().enumerate() {
            let declare = |role, cells| {
                if self.kind == Kind::Composition { declare(role, cells) } else { self.declare(role, cells) }
            };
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
                    if self.kind == Kind::Composition { "" } else { "    contract Top\n" },
                    if *wrapping { "    arithmetic wrapping\n" } else { "" },
                    for_model(&code.body),
                ),
            };
        }
        text += "period 5ms\n";
        with_headers(&if self.kind == Kind::Composition { text + &self.wiring() } else { text })
    }

    fn wiring(&self) -> String {
        let mut text = format!(
            "reactor Whole {{\n{}{}    contract Top\n",
            self.declare("input", &self.inputs),
            declare("output", &self.outputs)
        );
        for (k, instance) in self.instances.iter().enumerate().rev() {
            text += &format!("    state i{k} : R{k}\n");
            let wires = instance.inputs.iter().zip(&instance.sources);
            for (input, source) in wires.filter(|(input, _)| input.cell.is_none_or(|cell| cell.index == 0)) {
                let (owner, from, arrow) = match *source {
                    Source::Constant(value) => {
                        text += &format!("    ; {} -> i{k}.{}\n", input.ty.literal(value), input.name);
                        continue;
                    }
                    Source::Input(cell) => (String::new(), &self.inputs[cell], "->"),
                    Source::Now(from, cell) => (format!("i{from}."), &self.instances[from].outputs[cell], "->"),
                    Source::Delayed(from, cell) => (format!("i{from}."), &self.instances[from].outputs[cell], "~>"),
                };
                let from = if input.cell.is_some() { from.name.clone() } else { from.text() };
                text += &format!("    {owner}{from} {arrow} i{k}.{}\n", input.name);
            }
        }
        let output = |cells: &[Variable]| format!("    i{}.{1} -> {1}\n", self.instances.len() - 1, cells[0].name);
        text + &declarations(&self.outputs).map(output).collect::<String>() + "}\n"
    }
}

/// The inputs of instance `k` of a composition, with a source for each cell.
fn wire(k: usize, inputs: &[Variable], outputs: &[Vec<Variable>], dice: &mut Dice) -> Vec<(Variable, Source)> {
    let count = 1 + dice.below(2);
    let port = |index| {
        let (earlier, any) = (dice.below(k.max(1)), dice.below(outputs.len()));
        let (cells, source): (_, &dyn Fn(usize) -> Source) = match dice.below(4) {
            0..=2 if k > 0 => (&outputs[earlier][..], &|cell| Source::Now(earlier, cell)),
            3 => (&outputs[any], &|cell| Source::Delayed(any, cell)),
            _ => (inputs, &Source::Input),
        };
        let chosen = dice.below(cells.len());
        let whole = cells[chosen].cell.filter(|_| !dice.one_in(2));
        let wired = whole.map_or(chosen..chosen + 1, |it| chosen - it.index..chosen - it.index + it.length);
        let input =
            |from: &Variable| Variable { name: format!("a{index}"), cell: whole.and(from.cell), ..from.clone() };
        let constant = (whole.is_none() && dice.one_in(6)).then(|| Source::Constant(dice.pick(&cells[chosen].domain)));
        wired.map(|cell| (input(&cells[cell]), constant.unwrap_or_else(|| source(cell)))).collect::<Vec<_>>()
    };
    (0..count).flat_map(port).collect()
}
