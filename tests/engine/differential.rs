use crate::random::{Builder, assignments, seeds, shortest_violation, system};
use cagen::engine::{Aig, Limits, Satisfiable, satisfy};
use cagen::ir::{Evaluator, Run, StepEnd};

#[test]
fn satisfy_agrees_with_enumeration() {
    for seed in seeds(6000) {
        let mut builder = Builder::new(seed);
        let vars: Vec<_> = (0..3).map(|_| builder.variable(4)).collect();
        let mut conjuncts = Vec::new();
        for _ in 0..builder.rng.usize(1..5) {
            builder.grow(4);
            conjuncts.push(builder.truth());
        }
        let goal = builder.terms.conjunction(conjuncts);
        let mut evaluator = Evaluator::new(&builder.terms);
        let mut holds = |values: &Vec<i128>| {
            vars.iter().zip(values).for_each(|(&var, &value)| evaluator.set(var, value));
            evaluator.update();
            evaluator.holds(goal)
        };
        match satisfy(&builder.terms, goal, &Limits::default()) {
            Satisfiable::Yes(values) => assert!(holds(&values), "seed {seed}"),
            Satisfiable::No => assert!(!assignments(&builder.terms, &vars).iter().any(holds), "seed {seed}"),
            Satisfiable::Unknown => panic!("seed {seed} is undecided"),
        }
    }
}

#[test]
fn the_and_inverter_graph_runs_like_the_system() {
    for seed in seeds(2000) {
        let (system, mut rng) = (system(seed), fastrand::Rng::with_seed(seed));
        let aig = Aig::of(&system);
        let mut latches: Vec<bool> = aig.latches.iter().map(|latch| latch.initial).collect();
        let (mut run, mut ended) = (Run::new(&system), false);
        for _ in 0..20 {
            let inputs: Vec<_> = system.inputs.iter().map(|&var| system.terms.word(var).wrap(rng.i128(..))).collect();
            let mut values = vec![false];
            values.extend(aig.inputs.iter().map(|&(input, bit)| inputs[input] >> bit & 1 == 1).chain(latches));
            let holds = |values: &[bool], literal: u32| values[literal as usize / 2] ^ (literal & 1 == 1);
            for &[a, b] in &aig.ands {
                values.push(holds(&values, a) && holds(&values, b));
            }
            let end = run.step(&inputs);
            assert_eq!(holds(&values, aig.bad), !ended && matches!(end, StepEnd::Violated(_)), "seed {seed}");
            ended |= end != StepEnd::Continues;
            latches = aig.latches.iter().map(|latch| holds(&values, latch.next)).collect();
        }
    }
}

#[test]
fn verdicts_agree_with_exhaustive_search() {
    use cagen::engine::{Outcome, check};
    for seed in seeds(2000) {
        let system = system(seed);
        let limits = Limits {
            deadline: Some(std::time::Instant::now() + std::time::Duration::from_millis(50)),
            ..Limits::default()
        };
        match (check(&system, &limits), shortest_violation(&system)) {
            (Outcome::Proved(_), None) | (Outcome::Unknown { .. }, _) => {}
            (Outcome::Violated { trace, .. }, Some(length)) => assert_eq!(trace.steps.len(), length, "seed {seed}"),
            (outcome, expected) => panic!("seed {seed}: {outcome:?}, expected {expected:?}"),
        }
    }
}
