//! The tree of the input sequences that a simulation has followed.

use super::Machine;

/// The last step of a sequence; none for the empty one.
#[derive(Clone, Copy, Default)]
pub struct Path(Option<u32>);

#[derive(Clone, Copy)]
struct Edge {
    previous: Path,
    /// Where its inputs start in the list of all. A step that holds the inputs shares them.
    inputs: usize,
    length: u32,
}

pub struct Paths {
    width: usize,
    edges: Vec<Edge>,
    inputs: Vec<i128>,
    /// How many of the edges and inputs must stay.
    kept: (usize, usize),
}

impl Paths {
    pub fn new(width: usize) -> Paths {
        Paths { width, edges: Vec::new(), inputs: Vec::new(), kept: (0, 0) }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.edges[..]) + size_of_val(&self.inputs[..])
    }

    /// Makes all paths so far permanent.
    pub fn keep(&mut self) {
        self.kept = (self.edges.len(), self.inputs.len());
    }

    /// Drops the paths that are not permanent.
    pub fn forget(&mut self) {
        self.edges.truncate(self.kept.0);
        self.inputs.truncate(self.kept.1);
    }

    fn edge(&self, path: Path) -> Option<Edge> {
        path.0.map(|index| self.edges[index as usize])
    }

    pub fn length(&self, path: Path) -> u32 {
        self.edge(path).map_or(0, |edge| edge.length)
    }

    pub fn last_inputs(&self, path: Path) -> &[i128] {
        self.edge(path).map_or(&[], |edge| &self.inputs[edge.inputs..][..self.width])
    }

    /// Appends a step with the machine's inputs.
    pub fn extend(&mut self, path: Path, machine: &Machine) -> Path {
        let held = self.edge(path).filter(|_| machine.inputs().eq(self.last_inputs(path).iter().copied()));
        let inputs = held.map_or(self.inputs.len(), |edge| edge.inputs);
        if held.is_none() {
            self.inputs.extend(machine.inputs());
        }
        self.edges.push(Edge { previous: path, inputs, length: self.length(path) + 1 });
        Path(Some(self.edges.len() as u32 - 1))
    }

    pub fn steps(&self, path: Path) -> impl Iterator<Item = &[i128]> {
        let ends: Vec<Path> = std::iter::successors(Some(path), |&end| Some(self.edge(end)?.previous)).collect();
        ends.into_iter().rev().skip(1).map(|end| self.last_inputs(end))
    }
}
