//! Splits a step into cases, one for each value of an array's index.
//!
//! With a known index, reading and writing a cell are plain copies, and rewriting alone proves what a solver would
//! have to rediscover for every cell.

use super::cone::Cone;
use crate::ir::{Binary, Op, Range, System, Term, Terms};
use rustc_hash::FxHashMap;

const MIN_CELLS: usize = 4;
const MAX_CELLS: usize = 4096;
/// How far into a register's next value the condition of a write is looked for.
const MAX_VISITED: usize = 16;

/// A register, and a range that it lies in.
pub type Case = Option<(usize, Range)>;

/// Cases that cover all states.
pub fn cases(system: &System, cone: &Cone) -> Vec<Case> {
    let terms = &system.terms;
    let mut writes: FxHashMap<Term, usize> = FxHashMap::default();
    for register in cone.registers.iter().map(|&index| system.registers[index]) {
        if terms.word(register.var).bits > 1
            && let Some(index) = selecting_term(terms, register.next, terms.var(register.var))
        {
            *writes.entry(index).or_default() += 1;
        }
    }
    let index = writes.into_iter().max_by_key(|&(term, cells)| (cells, term));
    let Some((index, cells @ MIN_CELLS..=MAX_CELLS)) = index else { return vec![None] };
    let read = terms.cone([index]);
    let is_read = |&register: &usize| read.binary_search(&terms.var(system.registers[register].var)).is_ok();
    let [register] = cone.registers.iter().copied().filter(is_read).collect::<Vec<_>>()[..] else { return vec![None] };
    let all = terms.word(system.registers[register].var).range();
    let cells = cells as i128;
    let points = (0..cells).map(Range::point);
    let outside = [Range { lo: i128::MIN, hi: -1 }, Range { lo: cells, hi: i128::MAX }];
    points.chain(outside).filter_map(|range| range.intersect(all)).map(|range| Some((register, range))).collect()
}

/// The term whose equality with a constant decides whether the cell keeps its value.
fn selecting_term(terms: &Terms, next: Term, cell: Term) -> Option<Term> {
    let mut pending = vec![next];
    for _ in 0..MAX_VISITED {
        match terms.op(pending.pop()?) {
            Op::Binary(Binary::Eq, index, constant) if terms.value(constant).is_some() => return Some(index),
            Op::Ite(condition, then, otherwise) if otherwise == cell => pending.extend([condition, then]),
            Op::Ite(_, then, otherwise) => pending.extend([then, otherwise]),
            Op::Binary(Binary::And, a, b) => pending.extend([a, b]),
            _ => {}
        }
    }
    None
}
