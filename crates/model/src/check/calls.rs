//! Built-in functions, conversions, and the model's own functions, which are inlined.

use super::aggregate::is_like;
use super::expression::{Lowering, Value};
use super::reads::MAX_HISTORY;
use super::variables::built_in_type;
use super::{Checker, Namespace, all};
use cagen_declaration::{Role, Scalar, Type, Variable};
use cagen_ir::{Binary, Term};
use cagen_source::Span;
use cagen_syntax::{Expr, Function, Name};

pub const BUILT_IN_FUNCTIONS: [&str; 7] = ["abs", "min", "max", "old", "finite", "held", "dwell"];
/// A function of the model may have such a name, and then comes first.
const YIELDING: [&str; 5] = ["finite", "held", "dwell", "float", "double"];

pub fn is_built_in(name: &str) -> bool {
    (BUILT_IN_FUNCTIONS.contains(&name) || built_in_type(name).is_some()) && !YIELDING.contains(&name)
}

impl<'a> Checker<'a> {
    /// Checks each function by itself, so that one that is never called cannot hide a mistake.
    pub fn check_functions(&mut self) {
        for function in self.globals.functions.values.clone() {
            let Some(parameters) = self.parameters(function) else { continue };
            let mut declared = Namespace::default();
            for (name, ty) in parameters {
                let stand_in = Variable::new(name.text.clone(), Role::Input, ty, name.span);
                declared.declare(name, stand_in, &mut self.errors);
            }
            let mut lowering = Lowering::new(self, Some(&declared));
            lowering.types_only = true;
            lowering.calling.push(&function.name.text);
            lowering.result(function);
        }
    }

    fn parameters(&mut self, function: &'a Function) -> Option<Vec<(&'a Name, Type)>> {
        let groups = all(function.parameters.iter().map(|group| match &group.initial {
            Some(initial) => self.fail(initial.span(), "a parameter has no initial value"),
            None => self.ty(&group.ty).map(|ty| group.names.iter().map(move |name| (name, ty.clone()))),
        }))?;
        Some(groups.into_iter().flatten().collect())
    }
}

impl<'a> Lowering<'_, 'a> {
    pub fn call(&mut self, function: &Name, arguments: &[Expr], span: Span) -> Option<Value> {
        let name = function.text.as_str();
        match (name, arguments, built_in_type(name)) {
            ("old", [value], _) => self.old(value, 1, span),
            ("old", [value, steps], _) => {
                let steps = self.count(steps, 0..=MAX_HISTORY, "history depth")?;
                self.old(value, steps, span)
            }
            _ if !is_built_in(name) && self.checker.globals.functions.get(name).is_some() => {
                self.inline(function, arguments)
            }
            (_, [value], Some(ty)) => self.convert(value, &ty),
            ("abs", [value], _) => self.magnitude(value, span),
            ("min" | "max", [a, b], _) => {
                let (x, y) = (self.value(a), self.value(b));
                self.extreme(if name == "min" { Binary::Min } else { Binary::Max }, (x?, a.span), (y?, b.span), span)
            }
            ("finite", [value], _) => self.value(value).and_then(|it| self.finite((it, value.span))),
            ("held", [condition], _) => self.held(condition, span),
            ("dwell", ..) => self.dwell(arguments, span),
            ("old", ..) => self.checker.fail(span, "`old` takes an expression and, if wanted, a number of steps"),
            ("min" | "max", ..) => self.wrong_count(function, 2, arguments.len()),
            ("abs" | "finite" | "held", ..) | (_, _, Some(_)) => self.wrong_count(function, 1, arguments.len()),
            _ => self.inline(function, arguments),
        }
    }

    fn magnitude(&mut self, operand: &Expr, span: Span) -> Option<Value> {
        let value = self.value(operand)?;
        if let Value::Float(term, format) = value {
            return Some(Value::Float(self.terms().float_abs(term), format));
        }
        let value = self.as_integer(value, operand.span)?;
        let negated = self.exact(Binary::Sub, Term::ZERO, value, span)?;
        Some(Value::Int(self.exact(Binary::Max, value, negated, span)?, None))
    }

    fn wrong_count<T>(&mut self, function: &Name, wanted: usize, given: usize) -> Option<T> {
        let plural = if wanted == 1 { "" } else { "s" };
        self.checker.fail(function.span, format!("`{}` takes {wanted} argument{plural}, not {given}", function.text))
    }

    fn old(&mut self, value: &Expr, steps: usize, span: Span) -> Option<Value> {
        if !self.calling.is_empty() {
            return self.checker.fail(span, "a function is pure and cannot use `old`; pass the past value to it");
        }
        self.steps_ago += steps;
        let past = self.value(value);
        self.steps_ago -= steps;
        match past? {
            Value::Temporal(_) => self.checker.fail(span, "use `Y` for the past of a temporal formula"),
            past => Some(past),
        }
    }

    fn convert(&mut self, value: &Expr, ty: &Scalar) -> Option<Value> {
        let converted = match (self.value(value)?, ty) {
            (Value::Bool(term), &Scalar::Float(format)) => self.terms().rounded((term, None), format),
            (number, &Scalar::Float(format)) => self.as_float((number, value.span), format)?,
            (Value::Float(term, format), _) => self.float_to_integer(term, format, ty),
            (Value::Bool(term) | Value::Int(term, _), Scalar::Bool) => self.terms().nonzero(term),
            (Value::Bool(term) | Value::Int(term, _), _) => self.terms().wrap(ty.word(), term),
            (other, _) => return self.mismatch("a boolean or a number", &other, value.span),
        };
        Some(Value::of(ty, converted))
    }

    fn inline(&mut self, name: &Name, arguments: &[Expr]) -> Option<Value> {
        let Some(&function) = self.checker.globals.functions.get(&name.text) else {
            let known: Vec<&str> = self.checker.globals.functions.names().chain(BUILT_IN_FUNCTIONS).collect();
            let message = format!("there is no function `{}`; contracts cannot call C functions", name.text);
            return self.checker.unknown(name, message, known);
        };
        if self.calling.contains(&name.text.as_str()) {
            return self
                .checker
                .fail(name.span, format!("`{}` calls itself; functions cannot be recursive", name.text));
        }
        let parameters = self.checker.parameters(function)?;
        if parameters.len() != arguments.len() {
            return self.wrong_count(name, parameters.len(), arguments.len());
        }
        let values = parameters.iter().zip(arguments);
        let values = all(values.map(|((name, ty), argument)| Some((name.text.clone(), self.argument(argument, ty)?))))?;
        let (locals, variables) = (std::mem::replace(&mut self.locals, values), self.variables.take());
        self.calling.push(&function.name.text);
        let result = self.result(function);
        self.calling.pop();
        (self.locals, self.variables) = (locals, variables);
        result
    }

    fn argument(&mut self, argument: &Expr, ty: &Type) -> Option<Value> {
        if let Type::Scalar(scalar) = ty {
            return Some(Value::of(scalar, self.of_type(argument, scalar)?));
        }
        match self.value(argument)? {
            Value::Aggregate(given) if is_like(&given.ty, ty) => Some(Value::Aggregate(given)),
            _ => {
                let kind = if matches!(ty, Type::Array(..)) { "an array" } else { "a struct" };
                self.checker.fail(argument.span, format!("expected {kind} like {ty}"))
            }
        }
    }

    fn result(&mut self, function: &'a Function) -> Option<Value> {
        let ty = self.checker.scalar_type(&function.result, "the result of a function")?;
        Some(Value::of(&ty, self.of_type(&function.body, &ty)?))
    }
}
