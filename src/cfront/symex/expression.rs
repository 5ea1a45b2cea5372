//! Values and places of expressions.

use super::flow::{Flow, Stopped};
use super::memory::{Cell, Location, Object, Place, Scalar, Value};
use super::pointer::Pointer;
use super::{Cause, Machine};
use crate::cfront::tree::*;
use crate::cfront::types::Type;
use crate::ir::{Term, Word};
use crate::source::Span;
use std::rc::Rc;

impl Machine<'_> {
    pub(super) fn scalar(&mut self, id: ExprId) -> Flow<Scalar> {
        match self.value(id)? {
            Value::Scalar(scalar) => Ok(scalar),
            Value::Struct(_) => unreachable!("the checker keeps structs and scalars apart"),
        }
    }

    pub(super) fn integer(&mut self, id: ExprId) -> Flow<Term> {
        Ok(self.scalar(id)?.term())
    }

    pub(super) fn pointer(&mut self, id: ExprId) -> Flow<Rc<Pointer>> {
        Ok(self.scalar(id)?.pointer())
    }

    pub(super) fn value(&mut self, id: ExprId) -> Flow<Value> {
        self.nested(|this| this.evaluate(id))
    }

    /// Runs an expression whose value is not used, and so need not be determinate.
    pub(super) fn discard(&mut self, id: ExprId) -> Flow<()> {
        let Expr { kind, ty, span } = &self.unit[id];
        self.nested(|this| match *kind {
            ExprKind::Call(routine, ref arguments) => this.call(routine, arguments, *span).map(drop),
            ExprKind::Bulk(ref call) => this.bulk(call, *span),
            ExprKind::Load(place) => this.place(place).map(drop),
            ExprKind::Convert(inner) if *ty == Type::Void => this.discard(inner),
            ExprKind::Comma(first, second) => {
                this.before(|this| this.discard(first)).and_then(|()| this.discard(second))
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                this.choose(condition, then, otherwise, |this, branch| this.discard(branch))
            }
            _ => this.evaluate(id).map(drop),
        })
    }

    /// Runs something that a sequence point follows.
    fn before<T>(&mut self, first: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let start = self.now();
        let result = first(self);
        self.sequence_point(start);
        result
    }

    fn evaluate(&mut self, id: ExprId) -> Flow<Value> {
        let Expr { kind, ty, span } = &self.unit[id];
        let span = *span;
        Ok(match *kind {
            ExprKind::Constant(value) => self.terms.constant(value).into(),
            ExprKind::Load(place) => {
                let place = self.place(place)?;
                self.load(&place, ty, span)?
            }
            ExprKind::Address(place) => Value::Scalar(Pointer::at(&self.place(place)?, Term::ONE).into()),
            ExprKind::Decay(array) => self.decay(array)?,
            ExprKind::Convert(inner) => self.conversion(inner, ty, span)?,
            ExprKind::Not(condition) => {
                let condition = self.integer(condition)?;
                self.terms.not(condition).into()
            }
            ExprKind::Binary(op, left, right) => self.binary(op, left, right, span)?,
            ExprKind::Conditional(condition, then, otherwise) => self.conditional(condition, then, otherwise, ty)?,
            ExprKind::Comma(first, second) => {
                self.before(|this| this.discard(first)).and_then(|()| self.value(second))?
            }
            ExprKind::Assign { place, value } => self.assign(place, value, span)?,
            ExprKind::Update { place, op, word, value, yields_old } => {
                let (old, new) = self.update(place, op, word, value, span)?;
                Value::Scalar(if yields_old { old } else { new })
            }
            ExprKind::Call(routine, ref arguments) => {
                self.call(routine, arguments, span)?.require(self, routine, span)?
            }
            ExprKind::Bulk(Bulk { routine, .. }) => {
                self.give_up(span, format!("using the result of `{}` is not supported", self.unit[routine].name))?
            }
            ExprKind::Assert(condition) => {
                self.at_run_time(span)?;
                let start = self.now();
                let (holds, span) = (self.before(|this| this.integer(condition))?, self.unit[condition].span);
                if self.unit.skips_assertions && self.accesses.has_written(0..self.memory.len(), start) {
                    return self.give_up(span, "this has a side effect, which `NDEBUG` takes away");
                }
                self.require(holds, Cause::Assertion, span, |_| "the assertion fails".to_owned())?;
                Value::VOID
            }
            ExprKind::Quantifier { universal, variable, ref bounds, body } => {
                self.quantify(universal, variable, bounds, body, span)?.into()
            }
            ExprKind::Unsupported(ref reason) => self.give_up(span, reason)?,
            _ => unreachable!("the checker loads a place before it uses its value"),
        })
    }

    pub(super) fn place(&mut self, id: ExprId) -> Flow<Place> {
        let Expr { kind, span, .. } = &self.unit[id];
        let whole = |object| vec![Location { guard: Term::TRUE, object, offset: 0 }];
        self.nested(|this| match *kind {
            ExprKind::Global(global) => Ok(whole(Object::Global(global))),
            ExprKind::Local(local) => {
                this.at_run_time(*span)?;
                Ok(whole(Object::Stack(this.bindings[&local])))
            }
            ExprKind::Temporary(..) if this.settings.is_none() => {
                this.give_up(*span, "a literal is not supported here")
            }
            ExprKind::Temporary(local, ref values) => {
                this.initialise(local, values)?;
                Ok(whole(Object::Stack(this.bindings[&local])))
            }
            ExprKind::Member { base, offset } => {
                let mut place = this.place(base)?;
                place.iter_mut().for_each(|location| location.offset += offset);
                Ok(place)
            }
            ExprKind::Element { pointer, index } => {
                let (start, base) = (this.now(), this.pointer(pointer)?);
                let index = index.map_or(Ok(Term::ZERO), |it| this.unordered(start, *span, |this| this.integer(it)))?;
                let stride = this.stride(&this.unit[pointer].ty, *span)?;
                let targets = this.moved(&base, index, true, *span)?;
                Some(this.locate(&targets, stride)?).filter(|place| !place.is_empty()).ok_or(Stopped)
            }
            ExprKind::Unsupported(ref reason) => this.give_up(*span, reason),
            _ => unreachable!("the checker takes only places for places"),
        })
    }

    fn decay(&mut self, array: ExprId) -> Flow<Value> {
        let Expr { kind, ty, span } = &self.unit[array];
        // A global may have got its length after this use.
        let ty = if let ExprKind::Global(global) = *kind { &self.unit[global].ty.ty } else { ty };
        let &Type::Array(_, length @ 1..) = ty else {
            return self.give_up(*span, "the length of this array is not known");
        };
        let length = self.terms.constant(length as i128);
        Ok(Value::Scalar(Pointer::at(&self.place(array)?, length).into()))
    }

    fn conversion(&mut self, inner: ExprId, to: &Type, span: Span) -> Flow<Value> {
        Ok(match (&self.unit[inner].ty, to) {
            (_, Type::Void) => self.discard(inner).map(|()| Value::VOID)?,
            (_, Type::Pointer(_)) => self.value(inner)?,
            (Type::Pointer(_), _) => {
                let pointer = self.pointer(inner)?;
                self.is_not_null(&pointer, span)?.into()
            }
            _ => {
                let value = self.integer(inner)?;
                self.convert(value, to).into()
            }
        })
    }

    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Flow<Value> {
        let (start, a) = (self.now(), self.scalar(left)?);
        let b = self.unordered(start, span, |this| this.scalar(right))?;
        let ty = &self.unit[left].ty;
        Ok(match (ty.word(), self.unit[right].ty.word()) {
            (Some(word), _) => self.arithmetic(op, word, a.term(), b.term(), span)?.into(),
            (None, Some(_)) => {
                self.stride(ty, span)?;
                Value::Scalar(self.advance(&a.pointer(), op, b.term(), span)?)
            }
            (None, None) => {
                let stride = ty.pointee().map_or(1, |pointee| self.unit.structs.cells(&pointee.ty));
                self.relate(op, &a.pointer(), &b.pointer(), stride, span)?.into()
            }
        })
    }

    fn choose(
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

    fn conditional(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId, ty: &Type) -> Flow<Value> {
        let count = self.unit.structs.cells(ty);
        self.scope(&[], |this| {
            let result = this.memory.reserve(count);
            this.choose(condition, then, otherwise, |this, branch| {
                let cells = this.value(branch)?.into_cells();
                this.memory.fill(result, cells.into_iter().take(count));
                Ok(())
            })?;
            Ok(Value::from_cells(ty, this.memory.read(result, count)))
        })
    }

    fn assign(&mut self, place: ExprId, value: ExprId, span: Span) -> Flow<Value> {
        let (start, place) = (self.now(), self.place(place)?);
        let value = self.unordered(start, span, |this| this.value(value))?;
        let cells = value.clone().into_cells();
        self.before_store(&place, cells.len(), start, span);
        self.store(&place, &cells, span)?;
        Ok(value)
    }

    /// Returns the old and the new value.
    fn update(
        &mut self,
        target: ExprId,
        op: BinaryOp,
        word: Word,
        value: ExprId,
        span: Span,
    ) -> Flow<(Scalar, Scalar)> {
        let Expr { ty, span: read_at, .. } = &self.unit[target];
        let (start, place) = (self.now(), self.place(target)?);
        let old = self.load(&place, ty, *read_at)?.into_cells().remove(0).value;
        let operand = self.unordered(start, span, |this| this.integer(value))?;
        let new = if ty.word().is_some() {
            let widened = self.terms.wrap(word, old.term());
            let result = self.arithmetic(op, word, widened, operand, span)?;
            Scalar::Int(self.convert(result, ty))
        } else {
            self.stride(ty, span)?;
            self.advance(&old.pointer(), op, operand, span)?
        };
        self.before_store(&place, 1, start, span);
        self.store(&place, &[Cell::defined(new.clone())], span)?;
        Ok((old, new))
    }

    pub(super) fn initial_cells(&mut self, ty: &Type, values: &Initialiser) -> Flow<Vec<Cell>> {
        let mut cells = vec![Cell::defined(Scalar::ZERO); self.unit.structs.cells(ty)];
        self.spend(cells.len())?;
        let start = self.now();
        for &(offset, value) in values {
            let parts = self.unordered(start, self.unit[value].span, |this| this.value(value))?.into_cells();
            cells.iter_mut().skip(offset).zip(parts).for_each(|(cell, part)| *cell = part);
        }
        Ok(cells)
    }

    pub(super) fn initialise(&mut self, local: LocalId, values: &Initialiser) -> Flow<()> {
        let cells = self.initial_cells(&self.unit[local].ty.ty, values)?;
        self.memory.fill(self.first_cell(local), cells);
        Ok(())
    }
}
