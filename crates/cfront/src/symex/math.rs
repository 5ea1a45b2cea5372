//! The functions and macros of `<math.h>`.

use super::Machine;
use super::call::Call;
use super::flow::Flow;
use crate::tree::math::{Class, Elementary, Math};
use crate::types::Type;
use crate::{Liberty, Origin};
use cagen_ir::{Binary, Format, Op, Operation, Range, Term, Word};
use cagen_source::Span;

impl Machine<'_> {
    /// The call is well typed.
    pub(super) fn math(&mut self, function: Math, call: &Call) -> Flow<Term> {
        let (ty, span) = (call.arguments[0].0, call.span);
        self.ieee(span)?;
        let given: Vec<Term> = call.arguments.iter().map(|(_, value)| value.clone().into_scalar().term()).collect();
        let (format, a, b) = (self.format(ty), given[0], given.get(1).copied().unwrap_or(Term::ZERO));
        let computed = match function {
            Math::Abs => return Ok(self.terms.float_abs(a)),
            Math::Min => return Ok(self.extreme(format, Binary::Min, a, b, span)),
            Math::Max => return Ok(self.extreme(format, Binary::Max, a, b, span)),
            Math::CopySign => {
                let (negative, magnitude) = (self.is_negative(format, b, span), self.terms.float_abs(a));
                return Ok(self.terms.with_sign(negative, magnitude));
            }
            Math::Integral(rounding) => {
                let whole = match rounding {
                    Some(rounding) => self.terms.round_to_integral(format, rounding, a),
                    None => self.nearest_even(format, a),
                };
                let is_integer = matches!(call.result, Type::Int(_));
                return if is_integer { self.float_conversion(whole, ty, call.result, span) } else { Ok(whole) };
            }
            Math::Sqrt => self.terms.float(format, Operation::Sqrt, &given),
            Math::Fma => self.terms.float(format, Operation::Fma, &given),
            Math::Elementary(function) => self.elementary(function, format, [a, b]),
        };
        self.produced(format, computed, span)
    }

    /// C leaves open which of two zeros is the less, and whether a signalling NaN yields to the other operand.
    fn extreme(&mut self, format: Format, which: Binary, a: Term, b: Term, span: Span) -> Term {
        let zeros = [self.terms.is_float_zero(a), self.terms.is_float_zero(b), self.terms.ne(a, b)];
        let is_open = self.terms.conjunction(zeros);
        let is_other = self.liberty(Word::BOOL, Liberty::Zero, is_open, span);
        let other = self.terms.constant(if which == Binary::Min { 0 } else { -1 });
        let (takes_other, plain) = (self.terms.and(is_open, is_other), self.terms.float_extreme(format, which, a, b));
        let yielding = self.terms.ite(takes_other, other, plain);

        let signals = [a, b].map(|it| self.may_signal(format, it));
        let signals = self.terms.or(signals[0], signals[1]);
        let is_heeded = self.liberty(Word::BOOL, Liberty::Signalling, signals, span);
        let (takes_nan, nan) = (self.terms.and(signals, is_heeded), self.terms.constant(format.nan()));
        let result = self.terms.ite(takes_nan, nan, yielding);
        let numbers = [a, b].map(|it| self.terms.is_number(format, it));
        let has_number = self.terms.or(numbers[0], numbers[1]);
        let passes_on = self.terms.ite(has_number, Term::FALSE, signals);
        self.floats.signalling.entry((format, result)).or_insert(passes_on);
        result
    }

    /// When a value may be a signalling NaN. An operator makes that quiet, but a compiler may leave out one that changes
    /// no number, such as `x * 1.0`, and it may move a conversion past the call.
    fn may_signal(&mut self, mut format: Format, mut value: Term) -> Term {
        loop {
            if let Some(&known) = self.floats.signalling.get(&(format, value)) {
                return known;
            }
            value = match self.terms.op(value) {
                Op::Float(float, [a, b, _]) => {
                    match (float.operation, self.terms.value(b).map(|it| format.decode(it).abs())) {
                        (Operation::Convert(from), _) => format = from,
                        (Operation::Mul | Operation::Div, Some(1.0)) | (Operation::Add, Some(0.0)) => {}
                        _ => return Term::FALSE,
                    }
                    a
                }
                _ => match self.negated(value) {
                    Some(opposite) => opposite,
                    None => break,
                },
            };
        }
        let magnitude = self.terms.float_abs(value);
        self.terms.in_range(magnitude, Range { lo: format.infinity() + 1, hi: format.nan() - 1 })
    }

    /// From the limit on every float is an integer, so adding it rounds the fraction away.
    fn nearest_even(&mut self, format: Format, a: Term) -> Term {
        let limit = self.terms.float_constant(format, (1u64 << format.fraction_bits) as f64);
        let magnitude = self.terms.float_abs(a);
        let sum = self.terms.float(format, Operation::Add, &[magnitude, limit]);
        let whole = self.terms.float_subtract(format, sum, limit);
        let (is_small, signed) = (self.terms.lt(magnitude, limit), self.terms.copy_sign(whole, a));
        self.terms.ite(is_small, signed, a)
    }

    fn is_negative(&mut self, format: Format, a: Term, span: Span) -> Term {
        let (is_open, sign) = (self.is_computed_nan(format, a), self.terms.sign_bit(a));
        let any = self.liberty(Word::BOOL, Liberty::Nan, is_open, span);
        self.terms.ite(is_open, any, sign)
    }

    /// Any value within the function's bounds, and the same one for the same arguments.
    fn elementary(&mut self, function: Elementary, format: Format, arguments @ [a, b]: [Term; 2]) -> Term {
        let key = (function.name(), format, arguments);
        if let Some(&known) = self.floats.results.get(&key) {
            return known;
        }
        let origin = Origin::Library { function, format, arguments };
        let any =
            self.choose_number(format.word(), Some(format), format!("{}.result", function.name()), origin, Term::TRUE);
        let (mut applies, mut inside) = (self.terms.is_number(format, b), any);
        if function.name() == "fmod" {
            // The remainder is nearer to zero than the divisor is, and no further than the dividend.
            let (divisor, is_zero) = (self.terms.float_abs(b), self.terms.is_float_zero(b));
            let (below_divisor, dividend) =
                (self.terms.binary(Binary::Sub, divisor, Term::ONE), self.terms.float_abs(a));
            let most = self.terms.binary(Binary::Min, below_divisor, dividend);
            let least = self.terms.float_negate(most);
            let at_most = self.terms.binary(Binary::Min, any, most);
            inside = self.terms.binary(Binary::Max, at_most, least);
            applies = self.terms.ite(is_zero, Term::FALSE, applies);
        }
        let is_even = |exponent| format.decode(exponent) % 2.0 == 0.0;
        let a = if function.name() == "pow" && self.terms.value(b).is_some_and(is_even) {
            self.terms.float_abs(a)
        } else {
            a
        };
        let result = function.bounds(format).rev().fold(any, |otherwise, [covered, Range { lo, hi }]| {
            let (is_covered, bounded) = (self.terms.in_range(a, covered), self.terms.clamp(inside, lo, hi));
            let holds = self.terms.and(is_covered, applies);
            self.terms.ite(holds, bounded, otherwise)
        });
        self.floats.results.insert(key, result);
        result
    }

    pub(super) fn classify(&mut self, class: Class, format: Format, a: Term, span: Span) -> Flow<Term> {
        self.ieee(span)?;
        let (magnitude, infinity) = (self.terms.float_abs(a), format.infinity());
        let holds = match class {
            Class::Nan => {
                let is_number = self.terms.is_number(format, a);
                return Ok(self.terms.not(is_number));
            }
            Class::Finite => return Ok(self.terms.is_finite(format, a)),
            Class::Normal => {
                return Ok(self.terms.in_range(magnitude, Range { lo: 1 << format.fraction_bits, hi: infinity - 1 }));
            }
            Class::Infinite => self.terms.in_range(magnitude, Range::point(infinity)),
            Class::Negative => self.is_negative(format, a, span),
        };
        // These two give other values than 1 in common libraries.
        let int = self.tree.types.int().word().expect("`int` is an integer");
        let any = self.liberty(int, Liberty::Truth, holds, span);
        let is_zero = self.terms.eq(any, Term::ZERO);
        let truth = self.terms.ite(is_zero, Term::ONE, any);
        Ok(self.terms.ite(holds, truth, Term::ZERO))
    }
}
