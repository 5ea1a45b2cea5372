//! Finds a few runs that together get to all goals that any run can, and proves the other goals unreachable.
//!
//! The checker is asked for a way to any open goal from the end of the current run, which is thus extended for as long
//! as it can be. See Hamon, de Moura and Rushby, "Generating Efficient Test Sets with a Model Checker" (2004).

use super::goal::{Probes, points};
use super::run::NamedRun;
use cagen_cfront::{LoopBounds, Site};
use cagen_engine::{Limits, Outcome};
use cagen_ir::{FoldedTrace, Gate, GateKind, Run, System, Term, Trace};
use cagen_model::Model;
use cagen_obligation::{Failure, Search, Step, Undecided};
use cagen_runner::Budget;

/// For a question that only saves a run, or that asks about many goals at once.
const QUICK_TICKS: u64 = 200_000_000;

/// What is spent on one goal at most.
#[derive(Clone, Copy)]
pub struct Thrift {
    /// Within the time limit.
    pub ticks: Option<u64>,
    /// A run lists its steps, so a goal behind a longer timer stays open.
    pub steps: usize,
}

#[derive(Clone, Debug)]
pub enum Reach {
    /// Both count from 0.
    Reached {
        run: usize,
        step: usize,
    },
    Unreachable,
    Undecided(Undecided),
}

pub struct Catch {
    pub runs: Vec<NamedRun>,
    /// For each site, and then for each other goal.
    pub reach: Vec<Reach>,
    /// No run needs more, unless there is a `doubt`.
    pub loop_bounds: LoopBounds,
    /// Why it is not proved that every run passes the checks of the step.
    pub doubt: Option<Undecided>,
    /// A check that some run fails, and in which step, from 1.
    pub violation: Option<(Failure, usize)>,
}

/// Each of the `others` is reached where any of its variables holds. A run counts only while it passes all checks.
pub fn hunt(
    model: &Model,
    step: &Step,
    sites: &[&Site],
    others: &[Vec<Term>],
    thrift: Thrift,
    budget: &Budget,
) -> Catch {
    let probing = LoopBounds::default().exact().probing(sites.iter().flat_map(|site| points(site)));
    let (count, limits) = (sites.len() + others.len(), budget.limits(1));
    let mut search = match Search::new(model, step, probing, &limits) {
        Ok(search) => search,
        Err(stop) => {
            let (reach, loop_bounds) = (vec![Reach::Undecided(stop.into()); count], LoopBounds::default().exact());
            return Catch { runs: Vec::new(), reach, loop_bounds, doubt: Some(stop.into()), violation: None };
        }
    };
    search.run(&limits);
    let mut violation = None;
    if let Outcome::Violated { trace, gate, .. } = &search.outcome {
        violation = Some((search.expansion.failure(*gate).clone(), trace.length()));
        // The loops still need their bounds.
        search.excused = Box::new(|_| true);
        search.run(&limits);
    }
    let (expansion, loop_bounds) = (&search.expansion, search.loop_bounds.clone().probing([]));
    let (probes, mut system) = (Probes::of(expansion), without_checks(&expansion.system));
    let mut goals: Vec<Term> = sites.iter().map(|site| probes.goal(site, &mut system.terms)).collect();
    goals.extend(others.iter().map(|any| system.terms.disjunction(any.iter().map(|&it| expansion.in_system(it)))));
    let inputs = NamedRun::new(expansion, Trace::default());
    let doubt = violation.as_ref().map(|(failure, _)| Undecided::Obstacle(failure.clone())).or(search.conclude().err());

    let mut hunt = Hunt { system, goals, thrift, budget, runs: Vec::new(), reach: vec![None; count] };
    hunt.settle_all();
    hunt.drop_needless_runs();
    // The runs that the checker could not follow may get anywhere.
    let settled = |reach: Option<Reach>| match (reach.expect("every goal is settled"), &doubt) {
        (Reach::Unreachable, Some(doubt)) => Reach::Undecided(doubt.clone()),
        (reach, _) => reach,
    };
    let reach = hunt.reach.into_iter().map(settled).collect();
    let runs = hunt.runs.into_iter().map(|it| inputs.with_trace(it.trace)).collect();
    Catch { runs, reach, loop_bounds, doubt, violation }
}

/// The system in which a run that fails a check just ends.
pub fn without_checks(system: &System) -> System {
    let mut system = system.clone();
    system.gates.iter_mut().for_each(|gate| gate.kind = GateKind::Assume);
    system
}

fn listed(trace: &FoldedTrace, at_most: usize) -> Option<Trace> {
    Some(trace).filter(|trace| trace.length() <= at_most)?.unfolded(at_most)
}

struct Hunt<'a> {
    system: System,
    goals: Vec<Term>,
    thrift: Thrift,
    budget: &'a Budget,
    runs: Vec<Test>,
    reach: Vec<Option<Reach>>,
}

struct Test {
    trace: Trace,
    state: Vec<i128>,
    /// For each goal, the first step that gets there.
    steps: Vec<Option<usize>>,
}

impl Hunt<'_> {
    fn open(&self) -> Vec<usize> {
        (0..self.goals.len()).filter(|&goal| self.reach[goal].is_none()).collect()
    }

    fn settle_all(&mut self) {
        let mut groups = vec![self.open()];
        while let Some(mut group) = groups.pop() {
            group.retain(|&goal| self.reach[goal].is_none());
            if group.is_empty() {
                continue;
            }
            match self.ask(&group, None, if group.len() > 1 { Some(QUICK_TICKS) } else { self.thrift.ticks }) {
                Outcome::Violated { trace, .. } => match listed(&trace, self.thrift.steps) {
                    Some(trace) => {
                        self.begin_run(trace);
                        groups.push(group);
                    }
                    None if group.len() == 1 => {
                        self.reach[group[0]] = Some(Reach::Undecided(cagen_engine::Stop::Effort.into()))
                    }
                    None => groups.extend([group.split_off(group.len() / 2), group]),
                },
                Outcome::Proved(_) => group.iter().for_each(|&goal| self.reach[goal] = Some(Reach::Unreachable)),
                Outcome::Unknown(stop) if group.len() == 1 => {
                    self.reach[group[0]] = Some(Reach::Undecided(stop.into()))
                }
                Outcome::Unknown(_) => groups.extend([group.split_off(group.len() / 2), group]),
                Outcome::Fault { reason } => panic!("{reason}"),
            }
        }
    }

    /// For a run from the `state`, or from the start, to any of the `goals`.
    fn ask(&self, goals: &[usize], state: Option<&[i128]>, effort: Option<u64>) -> Outcome {
        let mut system = self.system.clone();
        system.registers.iter_mut().zip(state.unwrap_or_default()).for_each(|(it, &value)| it.initial = value);
        let any = system.terms.disjunction(goals.iter().map(|&goal| self.goals[goal]));
        let holds = system.terms.not(any);
        system.gates.push(Gate { kind: GateKind::Check, holds });
        cagen_engine::check_for_any_trace(&system, &Limits { effort, ..self.budget.limits(1) })
    }

    fn begin_run(&mut self, mut more: Trace) {
        let state = Run::new(&self.system).state().to_vec();
        let mut test = Test { trace: Trace::default(), state, steps: vec![None; self.goals.len()] };
        loop {
            self.extend(&mut test, more);
            more = match self.ask(&self.open(), Some(&test.state), Some(QUICK_TICKS)) {
                Outcome::Violated { trace, .. } => match listed(&trace, self.thrift.steps - test.trace.steps.len()) {
                    Some(trace) => trace,
                    None => return self.runs.push(test),
                },
                Outcome::Fault { reason } => panic!("{reason}"),
                Outcome::Proved(_) | Outcome::Unknown(_) => return self.runs.push(test),
            };
        }
    }

    fn extend(&mut self, test: &mut Test, more: Trace) {
        let mut run = Run::from_state(&self.system, std::mem::take(&mut test.state));
        for row in more.steps {
            run.step(&row);
            let step = test.trace.steps.len();
            for (goal, _) in self.goals.iter().enumerate().filter(|(_, holds)| run.values().holds(**holds)) {
                let step = *test.steps[goal].get_or_insert(step);
                self.reach[goal] = Some(Reach::Reached { run: self.runs.len(), step });
            }
            test.trace.steps.push(row);
        }
        test.state = run.state().to_vec();
    }

    /// A later run may repeat all that an earlier one was made for, or its end.
    fn drop_needless_runs(&mut self) {
        for index in 0..self.runs.len() {
            let is_unique = |goal: usize| self.runs.iter().filter(|test| test.steps[goal].is_some()).count() == 1;
            let needed = (0..self.goals.len()).filter(|&goal| is_unique(goal)).map(|goal| self.runs[index].steps[goal]);
            let length = needed.flatten().max().map_or(0, |last| last + 1);
            let Test { trace, steps, .. } = &mut self.runs[index];
            trace.steps.truncate(length);
            steps.iter_mut().for_each(|step| *step = step.filter(|&step| step < length));
        }
        self.runs.retain(|test| !test.trace.steps.is_empty());
        for (goal, reach) in self.reach.iter_mut().enumerate() {
            let found = |(run, test): (usize, &Test)| Some(Reach::Reached { run, step: test.steps[goal]? });
            *reach = self.runs.iter().enumerate().find_map(found).or(reach.take());
        }
    }
}
