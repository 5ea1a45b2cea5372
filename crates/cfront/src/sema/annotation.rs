//! `assert`, function contracts and loop contracts.

use super::Checker;
use super::expression::Operand;
use super::specifier::Parameter;
use crate::read::MARK;
use crate::tree::*;
use crate::types::Type;
use cagen_source::Span;
use rucc_ast as ast;
use rucc_base::Symbol;

/// The clause whose text is being checked.
#[derive(Default)]
pub struct Clause {
    /// Present in a postcondition.
    result: Option<LocalId>,
    /// The word that recalls a value on entry, if this clause has one.
    recall: Option<&'static str>,
    snapshots: Vec<(LocalId, StmtId)>,
    pub quantified: Vec<LocalId>,
}

impl<'a> Checker<'a> {
    /// The name and arguments of a call of a plain name.
    fn named_call(&self, expression: ast::ExprId) -> Option<(&'a str, &'a [ast::ExprId])> {
        let ast::Expr::Call { callee, args } = self.ast[expression] else { return None };
        let ast::Expr::Name(name) = self.ast[callee] else { return None };
        Some((self.text(name), &self.ast[args]))
    }

    /// The clauses that a statement was respelled from, and the statement that follows them.
    pub(super) fn clauses(&self, statement: ast::StmtId) -> Option<(&'a [ast::ExprId], ast::StmtId)> {
        let ast::Stmt::Switch { scrutinee, body } = self.ast[statement] else { return None };
        self.named_call(scrutinee).filter(|(name, _)| *name == MARK).map(|(_, clauses)| (clauses, body))
    }

    /// Runs `inside` on the text of a clause; the values that it recalls join `snapshots`.
    fn in_clause<T>(&mut self, clause: Clause, snapshots: &mut Vec<StmtId>, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.context.clause = Some(clause);
        let result = inside(self);
        for (local, snapshot) in self.context.clause.take().unwrap_or_default().snapshots {
            self.locals.push(local);
            snapshots.push(snapshot);
        }
        result
    }

    pub(super) fn contract(&mut self, routine: RoutineId, parameters: &[Parameter], clauses: &[ast::ExprId]) {
        let span = self.span(self.ast.expr_span(clauses[0]));
        if let Some((earlier, unit)) = self.linker.contracts.insert(routine, (span, self.unit)) {
            // Several units may include the header that has it.
            if unit == self.unit || earlier.range() != span.range() {
                self.error(span, format!("`{}` has a contract already", self.tree[routine].name));
            }
            return;
        }
        let (mut contract, mut locals) = self.scoped(|this| {
            let parameters = this.declare_parameters(parameters);
            let result =
                this.new_local("__CPROVER_return_value", this.context.result.clone().unwrap_or(Type::Void).into());
            let (locals, requires, ensures, assigns, snapshots) = Default::default();
            let mut contract = Contract { parameters, result, locals, requires, ensures, assigns, snapshots };
            clauses.iter().for_each(|&clause| this.function_clause(clause, &mut contract));
            contract
        });
        contract.locals = locals.split_off(contract.parameters.len());
        self.tree[routine].contract = Some(contract);
    }

    fn function_clause(&mut self, clause: ast::ExprId, contract: &mut Contract) {
        let span = self.span(self.ast.expr_span(clause));
        let Contract { result, requires, ensures, assigns, snapshots, .. } = contract;
        match self.named_call(clause) {
            Some(("__CPROVER_requires", &[condition])) => {
                self.in_clause(Clause::default(), snapshots, |this| this.requirements(condition, requires));
            }
            Some(("__CPROVER_ensures", &[condition])) => {
                let clause = Clause { result: Some(*result), recall: Some("__CPROVER_old"), ..Clause::default() };
                ensures.push(self.in_clause(clause, snapshots, |this| this.condition(condition)));
            }
            Some(("__CPROVER_assigns", targets)) => assigns.extend(self.targets(targets)),
            Some(("__CPROVER_frees", _)) => {
                requires.push(Requirement::Holds(self.unsupported(span, "`__CPROVER_frees` is not supported")));
            }
            Some(("__CPROVER_requires" | "__CPROVER_ensures", _)) => {
                self.error(span, "this clause takes one condition")
            }
            _ => self.error(span, "this clause belongs to a loop, not to a function"),
        }
    }

    fn requirements(&mut self, condition: ast::ExprId, requires: &mut Vec<Requirement>) {
        let span = self.span(self.ast.expr_span(condition));
        match (self.ast[condition], self.named_call(condition)) {
            (ast::Expr::Binary { op: ast::BinaryOp::LogAnd, lhs, rhs }, _) => {
                self.requirements(lhs, requires);
                self.requirements(rhs, requires);
            }
            (
                _,
                Some((
                    name @ ("__CPROVER_is_fresh" | "__CPROVER_r_ok" | "__CPROVER_w_ok" | "__CPROVER_rw_ok"),
                    &[pointer, bytes],
                )),
            ) => {
                let kind = match name {
                    "__CPROVER_is_fresh" => ClaimKind::Fresh,
                    "__CPROVER_r_ok" => ClaimKind::Readable,
                    _ => ClaimKind::Writable,
                };
                let (pointer, bytes) = (self.operand(pointer), self.value(bytes));
                let bytes = self.widen(bytes, &self.tree.types.size_t());
                requires.push(match self.tree[pointer.id].ty {
                    Type::Pointer(_) if pointer.is_place() => {
                        Requirement::Memory(Claim { pointer: pointer.id, bytes, kind, span })
                    }
                    Type::Other(_) => Requirement::Holds(self.load(pointer)),
                    _ if kind != ClaimKind::Fresh => Requirement::Holds(self.condition(condition)),
                    _ => Requirement::Holds(self.invalid(span, "`__CPROVER_is_fresh` needs a pointer variable")),
                });
            }
            _ => requires.push(Requirement::Holds(self.condition(condition))),
        }
    }

    fn targets(&mut self, targets: &[ast::ExprId]) -> Vec<Assigned> {
        self.in_clause(Clause::default(), &mut Vec::new(), |this| {
            let is_condition = |&target: &ast::ExprId| {
                matches!(this.ast[target], ast::Expr::Name(name) if this.text(name) == "__CPROVER_conditional_target")
            };
            if let Some(colon) = targets.iter().copied().find(is_condition) {
                let span = this.span(this.ast.expr_span(colon));
                return vec![Assigned::Place(this.unsupported(span, "a conditional target is not supported"))];
            }
            targets.iter().map(|&target| this.target(target)).collect()
        })
    }

    fn target(&mut self, target: ast::ExprId) -> Assigned {
        let span = self.span(self.ast.expr_span(target));
        match self.named_call(target) {
            Some(("__CPROVER_object_whole", &[pointer])) => Assigned::Whole(self.target_pointer(pointer)),
            Some(("__CPROVER_object_from", &[pointer])) => Assigned::From(self.target_pointer(pointer), None),
            Some(("__CPROVER_object_upto", &[pointer, bytes])) => {
                let (pointer, bytes) = (self.target_pointer(pointer), self.value(bytes));
                Assigned::From(pointer, Some(self.widen(bytes, &self.tree.types.size_t())))
            }
            Some(("__CPROVER_typed_target", &[place])) => self.target(place),
            _ => {
                let place = self.operand(target);
                if !place.is_place() && !self.is_other(place.id) {
                    return Assigned::Place(self.invalid(span, "this is a value, which cannot be assigned to"));
                }
                self.note_write(place.id);
                Assigned::Place(place.id)
            }
        }
    }

    fn target_pointer(&mut self, pointer: ast::ExprId) -> ExprId {
        self.context.facts.writes_through_pointer = true;
        self.pointer(pointer)
    }

    fn pointer(&mut self, pointer: ast::ExprId) -> ExprId {
        let pointer = self.value(pointer);
        match self.tree[pointer].ty {
            Type::Pointer(_) | Type::Other(_) => pointer,
            _ => self
                .invalid(self.tree[pointer].span, format!("this needs a pointer, not `{}`", self.type_name(pointer))),
        }
    }

    pub(super) fn loop_contract(&mut self, clauses: &[ast::ExprId]) -> LoopContract {
        let mut contract = LoopContract::default();
        self.context.facts.annotates_loop = true;
        let LoopContract { invariants, assigns, decreases, snapshots, .. } = &mut contract;
        for &clause in clauses {
            let span = self.span(self.ast.expr_span(clause));
            let recalling = || Clause { recall: Some("__CPROVER_loop_entry"), ..Clause::default() };
            match self.named_call(clause) {
                Some(("__CPROVER_loop_invariant", &[condition])) => {
                    invariants.push(self.in_clause(recalling(), snapshots, |this| this.condition(condition)));
                }
                Some(("__CPROVER_decreases", measures)) if decreases.is_empty() => {
                    for &measure in measures {
                        let measure = self.in_clause(recalling(), snapshots, |this| this.value(measure));
                        decreases.push(self.integer(measure, "what decreases"));
                    }
                }
                Some(("__CPROVER_assigns", targets)) => assigns.get_or_insert_default().extend(self.targets(targets)),
                Some(("__CPROVER_decreases", _)) => self.error(span, "a loop takes one `__CPROVER_decreases`"),
                Some(("__CPROVER_loop_invariant", _)) => self.error(span, "this clause takes one condition"),
                _ => self.error(span, "this clause belongs to a function, not to a loop"),
            }
        }
        contract
    }

    pub(super) fn annotation_name(&mut self, name: Symbol, span: Span) -> Option<Operand> {
        if self.text(name) != "__CPROVER_return_value" {
            return None;
        }
        Some(match self.context.clause.as_ref().and_then(|clause| clause.result) {
            Some(result) if self.tree[result].ty.ty != Type::Void => self.local_place(result, span),
            Some(_) => self.invalid(span, "this function returns no value").into(),
            None => self
                .invalid(span, "`__CPROVER_return_value` belongs in `__CPROVER_ensures`, outside `__CPROVER_old`")
                .into(),
        })
    }

    /// Checks a call of a name that is built in.
    pub(super) fn special_call(&mut self, name: &str, arguments: &[ast::ExprId], span: Span) -> Option<ExprId> {
        Some(match (name, arguments) {
            ("__cagen_assert", &[condition]) | ("__CPROVER_assert", &[condition, _]) => {
                let condition = self.condition(condition);
                let is_optional = self.syntax.defines_ndebug || name == "__CPROVER_assert";
                self.node(ExprKind::Assert { condition, is_optional }, Type::Void, span)
            }
            ("__CPROVER_r_ok" | "__CPROVER_w_ok" | "__CPROVER_rw_ok", &[pointer, bytes]) => {
                let (pointer, bytes) = (self.pointer(pointer), self.value(bytes));
                let operands = vec![pointer, self.widen(bytes, &self.tree.types.size_t())];
                let valid = Intrinsic::Valid { writable: name != "__CPROVER_r_ok" };
                self.node(ExprKind::Intrinsic(valid, operands), Type::Bool, span)
            }
            ("__CPROVER_same_object", &[first, second]) => {
                let operands = vec![self.pointer(first), self.pointer(second)];
                self.node(ExprKind::Intrinsic(Intrinsic::SameObject, operands), Type::Bool, span)
            }
            ("__CPROVER_POINTER_OFFSET" | "__CPROVER_OBJECT_SIZE", &[pointer]) => {
                let asked = if name.ends_with("SIZE") { Intrinsic::ObjectSize } else { Intrinsic::PointerOffset };
                let operands = vec![self.pointer(pointer)];
                self.node(ExprKind::Intrinsic(asked, operands), self.tree.types.size_t(), span)
            }
            ("__CPROVER_old" | "__CPROVER_loop_entry", &[value]) => self.recall(name, value, span),
            ("__CPROVER_forall" | "__CPROVER_exists", &[block]) => {
                self.quantifier(name == "__CPROVER_forall", block, span)
            }
            ("__CPROVER_is_fresh", _) => {
                self.unsupported(span, "`__CPROVER_is_fresh` is supported only as a conjunct of `__CPROVER_requires`")
            }
            ("__CPROVER_assume", _) => {
                self.unsupported(span, "`__CPROVER_assume` is not supported: state the assumption in a contract")
            }
            _ => return None,
        })
    }

    fn recall(&mut self, word: &str, value: ast::ExprId, span: Span) -> ExprId {
        let Some(clause) = self.context.clause.take_if(|clause| clause.recall == Some(word)) else {
            let home = if word == "__CPROVER_old" { "`__CPROVER_ensures`" } else { "the clauses of a loop" };
            return self.invalid(span, format!("`{word}` belongs in {home}, and not inside itself"));
        };
        let first = self.tree.expressions.len();
        self.context.clause = Some(Clause::default());
        let (value, temporaries) = self.scoped(|this| this.value(value));
        let is_quantified = |it: &Expr| matches!(it.kind, ExprKind::Local(local) if clause.quantified.contains(&local));
        let varies = self.tree.expressions[first..].iter().any(is_quantified);
        self.context.clause = Some(clause);
        match self.tree[value].ty.clone() {
            Type::Other(_) => value,
            _ if varies => self.unsupported(span, format!("a quantified variable inside `{word}` is not supported")),
            ty => {
                let (local, _) = self.scoped(|this| this.new_local(word, ty.into()));
                let statements = vec![self.add(Stmt::Declare(local, Some(value.into())))];
                let snapshot = self.add(Stmt::Block { locals: temporaries, statements });
                self.context.clause.iter_mut().for_each(|clause| clause.snapshots.push((local, snapshot)));
                let place = self.local_place(local, span);
                self.load(place)
            }
        }
    }
}
