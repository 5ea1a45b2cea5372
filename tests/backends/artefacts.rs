//! The written files, as gcc, make and the real checkers take them.

use crate::common::Sandbox;
use crate::{COUNTER, assert_agreement, counter, installed, shell};
use cagen_runner::external::Checker;

const ALL_FORMATS: [&str; 8] = ["--emit", "btor2", "--emit", "aiger", "--emit", "horn", "--emit", "horn-int"];

#[test]
fn the_makefile_has_a_working_target_for_each_checker() {
    let targets = [
        (Checker::Cbmc, &["cbmc"][..], "cbmc-proof"),
        (Checker::Nusmv, &["nusmv", "nusmv-bdd"], "nusmv-proof"),
        (Checker::Z3, &["z3"], "z3-int"),
        (Checker::Abc, &["abc"], "abc"),
    ];
    let [good, bad] = [3, 2].map(|limit| Sandbox::with_model(&counter(limit).replace("n : int", "n : uint8")));
    good.verify(&[&["--output", "out $(x) dir"], &ALL_FORMATS[..]].concat()).exits(0);
    bad.verify(&[&["--output", "out $(x) dir"], &ALL_FORMATS[..]].concat()).exits(1);
    let make = |sandbox, target: &str| shell(sandbox, &format!("make -C 'out $(x) dir' {target}"));
    for (_, searches, proof) in targets.into_iter().filter(|(checker, ..)| installed(*checker)) {
        for target in searches {
            make(&good, &format!("{COUNTER}.{target}")).exits(0);
            make(&bad, target).exits(2).complains(&format!("{COUNTER}.{target}] Error"));
        }
        make(&good, proof).exits(0).prints(COUNTER);
    }
    make(&good, "seahorn SEAHORN='sh -c \"echo unsat\"'").exits(0);
    make(&good, "seahorn SEAHORN=true").exits(2);
    make(&good, "nuxmv NUXMV=true").exits(2);
    make(&good, "z3 Z3='sh -c \"echo sat\"'").exits(0);
    make(&good, "z3 Z3='sh -c \"echo error; echo sat\"'").exits(2);
}

#[test]
fn a_circuit_without_inputs_suits_all_of_abc() {
    for (limit, answer) in [(3, "Networks are equivalent"), (2, "asserted in frame 2")] {
        let sandbox = Sandbox::with_model(&counter(limit).replace("input tick : bool", "").replace("if (tick)", ""));
        sandbox.verify(&["--output", "out", "--emit", "aiger"]);
        if let Ok(abc) = Checker::Abc.tool().find().inspect_err(|_| assert!(!installed(Checker::Abc))) {
            shell(&sandbox, &format!("{abc} -c 'read out/{COUNTER}.aig; dprove'")).exits(0).prints(answer);
        }
    }
}

/// The CHC competition wants each clause as `(forall (…) (=> …))`, with only variables as arguments of the predicate.
#[test]
fn horn_clauses_keep_to_the_competitions_grammar() {
    let sandbox = Sandbox::with_model(&counter(3).replace("n + 1", "(n + 5) % 4"));
    sandbox.verify(&[&["--output", "out"], &ALL_FORMATS[..]].concat()).exits(0);
    let text = sandbox.read(&format!("out/{COUNTER}.int.smt2")).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("(let "), "{text}");
    assert_eq!(["(assert ", "(assert (forall (", ") ) (=> "].map(|part| text.matches(part).count()), [3; 3], "{text}");
    for application in text.split("(reachable ").skip(1) {
        let mut arguments = application.split(')').next().unwrap().split(' ');
        assert!(arguments.all(|it| it.starts_with("state.") || it.starts_with("next.")), "{text}");
    }
}

#[test]
fn a_certificate_fails_for_other_code() {
    let sandbox = Sandbox::with_model(&counter(3));
    sandbox.verify(&["--output", "out"]).exits(0);
    if installed(Checker::Cbmc) {
        let file = format!("out/{COUNTER}.proof.c");
        sandbox.write(&file, sandbox.read(&file).replace("n = n < 3 ?", "n = n < 4 ?"));
        shell(&sandbox, "make -C out cbmc-proof").exits(2).prints("VERIFICATION FAILED");
    }
}

#[test]
fn a_bounded_pass_is_no_proof() {
    let sandbox = Sandbox::with_model(&counter(2));
    for checker in [Checker::Cbmc, Checker::Nusmv].into_iter().filter(|&checker| installed(checker)) {
        let verify = |depth| sandbox.verify(&["--checker", checker.name(), "--depth", depth]);
        assert_eq!(verify("2").exits(3).verdicts(), [format!("{COUNTER} bounded")]);
        assert_eq!(verify("3").exits(1).verdicts(), [format!("{COUNTER} violated 3")]);
    }
}

#[test]
fn errors_that_cbmc_does_not_see_are_spelled_out() {
    let model = "
        {= static int maybe(int x) { if (x != 5) return 1; }
           static int at(const int *row, int i) { return row[i]; }
           static const int table[2][2] = {{1, 2}, {3, 4}}; =}
        contract Runs { input x : int  s -> s :: 0 <= x & x < 9 ==> true }
        reactor Unset { input x : int  output y : int  contract Runs  {= int t[2]; t[0] = 1; y = t[x == 7]; =} }
        reactor NoValue { input x : int  output y : int  contract Runs  {= y = maybe(x); =} }
        reactor NextRow { input x : int  output y : int  contract Runs  {= y = at(table[0], x & 3); =} }
        reactor Narrow { input x : int  output y : int8 := 127  contract Runs  {= y++; =} }";
    let verdicts = ["Unset", "NoValue", "NextRow"].map(|name| format!("PO_{name}_fulfills_Runs violated 1"));
    let verdicts: Vec<_> = verdicts.iter().map(String::as_str).chain(["PO_Narrow_fulfills_Runs proved"]).collect();
    assert_agreement(&Sandbox::with_model(model), &[], &verdicts);
}

#[test]
fn a_trace_program_stops_in_a_debugger_at_the_models_line() {
    let sandbox = Sandbox::with_model(&counter(3).replace("n < 3 ? n + 1 : 0", "n + 1 + 0 * (9 / (2 - n))"));
    sandbox.verify(&["--output", "out"]).exits(1);
    let build = format!("gcc -g -fsanitize=undefined out/{COUNTER}.trace.c -o trace && ./trace");
    let ran = shell(&sandbox, &build).prints("step 3\n    tick = 1").complains("violated in step 3: model.sys:2");
    ran.complains("runtime error: division by zero");
}

#[test]
fn long_chains_and_deep_sharing_stay_linear() {
    let size = |terms: usize| {
        let chain: Vec<_> = (0..terms).map(|number| format!("n != {}", number + 10)).collect();
        let mixing = "m = (m ^ (m >> 1)) * 3u; ".repeat(terms / 10);
        let model = counter(3)
            .replace("0 <= n", &chain.join(" & "))
            .replace("{= ", &format!("state m : uint32 := 1 {{= {mixing} assert(m != 5);"));
        let sandbox = Sandbox::with_model(&model);
        sandbox.verify(&[&["--checker", "none", "--output", "out"], &ALL_FORMATS[..]].concat()).exits(0);
        [".c", ".smv", ".btor2", ".smt2"].map(|suffix| sandbox.read(&format!("out/{COUNTER}{suffix}")).len())
    };
    let (small, large) = (size(1000), size(10_000));
    assert!(small.iter().zip(large).all(|(small, large)| large <= 13 * small), "{small:?} {large:?}");
}

#[test]
fn wrapping_arithmetic_wraps_in_every_back_end() {
    let model = "
        {= static int add(int a, int b) { return a + b; } =}
        contract Sum { input a, b : int  output y : int  s -> s :: true ==> y = int32(a + b) }
        contract Runs { input a, b : int  s -> s :: b != 0 ==> true }
        reactor Wraps { input a, b : int  output y : int  arithmetic wrapping  contract Sum  {= y = add(a, b); =} }
        reactor Strict { input a, b : int  output y : int  contract Sum  {= y = add(a, b); =} }
        reactor Divides { input a, b : int  output y : int  arithmetic wrapping  contract Runs  {= y = a / b; =} }";
    let verdicts =
        ["PO_Wraps_fulfills_Sum proved", "PO_Strict_fulfills_Sum violated 1", "PO_Divides_fulfills_Runs violated 1"];
    assert_agreement(&Sandbox::with_model(model), &[], &verdicts);
}

#[test]
fn enums_and_arrays_reach_the_harness() {
    let model = "
        enum Gear { Park, Drive }
        contract Spec {
            input gear : Gear, wheel : int16[3]  output seen : int16[3]
            s -> s :: true ==> forall i in 0..2 : seen[i] = (gear = Drive ? wheel[i] : old(seen[i]))
        }
        reactor Good {
            input gear : Gear, wheel : int16[3]  output seen : int16[3]  contract Spec
            {= if (gear == Park) return; for (unsigned i = 0; i < sizeof wheel / sizeof *wheel; i++) seen[i] = wheel[i]; =}
        }
        reactor Bad {
            input gear : Gear, wheel : int16[3]  output seen : int16[3]  state last : Gear  contract Spec
            {= for (int i = 0; i < 3; i++) if (gear) seen[i] = wheel[i]; last += gear; =}
        }";
    assert_agreement(
        &Sandbox::with_model(model),
        &[],
        &["PO_Good_fulfills_Spec proved", "PO_Bad_fulfills_Spec violated 2"],
    );
}

#[test]
fn temporal_and_information_flow_properties_reach_every_back_end() {
    let model = "
        {= static int half(int x) __CPROVER_requires(x != 3) __CPROVER_ensures(1) { return x / 2; } =}
        reactor Arbiter {
            input request : bool, key : uint8  output grant, led : bool  state n, last : uint8
            ltl idle : G F grant
            ltl earned : G (grant => O request)
            noninterference fair : key -> grant
            noninterference dark : key -> led
            {= if (request || n) n = (n + 1) % 4; grant = n == 3; led = last > 200; last = key; =}
        }
        reactor Halves { input x : int  output y : int  ltl any : G (y <= 2000000000)  {= y = half(x); =} }";
    let sandbox = Sandbox::with_model(model);
    let verdicts = sandbox.verify(&[]).verdicts();
    assert_eq!(verdicts.iter().filter(|verdict| verdict.contains("violated")).count(), 3, "{verdicts:?}");
    assert_agreement(&sandbox, &[], &verdicts.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn filling_copying_and_anonymous_members_reach_every_back_end() {
    let model = "
        {= #include <string.h>
           typedef struct { uint8_t count; struct { uint8_t last[2]; }; } log; =}
        contract Late { input x : uint8  output y : uint8  s -> s :: true ==> y = old(x, 2) }
        reactor Delay {
            input x : uint8  output y : uint8  state line : uint8[2]  contract Late
            {= log now; memset(&now, 0, sizeof now); memcpy(now.last, line, sizeof line);
               y = now.last[1] + now.count; memmove(line + 1, line, 1); line[0] = x; =}
        }
        reactor Overruns { input x : uint8  output y : uint8  state line : uint8[2]  contract Late  {= memset(line, 0, x & 3); =} }";
    let verdicts = ["PO_Delay_fulfills_Late proved", "PO_Overruns_fulfills_Late violated 1"];
    assert_agreement(&Sandbox::with_model(model), &[], &verdicts);
}

#[test]
fn nusmv_takes_the_low_bits_of_a_value_with_many_cases() {
    let steps: String = (0..10).map(|bit| format!("t = t ^ (x & {} ? y : {});", 1 << bit, 3 << bit)).collect();
    let model = format!(
        "contract C {{ input x : uint16  output low : uint8  s -> s :: true ==> low != 7 }}
         reactor R {{ input x : uint16  output low : uint8  state y : uint16  contract C
             {{= uint16_t t = x; {steps} y = x ? t + (t >> 1) : y; low = y; =}} }}"
    );
    let sandbox = Sandbox::with_model(&model);
    sandbox.verify(&["--output", "out"]).exits(1);
    if installed(Checker::Nusmv) {
        sandbox.write("order.xmv", "read_model\nflatten_hierarchy\nencode_variables\nquit\n");
        shell(&sandbox, "${CAGEN_NUSMV:-NuSMV} -source order.xmv out/PO_R_fulfills_C.smv </dev/null").exits(0);
    }
}

#[test]
fn arithmetic_that_wraps_at_64_bits_needs_no_wider_word() {
    let model = "
        contract Clock { input dt : uint64  output now : uint64  s -> s :: true ==> now = uint64(old(now) + 3 * dt) }
        reactor Ticks { input dt : uint64  output now : uint64  contract Clock  {= now += dt * 3; =} }";
    assert_agreement(&Sandbox::with_model(model), &[], &["PO_Ticks_fulfills_Clock proved"]);
}
