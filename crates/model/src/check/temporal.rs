//! Reduces the operators of `ltl` to not, and, next, until, yesterday and since.

use super::expression::{Lowering, Value};
use super::operators::Operand;
use super::variables::{Interface, Interfaces};
use super::{Checker, all};
use crate::{Formula, Port, Property, counted_delays, path};
use cagen_declaration::Variable;
use cagen_ir::Term;
use cagen_source::{Diagnostic, Span};
use cagen_syntax::{Expr, Name, Operator, Temporal};
use rustc_hash::FxHashMap;

/// 2^32, or on a 32-bit machine one less.
const MAX_BOUND: usize = (u32::MAX as usize).saturating_add(1);
/// For a lower bound that no counter can stand for.
const MAX_REMEMBERED: u64 = 4096;

impl<'a> Checker<'a> {
    pub fn property(
        &mut self,
        own: &Interface<'a>,
        name: &Name,
        formula: &Expr,
        interfaces: Interfaces<'_, 'a>,
    ) -> Option<Property> {
        let mut declared = own.variables.values.clone();
        let mut ports: Vec<_> =
            (0..declared.len()).map(|variable| Port { instance: None, variable, cell: None }).collect();
        let mut instance_ports = FxHashMap::default();
        all(formula.references().into_iter().map(|(owner, name)| {
            let Some(owner) = owner.filter(|owner| own.instances.get(&owner.text).is_some()) else { return Some(()) };
            let written = cagen_syntax::Port {
                owner: Some(owner.clone()),
                name: name.clone(),
                selectors: Vec::new(),
                span: name.span,
            };
            let port = self.end(own, &written, interfaces)?.port;
            let instance = interfaces.reactors[own.instances.values[port.instance?].1.0].as_ref()?;
            instance_ports.entry(path(&owner.text, &name.text)).or_insert_with_key(|name: &String| {
                declared.push(Variable { name: name.clone(), ..instance.variables.values[port.variable].clone() });
                ports.push(port);
                ports.len() - 1
            });
            Some(())
        }))?;

        let mut lowering = Lowering::new(self, Some(&own.variables));
        (lowering.declared, lowering.instance_ports) = (&declared, instance_ports);
        let value = lowering.value(formula)?;
        let premises = std::mem::take(&mut lowering.premises).into_iter();
        let premises = all(premises.map(|(premise, span)| Some((lowering.formula((premise, span))?, span))))?;
        let root = lowering.formula((value, formula.span))?;
        if root + 1 < lowering.formulas.len() {
            lowering.add(lowering.formulas[root]);
        }
        lowering.afford_delays(formula.span)?;
        let (variables, counters) = lowering.with_counters(Vec::new())?;
        let (Lowering { formulas, expressions, .. }, span) = (lowering, name.span.to(formula.span));
        Some(Property { name: name.text.clone(), formulas, premises, variables, ports, counters, expressions, span })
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

    /// Each operator is `U`, `S`, `X` or `Y`, or the dual of one: that on the negated operands, negated.
    pub fn temporal(
        &mut self,
        operator: Temporal,
        left: Option<&Expr>,
        window: Option<&[Expr; 2]>,
        right: &Expr,
    ) -> Option<Value> {
        use Temporal::*;
        let mut operand = |expr: &Expr| self.value(expr).and_then(|value| self.formula((value, expr.span)));
        let (left, right) = (left.map_or(Some(None), |left| operand(left).map(Some)), operand(right));
        let (mut left, mut right) = (left?, right?);
        let (first, last) = match (operator, window) {
            (_, None) => (0, None),
            (Next | Yesterday | WeakYesterday | WeakUntil, Some([first, _])) => {
                return self.checker.fail(first.span, "`X`, `Y`, `Z` and `W` take no bounds");
            }
            (_, Some([first, last])) => {
                let first = self.count(first, 0..=MAX_BOUND, "temporal bound")?;
                (first as u64, Some(self.count(last, first..=MAX_BOUND, "temporal bound")? as u64))
            }
        };
        if let (WeakUntil, Some(stays)) = (operator, left) {
            (left, right) = (Some(right), self.or(stays, right));
        }
        let is_dual = matches!(operator, Globally | Historically | WeakYesterday | Release | WeakUntil | Triggered);
        if is_dual {
            (left, right) = (left.map(|left| self.not(left)), self.not(right));
        }
        let is_future = matches!(operator, Globally | Finally | Next | Until | Release | WeakUntil);
        let result = match operator {
            Next | Yesterday | WeakYesterday => self.shifted(is_future, right, 1),
            _ => self.within(is_future, left, right, first, last),
        };
        Some(Value::Temporal(if is_dual { self.not(result) } else { result }))
    }

    fn shifted(&mut self, is_future: bool, formula: usize, steps: u64) -> usize {
        let shift = if is_future { Formula::Next } else { Formula::Yesterday };
        if steps == 0 { formula } else { self.add(shift(formula, steps)) }
    }

    /// `goal` holds `first` to `last` steps away, and `stays` from now to just before there.
    fn within(&mut self, is_future: bool, stays: Option<usize>, goal: usize, first: u64, last: Option<u64>) -> usize {
        let reaches = if is_future { Formula::Until } else { Formula::Since };
        let on_the_way = stays.unwrap_or_else(|| self.add(Formula::Atom(Term::TRUE)));
        let from_first = match last.map(|last| last - first) {
            Some(0) => goal,
            width => self.add(reaches(on_the_way, goal, width)),
        };
        let reached = self.shifted(is_future, from_first, first);
        let Some(stays) = stays.filter(|_| first > 0) else { return reached };
        let lapse = self.not(stays);
        let early_lapse = self.within(is_future, None, lapse, 0, Some(first - 1));
        let lasts = self.not(early_lapse);
        self.add(Formula::And(lasts, reached))
    }

    fn afford_delays(&mut self, span: Span) -> Option<()> {
        for (formula, is_counted) in self.formulas.iter().zip(counted_delays(&self.formulas)) {
            let (Formula::Next(_, steps) | Formula::Yesterday(_, steps), false) = (*formula, is_counted) else {
                continue;
            };
            if steps > MAX_REMEMBERED {
                let message = format!("the lower bound {steps} is over the limit of {MAX_REMEMBERED} for this place");
                let help = "here each step up to the lower bound needs memory of its own; start the window at 0, \
                    or move it directly below the outermost `G`";
                return self.checker.report(Diagnostic::error(span, message).with_help(help));
            }
            self.checker.spend(steps as usize, span)?;
        }
        Some(())
    }
}
