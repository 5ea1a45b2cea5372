//! Explains a cycle of wires that has no delay.

use crate::flat::Cycle;
use crate::{Contract, Port, Reactor, Wire};
use cagen_source::Diagnostic;

const SHOWN_WIRES: usize = 12;

pub fn explain(Cycle(wires): Cycle, reactors: &[Reactor], contracts: &[Option<Contract>]) -> Diagnostic {
    let error = Diagnostic::error(wires[0].1.span, "this wire is part of a cycle that has no delay");
    let others = wires[1..].iter().take(SHOWN_WIRES);
    let error = others.fold(error, |error, (_, wire)| error.with_related(wire.span, "the cycle goes on here"));
    let restated = wires.iter().find_map(|(owner, wire)| restatement(&reactors[owner.0], wire, reactors, contracts));
    let usual = "use `~>` for one of these wires, so that it delivers its value one step later";
    error.with_help(restated.as_deref().unwrap_or(usual))
}

/// If the wire's target reads it only in the past, the delay is there already, and can move to the wire.
fn restatement(owner: &Reactor, wire: &Wire, reactors: &[Reactor], contracts: &[Option<Contract>]) -> Option<String> {
    let instance = &owner.instances()[wire.to.instance?];
    let mut past = None;
    for binding in &reactors[instance.reactor.0].contracts {
        let contract = contracts[binding.contract.0].as_ref()?;
        let is_target = |port: &Port| port.instance.is_none() && port.variable == wire.to.variable;
        for (variable, _) in binding.ports().filter(|(_, port)| is_target(port)) {
            for read in contract.expressions.reads.iter().filter(|read| read.variable == variable) {
                if read.steps_ago == 0 {
                    return None;
                }
                past = Some((&contract.name, &contract.variables[variable], read.cell));
            }
        }
    }
    let ((contract, variable, cell), instance) = (past?, &instance.name);
    let (x, first) = (&variable.name, variable.ty.cell(cell).show(variable.initial[cell]));
    let is_whole =
        owner.variable(reactors, wire.from).ty == owner.variable(reactors, wire.to).ty && wire.from.cell.is_none();
    let [from, to] = [wire.from, wire.to]
        .map(|port| owner.port_name(reactors, Port { cell: port.cell.filter(|_| !is_whole), ..port }));
    Some(format!(
        "`{instance}` reads `{x}` only in the past, so the system stays the same if that delay moves to the wire:\n\
         write `{from} ~> {to}`, and let `{from}` start with {first}, as `{x}` does in `{contract}`;\n\
         in `{contract}`, write `{x}` for `old({x})`, `old({x})` for `old({x}, 2)`, and so on;\n\
         in the body, use the input itself where it used its copy from the step before"
    ))
}
