//! What is known about a system that no stage has decided: which checks the lemmas so far settle, and how each of the
//! others can fail from a state that satisfies them. Such a state is a counterexample to induction.

use super::cone::Cone;
use super::recheck::examine;
use super::rewrite::Rewriter;
use super::solver::Solver;
use super::unroll::Checks;
use super::work::Meter;
use super::{Limits, Proof};
use cagen_ir::{GateKind, System};
use std::time::Instant;

#[derive(Clone, Debug)]
pub enum Standing {
    /// No run fails it before it fails another check.
    Holds,
    /// The step from this state, which no run may reach, fails it.
    Fails {
        state: Vec<i128>,
        inputs: Vec<i128>,
    },
    Open,
}

/// For each check, its index among the gates and its standing. The `lemmas` are not trusted.
pub fn diagnose(system: &System, lemmas: &Proof, limits: &Limits) -> Vec<(usize, Standing)> {
    let (meter, none) = (Meter::new(&share(limits, 3)), Proof::empty(system, ""));
    let read = lemmas.terms.vars_in(lemmas.lemmas.iter().copied()).into_iter().map(|var| var.index());
    let cone = Cone::of(system, read.filter(|&index| index < system.registers.len()));
    let is_inductive = meter.run(examine(system, &cone, lemmas, Checks::Assumed, &meter, async |_, _| false));
    let lemmas = if matches!(is_inductive, Ok(Ok(_))) && lemmas.depth == 1 { lemmas } else { &none };
    let checks = (0..system.gates.len()).filter(|&gate| system.gates[gate].kind == GateKind::Check);
    let mut standings: Vec<_> = checks.map(|gate| (gate, Standing::Open)).collect();
    let mut settled = 0;
    // A check that takes half of the time that is left stays open, and a fresh solver goes on after it.
    while settled < standings.len() && limits.reached().is_none() {
        let meter = Meter::new(&share(limits, if settled + 1 < standings.len() { 2 } else { 1 }));
        _ = meter.run(judge(system, lemmas, &mut standings, &mut settled, &meter));
        settled += 1;
    }
    standings
}

fn share(limits: &Limits, divisor: u32) -> Limits {
    let now = Instant::now();
    let deadline = limits.deadline.map(|end| now + end.saturating_duration_since(now) / divisor);
    Limits { deadline, ..limits.clone() }
}

/// Goes on after the checks that are `settled`, and counts them.
async fn judge(
    system: &System,
    lemmas: &Proof,
    standings: &mut [(usize, Standing)],
    settled: &mut usize,
    meter: &Meter,
) {
    let terms = &system.terms;
    let (mut solver, mut step) = (Solver::new(terms, &system.registers, meter), Rewriter::of_step(terms));
    let mut reader = Rewriter::exact(&lemmas.terms);
    for (var, register) in lemmas.terms.vars().zip(&system.registers) {
        reader.bind(var, step.term(&mut solver.graph, terms.var(register.var)));
    }
    lemmas.lemmas.iter().for_each(|&lemma| reader.assume(&mut solver.graph, lemma));
    for (index, gate) in system.gates.iter().enumerate() {
        if let Some((_, standing)) = standings.get_mut(*settled).filter(|(next, _)| *next == index) {
            let holds = step.truth(&mut solver.graph, gate.holds);
            *standing = if solver.can_fail(holds).await {
                let value = |var| step.variable(var).map_or(0, |id| solver.value(id));
                let state = system.registers.iter().map(|register| value(register.var)).collect();
                Standing::Fails { state, inputs: system.inputs.iter().map(|&input| value(input)).collect() }
            } else {
                Standing::Holds
            };
            *settled += 1;
        }
        step.assume(&mut solver.graph, gate.holds);
    }
}
