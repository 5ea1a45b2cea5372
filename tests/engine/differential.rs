use crate::random::{Builder, assignments, explore, seeds, successors, system};
use cagen_engine::{
    Aig, Limits, Method, Outcome, Proof, Satisfiable, Stage, check_with, recheck, replay, satisfy_with,
};
use cagen_ir::{Evaluator, Op, Range, Register, Run, StepEnd, System, Term, Terms, Word};

/// How many questions got an answer. A checker that answers none is never wrong, so each test needs a share.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    answered: u64,
    asked: u64,
}

impl Tally {
    fn count(&mut self, is_answered: bool) {
        self.answered += u64::from(is_answered);
        self.asked += 1;
    }

    fn reaches(self, percent: u64) -> bool {
        self.asked >= 100 && 100 * self.answered >= percent * self.asked
    }
}

/// All together, and each alone.
fn solvers() -> impl Iterator<Item = Option<Method>> {
    [None].into_iter().chain(Method::ALL.map(Some))
}

#[test]
fn satisfy_agrees_with_enumeration() {
    let mut tallies = vec![Tally::default(); solvers().count()];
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
        let can_hold = assignments(&builder.terms, &vars).iter().any(&mut holds);
        for (only, tally) in solvers().zip(&mut tallies) {
            let answer =
                satisfy_with(&builder.terms, goal, only, &Limits { effort: Some(1 << 30), ..Limits::default() });
            tally.count(!matches!(answer, Satisfiable::Unknown));
            match answer {
                Satisfiable::Yes(values) => assert!(holds(&values), "seed {seed}, {only:?}"),
                Satisfiable::No => assert!(!can_hold, "seed {seed}, {only:?}"),
                Satisfiable::Unknown => {
                    assert!(matches!(only, Some(Method::Integers | Method::Splitting)), "seed {seed} is undecided")
                }
            }
        }
    }
    assert!(tallies.iter().all(|tally| tally.reaches(90)), "{tallies:?}");
}

/// Wide words cannot be enumerated, so each goal is made to hold at a chosen point.
#[test]
fn satisfy_never_denies_a_planted_solution() {
    let mut tallies = vec![Tally::default(); solvers().count()];
    for seed in seeds(2000) {
        let mut builder = Builder::new(seed);
        builder.max_wrap = [8, 16, 32, 64][builder.rng.usize(..4)];
        let vars: Vec<_> = (0..3).map(|_| builder.variable(builder.max_wrap)).collect();
        builder.grow(10);
        let probes: Vec<_> =
            (0..6).map(|probe| if probe % 2 == 0 { builder.pick() } else { builder.truth() }).collect();
        let Builder { terms, mut rng, .. } = builder;
        let (mut evaluator, mut goals) = (Evaluator::new(&terms), terms.clone());
        vars.iter().for_each(|&var| evaluator.set(var, rng.i128(..) >> rng.u32(60..128)));
        evaluator.update();
        let mut goal = Term::TRUE;
        for probe in probes {
            let (value, slack) = (evaluator.value(probe), i128::from(!terms.is_bool(probe)) * rng.i128(0..3));
            let near =
                goals.in_range(probe, Range { lo: value.saturating_sub(slack), hi: value.saturating_add(slack) });
            goal = goals.and(goal, near);
        }
        let solver = seed as usize % tallies.len();
        let only = solvers().nth(solver).flatten();
        let answer = satisfy_with(&goals, goal, only, &Limits { effort: Some(3_000_000), ..Limits::default() });
        tallies[solver].count(!matches!(answer, Satisfiable::Unknown));
        match answer {
            Satisfiable::Yes(values) => {
                let mut evaluator = Evaluator::new(&goals);
                vars.iter().zip(values).for_each(|(&var, value)| evaluator.set(var, value));
                evaluator.update();
                assert!(evaluator.holds(goal), "seed {seed}");
            }
            Satisfiable::No => panic!("seed {seed} has a solution"),
            Satisfiable::Unknown => {}
        }
    }
    assert!(tallies.iter().all(|tally| tally.reaches(75)), "{tallies:?}");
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

/// Compares the stages with exhaustive search, and returns their answers on the safe and on the unsafe systems.
fn decided(stages: &[Stage], count: u64, effort: u64) -> (Tally, Tally) {
    decided_among(system, stages, count, effort)
}

fn decided_among(system: fn(u64) -> System, stages: &[Stage], count: u64, effort: u64) -> (Tally, Tally) {
    let (mut proved, mut refuted) = (Tally::default(), Tally::default());
    for seed in seeds(count) {
        let system = system(seed);
        let limits = Limits { effort: Some(effort), ..Limits::default() };
        match (check_with(&system, stages, &limits), explore(&system).err()) {
            (Outcome::Proved(_), None) => proved.count(true),
            (Outcome::Violated { trace, gate, shortest }, Some(length)) => {
                assert_eq!(replay(&system, &trace), Some(gate), "seed {seed}");
                assert!(!shortest || trace.length() == length, "seed {seed}");
                assert!(shortest || length > 20 || stages != Stage::ALL, "seed {seed}");
                refuted.count(true);
            }
            (Outcome::Unknown { .. }, None) => proved.count(false),
            (Outcome::Unknown { .. }, Some(_)) => refuted.count(false),
            (outcome, expected) => panic!("seed {seed}: {outcome:?}, expected {expected:?}"),
        }
    }
    (proved, refuted)
}

#[test]
fn complete_stages_decide_every_system_like_exhaustive_search() {
    for stages in [&Stage::ALL[..], &[Stage::ExplicitReach], &[Stage::BddReach], &[Stage::Ic3]] {
        let (proved, refuted) = decided(stages, 1000, 20_000_000_000);
        assert!(proved.reaches(100) && refuted.reaches(100), "{stages:?}: {proved:?}, {refuted:?}");
    }
}

#[test]
fn searching_stages_agree_with_exhaustive_search() {
    for stages in [&[Stage::Bmc][..], &[Stage::Simulation, Stage::Probing]] {
        let (_, refuted) = decided(stages, 600, 2_000_000);
        assert!(refuted.reaches(90), "{stages:?}: {refuted:?}");
    }
}

#[test]
fn proving_stages_agree_with_exhaustive_search() {
    for stages in [&[Stage::OneStepInduction, Stage::KInduction][..], &[Stage::Houdini]] {
        let (proved, _) = decided(stages, 1000, 10_000_000);
        assert!(proved.reaches(90), "{stages:?}: {proved:?}");
    }
}

#[test]
fn interval_analysis_agrees_with_exhaustive_search() {
    let proved = decided(&[Stage::Intervals], 2000, 10_000_000).0;
    assert!(proved.reaches(20), "{proved:?}");
}

#[test]
fn ic3_on_inequalities_agrees_with_exhaustive_search() {
    let (proved, refuted) = decided(&[Stage::LinearIc3], 2000, 20_000_000);
    assert!(proved.reaches(50) && refuted.reaches(50), "{proved:?}, {refuted:?}");
}

/// A random system with one more flag. A random condition sets it for good, and no check fails while it is set.
fn latching_system(seed: u64) -> System {
    let (mut system, mut rng) = (system(seed), fastrand::Rng::with_seed(seed));
    let terms = &mut system.terms;
    let conditions: Vec<Term> = terms.all().filter(|&it| terms.is_bool(it)).collect();
    let (trigger, var) = (conditions[rng.usize(..conditions.len())], terms.new_var(Word::BOOL));
    let next = terms.or(terms.var(var), trigger);
    let excuse = if rng.bool() { next } else { terms.var(var) };
    system.registers.push(Register { var, initial: 0, next });
    system.gates.iter_mut().for_each(|gate| gate.holds = terms.or(excuse, gate.holds));
    // The gates no longer keep the promise of a `Fit`.
    let has_fit = terms.all().any(|it| matches!(terms.op(it), Op::Fit(..)));
    if has_fit { latching_system(seed + (1 << 32)) } else { system }
}

#[test]
fn ending_runs_at_a_latch_changes_no_verdict() {
    for stage in [Stage::Ic3, Stage::KInduction, Stage::ExplicitReach] {
        let (proved, refuted) = decided_among(latching_system, &[Stage::Latches, stage], 800, 20_000_000);
        assert!(
            proved.reaches(75) && (refuted.reaches(75) || stage == Stage::KInduction),
            "{stage:?}: {proved:?}, {refuted:?}"
        );
    }
}

/// The sets are the reachable states with one left out or another put in, so that most are just barely no proof.
#[test]
fn the_recheck_accepts_exactly_the_safe_and_closed_sets_of_states() {
    let mut answers = [0; 2];
    for seed in seeds(1500) {
        let (system, mut rng) = (system(seed), fastrand::Rng::with_seed(seed));
        let Some(mut states) = explore(&system).ok().filter(|states| states.len() < 200) else { continue };
        let (initial, words) = (states[0].clone(), system.registers.iter().map(|it| system.terms.word(it.var)));
        match rng.u8(..3) {
            0 => drop(states.swap_remove(rng.usize(..states.len()))),
            1 => states.push(words.clone().map(|word| word.wrap(rng.i128(..))).collect()),
            _ => {}
        }
        let stays =
            |state: &Vec<i128>| successors(&system, state).is_some_and(|it| it.iter().all(|it| states.contains(it)));
        let is_proof = states.contains(&initial) && states.iter().all(stays);
        let mut terms = Terms::default();
        let vars: Vec<_> = words.map(|word| terms.new_var(word)).collect();
        let mut lemma = Term::FALSE;
        for state in &states {
            let equal = |(&var, &value)| terms.in_range(terms.var(var), Range::point(value));
            let equalities: Vec<Term> = vars.iter().zip(state).map(equal).collect();
            let here = terms.conjunction(equalities);
            lemma = terms.or(lemma, here);
        }
        let proof = Proof { terms, lemmas: vec![lemma], depth: 1, ..Proof::default() };
        assert_eq!(recheck(&system, &proof, &Limits::default()).is_ok(), is_proof, "seed {seed}");
        answers[usize::from(is_proof)] += 1;
    }
    assert!(answers.iter().all(|&count| count > 50), "{answers:?}");
}
