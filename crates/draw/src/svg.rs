//! A diagram as an SVG element for a page, whose style sheet gives it its colours.

use super::shapes::{Group, Point, Segment, Shape};
use super::{Diagram, escape};

pub fn svg(diagram: &Diagram) -> String {
    let drawing = diagram.draw();
    let [[x, y], [width, height]] = drawing.bounds().map(|point| point.map(whole));
    let title = escape(&diagram.title());
    let mut text =
        format!(r#"<svg viewBox="{x} {y} {width} {height}" width="{width}" role="img" aria-label="{title}">"#);
    for Group { kind, key, shapes } in &drawing.groups {
        text += &format!(r#"<g class="{kind}" data-key="{}">"#, escape(key));
        text.extend(shapes.iter().map(element));
        text += "</g>\n";
    }
    text + "</svg>"
}

fn whole(pixels: f64) -> i64 {
    pixels.round() as i64
}

fn list(points: &[Point]) -> String {
    points.iter().map(|&[x, y]| format!("{} {}", whole(x), whole(y))).collect::<Vec<_>>().join(" ")
}

fn element(shape: &Shape) -> String {
    match shape {
        Shape::Box { corner, size, radius, fill } => {
            let ([x, y], [width, height]) = (corner.map(whole), size.map(whole));
            let class = ["node", "frame", "label", "dot"][*fill as usize];
            format!(
                r#"<rect class="{class}" x="{x}" y="{y}" width="{width}" height="{height}" rx="{}"/>"#,
                whole(*radius)
            )
        }
        Shape::Text { at, text, anchor, ink } => {
            let [x, y] = at.map(whole);
            let ink = ["plain", "title", "guard", "promise"][*ink as usize];
            let anchor = ["", r#" text-anchor="middle""#, r#" text-anchor="end""#][*anchor as usize];
            format!(r#"<text class="{ink}" x="{x}" y="{y}"{anchor}>{}</text>"#, escape(text))
        }
        Shape::Path { start, segments, dashed, points } => {
            let command = |it: &Segment| {
                format!("{}{}", if matches!(it, Segment::Line(_)) { 'L' } else { 'C' }, list(it.points()))
            };
            let (class, path) =
                (if *dashed { "line dashed" } else { "line" }, segments.iter().map(command).collect::<String>());
            let head = if *points { head(*start, segments) } else { String::new() };
            format!(r#"<path class="{class}" d="M{}{path}"/>{head}"#, list(&[*start]))
        }
    }
}

/// A shape of its own, since a marker would not follow the colour of its line.
fn head(start: Point, segments: &[Segment]) -> String {
    let mut points = segments.iter().flat_map(Segment::points).rev().chain([&start]);
    let (Some(&[x, y]), Some(&[from_x, from_y])) = (points.next(), points.next()) else { return String::new() };
    let (sine, cosine) = (y - from_y).atan2(x - from_x).sin_cos();
    let wing = |side: f64| [x - 8.0 * cosine + side * sine, y - 8.0 * sine - side * cosine];
    format!(r#"<path class="head" d="M{}Z"/>"#, list(&[[x, y], wing(4.0), wing(-4.0)]))
}
