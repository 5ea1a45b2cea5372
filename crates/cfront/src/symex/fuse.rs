//! Fused multiply-add, which a compiler may use for `a * b + c` or not.
//!
//! gcc fuses after it has inlined calls and forwarded stores, so what counts is where a value comes from and not how
//! the source spells it. Each sum with such an operand gets a choice.

use super::Machine;
use crate::Liberty;
use cagen_ir::{Format, Op, Operation, Term, Word};
use cagen_source::Span;

/// Deep enough for the terms that make one comparison of floats.
const COMPARISON_DEPTH: usize = 7;

impl Machine<'_> {
    /// A sum, a product or a quotient.
    pub(super) fn contractible(&mut self, format: Format, operation: Operation, a: Term, b: Term, span: Span) -> Term {
        if operation == Operation::Div
            && let Some(reciprocal) = self.terms.value(b).and_then(|divisor| exact_reciprocal(format, divisor))
        {
            let reciprocal = self.terms.constant(reciprocal);
            return self.contractible(format, Operation::Mul, a, reciprocal, span);
        }
        let mut result = self.terms.float(format, operation, &[a, b]);
        if !self.tree.may_fuse || self.is_folding() {
            return result;
        }
        if operation == Operation::Mul {
            self.note_folded_product(format, [a, b], result, span);
        }
        for (product, addend) in [(a, b), (b, a)].into_iter().filter(|_| operation == Operation::Add) {
            let Some([x, y]) = self.factors(format, product) else { continue };
            let fused = self.terms.float(format, Operation::Fma, &[x, y, addend]);
            if fused != result {
                let is_fused = self.liberty(Word::BOOL, Liberty::Fusing, Term::TRUE, span);
                result = self.terms.ite(is_fused, fused, result);
            }
        }
        result
    }

    /// A compiler need not know the values that are constant here, and then it sees a product.
    fn note_folded_product(&mut self, format: Format, mut factors: [Term; 2], product: Term, span: Span) {
        if factors.iter().any(|&factor| self.terms.value(factor).is_none()) {
            return;
        }
        let negated = self.terms.float_negate(product);
        let error = self.terms.float(format, Operation::Fma, &[factors[0], factors[1], negated]);
        if self.terms.is_float_zero(error) == Term::TRUE {
            return;
        }
        if let Some(&Some(earlier)) = self.floats.factors.get(&(format, product))
            && earlier != factors
        {
            let is_earlier = self.liberty(Word::BOOL, Liberty::Fusing, Term::TRUE, span);
            factors = [0, 1].map(|at| self.terms.ite(is_earlier, earlier[at], factors[at]));
        }
        let opposite = [self.terms.float_negate(factors[0]), factors[1]];
        self.floats.factors.extend([((format, product), Some(factors)), ((format, negated), Some(opposite))]);
    }

    /// Two floats whose rounded product is `value`, if it may be a product.
    fn factors(&mut self, format: Format, value: Term) -> Option<[Term; 2]> {
        let mut pending = vec![value];
        while let Some(&term) = pending.last() {
            let waiting = pending.len();
            let is_new = |it: &Term| !self.floats.factors.contains_key(&(format, *it));
            if is_new(&term) {
                let parts = match self.terms.op(term) {
                    Op::Ite(_, then, otherwise) => [Some(then), Some(otherwise)],
                    _ => [self.negated(term), None],
                };
                pending.extend(parts.into_iter().flatten().filter(is_new));
                if pending.len() > waiting {
                    continue;
                }
                let factors = self.factors_from_parts(format, term);
                self.floats.factors.insert((format, term), factors);
            }
            pending.pop();
        }
        self.floats.factors[&(format, value)]
    }

    fn factors_from_parts(&mut self, format: Format, term: Term) -> Option<[Term; 2]> {
        let known = |this: &Self, part| this.floats.factors[&(format, part)];
        match self.terms.op(term) {
            Op::Float(float, [a, b, _]) if float.operation == Operation::Mul => Some([a, b]),
            Op::Float(float, [a, b, _]) if float.operation == Operation::Add && a == b => {
                Some([a, self.terms.float_constant(format, 2.0)])
            }
            Op::Ite(condition, then, otherwise) => {
                // A product that a limiter has compared has been rounded.
                let of = |arm| known(self, arm).filter(|_| !self.reads(condition, arm, COMPARISON_DEPTH));
                let (first, second) = (of(then), of(otherwise));
                first.or(second)?;
                let one = self.terms.float_constant(format, 1.0);
                let (first, second) = (first.unwrap_or([then, one]), second.unwrap_or([otherwise, one]));
                Some([0, 1].map(|at| self.terms.ite(condition, first[at], second[at])))
            }
            _ => known(self, self.negated(term)?).map(|[a, b]| [self.terms.float_negate(a), b]),
        }
    }

    /// Whether the `condition` compares `value`.
    fn reads(&self, condition: Term, value: Term, depth: usize) -> bool {
        let mut operands = self.terms.op(condition).operands();
        self.terms.value(value).is_none()
            && depth > 0
            && operands.any(|it| it == value || self.terms.is_bool(it) && self.reads(it, value, depth - 1))
    }
}

/// Compilers multiply by it in place of dividing by a power of two.
fn exact_reciprocal(format: Format, divisor: i128) -> Option<i128> {
    let is_power_of_two = |ordinal: i128| {
        let magnitude = ordinal.max(!ordinal);
        magnitude.trailing_zeros() >= format.fraction_bits.into() && (1..format.infinity()).contains(&magnitude)
    };
    Some(format.encode(1.0 / format.decode(divisor))).filter(|&it| is_power_of_two(divisor) && is_power_of_two(it))
}
