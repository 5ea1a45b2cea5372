//! Making objects, and naming their cells. A global gets its cells when a run first touches it.

use super::flow::{Flow, Stopped};
use super::memory::{Allocation, Owner};
use super::pointer::{Object, Pointer};
use super::value::{Cell, Scalar, Value};
use super::{Machine, too_large};
use crate::Origin;
use crate::tree::*;
use crate::types::{Kind, Qualified, Slot, Type, slots_in};
use cagen_declaration::Role;
use cagen_ir::{Term, Word};
use cagen_source::Span;
use std::rc::Rc;

const ERRNO: &str = "errno";

/// The number of an object's first cell, and its slots.
pub type Cells = (usize, Rc<[Slot]>);

impl Machine<'_> {
    fn shape(&mut self, ty: &Qualified) -> Option<Rc<[Slot]>> {
        let make = || self.tree.types.shape(ty).map(Rc::from);
        if !ty.ty.is_aggregate() || ty.qualifiers.volatile {
            return make();
        }
        self.shapes.entry(ty.ty.clone()).or_insert_with(make).clone()
    }

    fn why_shapeless(&self, ty: &Type) -> String {
        let types = &self.tree.types;
        let unknown = || if types.is_complete(ty) { too_large() } else { "the size of this is not known".to_owned() };
        types.unsupported(ty).map_or_else(unknown, |reason| reason.to_string())
    }

    /// The slots of a value; `width` is that of a bit-field.
    pub(super) fn slots(&mut self, ty: &Type, width: Option<u8>, span: Span) -> Flow<Rc<[Slot]>> {
        match self.tree.types.slot(ty, width) {
            Some(slot) => Ok(Rc::from([slot])),
            None if *ty == Type::Void => Ok(Rc::from([])),
            None => self.shape(&ty.clone().into()).map_or_else(|| self.give_up(span, self.why_shapeless(ty)), Ok),
        }
    }

    pub(super) fn bind(&mut self, local: LocalId) {
        let ty = &self.tree[local].ty;
        let slots = self.shape(ty);
        self.operations += slots.as_ref().map_or(0, |slots| slots.len() / 4);
        let object = self.memory.allocate(Owner::Local(local), ty.clone(), slots);
        self.bindings.insert(local, object);
    }

    pub(super) fn first_cell(&self, local: LocalId) -> usize {
        self.memory.allocation(self.bindings[&local]).start
    }

    pub(super) fn local_cells(&self, local: LocalId) -> Vec<Cell> {
        let Allocation { start, slots, .. } = self.memory.allocation(self.bindings[&local]);
        self.memory.read(*start, slots.as_ref().map_or(0, |slots| slots.len()))
    }

    /// Runs `inside` with new objects for `locals`, and then frees all that was allocated.
    pub(super) fn scope<T>(&mut self, locals: &[LocalId], inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let mark = self.memory.mark();
        let bound = locals.iter().try_for_each(|&local| self.spend(1).map(|()| self.bind(local)));
        let result = bound.and_then(|()| self.restricting(locals, inside));
        self.memory.release(mark);
        result
    }

    /// Fails with the reason why the object has no cells.
    pub(super) fn cells(&mut self, object: Object) -> Result<Cells, String> {
        let id = match object {
            Object::Stack(id) => id,
            Object::Global(global) => match self.globals.get(&global) {
                Some(&id) => id,
                None => {
                    let (slots, cells) = self.initial_state(global)?;
                    let id = self.memory.allocate_global(global, self.tree[global].ty.clone(), slots, cells);
                    *self.globals.entry(global).or_insert(id)
                }
            },
            Object::Device(_) => return Err("a fixed address is supported only for a `volatile` access".to_owned()),
            _ => return Err("this does not point to data".to_owned()),
        };
        let Allocation { start, slots, ty, .. } = self.memory.allocation(id);
        Ok((*start, slots.clone().ok_or_else(|| self.why_shapeless(&ty.ty))?))
    }

    fn initial_state(&mut self, id: GlobalId) -> Result<(Rc<[Slot]>, Vec<Cell>), String> {
        let Global { name, ty, value, span, .. } = &self.tree[id];
        let unknown = |reason: &str| format!("the value of `{name}` is not known: {reason}");
        let slots = self.shape(ty).ok_or_else(|| unknown(&self.why_shapeless(&ty.ty)))?;
        self.note(|footprint| footprint.touched.insert(id));
        let is_arbitrary =
            self.settings.is_some_and(|settings| settings.environment.arbitrary.contains(&Region::whole(id)));
        let mut cells = match value {
            GlobalValue::Unsupported(reason) => return Err(unknown(reason)),
            GlobalValue::Undefined => vec![Cell::defined(Scalar::ZERO); slots.len()],
            GlobalValue::Opaque if ty.ty.pointee().is_some() => {
                vec![Cell::defined(Pointer::to(Object::Unknown).into())]
            }
            GlobalValue::Opaque if name == ERRNO => {
                vec![self.any(slots[0], name.clone(), Origin::Unspecified, Term::TRUE)]
            }
            GlobalValue::Opaque => return Err(unknown("it belongs to the C library")),
            GlobalValue::Given(_) if is_arbitrary => vec![Cell::defined(Scalar::ZERO); slots.len()],
            GlobalValue::Given(_) if self.tree[id].unloaded_section.is_some() => vec![Cell::UNDEFINED; slots.len()],
            GlobalValue::Given(values) => {
                // As when it was checked: without the reactor's arithmetic.
                let settings = self.settings.take();
                let cells = self.filled(&slots, vec![Cell::defined(Scalar::ZERO); slots.len()], values, *span);
                self.settings = settings;
                cells.map_err(|Stopped| unknown("its initialiser is not supported"))?
            }
        };
        self.set_by_environment(id, &slots).into_iter().for_each(|(index, value)| cells[index] = value);
        Ok((slots, cells))
    }

    /// New values for the cells of a global that belong to other code, by their indices. A `volatile` needs none.
    fn set_by_environment(&mut self, id: GlobalId, slots: &[Slot]) -> Vec<(usize, Cell)> {
        let (tree, Some(settings), GlobalValue::Given(_)) = (self.tree, self.settings, &self.tree[id].value) else {
            return Vec::new();
        };
        let owned =
            slots.iter().enumerate().filter(|(_, slot)| !slot.volatile && settings.environment.sets(tree, id, **slot));
        let any = |(index, &slot): (usize, &Slot)| {
            (index, self.any(slot, tree.slot_name(id, slot), Origin::Environment(tree.lvalue(id, slot)), Term::TRUE))
        };
        owned.map(any).collect()
    }

    /// Lets other code run, on the globals that have been touched so far.
    pub(super) fn run_environment(&mut self) {
        let mut touched: Vec<_> = self.globals.iter().map(|(&global, &object)| (global, object)).collect();
        touched.sort_unstable_by_key(|it| it.0);
        for (global, object) in touched {
            let Allocation { start, slots, .. } = self.memory.allocation(object);
            let (start, slots) = (*start, slots.clone().unwrap_or_default());
            self.set_by_environment(global, &slots)
                .into_iter()
                .for_each(|(index, value)| self.memory.set(start + index, value));
        }
    }

    fn filled(&mut self, slots: &[Slot], mut cells: Vec<Cell>, values: &Initialiser, span: Span) -> Flow<Vec<Cell>> {
        self.spend(cells.len())?;
        let start = self.now();
        for &Initial { offset, width, value } in &values.values {
            let Expr { ty, span: at, .. } = &self.tree[value];
            let parts = self.unordered(start, *at, |this| this.value(value))?.into_cells();
            let from = self.slots(ty, width, *at)?;
            let range = slots_in(slots, offset..offset + from.last().map_or(0, |last| last.end()));
            let new = self.transcribe(
                (&from, offset),
                &parts,
                (&slots[range.clone()], 0),
                &cells[range.clone()],
                Term::TRUE,
                span,
            )?;
            cells.splice(range, new);
        }
        Ok(cells)
    }

    /// A compound literal in a constant expression.
    pub(super) fn literal(&mut self, ty: &Type, values: &Initialiser, span: Span) -> Flow<Value> {
        let slots = self.slots(ty, None, span)?;
        Ok(Value::from_cells(ty, self.filled(&slots, vec![Term::ZERO.into(); slots.len()], values, span)?))
    }

    pub(super) fn initialise(&mut self, local: LocalId, values: &Initialiser, span: Span) -> Flow<()> {
        let (first, slots) = match self.cells(Object::Stack(self.bindings[&local])) {
            Ok(cells) => cells,
            Err(reason) => {
                return values
                    .values
                    .iter()
                    .try_for_each(|it| self.discard(it.value))
                    .and_then(|()| self.give_up(span, reason));
            }
        };
        let zero = |slot: &Slot| if slot.kind == Kind::Padding { Cell::UNDEFINED } else { Term::ZERO.into() };
        let mut cells: Vec<Cell> = slots.iter().map(zero).collect();
        for bits in &values.unset {
            slots_in(&slots, bits.clone())
                .filter(|&it| slots[it].offset >= bits.start)
                .for_each(|it| cells[it] = Cell::UNDEFINED);
        }
        let cells = self.filled(&slots, cells, values, span)?;
        self.memory.fill(first, cells);
        Ok(())
    }

    /// An arbitrary value for a slot.
    pub(super) fn any(&mut self, slot: Slot, name: String, origin: Origin, guard: Term) -> Cell {
        match slot.kind {
            Kind::Padding => Cell::UNDEFINED,
            Kind::Pointer { .. } if !slot.in_union && matches!(origin, Origin::Argument | Origin::Annotation) => {
                Cell::defined(Pointer::to(Object::Unknown).into())
            }
            Kind::Pointer { .. } if !slot.in_union => {
                let is_null = self.choose(Word::BOOL, format!("{name}.(null)"), Origin::Unspecified, guard);
                let [null, foreign] = [Object::Number, Object::Foreign].map(Pointer::to);
                Cell::defined(Pointer::select(self.terms, is_null, &null, &foreign).into())
            }
            _ => self.choose_number(slot.word(), slot.format(), name, origin, guard).into(),
        }
    }

    /// Sets `errno` where `guard` holds, to any value if none is given. It is arbitrary until a step first touches it.
    pub(super) fn set_errno(&mut self, guard: Term, value: Option<Term>) {
        let is_errno = |it: &Global| matches!(it.value, GlobalValue::Opaque) && it.name == ERRNO;
        let Some((_, &object)) = self.globals.iter().find(|&(&global, _)| is_errno(&self.tree[global])) else { return };
        let cell = self.memory.allocation(object).start;
        let any = || self.choose(self.slot_of(cell).word(), ERRNO.to_owned(), Origin::Unspecified, guard);
        let value = value.unwrap_or_else(any).into();
        let value = Cell::select(self.terms, guard, &value, self.memory.get(cell));
        self.memory.set(cell, value);
    }

    /// An arbitrary value for each slot of a `ty`. `origin` gets the way to the slot.
    pub(super) fn arbitrary(
        &mut self,
        ty: &Type,
        name: &str,
        origin: impl Fn(Option<String>) -> Origin,
        span: Span,
    ) -> Flow<Vec<Cell>> {
        let slots = self.slots(ty, None, span)?;
        self.spend(slots.len())?;
        let any = |&slot: &Slot| {
            let (path, scalar) = self.tree.types.describe(ty, slot.offset, slot.bits.into());
            self.any(slot, format!("{name}{path}"), origin(scalar.map(|_| path)), Term::TRUE)
        };
        Ok(slots.iter().map(any).collect())
    }

    pub(super) fn type_of(&self, object: Object) -> Option<Qualified> {
        match object {
            Object::Stack(id) => Some(self.memory.allocation(id).ty.clone()),
            Object::Global(global) => Some(self.tree[global].ty.clone()),
            _ => None,
        }
    }

    pub(super) fn object_name(&self, allocation: &Allocation) -> String {
        match &allocation.owner {
            Owner::Local(local) => self.tree[*local].name.clone(),
            Owner::Global(global) => self.tree.global_name(*global),
            Owner::Claimed { name, .. } => name.to_string(),
        }
    }

    pub(super) fn slot_of(&self, cell: usize) -> Slot {
        let Allocation { start, slots, .. } = self.memory.allocation_at(cell);
        let slot = slots.as_ref().and_then(|slots| slots.get(cell - start).copied());
        slot.unwrap_or(Slot::new(0, 64, Kind::Unsigned))
    }

    /// The name of a cell, such as `buffer.slot[2]`.
    pub(super) fn cell_name(&self, cell: usize) -> String {
        let (allocation, slot) = (self.memory.allocation_at(cell), self.slot_of(cell));
        self.object_name(allocation) + &self.tree.types.describe(&allocation.ty.ty, slot.offset, slot.bits.into()).0
    }

    pub(super) fn is_writable(&self, cell: usize) -> bool {
        let Allocation { owner, ty, .. } = self.memory.allocation_at(cell);
        let is_input = matches!(owner, Owner::Global(it) if self.tree[*it].storage == Storage::Variable(Role::Input));
        !ty.qualifiers.constant && !is_input
    }
}
