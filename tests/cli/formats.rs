//! JSON, JUnit and SARIF.

use crate::common::{Finished, Sandbox, verify};
use crate::models::{LATCH, body, counter};
use serde_json::json;

/// The names of the elements of an XML document, which must be well formed.
#[track_caller]
fn elements(run: &Finished) -> Vec<String> {
    let document = roxmltree::Document::parse(&run.stdout).unwrap_or_else(|error| panic!("{error} in {run}"));
    document.descendants().filter(|node| node.is_element()).map(|node| node.tag_name().name().to_owned()).collect()
}

#[test]
fn json_holds_the_trace_and_the_failing_conjunct() {
    let found = verify(&counter(2)).obligation("PO_Count_fulfills_Small");
    let place = &found["reason"]["marks"][0]["place"];
    assert_eq!([&place["line"], &place["column"], &place["end_column"]], [5, 33, 38]);
    let trace = &found["counterexample"]["trace"];
    assert_eq!(trace["signals"][0]["labels"], json!(["false", "true"]));
    let kept = json!({ "active": [0], "enabled": [0], "taken": [0], "next": [0], "outcome": "kept" });
    let violated = json!({ "active": [0], "enabled": [0], "taken": [], "next": [], "outcome": "violated" });
    let steps = json!([
        { "step": 1, "values": [1, 1], "monitors": [kept] },
        { "step": 2, "values": [1, 2], "monitors": [violated] },
    ]);
    assert_eq!(trace["steps"], steps);
}

#[test]
fn json_keeps_the_ends_of_a_long_trace_and_csv_all_of_it() {
    let sandbox = Sandbox::with_model(&counter(30_000));
    let found = sandbox.verify(&["-o", "out"]).obligation("PO_Count_fulfills_Small");
    let steps = found["counterexample"]["trace"]["steps"].as_array().unwrap();
    assert_eq!((steps.len(), &steps[0]["step"], &steps[999]["values"]), (1000, &json!(1), &json!([1, 30_000])));
    assert_eq!(sandbox.read("out/PO_Count_fulfills_Small.trace.csv").lines().count(), 30_001);
}

#[test]
fn a_trace_file_too_large_for_all_signals_keeps_the_inputs_and_outputs() {
    let model = counter(20_000).replace("contract Small  {=", "state spare : uint8[600]  contract Small  {=");
    let sandbox = Sandbox::with_model(&model);
    sandbox.verify(&["-o", "out"]).exits(1).prints("only about 500 signals");
    let table = sandbox.read("out/PO_Count_fulfills_Small.trace.csv");
    let header = table.lines().next().unwrap();
    assert!(header.starts_with("step,tick,n,spare[0],") && header.ends_with(",spare[496],Small mode"), "{header}");
}

#[test]
fn every_format_parses_when_the_run_ends_in_an_error() {
    let sandbox = Sandbox::with_model(LATCH);
    sandbox.write("bad.sys", "contract <&\"]]>\u{1}\u{1b}[31m {");
    let endings: [&[&str]; 7] = [
        &["verify", "bad.sys"],
        &["verify", "missing <&>.sys"],
        &["verify", "model.sys", "--only", "nothing"],
        &["verify", "model.sys", "--timeout", "soon"],
        &["verify", "model.sys", "--output", "model.sys"],
        &["verify"],
        &["report", "model.sys"],
    ];
    for ending in endings {
        let run = |format| sandbox.run(&[ending, &["--format", format]].concat()).exits(2).complains("error");
        let results = run("json").json();
        assert!(results["obligations"] == json!([]) && results["errors"][0]["text"].is_string(), "{results}");
        assert_eq!(run("sarif").json()["runs"][0]["invocations"][0]["executionSuccessful"], false);
        assert!(elements(&run("junit")).contains(&"error".to_owned()));
    }
}

#[test]
fn junit_has_a_case_for_each_obligation() {
    let sandbox = Sandbox::with_model(&(counter(2) + LATCH + &body("while (x) {} /* <&> ]]> */")));
    let run =
        sandbox.run(&["verify", "--format", "junit", "model.sys"]).prints("tests=\"3\" failures=\"1\" errors=\"1\"");
    assert_eq!(
        elements(&run),
        [
            "testsuites",
            "testsuite",
            "testcase",
            "failure",
            "system-out",
            "testcase",
            "system-out",
            "testcase",
            "error",
            "system-out"
        ]
    );
}

#[test]
fn sarif_points_at_the_failing_place() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.write("my models/ä.sys", counter(2) + LATCH).run(&["verify", "--format", "sarif", "my models/ä.sys"]);
    let results = &run.json()["runs"][0]["results"];
    assert_eq!((results.as_array().unwrap().len(), &results[0]["ruleId"]), (1, &json!("violated")));
    let place = json!({
        "artifactLocation": { "uri": "my%20models/%C3%A4.sys" },
        "region": { "startLine": 5, "startColumn": 33, "endLine": 5, "endColumn": 38 },
    });
    assert_eq!(results[0]["locations"][0]["physicalLocation"], place);
}
