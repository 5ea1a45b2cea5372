//! Function contracts: proved of a function's body, and used in its place by callers.

use super::call::Call;
use super::clause::{Assignable, FUNCTION};
use super::flow::Flow;
use super::pointer::Object;
use super::promise::Via;
use super::value::{Cell, Value};
use super::{Cause, Machine};
use crate::Origin;
use crate::tree::*;
use crate::types::Kind;
use cagen_ir::Term;
use cagen_source::Span;

impl<'a> Machine<'a> {
    pub(super) fn enforce(&mut self, routine: RoutineId) -> Flow<()> {
        let tree = self.tree;
        let &Routine { ref name, span, ref contract, .. } = &tree[routine];
        let contract = contract.as_ref().expect("the function is annotated");
        if self.at_run_time(span)?.recursive.contains(&routine) {
            return self.recursion(routine, span);
        }
        contract.locals.iter().chain(&contract.parameters).for_each(|&local| self.bind(local));
        for &parameter in &contract.parameters {
            let cells = self.arbitrary(&tree[parameter].ty.ty, &tree[parameter].name, |_| Origin::Argument, span)?;
            self.memory.fill(self.first_cell(parameter), cells);
        }
        self.assume_requirements(contract)?;
        let assignable = self.targets(&contract.assigns, false)?;
        let handed: Vec<usize> = assignable.keys().copied().collect();
        self.annotation(false, |this| this.execute_all(&contract.snapshots))?;
        let arguments = contract.parameters.iter().map(|&it| (&tree[it].ty.ty, self.value_of(it))).collect();
        let call = Call { routine, arguments, result: &tree[contract.result].ty.ty, span };
        let result = self.assigning(Some(assignable), FUNCTION, |this| this.inline(call))?.into_cells();
        let (first, count) = (self.first_cell(contract.result), self.local_cells(contract.result).len());
        self.memory.fill(first, result.into_iter().take(count));
        let kept = (first..first + count).chain(handed).filter(|&cell| self.slot_of(cell).kind != Kind::Padding);
        let defined: Vec<Term> = kept.map(|cell| self.memory.get(cell).defined).collect();
        let defined = self.terms.conjunction(defined);
        self.require(defined, Cause::Uninitialised, span, |_| {
            format!("`{name}` hands an uninitialised member to its caller")
        })?;
        self.annotation(false, |this| {
            this.conditions(&contract.ensures, |this, holds, span| {
                this.require(holds, Cause::Annotation, span, |_| format!("the postcondition of `{name}` fails"))
            })
        })
    }

    fn assume_requirements(&mut self, contract: &Contract) -> Flow<()> {
        let may_overlap =
            |it: &&Requirement| matches!(it, Requirement::Memory(claim) if claim.kind != ClaimKind::Fresh);
        let sharing =
            if contract.assigns.is_empty() { 0 } else { contract.requires.iter().filter(may_overlap).count() };
        // Making these objects first lets an earlier clause compare the pointers with null.
        let (simple, others): (Vec<Requirement>, Vec<_>) = contract.requires.iter().partition(|requirement| {
            matches!(**requirement, Requirement::Memory(Claim { pointer, bytes, .. })
                if matches!(self.tree[pointer].kind, ExprKind::Local(_)) && super::constant(self.tree, bytes).is_ok())
        });
        simple.into_iter().chain(others).try_for_each(|requirement| match requirement {
            Requirement::Holds(condition) => self.annotation(false, |this| this.assume_all(&[condition])),
            Requirement::Memory(claim) => self.allocate_claim(claim, sharing),
        })
    }

    fn value_of(&self, local: LocalId) -> Value {
        Value::from_cells(&self.tree[local].ty.ty, self.local_cells(local))
    }

    pub(super) fn call_annotated(&mut self, call: Call<'a>, contract: &'a Contract) -> Flow<Value> {
        let (&Call { routine, span, .. }, tree) = (&call, self.tree);
        if self.at_run_time(span)?.recursive.contains(&routine) {
            return self.recursion(routine, span);
        }
        let locals: Vec<LocalId> = contract.locals.iter().chain(&contract.parameters).copied().collect();
        let (own, is_assumed, result) =
            (self.memory.len(), tree[routine].definition.is_none(), &tree[contract.result].ty.ty);
        self.scope(&locals, |this| {
            this.pass(&contract.parameters, &call.arguments);
            let initialised = this.annotation(false, |this| this.check_requirements(&call, contract))?;
            if !is_assumed && !this.uses_annotations() {
                return this.inline(call);
            }
            let mut assignable = this.targets(&contract.assigns, true)?;
            // Its parameters keep their values on entry.
            assignable.retain(|&cell, _| cell < own);
            for (&cell, &guard) in &assignable.clone() {
                if !this.may_write(cell, guard, span)? {
                    assignable.remove(&cell);
                }
            }
            this.annotation(false, |this| this.execute_all(&contract.snapshots))?;
            let cells = if is_assumed {
                this.act_outside(&Call { result, ..call }, assignable)?.into_cells()
            } else {
                this.stand_in(call, contract, &assignable, initialised)?
            };
            let count = this.local_cells(contract.result).len();
            this.memory.fill(this.first_cell(contract.result), cells.into_iter().take(count));
            this.annotation(true, |this| this.assume_all(&contract.ensures))?;
            Ok(this.value_of(contract.result))
        })
    }

    /// Does what a function that is proved against its contract may do. Returns the cells of its result.
    fn stand_in(
        &mut self,
        call: Call<'a>,
        contract: &Contract,
        assignable: &Assignable,
        initialised: bool,
    ) -> Flow<Vec<Cell>> {
        let (name, span, used) = (&self.tree[call.routine].name, call.span, self.tree.closure([call.routine]));
        let is_set =
            |this: &Self, cell| this.memory.get(cell).defined == Term::TRUE || this.slot_of(cell).kind == Kind::Padding;
        let mut initialised = initialised;
        for &parameter in &contract.parameters {
            let first = self.first_cell(parameter);
            initialised &= (first..first + self.local_cells(parameter).len()).all(|cell| is_set(self, cell));
        }
        for &global in used.globals.iter().filter(|&&global| !self.tree[global].is_constant()) {
            let Ok((first, slots)) = self.cells(Object::Global(global)) else { continue };
            (first..first + slots.len()).for_each(|cell| self.note_read(cell, Term::TRUE, Via::NONE));
            initialised &= (first..first + slots.len()).all(|cell| is_set(self, cell));
        }
        self.note(|footprint| footprint.called.extend(&used.routines));
        // The contract was proved on initialised objects. For others, only the body knows what it reads and sets.
        if !initialised {
            self.inline(call)?;
        }
        self.scribble(assignable, name, Origin::Annotation, false, span)?;
        self.arbitrary(&self.tree[contract.result].ty.ty, &format!("{name}.result"), |_| Origin::Annotation, span)
    }

    /// Gives any values to cells where their guards hold. Unless it `initialises` them, they stay as initialised as
    /// they were.
    pub(super) fn scribble(
        &mut self,
        cells: &Assignable,
        cause: &str,
        origin: Origin,
        initialises: bool,
        span: Span,
    ) -> Flow<()> {
        for (&cell, &guard) in cells {
            let mut value =
                self.any(self.slot_of(cell), format!("{cause}.{}", self.cell_name(cell)), origin.clone(), guard);
            if !initialises && !value.is_blank() {
                value = Cell { value: value.value, ..self.memory.get(cell).clone() };
            }
            self.put(cell, value, guard, Via::NONE, span)?;
        }
        Ok(())
    }
}
