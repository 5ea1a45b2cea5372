//! Results as one page that works offline. The page gets its data as JSON and its diagrams as SVG, and its script
//! puts the model's text into text nodes only.

mod data;
mod scene;

use super::{Results, terminal};
use cagen_draw::{Diagram, escape};
use cagen_model::Model;
use data::Page;

pub const FILE: &str = "report.html";

const STYLE: &str = include_str!("../../page/style.css");
const SCRIPTS: [&str; 7] = [
    include_str!("../../page/elements.js"),
    include_str!("../../page/source.js"),
    include_str!("../../page/waveform.js"),
    include_str!("../../page/diagrams.js"),
    include_str!("../../page/verdict.js"),
    include_str!("../../page/overview.js"),
    include_str!("../../page/page.js"),
];

/// The page of a run whose models could not be read.
pub fn render_errors(results: &Results) -> String {
    render(&Results { obligations: Vec::new(), ..results.clone() }, &[])
}

/// The page has no times in it, so the same verdicts give the same bytes.
pub fn render(results: &Results, models: &[Model]) -> String {
    let page = Page::new(results, models);
    let pictures = page.subjects.iter().map(|&(model, subject)| {
        let picture = cagen_draw::svg(&Diagram::new(&models[model], subject, &Default::default()));
        format!("<template id=\"{}\">{picture}</template>\n", escape(&scene::diagram_key(models, model, subject)))
    });
    let verdicts = results.obligations.iter().map(|it| format!("<li>{}: {}</li>\n", escape(&it.name), it.verdict));
    let values = minijinja::context! {
        title => escape(&terminal::list(results.files.iter().cloned())),
        options => if page.options.is_empty() { String::new() } else { format!(" with {}", escape(&page.options)) },
        style => STYLE,
        script => SCRIPTS.concat(),
        verdicts => verdicts.collect::<String>(),
        pictures => pictures.collect::<String>(),
        data => page.to_json(),
    };
    cagen_emit::text::render("report", values)
}
