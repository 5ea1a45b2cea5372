//! Floats in the harness, where they are real, and in circuits.

use crate::common::cagen;
use crate::installed;
use cagen_runner::external::Checker;

/// The checker's own verdict on each obligation of a case.
fn answers(checker: Checker, case: &str, target: &str) -> Vec<String> {
    let (name, model) = (checker.name(), format!("tests/float-cases/{case}.sys"));
    let options = ["--checker", "builtin", "--checker", name, "--depth", "2", "--target", target];
    let results = cagen(&[&["verify", "--format", "json", &model], &options[..]].concat()).json();
    let all = results["obligations"].as_array().unwrap().iter().flat_map(|it| it["checkers"].as_array().unwrap());
    all.filter(|it| it["checker"] == name).map(|it| it["verdict"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_conversion_that_does_not_fit_fails_in_c_and_in_a_circuit() {
    for checker in [Checker::Cbmc, Checker::Abc].into_iter().filter(|&checker| installed(checker)) {
        assert_eq!(answers(checker, "to-integer", "arm-none-eabi"), ["proved", "violated"]);
    }
}

#[test]
fn cbmc_confirms_float_invariants_and_follows_float_stubs() {
    if installed(Checker::Cbmc) {
        assert_eq!(answers(Checker::Cbmc, "low-pass", "x86_64-linux"), ["proved"]);
        assert_eq!(answers(Checker::Cbmc, "ports", "x86_64-linux"), ["proved", "proved", "violated"]);
    }
}

#[test]
fn cbmc_gets_the_functions_of_the_library_that_it_lacks() {
    if installed(Checker::Cbmc) {
        assert_eq!(answers(Checker::Cbmc, "library", "x86_64-linux"), ["proved"]);
    }
}

#[test]
fn cbmc_is_not_asked_about_a_double_of_32_bits() {
    if installed(Checker::Cbmc) {
        assert_eq!(answers(Checker::Cbmc, "avr", "avr"), ["unknown", "unknown"]);
    }
}
