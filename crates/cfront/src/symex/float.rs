//! C's operators on floats, whose values are their ordinals (see [`cagen_ir::Format`]).

use super::Machine;
use super::flow::Flow;
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::Type;
use crate::{Cause, Liberty, Origin};
use cagen_ir::{Binary, Format, Op, Operation, Term, Word};
use cagen_source::Span;
use rustc_hash::FxHashMap;

/// What a run remembers about the floats that it has met.
#[derive(Default)]
pub struct Floats {
    /// For a value that a compiler may see as a product, its factors.
    pub factors: FxHashMap<(Format, Term), Option<[Term; 2]>>,
    /// The bits of a value, as a signed integer, once they are settled.
    patterns: FxHashMap<(Format, Term), Term>,
    /// What a function of the library has returned for these arguments.
    pub results: FxHashMap<(&'static str, Format, [Term; 2]), Term>,
    /// For a result of `fmin` or `fmax`, when it may be a signalling NaN.
    pub signalling: FxHashMap<(Format, Term), Term>,
    /// The operands in hand are literals, which every compiler folds by the rules.
    is_folding: bool,
}

impl Machine<'_> {
    pub(super) fn format(&self, ty: &Type) -> Format {
        self.tree.types.format(ty).expect("the checker lets no wider float through")
    }

    /// Runs `compute`, which applies the operator of this expression to its operands.
    pub(super) fn folding<T>(&mut self, id: ExprId, compute: impl FnOnce(&mut Self) -> T) -> T {
        let is_on_floats = |operand: ExprId| matches!(self.tree[operand].ty, Type::Float(_));
        self.floats.is_folding =
            matches!(self.tree[id].kind, ExprKind::Binary(_, left, _) if is_on_floats(left)) && self.is_literal(id);
        let result = compute(self);
        self.floats.is_folding = false;
        result
    }

    /// Whether the expression is made of numbers and operators alone.
    fn is_literal(&self, id: ExprId) -> bool {
        match self.tree[id].kind {
            ExprKind::Constant(_) => true,
            ExprKind::Negate(inner) | ExprKind::Convert(inner, _) => self.is_literal(inner),
            ExprKind::Binary(_, left, right) => self.is_literal(right) && self.is_literal(left),
            _ => false,
        }
    }

    pub(super) fn is_folding(&self) -> bool {
        self.floats.is_folding || self.settings.is_none()
    }

    /// Gives up if the build does not compute as IEEE 754 says.
    pub(super) fn ieee(&mut self, span: Span) -> Flow<()> {
        if self.is_folding() {
            Ok(())
        } else if self.tree.fast_math {
            self.give_up(span, "under `-ffast-math` and its parts, floating-point results are not defined")
        } else if self.tree.types.model.excess_precision {
            self.give_up(span, "this target may compute floats with more precision than their type has")
        } else {
            Ok(())
        }
    }

    /// A choice that is the compiler's or the processor's. 0 stands for the plain way.
    pub(super) fn liberty(&mut self, word: Word, what: Liberty, guard: Term, span: Span) -> Term {
        if guard == Term::FALSE || self.settings.is_none() {
            return Term::ZERO;
        }
        self.choose(word, format!("{what:?}.at{}", span.start).to_lowercase(), Origin::Compiler(what, span), guard)
    }

    /// Under `arithmetic finite`, checks the result of an operation.
    pub(super) fn produced(&mut self, format: Format, result: Term, span: Span) -> Flow<Term> {
        if self.flavour().finite && !self.is_folding() {
            let is_finite = self.terms.is_finite(format, result);
            self.require(is_finite, Cause::Other, span, |_| "the result is infinite or NaN".to_owned())?;
        }
        Ok(result)
    }

    pub(super) fn float_operation(&mut self, op: BinaryOp, ty: &Type, a: Term, b: Term, span: Span) -> Flow<Term> {
        self.ieee(span)?;
        let format = self.format(ty);
        let (operation, b) = match op {
            BinaryOp::Add => (Operation::Add, b),
            BinaryOp::Sub => (Operation::Add, self.terms.float_negate(b)),
            BinaryOp::Mul => (Operation::Mul, b),
            BinaryOp::Div => (Operation::Div, b),
            BinaryOp::Lt => return Ok(self.terms.float_lt(format, a, b)),
            BinaryOp::Gt => return Ok(self.terms.float_lt(format, b, a)),
            BinaryOp::Le => return Ok(self.terms.float_le(format, a, b)),
            BinaryOp::Ge => return Ok(self.terms.float_le(format, b, a)),
            _ => {
                let equal = self.terms.float_eq(format, a, b);
                return Ok(if op == BinaryOp::Eq { equal } else { self.terms.not(equal) });
            }
        };
        let result = self.contractible(format, operation, a, b, span);
        self.produced(format, result, span)
    }

    /// One of the types is a floating-point type.
    pub(super) fn float_conversion(&mut self, value: Term, from: &Type, to: &Type, span: Span) -> Flow<Term> {
        if self.terms.value(value).is_none() {
            self.ieee(span)?;
        }
        match (self.tree.types.format(from), self.tree.types.format(to), to) {
            (Some(Format::DOUBLE), Some(Format::SINGLE), _) => {
                let result = self.narrowed(value, span);
                self.produced(Format::SINGLE, result, span)
            }
            (from, Some(to), _) => Ok(self.terms.rounded((value, from), to)),
            (_, _, Type::Int(integer)) => {
                let (fits, whole) = self.terms.integer_part(self.format(from), integer.word, value);
                self.require(fits, Cause::Other, span, |this| {
                    format!("this number does not fit `{}`", this.tree.types.name(to))
                })?;
                Ok(whole)
            }
            _ => {
                let is_zero = self.terms.is_float_zero(value);
                Ok(self.terms.not(is_zero))
            }
        }
    }

    /// A double as a single. As gcc does, this turns one operation on singles that was done in double into the
    /// operation in single, which has the same result but may be fused.
    fn narrowed(&mut self, value: Term, span: Span) -> Term {
        if let Op::Float(float, [a, b, _]) = self.terms.op(value)
            && matches!(float.operation, Operation::Add | Operation::Mul | Operation::Div)
            && let Some((a, b)) = self.as_single(a).zip(self.as_single(b))
        {
            return self.contractible(Format::SINGLE, float.operation, a, b, span);
        }
        self.terms.float_convert(Format::DOUBLE, Format::SINGLE, value)
    }

    fn as_single(&mut self, double: Term) -> Option<Term> {
        match self.terms.op(double) {
            Op::Float(float, [single, ..]) if float.operation == Operation::Convert(Format::SINGLE) => Some(single),
            Op::Const(ordinal) => {
                let value = Format::DOUBLE.decode(ordinal);
                (f64::from(value as f32) == value).then(|| self.terms.float_constant(Format::SINGLE, value))
            }
            _ => self.negated(double).and_then(|it| self.as_single(it)).map(|it| self.terms.float_negate(it)),
        }
    }

    /// The float whose negation this is, if it is one.
    pub(super) fn negated(&self, term: Term) -> Option<Term> {
        let Op::Binary(Binary::Sub, minuend, inner) = self.terms.op(term) else { return None };
        (self.terms.value(minuend) == Some(-1)).then_some(inner)
    }

    /// Whether an operator may have made this value a NaN, whose sign and payload then depend on the processor.
    pub(super) fn is_computed_nan(&mut self, format: Format, value: Term) -> Term {
        let (magnitude, nan) = (self.terms.float_abs(value), self.terms.constant(format.nan()));
        self.terms.eq(magnitude, nan)
    }

    /// The bits of a float, as a signed integer.
    pub(super) fn float_pattern(&mut self, format: Format, value: Term, span: Span) -> Term {
        if let Some(&known) = self.floats.patterns.get(&(format, value)) {
            return known;
        }
        let (is_open, own) = (self.is_computed_nan(format, value), self.terms.reorder(format, value));
        let (any, quiet) =
            (self.liberty(format.word(), Liberty::Nan, is_open, span), self.terms.constant(format.nan()));
        let any_nan = self.terms.or(any, quiet);
        let pattern = self.terms.ite(is_open, any_nan, own);
        self.remember_pattern(format, value, pattern);
        pattern
    }

    /// The float that has these bits.
    pub(super) fn float_with(&mut self, format: Format, pattern: Term) -> Term {
        let value = self.terms.reorder(format, pattern);
        self.remember_pattern(format, value, pattern);
        value
    }

    /// Equal constants need not come from one place.
    fn remember_pattern(&mut self, format: Format, value: Term, pattern: Term) {
        if self.terms.value(value).is_none() {
            self.floats.patterns.insert((format, value), pattern);
        }
    }
}
