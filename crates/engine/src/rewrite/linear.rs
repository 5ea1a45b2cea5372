//! Linear forms, and the sums and comparisons that are made of them.

use super::{Graph, Id, Node};
use crate::gcd;
use cagen_ir::Range;
use std::rc::Rc;

/// A longer sum stays one term of the sums that contain it, which keeps long chains of additions linear.
const MAX_FLATTENED: usize = 600;
/// The terms of a sum add up to less than this in any order, so that no arithmetic on them overflows.
const MAX_MAGNITUDE: u128 = 1 << 120;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// Sorted by node, with factors other than 0.
    pub terms: Vec<(Id, i128)>,
    pub offset: i128,
}

/// A value as `scale * base + offset`, where the base has coprime factors, the first of them positive, and no offset.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub base: Id,
    pub scale: i128,
    pub offset: i128,
}

impl Scaled {
    pub fn image(self, base: Range) -> Range {
        let ends = [base.lo, base.hi].map(|end| Range::point(end * self.scale + self.offset));
        ends[0].hull(ends[1])
    }
}

/// The `x` for which `scale * x` lies in `lo..=hi`.
pub fn divide_range(lo: i128, hi: i128, scale: i128) -> Option<Range> {
    let (lo, hi) = if scale > 0 { (lo, hi) } else { (-hi, -lo) };
    let (lo, hi) = match scale.abs() {
        1 => (lo, hi),
        scale => (-(-lo).div_euclid(scale), hi.div_euclid(scale)),
    };
    (lo <= hi).then_some(Range { lo, hi })
}

impl Linear {
    /// The factor that all terms share, with the sign of the first.
    pub fn content(&self) -> i128 {
        let divisor = self.terms.iter().fold(0, |divisor, &(_, factor)| gcd(divisor, factor));
        self.terms.first().map_or(1, |&(_, factor)| divisor * factor.signum())
    }
}

impl Graph {
    /// `offset` plus the weighted `parts`, with all that is known substituted; `None` if it is too large.
    pub(super) fn flatten(&mut self, parts: &[(Id, i128)], mut offset: i128) -> Option<Linear> {
        let (mut terms, mut pending) = (Vec::with_capacity(parts.len() + 2), parts.to_vec());
        // Aliases are expanded in rounds, since one at a time could visit the same variable exponentially often.
        let mut aliases = Vec::new();
        while let Some((id, factor)) = pending.pop() {
            self.work += 15;
            let slot = &self.slots[id.index()];
            match (slot.range.value(), slot.alias, &slot.node) {
                (Some(value), ..) => offset = offset.checked_add(factor.checked_mul(value)?)?,
                (_, Some(alias), _) => aliases.push((alias, factor)),
                (.., Node::Not(inner)) => {
                    offset = offset.checked_add(factor)?;
                    pending.push((*inner, factor.checked_neg()?));
                }
                (.., Node::Sum(sum)) if sum.terms.len() <= MAX_FLATTENED => {
                    offset = offset.checked_add(factor.checked_mul(sum.offset)?)?;
                    for &(term, inner) in sum.terms.iter().rev() {
                        pending.push((term, inner.checked_mul(factor)?));
                    }
                }
                _ => terms.push((id, factor)),
            }
            if pending.is_empty() {
                collect(&mut aliases)?;
                pending.append(&mut aliases);
            }
        }
        collect(&mut terms)?;
        let mut magnitude = offset.unsigned_abs();
        for &(id, factor) in &terms {
            let Range { lo, hi } = self.range(id);
            let largest = lo.unsigned_abs().max(hi.unsigned_abs());
            magnitude = magnitude.checked_add(largest.checked_mul(factor.unsigned_abs())?)?;
        }
        (magnitude < MAX_MAGNITUDE).then_some(Linear { terms, offset })
    }

    pub fn weighted(&mut self, parts: &[(Id, i128)], offset: i128) -> Option<Id> {
        let form = self.flatten(parts, offset)?;
        Some(self.sum(form))
    }

    pub(super) fn sum(&mut self, form: Linear) -> Id {
        match (&form.terms[..], form.offset) {
            ([], offset) => self.constant(offset),
            (&[(id, 1)], 0) => id,
            (&[(id, -1)], 1) if self.is_bool(id) => self.not(id),
            _ => {
                let scaled = self.scaled(&form);
                if (scaled.scale, scaled.offset) == (1, 0) {
                    return scaled.base;
                }
                let range = scaled.image(self.range(scaled.base));
                self.intern(Node::Sum(Rc::new(form)), range)
            }
        }
    }

    /// Facts about a sum are kept at its base, where all its multiples and translations find them.
    pub(super) fn scaled(&mut self, form: &Linear) -> Scaled {
        let scale = form.content();
        let base = match form.terms[..] {
            [] => Id::FALSE,
            [(id, _)] => id,
            _ => {
                let divided = |factor: i128| if scale.abs() == 1 { factor * scale } else { factor / scale };
                let terms = form.terms.iter().map(|&(id, factor)| (id, divided(factor))).collect();
                let base = Linear { terms, offset: 0 };
                let range = span(&base, |id| self.range(id));
                let others = [self.span_of_filter(&base), self.span_of_interpolation(&base)];
                let range = others.into_iter().flatten().fold(range, |range, it| it.intersect(range).unwrap_or(range));
                self.intern(Node::Sum(Rc::new(base)), range)
            }
        };
        Scaled { base, scale, offset: form.offset }
    }

    /// Whether `form <= 0`.
    pub(super) fn not_positive(&mut self, form: &Linear) -> Id {
        let Scaled { base, scale, offset } = self.scaled(form);
        if scale > 0 {
            return self.at_most(base, (-offset).div_euclid(scale));
        }
        let below = self.at_most(base, (offset - 1).div_euclid(-scale));
        self.not(below)
    }

    pub(super) fn is_zero(&mut self, form: &Linear) -> Id {
        let Scaled { base, scale, offset } = self.scaled(form);
        divide_range(-offset, -offset, scale).map_or(Id::FALSE, |only| self.equals(base, only.lo))
    }
}

/// Sorts the terms, adds up the factors of equal ones and drops those that cancel. `None` on overflow.
pub fn collect<T: Ord + Copy>(terms: &mut Vec<(T, i128)>) -> Option<()> {
    let mut fits = true;
    terms.sort_by_key(|term| term.0);
    terms.dedup_by(|later, earlier| {
        let same = later.0 == earlier.0;
        if same {
            let (sum, overflowed) = earlier.1.overflowing_add(later.1);
            (earlier.1, fits) = (sum, fits && !overflowed);
        }
        same
    });
    terms.retain(|term| term.1 != 0);
    (fits && terms.iter().all(|term| term.1 != i128::MIN)).then_some(())
}

/// The range of a sum for given ranges of its terms.
pub fn span(form: &Linear, range: impl Fn(Id) -> Range) -> Range {
    form.terms.iter().fold(Range::point(form.offset), |total, &(base, scale)| {
        let part = Scaled { base, scale, offset: 0 }.image(range(base));
        Range { lo: total.lo + part.lo, hi: total.hi + part.hi }
    })
}
