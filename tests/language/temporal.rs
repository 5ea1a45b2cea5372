//! `ltl` properties, by example and against the textbook semantics on runs that repeat.

use crate::common::verify;
use crate::verdicts;
use fastrand::Rng;

#[test]
fn liveness_fails_with_a_lasso_and_safety_with_a_prefix() {
    let model = "reactor R { input request, X : bool  output grant : bool  state n : uint8
        ltl served : G (request => F grant)
        ltl fairly_served : G F self.X => G (request => F grant)
        ltl bounded : G n < 3
        ltl soon : G (request & self.X => F[0,2] grant)
        ltl never_twice : G (n = 3 => X n = 0) & G (n = 1 => old(n) = 0)
        {= grant = X; n = (n + 1) % 4; =} }";
    let expected =
        ["served violated 2", "fairly_served proved", "bounded violated 3", "soon proved", "never_twice proved"];
    verdicts(model, &expected.map(|line| format!("R_ltl_{line}")).each_ref().map(String::as_str));
}

#[test]
fn only_state_that_matters_has_to_repeat() {
    let model = "reactor R { input go : bool  output done, late : bool  state uptime : uint32
        ltl done : G F done
        ltl late : F late
        {= uptime++; done = go; late = uptime > 30; =} }";
    verdicts(model, &["R_ltl_done violated 2", "R_ltl_late proved"]);
}

#[test]
fn only_runs_that_release_no_contract_count() {
    let model = "contract Asks { input go : bool  s -> s :: go ==> true }
        contract Ends { a -> B :: true ==> true }
        contract Wrong { output y : bool  s -> s :: true ==> y }
        contract Echo { output y : bool  s -> s :: !old(y) ==> true }
        reactor Kept { input go : bool  state n : uint64  contract Asks  ltl p : G go {= n++; =} }
        reactor Short { contract Ends  ltl p : F false {= =} }
        reactor Breaks { output y : bool  contract Wrong  ltl p : X X y {= =} }
        reactor Quiet { output y : bool  contract Echo  ltl p : G !y {= =} }
        reactor Crashes { state n : int  ltl p : n = 1 {= assert(++n < 4); =} }";
    let found = verify(model).verdicts();
    let expected = [
        "Kept_ltl_p proved",
        "Short_ltl_p vacuous",
        "Breaks_ltl_p violated 3",
        "Quiet_ltl_p proved",
        "Crashes_ltl_p violated 4",
    ];
    expected.iter().for_each(|line| assert!(found.contains(&format!("PO_{line}")), "{line} is not in {found:?}"));
}

const STEM: usize = 2;
const PERIOD: usize = 3;
/// Enough periods for the past operators of any generated formula to settle.
const LENGTH: usize = STEM + 60 * PERIOD;

fn after(position: usize, steps: usize) -> usize {
    let at = position + steps;
    if at < LENGTH { at } else { LENGTH - PERIOD + (at - LENGTH) % PERIOD }
}

/// A formula with its truth at each position.
fn formula(rng: &mut Rng, atoms: &[Vec<bool>; 2], depth: usize) -> (String, Vec<bool>) {
    if depth == 0 {
        let atom = rng.usize(..2);
        return (["a", "b"][atom].to_owned(), atoms[atom].clone());
    }
    let [(p, x), (q, y)] = [depth - 1, rng.usize(..depth)].map(|depth| formula(rng, atoms, depth));
    // From 32 steps on, the past is guessed.
    let lo = if rng.u8(..8) == 0 { rng.usize(32..35) } else { rng.usize(..4) };
    let hi = lo + rng.usize(..4);
    let future = |at| (0..LENGTH).map(move |steps| after(at, steps));
    let since = |at: usize, x: &dyn Fn(usize) -> bool, y: &dyn Fn(usize) -> bool| {
        (0..=at).any(|from| y(from) && (from + 1..=at).all(x))
    };
    let back = |at: usize| (lo..=hi).filter_map(move |steps| at.checked_sub(steps));
    let until = |at, x: &dyn Fn(usize) -> bool, y: &dyn Fn(usize) -> bool| {
        (lo..=hi).any(|steps| y(after(at, steps)) && (0..steps).all(|before| x(after(at, before))))
    };
    let (text, truth): (String, Box<dyn Fn(usize) -> bool>) = match rng.usize(..26) {
        0 => (format!("!{p}"), Box::new(|at| !x[at])),
        1 => (format!("{p} & {q}"), Box::new(|at| x[at] && y[at])),
        2 => (format!("{p} | {q}"), Box::new(|at| x[at] || y[at])),
        3 => (format!("{p} => {q}"), Box::new(|at| !x[at] || y[at])),
        4 => (format!("{p} xor {q}"), Box::new(|at| x[at] != y[at])),
        5 => (format!("G {p}"), Box::new(|at| future(at).all(|later| x[later]))),
        6 => (format!("F {p}"), Box::new(|at| future(at).any(|later| x[later]))),
        7 => (format!("X {p}"), Box::new(|at| x[after(at, 1)])),
        8 => (
            format!("{p} U {q}"),
            Box::new(|at| future(at).find(|&later| y[later] || !x[later]).is_some_and(|later| y[later])),
        ),
        9 => (format!("Y {p}"), Box::new(|at| at > 0 && x[at - 1])),
        10 => (format!("Z {p}"), Box::new(|at| at == 0 || x[at - 1])),
        11 => (format!("H {p}"), Box::new(|at| x[..=at].iter().all(|&held| held))),
        12 => (format!("O {p}"), Box::new(|at| x[..=at].contains(&true))),
        13 => (format!("{p} S {q}"), Box::new(|at| since(at, &|i| x[i], &|i| y[i]))),
        14 => (format!("{p} T {q}"), Box::new(|at| !since(at, &|i| !x[i], &|i| !y[i]))),
        15 => (format!("F[{lo},{hi}] {p}"), Box::new(|at| (lo..=hi).any(|steps| x[after(at, steps)]))),
        16 => (format!("G[{lo},{hi}] {p}"), Box::new(|at| (lo..=hi).all(|steps| x[after(at, steps)]))),
        17 => (format!("O[{lo},{hi}] {p}"), Box::new(|at| back(at).any(|earlier| x[earlier]))),
        18 => (format!("{p} <-> {q}"), Box::new(|at| x[at] == y[at])),
        19 => (format!("{p} V {q}"), Box::new(|at| future(at).find(|&i| x[i] || !y[i]).is_none_or(|i| y[i]))),
        20 => (format!("{p} W {q}"), Box::new(|at| future(at).find(|&i| y[i] || !x[i]).is_none_or(|i| y[i]))),
        21 => (format!("{p} U[{lo},{hi}] {q}"), Box::new(|at| until(at, &|i| x[i], &|i| y[i]))),
        22 => (format!("{p} V[{lo},{hi}] {q}"), Box::new(|at| !until(at, &|i| !x[i], &|i| !y[i]))),
        23 => {
            (format!("{p} S[{lo},{hi}] {q}"), Box::new(|at| back(at).any(|i| y[i] && !x[i + 1..=at].contains(&false))))
        }
        24 => (format!("{p} T[{lo},{hi}] {q}"), Box::new(|at| back(at).all(|i| y[i] || x[i + 1..=at].contains(&true)))),
        _ => (format!("H[{lo},{hi}] {p}"), Box::new(|at| back(at).all(|earlier| x[earlier]))),
    };
    (format!("({text})"), (0..LENGTH).map(truth).collect())
}

#[test]
fn random_formulas_agree_with_the_semantics() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let masks = [(); 2].map(|()| rng.u32(..1 << (STEM + PERIOD)));
        let letter = |at: usize| if at < STEM { at } else { STEM + (at - STEM) % PERIOD };
        let atoms = masks.map(|mask| (0..LENGTH).map(|at| mask >> letter(at) & 1 == 1).collect());
        let formulas: Vec<_> = (0..30).map(|index| formula(&mut rng, &atoms, 1 + index % 4)).collect();
        let lines: String =
            formulas.iter().enumerate().map(|(index, (text, _))| format!("ltl p{index} : {text}\n")).collect();
        let ([a, b], end) = (masks, STEM + PERIOD);
        let body = format!("a = {a} >> n & 1; b = {b} >> n & 1; if (++n == {end}) n = {STEM};");
        let results =
            verify(&format!("reactor R {{ output a, b : bool  state n : uint8 {lines} {{= {body} =}} }}")).json();
        for ((text, truth), result) in formulas.iter().zip(results["obligations"].as_array().unwrap()) {
            assert_eq!(result["verdict"], if truth[0] { "proved" } else { "violated" }, "{text} on {body}");
        }
    }
}

#[test]
fn a_contract_whose_guarantee_was_violated_excuses_nothing() {
    let model = "contract C { input go : bool  output y : bool  s -> s :: go ==> y }
        reactor R { input go : bool  output y : bool  contract C  ltl p : G go {= =} }";
    verdicts(model, &["R_fulfills_C violated 1", "R_ltl_p violated 2"]);
}

#[test]
fn a_late_iteration_can_make_state_matter() {
    let model = "reactor R { input go : bool  output done : bool  state rounds : uint8 := 40  state age : uint8
        ltl p : F done
        {= age = age < 3 ? age + 1 : 3; done = false; for (int i = 0; i < rounds; i++) if (i == 39) done = age == 3; =} }";
    verdicts(model, &["R_ltl_p proved"]);
}

#[test]
fn an_endless_run_is_found_through_loops_and_without_a_lasso() {
    let model = "contract Echoes { input go : bool  output n : uint64  s -> s :: go = (old(n) % 2 = 0) ==> true }
        contract Small { output n : uint8  s -> s :: old(n) < 100 ==> true }
        reactor Long { input go : bool  output n : uint64  contract Echoes  ltl p : true {= n++; =} }
        reactor Loops { output n : uint8  state k : uint8 := 40  contract Small  ltl p : true {= for (n = 0; n < k;) n++; =} }
        reactor Grows { output n : uint8  state k : uint8 := 40  contract Small  ltl p : true {= for (int i = 0; i < k; i++) n++; =} }";
    let found = verify(model).verdicts();
    let properties: Vec<&String> = found.iter().filter(|line| line.contains("_ltl_")).collect();
    assert_eq!(properties, ["PO_Long_ltl_p proved", "PO_Loops_ltl_p proved", "PO_Grows_ltl_p vacuous"]);
}

#[test]
fn what_guards_an_index_now_says_nothing_of_other_steps() {
    let model =
        |formula| format!("reactor R {{ input a : int[4], i : uint8, done : bool  ltl p : {formula} {{= =}} }}");
    for formula in
        ["i < 4 => X a[i] > 0", "i < 4 => a[i] > 0 U done", "i < 4 & done S a[i] > 0", "i > 3 | a[i] > 0 T done"]
    {
        crate::refused(&model(formula), "can be outside 0..3");
    }
    verdicts(&model("(i < 4 => a[i] >= a[i]) S true"), &["R_ltl_p proved"]);
}

#[test]
fn a_bound_costs_one_counter_however_large_it_is() {
    let model = "reactor R { input req : bool  output ack : bool  state busy : bool, t : uint32
        ltl served : G (req => F[0,4000000000] ack)
        ltl late : G (req => F[0,4294967296] ack)
        ltl early : G (req & !Y busy => G[5,3000000000] !ack)
        {= ack = false; if (req) busy = true; if (busy && ++t >= 4000000000u) { t = 0; busy = false; ack = true; } =} }";
    verdicts(model, &["R_ltl_served proved", "R_ltl_late proved", "R_ltl_early proved"]);
    let model = |formula| format!("reactor R {{ input a : bool  ltl p : {formula} {{= =}} }}");
    crate::refused(&model("F[0,4294967297] a"), "limit of 0 to 4294967296");
    crate::refused(&model("F G[5000,5001] a"), "over the limit of 4096");
    verdicts(&model("G (a => O[5000,5001] a)"), &["R_ltl_p violated 1"]);
}

#[test]
fn a_property_reads_the_ports_of_instances_and_tests_membership() {
    let model = |formula: &str| {
        format!(
            "reactor Count {{ output n : uint8 := 2  {{= n = (n + 2) % 6; =}} }}
             reactor R {{ state c : Count  ltl p : {formula} }}"
        )
    };
    verdicts(&model("G (c.n in {0, 2, 4} & (c.n = 4 <-> old(c.n) = 2))"), &["R_ltl_p proved"]);
    verdicts(&model("G c.n in {4, 0}"), &["R_ltl_p violated 3"]);
    crate::refused(&model("G c.m = 0"), "`Count` has no port `m`");
}

#[test]
fn a_simulation_follows_long_bounds() {
    let model = "reactor R { output ack : bool  state t : uint16
        ltl kept : G F[0,12000] ack  &  G (ack => H[1,11999] !ack)
        ltl missed : G F[0,11998] ack
        {= ack = ++t == 12000; if (ack) t = 0; =} }";
    let finished = crate::common::Sandbox::with_model(model)
        .run(&["simulate", "--entry", "R", "--steps", "12500", "model.sys"])
        .exits(1);
    let told = format!("{}{}", finished.stdout, finished.stderr);
    assert!(told.contains("Violated in step 11999") && !told.contains("`kept`"), "{finished}");
}
