//! How the stages divide the work. The figures were tuned on `make bench`; none affects a verdict.

use std::cell::Cell;

/// In steps from all states of one depth.
const SMALL_LAYER: usize = 1000;
const SHALLOW_INDUCTION: usize = 5;

pub const STATELESS: u64 = 16;
pub const PROBING: u64 = 1;
/// This and `breadth_first` divide the share of the searches.
pub const BOUNDED: u64 = 3;

/// The shares that follow what the stages find.
pub struct Shares {
    pub guessing: Cell<u64>,
    pub simulation: Cell<u64>,
    pub searches: Cell<u64>,
    pub breadth_first: Cell<u64>,
    pub induction: Cell<u64>,
    pub ic3: Cell<u64>,
}

impl Default for Shares {
    fn default() -> Shares {
        let [guessing, simulation, searches, breadth_first, induction, ic3] = [40, 3, 6, 1, 6, 4].map(Cell::new);
        Shares { guessing, simulation, searches, breadth_first, induction, ic3 }
    }
}

impl Shares {
    /// The first levels of guessing find most proofs that there are. After them IC3 leads.
    pub fn plain_guesses_failed(&self) {
        self.guessing.set(8);
        self.ic3.set(14);
    }

    pub fn short_traces_excluded(&self) {
        self.searches.set(3);
    }

    pub fn simulated(&self, is_progressing: bool) {
        self.simulation.set(if is_progressing { 16 } else { 3 });
    }

    pub fn reached_layer(&self, steps: usize) {
        self.breadth_first.set(if steps < SMALL_LAYER { 4 } else { 1 });
    }

    pub fn reached_induction(&self, depth: usize) {
        self.induction.set(if depth <= SHALLOW_INDUCTION { 6 } else { 2 });
    }
}
