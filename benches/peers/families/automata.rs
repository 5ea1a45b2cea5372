//! Contracts with many modes.

use super::{Generated, faulty, implementation, joined, safe};

pub fn all() -> Vec<Generated> {
    let mut models = Vec::new();
    for modes in [10, 100, 1000] {
        models.push(safe("sequencer", modes, sequencer(modes, modes)));
        models.push(faulty("sequencer-bug", modes, sequencer(modes, modes - 1)));
        models.push(safe("protocol", modes, protocol(modes)));
        models.push(safe("nondeterministic", modes, nondeterministic(modes)));
        let text = refinement(modes);
        models.push(Generated { obligation: "PO_Fine_refines_Coarse", ..safe("refinement", modes, text) });
    }
    models
}

fn sequencer(modes: usize, period: usize) -> String {
    let mode = |at: usize| {
        let next = (at + 1) % modes;
        format!("M{at} -> M{next} :: go ==> step = {next}\nM{at} -> M{at} :: !go ==> step = {at}")
    };
    let contract = format!("initial M0\n{}", joined(modes, "\n", mode));
    let body = format!("if (go) step = step + 1 == {period} ? 0 : step + 1;");
    implementation("input go : bool  output step : int", &contract, "", &body)
}

/// Each mode waits for its own command, and a negative one sends it to a mode far away.
fn protocol(modes: usize) -> String {
    let targets = |at: usize| ((at + 1) % modes, (at * 7 + 3) % modes, 1000 + at * 37);
    let mode = |at: usize| {
        let (next, escape, command) = targets(at);
        format!(
            "M{at} -> M{next} :: command = {command} ==> reply = {}
             M{at} -> M{escape} :: command < 0 ==> reply = 0
             M{at} -> M{at} :: command >= 0 & command != {command} ==> reply = -1",
            at % 5 + 1
        )
    };
    let case = |at: usize| {
        let (next, escape, command) = targets(at);
        format!(
            "case {at}: if (command == {command}) {{ phase = {next}; reply = {}; }} \
             else if (command < 0) {{ phase = {escape}; reply = 0; }} break;",
            at % 5 + 1
        )
    };
    let body = format!("reply = -1;\nswitch (phase) {{\n{}\n}}", joined(modes, "\n", case));
    let contract = format!("initial M0\n{}", joined(modes, "\n", mode));
    implementation("input command : int  output reply : int", &contract, "state phase : uint16", &body)
}

/// The contract guesses which request is served, so that many modes are active at once.
fn nondeterministic(modes: usize) -> String {
    let waiting = |at: usize| format!("W{at} -> W{} :: TRUE ==> !grant\nW{at} -> idle :: TRUE ==> grant", at + 1);
    let contract = format!(
        "idle -> idle :: !request ==> !grant
         idle -> W0 :: request ==> !grant
         idle -> W1 :: request ==> !grant
         {}
         W{modes} -> idle :: TRUE ==> grant",
        joined(modes, "\n", waiting)
    );
    let body = format!(
        "grant = false;
         if (!busy) {{ busy = request; waited = 0; }} else if (ready || waited == {modes}) {{ grant = true; busy = false; }}
         else waited++;"
    );
    implementation(
        "input request, ready : bool  output grant : bool",
        &contract,
        "state busy : bool, waited : int",
        &body,
    )
}

fn refinement(modes: usize) -> String {
    let ring = |size: usize, guarantee: &dyn Fn(usize) -> String| {
        let mode = |at: usize| {
            let next = (at + 1) % size;
            format!("M{at} -> M{next} :: go ==> {}\nM{at} -> M{at} :: !go ==> {}", guarantee(next), guarantee(at))
        };
        format!("input go : bool  output level : int\ninitial M0\n{}", joined(size, "\n", mode))
    };
    let fine = ring(modes, &|at| format!("level = {}", at % (modes / 2) * 10 + at % 7));
    let coarse = ring(modes / 2, &|at| format!("level >= {} & level < {}", at * 10, at * 10 + 10));
    format!("contract Coarse {{\n{coarse}\n}}\ncontract Fine {{\n{fine}\nrefines Coarse\n}}\n")
}
