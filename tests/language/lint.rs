//! The sanity checks of contracts.

use cagen_model::{ContractId, Model, Selection};
use cagen_obligation::{Effort, lint};
use cagen_source::Diagnostic;

fn findings(members: &str, effort: Effort) -> (Model, Vec<Diagnostic>) {
    let model =
        crate::load(&format!("variants a, b contract C {{ input x : int, go : bool  output y : int8  {members} }}"));
    let found = lint(&model, ContractId(0), &Selection::default(), effort, &Default::default());
    (model, found.warnings)
}

fn warnings(members: &str, effort: Effort) -> Vec<String> {
    findings(members, effort)
        .1
        .into_iter()
        .map(|warning| format!("{}: {}", warning.message, warning.help.unwrap()))
        .collect()
}

/// With the text that it points at, its related places and its help.
fn spelled(model: &Model, Diagnostic { message, span, related, help, .. }: &Diagnostic) -> String {
    let related: String =
        related.iter().map(|(span, label)| format!("; [{}] {label}", model.sources.text(*span))).collect();
    format!("[{}] {message}{related}; {}", model.sources.text(span.unwrap()), help.as_ref().unwrap())
}

fn in_full(members: &str, effort: Effort) -> Vec<String> {
    let (model, found) = findings(members, effort);
    found.iter().map(|warning| spelled(&model, warning)).collect()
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

#[test]
fn a_dead_part_is_named_with_its_cause() {
    let expected = [
        "[s -> Far :: x > 3 ==> x < 2] no run of `C` takes this transition `s -> Far`; \
         no values meet both its assumption and its guarantee",
        "[Far] no run of `C` reaches the mode `Far`; it is not initial, and no transition into it is ever taken",
        "[Lost] no run of `C` reaches the mode `Lost`; it is not initial, and no other mode has a transition into it",
    ];
    assert_eq!(
        in_full("s -> s :: true ==> true  s -> Far :: x > 3 ==> x < 2  Lost -> Lost :: false ==> true", Effort::Quick),
        expected
    );
}

#[test]
fn a_gap_is_shown_beside_a_mode_that_has_none() {
    let members = "s -> On :: x = 0 ==> y = 7  On -> On :: go & x = 0 ==> y = 7  Lost -> s :: true ==> true";
    let expected = "[On -> On :: go & x = 0 ==> y = 7] the mode `On` has no transition for inputs that other modes \
        accept; they release `C` for ever; [x = 0] `s` accepts them; \
        for example\nstep 1 in s: x = 0, go = false, y = 7\nstep 2 in On: x = 0, go = false";
    let found = in_full(members, Effort::Quick);
    assert_eq!((found[0].as_str(), found.len()), (expected, 2));
}

#[test]
fn an_impasse_is_shown_with_the_guarantees_asked_for_and_the_last_steps() {
    let members = "s -> s :: x = 0 & !go ==> y = old(y) + 20  s -> s :: x = 0 & !go ==> y - 20 = old(y)
        s -> s :: x = 0 & !go & old(y) < 100 ==> y = 20 + old(y)";
    let steps: String =
        (3..7).map(|step| format!("\nstep {step} in s: x = 0, go = false, y = {}", 20 * step)).collect();
    let expected = format!(
        "[y = old(y) + 20] `C` can come to a point where its assumption holds but no output meets a guarantee; \
         [y - 20 = old(y)] nor can this be met; for example{steps}\nstep 7 in s: x = 0, go = false"
    );
    assert_eq!(in_full(members, Effort::Thorough), [expected]);
}

#[test]
fn a_warning_is_given_once_for_all_configurations_and_once_for_each_place() {
    let members =
        "s -> On :: true ==> true  s -> Off :: true ==> true  On -> On :: go ==> true  Off -> Off :: go ==> true
        #[a] s -> s :: false & go ==> true";
    let gaps: Vec<String> =
        warnings(members, Effort::Quick).into_iter().filter(|it| it.contains("no transition for")).collect();
    assert!(gaps.len() == 2 && gaps[0].contains("mode `On`") && gaps[1].contains("mode `Off`"), "{gaps:?}");
}

#[test]
fn a_thorough_look_finds_what_a_quick_one_passes_over() {
    let count = |members: &str| [Effort::Quick, Effort::Thorough].map(|effort| warnings(members, effort).len());
    assert_eq!(count("s -> s :: true ==> y = 0  s -> s :: true ==> old(y) = 1 & y = 1"), [0, 1]);
    assert_eq!(count("s -> s :: true ==> y = 0  s -> s :: true ==> y = 0 & x = 5"), [0, 0]);
    assert_eq!(count("ghost g : int next 0  s -> s :: true ==> true  s -> s :: g = 1 ==> true"), [1, 1]);
    assert_eq!(count("ghost n : int next old(n) + 1  s -> s :: true ==> y = n / 100"), [0, 1]);
    let ends: String = (0..6).map(|end| format!("s -> End{end} :: x = {end} ==> true\n")).collect();
    assert_eq!(count(&ends), [4, 6]);
    let pasts: String = (1..7).map(|past| format!("s -> s :: old(y) = {past} ==> true\n")).collect();
    assert_eq!(count(&format!("s -> s :: true ==> y = 0  {pasts}")), [4, 6]);
}

#[test]
fn what_a_quick_look_cannot_settle_draws_no_warning() {
    let root = "s -> s :: x >= 0 & x < 10000 ==> y * y <= x & x < (y + 1) * (y + 1)";
    let preimage = format!("s -> s :: true ==> true  s -> s :: {} ==> true", crate::preimage("x * old(x)"));
    for members in [root, &preimage] {
        assert_eq!(warnings(members, Effort::Quick), [""; 0], "{members}");
    }
}

#[test]
fn the_few_searches_go_to_transitions_that_only_the_past_can_rule_out() {
    let plain: String = (0..6).map(|value| format!("s -> s :: x = {value} ==> y = 0\n")).collect();
    let at_once: String = (0..6).map(|bound| format!("s -> s :: old(y) <= {bound} & x = 9 ==> y = 0\n")).collect();
    let members = format!(
        "{plain}  s -> s :: old(y) > 3 & old(y) < 2 ==> true
        {at_once}  s -> s :: old(y) = 1 ==> true"
    );
    let found = warnings(&members, Effort::Quick);
    assert!(found.len() == 2 && found[0].ends_with("no values meet its assumption"), "{found:?}");
    assert!(found[1].contains("no run gets here with a past"), "{found:?}");
}

#[test]
fn a_gap_is_found_at_the_end_of_many_modes() {
    let hop =
        |mode| format!("M{mode} -> M{} :: x = {mode} ==> y = 1  M{mode} -> M0 :: x != {mode} ==> y = 0\n", mode + 1);
    let chain: String = (0..40).map(hop).collect();
    let found = warnings(&format!("initial M0  {chain}  M40 -> M0 :: go ==> true"), Effort::Quick);
    assert!(found.len() == 1 && found[0].starts_with("the mode `M40` has no transition"), "{found:?}");
}

#[test]
fn a_mode_that_is_initial_by_its_spelling_alone_is_named() {
    let accidents = [
        ("p -> q :: true ==> true  q -> p :: true ==> true", "mode `q` just", "`initial p`"),
        (
            "q -> q :: true ==> true  p -> Via :: true ==> true  Via -> q :: true ==> true",
            "mode `q` just",
            "`initial p`",
        ),
        (
            "p -> q :: true ==> true  q -> q :: true ==> true  r -> r :: true ==> true",
            "mode `q` just",
            "`initial p, r`",
        ),
    ];
    for (members, mode, help) in accidents {
        let found = warnings(members, Effort::Quick);
        assert!(found.len() == 1 && found[0].contains(mode) && found[0].contains(help), "{found:?}");
        assert_eq!(warnings(&format!("initial p, q  {}", members.replace(" r ", " p ")), Effort::Quick), [""; 0]);
    }
}

#[test]
fn a_search_that_gives_up_is_recorded() {
    let model = crate::load("contract C { output y : int64  s -> s :: true ==> y = old(y) + 1 }");
    let quick = lint(&model, ContractId(0), &Selection::default(), Effort::Quick, &Default::default());
    assert!(quick.is_skimmed && quick.unsettled.is_empty() && quick.warnings.is_empty(), "{quick:?}");
}
