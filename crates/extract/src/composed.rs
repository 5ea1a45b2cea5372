//! One step of a composed reactor.

use super::Unit;
use super::fields::{Fields, cell, literal};
use cagen_model::{Depth, Model, Port, ReactorId, Task};

/// An instance without a contract is opened, since wires may pass through it several times in one step. `units` and
/// `fields` are by reactor.
pub fn step(model: &Model, top: ReactorId, units: &[Unit], fields: &[Fields]) -> Vec<String> {
    let flat = model.flatten(top, Depth::Contracts);
    // By part: what its fields are reached through.
    let mut owners = vec!["state->".to_owned(); flat.parts.len()];
    let (mut slots, mut types) = (Vec::with_capacity(flat.slots), Vec::new());
    for (index, part) in flat.parts.iter().enumerate() {
        let (owner, fields) = (owners[index].clone(), &fields[part.reactor.0]);
        part.children
            .clone()
            .zip(&fields.instances)
            .for_each(|(child, field)| owners[child] = format!("{owner}{field}."));
        for (variable, field) in model.reactor(part.reactor).variables.iter().zip(&fields.variables) {
            types.extend((0..variable.ty.cells()).map(|cell| variable.ty.cell(cell)));
            slots.extend((0..variable.ty.cells()).map(|index| format!("{owner}{}", cell(field, variable, index))));
        }
    }
    let (mut step, mut afterwards) = (Vec::new(), Vec::new());
    for &(slot, value) in &flat.constants {
        step.push(format!("{} = {};", slots[slot], literal(types[slot], value)));
    }
    for task in &flat.schedule {
        match *task {
            Task::Run(part) => {
                let (name, instance) = (&units[flat.parts[part].reactor.0].name, owners[part].trim_end_matches('.'));
                step.push(format!("next_{name}(&{instance});"));
            }
            Task::Carry(link) => {
                let link = &flat.links[link];
                let (mut source, owner) = (slots[link.from].clone(), flat.parts[link.owner].reactor);
                if link.delay.is_some() {
                    let field = &fields[owner.0].delays[&Port { cell: None, ..link.target }];
                    let target = model.reactor(owner).variable(&model.reactors, link.target);
                    let memory =
                        format!("{}{}", owners[link.owner], cell(field, target, link.target.cell.unwrap_or(0)));
                    afterwards.push(format!("{memory} = {source};"));
                    source = memory;
                }
                step.push(format!("{} = {source};", slots[link.to]));
            }
        }
    }
    [step, afterwards].concat()
}
