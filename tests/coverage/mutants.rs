//! `cagen mutate`.

use crate::common::{Finished, Sandbox};

fn mutate(model: &str, options: &[&str]) -> Finished {
    Sandbox::with_model(model).run(&[&["mutate", "--jobs", "1", "model.sys"], options].concat())
}

/// Over `x : uint8` and `y : uint8`, with the code from line 3 on.
fn model(guarantee: &str, code: &str) -> String {
    let ports = "input x : uint8  output y : uint8";
    format!(
        "contract C {{ {ports}  s -> s :: x < 200 ==> {guarantee} }}\n\
         reactor R {{ {ports}  state n : uint8  contract C {{=\n{code}\n=}} }}"
    )
}

const CLAMP: &str = "if (x > 9) y = 9;\nelse y = x;";

#[test]
fn a_weak_requirement_lets_mutants_survive() {
    mutate(&model("y <= 9", CLAMP), &[])
        .exits(1)
        .prints("model.sys:3:5: survived: `true` for `x > 9` changes `y` in step")
        .prints("model.sys:3:16: survived: `8` for `9`")
        .prints("model.sys:4:6: survived: deleting `y = x`");
}

#[test]
fn an_exact_requirement_leaves_only_equivalent_ones() {
    mutate(&model("y = min(x, 9)", CLAMP), &["--all"])
        .exits(0)
        .prints("3:5: equivalent: `>=` for `>` in `x > 9`")
        .prints("3:9: equivalent: `8` for `9`")
        .prints("3:9: noticed: `10` for `9`")
        .prints("9 mutants: 7 noticed, 0 survived, 2 equivalent");
}

#[test]
fn code_that_the_assumptions_exclude_is_listed() {
    let finished = mutate(&model("y = x", "y = x;\nif (x >= 200) {\ny = 1;\nn = 2;\n}"), &[]).exits(0);
    finished.prints("model.sys:5:1: unreached: no run gets to `y = 1` and what follows, up to line 6");
}

#[test]
fn a_difference_in_the_state_counts_once_it_gets_to_an_output() {
    let code = "if (n < 40) n++;\ny = n == 40;";
    mutate(&model("y <= 1", code), &[]).exits(1).prints("survived: `<=` for `<` in `n < 40` changes `y` in step 41");
    mutate(&model("y = x", "n = x + 1;\ny = x;"), &[]).exits(0).prints("equivalent: deleting `n = x + 1`");
}

#[test]
fn every_kind_of_obligation_notices() {
    let reactor = |line| format!("reactor R {{ input a, b : bool  output y : bool  {line}  {{= y = a && !y; =}} }}");
    let deleted = "noticed: deleting `y = a && !y`";
    mutate(&reactor("cover on : y"), &["--all"]).prints(deleted);
    mutate(&reactor("ltl live : G (a => y | old(y))"), &["--all"]).prints(deleted);
    let errors = "reactor R { input x : uint8  output y : int  {= if (x != 0) y = 9 / x; =} }";
    mutate(errors, &["--all"]).exits(1).prints("noticed: `true` for `x != 0`");
}

#[test]
fn mutants_lie_in_the_c_files_and_leave_them_as_they_are() {
    let source = "static int seen;\nint count(int up) {\n    if (up && seen < 3) seen++;\n    return seen;\n}\nvoid spare(void) {}\n";
    let sandbox = Sandbox::with_model(
        "source \"count.c\" {= int count(int up); =}
         contract C { output n : int  invariant few : n <= 3 }
         reactor R { input up : bool  output n : int  contract C  {= n = count(up); =} }",
    );
    sandbox
        .write("count.c", source)
        .run(&["mutate", "model.sys"])
        .exits(1)
        .prints("count.c:3:22: survived: `2` for `3`")
        .prints("count.c:6:6: unreached: no reactor calls `spare`");
    assert_eq!(sandbox.list(""), ["count.c", "model.sys"]);
    assert_eq!(sandbox.read("count.c"), source);
}

/// A mutant is a change to the checked tree, so this compares it with the same change to the text.
#[test]
fn a_mutant_is_noticed_just_if_the_changed_text_is_violated() {
    let code = "if (x > 7 && n < 3) n = n + 1; else if (!(x == 2)) n = 0; y = n * 2 + (x & 1);";
    let guarantee = "y <= 7 & (x = 0 => y = 0)";
    let (listing, mut compared) = (mutate(&model(guarantee, code), &["--all"]).exits(1).stdout, 0);
    for line in listing.lines().filter_map(|line| line.strip_prefix("model.sys:3:")) {
        let (column, pieces) = (line.split(':').next().unwrap(), line.split('`').collect::<Vec<_>>());
        let (old, new) = match pieces[..] {
            [_, new, " for ", old, " in ", whole, ..] => (whole, whole.replacen(old, new, 1)),
            [_, new, " for ", old, ..] => (old, new.to_owned()),
            [start, old, ..] if start.ends_with("deleting ") => (old, String::new()),
            _ => continue,
        };
        let (before, rest) = code.split_at(column.parse::<usize>().unwrap() - 1);
        let Some(after) = rest.strip_prefix(old).filter(|_| old.matches('(').count() == old.matches(')').count())
        else {
            continue;
        };
        let verified = Sandbox::with_model(&model(guarantee, &format!("{before}{new}{after}"))).verify(&[]);
        assert_eq!(verified.status, Some(line.contains(": noticed: ").into()), "{line}");
        compared += 1;
    }
    assert!(compared >= 25, "{listing}");
}

#[test]
fn a_model_that_fails_or_has_no_c_is_refused() {
    mutate(&model("y < 9", CLAMP), &[]).exits(2).complains("the model fails in step 1");
    mutate("contract C { output y : bool  invariant on : y }", &[]).exits(2).complains("no C to change");
}
