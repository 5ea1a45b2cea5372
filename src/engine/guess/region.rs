//! What all known states that satisfy one condition have in common.

use super::affine::Span;
use crate::engine::concrete::Tape;
use crate::engine::gcd;
use crate::ir::Range;
use rustc_hash::FxHashMap;

/// After so many widenings a bound skips landmarks, twice as many each time.
const CAREFUL_WIDENINGS: u8 = 3;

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
    /// Indices of points.
    pub members: Vec<usize>,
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
    pub tape: &'a Tape<'a>,
    /// For each feature, all values that it can have.
    pub limits: &'a [Range],
    /// How often a bound just follows the points before it jumps to a landmark.
    pub patience: u8,
}

impl Region {
    pub fn new(point: &[i128]) -> Region {
        Region {
            members: Vec::new(),
            columns: point.iter().map(|&value| Column { seen: Range::point(value), signature: 0 }).collect(),
            claims: point.iter().map(|&value| Claim { bounds: Range::point(value), widenings: 0 }).collect(),
            equations: Vec::new(),
            defined: Vec::new(),
            summarised: 0,
        }
    }

    /// `weight` is random and odd.
    pub fn include(&mut self, points: &[Vec<i128>], index: usize, weight: u64) {
        self.members.push(index);
        for ((column, &value), &first) in self.columns.iter_mut().zip(&points[index]).zip(&points[self.members[0]]) {
            if value != first {
                column.seen = column.seen.hull(Range::point(value));
                let distance = value.wrapping_sub(first) as u64;
                column.signature = column.signature.wrapping_add(distance.wrapping_mul(weight));
            }
        }
    }

    /// Brings the claims and equations up to date, and returns the ticks. Equations are among the registers.
    /// They relate more than two only if at most `max_rank` differ, and then no modes.
    pub fn summarise(&mut self, points: &[Vec<i128>], widening: &Widening, max_rank: usize) -> u64 {
        if std::mem::replace(&mut self.summarised, self.members.len()) == self.members.len() {
            return 0;
        }
        for (feature, (claim, column)) in self.claims.iter_mut().zip(&self.columns).enumerate() {
            claim.widen(column.seen, feature, widening);
        }
        let (first, registers) = (&points[self.members[0]], &widening.tape.registers);
        let mut varying: Vec<usize> =
            (0..registers.len()).filter(|&it| self.columns[it].seen.value().is_none()).collect();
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
        leaders.retain(|&feature| registers[feature].word.bits > 1 || !registers[feature].is_control());
        let mut span = Span::new(leaders.len());
        if (2..=max_rank).contains(&leaders.len()) {
            // The latest points are the most varied.
            for &member in self.members[1..].iter().rev() {
                span.include(leaders.iter().map(|&feature| points[member][feature].wrapping_sub(first[feature])));
                if span.is_everything() {
                    break;
                }
            }
            // Few points satisfy many long equations by accident.
            let is_likely =
                |sum: &Vec<_>| sum.len() <= 3 || widening.patience > 0 || self.members.len() > 2 * span.rank() + 2;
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
        let (limit, tape) = (widening.limits[feature], widening.tape);
        let own = tape.registers.get(feature).filter(|_| widening.patience == 0).map_or(&[][..], |it| &it.landmarks);
        let widened = match self.widenings.checked_sub(widening.patience) {
            None => seen,
            Some(_) if seen.hi.abs_diff(seen.lo) < EXACT_VALUES => seen,
            Some(jumps) => {
                let skipped = (1usize << (2 * jumps.saturating_sub(CAREFUL_WIDENINGS)).min(30)) - 1;
                let below =
                    |all: &[i128]| Some(all[all.partition_point(|&it| it <= seen.lo).checked_sub(1 + skipped)?]);
                let above = |all: &[i128]| all.get(all.partition_point(|&it| it < seen.hi) + skipped).copied();
                // The ends of a word are compared with only to exclude an overflow. Most counts stop at 0.
                let lo = below(own).filter(|&lo| lo > limit.lo + 1 && (seen.lo < 0 || lo >= 0));
                let hi = above(own).filter(|&hi| hi < limit.hi - 1 && (seen.hi > 0 || hi <= 0));
                Range {
                    lo: lo.or_else(|| below(&tape.landmarks)).map_or(limit.lo, |lo| lo.max(limit.lo)),
                    hi: hi.or_else(|| above(&tape.landmarks)).map_or(limit.hi, |hi| hi.min(limit.hi)),
                }
            }
        };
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
