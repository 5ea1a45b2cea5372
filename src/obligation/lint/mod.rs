//! Signs that a contract does not say what its author meant. Each warning rests on a proof or a replayed run of the
//! contract alone, in which the outputs are any that keep it.

mod dead;
mod witness;

use super::builder::Builder;
use super::monitor::{Afterlife, Monitor};
use super::{Action, Failure, Watch};
use crate::declaration::Role;
use crate::diagnostic::Diagnostic;
use crate::engine::Limits;
use crate::ir::{Binary, Term};
use crate::model::{Contract, ContractId, Model, Selection, Setting, query};
use std::collections::BTreeSet;
use witness::Search;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Little enough to go with every verification.
    Quick,
    Thorough,
}

#[derive(Clone, Copy)]
enum Query {
    /// About one step, whatever came before.
    Values,
    /// Work that most good contracts cause, such as finding outputs that keep a guarantee, or a search for whether
    /// `y = old(y) + 1` runs out of numbers.
    Routine,
    /// A search that few good contracts cause.
    Suspicious,
}

impl Effort {
    /// In the checker's ticks.
    fn ticks(self, query: Query) -> u64 {
        match (self, query) {
            (Effort::Quick, Query::Values) => 2_000_000,
            (Effort::Quick, Query::Routine) => 300_000,
            (Effort::Quick, Query::Suspicious) => 10_000_000,
            (Effort::Thorough, _) => 2_000_000_000,
        }
    }

    /// Of each kind, for one contract.
    fn searches(self) -> usize {
        match self {
            Effort::Quick => 4,
            Effort::Thorough => 256,
        }
    }

    fn configurations(self) -> usize {
        match self {
            Effort::Quick => 16,
            Effort::Thorough => 1024,
        }
    }
}

pub fn lint(model: &Model, id: ContractId, selection: &Selection, effort: Effort, limits: &Limits) -> Vec<Diagnostic> {
    let contract = model.contract(id);
    let linter = Linter { model, id, contract, effort, overall: limits };
    let (mut warnings, live) = linter.dead_parts();
    let selected =
        model.setting(selection).and_then(|selected| model.configurations(&[id].into(), &selected, contract.span));
    let mut watch = Watch::new(limits);
    for configuration in selected.iter().flatten().take(effort.configurations()).take_while(|_| watch.look().is_ok()) {
        let setting = &configuration.setting;
        for mut warning in linter.gaps(setting, &live).into_iter().chain(linter.impasse(setting)) {
            if !warnings.iter().any(|known| known.span == warning.span && known.help == warning.help) {
                if !configuration.label.is_empty() {
                    warning.message += &format!(" (with {})", configuration.label);
                }
                warnings.push(warning);
            }
        }
    }
    warnings.sort_by_key(|warning| warning.span);
    warnings
}

struct Linter<'m> {
    model: &'m Model,
    id: ContractId,
    contract: &'m Contract,
    effort: Effort,
    overall: &'m Limits,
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
    fn limits(&self, query: Query) -> Limits {
        Limits { effort: Some(self.effort.ticks(query)), ..self.overall.clone() }
    }

    fn free_run<'s>(&'s self, setting: &'s Setting) -> FreeRun<'s> {
        let mut builder = Builder::new(self.model, setting);
        let inputs = builder.choose_all(&self.contract.variables, Role::Input);
        let mut monitor = builder.enable("", self.id, inputs, Afterlife::RunEnds);
        let release = builder.step.actions.len();
        builder.assume_engaged(&monitor);
        let outputs = builder.step.actions.len();
        let chosen = builder.choose_all(&self.contract.variables, Role::Output);
        builder.advance(&mut monitor, chosen);
        builder.assume(monitor.view.kept, String::new());
        FreeRun { builder, monitor, release, outputs }
    }

    /// Looks for a run that comes to the action at `place` with `goal` true.
    fn search(&self, run: &mut FreeRun, place: usize, goal: Term, query: Query) -> Search {
        let holds = run.builder.terms().not(goal);
        run.builder.step.actions.insert(place, Action::Check { holds, failure: Failure::unexplained() });
        let search = witness::search(self.model, &run.builder.step, &self.limits(query));
        run.builder.step.actions.remove(place);
        search
    }

    /// Modes that have no transition for inputs that another of the `live` modes accepts.
    fn gaps(&self, setting: &Setting, live: &[bool]) -> Vec<Diagnostic> {
        let contract = self.contract;
        if contract.modes.len() < 2 {
            return Vec::new();
        }
        let transitions = || contract.transitions.iter().filter(|t| live[t.from] && t.guard.admits(setting));
        let mut terms = contract.expressions.terms.clone();
        let mut accepted = vec![Term::FALSE; contract.modes.len()];
        transitions().for_each(|t| accepted[t.from] = terms.or(accepted[t.from], t.assumption.holds));
        let anywhere = terms.disjunction(accepted.iter().copied().collect::<BTreeSet<_>>());
        let (mut may_miss, mut watch) = (rustc_hash::FxHashMap::default(), Watch::new(self.overall));
        let mut suspects: Vec<usize> = (0..accepted.len()).filter(|&mode| live[mode]).collect();
        suspects.retain(|&mode| {
            *may_miss.entry(accepted[mode]).or_insert_with(|| {
                let refused = terms.not(accepted[mode]);
                let gap = terms.and(refused, anywhere);
                watch.look().is_ok() && !query::is_impossible(&terms, gap, &self.limits(Query::Values))
            })
        });
        if suspects.is_empty() {
            return Vec::new();
        }

        let mut run = self.free_run(setting);
        let covers: Vec<Term> =
            transitions().map(|t| run.monitor.value(&mut run.builder, t.assumption.holds)).collect();
        let covered = run.builder.terms().disjunction(covers.iter().copied());
        let in_gap = run.builder.terms().and(covered, run.monitor.view.released);
        let (active, mut warnings) = (run.monitor.view.active_before.clone(), Vec::new());
        while !suspects.is_empty() && warnings.len() < self.effort.searches() {
            let suspect_active = run.builder.terms().disjunction(suspects.iter().map(|&mode| active[mode]));
            let (goal, place) = (run.builder.terms().and(in_gap, suspect_active), run.release);
            let Search::Found(witness) = self.search(&mut run, place, goal, Query::Suspicious) else { break };
            let Some(position) = suspects.iter().position(|&mode| witness.ends_with(active[mode])) else { break };
            let mode = suspects.remove(position);
            let name = &contract.modes[mode].name;
            let own = transitions().find(|transition| transition.from == mode);
            let message = format!(
                "the mode `{name}` has no transition for inputs that other modes accept; they release `{}` for ever",
                contract.name
            );
            let mut warning = Diagnostic::warning(own.map_or(contract.modes[mode].span, |t| t.span), message);
            if let Some((other, _)) = transitions().zip(&covers).find(|(_, covers)| witness.ends_with(**covers)) {
                warning = warning
                    .with_related(other.assumption.span, format!("`{}` accepts them", contract.modes[other.from].name));
            }
            warnings.push(warning.with_help(witness.story));
        }
        warnings
    }

    /// A point where the assumption holds and no output can meet a guarantee.
    fn impasse(&self, setting: &Setting) -> Option<Diagnostic> {
        let mut run = self.free_run(setting);
        let escape = run.builder.exists(run.outputs, Term::TRUE, &self.limits(Query::Routine)).ok()?;
        // Mostly each guarantee can be met whenever its transition is enabled, which needs no search.
        let ways_out: BTreeSet<Term> = run.builder.terms().operands_of(Binary::Or, escape.holds).into_iter().collect();
        let is_way_out = |enabled: &Term| *enabled == Term::FALSE || ways_out.contains(enabled);
        if !escape.exact || run.monitor.view.enabled.iter().all(is_way_out) {
            return None;
        }
        let (stuck, place) = (run.builder.terms().not(escape.holds), run.outputs);
        let Search::Found(witness) = self.search(&mut run, place, stuck, Query::Routine) else { return None };
        let transitions = self.contract.transitions.iter().zip(&run.monitor.view.enabled);
        let mut guarantees =
            transitions.filter(|(_, enabled)| witness.ends_with(**enabled)).map(|(t, _)| t.guarantee.span);
        let message = format!(
            "`{}` can come to a point where its assumption holds but no output meets a guarantee",
            self.contract.name
        );
        let warning = Diagnostic::warning(guarantees.next()?, message);
        let warning =
            guarantees.take(4).fold(warning, |warning, span| warning.with_related(span, "nor can this be met"));
        Some(warning.with_help(witness.story))
    }
}
