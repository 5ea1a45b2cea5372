//! Arithmetic circuits. An operation that is given a width is right modulo that many bits.

use super::{Circuit, Wire};
use cagen_ir::{Range, Word};

/// Two's complement, lowest bit first. The last bit is the sign and repeats for ever.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bits(Vec<Wire>);

impl Bits {
    fn new(mut wires: Vec<Wire>) -> Bits {
        while matches!(wires[..], [.., below, sign] if below == sign) {
            wires.pop();
        }
        Bits(wires)
    }

    fn from_fn(width: usize, bit: impl FnMut(usize) -> Wire) -> Bits {
        Bits::new((0..width).map(bit).collect())
    }

    pub fn constant(value: i128) -> Bits {
        Bits::from_fn(Range::point(value).signed_bits() as usize, |index| Wire::constant(value >> index & 1 == 1))
    }

    pub fn truth(wire: Wire) -> Bits {
        Bits::new(vec![wire, Wire::FALSE])
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    pub fn bit(&self, index: usize) -> Wire {
        self.0[index.min(self.width() - 1)]
    }

    fn sign(&self) -> Wire {
        self.bit(usize::MAX)
    }

    pub fn value(&self, holds: impl Fn(Wire) -> bool) -> i128 {
        self.0.iter().rev().fold(-i128::from(holds(self.sign())), |high, &wire| high << 1 | i128::from(holds(wire)))
    }

    pub fn wrapped(&self, word: Word) -> Bits {
        let bits = usize::from(word.bits);
        let width = bits + usize::from(!word.signed);
        Bits::from_fn(width, |index| if index < bits { self.bit(index) } else { Wire::FALSE })
    }

    /// The same value, if it lies in `range`, without the bits that this fixes.
    pub fn within(&self, range: Range) -> Bits {
        let free = 128 - (range.lo ^ range.hi).leading_zeros() as usize;
        let fixed = |index: usize| Wire::constant(range.lo >> index & 1 == 1);
        Bits::from_fn(range.signed_bits() as usize, |index| if index < free { self.bit(index) } else { fixed(index) })
    }

    fn shifted_left(&self, distance: usize) -> Bits {
        Bits::from_fn(self.width() + distance, |index| index.checked_sub(distance).map_or(Wire::FALSE, |i| self.bit(i)))
    }

    fn shifted_right(&self, distance: usize) -> Bits {
        Bits::from_fn(self.width(), |index| self.bit(index + distance))
    }
}

impl Circuit {
    /// Takes every value of `range`, and maybe others.
    pub fn word(&mut self, range: Range) -> Bits {
        Bits::from_fn(range.bits() as usize, |_| self.input()).within(range)
    }

    pub fn bitwise(&mut self, a: &Bits, b: &Bits, gate: impl Fn(&mut Circuit, Wire, Wire) -> Wire) -> Bits {
        Bits::from_fn(a.width().max(b.width()), |index| gate(self, a.bit(index), b.bit(index)))
    }

    pub fn choose(&mut self, condition: Wire, then: &Bits, otherwise: &Bits) -> Bits {
        self.bitwise(then, otherwise, |circuit, a, b| circuit.mux(condition, a, b))
    }

    /// `a - b` where `subtract` holds, and else `a + b`.
    pub fn add(&mut self, a: &Bits, b: &Bits, subtract: Wire, width: usize) -> Bits {
        let mut carry = subtract;
        Bits::from_fn(width.min(a.width().max(b.width()) + 1), |index| {
            let (a, b) = (a.bit(index), self.xor(b.bit(index), subtract));
            let half = self.xor(a, b);
            let sum = self.xor(half, carry);
            carry = self.majority([a, b, carry]);
            sum
        })
    }

    fn negate_if(&mut self, negate: Wire, a: &Bits) -> Bits {
        self.add(&Bits::constant(0), a, negate, usize::MAX)
    }

    /// `total + factor * a`, with one adder for each run of ones in the factor.
    pub fn add_multiple(&mut self, mut total: Bits, a: &Bits, mut factor: i128, width: usize) -> Bits {
        if a.width() == 2 && a.sign() == Wire::FALSE {
            let multiple = self.choose(a.bit(0), &Bits::constant(factor), &Bits::constant(0));
            return self.add(&total, &multiple, Wire::FALSE, width);
        }
        let mut distance = 0;
        while factor != 0 {
            if factor & 1 == 1 {
                let subtract = factor & 3 == 3 && factor != 3;
                total = self.add(&total, &a.shifted_left(distance), Wire::constant(subtract), width);
                factor += if subtract { 1 } else { -1 };
            }
            factor >>= 1;
            distance += 1;
        }
        total
    }

    pub fn multiply(&mut self, a: &Bits, b: &Bits, width: usize) -> Bits {
        // The order depends on the low bits alone, so that a wrapped product shares its gates with the exact one.
        let (a, b) = if a <= b { (a, b) } else { (b, a) };
        let zero = Bits::constant(0);
        (0..b.width().min(width)).fold(zero.clone(), |total, index| {
            let row = self.choose(b.bit(index), a, &zero).shifted_left(index);
            self.add(&total, &row, Wire::constant(index + 1 == b.width()), width)
        })
    }

    /// The quotient and remainder of `Binary::Div` and `Binary::Rem`, by long division of the magnitudes.
    pub fn divide(&mut self, a: &Bits, b: &Bits) -> (Bits, Bits) {
        let magnitude_bits = |word: &Bits| word.width() - usize::from(word.sign() == Wire::FALSE);
        let unsigned = |word: &Bits, bits: usize| {
            Bits::from_fn(bits + 1, |index| if index < bits { word.bit(index) } else { Wire::FALSE })
        };
        let (a_bits, b_bits) = (magnitude_bits(a), magnitude_bits(b));
        let dividend = self.negate_if(a.sign(), a);
        let divisor = unsigned(&self.negate_if(b.sign(), b), b_bits);
        let mut quotient = vec![Wire::FALSE; a_bits + 1];
        let mut rest = Bits::constant(0);
        for index in (0..a_bits).rev() {
            rest.0.insert(0, dividend.bit(index));
            let reduced = self.add(&rest, &divisor, Wire::TRUE, usize::MAX);
            quotient[index] = !reduced.sign();
            rest = unsigned(&self.choose(quotient[index], &reduced, &rest), b_bits.min(a_bits - index));
        }
        let (signs_differ, zero) = (self.xor(a.sign(), b.sign()), Bits::constant(0));
        let (quotient, rest) = (self.negate_if(signs_differ, &Bits::new(quotient)), self.negate_if(a.sign(), &rest));
        let by_zero = self.equal(b, &zero);
        (self.choose(by_zero, &zero, &quotient), self.choose(by_zero, a, &rest))
    }

    /// For a distance in `0..=63`.
    pub fn shift(&mut self, a: &Bits, distance: &Bits, left: bool) -> Bits {
        (0..6).fold(a.clone(), |word, stage| {
            let moved = if left { word.shifted_left(1 << stage) } else { word.shifted_right(1 << stage) };
            self.choose(distance.bit(stage), &moved, &word)
        })
    }

    pub fn equal(&mut self, a: &Bits, b: &Bits) -> Wire {
        // From the top, so that comparisons of one word with many constants share their gates.
        (0..a.width().max(b.width())).rev().fold(Wire::TRUE, |same, index| {
            let differ = self.xor(a.bit(index), b.bit(index));
            self.and(same, !differ)
        })
    }

    pub fn at_most(&mut self, a: &Bits, b: &Bits) -> Wire {
        let width = a.width().max(b.width());
        (0..width).fold(Wire::TRUE, |below, index| {
            let is_sign = index + 1 == width;
            self.majority([a.bit(index).negated_if(!is_sign), b.bit(index).negated_if(is_sign), below])
        })
    }
}
