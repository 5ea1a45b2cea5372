//! Statements other than loops and blocks with labels.

use super::Machine;
use super::flow::{Flow, Label};
use super::value::Cell;
use crate::tree::*;
use cagen_ir::Term;

impl Machine<'_> {
    pub(super) fn execute(&mut self, id: StmtId) -> Flow<()> {
        // No call is open around a statement of the outermost function.
        if self.frames.len() == 1 {
            self.accesses.clear();
        }
        let statement = &self.tree[id];
        self.nested(|this| match statement {
            Stmt::Expr(expression) => this.discard(*expression),
            Stmt::Declare(local, values) => {
                let cells = this.local_cells(*local).len();
                this.memory.fill(this.first_cell(*local), std::iter::repeat_n(Cell::UNDEFINED, cells));
                let span =
                    values.iter().flat_map(|it| &it.values).next().map_or(this.latest, |it| this.tree[it.value].span);
                values.as_ref().map_or(Ok(()), |values| this.initialise(*local, values, span))
            }
            Stmt::Allocate(local, length) => this.allocate_array(*local, *length),
            Stmt::Block { locals, statements } => this.scope(locals, |this| this.execute_all(statements)),
            Stmt::Labelled { locals, sections } => this.labelled(locals, sections, &[]),
            Stmt::If { arms, otherwise, .. } => this.join(|this, end| this.if_chain(arms, *otherwise, end)),
            Stmt::Switch(switch) => this.switch(switch),
            Stmt::Loop(code) => this.repeat(code),
            Stmt::Break => this.jump(*this.breaks.last().expect("the checker puts `break` in a loop or switch")),
            Stmt::Continue => this.jump(*this.continues.last().expect("the checker puts `continue` in a loop")),
            Stmt::Goto(label, span) => this.goto(*label, *span),
            Stmt::Return(value) => this.return_with(*value),
        })
    }

    pub(super) fn execute_all(&mut self, statements: &[StmtId]) -> Flow<()> {
        statements.iter().try_for_each(|&statement| self.execute(statement))
    }

    pub(super) fn breakable(&mut self, region: impl FnOnce(&mut Self, Label) -> Flow<()>) -> Flow<()> {
        self.join(|this, end| {
            this.breaks.push(end);
            let reaches_end = region(this, end);
            this.breaks.pop();
            reaches_end
        })
    }

    fn if_chain(&mut self, arms: &[(ExprId, StmtId)], otherwise: Option<StmtId>, end: Label) -> Flow<()> {
        for &(condition, arm) in arms {
            match self.integer(condition)? {
                Term::TRUE => return self.execute(arm),
                condition => self.fork(condition, end, |this| this.execute(arm))?,
            }
        }
        otherwise.map_or(Ok(()), |otherwise| self.execute(otherwise))
    }

    fn switch(&mut self, switch: &Switch) -> Flow<()> {
        let value = self.integer(switch.value)?;
        self.spend(switch.cases.len())?;
        let mut entries = Vec::with_capacity(switch.cases.len() + 1);
        for &(label, case) in &switch.cases {
            let constant = self.terms.constant(case.lo);
            let hit =
                if case.lo == case.hi { self.terms.eq(value, constant) } else { self.terms.in_range(value, case) };
            entries.push((label, self.settled(hit)));
        }
        let listed = self.terms.disjunction(entries.iter().map(|&(_, hit)| hit));
        entries.push((switch.default, self.terms.not(listed)));
        entries.retain(|&(_, hit)| hit != Term::FALSE);
        entries.sort_unstable();
        self.breakable(|this, _| this.enter(switch.body, &entries))
    }
}
