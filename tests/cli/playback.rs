//! Trace files, `simulate` and `monitor`.

use crate::common::{Finished, Sandbox};
use crate::models::{LATCH, body, composition, counter};

const INPUTS: &str = "set,reset\ntrue,false\nfalse,false\nfalse,true\n";
const RUN: &str = "step,set,reset,q,Holds mode\n1,true,false,true,off\n2,false,false,true,On\n3,false,true,false,On\n";

fn simulate(model: &str, entry: &str, inputs: &str) -> Finished {
    Sandbox::with_model(model).write("in.csv", inputs).run(&[
        "simulate",
        "model.sys",
        "--entry",
        entry,
        "--inputs",
        "in.csv",
    ])
}

fn monitor(model: &str, contract: &str, log: &str) -> Finished {
    Sandbox::with_model(model).write("log.csv", log).run(&["monitor", "model.sys", "--contract", contract, "log.csv"])
}

#[test]
fn sheets_as_people_save_them_give_the_same_run() {
    let sheets = [
        INPUTS,
        RUN,
        "\u{feff}reset;set\r\nFALSE;TRUE\r\n;\r\n\r\n0;0\r\n1;0",
        "sep=;\nBench run, 3 May\n\nnote; Set ;RESET;\n\"a; b\";1;0;\n;0;0;\n;0;1;\n",
        "set\treset\r1.0\t0\r0\t0\r0\t\"True\"\r",
    ];
    for sheet in sheets {
        assert_eq!(simulate(LATCH, "Latch", sheet).exits(0).stdout, RUN, "{sheet:?}");
    }
}

#[test]
fn a_sheet_that_could_be_misread_is_refused_at_its_place() {
    let cases = [
        ("", "in.csv:1:1", "no rows"),
        ("x\n", "in.csv:1:1", "no row of values"),
        ("z\n1\n", "in.csv:1:1", "no column for `x`"),
        ("x,x\n1,2\n", "in.csv:1:3", "two columns"),
        ("t,x\n\n1,256\n", "in.csv:3:3", "does not fit `uint8`"),
        ("t,x\n1,\n", "in.csv:2:1", "the cell is empty"),
        ("t;x\n1;1.000\n", "in.csv:2:3", "thousands separator"),
        ("t,x\n1,1,000\n", "in.csv:2:1", "3 cells"),
        ("x\n1E+02\n", "in.csv:2:1", "scientific notation"),
        ("step,x\n2,1\n1,1\n", "in.csv:3:1", "do not go up"),
        ("x\0\n\x001\0", "in.csv:1:1", "not UTF-8"),
    ];
    for (sheet, place, cause) in cases {
        assert_eq!(simulate(&body("y = x;"), "R", sheet).exits(2).complains(place).complains(cause).stdout, "");
    }
}

#[test]
fn a_trace_file_makes_the_simulation_fail_in_the_same_step() {
    let named_step = body("y += x;").replace('x', "step");
    let cases = [
        (counter(1500), "Count", "PO_Count_fulfills_Small"),
        (named_step, "R", "PO_R_fulfills_Any"),
        (body("y = 0; for (int i = 0; i < x; i++) y += 4;"), "R", "PO_R_fulfills_Any"),
        (body("y = 9 / (x - 7);"), "R", "PO_R_fulfills_Any"),
        (composition("y <= x", "y = x;"), "Top", "PO_Top_composition_refine"),
    ];
    for (model, entry, name) in cases {
        let sandbox = Sandbox::with_model(&model);
        let steps = sandbox.verify(&["-o", "out"]).exits(1).obligation(name)["steps"].clone();
        let trace = sandbox.read(&format!("out/{name}.trace.csv"));
        simulate(&model, entry, &trace).exits(1).complains(&format!("Violated in step {steps}."));
    }
}

#[test]
fn a_trace_is_written_as_a_waveform() {
    let sandbox = Sandbox::with_model(&body("y = y * 2 - 3; assert(y > -20);"));
    sandbox.verify(&["-o", "out"]).exits(1);
    let dump = sandbox.read("out/PO_R_fulfills_Any.trace.vcd");
    assert!(dump.contains("$var wire 8 A x $end\n$var integer 32 B y $end\n$scope module Any_modes $end"), "{dump}");
    assert!(dump.ends_with(&format!("#2\nb{:b} B\n#3\nbx B\n#4\n", -9)), "{dump}");
}

#[test]
fn random_inputs_follow_the_seed_and_keep_the_assumption() {
    let sandbox = Sandbox::with_model(
        "contract Narrow { input a, b : int  output y : int  s -> s :: a >= 70000 & a < 70100 & b > a ==> y > 0 }
         reactor R { input a, b : int  output y : int  contract Narrow  {= y = b - a; =} }",
    );
    let run = |seed| sandbox.run(&["simulate", "model.sys", "--entry", "R", "--steps", "300", "--seed", seed]);
    let first = run("1").exits(0).complains("No violation in 300 steps.").stdout;
    assert_eq!(first, run("1").stdout);
    assert_ne!(first, run("2").stdout);
}

#[test]
fn a_simulation_goes_on_past_a_broken_contract() {
    let run = simulate(&counter(2), "Count", "tick\n1\n1\n1\n").exits(1).complains("Violated in step 2.");
    assert_eq!(run.stdout, "step,tick,n,Small mode\n1,true,1,s\n2,true,2,s\n3,true,3,\n");
}

#[test]
fn the_form_of_a_run_follows_the_name_of_its_file() {
    let sandbox = Sandbox::with_model(LATCH);
    sandbox.write("in.csv", INPUTS);
    for file in ["run.csv", "new/run.VCD"] {
        sandbox.run(&["simulate", "model.sys", "--entry", "Latch", "--inputs", "in.csv", "-o", file]).exits(0);
    }
    assert_eq!(sandbox.read("run.csv"), RUN);
    assert!(sandbox.read("new/run.VCD").contains("$enddefinitions"));
    sandbox.run(&["simulate", "model.sys", "--entry", "latch"]).exits(2).complains("did you mean `Latch`");
}

#[test]
fn a_log_is_kept_violated_or_released() {
    monitor(LATCH, "Holds", RUN).exits(0).prints("No violation in 3 steps.");
    let broken = RUN.replace("2,false,false,true", "2,false,false,false");
    monitor(LATCH, "Holds", &broken).exits(1).prints("Violated in step 2.").prints("model.sys:8:");
    monitor(LATCH, "Holds", INPUTS).exits(2).complains("no column for `q`");
    let partial = "contract C { input x : int  output y : int  s -> s :: x > 0 ==> y = x }";
    monitor(partial, "C", "x,y\n1,1\n0,5\n1,7\n").exits(0).prints("released in step 2");
    monitor(partial, "C", "x,y\n0,5\n").exits(3).prints("released in step 1");
}
