//! Whether a mutant changes an output: it runs beside the original, on the same inputs, in one system.
//!
//! At first the two share their registers, and the system also checks that they leave the same values in them. Most
//! equivalent mutants pass that check, which needs no invariant that relates two states.

use super::hunt::without_checks;
use super::run::{Key, NamedRun, input_keys, keys};
use crate::cfront::{FaultKind, LoopBounds};
use crate::declaration::Role;
use crate::engine::{self, Limits, Outcome};
use crate::ir::{Gate, GateKind, Import, Register, Run, StepEnd, System, Term};
use crate::model::{Behaviour, Depth, Model, path};
use crate::obligation::{Exercise, Expansion, FailureKind, Undecided};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The unchanged code in one exercise.
pub struct Reference {
    pub exercise: Exercise,
    loop_bounds: LoopBounds,
    /// Why some of its runs may be missing.
    doubt: Option<Undecided>,
    system: System,
    inputs: Vec<Key>,
    registers: FxHashMap<Key, Register>,
    observed: Vec<Observed>,
}

struct Observed {
    name: String,
    value: Term,
    /// It is the input of an `extern` instance, whose guarantee may end a run in which it differs.
    is_early: bool,
}

pub struct Difference {
    pub output: String,
    /// From 1.
    pub step: usize,
}

/// What it means that a check of the joint system fails.
enum Mismatch {
    Output(String),
    State,
    /// With the mutant's own gate.
    Code(usize),
}

struct Joint {
    system: System,
    inputs: Vec<Key>,
    /// By gate.
    checks: FxHashMap<usize, Mismatch>,
}

fn register_keys(expansion: &Expansion) -> Vec<Key> {
    keys(&expansion.step, expansion.step.registers.iter().map(|register| register.var))
}

fn observed(model: &Model, exercise: &Exercise, expansion: &Expansion) -> Vec<Observed> {
    let mut parts = model.flatten(exercise.reactor, Depth::Bodies).parts;
    parts.retain(|part| matches!(model.reactor(part.reactor).behaviour, Behaviour::Extern));
    let own = expansion.step.signals.iter().filter(|signal| match signal.role {
        Role::Output => signal.instance.is_empty(),
        // What the C gets from outside belongs to an instance with a body.
        Role::Input => parts.iter().any(|part| part.path == signal.instance),
        _ => false,
    });
    own.map(|signal| Observed {
        name: path(&signal.instance, &signal.name),
        value: expansion.in_system(signal.value),
        is_early: signal.role == Role::Input,
    })
    .collect()
}

impl Reference {
    pub fn new(model: &Model, exercise: Exercise, loop_bounds: LoopBounds, doubt: Option<Undecided>) -> Reference {
        let step = exercise.lower(model);
        let expansion = step.expand(&model.program, &loop_bounds);
        let registers = register_keys(&expansion).into_iter().zip(expansion.system.registers.iter().copied()).collect();
        let (system, inputs) = (without_checks(&expansion.system), input_keys(&expansion));
        let observed = observed(model, &exercise, &expansion);
        Reference { exercise, loop_bounds, doubt, system, inputs, registers, observed }
    }

    /// `None` if it is proved that the `mutant` always gives the same outputs. The `seeds` are tried first.
    pub fn compare(
        &self,
        mutant: &Model,
        seeds: &[Arc<NamedRun>],
        limits: &Limits,
    ) -> Result<Option<Difference>, Undecided> {
        let (step, mut loop_bounds, mut shares_state) = (self.exercise.lower(mutant), self.loop_bounds.clone(), true);
        loop {
            let expansion = step.expand_within(&mutant.program, &loop_bounds, limits)?;
            let Joint { system, inputs, checks } = self.join(mutant, &expansion, shares_state);
            let replayed = |seed: &Arc<NamedRun>| {
                let mut run = Run::new(&system);
                let mut ends = seed.rows(&inputs).map(|row| run.step(&row)).zip(1..);
                let (end, step) = ends.find(|(end, _)| *end != StepEnd::Continues)?;
                if let StepEnd::Violated(gate) = end { Some((step, gate)) } else { None }
            };
            let (step, gate) = match seeds.iter().filter_map(replayed).min() {
                Some(found) => found,
                None => match engine::check(&system, limits) {
                    Outcome::Violated { trace, gate, .. } => (trace.length(), gate),
                    Outcome::Proved(_) => return self.doubt.clone().map_or(Ok(None), Err),
                    Outcome::Unknown(stop) => return Err(stop.into()),
                    Outcome::Fault { reason } => panic!("{reason}"),
                },
            };
            match &checks[&gate] {
                Mismatch::Output(output) => return Ok(Some(Difference { output: output.clone(), step })),
                Mismatch::State => shares_state = false,
                &Mismatch::Code(gate) => {
                    let failure = expansion.failure(gate);
                    if failure.kind != FailureKind::Code(FaultKind::LoopBound) || !loop_bounds.deepen(failure.span) {
                        return Err(Undecided::Obstacle(failure.clone()));
                    }
                }
            }
        }
    }

    fn join(&self, mutant: &Model, expansion: &Expansion, shares_state: bool) -> Joint {
        let (theirs, mut import) = (&expansion.system, Import::new(&expansion.system.terms));
        let mut joint =
            Joint { system: self.system.clone(), inputs: self.inputs.clone(), checks: FxHashMap::default() };
        let known: FxHashMap<_, _> = self.inputs.iter().zip(&self.system.inputs).collect();
        let System { terms, inputs, .. } = &mut joint.system;
        for (key, &var) in input_keys(expansion).into_iter().zip(&theirs.inputs) {
            let word = theirs.terms.word(var);
            let own = known.get(&key).map(|own| **own).filter(|&own| terms.word(own) == word).unwrap_or_else(|| {
                joint.inputs.push(key);
                inputs.push(terms.new_var(word));
                inputs[inputs.len() - 1]
            });
            import.bind(var, terms.var(own));
        }
        let mut registers = Vec::new();
        for (key, register) in register_keys(expansion).iter().zip(&theirs.registers) {
            let word = theirs.terms.word(register.var);
            let is_alike =
                |own: &&Register| shares_state && (terms.word(own.var), own.initial) == (word, register.initial);
            let twin = self.registers.get(key).filter(is_alike);
            let var = twin.map_or_else(|| terms.new_var(word), |twin| twin.var);
            import.bind(register.var, terms.var(var));
            registers.push((Register { var, ..*register }, twin));
        }

        let outputs: Vec<_> = self.observed.iter().zip(observed(mutant, &self.exercise, expansion)).collect();
        let compare_outputs = |joint: &mut Joint, import: &mut Import, early: bool| {
            for (own, Observed { name, value, .. }) in outputs.iter().filter(|(own, _)| own.is_early == early) {
                let value = import.term(&mut joint.system.terms, *value);
                joint.check_equal(own.value, value, Mismatch::Output(name.clone()));
            }
        };
        compare_outputs(&mut joint, &mut import, true);
        for (index, &Gate { kind, holds }) in theirs.gates.iter().enumerate() {
            if kind == GateKind::Assume || matches!(expansion.failure(index).kind, FailureKind::Code(_)) {
                let holds = import.term(&mut joint.system.terms, holds);
                joint.checks.insert(joint.system.gates.len(), Mismatch::Code(index));
                joint.system.gates.push(Gate { kind, holds });
            }
        }
        compare_outputs(&mut joint, &mut import, false);
        for (register, twin) in registers {
            let next = import.term(&mut joint.system.terms, register.next);
            match twin {
                Some(twin) => joint.check_equal(twin.next, next, Mismatch::State),
                None => joint.system.registers.push(Register { next, ..register }),
            }
        }
        joint
    }
}

impl Joint {
    fn check_equal(&mut self, original: Term, mutated: Term, mismatch: Mismatch) {
        let holds = self.system.terms.eq(original, mutated);
        self.checks.insert(self.system.gates.len(), mismatch);
        self.system.gates.push(Gate { kind: GateKind::Check, holds });
    }
}
