//! The places in the C that coverage is about: code, the outcomes of conditions, and the cases of a `switch`.

use super::Program;
use super::mutation::{Mutation, is_constant, logical};
use crate::tree::*;
use crate::types::Type;
use crate::{BodyId, Callee, Point};
use cagen_ir::Range;
use cagen_source::Span;
use rustc_hash::FxHashSet;

/// A function, or a reactor's body or `init`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner(pub(super) RoutineId);

#[derive(Clone, Debug)]
pub struct Site {
    pub point: Point,
    pub kind: SiteKind,
    pub span: Span,
    pub owner: Owner,
}

/// What a run has to find at a site's point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SiteKind {
    /// Any value.
    Code,
    /// A condition without `&&` and `||` has this value.
    Branch(bool),
    /// It has this value, and no other condition masks it: each operation `around` it passes the value on.
    Decides {
        value: bool,
        around: Vec<(Point, bool)>,
    },
    Case(Range),
    /// A value in none of the cases.
    Default(Vec<Range>),
}

/// Both lists follow the text of each function.
#[derive(Default)]
pub struct Inventory {
    pub sites: Vec<Site>,
    pub mutations: Vec<Mutation>,
}

impl Program {
    /// Of the user's C that some body may run. Assertions and annotations are specifications, and are left out.
    pub fn inventory(&self) -> Inventory {
        let mut owners = Vec::from_iter(self.called_by_bodies());
        owners.sort_unstable_by_key(|&Owner(routine)| (self.tree[routine].span, routine));
        let mut inventory = Inventory::default();
        for owner in owners {
            if let Routine { definition: Some(definition), is_stub: false, .. } = &self.tree[owner.0] {
                Walk { tree: &self.tree, inventory: &mut inventory, owner, code: 0 }.statement(definition.body);
            }
        }
        inventory
    }

    /// All that this call may run.
    pub fn owners(&self, callee: Callee) -> impl Iterator<Item = Owner> {
        self.closure(callee).routines.into_iter().map(Owner)
    }

    /// The functions that no body may run, from the files that have one which some body may.
    pub fn uncalled_functions(&self) -> Vec<(&str, Span)> {
        let called = self.called_by_bodies();
        let defined = self.tree.routines.iter().enumerate().filter(|(_, it)| it.definition.is_some() && !it.is_stub);
        let (used, unused): (Vec<_>, Vec<_>) = defined.partition(|(id, _)| called.contains(&Owner(RoutineId(*id))));
        let files: FxHashSet<_> = used.iter().map(|(_, it)| it.span.file).collect();
        let is_listed = |it: &&Routine| files.contains(&it.span.file) && it.span.range().len() == it.name.len();
        unused.into_iter().map(|(_, it)| it).filter(is_listed).map(|it| (it.name.as_str(), it.span)).collect()
    }

    fn called_by_bodies(&self) -> FxHashSet<Owner> {
        (0..self.bodies.len()).flat_map(|body| self.owners(Callee::Body(BodyId(body)))).collect()
    }
}

/// Whether the value of an expression is used.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Value,
    Effects,
}

pub(super) struct Walk<'a> {
    pub tree: &'a Tree,
    pub inventory: &'a mut Inventory,
    pub owner: Owner,
    /// The innermost [`SiteKind::Code`] around what is being visited.
    pub code: usize,
}

impl Walk<'_> {
    fn add(&mut self, id: ExprId, kind: SiteKind, span: Span) {
        self.inventory.sites.push(Site { point: Point(id), kind, span, owner: self.owner });
    }

    /// Visits an expression that runs under a condition of its own.
    fn code(&mut self, id: ExprId, visit: impl FnOnce(&mut Self)) {
        // All the text of a library's function is blamed on one place.
        if self.tree[id].span != self.tree[self.owner.0].span {
            let outer = std::mem::replace(&mut self.code, self.inventory.sites.len());
            self.add(id, SiteKind::Code, self.tree[id].span);
            visit(self);
            self.code = outer;
        }
    }

    fn full_expression(&mut self, id: ExprId, usage: Use) {
        self.code(id, |this| this.expression(id, usage));
    }

    fn statements(&mut self, statements: &[StmtId]) {
        statements.iter().for_each(|&statement| self.statement(statement));
    }

    fn statement(&mut self, id: StmtId) {
        match &self.tree[id] {
            &Stmt::Expr(expression) if !is_constant(self.tree, expression) => self.code(expression, |this| {
                this.delete(expression);
                this.expression(expression, Use::Effects);
            }),
            Stmt::Declare(_, Some(values)) => {
                values.values.iter().for_each(|initial| self.full_expression(initial.value, Use::Value));
            }
            Stmt::Block { statements, .. } => self.statements(statements),
            Stmt::Labelled { sections, .. } => sections.iter().for_each(|section| self.statements(&section.statements)),
            Stmt::If { arms, otherwise, .. } => {
                for &(condition, arm) in arms {
                    self.decision(condition, &[false, true]);
                    self.statement(arm);
                }
                self.statements(otherwise.as_slice());
            }
            Stmt::Switch(switch) => {
                self.code(switch.value, |this| this.cases(switch));
                self.statement(switch.body);
            }
            Stmt::Loop(code) => {
                // With a condition that is always true, most loops would merely not end.
                let test = |this: &mut Self| code.condition.into_iter().for_each(|it| this.decision(it, &[false]));
                if code.tests_first {
                    test(self);
                }
                code.step.into_iter().for_each(|step| self.full_expression(step, Use::Effects));
                self.statement(code.body);
                if !code.tests_first {
                    test(self);
                }
            }
            &Stmt::Return(Some(value)) => self.full_expression(value, Use::Value),
            _ => {}
        }
    }

    fn cases(&mut self, Switch { value, cases, default, body }: &Switch) {
        let sections = if let Stmt::Labelled { sections, .. } = &self.tree[*body] { &sections[..] } else { &[] };
        let head = self.tree[*value].span;
        // The section of a `default` that is not written starts where the `switch` does.
        let place = |label| {
            let section = sections.iter().find(|section| section.labels.contains(label));
            section.map(|section| section.span).filter(|span| *span > head).unwrap_or(head)
        };
        self.expression(*value, Use::Value);
        cases.iter().for_each(|(label, values)| self.add(*value, SiteKind::Case(*values), place(label)));
        self.add(*value, SiteKind::Default(cases.iter().map(|case| case.1).collect()), place(default));
    }

    /// A mutant may put any of the `fixed` values in the place of one of its conditions.
    fn decision(&mut self, id: ExprId, fixed: &[bool]) {
        if !is_constant(self.tree, id) {
            self.code(id, |this| this.condition(id, false, &mut Vec::new(), fixed));
        }
    }

    /// `around` has the `&&` and `||` that contain it. Each of them, and `is_negated`, says whether it lies under an odd
    /// number of `!`.
    fn condition(&mut self, id: ExprId, is_negated: bool, around: &mut Vec<(Point, bool)>, fixed: &[bool]) {
        let tree = self.tree;
        let bare = match tree[id].kind {
            ExprKind::Convert(inner, Conversion::Usual) if tree[id].ty == Type::Bool => inner,
            _ => id,
        };
        if let ExprKind::Not(operand) = tree[bare].kind {
            self.mutate(bare);
            self.condition(operand, !is_negated, around, fixed);
        } else if let Some((_, left, right)) = logical(tree, bare) {
            self.mutate(bare);
            around.push((Point(bare), is_negated));
            self.condition(left, is_negated, around, fixed);
            self.code(right, |this| this.condition(right, is_negated, around, fixed));
            around.pop();
        } else if !is_constant(tree, id) {
            for value in [true, false] {
                self.add(id, SiteKind::Branch(value), tree[id].span);
            }
            for value in [true, false].into_iter().filter(|_| !around.is_empty()) {
                let around = around.iter().map(|&(point, negated)| (point, value ^ is_negated ^ negated)).collect();
                self.add(id, SiteKind::Decides { value, around }, tree[id].span);
            }
            fixed.iter().for_each(|&value| self.fix(id, value ^ is_negated));
            self.expression(id, Use::Value);
        }
    }

    fn expression(&mut self, id: ExprId, usage: Use) {
        let Expr { kind, ty, span } = &self.tree[id];
        if is_constant(self.tree, id) {
            return self.change_constant(id);
        }
        let operands: Vec<ExprId> = match *kind {
            _ if usage == Use::Value && logical(self.tree, id).is_some() => {
                return self.condition(id, false, &mut Vec::new(), &[false, true]);
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.decision(condition, &[false, true]);
                let is_written = |arm: &ExprId| self.tree[*arm].span != *span || !is_constant(self.tree, *arm);
                let arms: Vec<_> = [then, otherwise].into_iter().filter(is_written).collect();
                return arms.into_iter().for_each(|arm| self.full_expression(arm, usage));
            }
            ExprKind::Comma(first, second) => {
                self.expression(first, Use::Effects);
                return self.expression(second, usage);
            }
            ExprKind::Convert(inner, _) if *ty == Type::Void => return self.expression(inner, Use::Effects),
            ExprKind::Statement(statement, _) => return self.statement(statement),
            ExprKind::Element { pointer, index } => std::iter::once(pointer).chain(index).collect(),
            ExprKind::Temporary(_, ref values) => values.values.iter().map(|initial| initial.value).collect(),
            ExprKind::Member { base: only, .. }
            | ExprKind::Load(only)
            | ExprKind::Address(only)
            | ExprKind::Decay(only)
            | ExprKind::Convert(only, _)
            | ExprKind::Not(only)
            | ExprKind::Negate(only) => vec![only],
            ExprKind::Binary(_, first, second)
            | ExprKind::Assign { place: first, value: second }
            | ExprKind::Update { place: first, value: second, .. } => vec![first, second],
            ExprKind::Call(callee, ref arguments) => std::iter::once(callee).chain(arguments.iter().copied()).collect(),
            ExprKind::Intrinsic(_, ref operands) => operands.clone(),
            _ => Vec::new(),
        };
        self.mutate(id);
        for operand in operands {
            // The 1 of `x++` and the 0 of `-x` have no text of their own.
            if self.tree[operand].span != *span || !is_constant(self.tree, operand) {
                self.expression(operand, Use::Value);
            }
        }
    }
}
