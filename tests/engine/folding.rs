//! Leaps against the plain evaluator, which takes every step.

use crate::random::{Builder, seeds};
use cagen_ir::{Binary, FoldedTrace, Gate, GateKind, Misfit, Register, Row, Run, StepEnd, System, Term, Word};
use fastrand::Rng;

/// Counters that go up or down and are reloaded, under random conditions on them and on an input.
fn counters(seed: u64) -> System {
    let mut builder = Builder::new(seed);
    builder.max_wrap = 9;
    let input = builder.variable(12);
    let vars: Vec<_> = (0..builder.rng.usize(1..=3)).map(|_| builder.variable(12)).collect();
    for &var in &vars {
        let far = builder.rng.i128(0..300);
        builder.distance(var, far);
    }
    let mut registers = Vec::new();
    for var in vars {
        builder.grow(3);
        let (word, old, stride) = (builder.terms.word(var), builder.terms.var(var), builder.rng.i128(-3..5));
        let (condition, other, stride) = (builder.truth(), builder.pick(), builder.terms.constant(stride));
        let moved = builder.terms.binary(Binary::Add, old, stride);
        let next = [moved, builder.terms.ite(condition, moved, old), builder.terms.ite(condition, moved, other), other];
        let next = builder.terms.wrap(word, next[builder.rng.usize(..4)]);
        registers.push(Register { var, initial: word.wrap(builder.rng.i128(0..200)), next });
    }
    let (a, b, rare) = (builder.truth(), builder.pick(), builder.rng.i128(20..300));
    let rare = builder.terms.constant(rare);
    let avoided = builder.terms.ne(b, rare);
    let gates = vec![Gate { kind: GateKind::Check, holds: builder.terms.or(a, avoided) }];
    System { terms: builder.terms, inputs: vec![input], registers, gates }
}

/// Nested repetitions of up to a few thousand steps, some with a drift.
fn repetitions(rng: &mut Rng, word: Word) -> FoldedTrace {
    let mut trace = FoldedTrace::default();
    for _ in 0..3 {
        let start = trace.length();
        for _ in 0..rng.usize(1..=3) {
            let (before, value) = (trace.length(), word.wrap(rng.i128(0..6)));
            trace.push(Row { step: before + 1, inputs: vec![value], period: None }).unwrap();
            let (rounds, drift) = (rng.usize(..40), i128::from(word.bits > 7 && rng.u8(..4) == 0));
            let inputs = vec![value + drift * rounds as i128];
            _ = trace.push(Row { step: before + 1 + rounds, inputs, period: Some(1) });
        }
        let (period, last) = (trace.length() - start, trace.rows().last().unwrap());
        _ = trace.push(Row { step: last.step + period * rng.usize(..25), period: Some(period), ..last });
    }
    trace
}

#[test]
fn a_leap_lands_where_single_steps_do() {
    let (mut leapt, mut all) = (0, 0);
    for seed in seeds(300) {
        let system = counters(seed);
        let trace = repetitions(&mut Rng::with_seed(seed), system.terms.word(system.inputs[0]));
        assert_eq!(FoldedTrace::from_rows(trace.rows()).as_ref(), Ok(&trace));
        let steps = trace.unfolded(usize::MAX).unwrap().steps;
        let (mut plain, mut run, mut player, mut taken) = (Run::new(&system), Run::new(&system), trace.player(), 0);
        let mut played = FoldedTrace::default();
        while let Some(row) = player.next_row(&mut run) {
            for inputs in &steps[taken..row.step - 1] {
                assert_eq!(plain.step(inputs), StepEnd::Continues, "seed {seed}");
                leapt += 1;
            }
            assert_eq!(row.inputs, steps[row.step - 1], "seed {seed}");
            assert_eq!(run.step(&row.inputs), plain.step(&row.inputs), "seed {seed}");
            let is_right = |term: Term| !run.knows(term) || run.values().value(term) == plain.values().value(term);
            assert!(system.terms.all().all(is_right) && run.knows(system.gates[0].holds), "seed {seed}");
            taken = row.step;
            played.push(row).unwrap();
        }
        assert_eq!(played.unfolded(usize::MAX).unwrap().steps, steps, "seed {seed}");
        all += taken;
    }
    assert!(leapt > all / 2, "only {leapt} of {all} steps were leapt over");
}

#[test]
fn rows_that_do_not_fit_are_refused() {
    let row = |step, input, period| Row { step, inputs: vec![input], period };
    let after_ten = |last| FoldedTrace::from_rows([row(1, 0, None), row(10, 0, Some(1)), last]).map(|it| it.length());
    assert_eq!(after_ten(row(30, 4, Some(10))), Ok(30));
    assert_eq!(after_ten(row(30, 3, Some(10))), Err(Misfit::Drift));
    for (step, period) in [(12, None), (10, Some(10)), (25, Some(10)), (20, Some(0)), (usize::MAX - 5, Some(10))] {
        assert_eq!(after_ten(row(step, 0, period)), Err(Misfit::Number), "{step}");
    }
    assert_eq!(after_ten(row(20, 0, Some(5))), Err(Misfit::Period));
    assert_eq!(after_ten(row(30, 0, Some(20))), Err(Misfit::Period));
}
