//! Ranges for sums with quotients and products, whose terms cancel in ways that their own ranges cannot show.

use super::linear::{divide_range, span};
use super::{Graph, Id, Linear, Node};
use crate::gcd;
use cagen_ir::{Binary, Range};

const MAX_FILTER_TERMS: usize = 6;
const MAX_INTERPOLATED_TERMS: usize = 12;
/// The dimensions of an interpolation that are resolved at once. Each doubles the work.
const MAX_DIMENSIONS: u8 = 3;

/// A sum without some quotients: `common` times its value is that of `exact` plus one in `error`.
struct Unrounded {
    exact: Linear,
    error: Range,
    common: i128,
}

impl Unrounded {
    /// The range of the sum, for that of `exact`.
    fn range(&self, exact: Range) -> Option<Range> {
        let Range { lo, hi } = Binary::Add.range(exact, self.error)?;
        divide_range(lo.max(-i128::MAX), hi, self.common)
    }
}

impl Graph {
    /// In a filter such as `y + (x - y) / 8`, the two `y` cancel.
    pub(super) fn span_of_filter(&mut self, form: &Linear) -> Option<Range> {
        let is_suited =
            form.terms.len() <= MAX_FILTER_TERMS && form.terms.iter().any(|it| self.division(it.0).is_some());
        let unrounded = is_suited.then(|| self.unrounded(form, |_| true))??;
        unrounded.range(span(&unrounded.exact, |id| self.range(id)))
    }

    /// `a + (b - a) * d / 100` is linear in `d`, so it lies between its values for the least and the greatest `d`.
    pub(super) fn span_of_interpolation(&mut self, form: &Linear) -> Option<Range> {
        (form.terms.len() <= MAX_INTERPOLATED_TERMS && self.dimensions < MAX_DIMENSIONS).then_some(())?;
        let has_product = |id: Id| match self.node(id) {
            Node::Sum(sum) => sum.terms.iter().any(|it| self.factors(it.0).is_some()),
            _ => self.factors(id).is_some(),
        };
        let is_weighted = |&id: &Id| has_product(self.division(id).map_or(id, |it| it.0));
        let newest = form.terms.iter().rev().map(|it| it.0).find(is_weighted)?;
        let unrounded = self.unrounded(form, |id| id == newest)?;
        let factors = unrounded.exact.terms.iter().rev().find_map(|it| self.factors(it.0))?;
        self.dimensions += 1;
        let ranges = factors.map(|factor| self.span_along(&unrounded.exact, self.affine(factor).0));
        self.dimensions -= 1;
        unrounded.range(ranges.into_iter().flatten().reduce(|a, b| a.intersect(b).unwrap_or(a))?)
    }

    /// The range of a sum from its values at both ends of `weight`, if some terms can cancel there.
    fn span_along(&mut self, form: &Linear, weight: Id) -> Option<Range> {
        // The form is `fixed + slope * weight`.
        let (mut fixed, mut slope, mut products) = (Vec::new(), Vec::new(), 0);
        for &(id, factor) in &form.terms {
            let [a, b] = self.factors(id).unwrap_or([id, Id::TRUE]);
            match [(a, b), (b, a)].map(|(it, other)| (self.affine(it), other)).into_iter().find(|it| it.0.0 == weight) {
                Some(((_, scale, offset), other)) => {
                    fixed.push((other, factor.checked_mul(offset)?));
                    slope.push((other, factor.checked_mul(scale)?));
                    products += 1;
                }
                None => fixed.push((id, factor)),
            }
        }
        let (fixed, slope) = (self.flatten(&fixed, form.offset)?, self.flatten(&slope, 0)?);
        let shared = |&(id, step): &(Id, i128)| Some((fixed.terms.iter().find(|it| it.0 == id)?.1, step));
        let shared: Vec<(i128, i128)> = slope.terms.iter().filter_map(shared).collect();
        if products < 2
            && (shared.is_empty() || fixed.terms.iter().all(|it| form.terms.iter().all(|own| own.0 != it.0)))
        {
            return None;
        }
        // A weight often stops just short of the value at which terms cancel, so a near one of these is the better end.
        let Range { lo, hi } = self.range(weight);
        let slack = 1 + hi.abs_diff(lo) / 16;
        let roots = || shared.iter().filter(|(start, step)| start % step == 0).map(|(start, step)| -start / step);
        let lo = roots().filter(|&it| it <= lo && lo.abs_diff(it) <= slack).max().unwrap_or(lo);
        let hi = roots().filter(|&it| it >= hi && hi.abs_diff(it) <= slack).min().unwrap_or(hi);
        let [first, last] = [lo, hi].map(|end| {
            let moved = slope.terms.iter().map(|&(id, step)| Some((id, step.checked_mul(end)?)));
            let parts: Vec<_> = moved.chain(fixed.terms.iter().copied().map(Some)).collect::<Option<_>>()?;
            let value = self.weighted(&parts, slope.offset.checked_mul(end)?.checked_add(fixed.offset)?)?;
            Some(self.range(value))
        });
        Some(first?.hull(last?))
    }

    /// Writes each chosen quotient as a fraction of its dividend less a remainder.
    fn unrounded(&mut self, form: &Linear, is_chosen: impl Fn(Id) -> bool) -> Option<Unrounded> {
        let division = |id| self.division(id).filter(|_| is_chosen(id)).unwrap_or((id, 1, false));
        let lcm = |a: i128, b: i128| a.checked_mul(b / gcd(a, b));
        let common = form.terms.iter().map(|it| division(it.0).1).try_fold(1, lcm)?;
        let (mut parts, mut error) = (Vec::new(), Range::point(0));
        for &(id, factor) in &form.terms {
            let (dividend, divisor, may_round_up) = division(id);
            let factor = factor.checked_mul(common / divisor)?;
            let remainder = Range { lo: if may_round_up { 1 - divisor } else { 0 }, hi: divisor - 1 };
            error = Binary::Sub.range(error, Binary::Mul.range(remainder, Range::point(factor))?)?;
            parts.push((dividend, factor));
        }
        Some(Unrounded { exact: self.flatten(&parts, form.offset.checked_mul(common)?)?, error, common })
    }

    /// For a quotient by a positive constant: the dividend, the divisor, and whether it may round up.
    fn division(&self, id: Id) -> Option<(Id, i128, bool)> {
        match *self.node(id) {
            Node::Binary(Binary::Div, a, b) => Some((a, self.value(b).filter(|&it| it > 0)?, self.range(a).lo < 0)),
            Node::Binary(Binary::Shr, a, b) => Some((a, 1 << self.value(b)?, false)),
            _ => None,
        }
    }

    fn factors(&self, id: Id) -> Option<[Id; 2]> {
        if let Node::Binary(Binary::Mul, a, b) = *self.node(id) { Some([a, b]) } else { None }
    }

    /// The node as a base, a scale and an offset.
    fn affine(&self, id: Id) -> (Id, i128, i128) {
        match self.node(id) {
            Node::Sum(sum) if sum.terms.len() == 1 => (sum.terms[0].0, sum.terms[0].1, sum.offset),
            _ => (id, 1, 0),
        }
    }
}
