//! Shows, by induction on the rounds, that each round of a loop passes all gates and adds the same to each register.
//!
//! A register that no gate depends on, in any number of steps, does not have to. If it does not, its value is lost.

use super::affine::{Affine, ByLoop, MAX_DEPTH, Nest, Value};
use super::{Part, Repeat};
use crate::{Binary, Op, Run, System, Term};
use std::hash::Hasher;

/// A register can be lost with one that it reads. After so many tries at keeping some, all are given up.
const TRIES: usize = 3;

/// What leaps on one system have in common.
pub struct Leaper {
    /// By register: a gate or a watched term depends on it.
    needed: Vec<bool>,
    /// The terms among which a step takes its decisions.
    decisions: Vec<Term>,
    /// A leap ends before one of these differs from the round before. They are among those that it was made for.
    pub watched: Vec<Term>,
    /// For each input of the system, its place in a row. An input that has none is 0.
    pub columns: Vec<Option<usize>>,
    /// It must not if the run's inputs are not all in the rows.
    pub may_leap: bool,
    /// How many terms were evaluated.
    pub work: u64,
}

/// The end of a leap.
pub(super) struct Landing {
    pub times: usize,
    /// Before the last step.
    pub state: Vec<Option<i128>>,
}

impl Leaper {
    pub fn new(system: &System, watched: Vec<Term>) -> Leaper {
        let terms = &system.terms;
        let is_needed = system.influence(watched.iter().copied());
        let decides = |&term: &Term| match terms.op(term) {
            Op::Binary(Binary::Min | Binary::Max, ..) => true,
            Op::Const(_) | Op::Not(_) => false,
            _ => terms.is_bool(term),
        };
        Leaper {
            needed: system.registers.iter().map(|register| is_needed[terms.var(register.var).index()]).collect(),
            decisions: terms.all().filter(|term| is_needed[term.index()]).filter(decides).collect(),
            watched,
            columns: (0..system.inputs.len()).map(Some).collect(),
            may_leap: true,
            work: 0,
        }
    }

    pub(super) fn needs(&self, register: usize) -> bool {
        self.needed[register]
    }

    /// A hash of the decisions in the run's last step.
    pub fn signature(&self, run: &Run) -> u64 {
        let (mut hasher, values) = (rustc_hash::FxHasher::default(), run.values());
        for &term in &self.decisions {
            hasher.write_u8(match run.system().terms.op(term) {
                Op::Binary(Binary::Min | Binary::Max, a, _) => u8::from(values.value(term) == values.value(a)),
                _ => values.value(term) as u8,
            });
        }
        hasher.finish()
    }

    /// Takes as many rounds from `start` as it can, if that is at least `at_least`, and no more than the loop has.
    pub(super) fn leap(
        &mut self,
        system: &System,
        start: &[Option<i128>],
        repeat: &Repeat,
        at_least: usize,
    ) -> Option<Landing> {
        let mut start = self.may_leap.then(|| start.to_vec())?;
        for tries in 1.. {
            let mut pass = Pass {
                system,
                leaper: self,
                values: vec![Value::UNKNOWN; system.terms.count()],
                state: start.iter().map(|value| value.map_or(Value::UNKNOWN, Value::constant)).collect(),
                nest: Nest::default(),
                at_least,
                rounds: repeat.times,
                lasts: vec![usize::MAX; start.len()],
                last_step: (Vec::new(), [0; MAX_DEPTH]),
            };
            pass.repeat(repeat, 0, &[])?;
            let Pass { rounds, lasts, last_step: (state, mut end), .. } = pass;
            let is_wrong = |register: usize| start[register].is_some() && lasts[register] < rounds;
            if !(0..start.len()).any(is_wrong) {
                end[0] = rounds as i128 - 1;
                let known =
                    |(value, start): (Value, &Option<i128>)| start.map(|_| value.form.at(&end).ok_or(())).transpose();
                let state = state.into_iter().zip(&start).map(known).collect::<Result<_, _>>().ok()?;
                return Some(Landing { times: rounds, state });
            }
            for (register, value) in start.iter_mut().enumerate().filter(|it| !self.needed[it.0]) {
                value.take_if(|_| lasts[register] < rounds || tries >= TRIES);
            }
        }
        None
    }
}

/// One evaluation of a loop, for all of its rounds.
struct Pass<'a> {
    system: &'a System,
    leaper: &'a mut Leaper,
    /// By term.
    values: Vec<Value>,
    /// By register.
    state: Vec<Value>,
    nest: Nest,
    at_least: usize,
    /// For how many rounds the gates and the needed registers are right, and by register for how many the others are.
    rounds: usize,
    lasts: Vec<usize>,
    /// The state before the latest step, and the last rounds of the loops around it.
    last_step: (Vec<Value>, ByLoop),
}

impl Pass<'_> {
    /// `drifts` has those of the loops around it.
    fn repeat(&mut self, repeat: &Repeat, depth: usize, drifts: &[&[i128]]) -> Option<()> {
        if depth == MAX_DEPTH || repeat.shift.len() != self.state.len() {
            return None;
        }
        let (start, drifts) = (self.state.clone(), [drifts, &[&repeat.drift[..]]].concat());
        self.nest.last[depth] = if depth == 0 { 0 } else { repeat.times as i128 - 1 };
        self.state.iter_mut().zip(&repeat.shift).for_each(|(value, &shift)| value.form.slopes[depth] = shift);
        let assumed = self.state.clone();
        for part in &repeat.body {
            match part {
                Part::Step(row) => self.step(row, &drifts)?,
                Part::Repeat(inner) => self.repeat(inner, depth + 1, &drifts)?,
            }
        }
        self.nest.last[depth] = 0;
        for (register, &shift) in repeat.shift.iter().enumerate() {
            let (expected, found) = (assumed[register].plus(1, Value::constant(shift)), self.state[register]);
            let rounds = if found.form == expected.form { found.rounds.min(expected.rounds) } else { 0 };
            self.note(register, rounds)?;
            if depth > 0 {
                self.state[register] =
                    start[register].plus(repeat.times as i128, Value::constant(shift)).for_at_most(rounds);
            }
        }
        Some(())
    }

    fn step(&mut self, row: &[i128], drifts: &[&[i128]]) -> Option<()> {
        let (System { terms, inputs, registers, gates }, nest) = (self.system, self.nest);
        for (index, &input) in inputs.iter().enumerate() {
            let cell =
                |row: &[i128]| self.leaper.columns[index].and_then(|column| row.get(column).copied()).unwrap_or(0);
            let mut form = Affine::constant(cell(row));
            form.slopes.iter_mut().zip(drifts).for_each(|(slope, drift)| *slope = cell(drift));
            let value = nest.within(Value { form, rounds: usize::MAX }, terms.word(input).range());
            self.values[terms.var(input).index()] = value;
            self.require(value.rounds)?;
        }
        for (index, register) in registers.iter().enumerate() {
            let value = nest.within(self.state[index], terms.word(register.var).range());
            self.values[terms.var(register.var).index()] = value;
            self.note(index, value.rounds)?;
        }
        self.evaluate();
        for gate in gates {
            let holds = nest.steady(self.values[gate.holds.index()]);
            self.require(if holds.form.base == 0 { 0 } else { holds.rounds })?;
        }
        let watched = self.leaper.watched.iter().map(|term| nest.steady(self.values[term.index()]).rounds);
        self.require(watched.min().unwrap_or(usize::MAX))?;
        let next = registers.iter().map(|register| self.values[register.next.index()]).collect();
        self.last_step = (std::mem::replace(&mut self.state, next), nest.last);
        Some(())
    }

    fn evaluate(&mut self) {
        let (terms, nest) = (&self.system.terms, &self.nest);
        self.leaper.work += terms.count() as u64;
        for term in terms.all() {
            let of = |operand: Term| self.values[operand.index()];
            self.values[term.index()] = match terms.op(term) {
                Op::Const(value) => Value::constant(value),
                Op::Var(_) => continue,
                Op::Not(a) => Value::constant(1).plus(-1, of(a)),
                Op::Binary(op, a, b) => nest.binary(op, of(a), of(b), terms.is_bool(a) && terms.is_bool(b)),
                Op::Ite(condition, a, b) => nest.choose(of(condition), of(a), of(b)),
                Op::Wrap(word, a) | Op::Fit(word, a) => nest.wrap(word, of(a)),
                Op::Float(float, operands) => {
                    let operands = operands.map(|operand| nest.steady(of(operand)));
                    match operands.iter().map(|operand| operand.rounds).min() {
                        None | Some(0) => Value::UNKNOWN,
                        Some(rounds) => {
                            Value::constant(float.apply(operands.map(|it| it.form.base))).for_at_most(rounds)
                        }
                    }
                }
            };
        }
    }

    fn require(&mut self, rounds: usize) -> Option<()> {
        self.rounds = self.rounds.min(rounds);
        (self.rounds >= self.at_least).then_some(())
    }

    fn note(&mut self, register: usize, rounds: usize) -> Option<()> {
        if self.leaper.needed[register] {
            return self.require(rounds);
        }
        self.lasts[register] = self.lasts[register].min(rounds);
        Some(())
    }
}
