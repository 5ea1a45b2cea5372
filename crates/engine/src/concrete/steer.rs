//! Propagation-based local search: Niemetz, Preiner and Biere, "Propagation Based Local Search for Bit-Precise
//! Reasoning" (2017).
//!
//! To give a node a wanted value, it inverts one operator after the other on a path down to an input, and changes that
//! input. This meets assumptions and hits 32-bit keys that random inputs never would. It may miss, so its caller always
//! runs the step to see what happened.

use super::Machine;
use crate::rewrite::{Id, Linear, Node, divide_range, nearest};
use cagen_ir::{Binary, GateKind, Range, Word};
use fastrand::Rng;

/// The tries at each conjunct of the assumptions.
const REPAIRS: usize = 4;

/// A bisection over the values of a float.
const TICKS_PER_PREIMAGE: u64 = 10_000;

type Goals = Vec<(Id, Range)>;

impl Machine<'_> {
    /// Tries to meet all assumptions, changing the latest inputs that can do it.
    pub fn repair(&mut self, rng: &mut Rng) {
        let assumptions = &self.tape.assumptions;
        let (mut index, mut tries) = (0, REPAIRS * (assumptions.len() + 1));
        while let Some(assumption) = assumptions.get(index).filter(|_| tries > 0) {
            self.compute(assumption.end);
            if self.value(assumption.id) == 1 {
                index += 1;
                continue;
            }
            self.find_deciders(assumption.end);
            let Some(first_use) = self.steer(assumption.id, Range::point(1), rng) else { return };
            index = index.min(assumptions.partition_point(|earlier| earlier.end <= first_use));
            tries -= 1;
        }
    }

    /// Tries to reverse one decision of the step: a check, a flag or a branch that the inputs have a say in.
    /// Returns it with the value that it is to have.
    pub fn divert(&mut self, rng: &mut Rng) -> Option<(Id, i128)> {
        self.find_deciders(self.tape.code.len());
        let gates = self.tape.gates.iter().zip(&self.tape.system.gates);
        let checks = gates.filter(|(_, gate)| gate.kind == GateKind::Check).map(|(&id, _)| id);
        let mut pending: Vec<Id> = checks.chain(self.tape.registers.iter().map(|it| it.next)).collect();
        let (mut seen, mut decisions) = (vec![false; self.values.len()], Vec::new());
        self.work += 100 + 3 * pending.len() as u64;
        while let Some(id) = pending.pop() {
            match *self.tape.graph.node(id) {
                _ if !self.is_free(id) || std::mem::replace(&mut seen[id.index()], true) => continue,
                _ if self.tape.graph.is_bool(id) => decisions.push(id),
                Node::Ite(c, a, b) => pending.extend([c, if self.value(c) != 0 { a } else { b }]),
                ref node => pending.extend(node.operands()),
            }
            self.work += 10;
        }
        let decision = rng.choice(decisions)?;
        let value = 1 - self.value(decision);
        self.decide(decision, value, rng).then_some((decision, value))
    }

    /// Tries to give a truth value the `value`, unless it has it or the inputs have no say in it.
    pub fn decide(&mut self, decision: Id, value: i128, rng: &mut Rng) -> bool {
        self.find_deciders(self.tape.code.len());
        self.value(decision) != value && self.steer(decision, Range::point(value), rng).is_some()
    }

    /// Tries to set one of the flags, which are registers, in the next state.
    pub fn raise(&mut self, flags: impl Iterator<Item = usize>, rng: &mut Rng) {
        self.find_deciders(self.tape.code.len());
        let nexts = flags.map(|flag| self.tape.registers[flag].next);
        let open: Vec<Id> = nexts.filter(|&next| self.is_free(next) || self.value(next) == 1).collect();
        if let Some(next) = rng.choice(open) {
            self.decide(next, 1, rng);
        }
    }

    /// A value of the input from the kinds at which faults gather.
    pub fn draw(&self, index: usize, rng: &mut Rng) -> i128 {
        let (range, thresholds) = (self.tape.inputs[index].range, &self.tape.thresholds);
        let inside = thresholds.partition_point(|&it| it < range.lo)..thresholds.partition_point(|&it| it <= range.hi);
        match rng.u8(..8) {
            _ if range.hi.abs_diff(range.lo) < 4 => rng.i128(range.lo..=range.hi),
            0 => range.lo,
            1 => range.hi,
            2 | 3 if !inside.is_empty() => thresholds[rng.usize(inside)],
            4 | 5 => {
                let bits = rng.u32(0..range.bits().min(12));
                let small = rng.i128(if range.lo < 0 { -1 << bits } else { 0 }..=1 << bits);
                nearest(range, nearest(range, 0).saturating_add(small))
            }
            _ => rng.i128(range.lo..=range.hi),
        }
    }

    fn is_free(&self, id: Id) -> bool {
        self.deciders[id.index()] > 0
    }

    /// The first instruction that the changed inputs affect, if `root` can change at all. Its deciders must be known.
    fn steer(&mut self, root: Id, wanted: Range, rng: &mut Rng) -> Option<usize> {
        let mut first_use = self.is_free(root).then_some(self.tape.code.len())?;
        let mut goals = vec![(root, wanted)];
        for _ in 0..2 * self.tape.code.len() + 1 {
            let Some((id, wanted)) = goals.pop() else { break };
            let Some(wanted) = wanted.intersect(self.tape.graph.range(id)) else { continue };
            self.work += 30;
            if wanted.contains(self.value(id)) || !self.is_free(id) {
                continue;
            }
            if *self.tape.graph.node(id) != Node::Var {
                self.work += if matches!(self.tape.graph.node(id), Node::Float(..)) { TICKS_PER_PREIMAGE } else { 0 };
                self.invert(id, wanted, rng, &mut goals);
                continue;
            }
            let index = self.deciders[id.index()] as usize - 1;
            let input = &self.tape.inputs[index];
            let wanted = wanted.intersect(input.range).unwrap_or(input.range);
            let wish = if rng.u8(..3) == 0 { self.draw(index, rng) } else { self.value(id) };
            self.set_input(index, nearest(wanted, wish));
            first_use = first_use.min(input.first_use);
        }
        Some(first_use)
    }

    /// Mostly the operand that the latest input can change, since that is the one which the others define.
    fn pick(&self, operands: impl Iterator<Item = Id>, rng: &mut Rng) -> Option<Id> {
        let any = rng.u8(..8) == 0;
        let rank = |id: &Id| (if any { 0 } else { self.deciders[id.index()] }, rng.u32(..));
        operands.filter(|&id| self.is_free(id)).max_by_key(rank)
    }

    fn invert(&self, id: Id, wanted: Range, rng: &mut Rng, goals: &mut Goals) -> Option<()> {
        let node = self.tape.graph.node(id);
        let flipped = |id| (id, Range::point(1 - self.value(id)));
        let target = nearest(wanted, self.value(id));
        let (below, above) = (|hi| Range { lo: i128::MIN, hi }, |lo| Range { lo, hi: i128::MAX });
        let wish = match *node {
            Node::And(a, b) if target == 1 => {
                goals.push((b, wanted));
                (a, wanted)
            }
            Node::And(..) => flipped(self.pick(self.factors(id).into_iter(), rng)?),
            Node::Not(_) | Node::Xor(..) => flipped(self.pick(node.operands(), rng)?),
            Node::Ite(condition, a, b) => {
                let (taken, other) = if self.value(condition) != 0 { (a, b) } else { (b, a) };
                if self.pick([condition, taken].into_iter(), rng)? == taken {
                    (taken, wanted)
                } else {
                    goals.push((other, wanted));
                    flipped(condition)
                }
            }
            Node::AtMost(a, bound) => (a, if target == 1 { below(bound) } else { above(bound + 1) }),
            Node::Equals(a, value) if target == 1 => (a, Range::point(value)),
            Node::Equals(a, value) => {
                let range = self.tape.graph.range(a);
                (
                    a,
                    if value == range.hi || value > range.lo && rng.bool() {
                        below(value - 1)
                    } else {
                        above(value + 1)
                    },
                )
            }
            Node::Sum(ref sum) => {
                let (term, factor, rest) = self.isolate(sum, rng)?;
                (term, divide_range(wanted.lo - rest, wanted.hi - rest, factor)?)
            }
            Node::Wrap(word, a) => self.unwrap(word, a, target, rng)?,
            Node::Binary(op, a, b) => {
                let operand = self.pick(node.operands(), rng)?;
                let other = self.value(if operand == a { b } else { a });
                (operand, inverse(op, operand == a, self.value(operand), other, target)?)
            }
            Node::Float(float, operands) => {
                let operand = self.pick(node.operands(), rng)?;
                let within = |range| {
                    float.range(operands.map(|it| if it == operand { range } else { Range::point(self.value(it)) }))
                };
                (
                    operand,
                    preimage(self.tape.graph.range(operand), |range| within(range).intersect(wanted).is_some(), rng)?,
                )
            }
            Node::Const(_) | Node::Var => return None,
        };
        goals.push(wish);
        Some(())
    }

    /// The free operands of a whole tree of conjunctions, so that each has the same chance.
    fn factors(&self, root: Id) -> Vec<Id> {
        let (mut pending, mut factors) = (vec![root], Vec::new());
        for _ in 0..2 * self.tape.code.len() {
            let Some(id) = pending.pop() else { break };
            match *self.tape.graph.node(id) {
                _ if !self.is_free(id) => {}
                Node::And(a, b) => pending.extend([a, b]),
                _ => factors.push(id),
            }
        }
        factors
    }

    /// A term of the sum, its factor, and the value of all else.
    fn isolate(&self, sum: &Linear, rng: &mut Rng) -> Option<(Id, i128, i128)> {
        let term = self.pick(sum.terms.iter().map(|term| term.0), rng)?;
        let factor = sum.terms.iter().find(|it| it.0 == term)?.1;
        let rest = sum.terms.iter().filter(|it| it.0 != term).map(|&(other, factor)| factor * self.value(other));
        Some((term, factor, sum.offset + rest.sum::<i128>()))
    }

    /// Solves `wrap(a) = target`, through an odd factor if there is one.
    fn unwrap(&self, word: Word, a: Id, target: i128, rng: &mut Rng) -> Option<(Id, Range)> {
        let (mut id, mut residue) = (a, target);
        if let Node::Sum(sum) = self.tape.graph.node(a)
            && let (term, factor, rest) = self.isolate(sum, rng)?
            && factor & 1 == 1
        {
            // Newton's iteration doubles the correct bits of the inverse each time.
            let refine = |it: i128, _| it.wrapping_mul(2i128.wrapping_sub(factor.wrapping_mul(it)));
            (id, residue) = (term, target.wrapping_sub(rest).wrapping_mul((0..6).fold(factor, refine)));
        }
        let (range, step) = (self.tape.graph.range(id), Word::unsigned(word.bits));
        let upward = self.value(id).checked_add(step.wrap(residue.wrapping_sub(self.value(id))))?;
        Some((id, Range::point(if upward > range.hi { upward - step.range().hi - 1 } else { upward })))
    }
}

/// Values of one operand, which is now `own`, that would make the result `target`.
fn inverse(op: Binary, is_left: bool, own: i128, other: i128, target: i128) -> Option<Range> {
    Some(Range::point(match (op, is_left) {
        (Binary::Xor, _) => target ^ other,
        (Binary::And, _) => own & !other | target,
        (Binary::Or, _) => own & other | target & !other,
        (Binary::Mul, _) => target.checked_div(other)?,
        (Binary::Div, true) => target.checked_mul(other)?,
        (Binary::Div, false) => other.checked_div(target)?,
        (Binary::Rem, true) => (own - own.checked_rem(other)?).checked_add(target)?,
        (Binary::Shl, true) => target >> other,
        (Binary::Shr, true) => target.checked_mul(1 << other)? | own & ((1 << other) - 1),
        _ => return None,
    }))
}

/// A value of the `range` that may give what is wanted, by bisection.
fn preimage(mut range: Range, may_give: impl Fn(Range) -> bool, rng: &mut Rng) -> Option<Range> {
    let goes_up = rng.bool();
    while range.lo < range.hi {
        let halves = range.halves();
        range =
            [halves[usize::from(goes_up)], halves[usize::from(!goes_up)]].into_iter().find(|&half| may_give(half))?;
    }
    Some(range)
}
