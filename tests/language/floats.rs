//! Floats in contracts, under a build's options, and in what cagen writes and reads.

use crate::common::{Finished, Sandbox, verify};
use crate::{refused, verdicts};
use std::process::Command;

const SCALE: &str = "
    contract Low {
        input x : float  output y : double
        ghost total : float := 0.5 next old(total) + x
        s -> s :: x = 0.1f ==> y * 2 + 1 < 2 & total < 9
    }
    reactor Scale { input x : float  output y : double  contract Low  {= y += x * 3.0; =} }";

fn compile_and_run(sandbox: &Sandbox, files: &str) -> Finished {
    let command = format!("gcc -O2 -std=gnu11 -Wall -Werror {files} -lm && ./a.out");
    Finished::of(Command::new("sh").args(["-c", &command]).current_dir(sandbox.path("out")))
}

#[test]
fn contracts_compute_in_double_and_compare_exactly() {
    let facts = [
        "0.1 + 0.2 > 0.3 & 0.1f > 0.1 & float(0.1) = 0.1f & 1e-3 = 0.001 & 2.5E+2 = 250 & 0x1e-3 = 27",
        "7 / 2 = 3 & 7 / 2.0 = 3.5 & 16777216.0f + 1 = 16777217 & 9007199254740993 > 9007199254740992.0",
        "x = x <-> (finite(x) | abs(x) = 1.0 / 0.0)",
        "x != x => !(x < 0) & !(x >= 0) & max(x, 1.0f) = 1 & int8(x) = 0",
        "-0.0 = 0.0 & 1 / -0.0 < 0 & int8(-1.9) = -1 & int8(1e9) = 127 & uint8(-3.0) = 0 & !bool(-0.0)",
        "(x > 0 ? x : 0) >= 0 & (x in {1, 2.5} => x >= 1)",
    ];
    for fact in facts {
        let contract = format!("contract C {{ input x : float  s -> s :: true ==> {fact} }}");
        verdicts(&format!("{contract} reactor R {{ input x : float  contract C  {{= =}} }}"), &["R_fulfills_C proved"]);
    }
}

#[test]
fn fmax_need_not_ignore_a_signalling_nan() {
    let model = |body: &str| {
        format!(
            "{{=\n#include <math.h>\n=}} contract C {{ input x : float  output y : float  s -> s :: true ==> y >= 0 }}
            reactor R {{ input x : float  output y : float  contract C  {{= y = {body}; =}} }}"
        )
    };
    for body in ["fminf(fmaxf(x, 0), 1)", "fmaxf(x * 2, 0)", "isnan(x) ? 0 : fmaxf(x, 0)", "fmaxf(NAN, 0)"] {
        verdicts(&model(body), &["R_fulfills_C proved"]);
    }
    for body in ["fmaxf(0, -x)", "fmaxf(x * 1, 0)", "fmax(x, 0)", "fmaxf(fminf(x, x), 0)"] {
        verdicts(&model(body), &["R_fulfills_C violated 1"]);
    }
    let sandbox = Sandbox::with_model(&model("fmaxf(x, 0)"));
    sandbox.verify(&["--output", "out"]).exits(1).prints("a signalling NaN");
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        compile_and_run(&sandbox, "-fno-builtin PO_R_fulfills_C.trace.c").complains("violated in step 1");
    }
}

#[test]
fn floats_are_refused_where_only_integers_have_a_meaning() {
    let contract = |guarantee| format!("contract C {{ input x : float, a : int[2]  s -> s :: true ==> {guarantee} }}");
    refused(&contract("x << 1 = 0"), "expected an integer, found a floating-point number");
    refused(&contract("a[x] = 0"), "expected an integer");
    refused(&contract("x"), "expected a boolean");
    refused(&contract("x < 1e999"), "too large for a `double`");
    refused(&contract("x < 1.5x"), "not a number");
    refused("defines { N : int := 1.0 }", "expected an integer");
}

#[test]
fn a_model_keeps_its_own_function_named_double() {
    let model = "function double(n : int) : int := 2 * n  contract C { s -> s :: true ==> double(2) = 4 }";
    verdicts(&format!("{model} reactor R {{ contract C {{= =}} }}"), &["R_fulfills_C proved"]);
}

#[test]
fn the_options_of_the_build_decide_what_the_compiler_may_do() {
    let sandbox = Sandbox::with_model(
        "source \"residue.c\"  {= float residue(float, float); =}
        contract Zero { input a : float  output y : float  s -> s :: a = 0.1f ==> y = 0 }
        reactor R { input a : float  output y : float  contract Zero  {= y = residue(a, 10.0f); =} }",
    );
    sandbox.write("residue.c", "float residue(float a, float b) { return a * b - 1.0f; }");
    for (option, verdict) in [("-O2", "violated 1"), ("-ffp-contract=off", "proved"), ("-ffast-math", "unknown")] {
        let entry = serde_json::json!([{
            "directory": sandbox.path(""), "file": "residue.c", "arguments": ["arm-none-eabi-gcc", option, "-c", "residue.c"],
        }]);
        sandbox.write("commands.json", entry.to_string());
        let finished = sandbox.verify(&["--target", "arm-none-eabi", "--compile-commands", "commands.json"]);
        assert_eq!(finished.verdicts(), [format!("PO_R_fulfills_Zero {verdict}")], "{option}: {finished}");
    }
}

#[test]
fn a_proof_lists_the_library_functions_whose_ranges_it_assumes() {
    let finished = verify(
        "{= #include <math.h>\n =} contract C { input x : float  output y : float  s -> s :: finite(x) ==> y <= 1 }
        reactor R { input x : float  output y : float  contract C  {= y = sinf(fabsf(x)); =} }",
    );
    let assumptions = &finished.exits(0).obligation("PO_R_fulfills_C")["assumptions"];
    assert_eq!(assumptions.as_array().unwrap().len(), 1);
    assert_eq!([&assumptions[0]["kind"], &assumptions[0]["name"]], ["range", "sinf"]);
}

#[test]
fn a_trace_has_decimals_in_every_form() {
    let sandbox = Sandbox::with_model(SCALE);
    let finished = sandbox.verify(&["--output", "out"]).exits(1);
    let values = &finished.obligation("PO_Scale_fulfills_Low")["counterexample"]["trace"]["steps"][1]["values"];
    assert_eq!([&values[0], &values[2]], ["0.1", "0.6000000089406967"]);
    sandbox.write("results.json", &finished.stdout).run(&["report", "results.json"]).prints("0.6000000089406967");
    let (table, dump) = ("out/PO_Scale_fulfills_Low.trace.csv", sandbox.read("out/PO_Scale_fulfills_Low.trace.vcd"));
    assert!(
        sandbox.read(table).contains("2,0.1,0.70000005,0.6000000089406967")
            && dump.contains("$var real 64")
            && dump.contains("r0.1 ")
    );
    sandbox.run(&["simulate", "model.sys", "--entry", "Scale", "--inputs", table]).exits(1);
    compile_and_run(&sandbox, "PO_Scale_fulfills_Low.trace.c")
        .prints("x = 0.100000001")
        .complains("violated in step 2");
}

#[test]
fn a_log_may_have_decimal_commas_infinities_and_nan() {
    let sandbox = Sandbox::with_model("reactor R { input x : float  output y : float  {= y = -x; =} }");
    let simulate =
        |log| sandbox.write("log.csv", log).run(&["simulate", "model.sys", "--entry", "R", "--inputs", "log.csv"]);
    let finished = simulate("step;x\n1;1,5\n2;−2,5E-3\n3;inf\n4;NaN\n5;0\n").exits(0);
    let rows: Vec<&str> = finished.stdout.lines().skip(1).collect();
    assert_eq!(rows, ["1,1.5,-1.5", "2,-0.0025,0.0025", "3,inf,-inf", "4,NaN,NaN", "5,0.0,-0.0"]);
    simulate("step;x\n1;1\n2;1.234,5\n").exits(2).complains("more than one decimal mark");
    simulate("x\n1\n1e39\n").exits(2).complains("too large for a `float`");
}

#[test]
fn extracted_code_and_monitors_have_real_floats() {
    let sandbox = Sandbox::with_model(SCALE);
    sandbox.run(&["extract-code", "model.sys", "--output", "out"]).exits(0);
    let main = r#"#include "Scale.h"
        #include "Low.h"
        int main(void) {
            Scale_state code; Low_state monitor; int steps = 0;
            init_Scale(&code); init_Low(&monitor);
            for (; !monitor.violated && steps < 9; steps++) {
                monitor.x = code.x = 0.1f; next_Scale(&code); monitor.y = code.y; next_Low(&monitor);
            }
            return monitor.total == 0.5f + 0.1f + 0.1f ? steps : 99;
        }"#;
    compile_and_run(sandbox.write("out/main.c", main), "*.c").exits(2);
}

#[test]
fn a_product_of_contracts_spells_its_floats_as_a_model_does() {
    let sandbox = Sandbox::with_model(
        "{= #define LOW (-1.5e-3f)\n =} defines { TOP : float := 1.0 / 0.0 }
        contract Part { input x : float  output y : float := -0.1  s -> s :: x < TOP ==> y >= min(LOW, old(y)) - 1e-9 }
        extern reactor P { input x : float  output y : float  contract Part }
        reactor Both { input x : float  output y : float  state a, b : P  x -> a.x  a.y -> b.x  b.y -> y }",
    );
    let product = sandbox.run(&["construct", "model.sys", "Both"]).exits(0).prints("-0.0015f");
    sandbox.write("product.sys", &product.stdout).run(&["check", "product.sys"]).exits(0);
    sandbox.run(&["fmt", "model.sys"]).exits(0);
    assert!(sandbox.read("model.sys").contains(" - 1e-9"));
}
