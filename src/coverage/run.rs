//! The inputs of a run by name, so that it can be repeated on another obligation or on a mutant.

use crate::ir::{Trace, Var};
use crate::obligation::{Expansion, Step};
use rustc_hash::FxHashMap;

/// The name of a variable, and how many before it have the same.
pub type Key = (String, usize);

pub fn keys(step: &Step, variables: impl Iterator<Item = Var>) -> Vec<Key> {
    let mut counts = FxHashMap::default();
    let key = |name| (String::from(name), *counts.entry(name).and_modify(|count| *count += 1).or_insert(0));
    variables.map(|var| step.name(var)).map(key).collect()
}

/// For each input of its system.
pub fn input_keys(expansion: &Expansion) -> Vec<Key> {
    keys(&expansion.step, expansion.step.choices())
}

pub struct NamedRun {
    columns: FxHashMap<Key, usize>,
    trace: Trace,
}

impl NamedRun {
    pub fn new(expansion: &Expansion, trace: Trace) -> NamedRun {
        NamedRun { columns: input_keys(expansion).into_iter().zip(0..).collect(), trace }
    }

    /// Another run of the same system.
    pub fn with_trace(&self, trace: Trace) -> NamedRun {
        NamedRun { columns: self.columns.clone(), trace }
    }

    pub fn length(&self) -> usize {
        self.trace.steps.len()
    }

    /// For each step, the values of these inputs. One that it does not know is 0.
    pub fn rows(&self, inputs: &[Key]) -> impl Iterator<Item = Vec<i128>> {
        let columns: Vec<_> = inputs.iter().map(|key| self.columns.get(key).copied()).collect();
        self.trace.steps.iter().map(move |row| columns.iter().map(|column| column.map_or(0, |it| row[it])).collect())
    }
}
