//! What a verdict takes on trust about the C.

use super::terminal::list;
use super::{Place, remove_repeats};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Assumption {
    pub kind: Assumed,
    /// Of a function or a global.
    pub name: String,
    /// The part of the reactor's state that an uncalled function writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub global: Option<String>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Assumed {
    Stub,
    Contract,
    Range,
    Constant,
    Weak,
    UncalledWriter,
}

/// One line for each kind of assumption that there is, to follow the word "assumes".
pub fn assumption_lines(assumptions: &[Assumption]) -> Vec<String> {
    let kinds = [
        (Assumed::Stub, "that these stubs write only through their pointers"),
        (Assumed::Contract, "that these functions keep their contracts"),
        (Assumed::Range, "that these functions stay within their known ranges"),
        (Assumed::Constant, "that these globals never change"),
        (Assumed::Weak, "that no other file replaces these weak definitions"),
        (Assumed::UncalledWriter, "that nothing else calls these writers of its state"),
    ];
    let line = |(kind, text): (Assumed, &str)| {
        let mut names: Vec<_> =
            assumptions.iter().filter(|it| it.kind == kind).map(|it| format!("`{}`", it.name)).collect();
        remove_repeats(&mut names);
        (!names.is_empty()).then(|| format!("{text}: {}", list(names.into_iter())))
    };
    kinds.into_iter().filter_map(line).collect()
}
