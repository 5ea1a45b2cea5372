//! Signs that a contract does not say what its author meant. Each warning rests on a proof or on a replayed run.
//!
//! Except in `release`, the runs are those of the contract alone, on any inputs that it accepts and any outputs that keep it.

mod dead;
mod effort;
mod gaps;
mod impasse;
mod initial;
mod release;
mod witness;

pub use effort::Effort;
pub use release::lint_obligation;

use super::builder::{Builder, Cells};
use super::monitor::{Afterlife, Monitor};
use super::{Action, Failure, Undecided, Watch};
use cagen_declaration::Role;
use cagen_engine::{Limits, Satisfiable, Stop};
use cagen_ir::{Term, Terms};
use cagen_model::{Contract, ContractId, Model, Selection, Setting};
use cagen_source::Diagnostic;
use effort::Query;
use witness::Witness;

#[derive(Debug, Default)]
pub struct Lint {
    pub warnings: Vec<Diagnostic>,
    /// The searches that gave up although they had their full effort.
    pub unsettled: Vec<Diagnostic>,
    /// A quick search gave up, which a thorough one may finish.
    pub is_skimmed: bool,
}

/// What a search is about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    DeadParts,
    Gaps,
    Impasse,
    EarlyRelease,
}

pub fn lint(model: &Model, id: ContractId, selection: &Selection, effort: Effort, limits: &Limits) -> Lint {
    let mut linter = Linter::new(model, id, effort, limits);
    let live = linter.dead_parts();
    let selected = model.setting(selection);
    let configurations = selected.and_then(|it| model.configurations(&[id].into(), &it, linter.contract.span));
    let configurations = configurations.inspect_err(|_| linter.give_up(Question::Gaps, Stop::Exhausted));
    let mut watch = Watch::new(limits);
    for (index, configuration) in configurations.iter().flatten().enumerate() {
        if let Err(stop) = watch.look() {
            linter.give_up(Question::Gaps, stop);
            break;
        }
        let mut warnings = linter.gaps(&configuration.setting, &live);
        if index < effort.configurations() {
            warnings.extend(linter.impasse(&configuration.setting));
        } else {
            linter.give_up(Question::Impasse, Stop::Effort);
        }
        for mut warning in warnings {
            if !linter.found.warnings.iter().any(|known| known.span == warning.span && known.help == warning.help) {
                if !configuration.label.is_empty() {
                    warning.message += &format!(" (with {})", configuration.label);
                }
                linter.found.warnings.push(warning);
            }
        }
    }
    linter.found.warnings.sort_by_key(|warning| warning.span);
    linter.found
}

struct Linter<'m> {
    model: &'m Model,
    id: ContractId,
    contract: &'m Contract,
    effort: Effort,
    overall: &'m Limits,
    found: Lint,
}

/// The contract by itself, on any inputs that it allows and any outputs that keep it.
struct FreeRun<'m> {
    builder: Builder<'m>,
    monitor: Monitor<'m>,
    /// The index of the action that ends a run in which the contract is released.
    release: usize,
    /// The index of the first action that concerns the outputs.
    outputs: usize,
}

impl<'m> Linter<'m> {
    fn new(model: &'m Model, id: ContractId, effort: Effort, overall: &'m Limits) -> Linter<'m> {
        Linter { model, id, contract: model.contract(id), effort, overall, found: Lint::default() }
    }

    fn limits(&self, query: Query) -> Limits {
        Limits { effort: self.effort.ticks(query), ..self.overall.clone() }
    }

    /// Notes that there may be a warning which was not found.
    fn give_up(&mut self, question: Question, cause: impl Into<Undecided>) {
        // A gap hides broken code, so even a quick look gives it the full effort.
        if self.effort == Effort::Quick && question != Question::Gaps {
            self.found.is_skimmed = true;
            return;
        }
        let defect = match question {
            Question::DeadParts => "has a mode or a transition that no run reaches",
            Question::Gaps => "has a mode that lacks a transition for inputs that other modes accept",
            Question::Impasse => "can come to a point where no output meets a guarantee",
            Question::EarlyRelease => "is released early in every run",
        };
        let cause = match cause.into() {
            Undecided::Stopped(stop) => stop.to_string(),
            Undecided::Obstacle(failure) => failure.message,
        };
        let message = format!("it is open whether `{}` {defect}", self.contract.name);
        if !self.found.unsettled.iter().any(|known| known.message == message) {
            self.found.unsettled.push(Diagnostic::warning(self.contract.span, message).with_help(cause));
        }
    }

    /// Whether any values at all make `goal` true.
    fn can_hold(&self, terms: &Terms, goal: Term) -> Result<bool, Stop> {
        match cagen_engine::satisfy(terms, goal, &self.limits(Query::Values)) {
            Satisfiable::Yes(_) => Ok(true),
            Satisfiable::No => Ok(false),
            Satisfiable::Unknown => Err(self.overall.reached().unwrap_or(Stop::Effort)),
        }
    }

    /// Whether one of the contract's terms depends on earlier steps.
    fn reads_past(&self, term: Term) -> bool {
        let Contract { expressions, variables, .. } = self.contract;
        let mut reads = expressions.terms.vars_in([term]).into_iter().map(|var| expressions.reads[var.index()]);
        reads.any(|read| read.steps_ago > 0 || variables[read.variable].role == Role::Ghost)
    }

    fn free_run<'s>(&self, setting: &'s Setting) -> FreeRun<'s>
    where
        'm: 's,
    {
        let mut builder = Builder::new(self.model, setting);
        let inputs = builder.choose_all(&self.contract.variables, Role::Input);
        self.free_run_on(builder, inputs)
    }

    /// `inputs` is by the contract's variables.
    fn free_run_on<'s>(&self, mut builder: Builder<'s>, inputs: Vec<Cells>) -> FreeRun<'s>
    where
        'm: 's,
    {
        let mut monitor = builder.enable("", self.id, inputs, Afterlife::RunEnds);
        let release = builder.step.actions.len();
        builder.assume_engaged(&monitor);
        let outputs = builder.step.actions.len();
        let chosen = builder.choose_all(&self.contract.variables, Role::Output);
        builder.advance(&mut monitor, chosen);
        builder.assume(monitor.view.kept, String::new());
        FreeRun { builder, monitor, release, outputs }
    }

    /// A run that comes to the action at `place` with `goal` true, or `None` if it is proved that there is none.
    fn search(&self, run: &mut FreeRun, place: usize, goal: Term, query: Query) -> Result<Option<Witness>, Undecided> {
        let holds = run.builder.terms().not(goal);
        run.builder.step.actions.insert(place, Action::Check { holds, failure: Failure::unexplained() });
        let search = witness::search(self.model, &run.builder.step, &self.limits(query));
        run.builder.step.actions.remove(place);
        search
    }
}
