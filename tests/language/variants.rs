//! Which configurations are verified, and under which names.

use crate::common::Sandbox;

const MODEL: &str = "variants basic comfort sport  variants left, right;
    contract C { output y : int
        #[basic..comfort] s -> s :: true ==> y = 1
        #[sport, v1.9..v1.10] s -> s :: true ==> y = 2
        s -> s :: true ==> y = 0 }
    contract Plain { s -> s :: true ==> true }
    reactor R { output y : int  contract C, Plain {= y = 2; =} }";

fn verdicts(options: &[&str]) -> Vec<String> {
    let mut verdicts = Sandbox::with_model(MODEL).verify(options).verdicts();
    assert_eq!(verdicts.pop().unwrap(), "PO_R_fulfills_Plain proved");
    verdicts.iter().map(|line| line.replace("PO_R_fulfills_", "")).collect()
}

#[test]
fn each_configuration_that_makes_a_difference_is_verified() {
    assert_eq!(
        verdicts(&[]),
        ["C_basic_or_comfort_v1_9 violated 1", "C_sport_v1_9 proved", "C_sport_after_v1_10 violated 1"]
    );
    assert_eq!(verdicts(&["--variant", "sport"]), ["C_v1_9 proved", "C_after_v1_10 violated 1"]);
    assert_eq!(verdicts(&["--variant", "basic"]), ["C violated 1"]);
    assert_eq!(verdicts(&["--model-version", "v1.10"]), ["C_basic_or_comfort violated 1", "C_sport proved"]);
}

#[test]
fn versions_compare_number_by_number() {
    for (version, verdict) in [
        ("v1.9", "C proved"),
        ("1.9.5", "C proved"),
        ("v1.10.0", "C proved"),
        ("v1.2", "C violated 1"),
        ("v1.10.1", "C violated 1"),
    ] {
        assert_eq!(verdicts(&["--variant", "sport", "--model-version", version]), [verdict], "{version}");
    }
}

#[test]
fn a_wrong_selection_is_a_usage_error() {
    let sandbox = Sandbox::with_model(MODEL);
    sandbox.verify(&["--variant", "spotr"]).exits(2).complains("did you mean `sport`?");
    sandbox.verify(&["--variant", "left", "--variant", "right"]).exits(2).complains("one family");
    sandbox.verify(&["--model-version", "latest"]).exits(2).complains("not a version");
}

#[test]
fn a_composition_varies_with_the_contracts_of_its_instances() {
    let model = "variants tight, loose
        contract Part { output y : int  #[tight] s -> s :: true ==> y = 0  #[loose] s -> s :: true ==> y <= 1 }
        contract Zero { output y : int  s -> s :: true ==> y = 0 }
        reactor P { output y : int  contract Part {= =} }
        reactor Shell { output y : int  state p : P  p.y -> y }
        reactor Top { output y : int  state s : Shell  contract Zero  s.y -> y }";
    let found = Sandbox::with_model(model).verify(&[]).verdicts();
    assert_eq!(found[2..], ["PO_Top_composition_refine_tight proved", "PO_Top_composition_refine_loose violated 1"]);
}
