//! The cache of proofs and traces, and `--watch`.

use crate::common::{Finished, Sandbox};
use crate::machine::{signal, wait_for};
use crate::models::{LATCH, body, counter};
use serde_json::Value;
use std::fs::File;

fn cached(run: &Finished) -> Vec<bool> {
    run.json()["obligations"].as_array().unwrap().iter().map(|it| it["checkers"][0]["cached"] == true).collect()
}

#[test]
fn only_what_changed_is_searched_again() {
    let sandbox = Sandbox::with_model(&(counter(5) + LATCH));
    let cold = sandbox.verify(&["-o", "out"]);
    let files =
        || sandbox.list("out").iter().skip(1).map(|name| sandbox.read(&format!("out/{name}"))).collect::<Vec<_>>();
    let written = files();
    let warm = sandbox.verify(&["-o", "out"]);
    assert_eq!((cached(&cold), cached(&warm)), (vec![false, false], vec![true, true]));
    let counterexample = |run: &Finished| run.obligation("PO_Count_fulfills_Small")["counterexample"].clone();
    assert_eq!(counterexample(&warm), counterexample(&cold));
    assert_eq!(files(), written);

    let edited = sandbox.write("model.sys", format!("// moved down\n{}{LATCH}", counter(4))).verify(&["-o", "out"]);
    assert_eq!(cached(&edited), [false, true]);
    assert_eq!(edited.verdicts(), ["PO_Count_fulfills_Small violated 4", "PO_Latch_fulfills_Holds proved"]);
}

#[test]
fn a_damaged_or_forged_entry_costs_only_time() {
    let sandbox = Sandbox::with_model(&(counter(5) + LATCH));
    let verdicts = sandbox.verify(&["-o", "out"]).verdicts();
    let paths = ["PO_Count_fulfills_Small", "PO_Latch_fulfills_Holds"].map(|it| format!("out/.cagen/cache/{it}.json"));
    let [trace, proof] = paths.each_ref().map(|path| serde_json::from_str::<Value>(&sandbox.read(path)).unwrap());
    let with_evidence = |entry: &Value, evidence: &Value| {
        let mut entry = entry.clone();
        entry["evidence"] = evidence.clone();
        entry.to_string()
    };
    let mut longer = trace["evidence"].clone();
    longer["trace"]["steps"].as_array_mut().unwrap().insert(0, serde_json::json!([0]));
    let damages = [
        [String::new(), "{\"key\":".to_owned()],
        [with_evidence(&trace, &proof["evidence"]), with_evidence(&proof, &trace["evidence"])],
        [with_evidence(&trace, &longer), "[]".to_owned()],
    ];
    for damage in damages {
        for (path, text) in paths.iter().zip(damage) {
            sandbox.write(path, text);
        }
        let run = sandbox.verify(&["-o", "out"]).exits(1);
        assert_eq!((run.verdicts(), cached(&run)[1]), (verdicts.clone(), false));
    }
}

#[test]
fn the_trace_of_a_mended_model_is_removed() {
    let sandbox = Sandbox::with_model(&body("y = 4 * x;"));
    let traces = || sandbox.list("out").into_iter().filter(|name| name.contains(".trace.")).count();
    sandbox.verify(&["-o", "out"]).exits(1);
    assert!(traces() >= 2);
    sandbox.write("model.sys", body("y = 3 * x;")).verify(&["-o", "out"]).exits(0);
    assert_eq!(traces(), 0);
}

#[test]
fn watch_follows_includes_and_outlives_errors() {
    let sandbox = Sandbox::with_model("include \"lib.sys\"");
    let logs = Sandbox::new();
    let log = File::create(logs.path("log")).unwrap();
    let mut command = sandbox.command(&["verify", "--watch", "model.sys"]);
    let mut child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let after = |text: &str| {
        wait_for(|| logs.read("log").rsplit_once(text).is_some_and(|(_, rest)| rest.contains("Watching")));
    };
    after("error");
    sandbox.write("lib.sys", body("y = 4 * x;"));
    after("1 violated");
    sandbox.write("lib.sys", body("y = x;"));
    after("1 proved");
    signal(&child, libc::SIGINT);
    assert_eq!(child.wait().unwrap().code(), Some(0));
}
