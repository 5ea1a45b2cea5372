//! The smaller models of the benchmark, through the whole program.

#[path = "../../benches/peers/families/mod.rs"]
mod generated;

use crate::common::Sandbox;

#[test]
fn the_smallest_model_of_each_family_gets_its_verdict() {
    let mut families = std::collections::HashSet::new();
    for model in generated::all() {
        if families.insert(model.name.trim_end_matches(char::is_numeric).to_owned()) {
            let finished = Sandbox::with_model(&model.text).verify(&["--only", model.obligation]);
            let expected = if model.is_safe { "proved" } else { "violated" };
            assert_eq!(finished.obligation(model.obligation)["verdict"], expected, "{}", model.name);
        }
    }
}
