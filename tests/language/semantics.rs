//! The corners of expressions, monitors and compositions.

use crate::common::{Sandbox, verify};
use crate::{refused, verdicts};

/// Whether a guarantee holds for all inputs.
fn valid(guarantee: &str) -> bool {
    let ports = "input x, y : int, u : uint8, p, q : bool";
    let model =
        format!("contract C {{ {ports}  s -> s :: true ==> {guarantee} }} reactor R {{ {ports} contract C {{= =}} }}");
    let finished = verify(&model);
    assert!(matches!(finished.status, Some(0 | 1)), "{guarantee}: {finished}");
    finished.status == Some(0)
}

#[test]
fn operators_mean_what_the_manual_says() {
    let facts = [
        "(x<-1) = (x < -1) & x--1 = x + 1",
        "!x = -x - 1 & (!u & 255) = 255 - u",
        "1 << 70 = 1 << 63 & 8 >> -2 = 8 & -1 >> 99 = -1 & -7 >> 1 = -4",
        "(x << u) >> u = x",
        "uint8(-1) = 255 & int8(200) = -56 & bool(256) & int(true) = 1 & short(65535) = -1",
        "-0sd8_128 = -128 & 0sh8_ff = -1 & 032sd_5 = 5 & 0xFF = 255",
        "(p xnor q) = (p = q) & (p xor q) = (p != q) & (5 xor 3) = 6 & (-2 | 1) = -1",
        "(p ? 1 : q ? 2 : 3) = case p : 1; q : 2; !p & !q : 3; esac",
        "1 + 2 * 3 << 1 = 14 & 10 - 3 - 2 = 5 & 2 * 7 mod 4 = 2 & -2 * -3 = 6",
        "old(old(x), 2) = old(x, 3) & old(x + 1) = old(x) + 1 & old(x, 0) = x",
        "(sum i in 1..4 : i * i) = 30 & (forall i in 1..0 : false) & !(exists i in 1..0 : true)",
        "forall i in 0..2 : exists j in i..2 : j = 2 & i <= j",
        "abs(x) >= max(x, -x) & min(x, y) + max(x, y) = x + y",
    ];
    facts.into_iter().for_each(|fact| assert!(valid(fact), "{fact}"));
    let falsehoods = ["int(x + 1) > x", "x / 2 = x >> 1", "p | q & false => q", "x % 2 >= 0", "old(x) = 0"];
    falsehoods.into_iter().for_each(|claim| assert!(!valid(claim), "{claim}"));
}

#[test]
fn words_of_the_language_are_ordinary_names() {
    let model = "variants variants1, contract
        contract contract {
            input input, history, sum, mod, case : int  output output, initial, ghost, old : int
            input -> xor :: input > 0 & case = mod ==> output = sum
            xor -> refines :: history > 0 ==> initial = old(old) + sum
            refines -> input :: true ==> ghost = mod mod 2
        }
        reactor reactor {
            input input, history, sum, mod, state : int  output output, initial, ghost, old : int
            contract contract[case <- state]
            {= output = initial = sum; ghost = mod % 2; =}
        }";
    verdicts(model, &["reactor_fulfills_contract proved"]);
}

#[test]
fn initial_overrides_the_case_of_modes() {
    let model = "contract C { output y : int  initial B  a -> a :: true ==> y = 0  B -> B :: true ==> y = 1 }
        reactor Zero { output y : int  contract C {= y = 0; =} }
        reactor One { output y : int  contract C, C {= y = 1; =} }";
    verdicts(model, &["Zero_fulfills_C violated 1", "One_fulfills_C proved", "One_fulfills_C_2 proved"]);
}

#[test]
fn two_inputs_bound_to_one_can_make_a_contract_vacuous() {
    let model = "contract C { input a, b : int  s -> s :: a != b ==> false  }
        reactor R { input a : int  contract C[b <- a] {= =} }
        contract D { input a : int  s -> s :: true ==> true  refines C[b <- a] }";
    verdicts(model, &["R_fulfills_C vacuous", "D_refines_C vacuous"]);
}

const PARTS: &str = "
    contract Any { input x : int  s -> s :: true ==> true }
    contract Stuck { input x : int  output y : int  s -> s :: true ==> false }
    contract Picky { input x : int  output y : int  s -> s :: x = 5 ==> true }
    extern reactor Never { input x : int  output y : int  contract Stuck }
    reactor Fussy { input x : int  output y : int  contract Picky {= =} }
    reactor Crash { input x : int  output y : int {= y = 1 / x; =} }
    reactor Copy { input x : int  output y : int {= y = x; =} }";

#[test]
fn only_a_reached_instance_can_fail() {
    let wirings = [
        ("b : Fussy  x -> a.x  a.y -> b.x", "proved"),
        ("b : Crash  x -> a.x  a.y -> b.x", "proved"),
        ("b : Fussy, c : Copy, d : Copy  x -> (a.x d.x)  a.y -> c.x  c.y -> b.x", "proved"),
        ("b : Fussy  x -> (a.x b.x)", "violated"),
        ("b : Crash  x -> (a.x b.x)", "violated"),
        ("b : Fussy  x -> a.x  a.y ~> b.x", "violated"),
        ("b : Fussy, c : Copy, d : Copy  x -> (a.x d.x)  a.y -> c.x  d.y -> b.x", "violated"),
    ];
    for (wiring, verdict) in wirings {
        // Neither the order of the declarations nor that of the schedule may matter.
        for members in [format!("state a : Never  state {wiring}"), format!("state {wiring}  state a : Never")] {
            let finished = verify(&format!("{PARTS} reactor Top {{ input x : int  contract Any  {members} }}"));
            assert_eq!(finished.obligation("PO_Top_composition_refine")["verdict"], verdict, "{members}");
        }
    }
}

#[test]
fn a_broken_guarantee_anywhere_ends_the_run() {
    let top = "reactor Top { input x : int  output y : int  state a : Never, b : Copy  contract Stuck  x -> (a.x b.x)  b.y -> y }";
    assert_eq!(verify(&format!("{PARTS} {top}")).obligation("PO_Top_composition_refine")["verdict"], "proved");
}

#[test]
fn a_cycle_is_judged_after_flattening() {
    let model = |contract: &str| {
        format!(
            "{PARTS} contract Late {{ input x : int := 0  output y : int  s -> s :: true ==> y = old(x) }}
            reactor Delay {{ input x : int  output y : int  x ~> y  {contract} }}
            reactor Top {{ input x : int  state d : Delay, c : Copy  contract Any  d.y -> c.x  c.y -> d.x }}"
        )
    };
    assert_eq!(verify(&model("")).obligation("PO_Top_composition_refine")["verdict"], "proved");
    refused(&model("contract Late"), "cycle");
}

#[test]
fn contracts_bind_to_inner_ports_and_hidden_state() {
    let model = "contract Small { output v : int  s -> s :: true ==> v < 10 }
        contract Same { output v, w : int  s -> s :: true ==> v = w }
        reactor Leaf { output y : int  state n : int  contract Small[v <- n], Same[v <- n, w <- y] {= n = y = 3; =} }
        reactor Mid { output y : int  state leaf : Leaf  contract Small[v <- leaf.y]  leaf.y -> y }
        reactor Top { output y : int  state mid : Mid  contract Small[v <- y]  mid.y -> y }";
    let expected = [
        "Leaf_fulfills_Small proved",
        "Leaf_fulfills_Same proved",
        "Mid_composition_refine proved",
        "Top_composition_refine violated 1",
    ];
    verdicts(model, &expected);
    let whole = Sandbox::with_model(model).verify(&["--monolithic"]);
    assert_eq!(whole.obligation("PO_Top_composition_refine")["verdict"], "proved");
}

#[test]
fn includes_may_form_diamonds_and_cycles() {
    let sandbox = Sandbox::with_model(
        "include \"a/b.sys\" include \"c.sys\"; reactor R { output y : int  contract C {= y = K; =} }",
    );
    sandbox.write("a/b.sys", "include \"../c.sys\" include \"../model.sys\" defines { K : int := 4 }");
    sandbox.write("c.sys", "include \"a/b.sys\" contract C { output y : int  s -> s :: true ==> y = K }");
    assert_eq!(sandbox.verify(&[]).verdicts(), ["PO_R_fulfills_C proved"]);
}

#[test]
fn c_text_does_not_close_its_block_early() {
    let model = "contract C { output y : int  s -> s :: true ==> y = 61 }
        reactor R { output y : int  contract C {= /* =} */ y = '='; // it's done =} }";
    verdicts(model, &["R_fulfills_C proved"]);
}

#[test]
fn a_state_variable_of_a_composed_reactor_keeps_its_initial_value() {
    let model = "contract Is { output v : int := 4  s -> s :: true ==> v = 4 }
        reactor R { state four : int := 4  state five : int := 5  contract Is[v <- four], Is[v <- five] }";
    verdicts(model, &["R_composition_refine_Is proved", "R_composition_refine_Is_2 violated 1"]);
}

#[test]
fn a_register_that_a_lemma_equates_with_a_function_of_itself_stays_free() {
    let differences = ["-32", "0", "1", "32", "33"].map(|value| format!("y - old(y, 2) mod 127 = {value}"));
    let model = format!(
        "contract Top {{ input a : uint16  output y : int8 := -1  output z : uint8  s -> s :: a = 0 ==> {} }}
        contract C {{ input a : uint16  output y : int8  output z : uint8  contract step := true ==> (y = 0 | y = 32) & z = 0
            s -> s :: step  M -> s :: step  N -> s :: step  refines Top }}",
        differences.join(" | ")
    );
    verdicts(&model, &["C_refines_Top proved"]);
}

#[test]
fn a_simulation_blames_a_released_instance_unless_the_top_is_released_too() {
    let model = "contract Small { input x : int  s -> s :: x < 10 ==> true }
        contract Modest { input x : int  s -> s :: x < 100 ==> true }
        reactor Part { input x : int  contract Small {= =} }
        reactor Top { input x : int  state part : Part  contract Modest  x -> part.x }";
    let sandbox = Sandbox::with_model(model);
    for (second, status) in [(5, 0), (50, 1), (500, 3)] {
        sandbox.write("in.csv", format!("x\n1\n{second}\n"));
        sandbox.run(&["simulate", "model.sys", "--entry", "Top", "--inputs", "in.csv"]).exits(status);
    }
}
