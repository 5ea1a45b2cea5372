//! Whether a mutant changes an output: it runs beside the original, on the same inputs, in one system.
//!
//! The two share each register in which no run has told them apart, and the system also checks that they leave the same
//! value in it. Most equivalent mutants then need no invariant that relates two states. This is signal correspondence:
//! van Eijk, "Sequential Equivalence Checking Based on Structural Similarities" (2000).

use super::hunt::without_checks;
use super::run::{Key, NamedRun, input_keys, register_keys};
use cagen_cfront::{FaultKind, LoopBounds};
use cagen_declaration::Role;
use cagen_engine::{Limits, Outcome};
use cagen_ir::{Gate, GateKind, Import, Register, Run, StepEnd, System, Term};
use cagen_model::{Behaviour, Depth, Model, path};
use cagen_obligation::{Exercise, Expansion, FailureKind, Undecided};
use cagen_runner::Budget;
use rustc_hash::{FxHashMap, FxHashSet};

/// For one question to the checker.
const GLANCE_TICKS: u64 = 40_000_000;
const SHORT_TICKS: u64 = 300_000_000;
/// A longer run to a difference in the state is not followed.
const MAX_FORK_STEPS: usize = 20_000;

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

/// How long a comparison may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    Glance,
    Short,
    /// The whole time limit.
    Full,
}

/// What it means that a check of the joint system fails.
enum Mismatch {
    Output(String),
    State(Key),
    /// With the mutant's own gate.
    Code(usize),
}

struct Joint {
    system: System,
    inputs: Vec<Key>,
    /// By gate.
    checks: FxHashMap<usize, Mismatch>,
    /// The next values of the registers that both have and that they do not share.
    pairs: Vec<(Key, Term, Term)>,
}

/// One mutant against the unchanged code.
pub struct Comparison<'a> {
    reference: &'a Reference,
    mutant: &'a Model,
    loop_bounds: LoopBounds,
    /// It shares no register.
    side_by_side: Joint,
    /// The registers in which the two are known to differ.
    apart: FxHashSet<Key>,
    /// States of `side_by_side` in which more of them have come apart, each with the steps that lead there.
    forks: Vec<(usize, Vec<i128>)>,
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

    pub fn compare<'a>(&'a self, mutant: &'a Model) -> Comparison<'a> {
        let (step, loop_bounds) = (self.exercise.lower(mutant), self.loop_bounds.clone());
        let side_by_side = self.join(mutant, &step.expand(&mutant.program, &loop_bounds), |_| false);
        Comparison {
            reference: self,
            mutant,
            loop_bounds,
            side_by_side,
            apart: FxHashSet::default(),
            forks: Vec::new(),
        }
    }

    fn join(&self, mutant: &Model, expansion: &Expansion, is_shared: impl Fn(&Key) -> bool) -> Joint {
        let (theirs, mut import) = (&expansion.system, Import::new(&expansion.system.terms));
        let mut joint = Joint {
            system: self.system.clone(),
            inputs: self.inputs.clone(),
            checks: FxHashMap::default(),
            pairs: Vec::new(),
        };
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
        for (key, register) in register_keys(expansion).into_iter().zip(&theirs.registers) {
            let word = theirs.terms.word(register.var);
            let is_alike =
                |own: &&Register| is_shared(&key) && (terms.word(own.var), own.initial) == (word, register.initial);
            let twin = self.registers.get(&key).filter(is_alike);
            let var = twin.map_or_else(|| terms.new_var(word), |twin| twin.var);
            import.bind(register.var, terms.var(var));
            registers.push((key, Register { var, ..*register }, twin));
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
        for (key, register, twin) in registers {
            let next = import.term(&mut joint.system.terms, register.next);
            match twin {
                Some(twin) => joint.check_equal(twin.next, next, Mismatch::State(key)),
                None => {
                    joint.system.registers.push(Register { next, ..register });
                    joint.pairs.extend(self.registers.get(&key).map(|own| (key, own.next, next)));
                }
            }
        }
        joint
    }
}

impl Comparison<'_> {
    /// The first step of the run, from 1, in which an output differs or the mutant fails, and that output.
    pub fn try_run(&mut self, named: &NamedRun) -> Option<(usize, Option<Difference>)> {
        let Joint { system, inputs, checks, pairs } = &mut self.side_by_side;
        let mut run = Run::new(system);
        for (row, step) in named.rows(inputs).zip(1..) {
            match run.step(&row) {
                StepEnd::Continues => {}
                StepEnd::Stopped(_) => return None,
                StepEnd::Violated(gate) => {
                    let output =
                        if let Mismatch::Output(output) = &checks[&gate] { Some(output.clone()) } else { None };
                    return Some((step, output.map(|output| Difference { output, step })));
                }
            }
            let differing = pairs.extract_if(.., |&mut (_, a, b)| run.values().value(a) != run.values().value(b));
            let known = self.apart.len();
            self.apart.extend(differing.map(|(key, ..)| key));
            self.forks.extend((self.apart.len() > known).then(|| (step, run.state().to_vec())));
        }
        None
    }

    /// The way to a difference in the state is often the hard part of one to a difference in an output.
    fn search_past_forks(&mut self, limits: &Limits) -> Option<Difference> {
        let Joint { system, checks, .. } = &self.side_by_side;
        let (steps, state) = self.forks.drain(..).next_back()?;
        let mut system = system.clone();
        system.registers.iter_mut().zip(state).for_each(|(register, value)| register.initial = value);
        match cagen_engine::check_for_any_trace(&system, &Limits { effort: Some(GLANCE_TICKS), ..limits.clone() }) {
            Outcome::Violated { trace, gate, .. } => match &checks[&gate] {
                Mismatch::Output(output) => Some(Difference { output: output.clone(), step: steps + trace.length() }),
                _ => None,
            },
            Outcome::Fault { reason } => panic!("{reason}"),
            Outcome::Proved(_) | Outcome::Unknown(_) => None,
        }
    }

    /// As far as is known, the two also keep the same state.
    pub fn is_in_step(&self) -> bool {
        self.apart.is_empty()
    }

    /// `None` if it is proved that the mutant always gives the same outputs.
    pub fn decide(&mut self, patience: Patience, budget: &Budget) -> Result<Option<Difference>, Undecided> {
        let limits = &Limits { effort: (patience != Patience::Full).then_some(SHORT_TICKS), ..budget.limits(1) };
        let step = self.reference.exercise.lower(self.mutant);
        loop {
            let expansion = step.expand_within(&self.mutant.program, &self.loop_bounds, limits)?;
            let joint = self.reference.join(self.mutant, &expansion, |key| !self.apart.contains(key));
            let mut outcome = cagen_engine::check_for_any_trace(
                &joint.system,
                &Limits { effort: Some(GLANCE_TICKS), ..limits.clone() },
            );
            if matches!(outcome, Outcome::Unknown(_)) {
                if let Some(difference) = self.search_past_forks(limits) {
                    return Ok(Some(difference));
                }
                if patience != Patience::Glance {
                    outcome = cagen_engine::check_for_any_trace(&joint.system, limits);
                }
            }
            let (trace, gate) = match outcome {
                Outcome::Violated { trace, gate, .. } => (trace, gate),
                Outcome::Proved(_) => return self.reference.doubt.clone().map_or(Ok(None), Err),
                Outcome::Unknown(stop) => return Err(stop.into()),
                Outcome::Fault { reason } => panic!("{reason}"),
            };
            match &joint.checks[&gate] {
                Mismatch::Output(output) => {
                    return Ok(Some(Difference { output: output.clone(), step: trace.length() }));
                }
                Mismatch::State(key) => {
                    let run = trace.unfolded(MAX_FORK_STEPS).map(|it| NamedRun::with_inputs(joint.inputs, it));
                    run.and_then(|run| self.try_run(&run));
                    self.apart.insert(key.clone());
                }
                &Mismatch::Code(gate) => {
                    let failure = expansion.failure(gate);
                    let is_bound = failure.kind == FailureKind::Code(FaultKind::LoopBound);
                    if !is_bound || !self.loop_bounds.deepen(failure.span) {
                        return Err(Undecided::Obstacle(failure.clone()));
                    }
                }
            }
        }
    }
}

impl Joint {
    fn check_equal(&mut self, original: Term, mutated: Term, mismatch: Mismatch) {
        let holds = self.system.terms.eq(original, mutated);
        self.checks.insert(self.system.gates.len(), mismatch);
        self.system.gates.push(Gate { kind: GateKind::Check, holds });
    }
}
