//! IC3, also called property-directed reachability (PDR): Bradley, "SAT-Based Model Checking without Unrolling" (2011),
//! and Eén, Mishchenko and Brayton, "Efficient Implementation of Property Directed Reachability" (2011).
//!
//! Frame `k` is a set of clauses that hold in all states within `k` steps. A state that leads to a violation is blocked
//! frame by frame, each time as a generalised cube, until it turns out reachable or two frames are equal.
//!
//! The search is the same for two encodings. On [`Bits`] it decides every system, given time. On [`Inequalities`] its
//! cost does not depend on word widths, and it learns relations among several registers.

mod bits;
mod conjecture;
mod elapsed;
mod encoding;
mod fallback;
mod inequalities;
mod precision;
mod projection;
mod weakening;

pub use bits::Bits;
pub use inequalities::Inequalities;
pub use precision::Precision;

use super::Proof;
use super::concrete::{Machine, Tape};
use super::stage::StageResult;
use super::unroll::{Checks, Start, Unrolling};
use super::work::Meter;
use batsat::Lit;
use cagen_ir::{Term, Terms, Trace};
use encoding::{Cube, Encoding, Entry, Literal, Purpose};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// For one cube. A test for equality has two ways to fail, and a count may have two tests.
const MAX_PREDECESSORS: usize = 4;
/// From so many proof obligations of one shape on, IC3 is taken to be counting.
const RECURRING: u32 = 4;

/// States that all lead to a violation.
struct ProofObligation {
    cube: Cube,
    /// The obligation that they step into; none if they violate a check at once.
    successor: Option<usize>,
}

struct Frame {
    /// Switches on the clauses of this frame and of the later ones.
    switch: Lit,
    /// The cubes that are blocked in this frame and not in the next.
    cubes: Vec<Cube>,
}

struct Ic3<'a, E> {
    encoding: E,
    frames: Vec<Frame>,
    /// For each feature, how many lemmas have needed it. Generalising drops the others first.
    activity: FxHashMap<usize, u32>,
    /// How many blocked proof obligations have had these bounds, at whatever values.
    shapes: FxHashMap<Vec<(usize, bool)>, u32>,
    meter: &'a Meter,
}

/// `proof` has the inductive lemmas that the encoding assumes. `None` if the encoding's solver gives up.
pub async fn ic3<E: Encoding>(
    tape: &Tape<'_>,
    mut encoding: E,
    mut proof: Proof,
    safe_steps: &Cell<usize>,
    meter: &Meter,
) -> Option<StageResult> {
    let differs = |(feature, &value): (usize, &i128)| {
        [(true, value + 1), (false, value - 1)].map(|(is_lower, bound)| vec![Literal { feature, is_lower, bound }])
    };
    let cubes: Vec<Cube> = encoding.initial().iter().enumerate().flat_map(differs).collect();
    let switch = encoding.frame(None);
    cubes.iter().try_for_each(|cube| encoding.exclude(switch, cube))?;
    let (activity, shapes) = Default::default();
    let mut search = Ic3 { encoding, frames: vec![Frame { switch, cubes }], activity, shapes, meter };
    let settled = loop {
        let top = search.frames.len() - 1;
        while search.encoding.violates(search.frames[top].switch).await? {
            if let Some(path) = search.block().await? {
                let exits = path.iter().skip(1).map(|cube| search.clause(cube, &mut proof.terms));
                proof.lemmas = exits.collect::<Option<_>>()?;
                return follow(tape, &proof, meter).await.map(StageResult::Trace);
            }
        }
        safe_steps.set(safe_steps.get().max(top + 1));
        let switch = search.encoding.frame(Some(search.frames[top].switch));
        search.frames.push(Frame { switch, cubes: Vec::new() });
        search.propagate().await?;
        if let Some(level) = (1..=top).find(|&level| search.frames[level].cubes.is_empty()) {
            break level;
        }
    };
    for cube in search.frames[settled..].iter().flat_map(|frame| &frame.cubes) {
        let clause = search.clause(cube, &mut proof.terms)?;
        proof.lemmas.push(clause);
    }
    proof.method = E::METHOD.to_owned();
    Some(StageResult::Unchecked(proof))
}

/// A run whose steps break the lemmas of `path` one after the other, and then violate a check.
async fn follow(tape: &Tape<'_>, path: &Proof, meter: &Meter) -> Option<Trace> {
    let (mut machine, mut state, mut steps) = (Machine::new(tape), tape.initial.clone(), Vec::new());
    for &lemma in &path.lemmas {
        let mut run = Unrolling::new(tape.system, tape.cone, Start::At(&state), meter);
        run.step(Checks::Assumed).await;
        let inputs = tape.own_inputs(&run.refute(&mut run.reader(path), lemma).await?.trace.steps[0]);
        machine.set_state(&state);
        machine.set_inputs(&inputs);
        machine.step();
        machine.next_state(&mut state);
        steps.push(inputs);
    }
    let last = Unrolling::new(tape.system, tape.cone, Start::At(&state), meter).step(Checks::Tested).await?;
    steps.push(tape.own_inputs(&last.trace.steps[0]));
    Some(tape.trace(steps.iter().map(Vec::as_slice)))
}

impl<E: Encoding> Ic3<'_, E> {
    /// The term that holds outside the cube.
    fn clause(&self, cube: &[Literal], terms: &mut Terms) -> Option<Term> {
        cube.iter().try_fold(Term::FALSE, |clause, literal| {
            let (value, bound) = (self.encoding.term(literal.feature, terms)?, terms.constant(literal.bound));
            let outside = if literal.is_lower { terms.lt(value, bound) } else { terms.lt(bound, value) };
            Some(terms.or(clause, outside))
        })
    }

    fn excludes_start(&self, literal: &Literal) -> bool {
        !literal.holds(self.encoding.initial()[literal.feature])
    }

    /// Looks for a step from the frame before `level` into a cube that excludes the initial state. So does the part
    /// of it that is blocked.
    async fn enters(&mut self, cube: &[Literal], level: usize, purpose: Purpose) -> Option<Entry> {
        let mut entry = self.encoding.enters(self.frames[level - 1].switch, cube, purpose).await?;
        if let Entry::Blocked(core) = &mut entry
            && !core.iter().any(|literal| self.excludes_start(literal))
        {
            core.extend(cube.iter().find(|literal| self.excludes_start(literal)));
            core.sort_unstable();
        }
        Some(entry)
    }

    /// A part of the cube that may be blocked at `level`, if one is found.
    async fn blocked_part(&mut self, cube: &[Literal], level: usize) -> Option<Cube> {
        cube.iter().find(|literal| self.excludes_start(literal))?;
        match self.enters(cube, level, Purpose::Generalising).await? {
            Entry::Blocked(core) => Some(core),
            Entry::Possible => None,
        }
    }

    /// Blocks the violating state of the model in the last frame, or else finds the cubes that a trace to it visits.
    async fn block(&mut self) -> Option<Option<Vec<Cube>>> {
        let top = self.frames.len() - 1;
        let mut obligations = vec![ProofObligation { cube: self.encoding.predecessors(None).await?, successor: None }];
        let mut queue = BinaryHeap::from([(Reverse(top), 0)]);
        while let Some((Reverse(level), index)) = queue.pop() {
            let cube = obligations[index].cube.clone();
            if !cube.iter().any(|literal| self.excludes_start(literal)) {
                let path = std::iter::successors(Some(&obligations[index]), |it| Some(&obligations[it.successor?]));
                return Some(Some(path.map(|obligation| obligation.cube.clone()).collect()));
            }
            self.tidy()?;
            let blocked = self.frames[level..].iter().rposition(|it| it.cubes.iter().any(|it| subsumes(it, &cube)));
            self.meter.charge(self.frames[level..].iter().map(|it| 25 * it.cubes.len() as u64).sum());
            let blocked = match blocked {
                Some(distance) => level + distance,
                None => match self.enters(&cube, level, Purpose::Blocking).await? {
                    Entry::Blocked(part) => {
                        self.conjecture(&cube).await?;
                        self.learn(part, level).await?
                    }
                    Entry::Possible => {
                        let cube = self.encoding.predecessors(Some(&cube)).await?;
                        obligations.push(ProofObligation { cube, successor: Some(index) });
                        queue.extend([(Reverse(level), index), (Reverse(level - 1), obligations.len() - 1)]);
                        continue;
                    }
                },
            };
            queue.extend((blocked < top).then_some((Reverse(blocked + 1), index)));
        }
        Some(None)
    }

    /// Where cubes of one shape keep coming up, looks at their predecessors outside the frames, and tries to block the
    /// encoding's conjectures about them. It does so ever more seldom.
    async fn conjecture(&mut self, cube: &[Literal]) -> Option<()> {
        let count = self.shapes.entry(cube.iter().map(|it| (it.feature, it.is_lower)).collect()).or_default();
        *count += 1;
        if !E::CONJECTURES || *count < RECURRING || !count.is_power_of_two() {
            return Some(());
        }
        let (anywhere, top) = (self.encoding.frame(None), self.frames.len() - 1);
        for _ in 0..MAX_PREDECESSORS {
            let Some(Entry::Possible) = self.encoding.enters(anywhere, cube, Purpose::Generalising).await else {
                break;
            };
            let mut before = self.encoding.predecessors(Some(cube)).await?;
            for larger in self.encoding.conjectures(&before) {
                if let Some(part) = self.blocked_part(&larger, top).await {
                    self.learn(part.clone(), top).await?;
                    before = part;
                    break;
                }
            }
            self.encoding.exclude(anywhere, &before)?;
        }
        Some(())
    }

    /// Generalises a cube that is unreachable at `level`, and blocks it in as many frames as it can. Returns the last.
    async fn learn(&mut self, mut cube: Cube, mut level: usize) -> Option<usize> {
        let mut order = cube.clone();
        let activity = |feature| self.activity.get(&feature).copied().unwrap_or(0);
        order.sort_by_key(|it| (self.encoding.is_preferred(it.feature), activity(it.feature), Reverse(it.feature)));
        for dropped in order {
            let smaller: Cube = cube.iter().copied().filter(|&literal| literal != dropped).collect();
            if smaller.len() < cube.len() {
                cube = self.blocked_part(&smaller, level).await.unwrap_or(cube);
            }
        }
        let mut weakenings = self.encoding.weakenings(&cube).into_iter();
        while let Some(larger) = weakenings.next() {
            if let Some(part) = self.blocked_part(&larger, level).await {
                (weakenings, cube) = (self.encoding.weakenings(&part).into_iter(), part);
            }
        }
        while level + 1 < self.frames.len()
            && let Some(part) = self.blocked_part(&cube, level + 1).await
        {
            (cube, level) = (part, level + 1);
        }
        cube.iter().for_each(|literal| *self.activity.entry(literal.feature).or_default() += 1);
        self.add_cube(cube, level).map(|()| level)
    }

    fn add_cube(&mut self, cube: Cube, level: usize) -> Option<()> {
        for frame in &mut self.frames[1..=level] {
            self.meter.charge(25 * frame.cubes.len() as u64);
            frame.cubes.retain(|other| !subsumes(&cube, other));
        }
        self.encoding.exclude(self.frames[level].switch, &cube)?;
        self.frames[level].cubes.push(cube);
        Some(())
    }

    /// Moves cubes to later frames. It stops at a frame that is left without cubes of its own: an invariant.
    async fn propagate(&mut self) -> Option<()> {
        for level in 1..self.frames.len() - 1 {
            self.tidy()?;
            for cube in self.frames[level].cubes.clone() {
                if self.frames[level].cubes.contains(&cube)
                    && let Entry::Blocked(_) =
                        self.encoding.enters(self.frames[level].switch, &cube, Purpose::Propagating).await?
                {
                    self.add_cube(cube, level + 1)?;
                }
            }
            if self.frames[level].cubes.is_empty() {
                break;
            }
        }
        Some(())
    }

    /// Lets the encoding start a new solver, and then gives it the frames again.
    fn tidy(&mut self) -> Option<()> {
        if self.encoding.restart(self.frames.iter().map(|frame| frame.cubes.len()).sum()) {
            let mut previous = None;
            for frame in &mut self.frames {
                frame.switch = self.encoding.frame(previous);
                previous = Some(frame.switch);
                frame.cubes.iter().try_for_each(|cube| self.encoding.exclude(frame.switch, cube))?;
            }
        }
        Some(())
    }
}

/// Whether every state of `other` is one of `cube`.
fn subsumes(cube: &[Literal], other: &[Literal]) -> bool {
    let mut rest = other.iter();
    cube.len() <= other.len() && cube.iter().all(|&literal| rest.any(|it| it.implies(literal)))
}
