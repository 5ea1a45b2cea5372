//! Functions outside the verified code: they return any value, and write what their pointers let them.

use super::Machine;
use super::call::Call;
use super::flow::Flow;
use super::memory::Owner;
use super::offset::Offset;
use super::pointer::{Object, Pointer, Target};
use super::promise::Via;
use super::value::{Cell, Value};
use crate::Origin;
use crate::tree::GlobalValue;
use crate::types::{Kind, Type};
use cagen_ir::{Binary, Term};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

impl Machine<'_> {
    pub(super) fn stub(&mut self, call: &Call) -> Flow<Value> {
        let mut pending = Vec::new();
        for (ty, value) in &call.arguments {
            let slots = self.slots(ty, None, call.span)?;
            // Like `memset`, it may go from a member on into the rest of the struct.
            let takes_bytes = ty.pointee().is_some_and(|pointee| pointee.ty == Type::Void);
            for (slot, cell) in slots.iter().zip(value.clone().into_cells()) {
                let Kind::Pointer { to_const } = slot.kind else { continue };
                let mut pointer = cell.value.pointer(self.terms);
                if takes_bytes {
                    pointer = self.view(&pointer, &self.tree.types.char()).into();
                }
                pending.extend(pointer.targets.iter().map(|&target| (target, to_const)));
            }
        }
        // It may follow the pointers that it finds, as to the buffer in a description of a transfer.
        let (mut written, mut followed) = (BTreeMap::new(), FxHashSet::default());
        while let Some((target, to_const)) = pending.pop() {
            if matches!(target.extent.object, Object::Stack(id) if !self.memory.allocation(id).is_live) {
                continue;
            }
            for (cell, guard) in self.slice(target, None, true)? {
                if let Kind::Pointer { to_const } = self.slot_of(cell).kind
                    && followed.insert(cell)
                {
                    let found = self.memory.get(cell).value.pointer(self.terms);
                    pending.extend(found.targets.iter().map(|&target| (target, to_const)));
                }
                if !to_const && self.is_data(cell) {
                    let known = written.entry(cell).or_insert(Term::FALSE);
                    *known = self.terms.or(*known, guard);
                }
            }
        }
        self.act_outside(call, written)
    }

    /// Whether a run could tell that the cell has been written.
    fn is_data(&self, cell: usize) -> bool {
        let allocation = self.memory.allocation_at(cell);
        let is_undefined =
            matches!(allocation.owner, Owner::Global(it) if matches!(self.tree[it].value, GlobalValue::Undefined));
        !allocation.ty.qualifiers.constant && !is_undefined
    }

    /// Gives any values to the `written` cells where their guards hold, and returns any value.
    pub(super) fn act_outside(&mut self, call: &Call, written: BTreeMap<usize, Term>) -> Flow<Value> {
        let (function, number) = (&self.tree[call.routine].name, self.outside_calls);
        self.outside_calls += 1;
        self.set_errno(Term::TRUE, None);
        for (cell, guard) in written {
            if let Owner::Global(global) = self.memory.allocation_at(cell).owner {
                self.note(|footprint| footprint.lent.insert(global));
            }
            let slot = self.slot_of(cell);
            let argument =
                self.argument_to(call, cell).filter(|_| slot.offset.is_multiple_of(8) && slot.bits.is_multiple_of(8));
            let origin = argument.map_or(Origin::Unspecified, |(parameter, target)| {
                let offset = Offset::constant((slot.offset / 8).into()).combine(self.terms, Binary::Sub, target.offset);
                let (offset, bytes) = (offset.term(self.terms), (slot.bits / 8).into());
                Origin::Written { function: function.clone(), call: number, parameter, offset, bytes }
            });
            let value = self.any(slot, format!("{function}.{}", self.cell_name(cell)), origin, guard);
            let via = argument.map_or(Via::NONE, |(_, target)| target.extent.via);
            self.put(cell, value, guard, via, call.span)?;
        }
        let origin = |member: Option<String>| {
            member.map_or(Origin::Unspecified, |member| Origin::Result {
                function: function.clone(),
                call: number,
                member,
            })
        };
        let cells: Vec<Cell> = self.arbitrary(call.result, &format!("{function}.result"), origin, call.span)?;
        Ok(Value::from_cells(call.result, cells))
    }

    /// The argument that, if it points anywhere, points into the array of this cell.
    fn argument_to(&mut self, call: &Call, cell: usize) -> Option<(usize, Target)> {
        let (start, byte) = (self.memory.allocation_at(cell).start, i128::from(self.slot_of(cell).offset / 8));
        call.arguments.iter().enumerate().find_map(|(position, argument)| {
            let (Some(pointee), Value::Scalar(value)) = (argument.0.pointee(), &argument.1) else { return None };
            let pointer: &Pointer = &value.pointer(self.terms);
            let has_cell = |target: &&Target| {
                (target.extent.start..target.extent.end.range(self.terms).hi).contains(&byte)
                    && self.cells(target.extent.object).is_ok_and(|(first, _)| first == start)
            };
            Some((position, *pointer.targets.iter().find(has_cell).filter(|_| !pointee.qualifiers.constant)?))
        })
    }
}
