//! What users stored with the first release still opens whole.

use crate::common::{Finished, Sandbox, project_path};
use std::process::Command;

const VERDICTS: [&str; 2] = ["PO_Good_fulfills_Low proved", "PO_Bad_fulfills_Low violated 3"];

fn stored() -> Sandbox {
    let sandbox = Sandbox::new();
    Finished::of(Command::new("cp").arg("-r").arg(project_path("tests/cli/stored/.")).arg(sandbox.path(""))).exits(0);
    sandbox
}

#[test]
fn results_are_reported_with_their_trace() {
    let sandbox = stored();
    let reported = sandbox.run(&["report", "--format", "json", "--html", "page.html", "results.json"]).exits(1);
    assert_eq!(reported.verdicts(), VERDICTS);
    assert_eq!(reported.obligation("PO_Bad_fulfills_Low")["counterexample"]["trace"]["steps"][2]["values"][1], 3);
    assert!(sandbox.read("page.html").contains("PO_Bad_fulfills_Low: violated"));
}

#[test]
fn a_trace_replays() {
    let arguments = ["simulate", "model.sys", "--entry", "Bad", "--inputs", "out/PO_Bad_fulfills_Low.trace.csv"];
    stored().run(&arguments).exits(1).complains("Violated in step 3");
}

#[test]
fn an_output_folder_is_taken_over() {
    let sandbox = stored();
    assert_eq!(sandbox.verify(&["--output", "out"]).exits(1).verdicts(), VERDICTS);
    let sandbox = stored();
    sandbox.write("model.sys", sandbox.read("model.sys").replace("Bad", "Worse")).verify(&["--output", "out"]).exits(1);
    assert!(sandbox.list("out").iter().all(|file| !file.contains("Bad")), "its files are no longer known as cagen's");
}
