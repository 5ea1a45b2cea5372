//! Bit-blasting: the circuit for a term, and the clauses for the facts.
//!
//! A term is cut to the bits that its known range needs. That keeps its value wherever the facts hold, so all values
//! of the variables that satisfy the facts extend to a model of the clauses.

use super::circuit::{Circuit, FALSE, TRUE, Wire};
use super::facts::Facts;
use super::words::Bits;
use super::{Budget, Literal, Objection};
use cagen_ir::{Binary, Op, Range, Term};
use rustc_hash::FxHashMap;

const TICKS_PER_TERM: u64 = 300;
const TICKS_PER_GATE: u64 = 50;

pub struct Blaster<'a> {
    pub circuit: Circuit,
    /// Not yet cut to their own known ranges.
    words: FxHashMap<Term, Bits>,
    /// How many of the narrowed terms have their clauses.
    asserted: usize,
    budget: Budget<'a>,
}

impl<'a> Blaster<'a> {
    pub fn new(budget: Budget<'a>) -> Blaster<'a> {
        Blaster { circuit: Circuit::new(), words: FxHashMap::default(), asserted: 0, budget }
    }

    /// The literal for a truth value. The facts that are new become clauses.
    pub fn goal(&mut self, facts: &Facts, holds: Term) -> Result<Literal, Objection> {
        for &term in &facts.narrowed()[std::mem::replace(&mut self.asserted, facts.narrowed().len())..] {
            let (Range { lo, hi }, natural) = (facts.range(term), facts.natural_range(term));
            if natural.within(facts.range(term)) {
                continue;
            }
            self.prepare(facts, term)?;
            let mut wires = Vec::new();
            if lo == hi {
                wires.push(self.compare(facts, term, Binary::Eq, lo));
            } else {
                wires.extend((natural.lo < lo).then(|| -self.compare(facts, term, Binary::Le, lo - 1)));
                wires.extend((hi < natural.hi).then(|| self.compare(facts, term, Binary::Le, hi)));
            }
            self.charged(|it| wires.into_iter().for_each(|wire| it.circuit.assert_any(&[wire])))?;
        }
        self.prepare(facts, holds)?;
        self.charged(|it| it.circuit.encode(it.operand(facts, holds).bit(0)))
    }

    /// The value of a variable in a model of the clauses.
    pub fn value(&self, facts: &Facts, variable: Term, model: &[bool]) -> i128 {
        let value = |bits: &Bits| bits.value(|wire| self.circuit.holds(wire, model));
        self.words.get(&variable).map_or(facts.range(variable).lo, value)
    }

    fn charged<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T, Objection> {
        let before = self.circuit.size();
        let result = work(self);
        self.budget.spend(TICKS_PER_TERM + TICKS_PER_GATE * (self.circuit.size() - before) as u64)?;
        Ok(result)
    }

    fn prepare(&mut self, facts: &Facts, root: Term) -> Result<(), Objection> {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let is_missing = |a: &Term| !self.words.contains_key(a) && facts.range(*a).value().is_none();
            if self.words.contains_key(&term) {
                pending.pop();
            } else if let Some(operand) = facts.terms().op(term).operands().find(is_missing) {
                pending.push(operand);
            } else {
                let bits = self.charged(|it| it.translate(facts, term))?;
                self.words.insert(term, bits);
            }
        }
        Ok(())
    }

    fn operand(&self, facts: &Facts, term: Term) -> Bits {
        let range = facts.range(term);
        range.value().map_or_else(|| self.words[&term].within(range), Bits::constant)
    }

    fn translate(&mut self, facts: &Facts, term: Term) -> Bits {
        let bits = match facts.terms().op(term) {
            Op::Var(_) => {
                let range = facts.range(term);
                let free = || Bits::from_fn(range.bits() as usize, |_| self.circuit.input()).within(range);
                return range.value().map_or_else(free, Bits::constant);
            }
            Op::Binary(op @ (Binary::Le | Binary::Eq), a, b)
                if facts.range(a).value().is_none() && facts.range(b).value().is_some() =>
            {
                Bits::truth(self.compare(facts, a, op, facts.range(b).lo))
            }
            Op::Float(float, operands) => {
                let ((terms, result), mut words) =
                    (float.circuit(operands.map(|a| facts.range(a))), Vec::<Bits>::new());
                for term in terms.all() {
                    let bits = match terms.op(term) {
                        Op::Var(var) => self.operand(facts, operands[var.index()]),
                        op => self.operator(op, op.operands().map(|a| words[a.index()].clone()).collect()),
                    };
                    words.push(bits.within(terms.range(term)));
                }
                words.swap_remove(result.index())
            }
            op => self.operator(op, op.operands().map(|a| self.operand(facts, a)).collect()),
        };
        bits.within(facts.natural_range(term))
    }

    fn operator(&mut self, op: Op, operands: Vec<Bits>) -> Bits {
        match (op, &operands[..]) {
            (Op::Const(value), _) => Bits::constant(value),
            (Op::Not(_), [a]) => Bits::truth(-a.bit(0)),
            (Op::Ite(..), [condition, a, b]) => self.circuit.choose(condition.bit(0), a, b),
            (Op::Wrap(word, _) | Op::Fit(word, _), [a]) => a.wrapped(word),
            (Op::Binary(op, ..), [a, b]) => self.binary(op, a, b),
            _ => unreachable!("variables and floats are translated apart"),
        }
    }

    /// Compares a prepared term with a constant. `a - b <= 3` becomes `a <= b + 3`, which suits a solver better.
    fn compare(&mut self, facts: &Facts, term: Term, op: Binary, constant: i128) -> Wire {
        let Op::Binary(Binary::Sub, a, b) = facts.terms().op(term) else {
            return self.binary(op, &self.words[&term].clone(), &Bits::constant(constant)).bit(0);
        };
        let (a, b) = (self.operand(facts, a), self.operand(facts, b));
        if (op, constant) == (Binary::Le, -1) {
            return -self.circuit.at_most(&b, &a);
        }
        let a = self.circuit.add(&a, &Bits::constant(constant.min(0)), TRUE);
        let b = self.circuit.add(&b, &Bits::constant(constant.max(0)), FALSE);
        self.binary(op, &a, &b).bit(0)
    }

    fn binary(&mut self, op: Binary, a: &Bits, b: &Bits) -> Bits {
        let circuit = &mut self.circuit;
        match op {
            Binary::Add => circuit.add(a, b, FALSE),
            Binary::Sub => circuit.add(a, b, TRUE),
            Binary::Mul => circuit.multiply(a, b),
            Binary::Div => circuit.divide(a, b).0,
            Binary::Rem => circuit.divide(a, b).1,
            Binary::Shl | Binary::Shr => circuit.shift(a, b, op == Binary::Shl),
            Binary::And => circuit.bitwise(a, b, Circuit::and),
            Binary::Or => circuit.bitwise(a, b, Circuit::or),
            Binary::Xor => circuit.bitwise(a, b, Circuit::xor),
            Binary::Eq => Bits::truth(circuit.equal(a, b)),
            Binary::Le => Bits::truth(circuit.at_most(a, b)),
            Binary::Min | Binary::Max => {
                let is_ordered = circuit.at_most(a, b);
                circuit.choose(if op == Binary::Min { is_ordered } else { -is_ordered }, a, b)
            }
        }
    }
}
