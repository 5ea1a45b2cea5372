//! The modes and transitions of a product, from the initial modes on. A combination of transitions is kept unless the
//! solver shows that no values of the wires, and no past, let all of them be taken at once.

use super::interface::{Interface, Place};
use super::{Factor, Unique};
use crate::declaration::Role;
use crate::engine::{self, Limits, Satisfiable};
use crate::ir::{Import, Op, Term, Terms};
use crate::model::{Read, Setting};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub const MAX_TRANSITIONS: usize = 20_000;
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
    /// Its assumption reads the present value of one of the product's outputs.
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
    let too_large = || format!("the product is over the limit of {MAX_TRANSITIONS} transitions");
    let mut logic = Logic { interface, terms: Terms::default(), cells: Default::default(), known: Default::default() };
    let moves: Vec<_> = factors.iter().enumerate().map(|(index, factor)| logic.moves(index, factor, setting)).collect();
    let mut found: Vec<Modes> = vec![Vec::new()];
    for factor in factors {
        let modes = factor.contract.modes.iter().enumerate();
        let mut starts: Vec<_> = modes.filter(|(_, mode)| mode.initial).map(|(index, _)| Some(index)).collect();
        let last = starts.pop().flatten();
        if found.len() * (starts.len() + 1) > MAX_TRANSITIONS {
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
        for moves in
            logic.combinations(&options.collect::<Vec<_>>(), MAX_TRANSITIONS - edges.len()).ok_or_else(too_large)?
        {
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
        let mut is_late: Vec<bool> =
            places.iter().map(|it| interface.signals[it.signal].variable.role == Role::Output).collect();
        let reads_late = |is_late: &[bool], term| {
            from.vars_in([term])
                .iter()
                .any(|var| reads[var.index()].steps_ago == 0 && is_late[reads[var.index()].variable])
        };
        for ghost in &contract.ghosts {
            is_late[ghost.variable] = ghost.reads_output || reads_late(&is_late, ghost.next);
        }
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
                    reads_outputs: reads_late(&is_late, transition.assumption.holds),
                    target: Some(transition.to),
                    holds: self.terms.and(assumption, guarantee),
                });
            }
            let (reads_outputs, holds) = (moves.iter().any(|it| it.reads_outputs), self.terms.not(assumed));
            moves.push(Move { kind: MoveKind::Release(numbers), reads_outputs, target: None, holds });
            moves.into_iter().filter(|it| self.can_hold(it.holds)).map(Rc::new).collect()
        });
        by_mode.collect()
    }

    /// One of the `options` of each factor, in all ways that can hold together; none if there are more than `limit`.
    fn combinations(&mut self, options: &[&[Rc<Move>]], limit: usize) -> Option<Vec<Vec<Rc<Move>>>> {
        let mut combinations = Vec::new();
        // For each factor so far: the next option to try, and what those before it demand.
        let mut path = vec![(0, Term::TRUE)];
        while let Some(&(next, before)) = path.last() {
            let depth = path.len() - 1;
            let Some(option) = options.get(depth).and_then(|options| options.get(next)) else {
                if depth == options.len() && self.can_hold(before) {
                    combinations
                        .push(path.iter().zip(options).map(|(at, options)| options[at.0 - 1].clone()).collect());
                }
                if combinations.len() > limit {
                    return None;
                }
                path.pop();
                continue;
            };
            path[depth].0 += 1;
            let all = self.terms.and(before, option.holds);
            if options[depth].len() == 1 || (self.fits(&path, options, option.holds) && self.can_hold(all)) {
                path.push((0, all));
            }
        }
        Some(combinations)
    }

    /// Most options that fail do so against the factor before them, which is a smaller question and a recurring one.
    fn fits(&mut self, path: &[(usize, Term)], options: &[&[Rc<Move>]], holds: Term) -> bool {
        path.len().checked_sub(2).is_none_or(|previous| {
            let both = self.terms.and(options[previous][path[previous].0 - 1].holds, holds);
            self.can_hold(both)
        })
    }

    fn can_hold(&mut self, goal: Term) -> bool {
        *self.known.entry(goal).or_insert_with(|| {
            // The solver's work grows with the arena, so it gets one with the goal alone.
            let (mut alone, mut copies) = (Terms::default(), FxHashMap::default());
            for term in self.terms.cone([goal]) {
                let op = match self.terms.op(term) {
                    Op::Var(var) => Op::Var(alone.new_var(self.terms.word(var))),
                    op => op.map(|operand| copies[&operand]),
                };
                copies.insert(term, alone.build(op));
            }
            let limits = Limits { effort: Some(EFFORT), ..Limits::default() };
            !matches!(engine::satisfy(&alone, copies[&goal], &limits), Satisfiable::No)
        })
    }
}
