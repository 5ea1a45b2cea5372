//! Reads an array back out of the terms of its cells. Every cell is compared, so what is recognised is exact.

use cagen_ir::{Binary, Op, Range, Term, Terms};

/// The parts of one layer. Each costs a look at every cell.
const MAX_PARTS: usize = 48;

/// The cell whose position equals `index`, if `guard` holds and there is such a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Selection {
    pub guard: Term,
    pub index: Term,
}

/// The contents of a buffer at some point of a step.
pub enum Layer {
    /// As they were when the step began.
    Old,
    Filled(Term),
    /// The term, followed by all old cells but the last.
    Shifted(Term),
    Choice(Term, Box<Layer>, Box<Layer>),
    /// No shift is below it.
    Stored {
        at: Selection,
        value: Term,
        below: Box<Layer>,
    },
}

impl Selection {
    /// The ways to read a condition as the selection of one position.
    pub fn readings(terms: &Terms, condition: Term) -> impl Iterator<Item = (Selection, i128)> {
        let parts = match terms.op(condition) {
            Op::Binary(Binary::And, a, b) if terms.is_bool(a) && terms.is_bool(b) => [Some((a, b)), Some((b, a))],
            _ => [Some((Term::TRUE, condition)), None],
        };
        parts.into_iter().flatten().filter_map(|(guard, test)| match terms.op(test) {
            Op::Binary(Binary::Eq, index, position) => Some((Selection { guard, index }, terms.value(position)?)),
            _ => None,
        })
    }

    pub fn is_spelled(self, terms: &Terms, condition: Term, position: usize) -> bool {
        Selection::readings(terms, condition).any(|reading| reading == (self, position as i128))
    }

    /// Whether it selects one of these positions.
    pub fn hits(self, terms: &mut Terms, first: usize, last: usize) -> Term {
        let is_inside = terms.in_range(self.index, Range { lo: first as i128, hi: last as i128 });
        terms.and(self.guard, is_inside)
    }

    /// The position that it selects among these, or else the last.
    pub fn position(self, terms: &mut Terms, first: usize, last: usize) -> Term {
        let (hits, last) = (self.hits(terms, first, last), terms.constant(last as i128));
        terms.ite(hits, self.index, last)
    }

    pub fn map(self, copy: impl Fn(Term) -> Term) -> Selection {
        Selection { guard: copy(self.guard), index: copy(self.index) }
    }
}

impl Layer {
    /// The layer that has these `values` where the buffer had these `cells`, which begin at position `first`.
    pub fn parse(terms: &Terms, cells: &[Term], first: usize, values: &[Term]) -> Option<Layer> {
        Layer::parse_within(terms, cells, first, values, &mut { MAX_PARTS })
    }

    fn parse_within(terms: &Terms, cells: &[Term], first: usize, values: &[Term], parts: &mut usize) -> Option<Layer> {
        *parts = parts.checked_sub(1)?;
        let common = |all: &[Term]| all.iter().all(|&it| it == all[0]).then_some(all[0]);
        if values == cells {
            return Some(Layer::Old);
        } else if values[1..] == cells[..cells.len() - 1] {
            return Some(Layer::Shifted(values[0]));
        } else if let Some(value) = common(values) {
            return Some(Layer::Filled(value));
        }
        let choice = |&value: &Term| if let Op::Ite(c, a, b) = terms.op(value) { Some((c, a, b)) } else { None };
        let (conditions, thens, others): (Vec<_>, Vec<_>, Vec<_>) = values.iter().map(choice).collect::<Option<_>>()?;
        let mut parse = |values: &[Term]| Layer::parse_within(terms, cells, first, values, parts).map(Box::new);
        if let Some(condition) = common(&conditions) {
            return Some(Layer::Choice(condition, parse(&thens)?, parse(&others)?));
        }
        let fits =
            |at: &Selection| conditions.iter().zip(first..).all(|(&it, position)| at.is_spelled(terms, it, position));
        let at = Selection::readings(terms, conditions[0]).map(|(at, _)| at).find(fits)?;
        Some(Layer::Stored { at, value: common(&thens)?, below: parse(&others).filter(|it| !it.can_shift())? })
    }

    pub fn can_shift(&self) -> bool {
        match self {
            Layer::Shifted(_) => true,
            Layer::Choice(_, a, b) => a.can_shift() || b.can_shift(),
            Layer::Old | Layer::Filled(_) | Layer::Stored { .. } => false,
        }
    }

    /// Whether it is a shift in this step.
    pub fn shifts(&self, terms: &mut Terms) -> Term {
        match self {
            Layer::Choice(condition, a, b) => {
                let (a, b) = (a.shifts(terms), b.shifts(terms));
                terms.ite(*condition, a, b)
            }
            _ => terms.constant(self.can_shift().into()),
        }
    }

    /// Some value that it stores or shifts in.
    pub fn newcomer(&self) -> Option<Term> {
        match self {
            Layer::Stored { value, .. } | Layer::Shifted(value) => Some(*value),
            Layer::Choice(_, a, b) => a.newcomer().or_else(|| b.newcomer()),
            Layer::Old | Layer::Filled(_) => None,
        }
    }

    /// The index of some store.
    pub fn index(&self) -> Option<Term> {
        match self {
            Layer::Stored { at, .. } => Some(at.index),
            Layer::Choice(_, a, b) => a.index().or_else(|| b.index()),
            Layer::Old | Layer::Filled(_) | Layer::Shifted(_) => None,
        }
    }

    pub fn operands(&self) -> Vec<Term> {
        match self {
            Layer::Old => Vec::new(),
            Layer::Filled(value) | Layer::Shifted(value) => vec![*value],
            Layer::Choice(condition, a, b) => [vec![*condition], a.operands(), b.operands()].concat(),
            Layer::Stored { at, value, below } => [vec![at.guard, at.index, *value], below.operands()].concat(),
        }
    }

    pub fn map(&self, copy: &impl Fn(Term) -> Term) -> Layer {
        let inner = |layer: &Layer| Box::new(layer.map(copy));
        match self {
            Layer::Old => Layer::Old,
            Layer::Filled(value) => Layer::Filled(copy(*value)),
            Layer::Shifted(value) => Layer::Shifted(copy(*value)),
            Layer::Choice(condition, a, b) => Layer::Choice(copy(*condition), inner(a), inner(b)),
            Layer::Stored { at, value, below } => {
                Layer::Stored { at: at.map(copy), value: copy(*value), below: inner(below) }
            }
        }
    }

    /// Its value at a position. `old` is what the buffer had there, or in the cell before if it shifts.
    pub fn value(&self, terms: &mut Terms, position: Term, old: Term) -> Term {
        let (condition, then, otherwise) = match self {
            Layer::Old => return old,
            Layer::Filled(value) => return *value,
            Layer::Shifted(value) => (terms.eq(position, Term::ZERO), *value, old),
            Layer::Choice(condition, a, b) => {
                (*condition, a.value(terms, position, old), b.value(terms, position, old))
            }
            Layer::Stored { at, value, below } => {
                let is_here = terms.eq(at.index, position);
                (terms.and(at.guard, is_here), *value, below.value(terms, position, old))
            }
        };
        terms.ite(condition, then, otherwise)
    }
}
