//! Assuming a fact: what it says about the ranges of its parts, and which variable it defines.

use super::linear::{Scaled, divide_range, span};
use super::{Graph, Id, Linear, Node};
use cagen_ir::{Binary, Range};

/// The nodes that are visited to find what all cases of a disjunction have in common.
const DISJUNCTION_FUEL: u32 = 100;
/// A bound on a longer sum says next to nothing about its terms.
const MAX_NARROWED_TERMS: usize = 4;

type Bounds = Vec<(Id, Range)>;

impl Graph {
    /// Assumes that the node lies in the range.
    pub fn narrow(&mut self, id: Id, range: Range) {
        if self.range(id).within(range) {
            return;
        }
        let mut pending = vec![(id, range)];
        while let Some((id, range)) = pending.pop() {
            self.work += 40;
            if self.tighten(id, range) && !self.split(id, &mut pending) {
                self.facts.push((id, self.range(id)));
                self.derive(id, &mut pending);
            }
        }
    }

    /// Replaces the node's new range by ranges of its operands, if these say the same.
    fn split(&mut self, id: Id, parts: &mut Bounds) -> bool {
        let range = self.range(id);
        let holds = range.lo != 0;
        match self.node(id).clone() {
            Node::Not(a) => parts.push((a, Range::point(1 - range.lo))),
            Node::And(a, b) if holds => parts.extend([(b, range), (a, range)]),
            Node::And(a, b) if self.value(a) == Some(1) => parts.push((b, range)),
            Node::And(a, b) if self.value(b) == Some(1) => parts.push((a, range)),
            Node::AtMost(..) | Node::Equals(..) => match self.bound(id, holds) {
                Some(bound) => parts.push(bound),
                None => return false,
            },
            Node::Sum(sum) if sum.offset != 0 || sum.content() != 1 => {
                let Scaled { base, scale, offset } = self.scaled(&sum);
                self.require(base, divide_range(range.lo - offset, range.hi - offset, scale), parts);
            }
            _ => return false,
        }
        true
    }

    /// Adds consequences of the node's new range.
    fn derive(&mut self, id: Id, consequences: &mut Bounds) {
        let range = self.range(id);
        match self.node(id).clone() {
            Node::Var => consequences.extend(self.slots[id.index()].alias.map(|alias| (alias, range))),
            Node::And(..) => {
                let mut fuel = DISJUNCTION_FUEL;
                consequences.extend(self.implied(id, false, &mut fuel));
                self.work += 25 * u64::from(DISJUNCTION_FUEL - fuel);
            }
            Node::Ite(condition, a, b) => self.narrow_branches(condition, [a, b], range, consequences),
            Node::Xor(a, b) => self.define(&[(a, 1), (b, 2 * range.lo - 1)], -range.lo, consequences),
            Node::Sum(sum) => {
                if sum.terms.len() <= MAX_NARROWED_TERMS {
                    self.narrow_terms(&sum, range, consequences);
                }
                if let Some(value) = range.value() {
                    self.define(&sum.terms, -value, consequences);
                }
            }
            _ => {}
        }
    }

    fn require(&mut self, id: Id, range: Option<Range>, bounds: &mut Bounds) {
        match range {
            Some(range) => bounds.push((id, range)),
            None => self.contradictory = true,
        }
    }

    /// A branch outside the range is not taken, and a bound on a maximum or minimum holds for both of its operands.
    fn narrow_branches(&mut self, condition: Id, [then, otherwise]: [Id; 2], range: Range, bounds: &mut Bounds) {
        let excluded =
            |branch, holds| self.range(branch).intersect(range).is_none() || self.value(condition) == Some(holds);
        if let Some((taken, holds)) =
            excluded(then, 0).then_some((otherwise, 0)).or(excluded(otherwise, 1).then_some((then, 1)))
        {
            return bounds.extend([(condition, Range::point(holds)), (taken, range)]);
        }
        if Binary::Sub.range(self.range(then), self.range(otherwise)).is_none() {
            return;
        }
        let (rising, falling) = (self.le(otherwise, then), self.le(then, otherwise));
        let both = match (self.unsigned(rising), self.unsigned(falling)) {
            (rising, falling) if rising == (condition, false) || falling == (condition, true) => {
                Range { lo: i128::MIN, ..range }
            }
            (rising, falling) if falling == (condition, false) || rising == (condition, true) => {
                Range { hi: i128::MAX, ..range }
            }
            _ => return,
        };
        bounds.extend([(then, both), (otherwise, both)]);
    }

    fn narrow_terms(&mut self, sum: &Linear, range: Range, bounds: &mut Bounds) {
        for &term in &sum.terms {
            self.require(term.0, self.term_range(sum, range, term), bounds);
        }
    }

    /// The values of a term with which its sum can lie in the range.
    fn term_range(&self, sum: &Linear, range: Range, (term, factor): (Id, i128)) -> Option<Range> {
        let rest = span(sum, |id| if id == term { Range::point(0) } else { self.range(id) });
        divide_range(range.lo - rest.hi, range.hi - rest.lo, factor)
    }

    /// Solves `parts + offset = 0` for the widest variable, which is the likeliest to be defined by the others.
    fn define(&mut self, parts: &[(Id, i128)], offset: i128, bounds: &mut Bounds) {
        let Some(form) = self.flatten(parts, offset) else { return };
        let solvable = form.terms.iter().filter(|&&(id, factor)| factor.abs() == 1 && *self.node(id) == Node::Var);
        let widest = solvable.max_by_key(|&&(id, _)| (self.range(id).hi - self.range(id).lo, id));
        let Some(&(variable, sign)) = widest else { return };
        let terms = form.terms.iter().filter(|&&(id, _)| id != variable).map(|&(id, factor)| (id, -sign * factor));
        let value = self.sum(Linear { terms: terms.collect(), offset: -sign * form.offset });
        self.slots[variable.index()].alias = Some(value);
        bounds.push((value, self.range(variable)));
    }

    /// Some bounds that hold where the truth value `id` is `holds`.
    pub(super) fn implied(&self, id: Id, holds: bool, fuel: &mut u32) -> Bounds {
        if *fuel == 0 {
            return Vec::new();
        }
        *fuel -= 1;
        match *self.node(id) {
            Node::Not(a) => self.implied(a, !holds, fuel),
            Node::And(a, b) => {
                let (mut first, second) = (self.implied(a, holds, fuel), self.implied(b, holds, fuel));
                if holds {
                    for (base, range) in second {
                        match first.iter_mut().find(|bound| bound.0 == base) {
                            Some(bound) => bound.1 = bound.1.intersect(range).unwrap_or(range),
                            None => first.push((base, range)),
                        }
                    }
                    return first;
                }
                let shared = |(base, range): (Id, Range)| {
                    second.iter().find(|bound| bound.0 == base).map(|bound| (base, bound.1.hull(range)))
                };
                first.into_iter().filter_map(shared).collect()
            }
            _ => {
                let (base, range) = self.bound(id, holds).unwrap_or((id, Range::point(holds.into())));
                let mut bounds = vec![(base, range)];
                if let Node::Sum(sum) = self.node(base)
                    && sum.terms.len() <= MAX_NARROWED_TERMS
                {
                    let terms = sum.terms.iter().filter_map(|&term| Some((term.0, self.term_range(sum, range, term)?)));
                    bounds.extend(terms.filter(|&(term, range)| !self.range(term).within(range)));
                }
                bounds
            }
        }
    }

    /// The simplest node that the facts make equal to `id` without rebuilding it.
    pub fn resolve(&mut self, mut id: Id) -> Id {
        loop {
            let slot = &self.slots[id.index()];
            match (slot.range.value(), slot.alias, &slot.node) {
                (.., Node::Const(_)) => return id,
                (Some(value), ..) => return self.constant(value),
                (_, Some(alias), _) => id = alias,
                (.., &Node::Not(inner)) if self.value(inner).is_some() => return self.not(inner),
                _ => return id,
            }
        }
    }
}
