//! Violations behind long timers, and their folded traces in each form.

use crate::common::{Finished, Sandbox};
use std::process::Command;

const NAME: &str = "PO_R_fulfills_C";

fn model(ports: &str, contract: &str, state: &str, body: &str) -> String {
    format!("contract C {{ {ports}  {contract} }}\nreactor R {{ {ports}  state {state}  contract C {{= {body} =}} }}")
}

fn pump(allowed: u32, runs: u32) -> String {
    let contract = format!("ghost ran : uint32 := 0 next on ? old(ran) + 1 : 0  invariant limit : ran <= {allowed}");
    let body = format!("on = want && t < {runs}u; t = on ? t + 1 : 0; noise = noise * 69069u + 1;");
    model("input want : bool  output on : bool", &contract, "t, noise : uint32", &body)
}

fn simulate(sandbox: &Sandbox, inputs: &str, options: &[&str]) -> Finished {
    sandbox.run(&[&["simulate", "model.sys", "--entry", "R", "--inputs", inputs], options].concat())
}

/// Checks that `simulate` comes to the same violation, and gives its step.
fn replayed(model: &str, name: &str) -> u64 {
    let sandbox = Sandbox::with_model(model);
    let steps = sandbox.verify(&["-o", "out"]).exits(1).obligation(name)["steps"].as_u64().unwrap();
    let file = format!("out/{name}.trace.csv");
    assert!(sandbox.read(&file).lines().count() < 500);
    simulate(&sandbox, &file, &[]).exits(1).complains(&format!("Violated in step {steps}."));
    steps
}

#[test]
fn timers_of_several_shapes_are_run_out() {
    let clock = "if (kick) last = now; late = now >= last + 60000u;";
    let shapes = [
        (pump(86_400_000, 86_400_001), 86_400_001),
        (
            model(
                "input kick : bool  output late : bool",
                "invariant i : kick => !late",
                "now, last : uint32",
                &format!("now++; {clock}"),
            ),
            (1 << 32) - 60_000,
        ),
        (
            model(
                "input now : uint32, kick : bool  output late : bool",
                "s -> s :: now = old(now) + 1 ==> (kick => !late)",
                "last : uint32",
                clock,
            ),
            (1 << 32) - 60_000,
        ),
        (
            model(
                "input run : bool  output h : uint8",
                "invariant i : h >= old(h)",
                "ms : uint16, s, m : uint8",
                "if (run && ++ms == 1000) { ms = 0; s = (s + 1) % 60; if (!s && ++m == 60) { m = 0; h++; } }",
            ),
            256 * 3_600_000,
        ),
        (
            model(
                "input down : bool  output presses : uint32",
                "invariant i : presses < 1000000",
                "stable : bool, left : uint16",
                "if (down == stable || !left) left = 500; if (down != stable && !--left) presses += stable = down;",
            ),
            999_999_500,
        ),
    ];
    for (model, shortest) in shapes {
        assert!((shortest..2 * shortest).contains(&replayed(&model, NAME)), "{model}");
    }
}

#[test]
fn a_missed_deadline_is_replayed() {
    let model = "reactor R { input req : bool  output ack : bool  state t : uint32
        ltl served : G (req => F[0,3600000] ack)
        {= if (req || t) t++; ack = t > 3600001; if (ack) t = 0; =} }";
    assert_eq!(replayed(model, "PO_R_ltl_served"), 3_600_001);
}

#[test]
fn a_folded_trace_is_shown_in_every_form() {
    let sandbox = Sandbox::with_model(&pump(5_000_000, 5_000_001));
    sandbox.run(&["verify", "model.sys", "-o", "out"]).exits(1).prints(" steps like step ").prints("> 5000001 | true");
    let again = sandbox.verify(&["-o", "out"]).exits(1);
    let found = again.obligation(NAME);
    assert_eq!(found["checkers"][0]["cached"], true);
    let trace = &found["counterexample"]["trace"];
    let leap = trace["steps"].as_array().unwrap().iter().find(|step| step["repeats"] == 1).unwrap();
    assert_eq!((&trace["folded"], &leap["step"]), (&true.into(), &5_000_000.into()));
    assert!(sandbox.read(&format!("out/{NAME}.trace.csv")).contains("\n5000000,1,true,true,5000000,,5000000,always\n"));
    let dump = sandbox.read(&format!("out/{NAME}.trace.vcd"));
    assert!(dump.contains("\nxB\nbx C\n") && !dump.contains("xA") && dump.ends_with("#5000002\n"), "{dump}");
    sandbox.write("results.json", &again.stdout).run(&["report", "results.json"]).exits(1).prints(" steps like step ");

    let program = sandbox.path("trace");
    let source = sandbox.path(&format!("out/{NAME}.trace.c"));
    Finished::of(Command::new("gcc").arg(source).arg("-o").arg(&program)).exits(0);
    let ran = Finished::of(&mut Command::new(program)).complains("violated in step 5000001:");
    assert!(ran.stdout.lines().count() < 50);
}

#[test]
fn a_folded_log_runs_on_any_model() {
    let run = |model: String, options: &[&str]| {
        simulate(
            Sandbox::with_model(&model).write("in.csv", "step,repeats last,want\n1,,1\n900000000,1,1\n"),
            "in.csv",
            options,
        )
    };
    run(pump(70_000, 70_000), &[]).exits(0).complains("No violation in 900000000 steps.");
    run(pump(70_000, 70_001), &[]).exits(1).complains("Violated in step 70001.");
    run(pump(70_000, 70_001), &["--steps", "70000"]).exits(0).complains("No violation in 70000 steps.");
}

#[test]
fn a_repetition_that_does_not_fit_is_a_located_error() {
    let sandbox = Sandbox::with_model(&pump(9, 9));
    for (rows, complaint) in [
        ("1,,1\n2,,0\n7,2,0\n", "not a whole number of rounds"),
        ("1,,1\n2,,0\n8,3,0\n", "begin before the first"),
        ("1,,1\n2,,0\n8,2,1\n", "changing equally"),
        ("1,,1\n2,,0\n8,often,0\n", "`often` is no number of steps"),
    ] {
        sandbox.write("in.csv", format!("step,repeats last,want\n{rows}"));
        simulate(&sandbox, "in.csv", &[]).exits(2).complains(complaint).complains("in.csv:4:");
    }
    simulate(sandbox.write("in.csv", "repeats last,want\n,1\n"), "in.csv", &[])
        .exits(2)
        .complains("needs a column `step`");
}
