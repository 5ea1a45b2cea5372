//! Small changes to the checked C. Each replaces one expression, so a mutant needs no parsing.

use super::sites::{Owner, Walk};
use super::survey::{self, Survey};
use super::{CheckedBody, Program};
use crate::symex::{self, Settings};
use crate::tree::*;
use crate::types::Type;
use crate::{BodyId, Callee, LoopBounds};
use cagen_source::Span;

#[derive(Clone, Copy, Debug)]
pub struct Mutation {
    expression: ExprId,
    pub change: Change,
    pub span: Span,
    pub owner: Owner,
    /// The index of the innermost [`SiteKind::Code`](super::SiteKind::Code) that contains it.
    pub site: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Delete,
    /// The expression gives way to a truth value.
    Truth(bool),
    Number(i128),
    /// Adds 1 to a floating-point constant.
    Increase,
    Operator(Swap),
    /// `&&` for `||`, or the reverse.
    Connective {
        was_or: bool,
    },
    /// Drops a `!`.
    Affirm,
}

#[derive(Clone, Copy, Debug)]
pub struct Swap {
    old: BinaryOp,
    new: BinaryOp,
    /// Where the operator stands, if it is between its operands.
    pub between: Span,
}

impl Swap {
    /// The old operator and the new one.
    pub fn spellings(self) -> [&'static str; 2] {
        [self.old.spelling(), self.new.spelling()]
    }
}

/// What [`Program::restore`] needs.
pub struct Original {
    expression: ExprId,
    kind: ExprKind,
    surveys: Vec<(usize, Survey)>,
}

impl Program {
    /// Makes this the program that the changed text would give.
    pub fn mutate(&mut self, &Mutation { expression, change, owner, .. }: &Mutation) -> Original {
        let changed = changed(&mut self.tree, expression, change);
        let kind = std::mem::replace(&mut self.tree[expression].kind, changed);
        let (loop_bounds, mut surveys) = (LoopBounds::default(), Vec::new());
        for index in 0..self.bodies.len() {
            if self.owners(Callee::Body(BodyId(index))).any(|it| it == owner) {
                let CheckedBody { reactor, arithmetic, survey, .. } = &mut self.bodies[index];
                let (recursive, environment) = (&self.recursive, &self.environment);
                let settings = Settings { loop_bounds: &loop_bounds, arithmetic: *arithmetic, recursive, environment };
                surveys.push((index, std::mem::replace(survey, survey::survey(&self.tree, reactor, settings))));
            }
        }
        Original { expression, kind, surveys }
    }

    pub fn restore(&mut self, Original { expression, kind, surveys }: Original) {
        self.tree[expression].kind = kind;
        surveys.into_iter().for_each(|(index, survey)| self.bodies[index].survey = survey);
    }
}

fn changed(tree: &mut Tree, id: ExprId, change: Change) -> ExprKind {
    let (span, int) = (tree[id].span, tree.types.int());
    let node = |tree: &mut Tree, kind, ty| {
        tree.expressions.push(Expr { kind, ty, span });
        ExprId(tree.expressions.len() - 1)
    };
    match (change, &tree[id].kind) {
        (Change::Delete, _) => ExprKind::Constant(0),
        (Change::Truth(value), _) => ExprKind::Constant(value.into()),
        (Change::Number(value), _) => ExprKind::Constant(value),
        (Change::Increase, &ExprKind::Constant(bits)) => {
            let (ty, one) = (tree[id].ty.clone(), node(tree, ExprKind::Constant(1), int));
            let one = node(tree, ExprKind::Convert(one, Conversion::Usual), ty.clone());
            ExprKind::Binary(BinaryOp::Add, node(tree, ExprKind::Constant(bits), ty), one)
        }
        (Change::Operator(Swap { new, .. }), &ExprKind::Binary(_, left, right)) => ExprKind::Binary(new, left, right),
        (Change::Operator(Swap { new: op, .. }), &ExprKind::Update { place, ref operand, value, yields_old, .. }) => {
            ExprKind::Update { place, op, operand: operand.clone(), value, yields_old }
        }
        (Change::Connective { was_or }, &ExprKind::Conditional(left, then, otherwise)) => {
            let decided = node(tree, ExprKind::Constant((!was_or).into()), Type::Bool);
            if was_or {
                ExprKind::Conditional(left, otherwise, decided)
            } else {
                ExprKind::Conditional(left, decided, then)
            }
        }
        (Change::Affirm, &ExprKind::Not(operand)) => ExprKind::Convert(operand, Conversion::Usual),
        _ => unreachable!("a change is made for its expression"),
    }
}

/// For `&&` and `||`: whether it is the latter, and its operands. The arms of a written `?:` are promoted.
pub(super) fn logical(tree: &Tree, id: ExprId) -> Option<(bool, ExprId, ExprId)> {
    let ExprKind::Conditional(left, then, otherwise) = tree[id].kind else { return None };
    let is_or = matches!(tree[then].kind, ExprKind::Constant(1)) && tree[then].span == tree[id].span;
    let is_logical = tree[then].ty == Type::Bool && tree[otherwise].ty == Type::Bool && tree[id].ty != Type::Bool;
    is_logical.then_some((is_or, left, if is_or { otherwise } else { then }))
}

/// It is made of integer constants alone, or is one constant of another type.
pub(super) fn is_constant(tree: &Tree, id: ExprId) -> bool {
    fn is_integer(tree: &Tree, id: ExprId) -> bool {
        (tree[id].ty.word().is_some() || tree[id].ty == Type::Void)
            && match tree[id].kind {
                ExprKind::Constant(_) => true,
                ExprKind::Convert(only, _) | ExprKind::Not(only) => is_integer(tree, only),
                // Long chains lean to the left.
                ExprKind::Binary(_, left, right) => is_integer(tree, right) && is_integer(tree, left),
                ExprKind::Conditional(a, b, c) => [c, b, a].into_iter().all(|it| is_integer(tree, it)),
                _ => false,
            }
    }
    matches!(tree[id].kind, ExprKind::Constant(_)) || is_integer(tree, id)
}

/// A comparison moves its boundary, and another operator becomes its counterpart.
fn replacement(op: BinaryOp) -> BinaryOp {
    use BinaryOp::*;
    let pairs = [(Lt, Le), (Gt, Ge), (Eq, Ne), (Add, Sub), (Mul, Div), (Shl, Shr), (BitAnd, BitOr)];
    let partner = |(a, b)| (op == a).then_some(b).or((op == b).then_some(a));
    pairs.into_iter().find_map(partner).unwrap_or(if op == Rem { Div } else { BitOr })
}

impl Walk<'_> {
    fn propose(&mut self, expression: ExprId, change: Change) {
        let (span, owner, site) = (self.tree[expression].span, self.owner, self.code);
        self.inventory.mutations.push(Mutation { expression, change, span, owner, site });
    }

    /// The expression is a statement.
    pub(super) fn delete(&mut self, id: ExprId) {
        let mut bare = id;
        while let ExprKind::Convert(inner, _) = self.tree[bare].kind {
            bare = inner;
        }
        if !matches!(self.tree[bare].kind, ExprKind::Load(_) | ExprKind::Assert { .. } | ExprKind::Unsupported(_)) {
            self.propose(id, Change::Delete);
        }
    }

    pub(super) fn fix(&mut self, condition: ExprId, value: bool) {
        self.propose(condition, Change::Truth(value));
    }

    pub(super) fn change_constant(&mut self, id: ExprId) {
        let ty = &self.tree[id].ty;
        match (ty.word().and_then(|word| Some((word.range(), symex::constant(self.tree, id).ok()?))), ty) {
            (Some((_, value)), Type::Bool) => self.propose(id, Change::Truth(value == 0)),
            (Some((range, value)), _) => {
                let near = [value + 1, value - 1].into_iter().filter(|&it| range.contains(it));
                near.for_each(|it| self.propose(id, Change::Number(it)));
            }
            (None, Type::Float(_)) => self.propose(id, Change::Increase),
            (None, _) => {}
        }
    }

    /// Changes its outermost operator.
    pub(super) fn mutate(&mut self, id: ExprId) {
        let tree = self.tree;
        let (old, left, right) = match tree[id].kind {
            ExprKind::Binary(op, left, right) | ExprKind::Update { op, place: left, value: right, .. } => {
                (op, &tree[left], &tree[right])
            }
            ExprKind::Not(_) => return self.propose(id, Change::Affirm),
            _ => {
                return logical(tree, id)
                    .into_iter()
                    .for_each(|it| self.propose(id, Change::Connective { was_or: it.0 }));
            }
        };
        // Two pointers have a difference, but no sum.
        if old != BinaryOp::Sub || right.ty.pointee().is_none() {
            let is_apart = left.span.file == right.span.file && left.span.end < right.span.start;
            let between = if is_apart {
                Span { start: left.span.end, end: right.span.start, ..left.span }
            } else {
                tree[id].span
            };
            self.propose(id, Change::Operator(Swap { old, new: replacement(old), between }));
        }
    }
}
