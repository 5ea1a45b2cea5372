//! Checks a contract: its history, clauses, transitions and initial modes.

use super::expression::Lowering;
use super::reads::MAX_HISTORY;
use super::variables::{Interface, Interfaces};
use super::{Checker, Namespace, all, declared_twice};
use crate::{Condition, Contract, Guard, Mode, Requirement, Transition};
use cagen_declaration::Role;
use cagen_ir::Term;
use cagen_source::{Diagnostic, Span};
use cagen_syntax::{Block, Clause, ClauseUse, Expr, Member, Name};
use rustc_hash::FxHashSet;

/// The only mode of a contract that has invariants and no transitions.
const IMPLICIT_MODE: &str = "always";

impl<'a> Checker<'a> {
    pub fn contract(&mut self, own: &Interface<'a>, interfaces: Interfaces<'_, 'a>) -> Option<Contract> {
        let block = own.block;
        let refines = self.bindings(own, interfaces);
        let (mut modes, started) = self.modes(block);
        let mut lowering = Lowering::new(self, Some(&own.variables));
        lowering.modes = Some(&modes);
        lowering.declare_history(own)?;
        let allowed = lowering.allowed_settings(block)?;
        lowering.context.extend(allowed.iter().map(|condition| condition.holds));
        let ghosts = lowering.ghosts(block)?;
        let mut late: Vec<bool> = own.variables.values.iter().map(|variable| variable.role == Role::Output).collect();
        ghosts.iter().for_each(|ghost| late[ghost.variable] = ghost.reads_output);
        let mut automaton = Automaton { lowering, late, modes: &modes, clauses: Namespace::default() };
        let (requirements, transitions) = (automaton.requirements(block), automaton.transitions(block));
        let (requirements, mut transitions, mut lowering) = (requirements?, transitions?, automaton.lowering);
        started?;

        let invariants: Vec<_> = requirements.iter().filter_map(|it| it.invariant.as_ref()).collect();
        let implicit = invariants.first().filter(|_| transitions.is_empty()).map(|first| first.span);
        transitions.extend(implicit.map(|span| {
            let [assumption, guarantee, own_guarantee] = [span; 3].map(Condition::always);
            let guard = Guard::default();
            Transition { from: 0, to: 0, assumption, guarantee, own_guarantee, clause: None, guard, span }
        }));
        for Transition { assumption, guarantee, .. } in &mut transitions {
            allowed.iter().try_for_each(|condition| lowering.join(assumption, condition))?;
            invariants.iter().try_for_each(|invariant| lowering.join(guarantee, invariant))?;
        }
        let ((variables, ghosts), expressions) = (lowering.with_counters(ghosts)?, lowering.expressions);
        modes.values.extend(implicit.map(|span| Mode { name: IMPLICIT_MODE.to_owned(), initial: true, span }));
        let (name, span, modes) = (block.name.text.clone(), block.name.span, modes.values);
        Some(Contract {
            name,
            span,
            variables,
            ghosts,
            modes,
            lists_initial_modes: block.members.iter().any(|member| matches!(member.node, Member::Initial(_))),
            transitions,
            requirements,
            refines: refines?,
            expressions,
        })
    }

    /// In the order of their first mention, and whether the initial ones are in order.
    fn modes(&mut self, block: &'a Block) -> (Namespace<'a, Mode>, Option<()>) {
        let mut modes = Namespace::default();
        for name in transitions(block).flat_map(|(transition, _)| [&transition.from, &transition.to]) {
            if modes.position(&name.text).is_none() {
                let initial = name.text.starts_with(|first: char| first.is_ascii_lowercase());
                modes.declare(name, Mode { name: name.text.clone(), initial, span: name.span }, &mut self.errors);
            }
        }
        let started = self.choose_initial_modes(block, &mut modes);
        (modes, started)
    }

    fn choose_initial_modes(&mut self, block: &'a Block, modes: &mut Namespace<'a, Mode>) -> Option<()> {
        let listed = block.members.iter().filter_map(|member| match &member.node {
            Member::Initial(names) => Some(names),
            _ => None,
        });
        let listed: Vec<&Name> = listed.flatten().collect();
        if !listed.is_empty() {
            modes.values.iter_mut().for_each(|mode| mode.initial = false);
        }
        all(listed.iter().map(|name| {
            let missing = || format!("no transition mentions the mode `{}`", name.text);
            let mode = modes.find(name, &mut self.errors, missing)?;
            if std::mem::replace(&mut modes.values[mode].initial, true) {
                self.errors.push(declared_twice(name, listed.iter().find(|first| first.text == name.text)?.span));
            }
            Some(())
        }))?;
        match modes.values.first() {
            Some(first) if !modes.values.iter().any(|mode| mode.initial) => self.report(
                Diagnostic::error(block.name.span, format!("`{}` has no initial mode", block.name.text)).with_help(
                    format!("add `initial {}`, or start a mode's name with a lower-case letter", first.name),
                ),
            ),
            _ => Some(()),
        }
    }
}

fn transitions(block: &Block) -> impl Iterator<Item = (&cagen_syntax::Transition, Span)> {
    block.members.iter().filter_map(|member| match &member.node {
        Member::Transition(transition) => Some((&**transition, member.span)),
        _ => None,
    })
}

impl Lowering<'_, '_> {
    fn join(&mut self, condition: &mut Condition, other: &Condition) -> Option<()> {
        self.checker.spend(other.conjuncts.len(), other.span)?;
        condition.holds = self.terms().and(condition.holds, other.holds);
        condition.conjuncts.extend(&other.conjuncts);
        Some(())
    }

    fn declare_history(&mut self, own: &Interface) -> Option<()> {
        let lines = own.block.members.iter().filter_map(|member| match &member.node {
            Member::History(depths) => Some(depths),
            _ => None,
        });
        all(lines.flatten().map(|(name, depth)| {
            let missing = || format!("`{}` has no variable `{}`", own.block.name.text, name.text);
            let variable = own.variables.find(name, &mut self.checker.errors, missing)?;
            let depth = self.count(depth, 0..=MAX_HISTORY, "history depth")?;
            match self.history.insert(variable, depth) {
                Some(_) => self.checker.fail(name.span, format!("the history of `{}` is declared twice", name.text)),
                None => Some(()),
            }
        }))?;
        for variable in &own.variables.values {
            if let Some((of, steps)) = self.history_name(&variable.name)
                && self.history.get(&of).is_some_and(|&depth| steps <= depth)
            {
                let message = format!("`{}` is also provided by `history {}`", variable.name, self.variable(of).name);
                return self.checker.fail(variable.span, message);
            }
        }
        Some(())
    }
}

struct Automaton<'c, 'a> {
    lowering: Lowering<'c, 'a>,
    /// By variable: it has no value until the step's outputs have.
    late: Vec<bool>,
    modes: &'c Namespace<'a, Mode>,
    clauses: Namespace<'a, NamedClause<'a>>,
}

#[derive(Clone)]
struct NamedClause<'a> {
    requirement: usize,
    written: &'a Clause,
    /// Absent if it reads `dwell`, which means another thing in each transition. The inner option is for an error.
    lowered: Option<Option<(Condition, Condition)>>,
}

impl<'a> Automaton<'_, 'a> {
    fn requirements(&mut self, block: &'a Block) -> Option<Vec<Requirement>> {
        let (mut requirements, mut invariants) = (Vec::new(), Namespace::default());
        let uses = transitions(block).filter_map(|(transition, _)| match &transition.clause {
            ClauseUse::Named(name) => Some(name.text.as_str()),
            ClauseUse::Inline(_) => None,
        });
        let used: FxHashSet<&str> = uses.collect();
        for member in &block.members {
            let requirement =
                |name: &Name, invariant| Requirement { name: name.text.clone(), invariant, span: member.span };
            match &member.node {
                Member::Invariant { name, holds } => {
                    invariants.declare(name, (), &mut self.lowering.checker.errors);
                    requirements.push(self.lowering.condition(holds).map(|holds| requirement(name, Some(holds))));
                }
                Member::NamedClause { name, clause } => {
                    let mut reads = [&clause.assumption, &clause.guarantee].into_iter().flat_map(Expr::references);
                    let varies = used.contains(&*name.text) && reads.any(|(_, name)| name.text == "dwell");
                    let lowered = (!varies).then(|| self.clause(clause, None));
                    let named = NamedClause { requirement: requirements.len(), written: clause, lowered };
                    self.clauses.declare(name, named, &mut self.lowering.checker.errors);
                    requirements.push(Some(requirement(name, None)));
                }
                _ => {}
            }
        }
        all(requirements)
    }

    fn transitions(&mut self, block: &'a Block) -> Option<Vec<Transition>> {
        all(transitions(block).map(|(transition, span)| self.transition(transition, span)))
    }

    fn transition(&mut self, written: &'a cagen_syntax::Transition, span: Span) -> Option<Transition> {
        let (from, to) = (self.modes.position(&written.from.text)?, self.modes.position(&written.to.text)?);
        let guard = self.lowering.checker.guard(&written.guard);
        let ((assumption, guarantee), clause) = match &written.clause {
            ClauseUse::Inline(clause) => (self.clause(clause, Some(from))?, None),
            ClauseUse::Named(name) => {
                let missing = || format!("there is no clause `{}`, and no `==>` follows", name.text);
                let position = self.clauses.find(name, &mut self.lowering.checker.errors, missing)?;
                let NamedClause { requirement, written, lowered } = self.clauses.values[position].clone();
                let (assumption, guarantee) = lowered.unwrap_or_else(|| self.clause(written, Some(from)))?;
                self.lowering.checker.spend(assumption.conjuncts.len() + guarantee.conjuncts.len(), name.span)?;
                ((assumption, guarantee), Some(requirement))
            }
        };
        Some(Transition {
            from,
            to,
            assumption,
            own_guarantee: guarantee.clone(),
            guarantee,
            clause,
            guard: guard?,
            span,
        })
    }

    fn clause(&mut self, clause: &Clause, source: Option<usize>) -> Option<(Condition, Condition)> {
        let lowering = &mut self.lowering;
        lowering.source_modes = Some(Vec::from_iter(source));
        lowering.present_reads.clear();
        let assumption = lowering.condition(&clause.assumption);
        if let Some(&(variable, span)) = lowering.present_reads.iter().find(|read| self.late[read.0]) {
            let variable = lowering.variable(variable);
            let what = if variable.role == Role::Ghost { "an output through the ghost" } else { "the output" };
            let message = format!("an assumption cannot read the present value of {what} `{}`", variable.name);
            let help = format!("use `old({})`, or move the condition into the guarantee", variable.name);
            lowering.checker.errors.push(Diagnostic::error(span, message).with_help(help));
        }
        lowering.context.push(assumption.as_ref().map_or(Term::FALSE, |assumption| assumption.holds));
        let guarantee = lowering.condition(&clause.guarantee);
        lowering.context.pop();
        lowering.source_modes = None;
        assumption.zip(guarantee)
    }
}
