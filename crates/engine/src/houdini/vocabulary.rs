//! What a guessed invariant may talk about: the registers, and terms over them that the system suggests.

use crate::Proof;
use crate::concrete::{Role, Roles, Tape, is_near_overflow};
use cagen_ir::{Binary, Evaluator, Op, Term, Terms};
use rustc_hash::FxHashSet;

/// More control flags than this are modes: only those that are set are recorded.
pub const FEW_FLAGS: usize = 32;
const FEW_VALUES: usize = 12;
const MAX_DERIVED: usize = 8;
const MAX_PREDICATES: usize = 48;
/// With more numbers than this, only those that the system compares are subtracted from each other.
const MAX_PAIRED: usize = 8;

/// The shapes of lemmas, from the simplest to the richest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Bounds and linear equations, and that some mode is active.
    Global,
    /// The same for each value of each control register, and registers that are functions of others.
    PerMode,
    /// Also for each value of an index or a short count.
    PerValue,
    /// Also the system's own comparisons, sums and differences of registers, strides, and tighter bounds.
    Relational,
    /// Also for each combination of values of the control registers.
    PerCell,
}

pub struct Vocabulary<'a> {
    /// A proof without lemmas, whose arena holds the features.
    pub blank: Proof,
    /// The registers that are features, and their places in the cone.
    pub registers: Vec<&'a Role>,
    pub slots: Vec<usize>,
    /// The places and terms of the other registers: the control flags, if they are many.
    pub modes: Vec<(usize, Term)>,
    /// A quantity with more values than this does not select regions.
    pub few_values: usize,
    /// There are so many delayed flags that some agree by accident in any small region.
    pub has_long_history: bool,
    /// The terms whose values are watched, starting with the registers.
    pub features: Vec<Term>,
    /// The number of leading features that equations may relate: registers, their digits, and distances that wrap.
    pub related: usize,
    /// The features that are comparisons. Those after them are sums and differences.
    pub predicates: std::ops::Range<usize>,
}

impl<'a> Vocabulary<'a> {
    pub fn is_control(&self, feature: usize) -> bool {
        self.registers.get(feature).is_some_and(|register| register.is_control())
    }

    pub fn new(roles: &'a Roles, level: Level) -> Vocabulary<'a> {
        let tape = roles.tape;
        let mut blank = Proof::empty(tape.system, "guessed invariants");
        let registers = blank.registers(tape.cone);
        let has_modes = roles.registers.iter().filter(|register| register.is_control_flag()).count() > FEW_FLAGS;
        let (modes, slots): (Vec<usize>, Vec<usize>) =
            (0..registers.len()).partition(|&slot| has_modes && roles.registers[slot].is_control_flag());
        let mut features: Vec<Term> = slots.iter().map(|&slot| registers[slot]).collect();
        let (mut definitions, mut parts, mut predicates) = (Vec::new(), Vec::new(), Vec::new());
        if level >= Level::PerMode {
            for view in [View::After, View::Before, View::Mixed] {
                let mut reading = Reading { terms: &mut blank.terms, definitions: &mut definitions, parts: &mut parts };
                predicates.extend(reading.comparisons(roles, &registers, view));
            }
        }
        // The high bits of a distance that is masked only give the equations huge factors.
        let masked = |&part: &Term| blank.terms.op(part).operands().next().filter(|&it| is_distance(&blank.terms, it));
        let masked: FxHashSet<Term> = parts.iter().filter_map(masked).collect();
        parts.retain(|part| !masked.contains(part));
        let mut seen: FxHashSet<Term> = registers.iter().copied().collect();
        let mut is_new = |term: &Term| blank.terms.value(*term).is_none() && seen.insert(*term);
        features.extend(parts.into_iter().filter(&mut is_new).take(MAX_DERIVED));
        let related = features.len();
        features.extend(definitions.into_iter().filter(&mut is_new));
        let first_predicate = features.len();
        if level >= Level::Relational {
            // A comparison of two registers says more than one with a constant, which bounds cover.
            let is_plain = |&term: &Term| blank.terms.op(term).operands().any(|it| blank.terms.value(it).is_some());
            predicates.sort_by_key(is_plain);
            features.extend(predicates.into_iter().filter(is_new).take(MAX_PREDICATES));
        }
        let first_combination = features.len();
        if level >= Level::Relational {
            let combinations = combinations(&mut blank.terms, &registers, &features[first_predicate..]);
            features.extend(combinations.into_iter().filter(|&term| seen.insert(term)));
        }
        Vocabulary {
            has_long_history: roles.delayed_flags > 2 * FEW_FLAGS && level < Level::Relational,
            few_values: FEW_VALUES + roles.quantities + modes.len(),
            blank,
            features,
            related,
            registers: slots.iter().map(|&slot| &roles.registers[slot]).collect(),
            slots,
            modes: modes.into_iter().map(|slot| (slot, registers[slot])).collect(),
            predicates: first_predicate..first_combination,
        }
    }
}

/// Which values of a step are read as the registers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Before,
    After,
    /// Both, since most registers keep their values in most steps.
    Mixed,
}

/// Rewrites terms of a step as terms over the state before it or after it.
struct Reading<'a> {
    terms: &'a mut Terms,
    /// Equations for registers whose next value depends on nothing but the next values of others.
    definitions: &'a mut Vec<Term>,
    /// Digits of registers, and distances between them that wrap.
    parts: &'a mut Vec<Term>,
}

impl Reading<'_> {
    /// The comparisons of the step that read nothing but what the view shows.
    fn comparisons(&mut self, roles: &Roles, registers: &[Term], view: View) -> Vec<Term> {
        let (tape, source) = (roles.tape, &roles.tape.system.terms);
        let mut holders = vec![None; source.count()];
        for ((&index, &register), slot) in tape.cone.registers.iter().zip(registers).zip(&roles.registers).rev() {
            let held = tape.system.registers[index];
            if view != View::After && (view == View::Before || !slot.is_copy) {
                holders[source.var(held.var).index()].get_or_insert(register);
            }
            if view != View::Before {
                holders[held.next.index()] = Some(register);
            }
        }
        let mut copies: Vec<Option<Term>> = Vec::with_capacity(source.count());
        let mut comparisons = Vec::new();
        for term in source.all() {
            let built = tape.cone.terms[term.index()].then(|| self.build(source.op(term), &copies)).flatten();
            if matches!(source.op(term), Op::Binary(Binary::Le | Binary::Eq, ..)) {
                comparisons.extend(built);
            }
            let holder = holders[term.index()].filter(|_| source.value(term).is_none());
            self.parts.extend(built.filter(|&part| is_part(self.terms, part) && holder.is_none()));
            if let (Some(register), Some(value), View::After) = (holder, built, view) {
                self.definitions.push(self.terms.eq(register, value));
            }
            let as_truth = |register| if source.is_bool(term) { self.terms.nonzero(register) } else { register };
            copies.push(holder.map(as_truth).or(built));
        }
        comparisons
    }

    fn build(&mut self, op: Op, copies: &[Option<Term>]) -> Option<Term> {
        op.operands().try_for_each(|operand| copies[operand.index()].map(drop))?;
        match op.map(|operand| copies[operand.index()].unwrap_or(operand)) {
            Op::Var(_) => None,
            Op::Not(condition) | Op::Ite(condition, ..) if !self.terms.is_bool(condition) => None,
            Op::Fit(_, a) => Some(a),
            Op::Binary(Binary::Le, a, b)
                if self.terms.value(a).or(self.terms.value(b)).is_some_and(is_near_overflow) =>
            {
                None
            }
            op => self.terms.try_build(op),
        }
    }
}

fn is_part(terms: &Terms, term: Term) -> bool {
    let is_register = |term| matches!(terms.op(term), Op::Var(_));
    let is_shifted = |term| match terms.op(term) {
        Op::Binary(Binary::Shr | Binary::Div, a, b) => is_register(a) && terms.value(b).is_some(),
        _ => is_register(term),
    };
    match terms.op(term) {
        _ if terms.is_bool(term) => false,
        Op::Binary(Binary::And | Binary::Rem, a, b) => {
            (is_shifted(a) || is_distance(terms, a)) && terms.value(b).is_some()
        }
        Op::Binary(Binary::Shr, a, _) if is_shifted(term) => terms.range(term).bits() * 3 <= terms.range(a).bits(),
        _ => is_distance(terms, term),
    }
}

/// Whether it is the difference of two registers, wrapped.
fn is_distance(terms: &Terms, term: Term) -> bool {
    let Op::Wrap(_, difference) = terms.op(term) else { return false };
    let Op::Binary(Binary::Sub, a, b) = terms.op(difference) else { return false };
    matches!((terms.op(a), terms.op(b)), (Op::Var(_), Op::Var(_)))
}

fn combinations(terms: &mut Terms, registers: &[Term], predicates: &[Term]) -> Vec<Term> {
    let numbers: Vec<Term> = registers.iter().copied().filter(|&register| !terms.is_bool(register)).collect();
    let mut wanted = Vec::new();
    for &predicate in predicates {
        match terms.op(predicate) {
            Op::Binary(Binary::Le | Binary::Eq, a, b) if terms.value(a).or(terms.value(b)).is_none() => {
                wanted.push((Binary::Sub, a, b));
            }
            _ => {}
        }
    }
    if numbers.len() <= MAX_PAIRED {
        for (index, &a) in numbers.iter().enumerate() {
            wanted.extend(numbers[..index].iter().flat_map(|&b| [(Binary::Sub, a, b), (Binary::Add, a, b)]));
        }
    }
    wanted.into_iter().filter_map(|(op, a, b)| terms.try_binary(op, a, b)).collect()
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
