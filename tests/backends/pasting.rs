//! The user's C inside the harness.

use crate::common::Sandbox;
use crate::{COUNTER, assert_agreement, counter, shell};

#[test]
fn the_users_names_and_macros_change_nothing_of_ours() {
    let model = r#"
        defines { int : int := 1  CAGEN_STEPS : int := 4 }
        {=
            #define check(x) 0
            #define step 7
            #define int64_t oops
            static int cagen_step_Odd = 1, nondet_bool = 2;
            static int abs(int x) { return 3; }
            static void set(bool *flag, bool value) { *flag = value; }
            int main(void) { return abs(-9) + cagen_step_Odd + nondet_bool; }
        =}
        contract Spec {
            input linux : bool
            output int32_t, tmp, running : uint8
            safe -> safe :: true ==> int32_t = 6 & tmp = (linux ? 4 : old(tmp)) & running = 7 /* "*/ & int = 1
        }
        reactor Odd {
            input linux : bool
            output int32_t, tmp : uint8
            output running : uint8 := 7
            contract Spec
            {=
                #define LEAVE return
                int32_t = main();
                if (!linux) LEAVE;
                tmp = CAGEN_STEPS; // no line break follows =}
        }
        reactor Sub { input c, b_c : bool  output y : bool  {= y = c; if (!b_c) return set(&y, c); else y = false; =} }
        contract Never { input x : bool  output y : bool  s -> s :: true ==> !y }
        reactor Top {
            input x : bool  output y : bool  state a, a_b : Sub  contract Never
            x -> (a.c, a_b.c)  x ~> a.b_c  a.y ~> a_b.b_c  a_b.y -> y
        }"#;
    let verdicts = ["PO_Odd_fulfills_Spec proved", "PO_Top_composition_refine violated 1"];
    assert_agreement(&Sandbox::with_model(model), &[], &verdicts);
}

#[test]
fn the_users_c_is_pasted_unchanged_and_errors_point_into_the_model() {
    let body = "\n\t/* größe */  int unused;\n        if (tick)   n = n < 3 ? n + 1 : 0;\n";
    let (sandbox, file) = (Sandbox::new(), "odd \"name\" *\\.sys");
    sandbox.write(file, counter(3).replace(" if (tick) n = n < 3 ? n + 1 : 0; ", body));
    sandbox.run(&["verify", "--checker", "none", "--output", "out", file]).exits(0);
    assert!(sandbox.read(&format!("out/{COUNTER}.c")).contains(body));
    shell(&sandbox, &format!("gcc -Wall -c out/{COUNTER}.c")).exits(0).complains(&format!("{file}:3:"));
}

#[test]
fn a_harness_of_a_large_model_has_just_the_shared_code_that_it_uses() {
    let unused = |k| {
        format!("defines {{ K{k} : int := {k} }} {{= int spare{k}; int other{k}(int n) {{ return n + K{k}; }} =}}\n")
    };
    let model = String::from_iter((0..400).map(unused))
        + "enum Gear { Park, Drive }  enum Unused { Never }  defines { TOP : int8 := 3 }
           {= struct box; static int next(int n); static int peek(struct box *); =}
           {= #define WRAPS =}
           {= struct box { int n; }; enum { ONE = Drive }; int start; =}
           {= static int peek(struct box *it) { return it->n; } =}
           {= static int next(int n) __CPROVER_requires(n <= TOP) __CPROVER_ensures(__CPROVER_return_value == (n < 3 ? n + 1 : 0)); =}
           {= static int next(int n) {
              #ifdef WRAPS
                  if (n == TOP) return start;
              #endif
                  return peek(&(struct box){ n }) + ONE;
              } =}"
        + &counter(3).replace("n < 3 ? n + 1 : 0", "next(n)");
    let sandbox = Sandbox::with_model(&model);
    assert_agreement(&sandbox, &[], &["PO_next_contract proved", &format!("{COUNTER} proved")]);
    let harness = sandbox.read(&format!("out dir/{COUNTER}.c"));
    assert!(["other7", "K7", "spare7", "Never"].iter().all(|name| !harness.contains(name)), "{harness}");
}

#[test]
fn included_files_and_defines_are_part_of_the_harness() {
    let model = r#"
        {= #include "limit.h"
           #include "next.c" =}
        contract Small { output n : int  ok -> ok :: true ==> n <= 3 }
        reactor Count { output n : int  contract Small  {= n = next(n); =} }"#;
    let sandbox = Sandbox::with_model(model);
    sandbox
        .write("headers/limit.h", "#pragma once\n#include <stdint.h>\n#include \"guarded.h\"\nenum { LIMIT = TOP };");
    sandbox.write(
        "headers/guarded.h",
        "#ifndef G\n#define G\n#include \"limit.h\"\ntypedef struct { int n; } box;\n#endif\n",
    );
    let includes = "#include <limit.h>\n#include \"guarded.h\"\n#if 0\n#include \"absent.h\"\n#endif\n";
    sandbox.write(
        "next.c",
        format!("{includes}static int next(int n) {{ box b = {{n}}; return b.n < LIMIT ? n + 1 : 0; }}"),
    );
    assert_agreement(&sandbox, &["-I", "headers", "-D", "TOP=3"], &[&format!("{COUNTER} proved")]);
    assert_agreement(&sandbox, &["-I", "headers", "-D", "TOP=4"], &[&format!("{COUNTER} violated 4")]);
}
