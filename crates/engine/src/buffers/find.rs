//! Guesses which registers are the cells of a buffer. A guess counts only if their next values parse as a [`Layer`].

use super::layer::{Layer, Selection};
use crate::cone::Cone;
use cagen_ir::{Op, Register, System, Term, Terms, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Shorter buffers stay as they are, beside a longer one.
pub const LONG: usize = 64;
const MIN_CELLS: usize = 3;
/// How far into a register's next value a store or a shift is looked for.
const MAX_VISITED: usize = 24;
/// A chain of delays may begin with so many registers that are not like the rest.
const MAX_ODD_LINKS: usize = 3;

pub struct Buffer {
    /// No register is in two buffers.
    pub cells: Vec<Term>,
    /// Those of all cells.
    pub word: Word,
    pub initial: i128,
    pub next: Layer,
}

/// Those that the gates depend on.
pub fn buffers(system: &System) -> Vec<Buffer> {
    let terms = &system.terms;
    let registers: Vec<Register> =
        Cone::of(system, []).registers.iter().map(|&index| system.registers[index]).collect();
    let (mut taken, mut buffers) = (FxHashSet::default(), Vec::new());
    for group in arrays(terms, &registers).into_iter().chain(chains(terms, &registers)) {
        let parsed = (0..=MAX_ODD_LINKS).find_map(|odd| parse(terms, group.get(odd..)?));
        if let Some(buffer) = parsed.filter(|buffer| buffer.cells.iter().all(|&cell| taken.insert(cell))) {
            buffers.push(buffer);
        }
    }
    let longest = buffers.iter().map(|buffer| buffer.cells.len()).max().unwrap_or(0);
    buffers.retain(|buffer| buffer.cells.len() >= longest.min(LONG));
    buffers
}

fn parse(terms: &Terms, group: &[Register]) -> Option<Buffer> {
    let kind = |register: &Register| (terms.word(register.var), register.initial);
    let (word, initial) = kind(group.first().filter(|_| group.len() >= MIN_CELLS)?);
    (word.bits <= 64 && group.iter().all(|register| kind(register) == (word, initial))).then_some(())?;
    let (cells, nexts): (Vec<_>, Vec<_>) = group.iter().map(|it| (terms.var(it.var), it.next)).unzip();
    Some(Buffer { next: Layer::parse(terms, &cells, 0, &nexts)?, cells, word, initial })
}

/// A term and those that it chooses among.
pub fn branches(terms: &Terms, root: Term) -> impl Iterator<Item = Term> {
    let mut pending = vec![root];
    let next = move || {
        let term = pending.pop()?;
        if let Op::Ite(_, then, otherwise) = terms.op(term) {
            // The value that is stored can be a long read, so it comes last.
            pending.insert(0, then);
            pending.push(otherwise);
        }
        Some(term)
    };
    std::iter::from_fn(next).take(MAX_VISITED)
}

/// Registers that take one value when one index is 0, 1, 2 and so on.
fn arrays(terms: &Terms, registers: &[Register]) -> Vec<Vec<Register>> {
    let mut stores = BTreeMap::<_, BTreeMap<i128, Vec<Register>>>::new();
    for &register in registers {
        let mut seen = Vec::new();
        for branch in branches(terms, register.next) {
            let Op::Ite(condition, value, _) = terms.op(branch) else { continue };
            for (at, position) in Selection::readings(terms, condition) {
                let store = (at.guard, at.index, value);
                if !seen.contains(&store) {
                    seen.push(store);
                    stores.entry(store).or_default().entry(position).or_default().push(register);
                }
            }
        }
    }
    // Several arrays can store the same.
    let nth = |cells: &BTreeMap<i128, Vec<Register>>, nth: usize| -> Vec<Register> {
        (0..).map_while(|position| cells.get(&position)?.get(nth).copied()).collect()
    };
    let groups =
        stores.values().flat_map(|cells| (0..).map(|it| nth(cells, it)).take_while(|it| it.len() >= MIN_CELLS));
    groups.collect()
}

/// Registers of which each can take the value of the one before.
fn chains(terms: &Terms, registers: &[Register]) -> Vec<Vec<Register>> {
    let mut takers: FxHashMap<Term, Vec<Register>> = FxHashMap::default();
    for &register in registers {
        let is_other = |&term: &Term| matches!(terms.op(term), Op::Var(var) if var != register.var);
        branches(terms, register.next)
            .filter(is_other)
            .for_each(|source| takers.entry(source).or_default().push(register));
    }
    let place = |register: &Register| register.var.index();
    // Where a value goes to several registers, the chain goes on in the one that is declared beside it.
    let follower = |register: &Register| {
        let takers = takers.get(&terms.var(register.var))?;
        takers.iter().copied().find(|it| place(it).abs_diff(place(register)) == 1).or(takers.first().copied())
    };
    let followers: FxHashSet<usize> = registers.iter().filter_map(follower).map(|it| place(&it)).collect();
    let mut seen = FxHashSet::default();
    let chain = |&head: &Register| {
        std::iter::successors(Some(head), follower).take_while(|it| seen.insert(place(it))).collect()
    };
    registers.iter().filter(|it| !followers.contains(&place(it))).map(chain).collect()
}
