//! Which functions of a module look like its step or its initialisation.

use super::Program;
use crate::tree::*;
use cagen_source::Span;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

const STEP_WORDS: &str = "step update tick ticks run process poll scan task loop cycle periodic execute exec handler \
    control compute service dispatch yield hook isr";
const INIT_WORDS: &str = "init initialize initialise setup create begin open";

pub struct Candidate<'a> {
    pub name: &'a str,
    pub span: Span,
    pub is_init: bool,
}

/// The parts of `snake_case` and of `CamelCase`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let parts = name.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    });
    parts
        .filter(|part| part[0].is_ascii_alphabetic())
        .map(|part| String::from_utf8_lossy(part).to_lowercase())
        .collect()
}

impl Program {
    /// The functions that the sources define for others to call, the likeliest step first.
    pub fn candidates(&self) -> Vec<Candidate<'_>> {
        let tree = &self.tree;
        let called: FxHashSet<_> = tree.routines.iter().flat_map(|it| &it.facts.calls).collect();
        // The size of a function is the number of expressions between its name and the next one's.
        let mut sizes = vec![0; tree.routines.len()];
        let mut starts: Vec<_> = tree
            .routines
            .iter()
            .zip(0..)
            .filter(|it| it.0.definition.is_some())
            .map(|(it, index)| (it.span, index))
            .collect();
        starts.sort_unstable();
        for Expr { span, .. } in &tree.expressions {
            starts[..starts.partition_point(|start| start.0 <= *span)]
                .last()
                .into_iter()
                .for_each(|it| sizes[it.1] += 1);
        }
        let mut ranked = Vec::new();
        for routine in self.public_functions() {
            let Routine { name, span, .. } = &tree[routine];
            let says = |known: &str| words(name).iter().any(|word| known.split(' ').any(|it| it == word));
            let size = tree.closure([routine]).routines.iter().map(|it| sizes[it.0]).sum::<usize>();
            let weight = size * if says(STEP_WORDS) { 4 } else { 1 } / if called.contains(&routine) { 2 } else { 1 };
            ranked.push((Reverse(weight), Candidate { name, span: *span, is_init: says(INIT_WORDS) }));
        }
        ranked.sort_by_key(|(weight, candidate)| (*weight, candidate.span));
        ranked.into_iter().map(|(_, candidate)| candidate).collect()
    }

    pub(super) fn public_functions(&self) -> impl Iterator<Item = RoutineId> {
        let is_public = |it: &Routine| it.definition.is_some() && it.linkage != Linkage::Internal && it.name != "main";
        (0..self.tree.routines.len()).map(RoutineId).filter(move |&routine| is_public(&self.tree[routine]))
    }
}
