//! Allocating, reading and writing objects.

use super::flow::{Flow, Stopped};
use super::memory::*;
use super::pointer::{Pointer, Target};
use super::{Cause, Machine};
use crate::cfront::read_only;
use crate::cfront::tree::{Datum, GlobalValue, LocalId};
use crate::cfront::types::Type;
use crate::ir::Term;
use crate::source::Span;

impl Machine<'_> {
    pub(super) fn bind(&mut self, local: LocalId) {
        let ty = &self.unit[local].ty.ty;
        let cells = self.unit.structs.cells(ty).max(1);
        self.operations += cells / 4;
        let object = self.memory.allocate(Owner::Local(local), ty.clone(), cells);
        self.bindings.insert(local, object);
    }

    pub(super) fn first_cell(&self, local: LocalId) -> usize {
        self.memory.allocation(self.bindings[&local]).start
    }

    /// Runs `inside` with new objects for `locals`, and then frees all that was allocated.
    pub(super) fn scope<T>(&mut self, locals: &[LocalId], inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let mark = self.memory.mark();
        let bound = locals.iter().try_for_each(|&local| self.spend(1).map(|()| self.bind(local)));
        let result = bound.and_then(|()| inside(self));
        self.memory.release(mark);
        result
    }

    pub(super) fn type_of(&self, object: Object) -> &Type {
        match object {
            Object::Stack(id) => &self.memory.allocation(id).ty,
            Object::Global(global) => &self.unit[global].ty.ty,
            Object::Unknown => &Type::Void,
        }
    }

    pub(super) fn owner_name(&self, owner: &Owner) -> String {
        match owner {
            Owner::Local(local) => self.unit[*local].name.clone(),
            Owner::Fresh(name) => name.to_string(),
        }
    }

    /// The name of a cell, such as `buffer.slot[2]`.
    pub(super) fn cell_name(&self, cell: usize) -> String {
        let Allocation { start, owner, ty, .. } = self.memory.allocation_at(cell);
        self.owner_name(owner) + &self.unit.structs.cell(ty, cell - start).1
    }

    /// The index in memory, unless the object is a global.
    pub(super) fn address(&self, location: Location) -> Option<usize> {
        let Object::Stack(id) = location.object else { return None };
        Some(self.memory.allocation(id).start + location.offset)
    }

    pub(super) fn cells_at(&mut self, location: Location, count: usize, span: Span) -> Flow<Vec<Cell>> {
        self.spend(count)?;
        if let Some(start) = self.address(location) {
            (start..start + count).for_each(|cell| self.note_read(cell, location.guard));
            return Ok(self.memory.read(start, count));
        }
        let Object::Global(id) = location.object else { unreachable!("no place lies in an unknown object") };
        let global = &self.unit[id];
        if !global.ty.constant || !matches!(global.value, GlobalValue::Cells(_) | GlobalValue::Unsupported(_)) {
            self.at_run_time(span)?;
        }
        let reason = match &global.value {
            _ if global.ty.volatile || self.unit.structs.has_volatile(&global.ty.ty) => {
                format!("`{}` is `volatile`, so its value is not known; make it an input", global.name)
            }
            GlobalValue::Undefined => {
                format!("`{}` is `extern` and not defined, so its value is not known", global.name)
            }
            GlobalValue::Unsupported(reason) => format!("the value of `{}` is not known: {reason}", global.name),
            GlobalValue::Zero => return Ok(vec![Cell::defined(Scalar::ZERO); count]),
            GlobalValue::Cells(cells) => {
                return Ok(cells[location.offset..][..count]
                    .iter()
                    .map(|&it| Cell::defined(self.scalar_of(it)))
                    .collect());
            }
        };
        self.exclude(location.guard, span, |_| reason)?;
        Ok(vec![Cell::defined(Scalar::ZERO); count])
    }

    fn scalar_of(&mut self, datum: Datum) -> Scalar {
        match datum {
            Datum::Int(value) => Scalar::Int(self.terms.constant(value)),
            Datum::Address { global, base, length, index } => {
                let (length, index) = (self.terms.constant(length), self.terms.constant(index));
                Pointer::to(Target { guard: Term::TRUE, object: Object::Global(global), base, length, index }).into()
            }
        }
    }

    pub(super) fn datum(&self, value: &Scalar) -> Datum {
        match (value, &value.pointer().targets[..]) {
            (Scalar::Int(term), _) => Datum::Int(self.known(*term)),
            (_, &[Target { object: Object::Global(global), base, length, index, .. }]) => {
                Datum::Address { global, base, length: self.known(length), index: self.known(index) }
            }
            _ => Datum::Int(0),
        }
    }

    /// The cells at `place`, whether or not they are initialised.
    pub(super) fn fetch(&mut self, place: &Place, count: usize, span: Span) -> Flow<Vec<Cell>> {
        let (&last, others) = place.split_last().ok_or(Stopped)?;
        let mut cells = self.cells_at(last, count, span)?;
        for &location in others.iter().rev() {
            for (cell, value) in self.cells_at(location, count, span)?.iter().zip(&mut cells) {
                *value = Cell::select(self.terms, location.guard, cell, value);
            }
        }
        Ok(cells)
    }

    /// A struct may be copied with uninitialised members; a scalar may not be read so.
    pub(super) fn load(&mut self, place: &Place, ty: &Type, span: Span) -> Flow<Value> {
        let cells = self.fetch(place, self.unit.structs.cells(ty), span)?;
        if !ty.is_aggregate() {
            self.require(cells[0].defined, Cause::Uninitialised, span, |this| match this.address(place[0]) {
                Some(cell) if place.len() == 1 => {
                    format!("`{}` is read before it is initialised", this.cell_name(cell))
                }
                _ => "this is read before it is initialised".to_owned(),
            })?;
        }
        Ok(Value::from_cells(ty, cells))
    }

    pub(super) fn store(&mut self, place: &Place, cells: &[Cell], span: Span) -> Flow<()> {
        for &location in place {
            let guard = if place.len() == 1 { Term::TRUE } else { location.guard };
            self.store_if(Location { guard, ..location }, cells, span)?;
        }
        Ok(())
    }

    /// Writes only if the location's guard holds.
    pub(super) fn store_if(&mut self, location: Location, cells: &[Cell], span: Span) -> Flow<()> {
        self.at_run_time(span)?;
        self.spend(cells.len())?;
        let forbidden = match location.object {
            Object::Global(global) => Some(ReadOnly::Global(global)),
            Object::Stack(id) => match self.memory.allocation(id).owner {
                Owner::Local(local) if self.unit[local].is_input => Some(ReadOnly::Input(local)),
                Owner::Local(local) if self.unit[local].ty.constant => {
                    return self.exclude(location.guard, span, |this| {
                        format!("this changes `{}`, which is `const`", this.unit[local].name)
                    });
                }
                _ => None,
            },
            Object::Unknown => None,
        };
        if let Some(target) = forbidden {
            self.forbidden_writes.push((target, span));
            let elsewhere = self.terms.not(location.guard);
            return self
                .require(elsewhere, Cause::Other, span, |this| read_only::error(this.unit, target, span).message);
        }
        let start = self.address(location).expect("what can be written is on the stack");
        for (cell, value) in (start..).zip(cells) {
            self.require_assignable(cell, location.guard, span)?;
            if cell < self.variables {
                let holds = self.terms.implies(location.guard, value.defined);
                self.require(holds, Cause::Uninitialised, span, |this| {
                    format!("this copies an uninitialised value to `{}`", this.cell_name(cell))
                })?;
            }
            self.note_write(cell, location.guard);
            let value = match location.guard {
                Term::TRUE => value.clone(),
                guard => Cell::select(self.terms, guard, value, self.memory.get(cell)),
            };
            self.memory.set(cell, value);
        }
        Ok(())
    }
}
