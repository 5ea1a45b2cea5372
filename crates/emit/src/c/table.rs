//! The values of a test program, small enough for a chip: equal steps share a row, and numbers are no wider than needed.

use super::replay::initialisers;
use cagen_ir::Word;
use minijinja::{Value, context};

/// For the template `test.c`, from one row for each step.
pub fn packed(steps: &[Vec<i128>]) -> Value {
    let groups: Vec<_> = steps.chunk_by(|a, b| a == b).collect();
    let longest = groups.iter().map(|group| group.len()).max().unwrap_or(0);
    let fits = |bits: &u8| steps.iter().flatten().all(|&value| Word::signed(*bits).range().contains(value));
    let row =
        |group: &&[Vec<i128>]| context! { steps => group.len(), values => initialisers(group[0].iter().copied()) };
    context! {
        steps => steps.len(),
        width => steps.first().map_or(0, Vec::len).max(1),
        count_bits => [8, 16].into_iter().find(|bits| longest >> bits == 0).unwrap_or(32),
        value_bits => [8, 16, 32].into_iter().find(fits).unwrap_or(64),
        rows => groups.iter().map(row).collect::<Vec<_>>(),
    }
}
