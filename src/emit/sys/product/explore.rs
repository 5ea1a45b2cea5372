//! The modes and transitions of a product, from the initial modes on. A combination of transitions is kept unless the
//! solver shows that no values of the wires, and no past, let all of them be taken at once.

use super::interface::{Interface, Place};
use super::{Factor, Unique};
use crate::declaration::Role;
use crate::engine::Limits;
use crate::ir::{Import, Term, Terms};
use crate::model::{Read, Setting, question};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

const MAX_TRANSITIONS: usize = 20_000;
/// The clauses of the factors that are tried for the transitions, or that become a part of one.
const MAX_CLAUSES: usize = 1_000_000;
/// For the solver, on one combination: about 10 ms.
const EFFORT: u64 = 10_000_000;
/// A mode of each factor; none once it is released.
type Modes = Vec<Option<usize>>;

pub struct Automaton {
    /// The initial ones come first.
    pub modes: Vec<String>,
    pub initial: usize,
    pub edges: Vec<Edge>,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// By factor.
    pub moves: Vec<Rc<Move>>,
}

/// What one factor does in a step.
pub struct Move {
    pub kind: MoveKind,
    /// Some input of the factor is an output of the product.
    pub reads_outputs: bool,
    target: Option<usize>,
    holds: Term,
}

pub enum MoveKind {
    Take(usize),
    /// The assumptions of all these transitions fail.
    Release(Vec<usize>),
}

pub fn explore(factors: &[Factor], interface: &Interface, setting: &Setting) -> Result<Automaton, String> {
    let too_large =
        || format!("the product is over the limit of {MAX_TRANSITIONS} transitions or {MAX_CLAUSES} clauses");
    let mut logic = Logic {
        interface,
        terms: Terms::default(),
        cells: Default::default(),
        known: Default::default(),
        fuel: MAX_CLAUSES,
    };
    let moves: Vec<_> = factors.iter().enumerate().map(|(index, factor)| logic.moves(index, factor, setting)).collect();
    let neighbours = logic.neighbours(&moves);
    let mut found: Vec<Modes> = vec![Vec::new()];
    for factor in factors {
        let modes = factor.contract.modes.iter().enumerate();
        let mut starts: Vec<_> = modes.filter(|(_, mode)| mode.initial).map(|(index, _)| Some(index)).collect();
        let last = starts.pop().flatten();
        if found.len() * (starts.len() + 1) > MAX_TRANSITIONS.min(MAX_CLAUSES / factors.len()) {
            return Err(too_large());
        }
        let others = starts.iter().flat_map(|&start| found.iter().map(move |modes| [modes, &[start][..]].concat()));
        let others: Vec<Modes> = others.collect();
        found.iter_mut().for_each(|modes| modes.push(last));
        found.splice(0..0, others);
    }
    let mut numbers: FxHashMap<Modes, usize> = found.iter().cloned().zip(0..).collect();
    let (initial, mut edges, mut from) = (found.len(), Vec::new(), 0);
    while let Some(modes) = found.get(from) {
        let options = modes.iter().zip(&moves).map(|(mode, moves)| &moves[mode.unwrap_or(moves.len() - 1)][..]);
        let combinations = logic.combinations(&options.collect::<Vec<_>>(), &neighbours);
        for moves in combinations.filter(|new| edges.len() + new.len() <= MAX_TRANSITIONS).ok_or_else(too_large)? {
            let to = *numbers.entry(moves.iter().map(|it| it.target).collect()).or_insert_with_key(|modes| {
                found.push(modes.clone());
                found.len() - 1
            });
            edges.push(Edge { from, to, moves });
        }
        from += 1;
    }
    let mut names = Unique::default();
    let modes = found.iter().map(|modes| {
        let words =
            modes.iter().zip(factors).map(|(mode, it)| mode.map_or("released", |mode| &it.contract.modes[mode].name));
        names.fresh(if modes.is_empty() { "always".to_owned() } else { words.collect::<Vec<_>>().join("_") })
    });
    Ok(Automaton { modes: modes.collect(), initial, edges })
}

struct Logic<'a> {
    interface: &'a Interface,
    terms: Terms,
    /// By signal, cell and steps ago.
    cells: FxHashMap<(usize, usize, usize), Term>,
    known: FxHashMap<Term, bool>,
    fuel: usize,
}

impl Logic<'_> {
    fn cell(&mut self, signal: usize, cell: usize, steps_ago: usize) -> Term {
        let declared = &self.interface.signals[signal];
        // The past of an output that repeats another signal may start with other values.
        if let (Some(source), 0) = (declared.sources.get(cell), steps_ago) {
            return self.cell(source.signal, source.cell, source.delayed.into());
        }
        *self.cells.entry((signal, cell, steps_ago)).or_insert_with(|| {
            let ty = &declared.variable.ty.scalar;
            let values = if declared.variable.role == Role::Ghost { ty.word().range() } else { ty.values() };
            let var = self.terms.new_var(ty.word());
            self.terms.clamp(self.terms.var(var), values.lo, values.hi)
        })
    }

    /// By mode, and last for the factor once it is released.
    fn moves(&mut self, index: usize, Factor { contract, .. }: &Factor, setting: &Setting) -> Vec<Vec<Rc<Move>>> {
        let (interface, from, reads) = (self.interface, &contract.expressions.terms, &contract.expressions.reads);
        let places = &interface.places[index];
        let mut import = Import::new(from);
        for (var, &Read { variable, cell, steps_ago }) in from.vars().zip(reads) {
            let Place { signal, cell: bound } = places[variable];
            import.bind(var, self.cell(signal, bound.unwrap_or(cell), steps_ago));
        }
        let is_output = |place: &Place| interface.signals[place.signal].variable.role == Role::Output;
        let reads_outputs =
            contract.variables.iter().zip(places).any(|(it, place)| it.role == Role::Input && is_output(place));
        let mut leaving = vec![Vec::new(); contract.modes.len() + 1];
        for (number, transition) in contract.transitions.iter().enumerate().filter(|(_, it)| it.guard.admits(setting)) {
            leaving[transition.from].push(number);
        }
        let by_mode = leaving.into_iter().map(|numbers| {
            let (mut moves, mut assumed) = (Vec::new(), Term::FALSE);
            for &number in &numbers {
                let transition = &contract.transitions[number];
                let [assumption, guarantee] =
                    [&transition.assumption, &transition.guarantee].map(|it| import.term(&mut self.terms, it.holds));
                assumed = self.terms.or(assumed, assumption);
                moves.push(Move {
                    kind: MoveKind::Take(number),
                    reads_outputs,
                    target: Some(transition.to),
                    holds: self.terms.and(assumption, guarantee),
                });
            }
            let holds = self.terms.not(assumed);
            moves.push(Move { kind: MoveKind::Release(numbers), reads_outputs, target: None, holds });
            moves.into_iter().filter(|it| self.can_hold(it.holds)).map(Rc::new).collect()
        });
        by_mode.collect()
    }

    /// For each factor, the earlier ones that were the last to mention one of its signals.
    fn neighbours(&self, moves: &[Vec<Vec<Rc<Move>>>]) -> Vec<BTreeSet<usize>> {
        let mut latest = FxHashMap::default();
        let by_factor = moves.iter().enumerate().map(|(factor, moves)| {
            let vars = self.terms.vars_in(moves.iter().flatten().map(|it| it.holds));
            vars.into_iter().filter_map(|var| latest.insert(var, factor)).collect()
        });
        by_factor.collect()
    }

    /// One of the `options` of each factor, in all ways that can hold together; none once the fuel has run out.
    fn combinations(&mut self, options: &[&[Rc<Move>]], neighbours: &[BTreeSet<usize>]) -> Option<Vec<Vec<Rc<Move>>>> {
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
            let near = neighbours[depth].iter().map(|&factor| chosen(factor).holds);
            let fits = options[depth].len() == 1 || self.can_all_hold(near.chain([option.holds]));
            tried[depth] += 1;
            tried.extend(fits.then_some(0));
        }
        candidates.retain(|moves| self.can_all_hold(moves.iter().map(|it| it.holds)));
        Some(candidates)
    }

    fn can_all_hold(&mut self, goals: impl Iterator<Item = Term>) -> bool {
        let all = self.terms.conjunction(goals);
        self.can_hold(all)
    }

    fn can_hold(&mut self, goal: Term) -> bool {
        let limits = || Limits { effort: Some(EFFORT), ..Limits::default() };
        *self.known.entry(goal).or_insert_with(|| !question::is_impossible(&self.terms, goal, &limits()))
    }
}
