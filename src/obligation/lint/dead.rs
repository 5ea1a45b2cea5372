//! Modes and transitions that no run reaches.

use super::witness::Search;
use super::{Linter, Query};
use crate::declaration::Role;
use crate::diagnostic::Diagnostic;
use crate::ir::Term;
use crate::model::{Setting, Transition, query};
use crate::obligation::Watch;
use rustc_hash::FxHashMap;

/// One dead transition can cut off many modes.
const MAX_DEAD_MODES_SHOWN: usize = 10;

impl Linter<'_> {
    /// The warnings, and which modes may be reached. The transitions of all variants are taken together: that
    /// only adds runs, and keeps quiet about a mode that just some variants use.
    pub(super) fn dead_parts(&self) -> (Vec<Diagnostic>, Vec<bool>) {
        let contract = self.contract;
        let mut causes = self.contradictions();
        self.refute_by_past(&mut causes);
        let live = self.reachable(&causes);

        let mut warnings = Vec::new();
        for (transition, cause) in contract.transitions.iter().zip(&causes).filter(|(t, _)| live[t.from]) {
            let (from, to) = (&contract.modes[transition.from].name, &contract.modes[transition.to].name);
            let message = format!("no run of `{}` takes this transition `{from} -> {to}`", contract.name);
            warnings.extend(cause.map(|cause| Diagnostic::warning(transition.span, message).with_help(cause)));
        }
        for (index, mode) in
            contract.modes.iter().enumerate().filter(|(index, _)| !live[*index]).take(MAX_DEAD_MODES_SHOWN)
        {
            let cause = match contract.transitions.iter().any(|t| t.to == index && t.from != index) {
                true => "it is not initial, and no transition into it is ever taken",
                false => "it is not initial, and no other mode has a transition into it",
            };
            let message = format!("no run of `{}` reaches the mode `{}`", contract.name, mode.name);
            warnings.push(Diagnostic::warning(mode.span, message).with_help(cause));
        }
        (warnings, live)
    }

    /// By transition: why no values at all satisfy it.
    fn contradictions(&self) -> Vec<Option<&'static str>> {
        let mut terms = self.contract.expressions.terms.clone();
        let both: Vec<Term> =
            self.contract.transitions.iter().map(|t| terms.and(t.assumption.holds, t.guarantee.holds)).collect();
        let limits = self.limits(Query::Values);
        let (mut known, mut watch) = (FxHashMap::default(), Watch::new(self.overall));
        let mut never = |term| {
            *known.entry(term).or_insert_with(|| watch.look().is_ok() && query::is_impossible(&terms, term, &limits))
        };
        let cause = |(transition, both): (&Transition, Term)| match never(both) {
            false => None,
            true if never(transition.assumption.holds) => Some("no values meet its assumption"),
            true => Some("no values meet both its assumption and its guarantee"),
        };
        self.contract.transitions.iter().zip(both).map(cause).collect()
    }

    /// Adds the transitions that only fit a past that no run has.
    fn refute_by_past(&self, causes: &mut [Option<&'static str>]) {
        let (contract, live) = (self.contract, self.reachable(causes));
        let expressions = &contract.expressions;
        let reads_past = |term| {
            let mut reads = expressions.terms.vars_in([term]).into_iter().map(|var| expressions.reads[var.index()]);
            reads.any(|read| read.steps_ago > 0 || contract.variables[read.variable].role == Role::Ghost)
        };
        let candidates =
            contract.transitions.iter().enumerate().filter(|(index, t)| live[t.from] && causes[*index].is_none());
        let (likely, others): (Vec<_>, Vec<_>) = candidates.partition(|(_, t)| reads_past(t.assumption.holds));
        // A guarantee can nearly always follow the past, so only a thorough look asks about those.
        let others =
            others.into_iter().filter(|(_, t)| self.effort == super::Effort::Thorough && reads_past(t.guarantee.holds));
        let mut open: Vec<usize> = likely.into_iter().chain(others).map(|(index, _)| index).rev().collect();
        if open.is_empty() {
            return;
        }
        let every_variant = Setting::default();
        let mut run = self.free_run(&every_variant);
        let mut watch = Watch::new(self.overall);
        for _ in 0..self.effort.searches() {
            let Some(index) = open.pop().filter(|_| watch.look().is_ok()) else { break };
            let (taken, end) = (run.monitor.view.taken[index], run.builder.step.actions.len());
            match self.search(&mut run, end, taken, Query::Routine) {
                Search::Found(witness) => open.retain(|&other| !witness.taken[other]),
                Search::Impossible => {
                    causes[index] = Some("no run gets here with a past that meets its assumption and guarantee")
                }
                Search::Open => {}
            }
        }
    }

    fn reachable(&self, causes: &[Option<&str>]) -> Vec<bool> {
        let modes = &self.contract.modes;
        let mut successors = vec![Vec::new(); modes.len()];
        let usable = self.contract.transitions.iter().zip(causes).filter(|(_, cause)| cause.is_none());
        usable.for_each(|(transition, _)| successors[transition.from].push(transition.to));
        let mut live: Vec<bool> = modes.iter().map(|mode| mode.initial).collect();
        let mut pending: Vec<usize> = (0..modes.len()).filter(|&mode| live[mode]).collect();
        while let Some(mode) = pending.pop() {
            pending.extend(successors[mode].iter().filter(|&&next| !std::mem::replace(&mut live[next], true)));
        }
        live
    }
}
