use crate::common::{Sandbox, cagen};

fn sorted(mut verdicts: Vec<String>) -> Vec<String> {
    verdicts.sort();
    verdicts
}

#[test]
fn slices_read_back_from_another_folder_with_the_same_verdicts() {
    for sample in crate::samples() {
        let sliced = cagen(&sample.arguments(&["vvslice"])).exits(0).stdout;
        assert!(!sliced.lines().any(|line| line.trim_start().starts_with("#[")), "{sliced}");
        let original = cagen(&sample.arguments(&["verify", "--format", "json"])).verdicts();
        assert_eq!(sorted(crate::common::verify(&sliced).verdicts()), sorted(original), "{}", sample.path);
    }
}

const GUARDED: &str = "variants a, b\nvariants p, q
contract C {
    output y : int
    initial one, Two
    #[a] one -> one :: TRUE ==> y = 1  // only in a
    #[b, p, v1.0..v1.5] Two -> Two :: TRUE ==> y = 2
    #[a] /* kept */ #[q] Two -> Two :: TRUE ==> y = 3
}
reactor R { output y : int contract C {= y = VALUE; =} }";

#[test]
fn what_is_not_selected_stays_open() {
    let sandbox = Sandbox::with_model(GUARDED);
    let sliced = sandbox.run(&["vvslice", "model.sys", "--variant=b", "-DVALUE=2"]).exits(0);
    let sliced = sliced.prints("variants b\nvariants p, q").prints("#[p, v1.0..v1.5] Two").stdout;
    assert!(!sliced.contains("y = 1") && !sliced.contains("y = 3"), "{sliced}");
    assert_eq!(crate::common::verify(&sliced).verdicts(), sandbox.verify(&["--variant=b", "-DVALUE=2"]).verdicts());
}

#[test]
fn a_contract_that_loses_all_transitions_stays_vacuous() {
    let model = "variants a, b contract C { output y : int invariant i : y = 0 #[a] s -> s :: TRUE ==> TRUE }
        reactor R { output y : int contract C {= =} }";
    let sliced = Sandbox::with_model(model).run(&["vvslice", "model.sys", "--variant=b"]).exits(0).stdout;
    assert_eq!(crate::common::verify(&sliced).verdicts(), ["PO_R_fulfills_C vacuous"]);
}

#[test]
fn refuses_an_unknown_variant_and_to_replace_the_model() {
    let sandbox = Sandbox::with_model("variants sport");
    sandbox.run(&["vvslice", "model.sys", "--variant=spor"]).exits(2).complains("did you mean `sport`");
    sandbox.run(&["vvslice", "model.sys", "-o", "./model.sys"]).exits(2).complains("is a part of the model");
}
