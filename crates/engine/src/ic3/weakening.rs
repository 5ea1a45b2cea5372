//! Guesses at larger cubes of inequalities, from what earlier lemmas looked like.
//!
//! Projection only yields sums that the system computes. New ones come from adding up the inequalities of a cube, as in
//! a Farkas combination: `a >= n` and `b >= 1` become `a + b > n`. And where lemmas differ only in their bounds, IC3 is
//! counting, so a bound leaps ahead.

use super::encoding::Literal;
use rustc_hash::FxHashMap;

/// With more inequalities in a cube there are too many pairs to try.
const MAX_COMBINED: usize = 6;
/// After so many lemmas of one shape, their bounds leap.
const REPETITIONS: u32 = 4;
/// A bound that is nearer to the initial value does not leap, since few lemmas lie between them.
const FAR: u128 = 64;

/// A feature, and whether it is bounded from below.
type Side = (usize, bool);

#[derive(Default)]
pub struct Weakening {
    /// For each pair of sides, the limits that they had when they were last in a lemma together.
    limits: FxHashMap<[Side; 2], [i128; 2]>,
    /// How often each list of sides has come up.
    shapes: FxHashMap<Vec<Side>, u32>,
}

fn side(literal: &Literal) -> Side {
    (literal.feature, literal.is_lower)
}

impl Weakening {
    /// Weighted literals, each list of which may be replaced by its sum.
    pub fn sums(&mut self, numbers: &[Literal]) -> Vec<Vec<(Literal, i128)>> {
        if numbers.len() > MAX_COMBINED {
            return Vec::new();
        }
        let mut sums: Vec<Vec<(Literal, i128)>> = Vec::new();
        sums.extend((numbers.len() > 2).then(|| numbers.iter().map(|&literal| (literal, 1)).collect()));
        for (index, &b) in numbers.iter().enumerate() {
            for &a in &numbers[..index] {
                // Where one bound has tightened and the other has loosened, more lemmas are likely to follow on that line.
                let limits = [a, b].map(|it| if it.is_lower { -it.bound } else { it.bound });
                let earlier = self.limits.insert([&a, &b].map(side), limits).unwrap_or(limits);
                let (a_moved, b_moved) = (limits[0] - earlier[0], limits[1] - earlier[1]);
                if a_moved.signum() * b_moved.signum() < 0 && a_moved != -b_moved {
                    sums.push(vec![(a, b_moved.abs()), (b, a_moved.abs())]);
                }
                sums.push(vec![(a, 1), (b, 1)]);
            }
        }
        sums
    }

    /// Literals with weaker ones that may replace them. `initial` has the features' values at the start, which a far
    /// bound moves toward.
    pub fn leaps(&mut self, cube: &[Literal], initial: &[i128]) -> Vec<(Literal, Literal)> {
        let count = self.shapes.entry(cube.iter().map(side).collect()).or_default();
        *count += 1;
        let is_far = |it: &&Literal| !it.holds(initial[it.feature]) && it.bound.abs_diff(initial[it.feature]) > FAR;
        let leap = |&literal: &Literal, bits: u32| {
            let distance = literal.bound - initial[literal.feature];
            let nearer = (distance.abs() >> bits).max(1) * distance.signum();
            (literal, Literal { bound: initial[literal.feature] + nearer, ..literal })
        };
        let far = cube.iter().filter(is_far).filter(|_| *count > REPETITIONS);
        far.flat_map(|literal| [leap(literal, 8), leap(literal, 1)]).collect()
    }
}
