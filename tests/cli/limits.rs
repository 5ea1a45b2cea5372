//! Limits also end the work that comes before a checker's.

use crate::common::Sandbox;

const NOT_WRITTEN: &str = "are not written, since";

/// The search for a rule for `at` takes seconds.
const LARGEST_CELL: &str = "
contract Largest {
    input cell : int[16]
    output at : uint8
    invariant largest : at < 16 & forall i in 0..15 : cell[at] >= cell[i]
}
extern reactor Picker { input cell : int[16]  output at : uint8  contract Largest }";

/// A short text with an obligation of a hundred million terms: ten thousand instances of a ring of a thousand modes.
fn rings() -> String {
    let ring: String =
        (0..1000).map(|mode| format!("m{mode} -> m{} :: true ==> y = {mode}\n", (mode + 1) % 1000)).collect();
    let ten = "state a, b, c, d, e, f, g, h, i, j";
    format!(
        "contract Ring {{ output y : int  {ring} }}  extern reactor R0 {{ output y : int  contract Ring }}
        reactor R1 {{ {ten} : R0 }}  reactor R2 {{ {ten} : R1 }}  reactor R3 {{ {ten} : R2 }}
        contract Any {{ s -> s :: true ==> true }}  reactor Top {{ {ten} : R3  contract Any }}"
    )
}

/// Each of a hundred thousand bodies unrolls a loop.
fn bodies() -> String {
    let level = |n| format!("reactor R{} {{ state a, b, c, d, e, f, g, h, i, j : R{n} }}\n", n + 1);
    let levels: String = (0..5).map(level).collect();
    format!(
        "reactor R0 {{ state s : uint32 {{= for (int i = 0; i < 1000; i++) s = s * s + i; =}} }} {levels}
        contract Any {{ s -> s :: true ==> true }}  reactor Top {{ state all : R5  contract Any }}"
    )
}

#[test]
fn the_time_limit_ends_the_search_for_outputs() {
    let run =
        Sandbox::with_model(LARGEST_CELL).verify(&["--timeout", "0.02", "-o", "out"]).exits(3).prints(NOT_WRITTEN);
    assert_eq!(run.obligation("PO_Picker_realisable")["reason"]["text"], "the time limit was reached (--timeout 0.02)");
}

#[test]
fn time_and_memory_limits_end_the_making_of_an_obligation() {
    for model in [rings(), bodies()] {
        let sandbox = Sandbox::with_model(&model);
        sandbox
            .verify(&["--only", "Top", "--timeout", "0.5"])
            .exits(3)
            .prints("time limit was reached (--timeout 0.5)");
        sandbox
            .verify(&["--only", "Top", "--memory", "200M"])
            .exits(3)
            .prints("memory limit was reached (--memory 200M)");
    }
}

#[test]
fn files_alone_have_no_time_limit_and_fail_loudly() {
    let writing = ["--only", "Top", "--checker", "none", "--timeout", "0.001", "--memory", "200M", "-o", "out"];
    Sandbox::with_model(&rings()).verify(&writing).exits(2).complains(NOT_WRITTEN).complains("--memory 200M");
}

#[test]
#[cfg(target_os = "linux")]
fn an_endless_file_is_refused() {
    let sandbox = Sandbox::with_model(crate::models::LATCH);
    for (command, limit) in [("check", 64), ("fmt", 64), ("monitor model.sys --contract Holds", 16), ("report", 1024)] {
        let arguments: Vec<&str> = command.split(' ').chain(["/dev/zero"]).collect();
        sandbox.run(&arguments).exits(2).complains(&format!("size limit of {limit} MiB"));
    }
}

#[test]
fn a_macro_that_doubles_for_ever_ends_in_an_error() {
    let model = "reactor R { output y : int {= y = M40; =} }";
    let defines: Vec<String> = (1..=40).map(|level| format!("-DM{level}=M{0}+M{0}", level - 1)).collect();
    let options: Vec<&str> = defines.iter().map(String::as_str).chain(["-DM0=1", "--memory", "100M"]).collect();
    let run = Sandbox::with_model(model).verify(&options).exits(2);
    assert!(run.json()["errors"][0]["text"].as_str().unwrap().contains("limit"), "{run}");
}

/// The trace of `Late` is quickly found, but its files need far more than the limit.
#[test]
fn the_memory_cap_ends_the_process_with_the_finished_verdicts() {
    let model = "contract Any { s -> s :: true ==> true }  reactor Early { contract Any {= =} }
        contract Low { output n : int  invariant low : n < 40000 }
        reactor Late { output n : int  output wide : int64[200] := -9000000000000000000  contract Low {= n++; =} }";
    let run = Sandbox::with_model(model).verify(&["--memory", "80M", "--jobs", "1", "-o", "out"]).exits(3);
    assert_eq!(run.verdicts(), ["PO_Early_fulfills_Any proved", "PO_Late_fulfills_Low unknown"]);
    run.prints("the memory limit was reached (--memory 80M)").complains("cut short");
}
