//! The strongest invariant of a given shape that the known states satisfy.

use super::flags::Flags;
use super::floats::FloatBounds;
use super::region::{Region, Widening};
use super::vocabulary::{FEW_FLAGS, Level, Vocabulary, evaluate};
use crate::concrete::{Roles, States, Tape};
use fastrand::Rng;
use std::collections::BTreeMap;

const MAX_CELLS: usize = 256;
/// The features among which equations of any length are sought, in all states and in a part of them.
const MAX_RANK: usize = 600;
const MAX_REGIONAL_RANK: usize = 40;

/// The condition of a region.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    Always,
    Mode(usize),
    /// A feature has a value.
    Is(usize, i128),
    /// The features that make up a cell have these values.
    Cell(Vec<i128>),
    /// A cell, and a predicate with its value.
    Half(Vec<i128>, usize, i128),
}

/// A feature whose values select regions.
pub struct Selector {
    pub feature: usize,
    pub values: Vec<i128>,
    max_values: usize,
}

pub struct Candidate<'a> {
    tape: &'a Tape<'a>,
    pub level: Level,
    pub vocabulary: Vocabulary<'a>,
    states: States,
    /// For each state, the values of the features.
    pub points: Vec<Vec<i128>>,
    pub regions: BTreeMap<Guard, Region>,
    pub selectors: Vec<Selector>,
    /// The features that make up a cell; none once there are too many cells.
    pub cell: Vec<usize>,
    cells: usize,
    has_halves: bool,
    pub flags: Flags,
    floats: FloatBounds,
    rng: Rng,
    /// Ticks that have not been charged yet.
    pub work: u64,
}

impl<'a> Candidate<'a> {
    pub fn new(roles: &'a Roles<'a>, level: Level) -> Candidate<'a> {
        let (tape, vocabulary) = (roles.tape, Vocabulary::new(roles, level));
        let registers = 0..vocabulary.registers.len();
        let selects = |&feature: &usize| match vocabulary.registers.get(feature) {
            _ if level == Level::Global => false,
            _ if level == Level::PerMode => vocabulary.is_control(feature),
            Some(register) if register.word.bits > 1 => !register.is_copy && register.buffer.is_none(),
            None if feature < vocabulary.related => roles.registers.iter().any(|register| register.buffer.is_some()),
            _ => vocabulary.is_control(feature) || level >= Level::Relational && registers.len() <= 2 * FEW_FLAGS,
        };
        let selector = |feature: usize| Selector {
            feature,
            values: Vec::new(),
            max_values: vocabulary.few_values + vocabulary.registers.get(feature).map_or(0, |it| 2 * it.cases.len()),
        };
        let counts_modes = |feature: usize| {
            let highest = vocabulary.registers[feature].thresholds.last();
            highest.is_some_and(|&highest| (FEW_FLAGS as i128..=vocabulary.modes.len() as i128 + 1).contains(&highest))
        };
        Candidate {
            selectors: (0..vocabulary.related)
                .chain(vocabulary.predicates.clone())
                .filter(selects)
                .map(selector)
                .collect(),
            cell: registers
                .filter(|&feature| level == Level::PerCell && (vocabulary.is_control(feature) || counts_modes(feature)))
                .collect(),
            cells: 0,
            has_halves: true,
            floats: FloatBounds::of(tape),
            flags: Flags::new(roles, &vocabulary.blank.registers(tape.cone)),
            work: if level == Level::Global { 0 } else { 100 * tape.system.terms.count() as u64 },
            tape,
            level,
            vocabulary,
            states: States::new(tape),
            points: Vec::new(),
            regions: BTreeMap::new(),
            rng: Rng::with_seed(1),
        }
    }

    /// Whether this level can say no more than the one before.
    pub fn adds_nothing(&self) -> bool {
        self.level == Level::PerValue && self.selectors.iter().all(|it| self.vocabulary.is_control(it.feature))
    }

    /// An estimate of its memory.
    pub fn bytes(&self) -> usize {
        self.states.bytes() + (16 * self.points.len() + 100 * self.regions.len()) * self.vocabulary.features.len()
    }

    pub fn include(&mut self, state: &[i128]) {
        self.work += 100 + 10 * state.len() as u64;
        if !self.states.insert(state).1 {
            return;
        }
        let Vocabulary { blank, features, slots, modes, .. } = &self.vocabulary;
        let mut point: Vec<i128> = slots.iter().map(|&slot| state[slot]).collect();
        if features.len() > point.len() {
            let evaluator = evaluate(&blank.terms, self.tape, state);
            point.extend(features[slots.len()..].iter().map(|&feature| evaluator.value(feature)));
            self.work += 6 * blank.terms.count() as u64;
        }
        let active: Vec<usize> = (0..modes.len()).filter(|&mode| state[modes[mode].0] == 1).collect();
        self.flags.include(state);
        let mut guards = self.guards(&point);
        guards.extend(active.iter().filter(|_| self.level > Level::Global).map(|&mode| Guard::Mode(mode)));
        self.work += (guards.len() * (60 + 3 * point.len() + 15 * active.len())) as u64;
        self.points.push(point);
        let (index, weight) = (self.points.len() - 1, self.rng.u64(..) | 1);
        for guard in guards {
            let region = self.regions.entry(guard).or_insert_with(|| Region::new(&self.points[index]));
            region.include(&self.points, index, &active, weight);
        }
    }

    /// The guards on features that a new point satisfies. A selector that takes too many values is given up.
    fn guards(&mut self, point: &[i128]) -> Vec<Guard> {
        let mut guards = vec![Guard::Always];
        self.selectors.retain_mut(|selector| {
            let (feature, value) = (selector.feature, point[selector.feature]);
            if let Err(place) = selector.values.binary_search(&value) {
                selector.values.insert(place, value);
            }
            let is_kept = selector.values.len() <= selector.max_values;
            if is_kept {
                guards.push(Guard::Is(feature, value));
            } else {
                selector.values.iter().for_each(|&value| _ = self.regions.remove(&Guard::Is(feature, value)));
            }
            is_kept
        });
        if !self.cell.is_empty() {
            let values: Vec<i128> = self.cell.iter().map(|&feature| point[feature]).collect();
            let predicates = self.vocabulary.predicates.clone();
            self.cells += usize::from(!self.regions.contains_key(&Guard::Cell(values.clone())));
            let (has_halves, has_cells) =
                (self.cells * predicates.len() <= MAX_CELLS, self.cells <= MAX_CELLS + 2 * self.vocabulary.modes.len());
            let halves = predicates.map(|feature| Guard::Half(values.clone(), feature, point[feature]));
            guards.extend(halves.filter(|_| has_halves));
            guards.extend(has_cells.then_some(Guard::Cell(values)));
            if !has_halves && self.has_halves || !has_cells {
                self.regions.retain(|guard, _| {
                    !matches!(guard, Guard::Half(..)) && (has_cells || !matches!(guard, Guard::Cell(_)))
                });
                self.cell.retain(|_| has_cells);
            }
            self.has_halves = has_halves;
        }
        guards
    }

    /// Brings the bounds and equations of all regions up to date.
    pub fn summarise(&mut self) {
        let patience = if self.level >= Level::Relational { 3 } else { 0 };
        let widening = Widening {
            thresholds: &self.tape.thresholds,
            floats: &self.floats,
            vocabulary: &self.vocabulary,
            patience,
        };
        for (guard, region) in &mut self.regions {
            if *guard == Guard::Always {
                region.pool_buffers(&self.vocabulary);
            }
            let max_rank = if *guard == Guard::Always { MAX_RANK } else { MAX_REGIONAL_RANK };
            self.work += region.summarise(&self.points, &widening, max_rank);
        }
        self.work += (10 * self.regions.len() * self.vocabulary.features.len()) as u64;
    }
}
