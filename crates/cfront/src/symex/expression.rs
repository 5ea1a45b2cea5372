//! The values of expressions.

use super::flow::Flow;
use super::place::Place;
use super::pointer::{Object, Pointer};
use super::value::{Cell, Scalar, Value};
use super::{Cause, Machine};
use crate::tree::*;
use crate::types::Type;
use cagen_ir::{Binary, Term};
use cagen_source::Span;
use std::rc::Rc;

impl<'a> Machine<'a> {
    pub(super) fn scalar(&mut self, id: ExprId) -> Flow<Scalar> {
        Ok(self.value(id)?.into_scalar())
    }

    pub(super) fn integer(&mut self, id: ExprId) -> Flow<Term> {
        Ok(self.scalar(id)?.term())
    }

    pub(super) fn pointer(&mut self, id: ExprId) -> Flow<Rc<Pointer>> {
        Ok(self.scalar(id)?.pointer(self.terms))
    }

    pub(super) fn value(&mut self, id: ExprId) -> Flow<Value> {
        let mut value = self.nested(|this| this.evaluate(id))?;
        if let (Value::Scalar(Scalar::Int(number)), Some(_)) = (&mut value, self.tree[id].ty.word()) {
            *number = self.settled(*number);
        }
        self.probe(id, if let Value::Scalar(Scalar::Int(number)) = value { number } else { Term::ZERO });
        Ok(value)
    }

    /// Evaluates operands that C does not order.
    pub(super) fn operands(&mut self, operands: &[ExprId], span: Span) -> Flow<Vec<Value>> {
        let start = self.now();
        operands.iter().map(|&operand| self.unordered(start, span, |this| this.value(operand))).collect()
    }

    /// Runs an expression whose value is not used, and so need not be determinate.
    pub(super) fn discard(&mut self, id: ExprId) -> Flow<()> {
        let Expr { kind, ty, span } = &self.tree[id];
        self.probe(id, Term::ZERO);
        self.nested(|this| match *kind {
            ExprKind::Call(callee, ref arguments) => this.call(callee, arguments, &Type::Void, *span).map(drop),
            ExprKind::Load(place) => this.place(place).map(drop),
            ExprKind::Convert(inner, _) if *ty == Type::Void => this.discard(inner),
            ExprKind::Comma(first, second) => {
                this.before(|this| this.discard(first)).and_then(|()| this.discard(second))
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                this.branch(condition, then, otherwise, |this, branch| this.discard(branch))
            }
            _ => this.evaluate(id).map(drop),
        })
    }

    /// Runs something that a sequence point follows.
    pub(super) fn before<T>(&mut self, first: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let start = self.now();
        let result = first(self);
        self.sequence_point(start);
        result
    }

    fn evaluate(&mut self, id: ExprId) -> Flow<Value> {
        let Expr { kind, ty, span } = &self.tree[id];
        let span = *span;
        Ok(match *kind {
            ExprKind::Constant(value) => self.terms.constant(value).into(),
            ExprKind::Function(routine) => Pointer::to(Object::Function(routine)).into(),
            ExprKind::Load(source) => match &self.tree[source].kind {
                // gcc takes a compound literal for its initialiser.
                ExprKind::Temporary(_, values) if self.settings.is_none() => self.literal(ty, values, span)?,
                _ => {
                    let place = self.place(source)?;
                    self.load_from(source, &place)?
                }
            },
            ExprKind::Address(object) => {
                let place = self.place(object)?;
                self.pointer_at(&place, self.tree.types.size(&self.tree[object].ty)).into()
            }
            ExprKind::Decay(array) => {
                let place = self.place(array)?;
                self.decayed(array, &place)?.into()
            }
            ExprKind::Convert(inner, how) => self.conversion(inner, ty, how, span)?,
            ExprKind::Not(condition) => {
                let condition = self.integer(condition)?;
                self.terms.not(condition).into()
            }
            ExprKind::Negate(number) => {
                let number = self.integer(number)?;
                self.terms.float_negate(number).into()
            }
            ExprKind::Binary(op, left, right) => {
                if let Some(bits) = self.misalignment(op, left, right, span)? {
                    return Ok(bits.into());
                }
                let (start, a) = (self.now(), self.scalar(left)?);
                let b = self.unordered(start, span, |this| this.scalar(right))?;
                Value::Scalar(
                    self.folding(id, |this| {
                        this.binary(op, (&this.tree[left].ty, a), (&this.tree[right].ty, b), span)
                    })?,
                )
            }
            ExprKind::Conditional(condition, then, otherwise) => self.yielding(ty, span, |this, result| {
                this.branch(condition, then, otherwise, |this, it| {
                    this.value(it).and_then(|value| result.set(this, value))
                })
            })?,
            ExprKind::Comma(first, second) => {
                self.before(|this| this.discard(first)).and_then(|()| self.value(second))?
            }
            ExprKind::Assign { place, value } => self.assign(place, value, span)?,
            ExprKind::Update { place, op, ref operand, value, yields_old } => {
                let (old, new) = self.update(place, op, operand, value, span)?;
                Value::Scalar(if yields_old { old } else { new })
            }
            ExprKind::Call(callee, ref arguments) => self.call(callee, arguments, ty, span)?,
            ExprKind::Statement(statement, result) => self.statement_expression(statement, result, span)?,
            ExprKind::Intrinsic(intrinsic, ref operands) => self.intrinsic(intrinsic, operands, ty, span)?,
            ExprKind::Assert { condition, is_optional } => self.assertion(condition, is_optional)?,
            ExprKind::Quantifier { universal, variable, ref bounds, body } => {
                self.quantify(universal, variable, bounds, body, span)?.into()
            }
            ExprKind::Unsupported(ref reason) => self.give_up(span, reason)?,
            _ => unreachable!("the checker loads a place before it uses its value"),
        })
    }

    fn load_from(&mut self, source: ExprId, place: &Place) -> Flow<Value> {
        let Expr { kind, ty, span } = &self.tree[source];
        Ok(match (self.load(place, ty, *span)?, kind) {
            (Value::Scalar(value), &ExprKind::Local(local)) => Value::Scalar(self.based_on(local, value)),
            (value, _) => value,
        })
    }

    fn assertion(&mut self, condition: ExprId, is_optional: bool) -> Flow<Value> {
        let (start, span) = (self.now(), self.tree[condition].span);
        self.at_run_time(span)?;
        let holds = self.before(|this| this.integer(condition))?;
        if is_optional && self.accesses.has_written(0..self.memory.len(), start) {
            return self.give_up(span, "this has a side effect, and a build need not evaluate the assertion");
        }
        self.require(holds, Cause::Assertion, span, |_| "the assertion fails".to_owned())?;
        Ok(Value::VOID)
    }

    fn statement_expression(&mut self, statement: StmtId, result: Option<LocalId>, span: Span) -> Flow<Value> {
        self.at_run_time(span)?;
        let start = self.now();
        self.accesses.readers += 1;
        let reaches_end = self.before(|this| this.execute(statement));
        self.accesses.readers -= 1;
        self.forget_freed(start);
        reaches_end?;
        Ok(result.map_or(Value::VOID, |local| Value::from_cells(&self.tree[local].ty.ty, self.local_cells(local))))
    }

    fn conversion(&mut self, inner: ExprId, to: &Type, how: Conversion, span: Span) -> Flow<Value> {
        let from = &self.tree[inner].ty;
        Ok(match (from, to) {
            (_, Type::Void) => self.discard(inner).map(|()| Value::VOID)?,
            (Type::Pointer(from), Type::Pointer(to)) => match self.scalar(inner)? {
                Scalar::Pointer(pointer) if how == Conversion::Cast || from.ty != to.ty => {
                    self.view(&pointer, &to.ty).into()
                }
                same => Value::Scalar(same),
            },
            (_, Type::Pointer(to)) => {
                if let Some(pointer) = self.round_trip(inner, &to.ty, span)? {
                    return Ok(Value::Scalar(pointer));
                }
                let address = self.integer(inner)?;
                self.terms.wrap(self.tree.types.address(), address).into()
            }
            (Type::Pointer(_), Type::Int(integer)) => {
                let pointer = self.scalar(inner)?;
                let (address, is_hidden) = self.address_of(&pointer);
                self.exclude(is_hidden, span, |_| super::address::NO_NUMBER.to_owned())?;
                // gcc extends the sign.
                let address = self.terms.wrap(cagen_ir::Word { signed: true, ..self.tree.types.address() }, address);
                self.terms.wrap(integer.word, address).into()
            }
            (Type::Pointer(_), _) => {
                let pointer = self.pointer(inner)?;
                self.is_not_null(&pointer, span)?.into()
            }
            _ => {
                let value = self.integer(inner)?;
                self.convert(value, from, to, how, span)?.into()
            }
        })
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        (ty, a): (&Type, Scalar),
        (other, b): (&Type, Scalar),
        span: Span,
    ) -> Flow<Scalar> {
        Ok(Scalar::Int(match (ty, other) {
            (Type::Pointer(_), Type::Pointer(_)) => {
                let size = if op == BinaryOp::Sub { self.stride(ty, span)? } else { 1 };
                self.relate(op, &a.pointer(self.terms), &b.pointer(self.terms), size, span)?
            }
            (Type::Pointer(_), _) => {
                return self.advance(
                    &a,
                    ty,
                    if op == BinaryOp::Sub { Binary::Sub } else { Binary::Add },
                    b.term(),
                    span,
                );
            }
            _ => self.arithmetic(op, ty, a.term(), b.term(), span)?,
        }))
    }

    fn branch(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
        run: impl Fn(&mut Self, ExprId) -> Flow<()>,
    ) -> Flow<()> {
        match self.before(|this| this.integer(condition))? {
            Term::TRUE => run(self, then),
            Term::FALSE => run(self, otherwise),
            condition => self.join(|this, end| {
                this.fork(condition, end, |this| run(this, then))?;
                run(this, otherwise)
            }),
        }
    }

    /// The value that the branches of `compute` leave in its result.
    pub(super) fn yielding(
        &mut self,
        ty: &Type,
        span: Span,
        compute: impl FnOnce(&mut Self, Yield) -> Flow<()>,
    ) -> Flow<Value> {
        let count = if ty.is_aggregate() { self.slots(ty, None, span)?.len() } else { usize::from(*ty != Type::Void) };
        self.scope(&[], |this| {
            let first = this.memory.reserve(count);
            compute(this, Yield { first, count })?;
            Ok(Value::from_cells(ty, this.memory.read(first, count)))
        })
    }

    fn assign(&mut self, target: ExprId, value: ExprId, span: Span) -> Flow<Value> {
        let (start, place, ty) = (self.now(), self.place(target)?, &self.tree[target].ty);
        let value = self.unordered(start, span, |this| this.value(value))?;
        self.before_store(&place, ty, start, span);
        self.store(&place, ty, value.clone(), span)?;
        Ok(value)
    }

    /// Returns the old and the new value.
    fn update(
        &mut self,
        target: ExprId,
        op: BinaryOp,
        operand: &Type,
        value: ExprId,
        span: Span,
    ) -> Flow<(Scalar, Scalar)> {
        let (start, place, ty) = (self.now(), self.place(target)?, &self.tree[target].ty);
        let old = self.load_from(target, &place)?.into_scalar();
        let right = (&self.tree[value].ty, self.unordered(start, span, |this| this.scalar(value))?);
        let new = if ty.is_arithmetic() {
            let old = if ty.word().is_some() { self.settled(old.term()) } else { old.term() };
            let left = Scalar::Int(self.convert(old, ty, operand, Conversion::Usual, span)?);
            let result = self.binary(op, (operand, left), right, span)?.term();
            Scalar::Int(self.convert(result, operand, ty, Conversion::Assignment, span)?)
        } else {
            self.binary(op, (ty, old.clone()), right, span)?
        };
        self.before_store(&place, ty, start, span);
        self.store(&place, ty, Value::Scalar(new.clone()), span)?;
        Ok((old, new))
    }
}

/// Cells that take a value, so that it is merged like any other where branches join.
#[derive(Clone, Copy)]
pub struct Yield {
    pub first: usize,
    pub count: usize,
}

impl Yield {
    pub(super) fn set(self, machine: &mut Machine, value: impl Into<Value>) -> Flow<()> {
        let cells: Vec<Cell> = value.into().into_cells();
        machine.memory.fill(self.first, cells.into_iter().take(self.count));
        Ok(())
    }
}
