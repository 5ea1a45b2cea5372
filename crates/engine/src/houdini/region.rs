//! What all known states that satisfy one condition have in common.

use super::affine::Span;
use super::floats::FloatBounds;
use super::vocabulary::Vocabulary;
use crate::concrete::Role;
use crate::gcd;
use cagen_ir::Range;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// After so many widenings a bound skips thresholds, twice as many each time.
const CAREFUL_WIDENINGS: u8 = 3;

/// A bound stops here on its way to the end of an `int`, since a bound there lets no sum or multiple fit.
const HEADROOM: i128 = 1 << 24;

/// Among more features than this, control registers are taken to be indices.
const MANY_LEADERS: usize = 16;
/// So few values are likelier to be all there are than the start of a count.
const EXACT_VALUES: u128 = 3;

/// `weights * features + offset = 0`. The first feature is the one that the others define.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Equation {
    pub weights: Vec<(usize, i128)>,
    pub offset: i128,
}

#[derive(Clone)]
struct Column {
    seen: Range,
    /// A random weighted sum of its distances from its first value. Features that move in step have the same.
    signature: u64,
}

#[derive(Clone)]
pub struct Claim {
    /// Contains all that was seen, and never shrinks.
    pub bounds: Range,
    widenings: u8,
}

pub struct Region {
    /// The indices of the points that satisfy the condition.
    pub members: Vec<usize>,
    /// For each mode that is ever active, in how many members it is.
    modes: BTreeMap<usize, usize>,
    columns: Vec<Column>,
    pub claims: Vec<Claim>,
    pub equations: Vec<Equation>,
    /// The features that an equation defines.
    pub defined: Vec<bool>,
    /// The members that the claims and equations account for.
    summarised: usize,
}

/// How bounds grow.
pub struct Widening<'a> {
    pub thresholds: &'a [i128],
    pub floats: &'a FloatBounds,
    pub vocabulary: &'a Vocabulary<'a>,
    /// How often a bound just follows the points before it jumps to a threshold.
    pub patience: u8,
}

impl Region {
    pub fn new(point: &[i128]) -> Region {
        Region {
            members: Vec::new(),
            modes: BTreeMap::new(),
            columns: point.iter().map(|&value| Column { seen: Range::point(value), signature: 0 }).collect(),
            claims: point.iter().map(|&value| Claim { bounds: Range::point(value), widenings: 0 }).collect(),
            equations: Vec::new(),
            defined: Vec::new(),
            summarised: 0,
        }
    }

    /// `weight` is random and odd.
    pub fn include(&mut self, points: &[Vec<i128>], index: usize, modes: &[usize], weight: u64) {
        modes.iter().for_each(|&mode| *self.modes.entry(mode).or_default() += 1);
        self.members.push(index);
        for ((column, &value), &first) in self.columns.iter_mut().zip(&points[index]).zip(&points[self.members[0]]) {
            if value != first {
                column.seen = column.seen.hull(Range::point(value));
                let distance = value.wrapping_sub(first) as u64;
                column.signature = column.signature.wrapping_add(distance.wrapping_mul(weight));
            }
        }
    }

    pub fn ever_has(&self, mode: usize) -> bool {
        self.modes.contains_key(&mode)
    }

    pub fn always_has(&self, mode: usize) -> bool {
        self.modes.get(&mode) == Some(&self.members.len())
    }

    pub fn constant_modes(&self) -> impl Iterator<Item = usize> + Clone {
        self.modes.iter().filter(|it| *it.1 == self.members.len()).map(|it| *it.0)
    }

    /// Gives all cells of a buffer the range that any of them has shown, since a value can reach each cell.
    pub fn pool_buffers(&mut self, vocabulary: &Vocabulary) {
        let cells = || vocabulary.registers.iter().enumerate().filter_map(|(feature, it)| Some((feature, it.buffer?)));
        let mut pooled: FxHashMap<_, Range> = FxHashMap::default();
        for (feature, buffer) in cells() {
            let seen = self.columns[feature].seen;
            pooled.entry(buffer).and_modify(|range| *range = range.hull(seen)).or_insert(seen);
        }
        for (feature, buffer) in cells() {
            self.columns[feature].seen = pooled[&buffer];
        }
    }

    /// Brings the claims and equations up to date, and returns the ticks. Equations relate more than two
    /// features only if at most `max_rank` differ, and then no modes.
    pub fn summarise(&mut self, points: &[Vec<i128>], widening: &Widening, max_rank: usize) -> u64 {
        if std::mem::replace(&mut self.summarised, self.members.len()) == self.members.len() {
            return 0;
        }
        for (feature, (claim, column)) in self.claims.iter_mut().zip(&self.columns).enumerate() {
            claim.widen(column.seen, feature, widening);
        }
        let (first, registers) = (&points[self.members[0]], &widening.vocabulary.registers);
        let mut varying: Vec<usize> =
            (0..widening.vocabulary.related).filter(|&it| self.columns[it].signature != 0).collect();
        if widening.vocabulary.has_long_history && self.members.len() < points.len() {
            varying.retain(|&feature| !registers.get(feature).is_some_and(|it| it.word.bits == 1 && it.is_copy));
        }
        varying.sort_by_key(|&feature| self.columns[feature].seen.hi.abs_diff(self.columns[feature].seen.lo));
        let (mut sums, mut leaders, mut by_signature) = (Vec::new(), Vec::new(), FxHashMap::default());
        for feature in varying {
            let signature = self.columns[feature].signature;
            let leader = *by_signature.entry(signature.min(signature.wrapping_neg())).or_insert(feature);
            if leader == feature {
                leaders.push(feature);
            } else {
                sums.push(vec![
                    (feature, 1),
                    (leader, if self.columns[leader].signature == signature { -1 } else { 1 }),
                ]);
            }
        }
        let buffers_matter = self.members.len() == points.len() || widening.patience > 0;
        let is_long = leaders.len() > MANY_LEADERS;
        let is_left_out =
            |it: &&Role| it.is_control_flag() || it.is_control() && is_long || it.buffer.is_some() && !buffers_matter;
        leaders.retain(|&feature| !registers.get(feature).is_some_and(is_left_out));
        let mut span = Span::new(leaders.len());
        let is_cell = |feature: usize| registers.get(feature).is_some_and(|it| it.buffer.is_some());
        if (2..=max_rank).contains(&leaders.len()) && !leaders.iter().all(|&feature| is_cell(feature)) {
            // The latest points are the most varied.
            for &member in self.members[1..].iter().rev() {
                span.include(leaders.iter().map(|&feature| points[member][feature].wrapping_sub(first[feature])));
                if span.is_everything() {
                    break;
                }
            }
            // Few points satisfy many long equations by accident, and one among cells alone is of no use.
            let is_likely = |sum: &Vec<(usize, i128)>| {
                let has_evidence = sum.len() <= 3 || widening.patience > 0 || self.members.len() > 2 * span.rank() + 2;
                has_evidence && !sum.iter().all(|&(at, _)| is_cell(leaders[at]))
            };
            sums.extend(
                span.equations()
                    .filter(is_likely)
                    .map(|sum| sum.iter().map(|&(at, weight)| (leaders[at], weight)).collect()),
            );
        }
        let through_first = |weights: Vec<(usize, i128)>| {
            let subtract = |rest: i128, &(at, weight): &(usize, i128)| rest.checked_sub(first[at].checked_mul(weight)?);
            Some(Equation { offset: weights.iter().try_fold(0, subtract)?, weights })
        };
        self.equations = sums.into_iter().filter_map(through_first).collect();
        self.defined = vec![false; first.len()];
        self.equations.iter().filter(|it| it.weights.len() == 2).for_each(|it| self.defined[it.weights[0].0] = true);
        span.work + 500 + 20 * first.len() as u64
    }

    /// The largest number that divides all distances between values of the feature.
    pub fn stride(&self, points: &[Vec<i128>], feature: usize) -> i128 {
        let first = points[self.members[0]][feature];
        let step = |stride, &member: &usize| Some(gcd(stride, points[member][feature] - first)).filter(|&it| it != 1);
        self.members.iter().try_fold(0, step).unwrap_or(1)
    }
}

impl Claim {
    fn widen(&mut self, seen: Range, feature: usize, widening: &Widening) {
        if seen.within(self.bounds) {
            return;
        }
        let Vocabulary { blank, features, registers, slots, .. } = widening.vocabulary;
        let limit = blank.terms.range(features[feature]);
        let own = registers.get(feature).filter(|_| widening.patience == 0).map_or(&[][..], |it| &it.thresholds);
        let patience = if feature < registers.len() { widening.patience } else { 0 };
        let of_float = slots.get(feature).and_then(|&slot| widening.floats.widened(slot, seen, own, self.widenings));
        let widened = of_float.unwrap_or_else(|| match self.widenings.checked_sub(patience) {
            None => seen,
            Some(_) if seen.hi.abs_diff(seen.lo) < EXACT_VALUES => seen,
            Some(jumps) => {
                let skipped = (1usize << (2 * jumps.saturating_sub(CAREFUL_WIDENINGS)).min(30)) - 1;
                let below =
                    |all: &[i128]| Some(all[all.partition_point(|&it| it <= seen.lo).checked_sub(1 + skipped)?]);
                let above = |all: &[i128]| all.get(all.partition_point(|&it| it < seen.hi) + skipped).copied();
                // Most counts stop at 0.
                let lo = below(own).filter(|&lo| seen.lo < 0 || lo >= 0);
                let hi = above(own).filter(|&hi| seen.hi > 0 || hi <= 0);
                let (lo, hi) = (lo.or_else(|| below(widening.thresholds)), hi.or_else(|| above(widening.thresholds)));
                let halfway = Range { lo: -HEADROOM, hi: HEADROOM };
                let limit = halfway
                    .intersect(limit)
                    .filter(|&it| seen.within(it) && feature < registers.len())
                    .unwrap_or(limit);
                Range { lo: lo.map_or(limit.lo, |lo| lo.max(limit.lo)), hi: hi.map_or(limit.hi, |hi| hi.min(limit.hi)) }
            }
        });
        // An end that was not exceeded stays where it is.
        if seen.lo < self.bounds.lo {
            self.bounds.lo = widened.lo;
        }
        if seen.hi > self.bounds.hi {
            self.bounds.hi = widened.hi;
        }
        self.widenings = (self.widenings + 1).min(100);
    }
}
