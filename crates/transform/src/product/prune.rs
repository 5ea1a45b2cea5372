//! Drops the modes of a product that no run reaches because of what its clauses remember.

use super::explore::Automaton;
use cagen_engine::Limits;
use cagen_model::{ContractId, Selection};
use cagen_obligation::{Action, Step};
use cagen_source::Sources;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

/// For the checker, on one question: about 0.2 s.
const EFFORT: u64 = 200_000_000;
/// The questions times the product's transitions.
const MAX_WORK: usize = 50_000;

/// `text` is a model with `automaton` as its only contract. A mode goes only if the checker proves it unreachable.
/// Returns whether any did.
pub fn unreachable_modes(automaton: &mut Automaton, text: &str) -> bool {
    let Some(is_reached) = reached(automaton, text).filter(|reached| reached.contains(&false)) else { return false };
    let mut loses_an_edge = vec![false; is_reached.len()];
    automaton.edges.iter().for_each(|edge| loses_an_edge[edge.from] |= !is_reached[edge.to]);
    for edge in automaton.edges.iter_mut().filter(|edge| is_reached[edge.to]) {
        edge.accepts_all |= std::mem::take(&mut loses_an_edge[edge.from]);
    }
    let mut kept = 0..;
    let numbers: Vec<_> = is_reached.iter().map(|&is_reached| if is_reached { kept.next() } else { None }).collect();
    automaton
        .edges
        .retain_mut(|edge| numbers[edge.from].zip(numbers[edge.to]).map(|ends| (edge.from, edge.to) = ends).is_some());
    let mut is_reached = is_reached.into_iter();
    automaton.modes.retain(|_| is_reached.next() == Some(true));
    let kept: FxHashSet<&String> = automaton.modes.iter().collect();
    automaton.active_in.iter_mut().flatten().for_each(|names| names.retain(|name| kept.contains(name)));
    true
}

/// Asks for a run into a mode that no run has entered yet, until there is none.
fn reached(automaton: &Automaton, text: &str) -> Option<Vec<bool>> {
    let mut is_reached: Vec<bool> = (0..automaton.modes.len()).map(|mode| mode < automaton.initial).collect();
    if !is_reached.contains(&false) {
        return None;
    }
    let mut sources = Sources::default();
    let file = sources.add(Path::new("product"), text);
    let model = cagen_model::load_source(sources, file, &Default::default()).ok()?;
    let step = cagen_obligation::monitoring(&model, ContractId(0), &Selection::default()).ok()?;
    let names = model.contracts[0].modes.iter().map(|mode| mode.name.as_str());
    let entered: FxHashMap<_, _> = names.zip(step.monitors[0].active_after.iter().copied()).collect();
    let entered: Vec<_> = automaton.modes.iter().map(|mode| entered[mode.as_str()]).collect();
    let limits = Limits { effort: Some(EFFORT), ..Limits::default() };
    for _ in 0..MAX_WORK / automaton.edges.len() {
        let mut query: Step = step.clone();
        let new = entered.iter().zip(&is_reached).filter(|(_, is_reached)| !**is_reached).map(|(&term, _)| term);
        let any = query.terms.disjunction(new);
        let Some(Action::Check { holds, failure }) = query.actions.pop() else { return None };
        let engaged = query.terms.not(step.monitors[0].released);
        let alive = query.terms.and(engaged, holds);
        query.actions.push(Action::Assume { holds: alive, meaning: String::new() });
        query.actions.push(Action::Check { holds: query.terms.not(any), failure });
        let found = cagen_obligation::find_violation(&model, &query, Default::default(), &limits).ok()?;
        let Some(run) = found else { return Some(is_reached) };
        let mut replay = run.expansion.replay();
        let Ok(()) = replay.play(&run.trace, |_, _, _| Ok::<_, std::convert::Infallible>(()));
        is_reached.iter_mut().zip(&entered).for_each(|(is_reached, &term)| *is_reached |= replay.holds(term));
    }
    None
}
