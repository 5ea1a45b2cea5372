//! The states that a simulation starts again from: for each cell its first state, and those in which a register was
//! lowest and highest.

use super::Roles;
use super::paths::Path;
use cagen_ir::Range;
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use std::hash::Hasher;
use std::rc::Rc;

/// The values that the first states of all cells may hold. Further cells share the records of the first.
const MAX_CELL_VALUES: usize = 1 << 21;
/// The rollouts without a new state after which a checkpoint is no longer at the frontier.
const CHANCES: u8 = 8;

#[derive(Clone)]
pub struct Checkpoint {
    pub state: Rc<[i128]>,
    pub path: Path,
}

struct Site {
    checkpoint: Checkpoint,
    /// The rollouts that may still start here. The site is in the frontier while this is not 0.
    chances: u8,
    is_changed: bool,
}

/// How far a register has gone in a cell, and the sites for its two ends.
#[derive(Clone, Copy)]
struct Record {
    reach: Range,
    sites: [Option<u32>; 2],
}

#[derive(Default)]
pub struct Archive {
    cells: FxHashMap<u64, usize>,
    /// For each cell, one for each register that is not a flag.
    records: Vec<Vec<Record>>,
    covered: FxHashSet<(usize, usize)>,
    sites: Vec<Site>,
    /// The sites that have changed lately, oldest first.
    frontier: Vec<usize>,
    changed: Vec<usize>,
    /// The range of each register in all states so far.
    pub extent: Vec<Range>,
    improved: Vec<usize>,
}

impl Archive {
    /// How many values the control registers have shown, each by itself.
    pub fn coverage(&self) -> usize {
        self.covered.len()
    }

    /// Keeps the state if it is new, and then returns its path.
    pub fn note(&mut self, roles: &Roles, state: &[i128], path: impl FnOnce() -> Path) -> Option<Path> {
        let mut hasher = FxHasher::default();
        let cases = || {
            let control = roles.registers.iter().enumerate().filter(|(_, register)| register.is_control());
            control.map(|(slot, register)| (slot, register.cases.binary_search(&state[slot]).unwrap_or(usize::MAX)))
        };
        cases().for_each(|(_, case)| hasher.write_usize(case));
        let (key, count, mut sites) = (hasher.finish(), self.records.len(), self.sites.len());
        let numbers = roles.numbers.iter().map(|&register| state[register]);
        let cell = match self.cells.get(&key) {
            Some(&cell) => cell,
            None if count * (state.len() + 32) > MAX_CELL_VALUES => key as usize % count,
            None => {
                self.cells.insert(key, count);
                self.covered.extend(cases().filter(|&(slot, case)| case != 0 || roles.registers[slot].word.bits > 1));
                self.records
                    .push(numbers.clone().map(|it| Record { reach: Range::point(it), sites: [None; 2] }).collect());
                self.improved.push(sites);
                sites += 1;
                count
            }
        };
        for (record, value) in self.records[cell].iter_mut().zip(numbers).filter(|it| !it.0.reach.contains(it.1)) {
            let site = record.sites[usize::from(value > record.reach.hi)].get_or_insert(sites as u32);
            sites = sites.max(*site as usize + 1);
            self.improved.push(*site as usize);
            record.reach = record.reach.hull(Range::point(value));
        }
        self.improved.first()?;
        self.extent.extend(state[self.extent.len()..].iter().map(|&value| Range::point(value)));
        self.extent.iter_mut().zip(state).for_each(|(range, &value)| *range = range.hull(Range::point(value)));
        let checkpoint = Checkpoint { state: state.into(), path: path() };
        self.sites.resize_with(sites, || Site { checkpoint: checkpoint.clone(), chances: 0, is_changed: false });
        for index in self.improved.drain(..) {
            let site = &mut self.sites[index];
            site.checkpoint = checkpoint.clone();
            self.frontier.extend((std::mem::replace(&mut site.chances, CHANCES) == 0).then_some(index));
            self.changed.extend((!std::mem::replace(&mut site.is_changed, true)).then_some(index));
        }
        Some(checkpoint.path)
    }

    /// A checkpoint to start from. It prefers the frontier, and there the latest entries.
    pub fn choose(&mut self, rng: &mut Rng) -> Checkpoint {
        if self.frontier.is_empty() || rng.u8(..4) == 0 {
            return self.sites[rng.usize(..self.sites.len())].checkpoint.clone();
        }
        let among = [1, 2, 8, usize::MAX][rng.usize(..4)].min(self.frontier.len());
        let place = self.frontier.len() - 1 - rng.usize(..among);
        let site = &mut self.sites[self.frontier[place]];
        site.chances -= 1;
        if site.chances == 0 {
            self.frontier.remove(place);
        }
        site.checkpoint.clone()
    }

    /// The checkpoints that have moved since the last call.
    pub fn take_changed(&mut self) -> impl Iterator<Item = Checkpoint> {
        self.changed.drain(..).map(|index| {
            self.sites[index].is_changed = false;
            self.sites[index].checkpoint.clone()
        })
    }
}
