//! The linear equations that a set of points satisfies: their affine hull, as in Karr, "Affine Relationships Among
//! Variables of a Program" (1976).
//!
//! Gaussian elimination runs modulo a prime, so that numbers do not grow, and rational reconstruction recovers the
//! small factors.

use crate::gcd;

const PRIME: u64 = (1 << 61) - 1;
/// An equation with larger numbers is taken for an accident of too few points.
const MAX_NUMERATOR: i128 = 1 << 32;
const MAX_DENOMINATOR: i128 = 1 << 12;

/// The space that some vectors span, in reduced row echelon form.
pub struct Span {
    /// Each row is 1 at its pivot and 0 at the others; only the other columns are kept up to date.
    rows: Vec<(usize, Vec<u64>)>,
    /// The columns that are no pivot, in order.
    dependent: Vec<usize>,
    pub work: u64,
}

impl Span {
    pub fn new(columns: usize) -> Span {
        Span { rows: Vec::new(), dependent: (0..columns).collect(), work: 0 }
    }

    pub fn rank(&self) -> usize {
        self.rows.len()
    }

    pub fn is_everything(&self) -> bool {
        self.dependent.is_empty()
    }

    pub fn include(&mut self, vector: impl Iterator<Item = i128>) {
        let mut vector: Vec<u64> = vector.map(|value| value.rem_euclid(PRIME.into()) as u64).collect();
        self.work += (10 * vector.len() + 6 * self.rows.len() * self.dependent.len()) as u64;
        for (pivot, row) in &self.rows {
            subtract(&mut vector, *pivot, row, &self.dependent);
        }
        let Some(place) = self.dependent.iter().position(|&column| vector[column] != 0) else { return };
        let pivot = self.dependent.remove(place);
        let scale = inverse(vector[pivot]);
        self.dependent.iter().for_each(|&column| vector[column] = multiply(vector[column], scale));
        for (_, row) in &mut self.rows {
            subtract(row, pivot, &vector, &self.dependent);
        }
        self.rows.push((pivot, vector));
    }

    /// Weighted columns that add up to 0 in every vector. The first is the latest, and is in no other equation.
    pub fn equations(&self) -> impl Iterator<Item = Vec<(usize, i128)>> {
        self.dependent.iter().filter_map(|&column| {
            let used = self.rows.iter().filter(|(_, row)| row[column] != 0);
            let parts: Vec<_> =
                used.map(|(pivot, row)| Some((*pivot, fraction(row[column])?))).collect::<Option<_>>()?;
            let common = parts.iter().try_fold(1, |common, &(_, (_, denominator))| {
                Some(common / gcd(common, denominator) * denominator).filter(|&common| common <= MAX_DENOMINATOR)
            })?;
            let weights = parts.iter().map(|&(pivot, (above, below))| (pivot, -above * (common / below)));
            Some([(column, common)].into_iter().chain(weights).collect())
        })
    }
}

/// Takes from `vector` the multiple of `row` that clears its `pivot`.
fn subtract(vector: &mut [u64], pivot: usize, row: &[u64], columns: &[usize]) {
    let factor = vector[pivot];
    if factor != 0 {
        columns
            .iter()
            .for_each(|&column| vector[column] = reduce(vector[column] + multiply(PRIME - factor, row[column])));
    }
}

fn reduce(value: u64) -> u64 {
    if value >= PRIME { value - PRIME } else { value }
}

fn multiply(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    reduce((product as u64 & PRIME) + (product >> 61) as u64)
}

/// By Fermat's little theorem.
fn inverse(value: u64) -> u64 {
    let step = |power, bit: u32| {
        let square = multiply(power, power);
        if (PRIME - 2) >> bit & 1 == 1 { multiply(square, value) } else { square }
    };
    (0..61).rev().fold(1, step)
}

/// The small fraction that is congruent to `residue`, by the extended Euclidean algorithm.
fn fraction(residue: u64) -> Option<(i128, i128)> {
    let (mut earlier, mut later) = ((i128::from(PRIME), 0), (i128::from(residue), 1i128));
    while later.0 > MAX_NUMERATOR {
        let quotient = earlier.0 / later.0;
        (earlier, later) = (later, (earlier.0 - quotient * later.0, earlier.1 - quotient * later.1));
    }
    (later.1.abs() <= MAX_DENOMINATOR).then(|| (later.0 * later.1.signum(), later.1.abs()))
}
