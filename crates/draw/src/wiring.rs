//! Draws a reactor's blocks from left to right. Wires between the same blocks run side by side, and a wire that leads
//! back runs underneath everything.

use super::diagram::{Block, Wire, Wiring};
use super::layout::{self, Layout, Link, Size};
use super::shapes::{Anchor, Drawing, Fill, Ink, LINE, PADDING, Point, Segment, Shape, width};
use cagen_model::path;
use std::collections::BTreeMap;

const PORT: f64 = 20.0;
/// Between wires that run side by side.
const LANE: f64 = 10.0;
/// A wire leaves and meets a row of blocks straight.
const STUB: f64 = 14.0;
const GAP: Size = Size { along: 46.0, across: 28.0 };

/// A block with its ports' captions and rows. The arrays hold the inputs' and then the outputs'.
struct Shown<'a> {
    block: &'a Block,
    captions: [Vec<String>; 2],
    rows: [Vec<usize>; 2],
    corner: Point,
}

impl<'a> Shown<'a> {
    fn new(block: &'a Block) -> Shown<'a> {
        let captions = [block.inputs.clone(), block.outputs.clone()];
        Shown { block, rows: [0, 1].map(|side| (0..captions[side].len()).collect()), captions, corner: [0.0; 2] }
    }

    fn head(&self) -> f64 {
        (1 + self.block.notes.len()) as f64 * LINE + PADDING
    }

    fn size(&self) -> Point {
        let ports = width(&self.captions[0])
            + width(&self.captions[1])
            + if self.block.is_boundary { 0.0 } else { 2.0 * PADDING };
        let rows = self.rows[0].len().max(self.rows[1].len()) as f64;
        [
            ports.max(width(self.block.notes.iter().chain([&self.block.title]))) + 2.0 * PADDING,
            self.head() + rows * PORT + PADDING,
        ]
    }

    fn port_height(&self, side: usize, port: usize) -> f64 {
        self.corner[1] + self.head() + PADDING / 2.0 + (self.rows[side][port] as f64 + 0.5) * PORT
    }

    /// Puts the ports of one side in the order of the heights that their wires come from or go to.
    fn sort(&mut self, side: usize, wanted: &[Vec<f64>]) {
        let mean = |port: usize| {
            if wanted[port].is_empty() {
                f64::MAX
            } else {
                wanted[port].iter().sum::<f64>() / wanted[port].len() as f64
            }
        };
        let mut ports: Vec<(f64, usize)> = (0..wanted.len()).map(|port| (mean(port), port)).collect();
        ports.sort_by(|a, b| a.0.total_cmp(&b.0));
        ports.iter().enumerate().for_each(|(row, &(_, port))| self.rows[side][port] = row);
    }

    fn draw(&self, drawing: &mut Drawing) {
        let (corner @ [x, y], size, block) = (self.corner, self.size(), self.block);
        let fill = if block.is_boundary { Fill::Boundary } else { Fill::Node };
        let mut shapes =
            vec![Shape::Box { corner, size, radius: 4.0, fill }, Shape::rule([x, y + self.head()], size[0])];
        for (row, text) in std::iter::once(&block.title).chain(&block.notes).enumerate() {
            let at = [x + size[0] / 2.0, y + PADDING / 2.0 + (row as f64 + 0.5) * LINE];
            shapes.push(Shape::Text {
                at,
                text: text.clone(),
                anchor: Anchor::Middle,
                ink: if row == 0 { Ink::Title } else { Ink::Promise },
            });
        }
        drawing.add(if block.is_boundary { "boundary" } else { "block" }, &block.instance, shapes);
        let sides = [
            ("sink", &block.inputs, x + PADDING, Anchor::Start),
            ("source", &block.outputs, x + size[0] - PADDING, Anchor::End),
        ];
        for (side, (kind, names, x, anchor)) in sides.into_iter().enumerate() {
            for (port, (name, text)) in names.iter().zip(&self.captions[side]).enumerate() {
                let caption =
                    Shape::Text { at: [x, self.port_height(side, port)], text: text.clone(), anchor, ink: Ink::Plain };
                drawing.add(kind, path(&block.instance, name), vec![caption]);
            }
        }
    }
}

pub fn draw(Wiring { blocks, wires, .. }: &Wiring) -> Drawing {
    let mut shown: Vec<Shown> = blocks.iter().map(Shown::new).collect();
    let mut bundles = BTreeMap::<_, Vec<&Wire>>::new();
    for wire in wires.iter().filter(|wire| wire.from.0 < wire.to.0) {
        bundles.entry((wire.from.0, wire.to.0)).or_default().push(wire);
    }
    let links = bundles.iter().map(|(&(from, to), wires)| {
        let thickness = wires.len() as f64 * LANE;
        Link {
            from,
            to,
            label: Size { along: width(wires.iter().map(|wire| &wire.cells)).max(1.0), across: thickness },
            thickness,
        }
    });
    let sizes: Vec<Size> = shown.iter().map(Shown::size).map(|[along, across]| Size { along, across }).collect();
    let mut drawing = Drawing::default();
    match layout::layered(&sizes, &links.collect::<Vec<_>>(), GAP) {
        Some(layout) => {
            for ((block, slot), size) in shown.iter_mut().zip(&layout.boxes).zip(&sizes) {
                block.corner = [slot.along - size.along / 2.0, slot.across - size.across / 2.0];
            }
            let mut router = Router { layout: &layout, sizes: &sizes, shown: &mut shown, drawing: &mut drawing };
            router.forward(bundles.into_values().collect());
            router.backward(wires.iter().filter(|wire| wire.from.0 >= wire.to.0));
        }
        None => tabulate(&mut shown, wires),
    }
    shown.iter().for_each(|block| block.draw(&mut drawing));
    drawing
}

/// Without lines: each input names its sources.
fn tabulate(shown: &mut [Shown], wires: &[Wire]) {
    for &Wire { from: (from, output), to: (to, input), delayed, .. } in wires {
        let source = path(&shown[from].block.instance, &shown[from].block.outputs[output]);
        let (source, caption) =
            (format!(" {} {source}", if delayed { "<~" } else { "<-" }), &mut shown[to].captions[0][input]);
        if !caption.ends_with(&source) {
            *caption += &source;
        }
    }
    let corners = layout::shelved(&shown.iter().map(Shown::size).collect::<Vec<_>>());
    shown.iter_mut().zip(corners).for_each(|(block, corner)| block.corner = corner);
}

struct Router<'a, 'b> {
    layout: &'a Layout,
    sizes: &'a [Size],
    shown: &'a mut [Shown<'b>],
    drawing: &'a mut Drawing,
}

impl Router<'_, '_> {
    /// The port on one side of a block, and the point at which its wire has left the row.
    fn end(&self, side: usize, (block, port): (usize, usize)) -> [Point; 2] {
        let (y, x) = (self.shown[block].port_height(side, port), self.shown[block].corner[0]);
        [[x + side as f64 * self.sizes[block].along, y], [self.layout.boxes[block].row[side] + [-STUB, STUB][side], y]]
    }

    fn sort_ports(&mut self, side: usize, pulls: impl Iterator<Item = ((usize, usize), f64)>) {
        let mut wanted: Vec<_> = self.shown.iter().map(|block| vec![Vec::new(); block.rows[side].len()]).collect();
        pulls.for_each(|((block, port), height)| wanted[block][port].push(height));
        self.shown.iter_mut().zip(wanted).for_each(|(block, wanted)| block.sort(side, &wanted));
    }

    fn forward(&mut self, mut bundles: Vec<Vec<&Wire>>) {
        let routes = &self.layout.routes;
        let leaving =
            bundles.iter().zip(routes).flat_map(|(wires, route)| wires.iter().map(|wire| (wire.from, route[0].across)));
        self.sort_ports(1, leaving);
        bundles.iter_mut().for_each(|wires| wires.sort_by_key(|wire| self.shown[wire.from.0].rows[1][wire.from.1]));
        let lanes = bundles.iter().zip(routes).flat_map(|(wires, route)| {
            let middle = (wires.len() - 1) as f64 / 2.0;
            wires.iter().enumerate().map(move |(lane, wire)| (wire, route, (lane as f64 - middle) * LANE))
        });
        self.sort_ports(0, lanes.clone().map(|(wire, route, shift)| (wire.to, route[route.len() - 1].across + shift)));
        for (wire, route, shift) in lanes {
            let ([start, out], [end, into]) = (self.end(1, wire.from), self.end(0, wire.to));
            // Between neighbouring rows there is nothing to go round.
            let bends = route.iter().skip(1).flat_map(|slot| slot.row.map(|x| [x, slot.across + shift]));
            let bends: Vec<Point> = bends.take(2 * route.len().saturating_sub(2)).collect();
            let points = [&[start, out][..], &bends, &[into, end]].concat();
            self.wire(wire, Shape::flowing(&points, 0, wire.delayed), end);
        }
    }

    fn backward<'w>(&mut self, wires: impl Iterator<Item = &'w Wire>) {
        let mut floor = self.drawing.bounds().iter().map(|it| it[1]).sum::<f64>();
        floor = self
            .shown
            .iter()
            .zip(self.sizes)
            .map(|(block, size)| block.corner[1] + size.across + PADDING)
            .fold(floor, f64::max);
        for (lane, wire) in wires.enumerate() {
            let ([start, out], [end, into]) = (self.end(1, wire.from), self.end(0, wire.to));
            let (shift, depth) = ((lane % 5) as f64 * LANE / 2.0, floor + (lane + 1) as f64 * LANE);
            let (right, left) = (out[0] + shift, into[0] - shift);
            let corners = [[right, start[1]], [right, depth], [left, depth], [left, end[1]], end];
            let segments = corners.map(Segment::Line).to_vec();
            self.wire(wire, Shape::Path { start, segments, dashed: wire.delayed, points: true }, end);
        }
    }

    fn wire(&mut self, wire: &Wire, line: Shape, [x, y]: Point) {
        let mut shapes = vec![line];
        if !wire.cells.is_empty() {
            shapes.push(Shape::Text {
                at: [x - STUB, y - LINE / 2.0],
                text: wire.cells.clone(),
                anchor: Anchor::End,
                ink: Ink::Guard,
            });
        }
        let [source, sink] = [wire.from.0, wire.to.0].map(|block| self.shown[block].block);
        let (from, to) = (&source.outputs[wire.from.1], &sink.inputs[wire.to.1]);
        self.drawing.add("wire", format!("{} {}", path(&source.instance, from), path(&sink.instance, to)), shapes);
    }
}
