//! The operators of contract expressions, `case` and the quantifiers.

use super::all;
use super::expression::{Lowering, Value};
use super::float::common_format;
use cagen_ir::{Binary, Term};
use cagen_source::{Diagnostic, Span};
use cagen_syntax::{Expr, Name, Operator, Quantifier, Spanned};

/// A value with the place that an error about it points at.
pub type Operand = (Value, Span);

impl Lowering<'_, '_> {
    pub fn exact(&mut self, op: Binary, a: Term, b: Term, span: Span) -> Option<Term> {
        match self.terms().try_binary(op, a, b) {
            None if self.types_only => Some(a),
            None => self.checker.report(
                Diagnostic::error(span, "the range of this expression does not fit a signed 128-bit integer")
                    .with_help("narrow an operand with a conversion, such as `int32(…)`, or with `min` and `max`"),
            ),
            term => term,
        }
    }

    pub fn negated(&mut self, (value, at): Operand, span: Span) -> Option<Value> {
        if let Value::Float(term, format) = value {
            return Some(Value::Float(self.terms().float_negate(term), format));
        }
        let term = self.as_integer(value, at)?;
        Some(Value::Int(self.exact(Binary::Sub, Term::ZERO, term, span)?, None))
    }

    pub fn complement(&mut self, operand: &Expr) -> Option<Value> {
        match self.value(operand)? {
            Value::Int(term, _) => {
                let all_ones = self.terms().constant(-1);
                Some(Value::Int(self.exact(Binary::Sub, all_ones, term, operand.span)?, None))
            }
            other => self.negation((other, operand.span)),
        }
    }

    pub fn chain(&mut self, first: &Expr, rest: &[(Spanned<Operator>, Expr)]) -> Option<Value> {
        let earlier_reads = self.varying_reads;
        let (mut left, mut span) = (self.value(first), first.span);
        if rest[0].0.node == Operator::Implies && self.varying_reads > earlier_reads && !self.types_only {
            let premise = left.clone().filter(|_| self.calling.is_empty());
            self.premises.extend(premise.map(|premise| (premise, first.span)));
        }
        for (operator, operand) in rest {
            let matters = match (operator.node, &left) {
                (Operator::And | Operator::AndAlso | Operator::Implies, Some(Value::Bool(term))) => *term,
                (Operator::Or | Operator::OrElse, Some(Value::Bool(term))) => self.expressions.terms.not(*term),
                _ => Term::TRUE,
            };
            let right = self.value_where(matters, operand);
            left = left.zip(right).and_then(|(a, b)| self.apply(operator.node, (a, span), (b, operand.span)));
            span = span.to(operand.span);
        }
        left
    }

    pub fn among(&mut self, value: &Expr, options: &[Expr]) -> Option<Value> {
        let left = self.value(value);
        let matches = all(options.iter().map(|option| {
            let right = self.value(option)?;
            self.equality((left.clone()?, value.span), (right, option.span))
        }))?;
        Some(Value::Bool(self.terms().disjunction(matches)))
    }

    fn value_where(&mut self, matters: Term, expr: &Expr) -> Option<Value> {
        self.context.push(matters);
        let value = self.value(expr);
        self.context.pop();
        value
    }

    fn apply(&mut self, operator: Operator, left: Operand, right: Operand) -> Option<Value> {
        use Operator::*;
        if left.0.format().or(right.0.format()).is_some() {
            return self.float_operator(operator, left, right);
        }
        let on_integers = matches!(left.0, Value::Int(..));
        let arithmetic = match operator {
            Multiply => Binary::Mul,
            Divide => Binary::Div,
            Remainder => Binary::Rem,
            Add => Binary::Add,
            Subtract => Binary::Sub,
            ShiftLeft => Binary::Shl,
            ShiftRight => Binary::Shr,
            And if on_integers => Binary::And,
            Or if on_integers => Binary::Or,
            Xor if on_integers => Binary::Xor,
            Less | AtMost | Greater | AtLeast => {
                let (a, b) = self.integers(left, right)?;
                let (a, b) = if matches!(operator, Less | AtMost) { (a, b) } else { (b, a) };
                let strict = matches!(operator, Less | Greater);
                return Some(Value::Bool(if strict { self.terms().lt(a, b) } else { self.terms().le(a, b) }));
            }
            Equal | Unequal if !matches!(left.0, Value::Bool(_) | Value::Temporal(_)) => {
                let equal = self.equality(left, right)?;
                return Some(Value::Bool(if operator == Equal { equal } else { self.terms().not(equal) }));
            }
            _ => return self.connective(operator, left, right),
        };
        let span = left.1.to(right.1);
        let (a, b) = self.integers(left, right)?;
        Some(Value::Int(self.exact(arithmetic, a, b, span)?, None))
    }

    fn integers(&mut self, left: Operand, right: Operand) -> Option<(Term, Term)> {
        let (a, b) = (self.as_integer(left.0, left.1), self.as_integer(right.0, right.1));
        a.zip(b)
    }

    /// An operator on booleans or temporal formulas.
    fn connective(&mut self, operator: Operator, left: Operand, right: Operand) -> Option<Value> {
        use Operator::*;
        let temporal = [&left.0, &right.0].iter().any(|value| matches!(value, Value::Temporal(_)));
        if temporal {
            return self.temporal_connective(operator, left, right);
        }
        let (a, b) = (self.as_boolean(left.0, left.1), self.as_boolean(right.0, right.1));
        let (a, b, terms) = (a?, b?, self.terms());
        Some(Value::Bool(match operator {
            And | AndAlso => terms.and(a, b),
            Or | OrElse => terms.or(a, b),
            Implies => terms.implies(a, b),
            Equal | Xnor => terms.eq(a, b),
            _ => terms.ne(a, b),
        }))
    }

    pub fn equality(&mut self, left: Operand, right: Operand) -> Option<Term> {
        if let (Value::Aggregate(a), Value::Aggregate(b)) = (&left.0, &right.0) {
            return self.aggregate_equality(a, b, [left.1, right.1]);
        }
        if left.0.format().or(right.0.format()).is_some() {
            return self.float_comparison(Operator::Equal, left, right);
        }
        let (a, b) = (self.alike(&left.0, left.0.clone(), left.1)?, self.alike(&left.0, right.0, right.1)?);
        Some(self.terms().eq(a, b))
    }

    /// The value of the first arm whose condition holds. An arm without a condition always matches.
    pub fn first_match<'e>(
        &mut self,
        arms: impl IntoIterator<Item = (Option<&'e Expr>, &'e Expr)>,
        span: Span,
    ) -> Option<Value> {
        let (outer, mut any) = (self.context.len(), Term::FALSE);
        let arms = all(arms.into_iter().map(|(condition, value)| {
            let holds = condition.map_or(Some(Term::TRUE), |condition| self.boolean(condition));
            let lowered = self.value_where(holds.unwrap_or(Term::FALSE), value);
            let passed = self.terms().not(holds?);
            self.context.push(passed);
            any = self.terms().or(any, holds?);
            Some((holds?, lowered?, value.span))
        }));
        self.context.truncate(outer);
        let arms = arms?;
        let format = common_format(arms.iter().map(|arm| &arm.1));
        let model = format.map_or_else(|| arms[0].1.clone(), |format| Value::Float(Term::ZERO, format));
        let arms = all(arms.into_iter().map(|(holds, value, span)| Some((holds, self.alike(&model, value, span)?))))?;
        let claim = || "the conditions of this `case` can all be false".to_owned();
        self.demand(any, span, claim, "end it with an arm `TRUE : …;`")?;
        let chosen =
            arms.into_iter().rev().reduce(|later, (holds, value)| (holds, self.terms().ite(holds, value, later.1)))?;
        Some(match model {
            Value::Int(_, names) => Value::Int(chosen.1, names),
            Value::Float(_, format) => Value::Float(chosen.1, format),
            _ => Value::Bool(chosen.1),
        })
    }

    pub fn quantified(
        &mut self,
        quantifier: Quantifier,
        variable: &Name,
        range: &[Expr; 2],
        body: &Expr,
        span: Span,
    ) -> Option<Value> {
        let [first, last] = range.each_ref().map(|end| self.known_integer(end, "end of a range"));
        let (first, last) = (first?, last?);
        self.checker.spend(usize::try_from(last.saturating_sub(first).max(0)).unwrap_or(usize::MAX), span)?;
        let (operator, mut result) = match quantifier {
            Quantifier::Forall => (Operator::AndAlso, Value::Bool(Term::TRUE)),
            Quantifier::Exists => (Operator::OrElse, Value::Bool(Term::FALSE)),
            Quantifier::Sum => (Operator::Add, Value::Int(Term::ZERO, None)),
        };
        // The body of an empty range is still checked for its types.
        let (empty, was_types_only) = (last < first, self.types_only);
        for index in first..=last.max(first) {
            let index = Value::Int(self.terms().constant(index), None);
            self.locals.push((variable.text.clone(), index));
            self.types_only |= empty;
            let part = self.value(body);
            self.types_only = was_types_only;
            self.locals.pop();
            let combined = self.apply(operator, (result.clone(), span), (part?, body.span))?;
            result = if empty { result } else { combined };
        }
        Some(result)
    }
}
