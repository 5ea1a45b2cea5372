//! Type-checks a contract expression and lowers it to a term, in one pass.

use super::aggregate::Aggregate;
use super::counters::Counter;
use super::{Checker, Namespace, all};
use crate::{Condition, Expressions, Formula, GhostKind, Mode, Read};
use cagen_declaration::{Enum, Role, Scalar, Type, Variable};
use cagen_engine::{Limits, Satisfiable};
use cagen_ir::{Format, Term, Terms};
use cagen_source::{Diagnostic, Span};
use cagen_syntax::{Expr, ExprKind, Operator};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

/// Through nested expressions, constants and function calls.
const MAX_DEPTH: usize = 20_000;
/// For the solver, on one `case` or index: about a second.
const SIDE_CONDITION_EFFORT: u64 = 1_000_000_000;

#[derive(Clone)]
pub enum Value {
    Bool(Term),
    /// With the enum that it belongs to, if any.
    Int(Term, Option<Arc<Enum>>),
    Float(Term, Format),
    Aggregate(Rc<Aggregate>),
    /// An index into [`Lowering::formulas`].
    Temporal(usize),
}

impl Value {
    pub fn of(ty: &Scalar, term: Term) -> Value {
        match ty {
            Scalar::Bool => Value::Bool(term),
            Scalar::Int(_) => Value::Int(term, None),
            Scalar::Enum(names) => Value::Int(term, Some(names.clone())),
            Scalar::Float(format) => Value::Float(term, *format),
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Value::Bool(_) => "a boolean",
            Value::Int(..) => "an integer",
            Value::Float(..) => "a floating-point number",
            Value::Aggregate(part) if matches!(part.ty, Type::Struct(_)) => "a struct",
            Value::Aggregate(_) => "an array",
            Value::Temporal(_) => "a temporal formula",
        }
    }
}

pub struct Lowering<'c, 'a> {
    pub checker: &'c mut Checker<'a>,
    /// Absent for a constant, and inside a function.
    pub variables: Option<&'c Namespace<'a, Variable>>,
    /// The `variables`, then the instances' ports that are read. The counters are numbered after them.
    pub declared: &'c [Variable],
    /// By dotted path, for a property.
    pub instance_ports: FxHashMap<String, usize>,
    /// For a contract.
    pub modes: Option<&'c Namespace<'a, Mode>>,
    /// What a bare `dwell` is about.
    pub source_modes: Option<Vec<usize>>,
    pub counters: Vec<Counter>,
    pub counter_indices: FxHashMap<(Term, GhostKind), usize>,
    /// By variable: the depth of its `history` line.
    pub history: FxHashMap<usize, usize>,
    pub expressions: Expressions,
    pub read_terms: FxHashMap<Read, Term>,
    /// By variable and cell.
    pub deepest_reads: FxHashMap<(usize, usize), usize>,
    pub formulas: Vec<Formula>,
    /// Quantified variables and parameters, innermost last.
    pub locals: Vec<(String, Value)>,
    /// The functions being inlined.
    pub calling: Vec<&'a str>,
    pub steps_ago: usize,
    /// What holds wherever the value being lowered matters.
    pub context: Vec<Term>,
    /// Only types are checked, as for a function's body without a call.
    pub types_only: bool,
    /// The variables whose present value was read, and where.
    pub present_reads: Vec<(usize, Span)>,
    /// How often something other than a constant or a parameter was read.
    pub varying_reads: usize,
    /// The left sides of implications, unless they are settled before the run.
    pub premises: Vec<(Value, Span)>,
}

impl<'a> Checker<'a> {
    /// The value of a constant expression, which must fit `ty`.
    pub fn value_of_type(&mut self, expr: &Expr, ty: &Scalar) -> Option<i128> {
        let mut lowering = Lowering::new(self, None);
        let written = lowering.value(expr)?;
        let term = lowering.alike(&Value::of(ty, Term::ZERO), written.clone(), expr.span)?;
        let value = lowering.expressions.terms.value(term).expect("an expression without variables folds");
        if let (Value::Float(exact, from), Some(to)) = (written, ty.format())
            && let Some(exact) = lowering.terms().value(exact).filter(|&it| from.finite().contains(it))
            && !to.finite().contains(value)
        {
            return self.fail(expr.span, format!("{} does not fit the type {ty}", from.show(exact)));
        }
        match ty.values().contains(value) {
            true => Some(value),
            false => self.fail(expr.span, format!("{value} does not fit the type {ty}")),
        }
    }

    pub fn count(&mut self, expr: &Expr, allowed: RangeInclusive<usize>, what: &str) -> Option<usize> {
        Lowering::new(self, None).count(expr, allowed, what)
    }
}

impl<'c, 'a> Lowering<'c, 'a> {
    pub fn new(checker: &'c mut Checker<'a>, variables: Option<&'c Namespace<'a, Variable>>) -> Self {
        Lowering {
            checker,
            variables,
            declared: variables.map_or(&[], |variables| &variables.values),
            instance_ports: FxHashMap::default(),
            modes: None,
            source_modes: None,
            counters: Vec::new(),
            counter_indices: FxHashMap::default(),
            history: FxHashMap::default(),
            expressions: Expressions::default(),
            read_terms: FxHashMap::default(),
            deepest_reads: FxHashMap::default(),
            formulas: Vec::new(),
            locals: Vec::new(),
            calling: Vec::new(),
            steps_ago: 0,
            context: Vec::new(),
            types_only: false,
            present_reads: Vec::new(),
            varying_reads: 0,
            premises: Vec::new(),
        }
    }

    pub fn terms(&mut self) -> &mut Terms {
        &mut self.expressions.terms
    }

    pub fn variable(&self, variable: usize) -> &'c Variable {
        &self.declared[variable]
    }

    pub fn condition(&mut self, expr: &Expr) -> Option<Condition> {
        let (mut pending, mut parts) = (vec![expr], Vec::new());
        while let Some(part) = pending.pop() {
            match &part.node {
                ExprKind::Parenthesised(inner) => pending.push(inner),
                ExprKind::Chain { rest, .. } if matches!(rest[0].0.node, Operator::And | Operator::AndAlso) => {
                    pending.extend(part.children().into_iter().rev());
                }
                _ => parts.push(part),
            }
        }
        let outer = self.context.len();
        self.premises.clear();
        let conjuncts = all(parts.into_iter().map(|part| {
            let holds = self.boolean(part)?;
            self.context.push(holds);
            Some((holds, part.span))
        }));
        self.context.truncate(outer);
        let conjuncts = conjuncts?;
        let holds = self.terms().conjunction(conjuncts.iter().map(|conjunct| conjunct.0));
        let premises = std::mem::take(&mut self.premises).into_iter();
        let premises = all(premises.map(|(premise, span)| Some((self.as_boolean(premise, span)?, span))))?;
        Some(Condition { holds, conjuncts, premises, span: expr.span })
    }

    pub fn boolean(&mut self, expr: &Expr) -> Option<Term> {
        let value = self.value(expr)?;
        self.as_boolean(value, expr.span)
    }

    pub fn integer(&mut self, expr: &Expr) -> Option<Term> {
        let value = self.value(expr)?;
        self.as_integer(value, expr.span)
    }

    /// Of the type's kind, but neither checked against its range nor wrapped. A float is rounded.
    pub fn of_type(&mut self, expr: &Expr, ty: &Scalar) -> Option<Term> {
        let value = self.value(expr)?;
        self.alike(&Value::of(ty, Term::ZERO), value, expr.span)
    }

    pub fn as_boolean(&mut self, value: Value, span: Span) -> Option<Term> {
        match value {
            Value::Bool(term) => Some(term),
            other => self.mismatch("a boolean", &other, span),
        }
    }

    pub fn as_integer(&mut self, value: Value, span: Span) -> Option<Term> {
        match value {
            Value::Int(term, _) => Some(term),
            other => self.mismatch("an integer", &other, span),
        }
    }

    /// The term of `value`, which must be a scalar of the same kind as `model`, or any number if that is a float.
    pub fn alike(&mut self, model: &Value, value: Value, span: Span) -> Option<Term> {
        match (model, &value) {
            (Value::Int(_, Some(wanted)), Value::Int(_, Some(found))) if !Arc::ptr_eq(wanted, found) => {
                self.checker.fail(span, format!("expected a value of `{}`, found one of `{}`", wanted.name, found.name))
            }
            (Value::Bool(_), _) => self.as_boolean(value, span),
            (&Value::Float(_, format), _) => self.as_float((value, span), format),
            _ => self.as_integer(value, span),
        }
    }

    pub fn mismatch<T>(&mut self, wanted: &str, found: &Value, span: Span) -> Option<T> {
        let error = Diagnostic::error(span, format!("expected {wanted}, found {}", found.kind()));
        self.checker.report(match found {
            Value::Bool(_) => error.with_help("`int(…)` turns a boolean into 0 or 1"),
            Value::Int(..) => error.with_help("compare it, as in `x != 0`; a bitwise `&` or `|` needs parentheses"),
            Value::Float(..) => error.with_help("compare it, as in `x > 0`, or convert it, as in `int(x)`"),
            Value::Aggregate(_) => error.with_help("name one cell, as in `a[0]` or `u.speed`"),
            Value::Temporal(_) => error,
        })
    }

    pub fn known_integer(&mut self, expr: &Expr, what: &str) -> Option<i128> {
        let term = self.integer(expr)?;
        match self.terms().value(term) {
            None if self.types_only => Some(0),
            None => self.checker.fail(expr.span, format!("the {what} must be a constant")),
            value => value,
        }
    }

    pub fn count(&mut self, expr: &Expr, allowed: RangeInclusive<usize>, what: &str) -> Option<usize> {
        let value = self.known_integer(expr, what)?;
        let count = usize::try_from(value).ok().filter(|count| allowed.contains(count));
        let (lo, hi) = allowed.into_inner();
        count.or_else(|| {
            self.checker.fail(expr.span, format!("the {what} is {value}, outside its limit of {lo} to {hi}"))
        })
    }

    pub fn value(&mut self, expr: &Expr) -> Option<Value> {
        self.checker.spend(1, expr.span)?;
        if self.checker.depth >= MAX_DEPTH {
            self.checker.fuel = 0;
            return self.checker.fail(expr.span, format!("this is over the nesting limit of {MAX_DEPTH} definitions"));
        }
        self.checker.depth += 1;
        let value = self.lower(expr);
        self.checker.depth -= 1;
        value
    }

    fn lower(&mut self, expr: &Expr) -> Option<Value> {
        match &expr.node {
            ExprKind::Bool(value) => Some(Value::Bool(self.terms().constant((*value).into()))),
            ExprKind::Number(value) => Some(Value::Int(self.terms().constant(*value), None)),
            ExprKind::Float(value, format) => Some(Value::Float(self.terms().constant(*value), *format)),
            ExprKind::Time(time) => self.steps(*time, expr.span),
            ExprKind::Among { value, options } => self.among(value, options),
            ExprKind::Reference { owner, name } => self.reference(owner.as_deref(), name),
            ExprKind::Parenthesised(inner) => self.value(inner),
            ExprKind::Index { array, index } => self.index(array, index),
            ExprKind::Field { of, name } => self.value(of).and_then(|whole| self.field((whole, of.span), name)),
            ExprKind::Not(operand) => self.complement(operand),
            ExprKind::Negate(operand) => self.value(operand).and_then(|it| self.negated((it, operand.span), expr.span)),
            ExprKind::Chain { first, rest } => self.chain(first, rest),
            ExprKind::Choice { condition, then, otherwise } => {
                self.first_match([(Some(&**condition), &**then), (None, &**otherwise)], expr.span)
            }
            ExprKind::Case(arms) => self.first_match(arms.iter().map(|(when, value)| (Some(when), value)), expr.span),
            ExprKind::Call { function, arguments } => self.call(function, arguments, expr.span),
            ExprKind::Quantified { quantifier, variable, range, body } => {
                self.quantified(*quantifier, variable, range, body, expr.span)
            }
            ExprKind::Temporal { operator, left, window, operand } => {
                self.in_other_steps(|this| this.temporal(*operator, left.as_deref(), window.as_deref(), operand))
            }
        }
    }

    /// Reports `claim` unless `valid` holds for all values of the variables.
    pub fn demand(&mut self, valid: Term, span: Span, claim: impl FnOnce() -> String, help: &str) -> Option<()> {
        if valid == Term::TRUE || self.types_only {
            return Some(());
        }
        let vars = self.expressions.terms.vars_in([valid]).into_iter();
        let mut reads: Vec<_> = vars.map(|var| (var, self.expressions.reads[var.index()])).collect();
        reads.retain(|(_, read)| read.variable < self.declared.len());
        let mut broken = self.terms().not(valid);
        for &(var, read) in &reads {
            let (variable, term) = (self.variable(read.variable), self.expressions.terms.var(var));
            if variable.role != Role::Ghost {
                let listed = self.terms().in_range(term, variable.ty.cell(read.cell).values());
                broken = self.terms().and(broken, listed);
            }
        }
        let limits = Limits { effort: Some(SIDE_CONDITION_EFFORT), ..Limits::default() };
        let evidence = match cagen_engine::satisfy(&self.expressions.terms, broken, &limits) {
            Satisfiable::No => return Some(()),
            Satisfiable::Unknown => ", as far as the solver can tell in the time that it has".to_owned(),
            Satisfiable::Yes(_) if reads.is_empty() => String::new(),
            Satisfiable::Yes(point) => {
                let shown = reads.iter().take(6).map(|&(var, read)| read.show(self.declared, point[var.index()]));
                format!(", for example when {}", shown.collect::<Vec<_>>().join(", "))
            }
        };
        self.checker.report(Diagnostic::error(span, claim() + &evidence).with_help(help))
    }
}
