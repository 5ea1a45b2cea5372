//! Lemmas about runs of neighbouring flags, such as a contract's modes: one at least is set, or one at most.

use crate::concrete::Roles;
use cagen_ir::{Term, Terms};

pub struct Flags {
    /// The control flags, and their places in the cone.
    flags: Vec<Term>,
    slots: Vec<usize>,
    /// For each flag, the points in which it is set, as a bit set.
    set_in: Vec<Vec<u64>>,
    points: usize,
}

impl Flags {
    pub fn new(roles: &Roles, registers: &[Term]) -> Flags {
        let slots: Vec<usize> = (0..registers.len()).filter(|&slot| roles.registers[slot].is_control_flag()).collect();
        let flags = slots.iter().map(|&slot| registers[slot]).collect();
        Flags { flags, set_in: vec![Vec::new(); slots.len()], slots, points: 0 }
    }

    pub fn include(&mut self, state: &[i128]) {
        for (set_in, &slot) in self.set_in.iter_mut().zip(&self.slots) {
            set_in.resize(self.points / 64 + 1, 0);
            set_in[self.points / 64] |= (state[slot] as u64) << (self.points % 64);
        }
        self.points += 1;
    }

    /// One disjunction for each shortest run of flags of which one is always set.
    pub fn at_least_one(&self, terms: &mut Terms) -> Vec<Term> {
        let covering = |flags: &mut dyn Iterator<Item = usize>| {
            let mut covered = vec![0u64; self.points.div_ceil(64)];
            for flag in flags {
                covered.iter_mut().zip(&self.set_in[flag]).for_each(|(covered, set)| *covered |= set);
                if covered.iter().map(|word| word.count_ones() as usize).sum::<usize>() == self.points {
                    return Some(flag);
                }
            }
            None
        };
        let (mut lemmas, mut start) = (Vec::new(), 0);
        while let Some(last) = covering(&mut (start..self.flags.len())) {
            let first = covering(&mut (start..=last).rev()).unwrap_or(start);
            if first < last {
                lemmas.push(terms.disjunction(self.flags[first..=last].iter().copied()));
            }
            start = last + 1;
        }
        lemmas
    }

    /// The longest runs of flags that exclude each other.
    pub fn exclusive_runs(&self) -> Vec<&[Term]> {
        let (mut runs, mut start) = (Vec::new(), 0);
        let mut taken = vec![0u64; self.points.div_ceil(64)];
        for (flag, set_in) in self.set_in.iter().enumerate() {
            if taken.iter().zip(set_in).any(|(taken, set)| taken & set != 0) {
                runs.push(&self.flags[start..flag]);
                start = flag;
                taken.fill(0);
            }
            taken.iter_mut().zip(set_in).for_each(|(taken, set)| *taken |= set);
        }
        runs.push(&self.flags[start..]);
        runs.retain(|run| run.len() > 2);
        runs
    }
}

/// That at most one of the flags is set, as a term of linear size.
pub fn at_most_one(terms: &mut Terms, flags: &[Term]) -> Term {
    let (mut any, mut two) = (Term::FALSE, Term::FALSE);
    for &flag in flags {
        let second = terms.and(any, flag);
        (any, two) = (terms.or(any, flag), terms.or(two, second));
    }
    terms.not(two)
}
