//! The built-in operations that take operands of any type.

use super::Machine;
use super::flow::{Flow, Stopped};
use super::offset::Offset;
use super::pointer::{Pointer, Target};
use super::value::Value;
use crate::Origin;
use crate::tree::{BinaryOp, ExprId, Intrinsic};
use crate::types::Type;
use cagen_ir::{Binary, Term, Word};
use cagen_source::Span;

fn exact(op: BinaryOp) -> Binary {
    match op {
        BinaryOp::Add => Binary::Add,
        BinaryOp::Sub => Binary::Sub,
        BinaryOp::Mul => Binary::Mul,
        BinaryOp::BitAnd => Binary::And,
        BinaryOp::BitOr => Binary::Or,
        _ => Binary::Xor,
    }
}

impl Machine<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[ExprId],
        ty: &Type,
        span: Span,
    ) -> Flow<Value> {
        if intrinsic == Intrinsic::Folds && self.settings.is_none() {
            return Ok(Term::FALSE.into());
        }
        self.at_run_time(span)?;
        let values = self.operands(operands, span)?;
        if intrinsic == Intrinsic::Unordered {
            return Ok(Value::VOID);
        }
        let scalars: Vec<_> = values.into_iter().map(Value::into_scalar).collect();
        let word = ty.word().unwrap_or(Word::BOOL);
        let result = match (intrinsic, &scalars[..]) {
            (Intrinsic::Wrapped(op), [a, b]) => self.congruent(exact(op), a.term(), b.term()),
            (Intrinsic::Overflows(op, word), [a, b]) => {
                let fits = self.result_fits(exact(op), word, a.term(), b.term());
                self.terms.not(fits)
            }
            (Intrinsic::Classify(class, format), [value]) => self.classify(class, format, value.term(), span)?,
            (Intrinsic::FirstArgument, _) => {
                let first = self.frames.last().map_or(0, |frame| frame.first_unnamed);
                self.terms.constant(first as i128)
            }
            (Intrinsic::Argument, [position]) => return self.unnamed_argument(position.term(), ty, span),
            (Intrinsic::Arbitrary, _) => self.choose(word, "(unspecified)".to_owned(), Origin::Unspecified, Term::TRUE),
            (Intrinsic::Folds, _) => self.choose(Word::BOOL, "(folds)".to_owned(), Origin::Unspecified, Term::TRUE),
            (Intrinsic::Valid { writable }, [pointer, bytes]) => {
                self.is_valid(&pointer.pointer(self.terms), bytes.term(), writable, span)?
            }
            (Intrinsic::SameObject, [first, second]) => {
                let others = self.live_targets(&second.pointer(self.terms), span)?;
                self.by_target(&first.pointer(self.terms), span, |this, target| {
                    let same = others.iter().filter(|other| other.extent.object == target.extent.object);
                    this.terms.disjunction(same.map(|other| other.guard))
                })?
            }
            (_, [pointer]) => self.by_target(&pointer.pointer(self.terms), span, |this, target| {
                let whole = this.whole(target).extent;
                let bytes = if intrinsic == Intrinsic::ObjectSize { whole.end } else { target.offset };
                bytes.shifted(-whole.start).term(this.terms)
            })?,
            _ => unreachable!("the checker counts the operands"),
        };
        Ok(self.terms.wrap(word, result).into())
    }

    fn by_target(&mut self, pointer: &Pointer, span: Span, value: impl Fn(&mut Self, Target) -> Term) -> Flow<Term> {
        let mut result = None;
        for target in self.live_targets(pointer, span)? {
            let own = value(self, target);
            result = Some(result.map_or(own, |rest| self.terms.ite(target.guard, own, rest)));
        }
        result.ok_or(Stopped)
    }

    pub(super) fn is_valid(&mut self, pointer: &Pointer, bytes: Term, writable: bool, span: Span) -> Flow<Term> {
        let bytes = Offset::of(self.terms, bytes);
        self.by_target(pointer, span, |this, target| match this.type_of(target.extent.object) {
            Some(ty) if !(writable && ty.qualifiers.constant) => {
                this.has_room(Target { guard: Term::TRUE, ..target }, bytes)
            }
            _ => Term::FALSE,
        })
    }

    fn unnamed_argument(&mut self, position: Term, ty: &Type, span: Span) -> Flow<Value> {
        let positions = self.terms.range(position);
        self.yielding(ty, span, |this, result| {
            this.join(|this, end| {
                for index in positions.lo..=positions.hi.min(this.unnamed.len() as i128 - 1) {
                    let Some((passed, value)) = this.unnamed[index as usize].clone() else { continue };
                    let constant = this.terms.constant(index);
                    let is_this = this.terms.eq(position, constant);
                    match (passed.word().zip(ty.word()), value) {
                        (Some((from, to)), Value::Scalar(value)) if from.bits == to.bits => {
                            let value = this.terms.wrap(to, value.term());
                            this.fork(is_this, end, |this| result.set(this, value))?;
                        }
                        (_, value) if this.tree.types.passes_as(&passed, ty) => {
                            this.fork(is_this, end, |this| result.set(this, value))?;
                        }
                        _ => {}
                    }
                }
                this.give_up(
                    span,
                    format!("the call has no further argument of the type `{}`", this.tree.types.name(ty)),
                )
            })
        })
    }
}
