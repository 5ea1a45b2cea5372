//! Statements other than loops.

use super::Machine;
use super::flow::{Flow, Label, Stopped};
use super::memory::Cell;
use crate::cfront::tree::*;
use crate::ir::Term;

impl Machine<'_> {
    pub(super) fn execute(&mut self, id: StmtId) -> Flow<()> {
        // No expression is open around a statement of the outermost function.
        if self.frames.len() == 1 && !self.annotations.is_open() {
            self.accesses.clear();
        }
        let statement = &self.unit[id];
        self.nested(|this| match statement {
            Stmt::Expr(expression) => this.discard(*expression),
            Stmt::Declare(local, values) => {
                let cells = this.unit.structs.cells(&this.unit[*local].ty.ty);
                this.memory.fill(this.first_cell(*local), std::iter::repeat_n(Cell::UNDEFINED, cells));
                values.as_ref().map_or(Ok(()), |values| this.initialise(*local, values))
            }
            Stmt::Block { locals, statements } => this.scope(locals, |this| this.execute_all(statements)),
            Stmt::If { arms, otherwise } => this.join(|this, end| this.if_chain(arms, *otherwise, end)),
            Stmt::Switch { value, locals, sections } => {
                let value = this.integer(*value)?;
                this.breakable(|this, end| this.scope(locals, |this| this.switch(value, sections, end)))
            }
            Stmt::Loop(code) => this.repeat(code),
            Stmt::Break => this.jump(*this.breaks.last().expect("the checker puts `break` in a loop or switch")),
            Stmt::Continue => this.jump(*this.continues.last().expect("the checker puts `continue` in a loop")),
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

    fn switch(&mut self, value: Term, sections: &[Section], end: Label) -> Flow<()> {
        let mut matches = Vec::with_capacity(sections.len());
        for section in sections {
            self.spend(1 + section.cases.len())?;
            let mut any = Term::FALSE;
            for &case in &section.cases {
                let constant = self.terms.constant(case.lo);
                let hit =
                    if case.lo == case.hi { self.terms.eq(value, constant) } else { self.terms.in_range(value, case) };
                any = self.terms.or(any, hit);
            }
            matches.push(any);
        }
        let listed = sections.iter().zip(&matches).filter(|(section, _)| !section.is_default).map(|(_, &any)| any);
        let listed = self.terms.disjunction(listed);
        let unlisted = self.terms.not(listed);
        let mut falling = None;
        for (section, any) in sections.iter().zip(matches) {
            let entered = if section.is_default { unlisted } else { any };
            falling = self.section(entered, falling, |this| this.execute_all(&section.statements));
        }
        self.section(Term::FALSE, falling, |this| this.jump(end));
        if !sections.iter().any(|section| section.is_default) {
            self.section(unlisted, None, |this| this.jump(end));
        }
        Err(Stopped)
    }
}
