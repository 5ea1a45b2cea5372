//! Plain shapes in pixels, with y growing downwards. All text is in one monospaced font, so that its width is known.

pub const CHARACTER: f64 = 7.3;
pub const LINE: f64 = 16.0;
pub const PADDING: f64 = 8.0;

pub type Point = [f64; 2];

#[derive(Default)]
pub struct Drawing {
    pub groups: Vec<Group>,
}

/// The shapes of one thing that a report can light up.
pub struct Group {
    pub kind: &'static str,
    pub key: String,
    pub shapes: Vec<Shape>,
}

pub enum Shape {
    Box {
        corner: Point,
        size: Point,
        radius: f64,
        fill: Fill,
    },
    /// `at` is in the middle of the line's height.
    Text {
        at: Point,
        text: String,
        anchor: Anchor,
        ink: Ink,
    },
    /// Ends in an arrowhead if it `points`.
    Path {
        start: Point,
        segments: Vec<Segment>,
        dashed: bool,
        points: bool,
    },
}

#[derive(Clone, Copy)]
pub enum Segment {
    Line(Point),
    Curve([Point; 3]),
}

#[derive(Clone, Copy)]
pub enum Fill {
    Node,
    Boundary,
    Label,
    Dot,
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy)]
pub enum Ink {
    Plain,
    Title,
    Guard,
    Promise,
}

pub fn width<'a>(lines: impl IntoIterator<Item = &'a String>) -> f64 {
    lines.into_iter().map(String::len).max().unwrap_or(0) as f64 * CHARACTER
}

impl Segment {
    pub fn points(&self) -> &[Point] {
        match self {
            Segment::Line(to) => std::slice::from_ref(to),
            Segment::Curve(points) => points,
        }
    }
}

impl Shape {
    pub fn rule(start: Point, length: f64) -> Shape {
        Shape::Path {
            start,
            segments: vec![Segment::Line([start[0] + length, start[1]])],
            dashed: false,
            points: false,
        }
    }

    /// An arrow through `points`, which it passes in the direction of the `axis`, 0 for x or 1 for y.
    pub fn flowing(points: &[Point], axis: usize, dashed: bool) -> Shape {
        let mut points = points.to_vec();
        points.dedup_by(|a, b| (a[0] - b[0]).abs() + (a[1] - b[1]).abs() < 0.5);
        let segments = points.windows(2).map(|pair| {
            let [mut from, mut to] = [pair[0], pair[1]];
            let middle = (from[axis] + to[axis]) / 2.0;
            (from[axis], to[axis]) = (middle, middle);
            if (from[1 - axis] - to[1 - axis]).abs() < 0.5 {
                Segment::Line(pair[1])
            } else {
                Segment::Curve([from, to, pair[1]])
            }
        });
        Shape::Path { start: points[0], segments: segments.collect(), dashed, points: true }
    }

    fn corners(&self) -> Vec<Point> {
        match self {
            &Shape::Box { corner: [x, y], size: [width, height], .. } => vec![[x, y], [x + width, y + height]],
            Shape::Text { at: [x, y], text, anchor, .. } => {
                let width = width([text]);
                let left = x - width * f64::from(*anchor as u8) / 2.0;
                vec![[left, y - LINE / 2.0], [left + width, y + LINE / 2.0]]
            }
            Shape::Path { start, segments, .. } => {
                segments.iter().flat_map(Segment::points).chain([start]).copied().collect()
            }
        }
    }
}

impl Drawing {
    pub fn add(&mut self, kind: &'static str, key: impl ToString, shapes: Vec<Shape>) {
        self.groups.push(Group { kind, key: key.to_string(), shapes });
    }

    /// The top left corner and the size of a rectangle around everything.
    pub fn bounds(&self) -> [Point; 2] {
        let corners: Vec<Point> = self.groups.iter().flat_map(|group| &group.shapes).flat_map(Shape::corners).collect();
        let extreme = |pick: fn(f64, f64) -> f64| {
            [0, 1].map(|axis| corners.iter().map(|it| it[axis]).reduce(pick).unwrap_or(0.0))
        };
        let (least, most) = (extreme(f64::min), extreme(f64::max));
        [least.map(|it| it - PADDING), [0, 1].map(|axis| most[axis] - least[axis] + 2.0 * PADDING)]
    }
}
