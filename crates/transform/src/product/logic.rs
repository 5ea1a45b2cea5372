//! The instances' clauses as terms over the product's signals, in any past.

use super::interface::{Interface, Place, SignalKind};
use cagen_declaration::Role;
use cagen_engine::{Limits, Satisfiable};
use cagen_ir::{Import, Term, Terms};
use cagen_model::{Contract, Read};
use rustc_hash::FxHashMap;

/// In ticks. Each question gets the first, and up to the second from a reserve that all questions share.
const FREE_EFFORT: u64 = 30_000;
const MAX_EFFORT: u64 = 10_000_000;
const RESERVE: u64 = 400_000_000;
/// After so many questions that it left open, the solver is asked no more.
const MAX_OPEN_QUERIES: usize = 500;

pub struct Logic<'a> {
    pub interface: &'a Interface,
    pub terms: Terms,
    /// By signal, cell and steps ago.
    cells: FxHashMap<(usize, usize, usize), Term>,
    known: FxHashMap<Term, bool>,
    reserve: u64,
    open_queries: usize,
}

impl<'a> Logic<'a> {
    pub fn new(interface: &'a Interface) -> Logic<'a> {
        Logic {
            interface,
            terms: Terms::default(),
            cells: FxHashMap::default(),
            known: FxHashMap::default(),
            reserve: RESERVE,
            open_queries: 0,
        }
    }

    /// Carries the terms of a factor's `contract` over.
    pub fn import<'c>(&mut self, factor: usize, contract: &'c Contract) -> Import<'c> {
        let (from, reads) = (&contract.expressions.terms, &contract.expressions.reads);
        let mut import = Import::new(from);
        for (var, &Read { variable, cell, steps_ago }) in from.vars().zip(reads) {
            let Place { signal, cell: bound } = self.interface.places[factor][variable];
            import.bind(var, self.cell(signal, bound.unwrap_or(cell), steps_ago));
        }
        import
    }

    fn cell(&mut self, signal: usize, cell: usize, steps_ago: usize) -> Term {
        let declared = &self.interface.signals[signal];
        if declared.kind == SignalKind::Constant {
            return self.terms.constant(declared.variable.initial[0]);
        }
        // The past of an output that repeats another signal may start with other values.
        if let (Some(source), 0) = (declared.sources.get(cell), steps_ago) {
            return self.cell(source.signal, source.cell, source.delayed.into());
        }
        *self.cells.entry((signal, cell, steps_ago)).or_insert_with(|| {
            let ty = declared.variable.ty.cell(cell);
            let values = if declared.variable.role == Role::Ghost { ty.word().range() } else { ty.values() };
            let var = self.terms.new_var(ty.word());
            self.terms.clamp(self.terms.var(var), values.lo, values.hi)
        })
    }

    /// True unless the solver shows otherwise.
    pub fn can_hold(&mut self, goals: impl IntoIterator<Item = Term>) -> bool {
        let goal = self.terms.conjunction(goals);
        *self.known.entry(goal).or_insert_with(|| {
            if self.open_queries == MAX_OPEN_QUERIES {
                return goal != Term::FALSE;
            }
            let limits = Limits { effort: Some(MAX_EFFORT.min(FREE_EFFORT + self.reserve)), ..Limits::default() };
            let (answer, ticks) = cagen_engine::satisfy_counting(&self.terms, goal, &limits);
            self.reserve = self.reserve.saturating_sub(ticks.saturating_sub(FREE_EFFORT));
            self.open_queries += usize::from(matches!(answer, Satisfiable::Unknown));
            !matches!(answer, Satisfiable::No)
        })
    }
}
