//! What stands between a stage's finding and a verdict: the recheck, the replay and the limits.

use cagen_engine::{Evidence, Limits, Outcome, Proof, Stop, check, key, recheck, replay, simplify};
use cagen_ir::{Binary, FoldedTrace, Gate, GateKind, Range, Register, System, Term, Terms, Trace, Word};
use std::sync::atomic::Ordering;

const BYTE: Word = Word::unsigned(8);

/// `count` goes up by an input of 0 or 1 and starts again after 9; `last` is its value a step ago. The check is that
/// `last` differs from `forbidden`.
fn counter(forbidden: i128) -> System {
    let mut terms = Terms::default();
    let [count, last, input] = [BYTE; 3].map(|word| terms.new_var(word));
    let [count_now, last_now, input_now] = [count, last, input].map(|var| terms.var(var));
    let [nine, forbidden] = [9, forbidden].map(|value| terms.constant(value));
    let (sum, is_nine) = (terms.binary(Binary::Add, count_now, input_now), terms.eq(count_now, nine));
    let raised = terms.wrap(BYTE, sum);
    let registers = vec![
        Register { var: count, initial: 0, next: terms.ite(is_nine, Term::FALSE, raised) },
        Register { var: last, initial: 0, next: count_now },
    ];
    let gates = vec![
        Gate { kind: GateKind::Assume, holds: terms.le(input_now, Term::TRUE) },
        Gate { kind: GateKind::Check, holds: terms.ne(last_now, forbidden) },
    ];
    System { terms, inputs: vec![input], registers, gates }
}

/// Lemmas that confine the registers of [`counter`].
fn bounds(ranges: &[(i128, i128)], depth: usize) -> Proof {
    let mut terms = Terms::default();
    let vars = [BYTE; 2].map(|word| terms.new_var(word));
    let lemma = |(var, &(lo, hi))| terms.in_range(terms.var(var), Range { lo, hi });
    let lemmas = vars.into_iter().zip(ranges).map(lemma).collect();
    Proof { terms, lemmas, depth, ..Proof::default() }
}

fn objection(system: &System, proof: &Proof) -> String {
    recheck(system, proof, &Limits::default()).err().unwrap_or_default()
}

fn trace(inputs: &[i128]) -> FoldedTrace {
    Trace { steps: inputs.iter().map(|&input| vec![input]).collect() }.into()
}

#[test]
fn the_recheck_accepts_proofs() {
    assert_eq!(objection(&counter(20), &bounds(&[(0, 9), (0, 9)], 1)), "");
    assert_eq!(objection(&counter(20), &bounds(&[(0, 9)], 2)), "");
}

#[test]
fn the_recheck_follows_registers_that_only_lemmas_read() {
    let mut system = counter(20);
    system.gates.truncate(1);
    assert_eq!(objection(&system, &bounds(&[(0, 9), (0, 9)], 1)), "");
    assert!(objection(&system, &bounds(&[(0, 9), (0, 8)], 1)).contains("not inductive"));
}

#[test]
fn the_recheck_names_the_condition_that_fails() {
    let objects = |forbidden, ranges: &[_], depth, word| {
        let objection = objection(&counter(forbidden), &bounds(ranges, depth));
        assert!(objection.contains(word), "{ranges:?} at depth {depth}: {objection:?}");
    };
    objects(20, &[(0, 9), (1, 9)], 1, "start");
    objects(20, &[(0, 1), (0, 9)], 3, "start");
    objects(20, &[(0, 8), (0, 9)], 1, "not inductive");
    objects(20, &[(0, 9), (0, 8)], 1, "not inductive");
    objects(20, &[(0, 9)], 1, "violation");
    objects(9, &[(0, 9), (0, 9)], 1, "violation");
    objects(9, &[(0, 9), (0, 9)], 4, "violation");
    objects(20, &[(0, 9), (0, 9)], 0, "not about");
}

#[test]
fn deep_induction_does_not_hide_a_violation_in_its_first_steps() {
    let mut system = counter(0);
    system.registers[1].next = Term::TRUE;
    assert!(objection(&system, &bounds(&[], 2)).contains("start"));
}

/// The recheck splits on a lemma that lists flags, and each of its cases must be looked at.
#[test]
fn the_recheck_finds_a_violation_in_any_mode() {
    for faulty in 0..5 {
        let mut terms = Terms::default();
        let vars = [Word::BOOL; 5].map(|word| terms.new_var(word));
        let flags = vars.map(|var| terms.var(var));
        let mut proof = Proof { terms: terms.clone(), depth: 1, ..Proof::default() };
        proof.lemmas.push(proof.terms.disjunction(flags));
        let register = |at: usize| Register { var: vars[at], initial: (at == 0).into(), next: flags[(at + 4) % 5] };
        let others = terms.disjunction((0..5).filter(|&at| at != faulty).map(|at| flags[at]));
        let gates = vec![Gate { kind: GateKind::Check, holds: others }];
        let system = System { terms, inputs: Vec::new(), registers: (0..5).map(register).collect(), gates };
        assert!(objection(&system, &proof).contains("violation"), "mode {faulty}");
    }
}

/// The recheck splits on the index of a buffer whose cells a lemma relates, and the cases must cover all its values.
#[test]
fn the_recheck_finds_a_violation_at_any_index() {
    for faulty in [-128, -1, 0, 3, 5, 6, 127] {
        let mut terms = Terms::default();
        let (index, cells) = (terms.new_var(Word::signed(8)), [BYTE; 6].map(|word| terms.new_var(word)));
        let mut proof = Proof { terms: terms.clone(), depth: 1, ..Proof::default() };
        let (at, values) = (terms.var(index), cells.map(|cell| terms.var(cell)));
        let all_bits = values.into_iter().fold(Term::FALSE, |bits, value| proof.terms.or(bits, value));
        proof.lemmas.push(proof.terms.le(all_bits, Term::TRUE));
        let mut registers = vec![Register { var: index, initial: 1, next: at }];
        for (place, (var, value)) in (0..).zip(cells.into_iter().zip(values)) {
            let place = terms.constant(place);
            let is_written = terms.eq(at, place);
            registers.push(Register { var, initial: 0, next: terms.ite(is_written, Term::TRUE, value) });
        }
        let forbidden = terms.constant(faulty);
        let gates = vec![Gate { kind: GateKind::Check, holds: terms.ne(at, forbidden) }];
        let system = System { terms, inputs: Vec::new(), registers, gates };
        assert!(objection(&system, &proof).contains("violation"), "index {faulty}");
    }
}

#[test]
fn the_recheck_refuses_lemmas_about_something_else() {
    let mut number = bounds(&[(0, 9), (0, 9)], 1);
    number.lemmas.push(number.terms.constant(2));
    let mut more = bounds(&[(0, 9), (0, 9)], 1);
    let stranger = more.terms.new_var(BYTE);
    more.lemmas.push(more.terms.nonzero(more.terms.var(stranger)));
    for proof in [number, more] {
        assert!(objection(&counter(20), &proof).contains("not about"));
    }
}

#[test]
fn a_trace_replays_only_if_its_last_step_is_the_first_violation() {
    let system = counter(1);
    assert_eq!(replay(&system, &trace(&[1, 0, 0])), Some(1));
    for inputs in [&[][..], &[1, 0], &[1, 0, 0, 0], &[1, 2, 0], &[1, 0, 2], &[257, 0, 0]] {
        assert_eq!(replay(&system, &trace(inputs)), None, "{inputs:?}");
    }
    assert_eq!(replay(&system, &Trace { steps: vec![vec![1], vec![], vec![0]] }.into()), None);
}

#[test]
fn a_trace_is_shortest_and_steady() {
    let Outcome::Violated { trace: found, gate: 1, shortest: true } = check(&counter(3), &Limits::default()) else {
        panic!("the counter gets to 3");
    };
    assert_eq!(found, trace(&[1; 5]));
}

#[test]
fn stored_evidence_counts_only_for_a_system_that_it_fits() {
    let limits = Limits::default();
    let stored = |system: &System| serde_json::to_string(&Evidence::of(&check(system, &limits))).expect("it is data");
    let restored = |text: &str, system: &System| serde_json::from_str::<Evidence>(text).ok()?.recheck(system, &limits);
    let (safe, faulty) = (counter(20), counter(3));
    assert_ne!(key(&safe), key(&faulty));
    assert!(matches!(restored(&stored(&safe), &safe), Some(Outcome::Proved(_))));
    assert!(matches!(restored(&stored(&faulty), &faulty), Some(Outcome::Violated { shortest: true, .. })));
    assert!(restored(&stored(&safe), &faulty).is_none() && restored(&stored(&faulty), &safe).is_none());
    let proof = stored(&safe);
    for (place, _) in proof.match_indices(|digit: char| digit.is_ascii_digit()) {
        for digits in ["0", "1", "7", "99"] {
            let damaged = [&proof[..place], digits, &proof[place + 1..]].concat();
            assert!(restored(&damaged, &faulty).is_none(), "{damaged}");
        }
    }
}

#[test]
fn registers_that_no_gate_reads_are_cut() {
    let mut system = counter(20);
    system.gates[1].holds = system.terms.nonzero(system.terms.var(system.registers[0].var));
    let (smaller, kept) = simplify(&system);
    assert_eq!((smaller.registers.len(), kept), (1, vec![0]));
    assert_eq!(replay(&smaller, &trace(&[0])), Some(1));
}

/// Is violated by the factors of a large number, which no stage finds.
fn factoring() -> System {
    let mut terms = Terms::default();
    let inputs = [Word::unsigned(62); 2].map(|word| terms.new_var(word));
    let product = terms.binary(Binary::Mul, terms.var(inputs[0]), terms.var(inputs[1]));
    let number = terms.constant(2_305_843_009_213_693_951 * 1_000_000_000_000_000_003);
    let gates = vec![Gate { kind: GateKind::Check, holds: terms.ne(product, number) }];
    System { terms, inputs: inputs.to_vec(), registers: Vec::new(), gates }
}

#[test]
fn each_limit_ends_the_search_with_its_reason() {
    let cancelled = Limits::default();
    cancelled.cancelled.store(true, Ordering::Relaxed);
    let cases = [
        (Limits { deadline: Some(std::time::Instant::now()), ..Limits::default() }, Stop::Deadline),
        (Limits { memory: cagen_engine::Memory::Bytes(1), ..Limits::default() }, Stop::Memory),
        (Limits { effort: Some(5_000_000), ..Limits::default() }, Stop::Effort),
        (cancelled, Stop::Cancelled),
    ];
    for (limits, expected) in cases {
        let outcome = check(&factoring(), &limits);
        assert!(matches!(outcome, Outcome::Unknown(stop) if stop == expected), "{outcome:?}");
    }
}

#[test]
fn a_solver_that_has_overflowed_is_not_asked_again() {
    let finished = crate::common::verify(include_str!("simplex-overflow.sys")).exits(1);
    assert_eq!(finished.verdicts(), ["PO_R0_fulfills_Top violated 4"]);
}
