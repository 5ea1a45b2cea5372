//! Interval analysis by abstract interpretation: Cousot and Cousot, "Abstract Interpretation: A Unified Lattice Model
//! for Static Analysis of Programs by Construction or Approximation of Fixpoints" (1977).
//!
//! It rewrites one step for registers within ranges, reads off the ranges of their next values, and widens the former
//! until they contain the latter. It needs neither a solver nor samples, so its cost is linear in the system.

mod gates;

use super::Proof;
use super::cone::Cone;
use super::unroll::{Checks, Start, Unrolling};
use super::work::Meter;
use cagen_ir::{Op, Range, Register, System, Term, Terms};
use rustc_hash::FxHashSet;
use std::cell::LazyCell;

/// A range follows its values exactly this often, and then jumps to thresholds until it has grown `MAX_GROWTH` times.
const EXACT_GROWTH: u32 = 2;
const MAX_GROWTH: u32 = 10;
/// A register that changes after so many quiet rounds is in a chain of delays, which would otherwise take a round for
/// each link.
const QUIET_ROUNDS: usize = 12;
const MAX_ROUNDS: usize = 60;
/// The terms of a register's next value that are searched for thresholds.
const MAX_VISITED: usize = 150;

/// Ranges for the registers of a cone.
pub struct Intervals {
    /// In all reachable states. They are inductive.
    pub always: Vec<Range>,
    /// After any step from within `always`.
    pub later: Vec<Range>,
}

impl Intervals {
    /// `None` if they do not settle, or if no step passes.
    pub async fn of(system: &System, cone: &Cone, meter: &Meter) -> Option<Intervals> {
        let registers: Vec<Register> = cone.registers.iter().map(|&index| system.registers[index]).collect();
        let mut ranges: Vec<Range> = registers.iter().map(|register| Range::point(register.initial)).collect();
        let (mut growth, all_constants) =
            (vec![0; ranges.len()], LazyCell::new(|| constants(&system.terms, system.terms.all())));
        let mut last_growth = vec![0; ranges.len()];
        for round in 0..MAX_ROUNDS {
            let mut run = within(system, cone, &ranges, meter);
            run.step(Checks::Assumed).await;
            let later = run.ranges()?;
            let grown: Vec<usize> = (0..ranges.len()).filter(|&slot| !later[slot].within(ranges[slot])).collect();
            if grown.is_empty() {
                let always = later.iter().zip(&registers).map(|(range, it)| range.hull(Range::point(it.initial)));
                return Some(Intervals { always: always.collect(), later });
            }
            let link =
                grown.iter().find(|&&slot| round >= last_growth[slot] + QUIET_ROUNDS).map(|&it| (it, ranges[it]));
            for &slot in &grown {
                let (wanted, next) = (ranges[slot].hull(later[slot]), registers[slot].next);
                ranges[slot] = match growth[slot] {
                    ..EXACT_GROWTH => wanted,
                    MAX_GROWTH.. => widened(system.terms.range(next), ranges[slot], wanted, &[]),
                    _ => {
                        // The history of an instance's output copies an input, which only assumptions bound.
                        let near = constants(&system.terms, terms_near(&system.terms, next));
                        let thresholds = if near.is_empty() { &*all_constants } else { &near };
                        widened(system.terms.range(next), ranges[slot], wanted, thresholds)
                    }
                };
                (growth[slot], last_growth[slot]) = (growth[slot] + 1, round);
                meter.charge(if growth[slot] > EXACT_GROWTH { 30 * MAX_VISITED as u64 } else { 10 });
            }
            if let Some((link, before)) = link {
                // The links ahead are guessed to get the range of those behind, which are the ones that have changed.
                let word = |slot: &usize| system.terms.word(registers[*slot].var);
                let alike: Vec<usize> = (0..ranges.len()).filter(|slot| word(slot) == word(&link)).collect();
                let behind = alike.iter().filter(|&&slot| grown.binary_search(&slot).is_ok()).map(|&slot| ranges[slot]);
                let guess = behind.fold(ranges[link], Range::hull);
                for slot in alike {
                    if growth[slot] == 0 || ranges[slot] == before {
                        ranges[slot] = ranges[slot].hull(guess);
                    }
                }
            }
        }
        None
    }

    /// The lemmas for [`Intervals::always`], and those that the gates give for free.
    pub fn invariant(&self, system: &System, cone: &Cone) -> Proof {
        let mut proof = Proof::empty(system, "interval analysis");
        let registers = proof.registers(cone).into_iter().zip(&self.always);
        let lemmas = registers.map(|(register, &range)| proof.terms.in_range(register, range));
        proof.lemmas = lemmas.filter(|&lemma| lemma != Term::TRUE).collect();
        gates::add_lemmas_of_gates(system, cone, &mut proof);
        proof
    }
}

/// The runs that start with the registers of the cone in these ranges.
pub fn within<'a>(system: &'a System, cone: &'a Cone, ranges: &[Range], meter: &'a Meter) -> Unrolling<'a> {
    let case: Vec<(usize, Range)> = cone.registers.iter().copied().zip(ranges.iter().copied()).collect();
    Unrolling::new(system, cone, Start::Within(&case), meter)
}

/// A range that contains `wanted`. An end that has moved goes on to the next threshold, or to that of the `limit`.
fn widened(limit: Range, old: Range, wanted: Range, constants: &[i128]) -> Range {
    let limit = limit.hull(wanted);
    let below =
        constants.iter().flat_map(|&it| [it, it + 1, -it]).filter(|&it| it <= wanted.lo).fold(limit.lo, i128::max);
    let above = constants.iter().flat_map(|&it| [it, it - 1]).filter(|&it| it >= wanted.hi).fold(limit.hi, i128::min);
    Range { lo: if wanted.lo < old.lo { below } else { old.lo }, hi: if wanted.hi > old.hi { above } else { old.hi } }
}

/// The nearest of the operands of `root` and of theirs.
fn terms_near(terms: &Terms, root: Term) -> Vec<Term> {
    let (mut queue, mut seen) = (vec![root], FxHashSet::default());
    for place in 0..MAX_VISITED {
        let Some(&term) = queue.get(place) else { break };
        queue.extend(terms.op(term).operands().filter(|&operand| seen.insert(operand)));
    }
    queue
}

fn constants(terms: &Terms, among: impl IntoIterator<Item = Term>) -> Vec<i128> {
    let constant = |term| if let Op::Const(value) = terms.op(term) { Some(value) } else { None };
    among.into_iter().filter_map(constant).filter(|value| value.unsigned_abs() < 1 << 100).collect()
}
