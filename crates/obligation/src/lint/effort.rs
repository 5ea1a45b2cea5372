//! How hard each warning is looked for. The work is counted, so the warnings are the same on every machine.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Little enough to go with every verification.
    Quick,
    Thorough,
}

#[derive(Clone, Copy)]
pub enum Query {
    /// About one step, whatever came before.
    Values,
    /// Work that most good contracts cause, such as finding outputs that keep a guarantee, or a search for whether
    /// `y = old(y) + 1` runs out of numbers.
    Routine,
    /// A search that few good contracts cause.
    Suspicious,
    /// A search for a run into a gap. A gap that is missed lets broken code be proved.
    Gap,
}

impl Effort {
    /// In the checker's ticks; none where only the time limit ends the search.
    pub(super) fn ticks(self, query: Query) -> Option<u64> {
        match (self, query) {
            (Effort::Quick, Query::Values) => Some(2_000_000),
            (Effort::Quick, Query::Routine) => Some(300_000),
            (Effort::Quick, Query::Suspicious) => Some(200_000_000),
            (Effort::Quick, Query::Gap) => Some(10_000_000_000),
            (Effort::Thorough, Query::Gap) => None,
            (Effort::Thorough, _) => Some(2_000_000_000),
        }
    }

    /// Of each kind, for one contract.
    pub(super) fn searches(self) -> usize {
        match self {
            Effort::Quick => 4,
            Effort::Thorough => usize::MAX,
        }
    }

    /// How many of a contract's configurations are searched for an impasse.
    pub(super) fn configurations(self) -> usize {
        match self {
            Effort::Quick => 16,
            Effort::Thorough => usize::MAX,
        }
    }
}
