//! Seeded inputs for a simulation. Uniform ones would release most contracts in step 1 and never meet a threshold,
//! so these stay steady, favour the model's own constants, and are drawn again if they would release a contract.

use super::execute::{ComingStep, Stimulus, open_signals};
use cagen_declaration::{Role, Scalar};
use cagen_engine::{Limits, Satisfiable};
use cagen_ir::{Format, Import, Register, StepEnd, Term, Terms, Var};
use cagen_obligation::{Action, Replay, Signal, Step};

/// How many rows are drawn for one step before the solver is asked for one.
const ATTEMPTS: usize = 60;
/// A limit on effort instead of time keeps a seed's run the same on every machine.
const SOLVER_EFFORT: u64 = 10_000_000;

pub struct RandomInputs {
    rng: fastrand::Rng,
    inputs: Vec<Var>,
    types: Vec<Scalar>,
    constants: Vec<i128>,
    previous: Vec<i128>,
}

impl RandomInputs {
    /// For the inputs of `step`, whose only choices they are. The constants are drawn from `terms`.
    pub fn new(step: &Step, terms: &Terms, seed: u64) -> RandomInputs {
        let (signals, inputs) = open_signals(step, &[Role::Input]);
        let mut constants: Vec<_> = terms.all().filter_map(|term| terms.value(term)).collect();
        constants.sort_unstable();
        let (rng, types) = (fastrand::Rng::with_seed(seed), signals.iter().map(|signal| signal.ty.clone()).collect());
        RandomInputs { rng, inputs, types, constants, previous: vec![0; signals.len()] }
    }

    /// A row that meets the `where` and releases no contract, in the state that has these `values`.
    fn solve(&self, step: &Step, values: &Replay) -> Option<Vec<i128>> {
        let (mut terms, mut import) = (Terms::default(), Import::new(&step.terms));
        let mut goal = Term::TRUE;
        for Register { var, .. } in &step.registers {
            import.bind(*var, terms.constant(values.value(step.terms.var(*var))));
        }
        for (&input, ty) in self.inputs.iter().zip(&self.types) {
            let var = terms.new_var(step.terms.word(input));
            import.bind(input, terms.var(var));
            let listed = terms.in_range(terms.var(var), ty.values());
            goal = terms.and(goal, listed);
        }
        for action in step.actions.iter().take_while(|it| matches!(it, Action::Choose(_) | Action::Assume { .. })) {
            if let Action::Assume { holds, .. } = *action {
                let holds = import.term(&mut terms, holds);
                goal = terms.and(goal, holds);
            }
        }
        for action in &step.actions {
            if let Action::Define { var, value, .. } = *action {
                let value = import.term(&mut terms, value);
                import.bind(var, terms.wrap(step.terms.word(var), value));
            }
        }
        for released in releases(step, values) {
            let released = import.term(&mut terms, released);
            let assumed = terms.not(released);
            goal = terms.and(goal, assumed);
        }
        match cagen_engine::satisfy(&terms, goal, &Limits { effort: Some(SOLVER_EFFORT), ..Limits::default() }) {
            Satisfiable::Yes(row) => Some(row),
            Satisfiable::No | Satisfiable::Unknown => None,
        }
    }

    /// Nearly all ordinals stand for tiny or huge numbers, so this draws by value.
    fn draw_float(&mut self, format: Format, previous: i128) -> i128 {
        let is_ordinary = |value: &f64| (1e-6..1e9).contains(&value.abs());
        let fitting = self.constants.iter().filter(|&&it| format.finite().contains(it));
        let known: Vec<f64> = fitting.map(|&it| format.decode(it)).filter(is_ordinary).chain([0.0, 1.0]).collect();
        let (rng, previous) = (&mut self.rng, format.decode(previous));
        let [a, b] = [(); 2].map(|()| known[rng.usize(..known.len())]);
        format.encode(match rng.u8(..8) {
            0..=1 => a,
            2..=4 => a + (b - a) * rng.f64(),
            5..=6 => previous + (rng.f64() - 0.5) * a / 10.0,
            _ => (rng.f64() - 0.5) * f64::from(rng.u8(..16)).exp2(),
        })
    }

    fn draw(&mut self, ty: &Scalar, previous: i128) -> i128 {
        if let Some(format) = ty.format() {
            return self.draw_float(format, previous);
        }
        let (rng, range) = (&mut self.rng, ty.values());
        let [a, b] = [(); 2].map(|()| self.constants[rng.usize(..self.constants.len())]);
        let value = match rng.u8(..8) {
            _ if range.hi - range.lo < 16 => None,
            0..=2 => Some(a.saturating_add(rng.i128(-1..=1))),
            3..=4 => Some(rng.i128(a.min(b)..=a.max(b))),
            5 => Some(previous + rng.i128(-3..=3)),
            6 => Some(rng.i128(-10..=10)),
            _ => None,
        };
        value.filter(|&value| range.contains(value)).unwrap_or_else(|| rng.i128(range.lo..=range.hi))
    }
}

impl Stimulus for RandomInputs {
    fn row(&mut self, coming: &ComingStep) -> Option<Vec<i128>> {
        let mut row = self.previous.clone();
        for attempt in 1..=ATTEMPTS {
            // With many constrained inputs, only a row that changes few of them has a chance.
            let odds = if attempt < ATTEMPTS / 4 { 2 } else { row.len().max(2) };
            for (input, value) in row.iter_mut().enumerate() {
                let previous = self.previous[input];
                *value = if self.rng.usize(..odds) == 0 {
                    self.draw(&self.types[input].clone(), previous)
                } else {
                    previous
                };
            }
            let (end, trial) = coming.trial(&row);
            if !matches!(end, StepEnd::Stopped(_)) && !releases(coming.step, &trial).any(|it| trial.holds(it)) {
                break;
            } else if attempt == ATTEMPTS {
                row = self.solve(coming.step, &trial).unwrap_or(row);
            }
        }
        self.previous.clone_from(&row);
        Some(row)
    }

    fn answers(&mut self, asked: &[&Signal]) -> Option<Vec<i128>> {
        Some(asked.iter().map(|signal| self.draw(&signal.ty, 0)).collect())
    }
}

/// For each top-level contract that is still active in the step with these `values`: it is released.
fn releases<'a>(step: &'a Step, values: &'a Replay) -> impl Iterator<Item = Term> + 'a {
    let top = step.monitors.iter().filter(|view| view.instance.is_empty());
    top.filter(|view| view.active_before.iter().any(|&mode| values.holds(mode))).map(|view| view.released)
}
