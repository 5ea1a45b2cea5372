//! Checks a SAT solver's proof, one clause at a time.
//!
//! The proof is in the manner of LRAT (Cruz-Filipe, Heule, Hunt, Kaufmann and Schneider-Kamp, "Efficient Certified RAT
//! Verification", 2017), without its RAT steps. A new clause names its antecedents. Once all its literals are taken to
//! be false, each antecedent in turn leaves one literal that must be true, until one leaves none.

use super::Objection;
use super::farkas::Atoms;

/// As in DIMACS: the number of a variable, from 1, with a minus sign for its negation.
pub type Literal = i32;

/// A SAT solver. Nothing that it says is believed.
pub trait Solver {
    /// Whether the clauses imply `goal`, as far as about `ticks` of work can tell. The solver charges these to the
    /// kernel's budget, and may derive further clauses on the way. Between calls, clauses are only added.
    fn solve(&mut self, clauses: &mut Clauses, goal: Literal, ticks: u64) -> Answer;
}

pub enum Answer {
    /// The antecedents of the clause that has only the goal.
    Implied(Vec<usize>),
    /// For each variable from the first on, a value, such that the clauses hold and the goal does not.
    Model(Vec<bool>),
    Unknown,
}

/// Numbered clauses. Outside the kernel one can add only what follows from them.
pub struct Clauses {
    clauses: Vec<Option<Box<[Literal]>>>,
    /// By [`place`]. No literal is false between two derivations.
    is_false: Vec<bool>,
    falsified: Vec<Literal>,
    pub(super) atoms: Atoms,
}

fn place(literal: Literal) -> usize {
    2 * literal.unsigned_abs() as usize + usize::from(literal < 0)
}

impl Clauses {
    pub(super) fn new() -> Clauses {
        Clauses { clauses: Vec::new(), is_false: vec![false; 2], falsified: Vec::new(), atoms: Atoms::default() }
    }

    pub(super) fn new_variable(&mut self) -> Literal {
        self.is_false.extend([false; 2]);
        self.last_variable()
    }

    pub fn last_variable(&self) -> Literal {
        Literal::try_from(self.is_false.len() / 2 - 1).expect("memory ends before the variables do")
    }

    pub(super) fn assume(&mut self, clause: &[Literal]) {
        self.clauses.push(Some(clause.into()));
    }

    /// The number that the next clause gets.
    pub fn count(&self) -> usize {
        self.clauses.len()
    }

    pub fn get(&self, number: usize) -> Option<&[Literal]> {
        self.clauses.get(number)?.as_deref()
    }

    pub fn forget(&mut self, number: usize) {
        self.clauses.get_mut(number).map(Option::take);
    }

    /// Adds the clause if it follows from the antecedents by unit propagation, and returns its number.
    pub fn derive(&mut self, clause: &[Literal], antecedents: &[usize]) -> Result<usize, Objection> {
        let is_known = |&literal: &Literal| literal != 0 && place(literal) < self.is_false.len();
        let follows = clause.iter().all(is_known) && self.ends_in_conflict(clause, antecedents);
        self.falsified.drain(..).for_each(|literal| self.is_false[place(literal)] = false);
        if !follows {
            return Err(Objection::BadAnswer);
        }
        self.assume(clause);
        Ok(self.count() - 1)
    }

    fn ends_in_conflict(&mut self, clause: &[Literal], antecedents: &[usize]) -> bool {
        clause.iter().for_each(|&literal| self.falsify(literal));
        for &number in antecedents {
            let Some(antecedent) = self.get(number) else { return false };
            let mut left = antecedent.iter().copied().filter(|&literal| !self.is_false[place(literal)]);
            let Some(unit) = left.next() else { return true };
            if left.any(|other| other != unit) {
                return false;
            }
            self.falsify(-unit);
        }
        false
    }

    fn falsify(&mut self, literal: Literal) {
        self.is_false[place(literal)] = true;
        self.falsified.push(literal);
    }
}
