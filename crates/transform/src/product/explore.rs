//! The modes and transitions of a product, from the initial modes on. A combination of moves is kept unless the
//! solver shows that no values of the wires, and no past, let all of them be made at once.

use super::interface::Interface;
use super::logic::Logic;
use super::moves::{self, Modes, Move};
use super::{Factor, Unique};
use cagen_ir::Term;
use cagen_model::Setting;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

const MAX_TRANSITIONS: usize = 20_000;
/// The clauses of the factors that are tried for the transitions, or that become a part of one.
const MAX_CLAUSES: usize = 1_000_000;

/// A state of each factor; none once it is released.
type States = Vec<Option<usize>>;

pub struct Automaton {
    /// The initial ones come first.
    pub modes: Vec<String>,
    /// For each factor and each of its modes, the names of the product's modes in which it is active.
    pub active_in: Vec<Vec<Vec<String>>>,
    pub initial: usize,
    pub edges: Vec<Edge>,
    /// False if it lets an instance be released while another of its active modes could go on.
    pub is_exact: bool,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// By factor.
    pub moves: Vec<Rc<Move>>,
    /// It assumes nothing, and guarantees what its moves assume. Transitions that cannot be taken are left out, so a
    /// mode may need one such edge: their inputs have to violate the product, and must not release it.
    pub accepts_all: bool,
}

/// The product is exact unless only the weaker one is within the limits.
pub fn explore(factors: &[Factor], interface: &Interface, setting: &Setting) -> Result<Automaton, String> {
    let mut logic = Logic::new(interface);
    for modes in [Modes::Together, Modes::Apart] {
        let parts =
            factors.iter().enumerate().map(|(index, it)| moves::Automaton::new(&mut logic, index, it, setting, modes));
        let Some(parts) = parts.collect::<Option<Vec<_>>>() else { continue };
        if let Some(product) = Explorer::new(&mut logic, &parts).multiply(factors, &parts) {
            return Ok(Automaton { is_exact: modes == Modes::Together, ..product });
        }
        if parts.iter().flat_map(|part| &part.states).all(|state| state.len() == 1) {
            break;
        }
    }
    Err(format!("the product is over the limit of {MAX_TRANSITIONS} transitions or {MAX_CLAUSES} clauses"))
}

fn initial_states(parts: &[moves::Automaton]) -> Option<Vec<States>> {
    let mut found: Vec<States> = vec![Vec::new()];
    for part in parts {
        let mut starts: Vec<_> = part.initial.iter().copied().map(Some).collect();
        let last = starts.pop().flatten();
        if found.len() * (starts.len() + 1) > MAX_TRANSITIONS.min(MAX_CLAUSES / parts.len()) {
            return None;
        }
        let others = starts.iter().flat_map(|&start| found.iter().map(move |states| [states, &[start][..]].concat()));
        let others: Vec<States> = others.collect();
        found.iter_mut().for_each(|states| states.push(last));
        found.splice(0..0, others);
    }
    Some(found)
}

fn name(states: &States, factors: &[Factor], parts: &[moves::Automaton]) -> String {
    let words = states.iter().zip(factors).zip(parts).map(|((state, factor), part)| {
        let Some(state) = state else { return "released".to_owned() };
        part.states[*state]
            .iter()
            .map(|&mode| factor.contract.modes[mode].name.as_str())
            .collect::<Vec<_>>()
            .join("_and_")
    });
    if states.is_empty() { "always".to_owned() } else { words.collect::<Vec<_>>().join("_") }
}

struct Explorer<'l, 'a> {
    logic: &'l mut Logic<'a>,
    /// For each factor, the earlier ones that were the last to mention one of its signals.
    neighbours: Vec<BTreeSet<usize>>,
    /// Factors of different groups share no signal, so the solver is asked about each group by itself.
    groups: Vec<Vec<usize>>,
    fuel: usize,
}

impl<'l, 'a> Explorer<'l, 'a> {
    fn new(logic: &'l mut Logic<'a>, parts: &[moves::Automaton]) -> Self {
        let (mut latest, mut sets, mut neighbours) = (FxHashMap::default(), UnionFind::new(parts.len()), Vec::new());
        for (factor, part) in parts.iter().enumerate() {
            let vars = logic.terms.vars_in(part.moves.iter().flatten().map(|it| it.holds));
            let near: BTreeSet<usize> = vars.into_iter().filter_map(|var| latest.insert(var, factor)).collect();
            near.iter().for_each(|&other| _ = sets.union(factor, other));
            neighbours.push(near);
        }
        let mut groups = vec![Vec::new(); parts.len()];
        sets.into_labeling().into_iter().enumerate().for_each(|(factor, set)| groups[set].push(factor));
        // A move can be made by itself, or it would not be listed.
        groups.retain(|group| group.len() > 1);
        Explorer { logic, neighbours, groups, fuel: MAX_CLAUSES }
    }

    /// None past a limit.
    fn multiply(&mut self, factors: &[Factor], parts: &[moves::Automaton]) -> Option<Automaton> {
        let mut found = initial_states(parts)?;
        let mut numbers: FxHashMap<States, usize> = found.iter().cloned().zip(0..).collect();
        let (initial, mut edges, mut from) = (found.len(), Vec::new(), 0);
        while let Some(states) = found.get(from) {
            let options =
                states.iter().zip(parts).map(|(state, part)| &part.moves[state.unwrap_or(part.states.len())][..]);
            let combinations = self.combinations(&options.collect::<Vec<_>>());
            let combinations = combinations.filter(|new| edges.len() + new.len() <= MAX_TRANSITIONS)?;
            let mut accepts_all = self.may_refuse_inputs(&combinations);
            for moves in combinations {
                let to = *numbers.entry(moves.iter().map(|it| it.target).collect()).or_insert_with_key(|states| {
                    found.push(states.clone());
                    found.len() - 1
                });
                edges.push(Edge { from, to, moves, accepts_all: std::mem::take(&mut accepts_all) });
            }
            from += 1;
        }
        let mut names = Unique::default();
        let modes: Vec<String> = found.iter().map(|states| names.fresh(name(states, factors, parts))).collect();
        let mut active_in: Vec<_> = factors.iter().map(|it| vec![Vec::new(); it.contract.modes.len()]).collect();
        for (states, name) in found.iter().zip(&modes) {
            for ((state, part), lists) in states.iter().zip(parts).zip(&mut active_in) {
                state.iter().flat_map(|&state| &part.states[state]).for_each(|&mode| lists[mode].push(name.clone()));
            }
        }
        Some(Automaton { modes, active_in, initial, edges, is_exact: true })
    }

    /// Whether some inputs may meet the assumption of none of these transitions.
    fn may_refuse_inputs(&mut self, transitions: &[Vec<Rc<Move>>]) -> bool {
        let terms = &mut self.logic.terms;
        let assumed =
            |moves: &Vec<Rc<Move>>| terms.conjunction(moves.iter().filter(|it| !it.reads_outputs).map(|it| it.assumed));
        let assumptions: BTreeSet<Term> = transitions.iter().map(assumed).collect();
        let refusals: Vec<Term> = assumptions.into_iter().map(|it| terms.not(it)).collect();
        self.logic.can_hold(refusals)
    }

    /// One of the `options` of each factor, in all ways that can hold together; none once the fuel has run out.
    fn combinations(&mut self, options: &[&[Rc<Move>]]) -> Option<Vec<Vec<Rc<Move>>>> {
        let mut candidates: Vec<Vec<Rc<Move>>> = Vec::new();
        // For each factor so far, how many of its options have been tried.
        let mut tried = vec![0];
        while let Some(&next) = tried.last() {
            let depth = tried.len() - 1;
            let chosen = |factor: usize| &options[factor][tried[factor] - 1];
            self.fuel = self.fuel.checked_sub(if depth == options.len() { depth } else { 1 })?;
            let Some(option) = options.get(depth).and_then(|options| options.get(next)) else {
                candidates.extend((depth == options.len()).then(|| (0..depth).map(|it| chosen(it).clone()).collect()));
                tried.pop().filter(|_| candidates.len() <= MAX_TRANSITIONS)?;
                continue;
            };
            // Most options that fail do so against a neighbour, which is a small question and a recurring one.
            let near = self.neighbours[depth].iter().map(|&factor| chosen(factor).holds);
            let fits = options[depth].len() == 1 || self.logic.can_hold(near.chain([option.holds]));
            tried[depth] += 1;
            tried.extend(fits.then_some(0));
        }
        candidates.retain(|moves| {
            self.groups.iter().all(|group| self.logic.can_hold(group.iter().map(|&it| moves[it].holds)))
        });
        Some(candidates)
    }
}
