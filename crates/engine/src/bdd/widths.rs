//! How many bits of each register a search looks at. Most `int`s of a program stay small, and the BDDs for all
//! their bits would be many times as large. A search that meets a larger value starts again with more bits.

use crate::concrete::{Role, Roles, Tape};
use crate::rewrite::Node;
use cagen_ir::{Range, Word};

/// A computed value that fits so many bits is taken to use them all.
const FEW_BITS: u32 = 6;
const ROUNDS_OF_COPYING: usize = 3;

/// For the registers of the cone. `seen` has the values that simulation has shown.
pub fn first_guess(roles: &Roles, seen: impl Fn(usize) -> Range) -> Vec<Range> {
    let guess = |(slot, register): (usize, &Role)| {
        let seen = seen(slot);
        // A comparison with 0 does not mean that the register goes below it.
        let marks = register.thresholds.iter().filter(|&&mark| mark >= 0 || seen.lo < 0);
        let likely = marks.fold(seen, |range, &mark| range.hull(Range::point(mark)));
        enclosing(likely, register.word)
    };
    roles.registers.iter().enumerate().map(guess).collect()
}

/// Widens each register to the inputs, constants and other registers that it may be set to.
pub fn follow_copies(tape: &Tape, ranges: &mut [Range]) {
    let graph = &tape.graph;
    let narrow = |id| Some(graph.range(id)).filter(|range| range.bits() <= FEW_BITS || range.lo == range.hi);
    let mut copied: Vec<Option<Range>> = graph.all().map(narrow).collect();
    tape.inputs.iter().for_each(|input| copied[input.id.index()] = Some(input.range));
    for _ in 0..ROUNDS_OF_COPYING {
        tape.registers.iter().zip(&*ranges).for_each(|(register, &range)| copied[register.id.index()] = Some(range));
        for (id, node) in &tape.code {
            if let Node::Ite(_, a, b) = *node {
                copied[id.index()] = [a, b].into_iter().filter_map(|it| copied[it.index()]).reduce(Range::hull);
            }
        }
        for (register, range) in tape.registers.iter().zip(&mut *ranges) {
            *range = enclosing(range.hull(copied[register.next.index()].unwrap_or(*range)), register.word);
            copied[register.id.index()] = Some(*range);
        }
    }
}

/// The values of the narrowest word that holds the part of `range` within `word`.
pub fn enclosing(range: Range, word: Word) -> Range {
    let range = range.intersect(word.range()).unwrap_or(word.range());
    Word { bits: range.bits() as u8, signed: range.lo < 0 }.range()
}

/// After a value below or above the range. Doubling the bits keeps the restarts few.
pub fn widened(range: Range, word: Word, is_below: bool) -> Range {
    if is_below && range.lo == 0 {
        return enclosing(Range { lo: -1, ..range }, word);
    }
    let bits = (2 * range.bits() + 1).min(word.bits.into()) as u8;
    enclosing(Word { bits, signed: range.lo < 0 }.range(), word)
}
