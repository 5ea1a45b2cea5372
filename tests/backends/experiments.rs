//! The case studies in `paper-experiments/`.

use crate::common::{Finished, Sandbox, cagen, project_path};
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

#[test]
fn each_trace_shows_its_defect_until_it_is_repaired() {
    for (trace, reactor, finding) in [
        (1, "StoppingTimeCalculation", "step 1: the guarantee of `STC` is violated"),
        (3, "AEBLogic", "step 1: signed overflow"),
        (4, "AEBLogic", "step 2: signed overflow"),
        (5, "AEBLogic", "step 3: the guarantee of `AEBLogic_Spec` is violated"),
        (6, "AEBTop", "step 3: the instance `logic` gets inputs outside the assumption"),
    ] {
        let inputs = format!("paper-experiments/aeb/traces/{trace}.csv");
        let simulate = |model| cagen(&["simulate", model, "--entry", reactor, "--inputs", &inputs]);
        simulate("paper-experiments/aeb/Published.sys").exits(1).complains(finding);
        simulate("paper-experiments/aeb/Repaired.sys").exits(0);
    }
}
