//! Keeps of a buffer one cell for each read of it, which suits delays. This is temporal case splitting: McMillan,
//! "Verification of Infinite State Systems by Compositional Model Checking" (1999).
//!
//! The first step chooses the cells freely, and a check counts only in a step in which each read hits its own. For any
//! failure of the original there is such a choice, since every step moves the positions one to one.
//!
//! A cell is known by its age: how far it lies behind the index of the next store, or how far it has been shifted. Cells
//! of the same age in two buffers then have the same value, wherever they are.

use super::find::Buffer;
use super::layer::Layer;
use super::{Draft, Keeper, add_register, new_input};
use crate::ir::{Binary, Gate, GateKind, Op, Run, System, Term, Terms, Var, Word};

/// The steps that are run to see which way an index goes.
const TRIAL_STEPS: usize = 3;

pub struct Tracking<'a> {
    buffers: &'a [Buffer],
    /// By buffer. One that has none has its positions as ages.
    cursors: Vec<Option<Cursor>>,
    has_started: Var,
    cells: Vec<Cell>,
}

#[derive(Clone, Copy)]
struct Cursor {
    /// A valid position that depends on registers alone. Any such term is sound.
    position: Term,
    goes_down: bool,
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

impl Cursor {
    fn of(draft: &mut Draft, buffer: &Buffer) -> Option<Cursor> {
        let (source, length) = (draft.buffered.system, buffer.cells.len() as i128);
        let index = buffer.next.index().filter(|_| !buffer.next.can_shift())?;
        let parts = source.terms.cone([index]);
        let is_input = |&term: &Term| matches!(source.terms.op(term), Op::Var(var) if source.inputs.contains(&var));
        if parts.iter().any(|part| is_input(part) || draft.buffered.reads.contains_key(part)) {
            return None;
        }
        let copy = parts.into_iter().map(|part| draft.copy(part)).last()?;
        let goes_down = |input: i128| {
            let (mut run, inputs) = (Run::new(source), vec![input; source.inputs.len()]);
            let indices: Vec<i128> =
                (0..TRIAL_STEPS).map(|_| (run.step(&inputs), run.values().value(index)).1).collect();
            indices.windows(2).any(|pair| pair[0].wrapping_sub(pair[1]) == 1)
        };
        Some(Cursor {
            position: draft.system.terms.clamp(copy, 0, length - 1),
            goes_down: goes_down(0) || goes_down(1),
        })
    }

    /// The position of the cell of this age, or the other way round.
    fn convert(self, terms: &mut Terms, length: usize, value: Term, is_age: bool) -> Term {
        let distance = match (self.goes_down, is_age) {
            (false, _) => terms.binary(Binary::Sub, self.position, value),
            (true, false) => terms.binary(Binary::Sub, value, self.position),
            (true, true) => terms.binary(Binary::Add, value, self.position),
        };
        let moved = terms.binary(if self.goes_down && is_age { Binary::Add } else { Binary::Sub }, distance, Term::ONE);
        around(terms, moved, length)
    }
}

/// The position that is congruent to `value`, which is less than a length outside.
fn around(terms: &mut Terms, value: Term, length: usize) -> Term {
    let size = terms.constant(length as i128);
    let (is_below, is_above) = (terms.lt(value, Term::ZERO), terms.le(size, value));
    let (raised, lowered) = (terms.binary(Binary::Add, value, size), terms.binary(Binary::Sub, value, size));
    let within = terms.ite(is_above, lowered, value);
    terms.ite(is_below, raised, within)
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

    fn finish(self, system: &mut System, layers: &[Layer]) {
        let (registers, mut all_hit, mut ages) = (system.registers.clone(), Term::TRUE, Vec::new());
        let next_of = |_: &mut Terms, var| registers.iter().find(|it| it.var == var).map(|it| it.next);
        for &Cell { buffer, wanted, position, value, age, .. } in &self.cells {
            let (terms, layer, length) = (&mut system.terms, &layers[buffer], self.buffers[buffer].cells.len());
            let (hits, shifts) = (terms.eq(position, wanted), layer.shifts(terms));
            all_hit = terms.and(all_hit, hits);
            let moved = terms.binary(Binary::Add, position, shifts);
            let moved = if shifts == Term::FALSE { position } else { around(terms, moved, length) };
            let next_value = layer.value(terms, moved, terms.var(value));
            let next_age = self.cursors[buffer].map_or(moved, |cursor| {
                let position = terms.substitute(cursor.position, next_of);
                Cursor { position, ..cursor }.convert(terms, length, moved, false)
            });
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
