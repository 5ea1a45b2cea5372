//! Asks the solver about one term of a large arena. The solver's work grows with the arena that it is given, so it
//! gets one with that term alone.

use crate::engine::{self, Limits, Satisfiable};
use crate::ir::{Op, Term, Terms, Var};
use rustc_hash::FxHashMap;

pub enum Answer {
    Yes(Point),
    No,
    Unknown,
}

/// Values that make a goal true.
pub struct Point(FxHashMap<Var, i128>);

impl Point {
    /// 0 for a variable that the goal does not read.
    pub fn value(&self, var: Var) -> i128 {
        self.0.get(&var).copied().unwrap_or(0)
    }
}

/// Whether some values of the variables make `goal` true.
pub fn satisfy(terms: &Terms, goal: Term, limits: &Limits) -> Answer {
    let (mut alone, mut copies, mut vars) = (Terms::default(), FxHashMap::default(), Vec::new());
    for term in terms.cone([goal]) {
        let op = match terms.op(term) {
            Op::Var(var) => {
                vars.push(var);
                Op::Var(alone.new_var(terms.word(var)))
            }
            op => op.map(|operand| copies[&operand]),
        };
        copies.insert(term, alone.build(op));
    }
    match engine::satisfy(&alone, copies[&goal], limits) {
        Satisfiable::Yes(values) => Answer::Yes(Point(vars.into_iter().zip(values).collect())),
        Satisfiable::No => Answer::No,
        Satisfiable::Unknown => Answer::Unknown,
    }
}

/// Whether the solver shows that no values make `goal` true.
pub fn is_impossible(terms: &Terms, goal: Term, limits: &Limits) -> bool {
    matches!(satisfy(terms, goal, limits), Answer::No)
}
