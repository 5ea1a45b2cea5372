//! Modes that have no transition for inputs that another mode accepts. Such inputs release the contract for ever, which
//! is mostly a forgotten self-loop.

use super::{Linter, Query, Question};
use crate::Watch;
use cagen_ir::Term;
use cagen_model::{Setting, Transition};
use cagen_source::Diagnostic;
use itertools::Itertools;
use rustc_hash::FxHashMap;

impl Linter<'_> {
    /// Only the `live` modes count.
    pub(super) fn gaps(&mut self, setting: &Setting, live: &[bool]) -> Vec<Diagnostic> {
        let contract = self.contract;
        if contract.modes.len() < 2 {
            return Vec::new();
        }
        let transitions: Vec<_> =
            contract.transitions.iter().filter(|t| live[t.from] && t.guard.admits(setting)).collect();
        let mut suspects = self.modes_that_may_refuse(&transitions, live);
        if suspects.is_empty() {
            return Vec::new();
        }

        let mut run = self.free_run(setting);
        let covers: Vec<Term> =
            transitions.iter().map(|t| run.monitor.value(&mut run.builder, t.assumption.holds)).collect();
        let covered = run.builder.terms().disjunction(covers.iter().copied());
        let in_gap = run.builder.terms().and(covered, run.monitor.view.released);
        let (active, mut warnings) = (run.monitor.view.active_before.clone(), Vec::new());
        while !suspects.is_empty() {
            if warnings.len() == self.effort.searches() {
                self.found.is_skimmed = true;
                break;
            }
            let suspect_active = run.builder.terms().disjunction(suspects.iter().map(|&mode| active[mode]));
            let (goal, place) = (run.builder.terms().and(in_gap, suspect_active), run.release);
            let search = self.search(&mut run, place, goal, Query::Gap);
            let Ok(Some(witness)) = search.map_err(|cause| self.give_up(Question::Gaps, cause)) else { break };
            let position = suspects.iter().position(|&mode| witness.ends_with(active[mode]));
            let mode = suspects.remove(position.expect("the goal has a suspect active"));
            let message = format!(
                "the mode `{}` has no transition for inputs that other modes accept; they release `{}` for ever",
                contract.modes[mode].name, contract.name
            );
            let own = transitions.iter().find(|transition| transition.from == mode);
            let mut warning = Diagnostic::warning(own.map_or(contract.modes[mode].span, |t| t.span), message);
            if let Some((other, _)) = transitions.iter().zip(&covers).find(|(_, covers)| witness.ends_with(**covers)) {
                let label = format!("`{}` accepts them", contract.modes[other.from].name);
                warning = warning.with_related(other.assumption.span, label);
            }
            warnings.push(warning.with_help(witness.story));
        }
        warnings
    }

    /// All `live` modes but those that are shown to accept, after any past, whatever another mode accepts.
    fn modes_that_may_refuse(&self, transitions: &[&Transition], live: &[bool]) -> Vec<usize> {
        let mut terms = self.contract.expressions.terms.clone();
        let mut accepted = vec![Term::FALSE; live.len()];
        transitions.iter().for_each(|t| accepted[t.from] = terms.or(accepted[t.from], t.assumption.holds));
        let anywhere = terms.disjunction(accepted.iter().copied().sorted_unstable().dedup());
        let (mut known, mut watch) = (FxHashMap::default(), Watch::new(self.overall));
        let may_refuse = |&mode: &usize| {
            *known.entry(accepted[mode]).or_insert_with(|| {
                let refused = terms.not(accepted[mode]);
                let gap = terms.and(refused, anywhere);
                watch.look().and_then(|()| self.can_hold(&terms, gap)).unwrap_or(true)
            })
        };
        (0..live.len()).filter(|&mode| live[mode]).filter(may_refuse).collect()
    }
}
