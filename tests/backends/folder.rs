//! What a run does to the files that are in the output folder already.

use crate::common::{Finished, Sandbox};
use crate::{COUNTER, counter, shell};

const OUT: [&str; 2] = ["--output", "out"];

fn obligation_files(sandbox: &Sandbox) -> Vec<String> {
    sandbox.list("out").into_iter().filter(|name| name.starts_with("PO_")).collect()
}

fn named(reactor: &str) -> String {
    counter(3).replace("Count", reactor).replace("Small", &format!("{reactor}Spec"))
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let sandbox = Sandbox::with_model(&counter(3));
    for folder in ["a/deep/one", "a/deep/two"] {
        let formats = ["--emit", "btor2", "--emit", "aiger", "--emit", "horn", "--emit", "horn-int"];
        sandbox.verify(&[&["--checker", "none", "--output", folder], &formats[..]].concat()).exits(0);
    }
    shell(&sandbox, "diff -r -x results.json -x report.html -x .cagen a/deep/one a/deep/two").exits(0);
}

#[test]
fn a_changed_model_leaves_nothing_stale() {
    let sandbox = Sandbox::with_model(&counter(2));
    sandbox.verify(&OUT).exits(1);
    assert!(obligation_files(&sandbox).contains(&format!("{COUNTER}.trace.csv")));
    sandbox.write("model.sys", named("Other")).verify(&["--checker", "none", "--output", "out"]).exits(0);
    assert_eq!(obligation_files(&sandbox), ["PO_Other_fulfills_OtherSpec.c", "PO_Other_fulfills_OtherSpec.smv"]);
    assert!(!sandbox.read("out/Makefile").contains(COUNTER));
}

#[test]
fn a_partial_run_keeps_the_other_obligations_only_while_they_are_current() {
    let sandbox = Sandbox::with_model(&(named("A") + &named("B")));
    for only in ["PO_A*", "PO_B*"] {
        sandbox.verify(&["--output", "out", "--only", only]).exits(0);
    }
    assert!(["PO_A_", "PO_B_"].iter().all(|name| sandbox.read("out/Makefile").contains(name)));
    sandbox.write("model.sys", named("A") + &named("B").replace("<= 3", "<= 2"));
    sandbox.verify(&["--output", "out", "--only", "PO_A*"]).exits(0);
    assert!(obligation_files(&sandbox).iter().all(|file| file.starts_with("PO_A_")));
}

#[test]
fn models_share_a_folder_in_parallel() {
    let (sandbox, names) = (Sandbox::new(), ["A", "B", "C", "D"]);
    let start = |name: &str| {
        let file = format!("{name}.sys");
        let mut command = sandbox.write(&file, named(name)).command(&["verify", "--output", "out", &file]);
        command.stdout(std::process::Stdio::piped()).spawn().unwrap()
    };
    for run in names.map(start) {
        Finished::from(run.wait_with_output().unwrap()).exits(0);
    }
    for name in names {
        let harness = format!("PO_{name}_fulfills_{name}Spec.c");
        assert!(obligation_files(&sandbox).contains(&harness) && sandbox.read("out/Makefile").contains(&harness));
    }
}

#[test]
fn the_users_files_are_neither_replaced_nor_removed() {
    let sandbox = Sandbox::with_model(&counter(2));
    sandbox.write("out/Makefile", "mine").write("out/PO_mine.c", "mine").verify(&OUT).exits(1);
    assert!(sandbox.read("out/cagen.mk").contains(COUNTER));
    let (copy, edited) = ("out/PO_copy.c", format!("out/{COUNTER}.trace.csv"));
    sandbox.write(copy, sandbox.read(&format!("out/{COUNTER}.c"))).write(&edited, "mine");
    sandbox.write("model.sys", named("Other")).verify(&OUT).exits(0);
    assert!(sandbox.path(copy).exists());
    assert_eq!(["out/Makefile", "out/PO_mine.c", &edited].map(|file| sandbox.read(file)), ["mine"; 3]);
}

#[test]
fn a_file_or_link_in_the_way_is_an_error() {
    let (sandbox, harness) = (Sandbox::with_model(&counter(3)), format!("out/{COUNTER}.c"));
    sandbox.write(&harness, "mine").verify(&OUT).exits(2).complains("a file that cagen did not write");
    shell(&sandbox, &format!("mv {harness} mine.c && ln -s ../mine.c {harness}")).exits(0);
    sandbox.verify(&OUT).exits(2).complains(&harness);
    assert_eq!(sandbox.read(&harness), "mine");
}

#[test]
fn what_a_killed_run_leaves_behind_does_no_harm() {
    let sandbox = Sandbox::with_model(&counter(2));
    sandbox.verify(&OUT).exits(1);
    shell(&sandbox, r#"printf '{"file":"PO_Cou' >> out/.cagen/files; echo half > out/.cagen/incoming"#).exits(0);
    sandbox.write("model.sys", counter(3)).verify(&OUT).exits(0);
    assert!(obligation_files(&sandbox).iter().all(|file| !file.contains("trace")));
}

#[test]
fn a_write_that_fails_leaves_no_partial_file() {
    let sandbox = Sandbox::with_model(&counter(3));
    let limited = format!("trap '' XFSZ; ulimit -f 2; '{}' verify --output out model.sys", env!("CARGO_BIN_EXE_cagen"));
    shell(&sandbox, &limited).exits(2).complains(&format!("cannot write out/{COUNTER}.c"));
    assert!(!obligation_files(&sandbox).contains(&format!("{COUNTER}.c")));
    sandbox.verify(&OUT).exits(0);
}

#[test]
fn a_folder_that_cannot_be_made_is_a_clear_error() {
    let sandbox = Sandbox::with_model(&counter(3));
    sandbox
        .verify(&["--output", "model.sys/out"])
        .exits(2)
        .complains("cannot write to the output folder model.sys/out");
}
