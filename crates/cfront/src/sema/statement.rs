//! Statements.

use super::Checker;
use super::jump::List;
use super::specifier::VARIABLE_LENGTH;
use crate::tree::*;
use crate::types::Type;
use cagen_source::{Diagnostic, Span};
use rucc_ast::{self as ast, ForInit};

impl Checker<'_> {
    pub(super) fn statements(&mut self, items: &[ast::StmtId], list: &mut List) {
        let labels = self.context.jumps.local.len();
        items.iter().for_each(|&statement| self.statement(statement, list));
        self.context.jumps.local.truncate(labels);
    }

    pub(super) fn give_up(&mut self, span: Span, reason: &str) -> StmtId {
        let unsupported = self.unsupported(span, reason);
        self.add(Stmt::Expr(unsupported))
    }

    /// What `inside` adds to a list, as one statement with a scope of its own.
    pub(super) fn block(&mut self, inside: impl FnOnce(&mut Self, &mut List)) -> StmtId {
        let mut list = List::default();
        let ((), locals) = self.scoped(|this| inside(this, &mut list));
        self.finish_block(list, locals)
    }

    fn substatement(&mut self, id: ast::StmtId) -> StmtId {
        self.block(|this, list| this.statement(id, list))
    }

    /// The statement after the labels that `id` starts with.
    fn labels(&mut self, mut id: ast::StmtId, list: &mut List) -> Option<ast::StmtId> {
        loop {
            let span = self.span(self.ast.stmt_span(id));
            id = match self.ast[id] {
                ast::Stmt::Label { name, body, .. } => (self.label(name, list, span), body).1?,
                ast::Stmt::Case { lo, hi, body } => (self.case(Some((lo, hi)), list, span), body).1?,
                ast::Stmt::Default { body } => (self.case(None, list, span), body).1?,
                _ => return Some(id),
            };
        }
    }

    fn statement(&mut self, id: ast::StmtId, list: &mut List) {
        let Some(id) = self.labels(id, list) else { return };
        let (outer, mark, span) = (self.context.lost_effects.take(), self.mark(), self.span(self.ast.stmt_span(id)));
        let mut statements = Vec::new();
        match self.ast[id] {
            ast::Stmt::Decl(declaration) => self.declaration(declaration, &mut statements),
            _ => statements.extend(self.plain_statement(id, span)),
        }
        if let Some(span) = std::mem::replace(&mut self.context.lost_effects, outer) {
            list.push(self.give_up(span, VARIABLE_LENGTH));
        }
        statements.into_iter().for_each(|statement| self.append(list, mark, statement, span));
    }

    fn plain_statement(&mut self, id: ast::StmtId, span: Span) -> Option<StmtId> {
        let mark = self.mark();
        let mistake = match self.ast[id] {
            ast::Stmt::Switch { .. } if self.clauses(id).is_some() => {
                Some("this annotation belongs between the head and the body of a function or loop")
            }
            ast::Stmt::Break if self.context.loops == 0 && !self.context.jumps.is_in_switch() => {
                Some("`break` is not inside a loop or `switch`")
            }
            ast::Stmt::Continue if self.context.loops == 0 => Some("`continue` is not inside a loop"),
            _ => None,
        };
        if let Some(mistake) = mistake {
            self.error(span, mistake);
            return None;
        }
        let own_scope = |this: &mut Self, make: &dyn Fn(&mut Self, &mut List) -> StmtId| {
            this.block(|this, list| {
                let statement = make(this, list);
                this.append(list, mark, statement, span);
            })
        };
        Some(match self.ast[id] {
            ast::Stmt::Expr(expression) => {
                let value = self.value(expression);
                self.add(Stmt::Expr(value))
            }
            ast::Stmt::Compound(inner) => self.block(|this, list| this.statements(&this.ast[inner], list)),
            ast::Stmt::If { .. } => own_scope(self, &|this, _| this.if_chain(id)),
            ast::Stmt::Switch { scrutinee, body } => own_scope(self, &|this, _| this.switch(scrutinee, body, span)),
            ast::Stmt::While { .. } | ast::Stmt::DoWhile { .. } | ast::Stmt::For { .. } => {
                own_scope(self, &|this, list| this.iteration(id, span, list))
            }
            ast::Stmt::Break => self.add(Stmt::Break),
            ast::Stmt::Continue => self.add(Stmt::Continue),
            ast::Stmt::Return(value, _) => self.return_statement(value, span),
            ast::Stmt::Goto(name) => self.goto(name, span),
            ast::Stmt::GotoExpr(_) => self.give_up(span, "a computed `goto` is not supported"),
            ast::Stmt::Asm(code) => self.assembly(code, span),
            ast::Stmt::LocalLabels(names) => {
                self.context.jumps.declare_local(&self.ast[names]);
                return None;
            }
            _ => return None,
        })
    }

    pub(super) fn statement_expression(&mut self, block: ast::StmtId, span: Span) -> ExprId {
        let (ast::Stmt::Compound(items), Some(_), None) = (self.ast[block], self.context.routine, &self.context.clause)
        else {
            return self.unsupported(span, "a statement inside an expression is not supported here");
        };
        let (items, mut result) = (&self.ast[items], None);
        let (visible, local_labels) = (self.context.jumps.visible, self.context.jumps.local.len());
        let body = self.block(|this, list| {
            let Some((&last, others)) = items.split_last() else { return };
            others.iter().for_each(|&statement| this.statement(statement, list));
            let Some(last) = this.labels(last, list) else { return };
            let ast::Stmt::Expr(value) = this.ast[last] else { return this.statement(last, list) };
            let value = this.value(value);
            if this.tree[value].ty == Type::Void {
                return list.push(this.add(Stmt::Expr(value)));
            }
            let local = this.new_local("(result)", this.tree[value].ty.clone().into());
            result = this.locals.pop();
            list.push(this.add(Stmt::Declare(local, Some(value.into()))));
        });
        self.context.jumps.visible = visible;
        self.context.jumps.local.truncate(local_labels);
        self.locals.extend(result);
        match result.map_or(Type::Void, |local| self.tree[local].ty.ty.clone()) {
            Type::Other(reason) => self.unsupported(span, reason),
            ty => self.node(ExprKind::Statement(body, result), ty, span),
        }
    }

    fn return_statement(&mut self, value: Option<ast::ExprId>, span: Span) -> StmtId {
        let result = self.context.result.clone().unwrap_or(Type::Void);
        let value = value.map(|value| self.value(value));
        if result == Type::Void && value.is_some_and(|it| !matches!(self.tree[it].ty, Type::Void | Type::Other(_))) {
            self.report(match self.context.result {
                Some(_) => Diagnostic::error(span, "a `void` function cannot return a value"),
                None => Diagnostic::error(span, "a body cannot return a value").with_help("assign it to an output"),
            });
        }
        let value = value.map(|value| self.convert(value, &result));
        self.add(Stmt::Return(value))
    }

    fn if_chain(&mut self, first: ast::StmtId) -> StmtId {
        let (mut arms, mut labels, mut rest) = (Vec::new(), Vec::new(), Some(first));
        let mut branch = |this: &mut Self, statement| {
            let (mark, statement) = (this.mark(), this.substatement(statement));
            labels.push(this.labels_since(mark));
            statement
        };
        while let Some(ast::Stmt::If { cond, then, otherwise }) = rest.map(|rest| self.ast[rest]) {
            arms.push((self.condition(cond), branch(self, then)));
            rest = otherwise;
        }
        let otherwise = rest.map(|rest| branch(self, rest));
        self.add(Stmt::If { arms, otherwise, labels })
    }

    /// Adds the first clause of a `for` to `list`.
    fn iteration(&mut self, id: ast::StmtId, span: Span, list: &mut List) -> StmtId {
        let (keyword, condition, step, mut body) = match self.ast[id] {
            ast::Stmt::While { cond, body } => ("while", Some(cond), None, body),
            ast::Stmt::DoWhile { body, cond } => ("do", Some(cond), None, body),
            ast::Stmt::For { init, cond, step, body } => {
                let mut first = Vec::new();
                match init {
                    ForInit::None => {}
                    ForInit::Decl(declaration) => self.declaration(declaration, &mut first),
                    ForInit::Expr(expression) => {
                        let value = self.value(expression);
                        first.push(self.add(Stmt::Expr(value)));
                    }
                }
                first.into_iter().for_each(|statement| list.push(statement));
                ("for", cond, step, body)
            }
            _ => unreachable!("the statement is a loop"),
        };
        let written = condition;
        let condition = condition.map(|condition| self.condition(condition));
        let step = step.map(|step| self.value(step));
        let contract = self.clauses(body).map(|(clauses, annotated)| {
            body = annotated;
            LoopContract {
                test_has_effects: written.is_some_and(|it| self.has_effects(it)),
                ..self.loop_contract(clauses)
            }
        });
        self.context.loops += 1;
        let body = self.substatement(body);
        self.context.loops -= 1;
        let head = condition.map(|it| self.tree[it].span).filter(|it| it.file == span.file && keyword != "do");
        let end = head.map_or(span.start + keyword.len() as u32, |it| it.end).clamp(span.start, span.end);
        let span = Span { end, ..span };
        self.add(Stmt::Loop(Box::new(Loop { span, condition, tests_first: keyword != "do", body, step, contract })))
    }
}
