//! Writes down what the regions of a candidate claim, leaving out what other lemmas already say.

use super::candidate::{Candidate, Guard};
use super::flags::at_most_one;
use super::region::{Equation, Region};
use super::vocabulary::{FEW_FLAGS, Level};
use crate::Proof;
use cagen_ir::{Binary, Op, Range, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

/// With more flags than this, even the richer levels do not list those that are clear.
const MAX_LISTED_FLAGS: usize = 128;

struct Writer<'a> {
    candidate: &'a Candidate<'a>,
    terms: &'a mut Terms,
    everywhere: &'a Region,
    general: FxHashSet<&'a Equation>,
    /// For a flag, the first of the run of flags that exclude each other.
    runs: FxHashMap<Term, Term>,
}

pub fn write(candidate: &Candidate) -> Proof {
    let mut proof = candidate.vocabulary.blank.clone();
    let everywhere = &candidate.regions[&Guard::Always];
    let general = everywhere.equations.iter().collect();
    let mut writer = Writer { candidate, terms: &mut proof.terms, everywhere, general, runs: FxHashMap::default() };
    let mut lemmas = writer.global_lemmas();
    // The recheck goes through the modes of the largest automaton. With their lemmas first, most others fold away.
    let mut runs = if candidate.level > Level::Global { candidate.flags.exclusive_runs() } else { Vec::new() };
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    writer.runs = runs.iter().flat_map(|run| run.iter().map(|&flag| (flag, run[0]))).collect();
    let mut exclusions: Vec<Term> = runs.iter().map(|run| at_most_one(writer.terms, run)).collect();
    lemmas.extend(exclusions.drain(..runs.len().min(1)));
    let (leading, others): (Vec<_>, Vec<_>) = writer
        .regional_lemmas()
        .into_iter()
        .partition(|(condition, _)| writer.runs.get(condition) == runs.first().map(|run| &run[0]));
    lemmas.extend(leading.into_iter().map(|it| it.1).chain(exclusions).chain(others.into_iter().map(|it| it.1)));
    // A long equation is cheapest to assume when all short ones have been.
    lemmas.extend(
        everywhere
            .equations
            .iter()
            .filter(|it| it.is_long())
            .filter_map(|it| it.term(writer.terms, &candidate.vocabulary.features)),
    );
    lemmas.retain(|&lemma| lemma != Term::TRUE);
    Proof { lemmas, ..proof }
}

impl Writer<'_> {
    fn global_lemmas(&mut self) -> Vec<Term> {
        let Candidate { flags, selectors, vocabulary, .. } = self.candidate;
        let mut lemmas = self.facts(&Guard::Always);
        lemmas.extend(flags.at_least_one(self.terms));
        for selector in selectors.iter().filter(|it| it.values.len() <= FEW_FLAGS && vocabulary.is_control(it.feature))
        {
            if selector.values.windows(2).any(|pair| pair[0] + 1 < pair[1]) {
                let case = |&value: &i128| self.condition(&Guard::Is(selector.feature, value));
                let cases: Vec<Term> = selector.values.iter().map(case).collect();
                lemmas.push(self.terms.disjunction(cases));
            }
        }
        lemmas
    }

    /// The lemmas that hold under a condition, as pairs of the condition and the whole lemma.
    fn regional_lemmas(&mut self) -> Vec<(Term, Term)> {
        let (mut lemmas, mut cells, mut twins) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (guard, region) in &self.candidate.regions {
            if region.members.len() < self.everywhere.members.len() && self.is_informative(guard) {
                // The older operand is read first, which saves reading the facts where the condition is false.
                let condition = self.condition(guard);
                let elsewhere = self.terms.not(condition);
                let twin = *twins.entry(&region.members).or_insert(condition);
                let facts = if twin == condition { self.facts(guard) } else { vec![twin] };
                let facts = self.terms.conjunction(facts);
                lemmas.push((condition, self.terms.or(elsewhere, facts)));
            }
            if matches!(guard, Guard::Cell(_)) {
                cells.push(self.condition(guard));
            }
        }
        lemmas.extend((!cells.is_empty()).then(|| (Term::TRUE, self.terms.disjunction(cells))));
        lemmas
    }

    fn is_informative(&self, guard: &Guard) -> bool {
        let Candidate { vocabulary, level, .. } = self.candidate;
        if let Guard::Half(values, ..) = guard {
            return self.candidate.regions[guard].members.len()
                < self.candidate.regions[&Guard::Cell(values.clone())].members.len();
        }
        let &Guard::Is(feature, value) = guard else { return true };
        let bounds = self.everywhere.claims[feature].bounds;
        let is_other_mode = value == 0 && self.runs.contains_key(&vocabulary.features[feature]);
        // A quantity selects only if its values are few and dense, as those of an index or a short count are.
        let selects = vocabulary.is_control(feature) || bounds.hi.abs_diff(bounds.lo) <= vocabulary.few_values as u128;
        selects && !self.everywhere.defined[feature] && !(is_other_mode && *level < Level::Relational)
    }

    fn condition(&mut self, guard: &Guard) -> Term {
        let Candidate { vocabulary, cell, .. } = self.candidate;
        let mut is = |feature: usize, value| lies_in(self.terms, vocabulary.features[feature], Range::point(value));
        let parts: Vec<Term> = match *guard {
            Guard::Always => Vec::new(),
            Guard::Mode(mode) => vec![vocabulary.modes[mode].1],
            Guard::Is(feature, value) => vec![is(feature, value)],
            Guard::Half(ref values, feature, value) => {
                vec![is(feature, value), self.condition(&Guard::Cell(values.clone()))]
            }
            Guard::Cell(ref values) => cell.iter().zip(values).map(|(&feature, &value)| is(feature, value)).collect(),
        };
        self.terms.conjunction(parts)
    }

    fn facts(&mut self, guard: &Guard) -> Vec<Term> {
        let Candidate { vocabulary, regions, level, .. } = self.candidate;
        let (region, everywhere, is_global) = (&regions[guard], self.everywhere, *guard == Guard::Always);
        let mut facts = Vec::new();
        for equation in &region.equations {
            if is_global && !equation.is_long()
                || !self.general.contains(equation) && !everywhere.defined[equation.weights[0].0]
            {
                facts.extend(equation.term(self.terms, &vocabulary.features));
            }
        }
        let modes = region.constant_modes().map(|mode| vocabulary.modes[mode].1);
        let features = vocabulary.features.iter().zip(&region.claims);
        let set = modes.clone().chain(features.filter(|it| it.1.bounds.lo == 1).map(|it| *it.0));
        let decided_runs: Vec<Term> = set.filter_map(|flag| self.runs.get(&flag).copied()).collect();
        let is_excluded = |flag: &Term| self.runs.get(flag).is_some_and(|run| decided_runs.contains(run));
        for (feature, (&term, claim)) in vocabulary.features.iter().zip(&region.claims).enumerate() {
            let limit = self.terms.range(term);
            let known = if is_global { limit } else { everywhere.claims[feature].bounds };
            let is_implied = known.within(claim.bounds) || region.defined[feature] || everywhere.defined[feature];
            let is_pointless =
                !is_global && claim.bounds.hi == 0 && is_excluded(&term) || self.is_redundant(guard, feature);
            if !is_implied && !is_pointless {
                let Range { lo, hi } = claim.bounds;
                let end = |end: i128, is_new: bool, limit: i128| if is_new || lo == hi { end } else { limit };
                let range = Range { lo: end(lo, lo > known.lo, limit.lo), hi: end(hi, hi < known.hi, limit.hi) };
                facts.push(lies_in(self.terms, term, range));
            }
        }
        let is_new = |&mode: &usize| is_global || *guard != Guard::Mode(mode) && !everywhere.always_has(mode);
        facts.extend(region.constant_modes().filter(is_new).map(|mode| vocabulary.modes[mode].1));
        if is_global || *level == Level::Relational && vocabulary.modes.len() <= MAX_LISTED_FLAGS {
            let modes = vocabulary.modes.iter().enumerate().filter(|(mode, _)| !region.ever_has(*mode));
            let clear = modes.filter(|(mode, it)| is_global || everywhere.ever_has(*mode) && !is_excluded(&it.1));
            facts.extend(clear.map(|(_, mode)| self.terms.not(mode.1)));
        }
        if *level >= Level::Relational && matches!(guard, Guard::Always | Guard::Cell(_)) {
            let free = (0..vocabulary.registers.len()).filter(|&it| !region.defined[it] && !everywhere.defined[it]);
            facts.extend(free.filter_map(|feature| self.congruence(region, feature)));
        }
        facts
    }

    /// Whether a bound on the feature in this region would only restate the guard or other bounds, or be an accident.
    fn is_redundant(&self, guard: &Guard, feature: usize) -> bool {
        let Candidate { vocabulary, regions, cell, level, .. } = self.candidate;
        let registers = &vocabulary.features[..vocabulary.registers.len()];
        let bounds = |feature: usize| regions[guard].claims[feature].bounds;
        match guard {
            Guard::Is(selector, _) if *selector == feature => true,
            Guard::Cell(_) if cell.contains(&feature) => true,
            // Halves are for the equations and bounds of the registers.
            Guard::Half(values, ..) => {
                let whole = regions[&Guard::Cell(values.clone())].claims[feature].bounds;
                feature >= registers.len() || whole.within(regions[guard].claims[feature].bounds)
            }
            Guard::Is(selector, _)
                if feature >= vocabulary.predicates.start
                    && *selector < vocabulary.related
                    && !vocabulary.is_control(*selector) =>
            {
                true
            }
            _ if feature >= vocabulary.predicates.end => {
                let Op::Binary(op, a, b) = self.terms.op(vocabulary.features[feature]) else { return false };
                let [Ok(a), Ok(b)] = [a, b].map(|part| registers.binary_search(&part).map(bounds)) else {
                    return false;
                };
                a.value().or(b.value()).is_some() || op.range(a, b).is_some_and(|range| range.within(bounds(feature)))
            }
            Guard::Always => false,
            _ => *level < Level::Relational && vocabulary.registers.get(feature).is_some_and(|it| it.buffer.is_some()),
        }
    }

    fn congruence(&mut self, region: &Region, feature: usize) -> Option<Term> {
        let Candidate { points, vocabulary, .. } = self.candidate;
        let stride = Some(region.stride(points, feature)).filter(|&stride| stride > 1)?;
        let (first, stride) = (self.terms.constant(points[region.members[0]][feature]), self.terms.constant(stride));
        let distance = self.terms.try_binary(Binary::Sub, vocabulary.features[feature], first)?;
        let rest = self.terms.try_binary(Binary::Rem, distance, stride)?;
        Some(self.terms.eq(rest, Term::ZERO))
    }
}

impl Equation {
    fn is_long(&self) -> bool {
        self.weights.len() > 4
    }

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

fn lies_in(terms: &mut Terms, term: Term, range: Range) -> Term {
    match range.value().map(|value| terms.constant(value)) {
        Some(value) => terms.eq(term, value),
        None => terms.in_range(term, range),
    }
}
