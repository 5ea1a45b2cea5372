//! Calls, which are inlined.

use super::expression::Yield;
use super::flow::{Flow, Stopped};
use super::pointer::Object;
use super::value::Value;
use super::{Cause, Frame, Machine};
use crate::tree::*;
use crate::types::{Signature, Type};
use cagen_ir::Term;
use cagen_source::Span;

/// One call of one function.
#[derive(Clone)]
pub struct Call<'a> {
    pub routine: RoutineId,
    pub arguments: Vec<(&'a Type, Value)>,
    /// As the caller expects it; `void` if it is not used.
    pub result: &'a Type,
    pub span: Span,
}

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, callee: ExprId, arguments: &[ExprId], result: &'a Type, span: Span) -> Flow<Value> {
        self.at_run_time(span)?;
        self.before(|this| {
            let (start, pointer) = (this.now(), this.pointer(callee)?);
            let values = this.unordered(start, span, |this| this.operands(arguments, span))?;
            let tree = this.tree;
            let arguments: Vec<_> = arguments.iter().map(|&argument| &tree[argument].ty).zip(values).collect();
            let call = |this: &mut Self, object| match object {
                Object::Function(routine) => {
                    this.call_routine(Call { routine, arguments: arguments.clone(), result, span })
                }
                _ => this.give_up(span, "this does not point to a known function"),
            };
            match this.valid_targets(&pointer, span)?[..] {
                [] => Err(Stopped),
                [only] => call(this, only.extent.object),
                [ref others @ .., last] => this.yielding(result, span, |this, result| {
                    let branch = |this: &mut Self, object| call(this, object).and_then(|value| result.set(this, value));
                    this.join(|this, end| {
                        others
                            .iter()
                            .try_for_each(|it| this.fork(it.guard, end, |this| branch(this, it.extent.object)))?;
                        branch(this, last.extent.object)
                    })
                }),
            }
        })
    }

    fn call_routine(&mut self, call: Call<'a>) -> Flow<Value> {
        let (&Call { routine, result, span, .. }, function) = (&call, &self.tree[call.routine]);
        self.note(|footprint| footprint.called.insert(routine));
        self.check_arguments(routine, &call.arguments, span)?;
        let entry = self.now();
        let value = match function {
            Routine { is_stub: true, .. } => self.stub(&call),
            Routine { obstacle: Some(reason), .. } => self.give_up(span, reason),
            Routine { definition: None, contract: None, library: Some(library), .. } => self.library(*library, &call),
            Routine { definition: None, contract: None, name, .. } => self.give_up(span, no_body(name)),
            _ if !self.matches(&call) => {
                self.give_up(span, format!("this call does not match the definition of `{}`", function.name))
            }
            Routine { contract: Some(contract), .. } => self.call_annotated(call, contract),
            Routine { library: Some(library), definition: Some(own), .. }
                if own.builtins && library.is_instruction() =>
            {
                self.redefined(*library, call)
            }
            _ => self.inline(call),
        };
        self.forget_freed(entry);
        self.check_effects(routine, entry, span);
        self.check_return(routine, (result, value.as_ref().map_err(|_| Stopped)?), span)?;
        value
    }

    fn matches(&self, call: &Call) -> bool {
        let types = &self.tree.types;
        let Signature { result, parameters, variadic } = types.signature(self.tree[call.routine].signature);
        let parameters = parameters.as_deref().unwrap_or_default();
        (call.arguments.len() == parameters.len() || *variadic && call.arguments.len() > parameters.len())
            && call.arguments.iter().zip(parameters).all(|((given, _), wanted)| types.passes_as(given, wanted))
            && (*call.result == Type::Void || types.passes_as(result, call.result))
    }

    pub(super) fn recursion<T>(&mut self, routine: RoutineId, span: Span) -> Flow<T> {
        self.give_up(span, calls_itself(&self.tree[routine].name))
    }

    pub(super) fn inline(&mut self, Call { routine, mut arguments, result, span }: Call) -> Flow<Value> {
        let function = &self.tree[routine];
        self.spend(self.frames.len() / 16)?;
        if self.frames.iter().any(|frame| frame.routine == routine) {
            return self.recursion(routine, span);
        }
        let Some(Definition { parameters, body, .. }) = &function.definition else {
            return self.give_up(span, no_body(&function.name));
        };
        let first_unnamed = self.unnamed.len();
        if self.tree.types.signature(function.signature).variadic {
            let unnamed = arguments.split_off(parameters.len()).into_iter();
            self.unnamed.extend(unnamed.map(|(ty, value)| Some((ty.clone(), value))).chain([None]));
        }
        self.latest = span;
        self.scope(parameters, |this| {
            this.pass(parameters, &arguments);
            this.yielding(result, span, |this, value| {
                let is_given = this.memory.reserve(1);
                // C11 5.1.2.2.3.
                if function.name == "main" && function.linkage == Linkage::External && result.word().is_some() {
                    this.memory.fill(value.first, [Term::ZERO.into(), Term::ZERO.into()]);
                }
                this.join(|this, exit| {
                    this.frames.push(Frame { routine, exit, value, is_given, first_unnamed });
                    let reaches_end = this.execute(*body);
                    this.frames.pop();
                    reaches_end
                })?;
                let is_fine = if *result == Type::Void { Term::TRUE } else { this.memory.get(is_given).defined };
                this.require(is_fine, Cause::MissingReturn, span, |_| {
                    format!("`{}` ends without returning a value", function.name)
                })
            })
        })
    }

    pub(super) fn pass(&mut self, parameters: &[LocalId], arguments: &[(&Type, Value)]) {
        for (&parameter, (_, value)) in parameters.iter().zip(arguments) {
            let count = self.local_cells(parameter).len();
            self.memory.fill(self.first_cell(parameter), value.clone().into_cells().into_iter().take(count));
        }
    }

    pub(super) fn return_with(&mut self, value: Option<ExprId>) -> Flow<()> {
        let &Frame { exit, value: result, is_given, .. } =
            self.frames.last().expect("every statement is inside a function");
        if let Some(value) = value {
            let value = self.value(value)?;
            result.set(self, value)?;
            Yield { first: is_given, count: 1 }.set(self, Term::ZERO)?;
        }
        self.jump(exit)
    }
}

pub fn calls_itself(name: &str) -> String {
    format!("`{name}` calls itself, and recursion is not supported")
}

pub fn no_body(name: &str) -> String {
    format!("`{name}` has no body, so what it does is not known: add its `source`, a contract, or `stub {name}`")
}
