//! Hollow proofs: a premise that never holds with this code, and a transition that the code never takes.
//!
//! This is antecedent failure, as in Beatty and Bryant, "Formally Verifying a Microprocessor Using a Simulation
//! Methodology" (1994). A short random run reaches most goals. The checker is asked about the others, with a counted
//! effort, and a warning rests on its proof that no run gets there.

use super::builder::{Builder, Focus, Goal};
use super::monitor::Monitor;
use super::tableau::Tableau;
use super::{Claim, Effort, Failure, Obligation, Search};
use cagen_cfront::LoopBounds;
use cagen_engine::{Limits, Outcome};
use cagen_ir::{Gate, Run, StepEnd, System, Term};
use cagen_model::{Formula, Model, Property, ReactorId};
use cagen_source::{Diagnostic, Span};
use std::collections::BTreeMap;

/// The random run takes at most this many steps, and evaluates at most this many terms.
const RANDOM_STEPS: usize = 256;
const RANDOM_WORK: usize = 200_000;
/// For one question to the checker.
const QUICK_TICKS: u64 = 3_000_000;
const THOROUGH_TICKS: u64 = 1_000_000_000;

impl Obligation {
    /// The warnings about a proved obligation, whose loops end within `loop_bounds`.
    pub fn hollow_parts(
        &self,
        model: &Model,
        loop_bounds: &LoopBounds,
        effort: Effort,
        limits: &Limits,
    ) -> Vec<Diagnostic> {
        let Some(reactor) = self.reactor_with_goals(model) else { return Vec::new() };
        let missed = self.missed_goals(model, loop_bounds, effort, limits);
        let configuration =
            if self.configuration.is_empty() { String::new() } else { format!(" (with {})", self.configuration) };
        let name = &model.reactor(reactor).name;
        let warning = |Goal { span, transition, .. }| match transition {
            Some(transition) => {
                Diagnostic::warning(span, format!("`{name}` never takes this transition `{transition}`{configuration}"))
                    .with_help("its guarantee is never put to the test; the code may lack this case")
            }
            None => Diagnostic::warning(span, format!("this premise never holds in `{name}`{configuration}"))
                .with_help("the implication is true whatever follows `=>`, so its proof shows nothing"),
        };
        missed.into_iter().flatten().map(warning).collect()
    }

    /// As [`Obligation::hollow_parts`], with a thorough search that begins by proving the obligation.
    pub fn hollow_parts_if_proved(&self, model: &Model, limits: &Limits) -> Vec<Diagnostic> {
        let limits = &Limits { effort: Some(THOROUGH_TICKS), ..limits.clone() };
        let proved_bounds = || {
            let step = self.lower_within(model, limits).ok()?;
            let mut search = Search::new(model, &step, self.loop_bounds(), limits).ok()?;
            search.run(limits);
            (matches!(search.outcome, Outcome::Proved(_)) && search.obstacle.is_none())
                .then(|| search.loop_bounds.clone())
        };
        let bounds = self.reactor_with_goals(model).and_then(|_| proved_bounds());
        bounds.map_or_else(Vec::new, |bounds| self.hollow_parts(model, &bounds, Effort::Thorough, limits))
    }

    fn reactor_with_goals(&self, model: &Model) -> Option<ReactorId> {
        let (reactor, has_goals) = match self.claim {
            Claim::Implementation { reactor, binding }
            | Claim::Composition { reactor, binding }
            | Claim::Monolithic { reactor, binding } => {
                let contract = model.contract(model.reactor(reactor).contracts[binding].contract);
                let guarantees = contract.transitions.iter().map(|transition| &transition.own_guarantee);
                let mut conditions = guarantees.chain(contract.requirements.iter().flat_map(|it| &it.invariant));
                (reactor, contract.transitions.len() > 1 || conditions.any(|it| !it.premises.is_empty()))
            }
            Claim::Temporal { reactor, property } => {
                (reactor, !model.reactor(reactor).temporal[property].premises.is_empty())
            }
            _ => return None,
        };
        has_goals.then_some(reactor)
    }

    fn missed_goals(
        &self,
        model: &Model,
        loop_bounds: &LoopBounds,
        effort: Effort,
        limits: &Limits,
    ) -> Option<Vec<Goal>> {
        let mut builder = self.build(model, Focus::Goals, limits).ok()?;
        let goals = std::mem::take(&mut builder.goals);
        for term in goals.iter().flat_map(|goal| [goal.holds, goal.given]) {
            let absent = builder.terms().not(term);
            builder.check(absent, Failure::unexplained());
        }
        let expansion = builder.step.expand_within(&model.program, loop_bounds, limits).ok()?;
        let first_target = expansion.system.gates.len() - 2 * goals.len();
        let targets = expansion.system.gates[first_target..].to_vec();
        // The proof has shown that these hold, and assuming them helps the checker.
        let mut system = super::search::assuming(&expansion, |failure| !failure.is_obstacle()).into_owned();
        system.gates.truncate(first_target);
        let (ticks, questions, failures) = match effort {
            Effort::Quick => (QUICK_TICKS, 48, 3),
            Effort::Thorough => (THOROUGH_TICKS, 4096, 16),
        };
        let limits = Limits { effort: Some(ticks), ..limits.clone() };
        let is_reached = vec![false; targets.len()];
        let mut hunt = Hunt { system, targets, is_reached, limits, questions, failures };
        hunt.run_at_random();
        let is_missed =
            |index: usize| hunt.reaches(2 * index) == Some(false) && hunt.reaches(2 * index + 1) == Some(true);
        let missed: Vec<bool> = (0..goals.len()).map(is_missed).collect();
        Some(goals.into_iter().zip(missed).filter_map(|(goal, is_missed)| is_missed.then_some(goal)).collect())
    }
}

struct Hunt {
    system: System,
    /// Checks, each of which fails where its target is reached.
    targets: Vec<Gate>,
    is_reached: Vec<bool>,
    limits: Limits,
    /// How many more may be put to the checker, and how many more it may leave open.
    questions: usize,
    failures: usize,
}

impl Hunt {
    /// Inputs mostly keep their value, and otherwise favour the system's constants.
    fn run_at_random(&mut self) {
        let (System { terms, inputs, .. }, mut rng) = (&self.system, fastrand::Rng::with_seed(0));
        let constants: Vec<i128> = terms.all().filter_map(|term| terms.value(term)).collect();
        let (mut run, mut row) = (Run::new(&self.system), vec![0; inputs.len()]);
        for _ in 0..RANDOM_STEPS.min(RANDOM_WORK / terms.count()) {
            let (mut next, mut tried) = (run.clone(), row.clone());
            for (value, &input) in tried.iter_mut().zip(inputs) {
                if rng.u8(..3) == 0 {
                    let near = constants[rng.usize(..constants.len())].saturating_add(rng.i128(-1..=1));
                    *value = terms.word(input).wrap(if rng.u8(..4) == 0 { rng.i128(..) } else { near });
                }
            }
            if next.step(&tried) == StepEnd::Continues {
                (run, row) = (next, tried);
                note(&run, &self.targets, &mut self.is_reached);
            }
        }
    }

    /// None if that stays open.
    fn reaches(&mut self, target: usize) -> Option<bool> {
        if self.is_reached[target] {
            return Some(true);
        }
        self.questions = self.questions.checked_sub(1).filter(|_| self.failures > 0)?;
        self.system.gates.push(self.targets[target]);
        let outcome = cagen_engine::check_for_any_trace(&self.system, &self.limits);
        self.system.gates.pop();
        match outcome {
            Outcome::Proved(_) => Some(false),
            Outcome::Violated { trace, gate, .. } if gate == self.system.gates.len() => {
                let (mut run, mut player) = (Run::new(&self.system), trace.player());
                while let Some(row) = player.next_row(&mut run) {
                    run.step(&row.inputs);
                    note(&run, &self.targets, &mut self.is_reached);
                }
                Some(true)
            }
            Outcome::Fault { reason } => panic!("{reason}"),
            _ => {
                self.failures -= 1;
                None
            }
        }
    }
}

fn note(run: &Run, targets: &[Gate], is_reached: &mut [bool]) {
    let fails = |target: &Gate| run.knows(target.holds) && !run.values().holds(target.holds);
    targets.iter().zip(is_reached).for_each(|(target, is_reached)| *is_reached |= fails(target));
}

impl Builder<'_> {
    /// The `monitor` has advanced.
    pub fn add_contract_goals(&mut self, monitor: &mut Monitor) {
        let contract = monitor.contract;
        let mut conditions: Vec<_> =
            contract.requirements.iter().flat_map(|it| &it.invariant).map(|it| (it, Term::TRUE, Term::TRUE)).collect();
        for (index, transition) in
            contract.transitions.iter().enumerate().filter(|(_, it)| it.guard.admits(self.setting))
        {
            let (holds, given) = (monitor.view.taken[index], monitor.view.active_before[transition.from]);
            let name = format!("{} -> {}", contract.modes[transition.from].name, contract.modes[transition.to].name);
            self.goals.push(Goal { holds, given, span: transition.span, transition: Some(name) });
            conditions.push((&transition.own_guarantee, monitor.view.enabled[index], holds));
        }
        let mut premises = Vec::new();
        for (condition, matters, given) in conditions {
            for &(premise, span) in &condition.premises {
                let premise = monitor.value(self, premise);
                premises.push((span, self.terms().and(matters, premise), given));
            }
        }
        self.add_premises(premises);
    }

    /// A premise that occurs several times, under a quantifier or in a named clause, has to hold in only one.
    pub fn add_premises(&mut self, premises: Vec<(Span, Term, Term)>) {
        let mut merged = BTreeMap::new();
        for (span, holds, given) in premises {
            let (any, any_given) = merged.entry(span).or_insert((Term::FALSE, Term::FALSE));
            (*any, *any_given) = (self.terms().or(*any, holds), self.terms().or(*any_given, given));
        }
        self.goals.extend(merged.into_iter().map(|(span, (holds, given))| Goal {
            holds,
            given,
            span,
            transition: None,
        }));
    }
}

impl Tableau<'_, '_> {
    /// For each premise of the property, something that holds in some step of every run in which the premise does.
    pub fn premises(&mut self, property: &Property) -> Vec<(Span, Term, Term)> {
        let needed = |&(mut formula, span): &(usize, Span)| {
            let mut positive = true;
            while self.exact(formula).is_none() {
                formula = match (property.formulas[formula], positive) {
                    (Formula::Not(a), _) => {
                        positive = !positive;
                        a
                    }
                    (Formula::And(a, _) | Formula::Yesterday(a, _), true) => a,
                    (Formula::Next(a, _) | Formula::Until(_, a, _) | Formula::Since(_, a, _), _) => a,
                    _ => return (span, Term::TRUE, Term::TRUE),
                };
            }
            let value = self.exact(formula).unwrap_or(Term::TRUE);
            (span, self.signed(value, positive), Term::TRUE)
        };
        property.premises.iter().map(needed).collect()
    }
}
