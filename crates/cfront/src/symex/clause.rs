//! What function and loop contracts share: evaluating clauses, and holding code to an `assigns` clause.

use super::flow::Flow;
use super::memory::Owner;
use super::offset::Offset;
use super::pointer::Target;
use super::value::{Cell, Scalar};
use super::{Cause, Machine};
use crate::tree::*;
use crate::{Fault, FaultKind};
use cagen_ir::{Binary, Term};
use cagen_source::Span;
use std::collections::BTreeMap;

pub const FUNCTION: &str = "the function";

/// For each cell that may be written, the condition under which it may.
pub type Assignable = BTreeMap<usize, Term>;

#[derive(Default)]
pub struct State {
    /// The clause has been proved free of run-time errors in all the states that it is assumed in.
    pub trusting: bool,
    open: usize,
    write_sets: Vec<WriteSet>,
    pub claimed: Vec<super::claim::Claimed>,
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
        !self.annotations.is_open() && self.settings.is_some_and(|settings| !settings.loop_bounds.is_exact())
    }

    /// Evaluates part of a clause.
    pub(super) fn annotation<T>(&mut self, trusting: bool, inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = self.annotations.trusting;
        self.annotations.trusting |= trusting;
        self.annotations.open += 1;
        self.accesses.readers += 1;
        let result =
            self.holding_to(WriteSet { cells: self.memory.len(), assignable: Assignable::new(), owner: None }, inside);
        self.annotations.open -= 1;
        self.accesses.readers -= 1;
        self.annotations.trusting = outer;
        result
    }

    pub(super) fn conditions(&mut self, all: &[ExprId], each: impl Fn(&mut Self, Term, Span) -> Flow<()>) -> Flow<()> {
        all.iter().try_for_each(|&it| self.integer(it).and_then(|holds| each(self, holds, self.tree[it].span)))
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
                if let Owner::Global(global) = self.memory.allocation_at(cell).owner
                    && matches!(self.tree[global].storage, Storage::StaticLocal(_))
                    && owner == Some(FUNCTION)
                {
                    let unlisted = self.terms.not(holds);
                    self.exclude(unlisted, span, |_| {
                        "no contract can list the `static` local that this writes".into()
                    })?;
                    continue;
                }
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

    /// Each cell that an `assigns` clause lists. One that it lists in part counts only if `in_part`.
    pub(super) fn targets(&mut self, targets: &[Assigned], in_part: bool) -> Flow<Assignable> {
        let mut cells = Assignable::new();
        for &target in targets {
            for (cell, guard) in self.annotation(false, |this| this.target(target, in_part))? {
                let known = cells.entry(cell).or_insert(Term::FALSE);
                *known = self.terms.or(*known, guard);
            }
        }
        Ok(cells)
    }

    fn target(&mut self, target: Assigned, in_part: bool) -> Flow<Vec<(usize, Term)>> {
        let (Assigned::Place(id) | Assigned::Whole(id) | Assigned::From(id, _)) = target;
        let Expr { ty, span, .. } = &self.tree[id];
        if let Assigned::Place(_) = target {
            let place = self.place(id)?;
            return Ok(self.cells_of(&place, ty));
        }
        let (pointer, mut cells) = (self.pointer(id)?, Vec::new());
        let bytes = if let Assigned::From(_, Some(bytes)) = target { Some(self.integer(bytes)?) } else { None };
        for mut found in self.live_targets(&pointer, *span)? {
            if let Assigned::Whole(_) = target {
                found = Target { offset: Offset::ZERO, ..self.whole(found) };
            }
            cells.extend(self.slice(found, bytes, in_part)?);
        }
        Ok(cells)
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

    /// Evaluates `value` only where `premise` holds; absent if it never does.
    fn integer_if(&mut self, premise: Term, value: ExprId) -> Flow<Option<Term>> {
        let mut result = None;
        self.join(|this, end| this.fork(premise, end, |this| this.integer(value).map(|term| result = Some(term))))?;
        Ok(result)
    }

    pub(super) fn quantify(
        &mut self,
        universal: bool,
        variable: LocalId,
        bounds: &[(BinaryOp, ExprId)],
        body: ExprId,
        span: Span,
    ) -> Flow<Term> {
        let all = self.tree[variable].ty.ty.word().expect("a quantified variable is an integer").range();
        let (mut least, mut most) = (self.terms.constant(all.lo), self.terms.constant(all.hi));
        let mut premise = Term::TRUE;
        for &(op, bound) in bounds {
            let Some(bound) = self.integer_if(premise, bound)? else { break };
            let (side, tighter, step) = match op {
                BinaryOp::Ne => {
                    premise = self.terms.and(premise, bound);
                    continue;
                }
                BinaryOp::Lt => (&mut most, Binary::Min, -1),
                BinaryOp::Le => (&mut most, Binary::Min, 0),
                BinaryOp::Gt => (&mut least, Binary::Max, 1),
                _ => (&mut least, Binary::Max, 0),
            };
            let step = self.terms.constant(step);
            let inclusive = self.terms.binary(Binary::Add, bound, step);
            *side = self.terms.binary(tighter, *side, inclusive);
        }
        let [least, most] = [least, most].map(|bound| self.terms.ite(premise, bound, Term::ZERO));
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
