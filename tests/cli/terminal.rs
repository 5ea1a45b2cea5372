//! The text for a terminal.

use crate::common::Sandbox;
use crate::models::{LATCH, composition};
use insta::assert_snapshot;

/// What `verify` prints, without the times.
fn shown(model: &str) -> String {
    let text = Sandbox::with_model(model).run(&["verify", "model.sys"]).stdout;
    let (verdicts, rest) = text.split_once("\n\n").unwrap();
    let timeless = |line: &str| {
        let cells = line.split("  ").map(str::trim).filter(|cell| !cell.is_empty());
        cells.filter(|cell| !cell.ends_with(" ms") && !cell.ends_with(" s")).collect::<Vec<_>>().join("  ") + "\n"
    };
    verdicts.lines().map(timeless).collect::<String>() + "\n" + rest.rsplit_once(" (").unwrap().0
}

#[test]
fn a_long_trace_is_folded_around_its_change_of_mode() {
    assert_snapshot!(shown(
        &("contract Small { input tick : bool  output n : int
  low  -> low  :: old(n) < 50  ==> TRUE
  low  -> High :: old(n) >= 50 ==> TRUE
  High -> High :: TRUE         ==> n > 0 & n < 385 }
reactor Count { input tick : bool  output n : int  contract Small  {= n += tick; =} }"
            .to_owned()
            + LATCH)
    ));
}

#[test]
fn a_composition_shows_its_instances_and_the_blame() {
    assert_snapshot!(shown(&composition("y = x / 2 | x = 9 & y = 200", "y = x / 2;")));
}

#[test]
fn marks_on_neighbouring_lines_share_a_passage() {
    assert_snapshot!(shown(
        "contract Two { output y : int
  s -> s :: TRUE ==> y = 1
  s -> s :: TRUE ==> y = 2 }
reactor R { output y : int  contract Two  {= y++; =} }"
    ));
}

#[test]
fn a_place_in_a_very_long_line_keeps_its_column() {
    let filler = "y != -1 /* ü */ & ".repeat(2000);
    let start = format!("contract C {{ output y : int  s -> s :: TRUE ==> {filler}");
    let model = format!("{start}y = 77 & {filler} TRUE }} reactor R {{ output y : int  contract C  {{= y = 1; =}} }}");
    let text = shown(&model);
    assert!(text.contains(&format!("--> model.sys:1:{}\n", start.chars().count() + 1)), "{text}");
    let column = |mark| text.lines().find_map(|line| Some(line[..line.find(mark)?].chars().count()));
    assert_eq!(column("y = 77").unwrap(), column("^^^^^^ this").unwrap(), "{text}");
    assert!(crate::common::verify(&model).stdout.len() < 5000);
}

#[test]
fn a_lasso_is_shown_as_one() {
    assert_snapshot!(shown(
        "reactor Blink { output lit : bool  state started : bool
  ltl settles : F G lit
  {= lit = started && !lit; started = true; =} }"
    ));
}

#[test]
fn two_runs_stand_side_by_side() {
    let text = shown(
        "reactor Lock { input key, tick : bool  output led : bool  state last : bool
  noninterference secret : key -> led
  {= led = tick && last; last = key; =} }",
    );
    assert!(text.contains("| key ") && text.contains("   step | run 1  "), "{text}");
    let last = text.lines().find(|line| line.starts_with(" >")).unwrap();
    let [tick, led] = [2, 3].map(|group| last.split('|').nth(group).unwrap().split_whitespace().collect::<Vec<_>>());
    assert!(tick == ["true", "true"] && led.contains(&"*true") && led.contains(&"*false"), "{text}");
}

#[test]
fn a_wide_trace_is_cut_into_bands_and_keeps_the_instance_at_fault() {
    let mut model = "reactor Pass { input x : uint8  output y : uint8  {= y = x; =} }
        reactor Divide { input x : uint8  output y : uint8  {= y = 9 / x; =} }
        contract Any { input x : uint8  output y : uint8  s -> s :: TRUE ==> TRUE }
        reactor Top { input x : uint8  output y : uint8  contract Any  x -> p0.x  state last : Divide  last.y -> y\n"
        .to_owned();
    for stage in 0..200 {
        let next = if stage < 199 { format!("p{}", stage + 1) } else { "last".to_owned() };
        model += &format!("state p{stage} : Pass  p{stage}.y -> {next}.x\n");
    }
    let text = shown(&(model + "}"));
    assert!(text.contains("| last") && text.contains("(365 more columns"), "{text}");
    assert!(text.lines().filter(|line| line.contains(" | ")).all(|line| line.len() <= 120), "{text}");
}
