//! Diagrams as TikZ pictures that need no library and no package but `tikz`.

use super::Diagram;
use super::shapes::{Anchor, CHARACTER, Drawing, Fill, Ink, Point, Segment, Shape};
use cagen_emit::text::render;
use minijinja::context;

/// Points for each pixel: a character of the 10 pt typewriter font is 5.25 pt wide.
const SCALE: f64 = 5.25 / CHARACTER;
/// TeX knows no length above 16,383 pt, so a larger picture is shrunk.
const MAX_POINTS: f64 = 14_000.0;
/// A picture has to fit into TeX's memory, so one with more shapes is cut into several.
const MAX_SHAPES: usize = 3000;

/// A whole document with a page for each picture, or just the pictures.
pub fn tikz(diagrams: &[Diagram], is_fragment: bool) -> String {
    let pictures =
        diagrams.iter().flat_map(|diagram| pieces(diagram.draw()).map(|piece| picture(&diagram.title(), &piece)));
    render("diagrams.tex", context! { is_fragment, pictures => pictures.collect::<Vec<_>>() })
}

fn pieces(drawing: Drawing) -> impl Iterator<Item = Drawing> {
    let (mut pieces, mut shapes) = (vec![Drawing::default()], 0);
    for group in drawing.groups {
        if shapes > MAX_SHAPES && matches!(group.kind, "mode" | "block") {
            pieces.push(Drawing::default());
            shapes = 0;
        }
        shapes += group.shapes.len();
        pieces.last_mut().expect("there is a first piece").groups.push(group);
    }
    pieces.into_iter()
}

/// For the typewriter font, which has all of ASCII at its own codes.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        ' ' => "~".to_owned(),
        '\\' | '{' | '}' | '$' | '&' | '#' | '^' | '_' | '%' | '~' => format!("\\symbol{{{}}}", c as u32),
        // These start ligatures in some encodings.
        '<' | '>' | '-' | '!' | '?' | ',' => format!("{c}{{}}"),
        _ => c.to_string(),
    });
    escaped.collect()
}

fn picture(title: &str, drawing: &Drawing) -> minijinja::Value {
    let [origin, [width, height]] = drawing.bounds();
    let scale = SCALE.min(MAX_POINTS / width.max(height));
    let at = |[x, y]: Point| format!("({:.1},{:.1})", (x - origin[0]) * scale, (origin[1] - y) * scale);
    let command = |shape: &Shape| match shape {
        &Shape::Box { corner: [x, y], size, radius, fill } => {
            let style = match fill {
                Fill::Node => "cagen node",
                Fill::Boundary => "cagen boundary",
                Fill::Label => "cagen label",
                Fill::Dot => "fill",
            };
            format!(
                "\\path[{style}, rounded corners={:.1}pt] {} rectangle {};",
                radius * scale,
                at([x, y]),
                at([x + size[0], y + size[1]])
            )
        }
        Shape::Text { at: [x, y], text, anchor, ink } => {
            let anchor = match anchor {
                Anchor::Start => "base west",
                Anchor::Middle => "base",
                Anchor::End => "base east",
            };
            let ink = match ink {
                Ink::Plain | Ink::Title => "",
                Ink::Guard => ", cagen guard",
                Ink::Promise => ", cagen promise",
            };
            format!("\\node[anchor={anchor}{ink}] at {} {{{}}};", at([*x, y + 4.0]), escape(text))
        }
        Shape::Path { start, segments, dashed, points } => {
            let segments = segments.iter().map(|segment| match *segment {
                Segment::Line(to) => format!(" -- {}", at(to)),
                Segment::Curve([first, second, to]) => {
                    format!(" .. controls {} and {} .. {}", at(first), at(second), at(to))
                }
            });
            let options = [points.then_some("-latex"), dashed.then_some("dashed")];
            let options = options.into_iter().flatten().collect::<Vec<_>>().join(", ");
            format!("\\draw[{options}] {}{};", at(*start), segments.collect::<String>())
        }
    };
    context! {
        title,
        caption => escape(title),
        text_scale => format!("{:.3}", scale / SCALE),
        commands => drawing.groups.iter().flat_map(|group| &group.shapes).map(command).collect::<Vec<_>>(),
    }
}
