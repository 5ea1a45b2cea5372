//! The wires of a composed reactor: their directions, types and drivers.

use super::binding::End;
use super::variables::{Interface, Interfaces};
use super::{Checker, all};
use crate::{ConstantWire, Instance, Network, Port, Wire, path};
use cagen_declaration::Role;
use cagen_source::{Diagnostic, Span};
use cagen_syntax::Member;
use rustc_hash::FxHashMap;

/// For each driven cell, where its wire names it.
type Drivers = FxHashMap<Port, Span>;

impl<'a> Checker<'a> {
    pub fn network(&mut self, own: &Interface<'a>, interfaces: Interfaces<'_, 'a>) -> Option<Network> {
        let (mut wires, mut constants, mut drivers) = (Vec::new(), Vec::new(), Drivers::default());
        for member in &own.block.members {
            let Member::Wire { from, to, delayed } = &member.node else { continue };
            match self.constant_source(own, from) {
                Ok(_) if *delayed => wires.push(self.fail(member.span, "a constant needs no delay; use `->`")),
                Ok(constant) => constants.extend(to.iter().map(|target| {
                    let target = self.end(own, target, interfaces)?;
                    self.drive(&target, &mut drivers)?;
                    let values = self.cells(&constant, &target.ty)?.into_iter().enumerate();
                    Some(Vec::from_iter(values.map(|(index, value)| ConstantWire { value, to: target.cell(index) })))
                })),
                Err(from) => {
                    let source = self.end(own, from, interfaces);
                    wires.extend(to.iter().map(|target| {
                        let (source, target) = source.as_ref().zip(self.end(own, target, interfaces))?;
                        self.connect(source, &target, *delayed, &mut drivers)?;
                        let wire = |from, to| Wire { from, to, delayed: *delayed, span: member.span };
                        let is_one = source.ty.as_scalar().is_some() || source.port.cell.or(target.port.cell).is_none();
                        Some(match is_one {
                            true => vec![wire(source.port, target.port)],
                            false => {
                                (0..source.ty.cells()).map(|cell| wire(source.cell(cell), target.cell(cell))).collect()
                            }
                        })
                    }));
                }
            }
        }
        let (wires, constants) = all(wires).zip(all(constants))?;
        let (wires, constants) = (wires.concat(), constants.concat());
        let mut driven = vec![self.all_driven(own, None, &drivers)];
        let mut instances = Vec::new();
        for (index, &(name, reactor)) in own.instances.values.iter().enumerate() {
            let inner = interfaces.reactors[reactor.0].as_ref();
            driven.push(inner.and_then(|inner| self.all_driven(inner, Some((index, name)), &drivers)));
            instances.push(Instance { name: name.text.clone(), reactor, span: name.span });
        }
        all(driven).map(|_| Network { instances, wires, constants })
    }

    fn connect(&mut self, source: &End, target: &End, delayed: bool, drivers: &mut Drivers) -> Option<()> {
        let (from, to) = (&source.name, &target.name);
        if !matches!((source.port.instance, source.role), (None, Role::Input) | (Some(_), Role::Output)) {
            let message =
                format!("a wire starts at an own input or an instance's output, not at the {} `{from}`", source.role);
            return self.fail(source.span, message);
        }
        self.drive(target, drivers)?;
        if source.ty != target.ty {
            return self.fail(
                target.span,
                format!("this wire joins `{from}` of type {} to `{to}` of type {}", source.ty, target.ty),
            );
        }
        if target.is_parameter() && (delayed || !source.is_parameter()) {
            let message = format!("the parameter `{to}` takes a constant or an own parameter, without a delay");
            return self.fail(source.span, message);
        }
        if delayed && source.starts_unknown {
            let message = format!("`{from}` has no fixed initial value for `~>` to deliver in the first step");
            return self.fail(source.span, message);
        }
        Some(())
    }

    fn drive(&mut self, target: &End, drivers: &mut Drivers) -> Option<()> {
        let to = &target.name;
        if !matches!((target.port.instance, target.role), (None, Role::Output) | (Some(_), Role::Input)) {
            let message =
                format!("a wire ends at an own output or an instance's input, not at the {} `{to}`", target.role);
            return self.fail(target.span, message);
        }
        for cell in 0..target.ty.cells() {
            if let Some(other) = drivers.insert(target.cell(cell), target.span) {
                let error = Diagnostic::error(target.span, format!("`{to}` has two drivers"));
                return self.report(error.with_related(other, "it is also driven here"));
            }
        }
        Some(())
    }

    /// The inputs of an instance, or else the own outputs.
    fn all_driven(
        &mut self,
        of: &Interface,
        instance: Option<(usize, &cagen_syntax::Name)>,
        drivers: &Drivers,
    ) -> Option<()> {
        let role = if instance.is_some() { Role::Input } else { Role::Output };
        let ports = of.variables.values.iter().enumerate().filter(|(_, declared)| declared.role == role);
        let driven = ports.map(|(variable, declared)| {
            let port = |cell| Port { instance: instance.map(|instance| instance.0), variable, cell: Some(cell) };
            let Some(cell) = (0..declared.ty.cells()).find(|&cell| !drivers.contains_key(&port(cell))) else {
                return Some(());
            };
            let (owner, span) = instance.map_or(("", declared.span), |(_, name)| (&name.text, name.span));
            let name = path(owner, &declared.cell_name(cell));
            let or_body = if drivers.is_empty() && instance.is_none() { ", or a body `{= … =}`" } else { "" };
            let error = Diagnostic::error(span, format!("the {} `{name}` has no driver", declared.keyword()));
            self.report(error.with_help(format!("add a wire `… -> {name}`{or_body}")))
        });
        all(driven).map(drop)
    }
}
