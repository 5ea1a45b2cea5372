//! What IC3 needs from a solver, whether that knows bits or linear arithmetic.

use batsat::Lit;
use cagen_ir::{Term, Terms};

/// A bound on a feature of the state. The encoding says what its features are. A truth value is at least 1 or at most 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    pub feature: usize,
    pub is_lower: bool,
    pub bound: i128,
}

impl Literal {
    pub fn truth(feature: usize, holds: bool) -> Literal {
        Literal { feature, is_lower: holds, bound: holds.into() }
    }

    pub fn holds(self, value: i128) -> bool {
        if self.is_lower { value >= self.bound } else { value <= self.bound }
    }

    pub fn implies(self, other: Literal) -> bool {
        (self.feature, self.is_lower) == (other.feature, other.is_lower) && other.holds(self.bound)
    }
}

/// The states in which all literals hold. These are sorted, and none implies another.
pub type Cube = Vec<Literal>;

/// Whether a step leads into a cube.
pub enum Entry {
    /// The encoding has such a step as its model.
    Possible,
    /// No step leads into this part of the cube's literals.
    Blocked(Cube),
}

/// Why IC3 looks for a step into a cube.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The step starts outside the cube.
    Blocking,
    /// As for blocking, but IC3 can do without an answer that is hard to get.
    Generalising,
    /// The step may start anywhere in the frame.
    Propagating,
}

/// One step of a system. A frame is a literal that switches on some clauses. A method returns `None` if the solver
/// cannot answer.
pub trait Encoding {
    /// For people.
    const METHOD: &str;
    /// Whether it has [`Encoding::conjectures`].
    const CONJECTURES: bool = false;

    /// The values of the features in the initial state. The list may grow; at first, they identify that state.
    fn initial(&self) -> &[i128];

    /// A feature as a term over the registers.
    fn term(&self, feature: usize, terms: &mut Terms) -> Option<Term>;

    /// A new frame, whose clauses also hold in the `previous` one.
    fn frame(&mut self, previous: Option<Lit>) -> Lit;

    fn exclude(&mut self, frame: Lit, cube: &[Literal]) -> Option<()>;

    /// Whether a check can fail in a step from the frame. If so, that step is the model.
    async fn violates(&mut self, frame: Lit) -> Option<bool>;

    /// Looks for a step into the cube from a state of the frame.
    async fn enters(&mut self, frame: Lit, cube: &[Literal], purpose: Purpose) -> Option<Entry>;

    /// A cube around the model's state. Each of its states has a step into `target`, or without one to a violation.
    async fn predecessors(&mut self, target: Option<&[Literal]>) -> Option<Cube>;

    /// Whether generalising tries to drop this feature last.
    fn is_preferred(&self, _feature: usize) -> bool {
        false
    }

    /// Larger cubes that are worth a try when no literal can be dropped.
    fn weakenings(&mut self, _cube: &[Literal]) -> Vec<Cube> {
        Vec::new()
    }

    /// Larger cubes that are worth a try in place of the last [`Encoding::predecessors`].
    fn conjectures(&mut self, _predecessors: &[Literal]) -> Vec<Cube> {
        Vec::new()
    }

    /// Starts a new solver, without frames, if the old one is slowed down by what earlier queries left behind.
    fn restart(&mut self, _lemmas: usize) -> bool {
        false
    }
}
