//! Reduces the operators of `ltl` to not, and, next, until, yesterday and since.

use super::Checker;
use super::expression::{Lowering, Value};
use super::operators::Operand;
use super::variables::Interface;
use crate::ir::Term;
use crate::model::{Formula, TemporalProperty};
use crate::syntax::{Expr, Name, Operator, Temporal};

const MAX_WINDOW: usize = 4096;

impl<'a> Checker<'a> {
    pub fn temporal_property(&mut self, own: &Interface<'a>, name: &Name, formula: &Expr) -> Option<TemporalProperty> {
        let mut lowering = Lowering::new(self, Some(&own.variables));
        let value = lowering.value(formula)?;
        let root = lowering.formula((value, formula.span))?;
        lowering.formulas.truncate(root + 1);
        let Lowering { formulas, expressions, .. } = lowering;
        Some(TemporalProperty { name: name.text.clone(), formulas, expressions, span: name.span.to(formula.span) })
    }
}

impl Lowering<'_, '_> {
    fn add(&mut self, formula: Formula) -> usize {
        self.formulas.push(formula);
        self.formulas.len() - 1
    }

    fn formula(&mut self, (value, span): Operand) -> Option<usize> {
        match value {
            Value::Temporal(formula) => Some(formula),
            other => self.as_boolean(other, span).map(|term| self.add(Formula::Atom(term))),
        }
    }

    fn not(&mut self, formula: usize) -> usize {
        self.add(Formula::Not(formula))
    }

    fn or(&mut self, a: usize, b: usize) -> usize {
        let neither = Formula::And(self.not(a), self.not(b));
        let neither = self.add(neither);
        self.not(neither)
    }

    fn implies(&mut self, a: usize, b: usize) -> usize {
        let unless = self.not(a);
        self.or(unless, b)
    }

    pub fn negation(&mut self, operand: Operand) -> Option<Value> {
        match operand.0 {
            Value::Bool(term) => Some(Value::Bool(self.terms().not(term))),
            _ => self.formula(operand).map(|formula| Value::Temporal(self.not(formula))),
        }
    }

    pub fn temporal_connective(&mut self, operator: Operator, left: Operand, right: Operand) -> Option<Value> {
        use Operator::*;
        let (a, b) = (self.formula(left), self.formula(right));
        let (a, b) = (a?, b?);
        Some(Value::Temporal(match operator {
            And | AndAlso => self.add(Formula::And(a, b)),
            Or | OrElse => self.or(a, b),
            Implies => self.implies(a, b),
            Until => self.add(Formula::Until(a, b)),
            Since => self.add(Formula::Since(a, b)),
            Triggered => {
                let dual = Formula::Since(self.not(a), self.not(b));
                let dual = self.add(dual);
                self.not(dual)
            }
            _ => {
                let equivalent = Formula::And(self.implies(a, b), self.implies(b, a));
                let equivalent = self.add(equivalent);
                if matches!(operator, Equal | Xnor) { equivalent } else { self.not(equivalent) }
            }
        }))
    }

    /// What guards an index now says nothing of other steps.
    pub fn in_other_steps(&mut self, lower: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        let context = std::mem::take(&mut self.context);
        let value = lower(self);
        self.context = context;
        value
    }

    pub fn temporal(&mut self, operator: Temporal, window: Option<&[Expr; 2]>, operand: &Expr) -> Option<Value> {
        use Temporal::*;
        let value = self.in_other_steps(|this| this.value(operand));
        let formula = self.formula((value?, operand.span))?;
        let is_dual = matches!(operator, Globally | Historically | WeakYesterday);
        let formula = if is_dual { self.not(formula) } else { formula };
        let step = if matches!(operator, Globally | Finally | Next) { Formula::Next } else { Formula::Yesterday };
        let result = match (operator, window) {
            (Next | Yesterday | WeakYesterday, None) => self.add(step(formula)),
            (Next | Yesterday | WeakYesterday, Some([first, _])) => {
                return self.checker.fail(first.span, "only `G`, `F`, `H` and `O` take bounds");
            }
            (_, None) => {
                let always = self.add(Formula::Atom(Term::TRUE));
                let span = if matches!(operator, Globally | Finally) { Formula::Until } else { Formula::Since };
                self.add(span(always, formula))
            }
            (_, Some([first, last])) => {
                let first = self.count(first, 0..=MAX_WINDOW, "temporal bound")?;
                let last = self.count(last, first..=MAX_WINDOW, "temporal bound")?;
                self.checker.spend(5 * last, operand.span)?;
                let within = (first..last).fold(formula, |further, _| {
                    let further = self.add(step(further));
                    self.or(formula, further)
                });
                (0..first).fold(within, |further, _| self.add(step(further)))
            }
        };
        Some(Value::Temporal(if is_dual { self.not(result) } else { result }))
    }
}
