//! Small random systems, and their verdicts by exhaustive search on the plain evaluator.

use cagen_ir::{Binary, Evaluator, Gate, GateKind, Op, Register, System, Term, Terms, Var, Word};
use fastrand::Rng;
use std::collections::HashSet;

const OPERATORS: [Binary; 20] = {
    use Binary::*;
    [Add, Add, Add, Sub, Sub, Mul, Div, Rem, Shl, Shr, And, And, Or, Or, Xor, Min, Max, Eq, Le, Le]
};

/// Builds random terms over what it has built before.
pub struct Builder {
    pub terms: Terms,
    pub rng: Rng,
    pub max_wrap: u8,
    pool: Vec<Term>,
}

impl Builder {
    pub fn new(seed: u64) -> Builder {
        Builder { terms: Terms::default(), rng: Rng::with_seed(seed), max_wrap: 5, pool: Vec::new() }
    }

    pub fn word(&mut self, max_bits: u8) -> Word {
        Word { bits: self.rng.u8(1..=max_bits), signed: self.rng.u8(..3) == 0 }
    }

    pub fn variable(&mut self, max_bits: u8) -> Var {
        let word = self.word(max_bits);
        let var = self.terms.new_var(word);
        self.pool.push(self.terms.var(var));
        var
    }

    pub fn pick(&mut self) -> Term {
        match self.rng.u8(..40) {
            0 => self.terms.constant((1 << self.rng.u8(..126)) - self.rng.i128(0..2)),
            1..10 => self.terms.constant(self.rng.i128(-4..10)),
            _ => self.pool[self.rng.usize(..self.pool.len())],
        }
    }

    /// Adds a term that is small where the variable is near the value.
    pub fn distance(&mut self, var: Var, value: i128) {
        let (origin, var) = (self.terms.constant(value + self.rng.i128(-1..=1)), self.terms.var(var));
        let (a, b) = if self.rng.u8(..4) == 0 { (origin, var) } else { (var, origin) };
        self.pool.push(self.terms.binary(Binary::Sub, a, b));
    }

    pub fn newest(&self) -> Term {
        self.pool[self.pool.len() - 1]
    }

    pub fn truth(&mut self) -> Term {
        let (a, b) = (self.pick(), self.pick());
        let (inner, outer) = (self.rng.u8(..5), self.rng.u8(..6));
        let atom = match inner {
            _ if self.terms.is_bool(a) && self.terms.value(a).is_none() => a,
            0 => self.terms.eq(a, b),
            1 => self.terms.ne(a, b),
            2 => self.terms.lt(a, b),
            3 => self.terms.nonzero(a),
            _ => self.terms.le(a, b),
        };
        let truth = match outer {
            0 | 1 => {
                let other = self.truth();
                self.terms.binary(if outer == 0 { Binary::And } else { Binary::Or }, atom, other)
            }
            2 => self.terms.not(atom),
            _ => atom,
        };
        self.pool.push(truth);
        truth
    }

    /// A chain of choices on one index, as a read of an array is.
    fn table(&mut self, index: Term) -> Term {
        let last = self.pick();
        (0..self.rng.i128(2..12)).fold(last, |otherwise, place| {
            let (place, cell) = (self.terms.constant(place), self.pick());
            let selected = self.terms.eq(index, place);
            self.terms.ite(selected, cell, otherwise)
        })
    }

    /// Flags of which one is set at first, and which pass it on under conditions.
    fn automaton(&mut self, modes: &[Var]) -> Vec<Register> {
        let mut nexts = vec![Term::FALSE; modes.len()];
        for (from, &mode) in modes.iter().enumerate() {
            let condition = self.truth();
            let otherwise = if self.rng.u8(..4) == 0 { self.truth() } else { self.terms.not(condition) };
            for (guard, to) in [(condition, (from + 1) % modes.len()), (otherwise, self.rng.usize(..modes.len()))] {
                let taken = self.terms.and(self.terms.var(mode), guard);
                nexts[to] = self.terms.or(nexts[to], taken);
            }
        }
        modes.iter().zip(nexts).map(|(&var, next)| Register { var, initial: (var == modes[0]).into(), next }).collect()
    }

    /// Cells of which the index selects one to be overwritten.
    fn buffer(&mut self, cells: &[Var], index: Term) -> Vec<Register> {
        let value = self.pick();
        let cell = |(place, &var): (usize, &Var)| {
            let (place, stored) = (self.terms.constant(place as i128), self.terms.wrap(self.terms.word(var), value));
            let selected = self.terms.eq(index, place);
            Register { var, initial: 0, next: self.terms.ite(selected, stored, self.terms.var(var)) }
        };
        cells.iter().enumerate().map(cell).collect()
    }

    pub fn grow(&mut self, count: usize) {
        for _ in 0..count {
            let (a, b) = (self.pick(), self.pick());
            let op = match self.rng.u8(..11) {
                10 => {
                    let table = self.table(a);
                    self.pool.push(table);
                    continue;
                }
                0 | 1 => Op::Ite(self.truth(), a, b),
                2 => Op::Wrap(self.word(self.max_wrap), a),
                _ => Op::Binary(OPERATORS[self.rng.usize(..OPERATORS.len())], a, b),
            };
            self.pool.extend(self.terms.try_build(op));
        }
    }
}

/// Checked arithmetic is included: each `Fit` comes after a check that its operand fits.
pub fn system(seed: u64) -> System {
    let mut builder = Builder::new(seed);
    let inputs: Vec<_> = (0..builder.rng.usize(0..=2)).map(|_| builder.variable(3)).collect();
    let group_bits = [0, 0, 0, 0, 1, 2][builder.rng.usize(..6)];
    let (most, widest) = if group_bits > 0 { (2, 3) } else { (3, 5) };
    let vars: Vec<_> = (0..builder.rng.usize(1..=most)).map(|_| builder.variable(widest)).collect();
    let group: Vec<_> =
        (0..4).filter(|_| group_bits > 0).map(|_| builder.terms.new_var(Word::unsigned(group_bits))).collect();
    builder.pool.extend(group.iter().map(|&var| builder.terms.var(var)));
    let mut gates = Vec::new();
    for _ in 0..builder.rng.usize(0..3) {
        builder.grow(3);
        if builder.rng.bool() {
            let (a, b) = (builder.truth(), builder.truth());
            gates.push(Gate { kind: GateKind::Assume, holds: builder.terms.or(a, b) });
        } else {
            let (guard, value, word) = (builder.truth(), builder.pick(), Word::signed(5));
            let fits = builder.terms.in_range(value, word.range());
            gates.push(Gate { kind: GateKind::Check, holds: builder.terms.implies(guard, fits) });
            let (fitted, otherwise) = (builder.terms.fit(word, value), builder.pick());
            let result = builder.terms.ite(guard, fitted, otherwise);
            builder.pool.push(result);
        }
    }
    builder.grow(4);
    let mut registers = Vec::new();
    for var in vars {
        let (word, old) = (builder.terms.word(var), builder.terms.var(var));
        let (condition, other) = (builder.truth(), builder.pick());
        let stepped = builder.terms.binary(Binary::Add, old, Term::TRUE);
        let next = match builder.rng.u8(..4) {
            0 => other,
            1 => builder.terms.ite(condition, stepped, old),
            2 => builder.terms.ite(condition, stepped, other),
            _ => builder.terms.ite(condition, other, old),
        };
        let initial = word.wrap(builder.rng.i128(0..3));
        registers.push(Register { var, initial, next: builder.terms.wrap(word, next) });
    }
    match group_bits {
        1 => registers.extend(builder.automaton(&group)),
        _ => registers.extend(builder.buffer(&group, builder.terms.var(registers[0].var))),
    }
    let mut holds = if group_bits > 0 || builder.rng.u8(..3) == 0 { builder.truth() } else { Term::FALSE };
    for register in registers.iter().take(builder.rng.usize(1..=2)) {
        let rare = builder.terms.word(register.var).wrap(builder.rng.i128(0..32));
        let (value, rare) = (builder.terms.var(register.var), builder.terms.constant(rare));
        let avoided = builder.terms.ne(value, rare);
        holds = builder.terms.or(holds, avoided);
    }
    gates.push(Gate { kind: GateKind::Check, holds });
    System { terms: builder.terms, inputs, registers, gates }
}

/// Every combination of values of the variables.
pub fn assignments(terms: &Terms, vars: &[Var]) -> Vec<Vec<i128>> {
    vars.iter().fold(vec![Vec::new()], |prefixes, &var| {
        let range = terms.word(var).range();
        prefixes.iter().flat_map(|prefix| (range.lo..=range.hi).map(|value| [&prefix[..], &[value]].concat())).collect()
    })
}

/// The states that one step leads to, or `None` if a step violates a check.
pub fn successors(system: &System, state: &[i128]) -> Option<Vec<Vec<i128>>> {
    let (mut evaluator, mut states) = (Evaluator::new(&system.terms), Vec::new());
    system.registers.iter().zip(state).for_each(|(register, &value)| evaluator.set(register.var, value));
    for choice in assignments(&system.terms, &system.inputs) {
        system.inputs.iter().zip(choice).for_each(|(&input, value)| evaluator.set(input, value));
        evaluator.update();
        match system.gates.iter().find(|gate| !evaluator.holds(gate.holds)) {
            Some(gate) if gate.kind == GateKind::Check => return None,
            Some(_) => {}
            None => states.push(system.registers.iter().map(|register| evaluator.value(register.next)).collect()),
        }
    }
    Some(states)
}

/// All reachable states with the initial one first, or the length of the shortest violating trace.
pub fn explore(system: &System) -> Result<Vec<Vec<i128>>, usize> {
    let mut states = vec![system.registers.iter().map(|register| register.initial).collect::<Vec<_>>()];
    let mut seen: HashSet<_> = states.iter().cloned().collect();
    let (mut layer, mut length) = (0..1, 1usize);
    while !layer.is_empty() {
        for index in layer.clone() {
            let next = successors(system, &states[index]).ok_or(length)?;
            states.extend(next.into_iter().filter(|state| seen.insert(state.clone())));
        }
        (layer, length) = (layer.end..states.len(), length + 1);
    }
    Ok(states)
}

/// The seeds of a test: `count` of them, times the value of `CAGEN_FUZZ` for a long run.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("CAGEN_FUZZ").map_or(1, |factor| factor.parse().expect("CAGEN_FUZZ is a number"))
}
