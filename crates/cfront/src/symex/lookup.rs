//! The term for reading a large array at an index that varies.
//!
//! A write at such an index leaves `w == k ? v : old[k]` in each cell `k`. A read sees through that with the axiom of
//! read over write (McCarthy, "Towards a mathematical science of computation", 1962), which no checker could find in
//! thousands of cells.

use cagen_ir::{Binary, Op, Range, Term, Terms};
use rustc_hash::FxHashMap;

/// Fewer cells are read by a plain chain of comparisons.
const MANY: usize = 32;
/// Writes and branches that are looked through.
const MAX_LAYERS: usize = 64;
/// Each chain of comparisons costs as much as a plain read.
const MAX_CHAINS: usize = 2;

/// The condition `index == key && also`.
#[derive(Clone, Copy)]
struct Hit {
    index: Term,
    key: i128,
    also: Term,
}

impl Hit {
    fn of(terms: &Terms, condition: Term) -> Option<Hit> {
        let comparison = |term, also| match terms.op(term) {
            Op::Binary(Binary::Eq, index, key) => Some(Hit { index, key: terms.value(key)?, also }),
            _ => None,
        };
        match terms.op(condition) {
            Op::Binary(Binary::And, a, b) => comparison(b, a).or(comparison(a, b)),
            _ => comparison(condition, Term::TRUE),
        }
    }
}

/// The cells are `condition ? thens : rest`, as far as the cell that is read goes.
struct Layer {
    condition: Term,
    thens: Vec<Term>,
    rest: Vec<Term>,
}

struct Lookup<'a> {
    terms: &'a mut Terms,
    index: Term,
    /// The value that the index has for the first cell. It rises by 1 with each.
    first: i128,
    known: FxHashMap<Vec<Term>, Term>,
    layers: usize,
    chains: usize,
}

/// The one of `values` whose guard holds, if the guards compare one index with consecutive constants.
pub fn lookup(terms: &mut Terms, guards: &[Term], values: Vec<Term>) -> Option<Term> {
    let Hit { index, key: first, .. } = Hit::of(terms, *guards.first().filter(|_| guards.len() >= MANY)?)?;
    let is_in_row = |(&guard, key)| Hit::of(terms, guard).is_some_and(|hit| (hit.index, hit.key) == (index, key));
    guards.iter().zip(first..).all(is_in_row).then_some(())?;
    Lookup { terms, index, first, known: FxHashMap::default(), layers: 0, chains: 0 }.select(values)
}

impl Lookup<'_> {
    fn select(&mut self, values: Vec<Term>) -> Option<Term> {
        let is_uniform = values.iter().all(|&value| value == values[0]);
        if let Some(&known) = is_uniform.then(|| &values[0]).or_else(|| self.known.get(&values)) {
            return Some(known);
        }
        let result = match self.top_layer(&values) {
            Some(Layer { condition, thens, rest }) => {
                let (then, otherwise) = (self.select(thens)?, self.select(rest)?);
                self.terms.ite(condition, then, otherwise)
            }
            None => self.chain(&values)?,
        };
        self.known.insert(values, result);
        Some(result)
    }

    /// What the latest write or branch has done, if it has touched most of the cells.
    fn top_layer(&mut self, values: &[Term]) -> Option<Layer> {
        self.layers += 1;
        let (&newest, position) = values.iter().zip(0..).max().filter(|_| self.layers <= MAX_LAYERS)?;
        let Op::Ite(latest, ..) = self.terms.op(newest) else { return None };
        self.split(values, |_, _, condition| condition == latest)
            .map(|(layer, _)| Layer { condition: latest, ..layer })
            .or_else(|| self.write(values, Hit::of(self.terms, latest)?, position))
    }

    /// `hit` is the condition under which the cell at `position` is written.
    fn write(&mut self, values: &[Term], hit: Hit, position: i128) -> Option<Layer> {
        let is_written = |terms: &Terms, at: i128, condition| {
            Hit::of(terms, condition)
                .is_some_and(|own| (own.index, own.also, own.key - at) == (hit.index, hit.also, hit.key - position))
        };
        let (mut layer, touched) = self.split(values, is_written)?;
        let (lo, hi) = (touched[0], touched[touched.len() - 1]);
        (hi - lo + 1 == touched.len() as i128).then_some(())?;
        let written = layer.thens[lo as usize];
        layer.thens[..lo as usize].fill(written);
        layer.thens[hi as usize + 1..].fill(written);

        let distance = self.terms.constant(hit.key - position - self.first);
        let read = self.terms.binary(Binary::Add, self.index, distance);
        let is_inside = match touched.len() == values.len() {
            true => Term::TRUE,
            false => self.terms.in_range(self.index, Range { lo: self.first + lo, hi: self.first + hi }),
        };
        let is_same = self.terms.eq(hit.index, read);
        Some(Layer { condition: self.terms.conjunction([hit.also, is_same, is_inside]), ..layer })
    }

    /// Takes apart the values whose conditions belong to one layer, and also returns their positions.
    fn split(&self, values: &[Term], belongs: impl Fn(&Terms, i128, Term) -> bool) -> Option<(Layer, Vec<i128>)> {
        let mut touched = Vec::new();
        let sides = |(&value, position)| match self.terms.op(value) {
            Op::Ite(condition, then, otherwise) if belongs(self.terms, position, condition) => {
                touched.push(position);
                (then, otherwise)
            }
            _ => (value, value),
        };
        let (thens, rest) = values.iter().zip(0..).map(sides).unzip();
        (2 * touched.len() > values.len()).then_some((Layer { condition: Term::TRUE, thens, rest }, touched))
    }

    fn chain(&mut self, values: &[Term]) -> Option<Term> {
        self.chains += 1;
        let (&last, others) = values.split_last().filter(|_| self.chains <= MAX_CHAINS)?;
        Some(others.iter().enumerate().rev().fold(last, |rest, (position, &value)| {
            let key = self.terms.constant(self.first + position as i128);
            let is_this = self.terms.eq(self.index, key);
            self.terms.ite(is_this, value, rest)
        }))
    }
}
