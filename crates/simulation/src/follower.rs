//! Follows an `ltl` property across the steps that a folded run leaps over.

use super::progression::{Progression, TooHard};
use cagen_model::Formula;
use rustc_hash::FxHashMap;

const MAX_FINGERPRINTS: usize = 1_000_000;

pub struct Follower<'a> {
    pub progression: Progression<'a>,
    step: usize,
    /// Those of the last step, and a step since which they have not changed.
    atoms: Vec<bool>,
    steady_since: usize,
    /// By step, for a run that can leap.
    fingerprints: Option<FxHashMap<usize, u64>>,
}

impl<'a> Follower<'a> {
    pub fn new(formulas: &'a [Formula], is_folded: bool) -> Follower<'a> {
        let (progression, fingerprints) = (Progression::new(formulas), is_folded.then(FxHashMap::default));
        Follower { progression, step: 0, atoms: Vec::new(), steady_since: 1, fingerprints }
    }

    /// Goes on to a step with these atoms, and gives the step that violates the property if one does. With a `period`,
    /// the atoms on the way repeat those of so many steps before.
    pub fn step(&mut self, atoms: Vec<bool>, step: usize, period: Option<usize>) -> Result<Option<usize>, TooHard> {
        let (last, steps) = (self.step, (step - self.step) as u64);
        let fingerprint = |step| self.fingerprints.as_ref()?.get(&step).copied();
        let mut violated = None;
        match period {
            None => {
                violated = self.progression.step(&atoms)?.then_some(step);
                self.steady_since = if atoms == self.atoms { self.steady_since } else { step };
            }
            Some(period) if self.steady_since + period <= last + 1 => {
                violated = self.progression.hold(&atoms, steps)?.map(|steps| last + steps as usize);
            }
            Some(period) if fingerprint(last - period) == Some(self.progression.fingerprint()) => {
                self.progression.postpone(steps);
                self.steady_since = step;
            }
            Some(_) => return Err(TooHard),
        }
        (self.step, self.atoms) = (step, atoms);
        if let Some(fingerprints) = self.fingerprints.as_mut().filter(|it| it.len() < MAX_FINGERPRINTS) {
            fingerprints.insert(step, self.progression.fingerprint());
        }
        Ok(violated)
    }
}
