//! Included files, `-I` and `-D`, the model's names in C, and the examples.

use crate::common::{Sandbox, cagen, project_path, verify};

fn model(shared: &str, body: &str, guarantee: &str) -> String {
    format!(
        "{{=\n{shared}\n=}}
         contract C {{ input x : int8  output y : int  m -> m :: TRUE ==> {guarantee} }}
         reactor R {{ input x : int8  output y : int  contract C {{=\n{body}\n=}} }}"
    )
}

const PROVED: [&str; 1] = ["PO_R_fulfills_C proved"];

#[test]
fn the_examples_are_proved() {
    for example in ["c-contracts/Balancer.sys", "c-files/Speed.sys", "c-wrapping/Encoder.sys"] {
        cagen(&["verify", &format!("examples/{example}")]).exits(0);
    }
}

#[test]
fn an_option_switches_a_fault_on_and_it_is_shown_in_the_c_file() {
    cagen(&["verify", "-D", "PID_LIMIT=200000000", "examples/c-files/Speed.sys"]).exits(1).prints("pid.c:13:");
}

#[test]
fn without_wrapping_the_encoder_overflows() {
    let text = std::fs::read_to_string(project_path("examples/c-wrapping/Encoder.sys")).unwrap();
    verify(&text.replace("    arithmetic wrapping\n", "")).exits(1).prints("overflow");
}

#[test]
fn wrapping_reaches_shared_functions_and_spares_division_and_shifts() {
    let wrapping = |body: &str| {
        let text = model("int next(int a) { return a + 1; }", body, "y = -2147483648");
        verify(&text.replace("contract C {=", "contract C arithmetic wrapping {="))
    };
    wrapping("y = -next(INT_MAX) * 3;").exits(0);
    wrapping("y = INT_MIN / (x | -1);").exits(1).prints("divided by -1");
    wrapping("y = 1 << (x | 31) % 32;").exits(1);
}

#[test]
fn includes_are_found_beside_their_file_and_then_in_the_search_folders() {
    let sandbox =
        Sandbox::with_model(&model("#include \"src/gain.c\"\n#include <board.h>", "y = gain(x);", "y = x * GAIN"));
    sandbox.write(
        "src/gain.c",
        "\u{feff}#include \"gain.h\"\r\n#include \"gain.h\"\r\nint gain(int v) { return v * GAIN; }",
    );
    sandbox.write("src/gain.h", "#pragma once\n#include \"board.h\"\nenum { GAIN = BASE + EXTRA };\n");
    sandbox.write("my board/board.h", "#ifndef BOARD_H\n#define BOARD_H\nstatic const int BASE = 2;\n#endif\n");
    assert_eq!(sandbox.verify(&["-I", "my board", "-D", "EXTRA=3"]).verdicts(), PROVED);
    sandbox.verify(&["-I", "my board"]).exits(2).complains("gain.h:3:22");
    verify(&model("#include <board.h>", "y = BASE;", "TRUE")).exits(3).prints("board.h");
}

#[test]
fn a_file_that_cannot_be_included_is_an_error() {
    let sandbox = Sandbox::with_model(&model("#include \"a.h\"", "", "TRUE"));
    sandbox.verify(&[]).exits(2).complains("model.sys:2:1").complains("cannot find");
    sandbox.write("a.h", b"\xff\xfe/\0/\0").verify(&[]).exits(2).complains("UTF-16");
    sandbox.write("a.h", "#include \"a.h\"\n").verify(&[]).exits(2).complains("limit of 64 levels");
    sandbox.write("a.h", "#include \"a.h\"\n#include \"a.h\"\n").verify(&[]).exits(2).complains("limit");
}

#[test]
fn a_malformed_option_is_an_error_even_where_it_is_used() {
    Sandbox::with_model(&model("", "y = A;", "TRUE")).verify(&["-D", "A=x ##"]).exits(2).complains("does not define");
}

#[test]
fn a_macro_of_one_body_is_not_seen_by_the_next() {
    let other = "reactor Q { output z : int {=\n#undef K\n#define K 2\nz = K;\n=} }\n";
    assert_eq!(verify(&(other.to_owned() + &model("#define K 1", "y = K;", "y = 1"))).verdicts()[1..], PROVED);
}

#[test]
fn contracts_see_the_constants_of_the_shared_code() {
    let shared =
        "#define A ((uint8_t)(B + 255))\nenum { B = 2 }; static const long D = -5;\n#define TEXT \"x\"\n#define OPEN {";
    assert_eq!(verify(&model(shared, "y = -2;", "y = A + B + D + INT8_MAX - 127")).verdicts(), PROVED);
}

#[test]
fn a_variable_needs_a_legal_c_name() {
    verify("reactor R { output switch : int {= =} }").exits(2).complains("model.sys:1:20").complains("keyword of C");
    verify("reactor R { output main, in, next, int32_t : int {= main = in + next * int32_t; =} }").exits(0);
}

#[test]
fn a_loop_may_end_only_because_of_an_assumption() {
    let text = "contract C { input n : int  output y : int  m -> m :: 0 <= n & n <= 20 ==> y = n }
                reactor R { input n : int  output y : int  contract C {= y = 0; while (y != n) y++; =} }";
    assert_eq!(verify(text).verdicts(), PROVED);
    verify(&model("", "while (x) y ^= 1;", "TRUE")).exits(3).prints("not shown to end");
}
