//! Keeps of a buffer the sum of its cells, bounds on them, and how far it has been written. That suits running sums
//! and moving averages. The idea is that of array smashing: Blanchet and others, "A Static Analyzer for Large
//! Safety-Critical Software" (2003).

use super::find::Buffer;
use super::layer::Layer;
use super::{Keeper, add_register, new_input};
use cagen_ir::{Binary, Gate, GateKind, Range, System, Term, Terms, Var, Word};

pub struct Sums<'a> {
    summaries: Vec<Summary<'a>>,
}

struct Summary<'a> {
    buffer: &'a Buffer,
    /// The sum, a lower and an upper bound, and a position from which on all cells have their initial value.
    registers: [Var; 4],
    /// Positions, and the old values there.
    reads: Vec<(Term, Term)>,
}

impl<'a> Sums<'a> {
    pub fn new(system: &mut System, buffers: &'a [Buffer]) -> Sums<'a> {
        let summary = |buffer: &'a Buffer| {
            let count = Word::counting_to(buffer.cells.len() as u64);
            let sum = Word::signed(buffer.word.bits + count.bits + 2);
            let registers = [sum, buffer.word, buffer.word, count].map(|word| system.terms.new_var(word));
            Summary { buffer, registers, reads: Vec::new() }
        };
        Sums { summaries: buffers.iter().map(summary).collect() }
    }

    /// The positions that are read, and the old values there.
    pub fn reads(&self, buffer: usize) -> &[(Term, Term)] {
        &self.summaries[buffer].reads
    }
}

impl Keeper for Sums<'_> {
    fn old_value(&mut self, system: &mut System, buffer: usize, position: Term) -> Term {
        self.summaries[buffer].old_value(system, position)
    }

    fn finish(&mut self, system: &mut System, layers: &[Layer]) {
        for (summary, layer) in self.summaries.iter_mut().zip(layers) {
            let (initial, length) = (summary.buffer.initial, summary.buffer.cells.len() as i128);
            let nexts = summary.after(system, layer);
            for ((var, initial), next) in
                summary.registers.into_iter().zip([initial * length, initial, initial, 0]).zip(nexts)
            {
                add_register(system, var, initial, next);
            }
            let facts = summary.facts(&mut system.terms);
            system.gates.splice(..0, facts.into_iter().map(|holds| Gate { kind: GateKind::Assume, holds }));
        }
    }
}

impl Summary<'_> {
    fn old_value(&mut self, system: &mut System, position: Term) -> Term {
        if let Some(&(_, value)) = self.reads.iter().find(|read| read.0 == position) {
            return value;
        }
        let value = new_input(system, self.buffer.word);
        self.reads.push((position, value));
        value
    }

    /// The values of the registers for a layer.
    fn after(&mut self, system: &mut System, layer: &Layer) -> [Term; 4] {
        let last = self.buffer.cells.len() - 1;
        let [length, initial] = [last as i128 + 1, self.buffer.initial].map(|value| system.terms.constant(value));
        // With one value replaced by another, and `count` cells written.
        let replaced = |terms: &mut Terms, [sum, lo, hi, _]: [Term; 4], old, new, count| {
            let change = terms.binary(Binary::Sub, new, old);
            [
                terms.binary(Binary::Add, sum, change),
                terms.binary(Binary::Min, lo, new),
                terms.binary(Binary::Max, hi, new),
                count,
            ]
        };
        let (condition, then, otherwise) = match *layer {
            Layer::Old => return self.registers.map(|var| system.terms.var(var)),
            Layer::Filled(value) => {
                let (sum, is_initial) =
                    (system.terms.binary(Binary::Mul, value, length), system.terms.eq(value, initial));
                return [sum, value, value, system.terms.ite(is_initial, Term::ZERO, length)];
            }
            Layer::Shifted(value) => {
                let (before, end) = (self.after(system, &Layer::Old), system.terms.constant(last as i128));
                let (dropped, terms) = (self.old_value(system, end), &mut system.terms);
                let count = terms.count_up(Term::TRUE, before[3], last as u64 + 1);
                return replaced(terms, before, dropped, value, count);
            }
            Layer::Choice(condition, ref a, ref b) => (condition, self.after(system, a), self.after(system, b)),
            Layer::Stored { at, value, ref below } => {
                let (before, position) = (self.after(system, below), at.position(&mut system.terms, 0, last));
                let (old, terms) = (self.old_value(system, position), &mut system.terms);
                let (overwritten, end) =
                    (below.value(terms, position, old), terms.binary(Binary::Add, position, Term::ONE));
                let count = terms.binary(Binary::Max, before[3], end);
                (at.hits(terms, 0, last), replaced(terms, before, overwritten, value, count), before)
            }
        };
        std::array::from_fn(|index| system.terms.ite(condition, then[index], otherwise[index]))
    }

    /// What holds of the values that are read.
    fn facts(&self, terms: &mut Terms) -> Vec<Term> {
        let [sum, lo, hi, written] = self.registers.map(|var| terms.var(var));
        let last = self.buffer.cells.len() as i128 - 1;
        let [others, initial] = [last, self.buffer.initial].map(|value| terms.constant(value));
        let [least, most] = [lo, hi].map(|bound| terms.binary(Binary::Mul, bound, others));
        let mut facts = vec![terms.in_range(written, Range { lo: 0, hi: last + 1 })];
        for (index, &(position, value)) in self.reads.iter().enumerate() {
            let rest = terms.binary(Binary::Sub, sum, value);
            facts.extend([(lo, value), (value, hi), (least, rest), (rest, most)].map(|(a, b)| terms.le(a, b)));
            let (is_fresh, is_initial) = (terms.le(written, position), terms.eq(value, initial));
            facts.push(terms.implies(is_fresh, is_initial));
            for &(other_position, other_value) in &self.reads[..index] {
                let (is_same_cell, agrees) = (terms.eq(position, other_position), terms.eq(value, other_value));
                facts.push(terms.implies(is_same_cell, agrees));
            }
        }
        facts
    }
}
