//! Draws an automaton from the top down. A transition back to its own mode is listed inside that mode's box.

use super::diagram::{Arrow, Automaton, Mode};
use super::layout::{self, Layout, Link, Size};
use super::shapes::{Anchor, Drawing, Fill, Ink, LINE, PADDING, Point, Segment, Shape, width};

const HEAD: f64 = 30.0;
/// Beside a box, for the arrow into an initial mode.
const START: f64 = 30.0;
/// Before a listed transition, for the sign of a loop.
const SIGN: f64 = 20.0;
const GAP: Size = Size { along: 36.0, across: 30.0 };

struct Label<'a> {
    arrow: &'a Arrow,
    lines: Vec<(String, Ink)>,
    size: Point,
}

impl<'a> Label<'a> {
    fn new(arrow: &'a Arrow, heading: Option<String>) -> Label<'a> {
        let parts = [(&arrow.guard, Ink::Guard), (&arrow.assumption, Ink::Plain), (&arrow.guarantee, Ink::Promise)];
        let lines = parts.into_iter().flat_map(|(lines, ink)| lines.iter().map(move |line| (line.clone(), ink)));
        let lines: Vec<_> = heading.map(|heading| (heading, Ink::Title)).into_iter().chain(lines).collect();
        let size = [width(lines.iter().map(|line| &line.0)) + PADDING, lines.len() as f64 * LINE + PADDING / 2.0];
        Label { arrow, lines, size }
    }

    fn shapes(&self, corner: Point, width: f64) -> Vec<Shape> {
        let lines = self.lines.iter().enumerate().map(|(row, (text, ink))| {
            let at = [corner[0] + PADDING / 2.0, corner[1] + PADDING / 4.0 + (row as f64 + 0.5) * LINE];
            Shape::Text { at, text: text.clone(), anchor: Anchor::Start, ink: *ink }
        });
        std::iter::once(Shape::Box { corner, size: [width, self.size[1]], radius: 3.0, fill: Fill::Label })
            .chain(lines)
            .collect()
    }
}

/// A mode with the transitions that are listed in it.
struct Table<'a> {
    mode: &'a Mode,
    rows: Vec<Label<'a>>,
    size: Point,
}

fn tables<'a>(automaton: &'a Automaton, listed: impl Iterator<Item = &'a Arrow>) -> Vec<Table<'a>> {
    let table = |mode: &'a Mode| Table {
        mode,
        rows: Vec::new(),
        size: [(width([&mode.name]) + 4.0 * PADDING).max(90.0), HEAD],
    };
    let mut tables: Vec<Table> = automaton.modes.iter().map(table).collect();
    for arrow in listed {
        let row = Label::new(arrow, (arrow.from != arrow.to).then(|| format!("-> {}", automaton.modes[arrow.to].name)));
        let Table { rows, size, .. } = &mut tables[arrow.from];
        let gaps = if rows.is_empty() { 1.5 * PADDING } else { PADDING / 2.0 };
        *size = [size[0].max(row.size[0] + SIGN + 1.5 * PADDING), size[1] + row.size[1] + gaps];
        rows.push(row);
    }
    tables
}

impl Table<'_> {
    fn draw(&self, corner @ [x, y]: Point, drawing: &mut Drawing) {
        let (text, at) = (self.mode.name.clone(), [x + self.size[0] / 2.0, y + HEAD / 2.0]);
        let mut shapes = vec![
            Shape::Box { corner, size: self.size, radius: 10.0, fill: Fill::Node },
            Shape::Text { at, text, anchor: Anchor::Middle, ink: Ink::Title },
        ];
        if self.mode.initial {
            shapes.push(Shape::flowing(&[[x - START + 6.0, at[1]], [x, at[1]]], 0, false));
            shapes.push(Shape::Box { corner: [x - START, at[1] - 4.0], size: [8.0; 2], radius: 4.0, fill: Fill::Dot });
        }
        drawing.add("mode", self.mode.number, shapes);
        let mut top = y + HEAD + PADDING / 2.0;
        for row in &self.rows {
            let left = x + SIGN + PADDING / 2.0;
            let mut shapes = row.shapes([left, top], self.size[0] - SIGN - 1.5 * PADDING);
            if row.arrow.from == row.arrow.to {
                let (upper, lower) = (top + 6.0, top + 22.0);
                let turn = Segment::Curve([[left - 22.0, upper], [left - 22.0, lower], [left - 6.0, lower]]);
                let segments = vec![Segment::Line([left - 6.0, upper]), turn, Segment::Line([left, lower])];
                shapes.push(Shape::Path { start: [left, upper], segments, dashed: false, points: true });
            }
            drawing.add("transition", row.arrow.number, shapes);
            top += row.size[1] + PADDING / 2.0;
        }
    }
}

pub fn draw(automaton: &Automaton) -> Drawing {
    let mut drawing = Drawing::default();
    let (loops, others): (Vec<&Arrow>, Vec<&Arrow>) = automaton.arrows.iter().partition(|arrow| arrow.from == arrow.to);
    let labels: Vec<Label> = others.iter().map(|arrow| Label::new(arrow, None)).collect();
    let links = labels.iter().map(|&Label { arrow, size: [across, along], .. }| Link {
        from: arrow.from.min(arrow.to),
        to: arrow.from.max(arrow.to),
        label: Size { along, across },
        thickness: 2.0,
    });
    let (links, mut boxes): (Vec<Link>, _) = (links.collect(), tables(automaton, loops.into_iter()));
    let size =
        |it: &Table| Size { along: it.size[1], across: it.size[0] + if it.mode.initial { 2.0 * START } else { 0.0 } };
    let corners = match layout::layered(&boxes.iter().map(size).collect::<Vec<_>>(), &links, GAP) {
        Some(layout) => {
            arrows(&layout, &boxes, &links, &labels, &mut drawing);
            let centres = layout.boxes.iter().zip(&boxes);
            centres.map(|(slot, it)| [slot.across - it.size[0] / 2.0, slot.along - it.size[1] / 2.0]).collect()
        }
        None => {
            boxes = tables(automaton, automaton.arrows.iter());
            layout::shelved(&boxes.iter().map(|it| [it.size[0] + START, it.size[1]]).collect::<Vec<_>>())
        }
    };
    boxes.iter().zip(corners).for_each(|(table, corner)| table.draw(corner, &mut drawing));
    drawing
}

fn arrows(layout: &Layout, boxes: &[Table], links: &[Link], labels: &[Label], drawing: &mut Drawing) {
    // The links on one side of a box are spread over it, in the order of the places that they go to.
    let attachment = |index: usize, end: fn(&Link) -> usize, is_upper: bool| {
        let next = |link: usize| {
            let route = &layout.routes[link];
            (route[if is_upper { 0 } else { route.len() - 1 }].across, link)
        };
        let own = end(&links[index]);
        let side: Vec<usize> = (0..links.len()).filter(|&other| end(&links[other]) == own).collect();
        let rank = side.iter().filter(|&&other| next(other) < next(index)).count();
        let (slot, [width, height]) = (layout.boxes[own], boxes[own].size);
        let x = slot.across + (width - PADDING) * ((rank + 1) as f64 / (side.len() + 1) as f64 - 0.5);
        match is_upper {
            true => [[x, slot.along + height / 2.0], [x, slot.row[1]]],
            false => [[x, slot.row[0] - PADDING], [x, slot.along - height / 2.0]],
        }
    };
    for (index, (label, route)) in labels.iter().zip(&layout.routes).enumerate() {
        let mut points = attachment(index, |link| link.from, true).to_vec();
        points[1][1] += PADDING;
        points.extend(route.iter().flat_map(|slot| slot.row.map(|y| [slot.across, y])));
        points.extend(attachment(index, |link| link.to, false));
        if label.arrow.from > label.arrow.to {
            points.reverse();
        }
        let mut shapes = vec![Shape::flowing(&points, 1, false)];
        let corner = [route[0].across - label.size[0] / 2.0, route[0].along - label.size[1] / 2.0];
        shapes.extend(label.shapes(corner, label.size[0]));
        drawing.add("transition", label.arrow.number, shapes);
    }
}
