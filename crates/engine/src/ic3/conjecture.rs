//! Conjectures about steps that count, such as a parser's `buffer[at++] = byte; if (at == length) …`. This is loop
//! acceleration, as in Frohn, "A Calculus for Modular Loop Acceleration" (2020), used only to guess lemmas.
//!
//! IC3 blocks `at >= 1024` in each frame anew, since no short run gets there, and would need 1,024 frames to meet the
//! test of `length`. But the states one step before that cube have the test in them. If the step repeats, each
//! inequality about them moves at a fixed rate, and a sum in which two rates cancel holds in all rounds: `at >= 1023`
//! and `length - at >= 2` give `length >= 1025`.

use crate::solver::Form;

/// An inequality that moves faster is taken for one about a register that is assigned, and does not count.
const MAX_RATE: i128 = 16;
const MAX_GUESSES: usize = 8;

/// Sets of states that are likely to be unreachable if the states `before` a step are. All forms are at most 0, and
/// `moves` has what the step adds to each register.
pub fn in_any_round(before: Vec<Form>, moves: &[i128]) -> Vec<Vec<Form>> {
    let rate = |form: &Form| {
        let add = |sum: i128, &(slot, factor): &(usize, i128)| sum.checked_add(moves.get(slot)?.checked_mul(factor)?);
        form.entries.iter().try_fold(0, add).filter(|rate| (-MAX_RATE..=MAX_RATE).contains(rate))
    };
    let rated: Vec<(i128, Form)> = before.into_iter().filter_map(|form| Some((rate(&form)?, form))).collect();
    let with = |sign| rated.iter().filter(move |(rate, _)| rate.signum() == sign);
    if with(-1).next().is_none() {
        return Vec::new();
    }
    // An inequality that earlier rounds would break may be the test that ends the count.
    let tests = with(-1).map(|(_, form)| form.clone());
    let sums = with(1).flat_map(|up| with(-1).filter_map(|down| Form::sum(&[(&up.1, -down.0), (&down.1, up.0)], 0)));
    let guesses = tests.chain(sums).filter(|form| !form.entries.is_empty()).take(MAX_GUESSES).map(Some);
    let beside_steady = |guess| with(0).map(|(_, form)| form.clone()).chain(guess).collect();
    std::iter::once(None).chain(guesses).map(beside_steady).collect()
}
