//! An external counterexample counts only as far as our own evaluator confirms it.

use super::Answer;
use super::session::Trouble;
use cagen_emit::Subject;
use cagen_engine::{Limits, Satisfiable};
use cagen_ir::{Gate, GateResult, Import, Run, StepEnd, System, Term, Terms, Trace};
use cagen_obligation::Failure;

pub struct Violation {
    trace: Trace,
    gate: usize,
}

impl Violation {
    pub fn steps(&self) -> usize {
        self.trace.steps.len()
    }

    pub fn answer(self, shortest: bool) -> Answer {
        Answer::Violated { shortest: shortest || self.steps() == 1, trace: self.trace.into(), gate: self.gate }
    }
}

/// Why a trace is no violation in our reading.
pub enum Mismatch<'a> {
    /// It gets to this check, past which we cannot follow it.
    Obstacle(&'a Failure),
    /// An assumption ends it in this step.
    Ends(usize),
    Passes,
}

impl Mismatch<'_> {
    pub fn describe(&self, checker: &str) -> String {
        let ending = match self {
            Mismatch::Obstacle(failure) => failure.message.clone(),
            Mismatch::Ends(step) => format!("its inputs end the run in step {step} without a violation"),
            Mismatch::Passes => "no check fails on its inputs".to_owned(),
        };
        format!("{checker} reports a violation, but its trace does not replay: {ending}")
    }

    /// For a checker that reads our own translation, in which an obstacle is a check like any other.
    pub fn into_trouble(self, checker: &str) -> Trouble {
        match self {
            Mismatch::Obstacle(failure) => Trouble::Unmodelled(failure.message.clone()),
            _ => Trouble::Contradiction(self.describe(checker)),
        }
    }
}

/// `steps` has a value for each input of the expansion. They are wrapped to the inputs' words and cut after the
/// first violation.
pub fn confirm<'a>(subject: &Subject<'a>, mut steps: Vec<Vec<i128>>) -> Result<Violation, Mismatch<'a>> {
    let system = &subject.expansion.system;
    let mut run = Run::new(system);
    for (index, inputs) in steps.iter_mut().enumerate() {
        inputs.iter_mut().zip(&system.inputs).for_each(|(value, &var)| *value = system.terms.word(var).wrap(*value));
        match run.step(inputs) {
            StepEnd::Continues => {}
            StepEnd::Stopped(_) => return Err(Mismatch::Ends(index + 1)),
            StepEnd::Violated(gate) if !subject.expansion.failure(gate).is_obstacle() => {
                steps.truncate(index + 1);
                return Ok(Violation { trace: Trace { steps }, gate });
            }
            StepEnd::Violated(gate) => {
                return Err(Mismatch::Obstacle(subject.expansion.failure(gate)));
            }
        }
    }
    Err(Mismatch::Passes)
}

/// Fills in the inputs that a trace leaves open, such as the results of calls that a contract replaces, so that it
/// violates a check if it can. None if the limits end the search.
pub fn complete(system: &System, steps: Vec<Vec<Option<i128>>>, limits: &Limits) -> Option<Vec<Vec<i128>>> {
    let mut found = Vec::new();
    if steps.iter().flatten().any(Option::is_none) {
        let mut terms = Terms::default();
        let violated = violation(system, &steps, &mut terms);
        match cagen_engine::satisfy(&terms, violated, limits) {
            Satisfiable::Yes(values) => found = values,
            Satisfiable::No => {}
            Satisfiable::Unknown => return None,
        }
    }
    let mut found = found.into_iter();
    let mut fill = |value: Option<i128>| value.or_else(|| found.next()).unwrap_or(0);
    Some(steps.into_iter().map(|step| step.into_iter().map(&mut fill).collect()).collect())
}

/// Unrolls the system along `steps`, with a new variable for each open input. The term says that a check is violated.
fn violation(system: &System, steps: &[Vec<Option<i128>>], terms: &mut Terms) -> Term {
    let mut state: Vec<_> = system.registers.iter().map(|register| terms.constant(register.initial)).collect();
    let mut gates = Vec::new();
    for inputs in steps {
        let mut import = Import::new(&system.terms);
        system.registers.iter().zip(&state).for_each(|(register, &value)| import.bind(register.var, value));
        for (&input, value) in system.inputs.iter().zip(inputs) {
            let word = system.terms.word(input);
            let open = value.is_none().then(|| terms.new_var(word));
            let value = open.map(|var| terms.var(var)).unwrap_or_else(|| terms.constant(word.wrap(value.unwrap_or(0))));
            import.bind(input, value);
        }
        gates.extend(system.gates.iter().map(|gate| Gate { holds: import.term(terms, gate.holds), ..*gate }));
        state = system.registers.iter().map(|register| import.term(terms, register.next)).collect();
    }
    GateResult::of(&gates, terms).violated
}
