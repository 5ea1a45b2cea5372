//! Diagrams as one Graphviz graph, with a cluster for each. Nodes are numbered, and all text is in HTML-like labels.

use super::diagram::{Automaton, Block, Diagram, Wiring};
use super::escape;

const HEAD: &str = r##"digraph model {
    graph [rankdir=LR, fontname="Helvetica", labeljust=l, style=rounded, color="#b8c0cc", ranksep=0.6, nodesep=0.35];
    node [fontname="Helvetica", fontsize=12, color="#44546a"];
    edge [fontname="Courier", fontsize=10, color="#44546a", arrowsize=0.8];
"##;

const INCHES_PER_CHARACTER: f64 = 0.075;

pub fn dot(diagrams: &[Diagram]) -> String {
    let mut text = HEAD.to_owned();
    // Graphviz stacks clusters from the bottom up.
    for (number, diagram) in diagrams.iter().enumerate().rev() {
        let statements = match diagram {
            Diagram::Automaton(it) => automaton(number, it),
            Diagram::Wiring(it) => wiring(number, it),
        };
        text += &format!("\n    subgraph cluster_{number} {{\n        label=<<b>{}</b>>;\n", escape(&diagram.title()));
        text.extend(statements.iter().map(|statement| format!("        {statement};\n")));
        text += "    }\n";
    }
    text + "}\n"
}

fn automaton(number: usize, Automaton { modes, arrows, .. }: &Automaton) -> Vec<String> {
    let mut statements = Vec::new();
    // Graphviz leaves a loop's label only as much room as its node is wide.
    let mut columns = vec![0; modes.len()];
    for arrow in arrows.iter().filter(|arrow| arrow.from == arrow.to) {
        let lines = arrow.guard.iter().chain(&arrow.assumption).chain(&arrow.guarantee);
        columns[arrow.from] = lines.map(String::len).fold(columns[arrow.from], usize::max);
    }
    for (index, mode) in modes.iter().enumerate() {
        let width = (columns[index] as f64 * INCHES_PER_CHARACTER).max(0.75);
        let look = r##"shape=box, style="rounded,filled", fillcolor="#e8eefb""##;
        statements.push(format!("m{number}_{index} [label=<{}>, width={width:.2}, {look}]", escape(&mode.name)));
        if mode.initial {
            statements.push(format!("start{number}_{index} [shape=point, width=0.1]"));
            statements.push(format!("start{number}_{index} -> m{number}_{index}"));
        }
    }
    // Graphviz draws several loops of one node through each other's labels, so they share one.
    let mut loops = vec![Vec::new(); modes.len()];
    for arrow in arrows {
        let parts = [(&arrow.guard, "#8a5a00"), (&arrow.assumption, "#000000"), (&arrow.guarantee, "#1d4f91")];
        let label = parts.into_iter().filter(|(lines, _)| !lines.is_empty()).map(|(lines, colour)| {
            let lines: String = lines.iter().map(|line| escape(line) + r#"<br align="left"/>"#).collect();
            format!(r#"<font color="{colour}">{lines}</font>"#)
        });
        match (arrow.from, arrow.to, label.collect::<String>()) {
            (from, to, label) if from == to => loops[from].push(label),
            (from, to, label) => statements.push(format!("m{number}_{from} -> m{number}_{to} [label=<{label}>]")),
        }
    }
    for (index, labels) in loops.iter().enumerate().filter(|(_, labels)| !labels.is_empty()) {
        statements.push(format!("m{number}_{index} -> m{number}_{index} [label=<{}>]", labels.join(" <br/>")));
    }
    statements
}

fn wiring(number: usize, Wiring { blocks, wires, .. }: &Wiring) -> Vec<String> {
    let node = |(index, block)| format!("b{number}_{index} [shape=plain, label=<{}>]", table(block));
    let edges = wires.iter().map(|wire| {
        let ((from, output), (to, input)) = (wire.from, wire.to);
        let label = escape(format!("{} {}", wire.cells, if wire.delayed { "delay" } else { "" }).trim());
        let look =
            [wire.delayed.then(|| "style=dashed".to_owned()), (!label.is_empty()).then(|| format!("label=<{label}>"))];
        let look = look.into_iter().flatten().collect::<Vec<_>>().join(", ");
        format!("b{number}_{from}:o{output}:e -> b{number}_{to}:i{input}:w [{look}]").replace(" []", "")
    });
    blocks.iter().enumerate().map(node).chain(edges).collect()
}

fn table(block: &Block) -> String {
    let sides = [("i", "left", &block.inputs), ("o", "right", &block.outputs)];
    let sides: Vec<_> = sides.into_iter().filter(|side| !side.2.is_empty()).collect();
    let across = |text: String| format!(r#"<tr><td colspan="{}">{text}</td></tr>"#, sides.len().max(1));
    let mut rows = across(format!("<b>{}</b>", escape(&block.title)));
    rows.extend(block.notes.iter().map(|note| across(format!(r##"<font color="#1d4f91">{}</font>"##, escape(note)))));
    for row in 0..block.inputs.len().max(block.outputs.len()) {
        let cells = sides.iter().map(|(kind, align, names)| match names.get(row) {
            Some(name) => format!(r#"<td port="{kind}{row}" align="{align}">{}</td>"#, escape(name)),
            None => "<td></td>".to_owned(),
        });
        rows += &format!("{}<tr>{}</tr>", if row == 0 { "<hr/>" } else { "" }, cells.collect::<String>());
    }
    let look = if block.is_boundary { r##"color="#b8c0cc""## } else { r##"bgcolor="#e8eefb""## };
    format!(r#"<table border="1" cellborder="0" cellspacing="0" cellpadding="4" {look}>{rows}</table>"#)
}
