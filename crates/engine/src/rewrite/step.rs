//! One step of a system as nodes of a graph: the transition relation that the BDD search, IC3 and AIGER files share.

use super::{Graph, Id, Rewriter};
use crate::cone::Cone;
use cagen_ir::{GateKind, System};

/// The lists follow the order of the cone.
pub struct Step {
    pub inputs: Vec<Id>,
    pub state: Vec<Id>,
    /// The registers' next values. They mean something only in a step that passes.
    pub next: Vec<Id>,
    /// Whether the step passes all gates.
    pub passed: Id,
    /// Whether the first gate that it does not pass is a check.
    pub violated: Id,
}

impl Step {
    /// `constrain` gets the variables for the inputs and for the state. What it assumes of them simplifies the step.
    pub fn new(
        graph: &mut Graph,
        system: &System,
        cone: &Cone,
        constrain: impl FnOnce(&mut Graph, &[Id], &[Id]),
    ) -> Step {
        let mut import = Rewriter::of_step(&system.terms);
        let registers = || cone.registers.iter().map(|&index| system.registers[index]);
        let mut variable = |var| import.term(graph, system.terms.var(var));
        let inputs: Vec<Id> = cone.inputs.iter().map(|&index| variable(system.inputs[index])).collect();
        let state: Vec<Id> = registers().map(|register| variable(register.var)).collect();
        constrain(graph, &inputs, &state);
        let (mut passed, mut violated) = (Id::TRUE, Id::FALSE);
        for gate in &system.gates {
            let holds = import.truth(graph, gate.holds);
            if gate.kind == GateKind::Check {
                let fails = graph.ite(holds, Id::FALSE, passed);
                violated = graph.or(violated, fails);
            }
            passed = graph.and(passed, holds);
        }
        let next = registers().map(|register| import.term(graph, register.next)).collect();
        Step { inputs, state, next, passed, violated }
    }
}
