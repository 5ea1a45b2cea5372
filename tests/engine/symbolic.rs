//! What the search with decision diagrams does only on systems that are too large for the random tests.

use cagen_engine::{Limits, Outcome, Stage, check_with};
use cagen_ir::{Binary, Gate, GateKind, Register, System, Term, Terms, Word};

const INT: Word = Word::signed(32);

/// `count` may fall by 1 in each step until it is -900, and `trail` adds it up modulo 64. The check is that `count`
/// differs from `forbidden`. Nothing compares the registers with a constant that would show how many bits they need.
fn descent(forbidden: i128) -> System {
    let mut terms = Terms::default();
    let [count, trail, falls] = [INT, INT, Word::BOOL].map(|word| terms.new_var(word));
    let [count_now, trail_now, falls_now] = [count, trail, falls].map(|var| terms.var(var));
    let [floor, forbidden, mask] = [-900, forbidden, 63].map(|value| terms.constant(value));
    let [above_floor, allowed] = [floor, forbidden].map(|value| {
        let difference = terms.binary(Binary::Xor, count_now, value);
        terms.ne(difference, Term::FALSE)
    });
    let fall = terms.and(falls_now, above_floor);
    let (lower, sum) = (terms.binary(Binary::Sub, count_now, fall), terms.binary(Binary::Add, trail_now, count_now));
    let registers = vec![
        Register { var: count, initial: 0, next: terms.wrap(INT, lower) },
        Register { var: trail, initial: 0, next: terms.and(sum, mask) },
    ];
    let gates = [allowed, terms.le(trail_now, mask)].map(|holds| Gate { kind: GateKind::Check, holds }).to_vec();
    System { terms, inputs: vec![falls], registers, gates }
}

#[test]
fn a_deep_trace_is_shortest_after_widening_registers_and_dropping_nodes() {
    match check_with(&descent(-900), &[Stage::BddReach], &Limits::default()) {
        Outcome::Violated { trace, gate: 0, .. } => assert_eq!(trace.length(), 901),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_deep_proof_passes_the_recheck() {
    let outcome = check_with(&descent(-901), &[Stage::BddReach], &Limits::default());
    assert!(matches!(outcome, Outcome::Proved(_)), "{outcome:?}");
}
