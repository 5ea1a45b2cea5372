//! Trace files, `simulate` and `monitor`.

use crate::common::{Finished, Sandbox};
use crate::models::{LATCH, body, composition, counter};
use std::io::Write;
use std::process::Stdio;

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
        "# \"rig 7\n# set,reset\n1,0\n# pause, \"lamp\n0,0\n#0,0\n0,1\n",
        "t [ms],set [-],Reset (1)\n0,ON,OFF\n# 5,1,1\n10,off,Off\n20,no,yes\n",
        "# reset,set\nt,set,reset\nms,bool,1/s\n#1,1,0\n#2,0,0\n#3,0,1\n",
        "note,set,reset\n\"two\nlines, and a comma\",1,0\n5\" disk,0,0\n,0,1\n",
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
        ("x,note\n1,\"open\n2,b\n", "in.csv:2:1", "quote in this row is not closed"),
        ("x,note\r\n0,a\r\n1,\"open\r\n2,b\r\n3,\"c\"\r\n", "in.csv:3:1", "quote in this row is not closed"),
        ("x,t\n1,0\n#N/A,1\n", "in.csv:3:1", "`#N/A` is not"),
        ("x\nNaN\n1\n", "in.csv:2:1", "`NaN` is not"),
        ("t,x\n0,high\n1,1\n", "in.csv:2:3", "`high` is not"),
        ("x [mV],x [V]\n1,1\n", "in.csv:1:8", "two columns"),
        ("x,t\n120,0\n12", "in.csv:3:1", "the file ends in this line"),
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
    monitor(partial, "C", "x,y\n1,1\n0,5\n1,7\n").exits(3).prints("released in step 2");
    monitor(partial, "C", "x,y\n0,5\n").exits(3).prints("released in step 1");
}

#[test]
fn a_bad_row_does_not_hide_an_earlier_violation() {
    let model = "contract C { input x : int  output y : int  s -> s :: TRUE ==> y = x }
        reactor R { input x : int  output y : int  contract C  {= y = x < 5 ? x : 0; =} }";
    let log = "x,y\n1,1\n7,0\n-";
    monitor(model, "C", log).exits(1).prints("Violated in step 2.");
    simulate(model, "R", log).exits(1).complains("in.csv:4:1").complains("Violated in step 2.");
}

#[test]
fn a_log_is_judged_before_it_ends() {
    let sandbox = Sandbox::with_model(LATCH);
    let mut command = sandbox.command(&["monitor", "model.sys", "--contract", "Holds", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    write!(pipe, "set,reset,q\r\n{}1,0,0\r\n", "0,0,0\r\n".repeat(30_000)).unwrap();
    Finished::from(child.wait_with_output().unwrap()).exits(1).prints("Violated in step 30001.");
}

#[test]
fn steps_without_rows_are_undecided() {
    let sandbox = Sandbox::with_model(LATCH);
    sandbox.write("in.csv", INPUTS);
    let run = |steps| sandbox.run(&["simulate", "model.sys", "--entry=Latch", "--inputs=in.csv", "--steps", steps]);
    run("2").exits(0).complains("No violation in 2 steps.");
    run("3").exits(0);
    run("100").exits(3).complains("only 3 rows").complains("cannot go on in step 4");
}

#[test]
fn a_simulation_violates_an_ltl_property_where_its_trace_does() {
    let model = |formula| {
        format!("reactor R {{ input p : bool  output n : uint8  ltl l : {formula}  {{= n = p ? n + 1 : 0; =}} }}")
    };
    let finite = [
        "G n < 3",
        "G (p => X X n != 3)",
        "G (n = 2 => F[0,3] !p)",
        "n < 2 U !p & n = 9",
        "G (n > 2 => Y (n > 1 S !p))",
        "G (n = 4 => old(n) = 2) | X G p",
    ];
    for formula in finite {
        let sandbox = Sandbox::with_model(&model(formula));
        let steps = sandbox.verify(&["-o", "out"]).exits(1).obligation("PO_R_ltl_l")["steps"].clone();
        let run = simulate(&model(formula), "R", &sandbox.read("out/PO_R_ltl_l.trace.csv"));
        run.exits(1).complains("property `l` is violated").complains(&format!("Violated in step {steps}."));
    }
    let run = |formula| simulate(&model(formula), "R", "p\n1\n1\n0\n1\n");
    assert_eq!(run("G (p => F[0,2] !p)").exits(0).stderr, "No violation in 4 steps.\n");
    run("G F n = 9").exits(0).complains("whether an endless run violates `ltl` `l`");
    run("G Y X p").exits(3).complains("with `l` unchecked");
}
