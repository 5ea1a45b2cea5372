//! The emitters and the external checkers, against the real tools where those can be had.

#[path = "../common/mod.rs"]
mod common;

mod annotations;
mod arithmetic;
mod artefacts;
mod btor2;
mod cases;
mod disagreement;
mod experiments;
mod floats;
mod folder;
mod modules;
mod pasting;
mod stand_ins;

use cagen_runner::external::Checker;
use common::{Finished, Sandbox};
use std::io::Write;
use std::process::Command;

/// Whether the checker is there. If not, the test is skipped with a note, or fails in CI.
fn installed(checker: Checker) -> bool {
    let (name, test) = (checker.name(), std::thread::current());
    if !checker.is_installed() {
        assert!(std::env::var_os("CI").is_none(), "{name} is not installed; run scripts/get-checkers");
        // Unlike `eprintln!`, this is shown for a test that passes.
        let _ = writeln!(std::io::stderr(), "skipped {}: {name} is not installed", test.name().unwrap_or_default());
    }
    checker.is_installed()
}

/// Runs a shell command in the sandbox.
#[track_caller]
fn shell(sandbox: &Sandbox, command: &str) -> Finished {
    Finished::of(Command::new("sh").args(["-c", command]).current_dir(sandbox.path("")))
}

/// Every C file compiles without a warning, each trace aborts, and CBMC and NuSMV give the built-in checker's verdicts.
#[track_caller]
fn assert_agreement(sandbox: &Sandbox, options: &[&str], verdicts: &[&str]) {
    let finished = sandbox.verify(&[&["--output", "out dir"], options].concat());
    assert_eq!(finished.verdicts(), verdicts, "{finished}");
    // The harness is self-contained, so it is compiled away from the model.
    let compile = "for file in $(grep -L -e ', on arm' -e '^#error \"C' *.c); do gcc -std=gnu11 -Wall -c $file || exit; \
        grep -q 'SeaHorn cannot' $file || gcc -std=gnu11 -Wall -DSEAHORN -c $file || exit; done";
    let compiled = shell(sandbox, &format!("cd 'out dir' && {compile}")).exits(0);
    assert!(compiled.stderr.lines().all(|line| !line.starts_with("PO_") || !line.contains("warning")), "{compiled}");
    for file in sandbox.list("out dir").iter().filter(|file| file.ends_with(".trace.c") && !file.contains("_on_arm")) {
        let name = file.trim_end_matches(".trace.c");
        let steps = &finished.obligation(name)["steps"];
        let ran = shell(sandbox, &format!("gcc -O2 'out dir'/{name}.trace*.c -o trace && ./trace"));
        assert_ne!(ran.complains(&format!("violated in step {steps}:")).status, Some(0));
    }
    for checker in [Checker::Cbmc, Checker::Nusmv].into_iter().filter(|&checker| installed(checker)) {
        let finished = sandbox.verify(&[&["--checker", checker.name()], options].concat());
        assert_eq!(finished.verdicts(), verdicts, "{finished}");
    }
}

/// Counts to 3 and starts again; `LIMIT` is what its contract allows.
fn counter(limit: u32) -> String {
    format!(
        "contract Small {{ input tick : bool  output n : int  ok -> ok :: true ==> 0 <= n & n <= {limit} }}
         reactor Count {{ input tick : bool  output n : int  contract Small  {{= if (tick) n = n < 3 ? n + 1 : 0; =}} }}"
    )
}

const COUNTER: &str = "PO_Count_fulfills_Small";
