//! Keeps of a buffer one cell for each read of it, which suits delays. This is temporal case splitting: McMillan,
//! "Verification of Infinite State Systems by Compositional Model Checking" (1999).
//!
//! The first step chooses the cells freely, and a check counts only in a step in which each read hits its own. For any
//! failure of the original there is such a choice, since every step moves the positions one to one. A cell is known by
//! its age, so that two which were written in the same step can be compared, wherever they are.

use super::cursor::{Cursor, around};
use super::find::Buffer;
use super::layer::Layer;
use super::{Draft, Keeper, add_register, new_input};
use cagen_ir::{Binary, Gate, GateKind, System, Term, Var, Word};

pub struct Tracking<'a> {
    buffers: &'a [Buffer],
    /// By buffer. One that has none has its positions as ages.
    cursors: Vec<Option<Cursor>>,
    has_started: Var,
    cells: Vec<Cell>,
}

struct Cell {
    buffer: usize,
    /// The position that its read asks for, and what the read gives.
    wanted: Term,
    read: Term,
    position: Term,
    value: Var,
    age: Var,
}

impl<'a> Tracking<'a> {
    pub(super) fn new(draft: &mut Draft<'a>) -> Tracking<'a> {
        let buffers = &draft.buffered.buffers[..];
        let cursors = buffers.iter().map(|buffer| Cursor::of(draft, buffer)).collect();
        Tracking { buffers, cursors, has_started: draft.system.terms.new_var(Word::BOOL), cells: Vec::new() }
    }
}

impl Keeper for Tracking<'_> {
    fn old_value(&mut self, system: &mut System, buffer: usize, wanted: Term) -> Term {
        if let Some(cell) = self.cells.iter().find(|cell| (cell.buffer, cell.wanted) == (buffer, wanted)) {
            return cell.read;
        }
        let (word, length) = (self.buffers[buffer].word, self.buffers[buffer].cells.len());
        let count = Word::counting_to(length as u64);
        let (chosen, unknown, terms) = (new_input(system, count), new_input(system, word), &mut system.terms);
        let (value, age) = (terms.new_var(word), terms.new_var(count));
        let present = terms.ite(terms.var(self.has_started), terms.var(age), chosen);
        let present = terms.clamp(present, 0, length as i128 - 1);
        let position = self.cursors[buffer].map_or(present, |cursor| cursor.convert(terms, length, present, true));
        let hits = terms.eq(position, wanted);
        let read = terms.ite(hits, terms.var(value), unknown);
        self.cells.push(Cell { buffer, wanted, read, position, value, age });
        read
    }

    fn finish(&mut self, system: &mut System, layers: &[Layer]) {
        let (mut all_hit, mut ages) = (Term::TRUE, Vec::new());
        for &Cell { buffer, wanted, position, value, age, .. } in &self.cells {
            let cursor = self.cursors[buffer].map(|cursor| cursor.next(system));
            let (terms, layer, length) = (&mut system.terms, &layers[buffer], self.buffers[buffer].cells.len());
            let (hits, shifts) = (terms.eq(position, wanted), layer.shifts(terms));
            all_hit = terms.and(all_hit, hits);
            let moved = terms.binary(Binary::Add, position, shifts);
            let moved = if shifts == Term::FALSE { position } else { around(terms, moved, length) };
            let next_value = layer.value(terms, moved, terms.var(value));
            let next_age = cursor.map_or(moved, |cursor| cursor.convert(terms, length, moved, false));
            add_register(system, value, self.buffers[buffer].initial, next_value);
            add_register(system, age, 0, next_age);
            ages.extend(system.registers.last().copied());
        }
        add_register(system, self.has_started, 0, Term::TRUE);
        let mut gates = Vec::new();
        // A flag for each pair lets the stages guess what holds when the ages are equal.
        for (a, b) in ages.iter().enumerate().flat_map(|(index, a)| ages[..index].iter().map(move |b| (a, b))) {
            let terms = &mut system.terms;
            let (flag, are_equal) = (terms.new_var(Word::BOOL), terms.eq(terms.var(a.var), terms.var(b.var)));
            gates.push(Gate { kind: GateKind::Assume, holds: terms.eq(terms.var(flag), are_equal) });
            let next = terms.eq(a.next, b.next);
            add_register(system, flag, 1, next);
        }
        for gate in std::mem::take(&mut system.gates) {
            if gate.kind == GateKind::Check {
                gates.push(Gate { holds: system.terms.implies(all_hit, gate.holds), ..gate });
            }
            gates.push(Gate { kind: GateKind::Assume, ..gate });
        }
        system.gates = gates;
    }
}
