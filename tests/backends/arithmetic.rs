//! Every notation against the evaluator, on random terms at the edges of their ranges.
//!
//! A step pins its inputs, assumes that each term has the value that the evaluator gives it, and then fails. So a tool
//! finds the violation only if it computes all those values too.

use crate::common::Sandbox;
use crate::{btor2, counter, installed, shell};
use cagen_cfront::{LoopBounds, Options};
use cagen_emit::{Format, Subject};
use cagen_engine::{Limits, Outcome};
use cagen_ir::{Binary, Evaluator, Op, Term, Terms, Trace, Word};
use cagen_obligation::{Action, Failure, FailureKind, Scope, Step};
use cagen_output::{Folder, PartFiles};
use cagen_runner::external::{self, Answer, Checker, Request};
use fastrand::Rng;

const OPERATORS: [Binary; 14] = {
    use Binary::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, And, Or, Xor, Min, Max, Eq, Le]
};

#[derive(Clone, Copy)]
struct Shape {
    seeds: u64,
    terms: usize,
    /// No term is wider.
    bits: u32,
    operators: &'static [Binary],
}

fn word(random: &mut Rng, bits: u32) -> Word {
    let widths = [1, 1, 3, 8, 8, 16, 31, 32, 32, 33, 64, 64].into_iter().filter(|&width| u32::from(width) <= bits);
    let bits = random.choice(widths.collect::<Vec<u8>>()).unwrap();
    Word { bits, signed: bits > 1 && random.bool() }
}

fn edge(random: &mut Rng, word: Word) -> i128 {
    let range = word.range();
    let values = [range.lo, range.lo + 1, range.hi, range.hi - 1, -1, 0, 1, 2, 7, 31, 32, -5, random.i128(..)];
    word.wrap(random.choice(values).unwrap())
}

fn random_term(random: &mut Rng, terms: &mut Terms, known: &[Term], shape: Shape) -> Option<Term> {
    let (word, pick) = (word(random, shape.bits), |random: &mut Rng| *random.choice(known).unwrap());
    let (a, b, c) = (pick(random), pick(random), pick(random));
    let constant = terms.constant(edge(random, word));
    let operator = *random.choice(shape.operators).unwrap();
    let op = match random.u8(..10) {
        0 | 1 => Op::Wrap(word, a),
        2 => Op::Ite(terms.le(c, a), a, b),
        3 => Op::Not(terms.le(a, b)),
        4 => Op::Binary(operator, a, constant),
        5 => Op::Binary(operator, constant, a),
        _ => Op::Binary(operator, a, b),
    };
    terms.try_build(op).filter(|&term| terms.range(term).signed_bits() <= shape.bits && terms.value(term).is_none())
}

fn pinned_step(seed: u64, shape: Shape) -> (Step, Trace) {
    let (mut random, mut step, mut known, mut inputs) = (Rng::with_seed(seed), Step::default(), Vec::new(), Vec::new());
    for number in 0..12 {
        let word = word(&mut random, shape.bits - 1);
        let var = step.terms.new_var(word);
        step.names.push(format!("x{number}"));
        step.actions.push(Action::Choose(var));
        known.push(step.terms.var(var));
        inputs.push(edge(&mut random, word));
    }
    while known.len() < shape.terms {
        known.extend(random_term(&mut random, &mut step.terms, &known, shape));
    }
    let mut evaluator = Evaluator::new(&step.terms);
    step.terms.vars().zip(&inputs).for_each(|(var, &value)| evaluator.set(var, value));
    evaluator.update();
    // Terms that are not pinned themselves get printed inside others.
    let pinned = known.iter().enumerate().filter(|&(index, _)| index < inputs.len() || random.bool());
    for (term, value) in pinned.map(|(_, &term)| (term, evaluator.value(term))).collect::<Vec<_>>() {
        let value = step.terms.constant(value);
        step.actions.push(Action::Assume { holds: step.terms.eq(term, value), meaning: "it has its value".into() });
    }
    let (kind, message) = (FailureKind::Property, "all values agree".to_owned());
    let failure = Failure { kind, message, span: Default::default(), suspects: Vec::new() };
    step.actions.push(Action::Check { holds: Term::FALSE, failure });
    (step, Trace { steps: vec![inputs] })
}

fn for_each_step(shape: Shape, test: impl Fn(&Sandbox, &PartFiles, &Subject, &Trace)) {
    let sandbox = Sandbox::with_model(&counter(3));
    let model = &cagen_model::load(&sandbox.path("model.sys"), &Options::default()).unwrap();
    let mut obligation = cagen_obligation::plan(model, &Scope::default()).unwrap().obligations.remove(0);
    obligation.name = "PO".to_owned();
    let folder = Folder::open(&sandbox.path(""), Default::default()).unwrap();
    let part = folder.model(model, &Options::default()).unwrap().part("PO");
    let scale = std::env::var("CAGEN_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    for seed in 0..shape.seeds * scale {
        println!("seed {seed}");
        let ((step, trace), loop_bounds) = (&pinned_step(seed, shape), &LoopBounds::default());
        let expansion = &step.expand(&model.program, loop_bounds);
        test(
            &sandbox,
            &part,
            &Subject { model, targets: &[], obligation: &obligation, step, loop_bounds, expansion },
            trace,
        );
    }
}

fn finds_the_violation(checker: Checker, shape: Shape) {
    if !installed(checker) {
        return;
    }
    for_each_step(shape, |_, _, &subject, trace| {
        let known = Outcome::Violated { trace: trace.clone().into(), gate: 0, shortest: true };
        let request = Request { subject, built_in: Some(&known), depth: 1, part: None, limits: &Limits::default() };
        match external::check(checker, &request) {
            Ok(Answer::Violated { trace: found, .. }) => assert_eq!(found, trace.clone().into()),
            other => panic!("{other:?}"),
        }
    });
}

const WIDE: Shape = Shape { seeds: 8, terms: 400, bits: 128, operators: &OPERATORS };

#[test]
fn gcc_computes_every_term_without_a_warning_or_undefined_behaviour() {
    for_each_step(WIDE, |sandbox, part, subject, trace| {
        cagen_emit::reproducer(part, subject, &trace.clone().into(), &mut Vec::new()).unwrap();
        let compile = "gcc -std=gnu11 -Wall -Werror -fsanitize=undefined -fno-sanitize-recover PO.trace.c -o trace";
        shell(sandbox, compile).exits(0);
        shell(sandbox, "./trace").complains("all values agree");
    });
}

#[test]
fn btor2_means_the_same() {
    for_each_step(Shape { seeds: 40, ..WIDE }, |sandbox, part, subject, trace| {
        cagen_emit::artefacts(part, subject, &[Format::Btor2]).unwrap();
        assert_eq!(btor2::first_bad_step(&sandbox.read("PO.btor2"), &trace.steps), Some(1));
    });
}

#[test]
fn cbmc_computes_every_term() {
    finds_the_violation(Checker::Cbmc, Shape { seeds: 3, terms: 60, ..WIDE });
}

#[test]
fn nusmv_computes_every_term() {
    finds_the_violation(Checker::Nusmv, Shape { seeds: 5, terms: 60, bits: 17, ..WIDE });
}

#[test]
fn abc_computes_every_term() {
    finds_the_violation(Checker::Abc, Shape { seeds: 3, terms: 60, bits: 33, ..WIDE });
}

#[test]
fn z3_computes_every_term_on_bit_vectors() {
    finds_the_violation(Checker::Z3, Shape { seeds: 4, terms: 200, ..WIDE });
}

#[test]
fn z3_computes_every_term_on_integers() {
    use Binary::*;
    if !installed(Checker::Z3) {
        return;
    }
    let shape = Shape { terms: 200, operators: &[Add, Sub, Mul, Div, Rem, Min, Max, Eq, Le], ..WIDE };
    for_each_step(shape, |sandbox, part, subject, _| {
        assert_eq!(cagen_emit::artefacts(part, subject, &[Format::HornInt]).unwrap(), [""; 0]);
        // Spacer gives up on a variable divisor, but the general solver needs only one instance of the clauses.
        assert_eq!(shell(sandbox, "grep -v set-logic PO.int.smt2 | z3 -in -T:60").stdout, "unsat\n");
    });
}
