//! Whether some output can always keep the contracts of an `extern` reactor.

use crate::common::verify;
use crate::verdicts;
use cagen_engine::{Limits, Outcome};
use cagen_ir::Evaluator;
use cagen_model::Model;
use cagen_obligation::{Scope, plan};
use fastrand::Rng;

#[test]
fn an_extern_reactor_must_be_able_to_keep_its_contracts() {
    let guarantees = [
        ("y = x & z = !p", "proved"),
        ("y >= x & y <= w & z", "violated 1"),
        ("x <= w => y >= x & y <= w", "proved"),
        ("abs(y - x) <= 3 & y % 2 = 0", "proved"),
        ("y > x", "violated 1"),
        ("2 * y = x", "violated 1"),
        ("2 * y <= x & x < 2 * y + 2", "proved"),
        ("y = old(y) + 1000000000", "violated 3"),
        ("z ? y = x + 1 : y = x - 1", "proved"),
        ("g > Drive", "violated 1"),
        ("g != old(g) & z = (g = Park)", "proved"),
    ];
    let ports = "input x, w : int, p : bool  output y : int, z : bool, g : Gear";
    for (guarantee, verdict) in guarantees {
        let model = format!(
            "enum Gear {{ Park, Drive }} contract C {{ {ports}  invariant i : {guarantee} }} extern reactor R {{ {ports}  contract C }}"
        );
        assert_eq!(verify(&model).verdicts(), [format!("PO_R_realisable {verdict}")], "{guarantee}");
    }
}

#[test]
fn contracts_of_an_extern_reactor_are_kept_together() {
    let model = "contract Up { output y : int  invariant i : y > 0 }
        contract Down { output y : int  a -> B :: true ==> true  B -> B :: true ==> y < 0 }
        contract None { }
        extern reactor Both { output y : int  contract Up, Down }
        extern reactor Idle { contract None }";
    verdicts(model, &["Both_realisable violated 2", "Idle_realisable vacuous"]);
}

fn model(ports: &str, guarantee: &str) -> Model {
    crate::load(&format!(
        "contract C {{ {ports}  invariant i : {guarantee} }} extern reactor R {{ {ports}  contract C }}"
    ))
}

/// None if the search for outputs, with this much `effort`, leaves it open.
fn is_realisable(model: &Model, effort: Option<u64>) -> Option<bool> {
    let obligation = &plan(model, &Scope::default()).unwrap().obligations[0];
    let step = obligation.lower_within(model, &Limits { effort, ..Limits::default() }).unwrap();
    let expansion = step.expand(&model.program, &obligation.loop_bounds());
    match cagen_engine::check(&expansion.system, &Limits::default()) {
        Outcome::Proved(_) => Some(true),
        Outcome::Violated { gate, .. } => (!expansion.failure(gate).is_obstacle()).then_some(false),
        outcome => panic!("{outcome:?}"),
    }
}

fn number(rng: &mut Rng, depth: usize) -> String {
    match rng.u8(..if depth == 0 { 4 } else { 9 }) {
        0 => rng.i32(-130..130).to_string(),
        1 => "x".to_owned(),
        2 | 3 => "y".to_owned(),
        4 => format!("({} ? {} : 3)", truth(rng, depth - 1), number(rng, depth - 1)),
        5 => format!("min({}, {})", number(rng, depth - 1), number(rng, depth - 1)),
        6 => format!("({} {} {})", number(rng, depth - 1), rng.choice(["*", "/", "%"]).unwrap(), rng.u8(2..5)),
        _ => format!("({} {} {})", number(rng, depth - 1), rng.choice(["+", "-"]).unwrap(), number(rng, depth - 1)),
    }
}

fn truth(rng: &mut Rng, depth: usize) -> String {
    match rng.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => rng.choice(["p", "z", "!z"]).unwrap().to_owned(),
        1 | 2 => {
            format!("({} {} {})", number(rng, depth), rng.choice(["=", "<", ">=", "!="]).unwrap(), number(rng, depth))
        }
        _ => format!(
            "({} {} {})",
            truth(rng, depth - 1),
            rng.choice(["&", "&", "|", "="]).unwrap(),
            truth(rng, depth - 1)
        ),
    }
}

/// By trying all values of the ports `x`, `p`, `y` and `z`.
fn some_output_always_fits(model: &Model) -> bool {
    let contract = &model.contracts[0];
    let (terms, guarantee) = (&contract.expressions.terms, contract.transitions[0].guarantee.holds);
    let mut evaluator = Evaluator::new(terms);
    (0..512).all(|inputs| {
        (0..512).any(|outputs| {
            let values = [inputs >> 1, inputs, outputs >> 1, outputs];
            terms
                .vars()
                .zip(&contract.expressions.reads)
                .for_each(|(var, read)| evaluator.set(var, values[read.variable]));
            evaluator.update();
            evaluator.holds(guarantee)
        })
    })
}

#[test]
fn random_guarantees_agree_with_trying_all_values() {
    let mut decided = [0; 2];
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let guarantee = format!("{} & {}", truth(rng, 2), truth(rng, 1));
        let model = model("input x : int8, p : bool  output y : int8, z : bool", &guarantee);
        let expected = some_output_always_fits(&model);
        // Running out of effort leaves it open, and never turns the answer round.
        let answers = [0, 20_000, 60_000, 50_000_000].map(|effort| is_realisable(&model, Some(effort)));
        assert!(!answers.contains(&Some(!expected)), "{guarantee}: {answers:?}");
        decided[usize::from(expected)] += usize::from(answers[3].is_some());
    }
    assert!(decided.iter().all(|&count| count > 20) && decided[0] + decided[1] > 110, "{decided:?}");
}

#[test]
fn outputs_are_found_by_solving_comparisons_or_by_copying_what_they_meet() {
    let guarantees = [
        "y > x + w & y < x + w + 3",
        "y - 5 > x & y - 7 < x",
        "x - y < 5 & x - y > 3",
        "3 * y + 7 <= x & x < 3 * y + 10",
        "max(y + 9, x) = x & min(y + 9, x) = x",
        "(y xor x) = 0",
        "y + v = x & y - v >= w & y - v <= w + 1",
    ];
    for guarantee in guarantees {
        assert_eq!(
            is_realisable(&model("input x, w : int16  output y, v : int", guarantee), None),
            Some(true),
            "{guarantee}"
        );
    }
}

#[test]
fn definitions_alternatives_and_independent_parts_need_no_solver() {
    let guarantees = [
        "y[0] = x * x & y[1] = y[0] % 7 & y[1] <= y[0]",
        "z & (z => x * x >= 0)",
        "!z & (z => x = 3)",
        "x < 0 & y[0] = -x | x >= 0 & y[0] = x",
        "y[0] = x * x & y[1] = -x",
    ];
    for guarantee in guarantees {
        let model = model("input x : int8  output y : int[2], z : bool", guarantee);
        assert_eq!(is_realisable(&model, Some(0)), Some(true), "{guarantee}");
    }
}

#[test]
fn alternatives_and_definitions_may_be_many() {
    let guarantees = [
        "exists i in 0..99 : x % 100 = i & y[0] = x * i",
        "y[0] = x & forall i in 1..59 : y[i] = (y[i - 1] * 7 + i) % 251",
    ];
    for guarantee in guarantees {
        let model = model("input x : uint8  output y : int[60]", guarantee);
        assert_eq!(is_realisable(&model, Some(20_000_000)), Some(true), "{guarantee}");
    }
}

#[test]
fn what_no_rule_is_found_for_is_left_open() {
    let root = model("input x : uint8  output y : uint8", "y * y <= 200 * x & 200 * x < (y + 1) * (y + 1)");
    assert_eq!(is_realisable(&root, Some(20_000_000)), None);
    assert_eq!(is_realisable(&model("output y : uint64", &crate::preimage("y")), Some(2_000_000)), None);
    let between = model("input x : int8  output y : int", "y > x & y < x + 9");
    assert_eq!([0, 1_000_000].map(|effort| is_realisable(&between, Some(effort))), [None, Some(true)]);
}
