//! The case studies in `paper-experiments/`.

use crate::common::{Finished, Sandbox, project_path};
use crate::shell;

/// Runs `make` on a copy of the folder, after a shell command that may change it.
fn make(change: &str) -> Finished {
    let (original, cagen) = (project_path("paper-experiments"), env!("CARGO_BIN_EXE_cagen"));
    let copy = format!("cp -R '{}' copy && cd copy", original.display());
    shell(&Sandbox::new(), &format!("{copy} && {change} && make CAGEN='{cagen}' CHECKERS=builtin"))
}

#[test]
fn the_verdicts_are_the_expected_ones() {
    make("true").exits(0).prints("violated in step 3").prints("87.3").prints("All verdicts are as expected.");
}

#[test]
fn an_unexpected_verdict_fails() {
    make("cp aeb/Published.sys aeb/Repaired.sys").exits(2).complains("should be proved, but is violated in step 3");
}
