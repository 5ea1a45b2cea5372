//! Refutes linear inequalities over the reals. A simplex method in floating point suggests multipliers, and their
//! weighted sum is then bounded safely: Neumaier and Shcherbina, "Safe Bounds in Linear and Mixed-Integer Linear
//! Programming" (2004). So no answer rests on the accuracy of the search.

use super::Causes;
use super::form::Form;

/// Smaller violations and pivots are taken for noise.
const TOLERANCE: f64 = 1e-13;
const PIVOTS_PER_ROW: usize = 4;

/// A value of the search. The unknowns come first, and then the scaled rows without their constants.
#[derive(Clone, Copy)]
struct Variable {
    /// For a row, its index.
    row: Option<usize>,
    value: f64,
    /// The least value is always -1.
    most: f64,
}

impl Variable {
    /// How far it is above its bounds, or below them if that is negative. A row is at least -1 once the unknowns fit.
    fn excess(self) -> f64 {
        let least = if self.row.is_some() { f64::NEG_INFINITY } else { -1.0 };
        (self.value - self.most).max(0.0) + (self.value - least).min(0.0)
    }

    /// By how much it can lower a sum in which it has this weight.
    fn room(self, weight: f64) -> f64 {
        (weight * (self.value - if weight > 0.0 { -1.0 } else { self.most })).max(0.0)
    }
}

/// Fails if the `rows` cannot all be at most 0. Adds the number of operations to `work`.
pub fn check(rows: &[Form], unknowns: usize, work: &mut u64) -> Result<(), Causes> {
    let refute = |sum: &Form| if sum.ends()[0] > 0.0 { Err(sum.causes) } else { Ok(()) };
    rows.iter().try_for_each(refute)?;
    let rows: Vec<&Form> = rows.iter().filter(|row| row.radius().is_normal() && row.ends()[1] > 0.0).collect();
    let (mut table, mut basic) = (Vec::new(), Vec::new());
    for (index, row) in rows.iter().enumerate() {
        let radius = row.radius();
        let mut weights: Vec<f64> = row.weights.iter().map(|weight| weight / radius).collect();
        weights.resize(unknowns, 0.0);
        table.push(weights);
        basic.push(Variable { row: Some(index), value: 0.0, most: (row.slack - row.centre) / radius });
    }
    let mut free = vec![Variable { row: None, value: 0.0, most: 1.0 }; unknowns];
    for _ in 0..PIVOTS_PER_ROW * rows.len() {
        *work += (rows.len() * unknowns) as u64;
        let Some(worst) = largest(basic.iter().map(|it| it.excess().abs()), TOLERANCE) else { break };
        let (excess, sign) = (basic[worst].excess(), basic[worst].excess().signum());
        let rooms = free.iter().zip(&table[worst]).map(|(it, weight)| it.room(sign * weight));
        if rooms.clone().sum::<f64>() < excess.abs() {
            let others = free.iter().zip(&table[worst]).map(|(it, weight)| (it.row, -sign * weight));
            let used = others.chain([(basic[worst].row, sign)]).filter(|&(_, multiplier)| multiplier > 0.0);
            let used = used.filter_map(|(row, multiplier)| Some((rows[row?], multiplier)));
            return refute(&used.fold(Form::default(), |sum, (row, it)| sum.plus(it / row.radius(), row)));
        }
        let Some(column) = largest(rooms, TOLERANCE) else { break };
        let step = -excess / table[worst][column];
        free[column].value += step;
        basic.iter_mut().zip(&table).for_each(|(it, weights)| it.value += weights[column] * step);
        std::mem::swap(&mut basic[worst], &mut free[column]);
        pivot(&mut table, worst, column);
    }
    Ok(())
}

fn largest(values: impl Iterator<Item = f64>, above: f64) -> Option<usize> {
    values.enumerate().filter(|it| it.1 > above).max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
}

/// Solves the row for the column's variable, and puts that into the other rows.
fn pivot(table: &mut [Vec<f64>], row: usize, column: usize) {
    let mut solved = std::mem::take(&mut table[row]);
    let divisor = -std::mem::replace(&mut solved[column], -1.0);
    solved.iter_mut().for_each(|weight| *weight /= divisor);
    for other in table.iter_mut().filter(|other| other.get(column).is_some_and(|&weight| weight != 0.0)) {
        let factor = std::mem::take(&mut other[column]);
        other.iter_mut().zip(&solved).for_each(|(own, weight)| *own += factor * weight);
    }
    table[row] = solved;
}
