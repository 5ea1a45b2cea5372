//! The abstractions of buffers: against exhaustive search on short ones, and on long ones through the whole program.

use crate::common::Sandbox;
use crate::random::{explore, seeds};
use cagen_engine::{Limits, Outcome, Stage, check_with};
use cagen_ir::{Binary, Gate, GateKind, Register, System, Term, Terms, Word};
use fastrand::Rng;

const CELL: Word = Word::BOOL;

/// A ring with a running sum, beside a chain of delays. Each choice has a right answer, which is the likeliest.
fn ring(seed: u64) -> System {
    let (mut rng, mut terms) = (Rng::with_seed(seed), Terms::default());
    let mut slip = |right: i128| right + if rng.u8(..9) == 0 { [-1, 1][rng.usize(..2)] } else { 0 };
    let (length, goes_down, can_pause, can_clear) =
        (3 + seed as i128 % 2, seed.is_multiple_of(3), seed.is_multiple_of(5), seed.is_multiple_of(7));
    let mut variables = |count, word| -> Vec<_> { (0..count).map(|_| terms.new_var(word)).collect() };
    let (inputs, cells, delays) =
        (variables(3, Word::BOOL), variables(length, CELL), variables(slip(length).max(3), CELL));
    let (index, total) = (variables(1, Word::unsigned(3))[0], variables(1, Word::signed(4))[0]);
    let [x, at, sum] = [inputs[0], index, total].map(|var| terms.var(var));
    let runs = if can_pause { terms.var(inputs[1]) } else { Term::TRUE };
    let clears = if can_clear { terms.var(inputs[2]) } else { Term::FALSE };
    let moved = |terms: &mut Terms, by: i128| {
        let (by, size) = (terms.constant(by + length), terms.constant(length));
        let further = terms.binary(Binary::Add, at, by);
        terms.binary(Binary::Rem, further, size)
    };
    let selects = |terms: &mut Terms, index, position: usize| {
        let position = terms.constant(position as i128);
        terms.eq(index, position)
    };
    let (tap, mut read) = (moved(&mut terms, slip(0)), terms.var(cells[cells.len() - 1]));
    for (position, &cell) in cells.iter().enumerate().rev().skip(1) {
        let is_there = selects(&mut terms, tap, position);
        read = terms.ite(is_there, terms.var(cell), read);
    }
    let mut registers = Vec::new();
    let mut update = |terms: &mut Terms, var, initial, condition, value, cleared| {
        let (kept, value) = (terms.var(var), terms.wrap(terms.word(var), value));
        let next = terms.ite(condition, value, kept);
        registers.push(Register { var, initial, next: terms.ite(clears, cleared, next) });
    };
    for (position, &cell) in cells.iter().enumerate() {
        let is_there = selects(&mut terms, at, position);
        let is_written = terms.and(runs, is_there);
        update(&mut terms, cell, 0, is_written, x, x);
    }
    let first = slip(0).abs();
    for (position, &delay) in delays.iter().enumerate() {
        let newer = position.checked_sub(1).map_or(x, |newer| terms.var(delays[newer]));
        update(&mut terms, delay, first, runs, newer, x);
    }
    let (next_index, change) =
        (moved(&mut terms, slip(if goes_down { -1 } else { 1 })), terms.binary(Binary::Sub, x, read));
    let (next_sum, size) = (terms.binary(Binary::Add, sum, change), terms.constant(slip(length)));
    let full = terms.binary(Binary::Mul, x, size);
    update(&mut terms, index, 0, runs, next_index, at);
    update(&mut terms, total, slip(0), runs, next_sum, full);
    let most = terms.constant(slip(length));
    let (is_late, is_small) = (terms.eq(read, terms.var(delays[delays.len() - 1])), terms.le(next_sum, most));
    let gates = vec![Gate { kind: GateKind::Check, holds: if seed % 4 < 2 { is_late } else { is_small } }];
    System { terms, inputs, registers, gates }
}

#[test]
fn a_proof_without_the_cells_holds_with_them() {
    let (mut proved, mut violated) = ([0; 2], 0);
    for seed in seeds(80) {
        let (system, limits) = (ring(seed), Limits { effort: Some(20_000_000), ..Limits::default() });
        match (check_with(&system, &[Stage::Buffers], &limits), explore(&system).is_ok()) {
            (Outcome::Proved(_), true) => proved[usize::from(seed % 4 < 2)] += 1,
            (Outcome::Violated { .. }, false) => violated += 1,
            (Outcome::Unknown(_), is_safe) => violated += usize::from(!is_safe),
            (outcome, _) => panic!("seed {seed}: {outcome:?}"),
        }
    }
    assert!(proved.iter().all(|&count| count >= 8) && violated >= 8, "{proved:?} and {violated}");
}

fn model(contract: &str, state: &str, body: &str) -> Sandbox {
    let ports = "input x : uint16  output y : uint16";
    let reactor = format!("reactor R {{ {ports}  state buf : uint16[1000], {state}  contract C {{= {body} =}} }}");
    Sandbox::with_model(&format!("contract C {{ {ports}  {contract} }}\n{reactor}"))
}

#[test]
fn a_long_average_is_proved_and_its_proof_is_kept() {
    let body = "total += x - buf[i]; buf[i] = x; if (++i == 1000) i = 0; y = total / 1000;";
    let sandbox = model("s -> s :: x <= 4095 ==> y <= 4095", "i : uint16, total : int32", body);
    for is_cached in [false, true] {
        let found = sandbox.verify(&["-o", "out"]).exits(0).obligation("PO_R_fulfills_C");
        assert_eq!((&found["certified"], &found["checkers"][0]["cached"]), (&false.into(), &is_cached.into()));
        assert!(found["checkers"][0]["detail"].as_str().unwrap().ends_with("the sum and bounds of each buffer"));
    }
    assert!(!sandbox.list("out").iter().any(|file| file.contains(".proof.")));
}

#[test]
fn a_long_delay_is_proved_only_if_it_is_right() {
    let delay = |steps| {
        let body = "y = buf[(i + 700) % 1000]; buf[i] = x; i = i ? i - 1 : 999;";
        model(&format!("invariant late : y = old(x, {steps})"), "i : uint16", body).verify(&[])
    };
    delay(700).exits(0);
    delay(701).exits(1);
}

#[test]
fn a_running_sum_is_matched_with_that_of_its_contract() {
    let contract = "ghost sum : int32 := 0 next old(sum) + x - old(x, 1000)  invariant mean : y = sum / 1000";
    let body = "total += x - buf[i]; buf[i] = x; i = (i + 1) % 1000; y = total / 1000;";
    model(contract, "i : uint16, total : int32", body).verify(&[]).exits(0);
}

#[test]
fn a_failure_that_needs_a_full_buffer_is_found() {
    let body = "total += x - buf[i]; buf[i] = x; i = (i + 1) % 1000; y = total / 999;";
    let finished = model("s -> s :: x <= 4095 ==> y <= 4095", "i : uint16, total : int32", body).verify(&[]).exits(1);
    assert!(finished.obligation("PO_R_fulfills_C")["steps"].as_u64() >= Some(1000));
}
