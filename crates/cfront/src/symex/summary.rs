//! All the values that a cell may have over many steps or iterations, and the few numbers that tell them apart.
//!
//! This is the domain of an abstract interpretation (Cousot and Cousot, "Abstract interpretation: a unified lattice
//! model for static analysis of programs by construction or approximation of fixpoints", 1977): an interval for a
//! number, and for a pointer a set of arrays, each with a stride. Summaries only grow, and soon stop.

use super::Machine;
use super::offset::{Offset, gcd};
use super::pointer::{Extent, Object, Pointer, Target};
use super::promise::Via;
use super::value::{Cell, Scalar};
use crate::Origin;
use crate::tree::{Storage, Tree};
use crate::types::{Kind, Slot};
use cagen_declaration::Role;
use cagen_ir::{Binary, Range, Term, Terms, Word};

/// How often an interval may grow before it becomes that of its type.
const GROWTHS: u8 = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub slot: Slot,
    /// Unused for a pointer, whose fixed addresses are among its reaches.
    number: Range,
    growths: u8,
    reaches: Vec<Reach>,
    defined: Range,
    partly: Range,
}

/// The offsets `base + step * index` in an array, for indices from 0 to `last`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Reach {
    extent: Extent,
    base: i128,
    step: i128,
    last: i128,
    /// The greatest offset in the array.
    limit: i128,
}

/// One of the numbers that stand for a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Number,
    /// Which array or function a pointer points into.
    Target,
    /// Where in it, counting in the pointer's strides.
    Index,
    Defined,
    Partly,
}

fn word_of(range: Range) -> Word {
    Word { bits: range.bits() as u8, signed: range.lo < 0 }
}

/// The range of the narrowest word that has it, unless it is one value.
fn closed(range: Range) -> Range {
    if range.value().is_some() { range } else { word_of(range).range() }
}

impl Reach {
    fn with_step(self, step: i128) -> Reach {
        let Some(below) = (self.base - self.extent.start).checked_rem_euclid(step) else { return self };
        let base = self.extent.start + below;
        Reach { base, step, last: ((self.limit - base) / step).max(0), ..self }
    }
}

impl Summary {
    /// Returns whether it has grown.
    pub fn join(&mut self, other: &Summary) -> bool {
        let before = self.clone();
        if !other.number.within(self.number) {
            self.growths = (self.growths + 1).min(GROWTHS + 1);
            let hull = if self.growths > GROWTHS || self.slot.kind == Kind::Float {
                self.slot.word().range()
            } else {
                self.number.hull(other.number)
            };
            self.number = closed(hull);
        }
        (self.defined, self.partly) = (self.defined.hull(other.defined), self.partly.hull(other.partly));
        if self.partly.value().is_none() {
            self.partly = Word::unsigned(self.slot.bits).range();
        }
        for reach in &other.reaches {
            match self.reaches.iter_mut().find(|own| own.extent == reach.extent) {
                Some(own) => *own = own.with_step(gcd(gcd(own.step, reach.step), own.base - reach.base)),
                None => {
                    // Most cells have one, and a buffer has thousands of cells.
                    self.reaches.reserve_exact(1);
                    self.reaches.push(*reach);
                }
            }
        }
        *self != before
    }

    /// Takes in every number of its type. It may forget which bits are initialised.
    pub fn widen(&mut self, forgets_definedness: bool) {
        if !self.slot.is_pointer() {
            self.number = self.slot.word().range();
        }
        if forgets_definedness {
            (self.defined, self.partly) = (Range::point(1), Range::point(0));
        }
    }

    pub fn includes(&self, other: &Summary) -> bool {
        !self.clone().join(other)
    }

    fn ranges(&self) -> [(Part, Range); 5] {
        let up_to = |hi: i128| Range { lo: 0, hi: hi.max(0) };
        [
            (Part::Number, self.number),
            (Part::Target, up_to(self.reaches.len() as i128 - 1)),
            (Part::Index, up_to(self.reaches.iter().map(|reach| reach.last).max().unwrap_or(0))),
            (Part::Defined, self.defined),
            (Part::Partly, self.partly),
        ]
    }

    /// The parts that vary.
    pub fn parts(&self) -> impl Iterator<Item = (Part, Word)> + use<> {
        self.ranges()
            .into_iter()
            .filter(|(_, range)| range.value().is_none())
            .map(|(part, range)| (part, word_of(range)))
    }

    /// What each value of [`Part::Target`] stands for.
    pub fn target_names(&self, tree: &Tree) -> Vec<(i128, String)> {
        let name = |reach: &Reach| match reach.extent.object {
            Object::Number if reach.last == 0 && reach.base == 0 => "NULL".to_owned(),
            Object::Number => "(address)".to_owned(),
            Object::Function(routine) => tree[routine].name.clone(),
            Object::Global(global) if reach.base == 0 => format!("&{}", tree.global_name(global)),
            Object::Global(global) => format!("&{}+{}", tree.global_name(global), reach.base),
            Object::Unknown | Object::Foreign => "(unknown)".to_owned(),
            _ => "(dangling)".to_owned(),
        };
        (0..).zip(self.reaches.iter().map(name)).collect()
    }

    /// The globals that a pointer may point into.
    pub fn globals(&self) -> impl Iterator<Item = crate::tree::GlobalId> {
        self.reaches
            .iter()
            .filter_map(|it| if let Object::Global(global) = it.extent.object { Some(global) } else { None })
    }

    /// The cell for the next values of its parts.
    pub(super) fn decode(&self, terms: &mut Terms, parts: &mut impl Iterator<Item = Term>) -> Cell {
        let [number, selector, index, defined, partly] = self.ranges().map(|(_, range)| match range.value() {
            Some(value) => terms.constant(value),
            None => parts.next().expect("each part has a value"),
        });
        let mut targets = Vec::new();
        for (position, reach) in self.reaches.iter().enumerate() {
            let (constant, last) = (terms.constant(position as i128), terms.constant(reach.last));
            let guard = if position + 1 < self.reaches.len() {
                terms.eq(selector, constant)
            } else {
                terms.le(constant, selector)
            };
            let index = terms.binary(Binary::Min, index, last);
            let is_number = reach.extent.object == Object::Number && !self.slot.is_pointer();
            let offset =
                if is_number { Offset::of(terms, number) } else { Offset::new(terms, reach.base, reach.step, index) };
            targets.push(Target { guard, extent: reach.extent, offset });
        }
        let value = match targets[..] {
            [only] if only.extent.object == Object::Number => Scalar::Int(only.offset.term(terms)),
            _ => Pointer { targets }.into(),
        };
        Cell { value, defined, partly, stored_as: Term::ZERO }
    }

    /// The values of its parts for a cell, and the condition that it includes the cell.
    pub(super) fn encode(&self, terms: &mut Terms, cell: &Cell) -> (Vec<Term>, Term) {
        let (mut selector, mut index, mut fits) = (None, None, Term::TRUE);
        let (number, targets) = split(terms, self.slot, cell);
        for target in targets {
            let Some((position, reach)) = self.reaches.iter().enumerate().find(|(_, it)| it.extent == target.extent)
            else {
                fits = terms.ite(target.guard, Term::FALSE, fits);
                continue;
            };
            let own = if reach.step > 0 && gcd(target.offset.step, target.offset.base - reach.base) % reach.step == 0 {
                target.offset.index_from(terms, reach.base, reach.step)
            } else {
                let (distance, step) = (target.offset.shifted(-reach.base).term(terms), terms.constant(reach.step));
                let rest = terms.binary(Binary::Rem, distance, step);
                let is_exact = terms.eq(rest, Term::ZERO);
                fits = terms.ite(target.guard, is_exact, fits);
                terms.binary(Binary::Div, distance, step)
            };
            let position = terms.constant(position as i128);
            selector = Some(selector.map_or(position, |rest| terms.ite(target.guard, position, rest)));
            index = Some(index.map_or(own, |rest| terms.ite(target.guard, own, rest)));
        }
        let values = [number, selector.unwrap_or(Term::ZERO), index.unwrap_or(Term::ZERO), cell.defined, cell.partly];
        let mut parts = Vec::new();
        for ((part, range), value) in self.ranges().into_iter().zip(values) {
            // A pointer stays within its array, whatever the range of its index says.
            let is_inside = if part == Part::Index { Term::TRUE } else { terms.in_range(value, range) };
            fits = terms.and(fits, is_inside);
            parts.extend(range.value().is_none().then(|| terms.wrap(word_of(range), value)));
        }
        (parts, fits)
    }

    /// The values of its parts for the one cell that `point` stands for.
    pub fn values(&self, point: &Summary) -> Vec<i128> {
        let mut terms = Terms::default();
        let cell = point.decode(&mut terms, &mut std::iter::empty());
        self.encode(&mut terms, &cell).0.into_iter().map(|part| terms.range(part).lo).collect()
    }
}

impl Machine<'_> {
    /// The cell without what it knows of objects that are gone, or will be if the step `ends`.
    pub(super) fn lasting(&mut self, cell: &Cell, ends: bool) -> Cell {
        let Scalar::Pointer(pointer) = &cell.value else { return cell.clone() };
        let lasting = |&target: &Target| match (target.extent.object, self.fixed_address(target)) {
            (Object::Device(_), Some(address)) => {
                Target { guard: target.guard, ..Pointer::number(self.terms, address).targets[0] }
            }
            (Object::Stack(id), _) if ends || !self.memory.allocation(id).is_live => dead(target),
            (Object::Global(global), _) if ends && self.tree[global].storage == Storage::Variable(Role::Input) => {
                dead(target)
            }
            _ => {
                let via = if ends { Via::NONE } else { self.still_restricted(target.extent.via) };
                Target { extent: Extent { via, ..target.extent }, ..target }
            }
        };
        Cell { value: Pointer { targets: pointer.targets.iter().map(lasting).collect() }.into(), ..cell.clone() }
    }

    pub(super) fn summary(&mut self, slot: Slot, cell: &Cell, ends: bool) -> Summary {
        let cell = self.lasting(cell, ends);
        let (number, targets) = split(self.terms, slot, &cell);
        let [mut number, defined, partly] =
            [number, cell.defined, cell.partly].map(|term| closed(self.terms.range(term)));
        if slot.kind == Kind::Float && number.value().is_none() {
            number = slot.word().range();
        }
        let mut summary = Summary { slot, number, growths: 0, reaches: Vec::new(), defined, partly };
        for Target { extent, offset, .. } in targets {
            let limit =
                if extent.object == Object::Number { slot.word().range().hi } else { extent.end.range(self.terms).hi };
            let reach = Reach { extent, base: offset.base, step: 0, last: 0, limit }.with_step(offset.step);
            summary.join(&Summary { reaches: vec![reach], ..summary.clone() });
        }
        summary
    }

    pub(super) fn any_of(&mut self, summary: &Summary, name: &str, origin: Origin) -> Cell {
        let choose = |(_, word)| self.choose(word, name.to_owned(), origin.clone(), Term::TRUE);
        let parts: Vec<Term> = summary.parts().map(choose).collect();
        summary.decode(self.terms, &mut parts.into_iter())
    }
}

/// The number in a slot that is no pointer, and the cell's targets without it.
fn split(terms: &mut Terms, slot: Slot, cell: &Cell) -> (Term, Vec<Target>) {
    let (mut number, mut targets) = (None, cell.value.pointer(terms).targets.clone());
    for target in targets.iter_mut().filter(|target| target.extent.object == Object::Number && !slot.is_pointer()) {
        let own = std::mem::replace(&mut target.offset, Offset::ZERO).term(terms);
        number = Some(number.map_or(own, |rest| terms.ite(target.guard, own, rest)));
    }
    (terms.wrap(slot.word(), number.unwrap_or(Term::ZERO)), targets)
}

fn dead(target: Target) -> Target {
    Target {
        guard: target.guard,
        extent: Extent { fragment: target.extent.fragment, ..Object::Dead.into() },
        offset: Offset::ZERO,
    }
}
