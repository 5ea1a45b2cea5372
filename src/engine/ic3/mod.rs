//! IC3, also called property-directed reachability (PDR): Bradley, "SAT-Based Model Checking without Unrolling" (2011),
//! and Eén, Mishchenko and Brayton, "Efficient Implementation of Property Directed Reachability" (2011).
//!
//! Frame `k` is a set of clauses that hold in all states within `k` steps. A state that leads to a violation is blocked
//! frame by frame, each time as a generalised cube, until it turns out reachable or two frames are equal. Given time,
//! this decides every system.

mod transition;

use super::Proof;
use super::concrete::{Roles, Tape};
use super::stage::StageResult;
use super::work::Meter;
use crate::ir::{Term, Trace};
use batsat::Lit;
use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use transition::Transition;

/// Atoms with values, in order.
type Cube = Vec<(usize, bool)>;

/// States that all lead to a violation.
struct ProofObligation {
    cube: Cube,
    inputs: Vec<i128>,
    /// Where the inputs lead; nowhere if they violate a check at once.
    successor: Option<usize>,
}

struct Frame {
    /// Switches on the clauses of this frame and of the later ones.
    switch: Lit,
    /// Those that are blocked here and no further.
    cubes: Vec<Cube>,
}

struct Ic3<'a> {
    transition: Transition,
    frames: Vec<Frame>,
    /// For each atom, how often it was needed; the others are dropped first.
    activity: Vec<u32>,
    meter: &'a Meter,
}

/// `proof` has lemmas that are known to be inductive.
pub async fn ic3(roles: &Roles<'_>, mut proof: Proof, safe_steps: &Cell<usize>, meter: &Meter) -> StageResult {
    let (tape, transition) = (roles.tape, Transition::new(roles, &mut proof, meter).await);
    let mut search = Ic3 { activity: vec![0; transition.atoms.len()], transition, frames: Vec::new(), meter };
    search.add_frame();
    for atom in &search.transition.atoms {
        search.transition.solver.cnf.sat.add(&[!search.frames[0].switch, atom.now.apply_sign(atom.initially)]);
    }
    let settled = loop {
        let top = search.frames.len() - 1;
        while search.solve(&[search.frames[top].switch, search.transition.violated]).await {
            if let Some(trace) = search.block(tape).await {
                return StageResult::Trace(trace);
            }
        }
        safe_steps.set(safe_steps.get().max(top + 1));
        search.add_frame();
        if let Some(level) = search.propagate().await {
            break level;
        }
    };
    for cube in search.frames[settled..].iter().flat_map(|frame| &frame.cubes) {
        let mut clause = Term::FALSE;
        for &(atom, value) in cube {
            let term = search.transition.atoms[atom].term;
            let differs = if value { proof.terms.not(term) } else { term };
            clause = proof.terms.or(clause, differs);
        }
        proof.lemmas.push(clause);
    }
    proof.method = "IC3".to_owned();
    StageResult::checked(tape.system, &proof, meter).await
}

impl Ic3<'_> {
    fn add_frame(&mut self) {
        let sat = &mut self.transition.solver.cnf.sat;
        let switch = sat.literal();
        if let Some(last) = self.frames.last() {
            sat.add(&[!last.switch, switch]);
        }
        self.frames.push(Frame { switch, cubes: Vec::new() });
    }

    async fn solve(&mut self, assumptions: &[Lit]) -> bool {
        self.meter.charge(2000 + 50 * assumptions.len() as u64);
        loop {
            self.meter.pause().await;
            if let Some(answer) = self.transition.solver.cnf.sat.solve(assumptions, self.meter.left(), self.meter) {
                return answer;
            }
        }
    }

    /// Solves with one more clause, and keeps the atoms of `cube` whose assumptions a refutation needs.
    async fn refute(&mut self, clause: &[Lit], first: &[Lit], cube: &Cube, next: bool) -> Option<Cube> {
        let switch = self.transition.solver.cnf.sat.set_temporary(clause, &self.meter.limits);
        let assumed = self.literals(cube, next);
        let satisfiable = self.solve(&[&[switch], first, &assumed].concat()).await;
        let sat = &mut self.transition.solver.cnf.sat;
        let needed = cube.iter().zip(assumed).filter(|&(_, literal)| !satisfiable && sat.needed(literal));
        let core = needed.map(|(&entry, _)| entry).collect();
        (!satisfiable).then_some(core)
    }

    fn literals(&self, cube: &Cube, next: bool) -> Vec<Lit> {
        let literal = |&(atom, value): &(usize, bool)| {
            let atom = &self.transition.atoms[atom];
            if next { atom.next } else { atom.now }.apply_sign(value)
        };
        cube.iter().map(literal).collect()
    }

    fn negation(&self, cube: &Cube, next: bool) -> Vec<Lit> {
        self.literals(cube, next).into_iter().map(|literal| !literal).collect()
    }

    fn excludes_start(&self, &(atom, value): &(usize, bool)) -> bool {
        self.transition.atoms[atom].initially != value
    }

    /// The state of the last model, widened to all that the same inputs take into `target` or else to a violation.
    async fn obligation(&mut self, target: Option<(usize, &Cube)>) -> ProofObligation {
        let Transition { solver, atoms, input_bits, passed, violated, comparisons, .. } = &self.transition;
        let sat = &solver.cnf.sat;
        let state: Cube = atoms.iter().map(|atom| sat.holds(atom.now)).enumerate().collect();
        let chosen: Vec<Lit> = input_bits.iter().map(|&bit| bit.apply_sign(sat.holds(bit))).collect();
        let missed = target.map_or(vec![!*violated], |(_, cube)| [self.negation(cube, true), vec![!*passed]].concat());
        let (inputs, comparisons) = (self.transition.inputs(), *comparisons);
        let core = self.refute(&missed, &chosen, &state, false).await.unwrap_or_else(|| state.clone());
        // The comparisons stay, as material for generalising.
        let bits = core.into_iter().filter(|&(atom, _)| atom >= comparisons);
        ProofObligation {
            cube: state[..comparisons].iter().copied().chain(bits).collect(),
            inputs,
            successor: target.map(|it| it.0),
        }
    }

    /// A part of the cube that no step from the frame before `level` enters, if there is no step into the cube.
    async fn unreachable_part(&mut self, cube: &Cube, level: usize) -> Option<Cube> {
        let first = [self.frames[level - 1].switch, self.transition.passed];
        let mut core = self.refute(&self.negation(cube, false), &first, cube, true).await?;
        if !core.iter().any(|entry| self.excludes_start(entry)) {
            core.extend(cube.iter().find(|entry| self.excludes_start(entry)));
            core.sort_unstable();
        }
        Some(core)
    }

    /// Blocks the violating state of the last model in the last frame, or finds a trace to it.
    async fn block(&mut self, tape: &Tape<'_>) -> Option<Trace> {
        let top = self.frames.len() - 1;
        let mut obligations = vec![self.obligation(None).await];
        let mut queue = BinaryHeap::from([(Reverse(top), 0)]);
        while let Some((Reverse(level), index)) = queue.pop() {
            let cube = obligations[index].cube.clone();
            if !cube.iter().any(|entry| self.excludes_start(entry)) {
                let path = std::iter::successors(Some(&obligations[index]), |it| Some(&obligations[it.successor?]));
                return Some(tape.trace(path.map(|obligation| &obligation.inputs[..])));
            }
            let blocked = self.frames[level..].iter().rposition(|it| it.cubes.iter().any(|it| subsumes(it, &cube)));
            self.meter.charge(self.frames[level..].iter().map(|it| 25 * it.cubes.len() as u64).sum());
            let blocked = match blocked {
                Some(distance) => level + distance,
                None => match self.unreachable_part(&cube, level).await {
                    Some(part) => self.learn(part, level).await,
                    None => {
                        obligations.push(self.obligation(Some((index, &cube))).await);
                        queue.extend([(Reverse(level), index), (Reverse(level - 1), obligations.len() - 1)]);
                        continue;
                    }
                },
            };
            queue.extend((blocked < top).then_some((Reverse(blocked + 1), index)));
        }
        None
    }

    /// Generalises a cube that is unreachable at `level`, and blocks it in as many frames as it can. Returns the last.
    async fn learn(&mut self, mut cube: Cube, mut level: usize) -> usize {
        let mut order = cube.clone();
        order.sort_by_key(|&(atom, _)| (atom < self.transition.comparisons, self.activity[atom], Reverse(atom)));
        for dropped in order {
            let smaller: Cube = cube.iter().copied().filter(|&entry| entry != dropped).collect();
            if smaller.len() < cube.len() && smaller.iter().any(|entry| self.excludes_start(entry)) {
                cube = self.unreachable_part(&smaller, level).await.unwrap_or(cube);
            }
        }
        while level + 1 < self.frames.len()
            && let Some(part) = self.unreachable_part(&cube, level + 1).await
        {
            (cube, level) = (part, level + 1);
        }
        cube.iter().for_each(|&(atom, _)| self.activity[atom] += 1);
        self.add_cube(cube, level);
        level
    }

    fn add_cube(&mut self, cube: Cube, level: usize) {
        for frame in &mut self.frames[1..=level] {
            self.meter.charge(25 * frame.cubes.len() as u64);
            frame.cubes.retain(|other| !subsumes(&cube, other));
        }
        let clause = [self.negation(&cube, false), vec![!self.frames[level].switch]].concat();
        self.transition.solver.cnf.sat.add(&clause);
        self.frames[level].cubes.push(cube);
    }

    /// Moves cubes to later frames, and returns a frame that this leaves without cubes of its own: an invariant.
    async fn propagate(&mut self) -> Option<usize> {
        for level in 1..self.frames.len() - 1 {
            for cube in self.frames[level].cubes.clone() {
                let first = [self.frames[level].switch, self.transition.passed];
                if !self.solve(&[&first[..], &self.literals(&cube, true)].concat()).await {
                    self.add_cube(cube, level + 1);
                }
            }
            if self.frames[level].cubes.is_empty() {
                return Some(level);
            }
        }
        None
    }
}

/// Whether every state of `other` is one of `cube`.
fn subsumes(cube: &Cube, other: &Cube) -> bool {
    cube.len() <= other.len() && cube.iter().all(|entry| other.binary_search(entry).is_ok())
}
