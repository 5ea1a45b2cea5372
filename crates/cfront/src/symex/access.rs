//! Reading and writing objects.

use super::flow::{Flow, Stopped};
use super::memory::Owner;
use super::object::Cells;
use super::place::{Location, Place};
use super::pointer::Object;
use super::promise::Via;
use super::value::{Cell, Scalar, Value};
use super::{Cause, Machine};
use crate::read_only::input_error;
use crate::tree::{GlobalId, GlobalValue, Storage};
use crate::types::{Kind, Slot, Type, slots_in};
use crate::{Lvalue, Origin, Scope};
use cagen_declaration::Role;
use cagen_ir::Term;
use cagen_source::Span;
use std::ops::Range;

impl Machine<'_> {
    /// The object's cells, and which of them `wanted` overlap. Absent if the runs that get there are given up.
    fn reach(
        &mut self,
        location: Location,
        wanted: &[Slot],
        volatile: bool,
        span: Span,
    ) -> Flow<Option<(Cells, Range<usize>)>> {
        self.spend(wanted.len())?;
        let bits = location.offset..location.offset + wanted.last().map_or(0, |last| last.end());
        let found = self.cells(location.object).and_then(|(first, slots)| {
            let range = slots_in(&slots, bits);
            if let Object::Global(global) = location.object
                && let (GlobalValue::Undefined, name) = (&self.tree[global].value, &self.tree[global].name)
                && !volatile
                && !slots[range.clone()].iter().all(|slot| slot.volatile || slot.kind == Kind::Padding)
            {
                return Err(no_definition(name));
            }
            Ok(((first, slots), range))
        });
        found.map(Some).or_else(|reason| self.exclude(location.guard, span, |_| reason).map(|()| None))
    }

    /// The cells of the slots `wanted` at one location, whether or not they are initialised.
    fn read(&mut self, location: Location, wanted: &[Slot], volatile: bool, span: Span) -> Flow<Vec<Cell>> {
        let global = if let Object::Global(global) = location.object { Some(global) } else { None };
        let is_constant = global.is_some_and(|global| self.tree[global].is_constant());
        let is_literal = global.is_some_and(|global| self.tree[global].storage == Storage::Literal);
        if !is_constant && !is_literal
            || volatile
            || global.is_some_and(|it| matches!(self.tree[it].value, GlobalValue::Undefined))
        {
            self.at_run_time(span)?;
        }
        if let Object::Device(address) = location.object
            && (volatile || wanted.iter().any(|slot| slot.volatile))
        {
            let address = self.terms.value(address).map(|address| address + i128::from(location.offset / 8));
            let read = |slot: &Slot| {
                let address = address.map(|it| format!("{:#x}", it + i128::from(slot.offset / 8)));
                let is_whole = (location.offset + slot.offset).is_multiple_of(8) && [8, 16, 32].contains(&slot.bits);
                let place = address.as_ref().filter(|_| is_whole).map(|it| format!("*(char *){it}"));
                let origin = Origin::Volatile(place.map(|text| Lvalue { text, scope: Scope::Device }));
                self.any(*slot, format!("*{}", address.as_deref().unwrap_or("(register)")), origin, location.guard)
            };
            return Ok(wanted.iter().map(read).collect());
        }
        let Some(((first, slots), range)) = self.reach(location, wanted, volatile, span)? else {
            return Ok(vec![Term::ZERO.into(); wanted.len()]);
        };
        let mut cells = Vec::with_capacity(range.len());
        for index in range.clone() {
            let slot = slots[index];
            cells.push(match global.filter(|_| volatile || slot.volatile) {
                Some(global) if self.is_unsteady(global, index, span)? => {
                    let origin = Origin::Volatile(self.tree.lvalue(global, slot));
                    self.any(slot, self.tree.slot_name(global, slot), origin, location.guard)
                }
                _ => {
                    if !is_constant {
                        self.note_read(first + index, location.guard, location.via);
                    }
                    self.memory.get(first + index).given(self.terms, location.guard)
                }
            });
        }
        self.transcribe((&slots[range], 0), &cells, (wanted, location.offset), &[], location.guard, span)
    }

    /// Whether a `volatile` read of this cell is arbitrary.
    fn is_unsteady(&mut self, global: GlobalId, index: usize, span: Span) -> Flow<bool> {
        self.note(|footprint| footprint.volatile.insert(global));
        let is_steady = self.at_run_time(span)?.environment.steady.contains(&(global, index));
        Ok(!is_steady && !matches!(self.tree[global].storage, Storage::Variable(_)))
    }

    /// The cells of the slots `wanted` at `place`, whether or not they are initialised.
    pub(super) fn fetch(&mut self, place: &Place, wanted: &[Slot], span: Span) -> Flow<Vec<Cell>> {
        match place.locations[..] {
            [] => Err(Stopped),
            [only] => self.read(only, wanted, place.volatile, span),
            ref locations => {
                let read = |&location: &Location| self.read(location, wanted, place.volatile, span);
                let rows: Vec<Vec<Cell>> = locations.iter().map(read).collect::<Flow<_>>()?;
                let guards: Vec<Term> = locations.iter().map(|location| location.guard).collect();
                let column = |index: usize| rows.iter().map(|row| row[index].clone()).collect();
                Ok((0..wanted.len()).map(|index| Cell::among(self.terms, &guards, column(index))).collect())
            }
        }
    }

    /// A struct may be copied with uninitialised members, and its padding is lost. A scalar may not be read so.
    pub(super) fn load(&mut self, place: &Place, ty: &Type, span: Span) -> Flow<Value> {
        let slots = self.slots(ty, place.width, span)?;
        let mut cells = self.fetch(place, &slots, span)?;
        if ty.is_aggregate() {
            let kept = |(slot, cell): (&Slot, Cell)| if slot.kind == Kind::Padding { Cell::UNDEFINED } else { cell };
            return Ok(Value::Record(slots.iter().zip(cells).map(kept).collect()));
        }
        self.check_stored_type(place, ty, span)?;
        let cell = cells.pop().ok_or(Stopped)?;
        if cell.defined != Term::TRUE {
            self.require_initialised(place, ty, cell.defined, span)?;
        }
        Ok(match ty {
            Type::Pointer(_) => Value::Scalar(cell.value),
            _ => self.number_in(&cell, Term::TRUE, span)?.into(),
        })
    }

    fn require_initialised(&mut self, place: &Place, ty: &Type, defined: Term, span: Span) -> Flow<()> {
        let (cells, missing) = (self.cells_of(place, ty), self.terms.not(defined));
        let is_open = |slot: Slot| slot.kind == Kind::Padding || slot.is_pointer() && ty.pointee().is_none();
        let open: Vec<Term> = cells.iter().filter(|(cell, _)| is_open(self.slot_of(*cell))).map(|it| it.1).collect();
        let open = self.terms.disjunction(open);
        let open = self.terms.and(open, missing);
        self.exclude(open, span, |_| "this reads padding or a part of a pointer, whose value is not known".to_owned())?;
        for &(cell, guard) in &cells {
            if let Owner::Global(global) = self.memory.allocation_at(cell).owner
                && let Some(section) = &self.tree[global].unloaded_section
            {
                let is_read = self.terms.and(guard, missing);
                self.exclude(is_read, span, |this| {
                    let name = this.cell_name(cell);
                    format!("`{name}` is read before it is written, and start-up code may not initialise `{section}`")
                })?;
            }
        }
        self.require(defined, Cause::Uninitialised, span, |this| match cells[..] {
            [(cell, _)] => format!("`{}` is read before it is initialised", this.cell_name(cell)),
            _ => "this is read before it is initialised".to_owned(),
        })
    }

    pub(super) fn store(&mut self, place: &Place, ty: &Type, value: Value, span: Span) -> Flow<()> {
        let (slots, cells) = (self.slots(ty, place.width, span)?, value.into_cells());
        let stored_as = self.stored_type(place, ty);
        place
            .locations
            .iter()
            .try_for_each(|&location| self.write(location, place.volatile, &slots, &cells, stored_as, span))
    }

    /// Writes only if the location's guard holds.
    pub(super) fn write(
        &mut self,
        location: Location,
        volatile: bool,
        from: &[Slot],
        cells: &[Cell],
        stored_as: Term,
        span: Span,
    ) -> Flow<()> {
        self.at_run_time(span)?;
        if matches!(location.object, Object::Device(_)) && (volatile || from.iter().any(|slot| slot.volatile)) {
            return self.write_register(location.guard, from, cells, span);
        }
        let Some(((first, slots), range)) = self.reach(location, from, volatile, span)? else { return Ok(()) };
        if matches!(location.object, Object::Global(it) if matches!(self.tree[it].value, GlobalValue::Undefined)) {
            self.write_register(location.guard, from, cells, span)?;
        }
        let (to, start) = (&slots[range.clone()], first + range.start);
        let old = self.memory.read(start, to.len());
        let new = self.transcribe((from, location.offset), cells, (to, 0), &old, location.guard, span)?;
        for ((cell, slot), value) in (start..).zip(to).zip(new) {
            let stored_as = if slot.in_union { stored_as } else { Term::ZERO };
            if self.may_write(cell, location.guard, span)? {
                self.put(cell, Cell { stored_as, ..value }, location.guard, location.via, span)?;
            }
        }
        Ok(())
    }

    /// Gives up the runs that store the address of a variable there: from then on, DMA may change it at any time.
    fn write_register(&mut self, guard: Term, from: &[Slot], cells: &[Cell], span: Span) -> Flow<()> {
        for (slot, cell) in from.iter().zip(cells) {
            let (Scalar::Pointer(pointer), false) = (&cell.value, slot.kind == Kind::Pointer { to_const: true }) else {
                continue;
            };
            for target in &pointer.targets {
                match target.extent.object {
                    Object::Global(global) if self.tree[global].is_constant() => {}
                    Object::Global(_) | Object::Stack(_) => {
                        let is_stored = self.terms.and(guard, target.guard);
                        let reason = "hardware that gets the address of a variable may change it at any time";
                        self.exclude(is_stored, span, |_| reason.to_owned())?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Fails the runs with `guard` if the cell is read-only.
    pub(super) fn may_write(&mut self, cell: usize, guard: Term, span: Span) -> Flow<bool> {
        if self.is_writable(cell) {
            return Ok(true);
        }
        let (allocation, elsewhere) = (self.memory.allocation_at(cell), self.terms.not(guard));
        let name = self.object_name(allocation);
        let message = match allocation.owner {
            Owner::Global(global) if self.tree[global].storage == Storage::Variable(Role::Input) => {
                self.note(|footprint| footprint.input_writes.insert((span, global)));
                input_error(&name, span).message
            }
            Owner::Global(_) => format!("this writes the constant `{name}`"),
            _ => {
                return self
                    .exclude(guard, span, |_| format!("this changes `{name}`, which is `const`"))
                    .map(|()| false);
            }
        };
        self.require(elsewhere, Cause::Other, span, |_| message).map(|()| false)
    }

    /// Sets one cell where `guard` holds.
    pub(super) fn put(&mut self, cell: usize, mut value: Cell, guard: Term, via: Via, span: Span) -> Flow<()> {
        self.require_assignable(cell, guard, span)?;
        let allocation = self.memory.allocation_at(cell);
        if let Owner::Global(global) = allocation.owner {
            let key = (global, cell - allocation.start);
            self.note(|footprint| footprint.written.insert(key));
            if matches!(self.tree[global].storage, Storage::Variable(_)) {
                value.value = Scalar::Int(self.number_in(&value, guard, span)?);
                let holds = self.terms.implies(guard, value.defined);
                self.require(holds, Cause::Uninitialised, span, |this| {
                    format!("this copies an uninitialised value to `{}`", this.cell_name(cell))
                })?;
            }
        }
        self.note_write(cell, guard, via);
        let value = Cell::select(self.terms, guard, &value, self.memory.get(cell));
        self.memory.set(cell, value);
        Ok(())
    }
}

pub fn no_definition(name: &str) -> String {
    format!("`{name}` is `extern` and not defined: add its `source`, or define it")
}
