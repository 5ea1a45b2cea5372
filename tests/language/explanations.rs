//! The places that a failure points at, and what a proof relies on.

use crate::common::Sandbox;
use cagen_obligation::{Scope, plan};

/// The text that the first failure of a model marks, with each mark's label.
fn marks(model: &str) -> Vec<String> {
    let finished = Sandbox::with_model(model).run(&["verify", "model.sys"]).exits(1);
    let lines: Vec<&str> = finished.stdout.lines().collect();
    let marked = lines.windows(2).filter_map(|pair| {
        let (start, end) = (pair[1].find('^')?, pair[1].rfind('^')? + 1);
        Some(format!("{}:{}", &pair[0][start..end], &pair[1][end..]))
    });
    marked.collect()
}

#[test]
fn a_guarantee_is_blamed_by_its_false_conjunct() {
    let reactor = "\nreactor R { output y : int  contract C {= y = 7; =} }";
    let one_mode = "contract C { output y : int\n s -> s :: true ==> y > 0 & (y < 5 & y != 3) }";
    assert_eq!(marks(&format!("{one_mode}{reactor}")), ["y < 5: this is false"]);
    let two_modes = "contract C { output y : int\n a -> B :: true ==> y > 0\n B -> a :: true ==> y < 0 }";
    assert_eq!(marks(&format!("{two_modes}{reactor}")), ["y < 0: this is false for `B -> a`"]);
}

#[test]
fn an_impasse_shows_what_is_asked_for() {
    let model = "contract C { input go : bool  output y : int8\n s -> s :: !go ==> y = 0\n s -> s :: go ==> y > 200 }
        extern reactor R { input go : bool  output y : int8  contract C }";
    assert_eq!(marks(model), ["y > 200: this is asked for"]);
}

#[test]
fn the_plan_says_what_is_relied_on_and_assumed() {
    let sandbox = Sandbox::with_model(
        "{= int inner(void) __CPROVER_ensures(1) { return 0; }  int outer(void) __CPROVER_ensures(1) { return inner(); } =}
        contract Any { s -> s :: true ==> true }
        reactor Kept { contract Any {= =} }
        extern reactor Planned { contract Any }
        reactor Inlined {  {= outer(); =} }
        reactor Shell { state a : Kept, b : Planned, c : Inlined }
        reactor Top { state shell : Shell  contract Any }",
    );
    let model = cagen_model::load(&sandbox.path("model.sys"), &Default::default()).unwrap();
    let lines = |monolithic| {
        let plan = plan(&model, &Scope { monolithic, ..Scope::default() }).unwrap();
        assert_eq!(plan.assumed, ["Planned"]);
        let relying = plan.obligations.iter().filter(|obligation| !obligation.relies_on.is_empty());
        relying.map(|obligation| format!("{}: {}", obligation.name, obligation.relies_on.join(" "))).collect::<Vec<_>>()
    };
    let function = "PO_outer_contract: PO_inner_contract";
    assert_eq!(
        lines(false),
        [
            function,
            "PO_Top_composition_refine: PO_Kept_fulfills_Any PO_Planned_realisable PO_inner_contract PO_outer_contract"
        ]
    );
    assert_eq!(lines(true), [function, "PO_Top_composition_refine: PO_Planned_realisable"]);
}
