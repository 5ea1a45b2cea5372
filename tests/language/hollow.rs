//! Warnings about premises that never hold and transitions that the code never takes.

use crate::common::{Sandbox, verify};

/// The text that each warning of a proved model points at.
#[track_caller]
fn warned(model: &str) -> Vec<String> {
    let results = verify(model).exits(0).json();
    let text = |warning: &serde_json::Value| {
        let number = |field: &str| warning["marks"][0]["place"][field].as_u64().unwrap() as usize - 1;
        model.lines().nth(number("line")).unwrap()[number("column")..number("end_column")].to_owned()
    };
    results["warnings"].as_array().unwrap().iter().map(text).collect()
}

fn guard(contract: &str, properties: &str) -> String {
    format!(
        "defines {{ STRICT : bool := false }}
         contract C {{ input amps : uint8  output fault, warm : bool, n : uint8  {contract} }}
         reactor R {{ input amps : uint8  output fault, warm : bool, n : uint8  contract C  {properties}
             {{= fault = amps > 300; warm = amps == 173 && n == 9; n += n < 9; =}} }}"
    )
}

#[test]
fn a_premise_that_never_holds_is_warned_of() {
    assert_eq!(warned(&guard("invariant i : (fault => false) & (warm => n = 9)", "")), ["fault"]);
    assert_eq!(warned(&guard("s -> s :: amps < 100 ==> amps > 100 => fault", "")), ["amps > 100"]);
    let properties = "ltl a : G (n > 9 => X fault)  ltl b : F fault => G warm  ltl c : G (Y warm => n = 9)  ltl d : G !fault => true";
    assert_eq!(warned(&guard("invariant i : true", properties)), ["n > 9", "F fault"]);
}

#[test]
fn a_premise_that_is_off_on_purpose_or_holds_somewhere_is_not() {
    let quiet = "invariant a : STRICT => fault
        invariant b : forall i in 5..12 : n = i => !fault
        contract shared := true ==> n = 1 => !warm
        first -> Later :: shared  Later -> Later :: shared";
    assert_eq!(warned(&guard(quiet, "")), [""; 0]);
}

#[test]
fn a_transition_that_the_code_never_takes_is_warned_of_once() {
    let modes = "ok -> ok :: true ==> !fault  ok -> Off :: true ==> fault  Off -> Off :: true ==> fault => !warm";
    assert_eq!(warned(&guard(modes, "")), ["ok -> Off :: true ==> fault"]);
    let dead = "ok -> ok :: true ==> true  ok -> ok :: amps > 255 ==> true";
    assert_eq!(warned(&guard(dead, "")), ["ok -> ok :: amps > 255 ==> true"]);
}

#[test]
fn lint_looks_for_hollow_proofs_too() {
    let lint = |contract| Sandbox::with_model(&guard(contract, "")).run(&["lint", "--deny-warnings", "model.sys"]);
    lint("invariant i : fault => false").exits(1).prints("this premise never holds in `R`");
    lint("invariant i : warm => n = 9").exits(0);
}
