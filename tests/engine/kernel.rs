//! The kernel against exhaustive search, and against solvers that lie.

use crate::random::{Builder, assignments, explore, seeds, successors, system};
use cagen_engine::{Limits, Outcome, Proof, Stage, Uncertified, certify, check_with};
use cagen_ir::{Binary, Evaluator, Gate, GateKind, Range, System, Term, Terms, Word};
use cagen_kernel::{Answer, Budget, Clauses, Flaw, Induction, Literal, Objection, Solver, States};

fn verdict(system: &System, proof: &Proof) -> Result<(), Uncertified> {
    certify(system, proof, &Limits::default())
}

/// Whether the kernel certifies the proof. It has to refute it otherwise.
fn accepts(system: &System, proof: &Proof, seed: u64) -> bool {
    let verdict = verdict(system, proof);
    assert!(matches!(verdict, Ok(()) | Err(Uncertified::Refuted(_))), "seed {seed}: {verdict:?}");
    verdict.is_ok()
}

fn without_lemmas() -> Proof {
    Proof { depth: 1, ..Proof::default() }
}

/// The system without registers that assumes the first truth values and checks the last.
fn sequent(terms: Terms, truths: &[Term]) -> System {
    let mut gates: Vec<_> = truths.iter().map(|&holds| Gate { kind: GateKind::Assume, holds }).collect();
    gates[truths.len() - 1].kind = GateKind::Check;
    System { inputs: terms.vars().collect(), terms, registers: Vec::new(), gates }
}

#[test]
fn it_certifies_exactly_the_valid_implications() {
    let mut answers = [0; 2];
    for seed in seeds(6000) {
        let mut builder = Builder::new(seed);
        (0..3).for_each(|_| _ = builder.variable(3));
        let mut truths = Vec::new();
        for _ in 0..builder.rng.usize(1..6) {
            builder.grow(4);
            truths.push(builder.truth());
        }
        let system = sequent(builder.terms, &truths);
        let is_valid = successors(&system, &[]).is_some();
        assert_eq!(accepts(&system, &without_lemmas(), seed), is_valid, "seed {seed}");
        answers[usize::from(is_valid)] += 1;
    }
    assert!(answers.iter().all(|&count| count > 1000), "{answers:?}");
}

/// The assumptions hold at one point and leave few values beside it, which is where most rules and axioms apply. The
/// check denies the value that a term has there.
#[test]
fn it_never_certifies_against_a_planted_violation() {
    let mut refuted = 0;
    for seed in seeds(4000) {
        let mut builder = Builder::new(seed);
        builder.max_wrap = [2, 3, 8, 32, 64][builder.rng.usize(..5)];
        let vars: Vec<_> = (0..builder.rng.usize(1..4)).map(|_| builder.variable(builder.max_wrap.max(4))).collect();
        let mut point = Vec::new();
        for &var in &vars {
            let value = if builder.rng.bool() { builder.rng.i128(-3..6) } else { builder.rng.i128(..) };
            point.push(builder.terms.word(var).wrap(value));
            builder.distance(var, point[point.len() - 1]);
        }
        let mut probes: Vec<Term> = vars.iter().map(|&var| builder.terms.var(var)).collect();
        for _ in 0..3 {
            builder.grow(3);
            probes.push(builder.newest());
        }
        let Builder { terms, mut rng, .. } = builder;
        let (mut values, mut extended) = (Evaluator::new(&terms), terms.clone());
        vars.iter().zip(&point).for_each(|(&var, &value)| values.set(var, value));
        values.update();
        let mut near = |term: Term, slack: i128| {
            let (value, [below, above]) = (values.value(term), [(); 2].map(|()| rng.i128(0..=slack)));
            extended.in_range(term, Range { lo: value.saturating_sub(below), hi: value.saturating_add(above) })
        };
        let slack = [1, 1, 3, 200][seed as usize % 4];
        let mut truths: Vec<Term> = probes.iter().map(|&probe| near(probe, slack)).collect();
        let mut here: Vec<Term> = vars.iter().map(|&var| near(terms.var(var), 0)).collect();
        here.push(near(probes[probes.len() - 1], 0));
        let here = extended.conjunction(here);
        truths.push(extended.not(here));
        let limits = Limits { effort: Some(20_000_000), ..Limits::default() };
        match certify(&sequent(extended, &truths), &without_lemmas(), &limits) {
            Err(Uncertified::Refuted(Flaw::Safety)) => refuted += 1,
            Err(Uncertified::Stopped(_)) => {}
            other => panic!("seed {seed}: {other:?}"),
        }
    }
    assert!(refuted > seeds(4000).end * 9 / 10, "{refuted}");
}

/// For each pair of small operands and each operator, its true value is not excluded and every other one is.
#[test]
fn it_gives_each_operator_its_value() {
    use Binary::*;
    for op in [Add, Sub, Mul, Div, Rem, Shl, Shr, And, Or, Xor, Min, Max, Eq, Le] {
        for word in [Word::signed(3), Word::unsigned(3)] {
            let mut terms = Terms::default();
            let vars = [word; 2].map(|word| terms.new_var(word));
            let result = terms.binary(op, terms.var(vars[0]), terms.var(vars[1]));
            for point in assignments(&terms, &vars) {
                let (mut values, mut terms) = (Evaluator::new(&terms), terms.clone());
                vars.iter().zip(&point).for_each(|(&var, &value)| values.set(var, value));
                values.update();
                let [a, b, has_value] = [terms.var(vars[0]), terms.var(vars[1]), result]
                    .map(|term| terms.in_range(term, Range::point(values.value(term))));
                let (here, has_other) = (terms.and(a, b), terms.not(has_value));
                for (claim, is_valid) in [(has_value, true), (has_other, false)] {
                    let holds = terms.implies(here, claim);
                    let system = sequent(terms.clone(), &[holds]);
                    assert_eq!(accepts(&system, &without_lemmas(), 0), is_valid, "{op:?} at {point:?}");
                }
            }
        }
    }
}

/// These have axioms that relate them to each other, and no point may be lost to one.
#[test]
fn it_allows_the_values_of_related_products_and_quotients() {
    let mut terms = Terms::default();
    let vars = [Word::signed(3); 3].map(|word| terms.new_var(word));
    let [x, y, z] = vars.map(|var| terms.var(var));
    let [xy, xz] = [y, z].map(|factor| terms.binary(Binary::Mul, x, factor));
    let [scaled, by_y, by_z] = [(xy, z), (x, y), (x, z)].map(|(a, b)| terms.binary(Binary::Div, a, b));
    for point in assignments(&terms, &vars) {
        let (mut values, mut terms) = (Evaluator::new(&terms), terms.clone());
        vars.iter().zip(&point).for_each(|(&var, &value)| values.set(var, value));
        values.update();
        let here = [x, y, z, xz, scaled, by_y, by_z].map(|it| terms.in_range(it, Range::point(values.value(it))));
        let here = terms.conjunction(here);
        let elsewhere = terms.not(here);
        assert!(!accepts(&sequent(terms, &[elsewhere]), &without_lemmas(), 0), "{point:?}");
    }
}

/// The sets are the reachable states with one left out or another put in, so that most are just barely no proof.
#[test]
fn it_certifies_exactly_the_safe_and_closed_lists_of_states() {
    let mut answers = [0; 2];
    for seed in seeds(1500) {
        let (system, mut rng) = (system(seed), fastrand::Rng::with_seed(seed));
        let Some(mut rows) = explore(&system).ok().filter(|rows| rows.len() < 200) else { continue };
        let initial = rows[0].clone();
        match rng.u8(..3) {
            0 => drop(rows.swap_remove(rng.usize(..rows.len()))),
            1 => rows.push(system.registers.iter().map(|it| system.terms.word(it.var).wrap(rng.i128(..))).collect()),
            _ => {}
        }
        let stays = |row: &Vec<i128>| successors(&system, row).is_some_and(|it| it.iter().all(|it| rows.contains(it)));
        let is_proof = rows.contains(&initial) && rows.iter().all(stays);
        let states = Some(States { registers: (0..initial.len()).collect(), rows });
        assert_eq!(accepts(&system, &Proof { states, ..Proof::default() }, seed), is_proof, "seed {seed}");
        answers[usize::from(is_proof)] += 1;
    }
    assert!(answers.iter().all(|&count| count > 50), "{answers:?}");
}

/// Whether the lemmas are an inductive invariant that excludes a violation, by trying every state.
fn is_invariant(system: &System, proof: &Proof) -> bool {
    let (mut evaluator, vars) = (Evaluator::new(&proof.terms), Vec::from_iter(proof.terms.vars()));
    let mut allows = |state: &Vec<i128>| {
        vars.iter().zip(state).for_each(|(&var, &value)| evaluator.set(var, value));
        evaluator.update();
        proof.lemmas.iter().all(|&lemma| evaluator.holds(lemma))
    };
    let stays = |state| !allows(&state) || successors(system, &state).is_some_and(|it| it.iter().all(&mut allows));
    assignments(&proof.terms, &vars).into_iter().all(stays)
        && allows(&system.registers.iter().map(|register| register.initial).collect())
}

/// The lemmas with one of their terms negated or off by one.
fn mutated(proof: &Proof, rng: &mut fastrand::Rng) -> Option<Proof> {
    let (mut mutant, cone) = (proof.clone(), proof.terms.cone(proof.lemmas.iter().copied()));
    let (victim, mut copies) = (*rng.choice(&cone)?, std::collections::HashMap::new());
    for &term in &cone {
        let mut copy = mutant.terms.try_build(proof.terms.op(term).map(|operand| copies[&operand]))?;
        if term == victim {
            let op = if proof.terms.is_bool(term) { Binary::Xor } else { [Binary::Add, Binary::Sub][rng.usize(..2)] };
            copy = mutant.terms.try_binary(op, copy, Term::ONE)?;
        }
        let keeps_sort = mutant.terms.is_bool(copy) || !proof.terms.is_bool(term);
        copies.insert(term, keeps_sort.then_some(copy)?);
    }
    mutant.lemmas.iter_mut().for_each(|lemma| *lemma = copies[lemma]);
    Some(mutant)
}

#[test]
fn it_certifies_each_stages_proofs_and_refutes_their_wrong_mutants() {
    let (mut certified, mut refuted) = (0, 0);
    let stages = [Stage::Houdini, Stage::KInduction, Stage::Ic3, Stage::BddReach, Stage::ExplicitReach];
    for seed in seeds(1500) {
        let (system, mut rng) = (system(seed), fastrand::Rng::with_seed(seed));
        let limits = Limits { effort: Some(10_000_000), ..Limits::default() };
        let Outcome::Proved(proof) = check_with(&system, &[stages[seed as usize % 5]], &limits) else { continue };
        assert_eq!(verdict(&system, &proof), Ok(()), "seed {seed}");
        certified += 1;
        let proof = Proof { states: None, depth: 1, ..proof };
        if proof.terms.vars().map(|var| proof.terms.word(var).bits).sum::<u8>() <= 9 {
            for mutant in (0..4).filter_map(|_| mutated(&proof, &mut rng)).chain([proof.clone()]) {
                let is_proof = is_invariant(&system, &mutant);
                assert_eq!(accepts(&system, &mutant, seed), is_proof, "seed {seed}");
                refuted += u64::from(!is_proof);
            }
        }
    }
    assert!(certified > 900 && refuted > 200, "{certified} certified and {refuted} refuted");
}

#[test]
fn no_depth_of_induction_certifies_an_unsafe_system() {
    for seed in seeds(1000) {
        let system = system(seed);
        let Err(steps) = explore(&system) else { continue };
        let mut terms = Terms::default();
        system.registers.iter().for_each(|register| _ = terms.new_var(system.terms.word(register.var)));
        for depth in (steps.max(2) - 1..steps + 2).filter(|&depth| depth < 8) {
            assert!(!accepts(&system, &Proof { terms: terms.clone(), depth, ..Proof::default() }, seed), "seed {seed}");
        }
    }
}

/// Answers every question with what its function returns.
struct Liar<F>(F);

impl<F: Fn(&mut Clauses, Literal) -> Answer> Solver for Liar<F> {
    fn solve(&mut self, clauses: &mut Clauses, goal: Literal, _: u64) -> Answer {
        self.0(clauses, goal)
    }
}

fn objection(system: &System, cases: (&Terms, &[Term]), lie: impl Fn(&mut Clauses, Literal) -> Answer) -> Objection {
    let induction = Induction { terms: cases.0, lemmas: &[], depth: 1, cases: cases.1 };
    induction.check(system, || Liar(&lie), Budget(&|_| true)).expect_err("there is no proof")
}

/// `x <= y & y <= z` is assumed, and `x <= z + slack` is checked.
fn transitivity(slack: i128) -> System {
    let mut terms = Terms::default();
    let [x, y, z] = [(); 3].map(|()| terms.new_var(Word::signed(4))).map(|var| terms.var(var));
    let slack = terms.constant(slack);
    let limit = terms.binary(Binary::Add, z, slack);
    let truths = [terms.le(x, y), terms.le(y, z), terms.le(x, limit)];
    sequent(terms, &truths)
}

#[test]
fn a_solver_cannot_make_it_certify_or_refute() {
    let no_cases = (&Terms::default(), &[][..]);
    let model = |_: &mut Clauses, _| Answer::Model(vec![true; 1000]);
    assert_eq!(objection(&transitivity(0), no_cases, model), Objection::BadAnswer);
    for seed in seeds(200) {
        let forger = |clauses: &mut Clauses, goal: Literal| {
            let (mut rng, last) = (fastrand::Rng::with_seed(seed), clauses.last_variable() + 1);
            let mut antecedents = Vec::new();
            for _ in 0..200 {
                let weighted = Vec::from_iter((0..rng.usize(..4)).map(|_| (rng.i32(-last..=last), rng.i128(-1..3))));
                _ = clauses.exclude(&weighted);
                let clause = Vec::from_iter((0..rng.usize(..3)).map(|_| rng.i32(-last..=last)));
                antecedents = (0..rng.usize(..8)).map(|_| rng.usize(..=clauses.count())).collect();
                _ = (clauses.derive(&clause, &antecedents), clauses.derive(&[goal], &antecedents));
            }
            let has_goal = |&number: &usize| matches!(clauses.get(number), Some(it) if it.iter().all(|&it| it == goal));
            Answer::Implied((0..clauses.count()).find(has_goal).map_or(antecedents, |number| vec![number]))
        };
        assert_eq!(objection(&transitivity(-1), no_cases, forger), Objection::BadAnswer, "seed {seed}");
    }
}

#[test]
fn a_case_split_that_leaves_out_a_state_does_not_hide_it() {
    let mut terms = Terms::default();
    let var = terms.new_var(Word::unsigned(2));
    let cases = [0, 1, 3].map(|value| terms.in_range(terms.var(var), Range::point(value)));
    let (mut system, two) = (System { terms: terms.clone(), ..System::default() }, Range::point(2));
    let is_two = system.terms.in_range(terms.var(var), two);
    system.gates.push(Gate { kind: GateKind::Check, holds: system.terms.not(is_two) });
    system.registers.push(cagen_ir::Register { var, initial: 0, next: terms.var(var) });
    let model = |clauses: &mut Clauses, _| Answer::Model(vec![true; clauses.last_variable() as usize]);
    assert_eq!(objection(&system, (&terms, &cases), model), Objection::Refuted(Flaw::Safety));
}

/// The rewriter once took `x - 1` as a condition for `x` itself, and proved this check.
#[test]
fn it_refutes_a_bound_on_a_choice_whose_condition_is_a_sum() {
    let mut terms = Terms::default();
    let (x, two) = (terms.new_var(Word::unsigned(8)), terms.constant(2));
    let [less, more] = [Binary::Sub, Binary::Add].map(|op| terms.binary(op, terms.var(x), Term::ONE));
    let condition = terms.nonzero(less);
    let next = terms.ite(condition, more, Term::ONE);
    let truths = [terms.in_range(terms.var(x), Range { lo: 1, hi: 2 }), terms.le(next, two)];
    assert_eq!(verdict(&sequent(terms, &truths), &without_lemmas()), Err(Uncertified::Refuted(Flaw::Safety)));
}

/// The engine takes `Fit` for its operand, so it would prove this check.
#[test]
fn it_does_not_believe_that_a_value_fits() {
    let mut terms = Terms::default();
    let x = terms.new_var(Word::signed(8));
    let sum = terms.binary(Binary::Add, terms.var(x), Term::ONE);
    let fitted = terms.fit(Word::signed(8), sum);
    let grows = terms.lt(terms.var(x), fitted);
    assert_eq!(verdict(&sequent(terms, &[grows]), &without_lemmas()), Err(Uncertified::Refuted(Flaw::Safety)));
}
