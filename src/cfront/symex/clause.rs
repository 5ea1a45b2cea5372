//! What function and loop contracts share: evaluating clauses, and holding code to an `assigns` clause.

use super::flow::Flow;
use super::memory::{Cell, Location, Owner, Scalar};
use super::{Cause, Machine, pointer};
use crate::cfront::tree::*;
use crate::cfront::types::Type;
use crate::cfront::{Fault, FaultKind};
use crate::ir::{Binary, Term};
use crate::source::Span;
use std::collections::BTreeMap;

/// For each cell that may be written, the condition under which it may.
pub type Assignable = BTreeMap<usize, Term>;

#[derive(Default)]
pub struct State {
    /// The clause has been proved free of run-time errors in all the states that it is assumed in.
    pub trusting: bool,
    open: usize,
    write_sets: Vec<WriteSet>,
}

struct WriteSet {
    /// Later cells belong to the code itself.
    cells: usize,
    assignable: Assignable,
    /// Absent for the text of a clause.
    owner: Option<&'static str>,
}

impl State {
    pub fn is_open(&self) -> bool {
        self.open > 0
    }
}

impl Machine<'_> {
    /// Whether contracts stand in for code here. A clause means what its calls really return.
    pub(super) fn uses_annotations(&self) -> bool {
        !self.annotations.is_open() && self.settings.as_ref().is_some_and(|settings| !settings.loop_bounds.is_exact())
    }

    /// Evaluates part of a clause.
    pub(super) fn annotation<T>(&mut self, trusting: bool, inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = self.annotations.trusting;
        self.annotations.trusting |= trusting;
        self.annotations.open += 1;
        let result =
            self.holding_to(WriteSet { cells: self.memory.len(), assignable: Assignable::new(), owner: None }, inside);
        self.annotations.open -= 1;
        self.annotations.trusting = outer;
        result
    }

    pub(super) fn conditions(&mut self, all: &[ExprId], each: impl Fn(&mut Self, Term, Span) -> Flow<()>) -> Flow<()> {
        all.iter().try_for_each(|&it| self.integer(it).and_then(|holds| each(self, holds, self.unit[it].span)))
    }

    pub(super) fn assume_all(&mut self, all: &[ExprId]) -> Flow<()> {
        self.conditions(all, |this, holds, _| this.assume(holds))
    }

    /// Runs `inside`, which may change only the `assignable` cells, if they are given, and its own.
    pub(super) fn assigning<T>(
        &mut self,
        assignable: Option<Assignable>,
        owner: &'static str,
        inside: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        match assignable {
            Some(assignable) => {
                self.holding_to(WriteSet { cells: self.memory.len(), assignable, owner: Some(owner) }, inside)
            }
            None => inside(self),
        }
    }

    fn holding_to<T>(&mut self, set: WriteSet, inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.annotations.write_sets.push(set);
        let result = inside(self);
        self.annotations.write_sets.pop();
        result
    }

    pub(super) fn require_assignable(&mut self, cell: usize, guard: Term, span: Span) -> Flow<()> {
        for index in 0..self.annotations.write_sets.len() {
            let &WriteSet { cells, ref assignable, owner } = &self.annotations.write_sets[index];
            if cell < cells {
                let holds = self.terms.implies(guard, assignable.get(&cell).copied().unwrap_or(Term::FALSE));
                self.require(holds, Cause::Annotation, span, |this| match owner {
                    Some(owner) => format!(
                        "this writes `{}`, which the `assigns` clause of {owner} does not list",
                        this.cell_name(cell)
                    ),
                    None => format!("this writes `{}` on behalf of an annotation", this.cell_name(cell)),
                })?;
            }
        }
        Ok(())
    }

    /// Each cell that an `assigns` clause lists.
    pub(super) fn targets(&mut self, targets: &[Target]) -> Flow<Vec<Location>> {
        let mut cells = Vec::new();
        self.annotation(false, |this| targets.iter().try_for_each(|&target| this.target(target, &mut cells)))?;
        Ok(cells)
    }

    fn target(&mut self, target: Target, cells: &mut Vec<Location>) -> Flow<()> {
        let (Target::Place(id) | Target::Whole(id) | Target::From(id, _)) = target;
        let Expr { ty, span, .. } = &self.unit[id];
        let each_cell =
            |first: Location, count| (0..count).map(move |cell| Location { offset: first.offset + cell, ..first });
        if let Target::Place(_) = target {
            let count = self.unit.structs.cells(ty);
            let place = self.place(id)?;
            self.spend(place.len() * count)?;
            cells.extend(place.into_iter().flat_map(|first| each_cell(first, count)));
            return Ok(());
        }
        let (pointer, stride) = (self.pointer(id)?, self.stride(ty, *span)?);
        let count =
            if let Target::From(_, Some(bytes)) = target { Some(self.elements(ty, bytes, *span)?) } else { None };
        for found in self.live_targets(&pointer, *span)? {
            if let Target::Whole(_) = target {
                let count = self.unit.structs.cells(self.type_of(found.object));
                self.spend(count)?;
                cells.extend(each_cell(Location { guard: found.guard, object: found.object, offset: 0 }, count));
            } else {
                cells.extend(self.slice(found, count, stride)?);
            }
        }
        Ok(())
    }

    /// The cells of `count` elements from `target` on, or else of all to the end of its array.
    pub(super) fn slice(&mut self, target: pointer::Target, count: Option<Term>, stride: usize) -> Flow<Vec<Location>> {
        let end = count.map_or(target.length, |count| self.terms.binary(Binary::Add, target.index, count));
        let mut cells = Vec::new();
        for element in
            self.terms.range(target.index).lo.max(0)..self.terms.range(end).hi.min(self.terms.range(target.length).hi)
        {
            self.spend(stride)?;
            let position = self.terms.constant(element);
            let parts = [target.guard, self.terms.le(target.index, position), self.terms.lt(position, end)];
            let (guard, first) = (self.terms.conjunction(parts), target.base + element as usize * stride);
            cells.extend((first..first + stride).map(|offset| Location { guard, object: target.object, offset }));
        }
        Ok(cells)
    }

    /// Leaves out what can never be written.
    pub(super) fn cells_of(&mut self, locations: &[Location]) -> Assignable {
        let mut cells = Assignable::new();
        for &location in locations {
            let Some(cell) = self.address(location) else { continue };
            if !matches!(self.memory.allocation_at(cell).owner, Owner::Local(local) if self.unit[local].is_input) {
                let guard = cells.entry(cell).or_insert(Term::FALSE);
                *guard = self.terms.or(*guard, location.guard);
            }
        }
        cells
    }

    /// How many of the elements that a `pointer` points to fit in so many bytes.
    pub(super) fn elements(&mut self, pointer: &Type, bytes: ExprId, span: Span) -> Flow<Term> {
        Ok(self.elements_and_rest(pointer, bytes, span)?.0)
    }

    /// Also the condition that some bytes are left over.
    pub(super) fn elements_and_rest(&mut self, pointer: &Type, bytes: ExprId, span: Span) -> Flow<(Term, Term)> {
        let bytes = self.integer(bytes)?;
        let Some(layout) = pointer.pointee().and_then(|pointee| self.unit.structs.layout(&pointee.ty)) else {
            return self.give_up(span, "the size of what this points to is not known");
        };
        let size = self.terms.constant(layout.bytes.into());
        Ok(match self.terms.op(bytes) {
            crate::ir::Op::Binary(Binary::Mul, count, factor) if factor == size => (count, Term::ZERO),
            _ => {
                let rest = self.terms.binary(Binary::Rem, bytes, size);
                (self.terms.binary(Binary::Div, bytes, size), self.terms.nonzero(rest))
            }
        })
    }

    /// A constant that `value` does not exceed. Where its range is wide, it is unrolled from `least` like a loop.
    pub(super) fn cap(&mut self, value: Term, least: i128, span: Span, what: &str) -> Flow<i128> {
        let bound = self.at_run_time(span)?.loop_bounds.bound(span);
        let range = self.terms.range(value);
        let cap = range.hi.min(range.lo.max(least) + i128::from(bound));
        let constant = self.terms.constant(cap);
        let holds = self.terms.le(value, constant);
        let message = format!("{what} is not shown to be at most {cap}");
        self.check(holds, |_| Fault { kind: FaultKind::LoopBound, cause: Cause::Other, span, message })?;
        Ok(cap)
    }

    pub(super) fn quantify(
        &mut self,
        universal: bool,
        variable: LocalId,
        bounds: &[(BinaryOp, ExprId)],
        body: ExprId,
        span: Span,
    ) -> Flow<Term> {
        let all = self.unit[variable].ty.ty.word().expect("a quantified variable is an integer").range();
        let (mut least, mut most) = (self.terms.constant(all.lo), self.terms.constant(all.hi));
        for &(op, bound) in bounds {
            let (side, tighter, step) = match op {
                BinaryOp::Lt => (&mut most, Binary::Min, -1),
                BinaryOp::Le => (&mut most, Binary::Min, 0),
                BinaryOp::Gt => (&mut least, Binary::Max, 1),
                _ => (&mut least, Binary::Max, 0),
            };
            let (bound, step) = (self.integer(bound)?, self.terms.constant(step));
            let inclusive = self.terms.binary(Binary::Add, bound, step);
            *side = self.terms.binary(tighter, *side, inclusive);
        }
        let negated = self.terms.binary(Binary::Sub, Term::ZERO, least);
        let first = -self.cap(negated, 0, span, "the opposite of this variable's lower bound")?;
        let last = self.cap(most, first, span, "the upper bound of this variable")?;
        let mut result = if universal { Term::TRUE } else { Term::FALSE };
        for value in first..=last {
            let value = Scalar::Int(self.terms.constant(value));
            self.memory.set(self.first_cell(variable), Cell::defined(value));
            let holds = self.integer(body)?;
            result = if universal { self.terms.and(result, holds) } else { self.terms.or(result, holds) };
        }
        self.memory.set(self.first_cell(variable), Cell::UNDEFINED);
        Ok(result)
    }
}
