//! Adds to the [sums](super::sums) that two buffers agree, such as a ring in the code and a history in its contract.
//!
//! If they start alike and each step pushes the same value into both, fills both alike or leaves both alone, then their
//! cells of the same age are equal. That is a last check of each step, and what follows from it is assumed of the reads.

use super::cursor::Cursor;
use super::find::Buffer;
use super::layer::Layer;
use super::sums::Sums;
use super::{Draft, Keeper};
use cagen_ir::{Gate, GateKind, System, Term, Terms};

pub struct Queues<'a> {
    buffers: &'a [Buffer],
    sums: Sums<'a>,
    cursors: Vec<Option<Cursor>>,
    /// The buffers that are guessed to agree.
    pairs: Vec<[usize; 2]>,
}

/// What a step does to the ages of the cells.
#[derive(Clone, Copy)]
enum Effect {
    Rests,
    /// A value gets age 0, and the other cells get older by 1.
    Pushes,
    Fills,
    Other,
}

impl<'a> Queues<'a> {
    /// `None` if no two buffers are likely to agree.
    pub(super) fn new(draft: &mut Draft<'a>) -> Option<Queues<'a>> {
        let buffers = &draft.buffered.buffers[..];
        let may_agree = |&[a, b]: &[usize; 2]| {
            let (a, b) = (&buffers[a], &buffers[b]);
            a.initial == b.initial && (buffers.len() == 2 || a.next.newcomer() == b.next.newcomer())
        };
        let pairs: Vec<_> = (0..buffers.len()).flat_map(|b| (0..b).map(move |a| [a, b])).filter(may_agree).collect();
        pairs.first()?;
        let cursors = buffers.iter().map(|buffer| Cursor::of(draft, buffer)).collect();
        Some(Queues { buffers, sums: Sums::new(&mut draft.system, buffers), cursors, pairs })
    }

    /// The ages that are read, and the old values there.
    fn reads(&self, terms: &mut Terms, buffer: usize) -> Vec<(Term, Term)> {
        let (cursor, length) = (self.cursors[buffer], self.buffers[buffer].cells.len());
        let mut age = |position| cursor.map_or(position, |cursor| cursor.convert(terms, length, position, false));
        self.sums.reads(buffer).iter().map(|&(position, value)| (age(position), value)).collect()
    }

    /// The [`Effect`] of the buffer's next layer, and the value that it pushes or fills with.
    fn effect(&self, system: &mut System, buffer: usize, layer: &Layer) -> [Term; 2] {
        let (length, cursors) =
            (self.buffers[buffer].cells.len(), self.cursors[buffer].map(|it| [it, it.next(system)]));
        let (condition, then, otherwise) = match (layer, cursors) {
            (&Layer::Filled(value), _) => return Effect::Fills.with(&mut system.terms, value),
            (&Layer::Shifted(value), None) => return Effect::Pushes.with(&mut system.terms, value),
            (Layer::Old, None) => return Effect::Rests.with(&mut system.terms, Term::ZERO),
            (Layer::Old, Some([now, next])) => {
                let stays = system.terms.eq(now.position, next.position);
                return Effect::Rests.provided(&mut system.terms, stays, Term::ZERO);
            }
            (&Layer::Stored { at, value, ref below }, Some([now, next])) if matches!(**below, Layer::Old) => {
                let terms = &mut system.terms;
                let newest = next.convert(terms, length, Term::ZERO, true);
                let (is_at_cursor, moves_on) = (terms.eq(at.index, now.position), terms.eq(newest, now.position));
                let is_push = terms.and(is_at_cursor, moves_on);
                (
                    at.hits(terms, 0, length - 1),
                    Effect::Pushes.provided(terms, is_push, value),
                    self.effect(system, buffer, below),
                )
            }
            (Layer::Choice(condition, a, b), _) => {
                (*condition, self.effect(system, buffer, a), self.effect(system, buffer, b))
            }
            _ => return Effect::Other.with(&mut system.terms, Term::ZERO),
        };
        [0, 1].map(|part| system.terms.ite(condition, then[part], otherwise[part]))
    }
}

impl Effect {
    fn with(self, terms: &mut Terms, value: Term) -> [Term; 2] {
        [terms.constant(self as i128), value]
    }

    fn provided(self, terms: &mut Terms, condition: Term, value: Term) -> [Term; 2] {
        let [this, other] = [self, Effect::Other].map(|effect| terms.constant(effect as i128));
        [terms.ite(condition, this, other), value]
    }
}

impl Keeper for Queues<'_> {
    fn old_value(&mut self, system: &mut System, buffer: usize, position: Term) -> Term {
        self.sums.old_value(system, buffer, position)
    }

    fn finish(&mut self, system: &mut System, layers: &[Layer]) {
        self.sums.finish(system, layers);
        for &pair in &self.pairs {
            let [ours, theirs] = pair.map(|buffer| self.reads(&mut system.terms, buffer));
            for (&(age, value), &(other_age, other_value)) in
                ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b)))
            {
                let (is_as_old, agrees) = (system.terms.eq(age, other_age), system.terms.eq(value, other_value));
                system.gates.insert(0, Gate { kind: GateKind::Assume, holds: system.terms.implies(is_as_old, agrees) });
            }
            let [ours, theirs] = pair.map(|buffer| self.effect(system, buffer, &layers[buffer]));
            let (other, terms) = (system.terms.constant(Effect::Other as i128), &mut system.terms);
            let parts = [terms.ne(ours[0], other), terms.eq(ours[0], theirs[0]), terms.eq(ours[1], theirs[1])];
            system.gates.extend(parts.map(|holds| Gate { kind: GateKind::Check, holds }));
        }
    }
}
