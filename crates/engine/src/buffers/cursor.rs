//! Gives the cells of a ring an age: how far they lie behind the index of the next store. In a chain of delays, a
//! cell's age is its position.

use super::Draft;
use super::find::Buffer;
use cagen_ir::{Binary, Op, Run, System, Term, Terms};

/// The steps that are run to see which way an index goes.
const TRIAL_STEPS: usize = 3;

#[derive(Clone, Copy)]
pub struct Cursor {
    /// A valid position that depends on registers alone. Any such term is sound.
    pub position: Term,
    goes_down: bool,
}

impl Cursor {
    /// `None` if the buffer is not written at an index that depends on registers alone.
    pub(super) fn of(draft: &mut Draft, buffer: &Buffer) -> Option<Cursor> {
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

    /// After the step of a system that has all its registers.
    pub fn next(self, system: &mut System) -> Cursor {
        let next_of = |_: &mut Terms, var| system.registers.iter().find(|it| it.var == var).map(|it| it.next);
        Cursor { position: system.terms.substitute(self.position, next_of), ..self }
    }

    /// The position of the cell of this age, or the other way round.
    pub fn convert(self, terms: &mut Terms, length: usize, value: Term, is_age: bool) -> Term {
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
pub fn around(terms: &mut Terms, value: Term, length: usize) -> Term {
    let size = terms.constant(length as i128);
    let (is_below, is_above) = (terms.lt(value, Term::ZERO), terms.le(size, value));
    let (raised, lowered) = (terms.binary(Binary::Add, value, size), terms.binary(Binary::Sub, value, size));
    let within = terms.ite(is_above, lowered, value);
    terms.ite(is_below, raised, within)
}
