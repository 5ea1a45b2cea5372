//! Long input is ordinary; input past a limit is refused by the limit's name.

use crate::common::Sandbox;
use crate::{refused, verdicts};

fn guarantee(expression: &str) -> String {
    format!(
        "contract C {{ input x : int  s -> s :: true ==> {expression} }} reactor R {{ input x : int  contract C {{= =}} }}"
    )
}

#[test]
fn long_chains_work() {
    let conjuncts: Vec<String> = (0..10_000).map(|n| format!("x + {n} >= x")).collect();
    verdicts(&guarantee(&conjuncts.join(" & ")), &["R_fulfills_C proved"]);
    let choices: String = (0..1_000).map(|n| format!("x = {n} ? {n} : ")).collect();
    verdicts(&guarantee(&format!("({choices} 0) != 999")), &["R_fulfills_C violated 1"]);
    verdicts(&guarantee(&format!("{}true{}", "(".repeat(400), ")".repeat(400))), &["R_fulfills_C proved"]);
}

#[test]
fn expressions_have_limits() {
    refused(&guarantee(&"(".repeat(100_000)), "nesting limit");
    refused(&guarantee(&format!("{}true{}", "(".repeat(600), ")".repeat(600))), "nesting limit");
    refused(&guarantee(&format!("{}true", "!".repeat(100_000))), "nesting limit");
    refused(&guarantee(&format!("{}true", "true => ".repeat(20_000))), "nesting limit");
    refused(&guarantee("old(x, 65537) = 0"), "history depth");
    refused(&guarantee("old(old(x, 65536)) = 0"), "history depth limit");
    refused(&guarantee("forall i in 0..99999999999 : true"), "expansion limit");
    let defines: String = (0..20_001).map(|n| format!("K{n} : int := K{}\n", n + 1)).collect();
    refused(&format!("defines {{ {defines} K20001 : int := 0 }}"), "nesting limit of 20000");
    refused("reactor R { input p : bool  ltl late : F[0,5000000000] p {= =} }", "temporal bound is 5000000000");
    refused("contract C { input a : int[65537] }", "array size");
    let names: Vec<String> = (0..100).map(|n| format!("a{n}")).collect();
    refused(&format!("contract C {{ input {} : int[65536] }}", names.join(",")), "expansion limit");
    refused("contract C { input a : int[100]  invariant i : a = old(a, 65536) }", "expansion limit");
}

#[test]
fn structures_have_limits() {
    let doubling: String = (0..40).map(|n| format!("reactor R{n} {{ state a, b : R{} }}\n", n + 1)).collect();
    let nested: String = (0..2001).map(|n| format!("reactor R{n} {{ state a : R{} }}\n", n + 1)).collect();
    refused(&format!("{nested} reactor R2001 {{ }}"), "nesting limit of 2000 levels");
    refused(&format!("{doubling} reactor R40 {{ }}"), "size limit");

    let sandbox = Sandbox::with_model("include \"0.sys\"");
    (0..250).for_each(|n| _ = sandbox.write(&format!("{n}.sys"), format!("include \"{}.sys\"", n + 1)));
    sandbox.run(&["check", "model.sys"]).exits(2).complains("include depth limit");

    let families: String = (0..13).map(|n| format!("variants on{n}, off{n};")).collect();
    let transitions: String = (0..13).map(|n| format!("#[on{n}] s -> s :: true ==> true\n")).collect();
    let model = format!("{families} contract C {{ {transitions} }} reactor R {{ contract C {{= =}} }}");
    Sandbox::with_model(&model).verify(&[]).exits(2).complains("variant configurations");
}

#[test]
fn a_selection_brings_one_long_family_within_the_limit() {
    let names: Vec<String> = (0..5000).map(|n| format!("kind{n}")).collect();
    let transitions: String = (0..5000).map(|n| format!("#[kind{n}, v{n}] s -> s :: true ==> true\n")).collect();
    let model =
        format!("variants {}; contract C {{ {transitions} }} reactor R {{ contract C {{= =}} }}", names.join(","));
    let sandbox = Sandbox::with_model(&model);
    sandbox.run(&["list", "model.sys"]).exits(2).complains("variant configurations");
    sandbox.run(&["list", "--variant=kind7", "--model-version=v7", "model.sys"]).exits(0);
}
