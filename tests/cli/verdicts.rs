//! Verdicts and exit status.

use crate::common::{Sandbox, cagen, verify};
use crate::models::{HARD, LATCH, body, composition, counter, many};
use serde_json::json;

const VACUOUS: &str = "
contract Never { input x : uint8  output y : bool  s -> s :: x > 300 ==> y }
reactor Idle { input x : uint8  output y : bool  contract Never  {= y = false; =} }
";

#[test]
fn the_exit_status_is_the_same_under_every_output_option() {
    let cases =
        [(LATCH.to_owned(), 0), (counter(3), 1), ("contract {".into(), 2), (VACUOUS.into(), 3), (String::new(), 3)];
    let options: [&[&str]; 7] = [
        &[],
        &["--quiet"],
        &["--format", "json"],
        &["--format", "junit"],
        &["--format", "sarif"],
        &["--output", "out"],
        &["--output", "out", "--format", "json", "-q"],
    ];
    for (model, status) in cases {
        let sandbox = Sandbox::with_model(&model);
        for options in options {
            sandbox.run(&[&["verify", "model.sys"], options].concat()).exits(status);
        }
    }
}

#[test]
fn a_violation_outweighs_what_is_undecided() {
    let run = verify(&(counter(3) + VACUOUS)).exits(1);
    assert_eq!(run.verdicts(), ["PO_Count_fulfills_Small violated 3", "PO_Idle_fulfills_Never vacuous"]);
}

#[test]
fn nothing_is_left_on_disk_without_output_or_after_bad_input() {
    let sandbox = Sandbox::with_model(&counter(3));
    sandbox.verify(&[]).exits(1);
    sandbox
        .write("model.sys", "reactor R { input x : flot }")
        .verify(&["-o", "out"])
        .exits(2)
        .complains("model.sys:1:");
    assert_eq!(sandbox.list(""), ["model.sys"]);
}

#[test]
fn verdicts_and_traces_do_not_depend_on_jobs() {
    let sandbox = Sandbox::with_model(&(many() + &counter(40) + LATCH));
    let traces = |jobs| {
        let run = sandbox.verify(&["--jobs", jobs]).exits(1);
        let all = run.json()["obligations"].as_array().unwrap().clone();
        (run.verdicts(), all.iter().map(|it| it["counterexample"].clone()).collect::<Vec<_>>())
    };
    let alone = traces("1");
    assert_eq!(alone.0.len(), 9);
    for jobs in ["2", "3", "64"] {
        assert_eq!(traces(jobs), alone);
    }
}

#[test]
fn a_limit_gives_unknown_and_names_its_option() {
    let sandbox = Sandbox::with_model(&(LATCH.to_owned() + HARD));
    let run = sandbox.verify(&["--timeout", "0.5"]).exits(3).prints("(--timeout 0.5)");
    assert_eq!(run.obligation("PO_Hash_fulfills_Unfound")["verdict"], "unknown");
    sandbox.verify(&["--memory", "1M", "--jobs", "2"]).exits(3).prints("the memory limit was reached (--memory 1M)");
}

#[test]
fn loops_are_unrolled_until_they_end() {
    let sum = "y = 0; for (int i = 0; i < x; i++) y += ";
    assert_eq!(verify(&body(&format!("{sum} 3;"))).verdicts(), ["PO_R_fulfills_Any proved"]);
    assert_eq!(verify(&body(&format!("{sum} 4;"))).verdicts(), ["PO_R_fulfills_Any violated 1"]);
}

#[test]
fn what_the_checker_cannot_follow_is_unknown_at_its_place() {
    for obstacle in ["while (x == 7) {}", r#"if (x == 7) __asm__("cpuid");"#] {
        let run = verify(&body(obstacle)).exits(3);
        assert_eq!(run.obligation("PO_R_fulfills_Any")["reason"]["marks"][0]["place"]["line"], 3, "{run}");
        let beyond = verify(&body(&format!("{obstacle} if (x == 9) y += 400;"))).exits(1);
        assert_eq!(beyond.verdicts(), ["PO_R_fulfills_Any violated 3"]);
        assert_eq!(beyond.obligation("PO_R_fulfills_Any")["counterexample"]["shortest"], false);
    }
}

#[test]
fn a_proved_composition_names_what_is_not_proved_below_it() {
    let outer =
        "reactor Outer { input x : uint8  output y : uint8  state top : Top  contract Low  x -> top.x  top.y -> y }";
    let sandbox = Sandbox::with_model(&(composition("y = x / 2", "y = x;") + outer));
    let run = sandbox.verify(&[]).exits(1);
    assert_eq!(run.obligation("PO_Outer_composition_refine")["unproved_below"], json!(["PO_Half_fulfills_Halves"]));
    sandbox.run(&["verify", "-q", "model.sys"]).prints("but relies on PO_Half_fulfills_Halves (violated)");
    sandbox.run(&["verify", "--only", "Top", "model.sys"]).exits(0).prints("PO_Half_fulfills_Halves (not checked)");
}

#[test]
fn a_failed_composition_says_whose_fault_it_is() {
    for (statement, culprit, status) in [("y = x / 2;", "contracts", 0), ("y = x;", "code", 1)] {
        let sandbox = Sandbox::with_model(&composition("y <= x", statement));
        let run = sandbox.verify(&[]).exits(1);
        assert_eq!(run.obligation("PO_Top_composition_refine")["counterexample"]["blame"]["culprit"], culprit);
        sandbox.verify(&["--monolithic"]).exits(status);
    }
}

#[test]
fn warnings_fail_a_run_only_when_denied() {
    let sandbox = Sandbox::with_model(&format!(
        "{LATCH}contract Odd {{ output y : bool  s -> s :: TRUE ==> y  Lost -> s :: TRUE ==> y }}"
    ));
    for command in ["verify", "lint"] {
        let run = |options: &[&str]| sandbox.run(&[&[command, "model.sys"], options].concat());
        run(&[]).exits(0).prints("1 warning");
        let warning = &run(&["--deny-warnings", "--format", "json"]).exits(1).json()["warnings"][0];
        assert!(warning["text"].as_str().unwrap().contains("`Lost`"), "{warning}");
        run(&["--deny-warnings", "--format", "junit"]).exits(1).prints("<failure type=\"warning\"");
        run(&["--format", "sarif"]).exits(0).prints("\"ruleId\": \"contract-warning\"");
    }
    sandbox.verify(&["--deny-warnings", "--only", "Latch"]).exits(0);
    sandbox.verify(&["--deny-warnings", "--shard", "2/2"]).exits(1);
}

#[test]
fn a_weak_function_contract_is_named() {
    for (factor, culprit) in [(0, "contracts"), (5000, "code")] {
        let function = format!(
            "{{= int f(int v) __CPROVER_requires(v > 0 && v < 300) __CPROVER_ensures(__CPROVER_return_value >= 0)
                __CPROVER_assigns() {{ return {factor} * v; }} =}}"
        );
        let blame =
            &verify(&(function + &body("y = f(x + 1);"))).obligation("PO_R_fulfills_Any")["counterexample"]["blame"];
        assert_eq!(blame["culprit"], culprit);
        assert_eq!(blame["text"].as_str().unwrap().contains("the contract of `f`"), culprit == "contracts");
    }
}

#[test]
fn a_reactor_of_which_nothing_is_claimed_is_checked_for_errors() {
    let model = "
        contract Positive { input x : int  s -> s :: x > 0 ==> true }
        reactor Bare { output y : int {= y = 1; =} }
        reactor Inner { input x : int  output y : int {= y = 9 / x; =} }
        reactor Outer { input x : int  state inner : Inner  x -> inner.x }
        reactor Picky { input x : int  contract Positive {= =} }
        reactor Feeds { input x : int  state picky : Picky  x -> picky.x }";
    let verdicts = [
        "Bare_no_errors proved",
        "Outer_no_errors violated 1",
        "Picky_fulfills_Positive proved",
        "Feeds_no_errors violated 1",
    ];
    assert_eq!(verify(model).exits(1).verdicts(), verdicts.map(|it| format!("PO_{it}")));
}

#[test]
fn a_run_that_verifies_nothing_is_undecided() {
    for model in ["", "contract Alone { output y : bool  invariant on : y }"] {
        let sandbox = Sandbox::with_model(model);
        for format in ["text", "junit", "sarif"] {
            sandbox.run(&["verify", "--format", format, "model.sys"]).exits(3).prints("There is no obligation");
        }
        sandbox.write("all.json", sandbox.verify(&[]).exits(3).stdout).run(&["report", "all.json"]).exits(3);
        sandbox.run(&["lint", "model.sys"]).exits(0);
    }
    assert_eq!(Sandbox::with_model(LATCH).verify(&["--shard", "9/9"]).exits(0).verdicts(), [""; 0]);
}

#[test]
fn runs_that_are_all_released_early_draw_a_warning() {
    let warnings = |assumption: &str, code: &str, command: &str| {
        let sandbox = Sandbox::with_model(&format!(
            "contract Low {{ input x : uint8  output y : uint8  s -> s :: {assumption} ==> y <= 100 }}
            reactor R {{ input x : uint8  output y : uint8  contract Low {{= {code} =}} }}"
        ));
        let found = sandbox.run(&[command, "--format", "json", "model.sys"]).exits(0).json()["warnings"].clone();
        found.as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let by_step = |step| [format!("every run of `R` releases `Low` by step {step}")];
    assert_eq!(warnings("old(y) < 3", "y++;", "verify"), by_step(4));
    assert_eq!(warnings("old(y) < 3", "y++;", "lint"), by_step(4));
    assert_eq!(warnings("old(y) < 12", "y += x == 77 ? 1 : 4;", "verify"), by_step(13));
    assert_eq!(warnings("old(y) < 3", "if (x != 77) y++;", "verify"), [""; 0]);
    assert_eq!(warnings("x != old(x)", "", "verify"), [""; 0]);
}

#[test]
fn a_search_for_warnings_that_gives_up_is_told() {
    // It is further than any trace goes.
    let far = "ghost n : int64 next old(n) + 1
        s -> s :: n != 100000000000000000 ==> true  s -> On :: n = 100000000000000000 ==> true";
    let sandbox = Sandbox::with_model(&format!("{LATCH}contract Far {{ {far}  On -> On :: n < 5 ==> true }}"));
    let run = |arguments: &[&str]| sandbox.run(&[arguments, &["--timeout", "1", "model.sys"]].concat());
    let note = "it is open whether `Far` has a mode that lacks a transition";
    run(&["verify"]).exits(0).complains(note).prints("1 question left open").prints("about `Far` gave up");
    run(&["verify", "--deny-warnings", "--format", "junit"]).exits(3).prints(note);
    run(&["lint"]).exits(3).prints(note).prints("left open");
}

#[test]
fn a_file_that_several_models_include_is_verified_once() {
    let sandbox = Sandbox::new();
    sandbox.write("lib.sys", LATCH).write("a.sys", "include \"lib.sys\"").write("sub/b.sys", "include \"../lib.sys\"");
    let run = sandbox.run(&["verify", "--format", "json", "a.sys", "sub/b.sys", "a.sys"]).exits(0);
    assert_eq!(run.verdicts(), ["PO_Latch_fulfills_Holds proved"]);
}

#[test]
fn an_included_file_that_means_two_things_is_verified_twice() {
    let sandbox = Sandbox::new();
    let including = |gain| format!("defines {{ GAIN : int := {gain} }} include \"lib.sys\"");
    sandbox.write("lib.sys", body("y = GAIN * x;")).write("a.sys", including(3)).write("b.sys", including(4));
    let run = sandbox.run(&["verify", "--format", "json", "a.sys", "b.sys"]).exits(1);
    assert_eq!(run.verdicts(), ["PO_R_fulfills_Any proved", "PO_R_fulfills_Any_2 violated 1"]);
}

#[test]
fn an_included_file_is_verified_twice_if_it_may_differ_where_the_checker_cannot_follow() {
    let sandbox = Sandbox::new();
    let including = |gain| format!("{{= static int scaled(int x) {{ return x * {gain}; }} =}} include \"lib.sys\"");
    sandbox.write("lib.sys", body("y = scaled(x);")).write("a.sys", including("0.5")).write("b.sys", including("9.5"));
    let run = sandbox.run(&["list", "a.sys", "b.sys"]).exits(0);
    assert_eq!(run.stdout, "PO_R_fulfills_Any\nPO_R_fulfills_Any_2\n");
}

#[test]
fn names_that_differ_only_in_case_get_files_that_differ_in_more() {
    let twin = "reactor r { input x : uint8  output y : int  contract Any  {= y = 1000; =} }";
    let sandbox = Sandbox::with_model(&(body("y = x;") + twin));
    let run = sandbox.verify(&["--output", "out"]).exits(1);
    assert_eq!(run.verdicts(), ["PO_R_fulfills_Any proved", "PO_r_fulfills_Any violated 1"]);
    for folder in ["out", "out/.cagen/cache"] {
        let names = sandbox.list(folder);
        let folded: std::collections::HashSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
        assert!(names.len() >= 2 && folded.len() == names.len(), "{names:?}");
    }
}

#[test]
fn a_variant_needs_to_exist_in_only_one_of_the_models() {
    let sandbox = Sandbox::with_model(LATCH);
    sandbox.write("other.sys", "variants basic, sport;");
    sandbox.verify(&["--variant", "sport", "other.sys"]).exits(0);
    sandbox.verify(&["--variant", "sprot", "other.sys"]).exits(2).complains("sprot");
}

#[test]
fn the_configuration_may_stand_before_the_command() {
    let guarded = "variants basic, sport; contract C { output y : int
        #[basic] s -> s :: TRUE ==> y = 1   #[sport, v2.0..v3.0] s -> s :: TRUE ==> y = 2   s -> s :: TRUE ==> y = 3 }
        reactor R { output y : int  contract C  {= y = 2; =} }";
    let sandbox = Sandbox::with_model(guarded);
    let run = |leading: &[&str]| sandbox.run(&[leading, &["verify", "model.sys"]].concat());
    run(&["--variant", "sport", "--version", "v2.1"]).exits(0).prints("1 proved");
    run(&["--model-version=v1.0", "--variant=sport"]).exits(1).prints("1 violated");
    cagen(&["--version"]).exits(0).prints(env!("CARGO_PKG_VERSION"));
}

#[test]
fn macros_and_include_folders_reach_the_c() {
    let sandbox = Sandbox::with_model(&format!("{{=\n#include \"gain.h\"\n=}}\n{}", body("y = GAIN * x;")));
    sandbox.write("headers/gain.h", "#ifndef GAIN\n#define GAIN 3\n#endif\n");
    sandbox.verify(&["-I", "headers"]).exits(0);
    sandbox.verify(&["-Iheaders", "-DGAIN=4"]).exits(1);
}

#[test]
fn checker_none_only_writes() {
    let sandbox = Sandbox::with_model(&counter(3));
    sandbox.run(&["verify", "--checker", "none", "-o", "out", "model.sys"]).exits(0).prints("not checked");
    assert!(sandbox.read("out/PO_Count_fulfills_Small.c").contains("if (tick) n++;"));
    sandbox.verify(&["--checker", "none", "--checker", "z3"]).exits(2);
}

#[test]
fn every_command_has_an_example_and_is_completed() {
    let help = cagen(&["--help"]).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|&it| it != "help").collect();
    assert!(commands.contains(&"verify"), "{help}");
    let scripts = ["bash", "zsh", "fish"].map(|shell| cagen(&["completions", shell]).exits(0).stdout);
    for command in commands {
        let own = cagen(&[command, "--help"]).exits(0).stdout;
        assert!(own.split_once("Example").is_some_and(|(_, it)| it.contains(&format!("cagen {command}"))), "{own}");
        assert!(scripts.iter().all(|script| script.contains(command)));
    }
}
