//! Sums in a normal form, so that two spellings of a sum or of a comparison become one term.

use super::facts::Facts;
use cagen_ir::{Binary, Op, Term};

/// A longer sum is left as it is written.
const MAX_VISITED: usize = 2048;
const TICKS_PER_VISIT: u64 = 30;

/// Terms with their factors: oldest first, each term once, and no factor is 0.
type Parts = Vec<(Term, i128)>;

/// `offset` plus each term times its factor. Whatever would overflow gives `None`.
pub struct Linear {
    pub parts: Parts,
    offset: i128,
}

impl Linear {
    /// The sum of the terms times their factors, under the facts.
    pub fn of(facts: &mut Facts, addends: &[(Term, i128)]) -> Option<Linear> {
        Linear::flatten(facts, addends, true)
    }

    /// The same without the facts, for stating these.
    pub fn as_written(facts: &mut Facts, addends: &[(Term, i128)]) -> Option<Linear> {
        Linear::flatten(facts, addends, false)
    }

    fn flatten(facts: &mut Facts, addends: &[(Term, i128)], uses_facts: bool) -> Option<Linear> {
        let (mut pending, mut atoms, mut offset) = (addends.to_vec(), Vec::new(), 0i128);
        for _ in 0..MAX_VISITED {
            let Some((term, factor)) = pending.pop() else { break };
            facts.work += TICKS_PER_VISIT;
            if let Some(value) = if uses_facts { facts.range(term).value() } else { facts.terms().value(term) } {
                offset = offset.checked_add(factor.checked_mul(value)?)?;
                continue;
            }
            match facts.terms().op(term) {
                Op::Not(a) => pending.extend([(Term::ONE, factor), (a, factor.checked_neg()?)]),
                Op::Binary(Binary::Add, a, b) => pending.extend([(a, factor), (b, factor)]),
                Op::Binary(Binary::Sub, a, b) => pending.extend([(a, factor), (b, factor.checked_neg()?)]),
                Op::Binary(Binary::Mul, a, b) if facts.range(b).value().is_some() => {
                    pending.push((a, factor.checked_mul(facts.range(b).lo)?))
                }
                _ => match facts.definition(term).filter(|_| uses_facts) {
                    Some(definition) => pending.push((definition, factor)),
                    None => atoms.push((term, factor)),
                },
            }
        }
        atoms.sort_unstable();
        let mut parts = Vec::new();
        for same in atoms.chunk_by(|a, b| a.0 == b.0) {
            let factor = same.iter().try_fold(0i128, |total, part| total.checked_add(part.1))?;
            parts.extend((factor != 0).then_some((same[0].0, factor)));
        }
        pending.is_empty().then_some(Linear { parts, offset })
    }

    pub fn times(&self, scale: i128) -> Option<Linear> {
        let parts = self.parts.iter().map(|&(term, factor)| Some((term, factor.checked_mul(scale)?)));
        Some(Linear { parts: parts.collect::<Option<_>>()?, offset: self.offset.checked_mul(scale)? })
    }

    /// The parts divided by a scale, and that scale. All multiples of a sum get the same parts: their factors have no
    /// common divisor, and the first is positive.
    fn primitive(&self) -> Option<(Parts, i128)> {
        let divisor = self.parts.iter().fold(0, |divisor, part| gcd(part.1.unsigned_abs(), divisor));
        let scale = i128::try_from(divisor.max(1)).ok()? * self.parts.first().map_or(1, |first| first.1.signum());
        let parts = self.parts.iter().map(|&(term, factor)| Some((term, factor.checked_div(scale)?)));
        Some((parts.collect::<Option<_>>()?, scale))
    }

    /// Primitive parts, a bound, and the value of `parts <= bound` exactly where this sum is at most `limit`.
    pub fn as_bound(&self, limit: i128) -> Option<(Parts, i128, bool)> {
        let ((parts, scale), limit) = (self.primitive()?, limit.checked_sub(self.offset)?);
        // `scale * parts <= limit` is false exactly where `-scale * parts <= -limit - 1`.
        let limit = if scale > 0 { limit } else { -1 - limit };
        Some((parts, limit.div_euclid(scale.abs()), scale > 0))
    }

    pub fn term(&self, facts: &mut Facts) -> Option<Term> {
        let (parts, scale) = self.primitive()?;
        let (base, offset) = (sum_of(facts, &parts)?, facts.constant(self.offset));
        if (scale, self.offset) == (-1, 1) && facts.terms().is_bool(base) {
            return facts.build(Op::Not(base));
        }
        multiply_add(facts, base, scale, offset)
    }

    pub fn is_zero(&self, facts: &mut Facts) -> Option<Term> {
        let (parts, scale) = self.primitive()?;
        if self.offset.checked_rem(scale)? != 0 {
            return Some(Term::FALSE);
        }
        let (base, value) = (sum_of(facts, &parts)?, facts.constant(self.offset.checked_div(-scale)?));
        facts.build(Op::Binary(Binary::Eq, base, value))
    }

    pub fn is_at_most_zero(&self, facts: &mut Facts) -> Option<Term> {
        let (parts, bound, holds) = self.as_bound(0)?;
        let (base, bound) = (sum_of(facts, &parts)?, facts.constant(bound));
        let at_most = facts.build(Op::Binary(Binary::Le, base, bound))?;
        if holds { Some(at_most) } else { facts.negation(at_most) }
    }
}

/// The parts with positive factors less those with negative ones.
fn sum_of(facts: &mut Facts, parts: &[(Term, i128)]) -> Option<Term> {
    let [mut added, mut subtracted] = [Term::ZERO; 2];
    for &(term, factor) in parts {
        let side = if factor > 0 { &mut added } else { &mut subtracted };
        *side = multiply_add(facts, term, factor.checked_abs()?, *side)?;
    }
    facts.build(Op::Binary(Binary::Sub, added, subtracted))
}

/// `term * factor + addend`.
fn multiply_add(facts: &mut Facts, term: Term, factor: i128, addend: Term) -> Option<Term> {
    let constant = facts.constant(factor);
    let product = if factor == 1 { term } else { facts.build(Op::Binary(Binary::Mul, term, constant))? };
    if addend == Term::ZERO { Some(product) } else { facts.build(Op::Binary(Binary::Add, product, addend)) }
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 {
        a
    } else if b == 1 {
        1
    } else {
        gcd(b, a % b)
    }
}
