//! Explicit-state model checking: a breadth-first search that runs every choice of inputs in every reachable state. It
//! suits systems whose steps have few choices, however heavy their arithmetic.

use super::tape::{Input, TICKS_PER_TERM};
use super::{Machine, States, Tape};
use crate::Proof;
use crate::rewrite::{Id, Node, nearest};
use crate::stage::{Milestone, StageResult};
use crate::work::Meter;
use cagen_ir::{Range, StepEnd, Term, Terms};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::collections::BTreeSet;

const MAX_CHOICES: usize = 1024;
/// After so many states, each choice gets a tape of its own, if the system's terms make that worth while and all tapes
/// together stay small. Until then, making them would cost more than the search has.
const SPECIALISE_AFTER: usize = 64;
const MIN_SPECIALISED: usize = 2000;
const MAX_SPECIALISED: usize = 1_000_000;
const MAX_BYTES: usize = 128 << 20;
/// More values in the list of the reachable states are too much for a certificate.
const MAX_LISTED: usize = 4_000_000;

pub async fn search_breadth_first(tape: &Tape<'_>, reached: impl Fn(Milestone), meter: &Meter) -> Option<StageResult> {
    let choices = choices(tape)?;
    let (specialised, terms) = (OnceCell::new(), tape.system.terms.count());
    let (mut machines, mut states) = (vec![Machine::new(tape)], States::new(tape));
    states.insert(&tape.initial);
    // For each state, the state and the choice that first led to it.
    let mut origins = vec![(0u32, 0u16)];
    let (mut next, mut depth, mut layer_end) = (Vec::new(), 0, 1);
    let mut index = 0;
    while index < states.count() {
        if index == SPECIALISE_AFTER && (MIN_SPECIALISED..MAX_SPECIALISED / choices.len()).contains(&terms) {
            meter.spend(TICKS_PER_TERM * (terms * choices.len()) as u64).await;
            let tapes = || Vec::from_iter(choices.iter().map(|it| Tape::with_inputs(tape.system, tape.cone, it)));
            machines = specialised.get_or_init(tapes).iter().map(Machine::new).collect();
        }
        let state = states.get(index);
        machines.iter_mut().for_each(|machine| machine.set_state(&state));
        for (choice, inputs) in choices.iter().enumerate() {
            let machine = if machines.len() > 1 { &mut machines[choice] } else { &mut machines[0] };
            machine.set_inputs(inputs);
            match machine.step() {
                StepEnd::Stopped(_) => {}
                StepEnd::Continues => {
                    machine.next_state(&mut next);
                    origins.extend(states.insert(&next).1.then_some((index as u32, choice as u16)));
                }
                StepEnd::Violated(_) => {
                    let earlier = |&(state, _): &(u32, u16)| (state > 0).then(|| origins[state as usize]);
                    let path: Vec<_> = std::iter::successors(Some((index as u32, choice as u16)), earlier).collect();
                    return Some(StageResult::Trace(
                        tape.trace(path.iter().rev().map(|it| &choices[it.1 as usize][..])),
                    ));
                }
            }
            meter.spend(machine.take_work() + 50 + 4 * next.len() as u64).await;
        }
        index += 1;
        if index == layer_end {
            (depth, layer_end) = (depth + 1, states.count());
            reached(Milestone {
                steps: depth,
                next_layer: (layer_end - index) * choices.len(),
                known: layer_end * choices.len(),
            });
        }
        if states.bytes() > MAX_BYTES {
            return None;
        }
    }
    if states.count() * tape.registers.len() > MAX_LISTED {
        return None;
    }
    let mut proof = Proof::empty(tape.system, &format!("search of all {} reachable states", states.count()));
    let registers = proof.registers(tape.cone);
    let mut rows: Vec<_> = (0..states.count()).map(|index| states.get(index)).collect();
    rows.sort_unstable();
    proof.lemmas.push(one_of(&mut proof.terms, &registers, &rows));
    meter.charge(100 * (states.count() * registers.len()) as u64);
    proof.states = Some(cagen_kernel::States { registers: tape.cone.registers.clone(), rows });
    proof.effort = meter.spent();
    Some(StageResult::Unchecked(proof))
}

/// Every combination of inputs that makes a difference, if there are few.
fn choices(tape: &Tape) -> Option<Vec<Vec<i128>>> {
    // For each input that is only compared with constants, the values at which a comparison changes.
    let mut edges: FxHashMap<Id, Vec<i128>> = tape.inputs.iter().map(|input| (input.id, Vec::new())).collect();
    for (_, node) in &tape.code {
        match *node {
            Node::AtMost(id, bound) => edges.get_mut(&id).into_iter().for_each(|edges| edges.push(bound + 1)),
            Node::Equals(id, value) => edges.get_mut(&id).into_iter().for_each(|it| it.extend([value, value + 1])),
            _ => node.operands().for_each(|id| _ = edges.remove(&id)),
        }
    }
    tape.registers.iter().map(|it| &it.next).chain(&tape.gates).for_each(|id| _ = edges.remove(id));
    tape.inputs.iter().try_fold(vec![Vec::new()], |prefixes, &Input { id, range, .. }| {
        let values: Vec<i128> = match edges.get(&id) {
            Some(edges) => {
                BTreeSet::from_iter(edges.iter().chain([&range.lo]).map(|&it| nearest(range, it))).into_iter().collect()
            }
            None => (range.lo..=range.hi).take(MAX_CHOICES + 1).collect(),
        };
        let extended = prefixes.iter().flat_map(|prefix| values.iter().map(|&last| [&prefix[..], &[last]].concat()));
        (prefixes.len() * values.len() <= MAX_CHOICES).then(|| extended.collect())
    })
}

/// The term that holds in exactly the given states, which are sorted: a decision diagram whose edges are intervals.
fn one_of(terms: &mut Terms, registers: &[Term], states: &[Vec<i128>]) -> Term {
    // For each distinct prefix of a state, what the remaining registers must satisfy.
    let mut rests: Vec<(&[i128], Term)> = states.iter().map(|state| (&state[..], Term::TRUE)).collect();
    for (slot, &register) in registers.iter().enumerate().rev() {
        let mut shorter = Vec::new();
        for siblings in rests.chunk_by(|a, b| a.0[..slot] == b.0[..slot]) {
            let mut any = Term::FALSE;
            for run in siblings.chunk_by(|a, b| a.1 == b.1 && a.0[slot] + 1 == b.0[slot]) {
                let inside = terms.in_range(register, Range { lo: run[0].0[slot], hi: run[run.len() - 1].0[slot] });
                let case = terms.and(inside, run[0].1);
                any = terms.or(any, case);
            }
            shorter.push((&siblings[0].0[..slot], any));
        }
        rests = shorter;
    }
    rests[0].1
}
