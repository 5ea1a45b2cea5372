//! Blocks with labels, for `goto` and `switch`.
//!
//! Such a block is run section by section, each from the state at the block's start plus the changes of the runs that
//! arrive there: from outside, by a jump, or from the section before. Jumps backward take another pass.

use super::Machine;
use super::flow::{Flow, Label, Record, Stopped};
use crate::limits::MAX_ITERATIONS;
use crate::tree::*;
use crate::{Cause, Fault, FaultKind};
use cagen_ir::Term;
use cagen_source::Span;
use std::collections::BTreeMap;
use std::ops::Range;

/// The passes of a survey. What only later ones would write then makes the verdict `unknown`.
const SURVEYED_PASSES: u32 = 64;

/// Labels in their order, each with the condition of the runs that start there. One of them holds.
type Entries<'a> = &'a [(LabelId, Term)];

fn within<'a>(entries: Entries<'a>, labels: &Range<LabelId>) -> Entries<'a> {
    let position = |label| entries.partition_point(|entry| entry.0 < label);
    &entries[position(labels.start)..position(labels.end)]
}

impl Machine<'_> {
    pub(super) fn goto(&mut self, to: LabelId, span: Span) -> Flow<()> {
        match self.gotos.iter().rfind(|(labels, _)| labels.contains(&to)) {
            Some(&(_, block)) => self.jump_to(block, to),
            None => self.give_up(span, "a jump into an expression is not supported"),
        }
    }

    /// Runs a statement from labels inside it.
    pub(super) fn enter(&mut self, id: StmtId, entries: Entries) -> Flow<()> {
        let statement = &self.tree[id];
        self.nested(|this| match statement {
            Stmt::Labelled { locals, sections } => this.labelled(locals, sections, entries),
            Stmt::Switch(switch) => this.breakable(|this, _| this.enter(switch.body, entries)),
            Stmt::If { arms, otherwise, labels } => this.join(|this, end| {
                for (arm, labels) in arms.iter().map(|arm| arm.1).chain(*otherwise).zip(labels) {
                    let entries = within(entries, labels);
                    let is_entered = this.terms.disjunction(entries.iter().map(|entry| entry.1));
                    this.fork(is_entered, end, |this| this.enter(arm, entries))?;
                }
                Err(Stopped)
            }),
            Stmt::Loop(code) if code.contract.is_some() => {
                this.give_up(code.span, "a jump into a loop with a contract is not supported")
            }
            Stmt::Loop(code) => this.breakable(|this, end| {
                this.body_and_step(code, |this| this.enter(code.body, entries))?;
                if !code.tests_first {
                    this.test(code, end)?;
                }
                this.repeat(code)
            }),
            _ => unreachable!("only these statements have labels inside"),
        })
    }

    /// Without entries, it runs from the top.
    pub(super) fn labelled(&mut self, locals: &[LocalId], sections: &[Section], entries: Entries) -> Flow<()> {
        let first = sections.iter().find(|section| !section.labels.is_empty()).map_or(0, |it| it.labels.start);
        let labels = first..sections.last().map_or(0, |last| last.labels.end);
        self.join(|this, end| {
            this.scope(locals, |this| {
                this.collecting(|this, jumps| {
                    this.gotos.push((labels, jumps));
                    let result = this.passes(sections, entries, jumps, end);
                    this.gotos.pop();
                    result
                })
            })
        })
    }

    fn passes(&mut self, sections: &[Section], mut entries: Entries, jumps: Label, end: Label) -> Flow<()> {
        let mut falling = entries.is_empty().then(|| Record::unchanged(Term::TRUE));
        let (mut waiting, mut counted) = (BTreeMap::<LabelId, Vec<Record>>::new(), 0);
        for pass in 2.. {
            for section in sections {
                let labels: Vec<LabelId> = waiting.range(section.labels.clone()).map(|(&label, _)| label).collect();
                let jumped = labels.into_iter().filter_map(|label| waiting.remove_entry(&label)).collect();
                falling = self.run_section(section, within(entries, &section.labels), jumped, falling);
                self.collected(jumps).for_each(|(label, record)| waiting.entry(label).or_default().push(record));
            }
            self.section(falling.take().into_iter().collect(), |this| this.jump(end));
            let Some(back) = waiting.keys().next() else { break };
            let span = sections.iter().find(|section| section.labels.contains(back)).map_or(self.latest, |it| it.span);
            let goes_on = self.terms.disjunction(waiting.values().flatten().map(Record::condition));
            let bound = self.at_run_time(span)?.loop_bounds.bound(span);
            (entries, self.iterations) = (&[], self.iterations.max(pass));
            counted += u32::from(goes_on != Term::TRUE);
            let (kind, limit) = match self.footprint {
                _ if pass > MAX_ITERATIONS => (FaultKind::Unsupported, MAX_ITERATIONS),
                None if counted > bound => (FaultKind::LoopBound, bound),
                Some(_) if counted > SURVEYED_PASSES => break,
                _ => continue,
            };
            let message = format!("this loop is not shown to end within {limit} iterations");
            let has_ended = self.terms.not(goes_on);
            self.check(has_ended, |_| Fault { kind, cause: Cause::Other, span, message })?;
            break;
        }
        Err(Stopped)
    }

    /// Returns what falls through to the next section.
    fn run_section(
        &mut self,
        section: &Section,
        entries: Entries,
        jumped: Vec<(LabelId, Vec<Record>)>,
        falling: Option<Record>,
    ) -> Option<Record> {
        if entries.is_empty() && jumped.is_empty() && falling.is_none() {
            return None;
        }
        let (mut inner, direct) = (entries.to_vec(), self.terms.disjunction(entries.iter().map(|entry| entry.1)));
        let (mut records, falls) =
            (Vec::from_iter((direct != Term::FALSE).then(|| Record::unchanged(direct))), falling.is_some());
        for (label, arrivals) in jumped {
            inner.extend(arrivals.iter().map(|record| (label, record.condition())));
            records.extend(arrivals);
        }
        inner.sort_unstable();
        records.extend(falling);
        self.section(records, |this| match section.statements.split_first() {
            Some((&first, rest)) if section.is_nested && !inner.is_empty() => {
                let is_entered =
                    if falls { this.terms.disjunction(inner.iter().map(|entry| entry.1)) } else { Term::TRUE };
                this.join(|this, end| {
                    this.fork(is_entered, end, |this| this.enter(first, &inner))?;
                    this.execute(first)
                })?;
                this.execute_all(rest)
            }
            _ => this.execute_all(&section.statements),
        })
    }
}
