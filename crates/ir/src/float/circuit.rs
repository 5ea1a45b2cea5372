//! Each float operator as integer arithmetic, for all that knows no floats: bit-level solvers and file formats.
//!
//! These are the textbook algorithms (Muller et al., "Handbook of Floating-Point Arithmetic", 2010): take the operands
//! apart, compute the significand exactly or with guard bits and a sticky bit, normalise, round and pack.

use super::{Float, Format, Operation};
use crate::{Binary, Op, Range, Term, Terms, Word};
use Binary::{Add, Div, Max, Min, Mul, Or, Rem, Shr, Sub, Xor};
use rustc_hash::FxHashMap;

/// Guard, round and sticky.
const EXTRA_BITS: u32 = 3;

/// `significand * 2^exponent` with a sign, unless it is infinite or NaN.
#[derive(Clone, Copy)]
struct Unpacked {
    negative: Term,
    significand: Term,
    /// The bits of the significand.
    width: u32,
    exponent: Term,
    is_infinite: Term,
    is_nan: Term,
}

impl Float {
    /// The operator on the three variables of a new arena, for operands in these ranges.
    pub fn circuit(self, ranges: [Range; 3]) -> (Terms, Term) {
        let mut terms = Terms::default();
        let operands = ranges.map(|range| {
            let var = terms.new_var(Word { bits: range.bits() as u8, signed: range.lo < 0 });
            range.value().map_or(terms.var(var), |value| terms.constant(value))
        });
        let result = terms.float_circuit(self, operands);
        (terms, result)
    }
}

impl Terms {
    /// Replaces each of the `roots` by an equal term without float operators.
    pub fn lower_floats<'a>(&mut self, roots: impl IntoIterator<Item = &'a mut Term>) {
        self.lower_some_floats(|_| true, roots);
    }

    /// The same for only the chosen operations.
    pub fn lower_some_floats<'a>(
        &mut self,
        is_chosen: fn(Operation) -> bool,
        roots: impl IntoIterator<Item = &'a mut Term>,
    ) {
        let (mut roots, mut copies): (Vec<_>, FxHashMap<Term, Term>) =
            (roots.into_iter().collect(), FxHashMap::default());
        for term in self.cone(roots.iter().map(|root| **root)) {
            let copy = match self.op(term).map(|operand| copies.get(&operand).copied().unwrap_or(operand)) {
                Op::Float(float, operands) if is_chosen(float.operation) => {
                    let (circuit, Range { lo, hi }) = (self.float_circuit(float, operands), self.range(term));
                    self.clamp(circuit, lo, hi)
                }
                op if op == self.op(term) => continue,
                op => self.build(op),
            };
            copies.insert(term, copy);
        }
        roots.iter_mut().for_each(|root| **root = copies.get(root).copied().unwrap_or(**root));
    }

    fn float_circuit(&mut self, float: Float, [a, b, c]: [Term; 3]) -> Term {
        let (format, mut circuit) = (float.format, Circuit(self));
        let precision = u32::from(format.fraction_bits) + 1;
        let Some(from) = float.operand_format() else {
            let integer = circuit.integer(a);
            return circuit.round(format, integer);
        };
        let [a, b, c] = [a, b, c].map(|it| circuit.unpack(from, it));
        let exact = match float.operation {
            Operation::Add => circuit.sum(a, b),
            Operation::Mul => circuit.product(a, b),
            Operation::Div => circuit.quotient(a, b, precision),
            Operation::Fma => {
                let product = circuit.product(a, b);
                let [product, c] = [product, c].map(|it| circuit.normalised(it, 2 * precision));
                circuit.sum(product, c)
            }
            Operation::Sqrt => circuit.root(a, precision),
            Operation::Convert(_) | Operation::FromInteger => a,
            Operation::ToInteger => return circuit.truncated(a),
        };
        circuit.round(format, exact)
    }
}

struct Circuit<'a>(&'a mut Terms);

impl Circuit<'_> {
    fn with(&mut self, op: Binary, a: Term, constant: i128) -> Term {
        let constant = self.0.constant(constant);
        self.0.binary(op, a, constant)
    }

    fn choose(&mut self, condition: Term, constant: i128, otherwise: Term) -> Term {
        let constant = self.0.constant(constant);
        self.0.ite(condition, constant, otherwise)
    }

    fn low(&mut self, a: Term, bits: u32) -> Term {
        self.0.wrap(Word::unsigned(bits as u8), a)
    }

    fn left(&mut self, a: Term, bits: u32) -> Term {
        self.with(Mul, a, 1 << bits)
    }

    /// One shift reaches only 63 places.
    fn right(&mut self, a: Term, bits: u32) -> Term {
        let half = self.with(Shr, a, (bits / 2).into());
        self.with(Shr, half, (bits - bits / 2).into())
    }

    /// Shifts right by `distance`, or not at all if that is negative. The lowest bit is set if any set bit is lost.
    fn right_sticky(&mut self, a: Term, width: u32, distance: Term) -> Term {
        let (distance, mut shifted, mut lost) = (self.0.clamp(distance, 0, width.into()), a, Term::FALSE);
        for stage in 0..=width.ilog2() {
            let (moves, out) = (self.0.bit(distance, stage), self.low(shifted, 1 << stage));
            let (loses, moved) = (self.0.nonzero(out), self.right(shifted, 1 << stage));
            let loses = self.0.and(moves, loses);
            (shifted, lost) = (self.0.ite(moves, moved, shifted), self.0.or(lost, loses));
        }
        self.0.binary(Or, shifted, lost)
    }

    fn unpack(&mut self, format: Format, ordinal: Term) -> Unpacked {
        let (fraction_bits, magnitude) = (u32::from(format.fraction_bits), self.0.float_abs(ordinal));
        let (biased, fraction) = (self.right(magnitude, fraction_bits), self.low(magnitude, fraction_bits));
        let is_normal = self.0.nonzero(biased);
        let (hidden, at_least_one) = (self.left(is_normal, fraction_bits), self.with(Max, biased, 1));
        let infinity = self.0.constant(format.infinity());
        Unpacked {
            negative: self.0.sign_bit(ordinal),
            significand: self.0.binary(Or, hidden, fraction),
            width: fraction_bits + 1,
            exponent: self.with(Add, at_least_one, least_exponent(format) - 1),
            is_infinite: self.0.eq(magnitude, infinity),
            is_nan: self.0.lt(infinity, magnitude),
        }
    }

    fn integer(&mut self, a: Term) -> Unpacked {
        let opposite = self.0.binary(Sub, Term::ZERO, a);
        let (negative, significand) = (self.0.sign_bit(a), self.0.binary(Max, a, opposite));
        let width = self.0.range(significand).bits();
        Unpacked { negative, significand, width, exponent: Term::ZERO, is_infinite: Term::FALSE, is_nan: Term::FALSE }
    }

    fn is_zero(&mut self, a: Unpacked) -> Term {
        let is_empty = self.0.eq(a.significand, Term::ZERO);
        self.0.ite(a.is_infinite, Term::FALSE, is_empty)
    }

    /// The same number with at least this `width`, and with its highest bit set unless it is zero.
    fn normalised(&mut self, a: Unpacked, width: u32) -> Unpacked {
        let (mut significand, mut shift) = (self.low(a.significand, a.width), Term::ZERO);
        for bits in (0..a.width.next_power_of_two().ilog2()).rev().map(|stage| 1 << stage) {
            let (high, low) = (self.right(significand, a.width - bits), self.low(significand, a.width - bits));
            let (has_room, moved) = (self.0.eq(high, Term::ZERO), self.left(low, bits));
            let distance = self.with(Mul, has_room, bits.into());
            (significand, shift) = (self.0.ite(has_room, moved, significand), self.0.binary(Or, shift, distance));
        }
        let padding = width.saturating_sub(a.width);
        let exponent = self.0.binary(Sub, a.exponent, shift);
        let (significand, exponent) = (self.left(significand, padding), self.with(Sub, exponent, padding.into()));
        Unpacked { significand, exponent, width: a.width + padding, ..a }
    }

    /// The operands have one width, and are normalised or have the least exponent.
    fn sum(&mut self, a: Unpacked, b: Unpacked) -> Unpacked {
        let terms = &mut *self.0;
        let (same_exponent, lower_exponent) = (terms.eq(a.exponent, b.exponent), terms.lt(a.exponent, b.exponent));
        let lower_significand = terms.lt(a.significand, b.significand);
        let is_lower = terms.ite(same_exponent, lower_significand, lower_exponent);
        let (has_a, has_b) = (terms.nonzero(a.significand), terms.nonzero(b.significand));
        let has_both = terms.and(has_a, has_b);
        let swaps = terms.ite(has_both, is_lower, has_b);
        let mut sorted = |of: fn(Unpacked) -> Term| [terms.ite(swaps, of(b), of(a)), terms.ite(swaps, of(a), of(b))];
        let (significands, [exponent, other]) = (sorted(|it| it.significand), sorted(|it| it.exponent));
        let [larger_sign, _] = sorted(|it| it.negative);

        let [large, small] = significands.map(|it| self.left(it, EXTRA_BITS));
        let (width, distance) = (a.width + EXTRA_BITS, self.0.binary(Sub, exponent, other));
        let small = self.right_sticky(small, width, distance);
        let terms = &mut *self.0;
        let subtracts = terms.binary(Xor, a.negative, b.negative);
        let (total, difference) = (terms.binary(Add, large, small), terms.binary(Sub, large, small));
        let significand = terms.ite(subtracts, difference, total);
        let (cancels, both_negative) = (terms.eq(significand, Term::ZERO), terms.and(a.negative, b.negative));
        let finite_sign = terms.ite(cancels, both_negative, larger_sign);
        let sign_without_a = terms.ite(b.is_infinite, b.negative, finite_sign);
        let is_invalid = terms.conjunction([a.is_infinite, b.is_infinite, subtracts]);
        Unpacked {
            negative: terms.ite(a.is_infinite, a.negative, sign_without_a),
            is_infinite: terms.or(a.is_infinite, b.is_infinite),
            is_nan: terms.disjunction([a.is_nan, b.is_nan, is_invalid]),
            significand,
            width: width + 1,
            exponent: self.with(Sub, exponent, EXTRA_BITS.into()),
        }
    }

    fn product(&mut self, a: Unpacked, b: Unpacked) -> Unpacked {
        let (a_is_zero, b_is_zero, terms) = (self.is_zero(a), self.is_zero(b), &mut *self.0);
        let invalid = [terms.and(a_is_zero, b.is_infinite), terms.and(a.is_infinite, b_is_zero)];
        Unpacked {
            negative: terms.binary(Xor, a.negative, b.negative),
            significand: terms.binary(Mul, a.significand, b.significand),
            width: a.width + b.width,
            exponent: terms.binary(Add, a.exponent, b.exponent),
            is_infinite: terms.or(a.is_infinite, b.is_infinite),
            is_nan: terms.disjunction(invalid.into_iter().chain([a.is_nan, b.is_nan])),
        }
    }

    fn quotient(&mut self, a: Unpacked, b: Unpacked, precision: u32) -> Unpacked {
        let (a_is_zero, b_is_zero) = (self.is_zero(a), self.is_zero(b));
        let (a, b) = (self.normalised(a, 2 * precision + 1), self.normalised(b, precision));
        let [whole, rest] = [Div, Rem].map(|op| self.0.binary(op, a.significand, b.significand));
        let (whole, exponent) = (self.low(whole, precision + 2), self.0.binary(Sub, a.exponent, b.exponent));
        let (significand, exponent) = self.with_sticky(whole, exponent, rest);
        let terms = &mut *self.0;
        let invalid = [terms.and(a_is_zero, b_is_zero), terms.and(a.is_infinite, b.is_infinite)];
        Unpacked {
            negative: terms.binary(Xor, a.negative, b.negative),
            significand: terms.ite(b.is_infinite, Term::ZERO, significand),
            width: precision + 3,
            exponent,
            is_infinite: terms.or(a.is_infinite, b_is_zero),
            is_nan: terms.disjunction(invalid.into_iter().chain([a.is_nan, b.is_nan])),
        }
    }

    /// Finds one bit of the root at a time, from the top.
    fn root(&mut self, a: Unpacked, precision: u32) -> Unpacked {
        let (is_zero, bits) = (self.is_zero(a), precision + 1);
        let a = self.normalised(a, 2 * bits - 1);
        let (is_odd, doubled) = (self.0.bit(a.exponent, 0), self.left(a.significand, 1));
        let (radicand, mut root, mut rest) = (self.0.ite(is_odd, doubled, a.significand), Term::ZERO, Term::ZERO);
        for place in (0..bits).rev() {
            let high = self.right(radicand, 2 * place);
            let (pair, raised, trial) = (self.low(high, 2), self.left(rest, 2), self.left(root, 2));
            let (raised, trial) = (self.0.binary(Or, raised, pair), self.with(Or, trial, 1));
            let (fits, reduced) = (self.0.le(trial, raised), self.0.binary(Sub, raised, trial));
            let (left_over, doubled) = (self.0.ite(fits, reduced, raised), self.left(root, 1));
            (root, rest) = (self.0.binary(Or, doubled, fits), self.low(left_over, bits - place + 1));
        }
        let exponent = self.right(a.exponent, 1);
        let (significand, exponent) = self.with_sticky(root, exponent, rest);
        let is_invalid = self.0.ite(is_zero, Term::FALSE, a.negative);
        Unpacked { significand, exponent, width: bits + 1, is_nan: self.0.or(a.is_nan, is_invalid), ..a }
    }

    /// Appends a bit that says whether there is a `rest`.
    fn with_sticky(&mut self, significand: Term, exponent: Term, rest: Term) -> (Term, Term) {
        let (doubled, is_inexact) = (self.left(significand, 1), self.0.nonzero(rest));
        (self.0.binary(Or, doubled, is_inexact), self.with(Sub, exponent, 1))
    }

    fn round(&mut self, format: Format, a: Unpacked) -> Term {
        let (fraction_bits, least) = (u32::from(format.fraction_bits), least_exponent(format));
        // The precision, the bit that decides, and one for all below it.
        let kept = fraction_bits + 3;
        let a = self.normalised(a, kept);
        let (high, low) = (self.right(a.significand, a.width - kept), self.low(a.significand, a.width - kept + 1));
        let is_inexact = self.0.nonzero(low);
        let short = self.0.binary(Or, high, is_inexact);
        let above_least = self.with(Add, a.exponent, i128::from(a.width - kept + 2) - least);
        let below_least = self.0.binary(Sub, Term::ZERO, above_least);
        let short = self.right_sticky(short, kept, below_least);
        let [sticky, half, is_odd] = [0, 1, 2].map(|place| self.0.bit(short, place));
        let breaks_tie = self.0.or(sticky, is_odd);
        let (truncated, rounds_up) = (self.right(short, 2), self.0.and(half, breaks_tie));
        // The hidden bit and the carry of the rounding both add to the exponent's field.
        let field = self.0.clamp(above_least, 0, 1 << format.exponent_bits);
        let field = self.left(field, fraction_bits);
        let magnitude = [truncated, rounds_up].into_iter().fold(field, |sum, part| self.0.binary(Add, sum, part));
        let (magnitude, is_zero) = (self.with(Min, magnitude, format.infinity()), self.0.eq(a.significand, Term::ZERO));
        let magnitude = self.choose(is_zero, 0, magnitude);
        let magnitude = self.choose(a.is_infinite, format.infinity(), magnitude);
        let signed = self.0.with_sign(a.negative, magnitude);
        self.choose(a.is_nan, format.nan(), signed)
    }

    fn truncated(&mut self, a: Unpacked) -> Term {
        let (limit, width) = (Float::INTEGERS.hi, Float::INTEGERS.bits());
        // So wide that a number which needs no shift to the right is beyond the limit.
        let a = self.normalised(a, width + 1);
        let minus_one = self.0.constant(-1);
        let distance = self.0.binary(Sub, minus_one, a.exponent);
        let shifted = self.right_sticky(a.significand, a.width, distance);
        let whole = self.right(shifted, 1);
        let magnitude = self.with(Min, whole, limit);
        let magnitude = self.choose(a.is_infinite, limit, magnitude);
        let opposite = self.0.binary(Sub, Term::ZERO, magnitude);
        let signed = self.0.ite(a.negative, opposite, magnitude);
        self.choose(a.is_nan, limit, signed)
    }
}

/// That of the lowest bit of a subnormal number.
fn least_exponent(format: Format) -> i128 {
    2 - (1 << (format.exponent_bits - 1)) - i128::from(format.fraction_bits)
}
