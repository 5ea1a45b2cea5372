//! `report.html` in a real browser.

use crate::browser::Tab;
use crate::common::{Finished, Sandbox, project_path};
use serde_json::json;

const LATCH: &str = r#"// </script><img src=x onerror="throw 'injected'"><!-- 🚀
contract Latch {
    input set : bool output q : uint64
    off -> off :: !set ==> q = 0
    off -> On  :: set  ==> q > 0
    On  -> On  :: TRUE ==> /* 🚀 */ q = old(q)
}
reactor Leaky { input set : bool output q : uint64 contract Latch {= q = set ? UINT64_MAX : 0; =} }
reactor Top { input set : bool output q : uint64 contract Latch state inner : Leaky set -> inner.set inner.q -> q }"#;

const NESTED: &str = "
reactor Leaf {
    input v : uint8[2]  output n : uint8  state the_name_of_this_variable_is_long_enough_to_cover_the_waveform_if_it_is_not_cut : uint64
    {= the_name_of_this_variable_is_long_enough_to_cover_the_waveform_if_it_is_not_cut = UINT64_MAX - n;
       n += v[0] == 100 && v[1] == 200;
       assert(n < 20); =}
}
reactor Mid { input v : uint8[2]  output n : uint8  state leaf : Leaf  v -> leaf.v  leaf.n -> n }
reactor Top { input v : uint8[2]  output late : uint8  state mid : Mid  v -> mid.v  mid.n ~> late }";

fn open(model: &str, options: &[&str], address: &str) -> Option<(Sandbox, Tab)> {
    let sandbox = Sandbox::with_model(model);
    sandbox.verify(&[options, &["--output", "out"]].concat());
    Tab::open(&sandbox.path("out/report.html"), address).map(|tab| (sandbox, tab))
}

fn broken_counter() -> String {
    format!("include {:?}", project_path("examples/counter/Broken.sys"))
}

/// So many proved obligations, and a violated one after them.
fn many(count: usize) -> String {
    let reactor =
        |name: String, value| format!("reactor {name} {{ output y : int  contract One {{= y = {value}; =}} }}\n");
    let proved: String = (0..count).map(|index| reactor(format!("R{index}"), 1)).collect();
    format!("contract One {{ output y : int  s -> s :: TRUE ==> y = 1 }}\n{proved}{}", reactor("Last".into(), 2))
}

#[test]
fn the_waveform_the_automaton_and_the_source_follow_the_step() {
    let Some((_files, mut tab)) = open(LATCH, &[], "") else { return };
    let page = tab.ask("return [texts('h1'), texts('mark'), texts('nav ul ul a'), all('img').length]");
    assert_eq!(page, json!([["PO_Leaky_fulfills_Latch"], ["q = old(q)"], ["✗ PO_Leaky_fulfills_Latch"], 0]));
    let look = "return [texts('output'), texts('.mode.active'), all('.transition.violated').length, texts('.value'),
        texts('.remark').map((it) => it.trim()), all('.source .kept [data-line]').map((it) => it.dataset.line)]";
    let last = json!([["step 2 of 2"], ["On"], 1, ["false", "0", "On"], ["↑ this is false for On -> On"], []]);
    assert_eq!(tab.ask(look), last);
    let first =
        json!([["step 1 of 2"], ["off"], 0, ["true", "18446744073709551615", "off"], ["↑ taken in step 1"], ["5"]]);
    assert_eq!(tab.press("ArrowLeft").ask(look), first);
    tab.ask("all('button')[1].click()");
    assert_eq!(tab.ask(look), last);
    assert_eq!(tab.ask("return texts('.listing .source').at(-1).includes('q = set ? UINT64_MAX : 0;')"), true);
}

#[test]
fn a_small_window_has_the_waveform_beside_the_automaton_and_needs_no_mouse() {
    let Some((_files, mut tab)) = open(&broken_counter(), &[], "") else { return };
    let in_view =
        "['.waveform', '.mode.active', '.source mark'].map((it) => box(it).top > 0 && box(it).bottom < innerHeight)";
    assert_eq!(tab.ask(&format!("return {in_view}")), json!([true, true, true]));
    tab.press("PageDown").ask("while (main.scrollTop < 200) await frame()");
    assert_eq!(tab.ask("return box('.waveform').top > 0"), true);
    tab.ask("all('header a')[0].focus()");
    assert_eq!(tab.press("Enter").press("Tab").ask("return document.activeElement.title"), "Previous step");
}

#[test]
fn the_wiring_shows_arrays_delays_and_the_instance_that_fails() {
    let Some((_files, mut tab)) = open(NESTED, &[], "") else { return };
    let failure = tab.ask("return [all('.block.violated').map((it) => it.dataset.key), texts('.listing h2')[0]]");
    assert_eq!(failure, json!([["mid", "leaf"], "body of Leaf · model.sys:6:15"]));
    let readings =
        "return [all('.reading').map((it) => `${it.parentNode.dataset.key} ${it.textContent}`), texts('.legend p')]";
    let expected =
        json!([["v [100, 20…", "late 4", "v [100, 20…", "leaf.n 5"], ["v = [100, 200]", "mid.v = [100, 200]"]]);
    assert_eq!(tab.go("PO_Top_no_errors/5").ask(readings), expected);
    let waveform = tab.ask(
        "const [pane] = all('.waveform');
        pane.scrollTop = 1000;
        return [box('.signals').width < pane.clientWidth * 0.6, box('.ruler').top === box('.waveform').top,
            texts('.waves text').includes('18446744073709551611'), texts('.number').at(-1)]",
    );
    assert_eq!(waveform, json!([true, true, true, "20✗"]));
    assert_eq!(
        tab.type_into(".stepper [type=search]", " LEAF.V ").ask("return texts('.signal')"),
        json!(["mid.leaf.v[0]", "mid.leaf.v[1]"])
    );
    assert_eq!(tab.type_into(".stepper [type=search]", "zz").ask("return texts('[role=status]')"), json!(["No match"]));
}

#[test]
fn the_tree_is_filtered_and_a_bad_link_is_named() {
    let Some((_files, mut tab)) = open(&many(25), &[], "#PO_gone%/3") else { return };
    assert_eq!(
        tab.ask("return texts('[role=alert], h1')"),
        json!(["This report has no obligation PO_gone%.", "Overview"])
    );
    let alert = tab.go("PO_Last_fulfills_One/9").ask("return texts('[role=alert], output')");
    assert_eq!(alert, json!(["This page has no step 9 of this obligation.", "step 1 of 1"]));
    assert_eq!(
        tab.type_into("nav input", " VIOLATED ").ask("return texts('nav li')"),
        json!(["✗ PO_Last_fulfills_One"])
    );
    assert_eq!(tab.type_into("nav input", "zz").ask("return texts('nav p')"), json!(["No match"]));
}

#[test]
fn a_print_has_every_verdict_and_each_failure_whole() {
    let Some((_files, mut tab)) = open(&(many(120) + &broken_counter()), &[], "#PO_R0_fulfills_One") else { return };
    let Some(text) = tab.print() else { return };
    let verdicts = (0..120).map(|index| format!("PO_R{index}_fulfills_One proved"));
    let steps = (1..128).map(|step| format!(" {step} true {step} false rising"));
    let rest = ["129✗ true 129 true Falling ✗", "this is false for Falling -> rising", "if (count > PEAK)", "1✗ 2 s ✗"];
    for part in verdicts.chain(steps).chain(rest.map(String::from)) {
        assert!(text.contains(&part), "no {part:?} in {text}");
    }
}

#[test]
fn a_proof_names_its_selection_and_what_it_assumes() {
    let model = "variants basic, sport
        contract Same { input x : int  output y : int  s -> s :: TRUE ==> y = x }
        extern reactor Device { input x : int  output y : int  contract Same }
        reactor Top { input x : int  output y : int  contract Same  state d : Device  x -> d.x  d.y -> y }";
    let Some((_files, mut tab)) = open(model, &["--variant", "sport", "-DN=3"], "") else { return };
    let tree = json!(["✓ PO_Top_composition_refine (Device assumed)", "◇ PO_Device_realisable (assumed)"]);
    assert_eq!(tab.ask("return texts('nav li a')"), tree);
    let said = tab.ask("return [texts('header code'), texts('.summary .badge')]");
    assert_eq!(said, json!([["--variant sport -D N=3"], ["proved", "Device assumed"]]));
    let assumed = json!(["Device keeps its contract", "PO_Device_realisable, PO_Top_composition_refine"]);
    assert_eq!(tab.go("overview").ask("return texts('td').slice(6, 8)"), assumed);
}

#[test]
fn each_requirement_has_its_verdict_and_its_own_trace() {
    let model = "period 10ms
        contract Limits {
            output n : uint8
            /// It stays below 3.
            invariant low : n < 3
            invariant high : n < 5
            invariant any : n < 200
            s -> s :: TRUE ==> TRUE
        }
        reactor R { output n : uint8  contract Limits  cover two : n = 2  {= n += n < 9; =} }";
    let Some((_files, mut tab)) = open(model, &[], "#overview") else { return };
    let rows = tab.ask("return [...all('table')[0].tBodies[0].rows].map((row) => [...row.cells].slice(0, 3).map((it) => it.textContent))");
    let expected = [
        ["low", "violated in step 3 (30ms)", "It stays below 3."],
        ["high", "violated in step 5 (50ms)", ""],
        ["any", "proved", ""],
        ["two", "proved in step 2 (20ms)", ""],
    ];
    assert_eq!(rows, json!(expected));
    let end = "return [texts('.number').at(-1), texts('.value')]";
    assert_eq!(tab.go("PO_R_fulfills_Limits.high").ask(end), json!(["5✗", ["50ms", "5", "s"]]));
    assert_eq!(tab.go("PO_R_cover_two").ask(end)[0], "2✓");
    assert!(tab.print().is_none_or(|text| text.contains("5✗ 50ms 5")));
}

#[test]
fn the_page_of_a_refused_run_shows_the_error_in_its_line() {
    let sandbox = Sandbox::with_model(LATCH);
    sandbox.verify(&["--output", "out"]).exits(1);
    sandbox.write("model.sys", "\nreactor R { input x : integer }").verify(&["--output", "out"]).exits(2);
    let Some(mut tab) = Tab::open(&sandbox.path("out/report.html"), "") else { return };
    assert_eq!(
        tab.ask("return [texts('header .badge'), texts('[data-line=\"2\"] mark')]"),
        json!([["1 error"], ["integer"]])
    );
}

#[test]
fn every_page_of_every_sample_opens() {
    let (sandbox, samples) = (Sandbox::new(), crate::samples());
    let paths = samples.iter().map(|sample| sample.path.as_str());
    let verified =
        sandbox.run(&["verify", "--format=json", "--output=out"].into_iter().chain(paths).collect::<Vec<_>>());
    let script = "paper();
    return data.findings.filter((obligation) => {
        stepBy = () => {};
        drawObligation(obligation);
        stepBy(-1);
        return texts('h1')[0] === obligation.name && all('.source mark').length > 0;
    }).length";
    if let Some(mut tab) = Tab::open(&sandbox.path("out/report.html"), "#overview") {
        assert_eq!(tab.ask(script), verified.verdicts().len());
    }
}

#[test]
fn the_results_identify_each_file_by_its_bytes() {
    let sandbox = Sandbox::with_model("{=\n#include \"limit.h\"\n=} reactor R { output y : int {= y = LIMIT; =} }");
    for header in ["#define LIMIT 1\n", "\u{feff}#define LIMIT 2\r\n"] {
        let results = sandbox.write("limit.h", header).verify(&["--output", "out", "-DN"]).exits(0).json();
        assert_eq!(results["configuration"]["defines"], json!(["N"]));
        let line =
            |it: &serde_json::Value| format!("{}  {}\n", it["sha256"].as_str().unwrap(), it["file"].as_str().unwrap());
        let listed: String = results["sources"].as_array().unwrap().iter().map(line).collect();
        let mut sums = std::process::Command::new("sha256sum");
        let sums = Finished::of(sums.args(["model.sys", "limit.h"]).current_dir(sandbox.path(""))).exits(0).stdout;
        assert_eq!(listed, sums);
        assert!(sums.lines().all(|line| sandbox.read("out/report.html").contains(&line[..64])));
    }
}

#[test]
fn a_violated_function_contract_shows_its_arguments() {
    let sandbox = Sandbox::with_model(
        "{= int pick(int which, const int *from)
            __CPROVER_requires(__CPROVER_is_fresh(from, 2 * sizeof(int)) && which == 1 && from[0] == 5)
            __CPROVER_ensures(__CPROVER_return_value != 77) { return from[which]; } =}",
    );
    sandbox.run(&["verify", "--output", "out", "model.sys"]).exits(1).prints("which").prints("77");
    assert_eq!(sandbox.read("out/PO_pick_contract.trace.csv"), "step,which,from[0],from[1]\n1,1,5,77\n");
}

#[test]
fn the_page_loads_nothing_and_is_the_same_in_every_run() {
    let sandbox = Sandbox::new();
    sandbox.write("<b>&.sys", LATCH).run(&["verify", "--output", "out", "<b>&.sys"]).exits(1);
    let first = sandbox.read("out/report.html");
    assert!(first.contains("<title>cagen: &lt;b&gt;&amp;.sys</title>") && first.contains("default-src 'none'"));
    assert!(!first.contains("<img") && !first.contains("<link") && !first.contains("<script src"));
    sandbox.run(&["verify", "--output", "out", "<b>&.sys"]).exits(1);
    assert!(sandbox.read("out/report.html") == first);
}
