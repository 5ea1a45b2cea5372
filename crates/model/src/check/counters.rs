//! Time: literals such as `4s`, and the counters behind `held` and `dwell`.
//!
//! A counter is a ghost that the user did not declare. It saturates just above the largest value that it is compared
//! with, which changes no comparison and keeps the state space small.

use super::all;
use super::expression::{Lowering, Value};
use crate::{Ghost, GhostKind, Read};
use cagen_declaration::{Role, Scalar, Type, Variable};
use cagen_ir::{Binary, Op, Term, Word};
use cagen_source::{Diagnostic, Span};
use cagen_syntax::{Expr, ExprKind, show_time};
use rustc_hash::FxHashSet;
use std::time::Duration;

/// A counter's name is made of at most this many names from its argument.
const NAMES_SHOWN: usize = 3;

/// What a counter is while its limit is still unknown.
pub const COUNTER: Scalar = Scalar::Int(Word::unsigned(64));

pub struct Counter {
    name: String,
    /// It counts the steps in a row in which this is true.
    holds: Term,
    kind: GhostKind,
    span: Span,
}

impl Lowering<'_, '_> {
    pub fn steps(&mut self, time: Duration, span: Span) -> Option<Value> {
        let Some((period, stated)) = self.checker.globals.period else {
            let error = Diagnostic::error(span, "a time needs the length of a step");
            return self.checker.report(error.with_help("give the model a line such as `period 10ms`"));
        };
        if !time.as_nanos().is_multiple_of(period.as_nanos()) {
            let message = format!("{} is no whole number of steps of {}", show_time(time), show_time(period));
            return self
                .checker
                .report(Diagnostic::error(span, message).with_related(stated, "the period is set here"));
        }
        Some(Value::Int(self.terms().constant((time.as_nanos() / period.as_nanos()) as i128), None))
    }

    pub fn held(&mut self, condition: &Expr, span: Span) -> Option<Value> {
        if self.variables.is_none() || !self.calling.is_empty() {
            return self.checker.fail(span, "`held` depends on the past, so it stands in no constant or function");
        }
        let (steps_ago, earlier_reads) = (std::mem::take(&mut self.steps_ago), self.present_reads.len());
        let value = self.in_other_steps(|this| this.value(condition));
        self.steps_ago = steps_ago;
        if steps_ago > 0 {
            self.present_reads.truncate(earlier_reads);
        }
        let holds = self.as_boolean(value?, condition.span)?;
        self.counter("held", &[condition], holds, GhostKind::Held, span)
    }

    /// In the `listed` modes, or else in the source mode of the transition.
    pub fn dwell(&mut self, listed: &[Expr], span: Span) -> Option<Value> {
        let Some(modes) = self.modes.filter(|_| self.calling.is_empty()) else {
            return self.checker.fail(span, "`dwell` is the time in a mode, so it stands only in a contract");
        };
        let mut found = all(listed.iter().map(|mode| match &mode.node {
            ExprKind::Reference { owner: None, name } => modes
                .find(name, &mut self.checker.errors, || format!("no transition mentions the mode `{}`", name.text)),
            _ => self.checker.fail(mode.span, "expected the name of a mode"),
        }))?;
        if listed.is_empty() {
            let Some(source) = self.source_modes.clone() else {
                let error = Diagnostic::error(span, "outside a transition, `dwell` needs to be told the mode");
                return self.checker.report(error.with_help("name it, as in `dwell(Amber)`"));
            };
            found = source;
        }
        let names = found.iter().take(NAMES_SHOWN).map(|&mode| format!("_{}", modes.values[mode].name));
        self.counter(&format!("dwell{}", names.collect::<String>()), &[], Term::TRUE, GhostKind::Dwell(found), span)
    }

    fn counter(&mut self, stem: &str, about: &[&Expr], holds: Term, kind: GhostKind, span: Span) -> Option<Value> {
        let index = *self.counter_indices.entry((holds, kind.clone())).or_insert_with(|| {
            let names = about.iter().flat_map(|expr| expr.references()).take(NAMES_SHOWN);
            let name = names.fold(stem.to_owned(), |so_far, (_, name)| format!("{so_far}_{}", name.text));
            self.counters.push(Counter { name, holds, kind, span });
            self.counters.len() - 1
        });
        self.read(self.declared.len() + index, 0, span)
    }

    /// All variables and all ghosts, with the counters among them. The declared `ghosts` are in order.
    pub fn with_counters(&mut self, mut ghosts: Vec<Ghost>) -> Option<(Vec<Variable>, Vec<Ghost>)> {
        let mut variables = self.declared.to_vec();
        if self.counters.is_empty() {
            return Some((variables, ghosts));
        }
        let limits = self.counter_limits(&ghosts);
        let mut names: FxHashSet<String> = variables.iter().map(|variable| variable.name.clone()).collect();
        // By variable: how many declared ghosts come before it or are it, and whether it reads a present output.
        let mut timing: Vec<(usize, bool)> = variables.iter().map(|it| (0, it.role == Role::Output)).collect();
        ghosts.iter().zip(1..).for_each(|(ghost, rank)| timing[ghost.variable] = (rank, ghost.reads_output));
        for (Counter { name, holds, kind, span }, limit) in std::mem::take(&mut self.counters).into_iter().zip(limits) {
            let reads =
                self.expressions.terms.vars_in([holds]).into_iter().map(|var| self.expressions.reads[var.index()]);
            let present = reads.filter(|read| read.steps_ago == 0).map(|read| timing[read.variable]);
            let (rank, reads_output) = present.fold((0, false), |a, b| (a.0.max(b.0), a.1 || b.1));
            timing.push((rank, reads_output));

            let variable = variables.len();
            let before = self.cell(Read { variable, cell: 0, steps_ago: 1 }, span)?;
            let (before, terms) = (self.as_integer(before, span)?, self.terms());
            let next = terms.count_up(holds, before, limit);
            ghosts.push(Ghost { variable, next, reads_output, kind, span });

            let numbered = (2..).map(|number| format!("{name}_{number}"));
            let name = [name.clone()].into_iter().chain(numbered).find(|name| names.insert(name.clone()))?;
            let ty = Type::Scalar(Scalar::Int(Word::counting_to(limit)));
            variables.push(Variable::new(name, Role::Ghost, ty, span));
        }
        ghosts.sort_by_key(|ghost| (timing[ghost.variable].0, ghost.variable));
        Some((variables, ghosts))
    }

    /// By counter: a value from which on no expression can tell its values apart.
    fn counter_limits(&self, ghosts: &[Ghost]) -> Vec<u64> {
        let (terms, mut limits) = (&self.expressions.terms, vec![1; self.counters.len()]);
        let mut raise = |term: Term, limit: i128| {
            if let Op::Var(var) = terms.op(term)
                && let Some(counter) = self.expressions.reads[var.index()].variable.checked_sub(self.declared.len())
            {
                limits[counter] = limit.clamp(limits[counter].into(), u64::MAX.into()) as u64;
            }
        };
        ghosts.iter().for_each(|ghost| raise(ghost.next, i128::MAX));
        for term in terms.all() {
            match terms.op(term) {
                Op::Binary(Binary::Le | Binary::Eq | Binary::Min, a, b) => {
                    raise(a, terms.range(b).hi.saturating_add(1));
                    raise(b, terms.range(a).hi.saturating_add(1));
                }
                op => op.operands().for_each(|operand| raise(operand, i128::MAX)),
            }
        }
        limits
    }
}
