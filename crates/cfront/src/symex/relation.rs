//! Comparing and subtracting pointers.

use super::Machine;
use super::flow::Flow;
use super::offset::Offset;
use super::pointer::{Object, Pointer, Target};
use crate::tree::{BinaryOp, GlobalId, Storage};
use cagen_ir::{Binary, Term};
use cagen_source::Span;

impl Machine<'_> {
    /// `size` is that of an element, for a difference.
    pub(super) fn relate(
        &mut self,
        op: BinaryOp,
        left: &Pointer,
        right: &Pointer,
        size: u64,
        span: Span,
    ) -> Flow<Term> {
        let null = Pointer::to(Object::Number);
        if matches!(op, BinaryOp::Eq | BinaryOp::Ne) && (*left == null || *right == null) {
            let differ = self.is_not_null(if *left == null { right } else { left }, span)?;
            return Ok(if op == BinaryOp::Ne { differ } else { self.terms.not(differ) });
        }
        let (firsts, seconds) = (self.live_targets(left, span)?, self.live_targets(right, span)?);
        let (mut result, mut open) = (None, Term::FALSE);
        for (first, second) in firsts.iter().flat_map(|&first| seconds.iter().map(move |&second| (first, second))) {
            let both = self.terms.and(first.guard, second.guard);
            let (value, unspecified) = match (self.fixed_address(first), self.fixed_address(second)) {
                (Some(a), Some(b)) => {
                    (self.relate_offsets(op, [a, b].map(|it| Offset::of(self.terms, it)), size), Term::FALSE)
                }
                _ if first.extent.object == second.extent.object => {
                    (self.relate_offsets(op, [first.offset, second.offset], size), Term::FALSE)
                }
                _ if matches!(op, BinaryOp::Eq | BinaryOp::Ne) => {
                    let (one, other) = (self.may_meet(first, second), self.may_meet(second, first));
                    (if op == BinaryOp::Ne { Term::TRUE } else { Term::FALSE }, self.terms.or(one, other))
                }
                _ => (Term::FALSE, Term::TRUE),
            };
            if unspecified != Term::TRUE {
                result = Some(result.map_or(value, |rest| self.terms.ite(both, value, rest)));
            }
            let unspecified = self.terms.and(both, unspecified);
            open = self.terms.or(open, unspecified);
        }
        self.exclude(open, span, |_| {
            format!("C leaves `{}` open for these pointers to different objects", op.spelling())
        })?;
        let types = &self.tree.types;
        Ok(self.terms.wrap(types.model.word(types.model.ptrdiff_t()), result.unwrap_or(Term::FALSE)))
    }

    fn relate_offsets(&mut self, op: BinaryOp, [a, b]: [Offset; 2], size: u64) -> Term {
        let holds = match op {
            BinaryOp::Eq | BinaryOp::Ne => a.eq(self.terms, b),
            BinaryOp::Le | BinaryOp::Gt => a.le(self.terms, b),
            BinaryOp::Ge | BinaryOp::Lt => b.le(self.terms, a),
            _ => {
                let (bytes, size) = (a.combine(self.terms, Binary::Sub, b), i128::from(size.max(1)));
                if bytes.base % size == 0 && bytes.step % size == 0 {
                    return bytes.index_from(self.terms, 0, size);
                }
                let (bytes, size) = (bytes.term(self.terms), self.terms.constant(size));
                return self.terms.binary(Binary::Div, bytes, size);
            }
        };
        if matches!(op, BinaryOp::Ne | BinaryOp::Gt | BinaryOp::Lt) { self.terms.not(holds) } else { holds }
    }

    /// Whether pointers into different objects may be equal, depending on where the objects lie.
    fn may_meet(&mut self, first: Target, second: Target) -> Term {
        let is_literal = |global: GlobalId| self.tree[global].storage == Storage::Literal;
        match (first.extent.object, second.extent.object) {
            (Object::Function(_) | Object::Number | Object::Device(_), _)
            | (_, Object::Function(_) | Object::Number | Object::Device(_)) => Term::FALSE,
            // Equal strings may share their storage, and a caller may pass a global for a claimed object.
            (Object::Global(a), Object::Global(b)) if is_literal(a) && is_literal(b) => Term::TRUE,
            (object, Object::Global(_)) if self.is_claimed(object) => Term::TRUE,
            (a, b) if self.may_share(a) && self.may_share(b) => Term::TRUE,
            _ => {
                let end = self.whole(first).extent.end;
                let (at_end, at_start) = (first.offset.eq(self.terms, end), second.offset.eq(self.terms, Offset::ZERO));
                self.terms.and(at_end, at_start)
            }
        }
    }

    /// Whether the bytes from `first` on overlap none of the others.
    pub(super) fn separate(&mut self, (first, bytes): (Target, Offset), others: &[(Target, Offset)]) -> Term {
        let mut all = Term::TRUE;
        for &(other, length) in others.iter().filter(|(other, _)| other.extent.object == first.extent.object) {
            let ends =
                [(first, bytes), (other, length)].map(|(it, bytes)| it.offset.combine(self.terms, Binary::Add, bytes));
            let (before, after) = (ends[0].le(self.terms, other.offset), ends[1].le(self.terms, first.offset));
            let (both, apart) = (self.terms.and(first.guard, other.guard), self.terms.or(before, after));
            let holds = self.terms.implies(both, apart);
            all = self.terms.and(all, holds);
        }
        all
    }
}
