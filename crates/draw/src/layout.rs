//! Places boxes in rows, with room for the links between them. `along` is the direction in which links run.

use layout::adt::dag::NodeHandle;
use layout::core::base::Orientation;
use layout::core::geometry::{Point, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use layout::topo::optimizer::EdgeCrossOptimizer;
use layout::topo::placer::Placer;

/// The layout's time grows much faster than the graph, so a picture with more boxes and links is made of tables.
pub const MAX_LAID_OUT: usize = 120;
/// Crossings are minimised if the cubes of the rows' lengths add up to no more.
const MAX_UNTANGLED: usize = 20_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub along: f64,
    pub across: f64,
}

/// From a box to a later one.
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub label: Size,
    pub thickness: f64,
}

/// The centre of a box, label or bend, and where its row starts and ends.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub along: f64,
    pub across: f64,
    pub row: [f64; 2],
}

pub struct Layout {
    pub boxes: Vec<Slot>,
    /// For each link, a slot in each row between its ends. The first is the label's.
    pub routes: Vec<Vec<Slot>>,
}

/// None for a graph that is too large.
pub fn layered(sizes: &[Size], links: &[Link], gap: Size) -> Option<Layout> {
    if sizes.len() + links.len() > MAX_LAID_OUT || sizes.is_empty() {
        return None;
    }
    let position = |size: Size, across| {
        Position::new(Point::zero(), Point::new(size.across, size.along), Point::zero(), Point::new(across, gap.along))
    };
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    graph.dag.set_validate(false);
    let mut add = |size, across| {
        let element =
            Element::create(ShapeKind::new_box(""), StyleAttr::simple(), Orientation::TopToBottom, Point::zero());
        graph.add_node(Element { pos: position(size, across), ..element })
    };
    let boxes: Vec<NodeHandle> = sizes.iter().map(|&size| add(size, gap.across)).collect();
    let labels: Vec<NodeHandle> = links.iter().map(|link| add(link.label, gap.across / 2.0)).collect();
    for (link, &label) in links.iter().zip(&labels) {
        graph.add_edge(Arrow::default(), boxes[link.from], label);
        graph.add_edge(Arrow::default(), label, boxes[link.to]);
    }
    graph.to_valid_dag();
    graph.split_long_edges(true);
    let route = |&label: &NodeHandle| {
        std::iter::successors(Some(label), |&node| Some(graph.succ(node)[0]).filter(|&next| graph.is_connector(next)))
            .collect()
    };
    let routes: Vec<Vec<NodeHandle>> = labels.iter().map(route).collect();
    for (link, route) in links.iter().zip(&routes) {
        for &bend in &route[1..] {
            *graph.pos_mut(bend) = position(Size { along: 0.0, across: link.thickness }, gap.across / 2.0);
        }
    }
    let lengths = || graph.dag.ranks().iter().map(Vec::len);
    if lengths().any(|length| length > 1) && lengths().map(|length| length.pow(3)).sum::<usize>() <= MAX_UNTANGLED {
        EdgeCrossOptimizer::new(&mut graph.dag).optimize();
    }
    Placer::new(&mut graph).layout(false);

    let mut rows = vec![[0.0; 2]; graph.num_nodes()];
    for row in graph.dag.ranks() {
        let start = row.iter().map(|&node| graph.pos(node).top(false)).fold(f64::MAX, f64::min);
        let end = row.iter().map(|&node| graph.pos(node).bottom(false)).fold(f64::MIN, f64::max);
        row.iter().for_each(|node| rows[node.get_index()] = [start, end]);
    }
    let slot = |&node: &NodeHandle| {
        let centre = graph.pos(node).center();
        Slot { along: centre.y, across: centre.x, row: rows[node.get_index()] }
    };
    let routes = routes.iter().map(|route| route.iter().map(slot).collect());
    Some(Layout { boxes: boxes.iter().map(slot).collect(), routes: routes.collect() })
}

/// The top left corners of boxes of these widths and heights, set like the words of a page.
pub fn shelved(sizes: &[[f64; 2]]) -> Vec<[f64; 2]> {
    const GAP: f64 = 16.0;
    const PAGE: f64 = 1000.0;
    let (mut corner, mut bottom) = ([0.0, 0.0], 0.0);
    let place = |&[width, height]: &[f64; 2]| {
        if corner[0] > 0.0 && corner[0] + width > PAGE {
            corner = [0.0, bottom + GAP];
        }
        let own = corner;
        (corner[0], bottom) = (own[0] + width + GAP, f64::max(bottom, own[1] + height));
        own
    };
    sizes.iter().map(place).collect()
}
