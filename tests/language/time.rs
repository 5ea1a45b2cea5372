//! Periods and times, `held` and `dwell`.

use crate::common::Sandbox;
use crate::{load, refused, verdicts};

#[test]
fn a_time_is_a_whole_number_of_steps() {
    let model = "period 250us
        defines { A : int := 500ms  B : int := 1.5s + 2min  C : long := 1h }
        reactor R { ltl p : A = 2000 & B = 486000 & C = 14400000 & 0s = 0 {= assert(A == 2000); =} }";
    verdicts(model, &["R_ltl_p proved"]);
    refused("period 10ms defines { A : int := 25ms }", "25ms is no whole number of steps of 10ms");
    refused("defines { A : int := 25ms }", "`period 10ms`");
    refused("period 10ms period 20ms", "one period");
    refused("period 10", "a period is a time");
    refused("period 0ms", "a period is a time");
}

#[test]
fn the_new_words_are_still_names() {
    let model = "variants period, cover
        function held(x : int) : int := x + 1
        contract C { input dwell, parameter, where : int  output clock : int  invariant i : clock = held(dwell) - 1 }
        reactor R { input dwell, parameter, where : int, V, W : bool  output clock : int  contract C
            ltl p : G (V W W | !V)
            {= clock = dwell; =} }";
    verdicts(model, &["R_fulfills_C proved", "R_ltl_p violated 2"]);
}

#[test]
fn a_counter_saturates_above_all_that_it_is_compared_with() {
    let width = |condition: &str| {
        let model = load(&format!("contract C {{ parameter n : uint16  input p : bool  invariant i : {condition} }}"));
        let counters = &model.contracts[0].variables[2..];
        counters.iter().map(|counter| counter.ty.to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(width("held(p) <= 254 | old(held(p)) = 3"), "uint8");
    assert_eq!(width("held(p) <= 255 & held(!p) < 2"), "uint16 uint8");
    assert_eq!(width("held(p) <= n"), "uint32");
    assert_eq!(width("held(p) % 2 = 0"), "uint64");
}

#[test]
fn held_counts_this_step_and_mixes_with_ghosts_and_the_past() {
    let model = "contract C { input p : bool  output n : uint8
            ghost long : bool next held(even) >= 3
            ghost even : bool next n % 2 = 0
            invariant counts : n = min(held(p), 9)
            invariant before : p & n < 9 => n = old(held(p)) + 1
            invariant nested : held(held(p) > 2) = 1 => n = 3
            invariant rests : held(!p) >= 3 => long }
        reactor R { input p : bool  output n : uint8  contract C
            ltl stops : G (held(n = 9) > 0 => p)
            ltl soon : G held(p) < 5
            {= n = p ? n + (n < 9) : 0; =} }";
    verdicts(model, &["R_fulfills_C proved", "R_ltl_stops proved", "R_ltl_soon violated 5"]);
    refused("contract C { output y : bool  s -> s :: held(y) < 3 ==> true }", "present value of the output `y`");
    refused("function f(p : bool) : int := held(p)", "no constant or function");
    load("contract C { output y : bool  s -> s :: old(held(y)) < 3 ==> true }");
}

#[test]
fn dwell_in_a_named_clause_is_about_each_source_mode() {
    let model = |last| {
        format!(
            "contract C {{ output on : bool
                contract stay := dwell < 3 ==> on = old(on)
                contract flip := dwell = 3 ==> on != old(on)
                invariant both : dwell(a, B) >= dwell(B)
                a -> a :: stay  a -> B :: flip  B -> B :: stay  B -> a :: flip }}
            reactor R {{ output on : bool  state t : uint8  contract C  {{= if (++t == (on ? {last} : 3)) {{ t = 0; on = !on; }} =}} }}"
        )
    };
    verdicts(&model(3), &["R_fulfills_C proved"]);
    verdicts(&model(4), &["R_fulfills_C violated 6"]);
    refused("contract C { invariant i : dwell < 3 }", "`dwell(Amber)`");
    refused("reactor R { ltl p : dwell < 3 {= =} }", "only in a contract");
}

#[test]
fn a_model_with_clocks_gets_one_message() {
    let model =
        "contract C {\n input go : bool\n clock x, y\n a -> B :: go ==> x < 3 # x\n B -> a :: y > 2 ==> true # y\n}
        reactor R { input go : bool  contract C {= =} }";
    let finished = Sandbox::with_model(model).verify(&[]).exits(2).complains("model.sys:3:2").complains("held(p)");
    assert_eq!(finished.complains("dwell").json()["errors"].as_array().unwrap().len(), 1);
}

#[test]
fn a_vertical_tab_is_no_blank() {
    load("contract\u{c}C\t{\r\n}");
    refused("contract\u{b}C { }", "U+000B");
}

#[test]
fn a_slice_keeps_a_mode_that_dwell_names() {
    let sandbox = crate::common::Sandbox::with_model(
        "variants plain, busy
         contract C { input x : bool  invariant brief : dwell(B) <= 1
             s -> s :: true ==> true  #[busy] s -> B :: x ==> true  #[busy] B -> s :: true ==> true }
         reactor R { input x : bool  contract C  {= =} }",
    );
    let slice = sandbox.run(&["vvslice", "model.sys", "--variant", "plain"]).exits(0).stdout;
    assert_eq!(crate::common::verify(&slice).verdicts(), ["PO_R_fulfills_C proved"]);
}
