//! Terms as clauses over linear inequalities, whose cost does not depend on word widths.
//!
//! A term that is no sum becomes an unknown with a range and with some axioms that are true of its operator. Like
//! bit-blasting, this lets all values that satisfy the facts extend to a model. But a model need not be real, since
//! the axioms say little of products and nothing of bitwise operators. Whatever would overflow is left out.

use super::circuit::{Circuit, FALSE, TRUE, Wire};
use super::facts::Facts;
use super::linear::Linear;
use super::{Budget, Inequality, Literal, Objection};
use cagen_ir::{Binary, Op, Range, Term};
use rustc_hash::FxHashMap;

const MAX_COMPARED: usize = 8;
const TICKS_PER_GATE: u64 = 150;

pub struct Abstraction<'a> {
    pub circuit: Circuit,
    wires: FxHashMap<Term, Wire>,
    unknowns: FxHashMap<Term, usize>,
    without_axioms: Vec<Term>,
    applications: FxHashMap<Binary, Vec<(Term, [Term; 2])>>,
    /// How many of the narrowed terms have their clauses.
    asserted: usize,
    budget: Budget<'a>,
}

impl<'a> Abstraction<'a> {
    pub fn new(budget: Budget<'a>) -> Abstraction<'a> {
        let (wires, unknowns, without_axioms, applications, asserted) = Default::default();
        Abstraction { circuit: Circuit::new(), wires, unknowns, without_axioms, applications, asserted, budget }
    }

    /// The literal for a truth value. The facts that are new become clauses.
    pub fn goal(&mut self, facts: &mut Facts, holds: Term) -> Result<Literal, Objection> {
        let (mut size, goal) = (self.circuit.size(), self.truth(facts, holds));
        let goal = self.circuit.encode(goal);
        loop {
            let growth = self.circuit.size() - std::mem::replace(&mut size, self.circuit.size());
            self.budget.spend(TICKS_PER_GATE * growth as u64 + std::mem::take(&mut facts.work))?;
            if let Some(term) = self.without_axioms.pop() {
                self.add_axioms(facts, term);
            } else if let Some(&term) = facts.narrowed().get(self.asserted) {
                self.asserted += 1;
                self.add_fact(facts, term);
            } else {
                return Ok(goal);
            }
        }
    }

    fn add_fact(&mut self, facts: &mut Facts, term: Term) {
        let range = facts.range(term);
        if facts.terms().is_bool(term) {
            let holds = self.truth(facts, term);
            self.circuit.assert_any(&[if range.lo == 1 { holds } else { -holds }]);
        } else {
            self.require(facts, &[], &[(term, 1)], range);
        }
    }

    /// The wire of a truth value.
    fn truth(&mut self, facts: &mut Facts, root: Term) -> Wire {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            match self.wires.get(&term).copied().map_or_else(|| self.translate(facts, term), Ok) {
                Ok(wire) => _ = (self.wires.insert(term, wire), pending.pop()),
                Err(operand) => pending.push(operand),
            }
        }
        self.wires[&root]
    }

    /// Fails with an operand that must be translated first.
    fn translate(&mut self, facts: &mut Facts, term: Term) -> Result<Wire, Term> {
        let of = |operand| self.wires.get(&operand).copied().ok_or(operand);
        let op = facts.terms().op(term);
        let is_logical = op.operands().all(|operand| facts.terms().is_bool(operand));
        Ok(match op {
            Op::Const(0) => FALSE,
            Op::Const(_) => TRUE,
            Op::Var(_) => self.circuit.input(),
            Op::Not(a) => -of(a)?,
            Op::Ite(condition, a, b) if is_logical => self.circuit.mux(of(condition)?, of(a)?, of(b)?),
            Op::Binary(Binary::And, a, b) if is_logical => self.circuit.and(of(a)?, of(b)?),
            Op::Binary(Binary::Or, a, b) if is_logical => self.circuit.or(of(a)?, of(b)?),
            Op::Binary(Binary::Xor, a, b) if is_logical => self.circuit.xor(of(a)?, of(b)?),
            Op::Binary(Binary::Le, a, b) => self.at_most(facts, &[(a, 1), (b, -1)], 0),
            Op::Binary(Binary::Eq, a, b) => {
                let [below, above] = [1, -1].map(|sign| self.at_most(facts, &[(a, sign), (b, -sign)], 0));
                self.circuit.and(below, above)
            }
            _ => -self.at_most(facts, &[(term, 1)], 0),
        })
    }

    /// The wire of an inequality. If that is too large, it is an input of which nothing is known.
    fn at_most(&mut self, facts: &mut Facts, sum: &[(Term, i128)], bound: i128) -> Wire {
        let Some((sum, bound, holds)) = Linear::as_written(facts, sum).and_then(|it| it.as_bound(bound)) else {
            return self.circuit.input();
        };
        let parts: Vec<_> = sum.into_iter().map(|(term, factor)| (self.unknown(facts, term), factor)).collect();
        let wire = match parts[..] {
            [] if bound >= 0 => TRUE,
            [] => FALSE,
            _ => self.circuit.atom(Inequality { parts, bound }),
        };
        if holds { wire } else { -wire }
    }

    fn unknown(&mut self, facts: &Facts, term: Term) -> usize {
        *self.unknowns.entry(term).or_insert_with(|| {
            self.without_axioms.push(term);
            self.circuit.clauses.new_unknown(facts.range(term))
        })
    }

    /// The two wires that hold where the sum lies in the range.
    fn within(&mut self, facts: &mut Facts, sum: &[(Term, i128)], Range { lo, hi }: Range) -> [Wire; 2] {
        let above = lo.checked_sub(1).map_or(TRUE, |below| -self.at_most(facts, sum, below));
        [above, if hi == i128::MAX { TRUE } else { self.at_most(facts, sum, hi) }]
    }

    /// Where all conditions hold, the sum lies in the range.
    fn require(&mut self, facts: &mut Facts, conditions: &[Wire], sum: &[(Term, i128)], range: Range) {
        for bound in self.within(facts, sum, range) {
            self.circuit.assert_any(&conditions.iter().map(|&wire| -wire).chain([bound]).collect::<Vec<_>>());
        }
    }

    fn add_axioms(&mut self, facts: &mut Facts, term: Term) -> Option<()> {
        if facts.terms().is_bool(term) {
            let holds = self.truth(facts, term);
            self.require(facts, &[holds], &[(term, 1)], POSITIVE);
            self.require(facts, &[-holds], &[(term, -1)], NOT_NEGATIVE);
        }
        if let Op::Binary(op @ (Binary::Mul | Binary::Div | Binary::Rem), a, b) = facts.terms().op(term)
            && facts.terms().value(b).is_none()
        {
            self.add_congruence(facts, term, op, [a, b]);
        }
        match facts.terms().op(term) {
            Op::Ite(condition, a, b) => {
                let holds = self.truth(facts, condition);
                self.require(facts, &[holds], &[(term, 1), (a, -1)], ZERO);
                self.require(facts, &[-holds], &[(term, 1), (b, -1)], ZERO);
            }
            Op::Binary(op @ (Binary::Min | Binary::Max), a, b) => {
                let sign = if op == Binary::Min { 1 } else { -1 };
                let is_reached = [a, b].map(|operand| {
                    self.require(facts, &[], &[(operand, sign), (term, -sign)], NOT_NEGATIVE);
                    self.at_most(facts, &[(operand, sign), (term, -sign)], 0)
                });
                self.circuit.assert_any(&is_reached);
            }
            // Only an operand that is at most one period away from the word is followed.
            Op::Wrap(word, a) if word.bits < 126 => {
                for offset in [0, 1 << word.bits, -1 << word.bits] {
                    let moved = Binary::Add.range(word.range(), Range::point(offset))?;
                    if moved.intersect(facts.range(a)).is_some() {
                        let is_there = self.within(facts, &[(a, 1)], moved);
                        self.require(facts, &is_there, &[(a, 1), (term, -1)], Range::point(offset));
                    }
                }
            }
            Op::Binary(Binary::Shr, a, distance) => {
                let divisor = 1 << facts.range(distance).value()?;
                self.require(facts, &[], &[(a, 1), (term, -divisor)], Range { lo: 0, hi: divisor - 1 });
            }
            Op::Binary(Binary::Div | Binary::Rem, a, b) => self.add_division(facts, term, a, b)?,
            _ => {}
        }
        Some(())
    }

    /// An operator has equal values on equal operands. That is said of the last few terms that it makes.
    fn add_congruence(&mut self, facts: &mut Facts, term: Term, op: Binary, operands: [Term; 2]) {
        let earlier = self.applications.entry(op).or_default();
        let recent = earlier[earlier.len().saturating_sub(MAX_COMPARED)..].to_vec();
        earlier.push((term, operands));
        for (other, [c, d]) in recent {
            for [a, b] in [operands].into_iter().chain(op.is_commutative().then_some([operands[1], operands[0]])) {
                if [(a, c), (b, d)].iter().all(|&(x, y)| facts.range(x).intersect(facts.range(y)).is_some()) {
                    let are_equal = [(a, c), (b, d)].map(|(x, y)| self.within(facts, &[(x, 1), (y, -1)], ZERO));
                    self.require(facts, are_equal.as_flattened(), &[(term, 1), (other, -1)], ZERO);
                }
            }
        }
    }

    fn add_division(&mut self, facts: &mut Facts, term: Term, a: Term, b: Term) -> Option<()> {
        let is_quotient = facts.terms().op(term) == Op::Binary(Binary::Div, a, b);
        let other = facts.build(Op::Binary(if is_quotient { Binary::Rem } else { Binary::Div }, a, b))?;
        let (quotient, rest) = if is_quotient { (term, other) } else { (other, term) };
        let product = facts.build(Op::Binary(Binary::Mul, quotient, b))?;
        self.require(facts, &[], &[(a, 1), (product, -1), (rest, -1)], ZERO);
        self.require_fraction(facts, &[], rest, a);
        let is_positive = self.within(facts, &[(b, 1)], POSITIVE);
        self.require(facts, &is_positive, &[(b, 1), (rest, -1)], POSITIVE);
        self.require(facts, &is_positive, &[(b, 1), (rest, 1)], POSITIVE);
        // `whole * share / b` with a share from 0 to `b`.
        if let Op::Binary(Binary::Mul, x, y) = facts.terms().op(a) {
            for (whole, share) in [(x, y), (y, x)] {
                let is_share =
                    [-self.at_most(facts, &[(share, 1)], -1), self.at_most(facts, &[(share, 1), (b, -1)], 0)];
                self.require_fraction(facts, &is_share, quotient, whole);
            }
        }
        Some(())
    }

    /// Where all conditions hold, `part` lies between 0 and `whole`.
    fn require_fraction(&mut self, facts: &mut Facts, conditions: &[Wire], part: Term, whole: Term) {
        for sign in [1, -1] {
            let conditions = [conditions, &[self.at_most(facts, &[(whole, -sign)], 0)]].concat();
            self.require(facts, &conditions, &[(part, sign)], NOT_NEGATIVE);
            self.require(facts, &conditions, &[(whole, sign), (part, -sign)], NOT_NEGATIVE);
        }
    }
}

const ZERO: Range = Range { lo: 0, hi: 0 };
const NOT_NEGATIVE: Range = Range { lo: 0, hi: i128::MAX };
const POSITIVE: Range = Range { lo: 1, hi: i128::MAX };
