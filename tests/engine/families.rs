//! The smaller models of the benchmark, through the whole program.

#[path = "../../benches/peers/families/mod.rs"]
mod generated;

use crate::common::Sandbox;

/// A longer trace than the shortest is right only beyond this.
const SHORTEST_UP_TO: u64 = 20;

/// The length of a shortest trace, worked out from the model's text.
fn shortest_trace(model: &str) -> u64 {
    match model {
        "crc-bug-16" | "pipeline-bug-10" => 1,
        // The largest input in each step takes `y` to 9829 and 48163, and then the sum is still 4 million short.
        "biquad-bug-14" => 4,
        "delay-line-bug-4" | "hashed-key-4" => 4,
        "queue-bug-4" => 4 + 1,
        "sequencer-bug-10" => 10 - 1,
        "rolling-key-10" => 10,
        "lock-4" => 4 * (1 + 10) + 1,
        "timer-bug-100" => 100,
        "up-down-bug-100" => 3 * 33 + 1,
        _ => panic!("the shortest trace of {model} is not stated"),
    }
}

#[test]
fn the_smallest_model_of_each_family_gets_its_verdict_and_a_shortest_trace() {
    let mut families = std::collections::HashSet::new();
    for model in generated::all() {
        if families.insert(model.name.trim_end_matches(char::is_numeric).to_owned()) {
            let finished = Sandbox::with_model(&model.text).verify(&["--only", model.obligation]);
            let expected = if model.is_safe { "proved" } else { "violated" };
            let found = finished.obligation(model.obligation);
            assert_eq!(found["verdict"], expected, "{}", model.name);
            if !model.is_safe {
                let (steps, shortest) = (found["steps"].as_u64().unwrap(), shortest_trace(&model.name));
                let is_right = steps == shortest || steps > shortest && shortest > SHORTEST_UP_TO;
                assert!(is_right, "{}: {steps} steps instead of {shortest}", model.name);
            }
        }
    }
}
