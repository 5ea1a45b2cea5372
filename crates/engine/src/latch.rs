//! Ends runs where they can no longer fail.
//!
//! A latch is a value that a register keeps once it has it, and with which no check can fail: a fault that switches
//! the outputs off, or a monitor that has seen the environment break a promise. After it, the other registers may do
//! anything, which hides the invariants that hold before. So the stages get a system whose runs end at the latch. Its
//! traces are traces of the original, and each of its lemmas `L` becomes `latched or L`.

use super::Proof;
use super::cone::Cone;
use super::intervals::{Intervals, within};
use super::rewrite::{Graph, Rewriter};
use super::unroll::Checks;
use super::work::Meter;
use cagen_ir::{Gate, GateKind, Import, Range, System, Term, Terms};
use rustc_hash::FxHashMap;

/// Each value of a register with at most this many is tried as a latch.
const MAX_VALUES: u128 = 16;
const MAX_LATCHES: usize = 8;
/// For showing that no check fails, in ticks for each term. A real latch makes that easy.
const TICKS_PER_TERM: u64 = 1000;

/// A system whose runs end at its latches.
pub struct Cut {
    pub system: System,
    /// Inductive lemmas about it.
    pub invariant: Proof,
    /// Lemmas about the original that keep it safe after a latch.
    proof: Proof,
    /// Whether a state is past a latch, as a term of `proof`.
    latched: Term,
}

impl Cut {
    /// `None` if the system has no latch.
    pub async fn of(original: &System, meter: &Meter) -> Option<Cut> {
        let mut cut: Option<Cut> = None;
        for _ in 0..MAX_LATCHES {
            let system = cut.as_ref().map_or(original, |cut| &cut.system);
            let cone = Cone::of(system, []);
            let Some(intervals) = Intervals::of(system, &cone, meter).await else { break };
            let Some((slot, value)) = find_latch(system, &cone, &intervals, meter).await else {
                let invariant = intervals.invariant(system, &cone);
                return cut.map(|cut| Cut { invariant, ..cut });
            };
            meter.charge(200 * system.terms.count() as u64);
            let shorter = ended_at(system, cone.registers[slot], value);
            let starts_latched = system.registers[cone.registers[slot]].initial == value;
            let (mut proof, earlier) =
                cut.map_or((Proof::empty(original, ""), Term::FALSE), |it| (it.proof, it.latched));
            let (registers, terms) = (proof.registers(&cone), &mut proof.terms);
            let is_set = terms.in_range(registers[slot], Range::point(value));
            let (mut bounds, mut latch) = (Term::TRUE, is_set);
            for ((&register, &always), &later) in registers.iter().zip(&intervals.always).zip(&intervals.later) {
                let [always, later] = [always, later].map(|range| terms.in_range(register, range));
                bounds = terms.and(bounds, always);
                latch = if later == always { latch } else { terms.and(latch, later) };
            }
            let latched = terms.or(earlier, latch);
            proof.lemmas.push(terms.or(earlier, bounds));
            proof.lemmas.extend((!starts_latched).then(|| terms.implies(is_set, latched)));
            cut = Some(Cut { invariant: Proof::empty(original, ""), system: shorter, proof, latched });
        }
        cut
    }

    /// A proof for the original, from one for the cut system.
    pub fn lift(&self, proof: &Proof) -> Proof {
        let mut lifted = Proof { depth: proof.depth, method: proof.method.clone(), ..self.proof.clone() };
        for lemma in lifted.adopt(proof) {
            lifted.lemmas.push(lifted.terms.or(self.latched, lemma));
        }
        lifted.lemmas.retain(|&lemma| lemma != Term::TRUE);
        lifted
    }
}

/// A register's place in the cone and its value.
async fn find_latch(system: &System, cone: &Cone, intervals: &Intervals, meter: &Meter) -> Option<(usize, i128)> {
    for (slot, &Range { lo, hi }) in intervals.later.iter().enumerate() {
        for value in (lo..=hi).take_while(|_| (1..MAX_VALUES).contains(&hi.abs_diff(lo))) {
            let mut ranges = intervals.later.clone();
            ranges[slot] = Range::point(value);
            let (mut graph, mut import) = (Graph::default(), Rewriter::of_step(&system.terms));
            for (&index, range) in cone.registers.iter().zip(&ranges) {
                range.value().inspect(|&fixed| import.bind(system.registers[index].var, graph.constant(fixed)));
            }
            let next = import.term(&mut graph, system.registers[cone.registers[slot]].next);
            meter.spend(graph.take_work() + (system.terms.count() + 10 * ranges.len()) as u64).await;
            if graph.value(next) == Some(value) {
                let violation = async { Some(within(system, cone, &ranges, meter).step(Checks::Tested).await) };
                if let Some(None) = meter.within(TICKS_PER_TERM * system.terms.count() as u64, violation).await {
                    return Some((slot, value));
                }
            }
        }
    }
    None
}

/// The system with one more assumption: that the register does not take the value.
fn ended_at(system: &System, register: usize, value: i128) -> System {
    let mut cut = System { terms: Terms::default(), ..system.clone() };
    let mut import = Import::new(&system.terms);
    for var in system.terms.vars() {
        let copy = cut.terms.new_var(system.terms.word(var));
        import.bind(var, cut.terms.var(copy));
    }
    let latch = system.registers[register];
    if system.terms.word(latch.var).bits == 1 && latch.initial != value {
        import.bind(latch.var, cut.terms.constant(latch.initial));
    }
    cut.gates.iter_mut().for_each(|gate| gate.holds = import.term(&mut cut.terms, gate.holds));
    cut.registers.iter_mut().for_each(|register| register.next = import.term(&mut cut.terms, register.next));
    let terms = &mut cut.terms;
    let value = terms.constant(value);
    let holds = terms.ne(cut.registers[register].next, value);
    cut.gates.push(Gate { kind: GateKind::Assume, holds });
    // Next values matter only where the assumption holds, so its parts are constants in them.
    let parts = terms.conjuncts(holds, true).into_iter();
    let mut copies: FxHashMap<Term, Term> = parts.map(|(part, holds)| (part, terms.constant(holds.into()))).collect();
    for term in terms.cone(cut.registers.iter().map(|register| register.next)) {
        if !copies.contains_key(&term) {
            copies.insert(term, terms.build(terms.op(term).map(|operand| copies[&operand])));
        }
    }
    cut.registers.iter_mut().for_each(|register| register.next = copies[&register.next]);
    cut
}
