//! One step of a system in linear integer arithmetic. The features of a state are weighted sums of its registers.
//!
//! Predecessors come from model-based projection, which only yields sums that the system computes. New ones come from
//! adding up the inequalities of a cube, as in a Farkas combination: `a >= n` and `b >= 1` become `a + b > n`.

use super::encoding::{Cube, Encoding, Entry, Literal};
use super::precision::Precision;
use super::projection::Projection;
use crate::engine::concrete::Tape;
use crate::engine::rewrite::{Graph, Id, Step};
use crate::engine::solver::{Arithmetic, Form, Progress, Use};
use crate::engine::work::Meter;
use crate::engine::{Proof, gcd};
use crate::ir::{Binary, Range, Term, Terms};
use batsat::Lit;
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// With more inequalities in a cube there are too many pairs to try.
const MAX_COMBINED: usize = 6;
/// Sums stay below this, so that no arithmetic on their values or bounds overflows.
const MAX_BITS: u32 = 100;
/// The solver is renewed after this many queries, and some more for each lemma that it has to be told again.
const QUERIES_PER_SOLVER: usize = 300;
/// IC3 needs many queries, so one that takes this long is a bad sign.
const HARD_QUERY: u64 = 10_000_000;

pub struct Inequalities<'a> {
    graph: Graph,
    step: Step,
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
    /// For each pair of bounded features, the limits that they had when they were last in a lemma together.
    earlier: FxHashMap<[(usize, bool); 2], [i128; 2]>,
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
            graph,
            step,
            reads_state,
            registers: proof.registers(tape.cone),
            features: sums.iter().cloned().zip(0..).collect(),
            sums,
            initial: tape.initial.clone(),
            solver: Arithmetic::new(meter),
            literals: FxHashMap::default(),
            queries: 0,
            earlier: FxHashMap::default(),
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
                self.initial.push(sum.range(|slot| Range::point(self.initial[slot]))?.lo);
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

    /// Whether a step has the assumptions, makes `goal` true and leads into `target`.
    async fn solve(&mut self, assumptions: &[Lit], goal: Id, target: &[Literal]) -> Option<bool> {
        let is_met = |values: &[i128], literal: &Literal| {
            let value = self.sums[literal.feature].range(|slot| Range::point(values[self.step.next[slot].index()]));
            value.is_some_and(|value| literal.holds(value.lo))
        };
        // A rounded state may lie outside the frame.
        let accepts = |values: &[i128], is_rounded: bool| {
            !is_rounded && values[goal.index()] == 1 && target.iter().all(|literal| is_met(values, literal))
        };
        (self.solver.rounds, self.queries) = (0, self.queries + 1);
        let mut spent = 0;
        loop {
            self.is_stalled.set(spent > HARD_QUERY);
            self.meter.spend(2000).await;
            let (start, ticks) = (self.meter.spent(), self.meter.left().max(200_000));
            match self.solver.solve_under(&self.graph, assumptions, accepts, ticks, self.meter)? {
                Progress::Answer(answer) => return Some(answer),
                Progress::Open => spent += self.meter.spent() - start,
                Progress::Stuck => return None,
            }
        }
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

    fn initial(&self) -> &[i128] {
        &self.initial
    }

    fn term(&self, feature: usize, terms: &mut Terms) -> Option<Term> {
        self.sums[feature].entries.iter().try_fold(Term::ZERO, |total, &(slot, factor)| {
            let weight = terms.constant(factor.abs());
            let part = terms.try_binary(Binary::Mul, self.registers[slot], weight)?;
            terms.try_binary(if factor > 0 { Binary::Add } else { Binary::Sub }, total, part)
        })
    }

    fn frame(&mut self, previous: Option<Lit>) -> Lit {
        let sat = &mut self.solver.constraints.sat;
        let switch = sat.implied_literal();
        previous.inspect(|&previous| sat.add(&[!previous, switch]));
        switch
    }

    fn exclude(&mut self, frame: Lit, cube: &[Literal]) -> Option<()> {
        let mut clause: Vec<Lit> = cube.iter().map(|&it| Some(!self.literal(it, false)?)).collect::<Option<_>>()?;
        clause.push(!frame);
        self.solver.constraints.sat.add(&clause);
        Some(())
    }

    async fn violates(&mut self, frame: Lit) -> Option<bool> {
        let violated = self.solver.truth(&self.graph, self.step.violated)?;
        self.solve(&[frame, violated], self.step.violated, &[]).await
    }

    async fn enters(&mut self, frame: Lit, cube: &[Literal], from_outside: bool) -> Option<Entry> {
        let (passed, outside) = (self.solver.truth(&self.graph, self.step.passed)?, self.frame(None));
        if from_outside {
            self.exclude(outside, cube)?;
        }
        let assumed: Vec<Lit> = cube.iter().map(|&literal| self.literal(literal, true)).collect::<Option<_>>()?;
        let is_possible =
            self.solve(&[&[frame, passed, outside][..], &assumed].concat(), self.step.passed, cube).await?;
        let constraints = &mut self.solver.constraints;
        let is_needed = |&(_, lit): &(&Literal, Lit)| lit != constraints.always && constraints.sat.needed(lit);
        let core = || cube.iter().zip(assumed).filter(is_needed).map(|it| *it.0).collect();
        let entry = if is_possible { Entry::Possible } else { Entry::Blocked(core()) };
        constraints.sat.add(&[!outside]);
        Some(entry)
    }

    async fn predecessors(&mut self, target: Option<&[Literal]>) -> Option<Cube> {
        let goal = if target.is_some() { self.step.passed } else { self.step.violated };
        let bounds: Vec<Form> = target.iter().copied().flatten().map(|&it| self.form(it)).collect::<Option<_>>()?;
        let nexts =
            |form: &Form| form.entries.iter().map(|&(slot, factor)| (self.step.next[slot], factor)).collect::<Vec<_>>();
        let (model, numbers) = (self.solver.model.take()?, bounds.iter().flat_map(nexts).map(|it| it.0));
        let mut projection = Projection::new(&self.graph, &model, &self.variables, &self.reads_state, goal, numbers)?;
        for form in &bounds {
            projection.at_most(&projection.sum(nexts(form), form.offset)?, 1, 0)?;
        }
        let forms = projection.onto(self.step.state.len())?;
        self.meter.charge(30 * self.graph.count() as u64 + 500 * forms.len() as u64);
        self.cube(forms)
    }

    fn weakenings(&mut self, cube: &[Literal]) -> Vec<Cube> {
        let is_number = |it: &Literal| self.step.state.get(it.feature).is_none_or(|&id| !self.graph.is_bool(id));
        let numbers: Vec<Literal> = cube.iter().copied().filter(is_number).collect();
        if numbers.len() > MAX_COMBINED {
            return Vec::new();
        }
        let mut sums: Vec<Vec<(Literal, i128)>> = Vec::new();
        sums.extend((numbers.len() > 2).then(|| numbers.iter().map(|&literal| (literal, 1)).collect()));
        for (index, &b) in numbers.iter().enumerate() {
            for &a in &numbers[..index] {
                // Where one bound has tightened and the other has loosened, more lemmas are likely to follow on that line.
                let limits = [a, b].map(|it| if it.is_lower { -it.bound } else { it.bound });
                let earlier = self.earlier.insert([a, b].map(|it| (it.feature, it.is_lower)), limits).unwrap_or(limits);
                let (a_moved, b_moved) = (limits[0] - earlier[0], limits[1] - earlier[1]);
                if a_moved.signum() * b_moved.signum() < 0 && a_moved != -b_moved {
                    sums.push(vec![(a, b_moved.abs()), (b, a_moved.abs())]);
                }
                sums.push(vec![(a, 1), (b, 1)]);
            }
        }
        sums.iter().filter_map(|parts| self.combined(cube, parts)).collect()
    }

    fn restart(&mut self, lemmas: usize) -> bool {
        let is_due = self.queries > QUERIES_PER_SOLVER + lemmas;
        if is_due {
            (self.solver, self.queries) = (Arithmetic::new(self.meter), 0);
            self.literals.clear();
        }
        is_due
    }
}
