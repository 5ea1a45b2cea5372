//! Schoolbook arithmetic on circuits. Each result is as wide as it has to be, so nothing wraps.

use super::circuit::{Circuit, FALSE, TRUE, Wire};
use cagen_ir::{Range, Word};

/// Two's complement, lowest bit first. The last bit is the sign and repeats for ever.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bits(Vec<Wire>);

impl Bits {
    pub fn from_fn(width: usize, bit: impl FnMut(usize) -> Wire) -> Bits {
        let mut wires: Vec<Wire> = (0..width).map(bit).collect();
        while matches!(wires[..], [.., below, sign] if below == sign) {
            wires.pop();
        }
        Bits(wires)
    }

    pub fn constant(value: i128) -> Bits {
        let width = Range::point(value).signed_bits() as usize;
        Bits::from_fn(width, |index| if value >> index & 1 == 1 { TRUE } else { FALSE })
    }

    pub fn truth(wire: Wire) -> Bits {
        Bits::from_fn(2, |index| [wire, FALSE][index])
    }

    fn width(&self) -> usize {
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

    fn lowest(&self, count: usize) -> Bits {
        Bits::from_fn(count + 1, |index| if index < count { self.bit(index) } else { FALSE })
    }

    pub fn wrapped(&self, word: Word) -> Bits {
        let count = usize::from(word.bits);
        if word.signed { Bits::from_fn(count, |index| self.bit(index)) } else { self.lowest(count) }
    }

    /// The same value, if it lies in the range.
    pub fn within(&self, range: Range) -> Bits {
        let count = range.bits() as usize;
        if range.lo < 0 { Bits::from_fn(count, |index| self.bit(index)) } else { self.lowest(count) }
    }

    fn shifted_left(&self, distance: usize) -> Bits {
        Bits::from_fn(self.width() + distance, |index| index.checked_sub(distance).map_or(FALSE, |it| self.bit(it)))
    }

    fn shifted_right(&self, distance: usize) -> Bits {
        Bits::from_fn(self.width(), |index| self.bit(index + distance))
    }
}

impl Circuit {
    pub fn bitwise(&mut self, a: &Bits, b: &Bits, gate: impl Fn(&mut Circuit, Wire, Wire) -> Wire) -> Bits {
        Bits::from_fn(a.width().max(b.width()), |index| gate(self, a.bit(index), b.bit(index)))
    }

    pub fn choose(&mut self, condition: Wire, then: &Bits, otherwise: &Bits) -> Bits {
        self.bitwise(then, otherwise, |circuit, a, b| circuit.mux(condition, a, b))
    }

    /// `a - b` where `subtract` holds, and else `a + b`.
    pub fn add(&mut self, a: &Bits, b: &Bits, subtract: Wire) -> Bits {
        let mut carry = subtract;
        Bits::from_fn(a.width().max(b.width()) + 1, |index| {
            let (a, b) = (a.bit(index), self.xor(b.bit(index), subtract));
            let half = self.xor(a, b);
            let sum = self.xor(half, carry);
            carry = self.majority([a, b, carry]);
            sum
        })
    }

    fn negate_if(&mut self, negate: Wire, a: &Bits) -> Bits {
        self.add(&Bits::constant(0), a, negate)
    }

    /// One row for each bit of `b`. The sign bit has a negative weight.
    pub fn multiply(&mut self, a: &Bits, b: &Bits) -> Bits {
        let zero = Bits::constant(0);
        (0..b.width()).filter(|&index| b.bit(index) != FALSE).fold(zero.clone(), |total, index| {
            let row = self.choose(b.bit(index), a, &zero).shifted_left(index);
            self.add(&total, &row, if index + 1 == b.width() { TRUE } else { FALSE })
        })
    }

    fn magnitude(&mut self, a: &Bits) -> Bits {
        self.negate_if(a.sign(), a).lowest(a.width())
    }

    /// The quotient and remainder of `Binary::Div` and `Binary::Rem`, by long division of the magnitudes.
    pub fn divide(&mut self, a: &Bits, b: &Bits) -> (Bits, Bits) {
        let (dividend, divisor, zero) = (self.magnitude(a), self.magnitude(b), Bits::constant(0));
        let (mut quotient, mut rest) = (vec![FALSE; dividend.width()], zero.clone());
        for index in (0..dividend.width() - 1).rev() {
            rest.0.insert(0, dividend.bit(index));
            let reduced = self.add(&rest, &divisor, TRUE);
            quotient[index] = -reduced.sign();
            // The new rest is less than a divisor other than 0, and no more than the old one.
            rest = self.choose(quotient[index], &reduced, &rest).lowest(divisor.width().min(rest.width()) - 1);
        }
        let (signs_differ, by_zero) = (self.xor(a.sign(), b.sign()), self.equal(b, &zero));
        let (quotient, rest) = (self.negate_if(signs_differ, &Bits(quotient)), self.negate_if(a.sign(), &rest));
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
        (0..a.width().max(b.width())).rev().fold(TRUE, |same, index| {
            let differ = self.xor(a.bit(index), b.bit(index));
            self.and(same, -differ)
        })
    }

    /// The highest bit in which they differ decides, and a sign bit does so the other way round.
    pub fn at_most(&mut self, a: &Bits, b: &Bits) -> Wire {
        let below_sign = a.width().max(b.width()) - 1;
        let lower = (0..below_sign).fold(TRUE, |lower, index| self.majority([-a.bit(index), b.bit(index), lower]));
        self.majority([a.sign(), -b.sign(), lower])
    }
}
