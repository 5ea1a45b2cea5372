//! What an `unknown` says beside its reason, and `--stats`.

use crate::common::Sandbox;
use crate::models::LATCH;

const NAME: &str = "PO_R_fulfills_C";

/// The generator has a period of 2^64, so no checker finds out when it gets to the one bad state.
const GENERATOR: &str = "contract C { input tick : bool  output rare : bool  invariant never : !rare }
reactor R { input tick : bool  output rare : bool  state seed : uint64, i : uint8, spare : int  contract C
    {= static const int table[4] = {1, 2, 3, 4};
       spare = table[i];
       i = (i + 1) % 4;
       rare = tick && seed == 1234567890123456789u;
       seed = seed * 6364136223846793005u + 1442695040888963407u; =} }";

#[test]
fn an_unknown_says_how_far_the_checker_came() {
    let sandbox = Sandbox::with_model(GENERATOR);
    let finished = sandbox.verify(&["--timeout", "4", "-o", "out"]).exits(3);
    let progress = &finished.obligation(NAME)["progress"];
    assert!(progress["safe_steps"].as_u64().unwrap() > 1, "{progress}");
    assert_eq!(progress["proved"][0]["place"]["line"], 4, "{progress}");
    let [open] = &progress["open"].as_array().unwrap()[..] else { panic!("{progress}") };
    let has = |part: &str, name: &str, value: &str| {
        open["example"][part].as_array().unwrap().iter().any(|it| it["name"] == name && it["value"] == value)
    };
    assert!(has("state", "seed", "1234567890123456789") && has("inputs", "tick", "true"), "{open}");
    assert!(sandbox.read("out/report.html").contains("\"value\":\"1234567890123456789\""));
    let told = sandbox.write("results.json", &finished.stdout).run(&["report", "results.json"]).exits(3);
    told.prints("nothing fails up to step ").prints("seed = 1234567890123456789").prints("with an `invariant`");
}

#[test]
fn stats_account_for_the_time_and_are_shown_only_on_request() {
    let sandbox = Sandbox::with_model(LATCH);
    assert!(sandbox.verify(&[]).exits(0).json()["obligations"][0].get("stats").is_none());
    let found = &sandbox.verify(&["--stats"]).exits(0).json()["obligations"][0];
    let stats = found["stats"].as_array().unwrap();
    let sum: f64 = stats.iter().map(|work| work["seconds"].as_f64().unwrap()).sum();
    assert!((sum - found["seconds"].as_f64().unwrap()).abs() < 1e-6, "{found}");
    assert!(stats.iter().any(|work| work["part"] == "one-step induction" && work["ticks"].as_u64() > Some(0)));
    sandbox.run(&["verify", "--stats", "model.sys"]).exits(0).prints("kernel").prints("million ticks");
}
