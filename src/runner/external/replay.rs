//! An external counterexample counts only as far as our own evaluator confirms it.

use super::Answer;
use super::session::Trouble;
use crate::emit::Subject;
use crate::engine::{self, Limits, Satisfiable};
use crate::ir::{GateKind, Import, Run, StepEnd, System, Term, Terms, Trace};

pub struct Violation {
    trace: Trace,
    gate: usize,
}

impl Violation {
    pub fn steps(&self) -> usize {
        self.trace.steps.len()
    }

    pub fn answer(self, shortest: bool) -> Answer {
        Answer::Violated { shortest: shortest || self.steps() == 1, trace: self.trace, gate: self.gate }
    }
}

/// `steps` has a value for each input of the expansion. They are wrapped to the inputs' words and cut after the
/// first violation.
pub fn confirm(subject: &Subject, checker: &str, mut steps: Vec<Vec<i128>>) -> Result<Violation, Trouble> {
    let system = &subject.expansion.system;
    let mut run = Run::new(system);
    let mut ending = "no check fails on its inputs".to_owned();
    for (index, inputs) in steps.iter_mut().enumerate() {
        inputs.iter_mut().zip(&system.inputs).for_each(|(value, &var)| *value = system.terms.word(var).wrap(*value));
        match run.step(inputs) {
            StepEnd::Continues => {}
            StepEnd::Stopped(_) => {
                ending = format!("its inputs end the run in step {} without a violation", index + 1);
                break;
            }
            StepEnd::Violated(gate) if !subject.expansion.failure(gate).is_obstacle() => {
                steps.truncate(index + 1);
                return Ok(Violation { trace: Trace { steps }, gate });
            }
            StepEnd::Violated(gate) => {
                return Err(Trouble::Unmodelled(subject.expansion.failure(gate).message.clone()));
            }
        }
    }
    Err(Trouble::Failed(format!("{checker} reports a violation, but its trace does not replay: {ending}")))
}

/// Fills in the inputs that a trace leaves open, such as the results of calls that a contract replaces, so that it
/// violates a check if it can. None if the limits end the search.
pub fn complete(system: &System, steps: Vec<Vec<Option<i128>>>, limits: &Limits) -> Option<Vec<Vec<i128>>> {
    let mut found = Vec::new();
    if steps.iter().flatten().any(Option::is_none) {
        let mut terms = Terms::default();
        let violated = violation(system, &steps, &mut terms);
        match engine::satisfy(&terms, violated, limits) {
            Satisfiable::Yes(values) => found = values,
            Satisfiable::No => {}
            Satisfiable::Unknown => return None,
        }
    }
    let mut found = found.into_iter();
    let mut fill = |value: Option<i128>| value.or_else(|| found.next()).unwrap_or(0);
    Some(steps.into_iter().map(|step| step.into_iter().map(&mut fill).collect()).collect())
}

/// That some step violates a check, over a new variable for each open input.
fn violation(system: &System, steps: &[Vec<Option<i128>>], terms: &mut Terms) -> Term {
    let mut state: Vec<_> = system.registers.iter().map(|register| terms.constant(register.initial)).collect();
    let (mut running, mut violated) = (Term::TRUE, Term::FALSE);
    for inputs in steps {
        let mut import = Import::new(&system.terms);
        system.registers.iter().zip(&state).for_each(|(register, &value)| import.bind(register.var, value));
        for (&input, value) in system.inputs.iter().zip(inputs) {
            let word = system.terms.word(input);
            let open = value.is_none().then(|| terms.new_var(word));
            let value = open.map(|var| terms.var(var)).unwrap_or_else(|| terms.constant(word.wrap(value.unwrap_or(0))));
            import.bind(input, value);
        }
        for gate in &system.gates {
            let holds = import.term(terms, gate.holds);
            if gate.kind == GateKind::Check {
                let passes = terms.implies(running, holds);
                violated = terms.implies(passes, violated);
            }
            running = terms.and(running, holds);
        }
        state = system.registers.iter().map(|register| import.term(terms, register.next)).collect();
    }
    violated
}
