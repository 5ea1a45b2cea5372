//! gcc's built-ins that take operands of any type. With one thread, an atomic operation is a plain one.

use super::Checker;
use super::expression::Operand;
use crate::symex;
use crate::target::Rank;
use crate::tree::*;
use crate::types::Type;
use cagen_source::Span;
use rucc_ast as ast;

fn operator(name: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    let known = [("add", Add), ("sub", Sub), ("mul", Mul), ("and", BitAnd), ("or", BitOr), ("xor", BitXor)];
    known.into_iter().find(|(known, _)| *known == name).map(|(_, op)| op)
}

/// The operator of `__builtin_add_overflow`, `__builtin_umull_overflow` and the like.
fn checked_operator(name: &str) -> Option<(BinaryOp, bool)> {
    let name = name.strip_prefix("__builtin_")?.strip_suffix("_overflow")?;
    let typed = || operator(name.strip_prefix(['s', 'u'])?.get(..3)?);
    operator(name).map(|op| (op, false)).or_else(|| Some((typed()?, true)))
}

impl Checker<'_> {
    /// Checks the call if it is of one of these.
    pub(super) fn builtin(&mut self, name: &str, arguments: &[ast::ExprId], span: Span) -> Option<ExprId> {
        Some(match (name, arguments) {
            ("__builtin_expect", &[value, expected]) => {
                let (value, expected) = (self.value(value), self.value(expected));
                if symex::constant(self.tree, expected).is_err() {
                    return Some(self.unsupported(span, "`__builtin_expect` is supported only with a constant"));
                }
                self.widen(value, &self.tree.types.integer(Rank::Long.signed()))
            }
            ("__builtin_constant_p", &[value]) => {
                let value = self.value(value);
                let is_constant = self.tree[value].ty.word().is_some() && symex::constant(self.tree, value).is_ok();
                let kind =
                    if is_constant { ExprKind::Constant(1) } else { ExprKind::Intrinsic(Intrinsic::Folds, Vec::new()) };
                self.node(kind, self.tree.types.int(), span)
            }
            (_, &[left, right, result]) if name.ends_with("_overflow") => {
                let (op, is_typed) = checked_operator(name)?;
                self.with_operands(&[result, left, right], span, |this, place, values| {
                    this.checked(op, is_typed, place, [values[0], values[1]], span)
                })
            }
            (_, [_, ..]) if name.starts_with("__atomic_") || name.starts_with("__sync_") => {
                Library::named(name).is_none().then_some(())?;
                self.with_operands(arguments, span, |this, place, values| this.atomic(name, place, values, span))
            }
            _ => return self.float_builtin(name, arguments, span),
        })
    }

    /// Evaluates each argument once. `build` gets what the first points to, and the others.
    fn with_operands(
        &mut self,
        arguments: &[ast::ExprId],
        span: Span,
        build: impl FnOnce(&mut Self, Operand, &[ExprId]) -> ExprId,
    ) -> ExprId {
        let values: Vec<ExprId> = arguments.iter().map(|&argument| self.value(argument)).collect();
        let (saves, values): (Vec<_>, Vec<_>) = values.into_iter().map(|value| self.saved(value)).unzip();
        let place = self.element(values[0], None, span);
        let result = build(self, place, &values[1..]);
        let saves = self.node(ExprKind::Intrinsic(Intrinsic::Unordered, saves), Type::Void, span);
        self.then(saves, result, span)
    }

    fn checked(&mut self, op: BinaryOp, is_typed: bool, place: Operand, operands: [ExprId; 2], span: Span) -> ExprId {
        let ty = self.tree[place.id].ty.clone();
        let Some(word) = ty.word() else { return self.integer(place.id, "the result") };
        let operands = operands.map(|operand| {
            let operand = self.integer(operand, "an operand");
            if is_typed { self.convert(operand, &ty) } else { operand }
        });
        let wrapped = self.node(ExprKind::Intrinsic(Intrinsic::Wrapped(op), operands.into()), ty, span);
        let write = self.write(place, None, wrapped, false, span);
        let overflows = ExprKind::Intrinsic(Intrinsic::Overflows(op, word), operands.into());
        let overflows = self.node(overflows, Type::Bool, span);
        self.then(write, overflows, span)
    }

    fn atomic(&mut self, name: &str, place: Operand, values: &[ExprId], span: Span) -> ExprId {
        let ty = self.tree[place.id].ty.clone();
        let action = name.trim_start_matches("__atomic_").trim_start_matches("__sync_").replace("_and_fetch", "_fetch");
        let before = action.strip_prefix("fetch_and_").or(action.strip_prefix("fetch_")).and_then(operator);
        let after = action.strip_suffix("_fetch").and_then(operator);
        let current = self.load(place);
        let (save, old) = self.saved(current);
        let (write, result) = match (action.as_str(), values, before.or(after)) {
            ("load_n", [_], _) => return current,
            ("store_n", &[value, _], _) => return self.write(place, None, value, false, span),
            ("load", &[result, _], _) => {
                let result = self.element(result, None, span);
                return self.write(result, None, current, false, span);
            }
            ("store", &[source, _], _) => {
                let source = self.element(source, None, span);
                let value = self.load(source);
                return self.write(place, None, value, false, span);
            }
            ("bool_compare_and_swap" | "val_compare_and_swap", &[expected, desired], _) => {
                let (expected, nothing) = (self.convert(expected, &ty), self.nothing(span));
                let equal = self.operation(BinaryOp::Eq, old, expected, span);
                let (equal, write) = (self.widen(equal, &Type::Bool), self.write(place, None, desired, false, span));
                (self.choice(equal, write, nothing, span), if action.starts_with("bool") { equal } else { old })
            }
            ("clear" | "lock_release", _, _) => {
                let zero = self.int(0, span);
                return self.write(place, None, zero, false, span);
            }
            ("exchange_n" | "lock_test_and_set", &[value, ..], _) => (self.write(place, None, value, false, span), old),
            ("test_and_set", [_], _) if self.tree.types.size(&ty) == Some(1) => {
                let one = self.int(1, span);
                (self.write(place, None, one, false, span), self.widen(old, &Type::Bool))
            }
            ("compare_exchange_n", &[expected, desired, weak, _, _], _) => {
                let expected = self.element(expected, None, span);
                return self.compare_exchange(place, expected, desired, weak, span);
            }
            (_, &[value, ..], Some(op)) if matches!(ty, Type::Int(_)) => {
                let operands = vec![old, self.widen(value, &ty)];
                let new = self.node(ExprKind::Intrinsic(Intrinsic::Wrapped(op), operands), ty, span);
                (self.write(place, None, new, false, span), if before.is_some() { old } else { new })
            }
            _ => return self.unsupported(span, format!("this use of `{name}` is not supported")),
        };
        let rest = self.then(write, result, span);
        self.then(save, rest, span)
    }

    /// A weak one may fail for no reason.
    fn compare_exchange(
        &mut self,
        place: Operand,
        expected: Operand,
        desired: ExprId,
        weak: ExprId,
        span: Span,
    ) -> ExprId {
        let (current, wanted) = (self.load(place), self.load(expected));
        let (save, old) = self.saved(current);
        let equal = self.operation(BinaryOp::Eq, old, wanted, span);
        let (equal, weak) = (self.widen(equal, &Type::Bool), self.widen(weak, &Type::Bool));
        let lucky = self.node(ExprKind::Intrinsic(Intrinsic::Arbitrary, Vec::new()), Type::Bool, span);
        let [no, yes] = [0, 1].map(|value| self.number(value, Type::Bool, span));
        let works = self.node(ExprKind::Conditional(weak, lucky, yes), Type::Bool, span);
        let succeeds = self.node(ExprKind::Conditional(equal, works, no), Type::Bool, span);
        let (exchange, report) =
            (self.write(place, None, desired, false, span), self.write(expected, None, old, false, span));
        let (exchange, report) = (self.then(exchange, yes, span), self.then(report, no, span));
        let result = self.node(ExprKind::Conditional(succeeds, exchange, report), Type::Bool, span);
        self.then(save, result, span)
    }
}
