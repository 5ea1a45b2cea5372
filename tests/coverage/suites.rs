//! `cagen tests`, with gcc and gcov as the judges.

use crate::common::{Finished, Sandbox, has};
use std::process::Command;

const DOOR: &str = "#include \"door.h\"
static enum { SHUT, OPENING, OPEN } phase;
static uint8_t ticks;
uint8_t door(bool request, bool blocked, uint8_t speed)
{
    switch (phase) {
    case SHUT:
        if (request && speed < 3) { phase = OPENING; ticks = 0; }
        break;
    case OPENING:
        if (blocked || speed >= 3) phase = SHUT;
        else if (++ticks == 20) phase = OPEN;
        break;
    default:
        for (int i = 0; i < 2; i++)
            if (speed == 77 + i) phase = SHUT;
        if (speed > 200) ticks = 1;
    }
    return phase;
}
";

const MODEL: &str = "source \"door.c\"
{=
#include \"door.h\"
=}
contract Safe {
    input speed : uint8
    output phase : uint8
    invariant slow : phase = 1 => speed < 3
    shut -> shut :: speed <= 200 ==> phase = 0
    shut -> Ajar :: speed <= 200 ==> phase != 0
    Ajar -> Ajar :: speed <= 200 ==> phase != 0
    Ajar -> shut :: speed <= 200 ==> phase = 0
}
reactor Door {
    input request, blocked : bool, speed : uint8
    output phase : uint8
    contract Safe
    cover open : phase = 2
    {= phase = door(request, blocked, speed); =}
}";

fn door(options: &[&str]) -> (Sandbox, Finished) {
    let sandbox = Sandbox::with_model(MODEL);
    let header = "#include <stdbool.h>\n#include <stdint.h>\nuint8_t door(bool, bool, uint8_t);\n";
    sandbox.write("door.c", DOOR).write("door.h", header);
    let finished = sandbox.run(&[&["tests", "model.sys", "--output", "out"], options].concat()).exits(0);
    (sandbox, finished)
}

/// Such as `out/R_test_1`.
fn runs(sandbox: &Sandbox) -> Vec<String> {
    let names = sandbox.list("out");
    let runs: Vec<_> = names.iter().filter_map(|it| Some(format!("out/{}", it.strip_suffix(".csv")?))).collect();
    assert!(!runs.is_empty());
    runs
}

fn shell(sandbox: &Sandbox, script: &str) -> Finished {
    Finished::of(Command::new("sh").args(["-ec", script]).current_dir(sandbox.path("")))
}

/// Each run passes as CSV in `simulate`, and as a program.
fn replay(sandbox: &Sandbox, entry: &str) {
    for run in runs(sandbox) {
        sandbox.run(&["simulate", "model.sys", "--entry", entry, "--inputs", &format!("{run}.csv")]).exits(0);
        shell(sandbox, &format!("gcc -Wall -Werror {run}.*c -o test && ./test")).exits(0);
    }
}

#[test]
fn each_goal_is_covered_or_proved_unreachable() {
    let (sandbox, finished) = door(&[]);
    finished
        .prints("transitions  4 of 4 covered")
        .prints("premises     1 of 1 covered")
        .prints("cover goals  1 of 1 covered")
        .prints("branches     18 of 19 covered, 1 unreachable")
        .prints("MC/DC        8 of 8 covered")
        .prints("door.c:17:13: `speed > 200` is true: unreachable");
    assert!(sandbox.read("out/Door_goals.txt").contains("the transition `Ajar -> shut`: Door_test_1, step "));
    assert_eq!(runs(&sandbox).len(), 1);
    replay(&sandbox, "Door");
}

#[test]
fn gcov_misses_just_the_unreachable_branch() {
    if !has("gcov") {
        return;
    }
    let (sandbox, _) = door(&[]);
    let script =
        "gcc --coverage out/Door_test_1.*c -o test && ./test && gcov --branch-probabilities --branch-counts *.gcda";
    shell(&sandbox, script).exits(0);
    let (report, mut line, mut branches) = (sandbox.read("door.c.gcov"), "", Vec::new());
    for text in report.lines() {
        match text.strip_prefix("branch") {
            Some(branch) => branches.push((line, branch.contains("taken") && !branch.contains("taken 0"))),
            None => line = text.split(':').nth(1).map_or(line, str::trim),
        }
    }
    assert_eq!(branches.len(), 19, "{report}");
    assert_eq!(branches.iter().filter(|(_, is_taken)| !is_taken).collect::<Vec<_>>(), [&("17", false)]);
}

#[test]
fn a_test_links_with_the_real_source_and_notices_a_change_to_it() {
    let (sandbox, _) = door(&[]);
    let script = "gcc out/Door_test_1.c door.c -o test && ./test";
    shell(&sandbox, script).exits(0);
    sandbox.write("door.c", DOOR.replace("== 20", "== 21"));
    shell(&sandbox, script).exits(1).complains("`phase` is not as expected");
}

#[test]
fn a_test_runs_on_an_8_bit_chip() {
    if !has("avr-gcc") || !has("simavr") {
        return;
    }
    let (sandbox, _) = door(&["--target", "avr"]);
    let start = "#include <avr/io.h>
        int test(void);
        static void say(const char *text) { while (*text) { while (!(UCSR0A & 1 << UDRE0)) {} UDR0 = *text++; } }
        int main(void) { UCSR0B = 1 << TXEN0; say(test() ? \"failed\\n\" : \"passed\\n\"); __asm__(\"cli\\nsleep\"); }";
    let script = "avr-gcc -mmcu=atmega328p -Os -Wall -Werror -Dmain=test -c out/Door_test_1.c
        avr-gcc -mmcu=atmega328p -Os start.c Door_test_1.o door.c -o test
        simavr -m atmega328p -f 16000000 test 2>&1";
    shell(sandbox.write("start.c", start), script).exits(0).prints("passed");
    shell(sandbox.write("door.c", DOOR.replace("== 20", "== 21")), script).exits(0).prints("failed");
}

#[test]
fn a_masked_condition_has_no_pair() {
    let model = "reactor R { input a, b : bool  output y : bool  {= y = (a || b) && !a; =} }";
    let finished = Sandbox::with_model(model).run(&["tests", "model.sys", "-o", "out"]).exits(0);
    finished
        .prints("branches     6 of 6 covered")
        .prints("MC/DC        5 of 6 covered, 1 unreachable")
        .prints("1:57: `a` is true and decides: unreachable");
}

#[test]
fn parameters_starts_stubs_and_instances_are_replayed() {
    let sandbox = Sandbox::with_model(
        "stub sense  {= int sense(void); =}
         reactor Part { parameter limit : uint8 where limit > 4  input x : uint8  output y : bool  state n : uint8 := any
             {= if (sense() == 1234) n++; y = n == 200 && x > limit; =} }
         reactor Top { parameter limit : uint8 where limit > 9  input x : uint8  output y : bool  state a, b : Part
             limit -> a.limit  7 -> b.limit  x -> (a.x b.x)  a.y ~> y }",
    );
    sandbox.run(&["tests", "model.sys", "-o", "out"]).exits(0).prints("branches     6 of 6 covered");
    replay(&sandbox, "Top");
}

#[test]
fn a_violated_model_gets_the_tests_that_pass() {
    let sandbox = Sandbox::with_model("reactor R { input x : uint8  output y : int  {= y = x > 9 ? 1 : 9 / x; =} }");
    let finished = sandbox.run(&["tests", "model.sys", "-o", "out"]).exits(1);
    finished.prints("branches     2 of 2 covered").prints("division by zero");
    replay(&sandbox, "R");
}

#[test]
fn a_file_of_the_user_is_not_overwritten() {
    let sandbox = Sandbox::with_model("source \"R_test_1.c\" reactor R { output y : bool  {= y = true; =} }");
    sandbox.write("R_test_1.c", "int mine;\n").run(&["tests", "model.sys", "-o", "."]).exits(2).complains("R_test_1.c");
    assert_eq!(sandbox.read("R_test_1.c"), "int mine;\n");
}
