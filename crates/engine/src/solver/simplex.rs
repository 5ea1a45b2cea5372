//! The simplex method as SMT solvers use it: Dutertre and de Moura, "A Fast Linear-Arithmetic Solver for DPLL(T)"
//! (2006).
//!
//! It decides whether bounds on linear forms have a rational solution. Each row of the tableau gives a basic unknown in
//! terms of the others, which always have integer values within their bounds. A basic unknown that is out of bounds is
//! pivoted against one that has room; if there is none, the bounds of its row are a conflict.
//!
//! Only sums with an asserted bound keep a row, so a pivot costs nothing for the branches that a query does not take.
//! Rows have integer factors and one denominator, so no fractions are stored. An overflow ends the search without an
//! answer.

use crate::gcd;
use batsat::Lit;
use cagen_ir::Range;
use std::collections::BTreeSet;

/// After this many pivots in one check, Bland's rule takes over, which cannot cycle.
const GREEDY_PIVOTS: u32 = 100;
const TICKS_PER_ENTRY: u64 = 14;

pub type Unknown = usize;
/// Sorted by unknown, with factors other than 0.
pub type Entries = Vec<(Unknown, i128)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Lower,
    Upper,
}

#[derive(Clone, Copy)]
struct Bound {
    value: i128,
    reason: Lit,
}

pub enum Failure {
    /// The reasons of bounds that exclude each other, each with a weight. The weighted sum of the bounds is absurd.
    Conflict(Vec<(Lit, i128)>),
    OutOfTicks,
    Overflow,
}

struct Column {
    bounds: [Bound; 2],
    /// For a basic unknown, the numerator.
    value: i128,
    /// The sum that it stands for, if any, and how many asserted bounds it has.
    definition: Option<Entries>,
    asserted: u32,
    /// It has no row until a bound on it is asserted.
    is_dormant: bool,
    /// Its own row, if it is basic.
    row: Option<usize>,
    /// The rows that mention it, and some that no longer do.
    mentions: Vec<usize>,
    /// Its value at one arbitrary point, modulo 2^64. Every true row holds there.
    probe: u64,
}

impl Column {
    /// Whether it is a sum that is within its bounds whenever its terms are.
    fn is_idle(&self) -> bool {
        self.definition.is_some() && self.asserted == 0
    }
}

/// `denominator * basic = entries`.
struct Row {
    basic: Unknown,
    denominator: i128,
    entries: Entries,
}

#[derive(Default)]
pub struct Simplex {
    columns: Vec<Column>,
    rows: Vec<Row>,
    free_rows: Vec<usize>,
    /// Basic unknowns that may be out of bounds.
    suspects: BTreeSet<Unknown>,
    replaced: Vec<(Unknown, Side, Bound)>,
    /// Ticks that have not been charged yet.
    pub work: u64,
}

impl Simplex {
    /// `always` is the literal that is true.
    pub fn unknown(&mut self, range: Range, always: Lit) -> Unknown {
        let bounds = [range.lo, range.hi].map(|value| Bound { value, reason: always });
        let probe = fastrand::Rng::with_seed(self.columns.len() as u64).u64(..);
        self.columns.push(Column {
            bounds,
            value: 0.clamp(range.lo, range.hi),
            definition: None,
            asserted: 0,
            is_dormant: false,
            row: None,
            mentions: Vec::new(),
            probe,
        });
        self.columns.len() - 1
    }

    /// A new unknown that equals the sum, whose terms are not sums themselves and keep it within `range`.
    pub fn define(&mut self, sum: &Entries, range: Range, always: Lit) -> Unknown {
        let (unknown, probe) = (self.unknown(range, always), self.probe(sum));
        let column = &mut self.columns[unknown];
        (column.definition, column.is_dormant, column.probe) = (Some(sum.clone()), true, probe);
        unknown
    }

    /// Gives a dormant sum its row.
    fn wake(&mut self, basic: Unknown) -> Option<()> {
        let sum = self.columns[basic].definition.as_ref().expect("only a sum is dormant");
        let mut row = Row { basic, denominator: 1, entries: sum.clone() };
        for &(unknown, _) in sum {
            if let Some(index) = self.columns[unknown].row {
                self.work += row.substitute(&self.rows[index], |_| ())?;
            }
        }
        self.work += TICKS_PER_ENTRY * (row.entries.len() as u64 + 4);
        let index = self.free_rows.pop().unwrap_or(self.rows.len());
        row.entries.iter().for_each(|&(unknown, _)| self.columns[unknown].mentions.push(index));
        match self.rows.get_mut(index) {
            Some(free) => *free = row,
            None => self.rows.push(row),
        }
        (self.columns[basic].row, self.columns[basic].is_dormant) = (Some(index), false);
        self.evaluate(index)
    }

    pub fn count(&self) -> usize {
        self.columns.len()
    }

    pub fn bounds(&self, unknown: Unknown) -> Range {
        let [lo, hi] = self.columns[unknown].bounds.map(|bound| bound.value);
        Range { lo, hi }
    }

    /// The value rounded down, and whether that is exact.
    pub fn value(&self, unknown: Unknown) -> (i128, bool) {
        let column = &self.columns[unknown];
        match column.row.map_or(1, |row| self.rows[row].denominator) {
            1 => (column.value, true),
            denominator => (column.value.div_euclid(denominator), column.value % denominator == 0),
        }
    }

    /// Sums with a fractional value, each with that value rounded down. Where `2x - 2y + z` is tight, branching on `x`
    /// and `y` may drift without end, while one branch on `x - y` settles it.
    pub fn fractional_parts(&self) -> impl Iterator<Item = (Entries, i128)> {
        let whole = |unknown| Some(self.value(unknown)).filter(|it| it.1).map(|it| it.0);
        let asserted = self.columns.iter().enumerate().filter(|(_, column)| column.asserted > 0 && !column.is_dormant);
        asserted.filter_map(move |(unknown, column)| {
            let (sum, total) = (column.definition.as_ref()?, whole(unknown)?);
            let divisor = sum.iter().filter(|it| whole(it.0).is_none()).fold(0, |divisor, it| gcd(divisor, it.1));
            let (part, rest): (Entries, Entries) =
                (divisor > 1).then(|| sum.iter().partition(|it| it.1 % divisor == 0))?;
            let left = rest.iter().try_fold(total, |left, it| left.checked_sub(multiply(it.1, whole(it.0)?)?))?;
            let divided = || part.iter().map(|&(unknown, factor)| (unknown, factor / divisor)).collect();
            (part.len() > 1 && left % divisor != 0).then(|| (divided(), left.div_euclid(divisor)))
        })
    }

    /// A point to [`Simplex::retract`] to.
    pub fn mark(&self) -> usize {
        self.replaced.len()
    }

    pub fn retract(&mut self, mark: usize) {
        for (unknown, side, bound) in self.replaced.drain(mark..).rev() {
            self.columns[unknown].bounds[side as usize] = bound;
            self.columns[unknown].asserted -= 1;
        }
    }

    pub fn assert(&mut self, unknown: Unknown, side: Side, value: i128, reason: Lit) -> Result<(), Failure> {
        let column = &mut self.columns[unknown];
        let (same, opposite) = (column.bounds[side as usize], column.bounds[1 - side as usize]);
        let beyond = |old: i128| if side == Side::Lower { value > old } else { value < old };
        self.work += TICKS_PER_ENTRY;
        if !beyond(same.value) {
            return Ok(());
        }
        if beyond(opposite.value) {
            return Err(Failure::Conflict(vec![(reason, 1), (opposite.reason, 1)]));
        }
        self.replaced.push((unknown, side, same));
        column.bounds[side as usize] = Bound { value, reason };
        column.asserted += 1;
        if column.is_dormant {
            self.wake(unknown).ok_or(Failure::Overflow)?;
        } else if column.row.is_some() {
            self.suspects.insert(unknown);
        } else if beyond(column.value) {
            self.move_to(unknown, value).ok_or(Failure::Overflow)?;
        }
        Ok(())
    }

    /// Pivots until all unknowns are within their bounds, or until `work` exceeds `max_work`.
    pub fn check(&mut self, max_work: u64) -> Result<(), Failure> {
        let mut pivots = 0;
        while let Some(&basic) = self.suspects.first() {
            let Some((index, side)) = self.violation(basic) else {
                self.suspects.pop_first();
                continue;
            };
            if self.work > max_work {
                return Err(Failure::OutOfTicks);
            }
            let row = &self.rows[index];
            let limit = |&(unknown, factor): &(Unknown, i128)| {
                self.columns[unknown].bounds[usize::from((factor > 0) == (side == Side::Lower))]
            };
            let mut movable = row.entries.iter().filter(|entry| self.columns[entry.0].value != limit(entry).value);
            let cost = |entry: &&(Unknown, i128)| (entry.1.abs() != 1, self.columns[entry.0].mentions.len());
            let violated = self.columns[basic].bounds[side as usize];
            match if pivots < GREEDY_PIVOTS { movable.min_by_key(cost) } else { movable.next() } {
                Some(&(entering, _)) => self.pivot(index, entering, violated.value).ok_or(Failure::Overflow)?,
                None => {
                    let holds = self.probe(&row.entries) == self.probe(&[(basic, row.denominator)]);
                    assert!(holds, "a refutation rests on a row that follows from the definitions");
                    let reasons = row.entries.iter().map(|entry| (limit(entry).reason, entry.1.abs()));
                    return Err(Failure::Conflict(reasons.chain([(violated.reason, row.denominator)]).collect()));
                }
            }
            pivots += 1;
        }
        Ok(())
    }

    fn probe(&self, sum: &[(Unknown, i128)]) -> u64 {
        let part = |&(unknown, factor): &(Unknown, i128)| self.columns[unknown].probe.wrapping_mul(factor as u64);
        sum.iter().map(part).fold(0, u64::wrapping_add)
    }

    /// The row of a basic unknown, and the side on which it is out of bounds.
    fn violation(&self, unknown: Unknown) -> Option<(usize, Side)> {
        let (column, Range { lo, hi }) = (&self.columns[unknown], self.bounds(unknown));
        let row = column.row.filter(|_| !column.is_idle())?;
        match self.value(unknown) {
            (floor, _) if floor < lo => Some((row, Side::Lower)),
            (floor, exact) if floor > hi || floor == hi && !exact => Some((row, Side::Upper)),
            _ => None,
        }
    }

    fn move_to(&mut self, unknown: Unknown, value: i128) -> Option<()> {
        let change = value.checked_sub(std::mem::replace(&mut self.columns[unknown].value, value))?;
        let mentions = self.take_mentions(unknown);
        for &index in &mentions {
            let row = &self.rows[index];
            let numerator = &mut self.columns[row.basic].value;
            *numerator = numerator.checked_add(multiply(row.factor(unknown)?, change)?)?;
            self.suspect(row.basic);
        }
        self.columns[unknown].mentions = mentions;
        Some(())
    }

    fn suspect(&mut self, basic: Unknown) {
        if self.violation(basic).is_some() {
            self.suspects.insert(basic);
        }
    }

    /// The rows that mention the unknown. Those of idle sums are dropped, which is cheaper than updating them.
    fn take_mentions(&mut self, unknown: Unknown) -> Vec<usize> {
        let mut mentions = std::mem::take(&mut self.columns[unknown].mentions);
        self.work += 4 * TICKS_PER_ENTRY * (mentions.len() as u64 + 1);
        mentions.sort_unstable();
        mentions.dedup();
        mentions.retain(|&index| {
            let row = &mut self.rows[index];
            let basic = &mut self.columns[row.basic];
            if row.factor(unknown).is_some() && basic.is_idle() {
                (basic.row, basic.is_dormant) = (None, true);
                row.entries.clear();
                self.free_rows.push(index);
            }
            row.factor(unknown).is_some()
        });
        mentions
    }

    fn evaluate(&mut self, index: usize) -> Option<()> {
        let row = &self.rows[index];
        let add = |sum: i128, &(unknown, factor): &(Unknown, i128)| {
            sum.checked_add(multiply(factor, self.columns[unknown].value)?)
        };
        self.columns[row.basic].value = row.entries.iter().try_fold(0, add)?;
        self.suspect(row.basic);
        Some(())
    }

    /// Makes `entering` the basic unknown of the row, and leaves the former one at `value`.
    fn pivot(&mut self, index: usize, entering: Unknown, value: i128) -> Option<()> {
        let users = self.take_mentions(entering);
        let old = &mut self.rows[index];
        let (leaving, factor) = (old.basic, old.factor(entering)?);
        let mut entries = std::mem::take(&mut old.entries);
        entries.retain(|entry| entry.0 != entering);
        entries.insert(entries.partition_point(|entry| entry.0 < leaving), (leaving, -old.denominator));
        entries.iter_mut().for_each(|entry| entry.1 *= -factor.signum());
        let solved = Row { basic: entering, denominator: factor.abs(), entries };
        let column = &mut self.columns[leaving];
        (column.row, column.value, column.mentions) = (None, value, vec![index]);
        self.columns[entering].row = Some(index);
        for user in users.into_iter().filter(|&user| user != index) {
            self.work += self.rows[user].substitute(&solved, |new| self.columns[new].mentions.push(user))?;
            self.evaluate(user)?;
        }
        self.rows[index] = solved;
        self.evaluate(index)
    }
}

impl Row {
    fn factor(&self, unknown: Unknown) -> Option<i128> {
        self.entries.binary_search_by_key(&unknown, |entry| entry.0).ok().map(|at| self.entries[at].1)
    }

    /// Replaces the basic unknown of `solved`, reports the unknowns that this brings in, and returns the ticks.
    fn substitute(&mut self, solved: &Row, mut brought_in: impl FnMut(Unknown)) -> Option<u64> {
        let factor = self.factor(solved.basic)?;
        let (own, other) = match gcd(solved.denominator, factor) {
            1 => (solved.denominator, factor),
            common => (solved.denominator / common, factor / common),
        };
        let mut merged = Entries::with_capacity(self.entries.len() + solved.entries.len());
        let mut kept = self.entries.iter().filter(|entry| entry.0 != solved.basic).peekable();
        for &(unknown, factor) in &solved.entries {
            while let Some(&(earlier, factor)) = kept.next_if(|entry| entry.0 < unknown) {
                merged.push((earlier, multiply(factor, own)?));
            }
            let mut sum = multiply(factor, other)?;
            match kept.next_if(|entry| entry.0 == unknown) {
                Some(entry) => sum = sum.checked_add(multiply(entry.1, own)?).filter(|&sum| sum != i128::MIN)?,
                None => brought_in(unknown),
            }
            merged.extend((sum != 0).then_some((unknown, sum)));
        }
        for &(unknown, factor) in kept {
            merged.push((unknown, multiply(factor, own)?));
        }
        self.denominator = multiply(self.denominator, own)?;
        let common = merged.iter().fold(self.denominator, |common, entry| gcd(common, entry.1));
        if common > 1 {
            merged.iter_mut().for_each(|entry| entry.1 /= common);
            self.denominator /= common;
        }
        self.entries = merged;
        Some(TICKS_PER_ENTRY * (self.entries.len() as u64 + 6))
    }
}

/// A product that can be negated.
fn multiply(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b).filter(|&product| product != i128::MIN),
    }
}
