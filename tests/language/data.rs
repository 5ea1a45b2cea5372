//! Ports that are arrays of several dimensions, or have a type of the C code.

use crate::common::Sandbox;
use crate::{refused, verdicts};

#[test]
fn an_array_has_several_dimensions() {
    let model = |claim: &str| {
        format!(
            "function total(row : int[3]) : int := sum k in 0..2 : row[k]
             reactor R {{ input i, j : uint8  output grid : uint8[2][3] := [[1, 2, 3], 9], y : uint8
                 ltl p : G ({claim})
                 {{= y = i < 2 && j < 3 ? grid[i][j] : 0; =}} }}"
        )
    };
    verdicts(
        &model("(i < 2 & j < 3 => y = grid[i][j]) & total(grid[1]) = 27 & grid[0] != grid[1]"),
        &["R_ltl_p proved"],
    );
    verdicts(&model("grid = old(grid) & y != 3"), &["R_ltl_p violated 1"]);
    refused(&model("i < 2 => grid[i][j] > 0"), "outside 0..2");
    refused(&model("grid[0] > 0"), "found an array");
    refused(&model("grid = grid[0]"), "expected a value like uint8[2][3]");
    refused("reactor R { output a : int[2][2] := [1, 2, 3, 4] {= =} }", "does not fit the type int32[2][2]");
    refused("reactor R { output a : int[300][300] {= =} }", "limit of 65536 cells");
}

#[test]
fn a_wire_takes_a_row() {
    let model = "reactor R { input row : int[2]  output grid : int[2][2]
        row -> grid[1]  ; [4, 5] -> grid[0]
        ltl p : G (grid[1] = row & grid[0][1] = 5) }";
    verdicts(model, &["R_ltl_p proved"]);
    refused(&model.replace("; [4, 5] -> grid[0]", "4 -> grid[0][0]"), "`grid[0][1]` has no driver");
}

#[test]
fn a_trace_names_the_fields_and_replays() {
    let model = "{= typedef int16_t Celsius; typedef struct { uint8_t id; Celsius t[2]; } Reading; =}
        contract C { input r : Reading  output worst : Celsius  invariant i : worst < 77 | r.id != 3 }
        reactor R { input r : Reading  output worst : Celsius  contract C {= Reading copy = r; worst = copy.t[1]; =} }";
    let sandbox = Sandbox::with_model(model);
    sandbox.run(&["verify", "--output", "out", "model.sys"]).exits(1).prints("r.t[1]");
    sandbox.run(&["simulate", "--entry", "R", "--inputs", "out/PO_R_fulfills_C.trace.csv", "model.sys"]).exits(1);
    refused(&model.replace("r.id", "r.ib"), "did you mean `id`");
    refused(&model.replace("Reading copy = r;", "Reading copy = r; r.id = 0;"), "`r`");
}

#[test]
fn a_field_has_the_width_of_its_target_and_padding_has_no_value() {
    let model = "{= #include <string.h>
        typedef struct { char c; int n; } Pair; =}
        reactor Sign { input p : Pair  output y : bool  ltl p : G y {= y = p.c >= 0; =} }
        reactor Bytes { input a, b : Pair  output y : bool  ltl p : G (a = b => y) {= y = !memcmp(&a, &b, sizeof a); =} }";
    let on = |target| Sandbox::with_model(model).verify(&["--target", target]).verdicts();
    let [pc, arm] = ["x86_64-linux", "arm-none-eabi"].map(on);
    assert_eq!([&pc[0], &arm[0]], ["PO_Sign_ltl_p violated 1", "PO_Sign_ltl_p proved"]);
    assert_ne!(pc[1], "PO_Bytes_ltl_p proved");
}

#[test]
fn a_type_that_is_more_than_its_cells_is_refused() {
    let members = [
        ("int *p;", "`p` is a pointer"),
        ("int b : 3;", "bit-field"),
        ("union { int a; } u;", "a union"),
        ("volatile int v;", "`volatile`"),
    ];
    for (member, why) in members {
        refused(&format!("{{= struct s {{ {member} }}; =}} reactor R {{ input x : struct s {{= =}} }}"), why);
    }
    refused("reactor R { input x : struct missing {= =} }", "struct missing");
}
