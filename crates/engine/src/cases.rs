//! Case splitting: divides an induction step into one query for each value of an array's index or for each mode of an
//! automaton.
//!
//! With a known index, reading and writing a cell are plain copies, and with a known mode most transitions vanish.
//! Rewriting then proves what a solver would have to rediscover for every cell or mode.

use super::Proof;
use super::cone::Cone;
use cagen_ir::{Binary, Op, Range, System, Term, Terms};
use rustc_hash::FxHashMap;

const MIN_MODES: usize = 4;
const MIN_CHOICES: usize = 12;
const MIN_CELLS: usize = 4;
const MAX_CELLS: usize = 4096;
/// How far into a register's next value the condition of a write is looked for.
const MAX_VISITED: usize = 16;

/// Ranges that registers lie in.
pub type Case = Vec<(usize, Range)>;

/// Cases that cover all states. A lemma that `is_bdd` is not split by index, since it has its cases in it.
pub fn cases(system: &System, cone: &Cone, proof: &Proof, is_bdd: bool) -> Box<dyn Iterator<Item = Case>> {
    if !is_bdd
        && let Some(cases) = by_index(system, cone)
        && proof.lemmas.iter().any(|&lemma| relates_cells(&proof.terms, lemma))
    {
        return Box::new(cases.into_iter());
    }
    let flags = proof.lemmas.iter().filter_map(|&lemma| alternatives(&proof.terms, lemma)).max_by_key(Vec::len);
    let mut flags = flags.filter(|flags| flags.len() >= MIN_MODES).unwrap_or_default();
    flags.sort_unstable();
    // One case for each flag being the first that is set, and one for all being clear.
    Box::new((0..=flags.len()).map(move |first| {
        let clear = flags[..first].iter().map(|&flag| (flag, Range::point(0)));
        clear.chain(flags.get(first).map(|&flag| (flag, Range::point(1)))).collect()
    }))
}

/// Whether the proof looks like a decision diagram of the reachable states.
pub fn is_bdd(proof: &Proof) -> bool {
    let is_choice = |&term: &Term| matches!(proof.terms.op(term), Op::Ite(..) | Op::Binary(Binary::Or, ..));
    matches!(proof.lemmas[..], [only] if proof.terms.cone([only]).into_iter().filter(is_choice).count() >= MIN_CHOICES)
}

/// Whether the lemma reads many cells. Bounds on single cells are as easy to prove without cases.
fn relates_cells(terms: &Terms, lemma: Term) -> bool {
    let is_cell = |&term: &Term| matches!(terms.op(term), Op::Var(_)) && !terms.is_bool(term);
    terms.cone([lemma]).into_iter().filter(is_cell).count() > MIN_CELLS
}

/// The registers of a lemma that is a disjunction of flags.
fn alternatives(terms: &Terms, lemma: Term) -> Option<Vec<usize>> {
    let flag = |(term, holds): (Term, bool)| match terms.op(term) {
        Op::Var(var) if !holds && terms.is_bool(term) => Some(var.index()),
        _ => None,
    };
    terms.conjuncts(lemma, false).into_iter().map(flag).collect()
}

fn by_index(system: &System, cone: &Cone) -> Option<Vec<Case>> {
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
    let Some((index, cells @ MIN_CELLS..=MAX_CELLS)) = index else { return None };
    let read = terms.cone([index]);
    let is_read = |&register: &usize| read.binary_search(&terms.var(system.registers[register].var)).is_ok();
    let [register] = cone.registers.iter().copied().filter(is_read).collect::<Vec<_>>()[..] else { return None };
    let all = terms.word(system.registers[register].var).range();
    let cells = cells as i128;
    let points = (0..cells).map(Range::point);
    let outside = [Range { lo: i128::MIN, hi: -1 }, Range { lo: cells, hi: i128::MAX }];
    Some(points.chain(outside).filter_map(|range| range.intersect(all)).map(|range| vec![(register, range)]).collect())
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
