//! Where the value of an lvalue lies.

use super::flow::{Flow, Stopped};
use super::offset::Offset;
use super::pointer::{Extent, Object, Pointer, Target};
use super::promise::Via;
use super::{Cause, Machine};
use crate::tree::*;
use crate::types::{Qualified, Type, slots_in};
use cagen_ir::{Binary, Term};
use cagen_source::Span;

/// Where a value starts if `guard` holds.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub guard: Term,
    pub object: Object,
    /// In bits.
    pub offset: u64,
    pub via: Via,
}

/// In a run that has not failed, the guard of exactly one location holds.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub locations: Vec<Location>,
    /// Of a bit-field.
    pub width: Option<u8>,
    pub volatile: bool,
    /// A pointer leads to it and no union is named on the way, so a compiler relies on its type.
    pub is_typed: bool,
}

impl From<Vec<Location>> for Place {
    fn from(locations: Vec<Location>) -> Place {
        Place { locations, ..Place::default() }
    }
}

impl Machine<'_> {
    pub(super) fn place(&mut self, id: ExprId) -> Flow<Place> {
        let Expr { kind, span, .. } = &self.tree[id];
        let whole = |object| Place::from(vec![Location { guard: Term::TRUE, object, offset: 0, via: Via::NONE }]);
        self.nested(|this| match *kind {
            ExprKind::Global(global) if this.tree[global].is_shared() || this.settings.is_some() => {
                Ok(whole(Object::Global(global)))
            }
            ExprKind::Global(_) => this.at_run_time(*span).and(Err(Stopped)),
            ExprKind::Local(local) => {
                this.at_run_time(*span)?;
                match this.bindings[&local] {
                    id if this.memory.allocation(id).is_live => Ok(whole(Object::Stack(id))),
                    _ => this.give_up(*span, "a label in the scope of a variable-length array is not supported"),
                }
            }
            ExprKind::Temporary(..) if this.settings.is_none() => {
                this.give_up(*span, "a literal is not supported here")
            }
            ExprKind::Temporary(local, ref values) => {
                this.initialise(local, values, *span)?;
                Ok(whole(Object::Stack(this.bindings[&local])))
            }
            ExprKind::Member { base, record, position } => {
                let (mut place, field) = (this.place(base)?, &this.tree.types.fields(record)[position]);
                place.locations.iter_mut().for_each(|location| location.offset += field.offset);
                place.volatile |= field.ty.qualifiers.volatile;
                place.is_typed &= !this.tree.types.record(record).is_union;
                Ok(Place { width: field.width, ..place })
            }
            ExprKind::Element { pointer, index } => this.element(pointer, index, *span),
            ExprKind::Unsupported(ref reason) => this.give_up(*span, reason),
            _ => unreachable!("the checker takes only places for places"),
        })
    }

    fn element(&mut self, pointer: ExprId, index: Option<ExprId>, span: Span) -> Flow<Place> {
        let (start, Expr { kind, ty, .. }) = (self.now(), &self.tree[pointer]);
        let array = if let ExprKind::Decay(array) = *kind { Some((array, self.place(array)?)) } else { None };
        let base = match &array {
            Some((array, place)) => self.decayed(*array, place)?.into(),
            None => self.pointer(pointer)?,
        };
        let index = index.map_or(Ok(Term::ZERO), |it| self.unordered(start, span, |this| this.integer(it)))?;
        let size = self.stride(ty, span)?;
        let targets = self.moved(&base, index, size, true, span)?;
        let mut locations = self.locate(&targets, size)?;
        let place = match (array, ty.pointee()) {
            (Some((_, array)), _) => array,
            (None, Some(pointee)) => {
                let may_alias = pointee.qualifiers.may_alias
                    || matches!(pointee.ty, Type::Record(id) if self.tree.types.members(id).is_some_and(|it| it.may_alias));
                let is_typed = self.tree.strict_aliasing && !may_alias;
                self.check_access(&mut locations, pointee, is_typed, span)?;
                Place { volatile: pointee.qualifiers.volatile, is_typed, ..Place::default() }
            }
            (None, None) => unreachable!("what has a stride is a pointer"),
        };
        match &mut locations[..] {
            [] => return Err(Stopped),
            [only] => only.guard = Term::TRUE,
            _ => {}
        }
        Ok(Place { locations, ..place })
    }

    /// Where `size` bytes at these targets may lie.
    pub(super) fn locate(&mut self, targets: &[Target], size: u64) -> Flow<Vec<Location>> {
        let mut locations = Vec::new();
        for &target @ Target { guard, extent: Extent { object, start, end, via, .. }, offset } in targets {
            if let Some(address) = self.fixed_address(target) {
                locations.push(Location { guard, object: Object::Device(address), offset: 0, via });
                continue;
            }
            let end = end.range(self.terms).hi - i128::from(size);
            for index in offset.indices(self.range_here(offset.index), start, end) {
                self.spend(1)?;
                let constant = self.terms.constant(index);
                let selected = self.terms.eq(offset.index, constant);
                let (guard, offset) = (self.terms.and(guard, selected), 8 * (offset.base + offset.step * index) as u64);
                locations.extend((guard != Term::FALSE).then_some(Location { guard, object, offset, via }));
            }
        }
        Ok(locations)
    }

    /// Drops the locations at which a `ty` must not be accessed through a pointer, and fails the runs that do so.
    fn check_access(&mut self, locations: &mut Vec<Location>, ty: &Qualified, is_typed: bool, span: Span) -> Flow<()> {
        let types = &self.tree.types;
        let natural = types.layout(&ty.ty).map_or(1, |layout| layout.alignment);
        let alignment = ty.qualifiers.alignment.map_or(natural, |stated| natural.min(stated.into()));
        let is_typed = is_typed && !ty.ty.innermost().is_character();
        if !is_typed && alignment == 1 {
            return Ok(());
        }
        let [mut mistyped, mut unaligned, mut misaligned] = [Term::FALSE; 3];
        for location in std::mem::take(locations) {
            let trouble = match self.type_of(location.object).filter(|_| !self.is_untyped(location.object)) {
                Some(object) if is_typed && !self.has_at(location, &object.ty, &ty.ty) => &mut mistyped,
                Some(object) if types.alignment(&object).is_some_and(|own| own < alignment) => &mut unaligned,
                _ if location.offset % (8 * alignment) != 0 => &mut misaligned,
                _ => {
                    locations.push(location);
                    continue;
                }
            };
            *trouble = self.terms.or(*trouble, location.guard);
        }
        let name = |this: &Self| this.tree.types.name(&ty.ty);
        self.exclude(mistyped, span, |this| {
            format!("this breaks strict aliasing: there is no `{}` where it points; use `memcpy`, or give `-fno-strict-aliasing` in `--cc` if the build has it", name(this))
        })?;
        self.exclude(unaligned, span, |this| format!("this object need not be aligned for `{}`", name(this)))?;
        let is_aligned = self.terms.not(misaligned);
        self.require(is_aligned, Cause::Other, span, |this| format!("this pointer is not aligned for `{}`", name(this)))
    }

    /// A model's `int` is both C's `int` and `int32_t`, which some targets tell apart.
    fn has_at(&self, location: Location, object: &Type, access: &Type) -> bool {
        let is_variable =
            matches!(location.object, Object::Global(it) if matches!(self.tree[it].storage, Storage::Variable(_)));
        let bits = |ty: &Type| ty.innermost().word().map(|word| word.bits);
        self.tree.types.has_at(object, location.offset, access)
            || is_variable && bits(access).is_some() && bits(object) == bits(access)
    }

    /// A pointer to the first of `bytes` bytes at `place`, or else of all to the end of the object.
    pub(super) fn pointer_at(&mut self, place: &Place, bytes: Option<u64>) -> Pointer {
        let target = |&Location { guard, object, offset, via }: &Location| {
            let start = i128::from(offset / 8);
            let end = Offset::constant(start + i128::from(bytes.unwrap_or(self.tree.types.largest_size())));
            let mut target =
                Target { guard, extent: Extent { start, end, via, ..object.into() }, offset: Offset::constant(start) };
            if bytes.is_none() {
                target.extent.end = self.whole(target).extent.end;
            }
            target
        };
        Pointer { targets: place.locations.iter().map(target).collect() }
    }

    pub(super) fn decayed(&mut self, array: ExprId, place: &Place) -> Flow<Pointer> {
        let Expr { kind, ty, span } = &self.tree[array];
        if let ExprKind::Global(global) = *kind
            && self.settings.is_some()
            && self.tree.types.size(&self.tree[global].ty.ty).is_none()
        {
            return self.give_up(*span, "the length of this array is not known");
        }
        // One of length 0 stands for a flexible array member, which a global's initialiser may have filled.
        let bytes = self.tree.types.size(ty).filter(|&bytes| bytes > 0);
        for location in place.locations.iter().filter(|_| bytes.is_none()) {
            if let Object::Global(global) = location.object
                && let GlobalValue::Unsupported(reason) = &self.tree[global].value
            {
                self.exclude(location.guard, *span, |_| reason.clone())?;
            }
        }
        Ok(self.pointer_at(place, bytes))
    }

    /// The cells of the bytes from `target` on, or else of all to the end of its array, each with the condition that
    /// it is among them. One that is so in part counts only if `in_part`.
    pub(super) fn slice(&mut self, target: Target, bytes: Option<Term>, in_part: bool) -> Flow<Vec<(usize, Term)>> {
        let Ok((first, slots)) = self.cells(target.extent.object) else { return Ok(Vec::new()) };
        let bytes = bytes.map(|bytes| Offset::of(self.terms, bytes));
        let end = bytes.map_or(target.extent.end, |bytes| target.offset.combine(self.terms, Binary::Add, bytes));
        let lo = target.offset.range(self.terms).lo.max(target.extent.start);
        let hi = end.range(self.terms).hi.min(target.extent.end.range(self.terms).hi);
        let mut cells = Vec::new();
        for index in slots_in(&slots, 8 * lo as u64..8 * hi.max(lo) as u64) {
            self.spend(1)?;
            let (low, high) = (i128::from(slots[index].offset / 8), i128::from(slots[index].end().div_ceil(8)));
            let [from, to] = if in_part { [high - 1, low + 1] } else { [low, high] }.map(Offset::constant);
            let parts = [target.guard, target.offset.le(self.terms, from), to.le(self.terms, end)];
            cells.push((first + index, self.terms.conjunction(parts)));
        }
        cells.retain(|&(_, guard)| guard != Term::FALSE);
        Ok(cells)
    }

    /// The cells that a `ty` at `place` touches, with their guards.
    pub(super) fn cells_of(&mut self, place: &Place, ty: &Type) -> Vec<(usize, Term)> {
        let (bits, mut cells) = (place.width.map_or(8 * self.tree.types.size(ty).unwrap_or(0), u64::from), Vec::new());
        for &Location { guard, object, offset, .. } in &place.locations {
            let Ok((first, slots)) = self.cells(object) else { continue };
            cells.extend(slots_in(&slots, offset..offset + bits).map(|index| (first + index, guard)));
        }
        self.operations += cells.len();
        cells
    }
}
