//! Parameters, constants on wires and in bindings, and state that starts with any value.

use crate::common::{Sandbox, verify};
use crate::{refused, verdicts};

const LIMITER: &str = "
    contract Within { parameter limit : int16  input x : int16  output y : int16  invariant most : abs(y) <= limit }
    reactor Limiter { parameter limit : int16 where 0 <= limit & limit <= 1000
        input x : int16  output y : int16  contract Within
        {= y = x > limit ? limit : x < -limit ? -limit : x; =} }";

fn chain(head: &str, wire: &str) -> String {
    format!(
        "{LIMITER} defines {{ TOP : int := 600 }}
         reactor Chain {{ {head}  input x : int16  output y : int16  state a : Limiter  contract Within[limit <- TOP]
             x -> a.x  a.y -> y  {wire} }}"
    )
}

#[test]
fn a_parameter_is_unknown_but_constant() {
    let model = "reactor R { parameter k : uint8[2] where k[0] < k[1]  output a, b : uint8  state seen : bool
        ltl steady : G (Y true => a = old(a)) & G (a < b & old(k[0]) = a)
        ltl unknown : G a != 200
        {= a = k[0]; b = k[1]; =} }";
    verdicts(model, &["R_ltl_steady proved", "R_ltl_unknown violated 1"]);
    refused("reactor R { parameter k : int {= k = 1; =} }", "`k`");
    refused("reactor R { parameter k : int := 5 {= =} }", "no value of its own");
    refused("reactor R { input x : int  parameter k : int where k < x {= =} }", "only parameters and constants");
}

#[test]
fn a_composition_establishes_the_where_of_its_instances() {
    let chained =
        |head, wire| verify(&chain(head, wire)).verdicts().pop().unwrap().replace("PO_Chain_composition_refine ", "");
    assert_eq!(chained("", "TOP -> a.limit"), "proved");
    assert_eq!(chained("", "(TOP + 1) -> a.limit"), "violated 1");
    assert_eq!(chained("parameter k : int16 where k in {5, 600}", "k -> a.limit"), "proved");
    assert_eq!(chained("parameter k : int16 where k <= 600", "k -> a.limit"), "violated 1");
    Sandbox::with_model(&chain("", "-1 -> a.limit"))
        .run(&["verify", "model.sys"])
        .exits(1)
        .prints("outside the `where`");
    refused(&chain("", "x -> a.limit"), "takes a constant or an own parameter");
    refused(&chain("", "70000 -> a.limit"), "does not fit");
    refused(&chain("", ""), "the parameter `a.limit` has no driver");
    refused(
        &format!("{LIMITER} reactor R {{ input x, limit : int16  output y : int16  contract Within {{= =}} }}"),
        "own parameter",
    );
}

#[test]
fn an_instance_without_a_contract_has_its_where_checked_too() {
    let model = |divisor| {
        format!(
            "reactor Div {{ parameter d : int where d > 0  input x : int  output y : int  {{= y = x / d; =}} }}
             reactor Mid {{ parameter d : int where d < 9  input x : int  output y : int  state i : Div  d -> i.d  x -> i.x  i.y -> y }}
             reactor Top {{ input x : int  output y : int  state m : Mid  {divisor} -> m.d  x -> m.x  m.y -> y }}"
        )
    };
    verdicts(&model(8), &["Top_no_errors proved"]);
    verdicts(&model(9), &["Top_no_errors violated 1"]);
    verdicts(&model(-2), &["Top_no_errors violated 1"]);
}

#[test]
fn a_where_that_nothing_meets_proves_nothing() {
    verdicts("reactor R { parameter k : int where k < k  {= assert(0); =} }", &["R_no_errors vacuous"]);
    let model =
        "contract C { parameter k : int where k > 5  invariant never : false }  reactor R { contract C[k <- 5] {= =} }";
    verdicts(model, &["R_fulfills_C vacuous"]);
}

#[test]
fn state_may_start_with_any_value() {
    let model = "reactor R { input key : bool  output y : uint8  state n : uint8 := any
        ltl counts : G n = uint8(old(n) + 1)
        ltl zero : n = 1
        noninterference quiet : key -> y
        {= y = ++n; =} }";
    verdicts(model, &["R_ltl_counts proved", "R_ltl_zero violated 1", "R_noninterference_quiet proved"]);
    verdicts(
        "defines { any : int := 4 }  reactor R { state n : int := any  ltl p : n = 4 {= =} }",
        &["R_ltl_p proved"],
    );
    refused("contract C { output y : int := any }", "reactor with a body");
    refused(
        "reactor A { output y : int := any {= =} }  reactor R { output y : int  state a : A  a.y ~> y }",
        "no fixed initial",
    );
}

#[test]
fn a_trace_replays_with_its_parameters_and_its_start() {
    let model = "contract C { output y : uint8  invariant i : y != 77 }
        reactor R { parameter k : uint8 where k = 201  output y : uint8  state n : uint8 := any  state t : uint8  contract C
            {= n += k; y = t == 2 ? n : 0; t += t < 3; =} }";
    let sandbox = Sandbox::with_model(model);
    assert_eq!(sandbox.verify(&["--output", "out"]).verdicts(), ["PO_R_fulfills_C violated 3"]);
    sandbox
        .run(&["simulate", "--entry", "R", "--inputs", "out/PO_R_fulfills_C.trace.csv", "model.sys"])
        .exits(1)
        .prints("initial.n");
    let steps = sandbox.run(&["simulate", "--entry", "R", "--steps", "2", "model.sys"]).exits(0);
    assert!(steps.stdout.contains("201"), "{steps}");
}

#[test]
fn a_ring_that_reads_only_the_past_is_told_how_to_move_the_delay() {
    let model = "contract Late { input x : int := 7  output y : int  invariant i : y = old(x) }
        reactor Reg { input x : int  output y : int  state m : int := 7  contract Late  {= y = m; m = x; =} }
        reactor Ring { state a : Reg  a.y -> a.x }";
    refused(model, "write `a.y ~> a.x`, and let `a.y` start with 7");
}

#[test]
fn a_setting_that_nothing_can_keep_draws_a_warning_only_if_a_reactor_may_have_it() {
    let warnings = |reactor: &str| {
        let contract = "contract Within { parameter limit : int8  output y : int8  invariant most : abs(y) <= limit }";
        let results = crate::common::verify(&format!("{contract} {reactor}")).json();
        results["warnings"].as_array().unwrap().len()
    };
    let with = |allowed| {
        format!("reactor R {{ parameter limit : int8 where {allowed}  output y : int8  contract Within {{= =}} }}")
    };
    assert_eq!(warnings(&with("limit >= 0")), 0);
    assert_eq!(warnings(&with("limit >= -1")), 1);
    assert_eq!(warnings("reactor R { output y : int8  contract Within[limit <- -1] {= =} }"), 1);
}
