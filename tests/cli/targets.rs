//! What results say about targets, and about what a verdict on existing C assumes.

use crate::common::{Sandbox, project_path, verify};
use serde_json::json;

const PC: &str = "x86_64-linux";
const ARM: &str = "arm-none-eabi";

/// With `shared` code and a `body`, which has to keep `holds`.
fn model(shared: &str, body: &str, holds: &str) -> String {
    format!(
        "{{=\n{shared}\n=}}
         contract C {{ input x : uint8  output y : int64  invariant i : {holds} }}
         reactor R {{ input x : uint8  output y : int64  contract C  {{= {body} =}} }}"
    )
}

const PO: &str = "PO_R_fulfills_C";

#[test]
fn code_that_means_the_same_on_both_default_targets_is_checked_once() {
    let finished = verify(&model("", "y = x + 1;", "y > 0")).exits(0);
    let (results, found) = (finished.json(), finished.obligation(PO));
    assert_eq!([&results["targets"], &found["targets"]], [&json!([PC, ARM]); 2]);
    assert_eq!(found["checkers"].as_array().unwrap().len(), 1);
    assert_eq!(verify("contract A { s -> s :: true ==> true  refines A }").json()["targets"], json!([]));
}

#[test]
fn every_form_says_on_which_target_a_violation_is() {
    let sandbox = Sandbox::with_model(&model("", "y = (char)x;", "y < 128"));
    let found = sandbox.verify(&["--output", "out"]).exits(1).obligation(PO);
    assert_eq!(found["targets"], json!([ARM]));
    assert_eq!(found["elsewhere"], json!([{ "target": PC, "verdict": "proved" }]));
    for format in ["text", "junit", "sarif"] {
        let finished = sandbox.run(&["verify", "--format", format, "model.sys"]).exits(1);
        finished.prints("on arm-none-eabi").prints("--target x86_64-linux");
    }
    assert!(sandbox.read("out/report.html").contains(ARM));
    assert!(sandbox.read(&format!("out/{PO}.smv")).contains("on x86_64-linux"));
    let trace = format!("out/{PO}_on_arm_none_eabi.trace.csv");
    let simulate = |options: &[&str]| {
        sandbox.run(&[&["simulate", "model.sys", "--entry", "R", "--inputs", &trace], options].concat())
    };
    simulate(&[]).exits(0).complains("--target arm-none-eabi");
    simulate(&["--target", ARM]).exits(1);
    sandbox.verify(&["--target", PC, "--output", "out"]).exits(0);
    assert!(sandbox.list("out").iter().all(|file| !file.contains("arm")));
}

#[test]
fn a_violation_on_every_target_is_not_blamed_on_the_target() {
    let finished = verify(&model("", "y = (char)x;", "y != 100")).exits(1);
    assert_eq!(finished.obligation(PO)["reason"]["help"], "it is also violated in step 1 on arm-none-eabi");
}

#[test]
fn targets_that_differ_only_in_a_late_round_of_a_loop_are_checked_apart() {
    let body = "unsigned long bit = 1; for (int i = 0; i < x && i < 40; i++) bit *= 2; y = bit;";
    assert_eq!(verify(&model("", body, "y > 0")).exits(1).obligation(PO)["targets"], json!([ARM]));
}

#[test]
fn a_contract_reads_each_targets_own_constants() {
    let sandbox = Sandbox::with_model(&model("enum { WIDE = sizeof(long) };", "y = 8;", "y = WIDE"));
    assert_eq!(sandbox.verify(&[]).exits(1).obligation(PO)["targets"], json!([ARM]));
    sandbox.write("log.csv", "x,y\n0,8\n");
    sandbox.run(&["monitor", "model.sys", "--contract", "C", "log.csv"]).exits(2).complains("`WIDE` has one value");
}

#[test]
fn a_default_target_that_the_code_refuses_is_left_out() {
    for refusal in ["#ifndef __arm__\n#error ARM only\n#endif", "_Static_assert(sizeof(long) == 4, \"ARM only\");"] {
        let sandbox = Sandbox::with_model(&model(refusal, "y = (char)x;", "y >= 0"));
        assert_eq!(sandbox.verify(&[]).exits(0).obligation(PO)["targets"], json!([ARM]));
        sandbox.run(&["verify", "model.sys"]).prints("x86_64-linux is left out");
        sandbox.verify(&["--target", PC, "--target", ARM]).exits(2).complains("(on x86_64-linux)");
    }
    verify(&model("#error never", "", "true")).exits(2).complains("never");
}

#[test]
fn the_option_overrides_the_model_and_a_slice_keeps_it() {
    let sandbox = Sandbox::with_model(&format!("target \"avr\"\n{}", model("", "y = x * 200;", "true")));
    sandbox.verify(&[]).exits(1);
    sandbox.verify(&["--target", ARM]).exits(0);
    sandbox.write("model.sys", sandbox.run(&["vvslice", "--target", ARM, "model.sys"]).exits(0).stdout);
    assert_eq!(sandbox.verify(&[]).exits(0).json()["targets"], json!([ARM]));
    verify("target \"arm-non-eabi\"").exits(2).complains("did you mean `arm-none-eabi`?");
}

#[test]
fn a_weak_definition_is_assumed_until_a_source_replaces_it() {
    let shared = "__attribute__((weak)) const int gain = 2; __attribute__((weak)) int offset(void) { return 1; }";
    let model = model(shared, "y = gain + offset();", "y < 9");
    let sandbox = Sandbox::with_model(&model);
    sandbox.run(&["verify", "model.sys"]).exits(0).prints("replaces these weak definitions: `gain` and `offset`");
    sandbox.write("board.c", "int offset(void) { return 2; }").write("model.sys", model + " source \"board.c\"");
    sandbox.run(&["verify", "model.sys"]).exits(0).prints("replaces these weak definitions: `gain`\n");
}

#[test]
fn a_result_lists_what_it_assumes() {
    let shared = "int gain = 2; static uint8_t seen; void forget(void) { seen = 0; } uint8_t adc(void);
        int dac(int v) __CPROVER_assigns() __CPROVER_ensures(__CPROVER_return_value == 0);";
    let sandbox =
        Sandbox::with_model(&(model(shared, "seen |= adc(); y = seen * gain + dac(x);", "y < 512") + " stub adc"));
    let found = sandbox.verify(&[]).exits(0).obligation(PO);
    let listed = found["assumptions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["kind"], it["name"]).replace('"', ""));
    assert_eq!(listed.collect::<Vec<_>>(), ["stub adc", "contract dac", "constant gain", "uncalled-writer forget"]);
    for format in ["text", "junit", "sarif"] {
        sandbox.run(&["verify", "--format", format, "model.sys"]).prints("never change: `gain`");
    }
}

#[test]
fn a_trace_shows_state_in_c_and_what_the_c_got_and_simulate_repeats_it() {
    let shared = "static struct { uint8_t n[2]; } ring; static int y; uint8_t adc(void);
        static int count(void) { static uint8_t seen; y++; y %= 9; return ++seen; }";
    let body = "if (adc() == 77) ring.n[1] += count(); y = ring.n[1];";
    let sandbox = Sandbox::with_model(&(model(shared, body, "y < 3") + " stub adc"));
    assert_eq!(sandbox.verify(&["--output", "out"]).verdicts(), [format!("{PO} violated 2")]);
    let trace = format!("out/{PO}.trace.csv");
    let head = sandbox.read(&trace).lines().next().unwrap().to_owned();
    assert!(["ring.n[1]", "count::seen", ",::y", "adc.result"].iter().all(|name| head.contains(name)), "{head}");
    sandbox.run(&["simulate", "model.sys", "--entry", "R", "--inputs", &trace]).exits(1);
}

#[test]
fn all_unsupported_c_is_listed_at_once() {
    let finished = verify(&model("int first(void), second(void);", "y = first(); y += second();", "true")).exits(3);
    let reason = finished.obligation(PO)["reason"].to_string();
    assert!(reason.contains("`first`") && reason.contains("`second`"), "{reason}");
}

#[test]
fn instances_may_not_share_a_global_but_each_has_its_typed_state() {
    let model = |second: &str| {
        format!(
            "{{= static int shared; struct box {{ uint8_t n; }}; =}}
             reactor Writes {{ {{= shared = 1; =}} }}
             reactor Reads {{ output y : int {{= y = shared; =}} }}
             reactor Keeps {{ state own : struct box  {{= own.n = !own.n; assert(own.n < 2); =}} }}
             reactor Top {{ state a : Writes, b : {second}, c, d : Keeps }}"
        )
    };
    verify(&model("Keeps")).exits(0);
    for second in ["Reads", "Writes"] {
        verify(&model(second)).exits(2).complains("the instance `a` writes the global `shared`, which `b` uses too");
    }
}

#[test]
fn mistakes_in_the_lines_about_c_are_named() {
    for (members, message) in [
        ("arithmetic wraping {= =}", "did you mean `wrapping`?"),
        ("init {= =}", "belongs in a reactor with a C body"),
        ("init {= =} init {= =} {= =}", "only one `init`"),
        ("state n : size_t := 1 {= =}", "starts as zero"),
        ("state n : uint9 {= =}", "did you mean `uint`?"),
        ("init {= int n; ", "never closed"),
    ] {
        verify(&format!("reactor R {{ {members} }}")).exits(2).complains(message);
    }
}

#[test]
fn the_tutorials_module_is_proved_once_it_is_mended() {
    let sandbox = Sandbox::new();
    for file in ["Battery.sys", "battery.c", "battery.h", "hal.h"] {
        let text = std::fs::read_to_string(project_path("examples/battery").join(file)).unwrap();
        sandbox.write(
            file,
            text.replace("FULL_SCALE_UV / (SAMPLES * 4096) / 1000", "(FULL_SCALE_UV / 1000) / (SAMPLES * 4096)"),
        );
    }
    sandbox.run(&["verify", "--target", ARM, "Battery.sys"]).exits(0).prints("`hal_adc_read`");
}

#[test]
fn an_assumed_contract_that_nothing_can_keep_proves_nothing() {
    let shared = "uint8_t adc(void) __CPROVER_assigns() __CPROVER_ensures(__CPROVER_return_value > 255);";
    assert_eq!(verify(&model(shared, "y = adc();", "y = 7")).exits(3).verdicts(), [format!("{PO} vacuous")]);
}
