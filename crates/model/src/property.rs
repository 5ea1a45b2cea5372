//! A formula over the runs of a reactor: an `ltl` or a `cover` line.

use super::{Expressions, Ghost, Port};
use cagen_declaration::Variable;
use cagen_ir::Term;
use cagen_source::Span;

/// Up to this many steps, the past is kept step by step even where a counter could replace it, since that needs no guess.
const SHORT_PAST: u64 = 32;

#[derive(Debug, Default)]
pub struct Property {
    pub name: String,
    /// Operands come before their users, and the last is the property.
    pub formulas: Vec<Formula>,
    /// The left sides of its implications, as formulas.
    pub premises: Vec<(usize, Span)>,
    /// What `expressions` read: first the `ports`, then the `counters`.
    pub variables: Vec<Variable>,
    pub ports: Vec<Port>,
    pub counters: Vec<Ghost>,
    pub expressions: Expressions,
    pub span: Span,
}

/// Operands are indices into [`Property::formulas`]. Numbers of steps are at least 1.
#[derive(Clone, Copy, Debug)]
pub enum Formula {
    Atom(Term),
    Not(usize),
    And(usize, usize),
    /// That many steps from now.
    Next(usize, u64),
    /// That many steps ago; false if the run is not so old.
    Yesterday(usize, u64),
    /// With a bound, the second operand holds within that many steps from now.
    Until(usize, usize, Option<u64>),
    Since(usize, usize, Option<u64>),
}

/// By formula: it is a `Next` or `Yesterday` whose value a refutation of the last formula needs in one step only. One
/// counter can then measure its distance. Any other needs a bit of memory for each step.
pub fn counted_delays(formulas: &[Formula]) -> Vec<bool> {
    const MANY: u8 = 2;
    // By formula: in how many steps it may be needed false, and in how many true.
    let mut needs = vec![[0u8; 2]; formulas.len()];
    needs[formulas.len() - 1][0] = 1;
    let mut counted = vec![false; formulas.len()];
    for (index, &formula) in formulas.iter().enumerate().rev() {
        let is_needed_once = needs[index].iter().all(|&steps| steps < MANY);
        counted[index] =
            is_needed_once && matches!(formula, Formula::Next(_, 2..) | Formula::Yesterday(_, SHORT_PAST..));
        for (value, steps) in needs[index].into_iter().enumerate().filter(|&(_, steps)| steps > 0) {
            let operands = match formula {
                Formula::Atom(_) => vec![],
                Formula::Not(a) => vec![(a, 1 - value, steps)],
                Formula::And(a, b) => vec![(a, value, steps), (b, value, steps)],
                Formula::Next(a, _) => vec![(a, value, steps)],
                Formula::Yesterday(a, _) => vec![(a, value, if counted[index] { steps } else { MANY })],
                Formula::Until(a, b, _) if value == 1 => vec![(a, value, MANY), (b, value, steps)],
                Formula::Until(a, b, _) => vec![(a, value, steps), (b, value, MANY)],
                Formula::Since(a, b, _) => vec![(a, value, MANY), (b, value, MANY)],
            };
            for (operand, value, steps) in operands {
                needs[operand][value] = (needs[operand][value] + steps).min(MANY);
            }
        }
    }
    counted
}
