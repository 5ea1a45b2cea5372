//! Checks a contract: its history, clauses, transitions and initial modes.

use super::expression::Lowering;
use super::reads::MAX_HISTORY;
use super::variables::{Interface, Interfaces};
use super::{Checker, Namespace, all, declared_twice};
use crate::declaration::Role;
use crate::diagnostic::Diagnostic;
use crate::ir::Term;
use crate::model::{Condition, Contract, Guard, Mode, Transition};
use crate::source::Span;
use crate::syntax::{self, Block, Clause, ClauseUse, Member, Name};

/// The only mode of a contract that has invariants and no transitions.
const IMPLICIT_MODE: &str = "always";

impl<'a> Checker<'a> {
    pub fn contract(&mut self, own: &Interface<'a>, interfaces: Interfaces<'_, 'a>) -> Option<Contract> {
        let block = own.block;
        let refines = self.bindings(own, interfaces);
        let mut lowering = Lowering::new(self, Some(&own.variables));
        lowering.declare_history(own)?;
        let ghosts = lowering.ghosts(block)?;
        let mut late: Vec<bool> = own.variables.values.iter().map(|variable| variable.role == Role::Output).collect();
        ghosts.iter().for_each(|ghost| late[ghost.variable] = ghost.reads_output);
        let mut automaton = Automaton { lowering, late, modes: Namespace::default(), clauses: Namespace::default() };
        let (invariants, transitions) = (automaton.invariants(block), automaton.transitions(block));
        let started = automaton.choose_initial_modes(block);
        let Automaton { modes: Namespace { values: mut modes, .. }, mut lowering, .. } = automaton;
        let (invariants, mut transitions) = (invariants?, transitions?);
        started?;

        if let (Some(first), true) = (invariants.first(), transitions.is_empty()) {
            let (span, guard) = (first.span, Guard::default());
            let always = Condition { holds: Term::TRUE, conjuncts: Vec::new(), span };
            modes.push(Mode { name: IMPLICIT_MODE.to_owned(), initial: true, span });
            transitions.push(Transition { from: 0, to: 0, assumption: always.clone(), guarantee: always, guard, span });
        }
        for Transition { guarantee, .. } in &mut transitions {
            for invariant in &invariants {
                lowering.checker.spend(invariant.conjuncts.len(), invariant.span)?;
                guarantee.holds = lowering.terms().and(guarantee.holds, invariant.holds);
                guarantee.conjuncts.extend(&invariant.conjuncts);
            }
        }
        Some(Contract {
            name: block.name.text.clone(),
            span: block.name.span,
            variables: own.variables.values.clone(),
            ghosts,
            modes,
            transitions,
            refines: refines?,
            expressions: lowering.expressions,
        })
    }
}

impl Lowering<'_, '_> {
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
    modes: Namespace<'a, Mode>,
    clauses: Namespace<'a, Option<(Condition, Condition)>>,
}

impl<'a> Automaton<'_, 'a> {
    fn invariants(&mut self, block: &'a Block) -> Option<Vec<Condition>> {
        let mut declared = Namespace::default();
        for member in &block.members {
            if let Member::Invariant { name, holds } = &member.node {
                declared.declare(name, self.lowering.condition(holds), &mut self.lowering.checker.errors);
            }
        }
        all(declared.values)
    }

    fn transitions(&mut self, block: &'a Block) -> Option<Vec<Transition>> {
        for member in &block.members {
            if let Member::NamedClause { name, clause } = &member.node {
                let clause = self.clause(clause);
                self.clauses.declare(name, clause, &mut self.lowering.checker.errors);
            }
        }
        all(block.members.iter().filter_map(|member| match &member.node {
            Member::Transition(transition) => Some(self.transition(transition, member.span)),
            _ => None,
        }))
    }

    fn transition(&mut self, written: &'a syntax::Transition, span: Span) -> Option<Transition> {
        let (from, to) = (self.mode(&written.from), self.mode(&written.to));
        let guard = self.lowering.checker.guard(&written.guard);
        let (assumption, guarantee) = match &written.clause {
            ClauseUse::Inline(clause) => self.clause(clause)?,
            ClauseUse::Named(name) => {
                let missing = || format!("there is no clause `{}`, and no `==>` follows", name.text);
                let position = self.clauses.find(name, &mut self.lowering.checker.errors, missing)?;
                let (assumption, guarantee) = self.clauses.values[position].clone()?;
                self.lowering.checker.spend(assumption.conjuncts.len() + guarantee.conjuncts.len(), name.span)?;
                (assumption, guarantee)
            }
        };
        Some(Transition { from, to, assumption, guarantee, guard: guard?, span })
    }

    fn mode(&mut self, name: &'a Name) -> usize {
        self.modes.position(&name.text).unwrap_or_else(|| {
            let initial = name.text.starts_with(|first: char| first.is_ascii_lowercase());
            let mode = Mode { name: name.text.clone(), initial, span: name.span };
            self.modes.declare(name, mode, &mut self.lowering.checker.errors);
            self.modes.values.len() - 1
        })
    }

    fn clause(&mut self, clause: &Clause) -> Option<(Condition, Condition)> {
        let lowering = &mut self.lowering;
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
        assumption.zip(guarantee)
    }

    fn choose_initial_modes(&mut self, block: &'a Block) -> Option<()> {
        let checker = &mut *self.lowering.checker;
        let listed = block.members.iter().filter_map(|member| match &member.node {
            Member::Initial(names) => Some(names),
            _ => None,
        });
        let listed: Vec<&Name> = listed.flatten().collect();
        if !listed.is_empty() {
            self.modes.values.iter_mut().for_each(|mode| mode.initial = false);
        }
        all(listed.iter().map(|name| {
            let missing = || format!("no transition mentions the mode `{}`", name.text);
            let mode = self.modes.find(name, &mut checker.errors, missing)?;
            if std::mem::replace(&mut self.modes.values[mode].initial, true) {
                checker.errors.push(declared_twice(name, listed.iter().find(|first| first.text == name.text)?.span));
            }
            Some(())
        }))?;
        match self.modes.values.first() {
            Some(first) if !self.modes.values.iter().any(|mode| mode.initial) => checker.report(
                Diagnostic::error(block.name.span, format!("`{}` has no initial mode", block.name.text)).with_help(
                    format!("add `initial {}`, or start a mode's name with a lower-case letter", first.name),
                ),
            ),
            _ => Some(()),
        }
    }
}
