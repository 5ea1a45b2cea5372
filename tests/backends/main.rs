//! The emitters and the external checkers, against the real tools where those can be had.

#[path = "../common/mod.rs"]
mod common;

mod arithmetic;
mod artefacts;
mod btor2;
mod cases;
mod experiments;
mod folder;
mod stand_ins;

use cagen::runner::external::Checker;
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

/// Counts to 3 and starts again; `LIMIT` is what its contract allows.
fn counter(limit: u32) -> String {
    format!(
        "contract Small {{ input tick : bool  output n : int  ok -> ok :: true ==> 0 <= n & n <= {limit} }}
         reactor Count {{ input tick : bool  output n : int  contract Small  {{= if (tick) n = n < 3 ? n + 1 : 0; =}} }}"
    )
}

const COUNTER: &str = "PO_Count_fulfills_Small";
