//! Calls, which are inlined.

use super::flow::Flow;
use super::memory::{Allocation, Cell, Object, ObjectId, Value};
use super::{Cause, Frame, Machine};
use crate::cfront::tree::*;
use crate::cfront::types::Type;
use crate::ir::{Binary, Term};
use crate::source::Span;

pub struct Returned {
    pub value: Value,
    /// False where the function ends without a value.
    pub present: Term,
}

impl Returned {
    pub(super) fn require(self, machine: &mut Machine, routine: RoutineId, span: Span) -> Flow<Value> {
        machine.require(self.present, Cause::MissingReturn, span, |machine| {
            format!("`{}` ends without returning a value", machine.unit[routine].name)
        })?;
        Ok(self.value)
    }
}

impl Machine<'_> {
    pub(super) fn call(&mut self, routine: RoutineId, arguments: &[ExprId], span: Span) -> Flow<Returned> {
        self.at_run_time(span)?;
        let start = self.now();
        let values = arguments.iter().map(|&argument| self.unordered(start, span, |this| this.value(argument)));
        let values = values.collect::<Flow<Vec<Value>>>()?;
        let function = &self.unit[routine];
        if function.signature.parameters.as_ref().map_or(0, Vec::len) != values.len() {
            return self.give_up(span, format!("this call does not match the later definition of `{}`", function.name));
        }
        let (entry, shared) = (self.now(), self.restricted_and_shared(routine, &values));
        let returned = match &function.contract {
            Some(contract) => self.call_annotated(routine, contract, values, span),
            None => self.inline(routine, values, span),
        };
        self.forget_freed(entry);
        for (object, both) in shared {
            let Allocation { start, ty, .. } = self.memory.allocation(object);
            if self.accesses.has_written(*start..start + self.unit.structs.cells(ty), entry) {
                self.exclude(both, span, |_| "a `restrict` parameter may overlap another, and is written".to_owned())?;
            }
        }
        self.sequence_point(start);
        returned
    }

    /// The arrays that a `restrict` parameter shares with another parameter, and when it does.
    fn restricted_and_shared(&mut self, routine: RoutineId, values: &[Value]) -> Vec<(ObjectId, Term)> {
        let parameters = self.unit[routine].definition.as_ref().map_or(&[][..], |it| &it.parameters);
        let targets =
            |value: &Value| if let Value::Scalar(it) = value { it.pointer().targets.clone() } else { Vec::new() };
        let mut shared = Vec::new();
        for (index, _) in parameters.iter().enumerate().filter(|(_, it)| self.unit[**it].is_restrict) {
            let others: Vec<_> =
                values.iter().enumerate().filter(|it| it.0 != index).flat_map(|it| targets(it.1)).collect();
            for own in targets(&values[index]) {
                let Object::Stack(object) = own.object else { continue };
                let same = others.iter().filter(|other| (other.object, other.base) == (own.object, own.base));
                shared.extend(same.map(|other| (object, self.terms.and(own.guard, other.guard))));
            }
        }
        shared
    }

    pub(super) fn recursion<T>(&mut self, routine: RoutineId, span: Span) -> Flow<T> {
        self.give_up(span, format!("`{}` calls itself, and recursion is not supported", self.unit[routine].name))
    }

    pub(super) fn inline(&mut self, routine: RoutineId, values: Vec<Value>, span: Span) -> Flow<Returned> {
        let function = &self.unit[routine];
        self.spend(self.frames.len() / 16)?;
        if self.frames.iter().any(|frame| frame.routine == routine) {
            return self.recursion(routine, span);
        }
        match (&function.definition, function.signature.result.word(), &values[..]) {
            (Some(Definition { parameters, body }), ..) => self.scope(parameters, |this| {
                this.pass(parameters, values);
                this.run_body(routine, *body)
            }),
            // Of the built-in headers' functions, only `abs` and its wider forms take one argument.
            (None, Some(word), [Value::Scalar(value)]) if function.is_library => {
                let (value, least) = (value.term(), self.terms.constant(word.range().lo));
                let fits = self.terms.ne(value, least);
                self.require(fits, Cause::Overflow, span, |_| {
                    "signed overflow: the least value has no opposite".into()
                })?;
                let opposite = self.terms.binary(Binary::Sub, Term::ZERO, value);
                let magnitude = self.terms.binary(Binary::Max, value, opposite);
                Ok(Returned { value: self.terms.fit(word, magnitude).into(), present: Term::TRUE })
            }
            _ => self.give_up(span, format!("`{}` has no body, so what it does is not known", function.name)),
        }
    }

    pub(super) fn pass(&mut self, parameters: &[LocalId], values: Vec<Value>) {
        for (&parameter, value) in parameters.iter().zip(values) {
            self.memory.fill(self.first_cell(parameter), value.into_cells());
        }
    }

    /// The parameters are bound.
    pub(super) fn run_body(&mut self, routine: RoutineId, body: StmtId) -> Flow<Returned> {
        let ty = &self.unit[routine].signature.result;
        let count = self.unit.structs.cells(ty);
        self.scope(&[], |this| {
            let result = this.memory.reserve(count + 1);
            this.join(|this, exit| {
                this.frames.push(Frame { routine, exit, result });
                let reaches_end = this.execute(body);
                this.frames.pop();
                reaches_end
            })?;
            let present = if *ty == Type::Void { Term::TRUE } else { this.memory.get(result + count).defined };
            Ok(Returned { value: Value::from_cells(ty, this.memory.read(result, count)), present })
        })
    }

    pub(super) fn return_with(&mut self, value: Option<ExprId>) -> Flow<()> {
        let &Frame { exit, result, .. } = self.frames.last().expect("every statement is inside a function");
        if let Some(value) = value {
            let count = self.unit.structs.cells(&self.unit[value].ty);
            let cells = self.value(value)?.into_cells().into_iter().take(count);
            self.memory.fill(result, cells.chain([Cell::defined(super::Scalar::ZERO)]));
        }
        self.jump(exit)
    }
}
