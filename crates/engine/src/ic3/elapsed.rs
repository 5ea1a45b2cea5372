//! The time between two stamps of a clock that wraps, as firmware computes it: `(uint32_t)(now - last)`.
//!
//! In the registers themselves, a bound on it is two inequalities, one of which holds only after the clock has wrapped.
//! IC3 would block that one by the clock's age, a step at a time and without end. So the elapsed time is a feature.

use crate::rewrite::{Graph, Id, Node};
use crate::solver::Form;
use cagen_ir::Word;
use rustc_hash::FxHashSet;

/// The difference of two registers, by their places, modulo their word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Elapsed {
    pub stamps: [usize; 2],
    pub word: Word,
}

/// The nodes that the step subtracts in an unsigned word, directly or after a choice.
pub fn stamps(graph: &Graph) -> FxHashSet<(Id, Word)> {
    let mut pending = Vec::new();
    for id in graph.all() {
        if let Node::Wrap(word @ Word { signed: false, .. }, a) = *graph.node(id)
            && let Node::Sum(sum) = graph.node(a)
        {
            pending.extend(sum.terms.iter().filter(|it| it.1 == -1).map(|it| (it.0, word)));
        }
    }
    let mut stamps = FxHashSet::default();
    while let Some((id, word)) = pending.pop() {
        if let (true, &Node::Ite(_, a, b)) = (stamps.insert((id, word)), graph.node(id)) {
            pending.extend([(a, word), (b, word)]);
        }
    }
    stamps
}

impl Elapsed {
    /// The time since a stamp, if the form bounds the difference between that and another register.
    pub fn in_form(form: &Form, words: &[Word], is_stamp: impl Fn(usize) -> bool) -> Option<Elapsed> {
        let [(a, a_factor @ (1 | -1)), (b, b_factor)] = form.entries[..] else { return None };
        let stamps = [[a, b], [b, a]].into_iter().find(|it| is_stamp(it[1]))?;
        (b_factor == -a_factor && words[a] == words[b]).then_some(Elapsed { stamps, word: words[a] })
    }

    /// Forms that confine the stamps' difference to the sign that it has in `state`, and the elapsed time, which is at
    /// `slot`, to what the `known` forms then say. All forms are at most 0.
    pub fn bounds(self, slot: usize, known: &[Form], state: impl Fn(usize) -> i128) -> [Form; 3] {
        let ([a, b], largest) = (self.stamps, self.word.range().hi);
        let difference = |sign: i128, offset| Form {
            entries: if a < b { vec![(a, sign), (b, -sign)] } else { vec![(b, -sign), (a, sign)] },
            offset,
        };
        let (sign, turn) = if state(a) < state(b) { (difference(1, 1), largest + 1) } else { (difference(-1, 0), 0) };
        let limits =
            |sign| known.iter().filter(move |it| it.entries == difference(sign, 0).entries).map(|it| it.offset);
        let lo = limits(-1).map(|offset| offset + turn).fold(0, i128::max);
        let hi = limits(1).map(|offset| turn - offset).fold(largest, i128::min);
        [sign, Form { entries: vec![(slot, -1)], offset: lo }, Form { entries: vec![(slot, 1)], offset: -hi }]
    }
}
