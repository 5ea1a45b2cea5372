//! Bit-blasting, as in Kroening and Strichman, "Decision Procedures: An Algorithmic Point of View" (2008).
//!
//! Each node of a graph becomes a vector of wires, and each operator the circuit that hardware would use for it. A node
//! gets only as many bits as its range needs.

use super::{Bits, Circuit, Wire};
use crate::rewrite::{Graph, Id, Linear, Node, Rewriter};
use crate::work::Meter;
use cagen_ir::{Binary, Float, Range};

const TICKS_PER_GATE: u64 = 50;

/// The circuit is exact where the graph's facts hold, each as [`Blaster::lies_in`] states it.
#[derive(Default)]
pub struct Blaster {
    pub circuit: Circuit,
    /// The bits of each translated node, before they are cut to the range that the facts give it.
    words: Vec<Option<Bits>>,
}

impl Blaster {
    /// The bits of a node that has been translated.
    pub fn known(&self, id: Id) -> Option<&Bits> {
        self.words.get(id.index())?.as_ref()
    }

    pub fn bits(&mut self, graph: &Graph, id: Id) -> Bits {
        self.prepare(graph, id, usize::MAX);
        self.operand(graph, id)
    }

    pub fn wire(&mut self, graph: &Graph, id: Id) -> Wire {
        self.bits(graph, id).bit(0)
    }

    /// Translates `root`, unless that takes much more than `ticks`. What was done is kept.
    pub fn prepare_within(&mut self, graph: &Graph, root: Id, ticks: u64, meter: &Meter) -> bool {
        let before = self.circuit.gates().len();
        let is_ready = self.prepare(graph, root, before + (ticks / TICKS_PER_GATE).max(1000) as usize);
        meter.charge((self.circuit.gates().len() - before + 1) as u64 * TICKS_PER_GATE);
        is_ready
    }

    fn prepare(&mut self, graph: &Graph, root: Id, max_gates: usize) -> bool {
        self.words.resize(graph.count(), None);
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            if self.known(id).is_none() {
                let needed = match *graph.node(id) {
                    Node::AtMost(a, _) | Node::Equals(a, _) if sides(graph, a).is_some() => graph.node(a),
                    ref node => node,
                };
                let table = Table::of(graph, id);
                let waiting = pending.len();
                let is_missing = |&a: &Id| self.known(a).is_none() && graph.value(a).is_none();
                match &table {
                    Some(table) => pending.extend(table.cells.iter().copied().chain([table.index]).filter(is_missing)),
                    None => pending.extend(needed.operands().filter(is_missing)),
                }
                if pending.len() > waiting {
                    pending[waiting..].reverse();
                    continue;
                }
                self.words[id.index()] = Some(match table {
                    Some(table) => self.look_up(graph, &table).within(graph.natural_range(id)),
                    None => self.translate(graph, id),
                });
                if self.circuit.gates().len() >= max_gates && id != root {
                    return false;
                }
            }
            pending.pop();
        }
        true
    }

    /// Whether a prepared node lies in `range`.
    pub fn lies_in(&mut self, graph: &Graph, id: Id, range: Range) -> Wire {
        if let Some(value) = range.value() {
            return self.compare(graph, id, Binary::Eq, value);
        }
        let natural = graph.natural_range(id);
        let below = if range.lo > natural.lo { self.compare(graph, id, Binary::Le, range.lo - 1) } else { Wire::FALSE };
        let above = if range.hi < natural.hi { !self.compare(graph, id, Binary::Le, range.hi) } else { Wire::FALSE };
        self.circuit.and(!below, !above)
    }

    fn operand(&self, graph: &Graph, id: Id) -> Bits {
        match graph.value(id) {
            Some(value) => Bits::constant(value),
            None => self.known(id).expect("operands are translated first").within(graph.range(id)),
        }
    }

    fn translate(&mut self, graph: &Graph, id: Id) -> Bits {
        let range = graph.natural_range(id);
        let of = |a| self.operand(graph, a);
        let bits = match *graph.node(id) {
            Node::Const(value) => Bits::constant(value),
            // The facts that narrowed a variable exclude the other values that its bits allow.
            Node::Var => return self.circuit.word(graph.range(id)),
            Node::Sum(ref sum) => self.sum(graph, sum.terms.iter().copied(), sum.offset, range.signed_bits() as usize),
            Node::Not(a) => Bits::truth(!of(a).bit(0)),
            Node::And(a, b) => Bits::truth(self.circuit.and(of(a).bit(0), of(b).bit(0))),
            Node::Xor(a, b) => Bits::truth(self.circuit.xor(of(a).bit(0), of(b).bit(0))),
            Node::Ite(condition, a, b) => self.circuit.choose(of(condition).bit(0), &of(a), &of(b)),
            Node::AtMost(a, bound) => Bits::truth(self.compare(graph, a, Binary::Le, bound)),
            Node::Equals(a, value) => Bits::truth(self.compare(graph, a, Binary::Eq, value)),
            Node::Wrap(word, a) => of(a).wrapped(word),
            Node::Binary(op, a, b) => self.binary(op, &of(a), &of(b), range.signed_bits() as usize),
            Node::Float(float, operands) => self.float(float, operands.map(of), operands.map(|it| graph.range(it))),
        };
        bits.within(range)
    }

    /// Blasts the operator's integer circuit, in a graph of its own, into this circuit.
    fn float(&mut self, float: Float, operands: [Bits; 3], ranges: [Range; 3]) -> Bits {
        let ((terms, result), mut graph) = (float.circuit(ranges), Graph::default());
        let result = Rewriter::exact(&terms).term(&mut graph, result);
        let outer = std::mem::replace(&mut self.words, vec![None; graph.count()]);
        graph.variables().iter().for_each(|&(id, var)| self.words[id.index()] = Some(operands[var.index()].clone()));
        let bits = self.bits(&graph, result);
        self.words = outer;
        bits
    }

    /// A tree on the bits of the index, in which regular tables fold to a few gates.
    fn look_up(&mut self, graph: &Graph, table: &Table) -> Bits {
        let index = self.operand(graph, table.index);
        let mut layer: Vec<Bits> = table.cells.iter().map(|&cell| self.operand(graph, cell)).collect();
        for bit in 0..layer.len().next_power_of_two().ilog2() as usize {
            let pick = |pair: &[Bits]| self.circuit.choose(index.bit(bit), &pair[pair.len() - 1], &pair[0]);
            layer = layer.chunks(2).map(pick).collect();
        }
        layer.swap_remove(0)
    }

    fn sum(&mut self, graph: &Graph, terms: impl Iterator<Item = (Id, i128)>, offset: i128, width: usize) -> Bits {
        let (mut total, mut range) = (Bits::constant(0), Range::point(0));
        for (term, factor) in terms {
            let part = Binary::Mul.range(graph.range(term), Range::point(factor));
            range = part.and_then(|part| Binary::Add.range(range, part)).expect("the terms of a sum are small");
            let needed = range.signed_bits() as usize;
            total = self.circuit.add_multiple(total, &self.operand(graph, term), factor, width.min(needed));
            if needed <= width {
                total = total.within(range);
            }
        }
        self.circuit.add(&total, &Bits::constant(offset), Wire::FALSE, width)
    }

    /// Compares the positive terms of a difference with the negative ones, which saves the subtraction.
    fn compare(&mut self, graph: &Graph, id: Id, op: Binary, constant: i128) -> Wire {
        let Some(sum) = sides(graph, id) else {
            let word = self.known(id).cloned().unwrap_or_else(|| self.operand(graph, id));
            return self.binary(op, &word, &Bits::constant(constant), 2).bit(0);
        };
        let strict = op == Binary::Le && constant < 0;
        let constant = constant + i128::from(strict) - sum.offset;
        let side = |sign: i128| sum.terms.iter().map(move |&(a, factor)| (a, factor * sign)).filter(|term| term.1 > 0);
        let left = self.sum(graph, side(1), (-constant).max(0), usize::MAX);
        let right = self.sum(graph, side(-1), constant.max(0), usize::MAX);
        if strict { !self.circuit.at_most(&right, &left) } else { self.binary(op, &left, &right, 2).bit(0) }
    }

    fn binary(&mut self, op: Binary, a: &Bits, b: &Bits, width: usize) -> Bits {
        let circuit = &mut self.circuit;
        match op {
            Binary::Add | Binary::Sub => circuit.add(a, b, Wire::constant(op == Binary::Sub), width),
            Binary::Mul => circuit.multiply(a, b, width),
            Binary::Div => circuit.divide(a, b).0,
            Binary::Rem => circuit.divide(a, b).1,
            Binary::Shl | Binary::Shr => circuit.shift(a, b, op == Binary::Shl),
            Binary::And => circuit.bitwise(a, b, Circuit::and),
            Binary::Or => circuit.bitwise(a, b, Circuit::or),
            Binary::Xor => circuit.bitwise(a, b, Circuit::xor),
            Binary::Eq => Bits::truth(circuit.equal(a, b)),
            Binary::Le => Bits::truth(circuit.at_most(a, b)),
            Binary::Min | Binary::Max => unreachable!("a graph has choices instead"),
        }
    }
}

/// A chain of choices that tests one index against most of its values.
struct Table {
    index: Id,
    /// For each value of the index, from 0 on.
    cells: Vec<Id>,
}

impl Table {
    const MIN_CELLS: usize = 8;

    fn of(graph: &Graph, root: Id) -> Option<Table> {
        let link = |id| {
            let &Node::Ite(condition, then, otherwise) = graph.node(id) else { return None };
            let &Node::Equals(index, value) = graph.node(condition) else { return None };
            Some((index, value, then, otherwise))
        };
        let (index, range) = link(root).map(|first| (first.0, graph.range(first.0)))?;
        let count = usize::try_from(range.hi)
            .ok()
            .filter(|&hi| range.lo >= 0 && (Table::MIN_CELLS - 1..1 << 16).contains(&hi))?
            + 1;
        let links: Vec<_> =
            std::iter::successors(link(root), |last| link(last.3).filter(|next| next.0 == index)).collect();
        let mut cells = (2 * links.len() >= count).then(|| vec![links[links.len() - 1].3; count])?;
        for &(_, value, then, _) in links.iter().rev().filter(|link| range.contains(link.1)) {
            cells[value as usize] = then;
        }
        Some(Table { index, cells })
    }
}

/// The node as a sum with terms of both signs.
fn sides(graph: &Graph, id: Id) -> Option<&Linear> {
    match graph.node(id) {
        Node::Sum(sum) if sum.terms[0].1 > 0 && sum.terms.iter().any(|term| term.1 < 0) => Some(sum),
        _ => None,
    }
}
