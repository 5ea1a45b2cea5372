//! Statements.

use super::Checker;
use super::specifier::VARIABLE_LENGTH;
use crate::cfront::tree::*;
use crate::cfront::types::Type;
use crate::diagnostic::Diagnostic;
use crate::ir::{Range, Word};
use crate::source::Span;
use rucc_ast::{self as ast, ForInit};

/// The labels of one `switch`.
#[derive(Default)]
struct Labels {
    cases: Vec<(Range, Span)>,
    default: Option<Span>,
    unsupported: Option<Span>,
}

impl Checker<'_> {
    pub(super) fn statements(&mut self, list: &[ast::StmtId]) -> Vec<StmtId> {
        let mut statements = Vec::new();
        list.iter().for_each(|&statement| self.statement(statement, &mut statements));
        statements
    }

    pub(super) fn give_up(&mut self, span: Span, reason: &str) -> StmtId {
        let unsupported = self.unsupported(span, reason);
        self.add(Stmt::Expr(unsupported))
    }

    /// What `inside` adds to a list, as one statement with a scope of its own.
    fn block(&mut self, inside: impl FnOnce(&mut Self, &mut Vec<StmtId>)) -> StmtId {
        let mut statements = Vec::new();
        let ((), locals) = self.scoped(|this| inside(this, &mut statements));
        match statements[..] {
            [only] if locals.is_empty() => only,
            _ => self.add(Stmt::Block { locals, statements }),
        }
    }

    fn substatement(&mut self, id: ast::StmtId) -> StmtId {
        self.block(|this, list| this.statement(id, list))
    }

    fn statement(&mut self, id: ast::StmtId, list: &mut Vec<StmtId>) {
        let (outer, first) = (self.context.lost_effects.take(), list.len());
        self.plain_statement(id, list);
        if let Some(span) = std::mem::replace(&mut self.context.lost_effects, outer) {
            list.insert(first, self.give_up(span, VARIABLE_LENGTH));
        }
    }

    fn plain_statement(&mut self, id: ast::StmtId, list: &mut Vec<StmtId>) {
        let span = self.span(self.ast.stmt_span(id));
        let statement = match self.ast[id] {
            ast::Stmt::Empty | ast::Stmt::Error | ast::Stmt::LocalLabels(_) => return,
            ast::Stmt::Decl(declaration) => return self.declaration(declaration, list),
            ast::Stmt::Label { body, .. } => return body.into_iter().for_each(|body| self.statement(body, list)),
            ast::Stmt::Case { body, .. } | ast::Stmt::Default { body } => {
                match self.context.switches.last_mut() {
                    Some(has_nested_label) => *has_nested_label = true,
                    None => self.error(span, "this label is not inside a `switch`"),
                }
                return body.into_iter().for_each(|body| self.statement(body, list));
            }
            ast::Stmt::Expr(expression) => {
                let value = self.value(expression);
                self.add(Stmt::Expr(value))
            }
            ast::Stmt::Compound(inner) => self.block(|this, list| *list = this.statements(&this.ast[inner])),
            ast::Stmt::If { .. } => self.block(|this, list| list.push(this.if_chain(id))),
            ast::Stmt::Switch { .. } if self.clauses(id).is_some() => {
                return self.error(span, "this annotation belongs between the head and the body of a function or loop");
            }
            ast::Stmt::Switch { scrutinee, body } => {
                self.block(|this, list| list.push(this.switch(scrutinee, body, span)))
            }
            ast::Stmt::While { .. } | ast::Stmt::DoWhile { .. } | ast::Stmt::For { .. } => {
                self.block(|this, list| this.iteration(id, span, list))
            }
            ast::Stmt::Break if self.context.loops > 0 || !self.context.switches.is_empty() => self.add(Stmt::Break),
            ast::Stmt::Break => return self.error(span, "`break` is not inside a loop or `switch`"),
            ast::Stmt::Continue if self.context.loops > 0 => self.add(Stmt::Continue),
            ast::Stmt::Continue => return self.error(span, "`continue` is not inside a loop"),
            ast::Stmt::Return(value, _) => self.return_statement(value, span),
            ast::Stmt::Goto(_) | ast::Stmt::GotoExpr(_) => self.give_up(span, "`goto` is not supported"),
            ast::Stmt::Asm(_) => self.give_up(span, "assembly code is not supported"),
        };
        list.push(statement);
    }

    fn return_statement(&mut self, value: Option<ast::ExprId>, span: Span) -> StmtId {
        let result = self.context.result.clone().unwrap_or(Type::Void);
        let value = value.map(|value| self.value(value));
        if result == Type::Void && value.is_some_and(|it| !matches!(self.unit[it].ty, Type::Void | Type::Other(_))) {
            self.report(match self.context.result {
                Some(_) => Diagnostic::error(span, "a `void` function cannot return a value"),
                None => Diagnostic::error(span, "a body cannot return a value").with_help("assign it to an output"),
            });
        }
        let value = value.map(|value| self.convert(value, &result));
        self.add(Stmt::Return(value))
    }

    fn if_chain(&mut self, first: ast::StmtId) -> StmtId {
        let (mut arms, mut rest) = (Vec::new(), Some(first));
        while let Some(ast::Stmt::If { cond, then, otherwise }) = rest.map(|rest| self.ast[rest]) {
            arms.push((self.condition(cond), self.substatement(then)));
            rest = otherwise;
        }
        let otherwise = rest.map(|rest| self.substatement(rest));
        self.add(Stmt::If { arms, otherwise })
    }

    fn iteration(&mut self, id: ast::StmtId, span: Span, list: &mut Vec<StmtId>) {
        let (keyword, condition, step, mut body) = match self.ast[id] {
            ast::Stmt::While { cond, body } => ("while", Some(cond), None, body),
            ast::Stmt::DoWhile { body, cond } => ("do", Some(cond), None, body),
            ast::Stmt::For { init, cond, step, body } => {
                match init {
                    ForInit::None => {}
                    ForInit::Decl(declaration) => self.declaration(declaration, list),
                    ForInit::Expr(expression) => {
                        let value = self.value(expression);
                        list.push(self.add(Stmt::Expr(value)));
                    }
                }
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
        let head = condition.map(|it| self.unit[it].span).filter(|it| it.file == span.file && keyword != "do");
        let end = head.map_or(span.start + keyword.len() as u32, |it| it.end).clamp(span.start, span.end);
        let span = Span { end, ..span };
        list.push(self.add(Stmt::Loop(Box::new(Loop {
            span,
            condition,
            tests_first: keyword != "do",
            body,
            step,
            contract,
        }))));
    }

    fn switch(&mut self, value: ast::ExprId, body: ast::StmtId, span: Span) -> StmtId {
        let value = self.value(value);
        let value = self.integer(value, "the value of a `switch`");
        let word = self.unit[value].ty.promoted();
        let items = if let ast::Stmt::Compound(items) = self.ast[body] { &self.ast[items] } else { &[body] };
        let mut labels = Labels::default();
        self.context.switches.push(false);
        let (sections, locals) = self.scoped(|this| this.sections(items, word, &mut labels));
        labels.cases.sort_by_key(|(values, _)| values.lo);
        for pair in labels.cases.windows(2).filter(|pair| pair[1].0.lo <= pair[0].0.hi) {
            let error = Diagnostic::error(pair[1].1, format!("the value {} has two `case` labels", pair[1].0.lo));
            self.report(error.with_related(pair[0].1, "the other is here"));
        }
        match (self.context.switches.pop(), labels.unsupported) {
            (Some(true), _) => self.give_up(span, "a `case` label inside another statement is not supported"),
            _ if word.is_none() => self.add(Stmt::Expr(value)),
            (_, Some(label)) => self.give_up(label, "this `case` label is not supported"),
            _ => self.add(Stmt::Switch { value, locals, sections }),
        }
    }

    fn sections(&mut self, items: &[ast::StmtId], word: Option<Word>, labels: &mut Labels) -> Vec<Section> {
        let (mut sections, mut section) = (Vec::new(), Section::default());
        for &item in items {
            let mut rest = Some(item);
            while let Some(id) = rest {
                let span = self.span(self.ast.stmt_span(id));
                if matches!(self.ast[id], ast::Stmt::Case { .. } | ast::Stmt::Default { .. })
                    && !section.statements.is_empty()
                {
                    sections.push(std::mem::take(&mut section));
                }
                rest = match self.ast[id] {
                    ast::Stmt::Case { lo, hi, body } => {
                        section.cases.extend(self.case(lo, hi, word, labels));
                        body
                    }
                    ast::Stmt::Default { body } => {
                        if labels.default.replace(span).is_some() {
                            self.error(span, "this `switch` has two `default` labels");
                        }
                        section.is_default = true;
                        body
                    }
                    ast::Stmt::Label { body, .. } => body,
                    _ => {
                        self.statement(id, &mut section.statements);
                        None
                    }
                };
            }
        }
        sections.push(section);
        sections
    }

    fn case(
        &mut self,
        lo: ast::ExprId,
        hi: Option<ast::ExprId>,
        word: Option<Word>,
        labels: &mut Labels,
    ) -> Option<Range> {
        let span = self.span(self.ast.expr_span(lo));
        let mut value = |expression| Some(word?.wrap(self.constant(expression, "a `case` label")?));
        let lo = value(lo);
        let values = lo.zip(hi.map_or(lo, value)).filter(|(lo, hi)| lo <= hi).map(|(lo, hi)| Range { lo, hi });
        match values {
            Some(values) => labels.cases.push((values, span)),
            None => labels.unsupported = Some(span),
        }
        values
    }
}
