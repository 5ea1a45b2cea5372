//! How far the built-in checker came with an obligation that it did not decide, and where its time went.

use super::{Message, Place};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    /// No run of up to this many steps is a violation.
    pub safe_steps: usize,
    /// No run fails one of these before it fails an open one.
    pub proved: Vec<Check>,
    pub open: Vec<Check>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    /// What its failure would mean.
    pub failure: String,
    pub place: Place,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
}

/// One step that fails a check, from a state that no run is known to reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    /// Its help says how to exclude the state.
    pub cause: Message,
    /// The values that the failure depends on: those before the step, and its inputs.
    pub state: Vec<NamedValue>,
    pub inputs: Vec<NamedValue>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamedValue {
    pub name: String,
    /// As a model spells it.
    pub value: String,
}

/// A stage of the built-in checker, or a part of the work around it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work {
    pub part: String,
    pub seconds: f64,
    /// For a stage, its counted work, which is the same on every machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticks: Option<u64>,
}
