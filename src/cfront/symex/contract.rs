//! Function contracts: proved of a function's body, and used in its place by callers.

use super::call::Returned;
use super::flow::Flow;
use super::memory::{Cell, Object, Owner, Scalar, Value};
use super::pointer::{self, Pointer};
use super::{Cause, Machine};
use crate::cfront::limits::MAX_OBJECT_CELLS;
use crate::cfront::tree::*;
use crate::cfront::types::Type;
use crate::cfront::{Event, Origin};
use crate::ir::Term;
use crate::source::Span;
use std::sync::Arc;

impl Machine<'_> {
    /// An arbitrary value for each cell of a `ty`.
    fn arbitrary(&mut self, ty: &Type, name: &str) -> Flow<Vec<Cell>> {
        let count = self.unit.structs.cells(ty);
        self.spend(count)?;
        let cells = (0..count).map(|offset| {
            let (ty, path) = self.unit.structs.cell(ty, offset);
            Cell::defined(self.any(ty, format!("{name}{path}")))
        });
        Ok(cells.collect())
    }

    fn any(&mut self, ty: &Type, name: String) -> Scalar {
        match ty.word() {
            Some(word) => {
                let var = self.terms.new_var(word);
                self.events.push(Event::Choose { var, name, origin: Origin::Annotation, reached: self.path.guard() });
                Scalar::Int(self.terms.var(var))
            }
            None if ty.pointee().is_some() => Pointer::unknown().into(),
            None => Scalar::ZERO,
        }
    }

    /// An arbitrary value for a cell, which is as initialised as it was.
    pub(super) fn havoc(&mut self, cell: usize, cause: &str) -> Cell {
        let allocation = self.memory.allocation_at(cell);
        let ty = self.unit.structs.cell(&allocation.ty, cell - allocation.start).0.clone();
        Cell {
            value: self.any(&ty, format!("{cause}.{}", self.cell_name(cell))),
            defined: self.memory.get(cell).defined,
        }
    }

    pub(super) fn enforce(&mut self, routine: RoutineId) -> Flow<()> {
        let Routine { name, span, contract, .. } = &self.unit[routine];
        let contract = contract.as_ref().expect("the function is annotated");
        if self.at_run_time(*span)?.recursive.contains(&routine) {
            return self.recursion(routine, *span);
        }
        contract.locals.iter().chain(&contract.parameters).for_each(|&local| self.bind(local));
        for &parameter in &contract.parameters {
            let cells = self.arbitrary(&self.unit[parameter].ty.ty, &self.unit[parameter].name)?;
            self.memory.fill(self.first_cell(parameter), cells);
        }
        let first_fresh = self.memory.len();
        // Making these objects first lets an earlier clause compare the pointers with null.
        let (simple, others): (Vec<Requirement>, Vec<_>) = contract.requires.iter().partition(|requirement| {
            matches!(**requirement, Requirement::Fresh { pointer, bytes, .. }
                if matches!(self.unit[pointer].kind, ExprKind::Local(_)) && super::constant(self.unit, bytes).is_ok())
        });
        for requirement in simple.into_iter().chain(others) {
            match requirement {
                Requirement::Holds(condition) => self.annotation(false, |this| this.assume_all(&[condition]))?,
                Requirement::Fresh { pointer, bytes, span } => self.allocate_fresh(pointer, bytes, span)?,
            }
        }
        let assignable = self.targets(&contract.assigns)?;
        let assignable = self.cells_of(&assignable);
        self.annotation(false, |this| this.execute_all(&contract.snapshots))?;
        let values = contract.parameters.iter().map(|&parameter| self.value_of(parameter)).collect();
        let returned = self.assigning(Some(assignable), "the function", |this| this.inline(routine, values, *span))?;
        let result = returned.require(self, routine, *span)?.into_cells();
        let kept = result.iter().cloned().chain(self.memory.read(first_fresh, self.memory.len() - first_fresh));
        let defined = self.terms.conjunction(kept.map(|cell| cell.defined));
        self.require(defined, Cause::Uninitialised, *span, |_| {
            format!("`{name}` hands an uninitialised member to its caller")
        })?;
        self.memory.fill(self.first_cell(contract.result), result);
        self.annotation(false, |this| {
            this.conditions(&contract.ensures, |this, holds, span| {
                this.require(holds, Cause::Annotation, span, |_| format!("the postcondition of `{name}` fails"))
            })
        })
    }

    fn value_of(&self, local: LocalId) -> Value {
        let ty = &self.unit[local].ty.ty;
        Value::from_cells(ty, self.memory.read(self.first_cell(local), self.unit.structs.cells(ty)))
    }

    fn allocate_fresh(&mut self, pointer: ExprId, bytes: ExprId, span: Span) -> Flow<()> {
        let ty = &self.unit[pointer].ty;
        let (place, count) =
            self.annotation(false, |this| Ok((this.place(pointer)?, this.elements(ty, bytes, span)?)))?;
        let ([holder], Some(pointee)) = (&place[..], ty.pointee()) else {
            return self.give_up(span, "`__CPROVER_is_fresh` is supported only on one known pointer");
        };
        let Some(holder) = self.address(*holder) else {
            return self.give_up(span, "`__CPROVER_is_fresh` is not supported on a global");
        };
        let capacity = self.cap(count, 0, span, "the length of this object")?;
        let array = Type::Array(Arc::new(pointee.ty.clone()), capacity.clamp(1, MAX_OBJECT_CELLS as i128 + 1) as usize);
        if self.unit.structs.cells(&array) > MAX_OBJECT_CELLS {
            return self.give_up(span, format!("this object is over the limit of {MAX_OBJECT_CELLS} scalars"));
        }
        let name = self.cell_name(holder);
        let cells = self.arbitrary(&array, &name)?;
        let id = self.memory.allocate(Owner::Fresh(name.into()), array, cells.len());
        self.memory.fill(self.memory.allocation(id).start, cells);
        let length = self.terms.clamp(count, 0, capacity);
        let target =
            pointer::Target { guard: Term::TRUE, object: Object::Stack(id), base: 0, length, index: Term::ZERO };
        self.memory.set(holder, Cell::defined(Pointer::to(target).into()));
        Ok(())
    }

    pub(super) fn call_annotated(
        &mut self,
        routine: RoutineId,
        contract: &Contract,
        values: Vec<Value>,
        span: Span,
    ) -> Flow<Returned> {
        if self.at_run_time(span)?.recursive.contains(&routine) {
            return self.recursion(routine, span);
        }
        let locals: Vec<LocalId> = contract.locals.iter().chain(&contract.parameters).copied().collect();
        self.scope(&locals, |this| {
            this.pass(&contract.parameters, values.clone());
            let mut initialised = this.annotation(false, |this| this.check_requirements(routine, contract, span))?;
            if !this.uses_annotations() {
                return this.inline(routine, values, span);
            }
            let assignable = this.targets(&contract.assigns)?;
            this.annotation(false, |this| this.execute_all(&contract.snapshots))?;
            // The contract was proved on initialised objects. For others, only the body knows what it reads and sets.
            initialised &= values.iter().cloned().flat_map(Value::into_cells).all(|cell| cell.defined == Term::TRUE);
            if !initialised {
                this.inline(routine, values, span)?;
            }
            let name = &this.unit[routine].name;
            for location in assignable {
                let cell = this.address(location).map_or(Cell::UNDEFINED, |cell| this.havoc(cell, name));
                this.store_if(location, &[cell], span)?;
            }
            let result = this.arbitrary(&this.unit[contract.result].ty.ty, &format!("{name}.result"))?;
            this.memory.fill(this.first_cell(contract.result), result);
            this.annotation(true, |this| this.assume_all(&contract.ensures))?;
            Ok(Returned { value: this.value_of(contract.result), present: Term::TRUE })
        })
    }

    /// Returns whether the objects that the function gets are certainly initialised.
    fn check_requirements(&mut self, routine: RoutineId, contract: &Contract, call: Span) -> Flow<bool> {
        let name = &self.unit[routine].name;
        let (mut claims, mut initialised) = (Vec::new(), true);
        for (index, &requirement) in contract.requires.iter().enumerate() {
            let fails = |trouble: &str| match contract.requires.len() {
                1 => format!("this call breaks the precondition of `{name}`{trouble}"),
                _ => format!("this call breaks precondition {} of `{name}`{trouble}", index + 1),
            };
            let (place, bytes, span) = match requirement {
                Requirement::Fresh { pointer, bytes, span } => (pointer, bytes, span),
                Requirement::Holds(condition) => {
                    let holds = self.integer(condition)?;
                    self.require(holds, Cause::Annotation, call, |_| fails(""))?;
                    continue;
                }
            };
            let ty = &self.unit[place].ty;
            let (place, count, stride) = (self.place(place)?, self.elements(ty, bytes, span)?, self.stride(ty, span)?);
            let pointer = self.load(&place, ty, call)?.into_cells().remove(0).value.pointer();
            let not_null = self.is_not_null(&pointer, call)?;
            self.require(not_null, Cause::Annotation, call, |_| fails(": the pointer is null"))?;
            for target in self.live_targets(&pointer, call)? {
                let (claim, fits) = self.stretch(target, count, stride);
                self.require(fits, Cause::Annotation, call, |_| fails(": the object is too small"))?;
                let separate = self.separate(&claim, &claims);
                self.require(separate, Cause::Annotation, call, |_| {
                    fails(": the object overlaps another that must be separate")
                })?;
                for location in self.slice(target, Some(count), stride)? {
                    initialised &= self.cells_at(location, 1, call)?[0].defined == Term::TRUE;
                }
                claims.push(claim);
            }
        }
        Ok(initialised)
    }
}
