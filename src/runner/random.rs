//! Seeded inputs for a simulation. Uniform ones would release most contracts in step 1 and never meet a threshold,
//! so these stay steady, favour the model's own constants, and are drawn again if they would release a contract.

use super::execute::Stimulus;
use crate::ir::{Range, Terms};
use crate::obligation::Signal;

/// How many rows are drawn for one step before one is taken that releases a contract.
const ATTEMPTS: usize = 200;

#[derive(Clone)]
pub struct RandomInputs {
    rng: fastrand::Rng,
    ranges: Vec<Range>,
    constants: Vec<i128>,
    previous: Vec<i128>,
    steps: usize,
}

impl RandomInputs {
    /// The constants are drawn from `terms`.
    pub fn new(signals: &[&Signal], terms: &Terms, seed: u64, steps: usize) -> RandomInputs {
        let mut constants: Vec<_> = terms.all().filter_map(|term| terms.value(term)).collect();
        constants.sort_unstable();
        let (rng, ranges) = (fastrand::Rng::with_seed(seed), signals.iter().map(|signal| signal.ty.values()).collect());
        RandomInputs { rng, ranges, constants, previous: vec![0; signals.len()], steps }
    }

    fn draw(&mut self, index: usize) -> i128 {
        let (range, rng) = (self.ranges[index], &mut self.rng);
        let [a, b] = [(); 2].map(|()| self.constants[rng.usize(..self.constants.len())]);
        let value = match rng.u8(..8) {
            _ if range.hi - range.lo < 16 => None,
            0..=2 => Some(a.saturating_add(rng.i128(-1..=1))),
            3..=4 => Some(rng.i128(a.min(b)..=a.max(b))),
            5 => Some(self.previous[index] + rng.i128(-3..=3)),
            6 => Some(rng.i128(-10..=10)),
            _ => None,
        };
        value.filter(|&value| range.contains(value)).unwrap_or_else(|| rng.i128(range.lo..=range.hi))
    }
}

impl Stimulus for RandomInputs {
    fn row(&mut self, index: usize, acceptable: &mut dyn FnMut(&[i128]) -> bool) -> Option<Vec<i128>> {
        if index >= self.steps {
            return None;
        }
        let mut row = self.previous.clone();
        for attempt in 0..ATTEMPTS {
            // With many constrained inputs, only a row that changes few of them has a chance.
            let odds = if attempt < ATTEMPTS / 4 { 2 } else { row.len().max(2) };
            for (input, value) in row.iter_mut().enumerate() {
                *value = if self.rng.usize(..odds) == 0 { self.draw(input) } else { self.previous[input] };
            }
            if acceptable(&row) {
                break;
            }
        }
        self.previous.clone_from(&row);
        Some(row)
    }
}
