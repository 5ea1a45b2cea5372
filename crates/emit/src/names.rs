//! Turns the model's names into distinct identifiers of a target language.

use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use std::sync::OnceLock;

/// A fixed set of words, written with a blank between them.
pub struct Words(&'static str, OnceLock<FxHashSet<&'static str>>);

impl Words {
    pub const fn new(words: &'static str) -> Words {
        Words(words, OnceLock::new())
    }

    pub fn contains(&self, word: &str) -> bool {
        self.1.get_or_init(|| self.0.split(' ').collect()).contains(word)
    }
}

#[derive(Clone, Debug)]
pub struct Names {
    is_reserved: fn(&str) -> bool,
    /// Each identifier in use, with the last number that was appended to it.
    taken: FxHashMap<String, usize>,
}

impl Names {
    /// No reserved word ends in `_`.
    pub fn new(is_reserved: fn(&str) -> bool) -> Names {
        Names { is_reserved, taken: FxHashMap::default() }
    }

    /// Keeps `identifier` from being handed out.
    pub fn reserve(&mut self, identifier: &str) {
        self.taken.entry(identifier.to_owned()).or_insert(1);
    }

    /// An identifier that looks like `wanted` and differs from all earlier ones: `logic_wheel_2` for `logic.wheel[2]`.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut stem = String::with_capacity(wanted.len());
        for word in wanted.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty()) {
            stem.extend([if stem.is_empty() { "" } else { "_" }, word]);
        }
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'v');
        }
        if (self.is_reserved)(&stem) {
            stem.push('_');
        }
        let mut name = stem.clone();
        loop {
            if let Entry::Vacant(free) = self.taken.entry(name) {
                let name = free.key().clone();
                free.insert(1);
                return name;
            }
            let number = self.taken.get_mut(&stem).expect("the stem is tried first");
            *number += 1;
            name = format!("{stem}_{number}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn names_are_legal_and_distinct() {
        let mut names = Names::new(|name| name == "if");
        let wanted = ["a_b.c", "a.b_c", "a_b_c_2", "if", "if_", "w[2]", "_x", "", "größe"];
        let given = wanted.map(|name| names.fresh(name));
        assert_eq!(given, ["a_b_c", "a_b_c_2", "a_b_c_2_2", "if_", "if__2", "w_2", "v_x", "v", "gr_e"]);
    }
}
