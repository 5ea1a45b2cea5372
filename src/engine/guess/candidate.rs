//! The strongest invariant of a given shape that the known states satisfy.

use super::Level;
use super::flags::{Flags, at_most_one};
use super::region::{Equation, Region, Widening};
use super::vocabulary::Vocabulary;
use crate::engine::Proof;
use crate::engine::concrete::{States, Tape};
use crate::ir::{Binary, Evaluator, Range, Term, Terms};
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// With more flags than this, nothing is said about where one is clear.
const FEW_FLAGS: usize = 32;
/// A quantity with more values than this, and one for each quantity, does not select a region.
const FEW_VALUES: usize = 12;

const MAX_CELLS: usize = 256;
/// The features among which equations of any length are sought, in all states and in a part of them.
const MAX_RANK: usize = 600;
const MAX_REGIONAL_RANK: usize = 40;

/// The condition of a region.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Guard {
    Always,
    /// A feature has a value.
    Is(usize, i128),
    /// All selectors that are control registers have these values.
    Cell(Vec<i128>),
}

/// A feature whose values select regions.
struct Selector {
    feature: usize,
    values: Vec<i128>,
    max_values: usize,
    only_when_set: bool,
}

pub struct Candidate<'a> {
    tape: &'a Tape<'a>,
    level: Level,
    vocabulary: Vocabulary,
    limits: Vec<Range>,
    states: States,
    /// For each state, the values of the features.
    points: Vec<Vec<i128>>,
    regions: BTreeMap<Guard, Region>,
    selectors: Vec<Selector>,
    /// The features that make up a cell; none once there are too many cells.
    cell: Vec<usize>,
    cells: usize,
    flags: Flags,
    flag_count: usize,
    rng: Rng,
    /// Ticks that have not been charged yet.
    pub work: u64,
}

impl<'a> Candidate<'a> {
    pub fn new(tape: &'a Tape<'a>, level: Level) -> Candidate<'a> {
        let vocabulary = Vocabulary::new(tape, level);
        let limits: Vec<Range> = vocabulary.features.iter().map(|&it| vocabulary.blank.terms.range(it)).collect();
        let registers = 0..tape.registers.len();
        let is_control = |feature: &usize| tape.registers.get(*feature).is_some_and(|it| it.is_control());
        let is_flag = |feature: &usize| limits[*feature] == Range::BOOL;
        let flags: Vec<usize> = registers.clone().filter(is_flag).filter(is_control).collect();
        let selects = |feature: &usize| match level {
            Level::Global => false,
            Level::PerMode => is_control(feature) || !is_flag(feature) && !tape.registers[*feature].is_copy,
            _ if is_flag(feature) => is_control(feature) || tape.registers.len() <= 2 * FEW_FLAGS,
            _ => !tape.registers[*feature].is_copy,
        };
        let selector = |feature: usize| Selector {
            feature,
            values: Vec::new(),
            max_values: few_values(tape) + tape.registers.get(feature).map_or(0, |it| 2 * it.cases.len()),
            only_when_set: is_flag(&feature) && flags.len() > FEW_FLAGS,
        };
        Candidate {
            selectors: registers.clone().chain(vocabulary.predicates.clone()).filter(selects).map(selector).collect(),
            cell: registers.filter(is_control).filter(|_| level == Level::PerCell).collect(),
            cells: 0,
            flag_count: flags.len(),
            flags: Flags::new(flags),
            work: if level == Level::Global { 0 } else { 100 * tape.system.terms.count() as u64 },
            tape,
            level,
            vocabulary,
            limits,
            states: States::new(tape),
            points: Vec::new(),
            regions: BTreeMap::new(),
            rng: Rng::with_seed(1),
        }
    }

    pub fn count(&self) -> usize {
        self.points.len()
    }

    /// The bytes of its points, roughly.
    pub fn bytes(&self) -> usize {
        (16 * self.points.len() + 100 * self.regions.len()) * self.limits.len()
    }

    pub fn include(&mut self, state: &[i128]) {
        self.work += 100 + 15 * self.limits.len() as u64;
        if !self.states.insert(state).1 {
            return;
        }
        let mut point = state.to_vec();
        if self.limits.len() > point.len() {
            let terms = &self.vocabulary.blank.terms;
            let evaluator = evaluate(terms, self.tape, state);
            point.extend(self.vocabulary.features[state.len()..].iter().map(|&feature| evaluator.value(feature)));
            self.work += 6 * terms.count() as u64;
        }
        self.flags.include(&point);
        let guards = self.guards(&point);
        self.work += (guards.len() * (60 + 3 * point.len())) as u64;
        self.points.push(point);
        let (index, weight) = (self.points.len() - 1, self.rng.u64(..) | 1);
        for guard in guards {
            let region = self.regions.entry(guard).or_insert_with(|| Region::new(&self.points[index]));
            region.include(&self.points, index, weight);
        }
    }

    /// The guards that a new point satisfies. A selector that takes too many values is given up.
    fn guards(&mut self, point: &[i128]) -> Vec<Guard> {
        let mut guards = vec![Guard::Always];
        self.selectors.retain_mut(|selector| {
            let (feature, value) = (selector.feature, point[selector.feature]);
            if let Err(place) = selector.values.binary_search(&value) {
                selector.values.insert(place, value);
            }
            let is_kept = selector.values.len() <= selector.max_values;
            if !is_kept {
                selector.values.iter().for_each(|&value| _ = self.regions.remove(&Guard::Is(feature, value)));
            } else if value != 0 || !selector.only_when_set {
                guards.push(Guard::Is(feature, value));
            }
            is_kept
        });
        if self.cell.len() > 1 {
            let cell = Guard::Cell(self.cell.iter().map(|&feature| point[feature]).collect());
            self.cells += usize::from(!self.regions.contains_key(&cell));
            if self.cells <= MAX_CELLS {
                guards.push(cell);
            } else {
                self.cell.clear();
                self.regions.retain(|guard, _| !matches!(guard, Guard::Cell(_)));
            }
        }
        guards
    }

    pub fn proof(&mut self) -> Proof {
        self.summarise();
        let mut proof = self.vocabulary.blank.clone();
        let (terms, features) = (&mut proof.terms, &self.vocabulary.features);
        let everywhere = &self.regions[&Guard::Always];
        let mut lemmas = self.facts(terms, &Guard::Always, &[], &FxHashSet::default());
        lemmas.extend(self.flags.at_least_one(terms, features));
        // For each flag, the run of flags of which it excludes the others.
        let mut runs = vec![None; features.len()];
        for run in self.flags.exclusive_runs().into_iter().filter(|_| self.level > Level::Global) {
            lemmas.push(at_most_one(terms, run.iter().map(|&flag| features[flag])));
            run.iter().for_each(|&flag| runs[flag] = Some(run[0]));
        }
        let general: FxHashSet<&Equation> = everywhere.equations.iter().collect();
        let (mut cells, mut twins) = (Vec::new(), FxHashMap::default());
        for (guard, region) in &self.regions {
            let is_redundant = match *guard {
                Guard::Is(feature, 0) if runs[feature].is_some() && self.level == Level::PerMode => true,
                Guard::Is(feature, _) => everywhere.defined[feature] || !self.selects(feature),
                _ => false,
            };
            if region.members.len() < everywhere.members.len() && !is_redundant {
                // The older operand is read first, which saves reading the facts where the condition is false.
                let condition = self.condition(terms, guard);
                let elsewhere = terms.not(condition);
                let twin = *twins.entry(&region.members).or_insert(condition);
                let facts = if twin == condition { self.facts(terms, guard, &runs, &general) } else { vec![twin] };
                let facts = terms.conjunction(facts);
                lemmas.push(terms.or(elsewhere, facts));
            }
            if matches!(guard, Guard::Cell(_)) {
                cells.push(self.condition(terms, guard));
            }
        }
        lemmas.extend((!cells.is_empty()).then(|| terms.disjunction(cells)));
        for Selector { feature, values, .. } in &self.selectors {
            let has_holes = values.windows(2).any(|pair| pair[0] + 1 < pair[1]);
            if has_holes && values.len() <= FEW_FLAGS && self.tape.registers[*feature].is_control() {
                let cases: Vec<_> = values.iter().map(|&it| self.condition(terms, &Guard::Is(*feature, it))).collect();
                lemmas.push(terms.disjunction(cases));
            }
        }
        lemmas.retain(|&lemma| lemma != Term::TRUE);
        self.work += (100 * terms.count() + 5 * self.regions.len() * features.len()) as u64;
        Proof { lemmas, ..proof }
    }

    /// A quantity selects regions only if its values are small and dense, as those of an index or a short count are.
    fn selects(&self, feature: usize) -> bool {
        let Some(register) = self.tape.registers.get(feature) else { return true };
        let bounds = self.regions[&Guard::Always].claims[feature].bounds;
        register.is_control() || bounds.hi.abs_diff(bounds.lo) <= few_values(self.tape) as u128
    }

    fn summarise(&mut self) {
        let patience = if self.level >= Level::Relational { 3 } else { 0 };
        let widening = Widening { tape: self.tape, limits: &self.limits, patience };
        for (guard, region) in &mut self.regions {
            let max_rank = if *guard == Guard::Always { MAX_RANK } else { MAX_REGIONAL_RANK };
            self.work += region.summarise(&self.points, &widening, max_rank);
        }
    }

    fn condition(&self, terms: &mut Terms, guard: &Guard) -> Term {
        let mut is = |feature: usize, value| lies_in(terms, self.vocabulary.features[feature], Range::point(value));
        let parts: Vec<Term> = match guard {
            Guard::Always => Vec::new(),
            &Guard::Is(feature, value) => vec![is(feature, value)],
            Guard::Cell(values) => self.cell.iter().zip(values).map(|(&feature, &value)| is(feature, value)).collect(),
        };
        terms.conjunction(parts)
    }

    /// What holds in a region, without what other lemmas already say.
    fn facts(
        &self,
        terms: &mut Terms,
        guard: &Guard,
        runs: &[Option<usize>],
        general: &FxHashSet<&Equation>,
    ) -> Vec<Term> {
        let (region, everywhere) = (&self.regions[guard], &self.regions[&Guard::Always]);
        let (features, is_global) = (&self.vocabulary.features, *guard == Guard::Always);
        let set_flag = |feature: usize| region.claims[feature].bounds.lo == 1;
        let decided_runs: FxHashSet<usize> =
            (0..runs.len()).filter(|&it| set_flag(it)).filter_map(|it| runs[it]).collect();
        let mut facts = Vec::new();
        for equation in region.equations.iter().filter(|&it| !general.contains(it)) {
            if is_global || !everywhere.defined[equation.weights[0].0] {
                facts.extend(equation.term(terms, features));
            }
        }
        for (feature, claim) in region.claims.iter().enumerate() {
            let known = if is_global { self.limits[feature] } else { everywhere.claims[feature].bounds };
            let is_clear_flag = claim.bounds == Range::point(0) && self.limits[feature] == Range::BOOL;
            let is_implied = match guard {
                _ if known.within(claim.bounds) || region.defined[feature] || everywhere.defined[feature] => true,
                Guard::Always => false,
                Guard::Is(selector, _) if *selector == feature => true,
                Guard::Cell(_) if self.cell.contains(&feature) => true,
                _ if is_clear_flag && self.tape.registers.get(feature).is_some_and(|it| it.is_control()) => {
                    runs[feature].is_some_and(|run| decided_runs.contains(&run))
                        || self.flag_count > FEW_FLAGS && self.level < Level::Relational
                }
                _ => feature >= self.vocabulary.first_combination && self.has_constant_part(terms, feature, region),
            };
            if !is_implied {
                let Range { lo, hi } = claim.bounds;
                let open = |end: i128, is_news: bool, limit: i128| if is_news || lo == hi { end } else { limit };
                let limit = self.limits[feature];
                let range = Range { lo: open(lo, lo > known.lo, limit.lo), hi: open(hi, hi < known.hi, limit.hi) };
                facts.push(lies_in(terms, features[feature], range));
            }
        }
        if is_global && self.level >= Level::Relational {
            facts.extend((0..self.tape.registers.len()).filter_map(|feature| self.congruence(terms, feature)));
        }
        facts
    }

    /// Whether a sum or difference says no more than the bounds of one of its parts.
    fn has_constant_part(&self, terms: &Terms, feature: usize, region: &Region) -> bool {
        let registers = &self.vocabulary.features[..self.tape.registers.len()];
        let mut parts = terms.op(self.vocabulary.features[feature]).operands();
        parts.any(|part| registers.binary_search(&part).is_ok_and(|it| region.claims[it].bounds.value().is_some()))
    }

    fn congruence(&self, terms: &mut Terms, feature: usize) -> Option<Term> {
        let stride = Some(self.regions[&Guard::Always].stride(&self.points, feature)).filter(|&stride| stride > 1)?;
        let (first, stride) = (terms.constant(self.points[0][feature]), terms.constant(stride));
        let distance = terms.try_binary(Binary::Sub, self.vocabulary.features[feature], first)?;
        let rest = terms.try_binary(Binary::Rem, distance, stride)?;
        Some(terms.eq(rest, Term::FALSE))
    }
}

impl Equation {
    fn term(&self, terms: &mut Terms, features: &[Term]) -> Option<Term> {
        let mut sides = [self.offset.max(0), self.offset.min(0).checked_neg()?].map(|it| terms.constant(it));
        for &(feature, weight) in &self.weights {
            let (side, factor) = (&mut sides[usize::from(weight < 0)], terms.constant(weight.abs()));
            let part = terms.try_binary(Binary::Mul, features[feature], factor)?;
            *side = terms.try_binary(Binary::Add, *side, part)?;
        }
        Some(terms.eq(sides[0], sides[1]))
    }
}

fn few_values(tape: &Tape) -> usize {
    FEW_VALUES + tape.registers.iter().filter(|register| !register.is_control()).count()
}

fn lies_in(terms: &mut Terms, term: Term, range: Range) -> Term {
    match range.value().map(|value| terms.constant(value)) {
        Some(value) => terms.eq(term, value),
        None => terms.in_range(term, range),
    }
}

/// The values of terms over the registers in a state of the cone.
pub fn evaluate<'t>(terms: &'t Terms, tape: &Tape, state: &[i128]) -> Evaluator<'t> {
    let mut evaluator = Evaluator::new(terms);
    let mut values = tape.cone.registers.iter().zip(state).peekable();
    for var in terms.vars() {
        if let Some((_, &value)) = values.next_if(|(index, _)| **index == var.index()) {
            evaluator.set(var, value);
        }
    }
    evaluator.update();
    evaluator
}
