//! What a guessed invariant may talk about: the registers, and terms over them that the system suggests.

use super::Level;
use crate::engine::Proof;
use crate::engine::concrete::Tape;
use crate::ir::{Binary, Op, Term, Terms};
use rustc_hash::FxHashSet;

const MAX_PREDICATES: usize = 48;
/// With more numbers than this, only those that the system compares are subtracted from each other.
const MAX_PAIRED: usize = 8;

pub struct Vocabulary {
    /// It has no lemmas.
    pub blank: Proof,
    /// The terms whose values are watched. The registers of the cone come first.
    pub features: Vec<Term>,
    /// The features that are comparisons.
    pub predicates: std::ops::Range<usize>,
    /// From here on, the features are sums and differences of registers.
    pub first_combination: usize,
}

impl Vocabulary {
    pub fn new(tape: &Tape, level: Level) -> Vocabulary {
        let mut blank = Proof::empty(tape.system, "guessed invariants");
        let registers = blank.registers(tape.cone);
        let mut features = registers.clone();
        let (mut definitions, mut predicates) = (Vec::new(), Vec::new());
        if level >= Level::PerMode {
            for next in [true, false] {
                let mut reading = Reading { terms: &mut blank.terms, definitions: &mut definitions };
                predicates.extend(reading.comparisons(tape, &registers, next));
            }
        }
        let mut seen: FxHashSet<Term> = features.iter().copied().collect();
        let mut is_new = |term: &Term| blank.terms.value(*term).is_none() && seen.insert(*term);
        features.extend(definitions.into_iter().filter(&mut is_new));
        let first_predicate = features.len();
        if level >= Level::Relational {
            // A comparison of two registers says more than one with a constant, which bounds cover.
            let is_plain = |&term: &Term| blank.terms.op(term).operands().any(|it| blank.terms.value(it).is_some());
            predicates.sort_by_key(is_plain);
            features.extend(predicates.into_iter().filter(is_new).take(MAX_PREDICATES));
        }
        let first_combination = features.len();
        if level >= Level::Relational {
            let combinations = combinations(&mut blank.terms, &registers, &features[first_predicate..]);
            features.extend(combinations.into_iter().filter(|&term| seen.insert(term)));
        }
        Vocabulary { blank, features, predicates: first_predicate..first_combination, first_combination }
    }
}

/// Rewrites terms of a step as terms over the state before it or after it.
struct Reading<'a> {
    terms: &'a mut Terms,
    /// Equations for registers whose next value depends on nothing but the next values of others.
    definitions: &'a mut Vec<Term>,
}

impl Reading<'_> {
    /// The comparisons of the step that read only the registers, or only their `next` values.
    fn comparisons(&mut self, tape: &Tape, registers: &[Term], next: bool) -> Vec<Term> {
        let source = &tape.system.terms;
        let mut holders = vec![None; source.count()];
        for (&index, &register) in tape.cone.registers.iter().zip(registers).rev() {
            let held = tape.system.registers[index];
            holders[if next { held.next } else { source.var(held.var) }.index()] = Some(register);
        }
        let mut copies: Vec<Option<Term>> = Vec::with_capacity(source.count());
        let mut comparisons = Vec::new();
        for term in source.all() {
            let built = self.build(source.op(term), &copies);
            if matches!(source.op(term), Op::Binary(Binary::Le | Binary::Eq, ..)) {
                comparisons.extend(built);
            }
            let holder = holders[term.index()].filter(|_| source.value(term).is_none());
            if let (Some(register), Some(value)) = (holder, built) {
                self.definitions.push(self.terms.eq(register, value));
            }
            let as_truth = |register| if source.is_bool(term) { self.terms.nonzero(register) } else { register };
            copies.push(holder.map(as_truth).or(built));
        }
        comparisons
    }

    fn build(&mut self, op: Op, copies: &[Option<Term>]) -> Option<Term> {
        op.operands().try_for_each(|operand| copies[operand.index()].map(drop))?;
        match op.map(|operand| copies[operand.index()].unwrap_or(operand)) {
            Op::Var(_) => None,
            Op::Not(condition) | Op::Ite(condition, ..) if !self.terms.is_bool(condition) => None,
            Op::Fit(word, a) => Some(self.terms.wrap(word, a)),
            op => self.terms.try_build(op),
        }
    }
}

fn combinations(terms: &mut Terms, registers: &[Term], predicates: &[Term]) -> Vec<Term> {
    let numbers: Vec<Term> = registers.iter().copied().filter(|&register| !terms.is_bool(register)).collect();
    let mut wanted = Vec::new();
    for &predicate in predicates {
        match terms.op(predicate) {
            Op::Binary(Binary::Le | Binary::Eq, a, b) if terms.value(a).or(terms.value(b)).is_none() => {
                wanted.push((Binary::Sub, a, b));
            }
            _ => {}
        }
    }
    if numbers.len() <= MAX_PAIRED {
        for (index, &a) in numbers.iter().enumerate() {
            wanted.extend(numbers[..index].iter().flat_map(|&b| [(Binary::Sub, a, b), (Binary::Add, a, b)]));
        }
    }
    wanted.into_iter().filter_map(|(op, a, b)| terms.try_binary(op, a, b)).collect()
}
