//! The expressions of a contract or property in one step: their present values, the registers behind `old(…)`, and ghosts.

use super::builder::{Builder, Cells, Memory};
use cagen_declaration::Variable;
use cagen_ir::{Import, Term};
use cagen_model::{Expressions, Ghost, GhostKind, path};
use std::collections::BTreeMap;

pub struct Reading<'m> {
    /// What the names of its registers start with.
    pub prefix: String,
    variables: &'m [Variable],
    expressions: &'m Expressions,
    import: Import<'m>,
    /// By variable; empty until the value is known.
    present: Vec<Cells>,
    /// For each variable and cell whose past is read, its registers and their values, nearest first.
    past: BTreeMap<(usize, usize), Vec<(Memory, Term)>>,
}

impl<'m> Reading<'m> {
    /// `start` gives, for a variable and cell, a past before the first step that is not the declared constant.
    pub fn new(
        builder: &mut Builder,
        prefix: String,
        variables: &'m [Variable],
        expressions: &'m Expressions,
        start: impl Fn(usize, usize) -> Option<Term>,
    ) -> Reading<'m> {
        let (mut import, mut past) = (Import::new(&expressions.terms), BTreeMap::<_, Vec<_>>::new());
        for (var, read) in expressions.terms.vars().zip(&expressions.reads).filter(|(_, read)| read.steps_ago > 0) {
            let (line, variable) = (past.entry((read.variable, read.cell)).or_default(), &variables[read.variable]);
            for steps in line.len() + 1..=read.steps_ago {
                let name = format!("{prefix}.old{steps}.{}", variable.cell_name(read.cell));
                let memory = builder.memory(name, variable.ty.cell(read.cell).word(), variable.initial[read.cell]);
                line.push((memory, builder.starting_with(start(read.variable, read.cell), memory.value)));
            }
            import.bind(var, line[read.steps_ago - 1].1);
        }
        Reading { prefix, variables, expressions, import, present: vec![Vec::new(); variables.len()], past }
    }

    /// One of the expressions' terms, all of whose variables are known.
    pub fn value(&mut self, builder: &mut Builder, term: Term) -> Term {
        self.import.term(builder.terms(), term)
    }

    /// Takes the present `values`, by variable, and then computes the `ghosts` and shows them in `instance`.
    /// `modes` says which are active.
    pub fn learn<'g>(
        &mut self,
        builder: &mut Builder,
        values: Vec<Cells>,
        ghosts: impl IntoIterator<Item = &'g Ghost>,
        instance: &str,
        modes: &[Term],
    ) {
        for (variable, cells) in values.into_iter().enumerate().filter(|(_, cells)| !cells.is_empty()) {
            self.present[variable] = cells;
        }
        let mut ghost_vars = BTreeMap::new();
        for (var, read) in self.expressions.terms.vars().zip(&self.expressions.reads) {
            match self.present[read.variable].get(read.cell) {
                _ if read.steps_ago > 0 => {}
                Some(&value) => self.import.bind(var, value),
                None => _ = ghost_vars.insert(read.variable, var),
            }
        }
        for ghost in ghosts {
            let (variable, mut next) = (&self.variables[ghost.variable], self.value(builder, ghost.next));
            if let GhostKind::Dwell(within) = &ghost.kind {
                let is_there = builder.terms().disjunction(within.iter().map(|&mode| modes[mode]));
                next = builder.terms().ite(is_there, next, Term::ZERO);
            }
            let name = path(&self.prefix, &variable.name);
            let value = builder.define(name, variable.ty.cell(0).word(), next, Some(ghost.span));
            if let Some(&var) = ghost_vars.get(&ghost.variable) {
                self.import.bind(var, value);
            }
            self.present[ghost.variable] = vec![value];
            builder.show(instance, variable, &[value]);
        }
    }

    /// Makes the present the past of the next step.
    pub fn remember(&self, builder: &mut Builder) {
        for (&(variable, cell), line) in &self.past {
            let newer = std::iter::once(self.present[variable][cell]).chain(line.iter().map(|older| older.1));
            line.iter().zip(newer).for_each(|(&(memory, _), next)| builder.store(memory, next));
        }
    }
}
