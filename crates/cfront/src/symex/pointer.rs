//! Pointers: an object and an offset in bytes. Each also knows the array that it moves in, so an index past its own
//! row or member is caught like any other.

use super::flow::Flow;
use super::fragment::Fragment;
use super::memory::ObjectId;
use super::offset::Offset;
use super::promise::Via;
use super::value::Scalar;
use super::{Cause, Machine};
use crate::tree::{Global, GlobalId, GlobalValue, Linkage, Routine, RoutineId};
use crate::types::Type;
use cagen_ir::{Binary, Term, Terms};
use cagen_source::Span;
use std::rc::Rc;

/// The guard of exactly one target holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub targets: Vec<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// None: the offset is the pointer's value, which is null or a fixed address.
    Number,
    /// What lies at this fixed address.
    Device(Term),
    Stack(ObjectId),
    Global(GlobalId),
    Function(RoutineId),
    /// Whatever an arbitrary pointer points to.
    Unknown,
    /// Likewise, but the pointer is not null.
    Foreign,
    /// Something whose lifetime has ended.
    Dead,
}

/// The bytes of an object that a pointer may move in. A lone scalar or struct is an array of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub object: Object,
    pub start: i128,
    pub end: Offset,
    pub via: Via,
    /// Present in a cell that is no pointer but holds some of its bytes.
    pub fragment: Option<Fragment>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub guard: Term,
    pub extent: Extent,
    pub offset: Offset,
}

impl From<Object> for Extent {
    fn from(object: Object) -> Extent {
        Extent { object, start: 0, end: Offset::ZERO, via: Via::NONE, fragment: None }
    }
}

impl Pointer {
    pub fn to(extent: impl Into<Extent>) -> Pointer {
        let extent = extent.into();
        Pointer { targets: vec![Target { guard: Term::TRUE, extent, offset: Offset::constant(extent.start) }] }
    }

    pub fn number(terms: &Terms, address: Term) -> Pointer {
        let offset = Offset::of(terms, address);
        Pointer { targets: vec![Target { guard: Term::TRUE, extent: Object::Number.into(), offset }] }
    }

    pub fn select(terms: &mut Terms, condition: Term, then: &Pointer, otherwise: &Pointer) -> Pointer {
        let mut rest = otherwise.targets.clone();
        let mut targets = Vec::new();
        for &target in &then.targets {
            let twin = rest.iter().position(|other| other.extent == target.extent).map(|at| rest.remove(at));
            let twin = twin.unwrap_or(Target { guard: Term::FALSE, ..target });
            let guard = terms.ite(condition, target.guard, twin.guard);
            targets.push(Target {
                guard,
                offset: Offset::select(terms, condition, target.offset, twin.offset),
                ..target
            });
        }
        targets.extend(rest.into_iter().map(|it| Target { guard: terms.ite(condition, Term::FALSE, it.guard), ..it }));
        targets.retain(|target| target.guard != Term::FALSE);
        if let [only] = &mut targets[..] {
            only.guard = Term::TRUE;
        }
        Pointer { targets }
    }
}

impl From<Pointer> for Scalar {
    fn from(pointer: Pointer) -> Scalar {
        Scalar::Pointer(Rc::new(pointer))
    }
}

impl Machine<'_> {
    /// The targets of `pointer`, after giving up on the runs in which its value means nothing.
    pub(super) fn live_targets(&mut self, pointer: &Pointer, span: Span) -> Flow<Vec<Target>> {
        self.spend(pointer.targets.len().pow(2) / 16)?;
        let mut live = Vec::new();
        for &target in &pointer.targets {
            let trouble = match target.extent.object {
                Object::Stack(id) if !self.memory.allocation(id).is_live => {
                    format!(
                        "this pointer outlives `{}`, which it points to",
                        self.object_name(self.memory.allocation(id))
                    )
                }
                Object::Dead => "this pointer outlives the local or the input that it points to".to_owned(),
                Object::Unknown | Object::Foreign => UNKNOWN.to_owned(),
                object => {
                    let Some(name) = self.weak_and_undefined(object) else {
                        live.push(target);
                        continue;
                    };
                    format!("`{name}` is weak and not defined, so it may be null: add its `source`, or define it")
                }
            };
            self.exclude(target.guard, span, |_| trouble)?;
        }
        Ok(live)
    }

    fn weak_and_undefined(&self, object: Object) -> Option<&str> {
        match object {
            Object::Function(routine) => match &self.tree[routine] {
                Routine { name, linkage: Linkage::Weak, definition: None, contract: None, is_stub: false, .. } => {
                    Some(name)
                }
                _ => None,
            },
            Object::Global(global) => match &self.tree[global] {
                Global { name, is_weak: true, value: GlobalValue::Undefined, .. } => Some(name),
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn is_null(&mut self, targets: &[Target]) -> Term {
        let mut null = Term::FALSE;
        for target in targets.iter().filter(|target| target.extent.object == Object::Number) {
            let is_zero = target.offset.eq(self.terms, Offset::ZERO);
            let both = self.terms.and(target.guard, is_zero);
            null = self.terms.or(null, both);
        }
        null
    }

    pub(super) fn is_not_null(&mut self, pointer: &Pointer, span: Span) -> Flow<Term> {
        let known = pointer.targets.iter().copied().filter(|target| target.extent.object != Object::Foreign);
        let targets = self.live_targets(&Pointer { targets: known.collect() }, span)?;
        let null = self.is_null(&targets);
        Ok(self.terms.not(null))
    }

    /// The targets of a pointer that must not be null.
    pub(super) fn valid_targets(&mut self, pointer: &Pointer, span: Span) -> Flow<Vec<Target>> {
        let mut targets = self.live_targets(pointer, span)?;
        let null = self.is_null(&targets);
        let valid = self.terms.not(null);
        self.require(valid, Cause::Index, span, |_| "this pointer is null".to_owned())?;
        targets.retain(|target| (target.extent.object, target.offset) != (Object::Number, Offset::ZERO));
        if let [only] = &mut targets[..] {
            only.guard = Term::TRUE;
        }
        Ok(targets)
    }

    /// Whether, if its guard holds, the extent has so many bytes from the target on.
    pub(super) fn has_room(&mut self, target: Target, bytes: Offset) -> Term {
        if target.extent.object == Object::Number {
            return Term::TRUE;
        }
        let end = target.offset.combine(self.terms, Binary::Add, bytes);
        let low = Offset::constant(target.extent.start).le(self.terms, target.offset);
        let high = end.le(self.terms, target.extent.end);
        let inside = self.terms.and(low, high);
        self.terms.implies(target.guard, inside)
    }

    /// The targets of `pointer`, moved by `count` elements of `size` bytes. Unless the element there is `accessed`,
    /// they may lie just past their arrays.
    pub(super) fn moved(
        &mut self,
        pointer: &Pointer,
        count: Term,
        size: u64,
        accessed: bool,
        span: Span,
    ) -> Flow<Vec<Target>> {
        let mut targets = self.valid_targets(pointer, span)?;
        let distance = Offset::scaled(self.terms, size.into(), count);
        for target in &mut targets {
            target.offset = target.offset.combine(self.terms, Binary::Add, distance);
            if target.extent.object == Object::Number {
                let address = target.offset.term(self.terms);
                let address = self.terms.wrap(self.tree.types.address(), address);
                target.offset = Offset::of(self.terms, address);
            }
            let holds = self.has_room(*target, Offset::constant(if accessed { size.into() } else { 0 }));
            self.require(holds, Cause::Index, span, |_| {
                let what = if accessed { "the index is out of bounds" } else { "this pointer moves out of bounds" };
                match target.extent.end.value().and_then(|end| (end - target.extent.start).checked_div(size.into())) {
                    Some(0) => format!("{what}: the object is smaller than one element"),
                    Some(1) => format!("{what}: there is only one element"),
                    Some(length) => format!("{what}: the array has {length} elements"),
                    None => what.to_owned(),
                }
            })?;
        }
        Ok(targets)
    }

    /// The bytes of what a pointer of this type points to. As in gcc, `void` has one.
    pub(super) fn stride(&mut self, pointer: &Type, span: Span) -> Flow<u64> {
        let size = |ty: &Type| if *ty == Type::Void { Some(1) } else { self.tree.types.size(ty) };
        match pointer.pointee().and_then(|pointee| size(&pointee.ty)) {
            Some(size) => Ok(size),
            None => self.give_up(span, "the size of what this points to is not known"),
        }
    }

    /// `op` is `Add` or `Sub`.
    pub(super) fn advance(&mut self, pointer: &Scalar, ty: &Type, op: Binary, count: Term, span: Span) -> Flow<Scalar> {
        if count == Term::ZERO {
            return Ok(pointer.clone());
        }
        let (size, count) = (self.stride(ty, span)?, self.terms.binary(op, Term::ZERO, count));
        Ok(Pointer { targets: self.moved(&pointer.pointer(self.terms), count, size, false, span)? }.into())
    }

    /// The target, free to move in all of its object.
    pub(super) fn whole(&self, target: Target) -> Target {
        let size = self.type_of(target.extent.object).and_then(|ty| self.tree.types.size(&ty.ty));
        match size.filter(|_| !self.is_claimed(target.extent.object)) {
            Some(size) => {
                Target { extent: Extent { start: 0, end: Offset::constant(size.into()), ..target.extent }, ..target }
            }
            None => self.claimed_extent(target),
        }
    }

    /// The pointer as one to a `ty`. Seen as bytes, a member may be left for the rest of its object, and a row for the
    /// rest of its array. A pointer to a first member becomes one to its struct.
    pub(super) fn view(&mut self, pointer: &Pointer, ty: &Type) -> Pointer {
        let types = &self.tree.types;
        let viewed = |&target: &Target| {
            let (Extent { start, end, .. }, Some(object)) = (target.extent, self.type_of(target.extent.object)) else {
                return target;
            };
            let Some(end) = end.value() else { return target };
            let array = types.array_around(&object.ty, start as u64..end as u64);
            let (is_there, is_bytes) = (types.has_at(&object.ty, 8 * start as u64, ty), ty.is_character());
            match array {
                _ if !is_bytes && !ty.is_aggregate() => target,
                _ if !is_bytes && is_there && types.size(ty).is_some_and(|it| i128::from(it) <= end - start) => target,
                Some(_) if self.is_claimed(target.extent.object) && start == 0 => target,
                Some(bytes) if is_bytes || !is_there => {
                    let (start, end) = (bytes.start.into(), Offset::constant(bytes.end.into()));
                    Target { extent: Extent { start, end, ..target.extent }, ..target }
                }
                _ => self.whole(target),
            }
        };
        Pointer { targets: pointer.targets.iter().map(viewed).collect() }
    }

    /// The pointer's value as an integer, and the condition that it has none that we know.
    pub(super) fn address_of(&mut self, value: &Scalar) -> (Term, Term) {
        let Scalar::Pointer(pointer) = value else { return (value.term(), Term::FALSE) };
        let (mut address, mut is_hidden) = (None, Term::FALSE);
        for target in &pointer.targets {
            match self.fixed_address(*target) {
                Some(own) => address = Some(address.map_or(own, |other| self.terms.ite(target.guard, own, other))),
                None => is_hidden = self.terms.or(is_hidden, target.guard),
            }
        }
        (address.unwrap_or(Term::ZERO), is_hidden)
    }

    pub(super) fn fixed_address(&mut self, target: Target) -> Option<Term> {
        let base = match target.extent.object {
            Object::Number => Term::ZERO,
            Object::Device(address) => address,
            _ => return None,
        };
        let offset = target.offset.term(self.terms);
        let address = self.terms.binary(Binary::Add, base, offset);
        Some(self.terms.wrap(self.tree.types.address(), address))
    }
}

const UNKNOWN: &str = "it is not known what this points to: a parameter needs `__CPROVER_is_fresh`, and a pointer is \
                       lost if other code, a stub or an annotated call sets it";
