//! Automata and wiring as pictures.
//!
//! A [`Diagram`] says what is shown. Graphviz lays out the DOT form itself; for TikZ and SVG, `layout` places the boxes,
//! and `automaton` and `wiring` turn them into a `Drawing` of plain shapes.

mod automaton;
mod diagram;
mod dot;
mod layout;
mod shapes;
mod svg;
mod tikz;
mod wiring;

pub use diagram::{Automaton, Diagram, Subject, Wiring, diagrams};
pub use dot::dot;
pub use svg::svg;
pub use tikz::tikz;

use shapes::Drawing;

impl Diagram {
    fn draw(&self) -> Drawing {
        match self {
            Diagram::Automaton(it) => automaton::draw(it),
            Diagram::Wiring(it) => wiring::draw(it),
        }
    }
}

/// `text` for an element or a quoted attribute of HTML, of SVG or of a Graphviz label.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
