//! Divides a claim about a wide system into local claims that together imply it.
//!
//! A required range moves from a node to its operands. A bound on a maximum over many channels becomes the same bound on
//! each, and a bound on their sum is shared out evenly. The parts may claim more than the whole does.

use super::linear::{Scaled, divide_range};
use super::logic::largest_dividend;
use super::{Graph, Id, Linear, Node};
use cagen_ir::Range;
use std::collections::BTreeMap;

const MAX_PREMISES: usize = 4;
/// Each node can be divided under several sets of premises. On average, this many are allowed.
const MAX_VISITS: usize = 4;

/// Where each premise has the truth value beside it, the node lies in the range.
#[derive(Clone, Debug)]
pub struct Claim {
    pub premises: Vec<(Id, bool)>,
    pub id: Id,
    pub range: Range,
}

impl Claim {
    pub fn truth(id: Id, holds: bool) -> Claim {
        Claim { premises: Vec::new(), id, range: Range::point(holds.into()) }
    }

    /// The nodes that it is about.
    pub fn nodes(&self) -> impl Iterator<Item = Id> {
        self.premises.iter().map(|premise| premise.0).chain([self.id])
    }

    fn about(&self, id: Id, range: Range) -> Claim {
        Claim { premises: self.premises.clone(), id, range }
    }

    fn given(mut self, premise: Id, holds: bool) -> Claim {
        self.premises.extend((self.premises.len() < MAX_PREMISES).then_some((premise, holds)));
        self
    }
}

impl Graph {
    /// Claims that imply `whole`. Each is about a local node, or about one that cannot be divided.
    pub fn parts(&self, whole: Claim, is_local: impl Fn(Id) -> bool) -> Vec<Claim> {
        // Users come before their operands, so that all that is required of a node is known at its turn.
        let mut pending = BTreeMap::from([((whole.id, whole.premises), whole.range)]);
        let (mut parts, mut visits) = (Vec::new(), 0..MAX_VISITS * self.count());
        while let Some(((id, premises), range)) = pending.pop_last() {
            let known = self.range(id);
            let Some(range) = known.intersect(range) else {
                parts.push(Claim { premises, ..Claim::truth(Id::FALSE, true) });
                continue;
            };
            let claim = Claim { premises, id, range };
            if range == known {
                continue;
            }
            match visits.next().filter(|_| !is_local(id)).and_then(|_| self.divide(&claim, &is_local)) {
                None => parts.push(claim),
                Some(smaller) => {
                    for Claim { premises, id, range } in smaller {
                        let all = pending.entry((id, premises)).or_insert(range);
                        *all = Range { lo: all.lo.max(range.lo), hi: all.hi.min(range.hi) };
                    }
                }
            }
        }
        parts
    }

    /// Claims about the operands. The claimed range lies strictly within the known one.
    fn divide(&self, claim: &Claim, is_local: impl Fn(Id) -> bool) -> Option<Vec<Claim>> {
        let (range, holds) = (claim.range, claim.range.lo != 0);
        let truth = |id, holds: bool| claim.about(id, Range::point(holds.into()));
        Some(match *self.node(claim.id) {
            Node::Not(a) => vec![truth(a, !holds)],
            Node::And(a, b) if holds => vec![truth(a, true), truth(b, true)],
            Node::And(a, b) if is_local(a) => vec![truth(b, false).given(a, true)],
            Node::And(a, b) if is_local(b) => vec![truth(a, false).given(b, true)],
            Node::Ite(condition, a, b) => {
                let part = |(branch, taken): (Id, bool)| match self.range(branch).intersect(range) {
                    None => truth(condition, !taken),
                    Some(_) if is_local(condition) && (is_local(branch) || self.is_bool(claim.id)) => {
                        claim.about(branch, range).given(condition, taken)
                    }
                    Some(_) => claim.about(branch, range),
                };
                [(a, true), (b, false)].map(part).into()
            }
            Node::AtMost(..) | Node::Equals(..) => {
                let (base, range) = self.bound(claim.id, holds)?;
                vec![claim.about(base, range)]
            }
            Node::Wrap(_, a) => vec![claim.about(a, range)],
            Node::Sum(ref sum) => {
                let shares = sum.terms.iter().zip(self.shares(sum, range)?);
                let part = |(&(id, factor), Range { lo, hi })| Some(claim.about(id, divide_range(lo, hi, factor)?));
                shares.map(part).collect::<Option<_>>()?
            }
            Node::Binary(op, a, b) => {
                let largest = |bound| largest_dividend(op, self.value(b)?, bound);
                let (lo, hi) = (largest(range.lo.checked_sub(1)?)?.checked_add(1)?, largest(range.hi)?);
                vec![claim.about(a, Range { lo, hi })]
            }
            _ => return None,
        })
    }

    /// For each weighted term a range, such that the sum stays within `range`.
    fn shares(&self, sum: &Linear, range: Range) -> Option<Vec<Range>> {
        let image = |&(base, scale): &(Id, i128)| Scaled { base, scale, offset: 0 }.image(self.range(base));
        let known: Vec<Range> = sum.terms.iter().map(image).collect();
        let negated: Vec<Range> = known.iter().map(|it| Range { lo: -it.hi, hi: -it.lo }).collect();
        let (hi, lo) = (level(&known, range.hi - sum.offset)?, -level(&negated, sum.offset - range.lo)?);
        let share = |it: &Range| Range { lo: lo.clamp(it.lo, it.hi), hi: hi.clamp(it.lo, it.hi) };
        Some(known.iter().map(share).collect())
    }
}

/// The highest level such that the values of the ranges that are nearest to it add up to at most `total`.
fn level(ranges: &[Range], total: i128) -> Option<i128> {
    let fits = |level: i128| ranges.iter().map(|it| level.clamp(it.lo, it.hi)).sum::<i128>() <= total;
    let Range { mut lo, mut hi } = ranges.iter().copied().reduce(Range::hull).filter(|all| fits(all.lo))?;
    while lo < hi {
        let middle = hi - (hi - lo) / 2;
        if fits(middle) { lo = middle } else { hi = middle - 1 }
    }
    Some(lo)
}

#[cfg(test)]
mod tests {
    use super::*;
    use cagen_ir::{Binary, Terms, Word};

    #[test]
    fn the_parts_of_a_random_claim_imply_it() {
        let mut implied = 0;
        for seed in 0..3000 {
            let (mut rng, mut terms, mut graph) = (fastrand::Rng::with_seed(seed), Terms::default(), Graph::default());
            let vars = [3, 2, 1].map(|bits| terms.new_var(Word { bits, signed: bits > 1 && rng.bool() }));
            let variables = vars.map(|var| graph.variable(&terms, var));
            let mut pool = variables.to_vec();
            for _ in 0..8 {
                let [a, b, c] = [(); 3].map(|()| pool[pool.len() - 1 - rng.usize(..pool.len().min(5))]);
                let (small, condition) = (graph.constant(rng.i128(1..4)), graph.le(b, c));
                pool.push(match rng.u8(..5) {
                    0 => graph.ite(condition, a, if rng.bool() { b } else { small }),
                    1 => graph.wrap(Word::signed(3), a),
                    2 => graph.binary([Binary::Div, Binary::Shr, Binary::Mul, Binary::Le][rng.usize(..4)], a, small),
                    _ => graph.binary([Binary::Add, Binary::Sub, Binary::And, Binary::Eq][rng.usize(..4)], a, b),
                });
            }
            let (id, oldest) = (pool[pool.len() - 1], pool[rng.usize(2..8)]);
            let lo = rng.i128(-4..2);
            let whole = Claim { premises: Vec::new(), id, range: Range { lo, hi: lo + rng.i128(0..6) } };
            let parts = graph.parts(whole.clone(), |id| id <= oldest);
            for point in 0..64 {
                let value = |id| {
                    let place = variables.iter().position(|&it| it == id).expect("it is a variable");
                    terms.word(vars[place]).wrap(point >> [0, 3, 5][place])
                };
                let values = graph.evaluate(value).expect("nothing is assumed");
                let holds = |claim: &Claim| {
                    claim.range.contains(values[claim.id.index()])
                        || claim.premises.iter().any(|&(id, holds)| values[id.index()] != i128::from(holds))
                };
                if parts.iter().all(holds) {
                    assert!(holds(&whole), "seed {seed}");
                    implied += usize::from(parts.iter().any(|part| part.id != id));
                }
            }
        }
        assert!(implied > 5000, "{implied}");
    }
}
