use crate::common::{Finished, Sandbox, cagen};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

/// Operators that mean something to DOT, HTML or TeX, names that Graphviz reserves, and a comment with all the rest.
const AWKWARD: &str = r#"variants a_1, b
contract graph {
    input node_1 : int output edge : int
    #[a_1] strict -> Node :: node_1 < 1 && node_1 % 2 >= 0 /* </td> \end{document} " é */ ==> edge = 1 << 2 | edge > 3
    Node -> Node :: TRUE ==> TRUE
}
reactor subgraph { input node_1 : int output edge : int contract graph {= =} }"#;

fn tool(sandbox: &Sandbox, name: &str, arguments: &[&str]) -> Finished {
    Finished::of(Command::new(name).args(arguments).current_dir(sandbox.path("")))
}

/// The texts of an SVG picture.
fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(&svg[svg.find("<svg").unwrap()..]).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| Some(node.text()?.replace('\u{a0}', " ").trim().to_owned())).collect()
}

#[test]
fn graphviz_draws_every_sample_without_a_warning() {
    let graphs: String = crate::samples().iter().map(|sample| cagen(&["dot", &sample.path]).exits(0).stdout).collect();
    if crate::has("dot") {
        assert_eq!(tool(Sandbox::new().write("all.dot", graphs), "dot", &["-Tsvg", "all.dot"]).exits(0).stderr, "");
    }
}

#[test]
fn text_stays_text_in_dot() {
    let sandbox = Sandbox::with_model(AWKWARD);
    sandbox.run(&["dot", "model.sys", "--tl", "subgraph", "-o", "graph.dot"]).exits(0);
    if crate::has("dot") {
        let shown = texts(&tool(&sandbox, "dot", &["-Tsvg", "graph.dot"]).exits(0).stdout);
        for text in ["strict", "#[a_1]", "node_1 < 1 & node_1 % 2 >= 0", "==> edge = 1 << 2 | edge > 3", "subgraph"] {
            assert!(shown.iter().any(|it| it == text), "no {text} in {shown:?}");
        }
    }
}

#[test]
fn the_entry_and_the_variant_choose_what_is_drawn() {
    let sandbox = Sandbox::with_model(AWKWARD);
    let drawn =
        sandbox.run(&["dot", "model.sys", "--entry", "graph", "--variant", "b"]).prints("contract graph").stdout;
    assert!(!drawn.contains("reactor") && !drawn.contains("node_1"), "{drawn}");
    sandbox.run(&["dot", "model.sys", "--entry", "grahp"]).exits(2).complains("did you mean `graph`");
}

/// Too large to be laid out.
fn ring(size: usize) -> String {
    let modes: String = (0..size).map(|at| format!("M{at} -> M{} :: x ==> y\n", (at + 1) % size)).collect();
    let wires: String = (0..size).map(|at| format!("state r{at} : R r{at}.y ~> r{}.x\n", (at + 1) % size)).collect();
    let ports = "input x : bool output y : bool";
    format!("contract C {{ {ports} initial M0 {modes} }} reactor R {{ {ports} {{= =}} }} reactor Top {{ {wires} }}")
}

#[test]
fn latex_accepts_documents_and_fragments() {
    let (awkward, sandbox) = (Sandbox::with_model(AWKWARD), Sandbox::with_model(&ring(70)));
    let fragments =
        [awkward.run(&["tikz", "model.sys", "--fragment"]), cagen(&["tikz", &crate::plant().path, "--fragment"])];
    let fragments = fragments.map(|printed| printed.exits(0).stdout).concat();
    let head = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{tikz}\pagestyle{empty}\begin{document}";
    sandbox.write("paper.tex", format!("{head}\n{fragments}\\end{{document}}"));
    sandbox.run(&["tikz", "model.sys", "-o", "whole.tex"]).exits(0);
    if crate::has("pdflatex") {
        tool(&sandbox, "pdflatex", &["-halt-on-error", "paper.tex"]).exits(0).prints("Output written");
        tool(&sandbox, "pdflatex", &["-halt-on-error", "whole.tex"]).exits(0).prints("(2 pages");
    }
}

fn pictures(model: &str) -> Vec<String> {
    let model = crate::Sample::load(&Sandbox::with_model(model).path("model.sys")).unwrap().model;
    cagen_draw::diagrams(&model, None, &Default::default()).iter().map(cagen_draw::svg).collect()
}

#[test]
fn a_large_graph_becomes_tables_that_lose_nothing() {
    let [wiring, automaton] = pictures(&ring(200)).try_into().unwrap();
    assert!(texts(&wiring).contains(&"x <~ r199.y".to_owned()));
    assert_eq!(texts(&automaton).iter().filter(|text| text.starts_with("-> M")).count(), 200);
}

#[test]
fn boxes_of_random_graphs_never_overlap() {
    let mut dice = fastrand::Rng::with_seed(5);
    for _ in 0..60 {
        let (size, ports) = (dice.usize(1..12), "input x, z : bool output y : bool");
        let transitions =
            (0..dice.usize(1..30)).map(|_| format!("m{} -> m{} :: x ==> y\n", dice.usize(..size), dice.usize(..size)));
        let transitions: String = transitions.collect();
        let wires = (0..size).map(|at| {
            let feeder = dice.usize(..=at).checked_sub(1).map_or("x".to_owned(), |feeder| format!("r{feeder}.y"));
            format!("state r{at} : R {feeder} -> r{at}.x r{}.y ~> r{at}.z\n", dice.usize(..size))
        });
        let top = format!("reactor Top {{ {ports} r0.y -> y {} }}", wires.collect::<String>());
        for picture in
            pictures(&format!("contract C {{ {ports} {transitions} }} reactor R {{ {ports} {{= =}} }} {top}"))
        {
            let document = roxmltree::Document::parse(&picture).unwrap();
            let boxes = document.descendants().filter(|node| node.attribute("class") == Some("node"));
            let number = |node: roxmltree::Node, name| node.attribute(name).unwrap().parse::<i32>().unwrap();
            let boxes: Vec<_> =
                boxes.map(|node| ["x", "y", "width", "height"].map(|name| number(node, name))).collect();
            for (index, a) in boxes.iter().enumerate() {
                let meets = |b: &[i32; 4]| {
                    (0..2).all(|axis| a[axis] < b[axis] + b[axis + 2] && b[axis] < a[axis] + a[axis + 2])
                };
                assert!(!boxes[..index].iter().any(meets), "{picture}");
            }
        }
    }
}

#[test]
fn watch_draws_again_after_a_save() {
    let sandbox = Sandbox::with_model("reactor First {}");
    let mut command = sandbox.command(&["dot", "model.sys", "--watch", "-o", "graph.dot"]);
    let mut watcher = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut rounds = BufReader::new(watcher.stderr.take().unwrap()).lines();
    let mut next_picture = || rounds.next().map(|_| sandbox.read("graph.dot")).unwrap_or_default();
    let first = next_picture();
    std::fs::rename(sandbox.write("saved", "reactor Second {}").path("saved"), sandbox.path("model.sys")).unwrap();
    let second = next_picture();
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert!(first.contains("First") && second.contains("Second"), "{first}{second}");
}
