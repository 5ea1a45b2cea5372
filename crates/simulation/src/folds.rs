//! Puts a folded trace together from the rows of a log.

use super::cell::integer;
use cagen_ir::{FoldedTrace, MAX_STEPS, Misfit, Row};

#[derive(Default)]
pub struct Folds {
    trace: FoldedTrace,
    /// The present row. A single step joins the trace late, since a loop can ask for more answers while it runs.
    row: Option<Row>,
    /// How many of its inputs are not answers.
    given: usize,
}

impl Folds {
    /// The row has this in its cell for `repeats`, and a number that is `distance` above that of the last.
    pub fn begin_row(&mut self, values: &[i128], repeats: &str, distance: i128) -> Result<(), String> {
        if let Some(step) = self.row.take().filter(|row| row.period.is_none()) {
            self.trace.push(step).map_err(describe)?;
        }
        let count = |value: i128| usize::try_from(value).ok().filter(|it| (1..=MAX_STEPS).contains(it));
        let (mut steps, mut period) = (1, None);
        if !repeats.is_empty() {
            period = Some(integer(repeats).ok().and_then(count).ok_or(format!("`{repeats}` is no number of steps"))?);
            steps = count(distance).ok_or_else(|| describe(Misfit::Number))?;
        }
        self.given = values.len();
        self.row = Some(Row { step: self.trace.length() + steps, inputs: values.to_vec(), period });
        Ok(())
    }

    pub fn end_row(&mut self, answers: &[i128]) -> Result<(), String> {
        let Some(row) = &mut self.row else { return Ok(()) };
        row.inputs.splice(self.given.., answers.iter().copied());
        row.period.map_or(Ok(()), |_| self.trace.push(row.clone()).map_err(describe))
    }

    /// The trace, if the present row ends a repetition.
    pub fn repetition(&self) -> Option<&FoldedTrace> {
        self.row.as_ref()?.period.map(|_| &self.trace)
    }
}

fn describe(misfit: Misfit) -> String {
    match misfit {
        Misfit::Number => {
            format!("this step is not a whole number of rounds after the last, or lies beyond {MAX_STEPS}")
        }
        Misfit::Period => "the steps to repeat begin before the first, or among steps that are left out".to_owned(),
        Misfit::Drift => "an input cannot get to its value here by changing equally in each round".to_owned(),
    }
}
