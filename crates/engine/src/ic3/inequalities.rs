//! One step of a system in linear integer arithmetic. The features of a state are weighted sums of its registers.

use super::conjecture::in_any_round;
use super::elapsed::{Elapsed, stamps};
use super::encoding::{Cube, Encoding, Entry, Literal, Purpose};
use super::fallback::Fallback;
use super::precision::Precision;
use super::projection::Projection;
use super::weakening::Weakening;
use crate::concrete::Tape;
use crate::rewrite::{Graph, Id, Step};
use crate::solver::{Arithmetic, Form, Light, Progress, Use};
use crate::work::Meter;
use crate::{Proof, gcd};
use batsat::Lit;
use cagen_ir::{Binary, Range, Term, Terms, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
use std::ops::RangeInclusive;

/// Sums stay below this, so that no arithmetic on their values or bounds overflows.
const MAX_BITS: u32 = 100;
/// The solver is renewed after this many queries, and some more for each lemma that it has to be told again.
const QUERIES_PER_SOLVER: usize = 300;
/// IC3 needs many queries, so one that takes this long is a bad sign.
const HARD_QUERY: u64 = 10_000_000;
/// How long the integer solver has a query to itself. This halves with each query that it loses, and doubles with each
/// that it wins later.
const HEAD_START: RangeInclusive<u64> = 100_000..=3_200_000;

pub struct Inequalities<'a> {
    graph: Graph,
    /// Its state has the registers, and then the `elapsed` times.
    step: Step,
    start: Vec<i128>,
    elapsed: Vec<Elapsed>,
    words: Vec<Word>,
    stamps: FxHashSet<(Id, Word)>,
    /// The state, and then the inputs and what the precision leaves open.
    variables: Vec<Id>,
    /// For each node.
    reads_state: Vec<bool>,
    registers: Vec<Term>,
    /// The features, as forms over the places of registers with coprime factors, of which the first is positive.
    sums: Vec<Form>,
    features: FxHashMap<Form, usize>,
    initial: Vec<i128>,
    solver: Arithmetic,
    /// By literal and whether it is about the next state.
    literals: FxHashMap<(Literal, bool), Lit>,
    queries: usize,
    weakening: Weakening,
    /// What the step from the last predecessors adds to each register.
    moves: Vec<i128>,
    fallback: Option<Fallback>,
    head_start: u64,
    /// The most work that a query has needed.
    hardest: u64,
    /// What the solver has been told of the frames, for the fallback: the cubes that each excludes, and the next frame.
    frames: FxHashMap<Lit, (Vec<Cube>, Option<Lit>)>,
    is_stalled: &'a Cell<bool>,
    meter: &'a Meter,
}

impl<'a> Inequalities<'a> {
    /// For states that satisfy the lemmas of the proof. `None` if all registers are flags, which suits bits better, or
    /// if the precision is as good as the next.
    pub fn new(
        tape: &Tape,
        proof: &Proof,
        precision: Precision,
        is_stalled: &'a Cell<bool>,
        meter: &'a Meter,
    ) -> Option<Inequalities<'a>> {
        let mut graph = Graph::default();
        let step = Step::new(&mut graph, tape.system, tape.cone, |graph, _, state| {
            let mut lemmas = proof.reader(tape.cone, state);
            proof.lemmas.iter().for_each(|&lemma| lemmas.assume(graph, lemma));
        });
        meter.charge(graph.take_work());
        step.state.iter().find(|&&id| !graph.is_bool(id))?;
        step.state.iter().all(|&id| graph.range(id).bits() < MAX_BITS).then_some(())?;
        let open = precision.impose(&mut graph)?;
        let mut reads_state = vec![false; graph.count()];
        step.state.iter().for_each(|id| reads_state[id.index()] = true);
        for id in graph.all() {
            reads_state[id.index()] |= graph.node(id).operands().any(|operand| reads_state[operand.index()]);
        }
        let sums: Vec<Form> = (0..step.state.len()).map(Form::from).collect();
        Some(Inequalities {
            variables: [&step.state[..], &step.inputs, &open].concat(),
            stamps: stamps(&graph),
            graph,
            step,
            start: tape.initial.clone(),
            elapsed: Vec::new(),
            words: tape.registers.iter().map(|register| register.word).collect(),
            reads_state,
            registers: proof.registers(tape.cone),
            features: sums.iter().cloned().zip(0..).collect(),
            sums,
            initial: tape.initial.clone(),
            solver: Arithmetic::new(meter),
            literals: FxHashMap::default(),
            queries: 0,
            moves: Vec::new(),
            weakening: Weakening::default(),
            fallback: None,
            head_start: *HEAD_START.end(),
            hardest: 0,
            frames: FxHashMap::default(),
            is_stalled,
            meter,
        })
    }

    /// The literal as `form <= 0`.
    fn form(&self, literal: Literal) -> Option<Form> {
        let sign = if literal.is_lower { -1 } else { 1 };
        Form::sum(&[(&self.sums[literal.feature], sign)], -sign * literal.bound)
    }

    /// The cube of the states in which all forms are at most 0. None of them is constant.
    fn cube(&mut self, forms: impl IntoIterator<Item = Form>) -> Option<Cube> {
        let mut cube = Cube::new();
        for form in forms {
            let range = form.range(|slot| self.graph.range(self.step.state[slot])).filter(|it| it.bits() < MAX_BITS)?;
            if range.hi <= 0 {
                continue;
            }
            let divisor = form.entries.iter().fold(0, |divisor, entry| gcd(divisor, entry.1));
            let (sign, limit) = (form.entries.first()?.1.signum(), (-form.offset).div_euclid(divisor));
            let entries = form.entries.iter().map(|&(slot, factor)| (slot, sign * factor / divisor)).collect();
            let sum = Form { entries, offset: 0 };
            let feature = *self.features.entry(sum.clone()).or_insert(self.sums.len());
            if feature == self.sums.len() {
                self.initial.push(sum.range(|slot| Range::point(self.start[slot]))?.lo);
                self.sums.push(sum);
            }
            cube.push(Literal { feature, is_lower: sign < 0, bound: sign * limit });
        }
        cube.sort_unstable_by_key(|it| (it.feature, it.is_lower, if it.is_lower { -it.bound } else { it.bound }));
        cube.dedup_by(|later, earlier| earlier.implies(*later));
        Some(cube)
    }

    fn literal(&mut self, literal: Literal, next: bool) -> Option<Lit> {
        if let Some(&known) = self.literals.get(&(literal, next)) {
            return Some(known);
        }
        let (form, nodes) = (self.form(literal)?, if next { &self.step.next } else { &self.step.state });
        let lit = match form.entries[..] {
            [(slot, _)] if self.graph.is_bool(nodes[slot]) => {
                let node = if literal.holds(0) == literal.holds(1) { Id::TRUE } else { nodes[slot] };
                self.solver.truth(&self.graph, node)?.apply_sign(literal.holds(1))
            }
            _ => {
                let add = |total: Form, &(slot, factor): &(usize, i128)| {
                    Form::sum(&[(&total, 1), (&self.solver.number(&self.graph, nodes[slot])?, factor)], 0)
                };
                let total = form.entries.iter().try_fold(Form::constant(form.offset), add)?;
                self.solver.constraints.comparison(&total, 0, if next { Use::Assumed } else { Use::InClauses })?
            }
        };
        self.meter.charge(1000);
        self.literals.insert((literal, next), lit);
        Some(lit)
    }

    /// Looks for a step from within the frames that makes `goal` true and leads into `target`. An optional query
    /// gets only a little more work than the others have needed.
    async fn solve(&mut self, frames: &[Lit], goal: Id, target: &[Literal], is_optional: bool) -> Option<Entry> {
        let mut assumptions = [frames, &[self.solver.truth(&self.graph, goal)?]].concat();
        for &literal in target {
            assumptions.push(self.literal(literal, true)?);
        }
        (self.solver.rounds, self.queries) = (0, self.queries + 1);
        let (mut by_integers, mut by_bits, mut is_stuck) = (0, 0, false);
        loop {
            self.is_stalled.set(by_integers + by_bits > HARD_QUERY);
            if !is_optional {
                self.hardest = self.hardest.max(by_integers + by_bits);
            } else if by_integers + by_bits > HEAD_START.end() + 2 * self.hardest {
                self.queries += 10 * self.solver.rounds as usize;
                return None;
            }
            self.meter.spend(2000).await;
            let (start, ticks) = (self.meter.spent(), ((by_integers + by_bits) / 2).max(200_000));
            if is_stuck || by_integers > self.head_start + by_bits {
                if by_bits == 0 {
                    self.ask_fallback(frames, goal, target).await?;
                }
                let (start, fallback) = (self.meter.spent(), self.fallback.as_mut()?);
                let Some(is_possible) = fallback.solve(ticks, self.meter) else {
                    by_bits += 1 + self.meter.spent() - start;
                    continue;
                };
                self.head_start = (self.head_start / 2).max(*HEAD_START.start());
                // Its branches would slow the integer solver down from now on.
                self.queries += 10 * self.solver.rounds as usize;
                if is_possible {
                    self.solver.model = Some(fallback.model(&self.graph)?);
                    return Some(Entry::Possible);
                }
                let core = target.iter().enumerate().filter(|it| fallback.needed(it.0));
                return Some(Entry::Blocked(core.map(|it| *it.1).collect()));
            }
            match self.solve_integers(&assumptions, goal, target, ticks)? {
                Progress::Answer(is_possible) => {
                    self.head_start = (self.head_start << u32::from(by_bits > 0)).min(*HEAD_START.end());
                    let (constraints, assumed) = (&self.solver.constraints, &assumptions[frames.len() + 1..]);
                    let is_needed =
                        |it: &(&Literal, &Lit)| *it.1 != constraints.always && constraints.sat.needed(*it.1);
                    let core = || target.iter().zip(assumed).filter(is_needed).map(|it| *it.0).collect();
                    return Some(if is_possible { Entry::Possible } else { Entry::Blocked(core()) });
                }
                Progress::Open => by_integers += self.meter.spent() - start,
                Progress::Stuck => is_stuck = true,
            }
        }
    }

    async fn ask_fallback(&mut self, frames: &[Lit], goal: Id, target: &[Literal]) -> Option<()> {
        let mut fallback = self.fallback.take().unwrap_or_else(|| Fallback::new(&self.graph, self.meter));
        let mut nodes = |cube: &[Literal], state: &[Id]| {
            cube.iter().map(|&literal| fallback.comparison(&self.form(literal)?, state)).collect::<Option<Vec<Id>>>()
        };
        let with_later = |frame: &Lit| std::iter::successors(self.frames.get(frame), |it| self.frames.get(&it.1?));
        let cubes = frames.iter().flat_map(with_later).flat_map(|frame| &frame.0);
        let excluded: Vec<Vec<Id>> = cubes.map(|cube| nodes(cube, &self.step.state)).collect::<Option<_>>()?;
        let wanted = [nodes(target, &self.step.next)?, vec![goal]].concat();
        fallback.ask(&wanted, &excluded, self.meter).await;
        self.fallback = Some(fallback);
        Some(())
    }

    fn solve_integers(&mut self, assumptions: &[Lit], goal: Id, target: &[Literal], ticks: u64) -> Option<Progress> {
        let is_met = |values: &[i128], nodes: &[Id], literal: &Literal| {
            let value = self.sums[literal.feature].range(|slot| Range::point(values[nodes[slot].index()]));
            value.is_some_and(|value| literal.holds(value.lo))
        };
        // A rounded state is still in the frame if it has entered no further cube.
        let is_in_frame = |values: &[i128], sat: &Light| {
            let mut present = self.literals.iter().filter(|((_, is_next), _)| !is_next);
            present.all(|((literal, _), &lit)| sat.holds(lit) || !is_met(values, &self.step.state, literal))
        };
        let accepts = |values: &[i128], rounded: Option<&Light>| {
            values[goal.index()] == 1
                && target.iter().all(|literal| is_met(values, &self.step.next, literal))
                && rounded.is_none_or(|sat| is_in_frame(values, sat))
        };
        self.solver.solve_under(&self.graph, assumptions, accepts, ticks, self.meter)
    }

    /// The place of an elapsed time in the state, which gains it on first use.
    fn slot_of(&mut self, elapsed: Elapsed) -> usize {
        let known = self.elapsed.iter().position(|&it| it == elapsed);
        if known.is_none() {
            let Elapsed { stamps: [a, b], word } = elapsed;
            for nodes in [&mut self.step.state, &mut self.step.next] {
                let difference = self.graph.binary(Binary::Sub, nodes[a], nodes[b]);
                nodes.push(self.graph.wrap(word, difference));
            }
            self.start.push(word.wrap(self.start[a] - self.start[b]));
            self.elapsed.push(elapsed);
            self.reads_state.resize(self.graph.count(), true);
            self.fallback = None;
        }
        self.registers.len() + known.unwrap_or(self.elapsed.len() - 1)
    }

    /// The cube with some of its literals replaced by their weighted sum.
    fn combined(&mut self, cube: &[Literal], parts: &[(Literal, i128)]) -> Option<Cube> {
        let add = |sum: Form, &(literal, weight): &(Literal, i128)| {
            Form::sum(&[(&sum, 1), (&self.form(literal)?, weight)], 0)
        };
        let sum = parts.iter().try_fold(Form::default(), add).filter(|sum| !sum.entries.is_empty())?;
        let others = cube.iter().filter(|&&literal| parts.iter().all(|part| part.0 != literal));
        let forms: Vec<Form> = others.map(|&literal| self.form(literal)).collect::<Option<_>>()?;
        self.cube(forms.into_iter().chain([sum]))
    }
}

impl Encoding for Inequalities<'_> {
    const METHOD: &'static str = "IC3 on linear inequalities";
    const CONJECTURES: bool = true;

    fn initial(&self) -> &[i128] {
        &self.initial
    }

    fn term(&self, feature: usize, terms: &mut Terms) -> Option<Term> {
        self.sums[feature].entries.iter().try_fold(Term::ZERO, |total, &(slot, factor)| {
            let weight = terms.constant(factor.abs());
            let value = self.registers.get(slot).copied().or_else(|| {
                let Elapsed { stamps: [a, b], word } = self.elapsed[slot - self.registers.len()];
                let difference = terms.try_binary(Binary::Sub, self.registers[a], self.registers[b])?;
                Some(terms.wrap(word, difference))
            })?;
            let part = terms.try_binary(Binary::Mul, value, weight)?;
            terms.try_binary(if factor > 0 { Binary::Add } else { Binary::Sub }, total, part)
        })
    }

    fn frame(&mut self, previous: Option<Lit>) -> Lit {
        let sat = &mut self.solver.constraints.sat;
        let switch = sat.implied_literal();
        previous.inspect(|&previous| sat.add(&[!previous, switch]));
        previous.inspect(|&previous| self.frames.entry(previous).or_default().1 = Some(switch));
        switch
    }

    fn exclude(&mut self, frame: Lit, cube: &[Literal]) -> Option<()> {
        let mut clause: Vec<Lit> = cube.iter().map(|&it| Some(!self.literal(it, false)?)).collect::<Option<_>>()?;
        clause.push(!frame);
        self.frames.entry(frame).or_default().0.push(cube.to_vec());
        self.solver.constraints.sat.add(&clause);
        Some(())
    }

    async fn violates(&mut self, frame: Lit) -> Option<bool> {
        Some(matches!(self.solve(&[frame], self.step.violated, &[], false).await?, Entry::Possible))
    }

    async fn enters(&mut self, frame: Lit, cube: &[Literal], purpose: Purpose) -> Option<Entry> {
        let outside = self.frame(None);
        if purpose != Purpose::Propagating {
            self.exclude(outside, cube)?;
        }
        let entry = self.solve(&[frame, outside], self.step.passed, cube, purpose == Purpose::Generalising).await;
        self.solver.constraints.sat.add(&[!outside]);
        self.frames.remove(&outside);
        // A refutation may as well use the stamps, but the lemma should get the chance to speak of the elapsed time.
        let is_kept = |core: &Cube, it: &Literal| core.contains(it) || self.is_preferred(it.feature);
        Some(match entry? {
            Entry::Blocked(core) => Entry::Blocked(cube.iter().copied().filter(|it| is_kept(&core, it)).collect()),
            Entry::Possible => Entry::Possible,
        })
    }

    async fn predecessors(&mut self, target: Option<&[Literal]>) -> Option<Cube> {
        let goal = if target.is_some() { self.step.passed } else { self.step.violated };
        let bounds: Vec<Form> = target.iter().copied().flatten().map(|&it| self.form(it)).collect::<Option<_>>()?;
        let nexts =
            |form: &Form| form.entries.iter().map(|&(slot, factor)| (self.step.next[slot], factor)).collect::<Vec<_>>();
        let (model, numbers) = (self.solver.model.take()?, bounds.iter().flat_map(nexts).map(|it| it.0));
        let registers = self.step.state.iter().zip(&self.step.next).take(self.registers.len());
        self.moves = registers.map(|(now, next)| model[next.index()] - model[now.index()]).collect();
        let mut projection = Projection::new(&self.graph, &model, &self.variables, &self.reads_state, goal, numbers)?;
        for form in &bounds {
            projection.at_most(&projection.sum(nexts(form), form.offset)?, 1, 0)?;
        }
        let mut forms = projection.onto(self.registers.len())?;
        let is_stamp = |slot: usize| self.stamps.contains(&(self.step.state[slot], self.words[slot]));
        let times = forms.iter().filter_map(|form| Elapsed::in_form(form, &self.words, is_stamp));
        for elapsed in times.collect::<Vec<_>>() {
            let slot = self.slot_of(elapsed);
            forms.extend(elapsed.bounds(slot, &forms, |slot| model[self.step.state[slot].index()]));
        }
        self.meter.charge(30 * self.graph.count() as u64 + 500 * forms.len() as u64);
        self.cube(forms)
    }

    fn is_preferred(&self, feature: usize) -> bool {
        self.sums[feature].entries.iter().any(|&(slot, _)| slot >= self.registers.len())
    }

    fn weakenings(&mut self, cube: &[Literal]) -> Vec<Cube> {
        let is_number = |it: &Literal| self.step.state.get(it.feature).is_none_or(|&id| !self.graph.is_bool(id));
        let numbers: Vec<Literal> = cube.iter().copied().filter(is_number).collect();
        let sums = self.weakening.sums(&numbers);
        let mut larger: Vec<Cube> = sums.iter().filter_map(|parts| self.combined(cube, parts)).collect();
        let replaced = |(old, new)| cube.iter().map(|&it| if it == old { new } else { it }).collect();
        larger.extend(self.weakening.leaps(cube, &self.initial).into_iter().map(replaced));
        larger
    }

    fn conjectures(&mut self, predecessors: &[Literal]) -> Vec<Cube> {
        let before = predecessors.iter().filter_map(|&literal| self.form(literal)).collect();
        in_any_round(before, &self.moves).into_iter().filter_map(|forms| self.cube(forms)).collect()
    }

    fn restart(&mut self, lemmas: usize) -> bool {
        let is_due = self.queries > QUERIES_PER_SOLVER + lemmas;
        if is_due {
            (self.solver, self.queries) = (Arithmetic::new(self.meter), 0);
            self.literals.clear();
            self.frames.clear();
        }
        is_due
    }
}
