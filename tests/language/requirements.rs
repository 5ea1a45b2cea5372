//! A verdict for each requirement, the list of run-time errors, and `cover`.

use crate::common::{Sandbox, verify};
use crate::verdicts;
use serde_json::Value;

const HEATER: &str = "
contract Heats { input t : int16  output on : bool
    /// The heater shall be off
    /// above 90 degrees.
    invariant SWR_12 : t > 90 => !on
    /// The heater shall be on below 10 degrees.
    invariant SWR_13 : t < 10 => on
    invariant SWR_14 : t = 50 & old(t) = 50 => on }
reactor Heater { input t : int16  output on : bool  contract Heats  {= on = t < 40 || t == 95; =} }";

fn line(part: &Value) -> String {
    let steps = part["steps"].as_u64().map_or_else(String::new, |steps| format!(" {steps}"));
    format!("{} {}{steps}", part["name"].as_str().unwrap(), part["verdict"].as_str().unwrap())
}

/// Those of the last obligation.
fn requirements(model: &str) -> Vec<String> {
    let results = verify(model).json();
    results["obligations"].as_array().unwrap().last().unwrap()["requirements"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[test]
fn each_requirement_has_its_verdict_its_text_and_its_trace() {
    assert_eq!(requirements(HEATER), ["SWR_12 violated 1", "SWR_13 proved", "SWR_14 violated 2"]);
    let sandbox = Sandbox::with_model(HEATER);
    let found = sandbox.verify(&["--output", "out"]).exits(1).obligation("PO_Heater_fulfills_Heats");
    assert_eq!(found["requirements"][0]["text"], "The heater shall be off above 90 degrees.");
    let file = found["requirements"][2]["counterexample"]["files"][0].as_str().unwrap();
    assert_eq!(sandbox.read(&format!("out/{file}")).matches(",50,").count(), 2);

    let run = |format| sandbox.run(&["verify", "--format", format, "model.sys"]).exits(1);
    let text =
        run("text").prints("proved    SWR_13  The heater shall be on").prints("Heats.SWR_14 is violated in step 2");
    assert!(!text.stdout.contains("Heats.SWR_12"), "{text}");
    assert_eq!(run("junit").prints("name=\"PO_Heater_fulfills_Heats.SWR_13\"").stdout.matches("<failure").count(), 3);
    let alerts = run("sarif").prints("Heats.SWR_12 is violated").prints("above 90 degrees").prints("Heats.SWR_14");
    assert!(!alerts.stdout.contains("SWR_13"), "{alerts}");
}

#[test]
fn no_requirement_leans_on_one_that_fails() {
    let counter = |members: &str, body: &str| {
        format!(
            "contract C {{ output n : int8  {members} }} reactor R {{ output n : int8  contract C {{= {body} =}} }}"
        )
    };
    let (bounds, saturates) = ("invariant low : n < 3  invariant mid : n < 7  invariant top : n <= 9", "n += n < 9;");
    assert_eq!(requirements(&counter(bounds, saturates)), ["low violated 3", "mid violated 7", "top proved"]);
    assert_eq!(requirements(&counter(bounds, "assert(n < 5); n++;")), ["low violated 3", "mid unknown", "top unknown"]);
    let modes =
        "contract start := true ==> n = 0  contract rise := true ==> n > old(n)  contract idle := true ==> false
        invariant top : n <= 9  a -> B :: start  B -> B :: rise";
    assert_eq!(requirements(&counter(modes, saturates)), ["start violated 1", "rise violated 10", "top proved"]);
    let choice =
        "contract up := true ==> n > old(n)  invariant low : n < 3  s -> s :: up  s -> s :: true ==> n = old(n)";
    assert_eq!(requirements(&counter(choice, saturates)), ["up proved", "low violated 3"]);
}

#[test]
fn refinements_compositions_and_properties_list_requirements_too() {
    let wide = "contract Wide { output y : int  invariant sign : y >= 0  invariant small : y < 5 }";
    let narrow = "contract Narrow { output y : int  invariant digit : y in {0, 9}";
    assert_eq!(requirements(&format!("{wide} {narrow} refines Wide }}")), ["sign proved", "small violated 1"]);
    let parts = "reactor A { output y : int  contract Narrow {= =} }  reactor B { output y : int  state a : A  a.y -> y  contract Wide }";
    assert_eq!(requirements(&format!("{wide} {narrow} }} {parts}")), ["sign proved", "small violated 1"]);
    assert_eq!(requirements("reactor R { output y : bool  ltl calm : G !y {= =} }"), ["calm proved"]);
}

#[test]
fn a_requirement_is_judged_on_every_target() {
    let model = "target \"x86_64-linux\", \"arm-none-eabi\"
        contract C { output wide : bool, y : int  invariant zero : y = 0  invariant narrow : !wide }
        reactor R { output wide : bool, y : int  contract C {= y = 1; wide = sizeof(long) == 8; =} }";
    assert_eq!(requirements(model), ["zero violated 1", "narrow violated 1"]);
    assert_eq!(requirements(&model.replace("== 8", "== 4")), ["zero violated 1", "narrow violated 1"]);
}

#[test]
fn every_run_time_error_that_can_come_first_is_listed() {
    let model = "reactor R { input a, b : int  output y : int  state cells : int[4], age : uint8
        {= if (a > 0) y = a / b;
           if (a > 0) y = 7 / b;
           if (age == 2) cells[a & 7] = 1;
           age += age < 2; =} }";
    let found = verify(model).exits(1).obligation("PO_R_no_errors");
    let place = |failure: &Value| (failure["reason"]["marks"][0]["place"]["line"].as_u64(), failure["steps"].as_u64());
    let all: Vec<_> = [&found].into_iter().chain(found["other_failures"].as_array().unwrap()).map(place).collect();
    assert_eq!(all, [(Some(2), Some(1)), (Some(4), Some(3))]);
    Sandbox::with_model(model).run(&["verify", "model.sys"]).prints("PO_R_no_errors.2 is violated in step 3");
}

#[test]
fn a_cover_goal_is_proved_by_a_run_within_the_assumptions() {
    let model = "period 10ms
        contract Mild { input x : uint8  s -> s :: x < 100 ==> true }
        reactor R { input x : uint8  output y : uint8  contract Mild
            cover long : held(y = 50) = 40ms
            cover hot : y = 100
            cover crashed : y = 0
            {= y = x + 0 / x; =} }";
    let expected =
        ["R_fulfills_Mild violated 1", "R_cover_long proved 4", "R_cover_hot violated", "R_cover_crashed violated"];
    verdicts(model, &expected);
    let sandbox = Sandbox::with_model(model);
    let witness = &sandbox.verify(&["--output", "out"]).obligation("PO_R_cover_long")["witness"];
    assert_eq!(
        (witness["trace"]["steps"][3]["values"][1].as_u64(), witness["trace"]["period_ns"].as_u64()),
        (Some(50), Some(10_000_000))
    );
    assert!(sandbox.read("out/PO_R_cover_long.trace.vcd").contains("$timescale 1 ms $end"));
    sandbox
        .run(&["verify", "model.sys"])
        .prints("in step 4 (40ms)")
        .prints("no run within the assumptions gets here")
        .prints("| 10ms |");
}

#[test]
fn a_requirement_does_not_lean_on_a_violated_instance() {
    let model = |code| {
        format!(
            "contract Low {{ output y : uint8  invariant low : y < 10 }}
             reactor Part {{ output y : uint8  contract Low  {{= {code} =}} }}
             reactor Top {{ output y : uint8  state part : Part  contract Low  part.y -> y }}"
        )
    };
    assert_eq!(requirements(&model("y = 9;")), ["low proved"]);
    assert_eq!(requirements(&model("y = 10;")), ["low unknown"]);
}

#[test]
fn a_witness_keeps_the_assumptions_after_a_broken_guarantee() {
    let model = "contract C { output y : uint8  s -> s :: old(y) < 3 ==> y < 2 }
        reactor R { output y : uint8  contract C  cover within : y = 3  cover past : y = 4  {= y++; =} }";
    assert_eq!(verify(model).verdicts()[1..], ["PO_R_cover_within proved 3", "PO_R_cover_past violated"]);
}
