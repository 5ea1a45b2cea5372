//! What one factor can do in a step.
//!
//! A contract is released only if none of its active modes has an enabled transition. So where modes that assume
//! different things can be active together, the product has to know the whole set (the subset construction).

use super::Factor;
use super::logic::Logic;
use cagen_declaration::Role;
use cagen_ir::Term;
use cagen_model::Setting;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// For one factor: the sets of modes that are tried, and the transitions that are compared within them.
const MAX_TRIED_SETS: usize = 4_000;

/// One factor by itself.
pub struct Automaton {
    /// Each is a set of the contract's modes.
    pub states: Vec<Vec<usize>>,
    pub initial: Vec<usize>,
    /// By state, and last for the factor once it is released.
    pub moves: Vec<Vec<Rc<Move>>>,
}

pub struct Move {
    pub kind: MoveKind,
    /// Some input of the factor is an output of the product.
    pub reads_outputs: bool,
    /// A state; none once the factor is released.
    pub target: Option<usize>,
    pub holds: Term,
    /// The part of `holds` that is about the factor's inputs.
    pub assumed: Term,
}

/// The numbers are those of the contract's transitions.
pub enum MoveKind {
    /// The transition is taken, with one of each list in `beside`, and with none in `without`.
    Take { transition: usize, beside: Vec<Vec<usize>>, without: Vec<usize> },
    /// The assumptions of all these fail.
    Release(Vec<usize>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Modes {
    /// In sets wherever that makes a difference.
    Together,
    /// One at a time, which lets the factor be released too early.
    Apart,
}

#[derive(Clone, Copy)]
struct Arrow {
    number: usize,
    to: usize,
    assumed: Term,
    taken: Term,
}

/// A move, with the modes that it leads to.
struct Way {
    kind: MoveKind,
    holds: Term,
    assumed: Term,
    modes: Vec<usize>,
}

impl Automaton {
    /// None if there are too many sets.
    pub fn new(
        logic: &mut Logic,
        index: usize,
        Factor { contract, .. }: &Factor,
        setting: &Setting,
        modes: Modes,
    ) -> Option<Automaton> {
        let (interface, mut import) = (logic.interface, logic.import(index, contract));
        let mut roles = contract.variables.iter().zip(&interface.places[index]);
        let reads_outputs = roles
            .any(|(it, place)| it.role == Role::Input && interface.signals[place.signal].variable.role == Role::Output);
        let mut leaving = vec![Vec::new(); contract.modes.len()];
        for (number, transition) in contract.transitions.iter().enumerate().filter(|(_, it)| it.guard.admits(setting)) {
            let [assumed, guaranteed] =
                [&transition.assumption, &transition.guarantee].map(|it| import.term(&mut logic.terms, it.holds));
            leaving[transition.from].push(Arrow {
                number,
                to: transition.to,
                assumed,
                taken: logic.terms.and(assumed, guaranteed),
            });
        }
        let in_sets = modes == Modes::Together && !assume_alike(logic, &leaving);
        let starts: Vec<usize> = (0..leaving.len()).filter(|&mode| contract.modes[mode].initial).collect();
        let mut states = if in_sets { vec![starts] } else { starts.into_iter().map(|mode| vec![mode]).collect() };
        let mut numbers: FxHashMap<Vec<usize>, usize> = states.iter().cloned().zip(0..).collect();
        let (initial, mut moves, mut tries) = ((0..states.len()).collect(), Vec::new(), MAX_TRIED_SETS);
        while let Some(state) = states.get(moves.len()) {
            tries = tries.checked_sub(state.len() - 1)?;
            let mut arrows: Vec<Arrow> = state.iter().flat_map(|&mode| &leaving[mode]).copied().collect();
            let (numbered, accepted) = (arrows.iter().map(|arrow| arrow.number).collect(), accepted(logic, &arrows));
            let refused = logic.terms.not(accepted);
            let release = Move {
                kind: MoveKind::Release(numbered),
                reads_outputs,
                target: None,
                holds: refused,
                assumed: refused,
            };
            arrows.retain(|arrow| logic.can_hold([arrow.taken]));
            let ways = if in_sets { joint_ways(logic, &arrows, &mut tries)? } else { single_ways(&arrows) };
            let taken = ways.into_iter().map(|Way { kind, holds, assumed, modes }| {
                let target = *numbers.entry(modes).or_insert_with_key(|modes| {
                    states.push(modes.clone());
                    states.len() - 1
                });
                Move { kind, reads_outputs, target: Some(target), holds, assumed }
            });
            moves.push(taken.chain(logic.can_hold([release.holds]).then_some(release)).map(Rc::new).collect());
        }
        let stay = Move {
            kind: MoveKind::Release(Vec::new()),
            reads_outputs,
            target: None,
            holds: Term::TRUE,
            assumed: Term::TRUE,
        };
        moves.push(vec![Rc::new(stay)]);
        Some(Automaton { states, initial, moves })
    }
}

fn accepted(logic: &mut Logic, arrows: &[Arrow]) -> Term {
    logic.terms.disjunction(arrows.iter().map(|arrow| arrow.assumed))
}

fn assume_alike(logic: &mut Logic, leaving: &[Vec<Arrow>]) -> bool {
    leaving.windows(2).all(|pair| {
        let [a, b] = [&pair[0], &pair[1]].map(|arrows| accepted(logic, arrows));
        let differ = logic.terms.ne(a, b);
        !logic.can_hold([differ])
    })
}

fn single_ways(arrows: &[Arrow]) -> Vec<Way> {
    let take = |transition| MoveKind::Take { transition, beside: Vec::new(), without: Vec::new() };
    arrows
        .iter()
        .map(|it| Way { kind: take(it.number), holds: it.taken, assumed: it.assumed, modes: vec![it.to] })
        .collect()
}

/// For each set of modes that the `arrows` can lead to at once, the ways to exactly that set.
fn joint_ways(logic: &mut Logic, arrows: &[Arrow], tries: &mut usize) -> Option<Vec<Way>> {
    let mut into = BTreeMap::<usize, Vec<Arrow>>::new();
    arrows.iter().for_each(|&arrow| into.entry(arrow.to).or_default().push(arrow));
    let entered: Vec<Term> =
        into.values().map(|arrows| logic.terms.disjunction(arrows.iter().map(|it| it.taken))).collect();
    if !overlap(logic, &entered) {
        return Some(single_ways(arrows));
    }
    let mut sets = vec![(Vec::new(), Term::TRUE)];
    for (&mode, &enters) in into.keys().zip(&entered) {
        *tries = tries.checked_sub(2 * sets.len())?;
        let avoids = logic.terms.not(enters);
        let both = |(set, holds): (Vec<usize>, Term)| {
            [([&set[..], &[mode]].concat(), logic.terms.and(holds, enters)), (set, logic.terms.and(holds, avoids))]
        };
        sets = sets.into_iter().flat_map(both).collect();
        sets.retain(|&(_, holds)| logic.can_hold([holds]));
    }
    let mut ways = Vec::new();
    for (set, exactly) in sets {
        let Some((first, others)) = set.split_first() else { continue };
        let beside: Vec<Vec<usize>> =
            others.iter().map(|mode| into[mode].iter().map(|it| it.number).collect()).collect();
        for arrow in &into[first] {
            *tries = tries.checked_sub(arrows.len())?;
            if logic.can_hold([arrow.taken, exactly]) {
                let rivals = arrows
                    .iter()
                    .filter(|other| !set.contains(&other.to) && logic.can_hold([arrow.taken, other.taken]));
                let without = rivals.map(|other| other.number).collect();
                let kind = MoveKind::Take { transition: arrow.number, beside: beside.clone(), without };
                let holds = logic.terms.and(arrow.taken, exactly);
                ways.push(Way { kind, holds, assumed: arrow.assumed, modes: set.clone() });
            }
        }
    }
    Some(ways)
}

/// Whether two of the `conditions` can hold at once. Halving them spares a question for each pair.
fn overlap(logic: &mut Logic, conditions: &[Term]) -> bool {
    let (left, right) = conditions.split_at(conditions.len() / 2);
    let halves = [left, right].map(|half| logic.terms.disjunction(half.iter().copied()));
    !left.is_empty() && (logic.can_hold(halves) || overlap(logic, left) || overlap(logic, right))
}
