//! Modes and transitions that no run reaches.

use super::initial::mark_reachable;
use super::{Effort, Linter, Query, Question};
use crate::Watch;
use cagen_engine::Stop;
use cagen_ir::Term;
use cagen_model::{Setting, Transition};
use cagen_source::Diagnostic;
use rustc_hash::FxHashMap;

/// One dead transition can cut off many modes, and the first few tell the story.
const MAX_DEAD_MODES_SHOWN: usize = 10;

impl Linter<'_> {
    /// Warns of them, and tells which modes may be reached. The transitions of all variants are taken together: that
    /// only adds runs, and keeps quiet about a mode that just some variants use.
    pub(super) fn dead_parts(&mut self) -> Vec<bool> {
        let contract = self.contract;
        let mut causes = self.contradictions();
        self.refute_by_past(&mut causes);
        let live = self.reachable(&causes);

        let mut warnings = Vec::from_iter(self.accidental_starts(&self.successors(&causes)));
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
        self.found.warnings.extend(warnings);
        live
    }

    /// By transition: why no values at all satisfy it.
    fn contradictions(&mut self) -> Vec<Option<&'static str>> {
        let contract = self.contract;
        let mut terms = contract.expressions.terms.clone();
        let both: Vec<Term> =
            contract.transitions.iter().map(|t| terms.and(t.assumption.holds, t.guarantee.holds)).collect();
        let (mut known, mut watch) = (FxHashMap::default(), Watch::new(self.overall));
        let mut never = |term| {
            let answer = *known.entry(term).or_insert_with(|| watch.look().and_then(|()| self.can_hold(&terms, term)));
            answer.map_err(|stop| self.give_up(Question::DeadParts, stop)) == Ok(false)
        };
        let cause = |(transition, both): (&Transition, Term)| match never(both) {
            false => None,
            true if never(transition.assumption.holds) => Some("no values meet its assumption"),
            true => Some("no values meet both its assumption and its guarantee"),
        };
        contract.transitions.iter().zip(both).map(cause).collect()
    }

    /// Adds to `causes` the transitions that some values satisfy, but only with values of `old` or ghosts that no run has.
    fn refute_by_past(&mut self, causes: &mut [Option<&'static str>]) {
        let (contract, live) = (self.contract, self.reachable(causes));
        let candidates =
            contract.transitions.iter().enumerate().filter(|(index, t)| live[t.from] && causes[*index].is_none());
        let (likely, others): (Vec<_>, Vec<_>) = candidates.partition(|(_, t)| self.reads_past(t.assumption.holds));
        // Some output nearly always meets a guarantee that reads the past, so only a thorough look asks about those.
        let others =
            others.into_iter().filter(|(_, t)| self.effort == Effort::Thorough && self.reads_past(t.guarantee.holds));
        let mut open: Vec<usize> = likely.into_iter().chain(others).map(|(index, _)| index).rev().collect();
        if open.is_empty() {
            return;
        }
        let every_variant = Setting::default();
        let mut run = self.free_run(&every_variant);
        let (mut watch, mut searches) = (Watch::new(self.overall), 0..self.effort.searches());
        while let Some(index) = open.pop() {
            if let Err(stop) = watch.look().and(searches.next().ok_or(Stop::Effort)) {
                return self.give_up(Question::DeadParts, stop);
            }
            let (taken, end) = (run.monitor.view.taken[index], run.builder.step.actions.len());
            match self.search(&mut run, end, taken, Query::Routine) {
                Ok(Some(witness)) => open.retain(|&other| !witness.taken[other]),
                Ok(None) => {
                    causes[index] = Some("no run gets here with a past that meets its assumption and guarantee")
                }
                Err(cause) => self.give_up(Question::DeadParts, cause),
            }
        }
    }

    /// By mode, over the transitions that are not known to be dead.
    fn successors(&self, causes: &[Option<&str>]) -> Vec<Vec<usize>> {
        let mut successors = vec![Vec::new(); self.contract.modes.len()];
        let usable = self.contract.transitions.iter().zip(causes).filter(|(_, cause)| cause.is_none());
        usable.for_each(|(transition, _)| successors[transition.from].push(transition.to));
        successors
    }

    fn reachable(&self, causes: &[Option<&str>]) -> Vec<bool> {
        let (modes, successors) = (&self.contract.modes, self.successors(causes));
        let mut live = vec![false; modes.len()];
        for start in (0..modes.len()).filter(|&mode| modes[mode].initial) {
            mark_reachable(&successors, start, &mut live);
        }
        live
    }
}
