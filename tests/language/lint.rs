//! The sanity checks of contracts.

use crate::common::Sandbox;
use cagen::model::{self, ContractId, Selection};
use cagen::obligation::{Effort, lint};

fn warnings(members: &str, effort: Effort) -> Vec<String> {
    let sandbox = Sandbox::with_model(&format!(
        "variants a, b contract C {{ input x : int, go : bool  output y : int8  {members} }}"
    ));
    let model = model::load(&sandbox.path("model.sys"), &Default::default()).unwrap();
    let found = lint(&model, ContractId(0), &Selection::default(), effort, &Default::default());
    found.into_iter().map(|warning| format!("{}: {}", warning.message, warning.help.unwrap())).collect()
}

#[test]
fn defects_are_found_with_little_effort() {
    let defects: [(&str, &[&str]); 8] = [
        ("s -> s :: true ==> true  Lost -> s :: true ==> true", &["reaches the mode `Lost`"]),
        (
            "s -> s :: true ==> true  s -> Far :: x > 3 & x < 2 ==> true",
            &["no values meet its assumption", "reaches the mode `Far`"],
        ),
        ("s -> s :: true ==> y = 0  s -> s :: old(y) = 1 ==> y = 2", &["no run gets here with a past"]),
        ("s -> s :: x >= 0 ==> y = x", &["no output meets a guarantee"]),
        ("s -> s :: true ==> y = old(y) + 50", &["step 3 in s"]),
        ("s -> On :: true ==> true  On -> On :: go ==> true", &["step 2 in On: x = 0, go = false"]),
        ("s -> End :: go ==> true", &["the mode `End` has no transition"]),
        ("s -> On :: true ==> true  On -> On :: go ==> true  #[a] On -> s :: !go ==> true", &["(with b)"]),
    ];
    for (members, expected) in defects {
        let found = warnings(members, Effort::Quick);
        assert_eq!(found.len(), expected.len(), "{members}: {found:?}");
        expected
            .iter()
            .for_each(|text| assert!(found.iter().any(|warning| warning.contains(text)), "{text}: {found:?}"));
    }
}

#[test]
fn good_contracts_draw_no_warning() {
    let good = [
        "s -> s :: abs(x) < 100 ==> y >= x",
        "s -> On :: x > 0 & go ==> y = 1  s -> s :: x > 0 & !go ==> y = 0  On -> s :: x > 0 ==> y = 0",
        // The gap of `On` needs a past that no run has.
        "s -> On :: true ==> y = 1  On -> s :: old(y) = 1 ==> y = 0",
        // The other active mode covers it.
        "s -> s :: go ==> true  t -> t :: true ==> true",
        "s -> s :: true ==> true  #[b] s -> Only :: go ==> true  Only -> s :: true ==> true",
        "s -> s :: old(y) < 100 ==> y = old(y) + 1  s -> s :: old(y) = 100 ==> y = 0",
    ];
    for members in good {
        assert_eq!(warnings(members, Effort::Thorough), [""; 0], "{members}");
    }
}
